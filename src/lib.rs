//! Loads, checks, builds and runs Sabline scripts, and reports what came of it.
//!
//! This is the library that the command line and the MCP server are made of. It joins the compiler, which knows no
//! files, to the host, which knows no source. It prints nothing, and names no flag.
//!
//! ```
//! use sabline::load::{Entry, SourceFiles};
//! use sabline::run::ScriptOutcome;
//! use sabline::{Budget, Run};
//!
//! let entry = Entry::Statements("exit_with(1 + 2)".to_owned());
//! let run = Run { cache_dir: None, ..Run::new(Budget::default()) };
//! let ending = sabline::run::run(run, entry, &mut SourceFiles::default(), |warning| eprintln!("{}", warning.long()));
//! assert!(matches!(ending, ScriptOutcome::Exited(3)));
//! ```
//!
//! To make many runs, [`build`](build::build) each script, and prepare it in one [`Runtime`].

#![warn(missing_docs)]

pub mod audit;
pub mod build;
pub mod capabilities;
pub mod card;
pub mod check;
pub mod load;
pub mod report;
pub mod run;

pub use sabline_abi::{Code, Fix, Grant, Problem, Remedy};
pub use sabline_runtime::{
    Artifact, Budget, Environment, Module, Outcome, Run, Runtime, RuntimeSettings, interruptible,
};

/// Compiles the manual's example.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingManual;
