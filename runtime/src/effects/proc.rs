//! Running one granted program to its end.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use sabline_abi::{Code, Effect, Problem, grant_text};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::admit;
use crate::budget::Grant;
use crate::child;
use crate::host::Host;
use crate::stop::{Answer, misbehaved, quoted};

/// Linux takes no more for a whole command line, by default.
const LONGEST_ARGS: usize = 2 << 20;

pub fn run(host: &mut Host, name: &str, args: &str) -> Answer<Vec<String>> {
    let permits = |grant: &Grant| match grant {
        Grant::Program(granted, _) => granted == name,
        _ => grant.is_whole(Effect::Proc) && !name.contains('/'),
    };
    let item = host.budget.permitting(permits).ok_or_else(|| {
        let message = format!("this run may not start {} (it allows {})", quoted(name), host.budget);
        let grant = format!("proc:{}", grant_text::escape(name));
        Problem::new(Code::ProgramDenied, message).fix(match name.contains(' ') && !name.contains('/') {
            true => {
                r#"there is no shell, so arguments go in the list: run_process("git", ["log"])"#.to_owned()
            }
            false => format!("grant it: {}", host.budget.widened(&grant)),
        })
    })?;
    host.recorder.used(item);
    if args.len() > LONGEST_ARGS {
        return Err(format!("a program's arguments may have at most {} MiB", LONGEST_ARGS >> 20).into());
    }
    let args: Vec<String> = serde_json::from_str(args)
        .map_err(|_| misbehaved("passed arguments that are not a list of texts"))?;
    let launcher = host.children.launchers.program(name);
    let launcher = launcher.ok_or_else(|| format!("there is no program {} on PATH", quoted(name)))?;

    let mut child = child::spawn(host, &launcher, &args, Stdio::null())?;
    let (stdout, stderr) = (child.process.stdout.take(), child.process.stderr.take());
    let what = format!("the output of {name}");
    let ended = host.wait(async {
        let (stdout, stderr) = tokio::try_join!(drain(host, &what, stdout), drain(host, &what, stderr))?;
        Answer::Ok((child.process.wait().await.map_err(|error| error.to_string())?, stdout, stderr))
    });
    host.executor.block_on(child.end());
    super::fs::remove::notice_changes(&mut host.files);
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
        child::explain_failure(host, &stderr)?;
    }
    Ok(vec![status.to_string(), stdout, stderr])
}

async fn drain(host: &Host, what: &str, pipe: Option<impl AsyncRead + Unpin>) -> Answer<Vec<u8>> {
    let mut bytes = Vec::new();
    let Some(mut pipe) = pipe else { return Ok(bytes) };
    while pipe.read_buf(&mut bytes).await.map_err(|error| error.to_string())? > 0 {
        admit(host, what, bytes.len() as u64)?;
    }
    Ok(bytes)
}
