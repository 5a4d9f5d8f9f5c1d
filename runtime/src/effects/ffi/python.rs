//! The run's one Python process. It is a confined child like any other, and its replies are not trusted.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use sabline_abi::{Code, Effect, Problem};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use crate::budget::{Budget, Grant};
use crate::child::{self, Child};
use crate::effects::admit;
use crate::host::Host;
use crate::stop::{Answer, Trouble, quoted};
use crate::watchdog::Progress;

const SERVER: &str = include_str!("server.py");
/// How long it gets to flush its files when the run ends.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct Python {
    child: Child,
    replies: BufReader<ChildStdout>,
    executor: Arc<Runtime>,
    progress: Arc<Progress>,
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
    pub fn start(host: &mut Host) -> Answer<Python> {
        let launcher = host.children.launchers.python.clone().ok_or_else(|| {
            no_python("there is no working `python3` on PATH").fix("install Python 3.8 or later")
        })?;
        let mut args = ["-I", "-B", "-c", SERVER].map(str::to_owned).to_vec();
        args.extend(granted_modules(&host.budget));
        let mut child =
            child::spawn(host, &launcher, &args, Stdio::piped()).map_err(|trouble| match trouble {
                Trouble::Failure(reason) => no_python(reason).into(),
                refusal => refusal,
            })?;
        let replies =
            BufReader::new(child.process.stdout.take().ok_or_else(|| no_python("it has no output"))?);
        Ok(Python { child, replies, executor: host.executor.clone(), progress: host.progress.clone() })
    }

    pub fn ask(&mut self, host: &Host, request: [&str; 5]) -> Answer<Reply> {
        let request = format!("{}\n", serde_json::json!(request));
        let mut line = Vec::new();
        // A pipe that breaks leaves the reply short, which is explained below.
        let _ = host.wait(async {
            if let Some(requests) = &mut self.child.process.stdin {
                requests.write_all(request.as_bytes()).await?;
            }
            let most = host.max_read.min(host.allowance.room()) as u64 + 1;
            (&mut self.replies).take(most).read_until(b'\n', &mut line).await
        })?;
        admit(host, "Python's answer", line.len() as u64)?;
        if let Ok(reply) = serde_json::from_slice(&line) {
            return Ok(reply);
        }
        let _ = self.child.process.start_kill();
        let mut complaint = Vec::new();
        if let Some(stderr) = self.child.process.stderr.take() {
            let _ = host.wait(stderr.take(64 << 10).read_to_end(&mut complaint))?;
        }
        Err(match String::from_utf8_lossy(&complaint).lines().rfind(|line| !line.is_empty()) {
            Some(last) => no_python(format!("it ended with {}", quoted(last))),
            None => no_python("it ended without an answer"),
        }
        .into())
    }
}

/// Empty if every module is granted.
fn granted_modules(budget: &Budget) -> Vec<String> {
    let modules = budget.layers().filter(|layer| !layer.is_whole(Effect::Ffi)).flat_map(Budget::grants);
    let named = modules.filter_map(|grant| if let Grant::Module(name) = grant { Some(name) } else { None });
    named.filter(|name| super::permitting(budget, name).is_some()).cloned().collect()
}

impl Drop for Python {
    fn drop(&mut self) {
        self.executor.block_on(async {
            // Waiting closes its input, on which it ends by itself.
            let _ = timeout(self.progress.time_left().min(FAREWELL), self.child.process.wait()).await;
            self.child.end().await;
        });
    }
}
