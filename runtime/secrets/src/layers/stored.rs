//! Which stored entries an env file has in this checkout, given links and worktrees.

use indexmap::IndexMap;

use crate::project::Project;
use crate::silhouette::EnvFile;
use crate::store::{Contents, Entry, WORKTREES, file_of};

#[derive(Clone, Copy)]
pub struct Stored<'c> {
    /// The file's name in the store.
    pub key: &'c str,
    pub entry: &'c Entry,
    /// Whether it is another worktree's, and a third has a different one.
    pub is_contested: bool,
}

pub fn entries<'c>(
    project: &Project,
    contents: &'c Contents,
    name: &str,
    file: &EnvFile,
) -> IndexMap<&'c str, Stored<'c>> {
    let (target, marked) = (project.link_target(name), file.marked());
    let (own, is_own) = (project.own_name(&target), is_worktrees_own(project, contents, &target, file));
    let in_file = |key: &str| {
        let entries = contents.files.get_key_value(key).into_iter();
        entries.flat_map(|(key, entries)| {
            entries
                .iter()
                .map(move |(name, entry)| (name.as_str(), Stored { key, entry, is_contested: false }))
        })
    };
    // Earlier releases stored a linked file under the link's name.
    let links = contents.files.keys().filter(|&key| *key != target && project.link_target(key) == target);
    let shared = links.chain([&target]).flat_map(|key| in_file(key));
    let mut found: IndexMap<_, _> = shared.filter(|(name, _)| !is_own || marked.contains(name)).collect();
    found.extend(own.iter().flat_map(|own| in_file(own)));

    // A marker that was merged from a worktree's branch brings the value that was imported there.
    let worktrees = contents.files.keys().filter(|key| key.starts_with(WORKTREES) && file_of(key) == target);
    let mut merged: IndexMap<&str, Stored> = IndexMap::new();
    for (name, stored) in worktrees.flat_map(|key| in_file(key)) {
        if marked.contains(name)
            && stored.entry.is_set()
            && !found.get(name).is_some_and(|own| own.entry.is_set())
        {
            let is_contested = merged
                .get(name)
                .is_some_and(|other| other.is_contested || other.entry.value != stored.entry.value);
            merged.insert(name, Stored { is_contested, ..stored });
        }
    }
    found.extend(merged);
    found
}

/// Whether a worktree has values of its own for the file, stored or in plain text. It then gets only those of
/// the main checkout's that its silhouette asks for.
pub fn is_worktrees_own(project: &Project, contents: &Contents, name: &str, file: &EnvFile) -> bool {
    let is_plain_text = || file.assignments().next().is_some() && file.markers().next().is_none();
    project.own_name(name).is_some_and(|own| contents.files.contains_key(&own) || is_plain_text())
}
