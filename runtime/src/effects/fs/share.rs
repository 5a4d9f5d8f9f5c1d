//! What of the `fs` grants a child process gets.
//!
//! The kernel allows whole hierarchies and knows no names. So a child reads the largest parts of a
//! grant that hold no secret, and writes only beneath a grant that holds nothing protected.

use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use super::judge::{Files, OpenGrant};
use super::place::Place;
use super::protected;
use super::resolve::LONGEST_PATH;
use crate::budget::Access;
use crate::confine::{Reach, Rights};
use crate::stop::quoted;
use crate::watchdog::Progress;

/// Adds the grants to what a child may reach, and says why any write grant was left out.
pub fn share(files: &Files, progress: &Progress, reach: &mut Reach) -> Vec<String> {
    let path_of = |open: &OpenGrant| {
        open.grant.scope.as_ref().map_or(&files.working_dir, |scope| &scope.resolved).clone()
    };
    let mut withheld = Vec::new();
    for open in files.grants() {
        let (access, path) = (open.grant.access, path_of(open));
        let is_within = |ceiling: &Vec<OpenGrant>| {
            ceiling.iter().any(|above| above.grant.access == access && path.starts_with(path_of(above)))
        };
        let Ok(relative) = path.strip_prefix(&open.root) else { continue };
        if access == Access::Secret || !files.layers[1..].iter().all(is_within) {
            continue;
        }
        let place =
            Place { root: open.handle.clone(), relative: relative.to_owned(), resolved: path.clone() };
        let mut walk = Walk { files, progress, access, clean: Vec::new(), first_protected: None };
        let is_folder = walk.grant(&place);
        if access == Access::Read {
            walk.clean.iter().for_each(|path| reach.allow(path, Rights::Read));
            if is_folder && !files.is_forbidden(&path) {
                reach.allow(&path, Rights::List);
            }
            continue;
        }
        let mut fixed = protected::fixed_places().chain(files.secret_places()).chain(&files.reserved);
        let is_beneath = |fixed: &&PathBuf| protected::fold(fixed).starts_with(protected::fold(&path));
        let shown = |path: &Path| quoted(&path.to_string_lossy());
        match walk.first_protected.as_ref().or_else(|| fixed.find(is_beneath)) {
            Some(found) => {
                withheld.push(format!("{} holds {}, which is protected", shown(&path), shown(found)))
            }
            None => {
                walk.clean.iter().for_each(|path| reach.allow(path, Rights::Write));
                withheld.extend((!is_folder).then(|| format!("{} is not an existing folder", shown(&path))));
            }
        }
    }
    withheld
}

struct Walk<'a> {
    files: &'a Files,
    progress: &'a Progress,
    access: Access,
    /// Files, and folders with nothing protected beneath them.
    clean: Vec<PathBuf>,
    first_protected: Option<PathBuf>,
}

impl Walk<'_> {
    /// Whether it is a folder.
    fn grant(&mut self, place: &Place) -> bool {
        let path = &place.resolved;
        let folder = place.folder().ok();
        let is_clean = match &folder {
            Some(folder) => self.admits(path, true) && self.folder(folder, path),
            None => self.admits(path, false) && place.metadata().is_ok_and(|found| found.is_file()),
        };
        self.clean.extend(is_clean.then(|| path.clone()));
        folder.is_some()
    }

    /// Whether all beneath it is clean. If not, the parts that are have been noted.
    fn folder(&mut self, folder: &Dir, path: &Path) -> bool {
        let is_walkable = self.progress.continue_in_time().is_ok() && path.as_os_str().len() < LONGEST_PATH;
        let Some(entries) = folder.entries().ok().filter(|_| is_walkable) else { return self.refuse(path) };
        let (mut clean, mut is_whole) = (Vec::new(), true);
        for entry in entries {
            let Ok((name, kind)) = entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?))) else {
                return self.refuse(path);
            };
            let inner = path.join(&name);
            let is_clean = self.admits(&inner, kind.is_dir())
                && (!kind.is_dir()
                    || match folder.open_dir_nofollow(&name) {
                        Ok(opened) => self.folder(&opened, &inner),
                        Err(_) => self.refuse(&inner),
                    });
            if !is_clean && self.access == Access::Write {
                return false;
            }
            is_whole &= is_clean;
            // The kernel judges a link by where it leads, so a link needs no rule.
            clean.extend((is_clean && (kind.is_dir() || kind.is_file())).then_some(inner));
        }
        if !is_whole {
            self.clean.append(&mut clean);
        }
        is_whole
    }

    fn admits(&mut self, path: &Path, is_folder: bool) -> bool {
        // A folder called `.env` is somebody's Python environment, and what is in it is judged by its own name.
        let is_secret =
            if is_folder { self.files.is_secret(&path.join("_")) } else { self.files.is_secret(path) };
        let is_launcher = || protected::is_launcher(path) || protected::is_among_launchers(path);
        !(is_secret || self.files.is_forbidden(path) || self.access == Access::Write && is_launcher())
            || self.refuse(path)
    }

    fn refuse(&mut self, path: &Path) -> bool {
        self.first_protected.get_or_insert_with(|| path.to_owned());
        false
    }
}
