//! The one type for compile errors, faults and refusals.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Code, Remedy};

/// A range of a source file. Lines and columns count from 1, columns in characters, and the end is exclusive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// Something that stops a program, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub location: Option<Location>,
    /// Other ranges that explain it, such as an earlier definition.
    pub labels: Vec<Label>,
    pub fixes: Vec<Fix>,
}

/// A range of source, and what it has to do with a problem.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Label {
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

/// One way to mend a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fix {
    /// Words for a person or a model.
    Advice(String),
    /// Those words, and the edits that carry them out. The edits do not overlap.
    Mechanical(String, Vec<Edit>),
    /// A change to the run, and not to the program.
    Remedy(Remedy),
}

/// Replaces a range of source, which is empty for an insertion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Edit {
    #[serde(flatten)]
    pub location: Location,
    pub text: String,
}

impl Location {
    /// An empty range.
    pub fn point(file: String, line: u32, column: u32) -> Location {
        Location { file, line, column, end_line: line, end_column: column }
    }
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>) -> Problem {
        Problem { code, message: message.into(), location: None, labels: Vec::new(), fixes: Vec::new() }
    }

    pub fn fix(mut self, fix: impl Into<Fix>) -> Problem {
        self.fixes.push(fix.into());
        self
    }

    pub fn maybe_fix(mut self, fix: Option<impl Into<Fix>>) -> Problem {
        self.fixes.extend(fix.map(Into::into));
        self
    }

    /// With each remedy in an interface's own words.
    pub fn render_remedies(self, words: impl Fn(&Remedy) -> String) -> Problem {
        Problem { fixes: self.fixes.iter().map(|fix| fix.clone().render_remedies(&words)).collect(), ..self }
    }

    /// The edits of its first mechanical fix.
    pub fn edits(&self) -> &[Edit] {
        for fix in &self.fixes {
            if let Fix::Mechanical(_, edits) = fix {
                return edits;
            }
        }
        &[]
    }
}

impl Fix {
    /// If it is a remedy, that in an interface's own words.
    pub fn render_remedies(self, words: impl Fn(&Remedy) -> String) -> Fix {
        match self {
            Fix::Remedy(remedy) => Fix::Advice(words(&remedy)),
            other => other,
        }
    }
}

impl From<String> for Fix {
    fn from(advice: String) -> Fix {
        Fix::Advice(advice)
    }
}

impl From<&str> for Fix {
    fn from(advice: &str) -> Fix {
        Fix::Advice(advice.to_owned())
    }
}

impl From<Remedy> for Fix {
    fn from(remedy: Remedy) -> Fix {
        Fix::Remedy(remedy)
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fix::Advice(words) | Fix::Mechanical(words, _) => f.write_str(words),
            Fix::Remedy(remedy) => remedy.fmt(f),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "error[{}] {}", self.code, printable(&self.message))
    }
}

impl std::error::Error for Problem {}

/// A script's text between backticks, cut short enough to stand in a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 200;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// Spells out the characters with which a script's text could drive a terminal or forge a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}
