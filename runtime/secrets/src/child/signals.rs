//! Passing signals on, exactly once.
//!
//! A signal sent to our process group, as Ctrl-C is, has reached the command already; one sent to
//! us alone has not, and the signal does not say which it was. So an idle process stands in the
//! group as a witness: if the signal kills it too, it went to the whole group.

use std::io;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use signal_hook::consts::{
    SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH,
};
use signal_hook::iterator::Signals;

pub struct Relay {
    signals: Signals,
    witness: Option<Child>,
    /// Whether Ctrl-Z has been pressed, and the command has not stopped yet.
    is_suspending: bool,
}

impl Relay {
    /// Without `shares_group`, no signal reaches the command by itself.
    pub fn new(shares_group: bool) -> io::Result<Relay> {
        // A handler would undo `nohup`: the command inherits an ignored signal, but not a caught one.
        let relayed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP]
            .into_iter()
            .filter(|&signal| !is_ignored(signal));
        let signals = Signals::new(relayed.chain([SIGCHLD, SIGWINCH]))?;
        Ok(Relay { signals, witness: shares_group.then(witness).flatten(), is_suspending: false })
    }

    pub fn wait(&mut self, child: &mut Child, on_resize: impl Fn()) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            self.stop_with(child);
            for signal in self.signals.wait() {
                self.is_suspending |= signal == SIGTSTP;
                if signal == SIGWINCH {
                    // The command is told again, now that its own terminal has the new size.
                    on_resize();
                } else if signal == SIGCHLD || self.was_sent_to_group() {
                    continue;
                }
                Signal::from_named_raw(signal)
                    .inspect(|&signal| _ = kill_process(Pid::from_child(child), signal));
            }
        }
    }

    /// We stop after the command does, once what it wrote to tidy the screen has been passed on.
    fn stop_with(&mut self, child: &Child) {
        const TIDYING: Duration = Duration::from_millis(60);
        let Some(signal) = stopping_signal(child) else { return };
        if std::mem::take(&mut self.is_suspending) || signal == SIGTSTP {
            thread::sleep(TIDYING);
            stop_self();
            for process in self.witness.iter().chain([child]) {
                let _ = kill_process(Pid::from_child(process), Signal::CONT);
            }
        }
    }

    fn was_sent_to_group(&mut self) -> bool {
        const LOOKS: usize = 20;
        let has_died = |witness: &mut Child| {
            thread::sleep(Duration::from_millis(5));
            // One that has only stopped is replaced too.
            stopping_signal(witness).is_some_and(|_| witness.kill().and(witness.wait()).is_ok())
                || !matches!(witness.try_wait(), Ok(None))
        };
        let has_died = self.witness.as_mut().is_some_and(|witness| (0..LOOKS).any(|_| has_died(witness)));
        if has_died {
            self.witness = witness();
        }
        has_died
    }
}

fn stopping_signal(child: &Child) -> Option<i32> {
    waitid(WaitId::Pid(Pid::from_child(child)), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG)
        .ok()??
        .stopping_signal()
}

/// By SIGTSTP itself, which a shell reports as it would for the command.
#[expect(unsafe_code)]
fn stop_self() {
    // SAFETY: all zeros is the default action, and the one that it replaces is put back as it was.
    unsafe {
        let (default, mut handler): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        libc::sigaction(SIGTSTP, &default, &mut handler);
        libc::raise(SIGTSTP);
        libc::sigaction(SIGTSTP, &handler, std::ptr::null_mut());
    }
}

/// Whether this process was started with the signal ignored, as `nohup` and `&` do.
#[expect(unsafe_code)]
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// It ends when its standard input closes, which is when we do.
fn witness() -> Option<Child> {
    Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.witness.as_mut().map(|witness| witness.kill().and_then(|()| witness.wait()));
    }
}

/// Ends this process by the signal that ended the command, so that a shell sees the same thing.
/// A signal that would dump our core, secrets and all, gives the shell's status for it instead.
pub fn die_by(signal: i32) -> i32 {
    if [SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM].contains(&signal) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    128 + signal
}
