//! Following a checkout that has moved.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result, failed};
use crate::log::Access;
use crate::project::Project;
use crate::store::Stores;

/// Attaches the project to the store that it had at `from`, and gives that old place. Only a
/// renamed folder is recognised by itself: what a checkout holds is no proof of what it is.
pub fn relink(project: &Project, from: Option<&Path>) -> Result<PathBuf> {
    let stores = Stores::locate()?;
    let _lock = stores.lock()?;
    if stores.read(&stores.path(&project.root, "age"))?.is_some_and(|own| !own.files.is_empty()) {
        return Err(Error::Relink("this checkout has its store already".to_owned()));
    }
    let orphans: Vec<_> = stores.all().filter(|contents| !contents.root.exists()).collect();
    let found = match from {
        Some(from) => orphans
            .iter()
            .find(|orphan| orphan.root == without_dots(&project.working_dir.join(from)))
            .cloned(),
        None => stores.left_behind(project),
    };
    let Some(mut contents) = found else {
        let in_use = from.and_then(|from| project.working_dir.join(from).canonicalize().ok());
        if let Some(other) = in_use.filter(|other| stores.path(other, "age").exists()) {
            return Err(Error::Relink(format!(
                "`{}` still exists and keeps its store: `relink` follows a checkout that has moved. Add the keys here with \
                `sabline env add NAME`, or use `git worktree add`, since worktrees share a store",
                other.display()
            )));
        }
        let places: Vec<_> = orphans.iter().map(|orphan| format!("`{}`", orphan.root.display())).collect();
        return Err(Error::Relink(match places.is_empty() {
            true => {
                "no store has lost its checkout; on a fresh clone, add the keys with `sabline env add NAME`"
                    .to_owned()
            }
            false => format!(
                "say where this checkout was, with `sabline env relink OLD_PATH`; stores are left for {}",
                places.join(", ")
            ),
        }));
    };
    let old = std::mem::replace(&mut contents.root, project.root.clone());
    contents.fingerprint = project.fingerprint();
    stores.save(&contents)?;
    let [old_store, old_log] = ["age", "log"].map(|extension| stores.path(&old, extension));
    if old != project.root {
        let _ = fs::rename(old_log, stores.path(&project.root, "log"));
        fs::remove_file(&old_store).map_err(failed("remove", &old_store))?;
    }
    Access::now("relink", Vec::new()).record(&stores, project)?;
    Ok(old)
}

/// For a path that no longer exists, and so cannot be resolved.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    path.components()
        .for_each(|part| if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) });
    plain
}
