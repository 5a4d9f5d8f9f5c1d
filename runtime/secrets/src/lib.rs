//! An encrypted store of secrets for each project, the silhouette that a `.env` file becomes, and
//! running a command whose output is masked.
//!
//! Nothing here knows about WebAssembly. The host uses the same [`Redactor`] on servers' answers.

mod child;
mod classify;
pub mod dotenv;
mod durable;
mod edit;
mod error;
mod layers;
mod log;
mod note;
pub mod private;
mod project;
mod provider;
mod redact;
mod relink;
mod scan;
mod secrets;
mod silhouette;
mod store;

use std::path::PathBuf;

use etcetera::BaseStrategy;

pub use child::{Altered, Ended, die_by, is_ignored, run_masked};
pub use durable::replace_file;
pub use edit::{Addition, Change, Editor};
pub use error::Error;
pub use layers::{Source, Variable};
pub use log::Access;
pub use note::Note;
pub use project::Project;
pub use provider::{LONGEST_VALUE, Provider};
pub use redact::{LazyRedactor, Redacting, Redactor, mask};
pub use relink::relink;
pub use scan::{Finding, scan};
pub use secrets::{Injection, Secrets};

/// `$XDG_CONFIG_HOME/sabline`, or `~/.config/sabline`.
pub fn config_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("sabline"))
}
