//! Finds the file that a program's name stands for, and the files that it needs.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use sabline_abi::grant::GrantPath;
use sabline_abi::{Effect, Effects, Grant};

use crate::budget::Budget;
use crate::confine::kill_with_parent;
use crate::environment::Environment;

#[derive(Clone)]
pub struct Executable {
    /// Started under the name by which it was found, as programs of many names and virtual environments need.
    pub file: GrantPath,
    /// For a script: what its first line passes to `file`, and then its own path.
    pub leading_args: Vec<PathBuf>,
    pub installation: Vec<PathBuf>,
}

/// Found before the run is confined, since it cannot look afterwards.
#[derive(Default)]
pub struct Executables {
    programs: HashMap<String, Executable>,
    pub python: Option<Executable>,
    may_find_more: bool,
}

impl Executables {
    /// For the effects that are both granted and imported.
    pub fn find(budget: &Budget, effects: Effects, environment: &Environment) -> Executables {
        // Finding it can mean starting a version manager.
        let python = LazyCell::new(|| Executable::of_python(environment));
        let programs =
            budget.grants().filter(|_| effects.contains(Effect::Proc)).filter_map(|grant| match grant {
                Grant::Program(name, _) if name == "python3" => Some((name.clone(), python.clone()?)),
                Grant::Program(name, file) => Some((name.clone(), Executable::of(file.clone(), environment))),
                _ => None,
            });
        Executables {
            programs: programs.collect(),
            python: effects.contains(Effect::Ffi).then(|| python.clone()).flatten(),
            may_find_more: effects.contains(Effect::Proc) && budget.is_whole(Effect::Proc),
        }
    }

    pub fn program(&self, name: &str, environment: &Environment) -> Option<Executable> {
        let found = || Executable::find(name, environment);
        self.programs.get(name).cloned().or_else(|| self.may_find_more.then(found)?)
    }

    /// The files of those that are known. `None` if the run can start nothing.
    pub fn installations(&self) -> Option<Vec<PathBuf>> {
        let known: Vec<_> = self.programs.values().chain(&self.python).collect();
        let files = known.iter().flat_map(|executable| executable.installation.clone());
        (self.may_find_more || !known.is_empty()).then(|| files.collect())
    }
}

impl Executable {
    fn find(name: &str, environment: &Environment) -> Option<Executable> {
        Some(Executable::of(environment.find_program(name, Path::new(""))?, environment))
    }

    /// A script's interpreter is started directly, because `env` would have to start a second program.
    fn of(program: GrantPath, environment: &Environment) -> Executable {
        let mut installation = installation(&program, environment);
        let Some((file, option)) = interpreter(&program.resolved, environment) else {
            return Executable { file: program, leading_args: Vec::new(), installation };
        };
        installation.extend(self::installation(&file, environment));
        Executable {
            file,
            leading_args: option.into_iter().chain([program.resolved]).collect(),
            installation,
        }
    }

    /// Where `python3` is a version manager's script, that is asked once which interpreter it stands for.
    pub fn of_python(environment: &Environment) -> Option<Executable> {
        let found = Executable::find("python3", environment)?;
        let Some(shim) = found.leading_args.last() else { return Some(found) };
        let mut ask = environment.command(shim);
        ask.args(["-I", "-S", "-c", "import sys; print(sys.executable)"]).stdin(Stdio::null());
        let is_setting = |name: &str| {
            ["PATH", "HOME", "PYENV_", "ASDF_", "MISE_", "XDG_"].iter().any(|start| name.starts_with(start))
        };
        ask.envs(environment.variables().filter(|(name, _)| name.to_str().is_some_and(is_setting)));
        kill_with_parent(&mut ask, None);
        let answer = String::from_utf8(ask.output().ok()?.stdout).ok()?;
        Executable::find(answer.trim_end(), environment)
    }
}

/// The program and the one option that a `#!` line names.
fn interpreter(script: &Path, environment: &Environment) -> Option<(GrantPath, Option<PathBuf>)> {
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
    let file = if name == "python3" {
        Executable::of_python(environment)?.file
    } else {
        environment.find_program(name, Path::new(""))?
    };
    Some((file, option))
}

/// The program, and the libraries beside its `bin`, unless those would be the project's own.
fn installation(GrantPath { written, resolved, .. }: &GrantPath, environment: &Environment) -> Vec<PathBuf> {
    const SETTINGS: &str = "pyvenv.cfg";
    let working_dir = environment.path("");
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
