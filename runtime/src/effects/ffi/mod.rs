//! Calls Python functions in the granted modules. The kernel limits what those functions can touch, as for every
//! child.

mod python;

use std::collections::HashMap;
use std::sync::Arc;

use sabline_abi::{Code, Effect, Grant, Problem, Remedy};

use self::python::{Python, Verdict, json_line};
use crate::budget::{Budget, BudgetEntry};
use crate::child::Children;
use crate::console::{Output, Stream};
use crate::ledger::Call;
use sabline_abi::host::{HostError, HostResult};
use sabline_abi::quoted;
use sabline_abi::types::{Conversion, Scalar};

pub struct Ffi {
    budget: Arc<Budget>,
    children: Arc<Children>,
    /// Where what Python prints goes, if the run grants `io`.
    output: Option<Output>,
    /// Started by the first call.
    python: Option<Python>,
    /// Of each object that `create` made, for printing its handle.
    type_names: HashMap<i64, String>,
}

impl Ffi {
    pub fn new(budget: Arc<Budget>, children: Arc<Children>, output: Option<Output>) -> Ffi {
        Ffi { budget, children, output, python: None, type_names: HashMap::new() }
    }

    pub fn call_scalar(
        &mut self,
        call: &Call,
        module: &str,
        function: &str,
        args: Vec<&str>,
        conversion: Conversion,
    ) -> HostResult<Scalar> {
        call.used(self.judge(module)?);
        let memory = self.children.limits.memory.clone();
        let args = json_line(&args, &memory)?;
        memory.charge(args.len())?;
        let answer = self.ask(["plain", module, function, &args, python_type(conversion)]);
        memory.release(args.len());
        Ok(match conversion {
            Conversion::Text => Scalar::Text(answer?),
            Conversion::Int => Scalar::Int(sabline_pure::number::parse_int(&answer?)?),
            Conversion::Float => {
                Scalar::Float(answer?.parse().map_err(|_| "Python gave no number".to_owned())?)
            }
        })
    }

    /// As [`Ffi::call_scalar`], where the arguments are a JSON array already and the answer stays text.
    pub fn call_scalar_encoded(
        &mut self,
        call: &Call,
        module: &str,
        function: &str,
        args: &str,
        conversion: Conversion,
    ) -> HostResult<String> {
        call.used(self.judge(module)?);
        self.ask(["plain", module, function, args, python_type(conversion)])
    }

    pub fn call(&mut self, call: &Call, module: &str, function: &str, args: &str) -> HostResult<String> {
        call.used(self.judge(module)?);
        self.ask(["call", module, function, args, ""])
    }

    pub fn create(&mut self, call: &Call, module: &str, function: &str, args: &str) -> HostResult<i64> {
        call.used(self.judge(module)?);
        Ok(self.ask(["create", module, function, args, ""])?.parse().unwrap_or_default())
    }

    pub fn method(&mut self, call: &Call, object: i64, name: &str, args: &str) -> HostResult<String> {
        call.count_allowed();
        self.ask(["method", &object.to_string(), name, args, ""])
    }

    pub fn field(&mut self, call: &Call, object: i64, name: &str) -> HostResult<String> {
        call.count_allowed();
        self.ask(["field", &object.to_string(), name, "", ""])
    }

    pub fn close(&mut self, _: &Call, object: i64) -> HostResult<()> {
        match self.python.is_some().then(|| self.ask(["close", &object.to_string(), "", "", ""])) {
            Some(Err(stop @ HostError::Stop(_))) => Err(stop),
            _ => Ok(()),
        }
    }

    pub fn type_of(&self, _: &Call, object: i64) -> HostResult<String> {
        Ok(self.type_names.get(&object).map_or("object", String::as_str).to_owned())
    }

    fn judge(&self, module: &str) -> Result<&BudgetEntry, Problem> {
        let top = module.split('.').next().unwrap_or(module);
        permitting(&self.budget, top).ok_or_else(|| refusal(&self.budget, top))
    }

    fn ask(&mut self, request: [&str; 5]) -> HostResult<String> {
        let mut python =
            self.python.take().map_or_else(|| Python::start(&self.children, &self.budget), Ok)?;
        let reply = python.ask(request)?;
        let python = self.python.insert(python);
        self.children.removals.cancel_filled();
        if let Some(output) = &self.output {
            for (stream, text) in [(Stream::Out, &reply.stdout), (Stream::Error, &reply.stderr)] {
                if !text.is_empty() {
                    output.write(stream, text.as_bytes())?;
                }
            }
        }
        match reply.verdict {
            Verdict::Result(result) => {
                if let Some(object) = result.parse().ok().filter(|_| !reply.type_name.is_empty()) {
                    self.children.limits.memory.charge(reply.type_name.len() + size_of::<(i64, String)>())?;
                    self.type_names.insert(object, reply.type_name);
                }
                Ok(result)
            }
            Verdict::Failure(reason) => {
                self.children.explain_failure(&python.child, &reason)?;
                Err(reason.into())
            }
            Verdict::Refused(module) => Err(refusal(&self.budget, &module).into()),
            Verdict::Exhausted(_) => Err(self.children.limits.memory.exceeded().into()),
        }
    }
}

fn python_type(conversion: Conversion) -> &'static str {
    match conversion {
        Conversion::Text => "str",
        Conversion::Int => "int",
        Conversion::Float => "float",
    }
}

fn permitting<'b>(budget: &'b Budget, module: &str) -> Option<&'b BudgetEntry> {
    budget.permitting(|grant| {
        grant.is_whole(Effect::Ffi) || matches!(grant, Grant::Module(name) if name == module)
    })
}

fn refusal(budget: &Budget, module: &str) -> Problem {
    let message =
        format!("the call reaches the Python module {}, and this run allows {budget}", quoted(module));
    Problem::new(Code::ModuleDenied, message).maybe_fix(Remedy::grant(Grant::Module(module.to_owned())))
}
