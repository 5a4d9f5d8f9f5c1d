//! Resolves paths, and says which are protected. Budgets, file effects and children all use these rules.

pub mod credentials;
mod names;
pub mod protected;
mod resolve;

pub use self::resolve::{LONGEST_PATH, Resolved, names_folder, resolve, resolve_entry};

/// An error's words, without the `(os error 2)`.
pub fn cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
