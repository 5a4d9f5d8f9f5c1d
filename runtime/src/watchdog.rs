//! The deadline. Work has a thread of its own, and the caller's stops waiting when time is up, even
//! if that thread is compiling or is blocked in a host call.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use sabline_abi::{Code, Problem};
use tokio::sync::Notify;
use wasmtime::Engine;

use crate::confine::peak_resident_bytes;
use crate::console::Output;
use crate::memory::machine_limit;
use crate::stop::Stop;

/// How long output may wait in the buffer, and a reason to stop may go unseen.
const TICK: Duration = Duration::from_millis(10);
/// How long a script that is out of time gets to stop and say where it was.
const GRACE: Duration = Duration::from_millis(50);

/// What the watchdog and the working threads share.
pub struct Progress {
    timeout: Option<Duration>,
    started: Instant,
    most_resident: Option<usize>,
    stop: Option<Arc<AtomicUsize>>,
    /// Why the run is over, once it is.
    expiry: OnceLock<Problem>,
    has_expired: Notify,
    pub engine: OnceLock<Engine>,
}

impl Progress {
    pub fn start(
        timeout: Option<Duration>,
        most_resident: Option<usize>,
        stop: Option<Arc<AtomicUsize>>,
    ) -> Progress {
        // The peak is inherited from whatever started this process.
        let most_resident = most_resident.map(|most| most.max(peak_resident_bytes()));
        Progress {
            timeout,
            started: Instant::now(),
            most_resident,
            stop,
            expiry: OnceLock::new(),
            has_expired: Notify::new(),
            engine: OnceLock::new(),
        }
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(self.started.elapsed()))
    }

    pub fn continue_in_time(&self) -> Result<(), Stop> {
        self.expiry
            .get()
            .cloned()
            .or_else(|| self.interruption())
            .map_or(Ok(()), |problem| Err(Stop::Problem(problem)))
    }

    fn interruption(&self) -> Option<Problem> {
        let is_stopped = self.stop.as_ref().is_some_and(|stop| stop.load(Ordering::SeqCst) != 0);
        is_stopped.then(|| Problem::new(Code::Interrupted, "the run was stopped from outside"))
    }

    /// Waits until the run is over. Only the script's thread may.
    pub async fn expired(&self) -> Problem {
        if self.expiry.get().is_none() {
            self.has_expired.notified().await;
        }
        self.out_of_time()
    }

    /// Or whatever else has ended the run.
    pub fn out_of_time(&self) -> Problem {
        self.expiry.get().cloned().unwrap_or_else(|| {
            let seconds = self.timeout.unwrap_or_default().as_secs_f64();
            Problem::new(Code::OutOfTime, format!("the run took longer than its {seconds} s"))
                .fix("raise `--timeout`, or look for a loop that never ends")
        })
    }

    fn due(&self) -> Option<Problem> {
        if let Some(interruption) = self.interruption() {
            return Some(interruption);
        }
        if let Some(most) = self.most_resident.filter(|&most| peak_resident_bytes() > most) {
            let message =
                format!("compiling and serving the script took more than {} MiB of memory", most >> 20);
            return Some(Problem::new(Code::OutOfMemory, message).fix("raise `--max-memory-mb`"));
        }
        self.time_left().is_zero().then(|| self.out_of_time())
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
            Problem::new(Code::OutOfMemory, format!("a thread cannot be started: {error}{}", machine_limit()))
        })?;
        let mut flushing = None;
        let ended = loop {
            match finished.recv_timeout(self.time_left().min(TICK)) {
                Err(RecvTimeoutError::Timeout) => {
                    _ = flushing.get_or_insert_with(|| output.cloned().map(keep_flushing))
                }
                ended => break ended,
            }
            if let Some(problem) = self.due() {
                let _ = self.expiry.set(problem);
                self.engine.get().inspect(|engine| engine.increment_epoch());
                worker.thread().unpark();
                self.has_expired.notify_one();
                break finished.recv_timeout(GRACE);
            }
        };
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
        while output.flush().is_ok() && dropped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {}
    };
    // Without the thread, output still appears when the buffer fills and at the end.
    let _ = thread::Builder::new().spawn(flush);
    guard
}
