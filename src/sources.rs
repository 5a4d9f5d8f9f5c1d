//! Reading programs from files.

use std::path::Path;

use sabline_abi::{Code, Problem};
use sabline_compiler::{Analysis, Loader, Source, limits};
use sabline_runtime::{Artifact, SourceError, decoded, read_source};

use crate::report::Report;

/// What a path given on the command line holds.
pub enum Program {
    Source(Box<Analysis>),
    Artifact(Artifact),
}

pub fn open(path: &str) -> Result<Program, Problem> {
    let (identity, bytes) = read_source(Path::new(path), Artifact::LARGEST_BYTES)
        .map_err(|error| unreadable(Code::EntryUnreadable, path, error))?;
    if bytes.starts_with(b"\0asm") || path.ends_with(".wasm") {
        return Artifact::new(bytes).map(Program::Artifact);
    }
    let source = source(&identity, bytes).map_err(|error| unreadable(Code::EntryUnreadable, path, error))?;
    Ok(Program::Source(Box::new(Analysis::of_file(path, source, &mut Disk))))
}

pub fn analyse(path: &str) -> Result<Box<Analysis>, Problem> {
    match open(path)? {
        Program::Source(analysis) => Ok(analysis),
        Program::Artifact(_) => {
            Err(Problem::new(Code::EntryUnreadable, format!("`{path}` is an artifact, not source"))
                .fix("`sabline run` and `sabline audit` take artifacts"))
        }
    }
}

/// A source file's bytes, and where they really are.
pub fn bytes(path: &str) -> Result<(std::path::PathBuf, Vec<u8>), Problem> {
    read_source(Path::new(path), limits::SOURCE_BYTES)
        .map_err(|error| unreadable(Code::EntryUnreadable, path, error))
}

pub struct Disk;

impl Loader for Disk {
    fn load(&mut self, path: &str) -> Result<Option<Source>, Problem> {
        match read_source(Path::new(path), limits::SOURCE_BYTES)
            .and_then(|(identity, bytes)| source(&identity, bytes))
        {
            Err(SourceError::Missing) => Ok(None),
            // A diagnostic quotes its line, so an import must not be a way to see some other file.
            Ok(source) if !source.identity.ends_with(".vel") => {
                Err(Problem::new(Code::ImportMissing, format!("`{path}` is not a `.vel` file"))
                    .fix("read data with `read_file`"))
            }
            loaded => loaded.map(Some).map_err(|error| unreadable(Code::ImportMissing, path, error)),
        }
    }
}

fn source(identity: &Path, bytes: Vec<u8>) -> Result<Source, SourceError> {
    Ok(Source { identity: identity.to_string_lossy().into_owned(), text: decoded(bytes)? })
}

fn unreadable(code: Code, path: &str, error: SourceError) -> Problem {
    match error {
        SourceError::Missing if path.contains(['.', '/']) => {
            Problem::new(code, format!("cannot find `{path}`"))
                .fix("check its spelling, and the folder that you are in")
        }
        SourceError::Missing => Problem::new(code, format!("`{path}` is neither a file nor a command"))
            .fix("`sabline --help` lists the commands"),
        SourceError::Unreadable(cause) => Problem::new(code, format!("cannot read `{path}`: {cause}")),
        SourceError::Refused(problem) => problem,
    }
}

/// The problems, each with its line of source.
pub fn reports(analysis: &Analysis, problems: &[Problem], is_warning: bool) -> Vec<Report> {
    let line = |problem: &Problem| analysis.line(problem.position.as_ref()?).map(str::to_owned);
    problems
        .iter()
        .map(|problem| Report { problem: problem.clone(), line: line(problem), is_warning })
        .collect()
}
