//! The contract between Sabline's compiler and its host.
//!
//! The two never depend on each other. What they must agree on is here: the [`Effect`]s, the
//! [`Import`]s that carry them, the [`Grant`]s that allow them, the [`Manifest`] inside an artifact, and the error [`Code`]s.

pub mod audit;
mod code;
mod effect;
pub mod format_spec;
pub mod grant;
pub mod grant_text;
pub mod host;
mod import;
pub mod manifest;
mod problem;
mod remedy;

/// The records, variants, enums and resources of the `.wit` files.
pub mod types {
    include!(concat!(env!("OUT_DIR"), "/types.rs"));
}

include!(concat!(env!("OUT_DIR"), "/host_bindings.rs"));

pub use code::{Code, Example};
pub use effect::{Effect, Effects};
pub use grant::Grant;
pub use import::{
    CoreType, ENTRY_EXPORT, GUEST_BINDINGS, IMPORTS, Import, LARGEST_FUNCTION_BYTES, LARGEST_RESULT_BYTES,
    MEMORY_EXPORT, REALLOC_EXPORT,
};
pub use manifest::Manifest;
pub use problem::{Edit, Fix, Label, Location, Problem, printable, quoted};
pub use remedy::{Limit, Remedy};
