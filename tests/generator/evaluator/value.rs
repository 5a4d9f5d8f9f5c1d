//! Values, with how they compare and how `print` shows them.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::syntax::Function;

pub type Variables = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub enum Value {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(String),
    /// Minor units, and a currency.
    Money(i64, String),
    List(Vec<Value>),
    /// In the order of insertion.
    Map(Vec<(Value, Value)>),
    /// Its fields are in the order of the declaration.
    Record(String, Vec<(String, Value)>),
    /// A function of the program, by its name.
    Function(String),
    /// With copies of what it captured.
    Lambda(Box<Function>, Variables),
    /// The result of a function that has none.
    Nothing,
    /// The reason why a builtin failed. The manual does not word those, so nothing can read it.
    BuiltinReason,
}

use Value::*;

impl Value {
    pub fn int(&self) -> i64 {
        let Int(number) = self else { panic!("{self:?} as an Int") };
        *number
    }

    pub fn bool(&self) -> bool {
        let Bool(truth) = self else { panic!("{self:?} as a Bool") };
        *truth
    }

    pub fn text(&self) -> &str {
        let Text(text) = self else { panic!("{self:?} as a Text") };
        text
    }

    pub fn count(count: usize) -> Value {
        Int(count.try_into().unwrap())
    }

    pub fn texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Value {
        List(texts.into_iter().map(|text| Text(text.into())).collect())
    }
}

pub fn lookup<'a, K: PartialEq>(entries: &'a [(K, Value)], key: &K) -> Option<&'a Value> {
    entries.iter().find(|(candidate, _)| candidate == key).map(|(_, value)| value)
}

/// A new key goes last, and an old one keeps its place.
pub fn insert(entries: &mut Vec<(Value, Value)>, key: Value, value: Value) {
    match entries.iter_mut().find(|(candidate, _)| *candidate == key) {
        Some(entry) => entry.1 = value,
        None => entries.push((key, value)),
    }
}

/// The language's `==`.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Bool(a), Bool(b)) => a == b,
            (List(a), List(b)) => a == b,
            (Map(a), Map(b)) => {
                a.len() == b.len() && a.iter().all(|(key, value)| lookup(b, key) == Some(value))
            }
            (Record(_, a), Record(_, b)) => a == b,
            (Function(a), Function(b)) => a == b,
            (Function(_), Lambda(..)) | (Lambda(..), Function(_)) => false,
            _ => order(self, other) == Some(Ordering::Equal),
        }
    }
}

/// The order of `<`. A NaN has none.
pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Int(a), Int(b)) | (Money(a, _), Money(b, _)) => a.partial_cmp(b),
        (Float(a), Float(b)) => a.partial_cmp(b),
        (Text(a), Text(b)) => a.chars().partial_cmp(b.chars()),
        _ => panic!("a comparison of {a:?} with {b:?}"),
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Int(number) => write!(f, "{number}"),
            Float(number) => write!(f, "{}", float_text(*number)),
            Bool(truth) => write!(f, "{truth}"),
            Text(text) => write!(f, "{text}"),
            Money(units, currency) => write!(f, "{currency} {}", decimal_text(*units, decimals(currency))),
            List(items) => write!(f, "[{}]", commas(items.iter().map(Value::to_string))),
            Map(entries) => write!(f, "{{{}}}", entries_text(entries)),
            Record(name, fields) => write!(f, "{name}({})", entries_text(fields)),
            Function(name) => write!(f, "fn {name}"),
            Lambda(..) | Nothing | BuiltinReason => panic!("the text of {self:?}"),
        }
    }
}

pub fn commas(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

fn entries_text(entries: &[(impl Display, Value)]) -> String {
    commas(entries.iter().map(|(key, value)| format!("{key}: {value}")))
}

/// The shortest digits that read back as the number. An exponent has a sign and at least two digits.
fn float_text(number: f64) -> String {
    // Like the language, `{:?}` has an exponent only outside 1e-4 to 1e16.
    let shortest = format!("{number:?}").to_lowercase();
    // It breaks a tie in the last digit upward. The language goes to the even one, as a fixed precision does.
    let places = shortest.chars().skip_while(|c| *c != '.').skip(1).take_while(char::is_ascii_digit).count();
    let nearest =
        if shortest.contains('e') { format!("{number:.places$e}") } else { format!("{number:.places$}") };
    let text = if nearest.parse() == Ok(number) { nearest } else { shortest };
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
