//! Removes files, folders and trees. A link is removed itself, and never followed.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rustix::io::Errno;

use super::{Files, failure};
use crate::judge::{AllowedPath, Intent};
use crate::ledger::Call;
use crate::paths::{LONGEST_PATH, Resolved, names_folder};
use sabline_abi::host::HostResult;
use sabline_abi::quoted;

impl Files {
    pub fn remove(&mut self, call: &Call, path: &str) -> HostResult<()> {
        let (place, is_folder) = self.removable(call, path)?;
        remove(self, &place, is_folder.then(Vec::new)).map_err(failure("remove", path))
    }

    /// Every entry is judged before the first is removed.
    pub fn remove_tree(&mut self, call: &Call, path: &str) -> HostResult<()> {
        let (place, is_folder) = self.removable(call, path)?;
        let mut scan = TreeScan { files: self, bytes: 0 };
        let entries =
            is_folder.then(|| scan.folder(place.folder(), &place.resolved, Path::new(path))).transpose()?;
        remove(self, &place, entries).map_err(failure("remove", path))
    }

    /// The place, and whether it is a folder.
    fn removable(&mut self, call: &Call, path: &str) -> HostResult<(AllowedPath, bool)> {
        // Without its slashes, `link/` is judged as the link, and then found to be no folder.
        let bare = Some(path.trim_end_matches('/')).filter(|bare| !bare.is_empty()).unwrap_or(path);
        let [mut place] = self.permit(call, [(bare, Intent::RenameOrRemove)])?;
        place.names_folder = names_folder(Path::new(path));
        if names_folder(Path::new(bare)) || self.judge.working_dir().starts_with(&place.resolved.path) {
            let why = "it ends in `.` or `..`, or holds the working directory";
            return Err(format!("cannot remove {}: {why}", quoted(path)).into());
        }
        let is_folder = place.metadata().map_err(failure("remove", path))?.is_dir();
        Ok((place, is_folder))
    }
}

/// A folder's names, each with its own entries if it is a folder too.
type Entries = Vec<Entry>;

struct Entry(OsString, Option<Entries>);

struct TreeScan<'a> {
    files: &'a Files,
    bytes: usize,
}

impl TreeScan<'_> {
    fn folder(&mut self, folder: io::Result<Dir>, resolved: &Resolved, shown: &Path) -> HostResult<Entries> {
        let Files { judge, limits, .. } = self.files;
        limits.deadline.check()?;
        let failed = |error| failure("remove", &shown.to_string_lossy())(error);
        if shown.as_os_str().len() > LONGEST_PATH {
            return Err(failed(Errno::NAMETOOLONG.into()));
        }
        let (folder, mut entries) = (folder.map_err(failed)?, Vec::new());
        for entry in folder.entries().map_err(failed)? {
            let (name, kind) =
                entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))).map_err(failed)?;
            let shown = shown.join(&name);
            let (place, _) =
                judge.judge(&shown.to_string_lossy(), resolved.join(&name), Intent::RenameOrRemove)?;
            self.bytes += name.len() + size_of::<Entry>();
            limits.memory.fits(self.bytes)?;
            let inner =
                kind.is_dir().then(|| self.folder(folder.open_dir_nofollow(&name), &place.resolved, &shown));
            entries.push(Entry(name, inner.transpose()?));
        }
        Ok(entries)
    }
}

fn remove(files: &Files, place: &AllowedPath, entries: Option<Entries>) -> io::Result<()> {
    let (folder, name) = place.entry()?;
    remove_entry(files, &folder, name, &place.resolved.path, entries)
}

fn remove_entry(
    files: &Files,
    parent: &Dir,
    name: &OsStr,
    path: &Path,
    entries: Option<Entries>,
) -> io::Result<()> {
    let Some(entries) = entries else { return parent.remove_file(name) };
    if !entries.is_empty() {
        let folder = parent.open_dir_nofollow(name)?;
        for Entry(name, inner) in entries {
            remove_entry(files, &folder, &name, &path.join(&name), inner)?;
        }
    }
    if files.judge.move_grants_out_of(path) {
        return parent.remove_dir(name);
    }
    for entry in parent.open_dir_nofollow(name)?.entries()? {
        if !files.removals.is_removed(&path.join(entry?.file_name())) {
            return Err(Errno::NOTEMPTY.into());
        }
    }
    files.removals.defer(path);
    Ok(())
}
