//! Whether a file operation is allowed, and beneath which grant.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, io, iter};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use foldhash::{HashMap, HashSet};
use rustix::io::Errno;
use sabline_abi::{Effect, Problem};

use super::failure;
use super::place::Place;
use super::refusal::Subject;
use super::text::Style;
use crate::budget::{Access, Budget, FileGrant, Item};
use crate::effects::Spent;
use crate::host::Host;
use crate::paths::credentials::{found_in, may_hold_credential};
use crate::paths::{Resolved, names_folder, protected, resolve, resolve_entry, scope};
use crate::stop::{Answer, Trouble};

/// What an operation will do with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    ReadSecret,
    /// Whether it exists, which a grant in either direction may ask.
    Probe,
    /// Whether it is a folder, which its parent's listing could show too.
    Kind,
    /// Whether it is itself a link.
    OwnKind,
    /// The names in it.
    List,
    Write,
    MakeFolder,
    /// To give or take away the name. If it is a link, that is the link itself.
    Relink,
}

impl Intent {
    pub fn writes(self) -> bool {
        matches!(self, Intent::Write | Intent::MakeFolder | Intent::Relink)
    }
}

#[derive(Clone)]
pub struct Files {
    pub(super) working_dir: PathBuf,
    /// Those of the budget, and then those of each ceiling.
    pub(super) layers: Vec<Vec<OpenGrant>>,
    /// Files of this run's own, such as its receipt.
    pub(super) reserved: Vec<PathBuf>,
    /// How each file that was read as text is saved, unless that is UTF-8 with LF.
    pub(super) styles: HashMap<PathBuf, Style>,
    /// What a listing has already said that it left out.
    pub(super) passed_over: HashSet<PathBuf>,
    /// Folders that the script has removed, and that stay on disk, empty, until the run ends.
    pub(super) removed: Vec<PathBuf>,
    spent: Spent,
    recent: Option<RecentFolder>,
}

/// The folder of the last read, which was reached through no link. The reads that follow at once
/// are still judged one by one, but need not resolve and open it again.
#[derive(Clone)]
struct RecentFolder {
    written: PathBuf,
    resolved: PathBuf,
    handle: Arc<Dir>,
    opened: Instant,
}

const RECENT: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct OpenGrant {
    pub grant: FileGrant,
    item: Item,
    /// The granted folder, or the nearest one above a file or a folder that does not exist yet.
    pub root: PathBuf,
    pub handle: Arc<Dir>,
}

impl Files {
    /// Turns the grants into handles. A script's operations open nothing except beneath these.
    pub fn open(budget: &Budget, reserved: &[PathBuf]) -> io::Result<Files> {
        let open = |(item, grant): (&Item, FileGrant)| {
            let path = grant.scope.as_ref().map_or(Path::new("/"), |scope| &scope.resolved);
            let (root, handle) = path.ancestors().find_map(|root| {
                Some((root.to_owned(), Dir::open_ambient_dir(root, ambient_authority()).ok()?))
            })?;
            Some(OpenGrant { grant, item: item.clone(), root, handle: Arc::new(handle) })
        };
        let open_layer = |layer: &Budget| {
            let grants = layer.items().flat_map(|item| iter::repeat(item).zip(item.grant.files()));
            grants.filter_map(open).collect()
        };
        let layers: Vec<Vec<_>> = budget.layers().map(open_layer).collect();
        let working_dir = if layers[0].is_empty() { PathBuf::new() } else { env::current_dir()? };
        let reserved = reserved.iter().map(|path| Ok(protected::fold(&scope(path)?.resolved)));
        let reserved = reserved.collect::<io::Result<_>>()?;
        Ok(Files {
            working_dir,
            layers,
            reserved,
            styles: HashMap::default(),
            passed_over: HashSet::default(),
            removed: Vec::new(),
            spent: Spent::default(),
            recent: None,
        })
    }

    /// Spends one operation, if one is left.
    pub fn spend(&mut self, budget: &Budget) -> Result<(), Problem> {
        self.spent.one_more(budget, Effect::Fs)
    }

