//! `sabline check`.

use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::printable;

use sabline::check::Findings;
use sabline::load::{Entry, SourceFiles};
use sabline::report::json_array;
use sabline::report::sarif::Sarif;

use super::proof_flags::ProofFlags;
use super::{note_missing_prover, status};
use crate::output::{print, print_error};

/// Find every error without running anything
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    files: Vec<String>,
    /// Print an array of problems for each file that has any, and nothing for the others
    #[arg(long)]
    json: bool,
    /// Print the problems of all the files as SARIF 2.1.0
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
    /// Also refuse promises that are left to run time, and loops that are not shown to end
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    proofs: ProofFlags,
}

pub fn main(Args { files, json, sarif, strict, proofs }: Args) -> Result<ExitCode> {
    let mut prover = proofs.prover(strict);
    let mut is_ok = true;
    let mut sarif = sarif.then(Sarif::default);
    for file in &files {
        let findings = Findings::check(&mut SourceFiles::default(), &Entry::File(file.clone()), &mut prover);
        findings.time_outs().for_each(|note| {
            print_error(format_args!("note: {}; `--proof-timeout` gives it longer", printable(&note)))
        });
        let Findings { errors, warnings, function_count, .. } = &findings;
        is_ok &= errors.is_empty();
        if let Some(sarif) = &mut sarif {
            findings.reports().for_each(|report| sarif.report(report, file));
            continue;
        }
        errors.iter().filter(|_| !json).chain(warnings).for_each(|report| print_error(report.short(file)));
        match (errors.is_empty(), json) {
            (true, false) => {
                let promises = match findings.proven_functions() {
                    (_, 0) => String::new(),
                    (proven, promising) => format!(", {proven} of {promising} with their promises proven"),
                };
                print(format_args!("{}: ok - {function_count} function(s){promises}", printable(file)))?
            }
            (false, true) => print(format_args!("{:#}", json_array(errors, file)))?,
            _ => {}
        }
    }
    note_missing_prover(&prover);
    sarif.map(|sarif| print(format_args!("{:#}", sarif.json()))).transpose()?;
    Ok(status(is_ok))
}
