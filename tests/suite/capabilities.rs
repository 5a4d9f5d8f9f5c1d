//! Tests `sabline capabilities`, and the comparison of two artifacts.

use serde_json::json;

use crate::support::Sandbox;

fn script(effects: &str, statements: &str) -> String {
    format!("fn main() uses io, {effects} or fail {{\n    print(1)\n    {statements}\n}}")
}

fn recorded(effects: &str, statements: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("scripts/a.vel", script(effects, statements)).run(&["capabilities", "init"]).exits(0);
    sandbox
}

#[test]
fn a_baseline_has_the_published_shape() {
    let sandbox = recorded("fs, env", r#"try read_file("data") try read_file("./data/a") env("KEY", "")"#);
    sandbox.write("broken.vel", "fn (").run(&["capabilities", "init"]).exits(1).says("--force");
    sandbox.run(&["capabilities", "init", "--force"]).exits(0).says("broken.vel does not compile");
    let baseline = sandbox.json("sabline.capabilities");
    let grants = json!(["env", "fs:read:data", "io"]);
    assert_eq!(baseline["surface"], json!({ "grants": grants, "counts": { "fs": 2 }, "named": ["env:KEY"] }));
    let entry = json!({
        "file": "scripts/a.vel", "grants": grants, "counts": { "fs": 2 }, "named": ["env:KEY"], "functions": { "main": ["env", "fs", "io"] },
    });
    assert_eq!(baseline["programs"], json!([{ "file": "broken.vel", "compiles": false }, entry]));
    sandbox.run(&["capabilities", "check"]).exits(0);
}

#[test]
fn each_kind_of_widening_names_its_script_grant_and_line() {
    let fetch = r#"let url = "https://a.test/" try fetch(url)"#;
    for (effects, before, after, finding) in [
        ("net", fetch, r#"try fetch("https://b.test/")"#, "`net:b.test`"),
        ("net", fetch, r#"try fetch("https://a.test" + read_line())"#, "`net`"),
        (
            "net",
            fetch,
            r#"let url = "https://a.test/" url = "https://b.test/" + url try fetch(url)"#,
            "`net:b.test`",
        ),
        (
            "net",
            fetch,
            r#"let why = "https://a.test/" check to_int("") { ok _ { } fail why { try fetch(why) } }"#,
            "`net`",
        ),
        (
            "net",
            fetch,
            r#"for i in 0 to 2 { try fetch("https://a.test/") }"#,
            "2 `net` operations, up from 1",
        ),
        (
            "fs",
            r#"let i = 0 while i < 3 { file_exists("a") i += 1 }"#,
            r#"let i = 0 while i <= 2 * 4 { file_exists("a") i += 1 }"#,
            "9 `fs` operations, up from 3",
        ),
        (
            "env, declassify",
            r#"declassify(env("A", ""), "r")"#,
            r#"declassify(env(upper("a"), ""), "r")"#,
            "`declassify:*`",
        ),
        ("fs", r#"try read_file("data")"#, r#"try read_file("data/" + read_line())"#, "`fs:read`"),
        ("fs", r#"try read_file("data")"#, r#"try read_file("data/../x")"#, "`fs:read:data/../x`"),
        ("fs", r#"try read_file("data")"#, r#"write_file("data", "")"#, "`fs:write:data`"),
        ("env", "env(read_line(), \"\")", r#"env("STORED", "")"#, "`env:STORED`"),
        ("proc", r#"try run_process("git", [])"#, r#"try run_process("sh", [])"#, "`proc:sh`"),
        ("ffi", r#"try py("math", "exp", [])"#, r#"try py("os.path", "join", [])"#, "`ffi:os`"),
        ("tool", r#"try tool("search", "{}")"#, r#"try tool("mail", "{}")"#, "`tool:mail`"),
    ] {
        let sandbox = recorded(effects, before);
        let checked = sandbox.write("scripts/a.vel", script(effects, after)).run(&["capabilities", "check"]);
        checked.exits(1).says("scripts/a.vel:3: scripts/a.vel ").says(finding);
    }
}

#[test]
fn a_target_is_followed_through_the_scripts_own_functions() {
    for (effects, body, before, after, finding) in [
        ("proc", "run_process(name, [])", "git", "cat", "`proc:cat`"),
        ("fs", "read_file(name)", "a.txt", "b.txt", "`fs:read:b.txt`"),
        ("net", "fetch(name)", "https://a.test/", "https://b.test/", "`net:b.test`"),
        ("ffi", "db.open(name)", "data/a.db", "data/b.db", "`fs:write:data/b.db`"),
    ] {
        let source = |name| {
            let helper = format!("fn go(name: Text) uses {effects} or fail {{ try {body} }}");
            format!("{helper}\n{}", script(effects, &format!(r#"try go("{name}")"#)))
        };
        let sandbox = Sandbox::new();
        sandbox
            .write("a.vel", source(before))
            .shell("sabline capabilities init && sabline capabilities check")
            .exits(0);
        sandbox.write("a.vel", source(after)).run(&["capabilities", "check"]).exits(1).says(finding);
    }
    // Nothing here calls it, so whoever imports it may pass anything.
    let sandbox = Sandbox::new();
    sandbox.write("a.vel", "fn go(name: Text) uses fs or fail { try read_file(name) }\nfn main() { }");
    sandbox.run(&["capabilities", "init"]).says("[fs:read]");
}

#[test]
fn a_known_script_is_compared_with_its_entry_and_a_new_one_with_the_whole_baseline() {
    let sandbox = recorded("fs", r#"try read_file("data")"#);
    sandbox.write("b.vel", "fn main() { }").run(&["capabilities", "init", "--force"]).exits(0);
    let narrower = script("fs", r#"try read_file("./data/x")"#);
    sandbox.write("c.vel", &narrower).run(&["capabilities", "check"]).exits(0);
    let findings = &sandbox
        .write("b.vel", &narrower)
        .run(&["capabilities", "check", "--json"])
        .exits(1)
        .json()["findings"];
    let rules: Vec<_> =
        findings.as_array().unwrap().iter().map(|finding| finding["rules"][0].clone()).collect();
    assert_eq!(rules, ["W3", "W3", "W5", "W5"]);
}

#[test]
fn what_git_ignores_is_left_out_unless_it_is_tracked() {
    let sandbox = recorded("clock", "");
    sandbox
        .write(".gitignore", "scratch/\n")
        .write("scratch/x.vel", script("net", ""))
        .shell("git init -q")
        .exits(0);
    sandbox.run(&["capabilities", "check"]).exits(0);
    sandbox.shell("git add -f scratch/x.vel && sabline capabilities check").exits(1).says("scratch/x.vel");
}

#[test]
fn a_check_that_cannot_compare_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.run(&["capabilities", "check"]).exits(2);
    for (schema, grant) in [("sabline.capabilities/2", "io"), ("sabline.capabilities/1", "IO")] {
        let baseline = json!({ "schema": schema, "surface": { "grants": [grant] }, "programs": [] });
        sandbox.write("sabline.capabilities", baseline.to_string()).run(&["capabilities", "check"]).exits(2);
    }
}

#[test]
fn two_artifacts_are_compared_by_imports_and_by_claims() {
    let sandbox = Sandbox::new();
    let build = |name: &str, statements: &str| {
        sandbox.write("s.vel", script("fs", statements)).run(&["build", "s.vel", "-o", name]).exits(0);
    };
    build("old.wasm", r#"try read_file("data")"#);
    build("same.wasm", r#"file_exists("data/a")"#);
    build("writes.wasm", r#"write_file("data", "")"#);
    build("elsewhere.wasm", r#"try read_file("home")"#);
    let liar = r#"(module (import "sabline:effects/net" "fetch" (func (param i32 i32 i32))))"#;
    sandbox.write("liar.wasm", wat::parse_str(liar).unwrap());
    let against = |new| sandbox.run(&["audit", new, "--against", "old.wasm", "--json"]);
    against("same.wasm").exits(0);
    assert_eq!(
        against("writes.wasm").exits(1).json(),
        json!({ "widens": true, "imports": ["fs:write"], "claims": ["fs:write:data"] })
    );
    assert_eq!(
        against("elsewhere.wasm").exits(1).json(),
        json!({ "widens": true, "imports": [], "claims": ["fs:read:home"] })
    );
    assert_eq!(against("liar.wasm").exits(1).json()["imports"], json!(["net"]));
    against("missing.wasm").exits(2);
}
