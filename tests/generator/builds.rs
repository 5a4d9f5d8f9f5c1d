//! Compiles and runs a program in this process. No other file here uses the compiler or the runtime.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sabline_compiler::{Analysis, NoFiles, Options, Source};
use sabline_runtime::{Artifact, Budget, Outcome};

use super::run::{Ending, Run};

const NAME: &str = "program.vel";

#[derive(Clone, Copy, Debug)]
pub enum Build {
    Optimised,
    /// It also copies where the other updates in place.
    Unoptimised,
}

/// It is an error if the program does not compile, misbehaves, or leaves anything allocated.
pub fn build_and_run(source: &str, build: Build, grants: &str) -> Result<Run, String> {
    let optimise = matches!(build, Build::Optimised);
    let wasm = analyse(source)
        .build(Options { optimise, update_in_place: optimise, audit_heap: true })
        .map_err(|errors| format!("it does not compile: {errors:#?}"))?;
    let stdout = Captured::default();
    let run = sabline_runtime::Run {
        stdin: Box::new(io::empty()),
        stdout: Box::new(stdout.clone()),
        stderr: Box::new(io::sink()),
        timeout: Some(Duration::from_secs(120)),
        cache_dir: None,
        ..sabline_runtime::Run::new(Budget::parse(grants).unwrap())
    };
    let ending = match run.execute(Artifact::new(wasm).map_err(|problem| problem.to_string())?) {
        Outcome::Exited(status) => Ending::Exit(status.into()),
        Outcome::Failed(reason) => Ending::Failure(Some(reason)),
        Outcome::Stopped(problem)
            if problem.message.contains("heap audit") || problem.code == sabline_abi::Code::Misbehaved =>
        {
            return Err(format!("{build:?}: {problem:#?}"));
        }
        Outcome::Stopped(problem) => {
            Ending::Error { code: problem.code.to_string(), detail: Some(format!("{problem:?}")) }
        }
    };
    let stdout = String::from_utf8(stdout.0.lock().unwrap().clone()).map_err(|error| error.to_string())?;
    Ok(Run { stdout, ending })
}

pub fn count_errors(source: &str) -> usize {
    analyse(source).errors().len()
}

/// `None` if the formatter refuses it.
pub fn format(source: &str) -> Option<String> {
    sabline_compiler::format(NAME, source).ok()
}

fn analyse(source: &str) -> Analysis {
    Analysis::of_file(NAME, Source { identity: String::new(), text: source.to_owned() }, &mut NoFiles)
}

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
