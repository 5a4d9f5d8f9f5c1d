//! Which project a folder belongs to. Only its place decides, and nothing that a repository holds.

mod git;
mod worktree;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use self::worktree::{Worktree, main_checkout, worktree_entry};
use crate::error::{Error, Result, failed};
use crate::store::{Stores, WORKTREES};

#[derive(Clone, Debug)]
pub struct Project {
    /// What the store is kept for. Worktrees have their main checkout's.
    pub root: PathBuf,
    /// The top of the checkout that we are in.
    pub checkout: PathBuf,
    pub working_dir: PathBuf,
    /// If the checkout is a linked worktree or lies in one.
    worktree: Option<Worktree>,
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
            main_checkout(&checkout).map_or((checkout.clone(), None), |(root, found)| (root, Some(found)));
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
        let is_mains = self
            .checkout
            .join(file)
            .canonicalize()
            .is_ok_and(|path| path.starts_with(&self.root) && !path.starts_with(&self.checkout));
        Some(format!("{WORKTREES}{}/{file}", self.worktree.as_ref().filter(|_| !is_mains)?.label()))
    }

    /// Before a worktree first stores a value of its own.
    pub(crate) fn identify_worktree(&mut self) -> Result<()> {
        self.worktree.as_mut().map_or(Ok(()), Worktree::ensure_id)
    }

    /// The file that a link leads to, if that is in the project. Otherwise the file itself.
    pub(crate) fn link_target(&self, file: &str) -> String {
        let target =
            self.checkout.join(file).canonicalize().ok().and_then(|path| {
                Some(path.strip_prefix(&self.checkout).ok()?.to_string_lossy().into_owned())
            });
        target.filter(|target| !target.starts_with(WORKTREES)).unwrap_or_else(|| file.to_owned())
    }

    /// A bare repository has only worktrees.
    pub(crate) fn has_main_checkout(&self) -> bool {
        self.root.join(".git").exists()
    }

    /// Whether the path is in this checkout or the main one, by its name or by where it leads.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let folder = path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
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

    /// How to name one of the checkout's files from the working directory.
    pub(crate) fn path_from_here(&self, file: &str) -> String {
        let path = self.checkout.join(file);
        let mut ways = self.working_dir.ancestors().enumerate();
        ways.find_map(|(ups, folder)| {
            Some("../".repeat(ups) + &path.strip_prefix(folder).ok()?.to_string_lossy())
        })
        .unwrap_or_else(|| file.to_owned())
    }

    /// The usual files that lie beneath one, and that its references can reach.
    pub(crate) fn files_beneath(&self, file: &str) -> Vec<String> {
        let mut files = self.usual_files(self.checkout.join(file).parent().unwrap_or(&self.checkout));
        files.truncate(files.iter().position(|usual| usual == file).unwrap_or(files.len().saturating_sub(1)));
        files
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
}
