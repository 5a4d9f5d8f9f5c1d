//! `sabline audit`.

mod json;
mod text;

use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::audit::Audit;
use sabline_abi::grant_text::shell_word;
use sabline_abi::{Import, Problem};
use sabline_runtime::Artifact;

use super::{print, status};
use crate::report::{Report, say};
use crate::sources::{self, Program};

/// Show what a script or an artifact can touch, before you run it
#[derive(clap::Args)]
pub struct Args {
    file: String,
    /// Print it as JSON, in the `sabline.audit/1` format
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Findings {
    audit: Audit,
    errors: Vec<Report>,
    warnings: Vec<Report>,
    /// For an artifact: its imports, which are all that the host goes by.
    imports: Option<Vec<&'static Import>>,
}

pub fn main(Args { file, json }: Args) -> Result<ExitCode> {
    let findings = sources::open(&file)
        .and_then(examine)
        .unwrap_or_else(|problem| Findings { errors: vec![problem.into()], ..Findings::default() });
    if json {
        print(format_args!("{:#}", json::audit(&findings, &file)))?;
    } else if findings.errors.is_empty() {
        print(text::audit(&findings, &file))?;
    } else {
        findings.errors.iter().for_each(|error| say(error.short(&file)));
    }
    Ok(status(findings.errors.is_empty()))
}

fn examine(program: Program) -> Result<Findings, Problem> {
    match program {
        Program::Source(mut analysis) => Ok(Findings {
            audit: analysis.audit(),
            errors: sources::reports(&analysis, analysis.errors(), false),
            warnings: sources::reports(&analysis, analysis.warnings(), true),
            imports: None,
        }),
        Program::Artifact(artifact) => claims_and_imports(&artifact),
    }
}

/// Where the manifest and the imports disagree about effects, the imports are right.
fn claims_and_imports(artifact: &Artifact) -> Result<Findings, Problem> {
    let mut audit = artifact.manifest()?.unwrap_or_default().audit;
    audit.reached = artifact.effects().iter().collect();
    audit.effects.extend(&audit.reached);
    Ok(Findings { audit, imports: Some(artifact.imports().to_vec()), ..Findings::default() })
}

fn safe_command(audit: &Audit, file: &str) -> String {
    format!("sabline {file} --allow {}", shell_word(&audit.narrowest_grants().join(",")))
}
