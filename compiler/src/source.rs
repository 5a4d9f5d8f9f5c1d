//! Source files, places in them, and the names that they use.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Index;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use sabline_abi::Location;

use crate::arena::{Arena, Id, ids};

ids! {
    FileId;
    /// An interned name.
    Symbol;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

/// Who wrote a file, which decides what it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    /// The standard library, which may call the prelude's internals and use its syntax.
    Library,
    /// The builtins and their support code. Its Int arithmetic wraps.
    Prelude,
}

pub struct SourceFile {
    pub name: String,
    pub text: Cow<'static, str>,
    pub origin: Origin,
    line_starts: OnceCell<Vec<u32>>,
}

impl SourceFile {
    pub fn new(name: String, text: Cow<'static, str>, origin: Origin) -> SourceFile {
        SourceFile { name, text: normalise(text), origin, line_starts: OnceCell::new() }
    }

    /// The line of an offset, from 1, and the offset at which that line starts.
    pub fn locate(&self, offset: u32) -> (u32, u32) {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, starts[line - 1])
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts().get(number.checked_sub(1)? as usize)?;
        self.text[start as usize..].lines().next()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }
}

/// Drops a byte-order mark and reads CRLF and a lone CR as LF.
pub fn normalise(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.starts_with('\u{feff}') || text.contains('\r') {
        text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    }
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
        self[span.file].locate(span.start).0
    }

    pub fn line_and_column(&self, span: Span) -> (u32, u32) {
        // Counting stops here, so that a program on one line takes linear time.
        const WIDEST_COUNTED: u32 = 4096;
        let file = &self[span.file];
        let (line, start) = file.locate(span.start);
        let width = match span.start - start {
            bytes @ WIDEST_COUNTED.. => bytes,
            _ => file.text[start as usize..span.start as usize].chars().count() as u32,
        };
        (line, width + 1)
    }

    pub fn location(&self, span: Span) -> Location {
        let (line, column) = self.line_and_column(span);
        let (end_line, end_column) = self.line_and_column(Span { start: span.end, ..span });
        Location { file: self[span.file].name.clone(), line, column, end_line, end_column }
    }
}

#[derive(Default)]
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
