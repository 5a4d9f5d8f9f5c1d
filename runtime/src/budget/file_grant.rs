//! Decides which protected files an `fs` grant reaches.

use std::path::{Component, Path};

use sabline_abi::grant::{Access, FileGrant, GrantPath};

use crate::paths::protected::{self, StartupFiles};

/// Whether the grant's scope is the path itself, or a folder that is protected as a whole.
pub fn names(grant: &FileGrant, path: &Path, is_among: impl Fn(&Path) -> bool) -> bool {
    grant.scope.as_ref().is_some_and(|GrantPath { written, resolved, .. }| {
        resolved == path || is_among(resolved) || is_among(written)
    })
}

/// A checkout can lie inside a folder of startup files, and its own startup files still need naming.
pub fn names_startup_file(grant: &FileGrant, path: &Path, startup: &StartupFiles) -> bool {
    let beneath = grant.scope.as_ref().and_then(|scope| path.strip_prefix(&scope.resolved).ok());
    names(grant, path, |folder| startup.has_folder(folder))
        && !beneath.is_some_and(protected::has_startup_name)
}

/// Going by this one name. It may be a claim's, where the working directory is the empty path.
pub fn reaches(grant: &FileGrant, path: &Path, startup: &StartupFiles) -> bool {
    let is_plain = |rest: &Path| rest.components().all(|part| matches!(part, Component::Normal(_)));
    let runs_later = || startup.has(path) || startup.has_folder(path);
    grant.scope.as_ref().is_none_or(|scope| path.strip_prefix(&scope.resolved).is_ok_and(is_plain))
        && (grant.access == Access::Secret
            || !protected::is_credential(path)
            || names(grant, path, protected::is_among_credentials))
        && (grant.access != Access::Write || !runs_later() || names_startup_file(grant, path, startup))
}
