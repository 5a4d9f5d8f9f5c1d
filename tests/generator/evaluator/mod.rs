//! A tree-walking evaluator for Sabline, which tells the tests what a program should do.
//!
//! It is written from the manual and shares no code with the compiler or the runtime, so that a
//! mistake in them is not repeated here. Keep it so, and keep it plain: values are trees that are
//! copied, and speed does not matter. It has no type checker, and expects a program that compiles.
//! Where a meaning depends on a type, as that of `from_json` does, the program must write the type there.
//!
//! Whatever it does not implement, it panics on, and [`evaluate`] returns that as an error.

mod builtins;
mod call;
mod display;
mod expression;
mod interpreter;
mod json;
mod lexer;
mod loops;
mod operators;
mod parser;
mod pattern;
mod place;
mod position;
mod spec;
mod statement;
mod syntax;
mod types;
mod value;

use std::thread;

use super::run::Run;

/// Room for the deepest recursion that the interpreter allows.
const STACK_BYTES: usize = 512 << 20;

pub fn evaluate(source: &str) -> Result<Run, String> {
    let run = || interpreter::run(&parser::parse(lexer::tokens(source)));
    let joined = thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).unwrap().join()
    });
    joined.map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        format!("the evaluator cannot run it: {}", message.unwrap_or("it panicked"))
    })
}
