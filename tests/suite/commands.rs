//! Tests the command line: flags, exit statuses, `fmt`, `test` and `new`.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn sablines_flags_are_removed_from_the_scripts_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("s.vel", "fn main() uses io { print(args()) }");
    sandbox
        .run(&[
            "s.vel",
            "a",
            "--allow=io",
            "--other",
            "--no-native",
            "-e",
            "--seed",
            "-1",
            "--help",
            "--",
            "--allow",
            "--",
        ])
        .prints("[a, --other, -e, --help, --allow, --]\n");
    sandbox.run(&["run", "--timeout", "9", "s.vel", ""]).prints("[]\n");
    sandbox.run(&["s.vel", "--alow", "io"]).prints("[--alow, io]\n").says("did you mean `--allow`?");
    sandbox.run(&["s.vel", "--allow", "all"]).prints("[]\n").says("warning");
    sandbox.run(&["s.vel", "--version"]).exits(0).says("sabline 0.");
}

#[test]
fn a_mistake_on_the_command_line_exits_2() {
    let sandbox = Sandbox::new().with_example("hello.vel");
    for flags in [
        "--allow io --allow fs",
        "--allow net:",
        "--deny fs:read",
        "--timeout 0",
        "--timeout nan",
        "--max-memory-mb x",
        "--freeze-time soon",
        "--resolve a",
        "--allow",
        "--record-responses r",
    ] {
        assert_eq!(sandbox.shell(&format!("sabline hello.vel {flags}")).exits(2).says("error").stdout, "");
    }
    sandbox.shell(r#"sabline hello.vel "$(printf '\377')""#).exits(2);
}

#[test]
fn bad_input_gets_one_message_and_status_1() {
    let sandbox = Sandbox::new();
    sandbox.run(&["none.vel"]).stops_with("E001");
    sandbox.run(&["chekc"]).stops_with("E001").says("--help");
    sandbox.run(&["check", "."]).stops_with("E001");
    sandbox.write("s.vel", b"fn main() { \xe9 }").run(&["s.vel"]).stops_with("E001").says("not UTF-8");
    sandbox.write("s.vel", "fn f() { }").run(&["s.vel"]).stops_with("E400");
    let closed = sandbox.shell("{ sabline -e 'while true { print(1) }'; echo $? >&2; } | head -1");
    assert_eq!(closed.prints("1\n").stderr.matches("error[E608]").count(), 1);
    assert!(closed.stderr.ends_with("\n1\n"));
}

#[test]
fn a_source_runs_however_it_was_saved() {
    let source =
        "\u{feff}#!/usr/bin/env sabline\r\nfn main() uses io {\r\n    print(length(`a\r\nb`))\r\n}\r\n";
    let sandbox = Sandbox::new();
    sandbox.write("s.vel", source).run(&["s.vel"]).prints("3\n");
    sandbox.run(&["fmt", "--check", "s.vel"]).prints("");
    sandbox
        .write("s.vel", source.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .run(&["s.vel"])
        .prints("3\n");
}

#[test]
fn the_script_gets_standard_input_and_sets_the_exit_status() {
    let sandbox = Sandbox::new();
    sandbox.script("exit_with(200)", "io").exits(200);
    assert_eq!(sandbox.script(r#"fail "no\u{1b}[2J""#, "").exits(1).stderr, "error: no\\u{1b}[2J\n");
    let script = r#"print([ask("name?"), read_line(), read_stdin(), read_line()]) print(at_eof())"#;
    sandbox.run_with_input(&["-e", script], "\u{feff}a\r\n\né\r\nz").prints("name? [a, , é\nz, ]\ntrue\n");
    sandbox.run_with_input(&["-e", "print(length(read_line()))"], "é".repeat(300_000)).prints("300000\n");
    assert_eq!(
        sandbox
            .run_with_input(&["-e", "while true { print(read_line()) }"], b"a\n\xff\n")
            .stops_with("E607")
            .stdout,
        "a\n"
    );
    sandbox.script(r#"ask("name?")"#, "io").stops_with("E607");
}

#[test]
fn the_seed_and_the_time_can_be_fixed() {
    let sandbox = Sandbox::new();
    let draw = |seed: &str| {
        sandbox
            .run(&["-e", "for i in 0 to 99 { print(random(1_000_000)) }", "--allow", "io,rand", seed])
            .stdout
    };
    assert_eq!(draw("--seed=1"), draw("--seed=1"));
    assert_ne!(draw("--seed=1"), draw("--seed=2"));
    assert_ne!(draw("--"), draw("--"));
    sandbox.script("let seen: List of Int = [] for i in 0 to 300 { seen = push(seen, random(3)) } print(sort(unique(seen)))", "io,rand").prints("[0, 1, 2]\n");
    sandbox.script("random(0)", "rand").stops_with("E405");
    sandbox
        .run(&[
            "-e",
            "print([now(), now_ms()])",
            "--allow",
            "io,clock",
            "--freeze-time",
            "2030-01-31T09:00:00.5+01:00",
        ])
        .prints("[1896076800, 1896076800500]\n");
    for ungranted in ["now()", "random(2)", "sleep(1)"] {
        sandbox.script(ungranted, "io").stops_with("E310");
    }
}

#[test]
fn problems_in_json_have_the_same_shape_as_the_references() {
    let sandbox = Sandbox::new();
    sandbox
        .write("good.vel", "fn f() { }")
        .write("bad.vel", "fn main() {\n    print(1 + true)\n}")
        .write("broken.vel", "fn main() { ; }");
    sandbox.run(&["check", "good.vel", "--json"]).prints("");
    sandbox.run(&["check", "good.vel"]).prints("good.vel: ok - 1 function(s)\n");
    let problems = sandbox.run(&["check", "good.vel", "bad.vel", "--json"]).exits(1).json();
    assert!(problems[0].as_object().unwrap().keys().eq([
        "code",
        "message",
        "file",
        "line",
        "column",
        "end_line",
        "end_column",
        "labels",
        "fixes",
        "edits",
        "reference"
    ]));
    assert_eq!(
        [&problems[0]["code"], &problems[1]["code"], &problems[1]["line"], &problems[1]["column"]],
        [&json!("E300"), &json!("E501"), &json!(2), &json!(11)]
    );
    assert_eq!(sandbox.run(&["bad.vel", "--json"]).json(), problems);
    assert_eq!(sandbox.run(&["broken.vel", "--json"]).json()["code"], "E000");
    sandbox
        .write("lib/a.vel", "fn f(n: Int) -> Int {\n    return 1 / n\n}")
        .write("lib/s.vel", "import \"a.vel\" fn main() { let x = f(0) }");
    let fault = sandbox.run(&["lib/s.vel", "--json"]).json();
    assert_eq!(
        [&fault["code"], &fault["file"], &fault["line"]],
        [&json!("E403"), &json!("lib/a.vel"), &json!(2)]
    );
}

#[test]
fn fmt_lays_out_a_file_and_keeps_its_comments() {
    let sandbox = Sandbox::new();
    sandbox.write("s.vel", "\n\nfn f( a:Int,b :List of Int )->Int\nrequires a>0{   // why  \n\n\nlet m={ 1:-a }\nif a<1{return b[0]}\n\n\n  return -a+\nf(a,[\n1,\n])\n\n}");
    sandbox.run(&["fmt", "--check", "s.vel"]).exits(1).says("s.vel: needs formatting");
    sandbox.run(&["fmt", "s.vel"]).prints("formatted s.vel\n");
    let expected = "fn f(a: Int, b: List of Int) -> Int\n    requires a > 0 { // why\n\n    let m = {1: -a}\n    if a < 1 { return b[0] }\n\n    return -a +\n        f(a, [\n            1,\n        ])\n}\n";
    assert_eq!(sandbox.read("s.vel"), expected);
    sandbox.write("s.vel", "fn f( {").run(&["fmt", "s.vel"]).stops_with("E100");
    assert_eq!(sandbox.read("s.vel"), "fn f( {");
}

#[test]
fn test_runs_every_test_function_under_the_budget() {
    let tests = r#"fn test_true() -> Bool { return true }
        fn test_false() -> Bool { return false }
        fn test_quiet() or fail { }
        fn test_fails() or fail { fail "why" }
        fn test_reads() -> Bool uses fs { return file_exists("x") }
        fn test_helper(n: Int) { }"#;
    let ran = Sandbox::new().write("s.vel", tests).run(&["test", "s.vel"]);
    ran.stops_with("E310").says("  PASS  true\n  FAIL  false   (it returned false)\n  PASS  quiet\n  FAIL  fails   (why)\n  FAIL  reads\n").says("2/5 passed");
}

#[test]
fn new_starts_a_script_and_nothing_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "tool"]).exits(0);
    sandbox.run(&["tool/main.vel", "you"]).prints("hello, you\n");
    sandbox.run(&["test", "tool/main.vel"]).exits(0);
    sandbox.write("tool/main.vel", "fn main() { }").run(&["new", "tool"]).exits(1);
    sandbox.run(&["build", "tool/main.vel", "-o", "tool/main.vel"]).exits(2);
    assert_eq!(sandbox.read("tool/main.vel"), "fn main() { }");
}
