//! Matches file names against a list, in any folder and any letter case.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

/// A run builds several such lists as it starts, so none is compiled.
#[derive(Default)]
pub struct Names {
    /// The whole entries, by their last parts.
    files: HashMap<&'static str, Vec<&'static str>>,
    folders: HashMap<&'static str, Vec<&'static str>>,
    extensions: HashSet<&'static str>,
}

impl Names {
    /// The entries are in lower case. One that ends in `/` is a folder with all in it, and `*.x` is an extension.
    pub fn new(list: &'static str) -> Names {
        let mut names = Names::default();
        for entry in list.split_whitespace() {
            match (entry.strip_prefix("*."), entry.strip_suffix('/')) {
                (Some(extension), _) => _ = names.extensions.insert(extension),
                (_, Some(folder)) => names.folders.entry(last_name(folder)).or_default().push(folder),
                _ => names.files.entry(last_name(entry)).or_default().push(entry),
            }
        }
        names
    }

    pub fn has(&self, folded: &Path) -> bool {
        let path = folded.to_str().unwrap_or_default().trim_end_matches('/');
        let extension = last_name(path).rsplit_once('.').map(|(_, extension)| extension);
        ends_with_any(path, &self.files)
            || extension.is_some_and(|extension| self.extensions.contains(extension))
            || self.has_folder(folded)
    }

    /// Whether it is one of the folders, or lies in one.
    pub fn has_folder(&self, folded: &Path) -> bool {
        let path = folded.to_str().unwrap_or_default();
        let mut ends = memchr::memchr_iter(b'/', path.as_bytes()).chain([path.len()]);
        !self.folders.is_empty() && ends.any(|end| ends_with_any(&path[..end], &self.folders))
    }
}

fn ends_with_any(path: &str, entries: &HashMap<&str, Vec<&str>>) -> bool {
    entries
        .get(last_name(path))
        .is_some_and(|entries| entries.iter().any(|entry| Path::new(path).ends_with(entry)))
}

fn last_name(path: &str) -> &str {
    memchr::memrchr(b'/', path.as_bytes()).map_or(path, |at| &path[at + 1..])
}

/// As a file system that ignores case compares it.
pub fn fold(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_uppercase().to_lowercase() }.into()
}
