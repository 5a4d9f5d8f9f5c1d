//! Writes `sabline.receipt/1`: what one run did, as an in-toto statement.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path};
use std::time::Instant;

use jiff::Timestamp;
use sabline_abi::Code;
use sabline_runtime::{Confinement, Entries, Ledger, Refusal, Run, ToolCall, Tools};
use serde_json::{Value, json};

use super::ScriptOutcome;
use crate::load::SourceFiles;
use crate::report::Problems;

/// What the statement says that it is.
pub const PREDICATE_TYPE: &str = "https://sabline.dev/receipt/v1";

/// A receipt that a run is filling.
pub struct Receipt {
    /// Opened before the run is confined.
    file: File,
    ledger: Ledger,
    tools: Option<Tools>,
    started: (Timestamp, Instant),
    budget: String,
    parameters: Value,
}

impl Receipt {
    /// Empties the file, so that a run that is killed leaves no earlier run's receipt, and keeps the script from it.
    pub fn open(path: &Path, run: &mut Run) -> io::Result<Receipt> {
        if holds_something_else(path) {
            return Err(io::Error::other("a file that is not a receipt is there, and would be lost"));
        }
        let file = File::create(path)?;
        run.reserved.push(path::absolute(path)?);
        let frozen = run.frozen_time.and_then(|time| Timestamp::UNIX_EPOCH.checked_add(time).ok());
        Ok(Receipt {
            file,
            ledger: run.ledger.insert(Ledger::default()).clone(),
            tools: run.tools.clone(),
            started: (Timestamp::now(), Instant::now()),
            budget: run.budget.canonical(),
            parameters: json!({
                "seed": run.seed.map(u64::cast_signed),
                "freeze_time": frozen.map(|time| time.to_string()),
                "timeout": run.timeout.map(|timeout| timeout.as_secs_f64()),
                "max_memory_mb": run.max_memory.map(|bytes| bytes >> 20),
                "max_read_bytes": run.max_read,
            }),
        })
    }

    /// Its subjects are the files that `files` has read.
    pub fn write(mut self, files: &SourceFiles, ending: &ScriptOutcome) -> io::Result<()> {
        let digests = files.digests();
        // A statement needs a subject, and a program that could not be read is none.
        if digests.is_empty() {
            return Ok(());
        }
        let subject = |(name, digest)| json!({ "name": name, "digest": { "sha256": digest } });
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": digests.into_iter().map(subject).collect::<Value>(),
            "predicateType": PREDICATE_TYPE,
            "predicate": self.predicate(ending),
        });
        self.file.write_all(format!("{statement:#}\n").as_bytes())
    }

    fn predicate(&self, ending: &ScriptOutcome) -> Value {
        let Entries { confinement, effects, grants, refusals, declassifications, tool_calls } =
            self.ledger.entries();
        let code = ending.code();
        let outcome = match (ending, code) {
            (ScriptOutcome::Exited(0), _) => "ok",
            (_, Some(Code::OutOfTime)) => "timeout",
            (_, Some(Code::OutOfMemory)) => "out_of_memory",
            (_, Some(Code::Interrupted)) => "failed",
            (_, Some(Code::WrongDigest)) => "refused",
            (ScriptOutcome::Stopped(Problems::Compiling(_)), _) => "did_not_compile",
            (_, Some(code)) if refusals.keys().any(|refusal| refusal.stopped && refusal.code == code) => {
                "refused"
            }
            _ if confinement.is_none() => "did_not_compile",
            _ => "failed",
        };
        let confinement = confinement.unwrap_or_else(|| Confinement::none("the script never started"));
        let mut parameters = self.parameters.clone();
        parameters["confinement"] = confinement.level().into();
        parameters["confinement_reason"] = confinement.reason().into();
        parameters["confinement_layers"] = confinement.layers.into();

        let refusal = |(Refusal { line, code, effect, stopped }, times)| json!({ "code": code.to_string(), "effect": effect, "line": line, "stopped": stopped, "times": times });
        let declassification =
            |((line, reason), times)| json!({ "reason": reason, "line": line, "times": times });
        let mut predicate = json!({
            "schema": "sabline.receipt/1",
            "producer": { "name": "sabline", "version": env!("CARGO_PKG_VERSION") },
            "startedAt": format!("{:.3}", self.started.0),
            "wall_time_ms": (self.started.1.elapsed().as_secs_f64() * 1e4).round() / 10.0,
            "budget": self.budget,
            "run_parameters": parameters,
            "effects_used": effects,
            "grants_used": grants.iter().map(|(grant, times)| json!({ "grant": grant, "times": times })).collect::<Value>(),
            "refusals": refusals.into_iter().map(refusal).collect::<Value>(),
            "declassifications": declassifications.into_iter().map(declassification).collect::<Value>(),
            "exit": { "status": ending.status(), "outcome": outcome, "code": code.map(|code| code.to_string()) },
            "complete": !matches!(code, Some(Code::OutOfTime | Code::Interrupted)),
        });
        if let Some(tools) = &self.tools {
            let call = |(ToolCall { line, tool, secret, matched_grants }, times)| json!({ "tool": tool, "line": line, "times": times, "secret": secret, "held_to": matched_grants });
            predicate["tool_calls"] = tool_calls.into_iter().map(call).collect();
            predicate["tool_ceiling"] = json!(tools.spent());
        }
        predicate
    }
}

/// Giving a script's name in place of the receipt's is an easy slip.
fn holds_something_else(path: &Path) -> bool {
    let is_receipt = |text: String| {
        serde_json::from_str::<Value>(&text).is_ok_and(|found| found["predicateType"] == PREDICATE_TYPE)
    };
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0)
        && !fs::read_to_string(path).is_ok_and(is_receipt)
}
