//! Whether a comment may hold a secret. Moving one to the store loses nothing, so any doubt is enough.

use super::shapes::{is_email, is_host, is_made_of, is_path, is_quantity, is_url};
use super::words::{is_among, is_mixed_case, is_number, runs, words};
use super::{is_secret, is_secret_name};

const LOGINS: &str = "password passwd pass pw pwd passphrase login credentials creds pin";
/// Words with a digit that are no password.
const TERMS: &str =
    "base64 base32 sha256 sha512 oauth2 sqlite3 python3 argon2 ed25519 aes256 utf8mb4 iso8601";
/// What a comment says of a password when it does not give one.
const ORDINARY: &str = include_str!("ordinary.txt");

pub fn may_hold_secret(comment: &str) -> bool {
    let tokens: Vec<_> = comment.trim_start_matches(['#', ' ', '\t']).split_whitespace().collect();
    tokens.iter().any(|token| is_password_like(bare(token))) || announces_secret(&tokens)
}

/// Whether a comment, or a variable's name, is about something that a person made up.
pub fn mentions_password(text: &str) -> bool {
    let words: Vec<_> = words(text).map(str::to_lowercase).collect();
    words.iter().any(|word| is_among(LOGINS, word) || is_among(LOGINS, word.trim_end_matches('s')))
        || words
            .array_windows()
            .any(|[verb, next]| is_among("log sign", verb) && is_among("in into on", next))
}

/// Any word can be a password, so where one is the topic, only the expected words are safe.
pub fn has_unexpected_word(comment: &str, is_in_a_name: impl Fn(&str) -> bool) -> bool {
    let is_expected = |word: &str| word.len() < 4 || is_among(ORDINARY, word) || is_in_a_name(word);
    let mut tokens = comment.split_whitespace().map(bare);
    !tokens.all(|token| {
        is_among(ORDINARY, token) || is_url(token) || is_path(token) || runs(token).all(is_expected)
    })
}

/// Without the punctuation of a sentence.
fn bare(token: &str) -> &str {
    token.trim_matches(|c| "\"'`()[]<>,.:;?*".contains(c))
}

/// As `password: x`, `the old key was x` and `login admin / x` do.
fn announces_secret(tokens: &[&str]) -> bool {
    tokens.iter().enumerate().any(|(at, token)| {
        let (word, rest) = (bare(token), &tokens[at + 1..]);
        let is_login = is_among(LOGINS, word);
        let is_link = |next: &&str| is_among("is was are = : - / ->", next);
        let said = match rest.iter().take(4).position(is_link) {
            _ if token.ends_with(':') => rest,
            Some(link) => &rest[link + 1..],
            None if is_login && rest.len() == 1 => rest,
            None => rest
                .iter()
                .take(8)
                .position(|next| next.ends_with(':'))
                .map_or(&[][..], |link| &rest[link + 1..]),
        };
        match said {
            [] => false,
            [only] => (is_login || is_secret_name(word)) && !is_url(bare(only)),
            _ => is_login || is_among("mnemonic seed", word),
        }
    })
}

fn is_password_like(token: &str) -> bool {
    if token.contains("://") {
        let mut segments = token.split('/').skip(3).filter(|segment| segment.contains(char::is_numeric));
        return !is_url(token) || segments.any(is_password_like);
    }
    if let Some((name, value)) =
        token.split_once('=').filter(|(_, value)| !value.trim_matches('=').is_empty())
    {
        return is_password_like(name) || is_secret(name, bare(value));
    }
    let token = token.trim_end_matches('!');
    let is_known = is_among(TERMS, token.trim_start_matches('-'))
        || is_path(token)
        || is_host(token, false)
        || is_email(token);
    if token.len() < 6 || runs(token).next().is_none() || is_known || is_quantity(token, 5) {
        return false;
    }
    let is_variable = token.contains('_') && !is_mixed_case(token);
    let has_word_and_number = token.contains(char::is_alphabetic)
        && runs(token)
            .any(|run| is_number(run) && run.len() >= 3 || run.len() >= 6 && run.contains(char::is_numeric));
    let is_phrase = token.split(['-', '.']).filter(|word| word.len() >= 4).count() >= 3;
    let unwrapped = token.trim_start_matches(['$', '{', '@']).trim_end_matches(['}', '=']);
    let signs: String = unwrapped.chars().filter(|c| !c.is_ascii()).chain("-_./'|,".chars()).collect();
    !is_made_of(unwrapped, &signs)
        || !is_variable && (has_word_and_number || is_phrase)
        || is_mixed_case(token) && token.contains(char::is_numeric) && token.len() >= 8
}
