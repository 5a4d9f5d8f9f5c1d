//! Generated programs against the reference implementation, as a black box:
//!
//!     cargo test --test reference -- PATH/TO/sabline COUNT [FIRST_SEED]
//!
//! Install it without its prover, which would reject programs that can divide by zero. Each seed's
//! program in the whole language is checked too, against this compiler's other builds of it.

mod generator;

use std::process::{Command, ExitCode};
use std::{env, fs};

use sabline_compiler::{Analysis, NoFiles, Source};
use sabline_runtime::{Budget, Outcome};

use crate::generator::oracle::{Ending, agreed_ending};
use crate::generator::{Language, program};

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).collect();
    let number = |index: usize| {
        args.get(index).map(|number| number.parse::<u64>().expect("a count or a seed is a number"))
    };
    let (reference, count, first) =
        (&args[0], number(1).expect("give a path and a count"), number(2).unwrap_or(0));
    let (mut failed, mut finished) = (0, 0);
    for seed in first..first + count {
        match ours(seed, Language::Whole).and_then(|_| compare(reference, seed)) {
            Ok(outcome) => finished += u64::from(outcome == Outcome::Exited(0)),
            Err(disagreement) => {
                failed += 1;
                println!("seed {seed}: {disagreement}");
            }
        }
    }
    println!(
        "{finished} programs ran to their end, and {} ended in the same error",
        count - failed - finished
    );
    println!("reference: {} passed, {failed} failed", count - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The program stays on disk if something is wrong with it.
fn ours(seed: u64, language: Language) -> Result<(String, Ending), String> {
    let (text, path) =
        (program(seed, language), format!("{}/generated-{seed}.vel", env!("CARGO_TARGET_TMPDIR")));
    fs::write(&path, &text).unwrap();
    let mut analysis = Analysis::of_file(&path, Source { identity: String::new(), text }, &mut NoFiles);
    let ending = agreed_ending(&mut analysis, &Budget::default())
        .map_err(|difference| format!("{path}: {difference}"))?;
    Ok((path, ending))
}

fn compare(reference: &str, seed: u64) -> Result<Outcome, String> {
    let (path, Ending { stdout, outcome }) = ours(seed, Language::Common)?;
    let theirs = Command::new(reference)
        .args([&path, "--no-native"])
        .env("PYTHONUTF8", "1")
        .output()
        .expect("the reference can be started");
    let (their_stdout, their_stderr) =
        (String::from_utf8_lossy(&theirs.stdout), String::from_utf8_lossy(&theirs.stderr));
    let ends_alike = match &outcome {
        Outcome::Stopped(problem) => {
            theirs.status.code() == Some(1) && their_stderr.contains(&format!("error[{}]", problem.code))
        }
        _ => theirs.status.success(),
    };
    if !ends_alike || stdout != their_stdout {
        let difference = stdout.lines().zip(their_stdout.lines()).find(|(ours, theirs)| ours != theirs);
        return Err(format!(
            "{path}: ours ends {outcome:?}; theirs says {their_stderr:?}; first difference {difference:?}"
        ));
    }
    fs::remove_file(path).unwrap();
    Ok(outcome)
}
