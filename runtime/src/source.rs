//! Reads a program's own files. They pass the same rule as a script's reads, so that no
//! diagnostic ever quotes a credential.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sabline_abi::{Code, Problem};

use crate::environment::Environment;
use crate::judge::both_names;
use crate::paths::credentials::{found_in, may_hold_credential};
use crate::paths::{cause, protected, resolve};

/// Why a program's file was not read.
#[derive(Debug)]
pub enum SourceError {
    /// Nothing is there.
    Missing,
    /// With the cause.
    Unreadable(String),
    /// It is protected, or too large.
    Refused(Problem),
}

impl From<io::Error> for SourceError {
    fn from(error: io::Error) -> SourceError {
        if error.kind() == io::ErrorKind::NotFound {
            SourceError::Missing
        } else {
            SourceError::Unreadable(cause(&error))
        }
    }
}

/// The resolved path and the bytes of an entry file or an import, which may have at most `largest` bytes.
pub fn read_source(
    environment: &Environment,
    path: &Path,
    largest: usize,
) -> Result<(PathBuf, Vec<u8>), SourceError> {
    let resolved = resolve(environment.working_dir()?, path)?;
    if resolved.names().any(|name| protected::is_credential(name) || protected::is_forbidden(name))
        || resolved.names().any(may_hold_credential) && !found_in(&resolved.path).is_empty()
    {
        let message = format!(
            "{} is a protected file, and cannot be part of a program",
            both_names(&path.to_string_lossy(), &resolved.path)
        );
        return Err(SourceError::Refused(
            Problem::new(Code::Credential, message).fix("keep programs in ordinary `.vel` files"),
        ));
    }
    let metadata = fs::metadata(&resolved.path)?;
    if !metadata.is_file() {
        let cause = if metadata.is_dir() { "it is a folder" } else { "it is not a regular file" };
        return Err(SourceError::Unreadable(cause.to_owned()));
    }
    if metadata.len() > largest as u64 {
        let message = format!("`{}` is larger than {} MiB", path.display(), largest >> 20);
        return Err(SourceError::Refused(
            Problem::new(Code::TooLarge, message).fix("keep data in files, and read it at run time"),
        ));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(&resolved.path)?.take(largest as u64).read_to_end(&mut bytes)?;
    Ok((resolved.path, bytes))
}
