//! Builtins on Ints and Floats.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::super::interpreter::Evaluated;
use super::super::operators::{BUILTIN_FAILED, OVERFLOW, binary, fit};
use super::super::value::Value::{self, *};
use super::super::value::order;

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("to_int", [Text(text)]) => Int(parse_int(text.trim()).ok_or(BUILTIN_FAILED)?),
        ("to_float", [Int(number)]) => Float(*number as f64),
        ("parse_float", [Text(text)]) => {
            Float(text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or(BUILTIN_FAILED)?)
        }
        ("fixed", [Float(number), Int(digits @ 0..)]) if number.is_finite() => {
            Text(format!("{number:.*}", *digits as usize))
        }
        ("round", [Float(number)]) => whole(number.round_ties_even())?,
        ("floor", [Float(number)]) => whole(number.floor())?,
        ("ceil", [Float(number)]) => whole(number.ceil())?,
        ("abs", [Int(number)]) => Int(number.checked_abs().ok_or(OVERFLOW)?),
        ("abs", [Float(number)]) => Float(number.abs()),
        ("min", [a, b]) => if order(b, a) == Some(Ordering::Less) { b } else { a }.clone(),
        ("max", [a, b]) => if order(b, a) == Some(Ordering::Greater) { b } else { a }.clone(),
        ("min" | "max", [a, b, c]) => {
            return call(name, &[call(name, &[a.clone(), b.clone()])?.unwrap(), c.clone()]);
        }
        ("ratio", [Int(a), Int(b)]) => binary("/", &Float(*a as f64), &Float(*b as f64))?,
        ("sqrt", [Float(number)]) => Float(number.sqrt()),
        ("pow", [Int(base), Int(exponent)]) if let Ok(exponent) = u32::try_from(*exponent) => {
            Int(base.checked_pow(exponent).ok_or(OVERFLOW)?)
        }
        ("pow", [Float(base), Float(exponent)]) => Float(base.powf(*exponent)),
        ("ln", [Float(number)]) => Float(number.ln()),
        ("exp", [Float(number)]) => Float(number.exp()),
        ("add_or_fail", [a, b]) => binary("+", a, b).or(Err(BUILTIN_FAILED))?,
        ("sub_or_fail", [a, b]) => binary("-", a, b).or(Err(BUILTIN_FAILED))?,
        ("mul_or_fail", [a, b]) => binary("*", a, b).or(Err(BUILTIN_FAILED))?,
        ("div_or_fail", [a, b]) => binary("/", a, b).or(Err(BUILTIN_FAILED))?,
        ("mod_or_fail", [a, b]) => binary("%", a, b).or(Err(BUILTIN_FAILED))?,
        _ => return Ok(None),
    }))
}

fn whole(number: f64) -> Evaluated {
    if number.is_nan() { Err(OVERFLOW) } else { fit(number as i128).map(Int) }
}

/// An optional `-`, and then decimal digits of any script.
fn parse_int(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |digits| ("-", digits));
    let digits: String = digits.chars().map(ascii_digit).collect::<Option<_>>()?;
    format!("{sign}{digits}").parse().ok()
}

/// Unicode lays out each script's digits in a row, from 0 to 9.
fn ascii_digit(digit: char) -> Option<char> {
    static DIGIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d").unwrap());
    let place_in_row = ('\0'..=digit).rev().take_while(|c| DIGIT.is_match(&c.to_string())).count();
    char::from_digit(place_in_row.checked_sub(1)? as u32 % 10, 10)
}
