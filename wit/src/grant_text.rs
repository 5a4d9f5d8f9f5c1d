//! Spells paths and URLs for grants, the same way in the audit and in the host.

use std::borrow::Cow;

use url::Url;

/// The characters that mean something in a budget. `%` comes first, so that it is escaped first.
const ESCAPES: [(char, &str); 5] = [('%', "%25"), (',', "%2C"), ('@', "%40"), ('[', "%5B"), (']', "%5D")];

pub fn escape(text: &str) -> String {
    ESCAPES.iter().fold(text.to_owned(), |text, (plain, escaped)| text.replace(*plain, escaped))
}

/// Undoes [`escape`] in one pass. Any other `%` stands for itself.
pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('%') {
        plain.push_str(&rest[..at]);
        let sequence = rest.get(at..at + 3).unwrap_or_default();
        let known = ESCAPES.iter().find(|(_, escaped)| escaped.eq_ignore_ascii_case(sequence));
        let (character, width) = known.map_or(('%', 1), |&(character, _)| (character, 3));
        plain.push(character);
        rest = &rest[at + width..];
    }
    plain + rest
}

/// A file's path as `secret:` and `declassify:` take it, where a name with no `/` is a variable.
pub fn secret_file(path: &str) -> String {
    if path.contains('/') { path.to_owned() } else { format!("./{path}") }
}

/// Whether a word can name a module, a tool or a tool's argument.
pub fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

/// Reads a URL as a script wrote it: without a scheme, it is HTTPS.
pub fn parse_url(text: &str) -> Result<Url, url::ParseError> {
    let is_scheme = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    match text.split_once("://") {
        Some((scheme, _)) if is_scheme(scheme) => Url::parse(text),
        _ => Url::parse(&format!("https://{text}")),
    }
}

/// The `HOST[:PORT]` of the grant that covers a URL.
pub fn destination(url: &Url) -> Option<String> {
    let host = url.host_str()?.trim_end_matches('.');
    let host = if host.starts_with('[') { host.to_owned() } else { escape(host) };
    Some(url.port().map_or(host.clone(), |port| format!("{host}:{port}")))
}

/// The folder that a glob pattern searches: what comes before the first component with a wildcard.
pub fn glob_root(pattern: &str) -> &str {
    let literal = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())];
    literal.rfind('/').map_or("", |at| &literal[..at.max(1)])
}

/// Quotes a word for a POSIX shell, so that a suggested command holds no more than it shows.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+=.,:/@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}
