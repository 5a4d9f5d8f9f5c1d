//! Files. Each operation resolves its path, is judged, and then opens the resolved path beneath
//! its grant's handle, following no link, so that a link swapped in meanwhile leads nowhere.

mod judge;
pub mod list;
mod place;
pub mod read;
mod refusal;
pub mod remove;
mod replace;
pub mod share;
mod source;
mod text;
pub mod walk;
pub mod write;

pub use self::judge::Files;
pub use self::refusal::ways_to_read_credential;
pub use self::source::{SourceError, read_source};
pub use self::text::decoded;
use crate::stop::{Trouble, quoted};

/// The catchable failure of an operation that was allowed.
fn failure(verb: &str, path: &str) -> impl Fn(std::io::Error) -> Trouble {
    move |error| Trouble::Failure(format!("cannot {verb} {}: {}", quoted(path), cause(&error)))
}

/// Without the `(os error 2)`.
pub fn cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}
