//! A command that prints a value which lives elsewhere, as in a password manager.

mod paths;

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};

use self::paths::{path_inside, path_outside};
use crate::dotenv;
use crate::error::{Error, Result};
use crate::project::Project;

/// Enough for a person to unlock a password manager.
pub const TIME_LIMIT: Duration = Duration::from_secs(30);
/// Linux gives a program no longer variable.
pub const LONGEST_VALUE: usize = 120 << 10;

/// It is kept in the store alone, so that nothing in a repository can make it run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Provider {
    /// Where it was found when it was added.
    pub program: PathBuf,
    args: Vec<String>,
}

/// Why it gave no value.
pub struct Failure {
    pub cause: String,
    /// What it printed on each stream. The first must be masked in the second.
    pub printed: [String; 2],
}

impl Provider {
    /// `line` is split into words as a shell would, and no shell runs it.
    pub fn parse(line: &str, project: &Project) -> Result<Provider> {
        let refuse = |cause: &str| Error::Provider(cause.to_owned());
        let mut args = shlex::split(line)
            .filter(|words| !words.is_empty())
            .ok_or_else(|| refuse("it is empty, or a quote in it is never closed"))?;
        if args.iter().any(|word| ["|", "&&", "||", ";", ">", "<"].contains(&word.as_str())) {
            return Err(refuse("no shell runs it; for a pipeline, write `sh -c '…'`"));
        }
        if let Some((name, _)) = args[0].split_once('=').filter(|(name, _)| dotenv::is_name(name)) {
            let name = if dotenv::looks_like_key(name) { "NAME" } else { name };
            return Err(refuse(&format!(
                "it starts by assigning {name}, and no shell runs it; write `env {name}=… PROGRAM`"
            )));
        }
        let home = env::home_dir().unwrap_or_default();
        for word in args.iter_mut().filter(|word| word.starts_with("~/")) {
            *word = home.join(&word[2..]).to_string_lossy().into_owned();
        }
        let program = which::which_in(args.remove(0), env::var_os("PATH"), &project.working_dir);
        let program = program.ok().and_then(|found| std::path::absolute(found).ok());
        let provider =
            Provider { program: program.ok_or_else(|| refuse("its program is not on PATH"))?, args };
        provider.check_outside(project).map_err(Error::Provider)?;
        Ok(provider)
    }

    /// Whoever can change the project must not be able to change what runs.
    fn check_outside(&self, project: &Project) -> std::result::Result<(), String> {
        let program = project.holds(&self.program).then(|| self.program.clone());
        match program.or_else(|| path_inside(project, &self.args)) {
            Some(path) => Err(format!("`{}` is inside the project, and must lie outside it", path.display())),
            None => Ok(()),
        }
    }

    /// What it prints, without the line ends after that.
    pub fn run(&self, project: &Project, limit: Duration) -> std::result::Result<String, Failure> {
        let mut printed = [Vec::new(), Vec::new()];
        let ended = self.check_outside(project).and_then(|()| {
            self.capture(project, limit, &mut printed).map_err(|error| format!("it cannot be run: {error}"))
        });
        let value = str::from_utf8(&printed[0]).map(|text| text.trim_end_matches(['\n', '\r']));
        let cause = match (ended, value) {
            (Err(cause), _) => cause,
            _ if printed[0].len() > LONGEST_VALUE => {
                format!("it printed more than {} KiB", LONGEST_VALUE >> 10)
            }
            (Ok(None), _) => format!("it took longer than {} s", limit.as_secs_f64()),
            (Ok(Some(status)), _) if !status.success() => format!("it ended with {status}"),
            (_, Ok("")) => "it printed nothing".to_owned(),
            (_, Ok(value)) if !value.contains('\0') => return Ok(value.to_owned()),
            _ => "what it printed is not text".to_owned(),
        };
        Err(Failure {
            cause,
            printed: printed.map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned()),
        })
    }

    /// `None` if it had to be killed.
    fn capture(
        &self,
        project: &Project,
        limit: Duration,
        printed: &mut [Vec<u8>; 2],
    ) -> io::Result<Option<ExitStatus>> {
        let home = env::home_dir().ok_or_else(|| io::Error::other("there is no home folder"))?;
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&home).env("PWD", &home).env("PATH", path_outside(project));
        command.env_remove("OLDPWD").stdin(Stdio::null()).stdout(stdout_end).stderr(stderr_end);
        // In a group of its own, all of it can be killed. But only ours may ask on the terminal.
        if File::open("/dev/tty").is_err() {
            command.process_group(0);
        }
        let (mut child, started) = (command.spawn()?, Instant::now());
        // Its end is waited for, and not that of the pipes, which an agent that it starts may keep.
        let (mut pipes, mut status) = ([Some(stdout), Some(stderr)], None);
        drop(command);
        loop {
            let has_ended = status.is_some();
            if !read_some(&mut pipes, printed, has_ended)? && has_ended {
                return Ok(status);
            }
            if started.elapsed() > limit || printed.iter().any(|bytes| bytes.len() > LONGEST_VALUE) {
                return kill(&mut child).map(|()| status);
            }
            status = child.try_wait()?;
        }
    }
}

/// Tells whether anything was there. A pipe that has ended becomes `None`.
fn read_some(
    pipes: &mut [Option<io::PipeReader>; 2],
    printed: &mut [Vec<u8>; 2],
    is_last: bool,
) -> io::Result<bool> {
    let mut watched: Vec<_> = pipes.iter().flatten().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    let pause = if is_last {
        0
    } else if watched.is_empty() {
        200_000
    } else {
        10_000_000
    };
    rustix::io::retry_on_intr(|| poll(&mut watched, Some(&Timespec { tv_sec: 0, tv_nsec: pause })))?;
    let ready: Vec<_> = watched.iter().map(|fd| !fd.revents().is_empty()).collect();
    let open = pipes.iter_mut().zip(printed).filter(|(pipe, _)| pipe.is_some());
    for ((pipe, bytes), _) in open.zip(&ready).filter(|&(_, &is_ready)| is_ready) {
        let mut chunk = [0; 8 << 10];
        match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut chunk))? {
            0 => *pipe = None,
            length => bytes.extend_from_slice(&chunk[..length]),
        }
    }
    Ok(ready.contains(&true))
}

fn kill(child: &mut Child) -> io::Result<()> {
    if child.try_wait()?.is_none() {
        // It fails if the child leads no group.
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
        child.kill()?;
    }
    child.wait().map(drop)
}
