//! Source files, spans in them, and interned names.

use std::ops::Index;
use std::sync::OnceLock;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use sabline_abi::Location;
use serde::{Deserialize, Serialize};

use crate::arena::{Arena, Id};
use crate::ids;
use crate::lazy::Lazy;

ids! {
    #[derive(Default, Serialize, Deserialize)]
    FileId;
    /// An interned name.
    #[derive(Serialize, Deserialize)]
    Symbol;
}

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    /// The empty span just before this one.
    pub fn at_start(self) -> Span {
        Span { end: self.start, ..self }
    }

    /// The empty span just after this one.
    pub fn at_end(self) -> Span {
        Span { start: self.end, ..self }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    /// What lies between this span and a later one.
    pub fn gap_to(self, later: Span) -> Span {
        Span { start: self.end, end: later.start, ..self }
    }
}

/// Who wrote a file, which decides what it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    User,
    /// The standard library, which may call the prelude's internals and use its syntax.
    Library,
    /// The builtins and their support code. Its Int arithmetic wraps.
    Prelude,
}

/// How often [`SourceFile::characters_before`] keeps a running count.
const CHUNK_BYTES: usize = 256;

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct SourceFile {
    pub name: String,
    /// With no byte-order mark, and every line end as LF. Neither change moves a line or a column.
    pub text: Lazy<String>,
    pub origin: Origin,
    #[serde(skip)]
    line_starts: OnceLock<Vec<u32>>,
    #[serde(skip)]
    characters_before_chunks: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn new(name: String, mut text: String, origin: Origin) -> SourceFile {
        if text.starts_with('\u{feff}') || text.contains('\r') {
            text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        }
        SourceFile {
            name,
            text: text.into(),
            origin,
            line_starts: OnceLock::new(),
            characters_before_chunks: OnceLock::new(),
        }
    }

    /// Lines count from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        self.text[self.line_start(number)? as usize..].lines().next()
    }

    /// Both count from 1, and the column counts characters.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        let before = &self.text.as_bytes()[starts[line - 1] as usize..offset as usize];
        // Counting from the start of a long line each time would be quadratic.
        let width = if before.len() <= CHUNK_BYTES {
            count_characters(before)
        } else {
            self.characters_before(offset) - self.characters_before(starts[line - 1])
        };
        (line as u32, width + 1)
    }

    /// Where the character at a line and a column starts.
    pub fn offset(&self, line: u32, column: u32) -> Option<u32> {
        let (within_line, _) = self.line(line)?.char_indices().nth(column.checked_sub(1)? as usize)?;
        Some(self.line_start(line)? + within_line as u32)
    }

    fn line_start(&self, number: u32) -> Option<u32> {
        self.line_starts().get(number.checked_sub(1)? as usize).copied()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let bytes = self.text.as_bytes();
        let totals = self.characters_before_chunks.get_or_init(|| {
            let mut totals = vec![0];
            for (index, chunk) in bytes.chunks(CHUNK_BYTES).enumerate() {
                totals.push(totals[index] + count_characters(chunk));
            }
            totals
        });
        let chunk = offset as usize / CHUNK_BYTES;
        totals[chunk] + count_characters(&bytes[chunk * CHUNK_BYTES..offset as usize])
    }
}

/// How many UTF-8 characters start among these bytes.
fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}

pub type Sources = Arena<FileId, SourceFile>;

impl Sources {
    pub fn text(&self, span: Span) -> &str {
        &self[span.file].text[span.start as usize..span.end as usize]
    }

    /// The text of a span on one line, for quoting in a message.
    pub fn quote(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn line_of(&self, span: Span) -> u32 {
        self.line_and_column(span).0
    }

    /// Where a span starts.
    pub fn line_and_column(&self, span: Span) -> (u32, u32) {
        self[span.file].line_and_column(span.start)
    }

    /// A program's file goes before a library file of the same name.
    pub fn named(&self, name: &str) -> Option<FileId> {
        self.ids().rev().find(|&file| self[file].name == name)
    }

    pub fn location(&self, span: Span) -> Location {
        let (line, column) = self.line_and_column(span);
        let (end_line, end_column) = self.line_and_column(span.at_end());
        Location { file: self[span.file].name.clone(), line, column, end_line, end_column }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Symbols(IndexSet<Box<str>, RandomState>);

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Symbol {
        self.find(name).unwrap_or_else(|| Symbol::new(self.0.insert_full(name.into()).0))
    }

    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.0.get_index_of(name).map(Symbol::new)
    }
}

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.0[symbol.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_however_long_the_line_is() {
        let file = SourceFile::new(String::new(), format!("é\r\n{}x", "é€".repeat(3_000)), Origin::User);
        let last = file.text.len() as u32 - 1;
        assert_eq!(file.line_and_column(last), (2, 6_001));
        assert_eq!(file.offset(2, 6_001), Some(last));
    }
}
