//! What `env run` gives a command. The environment wins, as it does with a loader.

use std::collections::BTreeMap;
use std::env;

use super::nesting::{INJECTED, Injected};
use super::{Named, Secrets};
use crate::classify::is_secret;
use crate::dotenv;
use crate::error::{Error, Result};
use crate::layers::{Layers, Source, Variable};
use crate::log::Access;
use crate::note::Note;
use crate::provider::TIME_LIMIT;
use crate::redact::LazyRedactor;

pub struct Injection {
    pub values: Vec<(String, String)>,
    pub notes: Vec<Note>,
    /// Masks the secrets among them, and all others that the store holds.
    pub redactor: LazyRedactor,
}

impl Secrets {
    /// The access's names, or all if it has none.
    pub fn for_command(&self, mut access: Access) -> Result<Injection> {
        let layers = self.layered(true)?;
        let missing = self.settle_names(&mut access.names, &layers.variables)?;
        let mut injected = Injected::inherited(&self.stores);
        let (mut values, mut overridden, mut secrets) = (Named::new(), Vec::new(), Named::new());
        for name in &access.names {
            let found = layers.variables.get(name).filter(|found| !matches!(found.source, Source::Missing));
            let is_known_secret = layers.variables.get(name).is_some_and(|found| found.is_secret);
            let (stored, live) = (found.and_then(|found| found.source.value().ok()?), env::var_os(name));
            let is_live_secret = |live: &&str| {
                Some(*live) != stored && (is_known_secret && live.len() >= 3 || is_secret(name, live))
            };
            let live_secret = live.as_ref().and_then(|live| live.to_str()).filter(is_live_secret);
            secrets.extend(live_secret.map(|live| (name.clone(), live.to_owned())));
            let Some(found) = found else { continue };
            let value = match live.filter(|live| !injected.yields(name, live, &found.file, self.is_chosen)) {
                Some(live) => {
                    overridden.extend(stored.is_none_or(|stored| live != stored).then(|| name.clone()));
                    stored.map(str::to_owned)
                }
                None => self.value(name, found, TIME_LIMIT)?.inspect(|value| {
                    injected.record(name, value, self.is_chosen.then_some(&found.file));
                    values.push((name.clone(), value.clone()));
                }),
            };
            secrets.extend(value.filter(|_| is_known_secret).map(|value| (name.clone(), value)));
        }
        self.log(access, &secrets)?;

        let is_injected = |name: &str| values.iter().any(|(given, _)| given == name);
        let mut notes = stale_references(&layers, &values, &overridden);
        notes.extend((!self.is_chosen).then(|| layers.shadowed(&self.files, is_injected)).flatten());
        notes.extend((!overridden.is_empty()).then_some(Note::Overridden(overridden)));
        notes.extend((!missing.is_empty()).then_some(Note::Missing(missing)));
        notes.extend(layers.notes);
        values.push((INJECTED.to_owned(), injected.to_string()));
        Ok(Injection { values, notes, redactor: self.lazy_redactor(secrets) })
    }

    /// Leaves in `names` those that have a value, and gives the settings that have none.
    fn settle_names(
        &self,
        names: &mut Vec<String>,
        variables: &BTreeMap<String, Variable>,
    ) -> Result<Vec<String>> {
        let is_bad = |name: &String| {
            !dotenv::is_name(name)
                || !variables.contains_key(name)
                    && dotenv::looks_like_key(name)
                    && env::var_os(name).is_none()
        };
        if names.iter().any(is_bad) {
            return Err(Error::BadName);
        }
        let is_narrowed = !names.is_empty();
        if !is_narrowed {
            names.extend(variables.keys().cloned());
        }
        let is_absent = |name: &mut String| {
            env::var_os(&name).is_none()
                && variables.get(name).is_none_or(|found| matches!(found.source, Source::Missing))
        };
        let (needed, missing): (Vec<_>, Vec<_>) =
            names.extract_if(.., is_absent).partition(|name| is_narrowed || variables[name].is_secret);
        if !needed.is_empty() {
            return Err(Error::Missing(needed.join(", ")));
        }
        if names.is_empty() {
            let others = self.other_files().into_iter().map(str::to_owned).collect();
            return Err(Error::NothingToInject { missing, others });
        }
        Ok(missing)
    }
}

/// The values that were expanded from a name which has another value in this run.
fn stale_references(layers: &Layers, values: &Named, overridden: &[String]) -> Vec<Note> {
    let mut notes = Vec::new();
    for (name, found) in values.iter().filter_map(|(name, _)| layers.variables.get_key_value(name)) {
        let has_changed = |&source: &&String| {
            overridden.contains(source) || layers.replaced.contains(&(source.clone(), found.file.clone()))
        };
        notes.extend(
            found.references.iter().find(has_changed).map(|source| Note::Stale(name.clone(), source.clone())),
        );
    }
    notes
}
