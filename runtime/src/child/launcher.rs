//! From a program's name to the file that is started, and the files that it needs.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use sabline_abi::{Effect, Effects};

use crate::budget::{Budget, Grant};
use crate::confine::tie_to_run;
use crate::paths::{Scope, find_program};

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
        // Finding it can mean starting a version manager.
        let python = LazyCell::new(Launcher::of_python);
        let programs =
            budget.grants().filter(|_| effects.contains(Effect::Proc)).filter_map(|grant| match grant {
                Grant::Program(name, _) if name == "python3" => Some((name.clone(), python.clone()?)),
                Grant::Program(name, file) => Some((name.clone(), Launcher::of(file.clone()))),
                _ => None,
            });
        Launchers {
            programs: programs.collect(),
            python: effects.contains(Effect::Ffi).then(|| python.clone()).flatten(),
            may_find_more: effects.contains(Effect::Proc) && budget.is_whole(Effect::Proc),
        }
    }

    pub fn program(&self, name: &str) -> Option<Launcher> {
        let found = || find_program(name, Path::new("")).filter(|_| self.may_find_more).map(Launcher::of);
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
        let found = Launcher::of(find_program("python3", Path::new(""))?);
        let Some(shim) = found.leading_args.last() else { return Some(found) };
        let mut ask = Command::new(shim);
        ask.args(["-I", "-S", "-c", "import sys; print(sys.executable)"]).stdin(Stdio::null());
        let is_setting = |name: &str| {
            ["PATH", "HOME", "PYENV_", "ASDF_", "MISE_", "XDG_"].iter().any(|start| name.starts_with(start))
        };
        ask.env_clear().envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)));
        tie_to_run(&mut ask, None);
        let answer = String::from_utf8(ask.output().ok()?.stdout).ok()?;
        find_program(answer.trim_end(), Path::new("")).map(Launcher::of)
    }
}

/// The program and the one option that a `#!` line names.
fn interpreter(script: &Path) -> Option<(Scope, Option<PathBuf>)> {
    const LONGEST_LINE: u64 = 256;
    let mut start = Vec::new();
    File::open(script).ok()?.take(LONGEST_LINE).read_to_end(&mut start).ok()?;
    let line = str::from_utf8(start.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?).ok()?.trim();
    let (name, option) = match line.split_once([' ', '\t']) {
        Some((env, name)) if env.ends_with("/env") => (name.trim().trim_start_matches("-S").trim(), None),
        Some((name, option)) => (name, Some(option.trim().into())),
        None => (line, None),
    };
    let (name, option) =
        name.split_once(' ').map_or((name, option), |(name, option)| (name, Some(option.into())));
    let file =
        if name == "python3" { Launcher::of_python()?.file } else { find_program(name, Path::new(""))? };
    Some((file, option))
}

/// The program, and the libraries beside its `bin`, unless those would be the project's own.
fn installation(Scope { written, resolved }: &Scope) -> Vec<PathBuf> {
    const SETTINGS: &str = "pyvenv.cfg";
    let working_dir = env::current_dir().unwrap_or_default();
    let prefix_of = |bin: &Path| {
        let prefix = bin.parent().filter(|_| bin.ends_with("bin"))?;
        (!working_dir.starts_with(prefix) || prefix.join(SETTINGS).is_file()).then(|| prefix.to_owned())
    };
    let mut prefixes: Vec<_> =
        [written, resolved].iter().filter_map(|file| prefix_of(file.parent()?)).collect();
    // A virtual environment's interpreter may be a copy, which finds its library through this line.
    let settings = prefixes
        .first()
        .and_then(|prefix| fs::read_to_string(prefix.join(SETTINGS)).ok())
        .unwrap_or_default();
    prefixes.extend(settings.lines().find_map(|line| prefix_of(Path::new(line.strip_prefix("home = ")?))));
    let parts = prefixes.iter().flat_map(|prefix| ["lib", "lib64", SETTINGS].map(|part| prefix.join(part)));
    parts.chain([resolved.clone()]).collect()
}
