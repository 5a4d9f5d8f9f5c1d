//! The shapes of value that are plainly settings.

use super::words::{is_among, is_mixed_case, is_number, is_plain_run, is_word, runs, words};

/// What a host's or a file's name must end in, to be told from words joined by dots.
const SUFFIXES: &str = "com org net io dev app co ai cloud edu gov eu uk de fr us local localhost internal test example \
    json yaml yml toml ini conf txt log csv db sqlite sqlite3 pem crt js ts py html settings";

/// `3000`, `0.5`, `15m`, `v1.2.3` or `10.0.0.1`.
pub fn is_quantity(value: &str, most_digits: usize) -> bool {
    let number = value.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let is_unit = |unit| is_among("ms s m h d w y k g kb mb gb mi gi % min sec days hours", unit);
    let mut parts = number.strip_prefix(['-', 'v']).unwrap_or(number).split('.');
    (number == value || is_unit(&value[number.len()..]))
        && parts.clone().count() <= 4
        && parts.all(|part| is_number(part) && part.len() <= most_digits)
}

/// `file`, `s3`, `en_US` or `read-only`.
pub fn is_term(value: &str) -> bool {
    let is_single = |word: &str| {
        let is_letters = word.chars().all(char::is_alphabetic) && words(word).count() == 1;
        is_letters && word.chars().count() <= 14 && is_plain_run(word)
    };
    let is_short = value.len() <= 5 && !is_mixed_case(value) && value.matches(char::is_numeric).count() <= 1;
    match value.split_once(['-', '_']) {
        _ if is_short => is_made_of(value, "-_"),
        None => is_single(value),
        Some((language, country)) if language.len() == 2 && country.len() == 2 => is_made_of(value, "-_"),
        Some((first, second)) => {
            !is_mixed_case(value) && [first, second].iter().all(|word| is_single(word) && is_word(word))
        }
    }
}

/// Words and small numbers, with only these signs between them.
pub fn is_made_of(value: &str, signs: &str) -> bool {
    // A licence key is several short groups, each of which could be an abbreviation.
    let groups = runs(value).filter(|run| run.len() >= 4 && !is_number(run) && !words(run).any(is_word));
    value.chars().all(|c| c.is_alphanumeric() || signs.contains(c))
        && runs(value).all(is_plain_run)
        && groups.count() <= 2
}

pub fn is_path(value: &str) -> bool {
    let value = value.strip_prefix("file:").or(value.strip_prefix("sqlite:")).unwrap_or(value);
    (["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) || has_suffix(value))
        && is_made_of(value, "/._-~")
}

fn has_suffix(value: &str) -> bool {
    value.rsplit_once('.').is_some_and(|(_, suffix)| is_among(SUFFIXES, suffix))
}

/// With or without a port. Unless one `is_expected`, `admin:1234` is not taken for one.
pub fn is_host(value: &str, is_expected: bool) -> bool {
    let with_port = value.rsplit_once(':').filter(|(_, port)| is_number(port) && port.len() <= 5);
    let host = with_port.map_or(value, |(host, _)| host);
    is_among("localhost [::1] [::]", host)
        || is_made_of(host, "._-")
            && (is_expected || has_suffix(host) || host.contains('.') && is_quantity(host, 3))
}

pub fn is_email(value: &str) -> bool {
    value
        .split_once('@')
        .is_some_and(|(user, host)| is_made_of(user, "._-+") && has_suffix(host) && is_host(host, false))
}

/// With no login, no random part, and nothing but settings in its query.
pub fn is_url(value: &str) -> bool {
    let Some((scheme, rest)) = value.split_once("://") else { return false };
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (hosts, path) = place.split_once('/').unwrap_or((place, ""));
    let is_setting = |field: &str| {
        let (name, value) = field.split_once('=').unwrap_or(("", field));
        is_made_of(name, "._-") && !super::is_secret(name, value)
    };
    is_made_of(scheme.strip_prefix("jdbc:").unwrap_or(scheme), "+-")
        && hosts.split(',').all(|host| is_host(host, true))
        && is_made_of(path, "/._-~#*")
        && !query.contains("://")
        && query.split('&').all(is_setting)
}
