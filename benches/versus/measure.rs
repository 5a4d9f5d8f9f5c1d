//! Times commands side by side, and prints the results.

use std::hash::{DefaultHasher, Hasher};
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

pub struct Measured {
    pub ms: f64,
    pub peak_mb: f64,
    /// Of its standard output.
    pub digest: u64,
    pub has_finished: bool,
}

pub fn best_of(runs: Vec<Measured>) -> Measured {
    runs.into_iter().min_by(|a, b| a.ms.total_cmp(&b.ms)).unwrap()
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub fn measure(command: Command) -> Measured {
    measure_within(command, Duration::MAX)
}

/// A run that takes longer is stopped, and its time is a lower bound.
#[expect(unsafe_code, clippy::zombie_processes, reason = "only `wait4` tells one child's peak memory")]
pub fn measure_within(mut command: Command, patience: Duration) -> Measured {
    let started = Instant::now();
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (pid, (done, finished)) = (Pid::from_child(&child), mpsc::channel::<()>());
    let stopper = thread::spawn(move || {
        finished.recv_timeout(patience) == Err(RecvTimeoutError::Timeout)
            && kill_process(pid, Signal::KILL).is_ok()
    });
    let (mut stdout, mut chunk, mut digest) =
        (child.stdout.take().unwrap(), [0; 1 << 16], DefaultHasher::new());
    while let length @ 1.. = stdout.read(&mut chunk).unwrap() {
        digest.write(&chunk[..length]);
    }
    drop(done);
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and both pointers are to locals.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::wait4(pid.as_raw_pid(), &mut status, 0, &mut usage);
        usage
    };
    let (ms, has_finished) = (started.elapsed().as_secs_f64() * 1e3, !stopper.join().unwrap());
    assert!(status == 0 || !has_finished, "{command:?} failed");
    let unit = if cfg!(target_os = "macos") { 1 << 20 } else { 1 << 10 };
    Measured { ms, peak_mb: usage.ru_maxrss as f64 / f64::from(unit), digest: digest.finish(), has_finished }
}
