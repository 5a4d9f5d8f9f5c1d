//! Builtins on amounts of money.

use regex::Regex;

use super::super::display::decimals;
use super::super::interpreter::Evaluated;
use super::super::operators::{BUILTIN_FAILED, ZERO_DIVISOR, fit, int_arithmetic};
use super::super::value::Value::{self, *};
use super::BROKEN_REQUIRES;

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("money", [Int(units), Text(currency)]) | ("with_units", [Money(_, currency), Int(units)]) => {
            Money(*units, currency.clone())
        }
        ("units_of", [List(amounts)]) => {
            Int(amounts.iter().try_fold(0, |sum, amount| int_arithmetic("+", sum, units(amount)))?)
        }
        ("units_of", [amount]) => Int(units(amount)),
        ("text_of", [amount @ Money(..)]) => Text(amount.to_string()),
        ("percent_of", [Money(units, currency), Int(numerator), Int(denominator), Text(rounding)]) => {
            let product = i128::from(*units) * i128::from(*numerator);
            Money(divide(product, (*denominator).into(), rounding)?, currency.clone())
        }
        ("divide_or_fail", [Money(units, currency), Int(divisor), Text(rounding)]) => {
            let quotient = divide((*units).into(), (*divisor).into(), rounding);
            Money(quotient.or(Err(BUILTIN_FAILED))?, currency.clone())
        }
        ("parse_money", [Text(text), Text(currency)]) => {
            Money(parse(text.trim(), currency).ok_or(BUILTIN_FAILED)?, currency.clone())
        }
        ("money.split", [_, Int(..=0)]) => return Err(BROKEN_REQUIRES),
        ("money.split", [Money(units, currency), Int(ways)]) => {
            let share = |at| units / ways + if at < (units % ways).abs() { units.signum() } else { 0 };
            List((0..*ways).map(|at| Money(share(at), currency.clone())).collect())
        }
        ("money.not_negative", [amount]) => Bool(units(amount) >= 0),
        ("money.not_positive", [amount]) => Bool(units(amount) <= 0),
        _ => return Ok(None),
    }))
}

fn units(amount: &Value) -> i64 {
    let Money(units, _) = amount else { panic!("{amount:?} as Money") };
    *units
}

/// Every rounding is symmetric about zero, so it rounds the magnitude and then restores the sign.
fn divide(dividend: i128, divisor: i128, rounding: &str) -> Evaluated<i64> {
    if divisor == 0 {
        return Err(ZERO_DIVISOR);
    }
    let sign = dividend.signum() * divisor.signum();
    let (dividend, divisor) = (dividend.abs(), divisor.abs());
    let (quotient, twice_remainder) = (dividend / divisor, 2 * (dividend % divisor));
    let rounds_up = match rounding {
        "down" => false,
        "half_up" => twice_remainder >= divisor,
        "half_even" => twice_remainder > divisor || (twice_remainder == divisor && quotient % 2 == 1),
        _ => panic!("the rounding {rounding:?}"),
    };
    fit(sign * (quotient + i128::from(rounds_up)))
}

fn parse(text: &str, currency: &str) -> Option<i64> {
    let shape = Regex::new(&format!(r"^(?:{currency} *)?(-?[0-9]+)(?:\.([0-9]+))?$")).unwrap();
    let parts = shape.captures(text)?;
    let fraction = parts.get(2).map_or("", |fraction| fraction.as_str());
    let zeros = "0".repeat(decimals(currency).checked_sub(fraction.len())?);
    format!("{}{fraction}{zeros}", &parts[1]).parse().ok()
}
