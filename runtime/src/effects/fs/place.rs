//! A path that has been allowed, and the only ways to open it.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, File, Metadata, OpenOptions};

pub struct Place {
    pub root: Arc<Dir>,
    /// Plain names only.
    pub relative: PathBuf,
    pub resolved: PathBuf,
}

impl Place {
    /// The folder that holds it, and its name there.
    pub fn entry(&self) -> io::Result<(Arc<Dir>, &OsStr)> {
        let mut folder = self.root.clone();
        let mut names = self.relative.iter();
        let last = names.next_back().unwrap_or(OsStr::new("."));
        for name in names {
            folder = Arc::new(folder.open_dir_nofollow(name)?);
        }
        Ok((folder, last))
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        let (folder, name) = self.entry()?;
        folder.symlink_metadata(name)
    }

    pub fn folder(&self) -> io::Result<Dir> {
        let (folder, name) = self.entry()?;
        folder.open_dir_nofollow(name)
    }

    /// Opening does not block, so that a FIFO is refused instead of being waited for.
    pub fn open(&self, options: &mut OpenOptions) -> io::Result<(File, Metadata)> {
        let (folder, name) = self.entry()?;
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
        _ => Err(io::Error::other("it is not a regular file")),
    }
}
