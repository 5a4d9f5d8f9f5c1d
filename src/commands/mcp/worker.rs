//! The process that answers one call: JSON on its standard input, and JSON on its standard output.

use std::env;
use std::io::{self, Cursor, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use anyhow::Result;
use sabline_runtime::{Budget, Run};
use sabline_secrets::{Project, Secrets};
use serde_json::{Value, json};

use super::Ceiling;
use super::tools::{Allowance, Call, MOST_OUTPUT_BYTES, Script, Source};
use crate::commands::{audit, card, print};
use crate::findings::Findings;
use crate::flags::MachineFlags;
use crate::prover::ProofFlags;
use crate::report::Report;
use crate::script::{self, Ending};
use crate::sources::{Disk, Entry};

const MOST_PROBLEMS: usize = 30;

pub fn main(ceiling: &Ceiling, machine: &MachineFlags) -> Result<()> {
    let call = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    env::set_current_dir(&ceiling.root)?;
    let mut disk = Disk::default();
    disk.root = Some(ceiling.root.clone());
    print(match call {
        Call::Card(_) => json!({ "ok": true, "card": card::text() }),
        Call::Secrets(_) => {
            json!({ "ok": true, "names": Secrets::open(Project::current()?, machine.secrets_file.as_deref())?.names() })
        }
        Call::Check(Source { source }) => {
            let mut prover = ProofFlags::default().prover(false);
            let findings = Findings::check(&mut disk, &Entry::Text(source), &mut prover);
            json!({
                "ok": findings.errors.is_empty(),
                "problems": diagnostics(&findings.errors),
                "warnings": diagnostics(&findings.warnings),
                "notes": findings.time_outs().chain(prover.note()).collect::<Value>(),
            })
        }
        Call::Audit(Source { source }) => audited(ceiling, &mut disk, &Entry::Text(source)),
        Call::Run(script) => match script.allowance(ceiling) {
            Ok(allowance) => run(script, allowance, ceiling, machine, &disk)?,
            Err(refusal) => refusal,
        },
    })
}

fn diagnostics(reports: &[Report]) -> Value {
    let with_excerpt = |report: &Report| {
        let mut json = report.json("");
        json["message"] = shortened(&report.problem.message).into();
        json["fixes"] = report.problem.fixes.iter().map(|fix| shortened(fix)).collect();
        json["excerpt"] = report.excerpt().map(|(before, after)| before + &after).into();
        json
    };
    reports.iter().take(MOST_PROBLEMS).map(with_excerpt).collect()
}

fn shortened(text: &str) -> String {
    const LONGEST: usize = 2_000;
    if text.len() > LONGEST {
        format!("{} [truncated]", &text[..text.floor_char_boundary(LONGEST)])
    } else {
        text.to_owned()
    }
}

fn audited(ceiling: &Ceiling, disk: &mut Disk, entry: &Entry) -> Value {
    let findings = Findings::audit(disk, entry, &mut ProofFlags::default().prover(false));
    let mut audit = audit::json::audit(&findings, entry.name());
    let is_beyond = |grant: &&Value| {
        grant
            .as_str()
            .and_then(|grant| Budget::parse(grant).ok())
            .is_none_or(|asked| !asked.beyond(&ceiling.budget).is_empty())
    };
    audit["beyond_ceiling"] =
        audit["allow"].as_array().into_iter().flatten().filter(is_beyond).cloned().collect();
    audit
}

fn run(
    script: Script,
    allowance: Allowance,
    ceiling: &Ceiling,
    machine: &MachineFlags,
    disk: &Disk,
) -> Result<Value> {
    let (stdout, stderr) = (Capped::default(), Capped::default());
    let run = Run {
        args: script.args.unwrap_or_default(),
        stdin: Box::new(Cursor::new(script.stdin.unwrap_or_default())),
        stdout: Box::new(stdout.clone()),
        stderr: Box::new(stderr.clone()),
        timeout: Some(allowance.timeout),
        ends_process: true,
        ..machine.run(allowance.budget, "sabline_run")?.with_memory_limit(Some(allowance.memory))
    };
    let (warn, warnings) = mpsc::channel();
    let ending = script::run(run, Entry::Text(script.source), disk, move |warning| drop(warn.send(warning)));

    let mut answer = json!({ "ok": ending.status() == 0, "status": ending.status() });
    let (stdout, stderr) = (stdout.take(), stderr.take());
    answer["truncated"] = (stdout.1 || stderr.1).into();
    (answer["stdout"], answer["stderr"]) = (stdout.0.into(), stderr.0.into());
    answer["problems"] = json!([]);
    answer["warnings"] = diagnostics(&Vec::from_iter(warnings.try_iter()));
    match ending {
        Ending::Exited(_) => {}
        Ending::Failed(reason) => answer["failure"] = shortened(&reason).into(),
        Ending::Stopped(problems) => {
            let mut reports = problems.reports().to_vec();
            for Report { problem, .. } in &mut reports {
                if problem.fixes.iter().any(|fix| fix.contains(" --") || fix.contains("`--")) {
                    problem.fixes.push(format!("here grants go in `allow`, and {ceiling}"));
                }
            }
            answer["problems"] = diagnostics(&reports);
        }
    }
    Ok(answer)
}

/// Keeps the start of a stream, and counts the rest.
#[derive(Clone, Default)]
struct Capped(Arc<Mutex<(Vec<u8>, usize)>>);

impl Capped {
    /// The text, and whether it was cut.
    fn take(self) -> (String, bool) {
        let (kept, total) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let text = String::from_utf8_lossy(kept);
        if *total == kept.len() {
            return (text.into_owned(), false);
        }
        let whole_characters = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        (format!("{whole_characters}\n[truncated: the first {} of {total} bytes]", kept.len()), true)
    }
}

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (kept, total) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend_from_slice(&bytes[..bytes.len().min(MOST_OUTPUT_BYTES - kept.len())]);
        *total += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
