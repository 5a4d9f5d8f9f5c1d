//! Writes a program's intermediate forms as text, for snapshot tests and for debugging the compiler.
//!
//! Only the program's own functions are shown. A library function appears as a name in a call.

mod hir;
mod ir;

use std::fmt::{Display, Write};

pub use self::hir::desugared;
pub use self::ir::module;

/// Text that is written a line at a time, with indented blocks.
#[derive(Default)]
struct Lines {
    text: String,
    depth: usize,
}

impl Lines {
    fn add(&mut self, line: impl Display) {
        // Writing to a `String` cannot fail.
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 4 * self.depth);
    }

    fn open(&mut self, head: impl Display) {
        self.add(format_args!("{head} {{"));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.add("}");
    }
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
