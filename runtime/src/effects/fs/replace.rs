//! Replaces a file atomically, keeping its owner, mode and attributes.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use rustix::fs::RenameFlags;
use rustix::io::Errno;
use xattr::FileExt;

use crate::judge::AllowedPath;

/// What a new file holds: a copy of another, and then some bytes.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub file: Option<&'a File>,
    pub bytes: &'a [u8],
}

impl Contents<'_> {
    fn len(self) -> io::Result<u64> {
        Ok(self.file.map(File::metadata).transpose()?.map_or(0, |found| found.len())
            + self.bytes.len() as u64)
    }

    fn write_to(self, mut target: &File) -> io::Result<()> {
        if let Some(mut file) = self.file {
            file.rewind()?;
            io::copy(&mut file, &mut target)?;
        }
        target.write_all(self.bytes)
    }
}

/// `mode`, less the umask, is for a file that did not exist.
pub fn replace(place: &AllowedPath, contents: Contents, mode: u32) -> io::Result<()> {
    let (folder, name) = place.file_entry()?;
    // Opening the old file shows that it may be written, which renaming over it would not ask.
    let old = match place.open(OpenOptions::new().write(true)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let temp = TempFile::new(&folder, mode)?;
            contents.write_to(&temp.file)?;
            return temp.replace(name);
        }
        old => old?.0.into_std(),
    };
    let renamed = TempFile::new(&folder, 0o600).and_then(|temp| {
        contents.write_to(&temp.file)?;
        copy_attributes(&old, &temp.file)?;
        // Otherwise a power cut could leave the name on a file with nothing in it yet.
        temp.file.sync_all()?;
        temp.replace(name)
    });
    // The folder is closed to us, the owner or an attribute is not ours to give, or the file is a mount.
    const NO_RENAME: [Errno; 7] =
        [Errno::ACCESS, Errno::PERM, Errno::ROFS, Errno::INVAL, Errno::NOTSUP, Errno::BUSY, Errno::XDEV];
    match renamed {
        Err(error) if Errno::from_io_error(&error).is_some_and(|errno| NO_RENAME.contains(&errno)) => {
            overwrite(&old, contents)
        }
        renamed => renamed,
    }
}

fn overwrite(file: &File, contents: Contents) -> io::Result<()> {
    let (found, length) = (file.metadata()?, contents.len()?);
    if found.nlink() > 1 {
        return Err(io::Error::other(
            "it cannot be replaced, and writing into it would change its other hard links",
        ));
    }
    // Room is taken first, so that a full disk leaves the old text.
    if length > found.len() {
        match rustix::fs::fallocate(
            file,
            rustix::fs::FallocateFlags::empty(),
            found.len(),
            length - found.len(),
        ) {
            Ok(()) | Err(Errno::NOTSUP) => {}
            Err(errno) => return file.set_len(found.len()).and(Err(errno.into())),
        }
    }
    clear_set_id(file, found.mode());
    contents.write_to(file)?;
    file.set_len(length)?;
    file.sync_all()
}

/// A script's bytes must not become set-user-ID. The kernel sees to that itself for all but root.
pub fn clear_set_id(file: &File, mode: u32) {
    if mode & 0o6000 != 0 {
        let _ = file.set_permissions(Permissions::from_mode(mode & 0o777));
    }
}

/// The owner, the group, the extended attributes with the ACL among them, and the mode. It copies all that
/// it can, and after an error gives the group nothing.
pub fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
    let (wanted, found) = (from.metadata()?, to.metadata()?);
    let extended = copy_extended_attributes(from, to);
    let differing = |wanted, found| Some(wanted).filter(|_| wanted != found);
    let give =
        |owner: Option<u32>, group: Option<u32>| owner.or(group).map_or(Ok(()), |_| fchown(to, owner, group));
    let shared = extended.and(give(None, differing(wanted.gid(), found.gid())));
    let mode = wanted.mode() & if shared.is_ok() { 0o777 } else { 0o707 };
    let moded = to.set_permissions(Permissions::from_mode(mode));
    shared.and(moded).and(give(differing(wanted.uid(), found.uid()), None))
}

