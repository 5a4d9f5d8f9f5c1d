//! Moving values between an env file and the store.
//!
//! A value is always durably in its new place before it leaves the old one, so a crash at any
//! point leaves it in at least one, and running the command again finishes the job.

use std::fs::File;
use std::io;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use crate::classify::{has_random_part, is_choppy, is_secret};
use crate::dotenv::{self, Assignment, Line};
use crate::error::{Error, Result, failed};
use crate::layers::{self, Layers, Source};
use crate::log::Access;
use crate::project::Project;
use crate::provider::Provider;
use crate::redact::{Pieces, Redactor};
use crate::secrets::not_stored;
use crate::silhouette::{EnvFile, Marker};
use crate::store::{Contents, Entry, Stores};

/// Stands for a comment that holds some key which has no name.
const UNNAMED: &str = "COMMENT";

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
    _lock: File,
}

/// What a command did.
pub struct Change {
    pub file: String,
    pub names: Vec<String>,
    /// Whether git holds, or could be given, the plain text.
    pub is_exposed_to_git: bool,
    /// The other files that count here and still hold plain text.
    pub left: Vec<String>,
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
        let file = EnvFile::read(&project.checkout.join(&file_name))?;
        // A name that a worktree's silhouette only borrows from the main checkout is changed for both.
        let is_own = |own: &String| {
            let has_own =
                contents.files.get(own).zip(name).is_some_and(|(entries, name)| entries.contains_key(name));
            has_own
                || layers::is_worktrees_own(&project, &contents, &file_name, &file)
                    && !name.is_some_and(|name| file.marked().contains(name))
        };
        let key = project.own_name(&file_name).filter(is_own).unwrap_or_else(|| file_name.clone());
        Ok(Editor { project, stores, contents, name: file_name, key, file, _lock })
    }

    /// Moves every value into the store, or only the one named.
    pub fn sequester(mut self, only: Option<&str>, force: bool) -> Result<Change> {
        if !self.file.exists() {
            return Err(failed("read", &self.file.path)(io::ErrorKind::NotFound.into()));
        }
        let values = self.plain_values(only)?;
        // What a worktree has in plain text is its own, unless it is the first of a bare repository's.
        if !values.is_empty()
            && let Some(own) = self.project.own_name(&self.name)
        {
            let is_first = !self.project.has_main_checkout() && !self.contents.files.contains_key(&self.name);
            self.key = if is_first { self.name.clone() } else { own };
        }
        if let Some(name) =
            only.filter(|&name| values.is_empty() && !self.entry(name).is_some_and(Entry::is_set))
        {
            return Err(Error::NotInFile(name.to_owned(), self.name));
        }
        for (name, value) in &values {
            if self.entry(name).is_some_and(|entry| entry.is_set() && entry.value.as_ref() != Some(value))
                && !force
            {
                return Err(Error::Collision(name.clone(), self.name));
            }
            self.set(name, Some(value));
        }
        let names = self.replace_with_markers(&values, only);
        if !names.is_empty() {
            self.log(if only.is_some() { "mv" } else { "import" }, &names, false)?;
            self.stores.save(&self.contents)?;
            self.save_file(false)?;
        }
        let has_plain_text = |file: &String| {
            let path = self.project.checkout.join(file);
            *file != self.name
                && path.is_file()
                && EnvFile::read(&path).is_ok_and(|file| file.assignments().next().is_some())
        };
        let left =
            self.project.usual_files(&self.project.working_dir).into_iter().filter(has_plain_text).collect();
        Ok(Change {
            is_exposed_to_git: self.project.has_tracked_plaintext(&self.name),
            left,
            ..self.change(names)
        })
    }

    /// Gives the names whose lines were moved.
    fn replace_with_markers(&mut self, values: &IndexMap<String, String>, only: Option<&str>) -> Vec<String> {
        let secrets: Vec<_> =
            self.contents.secrets().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let secrets = || secrets.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let (whole, pieces) = (Redactor::of_variables(secrets()), Pieces::of(secrets()));
        let secret_in = |comment: &str| {
            let disabled = dotenv::assignment(comment.trim_start_matches(['#', ' ', '\t'])).ok();
            let is_disabled_secret = |found: &Assignment| {
                found.value(|_| Ok(None)).map_or(true, |value| is_secret(&found.name, &value))
            };
            let stored = || {
                whole.find(comment.as_bytes()).next().map(|(_, name)| name).or_else(|| pieces.find(comment))
            };
            let name = disabled
                .filter(is_disabled_secret)
                .map(|found| found.name)
                .filter(|name| pieces.find(name).is_none());
            name.or_else(|| stored().or_else(|| has_key(comment).then_some(UNNAMED)).map(str::to_owned))
                .filter(|name| only.is_none_or(|only| only == name))
        };
        let entries = self.contents.files.entry(self.key.clone()).or_default();
        let mut seen: IndexMap<(String, Marker), usize> = IndexMap::new();
        let mut moved = IndexSet::new();
        for line in std::mem::take(&mut self.file.lines) {
            let (marker, name) = match (&line, Marker::of(&line)) {
                (_, Some((marker, name))) => (marker, name.to_owned()),
                (Line::Assignment(Assignment { name, comment, .. }), _) if values.contains_key(name) => {
                    // `PASSWORD=one #two` may have been meant as one value.
                    let is_rest = |comment: &str| !comment.contains(' ') && is_secret(name, &values[name]);
                    let kept =
                        comment.clone().filter(|comment| secret_in(comment).is_none() && !is_rest(comment));
                    self.file.lines.extend(kept.map(Line::Other));
                    (Marker::Sequestered, name.clone())
                }
                (Line::Other(comment), _) if let Some(name) = secret_in(comment) => (Marker::Commented, name),
                _ => {
                    self.file.lines.push(line);
                    continue;
                }
            };
            let earlier = seen.entry((name.clone(), marker)).or_default();
            if Marker::of(&line).is_none() {
                let kept = entries.entry(name.clone()).or_default().written(marker);
                // After a crash, the store has it already.
                if kept.get(*earlier).is_none_or(|kept| kept != line.written()) {
                    kept.insert((*earlier).min(kept.len()), line.written().to_owned());
                }
                moved.insert(name.clone());
            }
            *earlier += 1;
            self.file.lines.push(marker.line(&name));
        }
        moved.into_iter().collect()
    }

    /// Moves one value back out, as it was written.
    pub fn restore(mut self, name: &str, force: bool) -> Result<Change> {
        if self.project.checkout != self.project.root && self.key == self.name && !force {
            return Err(Error::InWorktree(name.to_owned()));
        }
        let mut entry = self.entry(name).ok_or_else(|| self.not_stored(name))?.clone();
        if entry.from.is_some() {
            return Err(Error::FromCommand(name.to_owned()));
        }
        if self
            .plain_values(Some(name))?
            .get(name)
            .zip(entry.value.as_ref())
            .is_some_and(|(plain, stored)| plain != stored)
            && !force
        {
            return Err(Error::Collision(name.to_owned(), self.name));
        }
        for line in std::mem::take(&mut self.file.lines) {
            let Some((marker, _)) = Marker::of(&line).filter(|&(_, marked)| marked == name) else {
                self.file.lines.push(line);
                continue;
            };
            let kept = entry.written(marker);
            for line in
                (!kept.is_empty()).then(|| dotenv::parse(&kept.remove(0)).ok()).flatten().unwrap_or_default()
            {
                // Its comment was moved to the line above.
                self.file.lines.pop_if(|above| matches!(&line, Line::Assignment(found) if found.comment.as_deref() == Some(above.written())));
                self.file.lines.push(line);
            }
        }
        self.file.lines.extend(entry.comments.into_iter().map(Line::Other));
        if let Some(value) = entry.value
            && !self.plain_values(Some(name)).is_ok_and(|plain| plain.get(name) == Some(&value))
        {
            self.put_in_plain_text(Assignment::of(name, &value));
        }
        self.log("restore", &[name.to_owned()], true)?;
        self.save_file(true)?;
        self.drop_entry(name)?;
        Ok(Change {
            is_exposed_to_git: self.project.would_commit(&self.name),
            ..self.change(vec![name.to_owned()])
        })
    }

    fn put_in_plain_text(&mut self, assignment: Assignment) {
        match self
            .file
            .lines
            .iter_mut()
            .rfind(|line| matches!(line, Line::Assignment(found) if found.name == assignment.name))
        {
            Some(outdated) => *outdated = Line::Assignment(assignment),
            None => self.file.lines.push(Line::Assignment(assignment)),
        }
    }

    /// Sets a value, new or not.
    pub fn add(mut self, name: &str, addition: Addition) -> Result<Change> {
        self.check_addable(name)?;
        match addition {
            Addition::Value(value) => {
                let entry = self.set(name, Some(&value));
                if entry.lines.is_empty() {
                    entry.lines.push(Assignment::of(name, &value).written);
                }
            }
            Addition::From(provider) => self.set(name, None).from = Some(provider),
        }
        if !self.file.marked().contains(name) {
            self.file.lines.push(Marker::Sequestered.line(name));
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
        let entries = layers::entries(&self.project, &self.contents, &self.name, &self.file);
        let is_setting = |name: &&str| match entries.get(name).filter(|entry| entry.is_set()) {
            Some(entry) => !entry.is_secret(name),
            None => !self.file.is_secret(name),
        };
        self.file.settings = Some(self.file.sequestered().filter(is_setting).map(str::to_owned).collect());
        self.file.save(has_gained_value)
    }

    fn change(self, names: Vec<String>) -> Change {
        Change { file: self.name, names, is_exposed_to_git: false, left: Vec::new() }
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.contents.files.get(&self.key)?.get(name)
    }

    fn not_stored(&self, name: &str) -> Error {
        not_stored(&self.contents, std::slice::from_ref(&self.name), name)
    }

    /// Of all names, or of one. References can reach the files that would lie beneath this one.
    fn plain_values(&self, only: Option<&str>) -> Result<IndexMap<String, String>> {
        let mut beneath = self.project.usual_files(self.file.path.parent().unwrap_or(&self.project.checkout));
        beneath.truncate(beneath.iter().position(|file| *file == self.name).unwrap_or(beneath.len() - 1));
        // A file with no reference does not depend on the others being sound.
        beneath.retain(|_| self.file.assignments().any(|assignment| assignment.written.contains('$')));
        let mut values = IndexMap::new();
        for (name, found) in
            Layers::read(&self.project, &self.contents, &beneath, true)?.variables_of(&self.name, &self.file)
        {
            if matches!(found.source, Source::Plain(_) | Source::Unreadable(..))
                && only.is_none_or(|only| only == name)
            {
                values.extend(found.source.value()?.map(|value| (name, value.to_owned())));
            }
        }
        Ok(values)
    }

    fn set(&mut self, name: &str, value: Option<&str>) -> &mut Entry {
        let entry =
            self.contents.files.entry(self.key.clone()).or_default().entry(name.to_owned()).or_default();
        if entry.value.as_deref() != value {
            entry.previous =
                std::mem::replace(&mut entry.value, value.map(str::to_owned)).or(entry.previous.take());
            // That the old value was harmless says nothing of the new one.
            entry.secret.take_if(|is_secret| !*is_secret);
        }
        entry.from = None;
        entry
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
            Marker::Sequestered => &mut self.lines,
            Marker::Commented => &mut self.comments,
        }
    }
}

