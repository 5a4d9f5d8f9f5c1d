//! The functions of `docs/library.md` that the evaluator has.
//!
//! Each submodule matches on a name and its arguments, and gives `None` for a call that is not its own.

mod encoding;
mod higher_order;
mod json;
mod list;
mod map;
mod money;
mod number;
mod pattern;
mod set;
mod text;

pub use self::list::sorted;
use super::interpreter::{Evaluated, Interpreter, Stop};
use super::value::Value::{self, *};

const BROKEN_REQUIRES: Stop = Stop::Error("E600");

pub fn call(interpreter: &mut Interpreter, name: &str, args: &[Value]) -> Evaluated {
    for module in [
        text::call,
        number::call,
        list::call,
        map::call,
        set::call,
        money::call,
        encoding::call,
        json::call,
        pattern::call,
    ] {
        if let Some(result) = module(name, args)? {
            return Ok(result);
        }
    }
    if let Some(result) = higher_order::call(interpreter, name, args)? {
        return Ok(result);
    }
    match (name, args) {
        ("exit_with", [Int(status @ 0..=255)]) => Err(Stop::Exit(*status)),
        ("exit_with", [Int(_)]) => Err(Stop::Error("E408")),
        _ => panic!("no builtin `{name}` for {args:?}"),
    }
}

/// A position or a count, held between 0 and `length`.
fn clamp(position: i64, length: usize) -> usize {
    usize::try_from(position).unwrap_or(0).min(length)
}

/// A position as `find` and `index_of` give it.
fn position_or_minus_one(position: Option<usize>) -> Value {
    position.map_or(Int(-1), Value::count)
}