fn copy_extended_attributes(from: &File, to: &File) -> io::Result<()> {
    /// They vouch for the old bytes.
    const NOT_COPIED: [&str; 3] = ["security.capability", "security.ima", "security.evm"];
    let names = |file: &File| match file.list_xattr() {
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NOTSUP) => Ok(Vec::new()),
        names => {
            Ok::<_, io::Error>(names?.filter(|name| !NOT_COPIED.iter().any(|other| name == other)).collect())
        }
    };
    // The new file may have inherited an ACL from its folder.
    for name in [names(from)?, names(to)?].concat() {
        match (from.get_xattr(&name)?, to.get_xattr(&name)?) {
            (wanted, found) if wanted == found => {}
            (Some(wanted), _) => to.set_xattr(&name, &wanted)?,
            (None, _) => to.remove_xattr(&name)?,
        }
    }
    Ok(())
}

/// A file that is not under its name yet, and that goes away if it never gets there.
pub struct TempFile<'a> {
    pub file: File,
    folder: &'a Dir,
    /// Where the system can do without, it has none, so that even a killed run leaves nothing behind.
    name: Option<OsString>,
}

impl<'a> TempFile<'a> {
    pub fn new(folder: &'a Dir, mode: u32) -> io::Result<TempFile<'a>> {
        if let Some(file) = unnamed::create(folder, mode) {
            return Ok(TempFile { file, folder, name: None });
        }
        let name = temp_name();
        let file = folder.open_with(&name, OpenOptions::new().write(true).create_new(true).mode(mode))?;
        Ok(TempFile { file: file.into_std(), folder, name: Some(name) })
    }

    fn replace(self, name: &OsStr) -> io::Result<()> {
        let folder = self.folder;
        self.publish(|temp| folder.rename(temp, folder, name))
    }

    /// It fails if the name is taken.
    pub fn add(self, name: &OsStr) -> io::Result<()> {
        let folder = self.folder;
        self.publish(|temp| rename_to_new(folder, temp, folder, name))
    }

    fn publish(mut self, rename: impl FnOnce(&OsStr) -> io::Result<()>) -> io::Result<()> {
        let name = self.name.clone().unwrap_or_else(temp_name);
        if self.name.replace(name.clone()).is_none() {
            unnamed::link(&self.file, self.folder, &name)?;
        }
        rename(&name).inspect(|()| self.name = None)
    }
}

impl Drop for TempFile<'_> {
    fn drop(&mut self) {
        self.name.take().map(|name| self.folder.remove_file(name));
    }
}

fn temp_name() -> OsString {
    format!(".sabline-{:016x}", rand::random::<u64>()).into()
}

/// It fails if the new name is taken, even by a file that appears meanwhile where the file system can tell.
pub fn rename_to_new(from: &Dir, old: &OsStr, to: &Dir, new: &OsStr) -> io::Result<()> {
    match rustix::fs::renameat_with(from, old, to, new, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) if to.symlink_metadata(new).is_err() => {
            from.rename(old, to, new)
        }
        renamed => Ok(renamed?),
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::path::Path;
    use std::sync::LazyLock;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, openat};

    use super::*;

    /// Such a file gets its name through this folder.
    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(folder: &Dir, mode: u32) -> Option<File> {
        static CAN_LINK: LazyLock<bool> = LazyLock::new(|| Path::new(OPEN_FILES).is_dir());
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Some(CAN_LINK.then(|| openat(folder, ".", flags, Mode::from_raw_mode(mode)))?.ok()?.into())
    }

    pub fn link(file: &File, folder: &Dir, name: &OsStr) -> io::Result<()> {
        Ok(linkat(CWD, format!("{OPEN_FILES}/{}", file.as_raw_fd()), folder, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: &Dir, _mode: u32) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Dir, _: &OsStr) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
