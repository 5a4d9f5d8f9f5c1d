//! Keeping a stored value in step with the names that it was expanded from.

use std::env;

use super::Editor;
use crate::dotenv::{Assignment, Reference};
use crate::note::Note;
use crate::store::{Contents, Entry, file_of};

impl Editor {
    /// Expands again each stored line that refers to a name which has changed since `before`. One that did not give
    /// its stored value even then is left alone, with a note.
    pub(super) fn refresh_references(&mut self, before: &Contents) {
        /// Of references to references.
        const DEEPEST: usize = 16;
        let mut lines = Vec::new();
        for (key, entries) in &before.files {
            let is_untouched = |&(name, entry): &(&String, &Entry)| {
                self.contents.files.get(key).and_then(|entries| entries.get(name)) == Some(entry)
            };
            let found = entries
                .iter()
                .filter(is_untouched)
                .filter_map(|(_, entry)| Some((key, entry, entry.assignment()?)));
            lines.extend(found.filter(|(_, _, line)| line.references().next().is_some()));
        }
        let mut refreshed = Vec::new();
        for _ in 0..DEEPEST {
            let mut is_settled = true;
            for (key, old, line) in &lines {
                let value = self
                    .expand(&self.contents, key, line)
                    .filter(|_| self.expand(before, key, line) == old.value);
                let entry = &mut self.contents.files[*key][&line.name];
                if value.is_some() && value != entry.value {
                    *entry = (*old).clone();
                    entry.set(value.as_deref());
                    refreshed.push((*key, &line.name));
                    is_settled = false;
                }
            }
            if is_settled {
                break;
            }
        }
        let mut names = Vec::new();
        for (key, _, line) in &lines {
            let has_changed = |&name: &&str| {
                self.referent(before, key, name)
                    .is_some_and(|old| Some(old) != self.referent(&self.contents, key, name))
            };
            if refreshed.contains(&(key, &line.name)) {
                names.push(line.name.clone());
            } else if let Some(source) = line.references().find(has_changed) {
                self.notes.push(Note::Stale(line.name.clone(), source.to_owned()));
            }
        }
        self.notes.extend((!names.is_empty()).then_some(Note::Refreshed(names)));
    }

    fn expand(&self, contents: &Contents, key: &str, line: &Assignment) -> Option<String> {
        let value = line.value(|reference| match reference {
            Reference::Bare(name) | Reference::Braced(name) if name == line.name => {
                Err("it refers to itself")
            }
            Reference::Bare(name) | Reference::Braced(name)
                if let Some(found) = self.referent(contents, key, name) =>
            {
                found.map(|value| Some(value.to_owned())).ok_or("a command gives it")
            }
            Reference::Braced(name) => Ok(env::var(name).ok()),
            Reference::Bare(_) => Ok(None),
        });
        value.ok()
    }

    /// The stored value that a name has for a line of the file `key`. The inner `None` is a command's.
    fn referent<'c>(&self, contents: &'c Contents, key: &str, name: &str) -> Option<Option<&'c str>> {
        let beneath = self.project.files_beneath(file_of(key));
        let mut files = [key, file_of(key)].into_iter().chain(beneath.iter().rev().map(String::as_str));
        let entry =
            files.find_map(|file| contents.files.get(file)?.get(name).filter(|entry| entry.is_set()))?;
        Some(entry.value.as_deref())
    }
}
