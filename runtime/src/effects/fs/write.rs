//! Changing files. What is replaced is replaced whole or not at all.

use std::io::{self, Seek, Write};
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{File, OpenOptions, Permissions, PermissionsExt};
use cap_tempfile::TempFile;
use sabline_abi::{Code, Problem};

use super::failure;
use super::judge::{Intent, permit};
use super::place::{Place, regular};
use crate::host::Host;
use crate::stop::{Answer, Trouble};

pub fn replace(host: &mut Host, path: &str, text: &str) -> Answer<()> {
    let written = permit(host, [(path, Intent::Write)]).and_then(|[place]| {
        replace_with(&place, None, |file| file.write_all(text.as_bytes())).map_err(failure("write", path))
    });
    written.map_err(|trouble| match trouble {
        Trouble::Failure(reason) => Problem::new(Code::WriteFailed, reason)
            .fix("its folder must exist and be writable; `make_dir` makes one")
            .into(),
        refusal => refusal,
    })
}

pub fn append(host: &mut Host, path: &str, text: &str) -> Answer<()> {
    let [place] = permit(host, [(path, Intent::Write)])?;
    place
        .open(OpenOptions::new().append(true).create(true))
        .and_then(|(mut file, _)| append_whole(&mut file, text.as_bytes()))
        .map_err(failure("append to", path))
}

/// What a full disk lets through is taken back, since half a line would spoil the next one too.
fn append_whole(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    let written = file.write(bytes)?;
    if written == bytes.len() {
        return Ok(());
    }
    let start = file.stream_position()?.saturating_sub(written as u64);
    file.write_all(&bytes[written..]).inspect_err(|_| drop(file.set_len(start)))
}

pub fn make_dir(host: &mut Host, path: &str) -> Answer<()> {
    let [place] = permit(host, [(path, Intent::Write)])?;
    let made =
        place.relative.iter().try_fold(place.root.clone(), |folder, name| match folder.create_dir(name) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => folder.open_dir_nofollow(name).map(Arc::new),
        });
    made.map(drop).map_err(failure("make", path))
}

/// Moving a file somewhere that the script can read is a read of it.
pub fn rename(host: &mut Host, source: &str, target: &str) -> Answer<()> {
    let [_, from, to] =
        permit(host, [(source, Intent::Read), (source, Intent::Unlink), (target, Intent::Write)])?;
    let moved = || {
        let ((from_folder, from_name), (to_folder, to_name)) = (from.entry()?, to.entry()?);
        regular(from_folder.symlink_metadata(from_name)?)?;
        if from.resolved != to.resolved && to_folder.symlink_metadata(to_name).is_ok() {
            return Err(io::Error::other(format!("`{target}` exists")));
        }
        from_folder.rename(from_name, &to_folder, to_name)
    };
    moved().map_err(failure("rename", source))
}

pub fn copy(host: &mut Host, source: &str, target: &str) -> Answer<()> {
    let [from, to] = permit(host, [(source, Intent::Read), (target, Intent::Write)])?;
    let (mut original, metadata) = from.open_to_read().map_err(failure("copy", source))?;
    replace_with(&to, Some(metadata.permissions()), |file| io::copy(&mut original, file).map(drop))
        .map_err(failure("write", target))
}

pub fn remove(host: &mut Host, path: &str) -> Answer<()> {
    let [place] = permit(host, [(path, Intent::Unlink)])?;
    let removed = place.entry().and_then(|(folder, name)| {
        if folder.symlink_metadata(name)?.is_dir() {
            folder.remove_dir(name)
        } else {
            folder.remove_file(name)
        }
    });
    removed.map_err(failure("remove", path))
}

/// The old file's permissions are kept; a new file gets `permissions`, if there are any.
fn replace_with(
    place: &Place,
    permissions: Option<Permissions>,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    // Opening the old file shows that it may be written, which renaming over it would not ask.
    let permissions = match place.open(OpenOptions::new().write(true)) {
        Ok((_, old)) => Some(old.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => permissions,
        Err(error) => return Err(error),
    };
    let (folder, name) = place.entry()?;
    let mut replacement = TempFile::new(&folder)?;
    if let Some(permissions) = permissions {
        // A script's bytes must not become set-user-ID.
        replacement.as_file().set_permissions(Permissions::from_mode(permissions.mode() & 0o777))?;
    }
    fill(replacement.as_file_mut())?;
    replacement.replace(name)
}
