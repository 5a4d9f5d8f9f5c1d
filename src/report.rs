//! Problems, for a person and for a program.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use sabline_abi::{Code, Location, Problem, printable};
use serde_json::{Value, json};

use crate::snippet::{self, Mark};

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

/// A problem, with the lines of source that it points at if those are at hand.
#[derive(Clone)]
pub struct Report {
    pub problem: Problem,
    pub is_warning: bool,
    /// For its location, and then for each label.
    lines: Vec<Option<String>>,
}

impl From<Problem> for Report {
    fn from(problem: Problem) -> Report {
        Report::new(problem, false, |_| None)
    }
}

impl Report {
    /// `line_at` gives the line on which a range starts.
    pub fn new(problem: Problem, is_warning: bool, line_at: impl Fn(&Location) -> Option<String>) -> Report {
        let locations = problem.location.iter().chain(problem.labels.iter().map(|label| &label.location));
        Report { lines: locations.map(line_at).collect(), problem, is_warning }
    }

    /// As a run shows it.
    pub fn long(&self) -> String {
        let Problem { code, message, location, .. } = &self.problem;
        let severity = if self.is_warning { "warning" } else { "error" };
        let place = location
            .as_ref()
            .map(|Location { file, line, .. }| format!("\n  --> {}, line {line}", printable(file)));
        format!("{severity}[{code}] {}{}{}", printable(message), place.unwrap_or_default(), self.details())
    }

    /// As `check` shows it: the first line is what editors expect of a compiler.
    pub fn short(&self, file: &str) -> String {
        let Problem { code, message, location, .. } = &self.problem;
        let (file, line) = location.as_ref().map_or((file, 1), |location| (&location.file, location.line));
        let severity = if self.is_warning { "warning: " } else { "" };
        format!("{}:{line}: {severity}[{code}] {}{}", printable(file), printable(message), self.details())
    }

    /// The line that it is on, passed through `mask` and cut to fit a terminal.
    pub fn excerpt(&self, mask: impl Fn(&str) -> String) -> Option<String> {
        let line = mask(self.lines.first()?.as_ref()?);
        Some(snippet::excerpt(&line, self.problem.location.as_ref()?.column))
    }

    fn details(&self) -> String {
        let Problem { location, labels, fixes, .. } = &self.problem;
        let primary = location.iter().map(|location| (location, format!("column {}", location.column)));
        let secondary = labels.iter().map(|label| (&label.location, label.message.clone()));
        let marks = primary
            .chain(secondary)
            .zip(&self.lines)
            .map_while(|((location, message), line)| Some(Mark { location, message, line: line.as_ref()? }));
        let mut details = snippet::render(&marks.collect::<Vec<_>>());
        for fix in fixes {
            let _ = write!(details, "\n  fix: {}", printable(&fix.to_string()));
        }
        details
    }

    /// `file` is for a problem that has no location.
    pub fn json(&self, file: &str) -> Value {
        let Problem { code, message, location, labels, fixes } = &self.problem;
        let location = location.clone().unwrap_or_else(|| Location::point(file.to_owned(), 1, 1));
        json!({
            "code": code.to_string(),
            "message": message,
            "file": location.file,
            "line": location.line,
            "column": location.column,
            "end_line": location.end_line,
            "end_column": location.end_column,
            "labels": labels,
            "fixes": fixes.iter().map(ToString::to_string).collect::<Value>(),
            "edits": self.problem.edits(),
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
