//! The way from one of the command's output streams to ours: a pipe, or a terminal if ours is one.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, retry_on_intr};
use rustix::termios;

use super::terminal::Terminal;
use crate::redact::{LazyRedactor, Redacting};

/// As much as can be waiting when the command ends. A background process may write on for ever.
const MOST_LEFT_OVER: usize = 1 << 20;
const CHUNK_BYTES: usize = 64 << 10;
/// Nothing tells us when a terminal's modes change. That mostly comes with output, and is looked for often then.
const BUSY_TICK: Duration = Duration::from_millis(10);
const IDLE_TICK: Duration = Duration::from_millis(200);

pub struct Channel<'fd> {
    source: OwnedFd,
    target: BorrowedFd<'fd>,
    terminal: Option<Terminal<'fd>>,
}

pub fn is_same_file(a: BorrowedFd, b: BorrowedFd) -> bool {
    let identity = |fd| fstat(fd).ok().map(|found| (found.st_dev, found.st_ino));
    identity(a) == identity(b)
}

impl<'fd> Channel<'fd> {
    /// The channel, and the end of it that the command writes to. If `is_exclusive`, that is its whole terminal.
    pub fn to(target: BorrowedFd<'fd>, is_exclusive: bool) -> io::Result<(Channel<'fd>, OwnedFd)> {
        if !target.is_terminal() {
            let (source, end) = io::pipe()?;
            return Ok((Channel { source: source.into(), target, terminal: None }, end.into()));
        }
        let (terminal, source, end) = Terminal::open(target, is_exclusive)?;
        Ok((Channel { source, target, terminal: Some(terminal) }, end))
    }

    /// For a terminal: a function that gives it the size that ours has now.
    pub fn resizer(&self) -> Option<impl Fn() + use<'fd>> {
        let (source, target) =
            (self.source.try_clone().ok().filter(|_| self.terminal.is_some())?, self.target);
        Some(move || _ = termios::tcgetwinsize(target).and_then(|size| termios::tcsetwinsize(&source, size)))
    }

    /// Copies until the stream ends, or until `ended` is readable and nothing more is waiting, and tells whether
    /// a mask went where nobody would see it. If our reader goes away the channel closes, and the command meets a
    /// closed pipe of its own.
    pub fn pump(mut self, redactor: &LazyRedactor, ended: BorrowedFd) -> io::Result<bool> {
        match self.copy(redactor, ended) {
            Err(Errno::PIPE) => Ok(false),
            copied => Ok(copied?),
        }
    }

    fn copy(&mut self, redactor: &LazyRedactor, ended: BorrowedFd) -> Result<bool, Errno> {
        let (mut stream, mut chunk, mut masked) = (None::<Redacting>, vec![0; CHUNK_BYTES], Vec::new());
        let (mut left_over, mut total, mut is_binary, mut last_output) = (0, 0, false, Instant::now());
        while left_over < MOST_LEFT_OVER {
            let [has_output, has_ended, is_typed] = self.wait(ended, last_output)?;
            if let Some(terminal) = &mut self.terminal {
                terminal.follow_modes();
                if is_typed || terminal.is_undecided() {
                    terminal.pass_keys(self.source.as_fd(), is_typed);
                }
            }
            if !has_output && !has_ended {
                stream
                    .iter_mut()
                    .filter(|_| last_output.elapsed() >= BUSY_TICK)
                    .for_each(|stream| stream.show_start(&mut masked));
                self.write(&mut masked)?;
                continue;
            }
            let read =
                has_output.then(|| retry_on_intr(|| rustix::io::read(&self.source, &mut chunk[..])).ok());
            let Some(length @ 1..) = read.flatten() else { break };
            left_over += if has_ended { length } else { 0 };
            is_binary |= total < CHUNK_BYTES && chunk[..length].contains(&0);
            (total, last_output) = (total + length, Instant::now());
            stream.get_or_insert_with(|| redactor.stream()).feed(&chunk[..length], &mut masked);
            self.write(&mut masked)?;
        }
        let has_masked = stream.is_some_and(|stream| stream.finish(&mut masked));
        self.write(&mut masked)?;
        // A program that takes a short text and our standard error too, as an agent does, is a reader.
        let is_file = fstat(self.target).is_ok_and(|found| FileType::from_raw_mode(found.st_mode).is_file());
        let is_kept = is_file || is_binary || total > CHUNK_BYTES || io::stderr().is_terminal();
        Ok(has_masked && self.terminal.is_none() && is_kept)
    }

    /// Whether there is output, whether the command has ended, and whether a key has been typed for it.
    fn wait(&self, ended: BorrowedFd, last_output: Instant) -> Result<[bool; 3], Errno> {
        let keys = self.terminal.as_ref().and_then(Terminal::keys);
        let watched = [self.source.as_fd(), ended].into_iter().chain(keys);
        let mut watched: Vec<_> = watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let tick = self.terminal.as_ref().and_then(|terminal| {
            let is_busy = terminal.is_undecided() || last_output.elapsed() < IDLE_TICK;
            Timespec::try_from(if is_busy { BUSY_TICK } else { IDLE_TICK }).ok()
        });
        retry_on_intr(|| poll(&mut watched, tick.as_ref()))?;
        // Output that was written just before the end may have come between the two looks.
        if !watched[1].revents().is_empty() {
            retry_on_intr(|| poll(&mut watched, Some(&Timespec::default())))?;
        }
        Ok([0, 1, 2].map(|index| watched.get(index).is_some_and(|fd| !fd.revents().is_empty())))
    }

    fn write(&self, masked: &mut Vec<u8>) -> Result<(), Errno> {
        if self.terminal.as_ref().is_some_and(Terminal::doubles_returns) {
            let mut following = masked.clone().into_iter().skip(1);
            masked.retain(|&byte| (byte, following.next()) != (b'\r', Some(b'\n')));
        }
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
