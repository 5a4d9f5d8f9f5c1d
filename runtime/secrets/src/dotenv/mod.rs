//! The `.env` format, keeping each entry's text as it was written.
//!
//! Loaders differ. Quotes and escapes are python-dotenv's, backticks and bare names Node's, and references the
//! shell's. [`Assignment::doubt`] tells where another loader would give another value.

mod doubt;
mod expand;
mod names;

pub use self::doubt::Doubt;
pub use self::expand::Reference;
pub use self::names::{is_conventional, is_name, looks_like_key};

/// One entry of a file, which a quoted value can stretch over several lines.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    /// A comment, a name with no value, or nothing.
    Other(String),
    Assignment(Assignment),
    /// Only [`parse_leniently`] gives these.
    Unreadable {
        written: String,
        line: usize,
        cause: &'static str,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub written: String,
    pub name: String,
    /// The comment after the value, from its `#`.
    pub comment: Option<String>,
    /// Where it starts in its file, from 1.
    pub line: usize,
    /// Without its quotes, and otherwise as written.
    text: String,
    quote: Option<char>,
}

/// The line, from 1, and what is wrong there.
pub type SyntaxError = (usize, &'static str);

const WRAPPED: &str = "it looks like part of a key, and not like a name; put a value that has several lines in quotes, \
    or write `export` before a real name";

/// `text` has LF line ends.
pub fn parse(text: &str) -> Result<Vec<Line>, SyntaxError> {
    let checked = entries(text).map(|line| match line {
        Line::Unreadable { line, cause, .. } => Err((line, cause)),
        line => Ok(line),
    });
    checked.collect()
}

/// Goes on past a line that cannot be read.
pub fn parse_leniently(text: &str) -> Vec<Line> {
    entries(text).collect()
}

fn entries(mut rest: &str) -> impl Iterator<Item = Line> {
    let (mut number, mut above) = (1, String::new());
    std::iter::from_fn(move || {
        let first = rest.split('\n').next().filter(|_| !rest.is_empty())?;
        let line = match entry(first, rest, &std::mem::take(&mut above)) {
            Ok(Line::Assignment(found)) => {
                above.extend(found.quote.is_none().then_some(found.text.as_str()));
                Line::Assignment(Assignment { line: number, ..found })
            }
            Ok(other) => other,
            Err(cause) => Line::Unreadable { written: first.to_owned(), line: number, cause },
        };
        rest = rest.get(line.written().len() + 1..).unwrap_or_default();
        number += line.height();
        Some(line)
    })
}

/// `above` is the unquoted value on the line before, of which this could be the rest.
fn entry(first: &str, source: &str, above: &str) -> Result<Line, &'static str> {
    let code = first.split('#').next().unwrap_or_default();
    if code.trim().is_empty() {
        return Ok(Line::Other(first.to_owned()));
    }
    let is_declared = code.trim_start().starts_with("export ");
    let is_tail = |name| !is_declared && (looks_like_key(name) || names::continues(above, name));
    if !code.contains('=') {
        return match name_in(code).filter(|name| names::is_identifier(name)) {
            Some(name) if is_tail(name) => Err(WRAPPED),
            Some(_) => Ok(Line::Other(first.to_owned())),
            None => {
                Err("it is neither NAME=value nor a comment; put a value that has several lines in quotes")
            }
        };
    }
    let found = assignment(source)?;
    // The end of a key in base64 reads as `NAME=` or `NAME==`.
    let is_padded = !is_conventional(&found.name) && code.contains(&format!("{}==", found.name));
    let is_key = match found.is_valueless() {
        true => is_tail(&found.name) || !is_declared && is_padded,
        false => !is_declared && found.name.len() >= 20 && looks_like_key(&found.name),
    };
    if is_key { Err(WRAPPED) } else { Ok(Line::Assignment(found)) }
}

fn name_in(key: &str) -> Option<&str> {
    match key.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] => Some(name.trim_matches('\'')).filter(|name| is_name(name)),
        _ => None,
    }
}

/// The assignment at the start of `source`.
pub fn assignment(source: &str) -> Result<Assignment, &'static str> {
    let first_line = |text: &str| text.find('\n').unwrap_or(text.len());
    let tail_of =
        |rest: &str| Some(rest[..first_line(rest)].trim().to_owned()).filter(|tail| !tail.is_empty());
    let ends_well = |rest: &str| tail_of(rest).is_none_or(|tail| tail.starts_with('#'));
    let (key, _) =
        source[..first_line(source)].split_once('=').ok_or("it is neither NAME=value nor a comment")?;
    let name = name_in(key).ok_or("what stands before the `=` is not a name")?.to_owned();
    let after = &source[key.len() + 1..];
    let start = after.trim_start_matches([' ', '\t']);
    let quoted = start
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\'' | '`'))
        .map(|quote| (quote, quoted(&start[1..], quote)));
    let (quote, text, rest) = match quoted {
        Some((quote, Some((text, rest)))) if ends_well(rest) => (Some(quote), text, rest),
        Some(('"' | '\'', None)) => return Err("its quote is never closed"),
        Some(('"' | '\'', _)) => {
            return Err("its quote is not closed, or something follows the closing quote");
        }
        // A backtick that closes nothing is part of the value.
        _ => {
            let line = &after[..first_line(after)];
            let comment =
                line.match_indices('#').map(|(at, _)| at).find(|&at| line[..at].ends_with([' ', '\t']));
            let (text, rest) = after.split_at(comment.unwrap_or(line.len()));
            (None, text.trim(), rest)
        }
    };
    if text.contains('\0') {
        return Err("a variable cannot hold a NUL");
    }
    let written = source[..source.len() - rest.len() + first_line(rest)].to_owned();
    Ok(Assignment { written, name, comment: tail_of(rest), line: 1, text: text.to_owned(), quote })
}

