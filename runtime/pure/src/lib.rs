//! The imports of `pure.wit`: work that is faster, or smaller, done natively. Each interface is one module.
//!
//! They have no authority. This crate does not depend on those that hold secrets, files and sockets, and its
//! `clippy.toml` forbids the standard library's. The one exception is that `jiff` reads the system's time zone database
//! (or `TZDIR`) to parse a time that names its zone.

pub mod csv;
pub mod encoding;
pub mod format;
pub mod json;
pub mod number;
pub mod regex;
pub mod run;
pub mod text;
pub mod time;
