//! JSON. This file turns values into `Json`, and `Json` into text.

mod decode;
mod parse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub use self::parse::parse;
use super::display::commas;
use super::value::Value::{self, *};

/// The value as a `Json`.
pub fn encode(value: &Value) -> Value {
    Json(Box::new(match value {
        Json(_) => return value.clone(),
        Absent | Bool(_) | Text(_) | Digits(_) => value.clone(),
        Int(_) | Float(_) => Digits(value.to_string().replace("nan", "NaN").replace("inf", "Infinity")),
        Bytes(bytes) => Text(STANDARD.encode(bytes)),
        Money(units, currency) => object(&[("currency", Text(currency.clone())), ("units", Int(*units))]),
        List(items) | Set(items) | Heap(items) | Tuple(items) => List(items.iter().map(encode).collect()),
        // A `Json` that is a string shows as its text, and any other as its JSON.
        Map(entries) => {
            Map(entries.iter().map(|(key, value)| (Text(encode(key).to_string()), encode(value))).collect())
        }
        Record { name, rank, fields } => {
            let members: Vec<_> = fields.iter().map(|field| (&field.json_key, field.value.clone())).collect();
            match rank {
                None => object(&members),
                Some(_) if fields.is_empty() => Text(name.clone()),
                Some(_) => object(&[(name, object(&members))]),
            }
        }
        Function(_) | Lambda(..) | Nothing | BuiltinReason => panic!("the JSON of {value:?}"),
    }))
}

fn object(members: &[(impl ToString, Value)]) -> Value {
    Map(members.iter().map(|(key, value)| (Text(key.to_string()), encode(value))).collect())
}

/// A `Json` as one line.
pub fn write(json: &Value) -> String {
    match json.json() {
        Absent => "null".to_owned(),
        Text(text) => quoted(text),
        List(items) => format!("[{}]", commas(items.iter().map(write))),
        Map(members) => {
            let member = |(key, value): &(Value, Value)| format!("{}: {}", quoted(key.text()), write(value));
            format!("{{{}}}", commas(members.iter().map(member)))
        }
        other => other.to_string(),
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}
