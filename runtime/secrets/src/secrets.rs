//! Reading a project's secrets. Every value that leaves here is logged first.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::log::Access;
use crate::project::Project;
use crate::redact::{LazyRedactor, Redactor, is_worth_masking};
use crate::silhouette::EnvFile;
use crate::store::{Contents, Stores};

pub struct Secrets {
    project: Project,
    stores: Stores,
    contents: Contents,
    /// The env file whose values come first.
    file: String,
    /// Whether the other files are left out altogether.
    is_only_file: bool,
}

/// Values that have been logged as used.
pub struct Taken {
    pub values: Vec<(String, String)>,
    /// Masks them, and all else that the store holds.
    pub redactor: LazyRedactor,
}

impl Secrets {
    /// With a `file`, only its names; otherwise those of all files, the nearest `.env` first.
    pub fn open(project: Project, file: Option<&Path>) -> Result<Secrets> {
        let stores = Stores::locate()?;
        let contents = stores.load(&project)?.unwrap_or_else(|| Contents::empty(&project));
        let name = file.map_or_else(
            || Ok(project.nearest_file(|file| contents.files.contains_key(file))),
            |file| project.name_of(file),
        )?;
        if file.is_some() && !contents.files.contains_key(&name) && !project.checkout.join(&name).is_file() {
            return Err(Error::UnknownFile(name));
        }
        Ok(Secrets { project, stores, contents, file: name, is_only_file: file.is_some() })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn names(&self) -> BTreeSet<String> {
        let files = self.contents.files.iter().filter(|(file, _)| !self.is_only_file || **file == self.file);
        files
            .flat_map(|(_, entries)| entries)
            .filter(|(_, entry)| entry.value.is_some())
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// The stored names, and those that the silhouette says a command needs.
    pub fn expected_names(&self) -> Result<BTreeSet<String>> {
        let path = self.project.checkout.join(&self.file);
        let mut names = self.names();
        if path.is_file() {
            names.extend(EnvFile::read(&path)?.sequestered().map(str::to_owned));
        }
        Ok(names)
    }

    /// The stored values of the access's names.
    pub fn stored(&self, access: Access) -> Result<Taken> {
        let values: Result<Vec<_>> = access
            .names
            .iter()
            .map(|name| {
                Ok((
                    name.clone(),
                    self.value(name)?.ok_or_else(|| Error::NotStored(name.clone()))?.to_owned(),
                ))
            })
            .collect();
        values.and_then(|values| self.logged(access, values))
    }

    /// The values of the access's names, from the store or else from the environment.
    pub fn stored_or_live(&self, access: Access) -> Result<Taken> {
        let (mut values, mut missing) = (Vec::new(), Vec::new());
        for name in &access.names {
            if !crate::dotenv::is_name(name) {
                return Err(Error::BadName);
            }
            match self.value(name)?.map(str::to_owned).or_else(|| env::var(name).ok()) {
                Some(value) => values.push((name.clone(), value)),
                None => missing.push(name.as_str()),
            }
        }
        if missing.is_empty() { self.logged(access, values) } else { Err(Error::Missing(missing.join(", "))) }
    }

    /// For looking for the stored values without being given them.
    pub fn redactor_only(&self, access: Access) -> Result<LazyRedactor> {
        Ok(self.logged(access, Vec::new())?.redactor)
    }

    fn value(&self, name: &str) -> Result<Option<&str>> {
        let own = self.contents.value(&self.file, name);
        if own.is_some() || self.is_only_file {
            return Ok(own);
        }
        let (files, values): (Vec<_>, BTreeSet<_>) = self
            .contents
            .files
            .keys()
            .filter_map(|file| Some((file.as_str(), self.contents.value(file, name)?)))
            .unzip();
        if values.len() > 1 {
            Err(Error::Ambiguous(name.to_owned(), files.join(" and ")))
        } else {
            Ok(values.first().copied())
        }
    }

    fn logged(&self, mut access: Access, values: Vec<(String, String)>) -> Result<Taken> {
        let stored = self.contents.all_values().map(|(name, value)| (name.to_owned(), value.to_owned()));
        let known: IndexSet<_> = values
            .iter()
            .cloned()
            .chain(stored)
            .filter(|(name, value)| is_worth_masking(name, value))
            .collect();
        // The caller's own words could hold a value.
        let whole = Redactor::of_keys(known.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        for text in [&mut access.program, &mut access.model, &mut access.provider, &mut access.purpose]
            .into_iter()
            .flatten()
        {
            *text = whole.text(text);
        }
        access.record(&self.stores, &self.project)?;
        let build =
            move || Redactor::of_variables(known.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        Ok(Taken { values, redactor: LazyLock::new(Box::new(build)) })
    }
}
