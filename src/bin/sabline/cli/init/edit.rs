//! Edits one of the project's files, keeping the rest of its content, its encoding and its line endings.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Edit {
    pub name: &'static str,
    path: PathBuf,
    /// As it is on disk, if it is there.
    old: Option<String>,
    /// With no byte-order mark, and LF for line ends.
    pub text: String,
    /// What is added, for showing. A diff could show a neighbouring line with a key in it.
    pub added: Vec<String>,
}

impl Edit {
    pub fn open(root: &Path, name: &'static str) -> Result<Edit> {
        let path = root.join(name);
        ensure!(
            sabline_runtime::Environment::of_process().lies_within(&path, root),
            "`{name}` leads outside the project"
        );
        let old = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            read => Some(read.with_context(|| format!("cannot read `{name}`"))?),
        };
        let text =
            old.as_deref().unwrap_or_default().trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        Ok(Edit { name, path, old, text, added: Vec::new() })
    }

    pub fn is_new(&self) -> bool {
        self.old.is_none()
    }

    pub fn append(&mut self, paragraphs: &str) {
        let gap = if self.text.is_empty() || self.text.ends_with("\n\n") {
            0
        } else {
            2 - usize::from(self.text.ends_with('\n'))
        };
        self.text += &("\n".repeat(gap) + paragraphs);
        self.added.extend(paragraphs.lines().map(str::to_owned));
    }

    /// `change` gets the object at `key`, and gives what it added.
    pub fn change_json(
        &mut self,
        key: &str,
        change: impl FnOnce(&mut Map<String, Value>) -> Result<Vec<String>>,
    ) -> Result<()> {
        let name = self.name;
        let text = if self.text.trim().is_empty() { "{}" } else { &self.text };
        let mut document: Map<String, Value> =
            serde_json::from_str(text).map_err(|error| anyhow!("`{name}` is not plain JSON: {error}"))?;
        let object = document.entry(key).or_insert(Map::new().into()).as_object_mut();
        let added = change(object.ok_or_else(|| anyhow!("`{key}` in `{name}` is not an object"))?)?;
        if !added.is_empty() {
            let indents = self.text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
            let indent = indents.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ");
            let mut bytes = Vec::new();
            document.serialize(&mut Serializer::with_formatter(
                &mut bytes,
                PrettyFormatter::with_indent(indent.as_bytes()),
            ))?;
            self.text = String::from_utf8(bytes)? + "\n";
            self.added.extend(added);
        }
        Ok(())
    }

    pub fn save(&self) -> Result<()> {
        let old = self.old.as_deref().unwrap_or_default();
        let mark = if old.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let text = if old.contains("\r\n") { self.text.replace('\n', "\r\n") } else { self.text.clone() };
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))
            .and_then(|()| sabline_secrets::replace_file(&self.path, format!("{mark}{text}").as_bytes()))
            .with_context(|| format!("cannot write `{}`", self.name))
    }
}
