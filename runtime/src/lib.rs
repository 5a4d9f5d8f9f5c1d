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
//!
//! A program that makes many runs keeps one [`Runtime`], prepares each artifact once, and gives each run an
//! [`Environment`] of its own. Runs can be made on any number of threads at once.
//!
//! ```no_run
//! use sabline_runtime::{Artifact, Budget, Environment, Run, Runtime, RuntimeSettings};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let runtime = Runtime::new(RuntimeSettings::default())?;
//! let module = runtime.prepare(Artifact::new(std::fs::read("report.wasm")?)?)?;
//! for customer in ["north", "south"] {
//!     let environment = Environment::new(customer)?.with("REGION", customer);
//!     let budget = Budget::parse_in_environment(&environment, "io,env:REGION,fs:read:.")?;
//!     println!("{:?}", module.run(Run::in_environment(environment, budget)));
//! }
//! # Ok(()) }
//! ```

#![warn(missing_docs)]

mod artifact;
mod bindings;
mod budget;
mod cache;
mod canonical;
mod child;
mod confine;
mod console;
mod deadline;
mod effects;
mod engine;
mod environment;
mod executor;
mod format1;
mod host;
mod input;
mod instance;
mod judge;
mod ledger;
mod limits;
mod link;
mod memory;
mod notes;
mod outcome;
mod paths;
mod removals;
mod run;
mod runtime;
mod sampler;
mod source;
mod supervisor;
mod terminal;
mod text;
mod vault;
mod wasi;
mod watchdog;

pub use artifact::Artifact;
pub use budget::{Advice, Budget, BudgetError, Claims};
pub use cache::{BuildCache, cache_dir};
pub use child::find_python;
pub use confine::{Confine, Confinement, child_confinement_error, kill_with_parent, terminate_with_parent};
pub use effects::net::Pin;
pub use effects::tool::{Spending, Tools};
pub use environment::Environment;
pub use input::interruptible;
pub use ledger::{Entries, Ledger, Refusal, ToolCall};
pub use outcome::Outcome;
pub use paths::protected::own_binary;
pub use run::Run;
pub use runtime::{Module, Runtime, RuntimeSettings};
pub use source::{SourceError, read_source};
pub use text::decoded;
pub use watchdog::within_limits;
