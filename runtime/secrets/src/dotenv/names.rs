//! Telling a name from a piece of a key. Names go into the silhouette, which is committed.

use crate::classify::{has_random_part, is_choppy};

pub fn is_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
}

/// `DEBUG` or `sentry_dsn`. Any other word alone on a line is more likely the end of a password.
pub fn is_usual(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && (!has_small_letter(name) || name.contains('_') && !is_mixed_case(name))
}

pub fn looks_like_key(name: &str) -> bool {
    has_random_part(name) && (is_mixed_case(name) || !name.contains('_')) && is_choppy(name, 4.0)
        || name.len() >= 8 && is_mixed_case(name) && is_choppy(name, 2.5)
}

/// Whether a name with no value could be the rest of the unquoted value above it.
pub fn continues(above: &str, name: &str) -> bool {
    /// Where `openssl` and `base64` wrap their lines.
    const WRAPPED_AT: [usize; 2] = [64, 76];
    if above.len() < 16
        || above.ends_with('=')
        || above.contains(char::is_whitespace)
        || !has_random_part(above)
    {
        return false;
    }
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_base32 = |text: &str| text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7'));
    is_mixed_case(name)
        && (WRAPPED_AT.contains(&above.len())
            || is_choppy(name, 3.0)
            || name.contains(|c: char| c.is_ascii_digit()))
        || name.len() >= 8 && (is_hex(above) && is_hex(name) || is_base32(above) && is_base32(name))
}

fn has_small_letter(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_lowercase())
}

fn is_mixed_case(name: &str) -> bool {
    has_small_letter(name) && name.contains(|c: char| c.is_ascii_uppercase())
}
