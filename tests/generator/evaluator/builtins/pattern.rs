//! Builtins for regular expressions.

use regex::{Captures, Regex};

use super::super::interpreter::Evaluated;
use super::super::operators::BUILTIN_FAILED;
use super::super::value::Value::{self, *};

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("regex_matches", [Text(text), Text(pattern)]) => Bool(compile(pattern)?.is_match(text)),
        ("regex_find_all", [Text(text), Text(pattern)]) => {
            Value::texts(compile(pattern)?.find_iter(text).map(|found| found.as_str()))
        }
        ("regex_groups", [Text(text), Text(pattern)]) => {
            compile(pattern)?.captures(text).map_or(List(Vec::new()), |found| groups(&found))
        }
        ("regex_all_groups", [Text(text), Text(pattern)]) => {
            List(compile(pattern)?.captures_iter(text).map(|found| groups(&found)).collect())
        }
        ("regex_split", [Text(text), Text(pattern)]) => Value::texts(compile(pattern)?.split(text)),
        ("regex_replace", [Text(text), Text(pattern), Text(replacement)]) => {
            Text(replace(text, &compile(pattern)?, replacement)?)
        }
        _ => return Ok(None),
    }))
}

fn compile(pattern: &str) -> Evaluated<Regex> {
    Regex::new(pattern).or(Err(BUILTIN_FAILED))
}

fn groups(found: &Captures) -> Value {
    Value::texts(found.iter().map(|group| group.map_or("", |group| group.as_str())))
}

pub fn replace_with(
    text: &str,
    pattern: &str,
    mut change: impl FnMut(Value) -> Evaluated,
) -> Evaluated<String> {
    let (mut replaced, mut done) = (String::new(), 0);
    for found in compile(pattern)?.captures_iter(text) {
        replaced += &text[done..found.get_match().start()];
        replaced += change(groups(&found))?.text();
        done = found.get_match().end();
    }
    Ok(replaced + &text[done..])
}

/// The `regex` crate would read `$2_` as a name, and an unknown group as empty.
fn replace(text: &str, regex: &Regex, replacement: &str) -> Evaluated<String> {
    let reference = Regex::new(r"\$(?:\$|([0-9]+)|\{(\w+)\})").unwrap();
    let is_group = |name: &str| match name.parse::<usize>() {
        Ok(number) => number < regex.captures_len(),
        Err(_) => regex.capture_names().any(|known| known == Some(name)),
    };
    let mut is_valid = true;
    let braced = reference.replace_all(replacement, |found: &Captures| match found.get(1).or(found.get(2)) {
        Some(group) => {
            is_valid &= is_group(group.as_str());
            format!("${{{}}}", group.as_str())
        }
        None => "$$".to_owned(),
    });
    if is_valid { Ok(regex.replace_all(text, braced).into_owned()) } else { Err(BUILTIN_FAILED) }
}
