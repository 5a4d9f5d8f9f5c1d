//! The host that runs a Sabline artifact with only what its [`Budget`] grants.
//!
//! It assumes nothing about where the module came from. An import whose effect is not granted is
//! never linked, and every pointer, length and handle that the module passes is checked.
//!
//! ```no_run
//! use sabline_runtime::{Artifact, Budget, Outcome, Run};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let artifact = Artifact::new(std::fs::read("report.wasm")?)?;
//! let budget = Budget::parse("io,fs:read:./data")?;
//! assert_eq!(Run::new(budget).execute(artifact), Outcome::Exited(0));
//! # Ok(()) }
//! ```

#![warn(missing_docs)]

mod artifact;
mod budget;
mod cache;
mod canonical;
mod child;
mod confine;
mod console;
mod effects;
mod engine;
mod host;
mod imports;
mod instance;
mod ledger;
mod link;
mod memory;
mod paths;
mod pure;
mod run;
mod stop;
mod terminal;
mod wasi;
mod watchdog;

pub use artifact::Artifact;
pub use budget::{Advice, Budget, BudgetError, Claims};
pub use cache::cache_dir;
pub use child::find_python;
pub use confine::{Confine, Confinement, tie_to_run, tie_worker, why_not_children};
pub use effects::fs::{SourceError, decoded, read_source};
pub use effects::net::Pin;
pub use effects::tool::{Spending, Tools};
pub use ledger::{Entries, Ledger, Refusal, ToolCall};
pub use paths::lies_within;
pub use paths::protected::own_binary;
pub use run::{Outcome, Run};
