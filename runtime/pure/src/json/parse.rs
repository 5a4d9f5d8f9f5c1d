//! Parses JSON in one pass, recording only the position of each value.

use super::document::Extent;

const DEEPEST: usize = 2_000;

#[derive(Debug)]
pub enum ParseError {
    Invalid(String),
    TooLarge,
}

/// Every value and key, in the order of the text.
pub fn extents(text: &str, most: usize) -> Result<Vec<Extent>, ParseError> {
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut parser = Parser {
        bytes: text.as_bytes(),
        at: start,
        extents: Vec::with_capacity(most.min(text.len() / 6)),
        most,
    };
    match parser.value(0).and_then(|()| {
        if parser.next_token().is_some() { Err(SyntaxError::Expected("the end")) } else { Ok(()) }
    }) {
        Ok(()) => Ok(parser.extents),
        Err(SyntaxError::TooLarge) => Err(ParseError::TooLarge),
        Err(SyntaxError::TooDeep) => {
            Err(ParseError::Invalid(format!("the JSON is nested more than {DEEPEST} deep")))
        }
        Err(SyntaxError::Expected(what)) => {
            let before = &text[..text.floor_char_boundary(parser.at)];
            let (line, column) = (
                before.split('\n').count(),
                before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
            );
            Err(ParseError::Invalid(format!(
                "the text is not JSON: expected {what} at line {line}, column {column}"
            )))
        }
    }
}

enum SyntaxError {
    Expected(&'static str),
    TooDeep,
    TooLarge,
}

struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    extents: Vec<Extent>,
    most: usize,
}

impl Parser<'_> {
    fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    fn eat(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let is_there = self.peek().is_some_and(is_wanted);
        self.at += usize::from(is_there);
        is_there
    }

    fn next_token(&mut self) -> Option<u8> {
        while self.eat(|byte| matches!(byte, b' ' | b'\n' | b'\t' | b'\r')) {}
        self.peek()
    }

    fn eat_token(&mut self, token: u8) -> bool {
        self.next_token();
        self.eat(|byte| byte == token)
    }

    fn value(&mut self, depth: usize) -> Result<(), SyntaxError> {
        let first = self.next_token();
        let (node, start) = (self.extents.len(), self.at as u32);
        if node >= self.most {
            return Err(SyntaxError::TooLarge);
        }
        self.extents.push(Extent { start, end: start, after: 0 });
        match first {
            Some(b'"') => self.string()?,
            Some(b'{' | b'[') if depth == DEEPEST => return Err(SyntaxError::TooDeep),
            Some(open @ (b'{' | b'[')) => self.container(open == b'{', depth + 1)?,
            _ => {
                self.number().or_else(|| self.word(start as usize)).ok_or(SyntaxError::Expected("a value"))?
            }
        }
        self.extents[node] = Extent { start, end: self.at as u32, after: self.extents.len() as u32 };
        Ok(())
    }

    fn container(&mut self, is_object: bool, depth: usize) -> Result<(), SyntaxError> {
        let close = if is_object { b'}' } else { b']' };
        self.at += 1;
        if self.eat_token(close) {
            return Ok(());
        }
        loop {
            if is_object {
                if self.next_token() != Some(b'"') {
                    return Err(SyntaxError::Expected("a key in double quotes"));
                }
                let start = self.at as u32;
                self.string()?;
                self.extents.push(Extent {
                    start,
                    end: self.at as u32,
                    after: self.extents.len() as u32 + 1,
                });
                if !self.eat_token(b':') {
                    return Err(SyntaxError::Expected("`:`"));
                }
            }
            self.value(depth)?;
            if !self.eat_token(b',') {
                return if self.eat_token(close) {
                    Ok(())
                } else {
                    Err(SyntaxError::Expected(if is_object { "`,` or `}`" } else { "`,` or `]`" }))
                };
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Result<(), SyntaxError> {
        self.at += 1;
        loop {
            self.at += plain_length(&self.bytes[self.at..]);
            if self.eat(|byte| byte == b'"') {
                return Ok(());
            }
            let is_escape = self.eat(|byte| byte == b'\\')
                && (self.eat(|byte| b"\"\\/bfnrt".contains(&byte))
                    || self.eat(|byte| byte == b'u')
                        && (0..4).all(|_| self.eat(|byte| byte.is_ascii_hexdigit())));
            if !is_escape {
                return Err(SyntaxError::Expected("a closing quote or a valid escape"));
            }
        }
    }

    fn number(&mut self) -> Option<()> {
        self.eat(|byte| byte == b'-');
        if !self.eat(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.eat(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.eat(|byte| matches!(byte, b'e' | b'E')) {
            self.eat(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Some(())
    }

    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        while self.eat(|byte| byte.is_ascii_digit()) {}
        (self.at > start).then_some(())
    }

    fn word(&mut self, start: usize) -> Option<()> {
        self.at = start;
        let words = ["true", "false", "null", "NaN", "Infinity", "-Infinity"];
        self.at += words.iter().find(|word| self.bytes[start..].starts_with(word.as_bytes()))?.len();
        Some(())
    }
}

/// How many bytes come before a quote, a backslash or a control character. It tests eight at once.
#[inline(always)]
pub fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xFF;
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().map(|&word| u64::from_le_bytes(word)).enumerate() {
        let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
        let special = below(word, 0x20)
            | below(word ^ (ONES * u64::from(b'"')), 1)
            | below(word ^ (ONES * u64::from(b'\\')), 1);
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}
