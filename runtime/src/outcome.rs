//! Describes how a run ended, and turns a trap into an error with the script's line.

use sabline_abi::host::{Stop, abi_violation};
use sabline_abi::{Code, Effects, Fix, Problem, Remedy};
use wasmtime::{Trap, WasmBacktrace};

use crate::artifact::{Artifact, unusable};
use crate::budget::{Advice, Budget};
use crate::environment::Environment;
use crate::judge::ways_to_read_credential;
use crate::memory::{refused_by_system, ulimit_note};

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// `main` returned, which is status 0, or the script called `exit_with`.
    Exited(u8),
    /// `main` failed, with this reason.
    Failed(String),
    /// A refusal, a fault or a limit.
    Stopped(Problem),
}

impl Outcome {
    /// What a process that made this run exits with.
    pub fn status(&self) -> u8 {
        if let Outcome::Exited(status) = self { *status } else { 1 }
    }
}

/// Why a module was not compiled or not instantiated.
pub fn startup_problem(error: &wasmtime::Error) -> Problem {
    let errno = error.root_cause().downcast_ref::<rustix::io::Errno>();
    let is_short_of_memory = errno == Some(&rustix::io::Errno::NOMEM)
        || error.chain().any(|cause| cause.is::<std::io::Error>()) && !ulimit_note().is_empty();
    if is_short_of_memory { refused_by_system() } else { unusable(format!("{error:#}")) }
}

/// `remedies` are for a call of an effect that is not granted.
pub fn outcome_of_error(
    error: wasmtime::Error,
    artifact: &Artifact,
    budget: &Budget,
    remedies: &[Fix],
) -> Outcome {
    match error.downcast_ref() {
        Some(Stop::Exit(status)) => return Outcome::Exited(*status),
        Some(Stop::Failed(reason)) => return Outcome::Failed(reason.clone()),
        _ => {}
    }
    let manifest = artifact.claims();
    let backtrace = error.downcast_ref::<WasmBacktrace>();
    let offsets: Vec<_> =
        backtrace.iter().flat_map(|trace| trace.frames()).filter_map(|frame| frame.module_offset()).collect();
    let problem = match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>()) {
        (Some(Stop::Problem(problem)), _) => problem.clone(),
        (Some(&Stop::Ungranted(effect, import)), _) => {
            let builtin = offsets.iter().find_map(|&offset| manifest.operation_at(offset)).unwrap_or(import);
            let message = format!(
                "`{builtin}` needs the `{effect}` effect, which this run does not grant (it allows {budget})"
            );
            Problem { fixes: remedies.to_vec(), ..Problem::new(Code::UngrantedEffect, message) }
        }
        (_, Some(&trap)) => fault(trap, offsets.first().and_then(|&offset| manifest.operation_at(offset))),
        (_, None) if backtrace.is_some() => abi_violation(format!("made a bad call: {}", error.root_cause())),
        (_, None) => startup_problem(&error),
    };
    let location = offsets.iter().find_map(|&offset| manifest.location_at(offset));
    Outcome::Stopped(Problem { location, ..problem })
}

/// `operator` is the arithmetic that the manifest says is at the trap.
fn fault(trap: Trap, operator: Option<&str>) -> Problem {
    match (trap, operator) {
        (Trap::IntegerDivisionByZero, _) => Problem::new(Code::ZeroDivisor, "division by zero")
            .fix("test the divisor first, or use `div_or_fail`"),
        (Trap::IntegerOverflow | Trap::UnreachableCodeReached, Some(operator @ ("+" | "-" | "*" | "/"))) => {
            Problem::new(Code::Overflow, format!("the result of `{operator}` does not fit in 64 bits"))
                .fix("use smaller units or a Float, or `add_or_fail` and its kin")
        }
        (Trap::StackOverflow, _) => Problem::new(Code::CannotContinue, "calls are nested too deeply")
            .fix("make the recursion end, or use a loop"),
        _ => abi_violation(format!("stopped with a {trap}")),
    }
}

/// How to grant what the artifact says it needs and the budget lacks. Its claims are only suggested.
pub fn remedies(
    artifact: &Artifact,
    missing: Effects,
    budget: &Budget,
    environment: &Environment,
) -> Vec<Fix> {
    let mut audit = artifact.claims().audit;
    audit.reached.extend(missing.iter());
    let Advice { mut grants, notes, plain_reads } = Advice::of(&audit, environment);
    if let Some(path) = plain_reads.first() {
        return ways_to_read_credential(path);
    }
    grants.retain(|grant| !grant.effects().without(budget.effects()).is_empty());
    let advice = if missing.iter().count() == 1 { "grant it" } else { "grant all that it uses" };
    Remedy::grants(advice, grants).map(Fix::from).into_iter().chain(notes).collect()
}
