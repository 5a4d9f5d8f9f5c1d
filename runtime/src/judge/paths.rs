//! Decides whether a file operation is allowed, and by which grant.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, iter};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use rustix::io::Errno;
use sabline_abi::grant::{Access, FileGrant};
use sabline_abi::{Effect, Problem};

use super::Counter;
use super::allowed_path::AllowedPath;
use super::path_refusal::RefusedPath;
use crate::budget::{Budget, BudgetEntry, file_grant};
use crate::environment::Environment;
use crate::paths::Resolved;
use crate::paths::credentials::{found_in, may_hold_credential};
use crate::paths::protected::{self, StartupFiles};

/// What an operation will do with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    ReadSecret,
    /// Whether it exists, which a grant in either direction may ask.
    Exists,
    /// Whether it is a folder, which its parent's listing could show too.
    IsDir,
    /// Whether it is itself a link.
    IsLink,
    /// The names in it.
    List,
    Write,
    MakeFolder,
    /// To give or take away the name. If it is a link, that is the link itself.
    RenameOrRemove,
}

impl Intent {
    pub fn writes(self) -> bool {
        matches!(self, Intent::Write | Intent::MakeFolder | Intent::RenameOrRemove)
    }
}

pub struct PathJudge {
    budget: Budget,
    working_dir: PathBuf,
    /// Those of the budget, and then those of each ceiling.
    layers: Vec<Vec<OpenGrant>>,
    /// Files of this run's own, such as its receipt.
    reserved: Vec<PathBuf>,
    startup_files: StartupFiles,
    operations: Counter,
}

/// An `fs` grant, with a handle on the folder that it starts from.
pub struct OpenGrant {
    pub grant: FileGrant,
    pub item: BudgetEntry,
    root: Mutex<Arc<Root>>,
}

/// The granted folder, or the nearest one above a file or a folder that does not exist yet.
pub struct Root {
    pub path: PathBuf,
    pub handle: Arc<Dir>,
}

