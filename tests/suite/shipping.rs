//! Pinned digests, receipts, named budgets and SARIF.

use std::fs;

use serde_json::json;

use crate::support::{Reply, SABLINE, Sandbox, Server};

#[test]
fn a_run_pinned_to_a_digest_refuses_other_bytes() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.vel", "import \"b.vel\"\nfn main() uses io { print(b()) }")
        .write("b.vel", "fn b() -> Int { return 1 }");
    let digest = |file: &str| sandbox.shell(&format!("sha256sum {file}")).stdout[..64].to_owned();
    sandbox.run(&["build", "a.vel"]).says(&format!("sha256 {}", digest("a.wasm")));
    let pinned = digest("a.wasm").to_uppercase();
    sandbox.run(&["a.wasm", "--sha256", &pinned]).prints("1\n");
    sandbox.write("b.vel", "fn b() -> Int { return 2 }").run(&["build", "a.vel"]).exits(0);
    assert_eq!(sandbox.run(&["a.wasm", "--sha256", &pinned]).stops_with("E004").stdout, "");
    sandbox.run(&["a.vel", "--sha256", &digest("a.vel")]).stops_with("E004").says("b.vel");
    for malformed in ["", "abc"] {
        sandbox.run(&["a.wasm", "--sha256", malformed]).exits(2);
    }
}

#[test]
fn a_receipt_counts_what_happened_and_holds_no_value() {
    let server = Server::new(|request| match request.target.as_str() {
        "/away" => Reply::redirect("http://127.0.0.1:1/"),
        _ => Reply::ok("answer-value"),
    });
    let mut sandbox = Sandbox::new();
    sandbox.set("REGION", "region-value").write("data/name-value.txt", "file-value");
    let script = format!(
        r#"fn main() uses io, fs, net, env, declassify, proc, ffi or fail {{
            print(try read_file("data/name-value.txt") + try fetch("{}") + (fetch("{}") else ""))
            for i in 0 to 2 {{ print(declassify(env("REGION", ""), "a region is public")) }}
            print(try run_process("echo", ["echo-value"]) + try py("math", "exp", ["0"]))
            write_file(args()[0], "")
        }}"#,
        server.url("/path-value"),
        server.url("/away")
    );
    let net = format!("net:127.0.0.1:{}", server.port);
    let allow = format!("io,fs:read:data@9,{net},env:REGION,declassify:REGION,proc:echo,ffi:math");
    sandbox
        .write("a.vel", script)
        .run(&["a.vel", "--allow", &allow, "--receipt", "r.json", "arg-value"])
        .stops_with("E313");

    assert!(!sandbox.read("r.json").contains("-value"));
    let statement = sandbox.json("r.json");
    assert_eq!(statement["subject"][0]["digest"]["sha256"], sandbox.shell("sha256sum a.vel").stdout[..64]);
    let receipt = &statement["predicate"];
    let data = format!("fs:read:{}", sandbox.path("data").display());
    let used = [
        ("declassify:REGION", 2),
        ("env:REGION", 2),
        ("ffi:math", 1),
        (&data, 1),
        ("io", 6),
        (&net, 2),
        ("proc:echo", 1),
    ];
    assert_eq!(
        receipt["grants_used"],
        json!(used.map(|(grant, times)| json!({ "grant": grant, "times": times })))
    );
    assert_eq!(receipt["effects_used"]["fs"], 1);
    let refusals = json!([
        { "code": "E314", "effect": "net", "line": 2, "stopped": false, "times": 1 },
        { "code": "E313", "effect": "fs", "line": 5, "stopped": true, "times": 1 },
    ]);
    assert_eq!(receipt["refusals"], refusals);
    assert_eq!(
        receipt["declassifications"],
        json!([{ "reason": "a region is public", "line": 3, "times": 2 }])
    );
    assert_eq!(receipt["exit"], json!({ "status": 1, "outcome": "refused", "code": "E313" }));
    sandbox
        .run(&["receipt", "show", "r.json"])
        .exits(0)
        .says("refused E313")
        .says("E314 net at line 2")
        .says("a region is public");
    sandbox.run(&["receipt", "show", "a.vel"]).exits(2);
}

#[test]
fn every_ending_has_a_receipt() {
    let sandbox = Sandbox::new();
    for (script, outcome) in [
        ("print(1)", "ok"),
        ("exit_with(3)", "failed"),
        ("fail \"fail-value\"", "failed"),
        ("print(", "did_not_compile"),
        ("print(now())", "refused"),
        ("print(1) while true { }", "timeout"),
        ("let t = \"x\" while true { t += t }", "out_of_memory"),
    ] {
        let ran =
            sandbox.run(&["-e", script, "--receipt", "r.json", "--timeout", "2", "--max-memory-mb", "20"]);
        let receipt = &sandbox.json("r.json")["predicate"];
        assert_eq!(
            [&receipt["exit"]["outcome"], &receipt["exit"]["status"]],
            [&json!(outcome), &json!(ran.status)],
            "{script}"
        );
        assert_eq!(receipt["complete"], outcome != "timeout");
        assert!(!receipt.to_string().contains("-value"));
    }
}

