//! Reads a program, its imports, or an artifact from files.

mod remembered;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sabline_abi::{Code, Problem};
use sabline_compiler::{Analysis, Loader, Source, limits};
use sabline_runtime::{Artifact, Environment, SourceError, decoded, read_source};
use sha2::{Digest, Sha256};

pub use self::tree::scripts;
use crate::report::Report;

/// The name under which `-e` is reported.
pub const ONE_LINER: &str = "-e";
/// The name of a program that arrives as text, which stands in the working directory.
const GIVEN: &str = "<source>";

type NamedBytes = (String, Vec<u8>);

/// Where a program comes from.
#[derive(Clone)]
pub enum Entry {
    /// The path of a script or an artifact.
    File(String),
    /// The text of a script.
    Text(String),
    /// The statements of a `main`, whose effects are inferred.
    Statements(String),
}

/// What an entry turns out to be.
pub enum Program {
    /// Checked, with whatever errors it has.
    Source(Box<Analysis>),
    /// Already built.
    Artifact(Artifact),
}

enum Opened {
    Source(Source),
    Artifact(Artifact),
}

/// Reads a program's files. It remembers those of the last entry that it opened, since a confined run cannot look again.
pub struct SourceFiles {
    /// Where relative paths start.
    pub environment: Environment,
    /// The resolved folder that imports must lie in.
    pub root: Option<PathBuf>,
    /// What the entry's SHA-256 must be, in lower-case hexadecimal.
    pub pinned: Option<String>,
    read: Arc<Mutex<Vec<NamedBytes>>>,
}

/// In lower-case hexadecimal.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Entry {
    /// What messages call it.
    pub fn name(&self) -> &str {
        match self {
            Entry::File(path) => path,
            Entry::Text(_) => GIVEN,
            Entry::Statements(_) => ONE_LINER,
        }
    }

    fn analysis(&self, source: Source, imports: &mut dyn Loader) -> Analysis {
        let analyse =
            if matches!(self, Entry::Statements(_)) { Analysis::of_statements } else { Analysis::of_file };
        analyse(self.name(), source, imports)
    }
}

/// In this process's working directory.
impl Default for SourceFiles {
    fn default() -> SourceFiles {
        SourceFiles::new(Environment::of_process())
    }
}

/// A clone remembers for itself, so each thread can have one.
impl Clone for SourceFiles {
    fn clone(&self) -> SourceFiles {
        self.remembering_in(Arc::new(Mutex::new(self.files().clone())))
    }
}

impl SourceFiles {
    /// With no root and no pinned digest.
    pub fn new(environment: Environment) -> SourceFiles {
        SourceFiles { environment, root: None, pinned: None, read: Arc::default() }
    }

    /// Forgets its files, and gives a reader for another thread whose files it remembers instead.
    pub(crate) fn delegate(&mut self) -> SourceFiles {
        // The last such reader may have run out of time, and still be reading.
        self.read = Arc::default();
        self.remembering_in(self.read.clone())
    }

    fn remembering_in(&self, read: Arc<Mutex<Vec<NamedBytes>>>) -> SourceFiles {
        SourceFiles {
            environment: self.environment.clone(),
            root: self.root.clone(),
            pinned: self.pinned.clone(),
            read,
        }
    }

    /// Reads an artifact, or reads and checks a script.
    pub fn open(&mut self, entry: &Entry) -> Result<Program, Problem> {
        Ok(match self.read_entry(entry)? {
            Opened::Source(source) => Program::Source(Box::new(entry.analysis(source, self))),
            Opened::Artifact(artifact) => Program::Artifact(artifact),
        })
    }

    fn read_entry(&mut self, entry: &Entry) -> Result<Opened, Problem> {
        self.files().clear();
        let name = entry.name();
        let failed = |error| unreadable(Code::EntryUnreadable, name, error);
        let (identity, bytes) = match entry {
            Entry::File(path) => {
                read_source(&self.environment, Path::new(path), Artifact::LARGEST_BYTES).map_err(failed)?
            }
            Entry::Text(text) | Entry::Statements(text) => (PathBuf::new(), text.clone().into_bytes()),
        };
        self.files().push((name.to_owned(), bytes.clone()));
        if let Some((pinned, found)) = self.pinned.as_ref().map(|pinned| (pinned, sha256(&bytes)))
            && *pinned != found
        {
            return Err(Problem::new(
                Code::WrongDigest,
                format!("the SHA-256 of `{name}` is {found}, not {pinned}"),
            )
            .fix("find out why it changed before you pin the new digest"));
        }
        if matches!(entry, Entry::File(_)) && (bytes.starts_with(b"\0asm") || name.ends_with(".wasm")) {
            return Artifact::new(bytes).map(Opened::Artifact);
        }
        source(&identity, bytes).map(Opened::Source).map_err(failed)
    }

