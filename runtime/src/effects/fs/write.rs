//! Writes, copies and moves files, and makes folders.

use std::fs::{File, FileTimes, Permissions};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use cap_fs_ext::DirExt;
use cap_std::fs::{DirBuilder, DirBuilderExt, OpenOptions, OpenOptionsExt};
use encoding_rs::Encoding;
use sabline_abi::{Code, Problem};

use super::replace::{self, Contents, TempFile, clear_set_id, copy_attributes, rename_to_new};
use super::{Files, failure};
use crate::judge::{AllowedPath, Intent, regular};
use crate::ledger::Call;
use crate::paths::{cause, protected};
use crate::text::Style;
use sabline_abi::host::{HostError, HostResult};
use sabline_abi::quoted;

impl Files {
    pub fn write(&mut self, call: &Call, path: &str, text: &str) -> HostResult<()> {
        let unwritten = |reason| Problem::new(Code::WriteFailed, reason);
        let [place] = self.permit(call, [(path, Intent::Write)]).map_err(|error| match error {
            HostError::Failure(reason) => unwritten(reason).into(),
            refusal => refusal,
        })?;
        let style = style_of(self, &place);
        let old = style.is_mixed.then(|| self.as_saved(&place)).flatten();
        let contents = Contents { file: None, bytes: &style.encode(text, old.as_deref()) };
        replace::replace(&place, contents, new_mode(self, &place, 0o666)).map_err(|error| {
            let problem = unwritten(format!("cannot write {}: {}", quoted(path), cause(&error)));
            match error.kind() {
                io::ErrorKind::NotFound => problem.fix("its folder must exist; `make_dir` makes one").into(),
                _ => problem.into(),
            }
        })
    }

    pub fn append(&mut self, call: &Call, path: &str, text: &str) -> HostResult<()> {
        let [place] = self.permit(call, [(path, Intent::Write)])?;
        let appended = || {
            let mode = new_mode(self, &place, 0o666);
            let open =
                |reads| place.open(OpenOptions::new().read(reads).append(true).create(true).mode(mode));
            let mut file = open(true).or_else(|_| open(false))?.0.into_std();
            // UTF-8 at the end of a UTF-16 file would spoil it, whether or not the run has read it.
            let mut start = [0; 3];
            let length = file.read_at(&mut start, 0).unwrap_or(0);
            let mut style = style_of(self, &place);
            style.mark = Encoding::for_bom(&start[..length]).map(|(encoding, _)| encoding);
            let (bytes, found) = (style.encode_more(text), file.metadata()?);
            if found.nlink() > 1 {
                // Its other name may lie outside the grant.
                return replace::replace(&place, Contents { file: Some(&file), bytes: &bytes }, mode);
            }
            clear_set_id(&file, found.mode());
            append_whole(&mut file, &bytes)
        };
        appended().map_err(failure("append to", path))
    }

    pub fn make_dir(&mut self, call: &Call, path: &str) -> HostResult<()> {
        let [place] = self.permit(call, [(path, Intent::MakeFolder)])?;
        let made = || {
            // A link to a disk that is not mounted must not become a folder on this one.
            if place
                .resolved
                .names()
                .flat_map(Path::ancestors)
                .any(|path| path.is_symlink() && !path.exists())
            {
                return Err(io::Error::other("it goes through a link that leads nowhere"));
            }
            let (mut folder, depth) = (place.start()?, place.relative.iter().count());
            for (index, name) in place.relative.iter().enumerate() {
                let resolved = place.resolved.path.ancestors().nth(depth - index - 1);
                let mode = if resolved.is_some_and(protected::is_among_credentials) { 0o700 } else { 0o777 };
                folder = match folder.create_dir_with(name, DirBuilder::new().mode(mode)) {
                    Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                    _ => Arc::new(folder.open_dir_nofollow(name)?),
                };
            }
            Ok(())
        };
        made().map_err(failure("make", path))
    }

