//! SARIF 2.1.0, which code scanners and editors read.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sabline_abi::{Position, Problem};
use serde_json::{Value, json};

use crate::report::Report;

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Default)]
pub struct Sarif {
    /// Each rule's title and explanation.
    rules: BTreeMap<String, [String; 2]>,
    results: Vec<Value>,
}

pub struct Rule<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub explanation: &'a str,
    /// `error`, `warning` or `note`.
    pub level: &'a str,
}

impl Sarif {
    /// `file` is for a problem that has no position.
    pub fn report(&mut self, report: &Report, file: &str) {
        let Problem { code, message, position, fixes } = &report.problem;
        let level = if report.is_warning { "warning" } else { "error" };
        let rule =
            Rule { id: &code.to_string(), title: code.title(), explanation: code.explanation(), level };
        let fixes: String = fixes.iter().map(|fix| format!("\nfix: {fix}")).collect();
        self.add(rule, &format!("{message}{fixes}"), position.as_ref(), file);
    }

    pub fn add(&mut self, rule: Rule, message: &str, position: Option<&Position>, file: &str) {
        let file = position.map_or(file, |position| &position.file);
        let scheme = if file.starts_with('/') { "file://" } else { "" };
        let uri = format!("{scheme}{}", utf8_percent_encode(file.trim_start_matches("./"), NOT_IN_PATH));
        let mut location = json!({ "artifactLocation": { "uri": uri } });
        if let Some(Position { line, column, .. }) = position {
            location["region"] = json!({ "startLine": line, "startColumn": column });
        }
        self.rules.insert(rule.id.to_owned(), [rule.title, rule.explanation].map(str::to_owned));
        self.results.push(json!({
            "ruleId": rule.id,
            "level": rule.level,
            "message": plain(message),
            "locations": [{ "physicalLocation": location }],
        }));
    }

    pub fn json(self) -> Value {
        let rule = |(id, [title, explanation]): (String, [String; 2])| json!({ "id": id, "shortDescription": plain(&title), "fullDescription": plain(&explanation) });
        let driver = json!({
            "name": "sabline",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": self.rules.into_iter().map(rule).collect::<Value>(),
        });
        json!({
            "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "version": "2.1.0",
            "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": self.results }],
        })
    }
}

/// In a message, braces would be placeholders, and `[…](…)` a link.
fn plain(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}
