//! Which project a folder belongs to. Only its place decides, and nothing that a repository holds.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::UNIX_EPOCH;

use crate::error::{Error, Result, failed};
use crate::store::Stores;

#[derive(Clone, Debug)]
pub struct Project {
    /// What the store is kept for. Worktrees have their main checkout's.
    pub root: PathBuf,
    /// The top of the checkout that we are in.
    pub checkout: PathBuf,
    pub working_dir: PathBuf,
    /// Git's name for the checkout, if it is a linked worktree or lies in one.
    worktree: Option<String>,
}

impl Project {
    /// The enclosing git checkout, or else the working directory itself.
    pub fn current() -> Result<Project> {
        Ok(Project::at(fs::canonicalize(".").map_err(failed("find", Path::new(".")))?))
    }

    fn at(working_dir: PathBuf) -> Project {
        let checkout = working_dir
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(&working_dir)
            .to_owned();
        let (root, worktree) =
            main_checkout(&checkout).map_or((checkout.clone(), None), |(root, name)| (root, Some(name)));
        // A store that was made for a submodule's worktree alone stays its store.
        let alone = worktree_entry(&checkout)
            .and_then(|entry| Some(entry.parent()?.to_owned()))
            .unwrap_or(checkout.clone());
        match worktree.is_some()
            && alone != root
            && Stores::locate().is_ok_and(|stores| stores.path(&alone, "age").exists())
        {
            true => Project { root: alone, checkout, working_dir, worktree: None },
            false => Project { root, checkout, working_dir, worktree },
        }
    }

    /// The name in the store of a file that this worktree keeps to itself.
    pub(crate) fn own_name(&self, file: &str) -> Option<String> {
        Some(format!(".git/worktrees/{}/{file}", self.worktree.as_ref()?))
    }

    /// A bare repository has only worktrees.
    pub(crate) fn has_main_checkout(&self) -> bool {
        self.root.join(".git").exists()
    }

    /// Whether the path is in this checkout or the main one, by its name or by where it leads.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        [folder, path.canonicalize().ok()]
            .iter()
            .flatten()
            .any(|path| path.starts_with(&self.root) || path.starts_with(&self.checkout))
    }

    /// From the top of the checkout down to a folder, each `.env` and then its `.env.local`.
    pub(crate) fn usual_files(&self, folder: &Path) -> Vec<String> {
        let folders = folder.ancestors().map_while(|folder| folder.strip_prefix(&self.checkout).ok());
        let mut files: Vec<_> = folders
            .flat_map(|folder| {
                [".env.local", ".env"].map(|name| folder.join(name).to_string_lossy().into_owned())
            })
            .collect();
        files.reverse();
        files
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

/// The folder that a file names, after a prefix.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    fs::canonicalize(file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end()))
        .ok()
}

/// A worktree's `.git` is a file that names a folder inside the main repository. That is believed
/// only if the folder names the worktree in return.
fn worktree_entry(checkout: &Path) -> Option<PathBuf> {
    let pointer = checkout.join(".git");
    let entry = follow(&pointer, "gitdir: ")?;
    (entry.parent()?.ends_with("worktrees") && follow(&entry.join("gitdir"), "") == Some(pointer))
        .then_some(entry)
}

/// The checkout of a submodule's repository, believed on the same terms.
fn submodule_checkout(repository: &Path) -> Option<PathBuf> {
    let settings = fs::read_to_string(repository.join("config")).ok()?;
    let path = settings.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
    let checkout = fs::canonicalize(repository.join(path.trim_matches('"'))).ok()?;
    (follow(&checkout.join(".git"), "gitdir: ")? == repository).then_some(checkout)
}

/// For a linked worktree, or a submodule inside one: the checkout that it is a copy of, and the worktree's name.
fn main_checkout(checkout: &Path) -> Option<(PathBuf, String)> {
    if let Some(entry) = worktree_entry(checkout) {
        let (worktrees, name) = (entry.parent()?, entry.file_name()?.to_string_lossy().into_owned());
        let repository = worktrees.parent()?;
        // A bare repository has no checkout, and its folder could be some project's own.
        let main = if repository.ends_with(".git") {
            repository.parent().map(Path::to_owned)
        } else {
            submodule_checkout(repository)
        };
        return Some((main.unwrap_or_else(|| worktrees.to_owned()), name));
    }
    let repository = follow(&checkout.join(".git"), "gitdir: ")
        .filter(|found| submodule_checkout(found).as_deref() == Some(checkout))?;
    let is_outer = |outer: &&Path| {
        worktree_entry(outer).is_some_and(|entry| repository.starts_with(entry.join("modules")))
    };
    let outer = checkout.ancestors().skip(1).find(is_outer)?;
    let (main, name) = main_checkout(outer)?;
    Some((main.join(checkout.strip_prefix(outer).ok()?), name))
}