/// A link to a page often has a random part, and is no key.
fn has_key(comment: &str) -> bool {
    let is_base64 = |word: &str| {
        word.chars().all(|c| c.is_ascii_alphanumeric() || "#+/=_-".contains(c))
            && word.matches(|c: char| c.is_ascii_uppercase()).count() >= 3
            && word.contains(|c: char| c.is_ascii_lowercase())
    };
    let is_key = |word: &str| match word.contains("://") {
        true => is_secret("URL", word) && word.contains(['@', '=']),
        false => word.len() >= 16 && (has_random_part(word) || is_base64(word) && is_choppy(word, 3.5)),
    };
    comment.split_whitespace().any(is_key)
}

fn default_file(project: &Project, contents: &Contents, name: Option<&str>) -> String {
    let has_name = |file: &String| {
        let (path, name) = (project.checkout.join(file), name.unwrap_or_default());
        let file_here = path
            .is_file()
            .then(|| EnvFile::read(&path).ok())
            .flatten()
            .unwrap_or_else(|| EnvFile::absent(&path));
        layers::entries(project, contents, file, &file_here).contains_key(name)
            || file_here.marked().contains(name)
            || file_here.assignments().any(|found| found.name == name)
    };
    let giving = name.and_then(|_| project.usual_files(&project.working_dir).into_iter().rfind(has_name));
    giving.unwrap_or_else(|| project.nearest_file(|file| contents.files.contains_key(file)))
}
