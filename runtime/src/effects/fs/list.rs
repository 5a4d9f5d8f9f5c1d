//! What is at a path, and the names in a folder.

use std::path::{Path, PathBuf};

use cap_std::fs::Metadata;

use super::failure;
use super::judge::{Intent, permit};
use crate::host::Host;
use crate::stop::{Answer, Trouble, quoted};

pub fn exists(host: &mut Host, path: &str) -> Answer<bool> {
    Ok(metadata(host, path, Intent::Probe)?.is_some())
}

pub fn is_dir(host: &mut Host, path: &str) -> Answer<bool> {
    Ok(metadata(host, path, Intent::Kind)?.is_some_and(|metadata| metadata.is_dir()))
}

pub fn is_link(host: &mut Host, path: &str) -> Answer<bool> {
    Ok(metadata(host, path, Intent::OwnKind)?.is_some_and(|metadata| metadata.is_symlink()))
}

fn metadata(host: &mut Host, path: &str, intent: Intent) -> Answer<Option<Metadata>> {
    match permit(host, [(path, intent)]) {
        Ok([place]) => Ok(place.metadata().ok()),
        Err(Trouble::Failure(_)) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

pub fn names(host: &mut Host, path: &str) -> Answer<Vec<String>> {
    let [place] = permit(host, [(path, Intent::List)])?;
    let mut listing = Listing::default();
    for entry in place.folder().and_then(|folder| folder.entries()).map_err(failure("list", path))? {
        match entry.map_err(failure("list", path))?.file_name().into_string() {
            Ok(name) if host.files.is_removed(&place.resolved.path.join(&name)) => {}
            Ok(name) => listing.add(host, name)?,
            Err(name) => listing.pass_over(host, Path::new(path).join(name), NOT_TEXT)?,
        }
    }
    listing.finish(host, "list_dir")
}

pub const NOT_TEXT: &str = "its name is not UTF-8";

/// What a listing has found, and what it has had to leave out.
#[derive(Default)]
pub struct Listing {
    paths: Vec<String>,
    bytes: usize,
    passed_over: Vec<(PathBuf, String)>,
}

impl Listing {
    pub fn add(&mut self, host: &Host, path: String) -> Answer<()> {
        self.bytes += path.len() + size_of::<String>();
        host.allowance.fits(self.bytes)?;
        self.paths.push(path);
        Ok(())
    }

    pub fn pass_over(&mut self, host: &Host, path: PathBuf, why: &str) -> Answer<()> {
        self.bytes += path.as_os_str().len() + why.len() + size_of::<(PathBuf, String)>();
        host.allowance.fits(self.bytes)?;
        self.passed_over.push((path, why.to_owned()));
        Ok(())
    }

    /// Sorts it, and tells the operator of each omission once in a run.
    pub fn finish(mut self, host: &mut Host, builtin: &str) -> Answer<Vec<String>> {
        const MOST_SHOWN: usize = 10;
        self.passed_over.retain(|(path, _)| host.files.passed_over.insert(path.clone()));
        self.passed_over.sort_unstable();
        if !self.passed_over.is_empty() {
            let described =
                |(path, why): &(PathBuf, String)| format!("{} ({why})", quoted(&path.to_string_lossy()));
            let mut shown: Vec<_> = self.passed_over.iter().take(MOST_SHOWN).map(described).collect();
            let more = self.passed_over.len() - shown.len();
            shown.extend((more > 0).then(|| format!("and {more} more")));
            host.note(&format!("`{builtin}` passed over {}", shown.join(", ")))?;
        }
        self.paths.sort_unstable();
        Ok(self.paths)
    }
}
