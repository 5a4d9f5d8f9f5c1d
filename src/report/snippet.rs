//! Shows lines of source with ranges underlined, through `annotate-snippets`.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use sabline_abi::{Location, printable};

/// How many characters of a line are shown on each side of a column.
const REACH: usize = 90;
/// The width of what stands before the bar, so that the snippets of several problems line up.
const GUTTER: usize = 7;

/// A range to underline. One that spans several lines is underlined to the end of its first.
pub struct Underline<'a> {
    pub location: &'a Location,
    pub message: String,
    pub line: &'a str,
}

/// Each line that the marks are on, after a line break. The first mark is the problem's own.
pub fn render(marks: &[Underline]) -> String {
    let Some(primary) = marks.first() else { return String::new() };
    let mut sorted: Vec<_> = marks.iter().collect();
    sorted.sort_by_key(|mark| (mark.location.file != primary.location.file, mark.location.line));
    let is_same_line = |a: &&Underline, b: &&Underline| {
        (&a.location.file, a.location.line) == (&b.location.file, b.location.line)
    };

    let mut group = Group::with_level(Level::ERROR);
    for on_line in sorted.chunk_by(is_same_line) {
        let Underline { location, line, .. } = on_line[0];
        let window = Window::around(line, location.column);
        let mut snippet = Snippet::source(window.text.clone()).line_start(location.line as usize);
        if location.file != primary.location.file {
            snippet = snippet.path(printable(&location.file));
        }
        for &mark in on_line {
            let kind =
                if std::ptr::eq(mark, primary) { AnnotationKind::Primary } else { AnnotationKind::Context };
            if let Some(bytes) = window.bytes_of(mark.location) {
                snippet = snippet.annotation(kind.span(bytes).label(printable(&mark.message)));
            }
        }
        group = group.element(snippet);
    }
    // A window has been cut to fit already.
    let rendered = Renderer::plain().term_width(usize::from(u16::MAX)).render(&[group]);
    let indent = " ".repeat(GUTTER.saturating_sub(rendered.find('|').unwrap_or(0)));
    rendered.lines().filter(|line| line.trim() != "|").map(|line| format!("\n{indent}{line}")).collect()
}

/// The part of a line that is near a column.
pub fn excerpt(line: &str, column: u32) -> String {
    Window::around(line, column).text
}

/// A part of a line, with its control characters spelled out.
struct Window {
    text: String,
    /// How many characters of the line come before it.
    skipped: usize,
    /// Where each character starts in `text`, and then where the last one ends.
    offsets: Vec<usize>,
}

impl Window {
    fn around(line: &str, column: u32) -> Window {
        let index = (column as usize).saturating_sub(1);
        let skipped = index.saturating_sub(REACH);
        let (mut text, mut offsets) = (String::new(), vec![0]);
        for character in line.chars().take(index + REACH).skip(skipped) {
            match character {
                '\t' => text.push_str("    "),
                _ => text.push_str(&printable(character.encode_utf8(&mut [0; 4]))),
            }
            offsets.push(text.len());
        }
        Window { text, skipped, offsets }
    }

    /// `None` for a range that starts outside it.
    fn bytes_of(&self, location: &Location) -> Option<Range<usize>> {
        let offset =
            |column: u32| self.offsets.get((column as usize).checked_sub(1 + self.skipped)?).copied();
        let end = offset(location.end_column).filter(|_| location.end_line == location.line);
        Some(offset(location.column)?..end.unwrap_or(self.text.len()))
    }
}
