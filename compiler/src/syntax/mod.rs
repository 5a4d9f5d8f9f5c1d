//! Text to syntax trees. Knows nothing of names or types, and survives broken input.

pub mod ast;
mod format;
mod lexer;
mod literal;
mod parser;

pub use format::format;
pub use parser::{Grammar, parse, parse_body};
