//! Runs a script or an artifact from its entry, and says how that ended.

pub mod receipt;

use sabline_abi::Code;
use sabline_runtime::{BuildCache, Outcome, Run};

use crate::build;
use crate::load::{Entry, SourceFiles};
use crate::report::{Problems, Report};

/// How a run ended. Unlike an [`Outcome`], it covers loading and building, and knows the source.
#[derive(Debug)]
pub enum ScriptOutcome {
    /// With this status.
    Exited(u8),
    /// `main` failed, with this reason.
    Failed(String),
    /// It was not built, or it met a refusal, a fault or a limit.
    Stopped(Problems),
}

impl ScriptOutcome {
    /// Of a run of what `files` has loaded.
    pub fn of(outcome: Outcome, files: &SourceFiles) -> ScriptOutcome {
        match outcome {
            Outcome::Exited(status) => ScriptOutcome::Exited(status),
            Outcome::Failed(reason) => ScriptOutcome::Failed(reason),
            Outcome::Stopped(problem) => {
                ScriptOutcome::Stopped(Problems::One(Box::new(files.locate(problem))))
            }
        }
    }

    /// What a process that made this run exits with.
    pub fn status(&self) -> u8 {
        if let ScriptOutcome::Exited(status) = self { *status } else { 1 }
    }

    /// That of the problem that stopped it.
    pub fn code(&self) -> Option<Code> {
        if let ScriptOutcome::Stopped(problems) = self {
            Some(problems.reports()[0].problem.code)
        } else {
            None
        }
    }
}

/// Loads, builds and runs, all within the run's limits. `warn` gets each warning before the script starts.
pub fn run(
    run: Run,
    entry: Entry,
    files: &mut SourceFiles,
    warn: impl FnMut(Report) + Send + 'static,
) -> ScriptOutcome {
    let mut loader = files.delegate();
    let cache = run.cache_dir.as_deref().and_then(BuildCache::open);
    let load = move || {
        loader.artifact(&entry, cache.as_ref(), |analysis| {
            // A missing `return` becomes an error if it is reached, but these would only give a wrong result.
            let mut warnings = Report::all_of(analysis, analysis.warnings(), true);
            warnings.retain(|warning| warning.problem.code != Code::WrongReturn);
            // A script with a warning is checked every time, so that every run shows it.
            let is_kept = warnings.is_empty();
            warnings.into_iter().for_each(warn);
            Ok((build::build_main(analysis)?, is_kept))
        })
    };
    run.prepare_and_execute(load)
        .map_or_else(ScriptOutcome::Stopped, |outcome| ScriptOutcome::of(outcome, files))
}
