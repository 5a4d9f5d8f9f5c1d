//! The error types and the memory account that the implementations of imports use.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Code, Effect, Limit, Problem, Remedy};

/// What 32-bit pointers reach.
pub const ADDRESSABLE_BYTES: usize = u32::MAX as usize;

pub type HostResult<T> = Result<T, HostError>;

/// Why an import gives no value.
#[derive(Debug)]
pub enum HostError {
    /// The script gets the reason, and may carry on.
    Failure(String),
    Stop(Box<Stop>),
}

/// Ends the run. It travels through the module as a trap, which no script can catch.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Problem(Problem),
    /// The stub of this import was called. The message needs the builtin's name, from the manifest.
    #[error("`{0}` is not granted")]
    Ungranted(Effect, &'static str),
    #[error("exit with status {0}")]
    Exit(u8),
    #[error("`main` failed")]
    Failed(String),
}

impl From<Stop> for HostError {
    fn from(stop: Stop) -> HostError {
        HostError::Stop(Box::new(stop))
    }
}

impl From<Problem> for HostError {
    fn from(problem: Problem) -> HostError {
        Stop::Problem(problem).into()
    }
}

impl From<String> for HostError {
    fn from(reason: String) -> HostError {
        HostError::Failure(reason)
    }
}

/// For a module that breaks this contract, as none that our compiler writes does.
pub fn abi_violation(what: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Misbehaved, format!("the module {what}"))
        .fix("build it again from its source with `sabline build`")
}

/// Counts the module's memory together with what the host holds for it. Clones share one count, on any thread.
#[derive(Clone)]
pub struct MemoryAccount {
    limit: Option<usize>,
    used: Arc<AtomicUsize>,
}

impl MemoryAccount {
    pub fn new(limit: Option<usize>) -> MemoryAccount {
        MemoryAccount { limit, used: Arc::default() }
    }

    pub fn limit(&self) -> Option<usize> {
        self.limit
    }

    /// The most that one more thing can take.
    pub fn available(&self) -> usize {
        self.available_after(self.used.load(Ordering::Relaxed))
    }

    fn available_after(&self, used: usize) -> usize {
        self.limit.map_or(ADDRESSABLE_BYTES, |limit| limit.saturating_sub(used).min(ADDRESSABLE_BYTES))
    }

    /// For something that the host holds only during one call.
    pub fn fits(&self, bytes: usize) -> Result<(), Problem> {
        if bytes <= self.available() { Ok(()) } else { Err(self.exceeded()) }
    }

    /// For something that the host keeps, until [`MemoryAccount::release`].
    pub fn charge(&self, bytes: usize) -> Result<(), Problem> {
        let add = |used: usize| (bytes <= self.available_after(used)).then(|| used + bytes);
        match self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add) {
            Ok(_) => Ok(()),
            Err(_) => Err(self.exceeded()),
        }
    }

    pub fn release(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Ordering::Relaxed);
    }

    /// The problem of a run that has no room left.
    pub fn exceeded(&self) -> Problem {
        match self.limit {
            Some(limit) => {
                let message = format!("the run needs more than its {} MiB of memory", limit >> 20);
                Problem::new(Code::OutOfMemory, message).fix(Remedy::Raise(Limit::Memory))
            }
            None => Problem::new(Code::OutOfMemory, "the script needs more than 4 GiB of memory"),
        }
    }
}
