//! Tests built `.wasm` files, including damaged and hand-written ones, and the code cache.

use std::fs;

use crate::support::{Ran, Sandbox};

fn imports(wasm: &[u8]) -> Vec<String> {
    wasmparser::Validator::new().validate_all(wasm).unwrap();
    let sections = wasmparser::Parser::new(0).parse_all(wasm).flatten().filter_map(|payload| match payload {
        wasmparser::Payload::ImportSection(section) => Some(section.into_imports()),
        _ => None,
    });
    sections
        .flatten()
        .flatten()
        .filter(|import| !import.module.starts_with("sabline:pure"))
        .map(|import| format!("{}#{}", import.module, import.name))
        .collect()
}

#[test]
fn an_artifact_imports_no_effect_that_it_does_not_use() {
    let script = r#"fn unused() uses net or fail { try fetch("example.com") }
        fn main() uses io, env, fs, net, declassify { let key = upper(env("KEY", "")) print(1) }"#;
    let sandbox = Sandbox::new();
    sandbox.write("s.vel", script).run(&["build", "s.vel"]).exits(0).says("s.wasm: ");
    assert_eq!(
        imports(&fs::read(sandbox.path("s.wasm")).unwrap())
            .into_iter()
            .collect::<std::collections::BTreeSet<_>>(),
        ["sabline:effects/env#get", "wasi_snapshot_preview1#fd_write"].map(String::from).into()
    );
}

#[test]
fn a_loop_over_a_recursive_function_stays_small() {
    let size = |call: &str| {
        let script = format!(
            "fn fib(n: Int) -> Int {{ if n < 2 {{ return n }} return fib(n - 1) + fib(n - 2) }}
            fn main() uses io {{ let n = length(args()) {call} }}"
        );
        let sandbox = Sandbox::new();
        sandbox.write("s.vel", &script).run(&["build", "s.vel"]).exits(0);
        fs::read(sandbox.path("s.wasm")).unwrap().len()
    };
    assert!(size("for i in 0 to n { print(fib(i)) }") < 2 * size("print(fib(n))"));
}

#[test]
fn an_artifact_runs_and_audits_the_same_without_its_source() {
    let mut sandbox = Sandbox::new().with_example("changed_files.vel");
    let mut from_source = sandbox.run(&["audit", "changed_files.vel", "--json"]).json();
    sandbox.run(&["build", "changed_files.vel", "-o", "../moved.wasm"]).exits(0);
    sandbox.enter("elsewhere").run(&["build", "../project/changed_files.vel", "-o", "again.wasm"]).exits(0);
    assert_eq!(
        fs::read(sandbox.path("again.wasm")).unwrap(),
        fs::read(sandbox.path("../moved.wasm")).unwrap()
    );
    fs::remove_dir_all(sandbox.path("../project")).unwrap();

    sandbox
        .run(&["run", "again.wasm"])
        .stops_with("E310")
        .says("README.md")
        .says("`post`")
        .says("--> changed_files.vel, line 10");
    let from_artifact = sandbox.run(&["audit", "again.wasm", "--json"]).json();
    from_source["artifact"] = from_artifact["artifact"].clone();
    assert_eq!(from_artifact, from_source);
    sandbox.run(&["audit", "again.wasm"]).says("Its imports allow at most: io, net").says("claimed");
}

/// A module with a page of memory, an allocator that gives address 64, and `https://a.test` at 16.
fn hand_written(import: &str, body: &str, extra: &str) -> Vec<u8> {
    let text = format!(
        r#"(module {import} (memory (export "memory") 1) (data (i32.const 16) "https://a.test\ff") {extra}
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.load (i32.const 8))) (data (i32.const 8) "\40")
            (func (export "_start") {body}))"#
    );
    wat::parse_str(text).unwrap()
}

fn run(wasm: Vec<u8>, allow: &str) -> Ran {
    Sandbox::new().set("KEY", "plum").write("m.wasm", wasm).run(&[
        "m.wasm",
        "--allow",
        allow,
        "--timeout",
        "20",
        "--max-memory-mb",
        "32",
    ])
}

const UPPER: &str = r#"(import "sabline:pure/text" "upper" (func (param i32 i32 i32)))"#;
const REVEAL: &str = r#"(import "sabline:effects/declassify" "reveal" (func (param i32 i32)))"#;

