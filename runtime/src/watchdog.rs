//! The deadline. Work has a thread of its own, and the caller's stops waiting when time is up, even
//! if that thread is compiling or is blocked in a host call.

use std::convert::Infallible;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use sabline_abi::{Code, Problem};
use wasmtime::Engine;

use crate::console::Output;
use crate::stop::Stop;

/// How long output may wait in the buffer.
const FLUSH_INTERVAL: Duration = Duration::from_millis(10);
/// How long a script that is out of time gets to stop and say where it was.
const GRACE: Duration = Duration::from_millis(50);

/// What the watchdog and the working threads share.
pub struct Progress {
    timeout: Option<Duration>,
    started: Instant,
    has_expired: AtomicBool,
    pub engine: OnceLock<Engine>,
}

impl Progress {
    pub fn start(timeout: Option<Duration>) -> Progress {
        Progress {
            timeout,
            started: Instant::now(),
            has_expired: AtomicBool::new(false),
            engine: OnceLock::new(),
        }
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    pub fn continue_in_time(&self) -> Result<(), Stop> {
        if self.has_expired.load(Ordering::SeqCst) { Err(Stop::Problem(self.out_of_time())) } else { Ok(()) }
    }

    pub fn out_of_time(&self) -> Problem {
        let seconds = self.timeout.unwrap_or_default().as_secs_f64();
        Problem::new(Code::OutOfTime, format!("the run took longer than its {seconds} s"))
            .fix("raise `--timeout`, or look for a loop that never ends")
    }

    /// If the work ends in time, so has its thread. If not, the thread can start no further effect.
    pub fn watch<T: Send + 'static>(
        &self,
        stack_bytes: usize,
        output: Option<&Output>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let (finish, finished) = mpsc::channel();
        let worker = thread::Builder::new().stack_size(stack_bytes).spawn(move || drop(finish.send(work())));
        let worker = worker.map_err(|error| {
            Problem::new(Code::OutOfMemory, format!("a thread cannot be started: {error}"))
        })?;
        let mut ended = finished.recv_timeout(self.time_left().min(FLUSH_INTERVAL));
        if let Err(RecvTimeoutError::Timeout) = ended {
            let _flushing = output.cloned().map(keep_flushing);
            ended = finished.recv_timeout(self.time_left()).or_else(|error| {
                if error == RecvTimeoutError::Timeout {
                    self.has_expired.store(true, Ordering::SeqCst);
                    self.engine.get().inspect(|engine| engine.increment_epoch());
                    worker.thread().unpark();
                }
                finished.recv_timeout(GRACE)
            });
        }
        if !matches!(ended, Err(RecvTimeoutError::Timeout)) {
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        ended.map_err(|_| self.out_of_time())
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
