//! Moving values between an env file and the store.
//!
//! A value is always durably in its new place before it leaves the old one, so a crash at any
//! point leaves it in at least one, and running the command again finishes the job.

use std::fs::File;
use std::io;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use crate::dotenv::{self, Assignment, Line};
use crate::error::{Error, Result, failed};
use crate::log::Access;
use crate::project::Project;
use crate::redact::{Redactor, is_inner_secret};
use crate::silhouette::{EnvFile, Marker};
use crate::store::{Contents, Entry, Stores};

/// One env file and the store, with other writers locked out.
pub struct Editor {
    project: Project,
    stores: Stores,
    contents: Contents,
    /// The file's name in the store.
    name: String,
    file: EnvFile,
    _lock: File,
}

/// What a command did.
pub struct Change {
    pub file: String,
    pub names: Vec<String>,
    /// Whether git holds, or could be given, the plain text.
    pub is_exposed_to_git: bool,
}

impl Editor {
    /// Without a `file`: the nearest `.env`, unless only some other file has `name`.
    pub fn open(project: Project, file: Option<&Path>, name: Option<&str>) -> Result<Editor> {
        if name.is_some_and(|name| !dotenv::is_name(name)) {
            return Err(Error::BadName);
        }
        let stores = Stores::locate()?;
        let _lock = stores.lock()?;
        let contents = stores.load(&project)?.unwrap_or_else(|| Contents::empty(&project));
        let name =
            file.map_or_else(|| default_file(&project, &contents, name), |file| project.name_of(file))?;
        let file = EnvFile::read(&project.checkout.join(&name))?;
        Ok(Editor { project, stores, contents, name, file, _lock })
    }

    /// Moves every value into the store, or only the one named.
    pub fn sequester(mut self, only: Option<&str>, force: bool) -> Result<Change> {
        if !self.file.exists() {
            return Err(failed("read", &self.file.path)(io::ErrorKind::NotFound.into()));
        }
        let mut values = self.plain_values()?;
        values.retain(|name, _| only.is_none_or(|only| only == name));
        if let Some(name) = only.filter(|&name| values.is_empty() && self.stored(name).is_none()) {
            return Err(Error::NotInFile(name.to_owned(), self.name));
        }
        for (name, value) in &values {
            if self.stored(name).is_some_and(|stored| stored != value) && !force {
                return Err(Error::Collision(name.clone(), self.name));
            }
            self.set(name, value);
        }
        let names = self.replace_with_markers(&values, only);
        if !names.is_empty() {
            self.log(if only.is_some() { "mv" } else { "import" }, &names, false)?;
            self.stores.save(&self.contents)?;
            self.file.save(false)?;
        }
        Ok(Change {
            is_exposed_to_git: self.project.has_tracked_plaintext(&self.name),
            file: self.name,
            names,
        })
    }

