//! JSON as `json_of` spells it.

use std::borrow::Cow;
use std::fmt::Write;

use super::document::{Document, Kind, Node};
use super::parse::plain_length;
use crate::pure::number::shortest;

/// Each character, and the letter that stands for it after a backslash.
pub const SHORT_ESCAPES: [(char, char); 7] =
    [('"', '"'), ('\\', '\\'), ('\n', 'n'), ('\r', 'r'), ('\t', 't'), ('\x08', 'b'), ('\x0c', 'f')];

pub fn string(text: &str) -> String {
    let mut json = String::with_capacity(text.len() + 2);
    push_string(&mut json, text);
    json
}

fn push_string(json: &mut String, mut text: &str) {
    json.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_length(text.as_bytes()));
        json.push_str(plain);
        let Some(special) = rest.chars().next() else { return json.push('"') };
        match SHORT_ESCAPES.iter().find(|&&(known, _)| known == special) {
            Some(&(_, letter)) => json.extend(['\\', letter]),
            None => _ = write!(json, "\\u{:04x}", special as u32),
        }
        text = &rest[1..];
    }
}

/// An integer keeps its digits, however many. Any other number is read and written again.
pub fn number(source: &str, float: fn(f64) -> String) -> Cow<'_, str> {
    match source {
        "-0" => "0".into(),
        _ if source.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()) => source.into(),
        _ => float(source.parse().unwrap_or(f64::NAN)).into(),
    }
}

fn float(value: f64) -> String {
    match value {
        f64::INFINITY => "Infinity".to_owned(),
        f64::NEG_INFINITY => "-Infinity".to_owned(),
        _ if value.is_nan() => "NaN".to_owned(),
        _ => shortest(value),
    }
}

pub fn compact(document: &Document, node: Node) -> String {
    let mut writer = Writer {
        document,
        json: String::with_capacity(document.source(node).len()),
        is_indented: false,
        room: usize::MAX,
    };
    writer.value(node, 0);
    writer.json
}

/// `None` if it would be longer than `room`: indentation grows with the depth.
pub fn pretty(document: &Document, room: usize) -> Option<String> {
    let mut writer = Writer { document, json: String::new(), is_indented: true, room };
    writer.value(0, 0).map(|()| writer.json)
}

struct Writer<'d> {
    document: &'d Document,
    json: String,
    is_indented: bool,
    room: usize,
}

impl Writer<'_> {
    fn value(&mut self, node: Node, depth: usize) -> Option<()> {
        let document = self.document;
        match document.kind(node) {
            Kind::String => push_string(&mut self.json, &document.string(node)),
            Kind::Number if !self.is_indented => self.json += &number(document.source(node), float),
            Kind::Array => {
                self.container(['[', ']'], document.children(node).map(|item| (None, item)), depth)?
            }
            Kind::Object => self.container(
                ['{', '}'],
                document.entries(node).into_iter().map(|(key, value)| (Some(key), value)),
                depth,
            )?,
            _ => self.json += document.source(node),
        }
        (self.json.len() <= self.room).then_some(())
    }

    fn container<'k>(
        &mut self,
        [open, close]: [char; 2],
        entries: impl Iterator<Item = (Option<Cow<'k, str>>, Node)>,
        depth: usize,
    ) -> Option<()> {
        self.json.push(open);
        let mut is_empty = true;
        for (key, value) in entries {
            if !std::mem::take(&mut is_empty) {
                self.json += if self.is_indented { "," } else { ", " };
            }
            self.new_line(depth + 1);
            if let Some(key) = key {
                push_string(&mut self.json, &key);
                self.json += ": ";
            }
            self.value(value, depth + 1)?;
        }
        if !is_empty {
            self.new_line(depth);
        }
        self.json.push(close);
        Some(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.is_indented {
            self.json.push('\n');
            self.json.extend(std::iter::repeat_n("  ", depth));
        }
    }
}

/// The TOML parser bounds the depth. Dates and times become strings.
pub fn toml(value: &toml::Value) -> String {
    use toml::Value;
    match value {
        Value::String(text) => string(text),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => float(*number),
        Value::Boolean(truth) => truth.to_string(),
        Value::Datetime(time) => string(&time.to_string()),
        Value::Array(items) => format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(", ")),
        Value::Table(table) => format!(
            "{{{}}}",
            table
                .iter()
                .map(|(key, value)| format!("{}: {}", string(key), toml(value)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
    }
}
