//! Running a command whose output is masked, as if nothing stood between it and its caller.
//!
//! The command keeps our standard input, our process group and our controlling terminal, so that
//! job control and Ctrl-C reach it by themselves.

mod channel;
mod signals;

use std::io;
use std::os::fd::AsFd;
use std::process::{Command, ExitStatus};
use std::thread;

use self::channel::{Channel, is_same_file};
use self::signals::Relay;
pub use self::signals::{die_by, is_ignored};
use crate::redact::LazyRedactor;

/// Returns when the command does, whatever it has left running in the background.
pub fn run_masked(mut command: Command, redactor: &LazyRedactor) -> io::Result<ExitStatus> {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let (out, out_end) = Channel::to(stdout.as_fd())?;
    let mut channels = vec![out];
    // Where both streams go to one place, one channel keeps them in order.
    if is_same_file(stdout.as_fd(), stderr.as_fd()) {
        command.stderr(out_end.try_clone()?);
    } else {
        let (error, error_end) = Channel::to(stderr.as_fd())?;
        channels.push(error);
        command.stderr(error_end);
    }
    let resize = channels.iter().filter_map(Channel::resizer).collect::<Vec<_>>();

    let mut relay = Relay::new()?;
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
        pumps.into_iter().try_for_each(|pump| pump.join().unwrap_or(Ok(()))).and(status)
    })
}
