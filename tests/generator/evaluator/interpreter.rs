//! Runs `main` and other functions.

use super::super::run::{Ending, Run};
use super::syntax::{Expression, Function, Program, Slot};
use super::value::{Value, Variables};

/// The manual promises at least 10,000.
const MOST_NESTED_CALLS: usize = 11_000;

/// Every way in which evaluation can leave an expression or a statement early.
#[derive(Debug)]
pub enum Stop {
    Break,
    Continue,
    Return(Value),
    /// A call failed, for this reason. `try`, `else` or `check` handles that.
    CallFailed(Value),
    /// `try` is failing the function that it is in. `else` lets that pass, and `check` does not.
    Tried(Value),
    /// `fail` is failing the function that it is in.
    Failing(Value),
    /// An error's code. Nothing catches it.
    Error(&'static str),
    Exit(i64),
}

pub type Evaluated<T = Value> = Result<T, Stop>;

pub struct Interpreter<'a> {
    pub program: &'a Program,
    pub stdout: String,
    nested_calls: usize,
}

/// The variables of one call.
#[derive(Clone)]
pub struct Frame<'a> {
    own: Variables,
    captured: &'a Variables,
}

impl Frame<'_> {
    pub fn empty() -> Frame<'static> {
        Frame { own: Variables::new(), captured: const { &Variables::new() } }
    }

    pub fn new<'a>(params: &[Slot], args: Vec<Value>, captured: &'a Variables) -> Frame<'a> {
        Frame { own: params.iter().map(|param| param.name.clone()).zip(args).collect(), captured }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or(self.captured.get(name))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.own.insert(name.to_owned(), value);
    }

    /// Runs something with variables that hide any others of their names until it ends.
    pub fn with<T>(&mut self, variables: Variables, run: impl FnOnce(&mut Frame) -> T) -> T {
        let hidden: Vec<_> = variables.keys().filter_map(|name| self.own.remove_entry(name)).collect();
        self.own.extend(variables);
        let result = run(self);
        self.own.extend(hidden);
        result
    }
}

pub fn run(program: &Program) -> Run {
    let mut interpreter = Interpreter { program, stdout: String::new(), nested_calls: 0 };
    let ending = match interpreter.call_named("main", &[], &mut Frame::empty()) {
        Ok(_) => Ending::Exit(0),
        Err(Stop::Exit(status)) => Ending::Exit(status),
        Err(Stop::CallFailed(Value::BuiltinReason)) => Ending::Failure(None),
        Err(Stop::CallFailed(reason)) => Ending::Failure(Some(reason.text().to_owned())),
        Err(Stop::Error(code)) => Ending::Error { code: code.to_owned(), detail: None },
        Err(other) => panic!("{other:?} out of `main`"),
    };
    Run { stdout: interpreter.stdout, ending }
}

impl Interpreter<'_> {
    /// `frame` starts with the arguments, and is left as the function left it.
    pub fn call(&mut self, function: &Function, frame: &mut Frame) -> Evaluated {
        if self.nested_calls == MOST_NESTED_CALLS {
            return Err(Stop::Error("E609"));
        }
        self.nested_calls += 1;
        let result = self.run_function(function, frame);
        self.nested_calls -= 1;
        result
    }

    fn run_function(&mut self, function: &Function, frame: &mut Frame) -> Evaluated {
        let mut on_entry = frame.clone();
        self.check_contracts(&function.requires, &mut on_entry, "E600")?;
        let result = match self.block(&function.body, frame) {
            Ok(_) if function.result.is_some() => return Err(Stop::Error("E503")),
            Ok(_) => Value::Nothing,
            Err(Stop::Return(result)) => result,
            // The failure of a library function's lambda passes upward without a `try`.
            Err(Stop::Failing(reason) | Stop::Tried(reason) | Stop::CallFailed(reason)) => {
                return Err(Stop::CallFailed(reason));
            }
            Err(stop @ (Stop::Error(_) | Stop::Exit(_))) => return Err(stop),
            Err(other) => panic!("{other:?} that nothing handles"),
        };
        for param in function.params.iter().filter(|param| param.is_inout) {
            on_entry.set(&param.name, frame.get(&param.name).unwrap().clone());
        }
        on_entry.set("result", result.clone());
        self.check_contracts(&function.ensures, &mut on_entry, "E601")?;
        Ok(result)
    }

    pub fn check_contracts(
        &mut self,
        conditions: &[Expression],
        frame: &mut Frame,
        code: &'static str,
    ) -> Evaluated<()> {
        for condition in conditions {
            if !self.evaluate(condition, frame)?.bool() {
                return Err(Stop::Error(code));
            }
        }
        Ok(())
    }
}
