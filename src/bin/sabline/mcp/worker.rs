//! The process that answers one call: JSON on its standard input, and JSON on its standard output.

use std::collections::HashMap;
use std::env;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::mpsc;

use anyhow::{Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use sabline::build::build;
use sabline::check::{Findings, Prover};
use sabline::load::{Entry, SourceFiles};
use sabline::report::Report;
use sabline::run::ScriptOutcome;
use sabline::{audit, card};
use sabline_abi::grant::joined;
use sabline_abi::{Limit, Remedy};
use sabline_runtime::{Budget, Run, Runtime, RuntimeSettings, within_limits};
use sabline_secrets::{Project, Redactor, Secrets, Source as Origin};
use serde_json::{Value, json};

use super::output::{CappedOutput, message};
use super::tools::{Call, Granted, Script, Source};
use super::{Ceiling, NO_PROJECT};
use crate::output::print;
use crate::shared_flags::SharedFlags;

const MOST_PROBLEMS: usize = 30;

struct Worker<'a> {
    ceiling: &'a Ceiling,
    shared: &'a SharedFlags,
    files: SourceFiles,
}

pub fn main(ceiling: &Ceiling, shared: &SharedFlags) -> Result<()> {
    warm_up();
    let call = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    if ceiling.root != Path::new(NO_PROJECT) {
        env::set_current_dir(&ceiling.root)?;
    }
    let mut files = SourceFiles::default();
    files.root = Some(ceiling.root.clone());
    let answer = Worker { ceiling, shared, files }.answer(call);
    print(answer.unwrap_or_else(|error| json!({ "ok": false, "error": format!("{error:#}") })))
}

/// Unless the call has come already, compiles a script meanwhile, which brings both compilers' code into memory.
fn warm_up() {
    let stdin = io::stdin();
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec::default())) != Ok(0) {
        return;
    }
    let script = Entry::Statements("print(args())".to_owned());
    let runtime = Runtime::new(RuntimeSettings { cache_dir: None, ..RuntimeSettings::default() });
    if let (Ok(artifact), Ok(runtime)) = (build(&script, &mut SourceFiles::default()), runtime) {
        _ = runtime.prepare(artifact);
    }
}

