//! The terminal that stands in for ours as a command's output.
//!
//! Most programs write to it and read our own, so typing ahead and job control are the real terminal's. Some set
//! their modes through their output, as curses does, and those modes are copied to ours. Some read keys there
//! too, as pagers do, and those are passed on. An interactive shell needs a terminal that it controls, so it gets
//! this one for everything.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags, ioctl_fionread};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions, OutputModes, SpecialCodeIndex, Termios};

use super::typing::Typing;

/// A key that has waited this long on our terminal is not going to be read there.
const UNREAD: Duration = Duration::from_millis(250);
/// Time for a reader to take one key, before we look whether it wants another.
const TAKEN: Duration = Duration::from_millis(2);

pub struct Terminal<'fd> {
    real: BorrowedFd<'fd>,
    /// Ours again and the command's end, opened so that reading them never blocks.
    keys: Option<OwnedFd>,
    inner: OwnedFd,
    /// The modes that the command's end started with, and those that it was last seen with.
    first: Termios,
    last: Termios,
    /// What ours had before it was changed, and what it was changed to.
    changed: Option<(Termios, Termios)>,
    /// What ours had at the start, unless that was a shell's prompt, and whether we have changed it since.
    starting: Option<Termios>,
    has_changed: bool,
    is_exclusive: bool,
    /// Whether the command has been taken to poll its end for keys, since it changed the modes.
    is_polling: bool,
    unread_since: Option<Instant>,
    last_key: Option<Instant>,
    /// A line that ours has echoed, and that the command's end will echo again.
    echoed: Vec<u8>,
    pub typing: Typing,
}

impl<'fd> Terminal<'fd> {
    /// With the end that we read, and the one that the command gets.
    pub fn open(real: BorrowedFd<'fd>, is_exclusive: bool) -> io::Result<(Terminal<'fd>, OwnedFd, OwnedFd)> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let open = |name: &std::ffi::CStr, flags| {
            rustix::fs::open(name, flags | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
        };
        let (name, peeking) = (pty::ptsname(&master, Vec::new())?, OFlags::RDONLY | OFlags::NONBLOCK);
        let (end, inner) = (open(&name, OFlags::RDWR)?, open(&name, peeking)?);
        let keys = termios::ttyname(real, Vec::new())
            .and_then(|name| open(&name, peeking))
            .or_else(|_| open(c"/dev/tty", peeking))
            .ok();

        // In the background, ours has the modes of the shell's prompt.
        let starting =
            Some(termios::tcgetattr(real)?).filter(|ours| ours.local_modes.contains(LocalModes::ICANON));
        let mut first = starting.clone().map_or_else(|| termios::tcgetattr(&end), Ok)?;
        // Ours turns LF into CRLF, and once is enough.
        first.output_modes.set(OutputModes::OPOST, is_exclusive);
        termios::tcsetattr(&end, OptionalActions::Now, &first)?;
        termios::tcsetwinsize(&end, termios::tcgetwinsize(real)?)?;
        let first = termios::tcgetattr(&end)?;
        let last = first.clone();
        let mut terminal = Terminal {
            real,
            typing: Typing::watch(keys.as_ref()),
            keys,
            inner,
            first,
            last,
            changed: None,
            is_exclusive,
            starting,
            has_changed: false,
            is_polling: false,
            unread_since: None,
            last_key: None,
            echoed: Vec::new(),
        };
        if is_exclusive {
            terminal.change(Termios::make_raw);
        }
        Ok((terminal, master, end))
    }

    /// Gives ours the modes that the command has set on its end.
    pub fn follow_modes(&mut self) {
        let Some(modes) = termios::tcgetattr(&self.inner)
            .ok()
            .filter(|modes| !self.is_exclusive && !is_same(modes, &self.last))
        else {
            return;
        };
        self.last = modes.clone();
        if is_same(&modes, &self.first) {
            self.restore();
        } else {
            self.change(|ours| {
                (ours.input_modes, ours.local_modes, ours.special_codes) =
                    (modes.input_modes, modes.local_modes, modes.special_codes);
                // A program that leaves LF alone moves the cursor with it.
                ours.output_modes.set(OutputModes::ONLCR, modes.output_modes.contains(OutputModes::ONLCR));
            });
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut Termios)) {
        let Ok(mut modes) = termios::tcgetattr(self.real) else { return };
        let before = self.changed.take().map_or(modes.clone(), |(before, _)| before);
        change(&mut modes);
        self.has_changed = true;
        let _ = termios::tcsetattr(self.real, OptionalActions::Now, &modes);
        self.changed = termios::tcgetattr(self.real).ok().map(|now| (before, now));
    }

    /// Unless something else has set the modes since.
    fn restore(&mut self) {
        self.is_polling = false;
        if let Some((before, set)) = self.changed.take()
            && termios::tcgetattr(self.real).is_ok_and(|now| is_same(&now, &set))
        {
            let _ = termios::tcsetattr(self.real, OptionalActions::Now, &before);
        }
    }

    /// Whether both terminals would turn LF into CRLF.
    pub fn doubles_returns(&self) -> bool {
        !self.is_exclusive && self.last.output_modes.contains(OutputModes::OPOST | OutputModes::ONLCR)
    }

