//! Keeps the granted folders that a script has removed. A handle and the kernel's rule are tied to each, so they stay
//! on disk, empty, until the run ends.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Clones share one list.
#[derive(Clone, Default)]
pub struct DeferredRemovals(Arc<Mutex<Vec<PathBuf>>>);

impl DeferredRemovals {
    /// Treats an empty folder as gone from now on.
    pub fn defer(&self, folder: &Path) {
        self.folders().push(folder.to_owned());
    }

    pub fn is_removed(&self, path: &Path) -> bool {
        self.folders().iter().any(|folder| path.starts_with(folder))
    }

    /// For a folder that the script makes again.
    pub fn cancel_above(&self, path: &Path) {
        self.folders().retain(|folder| !path.starts_with(folder));
    }

    /// A child may have filled a folder that the script took for removed.
    pub fn cancel_filled(&self) {
        let mut removed = self.folders();
        for folder in std::mem::take(&mut *removed) {
            let mut entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            if entries.all(|entry| removed.iter().any(|inner| entry.path().starts_with(inner))) {
                removed.push(folder);
            }
        }
    }

    /// For the end of the run. A folder that cannot go, such as a mount point, is at least empty.
    pub fn finish(&self) {
        self.folders().drain(..).for_each(|folder| drop(fs::remove_dir(folder)));
    }

    fn folders(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