/// The text up to the closing quote, and what follows that.
fn quoted(source: &str, quote: char) -> Option<(&str, &str)> {
    let mut characters = source.char_indices();
    loop {
        match characters.next()? {
            (at, c) if c == quote => return Some((&source[..at], characters.as_str())),
            (_, '\\') if quote != '`' => _ = characters.next(),
            _ => {}
        }
    }
}

impl Line {
    pub fn written(&self) -> &str {
        match self {
            Line::Other(written)
            | Line::Assignment(Assignment { written, .. })
            | Line::Unreadable { written, .. } => written,
        }
    }

    /// How many lines of the file it takes.
    pub fn height(&self) -> usize {
        1 + self.written().matches('\n').count()
    }

    /// The name that some loader could set by it. Node's reads `NAME: value` too.
    pub fn name(&self) -> Option<&str> {
        match self {
            Line::Assignment(found) => Some(&found.name),
            Line::Unreadable { written, .. } => name_in(written.split_once(['=', ':'])?.0),
            Line::Other(_) => None,
        }
    }
}

impl Assignment {
    /// One that reads back as exactly this value.
    pub fn of(name: &str, value: &str) -> Assignment {
        let escaped = |specials: &[char]| {
            specials.iter().fold(value.replace('\\', r"\\"), |text, &special| {
                text.replace(special, &format!("\\{special}"))
            })
        };
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=.,:/@".contains(c));
        let (quote, text) = match value.contains('\r') || value.contains("${") && value.contains('\\') {
            // Only double quotes can spell a CR, or an escape beside a `${`.
            true => (Some('"'), escaped(&['"', '$']).replace('\r', r"\r")),
            false if is_plain && !value.trim_matches('=').is_empty() => (None, value.to_owned()),
            false => (Some('\''), escaped(&['\''])),
        };
        Assignment::quoting(name, quote, text)
    }

    /// The ways to write a value that can be read back, the most widely understood first. What they then give can
    /// depend on the other names that are set.
    pub fn spellings(name: &str, value: &str) -> impl Iterator<Item = Assignment> + use<> {
        let escaped = value.replace('$', r"\$");
        let spellings = [
            Assignment::of(name, value),
            Assignment::quoting(name, Some('\''), value.to_owned()),
            Assignment::quoting(name, Some('"'), escaped.replace('\r', r"\r")),
            Assignment::quoting(name, Some('`'), escaped),
        ];
        spellings
            .into_iter()
            .filter(|line| !line.written.contains('\r') && assignment(&line.written).as_ref() == Ok(line))
    }

    /// As [`Assignment::of`], and one that an import accepts if there is any.
    pub fn importable(name: &str, value: &str) -> Assignment {
        let is_accepted = |line: &Assignment| {
            line.value(|_| Ok(None)).as_deref() == Ok(value)
                && !matches!(line.doubt(|_| Ok(Some(String::new()))), Some(Doubt::Refused(_)))
        };
        Assignment::spellings(name, value).find(is_accepted).unwrap_or_else(|| Assignment::of(name, value))
    }

    fn quoting(name: &str, quote: Option<char>, text: String) -> Assignment {
        let mark = quote.map(String::from).unwrap_or_default();
        let written = format!("{name}={mark}{text}{mark}");
        Assignment { written, name: name.to_owned(), comment: None, line: 1, text, quote }
    }

    /// With the comment that another line had after its value.
    pub fn with_comment_of(mut self, other: &Assignment) -> Assignment {
        self.written.extend(other.comment.iter().flat_map(|comment| [" ", comment]));
        Assignment { comment: other.comment.clone(), ..self }
    }

    /// Why another loader could give it another value.
    pub fn doubt(
        &self,
        look_up: impl Fn(Reference) -> Result<Option<String>, &'static str>,
    ) -> Option<Doubt> {
        doubt::find(self, &look_up)
    }

    /// The names that it may refer to.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        let signs = self
            .text
            .match_indices('$')
            .filter(|&(at, _)| self.quote != Some('\'') && !self.text[..at].ends_with('\\'));
        let names = signs.map(|(at, _)| expand::split_name(self.text[at + 1..].trim_start_matches('{')).0);
        names.filter(|&name| !name.is_empty() && name != self.name)
    }

    fn is_valueless(&self) -> bool {
        self.quote.is_none() && self.text.trim_matches('=').is_empty()
    }

    /// With its escapes read and its references expanded. The error quotes nothing of it.
    pub fn value(
        &self,
        look_up: impl Fn(Reference) -> Result<Option<String>, &'static str>,
    ) -> Result<String, &'static str> {
        expand::expand(&self.text, self.quote, &look_up)
    }
}
