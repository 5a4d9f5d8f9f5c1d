//! Calls the tools of whatever program hosts the run. A refused call never reaches it.

mod channel;
mod manifest;
mod pattern;
mod schema;

use std::sync::Arc;

use sabline_abi::grant::ToolPattern;
use sabline_abi::{Code, Effect, Grant, Limit, Problem, Remedy};
use sabline_pure::json::Document;
use serde_json::{Value, json};

use self::channel::NoAnswer;
pub use self::channel::{Channel, Events};
use self::manifest::{Secrecy, Tool};
pub use self::manifest::{Spending, Tools};
use crate::budget::Budget;
use crate::console::Output;
use crate::ledger::Call;
use crate::limits::Limits;
use crate::vault::Vault;
use sabline_abi::host::HostResult;
use sabline_abi::quoted;
use sabline_abi::types::Secret;

const LARGEST_ARGUMENTS: usize = 16 << 20;

pub struct ToolCalls {
    /// `None` for a run that is offered no tools.
    pub channel: Option<Channel>,
    pub budget: Arc<Budget>,
    pub limits: Limits,
    /// It is flushed before each call, so that events stay in order.
    pub output: Output,
    pub vault: Arc<Vault>,
}

impl ToolCalls {
    pub fn call(&mut self, call: &Call, name: &str, arguments: &str) -> HostResult<String> {
        self.exchange(call, name, arguments, Secrecy::Text)
    }

    pub fn call_secret(&mut self, call: &Call, name: &str, arguments: &str) -> HostResult<Secret> {
        let text = self.exchange(call, name, arguments, Secrecy::Secret)?;
        Ok(self.vault.hold_result(name, text)?)
    }

    fn exchange(&mut self, call: &Call, name: &str, arguments: &str, wanted: Secrecy) -> HostResult<String> {
        let no_such_tool =
            |message: &str| Problem::new(Code::NoSuchTool, format!("{} {message}", quoted(name)));
        let channel = self
            .channel
            .as_mut()
            .ok_or_else(|| no_such_tool("is called, and this run has no tools").fix(Remedy::OfferTools))?;
        let tools = channel.tools.clone();
        let tool = tools.offered.get(name).ok_or_else(|| {
            let names: Vec<_> = tools.offered.keys().map(String::as_str).collect();
            no_such_tool("is not in the manifest").fix(format!("the tools are: {}", names.join(", ")))
        })?;
        // The host gets the value that was judged, and never the text, in which a key could stand twice.
        let arguments = checked_arguments(name, tool, arguments, wanted)?;
        let budgets: Vec<_> = self.budget.layers().chain(&tools.allow).collect();
        let mut matched_grants = Vec::new();
        for (index, budget) in budgets.iter().enumerate() {
            let refusal = |problem: Problem| match index {
                0 => problem.maybe_fix(Remedy::grant(Grant::Tool(name.to_owned(), None))),
                _ => problem.fix(format!("the host allows only {budget}")),
            };
            matched_grants.extend(judge(budget, name, &arguments).map_err(refusal)?);
        }
        let id = spend(&tools, &budgets, name, tool.cost)?;
        let permits = |grant: &Grant| match grant {
            Grant::Tool(granted, pattern) => {
                granted == name && pattern.iter().all(|pattern| pattern::holds(pattern, &arguments))
            }
            _ => grant.is_whole(Effect::Tool),
        };
        self.budget.items().find(|item| permits(&item.grant)).inspect(|item| call.used(item));
        call.called_tool(name, tool.result == Secrecy::Secret, matched_grants);

        let broken = |what: &str| {
            Problem::new(Code::ToolHostBroken, format!("the host of the tools {what} (call {id})"))
        };
        self.output.flush()?;
        let event = json!({ "event": "call", "id": id, "tool": name, "arguments": arguments });
        channel.events.send(&event).map_err(|_| broken("has stopped reading"))?;
        let line = match channel.answer(self.limits.max_read, &self.limits.deadline) {
            Ok(line) => line,
            Err(NoAnswer::TimedOut) => {
                self.limits.deadline.check()?;
                return Err(broken("did not answer in time").fix(Remedy::Raise(Limit::ToolTime)).into());
            }
            Err(NoAnswer::Closed) => return Err(broken("ended without an answer").into()),
        };
        self.limits.check_read_size("the tool's answer", line.len() as u64)?;
        let answer = str::from_utf8(&line)
            .ok()
            .and_then(|line| Document::parse(line, self.limits.memory.available()).ok());
        let answer = answer
            .filter(|answer| answer.is_object(0))
            .ok_or_else(|| broken("answered with no JSON object"))?;
        let member = |key| answer.member(0, key);
        if member("id").is_none_or(|node| answer.source(node) != id.to_string()) {
            return Err(broken("answered with another call's `id`").into());
        }
        if let Some(node) = member("cost").filter(|&node| answer.source(node) != "null") {
            let cost = answer.source(node).parse().ok().filter(|cost: &f64| cost.is_finite() && *cost >= 0.0);
            tools.spending().cost_used +=
                cost.ok_or_else(|| broken("gave a `cost` that is not 0 or more"))? - tool.cost;
        }
        let text = |node| if answer.source(node) == "null" { "null".to_owned() } else { answer.plain(node) };
        let is_secret = member("secret").is_some_and(|node| !matches!(answer.source(node), "false" | "null"));
        match (member("result"), member("error")) {
            _ if is_secret && wanted == Secrecy::Text => Err(secret_result(name).into()),
            (None, Some(_)) if is_secret => {
                Err(format!("the tool `{name}` failed, and why is secret").into())
            }
            (Some(result), None) => Ok(text(result)),
            (None, Some(error)) => Err(format!("the tool `{name}` failed: {}", text(error)).into()),
            _ => Err(broken("must answer with either a `result` or an `error`").into()),
        }
    }
}

