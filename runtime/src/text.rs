//! Decodes a text file, and writes it back with the encoding and line endings that it had.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use foldhash::HashMap;

const MARK: char = '\u{feff}';

/// How a text is saved.
#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    /// What its byte-order mark says, if it has one.
    pub mark: Option<&'static Encoding>,
    /// That of most lines.
    line_end: &'static str,
    /// Whether some lines end otherwise.
    pub is_mixed: bool,
}

impl Style {
    pub const PLAIN: Style = Style { mark: None, line_end: "\n", is_mixed: false };

    /// For a whole file. `old` is the file as it is now, if its line ends are mixed.
    pub fn encode<'t>(self, text: &'t str, old: Option<&str>) -> Cow<'t, [u8]> {
        let lines = self.with_line_ends(text, old);
        let is_unmarked = self.mark.is_some() && !text.starts_with(MARK);
        self.in_encoding(if is_unmarked { format!("{MARK}{lines}").into() } else { lines })
    }

    /// For the end of a file that has its mark already.
    pub fn encode_more(self, text: &str) -> Cow<'_, [u8]> {
        self.in_encoding(self.with_line_ends(text, None))
    }

    fn in_encoding(self, text: Cow<'_, str>) -> Cow<'_, [u8]> {
        let Some(encoding) = self.mark.filter(|&encoding| encoding != UTF_8) else {
            return match text {
                Cow::Borrowed(text) => text.as_bytes().into(),
                Cow::Owned(text) => text.into_bytes().into(),
            };
        };
        let bytes_of = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        text.encode_utf16().flat_map(bytes_of).collect()
    }

    /// Only an LF changes. A line of `old` keeps its own end: by position if no line came or went, or else by its text.
    fn with_line_ends<'t>(self, text: &'t str, old: Option<&str>) -> Cow<'t, str> {
        if self.line_end == "\n" && old.is_none() {
            return text.into();
        }
        let old = old.unwrap_or_default();
        let is_by_position = !old.is_empty() && lines(old).count() == lines(text).count();
        let key = |line| if is_by_position { "" } else { line };
        let mut ends: HashMap<_, VecDeque<_>> = HashMap::default();
        lines(old).for_each(|(line, end)| ends.entry(key(line)).or_default().push_back(end));
        let mut written = String::with_capacity(text.len() + text.len() / 16);
        for (line, end) in lines(text) {
            let own = ends.get_mut(key(line)).and_then(VecDeque::pop_front).filter(|end| !end.is_empty());
            written.extend([line, if end == "\n" { own.unwrap_or(self.line_end) } else { end }]);
        }
        written.into()
    }
}

/// Each line, and what ends it.
fn lines(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (line, rest) =
            text.split_at(memchr::memchr2(b'\r', b'\n', text.as_bytes()).unwrap_or(text.len()));
        let end;
        (end, text) = rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        Some((line, end)).filter(|_| !line.is_empty() || !end.is_empty())
    })
}

/// By its byte-order mark, with CRLF and a lone CR as LF.
pub fn decoded(bytes: Vec<u8>) -> io::Result<String> {
    Ok(decoded_with_style(bytes)?.0)
}

pub fn decoded_with_style(bytes: Vec<u8>) -> io::Result<(String, Style)> {
    const ENDS: [&str; 3] = ["\r", "\r\n", "\n"];
    let (text, mark) = unmarked(bytes)?;
    if memchr::memchr(b'\r', text.as_bytes()).is_none() {
        return Ok((text, Style { mark, ..Style::PLAIN }));
    }
    let (mut plain, mut counts) = (String::with_capacity(text.len()), ENDS.map(|end| (end, 0_usize)));
    for (line, end) in lines(&text) {
        plain.extend([line, if end.is_empty() { "" } else { "\n" }]);
        counts.iter_mut().for_each(|(known, count)| *count += usize::from(*known == end));
    }
    let is_mixed = counts.iter().filter(|&&(_, count)| count > 0).count() > 1;
    // Among other line ends, a lone CR is a progress bar's.
    let usual = counts.into_iter().skip(usize::from(is_mixed)).max_by_key(|&(_, count)| count);
    Ok((plain, Style { mark, line_end: usual.map_or("\n", |(end, _)| end), is_mixed }))
}

/// By its byte-order mark, which is taken off.
pub fn unmarked(mut bytes: Vec<u8>) -> io::Result<(String, Option<&'static Encoding>)> {
    let Some((encoding, length)) = Encoding::for_bom(&bytes) else { return Ok((utf8(bytes)?, None)) };
    bytes.drain(..length);
    if encoding == UTF_8 {
        return Ok((utf8(bytes)?, Some(encoding)));
    }
    let text = encoding
        .decode_without_bom_handling_and_without_replacement(&bytes)
        // The mark of UTF-32 starts with that of UTF-16.
        .filter(|text| !text.starts_with('\0'))
        .ok_or_else(|| io::Error::other(format!("it starts as {} does, but is not", encoding.name())))?;
    Ok((text.into_owned(), Some(encoding)))
}

/// The error says where it stops being UTF-8.
pub fn utf8(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        io::Error::other(format!(
            "it is not UTF-8 (byte 0x{:02X} on line {line}); it is binary, or needs saving as UTF-8",
            rest[0]
        ))
    })
}
