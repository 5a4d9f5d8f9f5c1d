//! Secrets that can be used and never seen.

mod durable;
pub mod private;
mod redact;

use std::path::PathBuf;

use etcetera::BaseStrategy;

pub use durable::replace_file;
pub use redact::{Redacting, Redactor};

/// `$XDG_CONFIG_HOME/sabline`, or `~/.config/sabline`.
pub fn config_dir() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("sabline"))
}
