//! The folder of stores: one age file for each project, beside the one identity that opens them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use age::secrecy::ExposeSecret;
use age::x25519::Identity;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::classify::is_secret;
use crate::dotenv::{self, Assignment};
use crate::durable::replace_private_file;
use crate::error::{Error, Result, failed, read_if_there};
use crate::private;
use crate::project::Project;
use crate::provider::Provider;

const FORMAT: u64 = 1;
/// Starts the name of a file that a worktree keeps to itself. The worktree's label follows, and then the file.
pub const WORKTREES: &str = ".git/worktrees/";

/// The env file that a name in the store stands for.
pub fn file_of(key: &str) -> &str {
    key.strip_prefix(WORKTREES).and_then(|rest| rest.split_once('/')).map_or(key, |(_, file)| file)
}

/// What one store holds, as JSON inside the encryption.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    format: u64,
    pub root: PathBuf,
    pub fingerprint: Option<String>,
    /// By env file, then by name. A file that a worktree keeps to itself has that worktree's prefix.
    pub files: IndexMap<String, IndexMap<String, Entry>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// `None` if a command gives it, or the name only occurs in a comment.
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Provider>,
    /// What a person has said, which overrules how the value looks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<bool>,
    /// The value before it was last replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
    /// What each of the name's markers in the silhouette stands for.
    pub lines: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<String>,
}

impl Contents {
    pub fn empty(project: &Project) -> Contents {
        Contents {
            format: FORMAT,
            root: project.root.clone(),
            fingerprint: project.fingerprint(),
            files: IndexMap::new(),
        }
    }

    /// Whether any file has a value for the name.
    pub fn has(&self, name: &str) -> bool {
        self.files.values().any(|entries| entries.get(name).is_some_and(Entry::is_set))
    }

    /// Every secret that any name has or last had, in any file.
    pub fn secrets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.values().flatten().flat_map(|(name, entry)| {
            let previous =
                entry.previous.iter().filter(|old| entry.secret == Some(true) || is_secret(name, old));
            entry
                .value
                .iter()
                .filter(|_| entry.is_secret(name))
                .chain(previous)
                .map(|value| (name.as_str(), value.as_str()))
        })
    }
}

impl Entry {
    /// The line that gave it its value.
    pub fn assignment(&self) -> Option<Assignment> {
        dotenv::assignment(self.lines.last().filter(|_| self.value.is_some())?).ok()
    }

    /// Keeps the old value, so that it is still masked.
    pub fn set(&mut self, value: Option<&str>) {
        if self.value.as_deref() != value {
            self.previous =
                std::mem::replace(&mut self.value, value.map(str::to_owned)).or(self.previous.take());
            // That the old value was harmless says nothing of the new one.
            self.secret.take_if(|is_secret| !*is_secret);
        }
        self.from = None;
    }

    pub fn is_set(&self) -> bool {
        self.value.is_some() || self.from.is_some()
    }

    pub fn is_secret(&self, name: &str) -> bool {
        self.from.is_some()
            || self.secret.unwrap_or_else(|| self.value.as_ref().is_some_and(|value| is_secret(name, value)))
    }
}

pub struct Stores {
    folder: PathBuf,
}

impl Stores {
    pub fn locate() -> Result<Stores> {
        Ok(Stores { folder: crate::config_dir().ok_or(Error::NoHome)?.join("secrets") })
    }

    /// `extension` tells the store from its log.
    pub fn path(&self, root: &Path, extension: &str) -> PathBuf {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let readable: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        let digest = Sha256::digest(root.as_os_str().as_encoded_bytes());
        self.folder.join(format!("{readable}-{}.{extension}", hex::encode(&digest[..16])))
    }

