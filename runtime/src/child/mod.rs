//! Starting a program or Python inside the run's budget.

mod aftermath;
mod launcher;

use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use sabline_abi::{Code, Effect, Problem};
use sabline_secrets::Redactor;

pub use self::aftermath::Aftermath;
use self::aftermath::Writer;
pub use self::launcher::{Launcher, Launchers};
use crate::confine;
use crate::effects::fs::cause;
use crate::effects::fs::share::{Request, share};
use crate::host::Host;
use crate::stop::{Answer, quoted};

pub struct Children {
    pub launchers: Launchers,
    is_confined: bool,
    /// Why the last child could not write where the script can.
    withheld: Vec<String>,
    has_explained: bool,
    aftermath: Aftermath,
}

/// A child that has been started. It is killed when it is dropped, but only [`Child::end`] waits for that.
pub struct Child {
    pub process: tokio::process::Child,
    /// For the credentials that it had to be shown.
    pub masks: Option<Redactor>,
    writer: Option<Writer>,
}

impl Child {
    /// Kills it if it still runs, and looks at what it left.
    pub async fn end(&mut self) {
        let _ = self.process.kill().await;
        self.writer = None;
    }
}

impl Children {
    pub fn new(launchers: Launchers, is_confined: bool, aftermath: Aftermath) -> Children {
        Children { launchers, is_confined, withheld: Vec::new(), has_explained: false, aftermath }
    }
}

/// The interpreter that `ffi` would start.
pub fn find_python() -> Option<PathBuf> {
    Launcher::of_python().map(|python| python.file.written)
}

/// Both of its outputs are pipes.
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
    let (mut writable, mut masks) = (Vec::new(), None);
    if host.children.is_confined {
        if let Some(reason) = confine::why_not_children() {
            let problem =
                Problem::new(Code::Unconfinable, format!("a child cannot be held to the budget: {reason}"));
            return Err(problem.fix("pass `--no-confine` to let it do whatever you can").into());
        }
        let working_dir = env::current_dir().unwrap_or_default();
        let (local, installed): (Vec<_>, Vec<_>) =
            installation.iter().cloned().partition(|path| path.starts_with(&working_dir));
        // Its own operations cannot be counted, so sharing the grants is one.
        let has_grants = host.budget.effects().contains(Effect::Fs) && host.files.spend(&host.budget).is_ok();
        let is_git = file.resolved.ends_with("git");
        let mut shared =
            share(&host.files, &host.progress, Request { libraries: &local, has_grants, is_git });
        confine::allow_system_files(&mut shared.reach, &installed, host.files.secret_places());
        command.envs(shared.writable.first().map(|folder| ("TMPDIR", folder)));
        confine::hold_child(&mut command, &file.written, &shared.reach, host.allowance.limit().is_some())
            .map_err(failed)?;
        (writable, host.children.withheld) = (shared.writable, shared.withheld);
        let of_git = shared.of_git.iter().map(|value| ("git-credential", value.as_str()));
        masks = (!shared.of_git.is_empty()).then(|| Redactor::of_variables(of_git));
    }
    let (process, writer) = host.children.aftermath.watch(writable, || {
        host.progress.continue_in_time()?;
        Answer::Ok(tokio::process::Command::from(command).kill_on_drop(true).spawn().map_err(failed)?)
    })?;
    Ok(Child { process, masks, writer })
}

/// A child cannot know why the kernel said no, so the operator is told, once.
pub fn explain_failure(host: &mut Host, complaint: &str) -> Result<(), Problem> {
    const SIGNS: [&str; 6] =
        ["not permitted", "Permission denied", "fork", "unable to open", "readonly", "not a git repo"];
    let Children { withheld, has_explained, is_confined, .. } = &mut host.children;
    if !*is_confined
        || !SIGNS.iter().any(|sign| complaint.contains(sign))
        || std::mem::replace(has_explained, true)
    {
        return Ok(());
    }
    let reasons: String = withheld.iter().map(|reason| format!("; {reason}")).collect();
    host.note(&format!(
        "a child starts no program, has no socket, changes no file's mode, reads the `fs:read` grants but for their \
         credentials, and creates files only in a granted folder that holds nothing protected{reasons}"
    ))
}