    /// Moving a file somewhere that the script can read is a read of it.
    pub fn rename(&mut self, call: &Call, source: &str, target: &str) -> HostResult<()> {
        let [_, from, to] = self.permit(
            call,
            [(source, Intent::Read), (source, Intent::RenameOrRemove), (target, Intent::RenameOrRemove)],
        )?;
        let (to_folder, to_name) = to.file_entry().map_err(failure("rename to", target))?;
        let style = style_of(self, &from);
        let moved = || {
            let (from_folder, from_name) = from.file_entry()?;
            regular(from_folder.symlink_metadata(from_name)?)?;
            if from.resolved.path == to.resolved.path {
                return Ok(());
            }
            match rename_to_new(&from_folder, from_name, &to_folder, to_name) {
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => move_by_copying(&from, &to)?,
                renamed => renamed?,
            }
            if is_secret(self, &to) {
                let file = to.open_to_read()?.0.into_std();
                file.set_permissions(Permissions::from_mode(file.metadata()?.mode() & 0o700))?;
            }
            Ok(())
        };
        moved().map_err(|error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                format!("cannot rename {}: {} exists", quoted(source), quoted(target)).into()
            }
            _ => failure("rename", source)(error),
        })?;
        self.remember(&to, style);
        Ok(())
    }

    pub fn copy(&mut self, call: &Call, source: &str, target: &str) -> HostResult<()> {
        let [from, to] = self.permit(call, [(source, Intent::Read), (target, Intent::Write)])?;
        let (original, found) = from.open_to_read().map_err(failure("copy", source))?;
        let identity =
            |found: &_| (cap_std::fs::MetadataExt::dev(found), cap_std::fs::MetadataExt::ino(found));
        // A script that goes on to remove the original would lose its only copy.
        if to.metadata().is_ok_and(|there| identity(&there) == identity(&found)) {
            return Err(format!("cannot copy {}: {} is the same file", quoted(source), quoted(target)).into());
        }
        let mode = new_mode(self, &to, cap_std::fs::MetadataExt::mode(&found));
        replace::replace(&to, Contents { file: Some(&original.into_std()), bytes: &[] }, mode)
            .map_err(failure("write", target))?;
        self.remember(&to, style_of(self, &from));
        Ok(())
    }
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

/// The copy is on the disk before the original goes, and goes itself if the original cannot.
fn move_by_copying(from: &AllowedPath, to: &AllowedPath) -> io::Result<()> {
    let ((from_folder, from_name), (to_folder, to_name)) = (from.entry()?, to.entry()?);
    if to.metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let (original, temp) = (from.open_to_read()?.0.into_std(), TempFile::new(&to_folder, 0o600)?);
    let found = original.metadata()?;
    io::copy(&mut &original, &mut &temp.file)?;
    temp.file.set_times(FileTimes::new().set_accessed(found.accessed()?).set_modified(found.modified()?))?;
    // As with `mv`, an owner or an attribute that cannot go there does not stop the move.
    let _ = copy_attributes(&original, &temp.file);
    temp.file.sync_all()?;
    temp.add(to_name)?;
    // Not every file system can do this for a folder.
    let _ = to_folder.open(".").and_then(|folder| folder.sync_all());
    from_folder.remove_file(from_name).inspect_err(|_| drop(to_folder.remove_file(to_name)))
}

fn style_of(files: &Files, place: &AllowedPath) -> Style {
    files.styles.get(&place.resolved.path).copied().unwrap_or(Style::PLAIN)
}

fn is_secret(files: &Files, place: &AllowedPath) -> bool {
    place.resolved.names().any(|name| files.judge.is_secret(name))
}

/// A new credential is for its owner alone.
fn new_mode(files: &Files, place: &AllowedPath, usual: u32) -> u32 {
    usual & if is_secret(files, place) { 0o700 } else { 0o777 }
}
