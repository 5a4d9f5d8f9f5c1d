//! Running a command whose output is masked, as if nothing stood between it and its caller.
//!
//! The command keeps our standard input, our process group and our controlling terminal, so that
//! job control and Ctrl-C reach it by themselves. Only an interactive shell gets a terminal of its own.

mod channel;
mod shell;
mod signals;
mod terminal;
mod typing;

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::thread;

pub use self::channel::Altered;
use self::channel::{Channel, is_same_file};
use self::signals::Relay;
pub use self::signals::{die_by, is_ignored};
use crate::redact::LazyRedactor;

/// How a command ended.
pub struct Ended {
    pub status: ExitStatus,
    pub altered: Altered,
}

/// Returns when the command does. If it leaves something running that can still write, a copy of this process stays
/// behind to mask that, so the caller must have no other thread at work.
pub fn run_masked(mut command: Command, redactor: &LazyRedactor) -> io::Result<Ended> {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let is_one_terminal = stdout.is_terminal()
        && [io::stdin().as_fd(), stderr.as_fd()].iter().all(|&fd| is_same_file(fd, stdout.as_fd()));
    let is_exclusive = is_one_terminal && shell::is_interactive(&command);
    let (out, out_end) = Channel::to(stdout.as_fd(), is_exclusive)?;
    if is_exclusive {
        lead_session(command.stdin(out_end.try_clone()?));
    }
    let mut channels = vec![out];
    // Where both streams go to one place, one channel keeps them in order.
    if is_same_file(stdout.as_fd(), stderr.as_fd()) {
        command.stderr(out_end.try_clone()?);
    } else {
        let (error, error_end) = Channel::to(stderr.as_fd(), false)?;
        channels.push(error);
        command.stderr(error_end);
    }
    let resize = channels.iter().filter_map(Channel::resizer).collect::<Vec<_>>();

    let mut relay = Relay::new(!is_exclusive)?;
    let (ended, end) = io::pipe()?;
    let mut child = command.stdout(out_end).spawn()?;
    drop(command);
    let (status, pumped) = thread::scope(|scope| {
        let pumps: Vec<_> = channels
            .into_iter()
            .map(|channel| scope.spawn(|| channel.pump(redactor, ended.as_fd())))
            .collect();
        let status = relay.wait(&mut child, || resize.iter().for_each(|resize| resize()));
        drop(end);
        (status, pumps.into_iter().filter_map(|pump| pump.join().ok()).collect::<io::Result<Vec<_>>>())
    });
    drop((relay, resize));
    let (altered, open): (Vec<_>, Vec<_>) = pumped?.into_iter().unzip();
    open.into_iter().flatten().for_each(|channel| in_background(|| channel.pump_to_end(redactor)));
    Ok(Ended { status: status?, altered: altered.into_iter().max().unwrap_or(Altered::Nothing) })
}

#[expect(unsafe_code)]
fn in_background(work: impl FnOnce()) {
    // SAFETY: our other threads have been joined, so the copy inherits no lock that is held. It ends without
    // returning, and so runs none of the caller's code.
    unsafe {
        if libc::fork() == 0 {
            work();
            libc::_exit(0);
        }
    }
}

/// Makes its standard input the command's controlling terminal.
#[expect(unsafe_code)]
fn lead_session(command: &mut Command) {
    let lead = || {
        rustix::process::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
    };
    // SAFETY: it makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(lead) };
}
