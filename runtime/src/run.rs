//! One run, from its settings to its outcome.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::mem;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use sabline_abi::{Code, Effect, Problem, printable};

use crate::artifact::Artifact;
use crate::budget::Budget;
use crate::child::Aftermath;
use crate::confine::{Confine, Confinement, Policy};
use crate::console::{Output, Stream};
use crate::effects::fs::Files;
use crate::effects::net::Pin;
use crate::effects::tool::{Door, Events, Tools};
use crate::instance::{self, Compiler, HOST_STACK_BYTES, Surroundings};
use crate::ledger::Ledger;
use crate::memory::scarce_address_space;
use crate::paths::protected::CACHE_NAME;
use crate::terminal;
use crate::watchdog::Progress;

/// The settings of a run. [`Run::new`] gives the defaults.
pub struct Run {
    /// What the script may do.
    pub budget: Budget,
    /// Whom the kernel holds to the budget as well.
    pub confine: Confine,
    /// Refuse before the first statement if the module imports an effect that is not granted.
    pub require_grants: bool,
    /// What `args()` gives.
    pub args: Vec<String>,
    /// The script's input, or the tools' answers if it has [`Run::tools`].
    pub stdin: Box<dyn Read + Send>,
    /// Gets what it prints.
    pub stdout: Box<dyn Write + Send>,
    /// Gets what it logs.
    pub stderr: Box<dyn Write + Send>,
    /// What `tool` can call.
    pub tools: Option<Tools>,
    /// Is told what the run does, for a receipt.
    pub ledger: Option<Ledger>,
    /// Files that no grant reaches, such as that receipt.
    pub reserved: Vec<PathBuf>,
    /// Values that come before the environment's, for the variables that the budget names.
    pub stored_secrets: HashMap<String, String>,
    /// For the whole run, compilation included.
    pub timeout: Option<Duration>,
    /// Bytes of linear memory, and of what the host holds for the script.
    pub max_memory: Option<usize>,
    /// Bytes that the whole process may hold, on Linux. It bounds what `max_memory` does not count:
    /// compilation, and the working copies of a host call.
    pub max_resident: Option<usize>,
    /// Ends the run once it is not zero.
    pub stop: Option<Arc<AtomicUsize>>,
    /// Whether the process exits once the run has ended. A script that is stopped then need not be
    /// interruptible, which costs a little speed.
    pub ends_process: bool,
    /// Bytes of any one file or response.
    pub max_read: usize,
    /// Addresses to use for some hosts. They grant nothing.
    pub pins: Vec<Pin>,
    /// Fixes `random` and the hashing of keys.
    pub seed: Option<u64>,
    /// Since the Unix epoch.
    pub frozen_time: Option<Duration>,
    /// Where machine code is kept between runs.
    pub cache_dir: Option<PathBuf>,
    /// Gets a copy of the module's memory as the run left it: all that the script could have seen.
    #[doc(hidden)]
    pub final_memory: Option<mpsc::Sender<Vec<u8>>>,
}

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

impl Run {
    /// On this process's own console, with no limit on time or memory.
    pub fn new(budget: Budget) -> Run {
        Run {
            budget,
            confine: Confine::default(),
            tools: None,
            ledger: None,
            reserved: Vec::new(),
            require_grants: false,
            args: Vec::new(),
            stdin: Box::new(io::stdin()),
            stdout: terminal::guarded(io::stdout()),
            stderr: terminal::guarded(io::stderr()),
            stored_secrets: HashMap::new(),
            timeout: None,
            max_memory: None,
            max_resident: None,
            stop: None,
            ends_process: false,
            max_read: 64 << 20,
            pins: Vec::new(),
            seed: None,
            frozen_time: None,
            cache_dir: crate::cache_dir(),
            final_memory: None,
        }
    }

    /// Sets both limits on memory, for a process that exists to make this run.
    pub fn with_memory_limit(self, bytes: Option<usize>) -> Run {
        const FOR_COMPILING: usize = 256 << 20;
        let max_resident = bytes.map(|bytes| bytes.saturating_mul(3).saturating_add(FOR_COMPILING));
        Run { max_memory: bytes, max_resident, ..self }
    }

    /// Whether it must do some work however it ends, so that a signal should set [`Run::stop`] and not kill it.
    pub fn must_tidy_up(&self) -> bool {
        let effects = self.budget.effects();
        effects.contains(Effect::Fs) && (effects.contains(Effect::Proc) || effects.contains(Effect::Ffi))
    }

    /// Runs the artifact to its end.
    pub fn execute(self, artifact: Artifact) -> Outcome {
        let Ok(outcome) = self.prepare_and_execute(|| Ok::<_, Infallible>(artifact));
        outcome
    }

