//! Writes values as JSON, and reads back what it wrote.

use super::value::Value::{self, *};
use super::value::{commas, insert};

pub fn write(value: &Value) -> String {
    match value {
        Float(number) if number.is_nan() => "NaN".to_owned(),
        Float(number) if number.is_infinite() => value.to_string().replace("inf", "Infinity"),
        Int(_) | Float(_) | Bool(_) => value.to_string(),
        Text(text) => quoted(text),
        Money(units, currency) => format!(r#"{{"currency": "{currency}", "units": {units}}}"#),
        List(items) => format!("[{}]", commas(items.iter().map(write))),
        Map(entries) => object(entries),
        Record(_, fields) => object(fields),
        Function(_) | Lambda(..) | Nothing | BuiltinReason => panic!("the JSON of {value:?}"),
    }
}

fn object(entries: &[(impl ToString, Value)]) -> String {
    let member =
        |(key, value): &(_, Value)| format!("{}: {}", quoted(&ToString::to_string(key)), write(value));
    format!("{{{}}}", commas(entries.iter().map(member)))
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

/// An object becomes a map. `serde_json` would refuse `NaN`, and may misread a Float's last digit.
pub fn read(json: &str) -> Value {
    let value = Reader { rest: json }.value();
    assert!(write(&value) == json, "JSON that `json_of` would not write: {json}");
    value
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn value(&mut self) -> Value {
        if self.eat("[") {
            let mut items = Vec::new();
            while !self.eat("]") {
                items.push(self.value());
                self.eat(", ");
            }
            List(items)
        } else if self.eat("{") {
            let mut entries = Vec::new();
            while !self.eat("}") {
                let key = self.value();
                self.eat(": ");
                insert(&mut entries, key, self.value());
                self.eat(", ");
            }
            Map(entries)
        } else if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
            let text = strings.next().unwrap().unwrap();
            self.rest = &self.rest[strings.byte_offset()..];
            Text(text)
        } else {
            let word;
            (word, self.rest) =
                self.rest.split_at(self.rest.find([',', ']', '}']).unwrap_or(self.rest.len()));
            let value = word.parse().map(Int).or(word.parse().map(Float)).or(word.parse().map(Bool));
            value.unwrap_or_else(|_| panic!("`{word}` in JSON"))
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let after = self.rest.strip_prefix(prefix);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }
}
