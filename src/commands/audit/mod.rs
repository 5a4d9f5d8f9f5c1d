//! `sabline audit`.

mod against;
pub mod json;
mod text;

use std::process::ExitCode;

use anyhow::Result;
use sabline_abi::Effect;
use sabline_abi::audit::Need;
use sabline_abi::grant::joined;
use sabline_abi::grant_text::shell_word;
use sabline_runtime::Advice;

use super::{print, status};
use crate::findings::Findings;
use crate::prover::ProofFlags;
use crate::report::say;
use crate::sarif::{Rule, Sarif};
use crate::sources::{Disk, Entry};
use crate::wording::Wording;

/// Show what a script or an artifact can touch, before you run it
#[derive(clap::Args)]
pub struct Args {
    file: String,
    /// Print it as JSON, in the `sabline.audit/1` format
    #[arg(long)]
    json: bool,
    /// Print it as SARIF 2.1.0, with a note at the first place that needs each grant
    #[arg(long, conflicts_with_all = ["json", "against"])]
    sarif: bool,
    /// Show only what it can touch that this earlier version cannot, and fail if there is any
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    #[command(flatten)]
    proofs: ProofFlags,
}

pub fn main(Args { file, json, sarif, against, proofs }: Args) -> Result<ExitCode> {
    if let Some(old) = against {
        return against::main(&file, &old, json);
    }
    let mut prover = proofs.prover(false);
    let findings = Findings::audit(&mut Disk::default(), &Entry::File(file.clone()), &mut prover);
    if json {
        print(format_args!("{:#}", json::audit(&findings, &file, |remedy| Wording::default().of(remedy))))?;
    } else if sarif {
        print(format_args!("{:#}", as_sarif(&findings, &file).json()))?;
    } else {
        // A script whose promise is refuted still runs, so what it can touch still matters.
        if findings.errors.iter().all(|error| error.problem.code.is_refutation()) {
            print(text::audit(&findings, &file))?;
        }
        prover.finish();
        findings.errors.iter().for_each(|error| say(error.short(&file)));
    }
    Ok(status(findings.errors.is_empty()))
}

fn as_sarif(findings: &Findings, file: &str) -> Sarif {
    let mut sarif = Sarif::new();
    findings.reports().for_each(|report| sarif.report(report, file));
    let mut note = |grant: &str, message: String, location| {
        let effect = Effect::named(grant.split(':').next().unwrap_or(grant)).unwrap_or(Effect::Net);
        let rule = Rule {
            id: &format!("uses-{effect}"),
            title: &format!("Uses {effect}"),
            explanation: &format!("With this grant, the program reaches {}.", effect.reach()),
            level: "note",
        };
        sarif.add(rule, &message, location, file);
    };
    for Need { grant, function, location } in &findings.needs.grants {
        note(grant, format!("`{function}` needs `{grant}`"), Some(location));
    }
    if findings.imports.is_some() {
        for effect in &findings.audit.reached {
            note(effect.name(), format!("the artifact imports `{effect}`"), None);
        }
    }
    sarif
}

fn safe_command(advice: &Advice, file: &str) -> String {
    format!("sabline {file} --allow {}", shell_word(&joined(&advice.grants)))
}
