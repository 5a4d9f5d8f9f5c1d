//! Enforces a deadline. The work has a thread of its own, and the caller's thread watches it, because wasmtime's
//! epochs interrupt neither compilation nor a blocked call.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use sabline_abi::{Code, Limit, Problem, Remedy};

use crate::confine::peak_resident_bytes;
use crate::console::Output;
use crate::deadline::Deadline;
use crate::memory::ulimit_note;
use crate::sampler;

/// For the host's own frames, beneath the deepest of the script's.
pub const HOST_STACK_BYTES: usize = 16 << 20;
/// How long output may wait in the buffer, and a reason to stop may go unseen.
const TICK: Duration = Duration::from_millis(10);

pub struct Watchdog {
    pub deadline: Arc<Deadline>,
    max_resident: Option<usize>,
    ends_process: bool,
}

/// Does some work that is no run, such as checking a script, under a run's limits. It is for a process that ends
/// afterwards, since work that is out of time is left running.
pub fn within_limits<T: Send + 'static>(
    timeout: Duration,
    max_memory: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Problem> {
    let watchdog =
        Watchdog::new(Deadline::start(Some(timeout), None), Some(resident_limit(max_memory)), true);
    watchdog.watch(HOST_STACK_BYTES, None, work)
}

/// What a process may hold in all, to compile and serve a script that may use this much.
pub fn resident_limit(max_memory: usize) -> usize {
    const FOR_COMPILING: usize = 256 << 20;
    max_memory.saturating_mul(3).saturating_add(FOR_COMPILING)
}

impl Watchdog {
    pub fn new(deadline: Deadline, max_resident: Option<usize>, ends_process: bool) -> Watchdog {
        Watchdog {
            deadline: Arc::new(deadline),
            // The peak is inherited from whatever started this process.
            max_resident: max_resident.map(|most| most.max(peak_resident_bytes())),
            ends_process,
        }
    }

    /// How long work that is out of time gets to stop and say where it was.
    fn grace(&self) -> Duration {
        // A process that goes on waits for the thread even on a busy machine, so that none is left behind.
        if self.ends_process { Duration::from_millis(50) } else { Duration::from_secs(2) }
    }

    fn reason_to_stop(&self) -> Option<Problem> {
        if let Some(most) = self.max_resident.filter(|&most| peak_resident_bytes() > most) {
            let message =
                format!("compiling and serving the script took more than {} MiB of memory", most >> 20);
            return Some(Problem::new(Code::OutOfMemory, message).fix(Remedy::Raise(Limit::Memory)));
        }
        self.deadline.reason_to_stop()
    }

    /// If it gives the work's result, the work's thread has ended. If not, that thread can start no further effect.
    pub fn watch<T: Send + 'static>(
        &self,
        stack_bytes: usize,
        output: Option<&Output>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let (finish, finished) = mpsc::channel();
        let worker = thread::Builder::new().stack_size(stack_bytes).spawn(move || drop(finish.send(work())));
        let worker = worker.map_err(|error| {
            Problem::new(Code::OutOfMemory, format!("a thread cannot be started: {error}{}", ulimit_note()))
        })?;
        let (mut flusher, mut expired) = (None, None);
        let result = loop {
            let patience = if expired.is_some() { TICK } else { self.deadline.time_left().min(TICK) };
            match finished.recv_timeout(patience) {
                Err(RecvTimeoutError::Timeout) => {}
                ended => break ended,
            }
            if flusher.is_none() {
                flusher = output.cloned().and_then(Flusher::start);
            }
            // It is repeated because the script may have been answering another run's interrupt, and missed this one.
            if let Some(cause) = self.reason_to_stop() {
                self.deadline.expire(cause);
                let cause = self.deadline.cause();
                // A script that is found in its own code will not stop by itself.
                let location =
                    (self.ends_process && cause.code == Code::OutOfTime).then(sampler::location).flatten();
                if location.is_some() || expired.get_or_insert_with(Instant::now).elapsed() >= self.grace() {
                    // The flusher may be blocked, so it gets only a moment for the script's last output.
                    thread::sleep(2 * TICK);
                    return Err(Problem { location, ..cause });
                }
            }
        };
        if let Some(flusher) = flusher {
            flusher.stop();
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        result.map_err(|_| self.deadline.cause())
    }
}

/// Flushes output at every tick until it is dropped. It has a thread because a full pipe would block the watchdog.
struct Flusher {
    running: mpsc::Sender<Infallible>,
    thread: JoinHandle<()>,
}

impl Flusher {
    /// Without one, output still appears when the buffer fills and at the end.
    fn start(output: Output) -> Option<Flusher> {
        let (running, stopped) = mpsc::channel();
        let flush = move || {
            while output.flush().is_ok() && stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {}
        };
        Some(Flusher { running, thread: thread::Builder::new().spawn(flush).ok()? })
    }

    /// For after the work's own last flush, when this one cannot be blocked.
    fn stop(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}
