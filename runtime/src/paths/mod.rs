//! Where a path leads, and which paths are protected. Budgets, file effects and children all go by these.

pub mod credentials;
mod names;
pub mod protected;
mod resolve;

pub use self::resolve::{
    LONGEST_PATH, Resolved, Scope, find_program, lies_within, names_folder, resolve, resolve_entry, scope,
};