    /// Gives the names whose lines were moved.
    fn replace_with_markers(&mut self, values: &IndexMap<String, String>, only: Option<&str>) -> Vec<String> {
        let known = Redactor::of_variables(
            self.contents.all_values().filter(|(name, value)| is_inner_secret(name, value)),
        );
        let secret_in = |comment: &str| {
            let disabled = dotenv::assignment(comment.trim_start_matches(['#', ' ', '\t'])).ok();
            let disabled = disabled
                .filter(|found| {
                    found.value(|_| None).is_some_and(|value| is_inner_secret(&found.name, &value))
                })
                .map(|found| found.name);
            disabled
                .or_else(|| Some(known.find(comment.as_bytes()).next()?.1.to_owned()))
                .filter(|name| only.is_none_or(|only| only == name))
        };
        let entries = self.contents.files.entry(self.name.clone()).or_default();
        let mut seen: IndexMap<(String, Marker), usize> = IndexMap::new();
        let mut moved = IndexSet::new();
        for line in std::mem::take(&mut self.file.lines) {
            let (marker, name) = match (&line, Marker::of(&line)) {
                (_, Some((marker, name))) => (marker, name.to_owned()),
                (Line::Assignment(Assignment { name, comment, .. }), _) if values.contains_key(name) => {
                    self.file.lines.extend(
                        comment.clone().filter(|comment| secret_in(comment).is_none()).map(Line::Other),
                    );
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
        if self.project.checkout != self.project.root && !force {
            return Err(Error::InWorktree(name.to_owned()));
        }
        let mut entry = self.entry(name).ok_or_else(|| Error::NotStored(name.to_owned()))?.clone();
        if self
            .plain_values()?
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
            && self.plain_values()?.get(name) != Some(&value)
        {
            self.put_in_plain_text(Assignment::of(name, &value));
        }
        self.log("restore", &[name.to_owned()], true)?;
        self.file.save(true)?;
        self.drop_entry(name)?;
        Ok(Change {
            is_exposed_to_git: self.project.would_commit(&self.name),
            file: self.name,
            names: vec![name.to_owned()],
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
    pub fn add(mut self, name: &str, value: &str) -> Result<Change> {
        if self.file.assignments().any(|assignment| assignment.name == name) {
            return Err(Error::InPlainText(name.to_owned(), self.name));
        }
        let entry = self.set(name, value);
        if entry.lines.is_empty() {
            entry.lines.push(Assignment::of(name, value).written);
        }
        if !self.file.sequestered().any(|marked| marked == name) {
            self.file.lines.push(Marker::Sequestered.line(name));
        }
        self.log("add", &[name.to_owned()], false)?;
        self.stores.save(&self.contents)?;
        self.file.save(false)?;
        Ok(Change { file: self.name, names: vec![name.to_owned()], is_exposed_to_git: false })
    }

    pub fn remove(mut self, name: &str) -> Result<Change> {
        let lines = self.file.lines.len();
        self.file.lines.retain(|line| Marker::of(line).is_none_or(|(_, marked)| marked != name));
        if self.entry(name).is_none() && self.file.lines.len() == lines {
            return Err(Error::NotStored(name.to_owned()));
        }
        self.log("rm", &[name.to_owned()], false)?;
        self.file.save(false)?;
        self.drop_entry(name)?;
        Ok(Change { file: self.name, names: vec![name.to_owned()], is_exposed_to_git: false })
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.contents.files.get(&self.name)?.get(name)
    }

    fn stored(&self, name: &str) -> Option<&str> {
        self.contents.value(&self.name, name)
    }

    fn plain_values(&self) -> Result<IndexMap<String, String>> {
        self.file.values(|name| self.stored(name))
    }

    fn set(&mut self, name: &str, value: &str) -> &mut Entry {
        let entry =
            self.contents.files.entry(self.name.clone()).or_default().entry(name.to_owned()).or_default();
        entry.previous =
            entry.value.replace(value.to_owned()).filter(|old| old != value).or(entry.previous.take());
        entry
    }

    fn drop_entry(&mut self, name: &str) -> Result<()> {
        if self.contents.files.get_mut(&self.name).and_then(|entries| entries.shift_remove(name)).is_none() {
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

fn default_file(project: &Project, contents: &Contents, name: Option<&str>) -> Result<String> {
    let nearest = project.nearest_file(|file| contents.files.contains_key(file));
    let has_name = |entries: &IndexMap<String, Entry>| name.is_some_and(|name| entries.contains_key(name));
    let holders: Vec<_> = contents
        .files
        .iter()
        .filter(|(_, entries)| has_name(entries))
        .map(|(file, _)| file.clone())
        .collect();
    let is_in_nearest = || {
        EnvFile::read(&project.checkout.join(&nearest))
            .is_ok_and(|file| file.assignments().any(|found| Some(found.name.as_str()) == name))
    };
    match &holders[..] {
        _ if holders.is_empty() || holders.contains(&nearest) || is_in_nearest() => Ok(nearest),
        [only] => Ok(only.clone()),
        _ => Err(Error::Ambiguous(name.unwrap_or_default().to_owned(), holders.join(" and "))),
    }
}