impl Worker<'_> {
    fn answer(&self, call: Call) -> Result<Value> {
        Ok(match call {
            Call::Card(topic) => json!({ "ok": true, "card": card::text(topic.module.as_deref())? }),
            Call::Secrets(_) => {
                let mut variables = self.secrets()?.variables()?;
                variables.retain(|_, found| !matches!(found.source, Origin::Missing));
                json!({ "ok": true, "names": Vec::from_iter(variables.keys()) })
            }
            Call::Check(source) => {
                self.examine(source, |files, entry, masks, _| check_result(files, entry, masks))?
            }
            Call::Audit(source) => self.examine(source, audit_result)?,
            Call::Run(script) => match script.granted(self.ceiling) {
                Ok(granted) => self.run(script, granted)?,
                Err(refusal) => refusal,
            },
        })
    }

    fn secrets(&self) -> Result<Secrets> {
        Ok(Secrets::open(Project::current()?, &self.shared.secrets_file)?)
    }

    /// A worker answers one call, so they are kept for good. If the store cannot be opened, so that nothing could be
    /// masked, the call fails.
    fn masks(&self, granted: &HashMap<String, String>) -> Result<&'static Redactor> {
        let masks = match Secrets::open(Project::current()?, &[]) {
            Err(sabline_secrets::Error::NoHome) => Redactor::of_keys([]),
            opened => opened?.redactor_for_script(granted),
        };
        Ok(Box::leak(Box::new(masks)))
    }

    fn entry(&self, Source { source, path }: Source) -> Result<Entry> {
        match (source, path) {
            (Some(source), None) => Ok(Entry::Text(source)),
            (None, Some(path)) => {
                ensure!(
                    self.files.environment.lies_within(Path::new(&path), &self.ceiling.root),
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

    /// Checks or audits a script, under the limits of a run.
    fn examine(
        &self,
        source: Source,
        work: fn(&mut SourceFiles, &Entry, &Redactor, &Ceiling) -> Value,
    ) -> Result<Value> {
        let (entry, masks) = (self.entry(source)?, self.masks(&HashMap::new())?);
        let (mut files, ceiling) = (self.files.clone(), self.ceiling.clone());
        let answer =
            within_limits(ceiling.timeout, ceiling.memory, move || work(&mut files, &entry, masks, &ceiling));
        let mut answer = answer.unwrap_or_else(|limit| {
            let limit = limit.render_remedies(|remedy| render_remedy(remedy, self.ceiling));
            json!({ "ok": false, "problems": diagnostics(&[limit.into()], masks) })
        });
        mask_all(&mut answer, masks);
        Ok(answer)
    }

    fn run(&self, script: Script, granted: Granted) -> Result<Value> {
        let entry = self.entry(Source { source: script.source, path: script.path })?;
        let run = self.shared.to_run(granted.budget, "sabline_run", Some(granted.timeout))?;
        let masks = self.masks(&run.stored_secrets)?;
        let (stdout, stderr) = (CappedOutput::new(masks), CappedOutput::new(masks));
        let run = Run {
            args: script.args.unwrap_or_default(),
            stdin: Box::new(Cursor::new(script.stdin.unwrap_or_default())),
            stdout: Box::new(stdout.clone()),
            stderr: Box::new(stderr.clone()),
            ends_process: true,
            ..run.with_memory_limit(Some(granted.memory))
        };
        let (warn, warnings) = mpsc::channel();
        let ending =
            sabline::run::run(run, entry, &mut self.files.clone(), move |warning| drop(warn.send(warning)));

        let mut answer = json!({ "ok": ending.status() == 0, "status": ending.status() });
        let (stdout, stderr) = (stdout.take(), stderr.take());
        answer["truncated"] = (stdout.1 || stderr.1).into();
        (answer["stdout"], answer["stderr"]) = (stdout.0.into(), stderr.0.into());
        answer["problems"] = json!([]);
        answer["warnings"] = diagnostics(&Vec::from_iter(warnings.try_iter()), masks);
        match ending {
            ScriptOutcome::Exited(_) => {}
            ScriptOutcome::Failed(reason) => answer["failure"] = message(masks, &reason).into(),
            ScriptOutcome::Stopped(problems) => {
                answer["problems"] = diagnostics(
                    problems.render_remedies(|remedy| render_remedy(remedy, self.ceiling)).reports(),
                    masks,
                )
            }
        }
        Ok(answer)
    }
}

/// Words a remedy for the model that made the call.
fn render_remedy(remedy: &Remedy, ceiling: &Ceiling) -> String {
    match remedy {
        Remedy::Grant { advice, grants } => {
            format!("{advice}: add `{}` to `allow`; {ceiling}", joined(grants))
        }
        Remedy::Raise(Limit::Time) => {
            format!("raise `timeout`, or look for a loop that never ends; {ceiling}")
        }
        Remedy::Raise(Limit::Memory) => format!("raise `max_memory_mb`, or keep less in memory; {ceiling}"),
        Remedy::Raise(Limit::Read) => "this server reads no more at once".to_owned(),
        Remedy::Raise(Limit::ToolTime) | Remedy::OfferTools => {
            "this server offers a script no tools".to_owned()
        }
        Remedy::RaiseCount(most) => format!("raise the `@{most}` in `allow`; {ceiling}"),
        Remedy::BypassProxy => "or ask the user to start the server with the host in NO_PROXY".to_owned(),
        Remedy::SkipConfinement => {
            "ask the user to start the server with `--no-confine`, if children may do whatever they can"
                .to_owned()
        }
    }
}

/// A saved script can hold a key anywhere: in a path, a URL or a contract.
fn mask_all(value: &mut Value, masks: &Redactor) {
    match value {
        Value::String(text) => *text = masks.text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_all(item, masks)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| mask_all(member, masks));
            *members =
                std::mem::take(members).into_iter().map(|(key, member)| (masks.text(&key), member)).collect();
        }
        _ => {}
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

fn check_result(files: &mut SourceFiles, entry: &Entry, masks: &Redactor) -> Value {
    let mut prover = Prover::new(None, false);
    let findings = Findings::check(files, entry, &mut prover);
    json!({
        "ok": findings.errors.is_empty(),
        "problems": diagnostics(&findings.errors, masks),
        "warnings": diagnostics(&findings.warnings, masks),
        "notes": findings.time_outs().chain(prover.note()).collect::<Value>(),
    })
}

fn audit_result(files: &mut SourceFiles, entry: &Entry, masks: &Redactor, ceiling: &Ceiling) -> Value {
    let findings = Findings::audit(files, entry, &mut Prover::new(None, false));
    let mut audit =
        audit::json(&findings, entry.name(), &files.environment, |remedy| render_remedy(remedy, ceiling));
    let is_beyond = |grant: &&Value| {
        let asked = grant.as_str().and_then(|grant| Budget::parse(grant).ok());
        asked.is_none_or(|asked| !asked.beyond(&ceiling.budget).is_empty())
    };
    audit["beyond_ceiling"] =
        audit["allow"].as_array().into_iter().flatten().filter(is_beyond).cloned().collect();
    audit["problems"] = diagnostics(&findings.errors, masks);
    audit
}