fn secret_result(name: &str) -> Problem {
    Problem::new(Code::BadToolCall, format!("the result of `{name}` is secret"))
        .fix("call it with `tool_secret`")
}

fn checked_arguments(name: &str, tool: &Tool, text: &str, wanted: Secrecy) -> Result<Value, Problem> {
    if tool.result == Secrecy::Secret && wanted == Secrecy::Text {
        return Err(secret_result(name));
    }
    let parsed = (text.len() <= LARGEST_ARGUMENTS).then(|| serde_json::from_str(text).ok()).flatten();
    let checked = match parsed.filter(Value::is_object) {
        Some(arguments) => tool.arguments.check(&arguments, "arguments").map(|()| arguments),
        None => Err(format!("they are one JSON object, of at most {} MiB", LARGEST_ARGUMENTS >> 20)),
    };
    checked.map_err(|complaint| {
        Problem::new(Code::BadToolCall, format!("`{name}` does not take these arguments: {complaint}"))
            .fix("build what its schema describes, as with `json_of({\"query\": text})`")
    })
}

/// Gives the grants whose patterns held the arguments.
fn judge(budget: &Budget, name: &str, arguments: &Value) -> Result<Vec<String>, Problem> {
    if budget.grants_any_arguments(name) {
        return Ok(Vec::new());
    }
    let patterns: Vec<_> = budget.patterns(name).collect();
    let is_held = |argument| {
        patterns.iter().any(|other| other.argument == argument && pattern::holds(other, arguments))
    };
    let complaint = match patterns.iter().find(|pattern| !is_held(pattern.argument.as_str())) {
        Some(pattern) => {
            format!("the argument `{}` of `{name}` matches no granted pattern", pattern.argument)
        }
        None if patterns.is_empty() => format!("the tool `{name}` is not granted"),
        None => {
            let text = |&held: &&ToolPattern| Grant::Tool(name.to_owned(), Some(held.clone())).to_string();
            return Ok(patterns.iter().map(text).collect());
        }
    };
    Err(Problem::new(Code::ToolDenied, format!("{complaint} (the grants are {budget})")))
}

/// Gives the call's number.
fn spend(tools: &Tools, budgets: &[&Budget], name: &str, cost: f64) -> Result<u64, Problem> {
    let mut spent = tools.spending();
    let least =
        |count: &dyn Fn(&Budget) -> Option<u64>| budgets.iter().filter_map(|budget| count(budget)).min();
    let of_all = least(&|budget| budget.count(Effect::Tool)).into_iter().chain(spent.ceiling.calls).min();
    let of_this = least(&|budget| budget.tool_count(Some(name)));
    let most_cost = spent.ceiling.cost.as_ref().and_then(|cost| cost.as_f64());
    // Three calls at 0.1 must fit in 0.3.
    let exceeds_cost = |&most: &f64| spent.cost_used + cost > most * (1.0 + 1e-9);
    let passed =
        (of_all.filter(|&most| spent.calls_used >= most).map(|most| format!("{most} call(s) of tools")))
            .or(of_this
                .filter(|&most| spent.calls_of.get(name).copied().unwrap_or(0) >= most)
                .map(|most| format!("{most} call(s) of it")))
            .or(most_cost.filter(exceeds_cost).map(|most| format!("{most} {}", spent.ceiling.unit)));
    if let Some(limit) = passed {
        return Err(Problem::new(
            Code::ToolsSpent,
            format!("calling `{name}` would pass this run's {limit}"),
        ));
    }
    *spent.calls_of.entry(name.to_owned()).or_default() += 1;
    spent.cost_used += cost;
    spent.calls_used += 1;
    Ok(spent.calls_used)
}
