//! Problems, for a person and for a program.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use sabline_abi::{Code, Position, Problem, printable};
use serde_json::{Value, json};

/// A mistake on the command line, whose exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(pub String);

/// A line on standard error. If that is closed, there is nowhere left to complain.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// A failure's reason, which may have several lines and tabs.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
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

    /// What stands in the line before the column and from it on, each cut to fit a terminal.
    pub fn excerpt(&self) -> Option<(String, String)> {
        const REACH: usize = 90;
        let (line, at) =
            (self.line.as_ref()?, (self.problem.position.as_ref()?.column as usize).saturating_sub(1));
        let part = |start: usize, length: usize| {
            printable(&line.chars().skip(start).take(length).collect::<String>().replace('\t', "    "))
                .into_owned()
        };
        Some((part(at.saturating_sub(REACH), at.min(REACH)), part(at, REACH)))
    }

    fn details(&self) -> String {
        let mut details = String::new();
        if let Some(((before, after), position)) = self.excerpt().zip(self.problem.position.as_ref()) {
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

pub fn json_array(reports: &[Report], file: &str) -> Value {
    reports.iter().map(|report| report.json(file)).collect()
}

/// With `--json`, what the checker finds is an array, and anything else is one object.
pub enum Problems {
    One(Report),
    Compiling(Vec<Report>),
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Problems {
        Problems::One(problem.into())
    }
}

impl Problems {
    /// Never empty.
    pub fn reports(&self) -> &[Report] {
        match self {
            Problems::One(report) => std::slice::from_ref(report),
            Problems::Compiling(reports) => reports,
        }
    }

    pub fn show(&self, file: &str, json: bool) {
        let reports = self.reports();
        let code = reports[0].problem.code;
        let stops_checking =
            code.is_about_reading() || matches!(code, Code::DuplicateDefinition | Code::UnknownType);
        if !json {
            say(reports.iter().map(Report::long).collect::<Vec<_>>().join("\n\n"));
        } else if stops_checking || matches!(self, Problems::One(_)) {
            say(format_args!("{:#}", reports[0].json(file)));
        } else {
            say(format_args!("{:#}", json_array(reports, file)));
        }
    }
}
