//! Builtins that call a function on a list's items, from the first to the last.

use super::super::interpreter::{Evaluated, Interpreter};
use super::super::value::Value::{self, *};
use super::list::sorted_by_keys;

pub fn call(interpreter: &mut Interpreter, name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("map_to" | "apply_to_each", [List(items), change]) => List(map(interpreter, items, change)?),
        ("keep_if", [List(items), test]) => List(passing(interpreter, items, test)?),
        ("count_where", [List(items), test]) => Value::count(passing(interpreter, items, test)?.len()),
        ("all_of", [List(items), test]) => Bool(!any_gives(false, interpreter, items, test)?),
        ("any_of", [List(items), test]) => Bool(any_gives(true, interpreter, items, test)?),
        ("sort_by", [List(items), key]) => sorted_by_keys(items, &map(interpreter, items, key)?),
        ("fold", [List(items), start, step]) => items.iter().try_fold(start.clone(), |so_far, item| {
            interpreter.call_value(step, vec![so_far, item.clone()])
        })?,
        _ => return Ok(None),
    }))
}

fn map(interpreter: &mut Interpreter, items: &[Value], function: &Value) -> Evaluated<Vec<Value>> {
    items.iter().map(|item| interpreter.call_value(function, vec![item.clone()])).collect()
}

fn passing(interpreter: &mut Interpreter, items: &[Value], test: &Value) -> Evaluated<Vec<Value>> {
    let verdicts = map(interpreter, items, test)?;
    Ok(items
        .iter()
        .zip(verdicts)
        .filter(|(_, verdict)| verdict.bool())
        .map(|(item, _)| item.clone())
        .collect())
}

/// It stops at the first item that does.
fn any_gives(verdict: bool, interpreter: &mut Interpreter, items: &[Value], test: &Value) -> Evaluated<bool> {
    for item in items {
        if interpreter.call_value(test, vec![item.clone()])?.bool() == verdict {
            return Ok(true);
        }
    }
    Ok(false)
}
