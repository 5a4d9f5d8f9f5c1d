//! What each name means once env files are laid over one another, the later winning.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::PathBuf;

use indexmap::IndexMap;

use crate::classify::is_secret;
use crate::dotenv::{Assignment, Reference};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::provider::Provider;
use crate::silhouette::EnvFile;
use crate::store::{Contents, Entry};

#[derive(Clone)]
pub struct Variable {
    /// The env file that it comes from.
    pub file: String,
    pub source: Source,
    pub is_secret: bool,
}

#[derive(Clone)]
pub enum Source {
    Stored(String),
    Command(Provider),
    /// The file has it in plain text.
    Plain(String),
    /// The file has it in plain text, and this line of it cannot be read, for this reason.
    Unreadable(PathBuf, usize, &'static str),
    /// The silhouette names it, and the store lacks it.
    Missing,
}

impl Source {
    /// Its value, if that is at hand.
    pub fn value(&self) -> Result<Option<&str>> {
        match self {
            Source::Stored(value) | Source::Plain(value) => Ok(Some(value)),
            Source::Unreadable(path, line, cause) => {
                Err(Error::Syntax { path: path.clone(), line: *line, cause })
            }
            Source::Command(_) | Source::Missing => Ok(None),
        }
    }
}

pub struct Layers<'a> {
    project: &'a Project,
    contents: &'a Contents,
    /// Whether plain text may refer to a stored secret, which would then go by that other name too.
    expands_secrets: bool,
    pub variables: BTreeMap<String, Variable>,
}

impl<'a> Layers<'a> {
    pub fn read(
        project: &'a Project,
        contents: &'a Contents,
        files: &[String],
        expands_secrets: bool,
    ) -> Result<Layers<'a>> {
        let mut layers = Layers { project, contents, expands_secrets, variables: BTreeMap::new() };
        for name in files {
            let path = project.checkout.join(name);
            // Reading a pipe, as some password managers put there, could wait for ever.
            let file = if path.is_file() { EnvFile::read(&path)? } else { EnvFile::absent(&path) };
            let above = layers.variables_of(name, &file);
            layers.variables.extend(above);
        }
        Ok(layers)
    }

    /// What a file would lay over these.
    pub fn variables_of(&self, name: &str, file: &EnvFile) -> IndexMap<String, Variable> {
        let variable = |source, is_secret| Variable { file: name.to_owned(), source, is_secret };
        let mut own: IndexMap<_, _> = file
            .sequestered()
            .map(|marked| (marked.to_owned(), variable(Source::Missing, file.is_secret(marked))))
            .collect();
        let entries = entries(self.project, self.contents, name, file);
        for (&key, entry) in &entries {
            let source = entry.from.clone().map(Source::Command).or(entry.value.clone().map(Source::Stored));
            own.extend(source.map(|source| (key.to_owned(), variable(source, entry.is_secret(key)))));
        }
        // An import that was cut short has stored these already, and they must read as they did before it.
        let (marked, assigned) =
            (file.marked(), file.assignments().map(|found| found.name.as_str()).collect::<HashSet<_>>());
        own.retain(|key, _| marked.contains(key.as_str()) || !assigned.contains(key.as_str()));
        for assignment @ Assignment { name: key, line, .. } in file.assignments() {
            let value = assignment.value(|reference| self.look_up(reference, &own, &assigned));
            let is_marked_secret = entries.get(key.as_str()).is_some_and(|entry| entry.secret == Some(true));
            let is_secret = is_marked_secret || value.as_ref().is_ok_and(|value| is_secret(key, value));
            let source =
                value.map_or_else(|cause| Source::Unreadable(file.path.clone(), *line, cause), Source::Plain);
            own.insert(key.clone(), variable(source, is_secret));
        }
        own
    }

    /// `$NAME` looks above itself in its file. `${NAME}` goes on to the files beneath, and then the environment.
    fn look_up(
        &self,
        reference: Reference,
        above: &IndexMap<String, Variable>,
        assigned: &HashSet<&str>,
    ) -> std::result::Result<Option<String>, &'static str> {
        let (Reference::Bare(name) | Reference::Braced(name)) = reference;
        let found = match (above.get(name), reference) {
            (None, Reference::Bare(_)) if assigned.contains(name) || self.variables.contains_key(name) => {
                return Err(
                    "its `$NAME` is not set above it in this file, and loaders disagree on that; write `${NAME}`, or use single quotes",
                );
            }
            (None, Reference::Bare(_)) => return Ok(None),
            (found, _) => found.or_else(|| self.variables.get(name)),
        };
        match found.map(|found| (&found.source, found.is_secret)) {
            None | Some((Source::Missing, _)) => {
                Ok(env::var(name).ok().filter(|_| self.expands_secrets && !name.is_empty()))
            }
            Some((Source::Stored(_), true)) if !self.expands_secrets => {
                Err("it refers to a stored secret; `sabline env import` it before a script can have it")
            }
            Some((Source::Stored(value) | Source::Plain(value), _)) => Ok(Some(value.clone())),
            Some((Source::Command(_), _)) => {
                Err("it refers to a value that a command gives, which is never stored")
            }
            Some((Source::Unreadable(..), _)) => Err("it refers to a value that cannot be read"),
        }
    }
}

/// The stored entries that a file has in this checkout.
pub fn entries<'c>(
    project: &Project,
    contents: &'c Contents,
    name: &str,
    file: &EnvFile,
) -> IndexMap<&'c str, &'c Entry> {
    let (marked, is_own) = (file.marked(), is_worktrees_own(project, contents, name, file));
    let shared = contents
        .files
        .get(name)
        .into_iter()
        .flatten()
        .filter(|(key, _)| !is_own || marked.contains(key.as_str()));
    let own = project.own_name(name).and_then(|own| contents.files.get(&own)).into_iter().flatten();
    shared.chain(own).map(|(key, entry)| (key.as_str(), entry)).collect()
}

/// Whether a worktree has values of its own for the file, stored or in plain text. It then gets only those of
/// the main checkout's that its silhouette asks for.
pub fn is_worktrees_own(project: &Project, contents: &Contents, name: &str, file: &EnvFile) -> bool {
    let is_plain_text = || file.assignments().next().is_some() && file.sequestered().next().is_none();
    project.own_name(name).is_some_and(|own| contents.files.contains_key(&own) || is_plain_text())
}
