//! `sabline proofs`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::printable;
use sabline_compiler::Verdict;

use sabline::check::{Findings, described, worded};
use sabline::load::{self, Entry, SourceFiles};

use super::proof_flags::ProofFlags;
use super::{note_missing_prover, status};
use crate::output::{UsageError, print, print_error};

/// Say how many promises are proven, and how many are left to run time
#[derive(clap::Args)]
pub struct Args {
    /// Scripts, or folders of them
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// List every promise, call, divisor and position
    #[arg(long)]
    detail: bool,
    /// Fail unless this share of the functions that make promises is proven
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min: Option<f64>,
    #[command(flatten)]
    proofs: ProofFlags,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=100.0).contains(share)).ok_or("give a number from 0 to 100")
}

pub fn main(Args { paths, detail, min, proofs }: Args) -> Result<ExitCode> {
    let mut prover = proofs.prover(false);
    let (mut proven, mut promising, mut is_ok) = (0, 0, true);
    let scripts = |path: &Path| if path.is_dir() { load::scripts(path) } else { Ok(vec![path.to_owned()]) };
    let found = paths.iter().map(|path| scripts(path)).collect::<Result<Vec<_>, _>>();
    for file in found.map_err(|error| UsageError(format!("cannot look for scripts: {error}")))?.concat() {
        let file = file.to_string_lossy();
        let mut findings = Findings::check(
            &mut SourceFiles::default(),
            &Entry::File(file.clone().into_owned()),
            &mut prover,
        );
        // What it imports is counted under its own name.
        findings.claims.retain(|claim| claim.location.file == file);
        findings.unreached.retain(|found| found.problem.location.as_ref().is_some_and(|at| at.file == file));
        findings.errors.iter().chain(&findings.unreached).for_each(|found| print_error(found.short(&file)));
        is_ok &= findings.errors.is_empty();
        let (own_proven, own_promising) = findings.proven_functions();
        (proven, promising) = (proven + own_proven, promising + own_promising);
        print(printable(&format!("{file}: {own_proven} of {own_promising} proven")))?;
        for claim in findings.claims.iter().filter(|claim| detail || claim.verdict == Verdict::TimedOut) {
            let (line, verdict) = (claim.location.line, worded(claim.verdict));
            print(printable(&format!(
                "  {}, line {line}: {}  [{verdict}]",
                claim.function,
                described(claim)
            )))?;
        }
    }
    note_missing_prover(&prover);
    let share = if promising == 0 { 100.0 } else { 100.0 * proven as f64 / promising as f64 };
    print(format_args!("{proven} of {promising} function(s) with promises proven ({}%)", share.floor()))?;
    if let Some(min) = min.filter(|&min| share < min) {
        print_error(format_args!("error: that is below the {min}% of `--min`"));
        is_ok = false;
    }
    Ok(status(is_ok))
}
