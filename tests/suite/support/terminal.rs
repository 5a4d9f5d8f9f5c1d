//! Runs a command in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

/// A command that leads a session, and whose three streams are its terminal.
pub struct Terminal {
    pub child: Child,
    master: File,
    pub screen: String,
    /// How much of the screen has been waited for.
    seen: usize,
}

impl Terminal {
    #[expect(unsafe_code)]
    pub fn spawn(mut command: Command) -> Terminal {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let end = || {
            rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap()
        };
        let lead = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: it makes two system calls, and neither allocates nor locks.
        unsafe { command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).pre_exec(lead) };
        termios::tcsetwinsize(&master, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        Terminal { child: command.spawn().unwrap(), master: master.into(), screen: String::new(), seen: 0 }
    }

    /// Until the text appears after what was last waited for.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Terminal {
        while !self.screen[self.seen..].contains(text) {
            let (mut chunk, patience) = ([0; 4096], Timespec { tv_sec: 30, tv_nsec: 0 });
            let is_ready = poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&patience)) != Ok(0);
            let length = if is_ready { self.master.read(&mut chunk).unwrap_or(0) } else { 0 };
            assert_ne!(length, 0, "no `{text}` at the end of {:?}", self.screen);
            self.screen += &String::from_utf8_lossy(&chunk[..length]);
        }
        self.seen += self.screen[self.seen..].find(text).unwrap() + text.len();
        self
    }

    pub fn type_in(&mut self, text: &str) -> &mut Terminal {
        self.master.write_all(text.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, ws_row: u16, ws_col: u16) -> &mut Terminal {
        termios::tcsetwinsize(&self.master, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        self
    }

    /// Whether it shows what is typed, and passes it on a line at a time.
    pub fn is_cooked(&self) -> bool {
        termios::tcgetattr(&self.master).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }
}
