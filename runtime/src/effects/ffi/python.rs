//! The run's one Python process. It is a confined child like any other, and its replies are not trusted.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use sabline_abi::{Code, Effect, Grant, Problem};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::timeout;

use crate::budget::Budget;
use crate::child::{Child, Children};
use sabline_abi::host::{HostError, HostResult, MemoryAccount};
use sabline_abi::quoted;

const SERVER: &str = include_str!("server.py");
/// How long it gets to flush its files when the run ends.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);

pub struct Python {
    pub child: Child,
    replies: BufReader<ChildStdout>,
    children: Arc<Children>,
}

#[derive(Deserialize)]
pub struct Reply {
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(default, rename = "type")]
    pub type_name: String,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Result(String),
    Failure(String),
    /// With the module that the call reached.
    Refused(String),
    Exhausted(#[expect(dead_code)] String),
}

fn no_python(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::NoPython, format!("`ffi` needs Python, and {cause}"))
}

impl Python {
    pub fn start(children: &Arc<Children>, budget: &Budget) -> HostResult<Python> {
        let executable = children.executables.python.clone().ok_or_else(|| {
            no_python("there is no working `python3` on PATH").fix("install Python 3.8 or later")
        })?;
        let mut args = ["-I", "-B", "-c", SERVER].map(str::to_owned).to_vec();
        args.extend(granted_modules(budget));
        let mut child = children.spawn(&executable, &args, Stdio::piped()).map_err(|error| match error {
            HostError::Failure(reason) => no_python(reason).into(),
            refusal => refusal,
        })?;
        let replies =
            BufReader::new(child.process.stdout.take().ok_or_else(|| no_python("it has no output"))?);
        Ok(Python { child, replies, children: children.clone() })
    }

    pub fn ask(&mut self, request: [&str; 5]) -> HostResult<Reply> {
        let (Children { executor, limits, .. }, mut line) = (&*self.children, Vec::new());
        let request = json_line(&request, &limits.memory)?;
        // A pipe that breaks leaves the reply short, which is explained below.
        let _ = executor.wait(async {
            if let Some(requests) = &mut self.child.process.stdin {
                requests.write_all(request.as_bytes()).await?;
            }
            (&mut self.replies).take(limits.read_cutoff()).read_until(b'\n', &mut line).await
        })?;
        limits.check_read_size("Python's answer", line.len() as u64)?;
        if let Ok(reply) = serde_json::from_slice(&line) {
            return Ok(reply);
        }
        let _ = self.child.process.start_kill();
        let mut complaint = Vec::new();
        if let Some(stderr) = self.child.process.stderr.take() {
            let _ = executor.wait(stderr.take(64 << 10).read_to_end(&mut complaint))?;
        }
        Err(match String::from_utf8_lossy(&complaint).lines().rfind(|line| !line.is_empty()) {
            Some(last) => no_python(format!("it ended with {}", quoted(last))),
            None => no_python("it ended without an answer"),
        }
        .into())
    }
}

/// It is measured first, since escapes and repeats of one text make it much larger than what the script holds.
pub fn json_line(texts: &[&str], memory: &MemoryAccount) -> Result<String, Problem> {
    struct Room(usize);

    impl Write for Room {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::OutOfMemory)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let encoded =
        serde_json::to_writer(Room(memory.available()), texts).and_then(|()| serde_json::to_string(texts));
    Ok(encoded.map_err(|_| memory.exceeded())? + "\n")
}

/// Empty if every module is granted.
fn granted_modules(budget: &Budget) -> Vec<String> {
    let modules = budget.layers().filter(|layer| !layer.is_whole(Effect::Ffi)).flat_map(Budget::grants);
    let named = modules.filter_map(|grant| if let Grant::Module(name) = grant { Some(name) } else { None });
    named.filter(|name| super::permitting(budget, name).is_some()).cloned().collect()
}

impl Drop for Python {
    fn drop(&mut self) {
        let Children { executor, limits, .. } = &*self.children;
        let patience = match limits.deadline.check() {
            Ok(()) => limits.deadline.time_left().min(TIME_TO_EXIT),
            Err(_) => Duration::ZERO,
        };
        // Waiting closes its input, on which it ends by itself.
        let _ = executor.tokio.block_on(async { timeout(patience, self.child.process.wait()).await });
        self.children.end(&mut self.child);
    }
}
