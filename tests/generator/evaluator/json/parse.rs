//! Reads text as a `Json`. `serde_json` would refuse `NaN`, and would not keep a number's digits.

use std::sync::LazyLock;

use regex::Regex;

use super::super::value::Value::{self, *};
use super::super::value::insert;

pub fn parse(text: &str) -> Option<Value> {
    let mut reader = Reader { rest: text };
    reader.value().filter(|_| reader.rest.trim_ascii().is_empty())
}

struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    fn value(&mut self) -> Option<Value> {
        Some(Json(Box::new(if self.eat("[") {
            List(self.until("]", Reader::value)?)
        } else if self.eat("{") {
            let mut members = Vec::new();
            for (key, value) in self.until("}", Reader::member)? {
                insert(&mut members, key, value);
            }
            Map(members)
        } else if self.eat("null") {
            Absent
        } else if let Some(truth) = [true, false].into_iter().find(|truth| self.eat(&truth.to_string())) {
            Bool(truth)
        } else {
            self.number().or_else(|| self.string())?
        })))
    }

    fn member(&mut self) -> Option<(Value, Value)> {
        let key = self.string().filter(|_| self.eat(":"))?;
        Some((key, self.value()?))
    }

    fn until<T>(&mut self, close: &str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return None;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn number(&mut self) -> Option<Value> {
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(NaN|-?Infinity|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?)").unwrap()
        });
        let digits;
        (digits, self.rest) = self.rest.split_at(NUMBER.find(self.rest)?.end());
        Some(Digits(digits.to_owned()))
    }

    fn string(&mut self) -> Option<Value> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let text = strings.next()?.ok()?;
        self.rest = &self.rest[strings.byte_offset()..];
        Some(Text(text))
    }

    /// It passes over white space in any case.
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let after = self.rest.strip_prefix(prefix);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }
}
