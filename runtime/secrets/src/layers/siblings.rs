//! Env files such as `.env.test` that do not count, though an app may load them by itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::{Layers, Source};
use crate::note::Note;
use crate::silhouette::EnvFile;

/// No loader reads a file with one of these in its name.
const NEVER_LOADED: [&str; 11] =
    ["example", "sample", "template", "dist", "list", "schema", "bak", "backup", "old", "orig", "swp"];

impl Layers<'_> {
    /// An injected variable beats the app's loader, so such a file's own value for it would be lost.
    pub fn shadowed(&self, files: &[String], is_injected: impl Fn(&str) -> bool) -> Option<Note> {
        let counted: Vec<_> = files.iter().map(|file| self.project.link_target(file)).collect();
        let (mut shadowed, mut names) = (Vec::new(), BTreeSet::new());
        for sibling in
            self.siblings(files).into_iter().filter(|file| !counted.contains(&self.project.link_target(file)))
        {
            let Ok(file) = EnvFile::view(&self.project.checkout.join(&sibling)) else { continue };
            let mut own = self.variables_of(&sibling, &file);
            own.retain(|name, own| {
                let differs =
                    |given: &Source| given.value().ok().flatten() != own.source.value().ok().flatten();
                is_injected(name) && self.variables.get(name).is_some_and(|given| differs(&given.source))
            });
            shadowed.extend((!own.is_empty()).then_some(sibling));
            names.extend(own.into_keys());
        }
        let gives = |file: &&String| self.variables.values().any(|found| found.file == **file);
        let chosen = files.iter().filter(gives).chain([shadowed.first()?]);
        let options: Vec<_> =
            chosen.map(|file| format!("--file {}", self.project.path_from_here(file))).collect();
        Some(Note::Shadowed(shadowed, names.into_iter().collect(), options.join(" ")))
    }

    fn siblings(&self, files: &[String]) -> BTreeSet<String> {
        let folders: BTreeSet<_> = files.iter().filter_map(|file| Path::new(file).parent()).collect();
        let in_folder = |folder: &Path| -> Vec<_> {
            let entries = fs::read_dir(self.project.checkout.join(folder)).into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            let is_loaded = |name: &String| {
                name.starts_with(".env.") && !name.split('.').any(|part| NEVER_LOADED.contains(&part))
            };
            names.filter(is_loaded).map(|name| folder.join(name).to_string_lossy().into_owned()).collect()
        };
        folders.into_iter().flat_map(in_folder).collect()
    }
}
