//! Formats JSON for `json_of`.

use std::borrow::Cow;
use std::fmt::Write;

use toml::de::DeValue;

use super::document::{Document, Kind, Node};
use super::parse::plain_length;
use crate::number::shortest;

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

/// An integer keeps its digits, however many, and so does a number that no Float is. Any other is written anew.
pub fn number(source: &str, float: fn(f64) -> String) -> Cow<'_, str> {
    match source {
        "-0" => "0".into(),
        _ if source.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()) => source.into(),
        _ => match float(source.parse().unwrap_or(f64::NAN)) {
            // Any fifteen digits survive a Float.
            written if source.len() <= 16 && !source.contains(['e', 'E']) => written.into(),
            written if significant_digits(&written).eq(significant_digits(source)) => written.into(),
            _ => source.into(),
        },
    }
}

/// From the first that is not zero to the last.
pub fn significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let digits =
        number.split(['e', 'E']).next().unwrap_or(number).trim_matches(|c| !('1'..='9').contains(&c));
    digits.bytes().filter(u8::is_ascii_digit)
}

fn float(value: f64) -> String {
    match value {
        f64::INFINITY => "Infinity".to_owned(),
        f64::NEG_INFINITY => "-Infinity".to_owned(),
        _ if value.is_nan() => "NaN".to_owned(),
        _ => shortest(value),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// 0 for one line.
    pub indent: usize,
    pub sorts_keys: bool,
    /// With no space after `,` and `:`.
    pub is_tight: bool,
    pub respells_numbers: bool,
}

pub fn one_line(document: &Document, node: Node) -> String {
    laid_out(document, node, Layout { respells_numbers: true, ..Layout::default() }, usize::MAX)
        .unwrap_or_default()
}

/// `None` if it would be longer than `room`: indentation grows with the depth.
pub fn laid_out(document: &Document, node: Node, layout: Layout, room: usize) -> Option<String> {
    let mut writer =
        Writer { document, json: String::with_capacity(document.source(node).len()), layout, room };
    writer.value(node, 0).map(|()| writer.json)
}

struct Writer<'d> {
    document: &'d Document,
    json: String,
    layout: Layout,
    room: usize,
}

impl Writer<'_> {
    fn value(&mut self, node: Node, depth: usize) -> Option<()> {
        let document = self.document;
        match document.kind(node) {
            Kind::String if document.is_text(node) => push_string(&mut self.json, &document.string(node)),
            Kind::Number if self.layout.respells_numbers => {
                self.json += &number(document.source(node), float)
            }
            Kind::Array => {
                self.container(['[', ']'], document.children(node).map(|item| (None, item)), depth)?
            }
            Kind::Object if document.has_text_keys(node) => {
                let mut entries = document.entries(node);
                if self.layout.sorts_keys {
                    entries.sort_keys();
                }
                self.container(['{', '}'], entries.into_iter().map(|(key, value)| (Some(key), value)), depth)?
            }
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
                self.json += if self.layout.indent > 0 || self.layout.is_tight { "," } else { ", " };
            }
            self.new_line(depth + 1);
            if let Some(key) = key {
                push_string(&mut self.json, &key);
                self.json += if self.layout.is_tight { ":" } else { ": " };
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
        if self.layout.indent > 0 {
            self.json.push('\n');
            self.json.extend(std::iter::repeat_n(' ', depth * self.layout.indent));
        }
    }
}

/// The TOML parser bounds the depth. Dates and times become strings. `None` if an integer is too large for TOML.
pub fn toml(value: &DeValue) -> Option<String> {
    Some(match value {
        DeValue::String(text) => string(text),
        DeValue::Integer(whole) => i64::from_str_radix(whole.as_str(), whole.radix()).ok()?.to_string(),
        DeValue::Float(fraction) => number(fraction.as_str().trim_start_matches('+'), float).into_owned(),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Datetime(time) => string(&time.to_string()),
        DeValue::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| toml(item.get_ref())).collect::<Option<Vec<_>>>()?.join(", ")
        ),
        DeValue::Table(table) => {
            let members = table
                .iter()
                .map(|(key, value)| Some(format!("{}: {}", string(key.get_ref()), toml(value.get_ref())?)));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(", "))
        }
    })
}
