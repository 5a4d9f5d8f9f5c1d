//! From a program's name to the file that is started, and the files that it needs.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, path};

use sabline_abi::{Effect, Effects};

use crate::budget::{Budget, Grant, Scope};

/// A name with a `/` is a path from `folder`, and any other is sought on PATH.
pub fn find(name: &str, folder: &Path) -> Option<Scope> {
    let written = which::which_in(name, env::var_os("PATH"), path::absolute(folder.join(".")).ok()?).ok()?;
    Some(Scope { resolved: written.canonicalize().ok()?, written })
}

#[derive(Clone)]
pub struct Launcher {
    /// Started under the name by which it was found, as programs of many names and virtual environments need.
    pub file: Scope,
    /// For a script: what its first line passes to `file`, and then its own path.
    pub leading_args: Vec<PathBuf>,
    pub installation: Vec<PathBuf>,
}

/// Found before the run is confined, since it cannot look afterwards.
#[derive(Default)]
pub struct Launchers {
    programs: HashMap<String, Launcher>,
    pub python: Option<Launcher>,
    may_find_more: bool,
}

impl Launchers {
    /// For the effects that are both granted and imported.
    pub fn find(budget: &Budget, effects: Effects) -> Launchers {
        let programs =
            budget.grants().filter(|_| effects.contains(Effect::Proc)).filter_map(|grant| match grant {
                Grant::Program(name, file) => Some((name.clone(), Launcher::of(file.clone()))),
                _ => None,
            });
        Launchers {
            programs: programs.collect(),
            python: effects.contains(Effect::Ffi).then(Launcher::of_python).flatten(),
            may_find_more: effects.contains(Effect::Proc) && budget.is_whole(Effect::Proc),
        }
    }

    pub fn program(&self, name: &str) -> Option<Launcher> {
        let found = || find(name, Path::new("")).filter(|_| self.may_find_more).map(Launcher::of);
        self.programs.get(name).cloned().or_else(found)
    }

    pub fn is_empty(&self) -> bool {
        self.programs.is_empty() && self.python.is_none() && !self.may_find_more
    }

    pub fn installations(&self) -> Vec<PathBuf> {
        self.programs
            .values()
            .chain(&self.python)
            .flat_map(|launcher| launcher.installation.clone())
            .collect()
    }
}

impl Launcher {
    /// A script's interpreter is started directly, because `env` would have to start a second program.
    fn of(program: Scope) -> Launcher {
        let mut installation = installation(&program);
        let Some((file, option)) = interpreter(&program.resolved) else {
            return Launcher { file: program, leading_args: Vec::new(), installation };
        };
        installation.extend(self::installation(&file));
        Launcher { file, leading_args: option.into_iter().chain([program.resolved]).collect(), installation }
    }

    /// Where `python3` is a version manager's script, that is asked once which interpreter it stands for.
    pub fn of_python() -> Option<Launcher> {
        let found = Launcher::of(find("python3", Path::new(""))?);
        let Some(shim) = found.leading_args.last() else { return Some(found) };
        let mut ask = Command::new(shim);
        ask.args(["-I", "-S", "-c", "import sys; print(sys.executable)"]).stdin(Stdio::null());
        let answer = String::from_utf8(ask.output().ok()?.stdout).ok()?;
        find(answer.trim_end(), Path::new("")).map(Launcher::of)
    }
}

/// The program and the one option that a `#!` line names.
fn interpreter(script: &Path) -> Option<(Scope, Option<PathBuf>)> {
    const LONGEST_LINE: u64 = 256;
    let mut start = Vec::new();
    File::open(script).ok()?.take(LONGEST_LINE).read_to_end(&mut start).ok()?;
    let line = str::from_utf8(start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?).ok()?.trim();
    let (name, option) = match line.split_once([' ', '\t']) {
        Some((env, name)) if env.ends_with("/env") => (name.trim(), None),
        Some((name, option)) => (name, Some(option.trim().into())),
        None => (line, None),
    };
    let file = if name == "python3" { Launcher::of_python()?.file } else { find(name, Path::new(""))? };
    Some((file, option))
}

/// The program, and the libraries beside its `bin`, unless those would be the project's own.
fn installation(Scope { written, resolved }: &Scope) -> Vec<PathBuf> {
    let working_dir = env::current_dir().unwrap_or_default();
    let prefixes = [written, resolved].into_iter().filter_map(|file| {
        let folder =
            file.parent().filter(|folder| folder.file_name().map(OsStr::as_bytes) == Some(b"bin"))?;
        folder.parent().filter(|prefix| !working_dir.starts_with(prefix))
    });
    let parts = prefixes.flat_map(|prefix| ["lib", "lib64", "pyvenv.cfg"].map(|part| prefix.join(part)));
    parts.chain([resolved.clone()]).collect()
}
