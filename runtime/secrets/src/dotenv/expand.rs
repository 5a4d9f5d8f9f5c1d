//! A value's escapes and references, read in one pass so that neither is read twice.

/// Past any value that a program could be given.
const LARGEST: usize = 1 << 20;
const DEEPEST: usize = 16;
const ESCAPES: [(char, char); 7] =
    [('n', '\n'), ('r', '\r'), ('t', '\t'), ('a', '\x07'), ('b', '\x08'), ('f', '\x0c'), ('v', '\x0b')];

const UNSET: &str = "it refers to a variable that is not set above it, which a loader would silently drop; \
    write `\\$` for a plain `$`, or `${NAME:-}`";

/// How a value names another.
#[derive(Clone, Copy)]
pub enum Reference<'a> {
    /// `$NAME`, which stays as it is written if there is no such variable.
    Bare(&'a str),
    /// `${NAME}` and its kin.
    Braced(&'a str),
}

pub type LookUp<'f> = &'f dyn Fn(Reference) -> Result<Option<String>, &'static str>;

pub fn expand(text: &str, quote: Option<char>, look_up: LookUp) -> Result<String, &'static str> {
    // Only the shell leaves a reference alone in single quotes, and it reads no escape there.
    if quote == Some('\'') && text.contains("${") && !text.contains("\\'") {
        return Ok(text.to_owned());
    }
    Expansion { quote, look_up }.text(text, 0)
}

struct Expansion<'f> {
    quote: Option<char>,
    look_up: LookUp<'f>,
}

impl Expansion<'_> {
    fn text(&self, mut rest: &str, depth: usize) -> Result<String, &'static str> {
        let mut value = String::new();
        // Past the last `}` no reference can be closed, and none is sought.
        let unclosed = rest.rfind('}').map_or(rest.len(), |at| rest.len() - at - 1);
        while let Some(at) = rest.find(['\\', '$']) {
            value += &rest[..at];
            let (sign, after) = rest[at..].split_at(1);
            let read = match after.chars().next() {
                Some(next) if sign == "\\" => {
                    self.escape(next).map(|c| (c.to_string(), &after[next.len_utf8()..]))
                }
                _ if sign == "\\" || self.quote == Some('\'') => None,
                Some('{') if after.len() > unclosed => Some(self.braced(&after[1..], depth)?),
                _ => {
                    let (name, after) = split_name(after);
                    if name.is_empty() {
                        None
                    } else {
                        (self.look_up)(Reference::Bare(name))?.map(|found| (found, after))
                    }
                }
            };
            let part;
            (part, rest) = read.unwrap_or((sign.to_owned(), after));
            value += &part;
            if value.len() > LARGEST {
                return Err("it expands to more than 1 MiB");
            }
        }
        Ok(value + rest)
    }

    fn escape(&self, letter: char) -> Option<char> {
        match (self.quote, letter) {
            (Some('\'' | '"'), '\\' | '\'') | (Some('"'), '"') | (None | Some('"' | '`'), '$') => {
                Some(letter)
            }
            (Some('"'), _) => {
                ESCAPES.iter().find(|&&(known, _)| known == letter).map(|&(_, control)| control)
            }
            _ => None,
        }
    }

    /// What follows `${`: the reference's value, and the text after its `}`.
    fn braced<'t>(&self, text: &'t str, depth: usize) -> Result<(String, &'t str), &'static str> {
        let mut open = 1;
        let closes = |&(at, c): &(usize, char)| {
            open += i32::from(c == '{' && text[..at].ends_with('$')) - i32::from(c == '}');
            open == 0
        };
        let end = text
            .char_indices()
            .find(closes)
            .filter(|_| depth < DEEPEST)
            .ok_or("a `${` in it is never closed, or is nested too deeply")?
            .0;
        let (inside, after) = (&text[..end], &text[end + 1..]);
        // A name may have a `.` or a `-` in it.
        if super::is_name(inside)
            && let Some(value) = (self.look_up)(Reference::Braced(inside))?
        {
            return Ok((value, after));
        }
        let (name, operation) = split_name(inside);
        let (is_empty_unset, operation) =
            operation.strip_prefix(':').map_or((false, operation), |rest| (true, rest));
        let value =
            (self.look_up)(Reference::Braced(name))?.filter(|value| !(is_empty_unset && value.is_empty()));
        let value = match (operation.split_at_checked(1).filter(|_| !name.is_empty()), value) {
            (Some(("-" | "?", _)), Some(value)) => value,
            (Some(("-", word)), None) | (Some(("+", word)), Some(_)) => self.text(word, depth + 1)?,
            (Some(("+", _)), None) => String::new(),
            (Some(("?", _)), None) => return Err("a variable that it requires with `?` is not set"),
            _ if super::is_name(inside) => return Err(UNSET),
            _ => {
                return Err("it has a form of `${…}` on which loaders disagree; write `\\$` for a plain `$`");
            }
        };
        Ok((value, after))
    }
}

pub fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text.split_at(if text.starts_with(|c: char| c.is_ascii_digit()) { 0 } else { end })
}
