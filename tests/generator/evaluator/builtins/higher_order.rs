//! Builtins that call a function on a list's items, from the first to the last.

use super::super::interpreter::{Evaluated, Interpreter};
use super::super::value::Value::{self, *};
use super::super::value::{distinct, sort_order};
use super::BROKEN_REQUIRES;
use super::list::sorted_by_keys;
use super::pattern::replace_with;

pub fn call(interpreter: &mut Interpreter, name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("map_to" | "apply_to_each", [List(items), change]) => List(map(interpreter, items, change)?),
        ("flat_map", [List(items), change]) => {
            List(map(interpreter, items, change)?.iter().flat_map(Value::items).collect())
        }
        ("keep_if", [List(items), test]) => List(passing(interpreter, items, test)?),
        ("count_where", [List(items), test]) => Value::count(passing(interpreter, items, test)?.len()),
        ("all_of", [List(items), test]) => Bool(first_giving(false, interpreter, items, test)?.is_none()),
        ("any_of", [List(items), test]) => Bool(first_giving(true, interpreter, items, test)?.is_some()),
        ("find_first", [List(items), test]) => {
            first_giving(true, interpreter, items, test)?.unwrap_or(Absent)
        }
        ("sort_by", [List(items), key]) => List(sorted_by_keys(items, &map(interpreter, items, key)?)),
        ("min_by" | "max_by", [List(items), key]) => {
            let keys = map(interpreter, items, key)?;
            // Rust's `min_by` gives the first of equals, and its `max_by` the last.
            let best = keys.iter().zip(items).min_by(|(a, _), (b, _)| match name {
                "min_by" => sort_order(a, b),
                _ => sort_order(b, a),
            });
            best.ok_or(BROKEN_REQUIRES)?.1.clone()
        }
        ("sum_of", [List(items), number]) => {
            let numbers = List(map(interpreter, items, number)?);
            super::call(interpreter, name, &[numbers])?
        }
        ("group_by", [List(items), key]) => grouped(items, &map(interpreter, items, key)?, List),
        ("count_by", [List(items), key]) => {
            grouped(items, &map(interpreter, items, key)?, |group| Value::count(group.len()))
        }
        ("fold", [List(items), start, step]) => items.iter().try_fold(start.clone(), |so_far, item| {
            interpreter.call_value(step, vec![so_far, item.clone()])
        })?,
        ("regex_replace_with", [Text(text), Text(pattern), change]) => {
            Text(replace_with(text, pattern, |groups| interpreter.call_value(change, vec![groups]))?)
        }
        _ => return Ok(None),
    }))
}

fn map(interpreter: &mut Interpreter, items: &[Value], function: &Value) -> Evaluated<Vec<Value>> {
    items.iter().map(|item| interpreter.call_value(function, vec![item.clone()])).collect()
}

fn passing(interpreter: &mut Interpreter, items: &[Value], test: &Value) -> Evaluated<Vec<Value>> {
    Ok(with_key(items, &map(interpreter, items, test)?, &Bool(true)))
}

fn with_key(items: &[Value], keys: &[Value], wanted: &Value) -> Vec<Value> {
    items.iter().zip(keys).filter(|(_, key)| *key == wanted).map(|(item, _)| item.clone()).collect()
}

fn grouped(items: &[Value], keys: &[Value], summary: fn(Vec<Value>) -> Value) -> Value {
    Map(distinct(keys).iter().map(|key| (key.clone(), summary(with_key(items, keys, key)))).collect())
}

/// It tests no item after that one.
fn first_giving(
    verdict: bool,
    interpreter: &mut Interpreter,
    items: &[Value],
    test: &Value,
) -> Evaluated<Option<Value>> {
    for item in items {
        if interpreter.call_value(test, vec![item.clone()])?.bool() == verdict {
            return Ok(Some(item.clone()));
        }
    }
    Ok(None)
}
