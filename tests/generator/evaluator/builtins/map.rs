//! Builtins on maps.

use super::super::interpreter::Evaluated;
use super::super::value::Value::{self, *};
use super::super::value::{insert, lookup};

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("length", [Map(entries)]) => Value::count(entries.len()),
        ("get_or", [Map(entries), key, fallback]) => lookup(entries, key).unwrap_or(fallback).clone(),
        ("has", [Map(entries), key]) => Bool(lookup(entries, key).is_some()),
        ("put", [Map(entries), key, value]) => {
            let mut entries = entries.clone();
            insert(&mut entries, key.clone(), value.clone());
            Map(entries)
        }
        ("remove", [Map(entries), key]) => {
            Map(entries.iter().filter(|(other, _)| other != key).cloned().collect())
        }
        ("keys", [Map(entries)]) => List(entries.iter().map(|(key, _)| key.clone()).collect()),
        ("values", [Map(entries)]) => List(entries.iter().map(|(_, value)| value.clone()).collect()),
        ("entries", [Map(entries)]) => {
            List(entries.iter().map(|(key, value)| Value::pair(key, value)).collect())
        }
        ("to_map", [List(pairs)]) => {
            let mut entries = Vec::new();
            for pair in pairs {
                insert(&mut entries, pair.parts()[0].clone(), pair.parts()[1].clone());
            }
            Map(entries)
        }
        _ => return Ok(None),
    }))
}
