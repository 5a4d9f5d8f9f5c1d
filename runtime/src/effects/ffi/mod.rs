//! Calling Python. The list of modules keeps a script to what it said it would use; what any of
//! them can touch is bounded by the kernel, as for every child.

mod python;

use std::collections::HashMap;

use sabline_abi::{Code, Effect, Problem};

use self::python::{Python, Verdict};
use crate::budget::{Budget, Grant, Item};
use crate::child;
use crate::console::Stream;
use crate::host::Host;
use crate::stop::{Answer, Trouble, quoted};

#[derive(Default)]
pub struct Foreign {
    /// Started by the first call.
    python: Option<Python>,
    /// Of each object that `create` made, for printing its handle.
    type_names: HashMap<i64, String>,
}

pub fn call_plain(host: &mut Host, module: &str, function: &str, args: &str, wanted: &str) -> Answer<String> {
    judge(host, module)?;
    ask(host, ["plain", module, function, args, wanted])
}

pub fn call(host: &mut Host, module: &str, function: &str, args: &str) -> Answer<String> {
    judge(host, module)?;
    ask(host, ["call", module, function, args, ""])
}

pub fn create(host: &mut Host, module: &str, function: &str, args: &str) -> Answer<i64> {
    judge(host, module)?;
    Ok(ask(host, ["create", module, function, args, ""])?.parse().unwrap_or_default())
}

pub fn method(host: &mut Host, object: i64, name: &str, args: &str) -> Answer<String> {
    host.recorder.passed();
    ask(host, ["method", &object.to_string(), name, args, ""])
}

pub fn field(host: &mut Host, object: i64, name: &str) -> Answer<String> {
    host.recorder.passed();
    ask(host, ["field", &object.to_string(), name, "", ""])
}

pub fn close(host: &mut Host, object: i64) -> Answer<()> {
    match host.foreign.python.is_some().then(|| ask(host, ["close", &object.to_string(), "", "", ""])) {
        Some(Err(stop @ Trouble::Stop(_))) => Err(stop),
        _ => Ok(()),
    }
}

pub fn type_of(host: &mut Host, object: i64) -> Answer<String> {
    Ok(host.foreign.type_names.get(&object).map_or("object", String::as_str).to_owned())
}

fn permitting<'b>(budget: &'b Budget, module: &str) -> Option<&'b Item> {
    budget.permitting(|grant| {
        grant.is_whole(Effect::Ffi) || matches!(grant, Grant::Module(name) if name == module)
    })
}

fn judge(host: &Host, module: &str) -> Result<(), Problem> {
    let top = module.split('.').next().unwrap_or(module);
    host.recorder.used(permitting(&host.budget, top).ok_or_else(|| refusal(&host.budget, top))?);
    Ok(())
}

fn refusal(budget: &Budget, module: &str) -> Problem {
    let message =
        format!("the call reaches the Python module {}, and this run allows {budget}", quoted(module));
    let problem = Problem::new(Code::ModuleDenied, message);
    match sabline_abi::grant_text::is_name(module) {
        true => problem.fix(format!("grant it: {}", budget.widened(&format!("ffi:{module}")))),
        false => problem,
    }
}

fn ask(host: &mut Host, request: [&str; 5]) -> Answer<String> {
    let mut python = host.foreign.python.take().map_or_else(|| Python::start(host), Ok)?;
    let reply = python.ask(host, request)?;
    host.foreign.python = Some(python);
    super::fs::remove::notice_changes(&mut host.files);
    if host.budget.effects().contains(Effect::Io) {
        for (stream, text) in [(Stream::Out, &reply.stdout), (Stream::Error, &reply.stderr)] {
            if !text.is_empty() {
                host.output.write(stream, text.as_bytes())?;
            }
        }
    }
    match reply.verdict {
        Verdict::Result(result) => {
            if let Some(object) = result.parse().ok().filter(|_| !reply.type_name.is_empty()) {
                host.allowance.hold(reply.type_name.len() + size_of::<(i64, String)>())?;
                host.foreign.type_names.insert(object, reply.type_name);
            }
            Ok(result)
        }
        Verdict::Failure(reason) => {
            child::explain_failure(host, &reason)?;
            Err(reason.into())
        }
        Verdict::Refused(module) => Err(refusal(&host.budget, &module).into()),
        Verdict::Exhausted(_) => Err(host.allowance.exceeded().into()),
    }
}
