//! Tests that need the prepared library. `INSTA_UPDATE=always cargo test` rewrites their snapshots.

mod diagnostics;
mod edits;
mod library;
mod lookup;
mod loops;
mod passes;
mod positions;
mod recovery;
mod traps;

use std::fmt::Write;

use sabline_abi::{Edit, Fix, Location, Problem};

use crate::{Analysis, Loader, Source};

/// Declares one test for each case, which calls a function with the case's name and its arguments.
macro_rules! cases {
    ($check:ident: $($name:ident($($argument:expr),+ $(,)?);)+) => {$(
        #[test]
        fn $name() {
            $check(concat!(module_path!(), "::", stringify!($name)), $($argument),+);
        }
    )+};
}
use cases;

/// Files by name. The first is the entry.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Loader for Files<'_> {
    fn load(&mut self, path: &str) -> Result<Option<Source>, Problem> {
        let found = self.0.iter().find(|&&(name, _)| name == path);
        Ok(found.map(|&(name, text)| Source { identity: name.into(), text: text.into() }))
    }
}

fn analyse_files(files: &[(&str, &str)]) -> Analysis {
    let (name, text) = files[0];
    Analysis::of_file(name, Source { identity: name.into(), text: text.into() }, &mut Files(files))
}

/// A text that starts with `-e ` is a one-liner.
fn analyse(text: &str) -> Analysis {
    match text.strip_prefix("-e ") {
        Some(statements) => {
            let source = Source { identity: String::new(), text: format!("   {statements}") };
            Analysis::of_statements("a.vel", source, &mut Files(&[]))
        }
        None => analyse_files(&[("a.vel", text)]),
    }
}

fn problems(analysis: &Analysis) -> impl Iterator<Item = &Problem> {
    analysis.errors().iter().chain(analysis.warnings())
}

/// Removes the line break that a string literal starts with, and the indentation of its first line.
fn unindent(text: &str) -> String {
    let text = text.trim_start_matches('\n').trim_end();
    let indent = &text[..text.len() - text.trim_start().len()];
    text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// Compares with the snapshot of the test that has this path.
fn assert_snapshot(test: &str, source: &str, output: &str) {
    let name = test.trim_start_matches("sabline_compiler::tests::").replace("::", "__");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, format!("{source}\n\n----\n{output}"));
    });
}

/// Snapshots a program's diagnostics, and checks that each mechanical fix removes its problem.
fn diagnose(test: &str, source: &str) {
    let source = unindent(source);
    let analysis = analyse(&source);
    let mut output = String::new();
    for problem in problems(&analysis) {
        let kind = if analysis.errors().contains(problem) { "error" } else { "warning" };
        writeln!(output, "\n{kind}[{}] {}", problem.code, problem.message).unwrap();
        underline(&mut output, &analysis, problem.location.as_ref().unwrap(), "^", "");
        for label in &problem.labels {
            underline(&mut output, &analysis, &label.location, "-", &label.message);
        }
        for fix in &problem.fixes {
            let kind = if matches!(fix, Fix::Mechanical(..)) { "edit" } else { "fix" };
            writeln!(output, "  {kind}: {fix}").unwrap();
        }
        if !problem.edits().is_empty() {
            let alike =
                |analysis: &Analysis| problems(analysis).filter(|it| it.message == problem.message).count();
            let edited = apply(&source, problem.edits());
            assert!(alike(&analyse(&edited)) < alike(&analysis), "{problem} remains in:\n{edited}");
        }
    }
    assert_snapshot(test, &source, &output);
}

fn underline(output: &mut String, analysis: &Analysis, at: &Location, mark: &str, message: &str) {
    let line = analysis.line(at).unwrap_or_default();
    let end = if at.end_line == at.line { at.end_column } else { line.chars().count() as u32 + 1 };
    let marks = " ".repeat(at.column as usize - 1) + &mark.repeat((end - at.column).max(1) as usize);
    writeln!(output, "{:>3} | {line}\n    | {}", at.line, format!("{marks} {message}").trim_end()).unwrap();
}

/// Applies edits as a tool would, by line and character.
fn apply(source: &str, edits: &[Edit]) -> String {
    let offset = |line: u32, column: u32| {
        let start: usize = source.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
        start + source[start..].chars().take(column as usize - 1).map(char::len_utf8).sum::<usize>()
    };
    let mut edited = source.to_owned();
    for Edit { location: at, text } in edits.iter().rev() {
        edited.replace_range(offset(at.line, at.column)..offset(at.end_line, at.end_column), text);
    }
    edited
}
