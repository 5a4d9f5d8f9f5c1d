//! Arithmetic, comparisons and fields. Ints are computed in 128 bits, and then must fit in 64.

use std::cmp::Ordering;

use super::interpreter::{Evaluated, Stop};
use super::value::Value::{self, *};
use super::value::{distinct, insert, order};

pub const ZERO_DIVISOR: Stop = Stop::Error("E403");
pub const OVERFLOW: Stop = Stop::Error("E407");
pub const OUT_OF_RANGE: Stop = Stop::Error("E602");
/// The error of what cannot fail, for an operand that it has no answer for.
pub const NO_ANSWER: Stop = Stop::Error("E609");
pub const BUILTIN_FAILED: Stop = Stop::CallFailed(BuiltinReason);

pub fn binary(operator: &str, left: &Value, right: &Value) -> Evaluated {
    Ok(match (operator, left, right) {
        ("in", Text(part), Text(text)) => Bool(text.contains(part)),
        ("in", _, _) => Bool(right.items().contains(left)),
        // The Int is a literal that stands for a Float.
        (_, Int(a), Float(_)) => binary(operator, &Float(*a as f64), right)?,
        (_, Float(_), Int(b)) => binary(operator, left, &Float(*b as f64))?,
        ("==", _, _) => Bool(left == right),
        ("!=", _, _) => Bool(left != right),
        ("<", _, _) => Bool(order(left, right).is_some_and(Ordering::is_lt)),
        ("<=", _, _) => Bool(order(left, right).is_some_and(Ordering::is_le)),
        (">", _, _) => Bool(order(left, right).is_some_and(Ordering::is_gt)),
        (">=", _, _) => Bool(order(left, right).is_some_and(Ordering::is_ge)),
        ("+", Text(_), _) | ("+", _, Text(_)) => Text(format!("{left}{right}")),
        ("+", Bytes(a), Bytes(b)) => Bytes([&a[..], b].concat()),
        ("+", List(a), List(b)) => List([&a[..], b].concat()),
        ("*", List(items), Int(times)) => List((0..*times).flat_map(|_| items.clone()).collect()),
        ("*", Text(text), Int(times)) => Text((0..*times).map(|_| text.as_str()).collect()),
        ("|", Map(a), Map(b)) => {
            let mut merged = a.clone();
            for (key, value) in b {
                insert(&mut merged, key.clone(), value.clone());
            }
            Map(merged)
        }
        ("|", Set(a), Set(b)) => Set(distinct(a.iter().chain(b))),
        ("&", Set(a), Set(b)) => Set(distinct(a.iter().filter(|item| b.contains(item)))),
        ("-", Set(a), Set(b)) => Set(distinct(a.iter().filter(|item| !b.contains(item)))),
        (_, Int(a), Int(b)) => Int(int_arithmetic(operator, *a, *b)?),
        (_, Float(a), Float(b)) => Float(float_arithmetic(operator, *a, *b)?),
        ("+" | "-", Money(a, currency), Money(b, _))
        | ("*", Money(a, currency), Int(b))
        | ("*", Int(a), Money(b, currency)) => Money(int_arithmetic(operator, *a, *b)?, currency.clone()),
        _ => panic!("{left:?} {operator} {right:?}"),
    })
}

pub fn negate(operand: &Value) -> Evaluated {
    match operand {
        Float(number) => Ok(Float(-number)),
        _ => binary("*", operand, &Int(-1)),
    }
}

/// A record's field, or a tuple's part by its number.
pub fn field<'a>(holder: &'a Value, name: &str) -> Option<&'a Value> {
    match holder {
        Record { fields, .. } => fields.iter().find(|field| field.name == name).map(|field| &field.value),
        Tuple(parts) => parts.get(name.parse::<usize>().ok()?),
        _ => None,
    }
}

pub fn item_at<T>(items: &[T], position: i64) -> Option<&T> {
    items.get(usize::try_from(position).ok()?)
}

pub fn int_arithmetic(operator: &str, a: i64, b: i64) -> Evaluated<i64> {
    let (a, b) = (i128::from(a), i128::from(b));
    fit(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" | "%" if b == 0 => return Err(ZERO_DIVISOR),
        "/" => floor_quotient(a, b),
        "%" => a - b * floor_quotient(a, b),
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" | ">>" if b < 0 => return Err(NO_ANSWER),
        // A longer shift has the same outcome.
        "<<" => a << b.min(64),
        ">>" => a >> b.min(64),
        _ => panic!("`{operator}` on Ints"),
    })
}

pub fn fit(number: i128) -> Evaluated<i64> {
    number.try_into().or(Err(OVERFLOW))
}

/// Euclidean division rounds down when the divisor is positive.
fn floor_quotient(a: i128, b: i128) -> i128 {
    if b > 0 { a.div_euclid(b) } else { (-a).div_euclid(-b) }
}

fn float_arithmetic(operator: &str, a: f64, b: f64) -> Evaluated<f64> {
    Ok(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" | "%" if b == 0.0 => return Err(ZERO_DIVISOR),
        "/" => a / b,
        // Rust's remainder has the sign of the dividend, and the language's that of the divisor.
        "%" if a % b == 0.0 => 0.0_f64.copysign(b),
        "%" if (a < 0.0) != (b < 0.0) => a % b + b,
        "%" => a % b,
        _ => panic!("`{operator}` on Floats"),
    })
}
