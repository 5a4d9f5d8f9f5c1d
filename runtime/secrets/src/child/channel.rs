//! The way from one of the command's output streams to ours: a pipe, or a terminal if ours is one.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, retry_on_intr};
use rustix::{stdio, termios};

use super::terminal::Terminal;
use crate::redact::{LONGEST_ECHO, LazyRedactor, Redacting};

/// As much as can be waiting when the command ends. A background process may write on for ever.
const MOST_LEFT_OVER: usize = 1 << 20;
const CHUNK_BYTES: usize = 64 << 10;
/// Nothing tells us when a terminal's modes change. That mostly comes with output, and is looked for often then.
const BUSY_TICK: Duration = Duration::from_millis(10);
const KEY_TICK: Duration = Duration::from_millis(1);
const IDLE_TICK: Duration = Duration::from_millis(200);

/// What masking has changed in output that is being kept, such as a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Altered {
    Nothing,
    Text,
    /// Which is then very likely corrupt.
    Binary,
}

pub struct Channel<'fd> {
    source: OwnedFd,
    target: BorrowedFd<'fd>,
    terminal: Option<Terminal<'fd>>,
    /// `None` until there is output.
    stream: Option<Redacting<'fd>>,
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
            return Ok((Channel { source: source.into(), target, terminal: None, stream: None }, end.into()));
        }
        let (terminal, source, end) = Terminal::open(target, is_exclusive)?;
        Ok((Channel { source, target, terminal: Some(terminal), stream: None }, end))
    }

    /// For a terminal: a function that gives it the size that ours has now.
    pub fn resizer(&self) -> Option<impl Fn() + use<'fd>> {
        let (source, target) =
            (self.source.try_clone().ok().filter(|_| self.terminal.is_some())?, self.target);
        Some(move || _ = termios::tcgetwinsize(target).and_then(|size| termios::tcsetwinsize(&source, size)))
    }

    /// Copies until the stream ends, or until `ended` is readable and nothing more is waiting. It gives the channel
    /// back if something can still write to it. If our reader goes away the channel closes, and the command meets a
    /// closed pipe of its own.
    pub fn pump(
        mut self,
        redactor: &'fd LazyRedactor,
        ended: BorrowedFd,
    ) -> io::Result<(Altered, Option<Self>)> {
        let altered = match self.copy(redactor, Some(ended)) {
            Err(Errno::PIPE) => return Ok((Altered::Nothing, None)),
            copied => copied?,
        };
        self.terminal = None;
        let mut watched = [PollFd::new(&self.source, PollFlags::IN)];
        retry_on_intr(|| poll(&mut watched, Some(&Timespec::default())))?;
        let is_open = !watched[0].revents().contains(PollFlags::HUP);
        Ok((altered, is_open.then_some(self)))
    }

    /// For what the command left running. It lets go of our other streams, whose readers would wait for it.
    pub fn pump_to_end(mut self, redactor: &'fd LazyRedactor) {
        if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
            let is_stdout = self.target.as_raw_fd() == stdio::raw_stdout();
            let _ = stdio::dup2_stdin(&null);
            let _ = if is_stdout { stdio::dup2_stderr(&null) } else { stdio::dup2_stdout(&null) };
        }
        let _ = self.copy(redactor, None);
    }

    fn copy(&mut self, redactor: &'fd LazyRedactor, ended: Option<BorrowedFd>) -> Result<Altered, Errno> {
        let (mut chunk, mut masked) = (vec![0; CHUNK_BYTES], Vec::new());
        let (mut left_over, mut total, mut is_binary, mut last_output) = (0, 0, false, Instant::now());
        while left_over < MOST_LEFT_OVER {
            let [has_output, has_ended, is_typed] = self.wait(ended, last_output)?;
            if let Some(terminal) = &mut self.terminal {
                terminal.follow_modes();
                if !has_ended && (is_typed || terminal.is_undecided()) {
                    terminal.pass_keys(self.source.as_fd(), is_typed);
                }
            }
            let is_quiet = last_output.elapsed() >= BUSY_TICK;
            let may_be_echo = self.terminal.as_mut().is_some_and(Terminal::may_be_echoing) && is_quiet;
            if !has_output && !has_ended {
                if let Some(stream) = self.stream.as_mut().filter(|_| is_quiet) {
                    stream.show_start(may_be_echo, &mut masked);
                }
                if !masked.is_empty() {
                    self.note_echo();
                }
                self.write(&mut masked)?;
                continue;
            }
            let read =
                has_output.then(|| retry_on_intr(|| rustix::io::read(&self.source, &mut chunk[..])).ok());
            let Some(length @ 1..) = read.flatten() else { break };
            let output = &chunk[..length];
            let output =
                self.terminal.as_mut().map_or(output, |terminal| terminal.without_second_echo(output));
            left_over += if has_ended { length } else { 0 };
            is_binary = is_binary || memchr::memchr(0, output).is_some();
            (total, last_output) = (total + length, Instant::now());
            let stream = self.stream.get_or_insert_with(|| redactor.stream().skipping_colours());
            if may_be_echo && length <= LONGEST_ECHO {
                stream.feed_echo(output, &mut masked);
                self.note_echo();
            } else {
                stream.feed(output, &mut masked);
            }
            self.write(&mut masked)?;
        }
        let has_masked = self.stream.as_mut().is_some_and(|stream| stream.flush(&mut masked));
        self.write(&mut masked)?;
        // A program that takes a short text and our standard error too, as an agent does, is a reader.
        let is_file = fstat(self.target).is_ok_and(|found| FileType::from_raw_mode(found.st_mode).is_file());
        Ok(match has_masked && self.terminal.is_none() {
            true if is_binary => Altered::Binary,
            true if is_file || total > CHUNK_BYTES || io::stderr().is_terminal() => Altered::Text,
            _ => Altered::Nothing,
        })
    }

    fn note_echo(&mut self) {
        if let Some(terminal) = &mut self.terminal {
            terminal.typing.note_echo();
        }
    }

    /// Whether there is output, whether the command has ended, and whether a key has been typed for it.
    fn wait(&self, ended: Option<BorrowedFd>, last_output: Instant) -> Result<[bool; 3], Errno> {
        let keys = self.terminal.as_ref().and_then(Terminal::keys);
        let watched = [self.source.as_fd()].into_iter().chain(ended).chain(keys);
        let mut watched: Vec<_> = watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let tick = self.terminal.as_ref().and_then(|terminal| {
            let tick = match terminal.is_undecided() || last_output.elapsed() < IDLE_TICK {
                _ if terminal.is_passing_keys() => KEY_TICK,
                true => BUSY_TICK,
                false => IDLE_TICK,
            };
            Timespec::try_from(tick).ok()
        });
        retry_on_intr(|| poll(&mut watched, tick.as_ref()))?;
        // Output that was written just before the end may have come between the two looks.
        if watched.get(1).is_some_and(|ended| !ended.revents().is_empty()) {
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
