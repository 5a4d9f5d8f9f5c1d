//! Runs `main`, and makes calls.

use super::super::run::{Ending, Run};
use super::builtins;
use super::syntax::{Expression, Function, Program};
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
    /// `fail` or `try` is failing the function that it is in. `else` lets that pass, and `check` does not.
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
pub struct Frame<'a> {
    own: Variables,
    captured: &'a Variables,
}

impl Frame<'_> {
    pub fn empty() -> Frame<'static> {
        Frame { own: Variables::new(), captured: const { &Variables::new() } }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.own.get(name).or(self.captured.get(name))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.own.insert(name.to_owned(), value);
    }
}

pub fn run(program: &Program) -> Run {
    let mut interpreter = Interpreter { program, stdout: String::new(), nested_calls: 0 };
    let ending = match interpreter.call_by_name("main", Vec::new()) {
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
    /// A program's own function comes before a standard one.
    pub fn call_by_name(&mut self, name: &str, args: Vec<Value>) -> Evaluated {
        match self.program.functions.get(name) {
            Some(function) => self.call(function, &Variables::new(), args),
            None => builtins::call(self, name, &args),
        }
    }

    pub fn call_value(&mut self, callee: &Value, args: Vec<Value>) -> Evaluated {
        match callee {
            Value::Function(name) => self.call_by_name(name, args),
            Value::Lambda(function, captured) => self.call(function, captured, args),
            _ => panic!("a call of {callee:?}"),
        }
    }

    fn call(&mut self, function: &Function, captured: &Variables, args: Vec<Value>) -> Evaluated {
        assert_eq!(function.params.len(), args.len(), "the number of arguments");
        if self.nested_calls == MOST_NESTED_CALLS {
            return Err(Stop::Error("E609"));
        }
        let on_entry = Frame { own: function.params.iter().cloned().zip(args).collect(), captured };
        self.nested_calls += 1;
        let result = self.run_function(function, on_entry);
        self.nested_calls -= 1;
        result
    }

    fn run_function(&mut self, function: &Function, mut on_entry: Frame) -> Evaluated {
        self.check_contracts(&function.requires, &mut on_entry, "E600")?;
        let mut frame = Frame { own: on_entry.own.clone(), captured: on_entry.captured };
        let result = match self.block(&function.body, &mut frame) {
            Ok(()) if function.has_result => return Err(Stop::Error("E503")),
            Ok(()) => Value::Nothing,
            Err(Stop::Return(result)) => result,
            Err(Stop::Failing(reason)) => return Err(Stop::CallFailed(reason)),
            Err(stop @ (Stop::Error(_) | Stop::Exit(_))) => return Err(stop),
            Err(other) => panic!("{other:?} that nothing handles"),
        };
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
