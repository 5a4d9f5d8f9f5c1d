//! Compares generated programs with the reference implementation, which it runs as a black box:
//!
//!     cargo test --test reference -- PATH/TO/sabline COUNT [FIRST_SEED]
//!
//! Install the reference without its prover, which would reject programs that can divide by zero.
//! Each seed gives two programs. Both builds and the evaluator must agree on both, and the reference
//! too on the one that is in the language it shares with us.

#[expect(dead_code, reason = "the suite uses the rest")]
mod generator;

use std::process::{Command, ExitCode};
use std::{env, fs};

use crate::generator::agreement::check_builds_and_evaluator;
use crate::generator::program::Language;
use crate::generator::run::{Ending, Run, compare};
use crate::generator::seeds::check_seeds;

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).collect();
    let number = |index: usize| {
        args.get(index).map(|number| number.parse::<u64>().expect("a count or a seed is a number"))
    };
    let (count, first) = (number(1).expect("give a path and a count"), number(2).unwrap_or(0));
    let (reference, seeds) = (&args[0], first..first + count);

    let whole = check_seeds(seeds.clone(), Language::Whole, check_builds_and_evaluator);
    println!("whole language, against the evaluator:\n{whole}");
    let common = check_seeds(seeds, Language::Common, |source| {
        let ours = check_builds_and_evaluator(source)?;
        compare([("reference", &run_reference(reference, source)?), ("ours", &ours)])?;
        Ok(ours)
    });
    println!("common language, against the evaluator and the reference:\n{common}");

    let failed = whole.failures.len() + common.failures.len();
    println!("reference: {} passed, {failed} failed", 2 * count as usize - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run_reference(reference: &str, source: &str) -> Result<Run, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("program.vel");
    fs::write(&path, source).unwrap();
    let output = Command::new(reference)
        .arg(path)
        .arg("--no-native")
        .env("PYTHONUTF8", "1")
        .output()
        .expect("the reference can be started");
    let stderr = String::from_utf8_lossy(&output.stderr);
    let code = stderr.split_once("error[").and_then(|(_, rest)| rest.split_once(']'));
    let ending = match (output.status.code(), code) {
        (Some(0), _) => Ending::Exit(0),
        (Some(1), Some((code, _))) => Ending::Error { code: code.to_owned(), detail: None },
        _ => return Err(format!("the reference ends with {}: {stderr}", output.status)),
    };
    Ok(Run { stdout: String::from_utf8_lossy(&output.stdout).into_owned(), ending })
}
