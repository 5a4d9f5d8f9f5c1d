//! Resolves a path through its links, whether or not the file exists.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

/// As Linux has them.
const MOST_LINKS: usize = 40;
pub const LONGEST_PATH: usize = 4096;

#[derive(Clone)]
pub struct Resolved {
    /// Absolute, with no link and no `..` left in it.
    pub path: PathBuf,
    /// The other names that the file went by: as written, and at each link that led to it.
    pub aliases: Vec<PathBuf>,
    /// What each `..` stepped out of. The system goes that way only if they are all folders.
    pub detours: Vec<PathBuf>,
}

impl Resolved {
    /// For a path that is known to be resolved.
    pub fn of(path: PathBuf) -> Resolved {
        Resolved { path, aliases: Vec::new(), detours: Vec::new() }
    }

    /// An entry of this folder. If it is a link, that is not followed.
    pub fn join(&self, name: &OsStr) -> Resolved {
        Resolved {
            path: self.path.join(name),
            aliases: self.aliases.iter().map(|alias| alias.join(name)).collect(),
            detours: self.detours.clone(),
        }
    }

    /// Its path, and each of its aliases that differs.
    pub fn names(&self) -> impl Iterator<Item = &Path> + Clone {
        self.aliases.iter().filter(|&alias| *alias != self.path).chain([&self.path]).map(PathBuf::as_path)
    }
}

/// `from` is a folder that is already resolved.
pub fn resolve(from: &Path, written: &Path) -> io::Result<Resolved> {
    if written.as_os_str().len() > LONGEST_PATH {
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, "the path is too long"));
    }
    let mut resolved =
        Resolved { path: from.to_owned(), aliases: vec![lexical(from, written)], detours: Vec::new() };
    let mut rest = written.to_owned();
    for _ in 0..=MOST_LINKS {
        let Some((target, after)) = advance(&mut resolved, &rest) else { return Ok(resolved) };
        resolved.aliases.push(lexical(&resolved.path, &after));
        resolved.path.pop();
        rest = target.join(after);
    }
    Err(io::Error::other("it goes through too many links"))
}

/// As [`resolve`], but a link at the end stands for itself.
pub fn resolve_entry(from: &Path, written: &Path) -> io::Result<Resolved> {
    match written.parent().zip(written.file_name()) {
        Some((folder, name)) if !names_folder(written) => Ok(resolve(from, folder)?.join(name)),
        _ => resolve(from, written),
    }
}

/// Whether it ends in `/`, `.` or `..`, as only a folder's path can.
pub fn names_folder(written: &Path) -> bool {
    matches!(
        written.as_os_str().as_encoded_bytes().rsplit(|&byte| byte == b'/').next(),
        Some(b"" | b"." | b"..")
    )
}

/// Moves `path` along `rest` as far as the first link, and gives that link's target and what follows it.
fn advance(Resolved { path, detours, .. }: &mut Resolved, rest: &Path) -> Option<(PathBuf, PathBuf)> {
    let mut components = rest.components();
    while let Some(component) = components.next() {
        detours.extend((component == Component::ParentDir).then(|| path.clone()));
        step(path, component);
        if matches!(component, Component::Normal(_))
            && let Ok(target) = fs::read_link(&path)
        {
            return Some((target, components.as_path().to_owned()));
        }
    }
    None
}

fn lexical(from: &Path, rest: &Path) -> PathBuf {
    let mut path = from.to_owned();
    rest.components().for_each(|component| step(&mut path, component));
    path
}

fn step(path: &mut PathBuf, component: Component) {
    match component {
        Component::CurDir => {}
        Component::ParentDir => _ = path.pop(),
        Component::Prefix(_) | Component::RootDir | Component::Normal(_) => path.push(component),
    }
}
