//! Finds the literal parts and the fields of an f-string. The lexer needs its end, and the parser its parts.

use std::ops::Range;

/// F-strings and format specs inside one another.
const MAX_DEPTH: u32 = 8;

pub enum Part {
    /// With its escapes still to be read, and its doubled braces already single.
    Literal(Range<usize>),
    /// The expression, and the parts of the format spec.
    Field(Range<usize>, Vec<Part>),
}

/// The parts of the f-string whose `f` is at `start`, and its end. `None` if it is malformed.
pub fn scan(text: &str, start: usize) -> Option<(Vec<Part>, usize)> {
    let mut scanner = Scanner { bytes: text.as_bytes(), at: start };
    Some((scanner.fstring(0)?, scanner.at))
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Scanner<'_> {
    fn fstring(&mut self, depth: u32) -> Option<Vec<Part>> {
        let quote = *self.bytes.get(self.at + 1)?;
        self.at += 2;
        self.parts(quote, quote, depth)
    }

    /// Moves past `close`, which is the quote or the `}` that ends a format spec.
    fn parts(&mut self, close: u8, quote: u8, depth: u32) -> Option<Vec<Part>> {
        let (mut parts, mut start) = (Vec::new(), self.at);
        loop {
            let rest = self.bytes.get(self.at..).filter(|_| depth < MAX_DEPTH)?;
            match *rest {
                [byte, ..] if byte == close => {
                    parts.push(Part::Literal(start..self.at));
                    self.at += 1;
                    return Some(parts);
                }
                [b'{', b'{', ..] | [b'}', b'}', ..] => {
                    parts.push(Part::Literal(start..self.at + 1));
                    self.at += 2;
                    start = self.at;
                }
                [b'{', ..] => {
                    parts.push(Part::Literal(start..self.at));
                    self.at += 1;
                    parts.push(self.field(quote, depth)?);
                    start = self.at;
                }
                [b'\\', b'u', b'{', ..] if quote == b'"' => {
                    self.at += rest.iter().take(12).position(|&byte| byte == b'}')? + 1
                }
                [b'\\', b'"' | b'\\', ..] if quote == b'"' => self.at += 2,
                [b'\n', ..] if quote == b'"' => return None,
                [] | [b'}', ..] => return None,
                [byte, ..] if byte == quote => return None,
                _ => self.at += 1,
            }
        }
    }

    /// Moves past the field's `}`.
    fn field(&mut self, quote: u8, depth: u32) -> Option<Part> {
        let (start, mut brackets) = (self.at, 0u32);
        loop {
            match *self.bytes.get(self.at..)? {
                [end @ (b'}' | b':'), ..] if brackets == 0 => {
                    let expression = start..self.at;
                    self.at += 1;
                    let spec = if end == b':' { self.parts(b'}', quote, depth + 1)? } else { Vec::new() };
                    return Some(Part::Field(expression, spec));
                }
                [b'f', b'"' | b'`', ..] if !self.bytes[self.at - 1].is_ascii_alphanumeric() => {
                    self.fstring(depth + 1)?;
                    continue;
                }
                [inner @ (b'"' | b'\'' | b'`'), ..] => self.skip_to_closing(inner)?,
                [b'(' | b'[' | b'{', ..] => brackets += 1,
                [b')' | b']' | b'}', ..] => brackets = brackets.checked_sub(1)?,
                [] | [b'\n', ..] => return None,
                _ => {}
            }
            self.at += 1;
        }
    }

    fn skip_to_closing(&mut self, quote: u8) -> Option<()> {
        loop {
            self.at += 1;
            match *self.bytes.get(self.at)? {
                byte if byte == quote => return Some(()),
                b'\n' => return None,
                b'\\' if quote != b'`' => self.at += 1,
                _ => {}
            }
        }
    }
}
