//! Removing files, folders and trees. A link is removed itself, and never followed.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::{fs, io};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use rustix::io::Errno;

use super::failure;
use super::judge::{Files, Intent, permit};
use super::place::Place;
use crate::host::Host;
use crate::paths::{LONGEST_PATH, Resolved, names_folder};
use crate::stop::{Answer, quoted};

pub fn file(host: &mut Host, path: &str) -> Answer<()> {
    let (place, is_folder) = target(host, path)?;
    remove(&mut host.files, &place, is_folder.then(Vec::new)).map_err(failure("remove", path))
}

/// Every entry is judged before the first is removed.
pub fn tree(host: &mut Host, path: &str) -> Answer<()> {
    let (place, is_folder) = target(host, path)?;
    let mut survey = Survey { host, bytes: 0 };
    let entries =
        is_folder.then(|| survey.folder(place.folder(), &place.resolved, Path::new(path))).transpose()?;
    remove(&mut host.files, &place, entries).map_err(failure("remove", path))
}

/// With whether it is a folder.
fn target(host: &mut Host, path: &str) -> Answer<(Place, bool)> {
    // Without its slashes, `link/` is judged as the link, and then found to be no folder.
    let bare = Some(path.trim_end_matches('/')).filter(|bare| !bare.is_empty()).unwrap_or(path);
    let [mut place] = permit(host, [(bare, Intent::Relink)])?;
    place.names_folder = names_folder(Path::new(path));
    if names_folder(Path::new(bare)) || host.files.working_dir.starts_with(&place.resolved.path) {
        let why = "it ends in `.` or `..`, or holds the working directory";
        return Err(format!("cannot remove {}: {why}", quoted(path)).into());
    }
    let is_folder = place.metadata().map_err(failure("remove", path))?.is_dir();
    Ok((place, is_folder))
}

/// A folder's names, each with its own entries if it is a folder too.
type Entries = Vec<Entry>;

struct Entry(OsString, Option<Entries>);

struct Survey<'a> {
    host: &'a Host,
    bytes: usize,
}

impl Survey<'_> {
    fn folder(&mut self, folder: io::Result<Dir>, resolved: &Resolved, shown: &Path) -> Answer<Entries> {
        let Host { files, budget, allowance, progress, .. } = self.host;
        progress.continue_in_time()?;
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
                files.judge(budget, &shown.to_string_lossy(), resolved.join(&name), Intent::Relink)?;
            self.bytes += name.len() + size_of::<Entry>();
            allowance.fits(self.bytes)?;
            let inner =
                kind.is_dir().then(|| self.folder(folder.open_dir_nofollow(&name), &place.resolved, &shown));
            entries.push(Entry(name, inner.transpose()?));
        }
        Ok(entries)
    }
}

fn remove(files: &mut Files, place: &Place, entries: Option<Entries>) -> io::Result<()> {
    let (folder, name) = place.entry()?;
    remove_entry(files, &folder, name, &place.resolved.path, entries)
}

fn remove_entry(
    files: &mut Files,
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
    if files.outlives(path) {
        return parent.remove_dir(name);
    }
    for entry in parent.open_dir_nofollow(name)?.entries()? {
        if !files.is_removed(&path.join(entry?.file_name())) {
            return Err(Errno::NOTEMPTY.into());
        }
    }
    files.removed.push(path.to_owned());
    Ok(())
}

/// A child may have filled a folder that the script took for removed.
pub fn notice_changes(files: &mut Files) {
    for folder in std::mem::take(&mut files.removed) {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        if entries.into_iter().all(|entry| files.is_removed(&entry.path())) {
            files.removed.push(folder);
        }
    }
}

/// When the run ends, removes the granted folders that the script removed and did not make again.
pub fn finish(files: &mut Files) {
    // One that cannot go, such as a mount point, is empty.
    files.removed.drain(..).for_each(|folder| drop(fs::remove_dir(folder)));
}
