//! Builtins that render, measure, search and cut texts. Positions count code points.

use super::super::interpreter::{Evaluated, Stop};
use super::super::operators::{NO_ANSWER, OUT_OF_RANGE, item_at};
use super::super::value::Value::{self, *};
use super::{clamp, position_or_minus_one};

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("to_text", [value]) => Text(value.to_string()),
        ("format", [Text(template), values @ ..]) => Text(format(template, values)?),
        ("length", [Text(text)]) => Value::count(text.chars().count()),
        ("code_at", [Text(text), Int(position)]) => {
            Int(u32::from(*item_at(&chars(text), *position).ok_or(OUT_OF_RANGE)?).into())
        }
        ("from_code", [Int(code)]) => {
            Text(u32::try_from(*code).ok().and_then(char::from_u32).ok_or(NO_ANSWER)?.into())
        }
        ("chars", [Text(text)]) => Value::texts(text.chars()),
        ("substring", [Text(text), Int(start), Int(end)]) => {
            let length = text.chars().count();
            Text(text.chars().take(clamp(*end, length)).skip(clamp(*start, length)).collect())
        }
        ("upper", [Text(text)]) => Text(text.to_uppercase()),
        ("lower", [Text(text)]) => Text(text.to_lowercase()),
        ("repeat", [Text(text), Int(times)]) => Text(text.repeat(clamp(*times, usize::MAX))),
        ("pad_left", [value, Int(width), fill @ ..]) => {
            Text(format!("{}{value}", padding(value, *width, fill)))
        }
        ("pad_right", [value, Int(width), fill @ ..]) => {
            Text(format!("{value}{}", padding(value, *width, fill)))
        }
        ("contains", [Text(text), Text(part)]) => Bool(text.contains(part)),
        ("find", [Text(text), Text(part)]) => find(text, part, 0),
        ("find", [Text(text), Text(part), Int(start)]) => find(text, part, *start),
        ("starts_with", [Text(text), Text(part)]) => Bool(text.starts_with(part)),
        ("ends_with", [Text(text), Text(part)]) => Bool(text.ends_with(part)),
        ("strip_prefix", [Text(text), Text(part)]) => {
            Text(text.strip_prefix(part).unwrap_or(text).to_owned())
        }
        ("strip_suffix", [Text(text), Text(part)]) => {
            Text(text.strip_suffix(part).unwrap_or(text).to_owned())
        }
        ("split_once", [Text(text), Text(separator)]) => match text.split_once(separator) {
            Some((before, after)) => Tuple(vec![Text(before.to_owned()), Text(after.to_owned())]),
            None => Absent,
        },
        ("replace", [Text(text), Text(old), _]) if old.is_empty() => Text(text.clone()),
        ("replace", [Text(text), Text(old), Text(new)]) => Text(text.replace(old, new)),
        ("split", [_, Text(separator)]) if separator.is_empty() => return Err(NO_ANSWER),
        ("split", [Text(text), Text(separator)]) => Value::texts(text.split(separator)),
        ("lines", [Text(text)]) => Value::texts(text.lines()),
        ("words", [Text(text)]) => Value::texts(text.split_whitespace()),
        ("trim" | "trim_start" | "trim_end", [Text(text), characters @ ..]) => {
            let goes =
                |c: char| characters.first().map_or(c.is_whitespace(), |listed| listed.text().contains(c));
            let text = if name == "trim_end" { text } else { text.trim_start_matches(goes) };
            Text(if name == "trim_start" { text } else { text.trim_end_matches(goes) }.to_owned())
        }
        ("join", [List(items), Text(separator)] | [Text(separator), List(items)]) => {
            Text(items.iter().map(Value::to_string).collect::<Vec<_>>().join(separator))
        }
        _ => return Ok(None),
    }))
}

fn chars(text: &str) -> Vec<char> {
    text.chars().collect()
}

fn format(template: &str, values: &[Value]) -> Evaluated<String> {
    if template.matches("{}").count() != values.len() {
        return Err(Stop::Error("E406"));
    }
    let mut pieces = template.split("{}");
    let mut text = pieces.next().unwrap().to_owned();
    for (value, piece) in values.iter().zip(pieces) {
        text += &format!("{value}{piece}");
    }
    Ok(text)
}

fn padding(value: &Value, width: i64, fill: &[Value]) -> String {
    let fill = fill.first().map_or(" ", Value::text);
    assert!(fill.chars().count() == 1, "a fill of {fill:?}");
    fill.repeat(clamp(width, usize::MAX).saturating_sub(value.to_string().chars().count()))
}

fn find(text: &str, part: &str, start: i64) -> Value {
    let (text, part) = (chars(text), chars(part));
    position_or_minus_one((clamp(start, usize::MAX)..=text.len()).find(|&at| text[at..].starts_with(&part)))
}
