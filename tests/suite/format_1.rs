//! Tests that artifacts built by 0.2.0, and their sources built today, print what they did in 0.2.0.

use std::collections::BTreeSet;
use std::fs;

use sabline_runtime::Artifact;

use crate::support::{Ran, Reply, Sandbox, Server, repository};

fn fixture(name: &str) -> Vec<u8> {
    fs::read(repository("tests/fixtures/format-1").join(name)).unwrap()
}

fn expected(name: &str) -> String {
    String::from_utf8(fixture(&format!("{name}.out"))).unwrap()
}

/// Runs the old artifact, and then its source, each in a sandbox of its own.
fn both(name: &str, args: &[&str], input: &str) -> [Ran; 2] {
    ["wasm", "vel"].map(|extension| {
        let (mut sandbox, file) = (Sandbox::new(), format!("{name}.{extension}"));
        sandbox.set("KEY", "key-0123456789").write(&file, fixture(&file));
        sandbox.write("tools.json", fs::read(repository("examples/tools/tools.json")).unwrap());
        sandbox.run_with_input(&[&[file.as_str()], args].concat(), input)
    })
}

#[test]
fn the_fixtures_use_all_94_imports_of_format_1() {
    let files =
        fs::read_dir(repository("tests/fixtures/format-1")).unwrap().map(|entry| entry.unwrap().path());
    let artifacts =
        files.filter(|path| path.extension().unwrap() == "wasm").map(|path| fs::read(path).unwrap());
    let imports = artifacts.flat_map(|bytes| Artifact::new(bytes).unwrap().imports().to_vec());
    assert_eq!(imports.map(|import| import.symbol).collect::<BTreeSet<_>>().len(), 94);
}

#[test]
fn programs_that_only_compute() {
    for name in ["json", "library", "money", "numbers", "text"] {
        let sandbox = Sandbox::new();
        let ran = sandbox.write("old.wasm", fixture(&format!("{name}.wasm"))).run(&[
            "old.wasm",
            "--allow",
            "io,env,declassify",
        ]);
        // Each ends with an error on purpose.
        assert_eq!(ran.exits(1).stdout, expected(name), "{name}");
    }
}

#[test]
fn files() {
    for ran in both("files", &["--allow", "io,fs,clock,rand,declassify"], "two\n") {
        ran.prints(&expected("files"));
    }
}

#[test]
fn requests() {
    let server = Server::new(|request| {
        let header = |name| request.headers.get(name).map_or("", String::as_str);
        let echo =
            [&request.method, &request.target, &request.body, header("x-name"), header("authorization")]
                .join(" ");
        match request.target.as_str() {
            "/moved" => Reply::redirect("/plain"),
            "/first" => Reply::ok(echo).header("Link", r#"</second>; rel="next""#),
            _ => Reply::ok(echo),
        }
    });
    let allow = format!("io,clock,secret:KEY:to=127.0.0.1:{}", server.port);
    for ran in both("requests", &["--allow", &allow, &server.url("/")], "") {
        // An answer that came through a redirect now says where from.
        assert_eq!(
            ran.stops_with("E564").stdout.replacen(r#", "url": "/plain""#, "", 1),
            expected("requests")
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn programs_and_python() {
    for ran in both("children", &["--allow", "io,proc:echo,proc:false,ffi"], "") {
        ran.prints(&expected("children"));
    }
}

#[test]
fn tools() {
    let answers = "{\"id\": 1, \"result\": 3}\n{\"id\": 2, \"result\": 4}\n";
    for ran in both("tools", &["--allow", "io,tool,declassify", "--tools", "tools.json"], answers) {
        ran.exits(0).says(&expected("tools"));
    }
}

#[test]
fn a_fault_names_its_line_and_the_audit_is_read() {
    let server = Server::new(|request| {
        Reply::new(if request.headers["authorization"] == "Bearer key-0123456789" { 200 } else { 401 }, "")
    });
    let mut sandbox = Sandbox::new();
    sandbox.set("KEY", "key-0123456789").set("REGION", "north");
    sandbox.write("old.wasm", fixture("mixed.wasm"));
    sandbox.write("rows.json", r#"[{"name": "a", "count": 4}, {"name": "é", "count": 9}]"#);
    let allow =
        format!("io,fs,clock,rand,env:REGION,declassify:REGION,secret:KEY:to=127.0.0.1:{}", server.port);
    let ran = sandbox.run_with_input(
        &["old.wasm", "--allow", &allow, "--freeze-time", "2030-01-31T09:00:00Z", &server.url("/")],
        "abc\n",
    );
    assert_eq!(
        ran.stdout,
        "É 3.00\nA 2.00\n[ba78, ba78]\n[[a, b], [1, 2]]\n2030-01-31T09:00:00Z 1\n200\nnorth\n"
    );
    ran.stops_with("E602").says("format-1.vel, line 16");
    sandbox.run(&["audit", "old.wasm"]).exits(0).says("a region is public");
}

/// Calls a retired import with a JSON array of one text of `size` letters, and fails with the text that it gives.
fn call_with_long_text(import: &str, size: usize, allow: &str) -> Ran {
    let (interface, name, before, after) = match import {
        "run" => ("proc", "run", "(i32.const 0) (i32.const 4)", ""),
        _ => (
            "ffi",
            "call-plain",
            "(i32.const 4) (i32.const 8) (i32.const 12) (i32.const 3)",
            "(i32.const 15) (i32.const 3)",
        ),
    };
    let params = "i32 ".repeat(before.matches('(').count() + after.matches('(').count() + 3);
    let module = format!(
        r#"(module
            (import "sabline:effects/{interface}" "{name}" (func $call (param {params})))
            (import "sabline:pure/run" "fail" (func $fail (param i32 i32)))
            (memory (export "memory") 300)
            (data (i32.const 0) "truebuiltinslenstr") (data (i32.const 1024) "[\"")
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 64))
            (func (export "_start")
                (memory.fill (i32.const 1026) (i32.const 97) (i32.const {size}))
                (i32.store16 offset=1026 (i32.const {size}) (i32.const 0x5d22))
                (call $call {before} (i32.const 1024) (i32.const {}) {after} (i32.const 32))
                (call $fail (i32.load (i32.const 36)) (i32.load (i32.const 40)))))"#,
        size + 4
    );
    Sandbox::new().write("m.wasm", wat::parse_str(module).unwrap()).run(&["m.wasm", "--allow", allow])
}

#[test]
#[cfg(target_os = "linux")]
fn python_takes_arguments_of_any_length() {
    call_with_long_text("call-plain", 17 << 20, "ffi").says("error: 17825792");
    call_with_long_text("call-plain", 17 << 20, "ffi:math").stops_with("E311");
}

#[test]
fn a_program_is_judged_before_its_arguments_are_read() {
    call_with_long_text("run", 17 << 20, "proc:echo").stops_with("E312");
    call_with_long_text("run", 17 << 20, "proc:true").says("at most 2 MiB");
}

#[test]
fn csv_that_an_artifact_writes_with_leading_spaces_reads_back() {
    let sandbox = Sandbox::new();
    sandbox.write("padded.wasm", fixture("padded_csv.wasm"));
    sandbox.run(&["padded.wasm"]).prints("true\n");
}
