//! One account for the module's memory and for what the host holds on its behalf.

use rustix::process::{Resource, getrlimit};
use sabline_abi::{Code, Problem};
use wasmtime::ResourceLimiter;

use crate::stop::Stop;

/// What 32-bit pointers reach.
const ADDRESSABLE: usize = u32::MAX as usize;
const MOST_TABLE_ENTRIES: usize = 1 << 20;

pub struct Allowance {
    limit: Option<usize>,
    used: usize,
}

impl Allowance {
    pub fn new(limit: Option<usize>) -> Allowance {
        Allowance { limit, used: 0 }
    }

    pub fn limit(&self) -> Option<usize> {
        self.limit
    }

    /// The most that one more thing can take.
    pub fn room(&self) -> usize {
        self.limit.map_or(ADDRESSABLE, |limit| limit.saturating_sub(self.used).min(ADDRESSABLE))
    }

    /// For something that the host holds only during one call.
    pub fn fits(&self, bytes: usize) -> Result<(), Problem> {
        if bytes <= self.room() { Ok(()) } else { Err(self.exceeded()) }
    }

    pub fn exceeded(&self) -> Problem {
        match self.limit {
            Some(limit) => Problem::new(
                Code::OutOfMemory,
                format!("the run needs more than its {} MiB of memory", limit >> 20),
            )
            .fix("raise `--max-memory-mb`"),
            None => Problem::new(Code::OutOfMemory, "the script needs more than 4 GiB of memory"),
        }
    }

    pub fn hold(&mut self, bytes: usize) -> Result<(), Problem> {
        self.fits(bytes)?;
        self.used += bytes;
        Ok(())
    }

    pub fn let_go(&mut self, bytes: usize) {
        self.used -= bytes;
    }
}

/// What `ulimit -v` leaves, if that is too little to reserve all that 32 bits reach.
pub fn scarce_address_space() -> Option<usize> {
    const ENOUGH: u64 = 12 << 30;
    getrlimit(Resource::As).current.filter(|&most| most < ENOUGH).map(|most| most as usize)
}

/// All that the script's memory can then grow to.
pub fn scarce_reservation() -> Option<usize> {
    scarce_address_space().map(|most| (most / 2).min(ADDRESSABLE))
}

/// The end of a message about memory that the system refused.
pub fn machine_limit() -> String {
    let limits = [(Resource::As, "-v"), (Resource::Data, "-d")].into_iter().filter_map(|(resource, flag)| {
        Some(format!("; `ulimit {flag}` allows this process {} MiB", getrlimit(resource).current? >> 20))
    });
    limits.collect()
}

pub fn refused_by_system() -> Problem {
    Problem::new(
        Code::OutOfMemory,
        format!("the system will give the script no more memory{}", machine_limit()),
    )
}

/// Past its first 2 MiB.
pub fn prefer_huge_pages(base: *mut u8) {
    const SMALL: usize = 2 << 20;
    let reserved = scarce_reservation().unwrap_or(ADDRESSABLE);
    crate::confine::prefer_huge_pages(base.wrapping_add(SMALL), reserved.saturating_sub(SMALL));
}

impl ResourceLimiter for Allowance {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.hold(desired - current).map_err(Stop::Problem)?;
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        // Without such a limit, the module has met its own maximum, and is told so.
        if machine_limit().is_empty() { Ok(()) } else { Err(Stop::Problem(refused_by_system()).into()) }
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > maximum.unwrap_or(usize::MAX).min(MOST_TABLE_ENTRIES) {
            return Ok(false);
        }
        self.hold((desired - current) * size_of::<usize>()).map_err(Stop::Problem)?;
        Ok(true)
    }

    fn tables(&self) -> usize {
        1
    }
}
