//! Starting a program or Python inside the run's budget.

mod launcher;

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use sabline_abi::{Code, Effect, Problem, printable};
use tokio::process::Child;

pub use self::launcher::{Launcher, Launchers};
use crate::confine;
use crate::console::Stream;
use crate::effects::fs::cause;
use crate::effects::fs::share::{Shared, set_aside_launchers, share};
use crate::host::Host;
use crate::stop::{Answer, quoted};

pub struct Children {
    pub launchers: Launchers,
    is_confined: bool,
    /// Why the last child could not write where the script can.
    withheld: Vec<String>,
    has_explained: bool,
    written_in: BTreeSet<PathBuf>,
}

impl Children {
    pub fn new(launchers: Launchers, is_confined: bool) -> Children {
        Children {
            launchers,
            is_confined,
            withheld: Vec::new(),
            has_explained: false,
            written_in: BTreeSet::new(),
        }
    }
}

/// The interpreter that `ffi` would start.
pub fn find_python() -> Option<PathBuf> {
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
        let working_dir = env::current_dir().unwrap_or_default();
        let (local, installed): (Vec<_>, Vec<_>) =
            installation.iter().cloned().partition(|path| path.starts_with(&working_dir));
        // Its own operations cannot be counted, so sharing the grants is one.
        let has_grants = host.budget.effects().contains(Effect::Fs) && host.files.spend(&host.budget).is_ok();
        let Shared { mut reach, writable, withheld } = share(&host.files, &host.progress, &local, has_grants);
        confine::allow_system_files(&mut reach, &installed, host.files.secret_places());
        command.envs(writable.first().map(|folder| ("TMPDIR", folder)));
        host.children.written_in.extend(writable);
        host.children.withheld = withheld;
        confine::hold_child(&mut command, &file.written, &reach, host.allowance.limit().is_some())
            .map_err(failed)?;
    }
    host.progress.continue_in_time()?;
    Ok(tokio::process::Command::from(command).kill_on_drop(true).spawn().map_err(failed)?)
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
    let reasons: String = withheld.iter().map(|reason| format!("; {}", printable(reason))).collect();
    let note = format!(
        "note: a child starts no program, has no socket, changes no file's mode, reads the `fs:read` grants but for their \
         credentials, and creates files only in a granted folder that holds nothing protected{reasons}\n"
    );
    host.output.write(Stream::Error, note.as_bytes())
}

/// Once they have all ended.
pub fn clean_up_after(host: &mut Host) -> Result<(), Problem> {
    let folders = std::mem::take(&mut host.children.written_in);
    let renamed: Vec<_> =
        folders.iter().flat_map(|folder| set_aside_launchers(&host.files, folder)).collect();
    renamed.first().map_or(Ok(()), |path| {
        let message = format!(
            "a child made a file that would run code or widen a later run, and it is now {}",
            quoted(&path.to_string_lossy())
        );
        Err(Problem::new(Code::Credential, message)
            .fix("if that is meant, give the text to `write_file`, under a grant that names the file"))
    })
}
