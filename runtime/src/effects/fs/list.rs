//! Finding files.

use std::io;
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use globset::GlobBuilder;
use sabline_abi::grant_text;

use super::failure;
use super::judge::{Intent, permit};
use crate::host::Host;
use crate::paths::{LONGEST_PATH, protected};
use crate::stop::{Answer, Trouble, quoted};

pub fn exists(host: &mut Host, path: &str) -> Answer<bool> {
    Ok(metadata(host, path, Intent::Probe)?.is_some())
}

pub fn is_dir(host: &mut Host, path: &str) -> Answer<bool> {
    Ok(metadata(host, path, Intent::Kind)?.is_some_and(|metadata| metadata.is_dir()))
}

fn metadata(host: &mut Host, path: &str, intent: Intent) -> Answer<Option<cap_std::fs::Metadata>> {
    match permit(host, [(path, intent)]) {
        Ok([place]) => Ok(place.metadata().ok().filter(|_| !path.is_empty())),
        Err(Trouble::Failure(_)) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

pub fn names(host: &mut Host, path: &str) -> Answer<Vec<String>> {
    let [place] = permit(host, [(path, Intent::List)])?;
    let mut found = Found::default();
    for entry in place.folder().and_then(|folder| folder.entries()).map_err(failure("list", path))? {
        found.add(host, entry.and_then(|entry| name_of(&entry)).map_err(failure("list", path))?)?;
    }
    Ok(found.sorted())
}

pub fn walk(host: &mut Host, path: &str) -> Answer<Vec<String>> {
    let [place] = permit(host, [(path, Intent::List)])?;
    let mut walk = Walk { host, found: Found::default(), is_wanted: &|_| true };
    walk.folder(
        &place.folder().map_err(failure("list", path))?,
        &place.resolved,
        Path::new(path),
        usize::MAX,
    )?;
    Ok(walk.found.sorted())
}

pub fn glob(host: &mut Host, pattern: &str) -> Answer<Vec<String>> {
    let root = grant_text::glob_root(pattern);
    let [place] = permit(host, [(root, Intent::List)])?;
    if pattern.len() > LONGEST_PATH {
        return Err(format!("a glob pattern has at most {LONGEST_PATH} bytes").into());
    }
    let rest = pattern[root.len()..].trim_start_matches('/');
    let glob =
        GlobBuilder::new(rest).literal_separator(true).build().and_then(|glob| globset::GlobSet::new([glob]));
    let glob =
        glob.map_err(|error| format!("{} is not a glob pattern: {}", quoted(pattern), error.kind()))?;
    let folder = match place.folder() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        folder => folder.map_err(failure("list", root))?,
    };
    let depth = if rest.contains("**") { usize::MAX } else { rest.matches('/').count() };
    let mut walk = Walk {
        host,
        found: Found::default(),
        is_wanted: &|path| path.strip_prefix(root).is_ok_and(|path| glob.is_match(path)),
    };
    walk.folder(&folder, &place.resolved, Path::new(root), depth)?;
    Ok(walk.found.sorted())
}

fn name_of(entry: &cap_std::fs::DirEntry) -> io::Result<String> {
    entry
        .file_name()
        .into_string()
        .map_err(|name| io::Error::other(format!("the name {name:?} in it is not UTF-8")))
}

#[derive(Default)]
struct Found {
    paths: Vec<String>,
    bytes: usize,
}

impl Found {
    fn add(&mut self, host: &Host, path: String) -> Answer<()> {
        self.bytes += path.len() + size_of::<String>();
        host.allowance.fits(self.bytes)?;
        self.paths.push(path);
        Ok(())
    }

    fn sorted(mut self) -> Vec<String> {
        self.paths.sort_unstable();
        self.paths
    }
}

struct Walk<'a> {
    host: &'a Host,
    found: Found,
    is_wanted: &'a dyn Fn(&Path) -> bool,
}

impl Walk<'_> {
    /// Leaves out what a read would be refused for, so that a script can read all that it gets.
    fn folder(&mut self, folder: &Dir, resolved: &Path, shown: &Path, depth: usize) -> Answer<()> {
        self.host.progress.continue_in_time()?;
        let failed = |error| failure("list", &shown.to_string_lossy())(error);
        for entry in folder.entries().map_err(failed)? {
            let (name, kind) =
                entry.and_then(|entry| Ok((name_of(&entry)?, entry.file_type()?))).map_err(failed)?;
            let [resolved, shown]: [PathBuf; 2] = [resolved, shown].map(|path| path.join(&name));
            if name == ".git" || self.host.files.is_forbidden(&resolved) {
                continue;
            }
            if kind.is_dir() && depth > 0 && !protected::is_among_credentials(&resolved) {
                let inner = if shown.as_os_str().len() > LONGEST_PATH {
                    Err(io::Error::other("it is nested too deeply"))
                } else {
                    folder.open_dir_nofollow(&name)
                };
                self.folder(
                    &inner.map_err(failure("list", &shown.to_string_lossy()))?,
                    &resolved,
                    &shown,
                    depth - 1,
                )?;
            } else if kind.is_file() && (self.is_wanted)(&shown) && !self.host.files.is_secret(&resolved) {
                self.found.add(self.host, shown.to_string_lossy().into_owned())?;
            }
        }
        Ok(())
    }
}
