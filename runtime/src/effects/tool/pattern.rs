//! Matches a call's arguments against the `ARGUMENT=PATTERN` of a `tool` grant.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use sabline_abi::grant::ToolPattern;
use serde_json::Value;

const LONGEST_VALUE: usize = 4096;

/// An argument that is missing or empty does not match, since the tool would fill in its own.
pub fn holds(ToolPattern { argument, pattern }: &ToolPattern, arguments: &Value) -> bool {
    arguments.get(argument).is_some_and(|value| matches_value(pattern, value))
}

fn matches_value(pattern: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => matches(pattern, text),
        Value::Number(_) | Value::Bool(_) => matches(pattern, &value.to_string()),
        Value::Array(items) => !items.is_empty() && items.iter().all(|item| matches_value(pattern, item)),
        Value::Null | Value::Object(_) => false,
    }
}

/// A star stops at the character that follows it, so there is never a choice to go back on.
fn matches(pattern: &str, text: &str) -> bool {
    if text.chars().count() > LONGEST_VALUE || text.contains("..") && !pattern.contains("..") {
        return false;
    }
    let mut literals = pattern.split('*');
    let after_first = text.strip_prefix(literals.next().unwrap_or_default());
    let rest = after_first.and_then(|rest| {
        literals.try_fold(rest, |rest, literal| {
            let after = rest.trim_start_matches(|c| is_wild(c) && !literal.starts_with(c));
            after.strip_prefix(literal).filter(|_| after.len() < rest.len())
        })
    });
    rest == Some("")
}

/// A star takes nothing that could separate one address from another, or hide that it does.
fn is_wild(c: char) -> bool {
    let unseen = GeneralCategoryGroup::Other.union(GeneralCategoryGroup::Separator);
    !r#",;<>"'\"#.contains(c) && !unseen.contains(CodePointMapData::<GeneralCategory>::new().get(c))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn holds(pattern: &str, value: Value) -> bool {
        super::holds(&ToolPattern { argument: "to".into(), pattern: pattern.into() }, &json!({ "to": value }))
    }

    #[test]
    fn a_star_cannot_match_a_second_address_or_hidden_characters() {
        assert!(holds("*@corp.test", json!(["ops@corp.test", "é+x@corp.test"])));
        assert!(
            holds("docs/*", json!("docs/a/b.md")) && holds("4*", json!(42)) && holds("true", json!(true))
        );
        for other in [
            json!("@corp.test"),
            json!("a@corp.test.evil.test"),
            json!("a@evil.test@corp.test"),
            json!("a,b@corp.test"),
            json!("a b@corp.test"),
            json!("a\u{200b}@corp.test"),
            json!("a..b@corp.test"),
            json!("a@Corp.test"),
            json!(["a@corp.test", "b@evil.test"]),
            json!([]),
            json!(null),
            json!("a".repeat(LONGEST_VALUE) + "@corp.test"),
        ] {
            assert!(!holds("*@corp.test", other.clone()), "{other}");
        }
    }
}
