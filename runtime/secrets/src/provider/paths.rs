//! Keeping the project's own files out of a command that gives a value.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::project::Project;

/// The first path into the project that the arguments name. Any program may run its arguments, as `timeout` does, or
/// read them as a script, so each is also cut wherever a shell would cut it.
pub fn path_inside(project: &Project, args: &[String]) -> Option<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let (search_path, mut folders, mut previous) = (path_outside(project), vec![home.clone()], String::new());
    for word in args.iter().flat_map(|arg| words(arg)) {
        let from_home = ["~", "$HOME", "${HOME}"].iter().find_map(|start| word.strip_prefix(start));
        let path = from_home.map_or(PathBuf::from(&word), |rest| home.join(rest.trim_start_matches('/')));
        // An item in a vault is often called what the project's folder is.
        let is_folder_meant = word.contains('/') || from_home.is_some() || takes_folder(&previous);
        let is_meant =
            |found: &PathBuf| path.is_absolute() || found.is_file() || found.is_dir() && is_folder_meant;
        let mut named: Vec<_> = folders.iter().map(|folder| folder.join(&path)).filter(is_meant).collect();
        named.extend(which::which_in(&word, Some(&search_path), &home));
        if let Some(inside) = named.iter().find(|path| project.holds(path)) {
            return Some(inside.clone());
        }
        if takes_folder(&previous) {
            folders.extend(named.into_iter().rfind(|path| path.is_dir()));
        }
        previous = word;
    }
    None
}

fn takes_folder(word: &str) -> bool {
    ["cd", "pushd", "-C"].contains(&word)
        || word.starts_with("--") && ["dir", "cwd", "prefix", "path"].iter().any(|part| word.contains(part))
}

fn words(arg: &str) -> Vec<String> {
    let is_break = |c: char| c.is_whitespace() || "|&;<>()'\"`=,:".contains(c);
    let mut words: Vec<_> = arg.split(is_break).map(str::to_owned).collect();
    if words.len() > 1 {
        // These keep a path that has a space in it whole.
        words.push(arg.to_owned());
        words.extend(arg.split(['|', '&', ';', '=', '(', ')']).filter_map(shlex::split).flatten());
    }
    // As in `-I/path`.
    words.extend(
        arg.strip_prefix('-')
            .and_then(|rest| rest.get(1..))
            .filter(|rest| rest.starts_with('/'))
            .map(str::to_owned),
    );
    words.retain(|word| !word.is_empty());
    words
}

/// The program may start others by name, and `npm run` and the like put the project's own first.
pub fn path_outside(project: &Project) -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_outside = |folder: &PathBuf| Path::is_absolute(folder) && !project.holds(folder);
    env::join_paths(env::split_paths(&path).filter(is_outside)).unwrap_or_default()
}
