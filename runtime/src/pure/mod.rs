//! Imports with no authority: work that is faster, or smaller, done natively.

pub mod csv;
pub mod encoding;
pub mod json;
pub mod number;
pub mod regex;
pub mod run;
pub mod text;
pub mod time;
