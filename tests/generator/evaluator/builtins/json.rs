//! Builtins on a `Json`, and on JSON in a text.

use super::super::interpreter::Evaluated;
use super::super::json::{encode, parse, write};
use super::super::operators::{BUILTIN_FAILED, OUT_OF_RANGE, item_at};
use super::super::value::Value::{self, *};
use super::super::value::lookup;
use super::{list, map};

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("json_of", [value]) => Text(write(&encode(value))),
        ("json_has", [document, Text(path)]) => Bool(at_path(document, path).is_ok()),
        ("json_get", [document, Text(path)]) => match at_path(document, path)? {
            found if matches!(found.json(), Absent) => Text(String::new()),
            found => Text(found.to_string()),
        },
        ("json_len", [document, Text(path)]) => Value::count(match at_path(document, path)?.json() {
            List(items) => items.len(),
            Map(members) => members.len(),
            Text(text) => text.chars().count(),
            _ => return Err(BUILTIN_FAILED),
        }),
        ("json_type", [document, Text(path)]) => Text(kind(&at_path(document, path)?).to_owned()),
        ("length" | "keys" | "values" | "entries", [Json(inner)]) => on_contents(name, inner, &[])?,
        ("push", [Json(inner), item]) => encode(&on_contents(name, inner, &[encode(item)])?),
        ("remove", [Json(inner), key @ Text(_)]) => {
            encode(&on_contents(name, inner, std::slice::from_ref(key))?)
        }
        _ => return Ok(None),
    }))
}

/// An array does what a list does, and an object what a map does.
fn on_contents(name: &str, contents: &Value, rest: &[Value]) -> Evaluated {
    let module = if matches!(contents, List(_)) { list::call } else { map::call };
    module(name, &[std::slice::from_ref(contents), rest].concat())?.ok_or(OUT_OF_RANGE)
}

fn kind(json: &Value) -> &'static str {
    match json.json() {
        Map(_) => "object",
        List(_) => "array",
        Text(_) => "string",
        Digits(_) => "number",
        Bool(_) => "bool",
        _ => "null",
    }
}

/// A negative position counts from the end.
fn at_path(document: &Value, path: &str) -> Evaluated {
    assert!(!path.contains('"'), "a quoted key in the path {path}");
    let root = if let Text(text) = document { parse(text).ok_or(BUILTIN_FAILED)? } else { document.clone() };
    let mut steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
    let found = steps.try_fold(&root, |json, step| match json.json() {
        Map(members) => lookup(members, &Text(step.to_owned())),
        List(items) => {
            let position: i64 = step.parse().ok()?;
            item_at(items, if position < 0 { position + items.len() as i64 } else { position })
        }
        _ => None,
    });
    found.cloned().ok_or(BUILTIN_FAILED)
}
