//! Resolves and judges the path of a file operation, and counts the operation.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use rustix::io::Errno;
use sabline_abi::host::{HostError, HostResult};

use super::{Files, failure};
use crate::judge::{AllowedPath, Intent};
use crate::ledger::Call;
use crate::paths::{names_folder, resolve, resolve_entry};

/// The folder of the last read, which was reached through no link. The reads that follow at once
/// are still judged one by one, but need not resolve and open it again.
pub struct RecentFolder {
    written: PathBuf,
    resolved: PathBuf,
    handle: Arc<Dir>,
    opened: Instant,
}

const RECENT: Duration = Duration::from_millis(5);

impl Files {
    /// Judges the paths of one operation, and spends one of the count.
    pub(super) fn permit<const N: usize>(
        &mut self,
        call: &Call,
        paths: [(&str, Intent); N],
    ) -> HostResult<[AllowedPath; N]> {
        let judged = paths.map(|(path, intent)| self.place(path, intent));
        let places: HostResult<Vec<_>> = judged.into_iter().collect();
        if !matches!(places, Err(HostError::Stop(_))) {
            self.judge.spend()?;
        }
        let (places, mut grants): (Vec<_>, Vec<_>) = places?.into_iter().unzip();
        grants.dedup();
        grants.into_iter().for_each(|grant| call.used(&self.judge.grants()[grant].item));
        Ok(places.try_into().unwrap_or_else(|_| unreachable!("one place for each path")))
    }

    /// With the position of the grant that permits it.
    fn place(&mut self, written: &str, intent: Intent) -> HostResult<(AllowedPath, usize)> {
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
            .map_or((self.judge.working_dir(), path), |(recent, name)| (&recent.resolved, Path::new(name)));
        let resolve =
            if matches!(intent, Intent::IsLink | Intent::RenameOrRemove) { resolve_entry } else { resolve };
        let resolved = resolve(from, rest).map_err(failure("resolve", written))?;
        let is_plain_read = intent == Intent::Read && resolved.aliases.len() == 1;
        let (mut place, grant) = self.judge.judge(written, resolved, intent)?;
        if intent == Intent::MakeFolder {
            self.removals.cancel_above(&place.resolved.path);
        }
        place.names_folder = names_folder(path);
        let removed = self.removals.is_removed(&place.resolved.path).then_some(Errno::NOENT);
        place.lookup_error = removed.or_else(|| self.judge.lookup_error(&place.resolved));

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
            Some(recent) => {
                (AllowedPath { root: recent.handle.clone(), relative: name.into(), ..place }, grant)
            }
            None => (place, grant),
        })
    }
}
