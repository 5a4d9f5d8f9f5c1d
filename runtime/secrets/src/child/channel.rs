//! The way from one of the command's output streams to ours: a pipe, or a terminal if ours is one.

use std::io::{self, IsTerminal};
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags, fstat};
use rustix::io::{Errno, FdFlags, retry_on_intr};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes};

use crate::redact::LazyRedactor;

/// As much as can be waiting when the command ends. A background process may write on for ever.
const MOST_LEFT_OVER: usize = 1 << 20;

pub struct Channel<'fd> {
    source: OwnedFd,
    target: BorrowedFd<'fd>,
}

pub fn is_same_file(a: BorrowedFd, b: BorrowedFd) -> bool {
    let identity = |fd| fstat(fd).ok().map(|found| (found.st_dev, found.st_ino));
    identity(a) == identity(b)
}

impl<'fd> Channel<'fd> {
    /// The channel, and the end of it that the command writes to.
    pub fn to(target: BorrowedFd<'fd>) -> io::Result<(Channel<'fd>, OwnedFd)> {
        if !target.is_terminal() {
            let (source, end) = io::pipe()?;
            return Ok((Channel { source: source.into(), target }, end.into()));
        }
        let source = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&source, FdFlags::CLOEXEC)?;
        pty::grantpt(&source)?;
        pty::unlockpt(&source)?;
        let end = rustix::fs::open(
            pty::ptsname(&source, Vec::new())?,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        // The real terminal turns LF into CRLF, and once is enough.
        let mut settings = termios::tcgetattr(&end)?;
        settings.output_modes -= OutputModes::OPOST;
        termios::tcsetattr(&end, OptionalActions::Now, &settings)?;
        termios::tcsetwinsize(&end, termios::tcgetwinsize(target)?)?;
        Ok((Channel { source, target }, end))
    }

    /// For a terminal: a function that gives it the size that ours has now.
    pub fn resizer(&self) -> Option<impl Fn() + use<'fd>> {
        let (source, target) =
            (self.source.try_clone().ok().filter(|_| self.target.is_terminal())?, self.target);
        Some(move || _ = termios::tcgetwinsize(target).and_then(|size| termios::tcsetwinsize(&source, size)))
    }

    /// Copies until the stream ends, or until `ended` is readable and nothing more is waiting.
    /// If our reader goes away the channel closes, and the command meets a closed pipe of its own.
    pub fn pump(self, redactor: &LazyRedactor, ended: BorrowedFd) -> io::Result<()> {
        match self.copy(redactor, ended) {
            Err(Errno::PIPE) => Ok(()),
            copied => Ok(copied?),
        }
    }

    fn copy(&self, redactor: &LazyRedactor, ended: BorrowedFd) -> Result<(), Errno> {
        let (mut stream, mut chunk, mut masked) = (None, vec![0; 64 << 10], Vec::new());
        let mut left_over = 0;
        while left_over < MOST_LEFT_OVER {
            let mut watched = [PollFd::new(&self.source, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
            retry_on_intr(|| poll(&mut watched, None))?;
            let [has_output, has_ended] = watched.map(|fd| !fd.revents().is_empty());
            // A terminal with no writer left reports an error instead of an end.
            let Some(length @ 1..) = has_output
                .then(|| retry_on_intr(|| rustix::io::read(&self.source, &mut chunk[..])).ok())
                .flatten()
            else {
                break;
            };
            left_over += if has_ended { length } else { 0 };
            stream.get_or_insert_with(|| redactor.stream()).feed(&chunk[..length], &mut masked);
            self.write(&mut masked)?;
        }
        stream.into_iter().for_each(|stream| stream.finish(&mut masked));
        self.write(&mut masked)
    }

    fn write(&self, masked: &mut Vec<u8>) -> Result<(), Errno> {
        while !masked.is_empty() {
            match retry_on_intr(|| rustix::io::write(self.target, masked)) {
                // The command may have made a terminal that it shares with us non-blocking.
                Err(Errno::AGAIN) => {
                    _ = retry_on_intr(|| poll(&mut [PollFd::new(&self.target, PollFlags::OUT)], None))?
                }
                written => _ = masked.drain(..written?),
            }
        }
        Ok(())
    }
}
