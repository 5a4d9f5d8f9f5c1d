//! Sabline against Deno and Bun, whole process against whole process: `cargo bench --bench versus [-- WORKLOAD…]`.
//!
//! `DENO`, `BUN` and `MONTY` name those binaries if they are not on PATH. `REFERENCE` adds the reference implementation,
//! and `REFERENCE_WITH_Z3` one that can prove.

mod inputs;
mod interfaces;
mod measure;
mod programs;
mod startup;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use crate::measure::{Measured, best_of, geometric_mean, measure, measure_within};

const SABLINE: &str = env!("CARGO_BIN_EXE_sabline");
/// The reference gets this share of each workload.
const SCALED_DOWN: usize = 50;

/// Each workload's size, and whether the reference has all that it uses.
const WORKLOADS: [(&str, usize, bool); 17] = [
    ("words", 400_000, true),
    ("grouping", 3_000_000, true),
    ("sorting", 500_000, true),
    ("json", 300_000, true),
    ("csv", 500_000, false),
    ("regex", 600_000, false),
    ("building", 1_000_000, true),
    ("printing", 1_000_000, true),
    ("unicode", 200_000, true),
    ("knapsack", 60_000, true),
    ("trees", 2_000, true),
    ("vectors", 8_000, true),
    ("state", 10_000_000, true),
    ("closures", 30_000, true),
    ("recursion", 200, true),
    ("files", 10_000, false),
    ("requests", 1_000, true),
];

/// Completes a workload's `run(n)`, in what both implementations understand.
const MAIN: &str = r#"
import "std.vel"
fn start() uses io, fs, net or fail { try run(try to_int(get(args(), 0))) }
fn main() uses io, fs, net { check start() { ok { } fail why { print(why) exit_with(1) } } }
"#;

struct Bench {
    folder: tempfile::TempDir,
    url: String,
}

impl Bench {
    fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(self.folder.path())
            .env("NO_PROXY", "*")
            .env("DENO_NO_UPDATE_CHECK", "1");
        command.env("XDG_CACHE_HOME", self.path("cache")).env("DENO_DIR", self.path("deno"));
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn script(&self, program: &str, file: &str, size: usize) -> Command {
        self.command(
            program,
            &[
                file,
                "--allow",
                "io,fs:read:.,net:127.0.0.1",
                "--max-read",
                "1024",
                &size.to_string(),
                &self.url,
            ],
        )
    }

    fn deno(&self, file: &str, size: usize) -> Command {
        self.peer(
            "deno",
            &["run", "--allow-read=.", "--allow-net=127.0.0.1", file, &size.to_string(), &self.url],
        )
    }

    fn bun(&self, file: &str, size: usize) -> Command {
        self.peer("bun", &[file, &size.to_string()])
    }

    fn peer(&self, name: &str, args: &[&str]) -> Command {
        self.command(&env::var(name.to_uppercase()).unwrap_or(name.to_owned()), args)
    }

    /// The best run of each, taken in turn. Their outputs must agree.
    fn side_by_side<const N: usize>(
        &self,
        commands: [&dyn Fn() -> Command; N],
        runs: usize,
    ) -> [Measured; N] {
        let mut measured = [const { Vec::new() }; N];
        for _ in 0..runs {
            let round = commands.map(|command| measure(command()));
            assert!(round.iter().all(|run| run.digest == round[0].digest), "the outputs differ");
            measured.iter_mut().zip(round).for_each(|(runs, run)| runs.push(run));
        }
        measured.map(best_of)
    }

    /// Prints the workload's row, and gives how many times faster than Deno it is.
    fn workload(&self, name: &str, size: usize, suits_reference: bool) -> f64 {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/versus/workloads").join(name);
        fs::write(self.path("w.vel"), fs::read_to_string(sources.with_extension("vel")).unwrap() + MAIN)
            .unwrap();
        fs::copy(sources.with_extension("js"), self.path("w.js")).unwrap();
        let alone = |size| {
            inputs::write(self.folder.path(), name, size);
            best_of((0..3).map(|_| measure(self.script(SABLINE, "w.vel", size))).collect())
        };
        let reference =
            env::var("REFERENCE").ok().filter(|_| suits_reference).map_or("n/a".to_owned(), |reference| {
                let ours = alone(size / SCALED_DOWN);
                let mut theirs = self.script(&reference, "w.vel", size / SCALED_DOWN);
                // It has notes about its optional packages on every run.
                theirs.stderr(Stdio::null());
                let theirs = measure_within(theirs, Duration::from_secs(3));
                assert!(!theirs.has_finished || ours.digest == theirs.digest, "the outputs differ");
                format!("{}{:.0}x", if theirs.has_finished { "" } else { "over " }, theirs.ms / ours.ms)
            });
        let tenth = alone(size / 10);
        inputs::write(self.folder.path(), name, size);
        let [ours, deno] =
            self.side_by_side([&|| self.script(SABLINE, "w.vel", size), &|| self.deno("w.js", size)], 3);
        let speedup = deno.ms / ours.ms;
        println!(
            "| {name} | {:.0} | {:.0} | {speedup:.2}x | {:.0} | {:.0} | {:.1}x | {reference} |",
            ours.ms,
            deno.ms,
            ours.peak_mb,
            deno.peak_mb,
            ours.ms / tenth.ms
        );
        speedup
    }
}

fn main() {
    let chosen: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    let bench = Bench { folder: tempfile::tempdir().unwrap(), url: inputs::serve() };
    if is_chosen("startup") {
        startup::report(&bench);
    }
    if is_chosen("interfaces") {
        interfaces::report(&bench);
    }
    if is_chosen("programs") {
        programs::report(&bench);
    }
    if !WORKLOADS.iter().any(|(name, ..)| is_chosen(name)) {
        return;
    }
    println!(
        "| Workload | Ours, ms | Deno, ms | Faster by | Our MB | Deno's MB | 10x the input | Faster than the reference by |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    );
    let speedups: Vec<_> = WORKLOADS
        .iter()
        .filter(|(name, ..)| is_chosen(name))
        .map(|&(name, size, suits)| bench.workload(name, size, suits))
        .collect();
    println!("\nGeometric mean: {:.2}x", geometric_mean(&speedups));
}
