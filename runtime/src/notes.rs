//! Tells the operator something during a run, on standard error.

use std::sync::Arc;

use sabline_abi::{Problem, printable};

use crate::console::{Output, Stream};
use crate::vault::Vault;

#[derive(Clone)]
pub struct Notes {
    pub output: Output,
    pub vault: Arc<Vault>,
}

impl Notes {
    pub fn write(&self, note: String) -> Result<(), Problem> {
        let line = format!("note: {}\n", printable(&self.vault.mask(note)));
        self.output.write(Stream::Error, line.as_bytes())
    }
}