    pub fn create_folder(&self) -> Result<()> {
        let ignore = self.folder.join(".gitignore");
        self.folder
            .ancestors()
            .take(2)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .try_for_each(|folder| private::create_dir(folder).map_err(failed("use", folder)))?;
        if ignore.exists() {
            Ok(())
        } else {
            replace_private_file(&ignore, b"*\n").map_err(failed("write", &ignore))
        }
    }

    /// Keeps other writers out until it is dropped. Readers need no lock: a store is replaced whole.
    pub fn lock(&self) -> Result<File> {
        self.create_folder()?;
        let path = self.folder.join("lock");
        private::open_to_append(&path)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(failed("lock", &path))
    }

    /// The project's store. Having none is an error if the project had one before it was moved.
    pub fn load(&self, project: &Project) -> Result<Option<Contents>> {
        let contents = self.read(&self.path(&project.root, "age"))?;
        match contents.is_none().then(|| self.left_behind(project)).flatten() {
            Some(moved) => Err(Error::Moved(moved.root)),
            None => Ok(contents),
        }
    }

    pub fn left_behind(&self, project: &Project) -> Option<Contents> {
        let fingerprint = project.fingerprint()?;
        self.all().find(|contents| contents.fingerprint.as_ref() == Some(&fingerprint))
    }

    /// Those that can be read.
    pub fn all(&self) -> impl Iterator<Item = Contents> {
        self.store_paths().filter_map(|path| self.read(&path).ok().flatten())
    }

    fn store_paths(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "age"))
    }

    pub fn read(&self, path: &Path) -> Result<Option<Contents>> {
        let Some(encrypted) = read_if_there(path)? else { return Ok(None) };
        let damaged = || Error::Damaged(path.to_owned());
        let plain = age::decrypt(&self.identity()?, &encrypted).map_err(|_| damaged())?;
        let json: serde_json::Value = serde_json::from_slice(&plain).map_err(|_| damaged())?;
        match json["format"].as_u64().ok_or_else(damaged)? {
            FORMAT => serde_json::from_value(json).map(Some).map_err(|_| damaged()),
            newer => Err(Error::NewerFormat(path.to_owned(), newer)),
        }
    }

    /// Durably. The caller holds the lock.
    pub fn save(&self, contents: &Contents) -> Result<()> {
        let identity = match self.identity() {
            Err(Error::NoIdentity(path)) if self.store_paths().next().is_none() => {
                #[expect(
                    deprecated,
                    reason = "every release of the `age` tool opens this kind, and only recent ones the post-quantum kind"
                )]
                let identity = Identity::generate();
                let text = format!(
                    "# public key: {}\n{}\n",
                    identity.to_public(),
                    identity.to_string().expose_secret()
                );
                replace_private_file(&path, text.as_bytes()).map_err(failed("write", &path))?;
                identity
            }
            identity => identity?,
        };
        let path = self.path(&contents.root, "age");
        let encrypted = serde_json::to_vec_pretty(contents)
            .map_err(Into::into)
            .and_then(|plain| age::encrypt(&identity.to_public(), &plain).map_err(std::io::Error::other));
        encrypted.and_then(|bytes| replace_private_file(&path, &bytes)).map_err(failed("write", &path))
    }

    /// Tells whether a value is the same later, and gives nothing away to someone without the identity.
    pub fn digester(&self) -> impl Fn(&str, &[u8]) -> String + use<> {
        let key = read_if_there(&self.folder.join("identity.txt")).ok().flatten().unwrap_or_default();
        move |name, value| {
            let digest =
                Sha256::new().chain_update(&key).chain_update(name).chain_update("=").chain_update(value);
            hex::encode(&digest.finalize()[..6])
        }
    }

    fn identity(&self) -> Result<Identity> {
        let path = self.folder.join("identity.txt");
        let bytes = read_if_there(&path)?.ok_or_else(|| Error::NoIdentity(path.clone()))?;
        String::from_utf8_lossy(&bytes)
            .lines()
            .find_map(|line| line.trim().parse().ok())
            .ok_or(Error::Damaged(path))
    }
}
