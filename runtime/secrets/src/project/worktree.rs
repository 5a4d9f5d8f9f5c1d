//! Linked worktrees: whose they are, and how the store tells them apart.

use std::fs;
use std::path::{Path, PathBuf};

use crate::durable::replace_file;
use crate::error::{Result, failed};

/// Git gives a removed worktree's name to the next. This file is in git's folder for it, and goes when it does.
const ID_FILE: &str = "sabline-id";

#[derive(Clone, Debug)]
pub struct Worktree {
    entry: PathBuf,
    /// `None` until it stores a value of its own.
    id: Option<String>,
}

impl Worktree {
    fn at(entry: PathBuf) -> Worktree {
        let id = fs::read_to_string(entry.join(ID_FILE)).ok().map(|id| id.trim().to_owned());
        Worktree { entry, id: id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())) }
    }

    pub fn label(&self) -> String {
        let name = self.entry.file_name().unwrap_or_default().to_string_lossy();
        format!("{name}@{}", self.id.as_deref().unwrap_or_default())
    }

    /// The caller holds the store's lock.
    pub fn ensure_id(&mut self) -> Result<()> {
        *self = Worktree::at(self.entry.clone());
        if self.id.is_none() {
            let (id, path) =
                (format!("{:x}", jiff::Timestamp::now().as_nanosecond()), self.entry.join(ID_FILE));
            replace_file(&path, id.as_bytes()).map_err(failed("write", &path))?;
            self.id = Some(id);
        }
        Ok(())
    }
}

/// The folder that a file names, after a prefix.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    fs::canonicalize(file.parent()?.join(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end()))
        .ok()
}

/// A worktree's `.git` is a file that names a folder inside the main repository. That is believed
/// only if the folder names the worktree in return.
pub fn worktree_entry(checkout: &Path) -> Option<PathBuf> {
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

/// For a linked worktree, or a submodule inside one: the checkout that it is a copy of, and the worktree.
pub fn main_checkout(checkout: &Path) -> Option<(PathBuf, Worktree)> {
    if let Some(entry) = worktree_entry(checkout) {
        let worktrees = entry.parent()?;
        let repository = worktrees.parent()?;
        // A bare repository has no checkout, and its folder could be some project's own.
        let main = if repository.ends_with(".git") {
            repository.parent().map(Path::to_owned)
        } else {
            submodule_checkout(repository)
        };
        return Some((main.unwrap_or_else(|| worktrees.to_owned()), Worktree::at(entry.clone())));
    }
    let repository = follow(&checkout.join(".git"), "gitdir: ")
        .filter(|found| submodule_checkout(found).as_deref() == Some(checkout))?;
    let is_outer = |outer: &&Path| {
        worktree_entry(outer).is_some_and(|entry| repository.starts_with(entry.join("modules")))
    };
    let outer = checkout.ancestors().skip(1).find(is_outer)?;
    let (main, worktree) = main_checkout(outer)?;
    Some((main.join(checkout.strip_prefix(outer).ok()?), worktree))
}
