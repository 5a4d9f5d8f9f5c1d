use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

/// A command whose three streams are one terminal.
pub struct Terminal {
    pub child: Child,
    master: File,
    pub screen: String,
}

impl Terminal {
    pub fn spawn(mut command: Command) -> Terminal {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let end = || {
            rustix::fs::open(&name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap()
        };
        Terminal {
            child: command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap(),
            master: master.into(),
            screen: String::new(),
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        while !self.screen.contains(text) {
            let mut chunk = [0; 4096];
            let length = self.master.read(&mut chunk).unwrap_or(0);
            assert_ne!(length, 0, "no `{text}` in {:?}", self.screen);
            self.screen += &String::from_utf8_lossy(&chunk[..length]);
        }
    }

    pub fn type_in(&mut self, text: &str) {
        self.master.write_all(text.as_bytes()).unwrap();
    }
}
