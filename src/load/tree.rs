//! Finds the scripts beneath a folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use walkdir::{DirEntry, WalkDir};

/// Every `.vel` file that git does not ignore, sorted.
pub fn scripts(folder: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
    let ignored = ignored_by_git(folder);
    let is_wanted = |entry: &DirEntry| entry.file_name() != ".git" && !ignored.contains(entry.path());
    let mut scripts = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|ending| ending == "vel") && !path.is_dir() {
            scripts.push(path.strip_prefix(".").unwrap_or(&path).to_owned());
        }
    }
    Ok(scripts)
}

/// git is asked because a file that it tracks is not ignored, whatever `.gitignore` says.
fn ignored_by_git(folder: &Path) -> HashSet<PathBuf> {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ]);
    let listed =
        git.current_dir(folder).stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
    let paths = listed.split(|&byte| byte == 0).map(|path| folder.join(OsStr::from_bytes(path)));
    // The folder itself was asked for by name, even if git ignores it.
    paths.filter(|path| path != folder).collect()
}
