//! The secrets that a value holds inside it.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::classify::words::{has_random_part, is_among};
use crate::classify::{is_secret, is_secret_name, login};

/// The value, and each part of it that would be a leak if it were printed alone.
pub fn secrets_in(value: &str) -> Vec<String> {
    let mut parts = Vec::new();
    collect(value, &mut parts);
    parts.sort_unstable();
    parts.dedup();
    parts
}

fn collect(value: &str, parts: &mut Vec<String>) {
    let value = value.trim();
    parts.push(value.to_owned());
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(value) {
        return collect_json("", &json, parts);
    }
    if value.contains('\n') {
        parts.extend(
            value
                .lines()
                .map(str::trim)
                .filter(|line| line.chars().filter(|c| c.is_alphanumeric()).count() >= 4)
                .map(str::to_owned),
        );
    }
    if let Some(login) = login(value) {
        // With no password, a user that is no word is a token, as in a DSN.
        let password = login
            .split_once(':')
            .or(login.split_once('/').filter(|_| !value.contains("://")))
            .map(|(_, password)| password)
            .or(Some(login).filter(|user| looks_random(user)));
        if let Some(password) = password.filter(|password| password.len() >= 3) {
            parts
                .extend([password.to_owned(), percent_decode_str(password).decode_utf8_lossy().into_owned()]);
        }
    }
    // `user:password`, `host:port:user:password` and `Bearer word`.
    let last = match value.split_once(' ') {
        Some((scheme, rest)) => Some(rest).filter(|_| is_among("bearer basic token", scheme)),
        None => value.rsplit_once(':').map(|(_, last)| last).filter(|_| !value.contains(['/', '@', '\n'])),
    };
    parts.extend(last.filter(|last| last.len() >= 6).map(str::to_owned));
    // Connection strings, queries, lists of keys, and `Bearer …`.
    for field in value.split([';', '&', '?', ',', ' ', '\n']).filter(|field| field.len() < value.len()) {
        match field.split_once('=').filter(|(_, inner)| !inner.trim_matches('=').is_empty()) {
            Some((name, inner)) if is_secret_part(name, inner) => parts.push(inner.to_owned()),
            None if looks_random(field) => parts.push(field.to_owned()),
            _ => {}
        }
    }
}

fn collect_json(name: &str, json: &Value, parts: &mut Vec<String>) {
    match json {
        Value::String(inner) if is_secret_part(name, inner) => collect(inner, parts),
        Value::Number(number) if is_secret_name(name) && is_secret(name, &number.to_string()) => {
            parts.push(number.to_string())
        }
        Value::Array(items) => items.iter().for_each(|item| collect_json(name, item, parts)),
        Value::Object(members) => members.iter().for_each(|(name, member)| collect_json(name, member, parts)),
        _ => {}
    }
}

/// A few plain words in a field, such as a server's name, are not worth a mask of their own.
fn is_secret_part(name: &str, value: &str) -> bool {
    let is_words = value.len() < 20 && value.chars().all(|c| c.is_alphabetic() || " _-.".contains(c));
    is_secret(name, value) && (is_secret_name(name) || !is_words || has_random_part(value))
}

/// Of those, the ones that are secret throughout. An address has a public start, and JSON its keys.
pub fn cores_of(value: &str) -> Vec<String> {
    let mut parts = secrets_in(value);
    let is_wrapper = |part: &String| part.contains("://") || part.starts_with(['{', '[']);
    let segments = parts
        .iter()
        .filter(|part| is_wrapper(part))
        .flat_map(|part| part.split(['/', '?', '&', '=', '@', ':', '"']));
    let random: Vec<_> = segments.filter(|segment| has_random_part(segment)).map(str::to_owned).collect();
    parts.extend(random);
    if !parts.iter().all(is_wrapper) {
        parts.retain(|part| !is_wrapper(part));
    }
    parts
}

/// Long, and more than a word.
fn looks_random(text: &str) -> bool {
    text.len() >= 20
        || text.len() >= 8
            && text.contains(|c: char| c.is_ascii_digit())
            && text.contains(char::is_alphabetic)
}
