//! The tools, what they take, and whether a call is within the ceiling.

use std::time::Duration;

use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{Tool, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use sabline::report::Report;
use sabline_abi::{Code, Effect, Problem};
use sabline_runtime::Budget;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Ceiling;
use super::output::MOST_OUTPUT_BYTES;
use crate::units::{mebibytes, seconds};

#[derive(Serialize, Deserialize)]
#[serde(tag = "name", content = "arguments")]
pub enum Call {
    #[serde(rename = "sabline_card")]
    Card(Topic),
    #[serde(rename = "sabline_check")]
    Check(Source),
    #[serde(rename = "sabline_audit")]
    Audit(Source),
    #[serde(rename = "sabline_run")]
    Run(Script),
    #[serde(rename = "sabline_secrets")]
    Secrets(NoArguments),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars", extend("properties" = {}))]
pub struct NoArguments {}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
pub struct Topic {
    /// A module or a function to explain in full. Leave it out for the language.
    pub module: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The text of a Sabline program.
    pub source: Option<String>,
    /// In place of `source`: a saved script, from the project's root.
    pub path: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(crate = "rmcp::schemars")]
#[serde(deny_unknown_fields)]
pub struct Script {
    /// The text of a Sabline program, with `fn main()`.
    pub source: Option<String>,
    /// In place of `source`: a saved script or artifact, from the project's root.
    pub path: Option<String>,
    /// Grants, one each, such as ["io", "fs:read:./data"]. The default is ["io"].
    allow: Option<Vec<String>>,
    /// What `args()` gives.
    pub args: Option<Vec<String>>,
    /// The script's standard input.
    pub stdin: Option<String>,
    /// In seconds. The default is the server's ceiling.
    timeout: Option<f64>,
    /// The default is the server's ceiling.
    max_memory_mb: Option<u64>,
}

pub fn list(ceiling: &Ceiling) -> Vec<Tool> {
    let reading = |tool: Tool| tool.annotate(ToolAnnotations::new().read_only(true).open_world(false));
    let run = format!(
        "Run a Sabline script with only the grants in `allow`. The ceiling is the operator's: {ceiling}, and a call that asks \
         for more is refused. Relative paths start at the project's root. Each stream is cut after {} KiB.",
        MOST_OUTPUT_BYTES >> 10
    );
    let (nothing, source) = (schema_for_type::<NoArguments>(), schema_for_type::<Source>());
    vec![
        reading(Tool::new(
            "sabline_card",
            "The Sabline language and its main functions. Read it before writing a script.",
            schema_for_type::<Topic>(),
        )),
        reading(Tool::new(
            "sabline_check",
            "Find a script's errors, each with its fix, without running it.",
            source.clone(),
        )),
        reading(Tool::new(
            "sabline_audit",
            "What a script can touch and promises, and the narrowest grants for it, without running it.",
            source,
        )),
        Tool::new("sabline_run", run, schema_for_type::<Script>())
            .annotate(ToolAnnotations::new().open_world(ceiling.budget.effects().contains(Effect::Net))),
        reading(Tool::new(
            "sabline_secrets",
            "The names of the project's stored secrets, and never their values.",
            nothing,
        )),
    ]
}

pub struct Granted {
    pub budget: Budget,
    pub timeout: Duration,
    pub memory: usize,
}

impl Script {
    /// What the call gets, or the answer that refuses it.
    pub fn granted(&self, ceiling: &Ceiling) -> Result<Granted, Value> {
        let refusal = |code, what: String| {
            let problem = Problem::new(code, format!("{what}; {ceiling}"))
                .fix("ask for less, or ask the user to raise the server's `--max-allow`, `--max-timeout` or `--max-memory-mb`");
            json!({ "ok": false, "problems": [Report::from(problem).json("")], "max_allow": ceiling.budget.to_string() })
        };
        let usual = if ceiling.budget.effects().contains(Effect::Io) { "io" } else { "" };
        let allow = self.allow.as_ref().map_or(usual.to_owned(), |grants| grants.join(","));
        let budget = Budget::parse_relative_to(&ceiling.root, &allow)
            .map_err(|error| refusal(Code::UngrantedEffect, error.to_string()))?;
        let beyond = budget.beyond(&ceiling.budget);
        if !beyond.is_empty() {
            return Err(refusal(
                Code::UngrantedEffect,
                format!("the call asks for `{}`", beyond.join("`, `")),
            ));
        }
        let timeout = self.timeout.map_or(Ok(ceiling.timeout), |asked| seconds(&asked.to_string()));
        let memory = self.max_memory_mb.map_or(Ok(ceiling.memory), |asked| mebibytes(&asked.to_string()));
        let out_of_range =
            |code, name| refusal(code, format!("`{name}` must be above zero and within the ceiling"));
        Ok(Granted {
            budget: budget.under(ceiling.budget.clone()),
            timeout: timeout
                .ok()
                .filter(|&asked| asked <= ceiling.timeout)
                .ok_or_else(|| out_of_range(Code::OutOfTime, "timeout"))?,
            memory: memory
                .ok()
                .filter(|&asked| asked <= ceiling.memory)
                .ok_or_else(|| out_of_range(Code::OutOfMemory, "max_memory_mb"))?,
        })
    }
}