/// The first folder that `open` accepts, from the grant's own path upward.
pub fn nearest_folder<'g, T>(grant: &'g FileGrant, open: impl Fn(&'g Path) -> Option<T>) -> Option<T> {
    grant.scope.as_ref().map_or(Path::new("/"), |scope| &scope.resolved).ancestors().find_map(open)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl OpenGrant {
    pub fn root(&self) -> Arc<Root> {
        lock(&self.root).clone()
    }
}

impl PathJudge {
    /// Turns the grants into handles. A script's operations open nothing except beneath these.
    pub fn open(budget: &Budget, environment: &Environment, reserved: &[PathBuf]) -> io::Result<PathJudge> {
        let open = |(item, grant): (&BudgetEntry, FileGrant)| {
            let root = nearest_folder(&grant, |path| {
                let handle = Arc::new(Dir::open_ambient_dir(path, ambient_authority()).ok()?);
                Some(Root { path: path.to_owned(), handle })
            })?;
            Some(OpenGrant { grant, item: item.clone(), root: Mutex::new(Arc::new(root)) })
        };
        let open_layer = |layer: &Budget| {
            let grants = layer.items().flat_map(|item| iter::repeat(item).zip(item.grant.files()));
            grants.filter_map(open).collect()
        };
        let layers: Vec<Vec<_>> = budget.layers().map(open_layer).collect();
        let working_dir =
            if layers[0].is_empty() { environment.path("") } else { environment.working_dir()?.to_owned() };
        let reserved = reserved.iter().map(|path| Ok(protected::fold(&environment.scope(path)?.resolved)));
        // Only a write is ever refused for them, and finding them takes system calls.
        let can_write = layers[0].iter().any(|open| open.grant.access == Access::Write);
        let startup_files = if can_write { environment.startup_files() } else { StartupFiles::default() };
        Ok(PathJudge {
            budget: budget.clone(),
            working_dir,
            layers,
            reserved: reserved.collect::<io::Result<_>>()?,
            startup_files,
            operations: Counter::new(budget, Effect::Fs),
        })
    }

    /// Spends one operation, if one is left.
    pub fn spend(&self) -> Result<(), Problem> {
        self.operations.spend()
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// The budget's own.
    pub fn grants(&self) -> &[OpenGrant] {
        &self.layers[0]
    }

    /// The budget's grants, and then those of each ceiling.
    pub fn layers(&self) -> &[Vec<OpenGrant>] {
        &self.layers
    }

    pub fn startup_files(&self) -> &StartupFiles {
        &self.startup_files
    }

    /// Places that are protected for where they are, and so even while nothing is there.
    pub fn fixed_places(&self) -> impl Iterator<Item = &PathBuf> {
        let trees = protected::forbidden_trees().chain(self.startup_files.path_folders());
        trees.chain(self.secret_places()).chain(&self.reserved)
    }

    pub fn can_write(&self) -> bool {
        self.grants().iter().any(|open| open.grant.access == Access::Write)
    }

    /// Whether it is outside every grant.
    pub fn is_forbidden(&self, path: &Path) -> bool {
        protected::is_forbidden(path)
            || !self.reserved.is_empty()
                && self.reserved.iter().any(|reserved| protected::fold(path).starts_with(reserved))
    }

    /// Whether a plain read of it is refused whatever the grants.
    pub fn is_secret(&self, path: &Path) -> bool {
        protected::is_credential(path) || self.is_granted_as_secret(path)
    }

    fn is_granted_as_secret(&self, path: &Path) -> bool {
        self.secret_places().any(|secret| protected::fold(path).starts_with(protected::fold(secret)))
    }

    pub fn secret_places(&self) -> impl Iterator<Item = &PathBuf> {
        let grants = self.layers.iter().flatten().filter(|open| open.grant.access == Access::Secret);
        grants
            .filter_map(|open| open.grant.scope.as_ref())
            .flat_map(|scope| [&scope.resolved, &scope.written])
    }

    /// The place, with the position among [`PathJudge::grants`] of the grant that permits it.
    pub fn judge(
        &self,
        written: &str,
        resolved: Resolved,
        intent: Intent,
    ) -> Result<(AllowedPath, usize), Problem> {
        let path = &resolved.path;
        let refused = RefusedPath { budget: &self.budget, written, resolved: path };
        if resolved.names().any(|name| self.is_forbidden(name)) {
            return Err(refused.forbidden());
        }
        let is_startup_file = intent.writes() && resolved.names().any(|name| self.startup_files.has(name));
        let permitting = |is_secret: bool| {
            let permits = |open: &OpenGrant| {
                let FileGrant { access, scope } = &open.grant;
                let suits = match intent {
                    Intent::Read | Intent::List => *access == Access::Read,
                    Intent::ReadSecret => *access != Access::Write,
                    Intent::Write | Intent::MakeFolder | Intent::RenameOrRemove => *access == Access::Write,
                    Intent::Exists | Intent::IsDir | Intent::IsLink => true,
                };
                let is_named_secret = || {
                    *access == Access::Secret
                        || file_grant::names(&open.grant, path, |folder| {
                            protected::is_among_credentials(folder) || self.is_granted_as_secret(folder)
                        })
                };
                suits
                    && scope.as_ref().is_none_or(|scope| path.starts_with(&scope.resolved))
                    && (!is_secret || is_named_secret())
                    && (!is_startup_file
                        || file_grant::names_startup_file(&open.grant, path, &self.startup_files))
            };
            let first = |grants: &[OpenGrant]| {
                let mut grants = grants.iter().enumerate().filter(|(_, open)| permits(open));
                grants.find_map(|(index, open)| {
                    let root = open.root();
                    Some((index, root.handle.clone(), path.strip_prefix(&root.path).ok()?.to_owned()))
                })
            };
            first(self.grants()).filter(|_| self.layers[1..].iter().all(|ceiling| first(ceiling).is_some()))
        };
        let is_secret = match intent {
            Intent::List | Intent::IsDir | Intent::IsLink => false,
            _ if resolved.names().any(|name| self.is_secret(name)) => true,
            // Only a file that the grants reach is looked into.
            Intent::Read | Intent::ReadSecret => {
                resolved.names().any(may_hold_credential)
                    && permitting(false).is_some()
                    && !found_in(path).is_empty()
            }
            _ => false,
        };
        match permitting(is_secret) {
            _ if is_secret && intent == Intent::Read => Err(refused.plain_read()),
            Some((index, root, relative)) => Ok((AllowedPath::new(root, relative, resolved), index)),
            None if is_secret => Err(refused.unnamed("holds credentials", intent)),
            None if is_startup_file => Err(refused.unnamed("would run code or widen a later run", intent)),
            None => Err(refused.outside(intent)),
        }
    }

    /// Why the system would not get there. A detour outside the grants is not looked at, or this would tell which
    /// folders exist there.
    pub fn lookup_error(&self, resolved: &Resolved) -> Option<Errno> {
        resolved.detours.iter().find_map(|detour| {
            let (place, _) = self.judge("", Resolved::of(detour.clone()), Intent::IsDir).ok()?;
            match place.metadata() {
                Ok(found) => (!found.is_dir()).then_some(Errno::NOTDIR),
                Err(error) => Errno::from_io_error(&error),
            }
        })
    }

    /// Moves the grants that start in a folder onto the handle of a write grant above it, and says whether there is
    /// one. Without that the folder cannot be removed yet, since a handle and the kernel's rule are tied to it.
    pub fn move_grants_out_of(&self, folder: &Path) -> bool {
        let writable = self.grants().iter().filter(|open| open.grant.access == Access::Write);
        let above =
            writable.map(OpenGrant::root).find(|root| root.path != folder && folder.starts_with(&root.path));
        for open in self.layers.iter().flatten().filter(|open| open.root().path.starts_with(folder)) {
            let Some(above) = &above else { return false };
            *lock(&open.root) = above.clone();
        }
        true
    }
}
