//! Tests the limits on time and memory.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use crate::support::{Ran, SABLINE, Sandbox};

#[test]
fn a_timeout_names_its_line_and_still_finishes_removals() {
    let sandbox = Sandbox::new();
    for endless in ["while i >= 0 { i = (i + 1) % 9 }", r#"while i >= 0 { i = length(sha256("x" * 99999)) }"#]
    {
        sandbox.write("gone/a.txt", "");
        let script =
            format!("fn main() uses fs or fail {{ try remove_tree(\"gone\") let i = 0\n{endless}\n}}");
        let ran =
            sandbox.write("a.vel", script).run(&["a.vel", "--allow", "fs:write:gone", "--timeout", "3"]);
        ran.stops_with("E610").says("line 2");
        assert!(!sandbox.path("gone").exists());
    }
}

#[test]
fn a_timeout_ends_loops_and_blocked_calls_and_keeps_the_output() {
    let (sandbox, silent) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let fetch = format!(r#"try fetch("http://{}/")"#, silent.local_addr().unwrap());
    for blocked in ["while true { }", "sleep(1_000_000)", "read_line()", &fetch] {
        let script = format!("print(1) {blocked}");
        let mut child = sandbox
            .command(SABLINE, &["-e", &script, "--allow", "io,clock,net", "--timeout", "1.5"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let _open = child.stdin.take();
        assert_eq!(
            Ran::from(child.wait_with_output().unwrap()).stops_with("E610").stdout,
            "1\n",
            "{blocked}"
        );
    }
}

#[test]
fn a_timeout_ends_a_run_whose_reader_has_stalled() {
    let mut child = Sandbox::new()
        .command(SABLINE, &["-e", "while true { print(1) }", "--timeout", "0.5"])
        .current_dir("/")
        .spawn()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn output_appears_while_the_script_is_still_running() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.command(SABLINE, &["-e", r#"print("ready") while true { }"#]).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(line.unwrap().unwrap(), "ready");
    sandbox.shell("sabline -e 'print(1) log(2) print(3)' 2>&1").prints("1\n2\n3\n");
}

#[test]
fn the_memory_limit_covers_what_the_host_holds_too() {
    let limited = |script| Sandbox::new().run(&["-e", script, "--max-memory-mb", "16"]);
    limited(r#"let t = "x" while true { t += t }"#).stops_with("E611").says("16 MiB");
    limited(r#"print(try json_len("[" + repeat("0,", 1_000_000) + "0]", ""))"#).stops_with("E611");
    limited(r#"print(try regex_replace(repeat("a", 10_000), "a", repeat("b", 10_000)))"#).stops_with("E611");
    limited(
        r#"for i in 0 to 500 { let n = try json_len(json_of(range_list(i, 10_000)), "") } print("freed")"#,
    )
    .prints("freed\n");
    Sandbox::new().script(r#"print(repeat("abc", 9_000_000_000))"#, "io").stops_with("E611");
}

#[test]
fn a_program_past_a_ceiling_is_refused() {
    let sandbox = Sandbox::new();
    let exploding = (0..40).fold("fn f40(x: T) for any T { }".to_owned(), |text, n| {
        format!("{text} fn f{n}(x: T) for any T {{ f{0}([x]) f{0}({{1: x}}) }}", n + 1)
    });
    for body in [
        "(".repeat(50_000),
        "1 + ".repeat(50_000) + "1",
        "if true { ".repeat(50_000),
        "-".repeat(50_000),
        "let t: ".to_owned() + &"List of ".repeat(50_000),
    ] {
        sandbox.write("s.vel", format!("fn main() {{ {body} }}")).run(&["s.vel"]).stops_with("E102");
    }
    sandbox.write("s.vel", exploding + " fn main() { f0(1) }").run(&["s.vel"]).stops_with("E102");
    let near = format!(
        "fn main() uses io {{ print({}1{}) print({}1) }}",
        "(".repeat(990),
        ")".repeat(990),
        "1 + ".repeat(999)
    );
    sandbox.write("s.vel", near).run(&["s.vel"]).prints("1\n1000\n");
}

#[test]
fn a_log_of_a_million_lines_is_summarised() {
    let sandbox = Sandbox::new().with_example("access_log.vel");
    let mut log = String::new();
    (0..1_000_000).for_each(|n| {
        writeln!(
            log,
            "a - - [t z] \"GET /{} H\" 200 1 {}",
            if n % 4 == 0 { 0 } else { n % 50_000 + 1 },
            n % 1000
        )
        .unwrap()
    });
    // Anything worse than linear would run for hours.
    sandbox
        .write("access.log", log)
        .run(&["access_log.vel", "--allow", "io,fs:read:access.log", "--timeout", "120"])
        .prints(" 25.0% /0\n  0.0% /2\n  0.0% /3\np95 949 ms\n");
}

#[test]
fn input_that_is_open_only_for_writing_is_empty() {
    Sandbox::new().shell("sabline -e 'print(length(read_stdin()))' 0>/dev/null").prints("0\n");
}
