//! An allowed path, which can be opened only beneath its grant's folder.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use rustix::io::Errno;

use crate::paths::Resolved;

pub struct AllowedPath {
    pub root: Arc<Dir>,
    /// Plain names only.
    pub relative: PathBuf,
    pub resolved: Resolved,
    /// Whether it was written as only a folder's path is.
    pub names_folder: bool,
    /// Why the system would not get there.
    pub lookup_error: Option<Errno>,
}

impl AllowedPath {
    pub fn new(root: Arc<Dir>, relative: PathBuf, resolved: Resolved) -> AllowedPath {
        AllowedPath { root, relative, resolved, names_folder: false, lookup_error: None }
    }

    /// The folder that holds it, and its name there.
    pub fn entry(&self) -> io::Result<(Arc<Dir>, &OsStr)> {
        let mut folder = self.start()?;
        let mut names = self.relative.iter();
        let last = names.next_back().unwrap_or(OsStr::new("."));
        for name in names {
            folder = Arc::new(folder.open_dir_nofollow(name)?);
        }
        Ok((folder, last))
    }

    /// The folder that `relative` starts from.
    pub fn start(&self) -> io::Result<Arc<Dir>> {
        self.lookup_error.map_or_else(|| Ok(self.root.clone()), |lookup_error| Err(lookup_error.into()))
    }

    /// As [`AllowedPath::entry`], for an operation that needs a file.
    pub fn file_entry(&self) -> io::Result<(Arc<Dir>, &OsStr)> {
        if self.names_folder {
            return Err(io::Error::other("that names a folder, and a file's own name is needed"));
        }
        self.entry()
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        let (folder, name) = self.entry()?;
        let metadata = folder.symlink_metadata(name)?;
        if self.names_folder && !metadata.is_dir() { Err(Errno::NOTDIR.into()) } else { Ok(metadata) }
    }

    pub fn folder(&self) -> io::Result<Dir> {
        let (folder, name) = self.entry()?;
        folder.open_dir_nofollow(name)
    }

    /// Opening does not block, so that a FIFO is refused instead of being waited for.
    pub fn open(&self, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
        let (folder, name) = self.file_entry()?;
        let file = folder.open_with(name, options.follow(FollowSymlinks::No).nonblock(true))?;
        let metadata = regular(file.metadata()?)?;
        Ok((file, metadata))
    }

    pub fn open_to_read(&self) -> io::Result<(File, Metadata)> {
        self.open(OpenOptions::new().read(true))
    }
}

pub fn regular(metadata: Metadata) -> io::Result<Metadata> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(metadata),
        kind if kind.is_dir() => Err(io::Error::other("it is a folder")),
        kind if kind.is_symlink() => Err(io::Error::other("it is a link")),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}