    /// As [`SourceFiles::open`], for an entry that must be source.
    pub fn analyse(&mut self, entry: &Entry) -> Result<Box<Analysis>, Problem> {
        match self.open(entry)? {
            Program::Source(analysis) => Ok(analysis),
            Program::Artifact(_) => Err(Problem::new(
                Code::EntryUnreadable,
                format!("`{}` is an artifact, not source", entry.name()),
            )
            .fix("an artifact can be run or audited")),
        }
    }

    /// A source file's bytes, and where they really are.
    pub fn bytes(&self, path: &str) -> Result<(PathBuf, Vec<u8>), Problem> {
        read_source(&self.environment, Path::new(path), limits::SOURCE_BYTES)
            .map_err(|error| unreadable(Code::EntryUnreadable, path, error))
    }

    /// The name and the SHA-256 of each file that has been read, the entry first.
    pub fn digests(&self) -> Vec<(String, String)> {
        let name = |name: &str| if name == ONE_LINER { GIVEN } else { name }.to_owned();
        self.files().iter().map(|(file, bytes)| (name(file), sha256(bytes))).collect()
    }

    /// Finds the source of a run's problem. An artifact names its files from the entry's folder.
    pub fn locate(&self, mut problem: Problem) -> Report {
        let files = self.files();
        let entry = files.first().filter(|(_, bytes)| !bytes.starts_with(b"\0asm"));
        let Some(((entry, _), location)) = entry.zip(problem.location.as_mut()) else {
            return problem.into();
        };
        let path = Path::new(entry).with_file_name(&location.file);
        location.file = path.to_string_lossy().into_owned();
        let text = files
            .iter()
            .find(|(name, _)| Path::new(name) == path)
            .and_then(|(_, bytes)| decoded(bytes.clone()).ok());
        Report::new(problem, false, |at| Some(text.as_ref()?.lines().nth(at.line as usize - 1)?.to_owned()))
    }

    fn files(&self) -> MutexGuard<'_, Vec<NamedBytes>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Loader for SourceFiles {
    fn load(&mut self, path: &str) -> Result<Option<Source>, Problem> {
        if self.root.as_ref().is_some_and(|root| !self.environment.lies_within(Path::new(path), root)) {
            return Err(Problem::new(Code::ImportOutsideRoot, format!("`{path}` is outside the project"))
                .fix("import a file beneath the project's root, or a standard module by its name"));
        }
        let failed = |error| unreadable(Code::ImportMissing, path, error);
        let (identity, bytes) = match read_source(&self.environment, Path::new(path), limits::SOURCE_BYTES) {
            Err(SourceError::Missing) => return Ok(None),
            read => read.map_err(failed)?,
        };
        // A diagnostic quotes its line, so an import must not be a way to see some other file.
        if identity.extension().is_none_or(|ending| ending != "vel") {
            return Err(Problem::new(Code::ImportMissing, format!("`{path}` is not a `.vel` file"))
                .fix("read data with `read_file`"));
        }
        if self.pinned.is_some() {
            return Err(Problem::new(
                Code::WrongDigest,
                format!("the pinned digest does not cover the import `{path}`"),
            )
            .fix("pin the artifact that `sabline build` makes"));
        }
        let mut files = self.files();
        if files.iter().all(|(name, _)| name != path) {
            files.push((path.to_owned(), bytes.clone()));
        }
        source(&identity, bytes).map(Some).map_err(failed)
    }
}

fn source(identity: &Path, bytes: Vec<u8>) -> Result<Source, SourceError> {
    Ok(Source { identity: identity.to_string_lossy().into_owned(), text: decoded(bytes)? })
}

fn unreadable(code: Code, path: &str, error: SourceError) -> Problem {
    match error {
        SourceError::Missing => Problem::new(code, format!("cannot find `{path}`"))
            .fix("check its spelling, and the folder that you are in"),
        SourceError::Unreadable(cause) => Problem::new(code, format!("cannot read `{path}`: {cause}")),
        SourceError::Refused(problem) => problem,
    }
}
