//! Checks that the ways of running one program agree.

use super::builds::{Build, build_and_run};
use super::evaluator::evaluate;
use super::run::{Run, compare};

/// The run of the optimised build, if the unoptimised one does the same.
pub fn check_builds(source: &str, grants: &str) -> Result<Run, String> {
    let optimised = build_and_run(source, Build::Optimised, grants)?;
    let unoptimised = build_and_run(source, Build::Unoptimised, grants)?;
    compare([("optimised", &optimised), ("unoptimised", &unoptimised)])?;
    Ok(optimised)
}

/// Checks that the evaluator's run of `source` is the same as `compiled`.
pub fn check_evaluator(source: &str, compiled: &Run) -> Result<(), String> {
    compare([("evaluator", &evaluate(source)?), ("compiled", compiled)])
}

/// The run of a program that only prints, if both builds and the evaluator agree on it.
pub fn check_builds_and_evaluator(source: &str) -> Result<Run, String> {
    let compiled = check_builds(source, "io")?;
    check_evaluator(source, &compiled)?;
    Ok(compiled)
}
