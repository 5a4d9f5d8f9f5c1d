//! From a program's entry to how its run ended, for the command line and the MCP server alike.

use sabline_abi::{Code, Problem, Remedy};
use sabline_compiler::{Analysis, Options};
use sabline_runtime::{Artifact, Outcome, Run};

use crate::report::{Problems, Report};
use crate::sources::{self, Disk, Entry, Program};

pub enum Ending {
    Exited(u8),
    /// `main` failed, with this reason.
    Failed(String),
    Stopped(Problems),
}

impl Ending {
    pub fn status(&self) -> u8 {
        if let Ending::Exited(status) = self { *status } else { 1 }
    }
}

pub fn run(
    run: Run,
    entry: Entry,
    disk: &Disk,
    words: impl Fn(&Remedy) -> String,
    warn: impl FnMut(Report) + Send + 'static,
) -> Ending {
    let mut loader = disk.clone();
    let prepare = move || match loader.open(&entry)? {
        Program::Artifact(artifact) => Ok(artifact),
        Program::Source(mut analysis) => {
            // A missing `return` becomes an error if it is reached, but these would only give a wrong result.
            let warnings = sources::reports(&analysis, analysis.warnings(), true);
            warnings.into_iter().filter(|warning| warning.problem.code != Code::WrongReturn).for_each(warn);
            build(&mut analysis)
        }
    };
    match run.prepare_and_execute(prepare) {
        Ok(Outcome::Exited(status)) => Ending::Exited(status),
        Ok(Outcome::Failed(reason)) => Ending::Failed(reason),
        Ok(Outcome::Stopped(problem)) => Ending::Stopped(Problems::One(disk.locate(problem.worded(words)))),
        Err(problems) => Ending::Stopped(problems),
    }
}

pub fn build(analysis: &mut Analysis) -> Result<Artifact, Problems> {
    let wasm = analysis.build(Options::default());
    compiled(analysis, wasm)
}

pub fn compiled(analysis: &Analysis, wasm: Result<Vec<u8>, Vec<Problem>>) -> Result<Artifact, Problems> {
    let wasm = wasm.map_err(|errors| Problems::Compiling(sources::reports(analysis, &errors, false)))?;
    Ok(Artifact::new(wasm)?)
}
