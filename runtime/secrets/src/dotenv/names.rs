//! Telling a name from a piece of a key. Names go into the silhouette, which is committed.

use crate::classify::words::{has_random_part, is_mixed_case, is_word, runs, word_share, words};

pub fn is_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
}

/// As the shell would take it.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `DEBUG` or `sentry_dsn`. Any other word alone on a line could be a password.
pub fn is_conventional(name: &str) -> bool {
    is_identifier(name)
        && !is_mixed_case(name)
        && (name.contains('_') || !name.contains(|c: char| c.is_ascii_lowercase()))
}

pub fn looks_like_key(name: &str) -> bool {
    let is_abbreviated = is_conventional(name) && name.contains('_') && runs(name).all(|run| run.len() < 12);
    let scraps = words(name).filter(|word| !is_word(word)).count();
    name.len() >= 8 && !is_abbreviated && word_share(name) < if scraps >= 5 { 0.8 } else { 0.6 }
}

/// Whether a name with no value could be the rest of the unquoted value above it.
pub fn continues(above: &str, name: &str) -> bool {
    /// Where `xxd`, `openssl` and `base64` wrap their lines.
    const WRAPPED_AT: [usize; 3] = [60, 64, 76];
    let is_encoded = above.len() >= 16
        && above.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte))
        && has_random_part(above);
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let fits_alphabet = (is_hex(name) || !is_hex(above)) && !name.contains('.');
    let is_surely_name = is_conventional(name) && name.contains('_') && name.len() >= 6;
    is_encoded
        && fits_alphabet
        && !is_surely_name
        && (WRAPPED_AT.contains(&above.len()) || word_share(name) < 0.7)
}
