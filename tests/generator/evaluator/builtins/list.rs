//! Builtins on lists.

use std::cmp::Ordering;

use super::super::interpreter::Evaluated;
use super::super::operators::{BUILTIN_FAILED, binary, index, item_at};
use super::super::value::Value::{self, *};
use super::super::value::order;
use super::{BROKEN_REQUIRES, clamp, position_or_minus_one};

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("length", [List(items)]) => Value::count(items.len()),
        ("get", [list @ List(_), position]) => index(list, position)?,
        ("get_or", [List(items), Int(position), fallback]) => {
            item_at(items, *position).unwrap_or(fallback).clone()
        }
        ("first", [List(items)]) => items.first().ok_or(BROKEN_REQUIRES)?.clone(),
        ("last", [List(items)]) => items.last().ok_or(BROKEN_REQUIRES)?.clone(),
        ("push", [List(items), item]) => with_item(items, items.len(), item),
        ("pop", [List(items)]) => List(items.split_last().ok_or(BUILTIN_FAILED)?.1.to_vec()),
        ("set_at", [List(items), Int(position), item]) => {
            let mut items = items.clone();
            *items.get_mut(unsigned(*position)?).ok_or(BUILTIN_FAILED)? = item.clone();
            List(items)
        }
        ("slice", [List(items), Int(start), Int(end)]) => {
            List(items.get(unsigned(*start)?..unsigned(*end)?).ok_or(BUILTIN_FAILED)?.to_vec())
        }
        ("take", [List(items), Int(most)]) => List(items[..clamp(*most, items.len())].to_vec()),
        ("skip", [List(items), Int(skipped)]) => List(items[clamp(*skipped, items.len())..].to_vec()),
        ("concat", [List(items), List(more)]) => List(items.iter().chain(more).cloned().collect()),
        ("repeat", [List(items), Int(times)]) => List((0..*times).flat_map(|_| items.clone()).collect()),
        ("copy", [value]) => value.clone(),
        ("reverse", [List(items)]) => List(items.iter().rev().cloned().collect()),
        ("unique", [List(items)]) => {
            let firsts = (0..items.len()).filter(|&at| !items[..at].contains(&items[at]));
            List(firsts.map(|at| items[at].clone()).collect())
        }
        ("index_of", [List(items), sought]) => {
            position_or_minus_one(items.iter().position(|item| item == sought))
        }
        ("contains_item", [List(items), sought]) => Bool(items.contains(sought)),
        ("range_list", [Int(start), Int(end)]) => List((*start..*end).map(Int).collect()),
        // Only the type says whether the sum of no numbers is `0` or `0.0`.
        ("sum_of", [List(numbers)]) if let [first, rest @ ..] = &numbers[..] => {
            rest.iter().try_fold(first.clone(), |sum, number| binary("+", &sum, number))?
        }
        ("max_of", [List(numbers)]) => Int(numbers.iter().map(Value::int).max().ok_or(BROKEN_REQUIRES)?),
        ("min_of", [List(numbers)]) => Int(numbers.iter().map(Value::int).min().ok_or(BROKEN_REQUIRES)?),
        ("sort", [List(items)]) => sorted_by_keys(items, items),
        ("is_sorted", [List(numbers)]) => Bool(numbers.iter().map(Value::int).is_sorted()),
        ("insert_sorted", [List(numbers), number]) => {
            let not_less = numbers.iter().position(|other| other.int() >= number.int());
            with_item(numbers, not_less.unwrap_or(numbers.len()), number)
        }
        _ => return Ok(None),
    }))
}

/// Ascending and stable, with NaN last.
pub fn sorted_by_keys(items: &[Value], keys: &[Value]) -> Value {
    let is_nan = |key: &Value| matches!(key, Float(number) if number.is_nan());
    let compare = |a: &Value, b: &Value| -> Ordering { order(a, b).unwrap_or(is_nan(a).cmp(&is_nan(b))) };
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    pairs.sort_by(|(a, _), (b, _)| compare(a, b));
    List(pairs.into_iter().map(|(_, item)| item.clone()).collect())
}

fn with_item(items: &[Value], position: usize, item: &Value) -> Value {
    let mut items = items.to_vec();
    items.insert(position, item.clone());
    List(items)
}

fn unsigned(position: i64) -> Evaluated<usize> {
    position.try_into().or(Err(BUILTIN_FAILED))
}