    /// What to watch for keys, while the command may be waiting for some on its end.
    pub fn keys(&self) -> Option<BorrowedFd<'_>> {
        let is_wanted = self.unread_since.is_none() && (self.changed.is_some() || self.has_reader());
        self.keys.as_ref().filter(|_| is_wanted).map(AsFd::as_fd)
    }

    /// Whether a key is waiting to see who will read it.
    pub fn is_undecided(&self) -> bool {
        self.unread_since.is_some()
    }

    pub fn is_passing_keys(&self) -> bool {
        self.is_undecided() && self.last_key.is_some_and(|at| at.elapsed() < UNREAD)
    }

    /// Whether a byte of output could be the command's echo of a key.
    pub fn may_be_echoing(&mut self) -> bool {
        let is_echoed_by_ours =
            |real| termios::tcgetattr(real).is_ok_and(|ours| ours.local_modes.contains(LocalModes::ECHO));
        self.typing.awaits_echo() && !self.is_in_background() && !is_echoed_by_ours(self.real)
    }

    /// On Linux, even a read of nothing finds the terminal busy while another is blocked on it.
    fn has_reader(&self) -> bool {
        rustix::io::read(&self.inner, &mut [0; 0]) == Err(Errno::AGAIN)
    }

    fn is_in_background(&self) -> bool {
        termios::tcgetpgrp(self.real).is_ok_and(|group| group != rustix::process::getpgrp())
    }

    /// Passes on what has been typed, if it is on its own end that the command reads.
    pub fn pass_keys(&mut self, master: BorrowedFd, is_typed: bool) {
        let is_wanted = self.changed.is_some() || self.has_reader();
        let is_by_line = !self.is_exclusive && self.last.local_modes.contains(LocalModes::ICANON);
        // Ctrl-D makes ours readable with nothing to read. Otherwise that is a hang-up, and would be for ever.
        let is_end = is_typed && is_by_line && self.has_reader();
        if !self.keys.as_ref().is_some_and(|keys| is_wanted && (waiting(keys) > 0 || is_end)) {
            self.unread_since = is_typed.then(Instant::now);
            return;
        }
        let since = *self.unread_since.get_or_insert_with(Instant::now);
        let is_ready = waiting(&self.inner) == 0 && self.last_key.is_none_or(|at| at.elapsed() > TAKEN);
        let has_reader = is_ready && self.has_reader();
        let is_read_there =
            self.is_exclusive || has_reader || is_ready && (self.is_polling || since.elapsed() > UNREAD);
        // No more than the other end takes without blocking, since its reader may be waiting for us to read.
        if !is_read_there || self.is_in_background() || waiting(&self.inner) >= 2048 {
            return;
        }
        // One key at a time, so that those after a pager's `q` are left for the shell.
        let Some(mut typed) = self.read_keys(!self.is_exclusive && !is_by_line) else { return };
        if is_by_line {
            let is_echoed = self.last.local_modes.contains(LocalModes::ECHO);
            self.echoed = if is_echoed { typed.clone() } else { Vec::new() };
            typed.extend((!typed.ends_with(b"\n")).then(|| self.last.special_codes[SpecialCodeIndex::VEOF]));
        }
        self.typing.note_key();
        let _ = rustix::io::write(master, &typed);
        // Polling makes the kernel deliver it now, so that the next look sees whether it was taken.
        let _ = poll(&mut [PollFd::new(&self.inner, PollFlags::IN)], Some(&Timespec::default()));
        (self.is_polling, self.unread_since, self.last_key) = (!has_reader, None, Some(Instant::now()));
    }

    fn read_keys(&self, is_one: bool) -> Option<Vec<u8>> {
        let (keys, mut typed) = (self.keys.as_ref()?, [0; 512]);
        let mut length = rustix::io::read(keys, &mut typed[..if is_one { 1 } else { 512 }]).ok()?;
        // An arrow key or an accented letter is several bytes.
        if is_one && length == 1 && (typed[0] == 0x1b || !typed[0].is_ascii()) {
            length += rustix::io::read(keys, &mut typed[1..]).unwrap_or(0);
        }
        Some(typed[..length].to_vec())
    }

    /// The output, less the start of it that only repeats a line which was passed on.
    pub fn without_second_echo<'a>(&mut self, mut output: &'a [u8]) -> &'a [u8] {
        while let (Some(&expected), Some((&byte, rest))) = (self.echoed.first(), output.split_first()) {
            match (expected, byte) {
                (b'\n', b'\r') => output = rest,
                _ if expected == byte => {
                    self.echoed.remove(0);
                    output = rest;
                }
                _ => self.echoed.clear(),
            }
        }
        output
    }
}

impl Drop for Terminal<'_> {
    /// What we saved may have been another program's passing modes, so the starting ones have the last word.
    fn drop(&mut self) {
        self.restore();
        if let Some(starting) =
            self.starting.as_ref().filter(|_| self.has_changed && !self.is_in_background())
        {
            let _ = termios::tcsetattr(self.real, OptionalActions::Now, starting);
        }
    }
}

fn waiting(terminal: &OwnedFd) -> u64 {
    ioctl_fionread(terminal).unwrap_or(0)
}

fn is_same(a: &Termios, b: &Termios) -> bool {
    let key = |modes: &Termios| {
        let timing =
            [SpecialCodeIndex::VMIN, SpecialCodeIndex::VTIME].map(|index| modes.special_codes[index]);
        (modes.input_modes, modes.output_modes, modes.local_modes, timing)
    };
    key(a) == key(b)
}
