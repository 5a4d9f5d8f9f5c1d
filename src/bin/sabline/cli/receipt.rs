//! `sabline receipt`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Subcommand;
use sabline_abi::{Code, printable};
use serde_json::Value;

use sabline::run::receipt::PREDICATE_TYPE;

use crate::output::{UsageError, print};

/// Read what `--receipt` wrote
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a receipt for a person
    Show { file: PathBuf },
}

pub fn main(Args { command: Command::Show { file } }: Args) -> Result<ExitCode> {
    let unusable = |cause: &str| UsageError(format!("cannot read the receipt `{}`: {cause}", file.display()));
    let text =
        fs::read(&file).and_then(sabline_runtime::decoded).map_err(|error| unusable(&error.to_string()))?;
    if text.is_empty() {
        bail!(unusable("it is empty, so its run never began, is still going or was killed"));
    }
    let statement: Value = serde_json::from_str(&text).map_err(|error| unusable(&error.to_string()))?;
    if statement["predicateType"] != PREDICATE_TYPE {
        bail!(unusable(&format!("it is not a statement of the type {PREDICATE_TYPE}")));
    }
    for (title, lines) in sections(&statement) {
        let lines = if lines.is_empty() { vec!["nothing".to_owned()] } else { lines };
        for (index, line) in lines.iter().enumerate() {
            print(format_args!("{:<14}{}", if index == 0 { title } else { "" }, printable(line)))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn sections(statement: &Value) -> Vec<(&'static str, Vec<String>)> {
    let receipt = &statement["predicate"];
    let each = |list: &Value, template: &str| {
        list.as_array().into_iter().flatten().map(|item| filled(template, item)).collect()
    };
    let one = |template: &str| vec![filled(template, receipt)];
    let members = |object: &Value, is_shown: fn(&str) -> bool| {
        let set = object
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, value)| is_shown(name) && !value.is_null());
        let set: Vec<_> = set.map(|(name, value)| format!("{name} {}", filled("{}", value))).collect();
        Vec::from_iter((!set.is_empty()).then(|| set.join(", ")))
    };
    let code = if receipt["exit"]["code"].is_null() { "" } else { " {/exit/code}" };
    let mut refused: Vec<_> =
        each(&receipt["refusals"], "{/code} {/effect} at line {/line}, {/times} time(s)");
    if refused.is_empty() && receipt["exit"]["outcome"] == "refused" {
        let why = if receipt["exit"]["code"] == Code::WrongDigest.to_string() {
            ", which `--sha256` does not match"
        } else {
            ""
        };
        refused = one(&format!("{{/exit/code}} the whole program{why}"));
    }
    let mut sections = vec![
        ("Ran", each(&statement["subject"], "{/name}  sha256 {/digest/sha256}")),
        ("When", one("{/startedAt}, for {/wall_time_ms} ms, by {/producer/name} {/producer/version}")),
        ("Outcome", one(&format!("{{/exit/outcome}}{code}, status {{/exit/status}}"))),
        ("Budget", one("{/budget}")),
        (
            "Limits",
            members(&receipt["run_parameters"], |name| {
                !name.starts_with("confinement") && !name.starts_with("os_")
            }),
        ),
        ("Confinement", one("{/run_parameters/confinement}: {/run_parameters/confinement_reason}")),
        ("Effects", members(&receipt["effects_used"], |_| true)),
        ("Let through", each(&receipt["grants_used"], "{/grant}, {/times} time(s)")),
        ("Refused", refused),
        ("Declassified", each(&receipt["declassifications"], "at line {/line}, {/times} time(s): {/reason}")),
    ];
    if !receipt["tool_ceiling"].is_null() {
        sections.push(("Tools", each(&receipt["tool_calls"], "{/tool} at line {/line}, {/times} time(s)")));
        sections.push((
            "Spent",
            one("{/tool_ceiling/calls_used} call(s), {/tool_ceiling/cost_used} {/tool_ceiling/unit}"),
        ));
    }
    sections
}

/// Each `{…}` of the template is a JSON pointer into the value.
fn filled(template: &str, value: &Value) -> String {
    let part = |part: &str| match part.split_once('}') {
        Some((pointer, rest)) => match value.pointer(pointer) {
            Some(Value::String(text)) => format!("{text}{rest}"),
            found => format!("{}{rest}", found.map_or("?".to_owned(), Value::to_string)),
        },
        None => part.to_owned(),
    };
    template.split('{').map(part).collect()
}
