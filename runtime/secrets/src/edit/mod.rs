//! Changing an env file and the store together.
//!
//! A value is always durably in its new place before it leaves the old one, so a crash at any
//! point leaves it in at least one, and running the command again finishes the job.

mod comments;
mod import;
mod references;
mod restore;

use std::fs::File;
use std::path::Path;

use indexmap::IndexMap;

use crate::dotenv::{self, Assignment};
use crate::error::{Error, Result};
use crate::layers::{self, Layers, Source, Variable};
use crate::log::Access;
use crate::note::Note;
use crate::project::Project;
use crate::provider::Provider;
use crate::secrets::not_stored;
use crate::silhouette::{EnvFile, Marker, Optional};
use crate::store::{Contents, Entry, Stores, WORKTREES};

/// One env file and the store, with other writers locked out.
pub struct Editor {
    project: Project,
    stores: Stores,
    contents: Contents,
    /// The file's path from the top of the checkout.
    name: String,
    /// Its name in the store, which differs if a worktree keeps it to itself.
    key: String,
    file: EnvFile,
    notes: Vec<Note>,
    _lock: File,
}

/// What a command did.
pub struct Change {
    pub file: String,
    pub names: Vec<String>,
    /// Whether git holds, or could be given, the plain text.
    pub is_exposed_to_git: bool,
    pub notes: Vec<Note>,
}

/// What `add` stores.
pub enum Addition {
    Value(String),
    From(Provider),
}

impl Editor {
    /// Without a `file`: the one that gives `name` its value here, or else the nearest `.env`.
    pub fn open(project: Project, file: Option<&Path>, name: Option<&str>) -> Result<Editor> {
        if name.is_some_and(|name| !dotenv::is_name(name)) {
            return Err(Error::BadName);
        }
        let stores = Stores::locate()?;
        let _lock = stores.lock()?;
        let contents = stores.load(&project)?.unwrap_or_else(|| Contents::empty(&project));
        let file_name =
            file.map_or_else(|| Ok(default_file(&project, &contents, name)), |file| project.name_of(file))?;
        let file_name = project.link_target(&file_name);
        let file = EnvFile::read(&project.checkout.join(&file_name))?;
        // A stored name is changed where it is, for every checkout that shares it.
        let entries = layers::entries(&project, &contents, &file_name, &file);
        let stored = name.and_then(|name| Some(entries.get(name)?.key.to_owned()));
        let is_own = layers::is_worktrees_own(&project, &contents, &file_name, &file)
            && !name.is_some_and(|name| file.marked().contains(name));
        let key = stored.clone().unwrap_or_else(|| file_name.clone());
        let mut editor =
            Editor { project, stores, contents, name: file_name, key, file, notes: Vec::new(), _lock };
        if stored.is_none() && is_own {
            editor.use_own_key()?;
        }
        Ok(editor)
    }

    fn use_own_key(&mut self) -> Result<()> {
        self.project.identify_worktree()?;
        self.key = self.project.own_name(&self.name).unwrap_or_else(|| self.name.clone());
        Ok(())
    }

    /// Sets a value, new or not.
    pub fn add(mut self, name: &str, addition: Addition) -> Result<Change> {
        self.check_addable(name)?;
        if self.key.starts_with(WORKTREES) && self.project.own_name(&self.name).as_ref() != Some(&self.key) {
            self.key = self.name.clone();
        }
        let before = self.contents.clone();
        match addition {
            Addition::Value(value) => {
                let entry = self.entry_mut(name);
                let mut line = Assignment::importable(name, &value);
                if let Some(old) = entry.lines.pop().and_then(|old| dotenv::assignment(&old).ok()) {
                    line =
                        if entry.value.as_ref() == Some(&value) { old } else { line.with_comment_of(&old) };
                }
                entry.lines.push(line.written);
                entry.set(Some(&value));
            }
            Addition::From(provider) => {
                let entry = self.entry_mut(name);
                entry.set(None);
                entry.from = Some(provider);
            }
        }
        self.refresh_references(&before);
        self.note_settings(&[name.to_owned()]);
        if !self.file.marked().contains(name) {
            self.file.lines.push(Marker::Value.line(name));
        }
        self.save("add", name)
    }

    /// For finding mistakes before a person is asked for the value.
    pub fn check_addable(&self, name: &str) -> Result<()> {
        if dotenv::looks_like_key(name) && !self.file.marked().contains(name) {
            return Err(Error::BadName);
        }
        match self.file.assignments().any(|assignment| assignment.name == name) {
            true => Err(Error::InPlainText(name.to_owned(), self.name.clone())),
            false => Ok(()),
        }
    }

    /// Overrules how a value looks.
    pub fn mark(mut self, name: &str, is_secret: bool) -> Result<Change> {
        match self.entry(name).filter(|entry| entry.is_set()) {
            None => return Err(self.not_stored(name)),
            Some(entry) if entry.from.is_some() && !is_secret => {
                return Err(Error::FromCommand(name.to_owned()));
            }
            Some(_) => self.contents.files[&self.key][name].secret = Some(is_secret),
        }
        self.save(if is_secret { "secret" } else { "setting" }, name)
    }

