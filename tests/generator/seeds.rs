//! Checks the programs of many seeds, and reports every one that fails.

use std::fmt::{self, Display};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::program::{Language, generate};
use super::run::{Ending, Run};

#[derive(Default)]
pub struct Report {
    /// How many programs passed and ran to their end.
    pub finished: usize,
    /// How many passed and ended early, as on an overflow.
    pub ended_early: usize,
    pub failures: Vec<String>,
}

/// `check` is given each program's source. One that fails is saved, and the report says where.
pub fn check_seeds(
    seeds: impl IntoIterator<Item = u64>,
    language: Language,
    check: impl Fn(&str) -> Result<Run, String>,
) -> Report {
    let mut report = Report::default();
    for seed in seeds {
        let source = generate(seed, language);
        match catch_unwind(AssertUnwindSafe(|| check(&source))).unwrap_or(Err("a panic".to_owned())) {
            Ok(Run { ending: Ending::Exit(0), .. }) => report.finished += 1,
            Ok(_) => report.ended_early += 1,
            Err(problem) => {
                let path = format!("{}/generated-{language:?}-{seed}.vel", env!("CARGO_TARGET_TMPDIR"));
                fs::write(&path, source).unwrap();
                report.failures.push(format!("seed {seed}, {path}: {problem}"));
            }
        }
    }
    report
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for failure in &self.failures {
            writeln!(f, "{failure}")?;
        }
        let (finished, ended_early, failed) = (self.finished, self.ended_early, self.failures.len());
        write!(f, "{finished} ran to their end, {ended_early} ended in the same error, {failed} failed")
    }
}
