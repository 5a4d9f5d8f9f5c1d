//! The `.env` format, as python-dotenv reads it, keeping each entry's text as it was written.

/// One entry of a file, which a quoted value can stretch over several lines.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    /// A comment, or nothing.
    Other(String),
    Assignment(Assignment),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub written: String,
    pub name: String,
    /// The comment after the value, from its `#`.
    pub comment: Option<String>,
    /// With its escapes read, and not yet expanded.
    text: String,
    expands: bool,
}

/// The line, from 1, and what is wrong there.
pub type SyntaxError = (usize, &'static str);

pub fn is_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
}

/// `text` has LF line ends.
pub fn parse(text: &str) -> Result<Vec<Line>, SyntaxError> {
    let (mut lines, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.lines().next() {
        let line = match first.trim_start().chars().next() {
            None | Some('#') => Line::Other(first.to_owned()),
            _ => Line::Assignment(
                assignment(rest)
                    .map_err(|cause| (text[..text.len() - rest.len()].matches('\n').count() + 1, cause))?,
            ),
        };
        rest = rest.get(line.written().len() + 1..).unwrap_or_default();
        lines.push(line);
    }
    Ok(lines)
}

/// The assignment at the start of `source`.
pub fn assignment(source: &str) -> Result<Assignment, &'static str> {
    let first_line = |text: &str| text.find('\n').unwrap_or(text.len());
    let (key, _) =
        source[..first_line(source)].split_once('=').ok_or("it is neither NAME=value nor a comment")?;
    let name = match key.split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] if is_name(name.trim_matches('\'')) => name.trim_matches('\'').to_owned(),
        _ => return Err("what stands before the `=` is not a name"),
    };
    let after = &source[key.len() + 1..];
    let start = after.trim_start_matches([' ', '\t']);
    let quote = start.chars().next().filter(|c| matches!(c, '"' | '\''));
    let (text, rest) = match quote {
        Some(quote) => quoted(&start[1..], quote).ok_or("its quote is never closed")?,
        None => {
            let line = &after[..first_line(after)];
            let end = line
                .match_indices('#')
                .map(|(at, _)| at)
                .find(|&at| line[..at].ends_with([' ', '\t']))
                .unwrap_or(line.len());
            (line[..end].trim().to_owned(), &after[end..])
        }
    };
    let tail = rest[..first_line(rest)].trim();
    if !tail.is_empty() && !tail.starts_with('#') {
        return Err("its quote is not closed, or something follows the closing quote");
    }
    if text.contains('\0') {
        return Err("a variable cannot hold a NUL");
    }
    let written = source[..source.len() - rest.len() + first_line(rest)].to_owned();
    Ok(Assignment {
        written,
        name,
        comment: Some(tail.to_owned()).filter(|tail| !tail.is_empty()),
        text,
        expands: quote != Some('\''),
    })
}

const ESCAPES: [(char, char); 7] =
    [('n', '\n'), ('r', '\r'), ('t', '\t'), ('a', '\x07'), ('b', '\x08'), ('f', '\x0c'), ('v', '\x0b')];

/// The text up to the closing quote, and what follows that.
fn quoted(source: &str, quote: char) -> Option<(String, &str)> {
    let (mut text, mut characters) = (String::new(), source.chars());
    loop {
        match characters.next()? {
            c if c == quote => return Some((text, characters.as_str())),
            '\\' => match characters.next()? {
                c if c == quote || c == '\\' || c == '\'' => text.push(c),
                c => match ESCAPES.iter().find(|&&(letter, _)| letter == c && quote == '"') {
                    Some(&(_, control)) => text.push(control),
                    None => text.extend(['\\', c]),
                },
            },
            c => text.push(c),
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
        let written = if value.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=.,:/@".contains(c)) {
            format!("{name}={value}")
        } else if value.contains('\r') {
            // Only double quotes can spell a CR, and they expand: `${:-$}` is how they spell a plain `$`.
            let escaped = value.replace('\\', r"\\").replace('"', "\\\"").replace('\r', r"\r");
            format!("{name}=\"{}\"", escaped.replace("${", "${:-$}{"))
        } else {
            format!("{name}='{}'", value.replace('\\', r"\\").replace('\'', r"\'"))
        };
        Assignment { written, name: name.to_owned(), comment: None, text: value.to_owned(), expands: false }
    }

    /// Only `${NAME}` and `${NAME:-fallback}` expand, and not in single quotes. `None` if the value
    /// grows past any that a program could be given.
    pub fn value(&self, look_up: impl Fn(&str) -> Option<String>) -> Option<String> {
        const LARGEST: usize = 1 << 20;
        let (mut value, mut rest) = (String::new(), self.text.as_str());
        while let Some((before, (reference, after))) = rest
            .split_once("${")
            .and_then(|(before, open)| Some((before, open.split_once('}')?)))
            .filter(|_| self.expands)
        {
            let (name, fallback) = reference.split_once(":-").unwrap_or((reference, ""));
            value += before;
            value += &if name.contains(':') {
                format!("${{{reference}}}")
            } else {
                look_up(name).unwrap_or_else(|| fallback.to_owned())
            };
            rest = Some(after).filter(|_| value.len() <= LARGEST)?;
        }
        Some(value + rest)
    }
}
