//! Whether a file operation is allowed, and beneath which grant.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, io, iter};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use sabline_abi::{Code, Effect, Problem, grant_text};

use super::failure;
use super::place::Place;
use crate::budget::{Access, Budget, FileGrant, Item};
use crate::effects::Spent;
use crate::host::Host;
use crate::paths::{Resolved, protected, resolve, scope};
use crate::stop::{Answer, Trouble, quoted};

/// What an operation will do with a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    ReadSecret,
    /// Whether it exists, which a grant in either direction may ask.
    Probe,
    /// Whether it is a folder, which its parent's listing could show too.
    Kind,
    /// The names in it.
    List,
    Write,
    /// To take the name away. If it is a link, that is the link itself.
    Unlink,
}

pub struct Files {
    pub(super) working_dir: PathBuf,
    /// Those of the budget, and then those of each ceiling.
    pub(super) layers: Vec<Vec<OpenGrant>>,
    /// Files of this run's own, such as its receipt.
    pub(super) reserved: Vec<PathBuf>,
    spent: Spent,
    recent: Option<RecentFolder>,
}

/// The folder of the last read, which was reached through no link. The reads that follow at once
/// are still judged one by one, but need not resolve and open it again.
struct RecentFolder {
    written: PathBuf,
    resolved: PathBuf,
    handle: Arc<Dir>,
    opened: Instant,
}

