//! The `.env` format, keeping each entry's text as it was written.
//!
//! Loaders differ. Quotes and escapes are python-dotenv's, backticks and bare names Node's, and references the
//! shell's. What they would read differently and silently is refused.

mod expand;
mod names;

pub use self::expand::Reference;
pub use self::names::{is_name, looks_like_key};

/// One entry of a file, which a quoted value can stretch over several lines.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    /// A comment, a name with no value, or nothing.
    Other(String),
    Assignment(Assignment),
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

const WRAPPED: &str =
    "it looks like part of a key, and not like a name; put a value that has several lines in quotes";

/// `text` has LF line ends.
pub fn parse(text: &str) -> Result<Vec<Line>, SyntaxError> {
    let (mut lines, mut rest, mut number) = (Vec::<Line>::new(), text, 1);
    while let Some(first) = rest.split('\n').next().filter(|_| !rest.is_empty()) {
        let above = match lines.last() {
            Some(Line::Assignment(above)) if above.quote.is_none() => above.text.as_str(),
            _ => "",
        };
        let line = entry(first, rest, above).map_err(|cause| (number, cause))?;
        rest = rest.get(line.written().len() + 1..).unwrap_or_default();
        let next = number + 1 + line.written().matches('\n').count();
        lines.push(match line {
            Line::Assignment(assignment) => Line::Assignment(Assignment { line: number, ..assignment }),
            other => other,
        });
        number = next;
    }
    Ok(lines)
}

/// `above` is the unquoted value on the line before, of which this could be the rest.
fn entry(first: &str, source: &str, above: &str) -> Result<Line, &'static str> {
    let code = first.split('#').next().unwrap_or_default();
    if code.trim().is_empty() {
        return Ok(Line::Other(first.to_owned()));
    }
    if !code.contains('=') {
        return match name_in(code).filter(|name| names::is_usual(name)) {
            Some(name) if looks_like_key(name) || names::continues(above, name) => Err(WRAPPED),
            Some(_) => Ok(Line::Other(first.to_owned())),
            None => {
                Err("it is neither NAME=value nor a comment; put a value that has several lines in quotes")
            }
        };
    }
    let found = assignment(source)?;
    if found.is_valueless() && names::continues(above, &found.name) {
        Err(WRAPPED)
    } else {
        Ok(Line::Assignment(found))
    }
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
    let found = Assignment { written, name, comment: tail_of(rest), line: 1, text: text.to_owned(), quote };
    // The end of a key in base64 reads as `NAME=` or `NAME==`.
    let is_padded = found.is_valueless()
        && !found.text.is_empty()
        && !key.ends_with([' ', '\t'])
        && after.starts_with('=');
    let is_suspect = found.is_valueless() || found.name.len() >= 16;
    if is_padded || is_suspect && looks_like_key(&found.name) { Err(WRAPPED) } else { Ok(found) }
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
            Line::Other(written) | Line::Assignment(Assignment { written, .. }) => written,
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
        let mark = quote.map(String::from).unwrap_or_default();
        Assignment {
            written: format!("{name}={mark}{text}{mark}"),
            name: name.to_owned(),
            comment: None,
            line: 1,
            text,
            quote,
        }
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
