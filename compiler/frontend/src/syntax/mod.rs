//! The lexer, the parser and the formatter. None of them resolves names or types.

pub mod ast;
pub mod foreign;
mod format;
mod fstring;
mod lexer;
mod literal;
mod lookahead;
mod parser;

pub use format::format;
pub use parser::{Grammar, parse};
