//! Writes SARIF 2.1.0, which code scanners and editors read.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use sabline_abi::{Location, Problem};
use sabline_secrets::Project;
use serde_json::{Value, json};

use super::Report;

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A log of results.
pub struct Sarif {
    /// A code scanner takes paths from the top of this checkout.
    project: Option<Project>,
    /// Each rule's title and explanation.
    rules: BTreeMap<String, [String; 2]>,
    results: Vec<Value>,
}

/// A kind of result.
pub struct Rule<'a> {
    /// Stable, such as an error's code.
    pub id: &'a str,
    /// A few words.
    pub title: &'a str,
    /// A sentence or two.
    pub explanation: &'a str,
    /// `error`, `warning` or `note`.
    pub level: &'a str,
}

/// For the checkout that this process is in.
impl Default for Sarif {
    fn default() -> Sarif {
        Sarif { project: Project::current().ok(), rules: BTreeMap::new(), results: Vec::new() }
    }
}

impl Sarif {
    /// `file` is for a problem that has no location.
    pub fn report(&mut self, report: &Report, file: &str) {
        let Problem { code, message, location, fixes, .. } = &report.problem;
        let level = if report.is_warning { "warning" } else { "error" };
        let rule =
            Rule { id: &code.to_string(), title: code.title(), explanation: code.explanation(), level };
        let fixes: String = fixes.iter().map(|fix| format!("\nfix: {fix}")).collect();
        self.add(rule, &format!("{message}{fixes}"), location.as_ref(), file);
    }

    /// Adds a result that is no problem of the compiler's.
    pub fn add(&mut self, rule: Rule, message: &str, location: Option<&Location>, file: &str) {
        let uri = self.uri(Path::new(location.map_or(file, |location| &location.file)));
        let mut physical = json!({ "artifactLocation": { "uri": uri } });
        if let Some(Location { line, column, end_line, end_column, .. }) = location {
            physical["region"] = json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column });
        }
        self.rules.insert(rule.id.to_owned(), [rule.title, rule.explanation].map(str::to_owned));
        self.results.push(json!({
            "ruleId": rule.id,
            "level": rule.level,
            "message": plain(message),
            "locations": [{ "physicalLocation": physical }],
        }));
    }

    fn uri(&self, file: &Path) -> String {
        let folder = file.parent().and_then(|folder| Path::new(".").join(folder).canonicalize().ok());
        let found = folder.zip(file.file_name()).map(|(folder, name)| folder.join(name));
        let file = found.or_else(|| path::absolute(file).ok()).unwrap_or_else(|| file.to_owned());
        let file = self
            .project
            .as_ref()
            .and_then(|project| file.strip_prefix(&project.checkout).ok())
            .unwrap_or(&file);
        let scheme = if file.is_absolute() { "file://" } else { "" };
        format!("{scheme}{}", percent_encode(file.as_os_str().as_bytes(), NOT_IN_PATH))
    }

    /// The whole log.
    pub fn json(self) -> Value {
        let rule = |(id, [title, explanation]): (String, [String; 2])| {
            let (title, explanation) = (plain(&title), plain(&explanation));
            json!({ "id": id, "shortDescription": title, "fullDescription": explanation, "help": explanation })
        };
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
