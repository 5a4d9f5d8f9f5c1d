//! Tells the echo of a key from other output, so that typing is shown at once and a slowly printed secret is not.

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

/// A program that echoes a key does so within this.
const ECHOED: Duration = Duration::from_millis(250);
/// Keys that are never echoed must not add up to a secret's length.
const MOST_UNECHOED: usize = 2;

#[derive(Default)]
pub struct Typing {
    has_key: Arc<AtomicBool>,
    unechoed: usize,
    last_key: Option<Instant>,
}

impl Typing {
    /// A command mostly reads our terminal itself, and takes a key before a poll could see it. Linux signals each
    /// key whoever reads it. Elsewhere the signal would go to the command too, so only keys that we pass on count.
    #[expect(unsafe_code)]
    pub fn watch(terminal: Option<&OwnedFd>) -> Typing {
        let typing = Typing::default();
        if let Some(terminal) = terminal.filter(|_| cfg!(target_os = "linux"))
            && signal_hook::flag::register(libc::SIGIO, typing.has_key.clone()).is_ok()
            // SAFETY: the descriptor is open, and `F_SETOWN` takes a number and touches no memory.
            && unsafe { libc::fcntl(terminal.as_raw_fd(), libc::F_SETOWN, libc::getpid()) } == 0
        {
            let _ = fcntl_getfl(terminal).and_then(|flags| fcntl_setfl(terminal, flags | OFlags::ASYNC));
        }
        typing
    }

    pub fn note_key(&self) {
        self.has_key.store(true, Ordering::Relaxed);
    }

    pub fn awaits_echo(&mut self) -> bool {
        if self.last_key.is_some_and(|at| at.elapsed() >= ECHOED) {
            self.unechoed = 0;
        }
        if self.has_key.swap(false, Ordering::Relaxed) {
            (self.unechoed, self.last_key) = (MOST_UNECHOED.min(self.unechoed + 1), Some(Instant::now()));
        }
        self.unechoed > 0
    }

    pub fn note_echo(&mut self) {
        self.unechoed = self.unechoed.saturating_sub(1);
    }
}
