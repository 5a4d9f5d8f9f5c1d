//! `sabline fmt`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use sabline_abi::printable;

use sabline::load::SourceFiles;
use sabline::report::Report;

use super::status;
use crate::output::{print, print_error};

/// Lay scripts out in the canonical style, keeping their comments and line breaks
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    files: Vec<String>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

pub fn main(Args { files, check }: Args) -> Result<ExitCode> {
    let mut is_ok = true;
    for file in &files {
        is_ok &= format(file, check)?;
    }
    Ok(status(is_ok))
}

fn format(file: &str, only_check: bool) -> Result<bool> {
    let refuse = |problems: Vec<sabline_abi::Problem>| {
        problems.into_iter().for_each(|problem| print_error(Report::from(problem).short(file)));
        Ok(false)
    };
    let (path, bytes) = match SourceFiles::default().bytes(file) {
        Ok(read) => read,
        Err(problem) => return refuse(vec![problem]),
    };
    let (mark, line_end) = (
        if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" },
        if bytes.contains(&b'\r') { "\r\n" } else { "\n" },
    );
    let text = sabline_runtime::decoded(bytes).with_context(|| format!("cannot read `{file}`"))?;
    let formatted = match sabline_compiler::format(file, &text) {
        Ok(formatted) if formatted == text => return Ok(true),
        Ok(formatted) => formatted,
        Err(problems) => return refuse(problems),
    };
    if only_check {
        print(format_args!("{}: needs formatting", printable(file)))?;
    } else {
        let saved = format!("{mark}{}", formatted.replace('\n', line_end));
        sabline_secrets::replace_file(&path, saved.as_bytes())
            .with_context(|| format!("cannot write `{file}`"))?;
        print(format_args!("formatted {}", printable(file)))?;
    }
    Ok(!only_check)
}
