//! Builtins on lists.

use std::cmp::Ordering;

use super::super::interpreter::Evaluated;
use super::super::operators::{BUILTIN_FAILED, NO_ANSWER, OUT_OF_RANGE, binary, item_at};
use super::super::position::{Key, index};
use super::super::value::Value::{self, *};
use super::super::value::{distinct, sort_order};
use super::{BROKEN_REQUIRES, clamp, position_or_minus_one};

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("length", [List(items)]) => Value::count(items.len()),
        ("get", [container, key]) => index(container, &Key::plain(key))?,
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
        ("concat" | "extend", [List(items), List(more)]) => List(items.iter().chain(more).cloned().collect()),
        ("repeat", [List(items), Int(times)]) => List((0..*times).flat_map(|_| items.clone()).collect()),
        ("copy", [value]) => value.clone(),
        ("reverse", [List(items)]) => List(items.iter().rev().cloned().collect()),
        ("unique", [List(items)]) => List(distinct(items)),
        ("insert", [List(items), Int(position), item]) => match usize::try_from(*position) {
            Ok(position) if position <= items.len() => with_item(items, position, item),
            _ => return Err(OUT_OF_RANGE),
        },
        ("remove_at", [List(items), Int(position)]) => {
            item_at(items, *position).ok_or(OUT_OF_RANGE)?;
            List([&items[..*position as usize], &items[*position as usize + 1..]].concat())
        }
        ("enumerate", [List(items), start @ ..]) => {
            let positions = start.first().map_or(0, Value::int)..;
            List(items.iter().zip(positions).map(|(item, at)| Value::pair(&Int(at), item)).collect())
        }
        ("zip", [List(a), List(b)]) => List(a.iter().zip(b).map(|(a, b)| Value::pair(a, b)).collect()),
        ("chunks", [_, Int(..=0)]) => return Err(NO_ANSWER),
        ("chunks", [List(items), Int(size)]) => {
            List(items.chunks(*size as usize).map(|chunk| List(chunk.to_vec())).collect())
        }
        ("index_of", [List(items), sought]) => {
            position_or_minus_one(items.iter().position(|item| item == sought))
        }
        ("contains_item", [List(items), sought]) => Bool(items.contains(sought)),
        ("range_list", [Int(start), Int(end)]) => List((*start..*end).map(Int).collect()),
        ("range_list", [Int(start), Int(end), Int(step)]) if *step != 0 => {
            let numbers = (0..).map(|turn| start + turn * step);
            List(numbers.take_while(|number| end.cmp(number) == step.cmp(&0)).map(Int).collect())
        }
        // Only the type says whether the sum of no numbers is `0` or `0.0`.
        ("sum_of", [List(numbers)]) if let [first, rest @ ..] = &numbers[..] => {
            rest.iter().try_fold(first.clone(), |sum, number| binary("+", &sum, number))?
        }
        ("max_of", [List(items)]) => extreme(items, Ordering::Greater)?,
        ("min_of", [List(items)]) => extreme(items, Ordering::Less)?,
        ("mean" | "median", [List(numbers)]) if numbers.is_empty() => return Err(BROKEN_REQUIRES),
        ("mean", [List(numbers)]) => mean(numbers),
        ("median", [List(numbers)]) => mean(&sorted(numbers)[(numbers.len() - 1) / 2..=numbers.len() / 2]),
        ("sort", [List(items)]) => List(sorted(items)),
        ("is_sorted", [List(numbers)]) => Bool(numbers.iter().map(Value::int).is_sorted()),
        ("insert_sorted", [List(numbers), number]) => {
            let not_less = numbers.iter().position(|other| other.int() >= number.int());
            with_item(numbers, not_less.unwrap_or(numbers.len()), number)
        }
        _ => return Ok(None),
    }))
}

pub fn sorted(items: &[Value]) -> Vec<Value> {
    sorted_by_keys(items, items)
}

/// Ascending and stable.
pub fn sorted_by_keys(items: &[Value], keys: &[Value]) -> Vec<Value> {
    let mut pairs: Vec<_> = keys.iter().zip(items).collect();
    pairs.sort_by(|(a, _), (b, _)| sort_order(a, b));
    pairs.into_iter().map(|(_, item)| item.clone()).collect()
}

/// The first item that no other lies beyond, or NaN if any is.
fn extreme(items: &[Value], beyond: Ordering) -> Evaluated {
    let nan = items.iter().find(|item| matches!(item, Float(number) if number.is_nan()));
    let best = items.iter().reduce(|best, item| if sort_order(item, best) == beyond { item } else { best });
    nan.or(best).cloned().ok_or(BROKEN_REQUIRES)
}

fn mean(numbers: &[Value]) -> Value {
    let float = |number: &Value| if let Float(number) = number { *number } else { number.int() as f64 };
    Float(numbers.iter().map(float).sum::<f64>() / numbers.len() as f64)
}

fn with_item(items: &[Value], position: usize, item: &Value) -> Value {
    let mut items = items.to_vec();
    items.insert(position, item.clone());
    List(items)
}

fn unsigned(position: i64) -> Evaluated<usize> {
    position.try_into().or(Err(BUILTIN_FAILED))
}
