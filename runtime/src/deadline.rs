//! Tracks whether a run must stop: its time is up, it holds too much memory, or it was interrupted.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use sabline_abi::host::Stop;
use sabline_abi::{Code, Limit, Problem, Remedy};
use tokio::sync::Notify;
use wasmtime::Engine;

/// The watchdog sets it, and the run's threads test it or wait for it.
pub struct Deadline {
    timeout: Option<Duration>,
    started: Instant,
    stop: Option<Arc<AtomicUsize>>,
    /// Why the run is over, once it is.
    stop_reason: OnceLock<Problem>,
    sleepers: (Mutex<()>, Condvar),
    tasks: Notify,
    engine: OnceLock<Engine>,
}

impl Deadline {
    pub fn start(timeout: Option<Duration>, stop: Option<Arc<AtomicUsize>>) -> Deadline {
        Deadline {
            timeout,
            started: Instant::now(),
            stop,
            stop_reason: OnceLock::new(),
            sleepers: Default::default(),
            tasks: Notify::new(),
            engine: OnceLock::new(),
        }
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    /// Fails once the run is over.
    pub fn check(&self) -> Result<(), Stop> {
        match self.stop_reason.get().cloned().or_else(|| self.interruption()) {
            Some(problem) => Err(Stop::Problem(problem)),
            None => Ok(()),
        }
    }

    /// Whether the watchdog has ended the run. It is cheap enough for every call of the host.
    pub fn has_expired(&self) -> bool {
        self.stop_reason.get().is_some()
    }

    /// Why the run should end now, if it should. A run that is over stays so, even if its stop flag is cleared.
    pub fn reason_to_stop(&self) -> Option<Problem> {
        let stopped = self.stop_reason.get().cloned().or_else(|| self.interruption());
        stopped.or_else(|| self.time_left().is_zero().then(|| self.cause()))
    }

    fn interruption(&self) -> Option<Problem> {
        let is_stopped = self.stop.as_ref().is_some_and(|stop| stop.load(Ordering::SeqCst) != 0);
        is_stopped.then(|| Problem::new(Code::Interrupted, "the run was stopped from outside"))
    }

    /// What ended the run. Unless something else did, it was the time.
    pub fn cause(&self) -> Problem {
        self.stop_reason.get().cloned().unwrap_or_else(|| {
            let seconds = self.timeout.unwrap_or_default().as_secs_f64();
            Problem::new(Code::OutOfTime, format!("the run took longer than its {seconds} s"))
                .fix(Remedy::Raise(Limit::Time))
        })
    }

    /// Makes [`Deadline::expire`] interrupt the code that this engine runs.
    pub fn register_engine(&self, engine: &Engine) {
        let _ = self.engine.set(engine.clone());
    }

    /// Ends the run, and wakes whatever of it is computing, sleeping or waiting. The first cause stands.
    pub fn expire(&self, cause: Problem) {
        let _ = self.stop_reason.set(cause);
        if let Some(engine) = self.engine.get() {
            engine.increment_epoch();
        }
        let _no_sleeper_is_between_test_and_wait = self.sleepers.0.lock();
        self.sleepers.1.notify_all();
        self.tasks.notify_waiters();
    }

    /// Blocks for that long, or until the run is over.
    pub fn sleep(&self, length: Duration) -> Result<(), Stop> {
        let (lock, wake) = &self.sleepers;
        let guard = lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(wake.wait_timeout_while(guard, length, |()| self.stop_reason.get().is_none()));
        self.check()
    }

    /// Waits until the run is over.
    pub async fn expired(&self) -> Problem {
        let notified = self.tasks.notified();
        if self.stop_reason.get().is_none() {
            notified.await;
        }
        self.cause()
    }
}
