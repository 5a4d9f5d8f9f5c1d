//! The prover against real runs. Contracted functions are generated and mutated; what is proven must
//! hold on every input tried, and every counterexample must fail as it says.
//!
//! `SEEDS=FIRST..LAST` tries others.

use std::{env, fs};

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Sandbox, repository};

type Random = Xoshiro256PlusPlus;

/// Each word can become another of its group.
const MUTATIONS: [&[&str]; 8] = [
    &["<", "<=", ">", ">=", "==", "!="],
    &["+", "-", "*", "/", "%"],
    &["0", "1", "2", "-1"],
    &["0.0", "0.5", "1.0", "-1.0"],
    &["and", "or"],
    &["break", "continue"],
    &["+=", "-="],
    &["a", "b"],
];

fn samples(ty: &str) -> &'static str {
    match ty {
        "Int" => "[0, 1, -1, 2, -2, 3, 7, -9, 100]",
        "Float" => "[0.0, -0.0, 1.0, -1.5, 0.5, 5e-324, 100.0, 1e308, sqrt(-1.0), exp(1000.0)]",
        "Int?" => "[0, none, 1, -1, 7]",
        "Text" => r#"["", "a", "[", "[é]"]"#,
        "Money of EUR" => r#"map_to([0, 1, -1, 5, 250], n => money(n, "EUR"))"#,
        "Span" => "[Span(low: 0, high: 0), Span(low: -2, high: 3), Span(low: 2, high: 1)]",
        "Tree" => "[Tree(size: 1, children: []), Tree(size: 2, children: [Tree(size: 0, children: [])])]",
        "List of Int" => "[[], [0], [1], [-1], [2, 1], [1, 2, 3], [0, -2, 7, 7], [200, 3, -400]]",
        "List of List of Int" => "[[], [[1]], [[]], [[1, 2], [3, 4]], [[1, 2], [3]]]",
        "Map of Text to Int" => r#"[{}, {"a": 1}, {"": -1, "[": 0}]"#,
        other => panic!("no samples of {other}"),
    }
}

fn number(random: &mut Random, depth: u32) -> String {
    if depth == 0 {
        return ["a", "b", "s", "s", "length(xs)", "0", "1", "2"].choose(random).unwrap().to_string();
    }
    let forms = [
        "( # + # )",
        "( # - # )",
        "( # * # )",
        "( # / # )",
        "( # % 3 )",
        "abs( # )",
        "min( # , # )",
        "xs[ # ]",
        "get_or(xs, # , # )",
        "(div_or_fail( # , # ) else 1 )",
        "xs[-1]",
        "xs[ # :-1].length()",
        "(if # in xs { # } else { # })",
        "(xs.find_first(x => x ? # ) else # )",
        "( # , # ).1",
        "#",
        "#",
    ];
    filled(forms.choose(random).unwrap(), random, depth - 1)
}