#[test]
fn a_cancelled_run_or_one_stuck_on_standard_error_has_a_receipt() {
    let sandbox = Sandbox::new();
    let mut run =
        sandbox.command(SABLINE, &["-e", "print(1) while true { }", "--receipt", "r.json"]).spawn().unwrap();
    std::io::Read::read_exact(run.stdout.as_mut().unwrap(), &mut [0; 2]).unwrap();
    sandbox.shell(&format!("kill {}", run.id())).exits(0);
    assert_eq!(run.wait().unwrap().code(), None);
    let receipt = &sandbox.json("r.json")["predicate"];
    assert_eq!(
        [&receipt["exit"]["code"], &receipt["effects_used"]["io"], &receipt["complete"]],
        [&json!("E615"), &json!(1), &json!(false)]
    );

    let mut stuck =
        sandbox.command(SABLINE, &["-e", "while true { log(1) }", "--receipt", "r.json", "--timeout", "1"]);
    assert_eq!(stuck.spawn().unwrap().wait().unwrap().code(), Some(1));
    assert_eq!(sandbox.json("r.json")["predicate"]["exit"]["outcome"], "timeout");
}

#[test]
fn a_script_cannot_forge_its_receipt_or_pass_a_value_as_a_reason() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["-e", r#"write_file("r.json", "{}")"#, "--allow", "fs", "--receipt", "r.json"])
        .stops_with("E313");
    assert_eq!(sandbox.json("r.json")["predicate"]["exit"]["outcome"], "refused");
    let module = r#"(module (import "sabline:effects/declassify" "announce" (func $announce (param i32 i32)))
        (memory (export "memory") 1) (data (i32.const 0) "seen-value")
        (func (export "_start") (call $announce (i32.const 0) (i32.const 10))))"#;
    sandbox
        .write("a.wasm", wat::parse_str(module).unwrap())
        .run(&["a.wasm", "--allow", "declassify", "--receipt", "r.json"])
        .exits(0);
    assert_eq!(
        sandbox.json("r.json")["predicate"]["declassifications"][0]["reason"],
        "(not stated in the program)"
    );
    sandbox.write("notes.txt", "kept").run(&["-e", "print(1)", "--receipt", "notes.txt"]).exits(2);
    assert_eq!(sandbox.read("notes.txt"), "kept");
}

#[test]
fn a_named_budget_is_used_only_when_it_is_asked_for() {
    let mut sandbox = Sandbox::new();
    let settings = "\u{feff}[budgets.ci]\r\nallow = [\"io\", \"fs:read:data\"]\r\ntimeout = 1\r\n[budgets.default]\r\nallow = \"all\"\r\n";
    sandbox.write(".git/HEAD", "").write("sabline.toml", settings).write("data/a.txt", "a");
    sandbox.enter("project/scripts");
    let read = r#"print(try read_file("../data/a.txt"))"#;
    sandbox.run(&["-e", read]).stops_with("E310");
    sandbox.run(&["-e", read, "--budget", "ci"]).prints("a\n");
    sandbox.run(&["-e", "while true { }", "--budget", "ci"]).stops_with("E610");
    sandbox.run(&["-e", read, "--budget", "cd"]).exits(2).says("[ci, default]");
    sandbox.run(&["-e", read, "--budget", "ci", "--allow", "io"]).exits(2);
    sandbox.write("sabline.toml", "[budgets.ci]\nallow = \"io\"\ntime-out = 1");
    sandbox.run(&["-e", read, "--budget", "ci"]).exits(2).says("line 3").says("time-out");
}

#[test]
fn sarif_places_each_problem_and_each_need() {
    let sandbox = Sandbox::new();
    sandbox.write("a b.vel", "fn main() uses io {\n  print(len(1))\n}");
    sandbox.write("b.vel", "fn main() uses net or fail {\n  try fetch(\"https://a.test/\")\n}");
    let results =
        &sandbox.run(&["check", "--sarif", "a b.vel", "b.vel"]).exits(1).json()["runs"][0]["results"];
    let place = json!({ "artifactLocation": { "uri": "a%20b.vel" }, "region": { "startLine": 2, "startColumn": 9, "endLine": 2, "endColumn": 12 } });
    assert_eq!(
        [&results[0]["ruleId"], &results[0]["locations"][0]["physicalLocation"]],
        [&json!("E200"), &place]
    );
    let results = &sandbox.run(&["audit", "--sarif", "b.vel"]).exits(0).json()["runs"][0]["results"];
    assert_eq!(results[0]["message"]["text"], "`main` needs `net:a.test`");
}

#[test]
fn sarif_gives_help_and_paths_from_the_top_of_the_repository() {
    let mut sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "").write("lib/a.vel", "fn f() { g() }");
    sandbox.enter("project/tools").write("b.vel", "fn (");
    let whole = sandbox.path("b.vel");
    let sarif = sandbox.run(&["check", "--sarif", "../lib/a.vel", "./b.vel", whole.to_str().unwrap()]).json();
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let uris =
        results.iter().map(|result| &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]);
    assert_eq!(Vec::from_iter(uris), ["lib/a.vel", "tools/b.vel", "tools/b.vel"]);
    assert_eq!(
        sarif["runs"][0]["tool"]["driver"]["rules"][0]["help"]["text"],
        "The grammar needs a particular token here."
    );
}

#[test]
fn the_demo_is_refused_and_then_uses_its_key_unseen() {
    let sandbox = Sandbox::new();
    sandbox.run(&["demo"]).exits(0).says("error[E318]").says("3 open orders for the key ").hides("demo_");
    assert_eq!(
        fs::read_dir(sandbox.path("~/")).unwrap().count() + fs::read_dir(sandbox.path("")).unwrap().count(),
        0
    );
}
