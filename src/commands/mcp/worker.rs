//! The process that answers one call: JSON on its standard input, and JSON on its standard output.

use std::env;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Result, bail, ensure};
use sabline_runtime::{Artifact, Budget, Confine, Outcome, Run, lies_within};
use sabline_secrets::{Project, Redactor, Secrets, Source as Origin};
use serde_json::{Value, json};

use super::output::{Capped, message};
use super::tools::{Allowance, Call, Script, Source};
use super::{Ceiling, NO_PROJECT};
use crate::commands::{audit, card, print};
use crate::findings::Findings;
use crate::flags::MachineFlags;
use crate::prover::ProofFlags;
use crate::report::Report;
use crate::script::{self, Ending};
use crate::sources::{Disk, Entry};

const MOST_PROBLEMS: usize = 30;

struct Worker<'a> {
    ceiling: &'a Ceiling,
    machine: &'a MachineFlags,
    disk: Disk,
}

pub fn main(ceiling: &Ceiling, machine: &MachineFlags) -> Result<()> {
    let call = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    if ceiling.root != Path::new(NO_PROJECT) {
        env::set_current_dir(&ceiling.root)?;
    }
    let mut disk = Disk::default();
    disk.root = Some(ceiling.root.clone());
    let answer = Worker { ceiling, machine, disk }.answer(call);
    print(answer.unwrap_or_else(|error| json!({ "ok": false, "error": format!("{error:#}") })))
}

impl Worker<'_> {
    fn answer(&self, call: Call) -> Result<Value> {
        Ok(match call {
            Call::Card(_) => json!({ "ok": true, "card": card::text() }),
            Call::Secrets(_) => {
                let mut variables = self.secrets()?.variables()?;
                variables.retain(|_, found| !matches!(found.source, Origin::Missing));
                json!({ "ok": true, "names": Vec::from_iter(variables.keys()) })
            }
            Call::Check(source) => self.examine(source, checked)?,
            Call::Audit(source) => {
                let ceiling = self.ceiling.budget.clone();
                self.examine(source, move |disk, entry, masks| audited(&ceiling, disk, entry, masks))?
            }
            Call::Run(script) => match script.allowance(self.ceiling) {
                Ok(allowance) => self.run(script, allowance)?,
                Err(refusal) => refusal,
            },
        })
    }

    fn secrets(&self) -> Result<Secrets> {
        Ok(Secrets::open(Project::current()?, &self.machine.secrets_file)?)
    }

    /// A worker makes one run, so they are kept for good. A store that cannot be opened has nothing to mask with.
    fn masks(&self, run: &Run) -> &'static Redactor {
        let masks = self.secrets().map_or_else(
            |_| Redactor::of_keys([]),
            |secrets| secrets.redactor_for_script(&run.stored_secrets),
        );
        Box::leak(Box::new(masks))
    }

    fn entry(&self, Source { source, path }: Source) -> Result<Entry> {
        match (source, path) {
            (Some(source), None) => Ok(Entry::Text(source)),
            (None, Some(path)) => {
                ensure!(
                    lies_within(Path::new(&path), &self.ceiling.root),
                    "`path` must lie inside the project"
                );
                // A diagnostic quotes its line, so this must not be a way to see some other file.
                let file = Path::new(&path).canonicalize().unwrap_or_else(|_| path.clone().into());
                ensure!(
                    file.extension().is_some_and(|ending| ending == "vel" || ending == "wasm"),
                    "`path` must name a `.vel` or a `.wasm` file"
                );
                Ok(Entry::File(path))
            }
            _ => bail!("give either `source` or `path`"),
        }
    }

    /// Under the limits of a run, as one whose preparation is all there is to it.
    fn examine(
        &self,
        source: Source,
        work: impl FnOnce(&mut Disk, &Entry, &Redactor) -> Value + Send + 'static,
    ) -> Result<Value> {
        let run = Run {
            confine: Confine::Nobody,
            cache_dir: None,
            timeout: Some(self.ceiling.timeout),
            ..Run::new(Budget::default())
        };
        let (entry, mut disk, masks) = (self.entry(source)?, self.disk.clone(), self.masks(&run));
        let prepare = move || Err::<Artifact, _>(work(&mut disk, &entry, masks));
        Ok(match run.with_memory_limit(Some(self.ceiling.memory)).prepare_and_execute(prepare) {
            Err(answer) => answer,
            Ok(Outcome::Stopped(limit)) => {
                json!({ "ok": false, "problems": diagnostics(&[limit.into()], masks) })
            }
            Ok(_) => unreachable!("nothing is prepared, so nothing runs"),
        })
    }

    fn run(&self, script: Script, allowance: Allowance) -> Result<Value> {
        let entry = self.entry(Source { source: script.source, path: script.path })?;
        let run = self.machine.run(allowance.budget, "sabline_run", Some(allowance.timeout))?;
        let masks = self.masks(&run);
        let (stdout, stderr) = (Capped::new(masks), Capped::new(masks));
        let run = Run {
            args: script.args.unwrap_or_default(),
            stdin: Box::new(Cursor::new(script.stdin.unwrap_or_default())),
            stdout: Box::new(stdout.clone()),
            stderr: Box::new(stderr.clone()),
            ends_process: true,
            ..run.with_memory_limit(Some(allowance.memory))
        };
        let (warn, warnings) = mpsc::channel();
        let ending = script::run(run, entry, &self.disk, move |warning| drop(warn.send(warning)));

        let mut answer = json!({ "ok": ending.status() == 0, "status": ending.status() });
        let (stdout, stderr) = (stdout.take(), stderr.take());
        answer["truncated"] = (stdout.1 || stderr.1).into();
        (answer["stdout"], answer["stderr"]) = (stdout.0.into(), stderr.0.into());
        answer["problems"] = json!([]);
        answer["warnings"] = diagnostics(&Vec::from_iter(warnings.try_iter()), masks);
        match ending {
            Ending::Exited(_) => {}
            Ending::Failed(reason) => answer["failure"] = message(masks, &reason).into(),
            Ending::Stopped(problems) => {
                let mut reports = problems.reports().to_vec();
                for Report { problem, .. } in &mut reports {
                    if problem
                        .fixes
                        .iter()
                        .map(ToString::to_string)
                        .any(|fix| fix.contains(" --") || fix.contains("`--"))
                    {
                        problem.fixes.push(format!("here grants go in `allow`, and {}", self.ceiling).into());
                    }
                }
                answer["problems"] = diagnostics(&reports, masks);
            }
        }
        Ok(answer)
    }
}

