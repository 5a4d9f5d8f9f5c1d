//! Takes a run through its stages: preparing the module, confining the caller, executing, and tidying up.

use std::convert::Infallible;
use std::path::{self, PathBuf};
use std::sync::Arc;
use std::{io, mem};

use sabline_abi::{Code, Manifest, Problem, printable};

use crate::artifact::Artifact;
use crate::child::{Executables, Sweeper};
use crate::confine::{Confine, Confinement, Policy};
use crate::console::{Output, Stream};
use crate::deadline::Deadline;
use crate::effects::tool::{Channel, Events};
use crate::instance::{self, PreparedRun, RunHandles};
use crate::judge::PathJudge;
use crate::ledger::Recorder;
use crate::outcome::{Outcome, remedies};
use crate::paths::protected::CACHE_NAME;
use crate::removals::DeferredRemovals;
use crate::run::Run;
use crate::runtime::{Module, Runtime, RuntimeSettings};
use crate::watchdog::{HOST_STACK_BYTES, Watchdog};

/// The outer error is the run's, and the inner one is that of the caller's own `load`.
type LoadResult<T, E> = Result<Result<T, E>, Problem>;

impl Run {
    /// Compiles the artifact and runs it to its end. To run one many times, use a [`Runtime`].
    pub fn execute(self, artifact: Artifact) -> Outcome {
        let Ok(outcome) = self.prepare_and_execute(|| Ok::<_, Infallible>(artifact));
        outcome
    }

    /// Runs the artifact that `load` gives, and counts the time that takes against the timeout.
    ///
    /// Loading and compiling cannot be interrupted. If the time runs out there, their thread is left to finish.
    pub fn prepare_and_execute<E: Send + 'static>(
        self,
        load: impl FnOnce() -> Result<Artifact, E> + Send + 'static,
    ) -> Result<Outcome, E> {
        // The cache's folder is made now, while the kernel still allows that.
        let settings = self.single_run_settings();
        match Runtime::new(settings) {
            Ok(runtime) => {
                let settings = runtime.0.settings.clone();
                supervise(self, &settings, move || load().map(|artifact| runtime.prepare(artifact)))
            }
            Err(problem) => Ok(Outcome::Stopped(problem)),
        }
    }
}

impl Module {
    /// Runs it to its end, in an instance of its own.
    pub fn run(&self, run: Run) -> Outcome {
        let module = self.clone();
        let Ok(outcome) = supervise(run, &self.runtime.0.settings, || Ok::<_, Infallible>(Ok(module)));
        outcome
    }
}

fn supervise<E: Send + 'static>(
    mut run: Run,
    settings: &RuntimeSettings,
    compile: impl FnOnce() -> Result<Result<Module, Problem>, E> + Send + 'static,
) -> Result<Outcome, E> {
    let watchdog =
        Watchdog::new(Deadline::start(run.timeout, run.stop.clone()), run.max_resident, run.ends_process);
    let mut stdout = mem::replace(&mut run.stdout, Box::new(io::sink()));
    let (mut channel, mut exit_event) = (None, None);
    if let Some(tools) = run.tools.take() {
        let events = Events::open(stdout, &tools, &run.budget);
        stdout = Box::new(events.clone());
        exit_event = Some((events.clone(), tools.clone()));
        channel = Some(Channel::new(tools, events, mem::replace(&mut run.stdin, Box::new(io::empty()))));
    }
    let output = Output::new(stdout, mem::replace(&mut run.stderr, Box::new(io::sink())));
    let ended = run_stages(run, settings, &watchdog, output, channel, compile);
    let ended = ended.unwrap_or_else(|problem| Ok(Outcome::Stopped(problem)));

    if let Some((events, tools)) = exit_event {
        // A host that has stopped reading must not keep the run past its time.
        let status = ended.as_ref().map_or(1, Outcome::status);
        let _ = watchdog.watch(HOST_STACK_BYTES, None, move || events.close(&tools, status));
    }
    ended
}

