//! Builds a script into an artifact.

use sabline_abi::Problem;
use sabline_compiler::{Analysis, Options, Stage};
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

/// The IR from which the artifact is written, as text.
pub fn dump_ir(analysis: &Analysis) -> Result<String, Problems> {
    analysis.dump(Stage::RefCounted).map_err(|errors| reported(analysis, &errors))
}

fn reported(analysis: &Analysis, errors: &[Problem]) -> Problems {
    Problems::Compiling(Report::all_of(analysis, errors, false))
}

fn artifact(analysis: &Analysis, wasm: Result<Vec<u8>, Vec<Problem>>) -> Result<Artifact, Problems> {
    Ok(Artifact::new(wasm.map_err(|errors| reported(analysis, &errors))?)?)
}
