//! Reads a tool call's arguments leniently: clients may send a list as one string or as JSON in a string, and a
//! number in quotes.

use anyhow::{Result, bail};
use serde_json::{Map, Value};

/// Gives each argument its declared type, or says which one cannot have it.
pub fn normalise(arguments: &mut Map<String, Value>) -> Result<()> {
    arguments.retain(|_, value| !value.is_null());
    for (name, value) in arguments {
        let parsed = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let (wanted, fitted) = match name.as_str() {
            "allow" | "args" => {
                ("a list of texts", texts(parsed.filter(Value::is_array).unwrap_or(value.take())))
            }
            "timeout" => ("a number", Some(parsed.unwrap_or(value.take())).filter(Value::is_number)),
            "max_memory_mb" => {
                let number = parsed.unwrap_or(value.take()).as_f64().filter(|number| number.fract() == 0.0);
                ("a whole number", number.map(|number| Value::from(number as u64)))
            }
            "source" | "module" | "path" | "stdin" => ("a text", Some(value.take()).filter(Value::is_string)),
            _ => continue,
        };
        let Some(fitted) = fitted else { bail!("`{name}` must be {wanted}") };
        *value = fitted;
    }
    Ok(())
}

fn texts(value: Value) -> Option<Value> {
    let text = |item: Value| match item {
        Value::String(_) => Some(item),
        Value::Number(_) | Value::Bool(_) => Some(item.to_string().into()),
        _ => None,
    };
    match value {
        Value::Array(items) => items.into_iter().map(text).collect(),
        Value::String(one) if one.is_empty() => Some(Value::Array(Vec::new())),
        one => Some(vec![text(one)?].into()),
    }
}
