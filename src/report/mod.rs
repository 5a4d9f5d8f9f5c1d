//! Shows problems: as text for a person, as JSON, and as SARIF.

pub mod sarif;
mod snippet;

use std::fmt::{self, Write};

use sabline_abi::{Code, Location, Problem, Remedy, printable};
use sabline_compiler::Analysis;
use serde_json::{Value, json};

use self::snippet::Underline;

/// Makes text safe for a terminal, and keeps its lines and tabs.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// A problem, with the lines of source that it points at if those are at hand.
#[derive(Clone)]
pub struct Report {
    /// What is wrong.
    pub problem: Problem,
    /// Whether the program can still be built.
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

    /// For problems that the compiler found in a program.
    pub fn all_of(analysis: &Analysis, problems: &[Problem], is_warning: bool) -> Vec<Report> {
        let line = |location: &Location| analysis.line(location).map(str::to_owned);
        problems.iter().map(|problem| Report::new(problem.clone(), is_warning, line)).collect()
    }

    /// With each remedy in an interface's own words.
    pub fn render_remedies(self, words: impl Fn(&Remedy) -> String) -> Report {
        Report { problem: self.problem.render_remedies(words), ..self }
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
        let marks = primary.chain(secondary).zip(&self.lines).map_while(|((location, message), line)| {
            Some(Underline { location, message, line: line.as_ref()? })
        });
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

/// `file` is for the problems that have no location.
pub fn json_array(reports: &[Report], file: &str) -> Value {
    reports.iter().map(|report| report.json(file)).collect()
}

/// Why a program was not built, or did not run to its end.
#[derive(Clone)]
pub enum Problems {
    /// From loading it or from running it.
    One(Box<Report>),
    /// All that the compiler found.
    Compiling(Vec<Report>),
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Problems {
        Problems::One(Box::new(problem.into()))
    }
}

impl Problems {
    /// Never empty.
    pub fn reports(&self) -> &[Report] {
        match self {
            Problems::One(report) => std::slice::from_ref(&**report),
            Problems::Compiling(reports) => reports,
        }
    }

    /// With each remedy in an interface's own words.
    pub fn render_remedies(self, words: impl Fn(&Remedy) -> String) -> Problems {
        match self {
            Problems::One(report) => Problems::One(Box::new(report.render_remedies(words))),
            Problems::Compiling(reports) => Problems::Compiling(
                reports.into_iter().map(|report| report.render_remedies(&words)).collect(),
            ),
        }
    }

    /// An array of what the checker found. Any other problem is one object, as is the first of those at which the
    /// reference implementation stops.
    pub fn json(&self, file: &str) -> Value {
        let first = &self.reports()[0];
        let code = first.problem.code;
        let stops_the_reference =
            code.is_about_reading() || matches!(code, Code::DuplicateDefinition | Code::UnknownType);
        match self {
            Problems::Compiling(reports) if !stops_the_reference => json_array(reports, file),
            _ => first.json(file),
        }
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reports().iter().map(Report::long).collect::<Vec<_>>().join("\n\n"))
    }
}

impl fmt::Debug for Problems {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Problems {}
