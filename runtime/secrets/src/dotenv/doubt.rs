//! Finding what python-dotenv, Node's dotenv with dotenv-expand, and the shell would read differently.

use super::Assignment;
use super::expand::{LookUp, Reference, split_name};
use super::names::is_identifier;

/// Each has its reason, which quotes nothing of the value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// One reading is clearly the meant one.
    Noted(&'static str),
    Refused(&'static str),
}

const HASH: Doubt = Doubt::Refused(
    "loaders disagree on a `#` with no space before it; put the value in quotes, or a space before the comment",
);
const ESCAPE: Doubt = Doubt::Refused(
    "loaders disagree on a backslash in it; choose quotes in which it needs no escape, or use `sabline env add`",
);
const QUOTED_REFERENCE: Doubt = Doubt::Refused(
    "loaders disagree on a reference in single quotes; use double quotes, with `\\$` for a plain `$`",
);
const SHELL_SYNTAX: Doubt = Doubt::Refused(
    "the shell would act on a quote, a `~` or a command in it, and other loaders would not; put the value in single quotes",
);
const AS_SHELL: Doubt = Doubt::Noted("`$` is read as the shell reads it");
const AS_WRITTEN: Doubt = Doubt::Noted("a `$` before a word that the file does not set stays as written");
const LINE_END: Doubt = Doubt::Noted("`\\n` or `\\r` is read as a line end");
const BACKTICKS: Doubt = Doubt::Noted("backticks are read as quotes");

/// A refusal if there is any, or else the first thing to note.
pub fn find(assignment: &Assignment, look_up: LookUp) -> Option<Doubt> {
    let Assignment { text, quote, written, comment, .. } = assignment;
    let (quote, is_shell) = (*quote, shell_can_read(assignment));
    let touches_comment = comment.as_ref().is_some_and(|comment| {
        written.trim_end().strip_suffix(comment).is_some_and(|code| !code.ends_with([' ', '\t']))
    });
    let has_tilde = quote.is_none() && (text.starts_with('~') || text.contains(":~"));
    let mut doubts = vec![
        (quote == Some('`')).then_some(BACKTICKS),
        (touches_comment && is_shell).then_some(HASH),
        (has_tilde && is_shell).then_some(SHELL_SYNTAX),
    ];
    let mut characters = text.char_indices();
    while let Some((at, sign)) = characters.next() {
        let after = &text[at + sign.len_utf8()..];
        doubts.push(match (sign, quote) {
            // Either backslash could be the one that escapes.
            ('\\', _) if after.starts_with("\\$") => Some(ESCAPE),
            ('\\', _) => {
                let doubt = escape(after.chars().next(), quote, is_shell);
                doubt.inspect(|_| _ = characters.next())
            }
            ('$', _) => reference(after, quote, look_up),
            ('#', None) => Some(HASH),
            ('"' | '\'', None) | ('`', None | Some('"')) if is_shell => Some(SHELL_SYNTAX),
            _ => continue,
        });
    }
    doubts.into_iter().flatten().min_by_key(|doubt| matches!(doubt, Doubt::Noted(_)))
}

/// Where the line is no assignment to the shell, the file was not written for it.
fn shell_can_read(Assignment { name, text, quote, written, .. }: &Assignment) -> bool {
    let is_tight = written
        .split_once('=')
        .is_some_and(|(key, value)| key.ends_with(name) && !value.starts_with([' ', '\t']));
    let is_one_word = || {
        let (mut open, mut depth, mut characters) = (None, 0, text.chars().peekable());
        while let Some(c) = characters.next() {
            match (open, c) {
                (None | Some('"'), '\\') => _ = characters.next(),
                (Some(quote), _) => open = open.filter(|_| c != quote),
                (None, '"' | '\'' | '`') => open = Some(c),
                (None, '$') if characters.peek() == Some(&'{') => depth += 1,
                (None, '}') if depth > 0 => depth -= 1,
                (None, _) if depth == 0 && " \t;&|<>()".contains(c) => return false,
                _ => {}
            }
        }
        open.is_none()
    };
    is_identifier(name)
        && is_tight
        && if quote.is_some() { text.matches('`').count() % 2 == 0 } else { is_one_word() }
}

fn escape(next: Option<char>, quote: Option<char>, is_shell: bool) -> Option<Doubt> {
    match (quote, next) {
        (Some('\''), Some('\\' | '\'' | '$')) => Some(ESCAPE),
        (_, Some('$')) => Some(AS_SHELL),
        (Some('"'), Some('n' | 'r')) => Some(LINE_END),
        (Some('"'), Some(next)) if "\\\"'abftv`\n".contains(next) => Some(ESCAPE),
        (None, _) if is_shell => Some(ESCAPE),
        _ => None,
    }
}

/// `after` follows a `$`.
fn reference(after: &str, quote: Option<char>, look_up: LookUp) -> Option<Doubt> {
    let is_single = quote == Some('\'');
    if let Some(inside) = after.strip_prefix('{') {
        if is_single {
            return Some(QUOTED_REFERENCE);
        }
        let (name, operation) = split_name(inside);
        let value = look_up(Reference::Braced(name)).ok().flatten();
        let is_plain_default = operation.strip_prefix(":-").is_some_and(|rest| {
            rest.find(['}', '$', '{']).is_some_and(|end| rest[end..].starts_with('}'))
                && value.as_deref() != Some("")
        });
        // dotenv-expand reads a `$` in the value that it puts in.
        let is_agreed = (operation.starts_with('}') || is_plain_default)
            && value.is_none_or(|value| !value.contains('$'));
        return (!is_agreed).then_some(AS_SHELL);
    }
    match split_name(after).0 {
        "" if is_single => None,
        "" if after.starts_with('(') => Some(SHELL_SYNTAX),
        "" => after.starts_with(|c: char| c.is_ascii_digit() || "$!?#*@-".contains(c)).then_some(AS_WRITTEN),
        name if look_up(Reference::Bare(name)) == Ok(None) => Some(AS_WRITTEN),
        _ if is_single => Some(QUOTED_REFERENCE),
        _ => Some(AS_SHELL),
    }
}
