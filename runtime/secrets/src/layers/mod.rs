//! What each name means once env files are laid over one another, the later winning.

mod siblings;
mod stored;

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::PathBuf;

use indexmap::IndexMap;

pub use self::stored::{entries, is_worktrees_own};
use crate::classify::is_secret;
use crate::dotenv::{Assignment, Doubt, Line, Reference};
use crate::error::{Error, Result};
use crate::note::Note;
use crate::project::Project;
use crate::provider::Provider;
use crate::silhouette::EnvFile;
use crate::store::Contents;

#[derive(Clone)]
pub struct Variable {
    /// The env file that it comes from.
    pub file: String,
    pub source: Source,
    pub is_secret: bool,
    /// The names that a stored value was expanded from.
    pub(crate) references: Vec<String>,
    /// For plain text that some loader reads otherwise: its line, and why.
    pub(crate) doubt: Option<(usize, Doubt)>,
    /// Whether it is a worktree's own, and not the main checkout's.
    is_own: bool,
    is_contested: bool,
}

impl Variable {
    /// Plain text that loaders disagree on becomes unreadable.
    pub(crate) fn strict(self, project: &Project) -> Variable {
        match (&self.source, self.doubt) {
            (Source::Plain(_), Some((line, Doubt::Refused(cause)))) => Variable {
                source: Source::Unreadable(project.checkout.join(&self.file), line, cause),
                ..self
            },
            _ => self,
        }
    }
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
    /// The names to which a later file gave another value, and the files that it replaced.
    pub replaced: HashSet<(String, String)>,
    pub notes: Vec<Note>,
}

impl<'a> Layers<'a> {
    pub fn read(
        project: &'a Project,
        contents: &'a Contents,
        files: &[String],
        expands_secrets: bool,
    ) -> Result<Layers<'a>> {
        let (variables, replaced, notes) = Default::default();
        let mut layers = Layers { project, contents, expands_secrets, variables, replaced, notes };
        for name in files {
            let file = EnvFile::view(&project.checkout.join(name))?;
            let skipped = file.lines.iter().filter_map(|entry| match entry {
                Line::Unreadable { line, .. } if !entry.name().is_some_and(|name| contents.has(name)) => {
                    Some(*line)
                }
                _ => None,
            });
            let skipped: Vec<_> = skipped.collect();
            layers.notes.extend((!skipped.is_empty()).then(|| Note::Skipped(name.clone(), skipped)));
            for (key, above) in layers.variables_of(name, &file) {
                layers.lay(key, above, file.exists());
            }
        }
        Ok(layers)
    }

    fn lay(&mut self, name: String, above: Variable, is_file_here: bool) {
        match (self.variables.get(&name), &above.source) {
            (None | Some(Variable { source: Source::Missing, .. }), _) => {}
            // A file that only the main checkout has does not override what a worktree says itself.
            (Some(beneath), _) if beneath.is_own && !above.is_own && !is_file_here => return,
            (Some(beneath), Source::Missing) => {
                if matches!(beneath.source, Source::Stored(_) | Source::Command(_))
                    || self.contents.has(&name)
                {
                    return self.notes.push(Note::FromBeneath(name, above.file, beneath.file.clone()));
                }
            }
            (Some(beneath), source) => {
                if beneath.source.value().ok() != source.value().ok() {
                    self.replaced.insert((name.clone(), beneath.file.clone()));
                }
            }
        }
        self.notes.extend(above.is_contested.then(|| Note::SeveralWorktrees(name.clone())));
        self.variables.insert(name, above);
    }

    /// What a file would lay over these.
    pub fn variables_of(&self, name: &str, file: &EnvFile) -> IndexMap<String, Variable> {
        let own_key = self.project.own_name(&self.project.link_target(name));
        let variable = |source, is_secret| Variable {
            file: name.to_owned(),
            is_own: own_key.is_some() && matches!(source, Source::Plain(_) | Source::Unreadable(..)),
            source,
            is_secret,
            references: Vec::new(),
            doubt: None,
            is_contested: false,
        };
        let mut own: IndexMap<_, _> = file
            .markers()
            .map(|marked| (marked.to_owned(), variable(Source::Missing, file.is_secret(marked))))
            .collect();
        let entries = entries(self.project, self.contents, name, file);
        for (&key, stored @ stored::Stored { entry, .. }) in &entries {
            let source = entry.from.clone().map(Source::Command).or(entry.value.clone().map(Source::Stored));
            let Some(source) = source else { continue };
            let found = Variable {
                references: entry
                    .assignment()
                    .iter()
                    .flat_map(Assignment::references)
                    .map(str::to_owned)
                    .collect(),
                is_own: own_key.as_deref() == Some(stored.key),
                is_contested: stored.is_contested,
                ..variable(source, entry.is_secret(key))
            };
            own.insert(key.to_owned(), found);
        }
        // An import that was cut short has stored these already, and they must read as they did before it.
        let (marked, assigned) =
            (file.marked(), file.assignments().map(|found| found.name.as_str()).collect::<HashSet<_>>());
        own.retain(|key, _| marked.contains(key.as_str()) || !assigned.contains(key.as_str()));
        for entry in &file.lines {
            let Some(key) = entry.name() else { continue };
            let unreadable = |line, cause| variable(Source::Unreadable(file.path.clone(), line, cause), true);
            let found = match entry {
                Line::Assignment(assignment) => {
                    let look_up = |reference: Reference| self.look_up(reference, &own, &assigned);
                    let is_marked_secret =
                        entries.get(key).is_some_and(|stored| stored.entry.secret == Some(true));
                    match assignment.value(look_up) {
                        Ok(value) => Variable {
                            doubt: assignment.doubt(look_up).map(|doubt| (assignment.line, doubt)),
                            ..variable(
                                Source::Plain(value.clone()),
                                is_marked_secret || is_secret(key, &value),
                            )
                        },
                        Err(cause) => unreadable(assignment.line, cause),
                    }
                }
                Line::Unreadable { line, cause, .. } => unreadable(*line, cause),
                Line::Other(_) => continue,
            };
            own.insert(key.to_owned(), found);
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
                    "its `$NAME` is not set above it in this file, and loaders disagree on that; write `${NAME}`, or `\\$` for a plain `$`",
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
