//! Tests that following a suggestion from `audit` or a `fix:` line makes the script run.

use crate::support::{Ran, Sandbox};

/// What follows the first `--allow` in what was printed.
fn suggested(ran: &Ran) -> String {
    let printed = format!("{}{}", ran.stdout, ran.stderr);
    let (_, rest) = printed.split_once("--allow ").unwrap_or_else(|| panic!("no advice in {ran:#?}"));
    rest.lines().next().unwrap().to_owned()
}

fn project(effects: &str, statements: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.vel", format!("fn main() uses io, {effects} or fail {{ {statements} }}"));
    sandbox
        .write(".env", "KEY=plum")
        .write("data/in.txt", "in")
        .write("build/old", "")
        .link("data/link", "in.txt");
    sandbox
        .shell(
            "git init -q && git -c user.name=CI -c user.email=ci@example.com commit -qm Start --allow-empty",
        )
        .exits(0);
    sandbox
}

#[test]
fn grants_suggested_by_an_audit_or_a_refusal_make_the_script_run() {
    let git = r#"for s in [["git", "status"], ["git", "log", "-1"]] { let p = try run_process(s[0], skip(s, 1)) if p.status != 0 { fail p.stderr } }"#;
    for (effects, statements, grants) in [
        ("proc", git, "io,proc:git,fs:read:."),
        ("proc", r#"let word = "hello" print(word) word = "true" try run_process(word, [])"#, "io,proc"),
        (
            "ffi",
            r#"try db.run(try db.open("data/a.db"), "create table if not exists t (a)")"#,
            "io,ffi:sqlite3,fs:read:data,fs:write:data",
        ),
        (
            "fs, declassify",
            r#"print(declassify(try read_file_secret(".env"), "a test"))"#,
            "io,declassify:./.env,fs:secret:.env",
        ),
        (
            "fs",
            r#"print(file_exists(".env")) try read_file(lower("DATA/in.txt"))"#,
            "io,fs:read,fs:read:.env",
        ),
        (
            "fs",
            r#"write_file(lower("A"), 1) write_file(".git/info/exclude", "")"#,
            "io,fs:write,fs:write:.git/info/exclude",
        ),
        (
            "fs, clock",
            r#"try remove_tree("build") try make_dir("build") write_file("build/" + now(), 1)"#,
            "io,clock,fs:write:build",
        ),
        (
            "fs",
            r#"if is_link("data/link") { try remove_file("data/link") }"#,
            "io,fs:read:data,fs:write:data",
        ),
    ] {
        for advisor in [["audit", "s.vel"], ["run", "s.vel"]] {
            let sandbox = project(effects, &format!("print(1) {statements}"));
            let allow = suggested(&sandbox.run(&advisor));
            assert_eq!(allow, grants);
            sandbox.run(&["s.vel", "--allow", &allow]).exits(0);
        }
    }
}

#[test]
fn the_audit_asks_for_targets_that_the_source_does_not_show() {
    for (effects, statements, note) in [
        ("proc", r#"try run_process("cat", args())"#, "add `fs:read:PATH`"),
        ("ffi", r#"try py("os", "getcwd", [])"#, "`ffi:MODULE`"),
        ("ffi", r#"try db.open("a.db")"#, "a folder of its own"),
        ("tool", r#"try tool("mail", "{}")"#, "--tools"),
        ("fs", r#"write_file("/dev/stdout", 1)"#, "no grant reaches"),
    ] {
        project(effects, statements).run(&["audit", "s.vel"]).says(note);
    }
}

#[test]
fn a_plain_read_of_a_credential_suggests_a_fix_that_works() {
    let sandbox = project("fs", r#"print(try read_file(".env"))"#);
    let rewritten = r#"print(declassify(try read_file_secret(".env"), "why"))"#;
    for words in [&["audit", "s.vel"][..], &["s.vel"], &["s.vel", "--allow", "io,fs"]] {
        let allow = suggested(sandbox.run(words).says("read_file_secret").hides("fs:read:.env"));
        sandbox.script(rewritten, &allow).prints("KEY=plum\n");
    }
    sandbox.script(rewritten, "io,fs:secret:.env,declassify:.env").prints("KEY=plum\n");
    sandbox.script(rewritten, "io,fs:secret:.env,declassify:./other.env,declassify:KEY").stops_with("E310");
    sandbox.script(rewritten, "io,secret:./.env:to=a.test,declassify:./").stops_with("E310");
}

#[test]
fn a_fix_fits_the_way_that_the_budget_was_given() {
    let mut sandbox = project("fs", r#"try read_file("in.txt")"#);
    sandbox.run(&["s.vel", "--allow", "io,fs", "--deny", "fs"]).says("take fs out of `--deny`");
    sandbox.write("sabline.toml", "[budgets.ci]\nallow = [\"io\"]");
    sandbox.enter("project/data");
    sandbox
        .run(&["../s.vel", "--budget", "ci"])
        .says(r#"add "fs:read:data/in.txt" to `allow` of `[budgets.ci]`"#)
        .hides("--allow");
    sandbox
        .write("../sabline.toml", "[budgets.ci]\nallow = [\"fs:read:data/in.txt\"]")
        .run(&["../s.vel", "--budget", "ci"])
        .exits(0);
}

#[test]
fn messages_name_the_real_cause() {
    let sandbox = project("fs", "");
    assert_eq!(sandbox.script(r#"fail "one\n\ttwo\u{1b}""#, "io").stderr, "error: one\n\ttwo\\u{1b}\n");
    for (word, meant) in
        [("chekc", "check"), ("import", "env import"), ("capab", "capabilities"), ("s", "s.vel")]
    {
        sandbox.run(&[word, "s.vel"]).stops_with("E001").says(&format!("did you mean `sabline {meant}`?"));
    }
    sandbox.run(&["s.vel", "--sha256", &"0".repeat(64), "--receipt", "r.json"]).stops_with("E004");
    sandbox.run(&["receipt", "show", "r.json"]).says("Refused       E004");
}

#[test]
fn a_new_script_run_by_its_shebang_gets_every_argument() {
    Sandbox::new()
        .shell("sabline new tool.vel >&2 && sabline fmt --check tool.vel && ./tool.vel --timeout 5")
        .prints("hello, --timeout\n");
}

#[test]
fn files_imported_under_names_may_each_have_a_record_of_one_name() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vel", "record Config { port: Int }\nfn usual() -> Config { return Config(port: 80) }");
    sandbox.write("b.vel", "record Config { host: Text }");
    let run = |statements: &str| {
        sandbox.script(&format!(r#"import "a.vel" as a import "b.vel" as b {statements}"#), "io")
    };
    run(r#"let own: b.Config = b.Config(host: "h") print(own) print(a.usual())"#)
        .prints("Config(host: h)\nConfig(port: 80)\n");
    run("record Config { on: Bool } print(Config(on: true))").prints("Config(on: true)\n");
    run("print(Config(port: 1))").stops_with("E508").says("`a.Config` or `b.Config`");
    run("let own: b.Config = a.usual()").stops_with("E501").says("a.Config");
    sandbox.script(r#"import "a.vel" import "b.vel""#, "io").stops_with("E513");
}

#[test]
fn a_try_in_a_checks_arguments_fails_to_that_check() {
    let source = r#"fn half(n: Int) -> Int or fail { if n % 2 == 1 { fail "odd " + n } return n / 2 }
        fn main() uses io {
            for n in [8, 6, 5] { check half(try half(n)) { ok v { print(v) } fail why { print(why) } } }
            check abs(try half(1)) { ok v { print(v) } fail why { print(why) } }
        }"#;
    Sandbox::new().write("s.vel", source).run(&["s.vel"]).prints("2\nodd 3\nodd 5\nodd 1\n");
}

#[test]
fn no_fix_suggests_a_grant_that_cannot_be_written() {
    let sandbox = Sandbox::new();
    for (statements, allow) in [
        (r#"let a = env("A B", "")"#, "io"),
        (r#"let a = env("A B", "")"#, "io,env:C"),
        (r#"print(env_has("A=B"))"#, "io,env"),
        (r#"try tool("a b", "{}")"#, "io"),
        (r#"try tool("a:b=c", "{}")"#, "io"),
    ] {
        sandbox.script(statements, allow).stops_with("E310").hides("--allow");
    }
    let both = r#"let a = env("A B", "") let c = env("C", "")"#;
    assert_eq!(suggested(&sandbox.script(both, "io")), "io,env:C");
    sandbox.write("s.vel", format!("fn main() uses io, env {{ {both} print(1) }}"));
    assert_eq!(suggested(&sandbox.run(&["audit", "s.vel"])), "io,env:C");
}
