//! Builtins on sets and heaps.

use super::super::interpreter::Evaluated;
use super::super::operators::binary;
use super::super::value::Value::{self, *};
use super::super::value::distinct;
use super::list::sorted;

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("length", [Set(items) | Heap(items)]) => Value::count(items.len()),
        ("to_set", [List(items)]) => Set(distinct(items)),
        ("to_list", [Set(items)]) => List(items.clone()),
        ("sort", [Set(items)]) => List(sorted(items)),
        ("add", [Set(items), item]) => Set(distinct(items.iter().chain([item]))),
        ("remove", [Set(items), item]) => Set(distinct(items.iter().filter(|other| *other != item))),
        ("extend", [Set(items), List(more)]) => Set(distinct(items.iter().chain(more))),
        ("union", [a, b]) => binary("|", a, b)?,
        ("intersection", [a, b]) => binary("&", a, b)?,
        ("difference", [a, b]) => binary("-", a, b)?,
        ("heap", []) => Heap(Vec::new()),
        ("heap", [List(items)]) => Heap(sorted(items)),
        ("push", [Heap(items), item]) => Heap(sorted(&[items, std::slice::from_ref(item)].concat())),
        _ => return Ok(None),
    }))
}
