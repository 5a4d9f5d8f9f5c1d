//! The working directory and the variables that a run is given.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use sabline_abi::grant::GrantPath;
use sabline_abi::grant_text::escape;

use crate::paths::protected::StartupFiles;
use crate::paths::{Resolved, resolve};

/// Where a run's relative paths start, and what `env`, proxies and the search for programs go by.
#[derive(Clone)]
pub struct Environment {
    /// Resolved. `None` if it is the process's, and has been removed.
    working_dir: Option<PathBuf>,
    variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// This process's own, as it is now.
    pub fn of_process() -> Environment {
        // Of two variables with one name, the C library gives the first.
        let mut variables = BTreeMap::new();
        for (name, value) in env::vars_os() {
            variables.entry(name).or_insert(value);
        }
        Environment { working_dir: env::current_dir().ok(), variables }
    }

    /// In a folder that exists, with no variables.
    pub fn new(working_dir: impl AsRef<Path>) -> io::Result<Environment> {
        Ok(Environment {
            working_dir: Some(working_dir.as_ref().canonicalize()?),
            variables: BTreeMap::new(),
        })
    }

    /// Sets one variable.
    pub fn with(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Environment {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// With no link left in it.
    pub fn working_dir(&self) -> io::Result<&Path> {
        self.working_dir.as_deref().ok_or_else(|| rustix::io::Errno::NOENT.into())
    }

    /// Whether a path leads to somewhere beneath a resolved folder, whether or not anything is there.
    pub fn lies_within(&self, path: &Path, folder: &Path) -> bool {
        self.scope(path).is_ok_and(|scope| scope.resolved.starts_with(folder))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.variables.iter()
    }

    /// The path from the working directory, with nothing resolved.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.working_dir.clone().unwrap_or_default().join(path)
    }

    pub(crate) fn scope(&self, path: &Path) -> io::Result<GrantPath> {
        let Resolved { path: resolved, mut aliases, .. } = resolve(self.working_dir()?, path)?;
        Ok(GrantPath { spelling: escape(&path.to_string_lossy()), written: aliases.swap_remove(0), resolved })
    }

    pub(crate) fn startup_files(&self) -> StartupFiles {
        StartupFiles::for_run(&self.path(""), self.variable("PATH"))
    }

    /// A name with a `/` is a path from `folder`, and any other is sought on PATH.
    pub(crate) fn find_program(&self, name: &str, folder: &Path) -> Option<GrantPath> {
        let folders = env::split_paths(self.variable("PATH").unwrap_or_default()).map(|folder| {
            // The library would take a relative one from the process's folder.
            if folder.starts_with("~") { folder } else { self.path(folder) }
        });
        let search = self.variable("PATH").and(env::join_paths(folders).ok());
        let written = which::which_in(name, search, std::path::absolute(self.path(folder)).ok()?).ok()?;
        Some(GrantPath { spelling: escape(name), resolved: written.canonicalize().ok()?, written })
    }

    /// A command that starts in the working directory, with no variables.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        // A process can be in a folder that it may not enter.
        if let Some(folder) =
            self.working_dir.as_ref().filter(|&folder| env::current_dir().ok().as_ref() != Some(folder))
        {
            command.current_dir(folder);
        }
        command.env_clear();
        command
    }
}
