//! `sabline audit`.

use std::process::ExitCode;

use anyhow::Result;
use sabline::audit::{self, NewCapabilities};
use sabline::build::build;
use sabline::check::Findings;
use sabline::load::{Entry, SourceFiles};
use sabline::report::Problems;
use sabline_abi::printable;
use serde_json::json;

use super::proof_flags::ProofFlags;
use super::remedy_formatter::RemedyFormatter;
use super::{note_missing_prover, show_problems, status};
use crate::output::{print, print_error};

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
        return compare(&file, &old, json);
    }
    let mut prover = proofs.prover(false);
    let (mut files, words) = (SourceFiles::default(), |remedy: &_| RemedyFormatter::default().of(remedy));
    let findings = Findings::audit(&mut files, &Entry::File(file.clone()), &mut prover);
    if json {
        print(format_args!("{:#}", audit::json(&findings, &file, &files.environment, words)))?;
    } else if sarif {
        print(format_args!("{:#}", audit::sarif(&findings, &file).json()))?;
    } else {
        // A script whose promise is refuted still runs, so what it can touch still matters.
        if findings.errors.iter().all(|error| error.problem.code.is_refutation()) {
            print(audit::text(&findings, &file, &files.environment, words))?;
        }
        note_missing_prover(&prover);
        findings.errors.iter().for_each(|error| print_error(error.short(&file)));
    }
    Ok(status(findings.errors.is_empty()))
}

fn compare(new_file: &str, old_file: &str, json: bool) -> Result<ExitCode> {
    let examine = |file: &str| {
        let artifact = build(&Entry::File(file.to_owned()), &mut SourceFiles::default())?;
        Findings::of_artifact(&artifact).map_err(Problems::from)
    };
    let examined = [new_file, old_file]
        .map(|file| examine(file).inspect_err(|problems| show_problems(problems, file, json)));
    // Not being able to compare is neither a pass nor a widening.
    let [Ok(new), Ok(old)] = examined else { return Ok(ExitCode::from(2)) };

    let gains = NewCapabilities::between(old, new);
    let is_wider = !gains.is_empty();
    let NewCapabilities { imports, claims } = gains;
    if json {
        print(format_args!("{:#}", json!({ "widens": is_wider, "imports": imports, "claims": claims })))?;
    } else {
        let verdict = if is_wider { "can touch more than" } else { "can touch no more than" };
        print(printable(&format!("{new_file} {verdict} {old_file}")))?;
        for (title, gains) in [
            ("by its imports, which the host enforces", imports),
            ("by its claims, which are not verified", claims),
        ] {
            let gains = if gains.is_empty() { "nothing new".to_owned() } else { gains.join(", ") };
            print(printable(&format!("  {title}: {gains}")))?;
        }
    }
    Ok(status(!is_wider))
}
