//! Which values are secrets, and which secrets a value holds inside it.

use percent_encoding::percent_decode_str;
use serde_json::Value;

const SECRET_WORDS: [&str; 12] =
    ["pass", "pw", "secret", "token", "key", "auth", "cred", "private", "salt", "pin", "sig", "cookie"];
const SWITCHES: [&str; 10] =
    ["true", "false", "yes", "no", "on", "off", "null", "none", "enabled", "disabled"];
const SETTINGS: &str = "development production staging testing test local debug trace info warn warning error verbose default \
    localhost 127.0.0.1 0.0.0.0 http https json text utf-8 utf8 auto main master";

/// Everything is masked but what would garble ordinary output and give nothing away.
pub fn is_worth_masking(name: &str, value: &str) -> bool {
    let value = value.trim().to_lowercase();
    if SWITCHES.contains(&value.as_str()) {
        return false;
    }
    if is_secret_name(name) {
        return value.len() >= 3;
    }
    let is_small_number = value.len() <= 5 && value.parse::<f64>().is_ok();
    value.len() >= 4 && !is_small_number && !SETTINGS.split_whitespace().any(|setting| setting == value)
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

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
    // Many databases' addresses are no valid URL, so `user:password@` is cut out by hand.
    if let Some((login, _)) = value.split_once("://").map_or(value, |(_, rest)| rest).rsplit_once('@') {
        // With no password, a long user is a token, as in a DSN.
        let password = login
            .split_once(':')
            .map(|(_, password)| password)
            .or(Some(login).filter(|user| looks_random(user)));
        if let Some(password) = password.filter(|password| password.len() >= 3) {
            parts
                .extend([password.to_owned(), percent_decode_str(password).decode_utf8_lossy().into_owned()]);
        }
    }
    // Connection strings, queries, lists of keys, and `Bearer …`.
    for field in value.split([';', '&', '?', ',', ' ', '\n']).filter(|field| field.len() < value.len()) {
        match field.split_once('=').filter(|(_, inner)| !inner.trim_matches('=').is_empty()) {
            Some((name, inner)) if is_inner_secret(name, inner) => parts.push(inner.to_owned()),
            None if looks_random(field) => parts.push(field.to_owned()),
            _ => {}
        }
    }
}

fn collect_json(name: &str, json: &Value, parts: &mut Vec<String>) {
    match json {
        Value::String(inner) if is_inner_secret(name, inner) => collect(inner, parts),
        Value::Number(number) if is_secret_name(name) && is_inner_secret(name, &number.to_string()) => {
            parts.push(number.to_string())
        }
        Value::Array(items) => items.iter().for_each(|item| collect_json(name, item, parts)),
        Value::Object(members) => members.iter().for_each(|(name, member)| collect_json(name, member, parts)),
        _ => {}
    }
}

/// Inside a value or a comment, only what has a secret's name or a secret's look counts.
pub fn is_inner_secret(name: &str, value: &str) -> bool {
    is_worth_masking(name, value) && (is_secret_name(name) || looks_random(value))
}

/// Long, and more than a word.
fn looks_random(text: &str) -> bool {
    text.len() >= 20
        || text.len() >= 8
            && text.contains(|c: char| c.is_ascii_digit())
            && text.contains(char::is_alphabetic)
}
