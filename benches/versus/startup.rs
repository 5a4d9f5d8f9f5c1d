//! Measures how soon a script starts, and how fast `check` and `env run` are.

use std::cell::Cell;
use std::fs;
use std::process::Stdio;

use crate::measure::{best_of, measure};
use crate::{Bench, SABLINE};

const RUNS: usize = 30;

/// Ten lines, in each language, that define `step{n}`.
fn step(n: usize, salt: usize) -> [String; 3] {
    let sabline = format!(
        "fn step{n}(text: Text) -> Text {{\n    let counts: Map of Text to Int = {{}}\n    for word in split(text, \" \") {{\n        if length(word) > {} {{\n            \
        counts = put(counts, upper(word), get_or(counts, upper(word), 0) + {salt} + {n})\n        }}\n    }}\n    return join(sort(keys(counts)), \" \") + \" step\" + length(counts)\n}}\n\n",
        n % 3
    );
    let javascript = format!(
        "function step{n}(text) {{\n  const counts = new Map();\n  for (const word of text.split(\" \")) {{\n    if (word.length > {}) {{\n      \
        counts.set(word.toUpperCase(), (counts.get(word.toUpperCase()) ?? 0) + {salt} + {n});\n    }}\n  }}\n  return [...counts.keys()].sort().join(\" \") + \" step\" + counts.size;\n}}\n\n",
        n % 3
    );
    let python = format!(
        "def step{n}(text):\n    counts = {{}}\n    for word in text.split(\" \"):\n        if len(word) > {}:\n            \
        counts[word.upper()] = counts.get(word.upper(), 0) + {salt} + {n}\n    return \" \".join(sorted(counts)) + \" step\" + str(len(counts))\n\n",
        n % 3
    );
    [sabline, javascript, python]
}

/// A program of that many steps in each language, in which `salt` makes every function new.
fn program(steps: usize, salt: usize) -> [String; 3] {
    let [sabline, javascript, python] =
        [0, 1, 2].map(|language| (0..steps).map(|n| step(n, salt)[language].clone()).collect::<String>());
    let calls = (0..steps).map(|n| format!("text = step{n}(text)\n")).collect::<String>();
    [
        format!("{sabline}fn main() uses io {{\nlet text = \"hello {salt}\"\n{calls}print(text)\n}}\n"),
        format!("{javascript}let text = \"hello {salt}\";\n{calls}console.log(text);\n"),
        format!("{python}text = \"hello {salt}\"\n{calls}print(text)\n"),
    ]
}

pub fn report(bench: &Bench) {
    println!("| Start-up | Ours, ms | Deno, ms | Bun, ms | Monty, ms |\n|---|--:|--:|--:|--:|");
    let salt = Cell::new(1_000);
    for (name, steps, is_new) in [
        ("Hello, seen before", 0, false),
        ("Hello, never seen", 0, true),
        ("40 lines, never seen", 3, true),
        ("200 lines, seen before", 18, false),
        ("200 lines, never seen", 18, true),
    ] {
        let ours = || {
            salt.set(salt.get() + usize::from(is_new));
            for (file, source) in ["s.vel", "s.js", "s.py"].iter().zip(program(steps, salt.get())) {
                fs::write(bench.path(file), source).unwrap();
            }
            bench.command(SABLINE, &["s.vel"])
        };
        // It reports its own times on standard error.
        let monty = || {
            let mut command = bench.peer("monty", &["s.py"]);
            command.stderr(Stdio::null());
            command
        };
        let runs =
            bench.side_by_side([&ours, &|| bench.deno("s.js", 0), &|| bench.bun("s.js", 0), &monty], RUNS);
        println!("| {name} | {} |", runs.map(|run| format!("{:.1}", run.ms)).join(" | "));
    }

    let time = |script: &[&str]| {
        let command = || {
            let mut command = bench.command(SABLINE, script);
            command.env("XDG_CONFIG_HOME", bench.path("config"));
            measure(command)
        };
        let first = command();
        let runs = if first.ms < 20.0 { RUNS } else { 5 };
        best_of((1..runs).map(|_| command()).chain([first]).collect()).ms
    };
    println!("\n| Alone | Measured |\n|---|--:|");
    time(&["build", "s.vel"]);
    println!("| 200 lines as an artifact, code cached | {:.1} ms |", time(&["s.wasm"]));
    for lines in [10_000, 100_000] {
        fs::write(bench.path("s.vel"), &program(lines / 11, 0)[0]).unwrap();
        println!("| `check` of {lines} lines | {:.1} ms |", time(&["check", "s.vel"]));
    }
    fs::write(
        bench.path(".env"),
        (0..100u64)
            .map(|n| {
                format!(
                    "KEY{n}=k-{:032x}\n",
                    u128::from(n + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835)
                )
            })
            .collect::<String>(),
    )
    .unwrap();
    time(&["env", "import"]);
    println!("| `env run -- true`, 100 secrets | {:.1} ms |", time(&["env", "run", "--", "true"]));
    crate::inputs::write(bench.folder.path(), "regex", 2_000_000);
    let megabytes = fs::metadata(bench.path("access.log")).unwrap().len() as f64 / 1e6;
    let masking = time(&["env", "run", "--", "cat", "access.log"]);
    println!(
        "| `env run -- cat` of a {megabytes:.0} MB log, 100 secrets | {:.0} MB/s |\n",
        megabytes / masking * 1e3
    );
}
