//! Sabline source text to diagnostics, an audit and WebAssembly.
//!
//! The compiler touches no file, network or clock: imports arrive through a [`Loader`], and the
//! same text always gives the same bytes.
//!
//! ```
//! use sabline_compiler::{Analysis, NoFiles, Options, Source};
//!
//! let text = r#"fn main() uses io { print("hello") }"#;
//! let source = Source { identity: "hello".into(), text: text.into() };
//! let analysis = Analysis::of_file("hello.vel", source, &mut NoFiles);
//! let wasm = analysis.build(Options::default()).expect("it has no errors");
//! assert!(wasm.starts_with(b"\0asm"));
//! ```

#![warn(missing_docs)]

mod analysis;
mod audit;
mod catalog;
mod desugar;
mod emit;
mod heap;
mod ir;
mod lower;
mod optimise;
mod ownership;
mod print;
mod prove;
#[cfg(test)]
mod tests;

use sabline_frontend::{Library, arena, attribute, hir, known, overload, program, source, types};
pub use sabline_frontend::{Loader, NoFiles, Source, format, limits};

pub use self::analysis::{Analysis, Element, Stage};
pub use self::catalog::{Documented, Section, catalog};
pub use self::prove::{Claim, ClaimKind, ProofOptions, Proofs, Solver, Verdict};

/// How to compile. Anything but the default is for testing the compiler against itself.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to inline, fold and drop the checks that cannot fail.
    pub optimise: bool,
    /// Whether an unshared text, list or map is changed instead of being copied.
    pub update_in_place: bool,
    /// Whether freed memory is poisoned, and a run that ends with any still allocated faults.
    pub audit_heap: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { optimise: true, update_in_place: true, audit_heap: false }
    }
}

/// The prelude and the standard library, which the build script has checked.
fn library() -> Library {
    Library::decode(include_bytes!(concat!(env!("OUT_DIR"), "/library.bin")))
}

/// The address at which a build with [`Options::audit_heap`] counts the bytes that it has copied, in 64 bits.
pub const BYTES_COPIED: u32 = heap::BYTES_COPIED;
