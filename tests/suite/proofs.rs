//! Tests what `check`, `audit` and `proofs` report about contracts. `soundness` tests that the reports are true.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use sabline_abi::Code;
use serde_json::json;

use crate::support::{Sandbox, repository};

const TRUE_AND_OPEN: &str = "fn next(n: Int) -> Int\n    ensures result > n\n{ return n + 1 }
fn shout(t: Text) -> Text\n    ensures length(result) >= length(t)\n{ return upper(t) }\nfn main() { }";

fn stand_in(sandbox: &mut Sandbox, script: &str) {
    sandbox.write("z3", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(sandbox.path("z3"), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.set("SABLINE_Z3", "./z3");
}

#[test]
fn without_z3_promises_are_left_to_run_time_and_that_is_said_once() {
    let sandbox = Sandbox::new();
    let checked = sandbox.write("a.vel", TRUE_AND_OPEN).run(&["check", "a.vel", "a.vel"]);
    assert_eq!(checked.exits(0).stderr.matches("checked at run time").count(), 1);
    let audit = sandbox.run(&["audit", "a.vel", "--json"]).json();
    assert_eq!(
        [&audit["prover"], &audit["functions"][0]["status"]],
        [&json!(false), &json!("checked at runtime")]
    );
    sandbox.run(&["check", "--strict", "a.vel"]).stops_with("E702");
}

#[test]
fn z3_is_started_only_for_something_to_prove_and_never_for_a_run() {
    let mut sandbox = Sandbox::new();
    stand_in(&mut sandbox, "touch started");
    sandbox
        .write("plain.vel", "fn main() uses io { for x in [4] { print(x / 2) } }")
        .write("a.vel", TRUE_AND_OPEN);
    for args in [["check", "plain.vel"], ["audit", "plain.vel"], ["run", "a.vel"], ["build", "a.vel"]] {
        assert_eq!(sandbox.run(&args).exits(0).stderr, "");
    }
    assert!(!sandbox.path("started").exists());
    sandbox.run(&["check", "a.vel"]).exits(0).says("0 of 2").says("does not work as Z3");
    assert!(sandbox.path("started").exists());
}

#[test]
fn a_solver_that_hangs_is_a_time_out() {
    let mut sandbox = Sandbox::new();
    stand_in(&mut sandbox, "exec sleep 600");
    sandbox.write("a.vel", "fn f(n: Int) -> Int ensures result > n { return n + 1 }");
    sandbox.run(&["check", "a.vel", "--proof-timeout", "0.01"]).exits(0).says("timed out");
}

#[test]
fn strict_accepts_the_loops_that_evidently_end() {
    let sandbox = Sandbox::new();
    let check = |statements: &str| {
        let source = format!(
            "let STEP = 3\nfn f(i: Int, n: Int, xs: List of Int) uses io, clock or fail {{ {statements} print((i, n, xs)) }}"
        );
        sandbox.write("a.vel", source).run(&["check", "--strict", "a.vel"])
    };
    for ends in [
        "while i < n { i += 7 }",
        "while n >= i and at_eof() { n = n - STEP }",
        "while i + 1 < length(xs) { if n > 0 { i = 2 + i continue } i += 1 }",
        "while i > 0 { if n > 0 { break } i += -1 }",
        "for x in xs { for j in x to n { print(j) } }",
        "for j in 0 to length(xs) { xs = try set_at(xs, j, 0) }",
        "for x in xs { xs = try set_at(xs, 0, x) }",
        "while not at_eof() { xs = push(xs, to_int(read_line()) else 0) }",
        "while true { i += 1 if i >= 10 { exit_with(0) } }",
        "let m = {1: 1} for k in keys(m) { m = put(m, k + 1, 0) }",
        "let line = read_line() while length(line) > 0 { print(line) line = trim(read_line()) }",
        "while true { let line = read_line() if line == \"\" { break } }",
    ] {
        check(ends).exits(0);
    }
    for doubtful in [
        "while i < n { i -= 1 }",
        "while i < n { i += 0 }",
        "while i < n { i += 1 n += 1 }",
        "while i < n { if n > 0 { continue } i += 1 }",
        "while i < n { if n > 0 { i += 1 } }",
        "while i < now() { i += 1 }",
        "while i != n { i += 2 }",
        "while not at_eof() { print(1) }",
        "while read_line() != \"stop\" { }",
        "while true { let line = read_line() if line == \"\" { continue } }",
    ] {
        check(doubtful).stops_with("E612");
    }
}

#[test]
#[ignore = "needs Z3"]
fn the_provers_sample_program_is_proven_and_all_its_loops_end() {
    let sandbox = Sandbox::with_z3();
    let file = repository("tests/fixtures/proven.vel");
    sandbox.run(&["proofs", file.to_str().unwrap(), "--detail", "--min", "100"]).exits(0).hides("runtime");
    sandbox.run(&["check", "--strict", file.to_str().unwrap()]).exits(0).says("29 of 29");
    sandbox.run(&["proofs", repository("examples").to_str().unwrap()]).exits(0);
}

#[test]
#[ignore = "needs Z3"]
fn audit_and_proofs_tell_the_proven_from_the_rest() {
    let sandbox = Sandbox::with_z3();
    let audit = sandbox.write("a.vel", TRUE_AND_OPEN).run(&["audit", "a.vel"]);
    audit.exits(0).says("next: ensures result > n  [proven]").says("length(t)  [checked at runtime]");
    let audit = sandbox.run(&["audit", "a.vel", "--json"]).json();
    assert_eq!(
        [&audit["prover"], &audit["proven_share"], &audit["functions"][0]["status"]],
        [&json!(true), &json!(50.0), &json!("proven")]
    );
    sandbox.run(&["proofs", "--min", "50"]).exits(0).says("1 of 2");
    sandbox.run(&["proofs", "--min", "51"]).exits(1);
    sandbox.run(&["check", "--strict", "a.vel"]).stops_with("E702").says("a.vel:5");
    sandbox
        .shell("sabline build a.vel && SABLINE_Z3=none sabline build a.vel -o b.wasm && cmp a.wasm b.wasm")
        .exits(0);
    sandbox.run(&["audit", "a.wasm"]).hides("[proven]");
}

#[test]
#[ignore = "needs Z3"]
fn each_refutation_has_its_code_and_names_its_input() {
    let sandbox = Sandbox::with_z3();
    let check = |source: &str| sandbox.write("a.vel", source).run(&["check", "a.vel"]);
    for (code, example) in
        Code::ALL.iter().filter(|code| code.is_refutation()).map(|code| (code, code.example().unwrap()))
    {
        check(example.wrong).stops_with(&code.to_string());
        check(example.right).exits(0);
    }
    check("fn f(xs: List of Int, at: List of Int) -> List of Int requires true { return map_to(at, i => xs[i]) }")
        .stops_with("E705");
    check("fn f(x: Float) -> Float requires x > 0.0 ensures result > 0.0 { return x / 2.0 }")
        .says("x = 5e-324");
    check("fn f(xs: List of Int) -> Int requires length(xs) >= 10 { return xs[10] }").stops_with("E705");
    check("let N = 0\nfn main() requires N > 0 { }").exits(0).says("0 of 1");
    check("fn f(x: Float) -> Float ensures result == x { return x }")
        .stops_with("E700")
        .says("x = sqrt(-1.0)");
    check("fn f(a: Int) -> Int requires a > 4000 { return 1 / (a - 4321) }")
        .stops_with("E706")
        .says("a = 4321");
    check("record P { x: Int }\nfn f(m: Map of Text to P) -> Int requires true { return 1 / (get_or(m, \"k\", P(x: 1)).x - 7) }").says("\"k\": P(x: 7)");
    check("fn main() uses io { let xs = [1, 2, 3] for i in 0 to 40 { print(xs[i / 10]) } }")
        .stops_with("E705")
        .says("position = 3");
}

#[test]
#[ignore = "needs Z3"]
fn unreachable_faults_are_not_reported() {
    let sandbox = Sandbox::with_z3();
    for source in [
        // The contract is weaker than the body.
        "fn one() -> Int ensures result >= 0 { return 1 }\nfn f() -> Int { return 8 / one() }",
        // The invariant is true, and does not follow from itself.
        "fn f(n: Int) { let x = 0 let y = 0 for i in 0 to n invariant x >= 0 { x += y y += x } }",
        // The overflow comes first.
        "fn f(a: Int) -> Int { if a + 1 > 9223372036854775807 { return 1 / 0 } return 0 }",
        "fn f(t: Text) -> Int { if length(upper(t)) < length(t) { return 1 / 0 } return 0 }",
        "fn f(t: Text) -> Int { if t + \"a\" == \"b\" { return 1 / 0 } return 0 }",
        "fn f(a: Int) -> Int uses io { if a == 0 { exit_with(1) } return 1 / a }",
        "fn f(xs: List of Int) -> List of Int { return map_to(keep_if(xs, x => x > 0), x => 1 / x) }",
        "fn f(a: Int) -> Int { if a != 0 { let b = 1 } return b / a }",
    ] {
        sandbox.write("a.vel", source).run(&["proofs", "a.vel"]).exits(0).hides("[E70");
    }
}

#[test]
#[ignore = "needs Z3"]
fn without_a_contract_a_finding_is_an_error_only_if_main_reaches_it() {
    let sandbox = Sandbox::with_z3();
    let helpers = "fn swap(heap: List of Int, i: Int, j: Int) -> List of Int or fail { return try set_at(try set_at(heap, i, heap[j]), j, heap[i]) }
        fn mean(xs: List of Int) -> Int { return sum_of(xs) / length(xs) }
        fn top(xs: List of Int) -> Int { return first(xs) }";
    let with_main =
        |calls: &str| sandbox.write("a.vel", format!("{helpers}\nfn main() uses io or fail {{ {calls} }}"));
    with_main("print(try swap([1, 2], 0, 1)) print(mean([4])) print(top([1]))");
    for command in ["check", "audit"] {
        sandbox.run(&[command, "a.vel"]).exits(0).hides("E70");
    }
    assert_eq!(sandbox.run(&["audit", "a.vel", "--json"]).json()["functions"][0]["status"], "no promises");
    sandbox.run(&["proofs", "a.vel"]).exits(0).says("[E705]").says("[E706]").says("[E701]");
    for (call, code) in [("try swap([1, 2], 0, 2)", "E705"), ("mean([])", "E706"), ("top([])", "E701")] {
        with_main(&format!("print({call})")).run(&["check", "a.vel"]).stops_with(code);
    }
}

#[test]
#[ignore = "needs Z3"]
fn a_hard_proof_times_out_and_says_so() {
    let source = "fn f(x: Float, y: Float, z: Float) -> Float requires x > 1.0 and y > 1.0 and z > 1.0 and x < y and y < 1e9 and z < 1e9
        ensures result <= y / z * y { return x / z * x }";
    let sandbox = Sandbox::with_z3();
    sandbox
        .write("a.vel", source)
        .run(&["audit", "a.vel", "--proof-timeout", "0.2"])
        .exits(0)
        .says("the proof timed out");
}
