//! Lists of file names, matched wherever they are and in any case.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

/// By the last part of each entry: its whole path, and whether it is a folder. A run builds several such
/// lists as it starts, so none is compiled.
pub struct Names(HashMap<&'static str, Vec<(&'static str, bool)>>);

impl Names {
    /// The entries are in lower case. One that ends in `/` is a folder with all in it, and `*.x` is an extension.
    pub fn new(list: &'static str) -> Names {
        let mut names: HashMap<_, Vec<_>> = HashMap::default();
        for entry in list.split_whitespace() {
            let path = entry.trim_end_matches('/');
            names.entry(last_name(path)).or_default().push((path, entry.ends_with('/')));
        }
        Names(names)
    }

    pub fn has(&self, folded: &Path) -> bool {
        let path = folded.to_str().unwrap_or_default();
        let name = last_name(path);
        let has_extension = |at: usize| self.0.contains_key(format!("*{}", &name[at..]).as_str());
        self.ending(path).next().is_some()
            || name.rfind('.').is_some_and(has_extension)
            || folded.parent().is_some_and(|parent| self.has_folder(parent))
    }

    /// Whether it is one of the folders, or lies in one.
    pub fn has_folder(&self, folded: &Path) -> bool {
        folded
            .ancestors()
            .filter_map(Path::to_str)
            .any(|folder| self.ending(folder).any(|is_folder| is_folder))
    }

    /// For each entry that the path ends with, whether that is a folder.
    fn ending(&self, path: &str) -> impl Iterator<Item = bool> {
        let entries = self.0.get(last_name(path)).into_iter().flatten();
        entries.filter(move |(entry, _)| Path::new(path).ends_with(entry)).map(|&(_, is_folder)| is_folder)
    }
}

fn last_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

/// As a file system that ignores case compares it.
pub fn fold(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_uppercase().to_lowercase() }.into()
}
