//! `sabline check`.

use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::printable;

use super::{print, status};
use crate::report::{json_array, say};
use crate::sources;

/// Find every error without running anything
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    files: Vec<String>,
    /// Print an array of problems for each file that has any, and nothing for the others
    #[arg(long)]
    json: bool,
}

pub fn main(Args { files, json }: Args) -> Result<ExitCode> {
    let mut is_ok = true;
    for file in &files {
        let (errors, warnings, functions) = match sources::analyse(file) {
            Ok(analysis) => (
                sources::reports(&analysis, analysis.errors(), false),
                sources::reports(&analysis, analysis.warnings(), true),
                analysis.function_count(),
            ),
            Err(problem) => (vec![problem.into()], Vec::new(), 0),
        };
        is_ok &= errors.is_empty();
        errors.iter().filter(|_| !json).chain(&warnings).for_each(|report| say(report.short(file)));
        match (errors.is_empty(), json) {
            (true, false) => print(format_args!("{}: ok - {functions} function(s)", printable(file)))?,
            (false, true) => print(format_args!("{:#}", json_array(&errors, file)))?,
            _ => {}
        }
    }
    Ok(status(is_ok))
}
