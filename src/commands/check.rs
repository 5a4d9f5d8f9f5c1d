//! `sabline check`.

use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::printable;

use super::{print, status};
use crate::findings::Findings;
use crate::report::{json_array, say};
use crate::sarif::Sarif;
use crate::sources::{Disk, Entry};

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
}

pub fn main(Args { files, json, sarif }: Args) -> Result<ExitCode> {
    let mut is_ok = true;
    let mut sarif = sarif.then(Sarif::default);
    for file in &files {
        let findings = Findings::check(&mut Disk::default(), &Entry::File(file.clone()));
        let Findings { errors, warnings, function_count, .. } = &findings;
        is_ok &= errors.is_empty();
        if let Some(sarif) = &mut sarif {
            findings.reports().for_each(|report| sarif.report(report, file));
            continue;
        }
        errors.iter().filter(|_| !json).chain(warnings).for_each(|report| say(report.short(file)));
        match (errors.is_empty(), json) {
            (true, false) => print(format_args!("{}: ok - {function_count} function(s)", printable(file)))?,
            (false, true) => print(format_args!("{:#}", json_array(errors, file)))?,
            _ => {}
        }
    }
    sarif.map(|sarif| print(format_args!("{:#}", sarif.json()))).transpose()?;
    Ok(status(is_ok))
}
