//! The terminal that stands in for ours as a command's output.
//!
//! Most programs write to it and read our own, so typing ahead and job control are the real terminal's. Some set
//! their modes through their output, as curses does, and those modes are copied to ours. Some read keys there
//! too, as pagers do, and those are passed on. An interactive shell needs a terminal that it controls, so it gets
//! this one for everything.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags, ioctl_fionread};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions, OutputModes, SpecialCodeIndex, Termios};

/// A key that has waited this long on our terminal is not going to be read there.
const UNREAD: Duration = Duration::from_millis(250);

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
    is_exclusive: bool,
    /// Whether the command has been given keys since it changed the modes.
    has_keys: bool,
    unread_since: Option<Instant>,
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
            .or_else(|_| open(c"/dev/tty", peeking));

        // In the background, ours has the modes of the shell's prompt.
        let ours = termios::tcgetattr(real)?;
        let mut first =
            if ours.local_modes.contains(LocalModes::ICANON) { ours } else { termios::tcgetattr(&end)? };
        // Ours turns LF into CRLF, and once is enough.
        first.output_modes.set(OutputModes::OPOST, is_exclusive);
        termios::tcsetattr(&end, OptionalActions::Now, &first)?;
        termios::tcsetwinsize(&end, termios::tcgetwinsize(real)?)?;
        let first = termios::tcgetattr(&end)?;
        let last = first.clone();
        let mut terminal = Terminal {
            real,
            keys: keys.ok(),
            inner,
            first,
            last,
            changed: None,
            is_exclusive,
            has_keys: false,
            unread_since: None,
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
        let _ = termios::tcsetattr(self.real, OptionalActions::Now, &modes);
        self.changed = termios::tcgetattr(self.real).ok().map(|now| (before, now));
    }

    /// Unless something else has set the modes since.
    fn restore(&mut self) {
        self.has_keys = false;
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
        self.keys.as_ref().filter(|_| self.changed.is_some() && self.unread_since.is_none()).map(AsFd::as_fd)
    }

    /// Whether a key is waiting to see who will read it.
    pub fn is_undecided(&self) -> bool {
        self.unread_since.is_some()
    }

    /// Passes on what has been typed, if it is on its own end that the command reads.
    pub fn pass_keys(&mut self, master: BorrowedFd, is_typed: bool) {
        let waiting = |fd: &OwnedFd| ioctl_fionread(fd).unwrap_or(0);
        let Some(keys) = self.keys.as_ref().filter(|keys| self.changed.is_some() && waiting(keys) > 0) else {
            // Readable with nothing to read is a hang-up, and would be for ever.
            self.unread_since = is_typed.then(Instant::now);
            return;
        };
        let since = *self.unread_since.get_or_insert_with(Instant::now);
        // On Linux, even a read of nothing finds the terminal busy while another is blocked on it.
        let has_reader = || rustix::io::read(&self.inner, &mut [0; 0]) == Err(Errno::AGAIN);
        let is_read_there = self.is_exclusive
            || waiting(&self.inner) == 0 && (self.has_keys || has_reader() || since.elapsed() > UNREAD);
        let is_in_background =
            termios::tcgetpgrp(self.real).is_ok_and(|group| group != rustix::process::getpgrp());
        // No more than the other end takes without blocking, since its reader may be waiting for us to read.
        let mut typed = [0; 512];
        if is_read_there
            && !is_in_background
            && waiting(&self.inner) < 2048
            && let Ok(length) = rustix::io::read(keys, &mut typed)
        {
            let _ = rustix::io::write(master, &typed[..length]);
            (self.has_keys, self.unread_since) = (true, None);
        }
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.restore();
    }
}

fn is_same(a: &Termios, b: &Termios) -> bool {
    let key = |modes: &Termios| {
        let timing =
            [SpecialCodeIndex::VMIN, SpecialCodeIndex::VTIME].map(|index| modes.special_codes[index]);
        (modes.input_modes, modes.output_modes, modes.local_modes, timing)
    };
    key(a) == key(b)
}
