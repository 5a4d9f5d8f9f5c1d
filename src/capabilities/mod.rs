//! Records what a tree of scripts can touch, and finds where that has widened since.

mod baseline;
mod ratchet;

use std::collections::BTreeMap;
use std::path::Path;

use sabline_abi::Code;
use sabline_abi::audit::Needs;
use sabline_runtime::Environment;

pub use self::baseline::{Baseline, SCHEMA};
pub use self::ratchet::{Widening, notes, widenings};
use crate::load::{Entry, SourceFiles, scripts};

/// What each `.vel` file needs, by its path from the folder, or `None` if it does not compile.
pub type Tree = BTreeMap<String, Option<Needs>>;

/// The error says which script could not be found or read.
pub fn examine(folder: &Path) -> Result<Tree, String> {
    let (mut tree, environment) = (Tree::new(), Environment::of_process());
    for path in scripts(folder).map_err(|error| format!("cannot look for scripts: {error}"))? {
        let needs = match SourceFiles::new(environment.clone())
            .analyse(&Entry::File(path.to_string_lossy().into_owned()))
        {
            Ok(analysis) => analysis.errors().is_empty().then(|| analysis.needs()),
            // What cannot be read here may still run elsewhere.
            Err(problem) if problem.code != Code::TooLarge => return Err(problem.message),
            Err(_) => None,
        };
        let name = path.strip_prefix(folder.strip_prefix(".").unwrap_or(folder)).unwrap_or(&path);
        tree.insert(name.to_string_lossy().into_owned(), needs);
    }
    Ok(tree)
}