    pub fn grants(&self) -> &[OpenGrant] {
        &self.layers[0]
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

    /// With the position of the grant that permits it.
    fn place(&mut self, budget: &Budget, written: &str, intent: Intent) -> Answer<(Place, usize)> {
        if written.is_empty() {
            return Err(r#"the path is empty; the working directory is ".""#.to_owned().into());
        }
        let path = Path::new(written);
        let is_same_folder = |recent: &RecentFolder| {
            path.parent().map(Path::as_os_str) == Some(recent.written.as_os_str())
                && recent.opened.elapsed() < RECENT
        };
        let recent = self
            .recent
            .take()
            .filter(|recent| intent == Intent::Read && is_same_folder(recent))
            .zip(path.file_name());
        let (from, rest) = recent
            .as_ref()
            .map_or((&self.working_dir, path), |(recent, name)| (&recent.resolved, Path::new(name)));
        let resolve =
            if matches!(intent, Intent::OwnKind | Intent::Relink) { resolve_entry } else { resolve };
        let resolved = resolve(from, rest).map_err(failure("resolve", written))?;
        let is_plain_read = intent == Intent::Read && resolved.aliases.len() == 1;
        let (mut place, grant) = self.judge(budget, written, resolved, intent)?;
        if intent == Intent::MakeFolder {
            self.removed.retain(|folder| !place.resolved.path.starts_with(folder));
        }
        (place.names_folder, place.obstacle) = (names_folder(path), self.obstacle(budget, &place.resolved));

        let Some(name) =
            path.file_name().filter(|&name| is_plain_read && place.relative.file_name() == Some(name))
        else {
            return Ok((place, grant));
        };
        self.recent = recent.map(|(recent, _)| recent).or_else(|| {
            let (written, resolved) = (path.parent()?.to_owned(), place.resolved.path.parent()?.to_owned());
            Some(RecentFolder { written, resolved, handle: place.entry().ok()?.0, opened: Instant::now() })
        });
        Ok(match &self.recent {
            Some(recent) => (Place { root: recent.handle.clone(), relative: name.into(), ..place }, grant),
            None => (place, grant),
        })
    }

    /// A detour outside the grants is not looked at, or it would tell which folders exist there.
    fn obstacle(&self, budget: &Budget, resolved: &Resolved) -> Option<Errno> {
        if self.is_removed(&resolved.path) {
            return Some(Errno::NOENT);
        }
        resolved.detours.iter().find_map(|detour| {
            let (place, _) = self.judge(budget, "", Resolved::of(detour.clone()), Intent::Kind).ok()?;
            match place.metadata() {
                Ok(found) => (!found.is_dir()).then_some(Errno::NOTDIR),
                Err(error) => Errno::from_io_error(&error),
            }
        })
    }

    /// Whether every grant still works once the folder is gone. A handle and the kernel's rule are tied to the
    /// folder itself, so a grant that starts in it takes over those of a write grant above, if there is one.
    pub(super) fn outlives(&mut self, folder: &Path) -> bool {
        let is_above = |open: &&OpenGrant| {
            open.grant.access == Access::Write && open.root != folder && folder.starts_with(&open.root)
        };
        let above = self.grants().iter().find(is_above).map(|open| (open.root.clone(), open.handle.clone()));
        for open in self.layers.iter_mut().flatten().filter(|open| open.root.starts_with(folder)) {
            let Some(above) = &above else { return false };
            (open.root, open.handle) = above.clone();
        }
        true
    }

    pub(super) fn is_removed(&self, path: &Path) -> bool {
        self.removed.iter().any(|folder| path.starts_with(folder))
    }

    pub(super) fn judge(
        &self,
        budget: &Budget,
        written: &str,
        resolved: Resolved,
        intent: Intent,
    ) -> Result<(Place, usize), Problem> {
        let path = &resolved.path;
        let subject = Subject { budget, written, resolved: path };
        if resolved.names().any(|name| self.is_forbidden(name)) {
            return Err(subject.forbidden());
        }
        let is_launcher = intent.writes() && resolved.names().any(protected::is_launcher);
        let permitting = |is_secret: bool| {
            let permits = |open: &OpenGrant| {
                let FileGrant { access, scope } = &open.grant;
                let suits = match intent {
                    Intent::Read | Intent::List => *access == Access::Read,
                    Intent::ReadSecret => *access != Access::Write,
                    Intent::Write | Intent::MakeFolder | Intent::Relink => *access == Access::Write,
                    Intent::Probe | Intent::Kind | Intent::OwnKind => true,
                };
                let is_named_secret = || {
                    *access == Access::Secret
                        || open.grant.names(path, |folder| {
                            protected::is_among_credentials(folder) || self.is_granted_as_secret(folder)
                        })
                };
                suits
                    && scope.as_ref().is_none_or(|scope| path.starts_with(&scope.resolved))
                    && (!is_secret || is_named_secret())
                    && (!is_launcher || open.grant.names_launcher(path))
            };
            let first = |grants: &[OpenGrant]| {
                let mut grants = grants.iter().enumerate().filter(|(_, open)| permits(open));
                grants.find_map(|(index, open)| Some((index, path.strip_prefix(&open.root).ok()?.to_owned())))
            };
            first(self.grants()).filter(|_| self.layers[1..].iter().all(|ceiling| first(ceiling).is_some()))
        };
        let is_secret = match intent {
            Intent::List | Intent::Kind | Intent::OwnKind => false,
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
            _ if is_secret && intent == Intent::Read => Err(subject.plain_read()),
            Some((index, relative)) => {
                Ok((Place::new(self.grants()[index].handle.clone(), relative, resolved), index))
            }
            None if is_secret => Err(subject.unnamed("holds credentials", intent)),
            None if is_launcher => Err(subject.unnamed("would run code or widen a later run", intent)),
            None => Err(subject.outside(intent)),
        }
    }
}

/// Judges the paths of one operation, and spends one of the count.
pub fn permit<const N: usize>(host: &mut Host, paths: [(&str, Intent); N]) -> Answer<[Place; N]> {
    let judged = paths.map(|(path, intent)| host.files.place(&host.budget, path, intent));
    let places: Answer<Vec<_>> = judged.into_iter().collect();
    if !matches!(places, Err(Trouble::Stop(_))) {
        host.files.spend(&host.budget)?;
    }
    let (places, mut grants): (Vec<_>, Vec<_>) = places?.into_iter().unzip();
    grants.dedup();
    grants.into_iter().for_each(|grant| host.recorder.used(&host.files.grants()[grant].item));
    Ok(places.try_into().unwrap_or_else(|_| unreachable!("one place for each path")))
}
