//! Renames any startup file that a child has made, as soon as the child has ended. The kernel cannot keep it from
//! creating one, and such a file would run code or widen a later run.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use sabline_abi::grant::Access;
use sabline_abi::{Code, Problem};

use crate::budget::file_grant;
use crate::judge::PathJudge;
use sabline_abi::quoted;

/// The run's caller shares it, to finish the job while the script's thread is still blocked.
#[derive(Clone)]
pub struct Sweeper(Arc<Mutex<State>>);

struct State {
    paths: Arc<PathJudge>,
    /// Each live child that can write, and where. Those folders held no such file when it started.
    writers: HashMap<Pid, Vec<PathBuf>>,
    renamed: Vec<PathBuf>,
}

/// Sweeps a child's folders when it is dropped, which must be after the child has ended.
pub struct SweepOnDrop(Sweeper, Pid);

impl Sweeper {
    pub fn new(paths: Arc<PathJudge>) -> Sweeper {
        Sweeper(Arc::new(Mutex::new(State { paths, writers: HashMap::new(), renamed: Vec::new() })))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a child, so that [`Sweeper::finish`] comes either before that or after the child is known.
    pub fn spawn_tracked<E>(
        &self,
        folders: Vec<PathBuf>,
        start: impl FnOnce() -> Result<tokio::process::Child, E>,
    ) -> Result<(tokio::process::Child, Option<SweepOnDrop>), E> {
        let mut state = self.lock();
        let child = start()?;
        let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).filter(|_| !folders.is_empty());
        state.writers.extend(pid.map(|pid| (pid, folders)));
        Ok((child, pid.map(|pid| SweepOnDrop(self.clone(), pid))))
    }

    /// Ends the children that are left, and tells what any child of the run made.
    pub fn finish(&self) -> Option<Problem> {
        let mut state = self.lock();
        for pid in Vec::from_iter(state.writers.keys().copied()) {
            // The first wait fails for a child that has been collected, whose number may be another's by now.
            let wait =
                |options| waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | options);
            if wait(WaitIdOptions::NOHANG).is_ok() && kill_process(pid, Signal::KILL).is_ok() {
                let _ = rustix::io::retry_on_intr(|| wait(WaitIdOptions::empty()));
            }
            state.sweep(pid);
        }
        let message = format!(
            "a child made a file that would run code or widen a later run, and it is now {}",
            quoted(&state.renamed.first()?.to_string_lossy())
        );
        Some(
            Problem::new(Code::Credential, message)
                .fix("if that is meant, give the text to `write_file`, under a grant that names the file"),
        )
    }
}

impl Drop for SweepOnDrop {
    fn drop(&mut self) {
        self.0.lock().sweep(self.1);
    }
}

impl State {
    fn sweep(&mut self, pid: Pid) {
        let mut unvisited = self.writers.remove(&pid).unwrap_or_default();
        while let Some(folder) = unvisited.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let path = entry.path();
                if self.is_new_protected_file(&path) {
                    self.renamed.extend(set_aside(&path));
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    unvisited.push(path);
                }
            }
        }
    }

    fn is_new_protected_file(&self, path: &Path) -> bool {
        let mut grants = self.paths.grants().iter().map(|open| &open.grant);
        let startup = self.paths.startup_files();
        self.paths.is_forbidden(path)
            || startup.has(path)
                && !grants
                    .any(|grant| grant.access == Access::Write && file_grant::reaches(grant, path, startup))
    }
}

fn set_aside(path: &Path) -> Option<PathBuf> {
    let mut names = (0..).map(|count| path.with_added_extension(format!("refused{count}")));
    names.find(|aside| aside.symlink_metadata().is_err()).filter(|aside| fs::rename(path, aside).is_ok())
}