const RECENT: Duration = Duration::from_millis(5);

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
        Ok(Files { working_dir, layers, reserved, spent: Spent::default(), recent: None })
    }

    /// Spends one operation, if one is left.
    pub fn spend(&mut self, budget: &Budget) -> Result<(), Problem> {
        self.spent.one_more(budget, Effect::Fs)
    }

    pub fn grants(&self) -> &[OpenGrant] {
        &self.layers[0]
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
        let resolved = resolve(from, rest).map_err(failure("resolve", written))?;
        let is_plain_read = intent == Intent::Read && resolved.aliases.len() == 1;
        let (place, grant) = self.judge(budget, written, resolved, intent)?;

        let Some(name) =
            path.file_name().filter(|&name| is_plain_read && place.relative.file_name() == Some(name))
        else {
            return Ok((place, grant));
        };
        self.recent = recent.map(|(recent, _)| recent).or_else(|| {
            let (written, resolved) = (path.parent()?.to_owned(), place.resolved.parent()?.to_owned());
            Some(RecentFolder { written, resolved, handle: place.entry().ok()?.0, opened: Instant::now() })
        });
        Ok(match &self.recent {
            Some(recent) => (Place { root: recent.handle.clone(), relative: name.into(), ..place }, grant),
            None => (place, grant),
        })
    }

    fn judge(
        &self,
        budget: &Budget,
        written: &str,
        Resolved { path, aliases, link }: Resolved,
        intent: Intent,
    ) -> Answer<(Place, usize)> {
        let names = || aliases.iter().filter(|&alias| *alias != path).chain([&path]);
        let subject = Subject { budget, written, resolved: &path };
        if names().any(|name| self.is_forbidden(name)) {
            return Err(subject.forbidden().into());
        }
        let is_secret =
            !matches!(intent, Intent::List | Intent::Kind) && names().any(|name| self.is_secret(name));
        if is_secret && intent == Intent::Read {
            return Err(subject.plain_read().into());
        }
        let writes = matches!(intent, Intent::Write | Intent::Unlink);
        let is_launcher = writes && names().any(|name| protected::is_launcher(name));

        let target = link.as_ref().filter(|_| intent == Intent::Unlink).unwrap_or(&path);
        let permits = |open: &OpenGrant| {
            let FileGrant { access, scope } = &open.grant;
            let suits = match intent {
                Intent::Read | Intent::List => *access == Access::Read,
                Intent::ReadSecret => *access != Access::Write,
                Intent::Write | Intent::Unlink => *access == Access::Write,
                Intent::Probe | Intent::Kind => true,
            };
            let is_named_secret = || {
                *access == Access::Secret
                    || open.grant.names(target, |folder| {
                        protected::is_among_credentials(folder) || self.is_granted_as_secret(folder)
                    })
            };
            suits
                && scope.as_ref().is_none_or(|scope| target.starts_with(&scope.resolved))
                && (!is_secret || is_named_secret())
                && (!is_launcher || open.grant.names_launcher(target))
        };
        let permitting = |grants: &[OpenGrant]| {
            let mut grants = grants.iter().enumerate().filter(|(_, open)| permits(open));
            grants.find_map(|(index, open)| Some((index, target.strip_prefix(&open.root).ok()?)))
        };
        let is_within_ceilings = self.layers[1..].iter().all(|ceiling| permitting(ceiling).is_some());
        match permitting(self.grants()).filter(|_| is_within_ceilings) {
            Some((index, relative)) => {
                let root = self.grants()[index].handle.clone();
                Ok((Place { root, relative: relative.to_owned(), resolved: target.clone() }, index))
            }
            None if is_secret => Err(subject.unnamed("holds credentials", intent).into()),
            None if is_launcher => Err(subject.unnamed("would run code or widen a later run", intent).into()),
            None => Err(subject.outside(intent).into()),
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

/// A path that is being refused.
struct Subject<'a> {
    budget: &'a Budget,
    written: &'a str,
    resolved: &'a Path,
}

impl Subject<'_> {
    fn both(&self) -> String {
        both_names(self.written, self.resolved)
    }

    fn grant(&self, intent: Intent) -> String {
        let direction = match intent {
            Intent::Read | Intent::List | Intent::Probe | Intent::Kind => "read",
            Intent::ReadSecret => "secret",
            Intent::Write | Intent::Unlink => "write",
        };
        self.budget.widened(&format!(
            "fs:{direction}:{}",
            grant_text::escape(if self.written.is_empty() { "." } else { self.written })
        ))
    }

    fn forbidden(&self) -> Problem {
        let problem = Problem::new(Code::PathDenied, format!("{} is outside every grant", self.both()));
        problem.fix(
            "/proc, /sys, /dev and Sabline's own files are never reached; use `env`, `read_stdin` or `print`",
        )
    }

    fn plain_read(&self) -> Problem {
        Problem::new(
            Code::Credential,
            format!("{} holds credentials, and no grant allows a plain read of it", self.both()),
        )
        .fix(format!("read it with `read_file_secret`, under {}", self.grant(Intent::ReadSecret)))
        .fix("or read one variable with `env(\"NAME\", \"\")`, under `env:NAME`")
    }

    fn unnamed(&self, why: &str, intent: Intent) -> Problem {
        Problem::new(Code::Credential, format!("{} {why}, so it needs a grant that names it", self.both()))
            .fix(format!("if that is meant: {}", self.grant(intent)))
    }

    fn outside(&self, intent: Intent) -> Problem {
        let action = if matches!(intent, Intent::Write | Intent::Unlink) { "write" } else { "read" };
        let message =
            format!("{} is outside what this run may {action} (it allows {})", self.both(), self.budget);
        let problem =
            Problem::new(Code::PathDenied, message).fix(format!("grant it: {}", self.grant(intent)));
        let expects_a_shell =
            |grant: &str| grant.starts_with("fs:") && (grant.contains(":~") || grant.contains('*'));
        match self.budget.to_string().split(',').any(expects_a_shell) {
            true => problem.fix("a grant expands neither `~` nor `*`: use `$HOME`, or name the folder"),
            false => problem,
        }
    }
}

pub fn both_names(written: &str, resolved: &Path) -> String {
    if Path::new(written) == resolved {
        return quoted(written);
    }
    format!("{} (which is {})", quoted(written), quoted(&resolved.to_string_lossy()))
}
