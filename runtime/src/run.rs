//! One run, from its settings to its outcome.
//!
//! The script has a thread of its own. The caller's thread is the watchdog: it stops waiting at the
//! deadline, even if the script is being compiled or is blocked in a host call.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use sabline_abi::{Code, Problem};
use wasmtime::Engine;

use crate::artifact::Artifact;
use crate::budget::Budget;
use crate::console::Output;
use crate::effects::net::Pin;
use crate::stop::Stop;

/// How long output may wait in the buffer.
const FLUSH_INTERVAL: Duration = Duration::from_millis(10);
/// How long a script that is out of time gets to stop and say where it was.
const GRACE: Duration = Duration::from_millis(50);

/// The settings of a run. [`Run::new`] gives the defaults.
pub struct Run {
    pub budget: Budget,
    /// Refuse before the first statement if the module imports an effect that is not granted.
    pub require_grants: bool,
    pub args: Vec<String>,
    pub stdin: Box<dyn Read + Send>,
    pub stdout: Box<dyn Write + Send>,
    pub stderr: Box<dyn Write + Send>,
    /// Values that come before the environment's, for the variables that the budget names.
    pub stored_secrets: HashMap<String, String>,
    pub timeout: Option<Duration>,
    /// Bytes of linear memory, and of what the host holds for the script.
    pub max_memory: Option<usize>,
    /// Bytes of any one file or response.
    pub max_read: usize,
    pub pins: Vec<Pin>,
    /// Fixes `random` and the hashing of keys.
    pub seed: Option<u64>,
    /// Since the Unix epoch.
    pub frozen_time: Option<Duration>,
    /// Where machine code is kept between runs.
    pub cache_dir: Option<PathBuf>,
    /// Gets a copy of the module's memory as the run left it: all that the script could have seen.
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

impl Run {
    /// On this process's own console, with no limit on time or memory.
    pub fn new(budget: Budget) -> Run {
        Run {
            budget,
            require_grants: false,
            args: Vec::new(),
            stdin: Box::new(io::stdin()),
            stdout: Box::new(io::stdout()),
            stderr: Box::new(io::stderr()),
            stored_secrets: HashMap::new(),
            timeout: None,
            max_memory: None,
            max_read: 64 << 20,
            pins: Vec::new(),
            seed: None,
            frozen_time: None,
            cache_dir: crate::cache_dir(),
            final_memory: None,
        }
    }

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
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let [stdout, stderr] =
            [&mut self.stdout, &mut self.stderr].map(|sink| std::mem::replace(sink, Box::new(io::sink())));
        let output = Output::new(stdout, stderr);
        let progress = Arc::new(Progress { timeout: self.timeout, ..Progress::default() });

        let (finish, finished) = mpsc::channel();
        let script = thread::Builder::new()
            .stack_size(self.stack_bytes() + crate::instance::HOST_STACK_BYTES)
            .spawn({
                let (output, progress) = (output.clone(), progress.clone());
                move || {
                    finish.send(
                        prepare()
                            .map(|artifact| crate::instance::execute(self, &artifact, &output, progress)),
                    )
                }
            });
        let script = match script {
            Ok(script) => script,
            Err(error) => {
                return Ok(Outcome::Stopped(Problem::new(
                    Code::OutOfMemory,
                    format!("the script's thread cannot be started: {error}"),
                )));
            }
        };

        let left =
            || deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let mut ended = finished.recv_timeout(left().min(FLUSH_INTERVAL));
        if let Err(RecvTimeoutError::Timeout) = ended {
            let _flushing = keep_flushing(output);
            ended = finished.recv_timeout(left()).or_else(|_| {
                progress.expire(script.thread());
                finished.recv_timeout(GRACE)
            });
        }
        match ended {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => Ok(Outcome::Stopped(progress.out_of_time())),
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(script.join().err().unwrap_or_else(|| Box::new(())))
            }
        }
    }

    /// Enough for 10,000 calls under any memory limit, and for millions under none.
    pub(crate) fn stack_bytes(&self) -> usize {
        self.max_memory.map_or(usize::MAX, |limit| limit / 4).clamp(16 << 20, 256 << 20)
    }
}

/// Flushes until the result is dropped. It has a thread because a full pipe would block the watchdog.
fn keep_flushing(output: Output) -> mpsc::Sender<Infallible> {
    let (guard, dropped) = mpsc::channel();
    let flush = move || {
        while output.flush().is_ok() && dropped.recv_timeout(FLUSH_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
        }
    };
    // Without the thread, output still appears when the buffer fills and at the end.
    let _ = thread::Builder::new().spawn(flush);
    guard
}

/// What the watchdog and the script's thread share.
#[derive(Default)]
pub struct Progress {
    timeout: Option<Duration>,
    has_expired: AtomicBool,
    pub engine: OnceLock<Engine>,
}

impl Progress {
    fn expire(&self, script: &Thread) {
        self.has_expired.store(true, Ordering::SeqCst);
        self.engine.get().inspect(|engine| engine.increment_epoch());
        script.unpark();
    }

    pub fn continue_in_time(&self) -> Result<(), Stop> {
        if self.has_expired.load(Ordering::SeqCst) { Err(Stop::Problem(self.out_of_time())) } else { Ok(()) }
    }

    pub fn out_of_time(&self) -> Problem {
        let seconds = self.timeout.unwrap_or_default().as_secs_f64();
        Problem::new(Code::OutOfTime, format!("the run took longer than its {seconds} s"))
            .fix("raise `--timeout`, or look for a loop that never ends")
    }
}