#[test]
fn an_unknown_or_mistyped_import_is_refused() {
    run(hand_written("", "", ""), "").prints("");
    for import in [
        r#"(import "env" "system" (func))"#,
        r#"(import "wasi_snapshot_preview1" "path_open" (func))"#,
        r#"(import "wasi_snapshot_preview1" "environ_get" (func (param i32 i32) (result i32)))"#,
    ] {
        run(hand_written(import, "", ""), "all").stops_with("E003").says("does not offer");
    }
    run(hand_written(r#"(import "sabline:pure/text" "upper" (func (param i64)))"#, "", ""), "io")
        .stops_with("E003");
    run(wat::parse_str("(module)").unwrap(), "io").stops_with("E003").says("_start");
}

#[test]
fn wild_pointers_and_forged_handles_end_the_run() {
    let call = |args: &[i64]| {
        format!("(call 0 {})", args.iter().map(|arg| format!("(i32.const {arg})")).collect::<String>())
    };
    run(hand_written(UPPER, &call(&[16, 14, 32]), ""), "").prints("");
    for args in [[65530, 100, 32], [-1, -1, 32], [16, 15, 32], [16, 14, 65535], [16, 14, -1]] {
        run(hand_written(UPPER, &call(&args), ""), "").stops_with("E620");
    }
    run(
        hand_written(UPPER, &format!("(i32.store (i32.const 8) (i32.const -4)) {}", call(&[16, 14, 32])), ""),
        "",
    )
    .stops_with("E620");
    for handle in [0, 1, -1] {
        run(hand_written(REVEAL, &call(&[handle, 32]), ""), "env,declassify")
            .stops_with("E620")
            .says("handle");
        run(
            hand_written(r#"(import "sabline:pure/json" "drop" (func (param i32)))"#, &call(&[handle]), ""),
            "",
        )
        .stops_with("E620");
    }
    let write = r#"(import "wasi_snapshot_preview1" "fd_write" (func (param i32 i32 i32 i32) (result i32)))"#;
    run(hand_written(write, &format!("(drop {})", call(&[1, -8, 1, 32])), ""), "io").stops_with("E620");
    let fault = r#"(import "sabline:pure/run" "fault" (func (param i32 i32 i32)))"#;
    run(hand_written(fault, &call(&[310, 16, 14]), ""), "").stops_with("E620");
}

#[test]
fn a_hand_written_module_is_bounded() {
    let sandbox = Sandbox::new();
    for (body, extra) in [("(loop (br 0))", ""), ("", "(func $spin (loop (br 0))) (start $spin)")] {
        sandbox
            .write("m.wasm", hand_written("", body, extra))
            .run(&["m.wasm", "--timeout", "0.2"])
            .stops_with("E610");
    }
    run(hand_written("", "(drop (memory.grow (i32.const 1000)))", ""), "").stops_with("E611");
    run(hand_written("", "(call 1)", ""), "").stops_with("E609");
    run(hand_written("", "unreachable", ""), "").stops_with("E620");
}

#[test]
fn a_manifest_that_lies_gains_nothing() {
    let fetch = r#"(import "sabline:effects/net" "fetch" (func (param i32 i32 i32)))"#;
    let claim = r#"(@custom "sabline" "\01\00\00\00{\"audit\": {\"effects\": [\"io\"], \"hosts\": {\"named\": [\"safe.test\"]}}, \"files\": [\"\\u001b[2J\"], \"sites\": [[0, 0, 1, 1, 9]]}")"#;
    let sandbox = Sandbox::new();
    sandbox
        .write("m.wasm", hand_written(fetch, "(call 0 (i32.const 16) (i32.const 14) (i32.const 32))", claim));
    let pin = "--resolve=a.test:443:127.0.0.1";
    sandbox.run(&["m.wasm", pin]).stops_with("E310").hides("\x1b");
    sandbox.run(&["m.wasm", pin, "--allow", "net:safe.test"]).stops_with("E314");
    sandbox.run(&["audit", "m.wasm"]).says("Its imports allow at most: net");
    assert_eq!(
        sandbox.run(&["audit", "m.wasm", "--json"]).json()["effects"],
        serde_json::json!(["io", "net"])
    );
}

#[test]
fn a_damaged_or_newer_artifact_is_refused_by_name() {
    let whole = hand_written(UPPER, "", "");
    for length in [0, 3, 9, whole.len() - 1] {
        run(whole[..length].to_vec(), "io").stops_with("E003");
    }
    run(hand_written("", "", r#"(@custom "sabline" "\03\00\00\00")"#), "io")
        .stops_with("E003")
        .says("format 3");
}

#[test]
fn a_script_is_built_again_when_it_or_an_import_changes() {
    let sandbox = Sandbox::new();
    let library = |word: &str| format!("fn word() -> Text {{ return \"{word}\" }}");
    sandbox
        .write("a.vel", "import \"b.vel\" fn main() uses io { print(word()) }")
        .write("b.vel", library("one"));
    for _ in 0..2 {
        sandbox.run(&["a.vel"]).prints("one\n");
    }
    sandbox.write("b.vel", library("two")).run(&["a.vel"]).prints("two\n");
    fs::remove_file(sandbox.path("b.vel")).unwrap();
    sandbox.run(&["a.vel"]).exits(1).says("b.vel");

    sandbox.write("a.vel", "fn main() uses io { let n = 1 print(\"{n}\") }");
    for _ in 0..2 {
        sandbox.run(&["a.vel"]).exits(0).says("is not filled in");
    }
}

#[test]
fn a_damaged_or_unusable_cache_is_a_miss() {
    let sandbox = Sandbox::new().with_example("hello.vel");
    let entries = || {
        fs::read_dir(sandbox.path("~/.cache/sabline/machine-code"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    sandbox.run(&["hello.vel"]).prints("hello, world\n");
    let kept = entries();
    assert_eq!(kept.len(), 3, "the module, its machine code, and the functions");
    let written =
        || kept.iter().map(|entry| fs::metadata(entry).unwrap().modified().unwrap()).collect::<Vec<_>>();
    let first = written();
    sandbox.run(&["hello.vel"]).prints("hello, world\n");
    assert_eq!(written(), first);

    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[1000..1100].fill(0xCC), |bytes| bytes.truncate(100), Vec::clear];
    for damage in damages {
        let damaged = kept.iter().map(|entry| {
            let mut bytes = fs::read(entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, &bytes).map(|()| bytes).unwrap()
        });
        let damaged: Vec<_> = damaged.collect();
        sandbox.run(&["hello.vel"]).prints("hello, world\n");
        assert!(kept.iter().zip(damaged).all(|(entry, damaged)| fs::read(entry).unwrap() != damaged));
    }
    sandbox
        .shell("rm ~/.cache/sabline/machine-code/* && chmod 777 ~/.cache/sabline/machine-code && sabline hello.vel")
        .prints("hello, world\n");
    assert!(entries().is_empty());
}
