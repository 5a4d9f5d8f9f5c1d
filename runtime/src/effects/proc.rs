//! Runs one granted program to its end.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::sync::Arc;

use sabline_abi::host::HostResult;
use sabline_abi::types::Process;
use sabline_abi::{Code, Effect, Grant, Problem, Remedy, quoted};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::budget::{Budget, BudgetEntry};
use crate::child::Children;
use crate::ledger::Call;
use crate::limits::Limits;

/// Linux takes no more for a whole command line, by default.
const LONGEST_ARGS: usize = 2 << 20;

pub struct Programs {
    pub budget: Arc<Budget>,
    pub children: Arc<Children>,
}

impl Programs {
    pub fn execute(&self, call: &Call, name: &str, args: Vec<&str>) -> HostResult<Process> {
        let size = args.iter().fold(0, |size: usize, arg| size.saturating_add(arg.len() + 1));
        self.execute_decoding(call, name, size, || Ok(args))
    }

    /// `decode` gives the arguments, and is called only if the program and their `size` are allowed.
    pub fn execute_decoding<A: AsRef<OsStr>>(
        &self,
        call: &Call,
        name: &str,
        size: usize,
        decode: impl FnOnce() -> Result<Vec<A>, Problem>,
    ) -> HostResult<Process> {
        call.used(self.judge(name)?);
        if size > LONGEST_ARGS {
            return Err(format!("a program's arguments may have at most {} MiB", LONGEST_ARGS >> 20).into());
        }
        let args = decode()?;
        let Children { executables, environment, executor, limits, .. } = &*self.children;
        let executable = executables.program(name, environment);
        let executable = executable.ok_or_else(|| format!("there is no program {} on PATH", quoted(name)))?;

        let mut child = self.children.spawn(&executable, &args, Stdio::null())?;
        let (stdout, stderr) = (child.process.stdout.take(), child.process.stderr.take());
        let what = format!("the output of {name}");
        let ended = executor.wait(async {
            let (stdout, stderr) =
                tokio::try_join!(drain(limits, &what, stdout), drain(limits, &what, stderr))?;
            HostResult::Ok((child.process.wait().await.map_err(|error| error.to_string())?, stdout, stderr))
        });
        self.children.end(&mut child);
        let (status, stdout, stderr) = ended??;

        let status = status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default());
        let text = |bytes: Vec<u8>, stream: &str| {
            let bytes = child.masks.as_ref().map(|masks| masks.bytes(&bytes)).unwrap_or(bytes);
            String::from_utf8(bytes).map_err(|_| {
                format!(
                    "{} ended with status {status}, and what it printed on standard {stream} is not UTF-8",
                    quoted(name)
                )
            })
        };
        let (stdout, stderr) = (text(stdout, "output")?, text(stderr, "error")?);
        if status != 0 {
            self.children.explain_failure(&child, &stderr)?;
        }
        Ok(Process { status: status.into(), stdout, stderr })
    }

    fn judge(&self, name: &str) -> Result<&BudgetEntry, Problem> {
        let permits = |grant: &Grant| match grant {
            Grant::Program(granted, _) => granted == name,
            _ => grant.is_whole(Effect::Proc) && !name.contains('/'),
        };
        self.budget.permitting(permits).ok_or_else(|| {
            let message = format!("this run may not start {} (it allows {})", quoted(name), self.budget);
            let problem = Problem::new(Code::ProgramDenied, message);
            if name.contains(' ') && !name.contains('/') {
                problem.fix(r#"there is no shell, so arguments go in the list: run_process("git", ["log"])"#)
            } else {
                problem.maybe_fix(Remedy::grant(Grant::program(name)))
            }
        })
    }
}

async fn drain(limits: &Limits, what: &str, pipe: Option<impl AsyncRead + Unpin>) -> HostResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let Some(mut pipe) = pipe else { return Ok(bytes) };
    while pipe.read_buf(&mut bytes).await.map_err(|error| error.to_string())? > 0 {
        limits.check_read_size(what, bytes.len() as u64)?;
    }
    Ok(bytes)
}
