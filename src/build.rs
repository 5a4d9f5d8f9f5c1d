//! Builds a script into an artifact.

use sabline_abi::Problem;
use sabline_compiler::{Analysis, Options};
use sabline_runtime::Artifact;

use crate::load::{Entry, Program, SourceFiles};
use crate::report::{Problems, Report};

/// The artifact of a script, or the one that the entry already is.
pub fn build(entry: &Entry, files: &mut SourceFiles) -> Result<Artifact, Problems> {
    match files.open(entry)? {
        Program::Source(analysis) => build_main(&analysis),
        Program::Artifact(artifact) => Ok(artifact),
    }
}

/// The artifact that runs a program's `main`.
pub fn build_main(analysis: &Analysis) -> Result<Artifact, Problems> {
    let wasm = analysis.build(Options::default());
    artifact(analysis, wasm)
}

/// The artifact that runs one of a program's tests.
pub fn build_test(analysis: &Analysis, name: &str) -> Result<Artifact, Problems> {
    let wasm = analysis.build_test(name, Options::default());
    artifact(analysis, wasm)
}

fn artifact(analysis: &Analysis, wasm: Result<Vec<u8>, Vec<Problem>>) -> Result<Artifact, Problems> {
    let wasm = wasm.map_err(|errors| Problems::Compiling(Report::all_of(analysis, &errors, false)))?;
    Ok(Artifact::new(wasm)?)
}
