//! Running a command whose output is masked, as if nothing stood between it and its caller.
//!
//! The command keeps our standard input, our process group and our controlling terminal, so that
//! job control and Ctrl-C reach it by themselves. Only an interactive shell gets a terminal of its own.

mod channel;
mod signals;
mod terminal;

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::thread;

use self::channel::{Channel, is_same_file};
use self::signals::Relay;
pub use self::signals::{die_by, is_ignored};
use crate::redact::LazyRedactor;

/// How a command ended.
pub struct Ended {
    pub status: ExitStatus,
    /// Whether a mask went into output that is being kept, such as a file.
    pub has_changed_data: bool,
}

/// Returns when the command does, whatever it has left running in the background.
pub fn run_masked(mut command: Command, redactor: &LazyRedactor) -> io::Result<Ended> {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let is_one_terminal = stdout.is_terminal()
        && [io::stdin().as_fd(), stderr.as_fd()].iter().all(|&fd| is_same_file(fd, stdout.as_fd()));
    let is_exclusive = is_one_terminal && is_interactive_shell(&command);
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
    thread::scope(|scope| {
        let pumps: Vec<_> = channels
            .into_iter()
            .map(|channel| scope.spawn(|| channel.pump(redactor, ended.as_fd())))
            .collect();
        let status = relay.wait(&mut child, || resize.iter().for_each(|resize| resize()));
        drop(end);
        let changes =
            pumps.into_iter().map(|pump| pump.join().unwrap_or(Ok(false))).collect::<io::Result<Vec<_>>>()?;
        Ok(Ended { status: status?, has_changed_data: changes[0] })
    })
}

fn is_interactive_shell(command: &Command) -> bool {
    const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu"];
    let is_option = |arg: &str| arg.starts_with("--") || arg.starts_with('-') && !arg.contains('c');
    SHELLS.iter().any(|shell| Path::new(command.get_program()).ends_with(shell))
        && command.get_args().all(|arg| arg.to_str().is_some_and(is_option))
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
