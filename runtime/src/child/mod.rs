//! Starts a program, or Python, inside the run's budget. `proc` and `ffi` both go through this.

mod executable;
mod file_access;
mod sweeper;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sabline_abi::host::HostResult;
use sabline_abi::{Code, Effect, Problem, Remedy, quoted};
use sabline_secrets::Redactor;

pub use self::executable::{Executable, Executables};
use self::file_access::{ChildNeeds, FileAccess, file_access};
use self::sweeper::SweepOnDrop;
pub use self::sweeper::Sweeper;
use crate::confine;
use crate::environment::Environment;
use crate::executor::Executor;
use crate::judge::PathJudge;
use crate::limits::Limits;
use crate::notes::Notes;
use crate::paths::cause;
use crate::removals::DeferredRemovals;

pub struct Children {
    pub executables: Executables,
    pub is_confined: bool,
    pub environment: Arc<Environment>,
    pub paths: Arc<PathJudge>,
    pub removals: DeferredRemovals,
    pub limits: Limits,
    pub executor: Executor,
    pub notes: Notes,
    pub sweeper: Sweeper,
    /// Whether the operator has been told what a child cannot do.
    pub has_explained: AtomicBool,
}

/// A child that has been started. It is killed when it is dropped, but only [`Children::end`] waits for that.
pub struct Child {
    pub process: tokio::process::Child,
    /// For the credentials that it had to be shown.
    pub masks: Option<Redactor>,
    /// Why it cannot write where the script can.
    withheld: Vec<String>,
    sweep: Option<SweepOnDrop>,
}

/// The interpreter that `ffi` would start.
pub fn find_python(environment: &Environment) -> Option<PathBuf> {
    Executable::of_python(environment).map(|python| python.file.written)
}

impl Children {
    /// Both of its outputs are pipes.
    pub fn spawn(
        &self,
        executable: &Executable,
        args: &[impl AsRef<OsStr>],
        stdin: Stdio,
    ) -> HostResult<Child> {
        let Executable { file, leading_args, .. } = executable;
        let max_memory = self.limits.memory.limit();
        let mut command = self.environment.command(&file.resolved);
        command.arg0(&file.written).args(leading_args).args(args);
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.envs([("PATH", "/usr/local/bin:/usr/bin:/bin"), ("LANG", "C.UTF-8")]);
        command.envs(self.environment.variable("TZ").map(|zone| ("TZ", zone)));
        confine::kill_with_parent(&mut command, max_memory);

        let failed =
            |error| format!("cannot start {}: {}", quoted(&file.written.to_string_lossy()), cause(&error));
        let mut access = FileAccess::default();
        if self.is_confined {
            access = self.access_for(executable)?;
            command.envs(access.writable.first().map(|folder| ("TMPDIR", folder)));
            confine::confine_child(&mut command, &file.written, &access.allowed, max_memory.is_some())
                .map_err(failed)?;
        }
        let FileAccess { writable, withheld, git_credentials, .. } = access;
        let named = git_credentials.iter().map(|value| ("git-credential", value.as_str()));
        let masks = (!git_credentials.is_empty()).then(|| Redactor::of_variables(named));
        let (process, sweep) = self.sweeper.spawn_tracked(writable, || {
            self.limits.deadline.check()?;
            let _inside = self.executor.tokio.enter();
            HostResult::Ok(tokio::process::Command::from(command).kill_on_drop(true).spawn().map_err(failed)?)
        })?;
        Ok(Child { process, masks, withheld, sweep })
    }

    fn access_for(&self, executable: &Executable) -> Result<FileAccess, Problem> {
        if let Some(reason) = confine::child_confinement_error() {
            let message = format!("a child cannot be held to the budget: {reason}");
            return Err(Problem::new(Code::Unconfinable, message).fix(Remedy::SkipConfinement));
        }
        let paths = &self.paths;
        let (local, installed): (Vec<_>, Vec<_>) =
            executable.installation.iter().cloned().partition(|path| path.starts_with(paths.working_dir()));
        // Its own operations cannot be counted, so sharing the grants is one.
        let has_grants = paths.budget().effects().contains(Effect::Fs) && paths.spend().is_ok();
        let needs =
            ChildNeeds { libraries: &local, has_grants, is_git: executable.file.resolved.ends_with("git") };
        let mut access = file_access(paths, &self.limits.deadline, needs);
        confine::allow_system_files(
            &mut access.allowed,
            &installed,
            paths.secret_places(),
            &self.environment,
        );
        Ok(access)
    }

    /// Kills it if it still runs, and looks at what it left.
    pub fn end(&self, child: &mut Child) {
        let _ = self.executor.tokio.block_on(child.process.kill());
        child.sweep = None;
        self.removals.cancel_filled();
    }

    /// A child cannot know why the kernel said no, so the operator is told, once.
    pub fn explain_failure(&self, child: &Child, stderr: &str) -> Result<(), Problem> {
        const SIGNS: [&str; 6] =
            ["not permitted", "Permission denied", "fork", "unable to open", "readonly", "not a git repo"];
        let looks_like_confinement = self.is_confined && SIGNS.iter().any(|sign| stderr.contains(sign));
        if !looks_like_confinement || self.has_explained.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let reasons: String = child.withheld.iter().map(|reason| format!("; {reason}")).collect();
        self.notes.write(format!(
        "a child starts no program, has no socket, changes no file's mode, reads the `fs:read` grants but for their \
         credentials, and creates files only in a granted folder that holds nothing protected{reasons}"
    ))
    }
}
