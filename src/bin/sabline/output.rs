//! Prints to this process's standard output and standard error, and defines the usage error (status 2).

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use sabline_abi::printable;
use sabline_secrets::Note;

/// A mistake on the command line, whose exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// A line on standard error. If that is closed, there is nowhere left to complain.
pub fn print_error(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// On standard error.
pub fn print_notes(notes: impl IntoIterator<Item = Note>) {
    notes.into_iter().for_each(|note| print_error(format_args!("note: {}", printable(&note.to_string()))));
}

/// A line on standard output. Unlike `println!`, it does not panic when that is closed.
pub fn print(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("standard output cannot be written to")
}
