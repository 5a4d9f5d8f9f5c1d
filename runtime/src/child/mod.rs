//! Starting a program or Python inside the run's budget.

mod launcher;

use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use sabline_abi::{Code, Problem, printable};
use tokio::process::Child;

pub use self::launcher::{Launcher, Launchers, find};
use crate::confine::{self, Reach};
use crate::console::Stream;
use crate::effects::fs::{cause, share::share};
use crate::host::Host;
use crate::stop::{Answer, quoted};

pub struct Children {
    pub launchers: Launchers,
    is_confined: bool,
    /// Why the last child could not write where the script can, until that has been said.
    withheld: Vec<String>,
    has_explained: bool,
}

impl Children {
    pub fn new(launchers: Launchers, is_confined: bool) -> Children {
        Children { launchers, is_confined, withheld: Vec::new(), has_explained: false }
    }
}

/// The interpreter that `ffi` would start.
pub fn find_python() -> Option<std::path::PathBuf> {
    Launcher::of_python().map(|python| python.file.written)
}

/// Both of its outputs are pipes, and it is killed when it is dropped.
pub fn spawn(
    host: &mut Host,
    launcher: &Launcher,
    args: &[impl AsRef<OsStr>],
    stdin: Stdio,
) -> Answer<Child> {
    let Launcher { file, leading_args, installation } = launcher;
    let mut command = Command::new(&file.resolved);
    command.arg0(&file.written).args(leading_args).args(args);
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.env_clear().envs([("PATH", "/usr/local/bin:/usr/bin:/bin"), ("LANG", "C.UTF-8")]);
    command.envs(env::var_os("TZ").map(|zone| ("TZ", zone)));
    confine::tie_to_run(&mut command, host.allowance.limit());

    let failed =
        |error| format!("cannot start {}: {}", quoted(&file.written.to_string_lossy()), cause(&error));
    if host.children.is_confined {
        if let Some(reason) = confine::why_not_children() {
            let problem =
                Problem::new(Code::Unconfinable, format!("a child cannot be held to the budget: {reason}"));
            return Err(problem.fix("pass `--no-confine` to let it do whatever you can").into());
        }
        let mut reach = Reach::default();
        confine::allow_system_files(&mut reach, installation);
        host.children.withheld = share(&host.files, &host.progress, &mut reach);
        confine::hold_child(&mut command, &file.written, &reach, host.allowance.limit().is_some())
            .map_err(failed)?;
    }
    host.progress.continue_in_time()?;
    Ok(tokio::process::Command::from(command).kill_on_drop(true).spawn().map_err(failed)?)
}

/// A child that fails cannot know that a write grant was kept from it, so the operator is told, once.
pub fn explain_failure(host: &mut Host) -> Result<(), Problem> {
    let Children { withheld, has_explained, .. } = &mut host.children;
    if withheld.is_empty() || std::mem::replace(has_explained, true) {
        return Ok(());
    }
    let note = format!(
        "note: a child creates files only in a granted folder that holds nothing protected; {}\n",
        printable(&withheld.join("; "))
    );
    host.output.write(Stream::Error, note.as_bytes())
}
