//! Reading a project's secrets. Every value that leaves here is logged first.

mod injection;
mod nesting;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

pub use self::injection::Injection;
use crate::classify::is_secret;
use crate::dotenv;
use crate::error::{Error, Result};
use crate::layers::{Layers, Source, Variable};
use crate::log::Access;
use crate::note::Note;
use crate::project::Project;
use crate::provider::{Failure, TIME_LIMIT};
use crate::redact::{LazyRedactor, Pieces, Redactor, mask};
use crate::store::{Contents, Stores, WORKTREES, file_of};

pub struct Secrets {
    project: Project,
    stores: Stores,
    contents: Contents,
    /// The env files that count, the later winning.
    files: Vec<String>,
    /// Whether they were named, and are not the usual ones.
    is_chosen: bool,
}

type Named = Vec<(String, String)>;

impl Secrets {
    /// With no `files`: from the top of the checkout down to here, each `.env` and then its `.env.local`.
    pub fn open(project: Project, files: &[PathBuf]) -> Result<Secrets> {
        let stores = Stores::locate()?;
        let contents = stores.load(&project)?.unwrap_or_else(|| Contents::empty(&project));
        let known = |file: &PathBuf| {
            let name = project.name_of(file)?;
            let is_stored =
                project.own_name(&name).iter().chain([&name]).any(|name| contents.files.contains_key(name));
            if is_stored || project.checkout.join(&name).is_file() {
                Ok(name)
            } else {
                Err(Error::UnknownFile(name))
            }
        };
        let is_chosen = !files.is_empty();
        let files = if files.is_empty() {
            project.usual_files(&project.working_dir)
        } else {
            files.iter().map(known).collect::<Result<_>>()?
        };
        Ok(Secrets { project, stores, contents, files, is_chosen })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Those of every file, whether or not it counts here.
    pub fn all_names(&self) -> BTreeSet<String> {
        self.contents
            .files
            .values()
            .flatten()
            .filter(|(_, entry)| entry.is_set())
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Those that a command gives, in any file.
    pub fn names_from_commands(&self) -> BTreeSet<String> {
        let entries = self.contents.files.values().flatten();
        entries.filter(|(_, entry)| entry.from.is_some()).map(|(name, _)| name.clone()).collect()
    }

    /// The names under which comments of the files that count here are stored.
    pub fn comment_names(&self) -> BTreeSet<&str> {
        let counts = |key: &str| self.files.iter().any(|file| self.project.link_target(file) == file_of(key));
        let entries =
            self.contents.files.iter().filter(|(key, _)| counts(key)).flat_map(|(_, entries)| entries);
        entries.filter(|(_, entry)| !entry.comments.is_empty()).map(|(name, _)| name.as_str()).collect()
    }

    /// The stored files that do not count here.
    pub fn other_files(&self) -> Vec<&str> {
        let counted: Vec<_> = self.files.iter().map(|file| self.project.link_target(file)).collect();
        let is_other = |file: &&String| {
            !file.starts_with(WORKTREES) && !counted.contains(&self.project.link_target(file))
        };
        self.contents.files.keys().filter(is_other).map(String::as_str).collect()
    }

    pub fn variables(&self) -> Result<BTreeMap<String, Variable>> {
        Ok(self.layered(true)?.variables)
    }

    /// What was passed over in reading the files.
    pub fn notes(&self) -> Result<Vec<Note>> {
        Ok(self.layered(true)?.notes)
    }

    /// Plain text counts only where it overrides a stored name. The rest is left to the app's own loader, so that
    /// a repository cannot hand a command `LD_PRELOAD`.
    fn layered(&self, expands_secrets: bool) -> Result<Layers<'_>> {
        let mut layers = Layers::read(&self.project, &self.contents, &self.files, expands_secrets)?;
        let counts = |(name, found): &(String, Variable)| {
            self.contents.has(name) || !matches!(found.source, Source::Plain(_) | Source::Unreadable(..))
        };
        let counted = std::mem::take(&mut layers.variables).into_iter().filter(counts);
        layers.variables = counted.map(|(name, found)| (name, found.strict(&self.project))).collect();
        Ok(layers)
    }

    /// The value as `run` would show it, unless the access reveals it.
    pub fn get(&self, name: &str, access: Access) -> Result<(String, Vec<Note>)> {
        let Layers { mut variables, mut notes, .. } = self.layered(true)?;
        let found = variables.remove(name).filter(|found| !matches!(found.source, Source::Missing));
        let found = found.ok_or_else(|| not_stored(&self.contents, &self.files, name))?;
        let reveal = access.reveal;
        self.log(access, &Vec::new())?;
        let shown = match found.source.value()? {
            _ if reveal => self.value(name, &found, TIME_LIMIT)?.unwrap_or_default(),
            Some(value) if !found.is_secret => self.lazy_redactor(Vec::new()).text(value),
            Some(_) => mask(name),
            None => {
                notes.push(Note::FromCommand(name.to_owned()));
                mask(name)
            }
        };
        Ok((shown, notes))
    }

    /// For a script: those of the access's names that these files give. `limit` is for all their commands together.
    pub fn for_script(
        &self,
        mut access: Access,
        may_reveal: impl Fn(&str) -> bool,
        limit: Option<Duration>,
    ) -> Result<Named> {
        let stored = self.all_names();
        if !access.names.iter().any(|name| stored.contains(name)) {
            return Ok(Vec::new());
        }
        let (mut values, started) = (Vec::new(), Instant::now());
        for (name, found) in
            self.layered(false)?.variables.into_iter().filter(|(name, _)| access.names.contains(name))
        {
            let left =
                limit.map_or(TIME_LIMIT, |limit| limit.saturating_sub(started.elapsed()).min(TIME_LIMIT));
            values.extend(self.value(&name, &found, left)?.map(|value| (name, value)));
        }
        access.names = values.iter().map(|(name, _)| name.clone()).collect();
        access.reveal = access.names.iter().any(|name| may_reveal(name));
        if !values.is_empty() {
            self.log(access, &values)?;
        }
        Ok(values)
    }

    /// For looking for the stored secrets without being given them.
    pub fn redactor(&self, access: Access) -> Result<LazyRedactor> {
        self.log(access, &Vec::new())?;
        Ok(self.lazy_redactor(Vec::new()))
    }

    /// For what a script prints. `granted` are the values that it was given.
    pub fn redactor_for_script(&self, granted: &HashMap<String, String>) -> Redactor {
        let from_commands = self.names_from_commands();
        let is_stored = |value: &str| {
            self.contents.files.values().flatten().any(|(_, entry)| entry.value.as_deref() == Some(value))
        };
        let granted =
            granted.iter().map(|(name, value)| (name.as_str(), value.as_str())).filter(|(name, value)| {
                from_commands.contains(*name) || !is_stored(value) && is_secret(name, value)
            });
        Redactor::of_unguessable(self.contents.secrets().chain(granted))
    }

    fn value(&self, name: &str, found: &Variable, limit: Duration) -> Result<Option<String>> {
        let Source::Command(provider) = &found.source else {
            return Ok(found.source.value()?.map(str::to_owned));
        };
        provider.run(&self.project, limit).map(Some).map_err(
            |Failure { cause, printed: [output, complaint] }| {
                const MOST_LINES: usize = 5;
                let complaint = self.masked(&complaint, &vec![(name.to_owned(), output)]);
                let lines: Vec<_> = complaint
                    .lines()
                    .rev()
                    .take(MOST_LINES)
                    .map(|line| &line[..line.floor_char_boundary(400)])
                    .collect();
                let said = lines
                    .iter()
                    .rev()
                    .enumerate()
                    .map(|(nth, line)| format!("{}{line}", if nth == 0 { ": " } else { " / " }))
                    .collect::<String>();
                Error::NotProvided {
                    name: name.to_owned(),
                    program: provider.program.clone(),
                    cause: cause + &said,
                }
            },
        )
    }

    fn known<'a>(&'a self, more: &'a Named) -> impl Iterator<Item = (&'a str, &'a str)> {
        more.iter().map(|(name, value)| (name.as_str(), value.as_str())).chain(self.contents.secrets())
    }

