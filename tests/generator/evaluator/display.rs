//! How `print` shows a value.

use std::fmt::{self, Display};

use super::json;
use super::value::Value::{self, *};

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Int(number) => write!(f, "{number}"),
            Float(number) => write!(f, "{}", float_text(*number)),
            Bool(truth) => write!(f, "{truth}"),
            Text(text) | Digits(text) => write!(f, "{text}"),
            Bytes(bytes) => write!(f, "Bytes({})", hex::encode(bytes)),
            Money(units, currency) => write!(f, "{currency} {}", decimal_text(*units, decimals(currency))),
            List(items) | Heap(items) => write!(f, "[{}]", commas(items)),
            Set(items) => write!(f, "{{{}}}", commas(items)),
            Tuple(items) if let [only] = &items[..] => write!(f, "({only},)"),
            Tuple(items) => write!(f, "({})", commas(items)),
            Map(entries) => {
                write!(f, "{{{}}}", commas(entries.iter().map(|(key, value)| format!("{key}: {value}"))))
            }
            Record { name, rank: Some(_), fields } if fields.is_empty() => write!(f, "{name}"),
            Record { name, fields, .. } => {
                write!(
                    f,
                    "{name}({})",
                    commas(fields.iter().map(|field| format!("{}: {}", field.name, field.value)))
                )
            }
            Absent => write!(f, "none"),
            Json(inner) if let Text(text) = &**inner => write!(f, "{text}"),
            Json(_) => write!(f, "{}", json::write(self)),
            Function(name) => write!(f, "fn {name}"),
            Lambda(..) | Nothing | BuiltinReason => panic!("the text of {self:?}"),
        }
    }
}

pub fn commas(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

/// The shortest digits that read back as the number.
fn float_text(number: f64) -> String {
    // Like the language, `{:?}` has an exponent only outside 1e-4 to 1e16.
    let shortest = format!("{number:?}").to_lowercase();
    // It breaks a tie in the last digit upward. The language goes to the even one, as a fixed precision does.
    let places = shortest.chars().skip_while(|c| *c != '.').skip(1).take_while(char::is_ascii_digit).count();
    let nearest =
        if shortest.contains('e') { format!("{number:.places$e}") } else { format!("{number:.places$}") };
    with_signed_exponent(if nearest.parse() == Ok(number) { nearest } else { shortest })
}

/// An exponent has a sign and at least two digits.
pub fn with_signed_exponent(text: String) -> String {
    match text.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap()),
        None => text,
    }
}

/// How many digits an amount of this currency has after the point.
pub fn decimals(currency: &str) -> usize {
    match currency {
        "JPY" | "KRW" => 0,
        "BHD" | "JOD" | "KWD" | "OMR" => 3,
        _ => 2,
    }
}

fn decimal_text(units: i64, decimals: usize) -> String {
    let mut digits = format!("{:0width$}", units.unsigned_abs(), width = decimals + 1);
    if decimals > 0 {
        digits.insert(digits.len() - decimals, '.');
    }
    if units < 0 { format!("-{digits}") } else { digits }
}
