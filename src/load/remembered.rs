//! Keeps the artifact that a script was built to, so that its next run need not check and build it again.
//!
//! An entry is found by the script's name and bytes. It lists the imports that were asked for, and each is read again,
//! by the same rules, before the entry is trusted.

use sabline_abi::Problem;
use sabline_compiler::{Analysis, Loader, Source};
use sabline_runtime::{Artifact, BuildCache};

use super::{Entry, Opened, SourceFiles, sha256};

/// An import's path, and its file's identity and digest if it has one. Where it has none, a standard module stands in.
type Import = (String, Option<(String, String)>);

/// Notes what the compiler asks of a loader.
struct Recorder<'a> {
    files: &'a mut SourceFiles,
    imports: Vec<Import>,
}

impl Loader for Recorder<'_> {
    fn load(&mut self, path: &str) -> Result<Option<Source>, Problem> {
        let source = self.files.load(path)?;
        self.imports.push(import(path, source.as_ref()));
        Ok(source)
    }
}

fn import(path: &str, source: Option<&Source>) -> Import {
    (path.to_owned(), source.map(|source| (source.identity.clone(), sha256(source.text.as_bytes()))))
}

impl SourceFiles {
    /// The entry's artifact. If it has to be made, `build` does that, and says whether it may be kept.
    pub(crate) fn artifact<E: From<Problem>>(
        &mut self,
        entry: &Entry,
        cache: Option<&BuildCache>,
        build: impl FnOnce(&Analysis) -> Result<(Artifact, bool), E>,
    ) -> Result<Artifact, E> {
        let source = match self.read_entry(entry)? {
            Opened::Artifact(artifact) => return Ok(artifact),
            Opened::Source(source) => source,
        };
        let is_statements = matches!(entry, Entry::Statements(_));
        let key = format!("{:?}{}", (entry.name(), is_statements, &source.identity), source.text);
        if let Some(artifact) = cache.and_then(|cache| self.recall(&cache.get(key.as_bytes())?)) {
            return Ok(artifact);
        }
        let mut recorder = Recorder { files: self, imports: Vec::new() };
        let (artifact, is_kept) = build(&entry.analysis(source, &mut recorder))?;
        if let (Some(cache), true, Ok(imports)) = (cache, is_kept, serde_json::to_vec(&recorder.imports)) {
            cache.put(key.as_bytes(), &[&imports, artifact.bytes()].concat());
        }
        Ok(artifact)
    }

    /// What is kept is the imports as JSON, and then the artifact.
    fn recall(&mut self, kept: &[u8]) -> Option<Artifact> {
        let mut json = serde_json::Deserializer::from_slice(kept).into_iter::<Vec<Import>>();
        let is_unchanged =
            |noted: &Import| self.load(&noted.0).is_ok_and(|now| import(&noted.0, now.as_ref()) == *noted);
        if json.next()?.ok()?.iter().all(is_unchanged) {
            return Artifact::new(kept[json.byte_offset()..].to_vec()).ok();
        }
        self.files().truncate(1);
        None
    }
}
