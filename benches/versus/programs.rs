//! Times the programs that nobody tuned for, against Deno and Bun, and again under limits.

use std::fs;
use std::path::Path;

use crate::measure::geometric_mean;
use crate::{Bench, SABLINE};

const RUNS: usize = 5;

pub fn report(bench: &Bench) {
    println!(
        "| Program | Ours, ms | Faster than Deno | Than Bun | With limits, ms | Our MB | Deno's MB | Bun's MB |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/versus/programs");
    let mut ratios = [const { Vec::new() }; 3];
    for line in fs::read_to_string(folder.join("sizes")).unwrap().lines() {
        let (name, size) = line.split_once(' ').unwrap();
        let size = size.parse().unwrap();
        let [script, twin, input] =
            ["vel", "js", "input.js"].map(|ending| format!("{}/{name}.{ending}", folder.display()));
        if Path::new(&input).exists() {
            assert!(bench.bun(&input, size).status().unwrap().success());
        }
        let limited = || {
            let mut command = bench.script(SABLINE, &script, size);
            command.args(["--timeout", "30", "--max-memory-mb", "512"]);
            command
        };
        let ours = || bench.script(SABLINE, &script, size);
        let [ours, deno, bun, limited] = bench
            .side_by_side([&ours, &|| bench.deno(&twin, size), &|| bench.bun(&twin, size), &limited], RUNS);
        let row = [&deno, &bun, &limited].map(|other| other.ms / ours.ms);
        println!(
            "| {name} | {:.0} | {:.2}x | {:.2}x | {:.0} | {:.0} | {:.0} | {:.0} |",
            ours.ms, row[0], row[1], limited.ms, ours.peak_mb, deno.peak_mb, bun.peak_mb
        );
        ratios.iter_mut().zip(row).for_each(|(column, ratio)| column.push(ratio));
    }
    let [deno, bun, limited] = ratios.map(|column| geometric_mean(&column));
    println!(
        "\nGeometric mean: {deno:.2}x Deno and {bun:.2}x Bun. With limits it takes {limited:.2} times as long.\n"
    );
}
