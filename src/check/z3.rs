//! Runs Z3 as a child process, which is started by the first question.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use sabline_compiler::Solver;

const END: &str = "end of reply";
/// Z3 watches its own time limit, but not in every phase.
const GRACE: Duration = Duration::from_secs(2);

pub struct Z3 {
    pub path: PathBuf,
    process: Option<Process>,
    /// Whether it has ever replied. One that ends before that is not Z3.
    has_replied: bool,
    pub is_broken: bool,
}

struct Process {
    child: Child,
    commands: Sender<String>,
    lines: Receiver<String>,
}

/// The Z3 that a [`Prover`](super::Prover) would start.
pub fn find_z3() -> Option<PathBuf> {
    Z3::find().filter(|z3| !z3.is_broken).map(|z3| z3.path)
}

impl Z3 {
    /// The one that `SABLINE_Z3` names, or else the one on PATH.
    pub fn find() -> Option<Z3> {
        let named = env::var_os("SABLINE_Z3").filter(|name| !name.is_empty()).map(PathBuf::from);
        let found = which::which(named.as_deref().unwrap_or("z3".as_ref())).ok();
        Some(Z3 { is_broken: found.is_none(), path: found.or(named)?, process: None, has_replied: false })
    }

    /// Each pipe has a thread, so that neither can block past a deadline.
    fn start(&self) -> Option<Process> {
        let mut command = Command::new(&self.path);
        command
            .args(["-in", "-smt2", "-memory:2048"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        let (mut stdin, stdout) = (child.stdin.take()?, child.stdout.take()?);
        let ((commands, unsent), (read, lines)) = (mpsc::channel::<String>(), mpsc::channel());
        let process = Process { child, commands, lines };
        let write = move || unsent.into_iter().try_for_each(|text| stdin.write_all(text.as_bytes()));
        let read =
            move || BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|line| read.send(line));
        thread::Builder::new().spawn(write).ok().and(thread::Builder::new().spawn(read).ok()).map(|_| process)
    }
}

impl Solver for Z3 {
    fn ask(&mut self, commands: &str, limit: Duration) -> Option<String> {
        if self.process.is_none() && !self.is_broken {
            self.process = self.start();
            self.is_broken = self.process.is_none();
        }
        let process = self.process.as_ref()?;
        let (started, mut reply) = (Instant::now(), String::new());
        let _ = process.commands.send(format!("{commands}(echo \"{END}\")\n"));
        loop {
            match process.lines.recv_timeout(limit.saturating_add(GRACE).saturating_sub(started.elapsed())) {
                Ok(line) if line.trim_matches('"') == END => break,
                Ok(line) => reply += &(line + "\n"),
                Err(error) => {
                    self.is_broken = error == RecvTimeoutError::Disconnected && !self.has_replied;
                    self.process = None;
                    return None;
                }
            }
        }
        self.has_replied = true;
        Some(reply)
    }

    fn forget(&mut self) {
        self.process = None;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
