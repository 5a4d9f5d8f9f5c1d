//! The limits that every thread and every effect of a run shares.

use std::sync::Arc;

use sabline_abi::host::MemoryAccount;
use sabline_abi::{Code, Limit, Problem, Remedy, quoted};

use crate::deadline::Deadline;

#[derive(Clone)]
pub struct Limits {
    pub deadline: Arc<Deadline>,
    pub memory: MemoryAccount,
    /// The most bytes that one file or one response may have.
    pub max_read: usize,
}

impl Limits {
    /// Refuses to take in `size` bytes of a file, a response or a child's output if that is past a limit.
    pub fn check_read_size(&self, what: &str, size: u64) -> Result<(), Problem> {
        if size > self.max_read as u64 {
            let message = format!(
                "{} is larger than the {} MiB that one read may take",
                quoted(what),
                self.max_read >> 20
            );
            return Err(Problem::new(Code::TooMuchToRead, message).fix(Remedy::Raise(Limit::Read)));
        }
        self.memory.fits(size as usize)
    }

    /// Where to stop reading something of unknown size: one byte past what [`Limits::check_read_size`] takes.
    pub fn read_cutoff(&self) -> u64 {
        self.max_read.min(self.memory.available()) as u64 + 1
    }
}