    /// Runs the artifact that `prepare` gives, and counts the time that takes against the timeout.
    ///
    /// After a timeout the script's thread may still be blocked, but it can start no further effect.
    pub fn prepare_and_execute<E: Send + 'static>(
        mut self,
        prepare: impl FnOnce() -> Result<Artifact, E> + Send + 'static,
    ) -> Result<Outcome, E> {
        let mut stdout = mem::replace(&mut self.stdout, Box::new(io::sink()));
        let (mut door, mut closing) = (None, None);
        if let Some(tools) = self.tools.take() {
            let events = Events::open(stdout, &tools, &self.budget);
            stdout = Box::new(events.clone());
            closing = Some((events.clone(), tools.clone()));
            door = Some(Door::new(tools, events, mem::replace(&mut self.stdin, Box::new(io::empty()))));
        }
        let output = Output::new(stdout, mem::replace(&mut self.stderr, Box::new(io::sink())));
        let progress = Arc::new(Progress::start(self.timeout, self.max_resident, self.stop.clone()));
        let ended = self
            .stages(prepare, output, door, &progress)
            .unwrap_or_else(|problem| Ok(Outcome::Stopped(problem)));

        if let Some((events, tools)) = closing {
            // A host that has stopped reading must not keep the run past its time.
            let status = ended.as_ref().map_or(1, Outcome::status);
            let _ = progress.watch(HOST_STACK_BYTES, None, move || events.close(&tools, status));
        }
        ended
    }

    /// The kernel is asked twice, each time while the caller's is the run's only thread.
    fn stages<E: Send + 'static>(
        self,
        prepare: impl FnOnce() -> Result<Artifact, E> + Send + 'static,
        output: Output,
        door: Option<Door>,
        progress: &Arc<Progress>,
    ) -> Result<Result<Outcome, E>, Problem> {
        let unusual_cache = self.cache_dir.iter().filter(|dir| !dir.ends_with(CACHE_NAME));
        let reserved: Vec<_> = self.reserved.iter().chain(unusual_cache).cloned().collect();
        let files = Files::open(&self.budget, &reserved).map_err(|error| {
            Problem::new(Code::PathDenied, format!("the working directory is unusable: {error}"))
        })?;
        let compiler = Compiler::for_run(&self);
        let mut policy = (self.confine == Confine::Caller).then(|| Policy::of(&self.budget, &files));
        policy.iter_mut().for_each(|policy| policy.hold_for_compiling(compiler.cache_dir.as_ref()));

        let stack_bytes = self.stack_bytes() + HOST_STACK_BYTES;
        let compiled = match progress
            .watch(stack_bytes, None, || prepare().map(|artifact| compiler.compile(artifact)))?
        {
            Ok(compiled) => compiled?,
            Err(error) => return Ok(Err(error)),
        };

        let confinement = match (policy, self.confine) {
            (Some(policy), _) => policy.hold_for_running(&compiled.launchers),
            (None, Confine::Nobody) => Confinement::none("the operator switched it off"),
            (None, _) => Confinement::none("the program that embeds the run did not ask for it"),
        };
        self.ledger.iter().for_each(|ledger| ledger.lock().confinement = Some(confinement.clone()));
        let aftermath = Aftermath::new(files.clone());
        let surroundings = Surroundings {
            files,
            output: output.clone(),
            door,
            progress: progress.clone(),
            aftermath: aftermath.clone(),
        };
        let ended =
            progress.watch(stack_bytes, Some(&output), || instance::execute(self, compiled, surroundings));
        Ok(Ok(match (ended.unwrap_or_else(Outcome::Stopped), aftermath.finish()) {
            (Outcome::Stopped(problem), Some(planted)) => {
                // Standard error may be what the script is stuck on.
                let note = format!("note: {}\n", printable(&planted.message));
                let _ = progress.watch(HOST_STACK_BYTES, None, move || {
                    output.write(Stream::Error, note.as_bytes()).and(output.flush())
                });
                Outcome::Stopped(problem)
            }
            (_, Some(planted)) => Outcome::Stopped(planted),
            (outcome, None) => outcome,
        }))
    }

    /// Whether something may end the run while the script computes.
    pub(crate) fn is_interruptible(&self) -> bool {
        self.timeout.is_some() || !self.ends_process && (self.stop.is_some() || self.max_resident.is_some())
    }

    /// Enough for 10,000 calls under any memory limit, and for millions under none.
    pub(crate) fn stack_bytes(&self) -> usize {
        let limits = self
            .max_memory
            .map(|limit| limit / 4)
            .into_iter()
            .chain(scarce_address_space().map(|most| most / 16));
        limits.fold(256 << 20, usize::min).max(16 << 20)
    }
}
