//! Indexes and slices, where only a position that is written with `-` counts from the end.

use std::ops::Range;

use super::interpreter::{Evaluated, Frame, Interpreter};
use super::operators::{BUILTIN_FAILED, OUT_OF_RANGE};
use super::syntax::Expression;
use super::value::Value::{self, *};
use super::value::lookup;

/// What is between square brackets.
pub struct Key {
    pub value: Value,
    has_minus: bool,
}

impl Interpreter<'_> {
    pub fn key(&mut self, written: &Expression, frame: &mut Frame) -> Evaluated<Key> {
        Ok(Key { value: self.evaluate(written, frame)?, has_minus: starts_with_minus(written) })
    }
}

fn starts_with_minus(expression: &Expression) -> bool {
    match expression {
        Expression::Binary(_, left, _) => starts_with_minus(left),
        other => matches!(other, Expression::Negate(_) | Expression::Int(..0)),
    }
}

impl Key {
    /// An argument of `get`, which never counts from the end.
    pub fn plain(value: &Value) -> Key {
        Key { value: value.clone(), has_minus: false }
    }

    /// `None` if it is before the start, or no number.
    pub fn position(&self, length: usize) -> Option<usize> {
        match self.value {
            Int(back @ ..0) if self.has_minus => length.checked_sub(back.unsigned_abs() as usize),
            Int(position) => position.try_into().ok(),
            _ => None,
        }
    }

    fn item<'a, T>(&self, items: &'a [T]) -> Evaluated<&'a T> {
        self.position(items.len()).and_then(|position| items.get(position)).ok_or(OUT_OF_RANGE)
    }

    /// As the bound of a slice, which is held within the length.
    fn bound(&self, length: usize) -> Evaluated<usize> {
        let position = self.position(length).or(self.has_minus.then_some(0));
        Ok(position.ok_or(OUT_OF_RANGE)?.min(length))
    }
}

pub fn index(container: &Value, key: &Key) -> Evaluated {
    match container {
        List(items) => key.item(items).cloned(),
        Text(text) => Ok(Text(key.item(&text.chars().collect::<Vec<_>>())?.to_string())),
        Bytes(bytes) => Ok(Int((*key.item(bytes)?).into())),
        Map(entries) => lookup(entries, &key.value).cloned().ok_or(BUILTIN_FAILED),
        Json(inner) => match (&**inner, &key.value) {
            (List(_), Int(_)) | (Map(_), Text(_)) => index(inner, key).or(Err(BUILTIN_FAILED)),
            _ => Err(BUILTIN_FAILED),
        },
        _ => panic!("an index into {container:?}"),
    }
}

pub fn slice(container: &Value, start: Option<Key>, end: Option<Key>) -> Evaluated {
    let range = |length| -> Evaluated<Range<usize>> {
        let start = start.map_or(Ok(0), |start| start.bound(length))?;
        Ok(start..end.map_or(Ok(length), |end| end.bound(length))?.max(start))
    };
    Ok(match container {
        List(items) => List(items[range(items.len())?].to_vec()),
        Bytes(bytes) => Bytes(bytes[range(bytes.len())?].to_vec()),
        Text(text) => {
            let chars: Vec<_> = text.chars().collect();
            Text(chars[range(chars.len())?].iter().collect())
        }
        _ => panic!("a slice of {container:?}"),
    })
}