fn filled(form: &str, random: &mut Random, depth: u32) -> String {
    let word = |word| match word {
        "#" => number(random, depth),
        "?" => MUTATIONS[0].choose(random).unwrap().to_string(),
        _ => word.to_owned(),
    };
    form.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn generated(random: &mut Random) -> String {
    let statements = [
        "s = #",
        "if # ? # { return # }",
        "if # ? # or # ? # { s = # } else { b = # }",
        "xs = push(xs, # )",
        "xs = map_to(keep_if(xs, x => x ? # ), x => # / x )",
        "s = index_of(sort(xs), # )",
        "xs = set_at(xs, # , # ) else take(xs, # )",
        "for i in 0 to min( # , 9) \n invariant s ? # \n { if i ? # { continue } \n s += 1 }",
        "for x in take(xs, 9) { if x ? # { break } \n s = max(s, # ) }",
        "let j = 0 \n while j < length(xs) { s += xs[j] \n j += 1 }",
        "if all_of(xs, x => x ? a ) { s = # }",
        "xs[ # ] += #",
        "s += xs.pop() else #",
        "xs = xs[: # ] + [ # ]",
        "(s, b) = ( # , # )",
        "if a > 0 { let [p, ..rest] = xs \n s = p + rest.length() }",
        "match xs { [] => s = # , [q] if q ? # => s = q , [_, ..others] => xs = others }",
        "s = match ( # , # ? # ) { ( 0 , _) => # , (n, true) => n , _ => # }",
        "if let v = (if # ? # { none } else { # }) { s = v }",
        "for k, y in enumerate(xs[:9], 1) { s = max(s, k + y) }",
    ];
    let body: Vec<_> = (0..random.random_range(1..4))
        .map(|_| filled(statements.choose(random).unwrap(), random, 1))
        .collect();
    let [requires, ensures] =
        ["a ? 0", "result ? # or b ? 1"].map(|form| filled(form, random, 0).replace(" s ", " a "));
    let result = filled(["abs( # )", "min( # , a )", "#"].choose(random).unwrap(), random, 1);
    format!(
        "fn f(a: Int, b: Int, xs: List of Int) -> Int\n    requires {requires}\n    ensures {ensures}\n{{\nlet s = 0\n{}\nreturn {result}\n}}",
        body.join("\n")
    )
}

fn mutated(function: &str, random: &mut Random) -> String {
    let mut words: Vec<_> = function.split_inclusive([' ', '\n']).map(str::to_owned).collect();
    let group = |word: &str| MUTATIONS.iter().find(|group| group.contains(&word.trim_end()));
    let places: Vec<_> = (0..words.len()).filter(|&at| group(&words[at]).is_some()).collect();
    let word = &mut words[*places.choose(random).unwrap()];
    *word = word.replace(word.trim_end(), group(word).unwrap().choose(random).unwrap());
    words.concat()
}

/// `main` calls the function on every combination of samples that meets its `requires`, from the
/// one that its argument numbers. With a negative number, it makes one of the `calls` instead.
fn driver(function: &str, calls: &[String]) -> String {
    let (name, rest) = function["fn ".len()..].split_once('(').unwrap();
    let params: Vec<_> =
        rest.split_once(')').unwrap().0.split(", ").map(|param| param.split_once(": ").unwrap()).collect();
    let handled = |call: &str| match rest.lines().next().unwrap().ends_with("or fail") {
        true => format!("check {call} {{ ok _ {{ }} fail _why {{ }} }}"),
        false => format!("let _result = {call}"),
    };
    let chosen = calls
        .iter()
        .enumerate()
        .map(|(index, call)| format!("if start == -1 - {index} {{ {} return }}\n", handled(call)));
    let loops = params.iter().map(|(name, ty)| {
        format!("let {name}_samples: List of {ty} = {}\nfor {name} in {name}_samples {{\n", samples(ty))
    });
    let requires = function.lines().find_map(|line| line.trim().strip_prefix("requires ")).unwrap_or("true");
    let call =
        handled(&format!("{name}({})", params.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ")));
    format!(
        "\nfn main() uses io or fail {{\nlet start = try to_int(args()[0])\n{}let tried = 0\n{}tried += 1\nif tried > start and ({requires}) {{ print(tried) {call} }}\n{}\n}}",
        chosen.collect::<String>(),
        loops.collect::<String>(),
        "}".repeat(params.len())
    )
}

#[derive(Debug, Default)]
struct Tally {
    proven: usize,
    refuted: usize,
    runs: usize,
}

fn examine(sandbox: &Sandbox, records: &str, function: &str, tally: &mut Tally) {
    let source = format!("{records}\n{function}");
    let proofs =
        sandbox.write("f.vel", &source).run(&["proofs", "f.vel", "--detail", "--proof-timeout", "1"]);
    if proofs.stderr.contains("[E") && !proofs.stderr.contains("[E70") {
        return;
    }
    let mut counterexamples = Vec::new();
    for report in proofs.stderr.split("f.vel:").skip(1) {
        let (line, rest) = report.split_once(": [").unwrap();
        let call = rest.split_once("to see it, call `").unwrap().1.trim_end().trim_end_matches('`');
        counterexamples.extend(
            (!call.contains('_') || !call.contains("(_") && !call.contains(" _"))
                .then(|| (line, &rest[..4], call.to_owned())),
        );
    }
    let calls: Vec<_> = counterexamples.iter().map(|(.., call)| call.clone()).collect();
    sandbox.write("run.vel", source.clone() + &driver(function, &calls));
    let built = sandbox.run(&["build", "run.vel"]);
    assert_eq!(built.status, Some(0), "{source}\n{built:?}");
    let run = |start: &str| {
        sandbox.run(&["run.wasm", "--json", "--timeout", "2", "--max-memory-mb", "50", "--", start])
    };

    for (index, (line, code, call)) in counterexamples.iter().enumerate() {
        let at_run_time =
            [("E700", "E601"), ("E701", "E600"), ("E703", "E704"), ("E705", "E602"), ("E706", "E403")];
        let expected = at_run_time.iter().find(|(refuted, _)| refuted == code).unwrap().1;
        let fault = run(&format!("-{}", index + 1));
        let is_there = *code == "E701" || fault.stderr.contains(&format!("\"line\": {line},"));
        assert!(
            fault.stderr.contains(expected) && is_there,
            "a false alarm: {call}\n{source}\n{}{fault:?}",
            proofs.stderr
        );
        tally.refuted += 1;
    }

    tally.proven += proofs.stdout.matches("[proven]").count();
    let mut start = "0".to_owned();
    for _ in 0..6 {
        let ran = run(&start);
        tally.runs += ran.stdout.lines().count();
        let Ok(fault) = serde_json::from_str::<serde_json::Value>(&ran.stderr) else { break };
        let kind = match fault["code"].as_str().unwrap() {
            "E601" => format!("line {}: ensures", fault["line"]),
            "E704" => format!("line {}: invariant", fault["line"]),
            "E602" => format!("line {}: the position", fault["line"]),
            "E403" => format!("line {}: the divisor", fault["line"]),
            "E600" => "a call that needs".to_owned(),
            "E407" => String::new(),
            _ => break,
        };
        let is_admitted =
            proofs.stdout.lines().any(|claim| claim.contains(&kind) && !claim.ends_with("[proven]"));
        let is_the_drivers = fault["line"].as_u64().unwrap() as usize > source.lines().count();
        assert!(is_admitted || is_the_drivers, "a false proof:\n{source}\n{}{ran:?}", proofs.stdout);
        let Some(last) = ran.stdout.lines().last() else { break };
        start = last.to_owned();
    }
}

#[test]
#[ignore = "needs Z3"]
fn no_proof_is_false_and_every_counterexample_is_real() {
    let stock = fs::read_to_string(repository("tests/fixtures/proven.vel")).unwrap();
    let stock: Vec<_> = stock.trim_end().split("\n\n").collect();
    let (records, functions) = stock.split_first().unwrap();
    let seeds = env::var("SEEDS").unwrap_or("0..108".to_owned());
    let (first, last) = seeds.split_once("..").unwrap();

    let (sandbox, mut tally) = (Sandbox::with_z3(), Tally::default());
    for seed in first.parse::<usize>().unwrap()..last.parse().unwrap() {
        let random = &mut Random::seed_from_u64(seed as u64);
        let function =
            if seed % 2 == 0 { functions[seed / 2 % functions.len()].to_owned() } else { generated(random) };
        examine(&sandbox, records, &mutated(&function, random), &mut tally);
    }
    println!("{tally:?}");
    assert!(tally.proven > 20 && tally.refuted > 20 && tally.runs > 2000, "{tally:?}");
}
