//! Turns a signal into an interrupt, so that a run can still write its receipt.

use std::process;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use sabline_runtime::Run;
use sabline_secrets::{die_by, is_ignored};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

/// The signal that came, or 0.
static CAUGHT: OnceLock<Arc<AtomicUsize>> = OnceLock::new();

/// Makes the signals that would kill this process stop the run instead. One that is ignored stays ignored.
pub fn stop_on_signal(run: &mut Run) {
    let caught = CAUGHT.get_or_init(|| {
        let caught = Arc::new(AtomicUsize::new(0));
        let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
        for signal in signals.into_iter().filter(|&signal| !is_ignored(signal)) {
            // It fails only for a signal that cannot be caught.
            let _ = signal_hook::flag::register_usize(signal, caught.clone(), signal as usize);
        }
        caught
    });
    run.stop = Some(caught.clone());
}

/// Once that work is done, ends this process as the signal would have.
pub fn die_if_signalled() {
    if let Some(signal @ 1..) = CAUGHT.get().map(|caught| caught.load(Ordering::SeqCst)) {
        process::exit(die_by(signal as i32));
    }
}
