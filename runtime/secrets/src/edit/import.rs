//! Moving values from an env file into the store.

use std::{env, io};

use indexmap::{IndexMap, IndexSet};

use super::comments::Sifter;
use super::{Change, Editor};
use crate::classify::is_secret;
use crate::dotenv::{Assignment, Doubt, Line};
use crate::error::{Error, Result, failed};
use crate::layers::{Layers, Source};
use crate::note::Note;
use crate::silhouette::{EnvFile, Marker};
use crate::store::Entry;

type Values = IndexMap<String, String>;

impl Editor {
    /// Moves every value into the store, or only the one named.
    pub fn import(mut self, only: Option<&str>, force: bool) -> Result<Change> {
        if !self.file.exists() {
            return Err(failed("read", &self.file.path)(io::ErrorKind::NotFound.into()));
        }
        self.check_syntax(only)?;
        let values = self.values_to_import(only)?;
        // What a worktree has in plain text is its own, unless it is the first of a bare repository's.
        if !values.is_empty() {
            self.key = self.name.clone();
            if self.project.has_main_checkout() || self.contents.files.contains_key(&self.name) {
                self.use_own_key()?;
            }
        }
        if let Some(name) =
            only.filter(|&name| values.is_empty() && !self.entry(name).is_some_and(Entry::is_set))
        {
            return Err(Error::NotInFile(name.to_owned(), self.name));
        }
        let before = self.contents.clone();
        for (name, value) in &values {
            let differs = |entry: &Entry| entry.is_set() && entry.value.as_ref() != Some(value);
            if self.entry(name).is_some_and(differs) && !force {
                return Err(Error::Collision(name.clone(), self.name));
            }
            self.entry_mut(name).set(Some(value));
        }
        let names: Vec<_> = values.keys().cloned().collect();
        if self.replace_with_markers(&values, only) {
            self.mark_inherited_secrets(&names);
            self.refresh_references(&before);
            self.note_settings(&names);
            self.log(if only.is_some() { "mv" } else { "import" }, &names, false)?;
            self.stores.save(&self.contents)?;
            self.save_file(false)?;
        }
        self.note_other_files(&names);
        Ok(Change { is_exposed_to_git: self.project.has_tracked_plaintext(&self.name), ..self.change(names) })
    }

    /// For one name, only a line that could set it or be the rest of its value matters.
    fn check_syntax(&self, only: Option<&str>) -> Result<()> {
        let mut above = None;
        for entry in &self.file.lines {
            if let Line::Unreadable { line, cause, .. } = *entry
                && (only.is_none() || entry.name() == only || above == only)
            {
                return Err(Error::Syntax { path: self.file.path.clone(), line, cause });
            }
            above = entry.name();
        }
        Ok(())
    }

    fn values_to_import(&mut self, only: Option<&str>) -> Result<Values> {
        let (mut values, mut noted) = (Values::new(), IndexMap::<_, Vec<_>>::new());
        for (name, found) in self.plain_variables(only)? {
            if let Some((line, Doubt::Noted(how))) = found.doubt {
                noted.entry(how).or_default().push(line);
            }
            values.extend(found.strict(&self.project).source.value()?.map(|value| (name, value.to_owned())));
        }
        self.notes
            .extend(noted.into_iter().map(|(how, lines)| Note::LoadersDiffer(self.name.clone(), lines, how)));
        Ok(values)
    }

    /// A value that took in a secret of the environment's is one too, however it looks.
    fn mark_inherited_secrets(&mut self, names: &[String]) {
        for name in names {
            let entry = self.entry_mut(name);
            let (line, value) = (entry.assignment(), entry.value.as_deref().unwrap_or_default());
            let took_secret =
                |source| env::var(source).is_ok_and(|live| is_secret(source, &live) && value.contains(&live));
            if !entry.is_secret(name) && line.iter().flat_map(Assignment::references).any(took_secret) {
                entry.secret.get_or_insert(true);
            }
        }
    }

    /// Tells whether any line was moved.
    fn replace_with_markers(&mut self, values: &Values, only: Option<&str>) -> bool {
        let contents = self.contents.clone();
        let sifter = Sifter::new(&contents, &self.file.lines, only);
        let mut seen: IndexMap<(String, Marker), usize> = IndexMap::new();
        let (mut moved_comments, mut labels, mut kept_comments) = (Vec::new(), IndexSet::new(), 0);
        let (mut next, mut has_moved) = (self.file.header_height + 1, false);
        for (at, line) in std::mem::take(&mut self.file.lines).into_iter().enumerate() {
            let number = next;
            next += line.height();
            let follows_moved = moved_comments.last() == Some(&(number - 1));
            let (marker, name) = match (&line, Marker::of(&line)) {
                (_, Some((marker, name))) => (marker, name.to_owned()),
                (Line::Assignment(Assignment { name, comment, .. }), _)
                    if let Some(value) = values.get(name) =>
                {
                    match comment {
                        Some(comment) if sifter.moves_with_value(at, comment, is_secret(name, value)) => {
                            moved_comments.push(number);
                            labels.insert(name.clone());
                        }
                        Some(comment) => {
                            kept_comments += 1;
                            self.file.lines.push(Line::Other(comment.clone()));
                        }
                        None => {}
                    }
                    (Marker::Value, name.clone())
                }
                (Line::Other(text), _) if let Some(label) = sifter.label(at, text, follows_moved) => {
                    moved_comments.push(number);
                    labels.insert(label.clone());
                    (Marker::Comment, label)
                }
                _ => {
                    kept_comments += usize::from(line.written().trim_start().starts_with('#'));
                    self.file.lines.push(line);
                    continue;
                }
            };
            let earlier = seen.entry((name.clone(), marker)).or_default();
            if Marker::of(&line).is_none() {
                let kept = self.entry_mut(&name).written(marker);
                // After a crash, the store has it already.
                if kept.get(*earlier).is_none_or(|kept| kept != line.written()) {
                    kept.insert((*earlier).min(kept.len()), line.written().to_owned());
                }
                has_moved = true;
            }
            *earlier += 1;
            self.file.lines.push(marker.line(&name));
        }
        // Lines that no marker stands for any longer belonged to a replaced value.
        for name in values.keys() {
            let markers = seen.get(&(name.clone(), Marker::Value)).copied().unwrap_or_default();
            self.entry_mut(name).lines.truncate(markers);
        }
        if !moved_comments.is_empty() {
            self.notes.push(Note::CommentsMoved(
                self.name.clone(),
                moved_comments,
                labels.into_iter().collect(),
            ));
        }
        if has_moved && only.is_none() && kept_comments > 0 {
            self.notes.push(Note::CommentsKept(self.name.clone(), kept_comments));
        }
        has_moved
    }

    fn note_other_files(&mut self, imported: &[String]) {
        let has_plain_text = |file: &String| {
            self.project.link_target(file) != self.name
                && EnvFile::view(&self.project.checkout.join(file))
                    .is_ok_and(|file| file.assignments().next().is_some())
        };
        let left = self.project.usual_files(&self.project.working_dir).into_iter().filter(has_plain_text);
        self.notes.extend(left.map(Note::StillPlain));

        let files = self.project.usual_files(self.file.path.parent().unwrap_or(&self.project.checkout));
        if let Ok(layers) = Layers::read(&self.project, &self.contents, &files, true) {
            let is_injected = |name: &str| {
                imported.iter().any(|imported| imported == name)
                    && layers
                        .variables
                        .get(name)
                        .is_some_and(|found| !matches!(found.source, Source::Missing))
            };
            self.notes.extend(layers.shadowed(&files, is_injected));
        }
    }
}
