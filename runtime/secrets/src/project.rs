//! Which project a folder belongs to. Only its place decides, and nothing that a repository holds.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::UNIX_EPOCH;

use crate::error::{Error, Result, failed};

#[derive(Clone, Debug)]
pub struct Project {
    /// What the store is kept for. Worktrees have their main checkout's.
    pub root: PathBuf,
    /// The top of the checkout that we are in.
    pub checkout: PathBuf,
    pub working_dir: PathBuf,
}

impl Project {
    /// The enclosing git checkout, or else the working directory itself.
    pub fn current() -> Result<Project> {
        let working_dir = fs::canonicalize(".").map_err(failed("find", Path::new(".")))?;
        let checkout = working_dir
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&working_dir)
            .to_owned();
        Ok(Project {
            root: main_checkout(&checkout).unwrap_or_else(|| checkout.clone()),
            checkout,
            working_dir,
        })
    }

    /// Tells this folder from any other, and survives a rename. An inode alone could be used again.
    pub(crate) fn fingerprint(&self) -> Option<String> {
        let metadata = fs::metadata(&self.root).ok()?;
        Some(format!(
            "{}:{}",
            metadata.ino(),
            metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()
        ))
    }

    /// An env file's path from the top of the checkout, which is its name in the store.
    pub(crate) fn name_of(&self, file: &Path) -> Result<String> {
        let path = self.working_dir.join(file);
        let folder = path.parent().map(fs::canonicalize).transpose().map_err(failed("find", file))?;
        let path = folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name));
        let name = path
            .strip_prefix(&self.checkout)
            .map_err(|_| Error::OutsideProject(file.to_owned(), self.checkout.clone()))?;
        Ok(name.to_string_lossy().into_owned())
    }

    /// The first `.env` from the working directory upwards that exists or is stored, or else the top one.
    pub(crate) fn nearest_file(&self, is_stored: impl Fn(&str) -> bool) -> String {
        let folders =
            self.working_dir.ancestors().map_while(|folder| folder.strip_prefix(&self.checkout).ok());
        let mut files = folders.map(|folder| folder.join(".env").to_string_lossy().into_owned());
        files
            .find(|file| is_stored(file) || self.checkout.join(file).is_file())
            .unwrap_or_else(|| ".env".to_owned())
    }

    /// Whether git holds, or ever held, a version of the file that sets a value.
    pub(crate) fn has_tracked_plaintext(&self, file: &str) -> bool {
        const ASSIGNMENT: &str = "^[^#]*=";
        self.git_finds(
            &["log", "--all", "--reflog", "-1", "--format=%h", "--text", "--no-textconv", "-G", ASSIGNMENT],
            file,
        ) || self.git_finds(&["grep", "--cached", "-l", ASSIGNMENT], file)
    }

    /// Whether `git add` would take the file.
    pub(crate) fn would_commit(&self, file: &str) -> bool {
        self.git_finds(&["ls-files", "--cached", "--others", "--exclude-standard"], file)
    }

    fn git_finds(&self, args: &[&str], file: &str) -> bool {
        let mut git = Command::new("git");
        git.args(["--literal-pathspecs", "-c", "core.fsmonitor=false"])
            .args(args)
            .args(["--", file])
            .current_dir(&self.checkout)
            .stdin(Stdio::null());
        self.checkout.join(".git").exists() && git.output().is_ok_and(|output| !output.stdout.is_empty())
    }
}

/// A worktree's `.git` is a file that names a folder inside the main repository. That is believed
/// only if the folder names the worktree in return.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let follow = |file: &Path, prefix: &str| {
        fs::canonicalize(file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end()))
            .ok()
    };
    let pointer = worktree.join(".git");
    let entry = follow(&pointer, "gitdir: ")?;
    let worktrees = entry.parent().filter(|folder| {
        folder.ends_with("worktrees") && follow(&entry.join("gitdir"), "") == Some(pointer)
    })?;
    let repository = worktrees.parent()?;
    // A bare repository has no checkout, and its folder could be some project's own.
    Some(if repository.ends_with(".git") { repository.parent()? } else { worktrees }.to_owned())
}