fn diagnostics(reports: &[Report], masks: &Redactor) -> Value {
    let with_excerpt = |report: &Report| {
        let mut json = report.json("");
        json["message"] = message(masks, &report.problem.message).into();
        json["fixes"] = report.problem.fixes.iter().map(|fix| message(masks, &fix.to_string())).collect();
        json["excerpt"] = report.excerpt(|line| masks.text(line)).into();
        // An edit's text is made from the source, and a masked one would spoil it.
        if report.problem.edits().iter().any(|edit| masks.text(&edit.text) != edit.text) {
            json["edits"] = json!([]);
        }
        json
    };
    reports.iter().take(MOST_PROBLEMS).map(with_excerpt).collect()
}

fn checked(disk: &mut Disk, entry: &Entry, masks: &Redactor) -> Value {
    let mut prover = ProofFlags::default().prover(false);
    let findings = Findings::check(disk, entry, &mut prover);
    json!({
        "ok": findings.errors.is_empty(),
        "problems": diagnostics(&findings.errors, masks),
        "warnings": diagnostics(&findings.warnings, masks),
        "notes": findings.time_outs().chain(prover.note()).collect::<Value>(),
    })
}

fn audited(ceiling: &Budget, disk: &mut Disk, entry: &Entry, masks: &Redactor) -> Value {
    let findings = Findings::audit(disk, entry, &mut ProofFlags::default().prover(false));
    let mut audit = audit::json::audit(&findings, entry.name());
    let is_beyond = |grant: &&Value| {
        let asked = grant.as_str().and_then(|grant| Budget::parse(grant).ok());
        asked.is_none_or(|asked| !asked.beyond(ceiling).is_empty())
    };
    audit["beyond_ceiling"] =
        audit["allow"].as_array().into_iter().flatten().filter(is_beyond).cloned().collect();
    audit["problems"] = diagnostics(&findings.errors, masks);
    audit
}