    /// For a message or the log, where not even a piece of a secret may stand.
    fn masked(&self, text: &str, more: &Named) -> String {
        Pieces::of(self.known(more)).mask(&Redactor::of_keys(self.known(more)).text(text))
    }

    fn log(&self, mut access: Access, more: &Named) -> Result<()> {
        // The caller's own words could hold a value.
        for text in [&mut access.program, &mut access.model, &mut access.provider, &mut access.purpose]
            .into_iter()
            .flatten()
        {
            *text = self.masked(text, more);
        }
        access.record(&self.stores, &self.project)
    }

    fn lazy_redactor(&self, more: Named) -> LazyRedactor {
        let known: IndexSet<_> =
            self.known(&more).map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        LazyLock::new(Box::new(move || {
            Redactor::of_variables(known.iter().map(|(name, value)| (name.as_str(), value.as_str())))
        }))
    }
}

/// `files` are those that were looked in.
pub fn not_stored(contents: &Contents, files: &[String], name: &str) -> Error {
    let mut holders = contents.files.iter().filter(|(file, entries)| {
        !files.contains(file) && !file.starts_with(WORKTREES) && entries.contains_key(name)
    });
    match holders.next() {
        _ if !dotenv::is_name(name) || dotenv::looks_like_key(name) => Error::BadName,
        Some((file, _)) => Error::InOtherFile(name.to_owned(), file.clone()),
        None => Error::NotStored(name.to_owned()),
    }
}
