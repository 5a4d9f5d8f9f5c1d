//! Moving a value from the store back into its env file.

use super::{Change, Editor};
use crate::dotenv::{self, Assignment, Doubt, Line};
use crate::error::{Error, Result};
use crate::layers::Variable;
use crate::note::Note;
use crate::silhouette::Marker;

impl Editor {
    /// As it was written, if that still gives the value.
    pub fn restore(mut self, name: &str, force: bool) -> Result<Change> {
        if self.project.own_name(&self.name).is_some_and(|own| own != self.key) && !force {
            return Err(Error::InWorktree(name.to_owned()));
        }
        let mut entry = self.entry(name).ok_or_else(|| self.not_stored(name))?.clone();
        if entry.from.is_some() {
            return Err(Error::FromCommand(name.to_owned()));
        }
        if let Some((plain, stored)) = self.plain_variables(Some(name))?.get(name).zip(entry.value.as_deref())
            && plain.source.value()? != Some(stored)
            && !force
        {
            return Err(Error::Collision(name.to_owned(), self.name));
        }
        let had_references = entry.assignment().is_some_and(|line| line.references().next().is_some());
        for line in std::mem::take(&mut self.file.lines) {
            let Some((marker, _)) = Marker::of(&line).filter(|&(_, marked)| marked == name) else {
                self.file.lines.push(line);
                continue;
            };
            let kept = entry.written(marker);
            let written = if kept.is_empty() { String::new() } else { kept.remove(0) };
            for line in dotenv::parse_leniently(&written) {
                // Its comment was moved to the line above.
                self.file.lines.pop_if(|above| matches!(&line, Line::Assignment(found) if found.comment.as_deref() == Some(above.written())));
                self.file.lines.push(line);
            }
        }
        self.file.lines.extend(entry.comments.into_iter().map(Line::Other));
        if let Some(value) = entry.value.filter(|value| self.reading_as(name, value).is_none()) {
            self.spell_out(name, &value);
            self.notes.extend(had_references.then(|| Note::Rewritten(name.to_owned())));
        }
        self.log("restore", &[name.to_owned()], true)?;
        self.save_file(true)?;
        self.drop_entry(name)?;
        Ok(Change {
            is_exposed_to_git: self.project.would_commit(&self.name),
            ..self.change(vec![name.to_owned()])
        })
    }

    /// The name in plain text, if the file gives it this value.
    fn reading_as(&self, name: &str, value: &str) -> Option<Variable> {
        let found = self.plain_variables(Some(name)).ok()?.swap_remove(name)?;
        (found.source.value().ok()? == Some(value)).then_some(found)
    }

    /// In a way that can be imported again, if there is one.
    fn spell_out(&mut self, name: &str, value: &str) {
        let at = self.file.lines.iter().rposition(|line| line.name() == Some(name)).unwrap_or_else(|| {
            self.file.lines.push(Line::Other(String::new()));
            self.file.lines.len() - 1
        });
        let outdated = self.file.lines[at].clone();
        let line = |spelling: Assignment| match &outdated {
            Line::Assignment(outdated) => Line::Assignment(spelling.with_comment_of(outdated)),
            _ => Line::Assignment(spelling),
        };
        for spelling in Assignment::spellings(name, value) {
            self.file.lines[at] = line(spelling);
            if self
                .reading_as(name, value)
                .is_some_and(|found| !matches!(found.doubt, Some((_, Doubt::Refused(_)))))
            {
                return;
            }
        }
        self.file.lines[at] = line(Assignment::of(name, value));
    }
}