    pub fn remove(mut self, name: &str) -> Result<Change> {
        let lines = self.file.lines.len();
        self.file.lines.retain(|line| Marker::of(line).is_none_or(|(_, marked)| marked != name));
        if self.entry(name).is_none() && self.file.lines.len() == lines {
            return Err(self.not_stored(name));
        }
        self.log("rm", &[name.to_owned()], false)?;
        self.save_file(false)?;
        self.drop_entry(name)?;
        Ok(self.change(vec![name.to_owned()]))
    }

    fn save(mut self, action: &str, name: &str) -> Result<Change> {
        self.log(action, &[name.to_owned()], action == "setting")?;
        self.stores.save(&self.contents)?;
        self.save_file(false)?;
        Ok(self.change(vec![name.to_owned()]))
    }

    fn save_file(&mut self, has_gained_value: bool) -> Result<()> {
        self.file.optional = self.optional_names();
        self.file.save(has_gained_value)
    }

    /// For the header. Of a value that is not at hand it repeats what the header said, and `None` is for when that
    /// said nothing: a guess must not be committed.
    fn optional_names(&self) -> Option<Optional> {
        let entries = layers::entries(&self.project, &self.contents, &self.name, &self.file);
        let mut optional = Optional::default();
        for name in self.file.markers() {
            let (is_empty, is_setting) =
                match entries.get(name).map(|stored| stored.entry).filter(|entry| entry.is_set()) {
                    Some(entry) => (entry.value.as_deref() == Some(""), !entry.is_secret(name)),
                    None => self
                        .file
                        .optional
                        .as_ref()
                        .map(|said| (said.empty.contains(name), said.settings.contains(name)))?,
                };
            if is_empty {
                optional.empty.insert(name.to_owned());
            } else if is_setting {
                optional.settings.insert(name.to_owned());
            }
        }
        Some(optional)
    }

    fn note_settings(&mut self, names: &[String]) {
        let is_shown = |name: &&String| {
            self.entry(name).is_some_and(|entry| {
                !entry.is_secret(name) && entry.value.as_ref().is_some_and(|value| !value.is_empty())
            })
        };
        let shown: Vec<_> = names.iter().filter(is_shown).cloned().collect();
        self.notes.extend((!shown.is_empty()).then_some(Note::Unmasked(shown)));
    }

    fn change(self, names: Vec<String>) -> Change {
        Change { file: self.name, names, is_exposed_to_git: false, notes: self.notes }
    }

    fn entry_mut(&mut self, name: &str) -> &mut Entry {
        self.contents.files.entry(self.key.clone()).or_default().entry(name.to_owned()).or_default()
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.contents.files.get(&self.key)?.get(name)
    }

    fn not_stored(&self, name: &str) -> Error {
        not_stored(&self.contents, std::slice::from_ref(&self.name), name)
    }

    /// What the file has in plain text: all names, or one. References can reach the files that would lie beneath it.
    fn plain_variables(&self, only: Option<&str>) -> Result<IndexMap<String, Variable>> {
        let mut beneath = self.project.files_beneath(&self.name);
        // A file with no reference does not depend on the others being sound.
        beneath.retain(|file| {
            self.project.link_target(file) != self.name
                && self.file.assignments().any(|found| found.written.contains('$'))
        });
        let mut variables =
            Layers::read(&self.project, &self.contents, &beneath, true)?.variables_of(&self.name, &self.file);
        variables.retain(|name, found| {
            matches!(found.source, Source::Plain(_) | Source::Unreadable(..))
                && only.is_none_or(|only| only == name)
        });
        Ok(variables)
    }

    fn drop_entry(&mut self, name: &str) -> Result<()> {
        if self.contents.files.get_mut(&self.key).and_then(|entries| entries.shift_remove(name)).is_none() {
            return Ok(());
        }
        self.contents.files.retain(|_, entries| !entries.is_empty());
        self.stores.save(&self.contents)
    }

    fn log(&self, action: &str, names: &[String], reveal: bool) -> Result<()> {
        Access { reveal, ..Access::now(action, names.to_vec()) }.record(&self.stores, &self.project)
    }
}

impl Entry {
    fn written(&mut self, marker: Marker) -> &mut Vec<String> {
        match marker {
            Marker::Value => &mut self.lines,
            Marker::Comment => &mut self.comments,
        }
    }
}

fn default_file(project: &Project, contents: &Contents, name: Option<&str>) -> String {
    let has_name = |file: &String| {
        let name = name.unwrap_or_default();
        EnvFile::view(&project.checkout.join(file)).is_ok_and(|found| {
            layers::entries(project, contents, file, &found).contains_key(name)
                || found.marked().contains(name)
                || found.assignments().any(|found| found.name == name)
        })
    };
    let giving = name.and_then(|_| project.usual_files(&project.working_dir).into_iter().rfind(has_name));
    giving.unwrap_or_else(|| project.nearest_file(|file| contents.files.contains_key(file)))
}
