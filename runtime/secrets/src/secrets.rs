//! Reading a project's secrets. Every value that leaves here is logged first.

use std::collections::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use crate::classify::is_secret;
use crate::dotenv;
use crate::error::{Error, Result};
use crate::layers::{Layers, Source, Variable};
use crate::log::Access;
use crate::project::Project;
use crate::provider::{Failure, TIME_LIMIT};
use crate::redact::{LazyRedactor, Pieces, Redactor, mask};
use crate::store::{Contents, Stores};

pub struct Secrets {
    project: Project,
    stores: Stores,
    contents: Contents,
    /// The env files that count, the later winning.
    files: Vec<String>,
}

/// What a command is to be given.
pub struct Injection {
    pub values: Vec<(String, String)>,
    /// The names for which the environment has another value, and wins.
    pub overridden: Vec<String>,
    /// Settings that the silhouette names, and that nothing gives.
    pub missing: Vec<String>,
    /// Masks the secrets among them, and all others that the store holds.
    pub redactor: LazyRedactor,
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
        let files = if files.is_empty() {
            project.usual_files(&project.working_dir)
        } else {
            files.iter().map(known).collect::<Result<_>>()?
        };
        Ok(Secrets { project, stores, contents, files })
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

    /// The stored files that do not count here.
    pub fn other_files(&self) -> Vec<&str> {
        let others = self
            .contents
            .files
            .keys()
            .filter(|file| !self.files.contains(file) && !file.starts_with(".git/"));
        others.map(String::as_str).collect()
    }

    pub fn variables(&self) -> Result<BTreeMap<String, Variable>> {
        self.layered(true)
    }

    /// Plain text counts only where it overrides a stored name. The rest is left to the app's own loader, so that
    /// a repository cannot hand a command `LD_PRELOAD`.
    fn layered(&self, expands_secrets: bool) -> Result<BTreeMap<String, Variable>> {
        let (mut variables, stored) = (
            Layers::read(&self.project, &self.contents, &self.files, expands_secrets)?.variables,
            self.all_names(),
        );
        variables.retain(|name, found| {
            stored.contains(name) || !matches!(found.source, Source::Plain(_) | Source::Unreadable(..))
        });
        Ok(variables)
    }

    /// The value, or its mask unless the access reveals it.
    pub fn get(&self, name: &str, access: Access) -> Result<String> {
        let found = self.variables()?.remove(name).filter(|found| !matches!(found.source, Source::Missing));
        let found = found.ok_or_else(|| not_stored(&self.contents, &self.files, name))?;
        let reveal = access.reveal;
        self.log(access, &Vec::new())?;
        Ok(reveal
            .then(|| self.value(name, &found, TIME_LIMIT))
            .transpose()?
            .flatten()
            .unwrap_or_else(|| mask(name)))
    }

    /// For a command: the access's names, or all if it has none. The environment wins, as it does with a loader.
    pub fn for_command(&self, mut access: Access) -> Result<Injection> {
        let variables = self.variables()?;
        if access.names.iter().any(|name| {
            !dotenv::is_name(name) || !variables.contains_key(name) && dotenv::looks_like_key(name)
        }) {
            return Err(Error::BadName);
        }
        let is_narrowed = !access.names.is_empty();
        if !is_narrowed {
            access.names.extend(variables.keys().cloned());
        }
        let is_absent = |name: &&String| {
            env::var_os(name).is_none()
                && variables.get(*name).is_none_or(|found| matches!(found.source, Source::Missing))
        };
        let missing: Vec<_> = access.names.iter().filter(is_absent).cloned().collect();
        if missing.iter().any(|name| is_narrowed || variables[name].is_secret) {
            let needed: Vec<_> =
                missing.iter().filter(|&name| is_narrowed || variables[name].is_secret).cloned().collect();
            return Err(Error::Missing(
                if missing.len() == access.names.len() { missing } else { needed }.join(", "),
            ));
        }
        access.names.retain(|name| !missing.contains(name));
        if access.names.is_empty() {
            return Err(Error::NothingToInject {
                missing,
                others: self.other_files().into_iter().map(str::to_owned).collect(),
            });
        }

        let (mut values, mut overridden, mut secrets) = (Vec::new(), Vec::new(), Vec::new());
        for name in &access.names {
            let found = variables.get(name);
            let is_known_secret = found.is_some_and(|found| found.is_secret);
            if let Some(live) = env::var_os(name) {
                let own = found.filter(|found| !matches!(found.source, Source::Missing));
                let is_same =
                    own.is_some_and(|own| own.source.value().ok().flatten().is_some_and(|own| live == own));
                overridden.extend((own.is_some() && !is_same).then(|| name.clone()));
                let live = live
                    .into_string()
                    .ok()
                    .filter(|live| !is_same && (is_known_secret && live.len() >= 3 || is_secret(name, live)));
                secrets.extend(live.map(|live| (name.clone(), live)));
                secrets.extend(
                    own.filter(|own| own.is_secret)
                        .and_then(|own| Some((name.clone(), own.source.value().ok()??.to_owned()))),
                );
            } else if let Some(value) =
                found.map(|found| self.value(name, found, TIME_LIMIT)).transpose()?.flatten()
            {
                secrets.extend(is_known_secret.then(|| (name.clone(), value.clone())));
                values.push((name.clone(), value));
            }
        }
        self.log(access, &secrets)?;
        Ok(Injection { values, overridden, missing, redactor: self.lazy_redactor(secrets) })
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
        for (name, found) in self.layered(false)?.into_iter().filter(|(name, _)| access.names.contains(name))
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
        let is_from_command = |name: &str| {
            self.contents
                .files
                .values()
                .any(|entries| entries.get(name).is_some_and(|entry| entry.from.is_some()))
        };
        let is_stored = |value: &str| {
            self.contents.files.values().flatten().any(|(_, entry)| entry.value.as_deref() == Some(value))
        };
        let granted = granted
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
            .filter(|(name, value)| is_from_command(name) || !is_stored(value) && is_secret(name, value));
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
        !files.contains(file) && !file.starts_with(".git/") && entries.contains_key(name)
    });
    match holders.next() {
        _ if !dotenv::is_name(name) || dotenv::looks_like_key(name) => Error::BadName,
        Some((file, _)) => Error::InOtherFile(name.to_owned(), file.clone()),
        None => Error::NotStored(name.to_owned()),
    }
}
