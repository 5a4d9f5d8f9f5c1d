//! Problems, for a person and for a program.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use sabline_abi::{Position, Problem, printable};
use serde_json::{Value, json};

/// A line on standard error. If that is closed, there is nowhere left to complain.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A problem, with the line of source that it points at if that is at hand.
#[derive(Clone)]
pub struct Report {
    pub problem: Problem,
    pub line: Option<String>,
    pub is_warning: bool,
}

impl From<Problem> for Report {
    fn from(problem: Problem) -> Report {
        Report { problem, line: None, is_warning: false }
    }
}

impl Report {
    /// As a run shows it.
    pub fn long(&self) -> String {
        let Problem { code, message, position, .. } = &self.problem;
        let severity = if self.is_warning { "warning" } else { "error" };
        let place = position
            .as_ref()
            .map(|Position { file, line, .. }| format!("\n  --> {}, line {line}", printable(file)));
        format!("{severity}[{code}] {}{}{}", printable(message), place.unwrap_or_default(), self.details())
    }

    /// As `check` shows it: the first line is what editors expect of a compiler.
    pub fn short(&self, file: &str) -> String {
        let Problem { code, message, position, .. } = &self.problem;
        let (file, line) = position.as_ref().map_or((file, 1), |position| (&position.file, position.line));
        let severity = if self.is_warning { "warning: " } else { "" };
        format!("{}:{line}: {severity}[{code}] {}{}", printable(file), printable(message), self.details())
    }

    fn details(&self) -> String {
        let mut details = String::new();
        if let Some((source, position)) = self.line.as_ref().zip(self.problem.position.as_ref()) {
            let (before, after) = excerpt(source, position.column);
            let indent = " ".repeat(before.chars().count());
            let _ = write!(
                details,
                "\n{:>6} | {before}{after}\n{:>6} | {indent}^ column {}",
                position.line, "", position.column
            );
        }
        for fix in &self.problem.fixes {
            let _ = write!(details, "\n  fix: {}", printable(fix));
        }
        details
    }

    pub fn json(&self, file: &str) -> Value {
        let Problem { code, message, position, fixes } = &self.problem;
        let (file, line, column) = position
            .as_ref()
            .map_or((file, 1, 1), |position| (&position.file, position.line, position.column));
        json!({
            "code": code.to_string(),
            "message": message,
            "file": file,
            "line": line,
            "column": column,
            "fixes": fixes,
            "reference": format!("sabline explain {code}"),
        })
    }
}

/// What stands before a column and from it on, each cut to fit a terminal.
fn excerpt(line: &str, column: u32) -> (String, String) {
    const REACH: usize = 90;
    let at = (column as usize).saturating_sub(1);
    let part = |start: usize, length: usize| {
        printable(&line.chars().skip(start).take(length).collect::<String>().replace('\t', "    "))
            .into_owned()
    };
    (part(at.saturating_sub(REACH), at.min(REACH)), part(at, REACH))
}

pub fn json_array(reports: &[Report], file: &str) -> Value {
    reports.iter().map(|report| report.json(file)).collect()
}
