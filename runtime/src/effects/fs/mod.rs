//! File operations. Each resolves its path, asks the judge, and opens the resolved path beneath its grant's folder
//! without following links, so that a link swapped in meanwhile cannot redirect it.

mod list;
mod permit;
mod read;
mod remove;
mod replace;
mod walk;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sabline_abi::host::HostError;
use sabline_abi::quoted;

use self::permit::RecentFolder;
pub use self::read::FileText;
use crate::judge::PathJudge;
use crate::limits::Limits;
use crate::notes::Notes;
use crate::paths::cause;
use crate::removals::DeferredRemovals;
use crate::text::Style;
use crate::vault::Vault;

pub struct Files {
    judge: Arc<PathJudge>,
    removals: DeferredRemovals,
    limits: Limits,
    vault: Arc<Vault>,
    notes: Notes,
    /// How each file that was read as text is saved, unless that is UTF-8 with LF.
    styles: HashMap<PathBuf, Style>,
    /// What a listing has already said that it left out.
    passed_over: HashSet<PathBuf>,
    recent: Option<RecentFolder>,
}

impl Files {
    pub fn new(
        judge: Arc<PathJudge>,
        removals: DeferredRemovals,
        limits: Limits,
        vault: Arc<Vault>,
        notes: Notes,
    ) -> Files {
        Files {
            judge,
            removals,
            limits,
            vault,
            notes,
            styles: HashMap::default(),
            passed_over: HashSet::default(),
            recent: None,
        }
    }
}

/// The catchable failure of an operation that was allowed.
fn failure(verb: &str, path: &str) -> impl Fn(std::io::Error) -> HostError {
    move |error| HostError::Failure(format!("cannot {verb} {}: {}", quoted(path), cause(&error)))
}