fn run_stages<E: Send + 'static>(
    run: Run,
    settings: &RuntimeSettings,
    watchdog: &Watchdog,
    output: Output,
    channel: Option<Channel>,
    compile: impl FnOnce() -> Result<Result<Module, Problem>, E> + Send + 'static,
) -> LoadResult<Outcome, E> {
    if run.can_be_stopped() && !run.ends_process && !settings.is_interruptible {
        let message = "the run has a limit or a stop flag, and its runtime cannot interrupt a script";
        return Err(Problem::new(Code::CannotContinue, message).fix("set `is_interruptible` for the runtime"));
    }
    let paths = Arc::new(path_judge(&run, settings)?);
    let (sweeper, removals) = (Sweeper::new(paths.clone()), DeferredRemovals::default());
    let policy = (run.confine == Confine::Caller).then(|| Policy::of(&run.budget, &paths));
    let handles = RunHandles {
        paths,
        output: output.clone(),
        deadline: watchdog.deadline.clone(),
        sweeper: sweeper.clone(),
        removals: removals.clone(),
    };
    let stack_bytes = settings.stack_bytes + HOST_STACK_BYTES;
    let prepare = move |run: &Run| match compile() {
        Ok(module) => prepare(run, module?).map(Ok),
        Err(error) => Ok(Err(error)),
    };

    let ended = if let Some(mut policy) = policy {
        // The kernel is asked twice, each time while the caller's is the run's only thread.
        policy.confine_for_compiling(settings.cache_dir.as_ref());
        let (prepared, run) = watchdog.watch(stack_bytes, None, move || (prepare(&run), run))?;
        let prepared = match prepared? {
            Ok(prepared) => prepared,
            Err(error) => return Ok(Err(error)),
        };
        let confinement = policy.confine_for_running(prepared.executables.installations(), &run.environment);
        let execute = move || Ok(Ok(instance::execute(run, prepared, confinement, handles, channel)));
        watchdog.watch(stack_bytes, Some(&output), execute)
    } else {
        let confinement = Confinement::none(match run.confine {
            Confine::Nobody => "the operator switched it off",
            _ => "the program that embeds the run did not ask for it",
        });
        let execute = move || {
            Ok(prepare(&run)?.map(|prepared| instance::execute(run, prepared, confinement, handles, channel)))
        };
        watchdog.watch(stack_bytes, Some(&output), execute)
    };

    removals.finish();
    match (ended.flatten().unwrap_or_else(|problem| Ok(Outcome::Stopped(problem))), sweeper.finish()) {
        (Ok(Outcome::Stopped(problem)), Some(startup_file_problem)) => {
            // Standard error may be what the script is stuck on.
            let note = format!("note: {}\n", printable(&startup_file_problem.message));
            let write = move || output.write(Stream::Error, note.as_bytes()).and(output.flush());
            let _ = watchdog.watch(HOST_STACK_BYTES, None, write);
            Err(problem)
        }
        (_, Some(startup_file_problem)) => Err(startup_file_problem),
        (ended, None) => Ok(ended),
    }
}

fn path_judge(run: &Run, settings: &RuntimeSettings) -> Result<PathJudge, Problem> {
    // The usual cache is protected by its name.
    let caches = run.cache_dir.iter().chain(&settings.cache_dir).filter(|dir| !dir.ends_with(CACHE_NAME));
    // A cache is opened from the process's folder, and not from the run's.
    let caches = caches.filter_map(|dir| path::absolute(dir).ok());
    let reserved: Vec<PathBuf> = run.reserved.iter().cloned().chain(caches).collect();
    PathJudge::open(&run.budget, &run.environment, &reserved).map_err(|error| {
        Problem::new(Code::PathDenied, format!("the working directory is unusable: {error}"))
    })
}

/// Does all that needs files outside the budget, and so must come before the kernel holds the run to it.
fn prepare(run: &Run, module: Module) -> Result<PreparedRun, Problem> {
    let (budget, imported) = (&run.budget, module.artifact.effects());
    let missing = imported.without(budget.effects());
    let remedies = if missing.is_empty() {
        Vec::new()
    } else {
        remedies(&module.artifact, missing, budget, &run.environment)
    };
    if run.require_grants && !missing.is_empty() {
        if let Some(ledger) = &run.ledger {
            let recorder = Recorder::new(ledger.clone(), Manifest::default());
            missing.iter().for_each(|effect| recorder.ungranted(effect, 0));
        }
        let message =
            format!("the program can use {missing}, which this run does not grant (it allows {budget})");
        return Err(Problem { fixes: remedies, ..Problem::new(Code::UngrantedEffect, message) });
    }
    let linked = imported.without(missing);
    Ok(PreparedRun {
        executables: Executables::find(budget, linked, &run.environment),
        module,
        linked,
        remedies,
    })
}
