//! Says what is at a path, and lists a folder.

use std::path::{Path, PathBuf};

use cap_std::fs::Metadata;

use super::{Files, failure};
use crate::judge::Intent;
use crate::ledger::Call;
use sabline_abi::host::{HostError, HostResult, MemoryAccount};
use sabline_abi::quoted;

impl Files {
    pub fn exists(&mut self, call: &Call, path: &str) -> HostResult<bool> {
        Ok(self.metadata(call, path, Intent::Exists)?.is_some())
    }

    pub fn is_dir(&mut self, call: &Call, path: &str) -> HostResult<bool> {
        Ok(self.metadata(call, path, Intent::IsDir)?.is_some_and(|metadata| metadata.is_dir()))
    }

    pub fn is_link(&mut self, call: &Call, path: &str) -> HostResult<bool> {
        Ok(self.metadata(call, path, Intent::IsLink)?.is_some_and(|metadata| metadata.is_symlink()))
    }

    fn metadata(&mut self, call: &Call, path: &str, intent: Intent) -> HostResult<Option<Metadata>> {
        match self.permit(call, [(path, intent)]) {
            Ok([place]) => Ok(place.metadata().ok()),
            Err(HostError::Failure(_)) => Ok(None),
            Err(refusal) => Err(refusal),
        }
    }

    pub fn list_dir(&mut self, call: &Call, path: &str) -> HostResult<Vec<String>> {
        let [place] = self.permit(call, [(path, Intent::List)])?;
        let mut listing = Listing::new(&self.limits.memory);
        for entry in place.folder().and_then(|folder| folder.entries()).map_err(failure("list", path))? {
            match entry.map_err(failure("list", path))?.file_name().into_string() {
                Ok(name) if self.removals.is_removed(&place.resolved.path.join(&name)) => {}
                Ok(name) => listing.add(name)?,
                Err(name) => listing.pass_over(Path::new(path).join(name), NOT_TEXT)?,
            }
        }
        listing.finish(self, "list_dir")
    }
}

pub const NOT_TEXT: &str = "its name is not UTF-8";

/// What a listing has found, and what it has had to leave out.
pub struct Listing {
    memory: MemoryAccount,
    paths: Vec<String>,
    bytes: usize,
    passed_over: Vec<(PathBuf, String)>,
}

impl Listing {
    pub fn new(memory: &MemoryAccount) -> Listing {
        Listing { memory: memory.clone(), paths: Vec::new(), bytes: 0, passed_over: Vec::new() }
    }

    pub fn add(&mut self, path: String) -> HostResult<()> {
        self.bytes += path.len() + size_of::<String>();
        self.memory.fits(self.bytes)?;
        self.paths.push(path);
        Ok(())
    }

    pub fn pass_over(&mut self, path: PathBuf, why: &str) -> HostResult<()> {
        self.bytes += path.as_os_str().len() + why.len() + size_of::<(PathBuf, String)>();
        self.memory.fits(self.bytes)?;
        self.passed_over.push((path, why.to_owned()));
        Ok(())
    }

    /// Sorts it, and tells the operator of each omission once in a run.
    pub fn finish(mut self, files: &mut Files, builtin: &str) -> HostResult<Vec<String>> {
        const MOST_SHOWN: usize = 10;
        self.passed_over.retain(|(path, _)| files.passed_over.insert(path.clone()));
        self.passed_over.sort_unstable();
        if !self.passed_over.is_empty() {
            let described =
                |(path, why): &(PathBuf, String)| format!("{} ({why})", quoted(&path.to_string_lossy()));
            let mut shown: Vec<_> = self.passed_over.iter().take(MOST_SHOWN).map(described).collect();
            let more = self.passed_over.len() - shown.len();
            shown.extend((more > 0).then(|| format!("and {more} more")));
            files.notes.write(format!("`{builtin}` passed over {}", shown.join(", ")))?;
        }
        self.paths.sort_unstable();
        Ok(self.paths)
    }
}
