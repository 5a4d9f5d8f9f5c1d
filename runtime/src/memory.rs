//! Charges a module's memory and table to the run's account, and reads the system's memory limits.

use rustix::process::{Resource, getrlimit};
use sabline_abi::{Code, Problem};
use wasmtime::ResourceLimiter;

use sabline_abi::host::{ADDRESSABLE_BYTES, MemoryAccount, Stop};

const MOST_TABLE_ENTRIES: usize = 1 << 20;

pub struct Limiter(pub MemoryAccount);

/// What `ulimit -v` leaves, if that is too little to reserve all that 32 bits reach.
pub fn address_space_limit() -> Option<usize> {
    const ENOUGH: u64 = 12 << 30;
    getrlimit(Resource::As).current.filter(|&most| most < ENOUGH).map(|most| most as usize)
}

/// All that the script's memory can then grow to.
pub fn reduced_reservation() -> Option<usize> {
    address_space_limit().map(|most| (most / 2).min(ADDRESSABLE_BYTES))
}

/// The end of a message about memory that the system refused.
pub fn ulimit_note() -> String {
    let limits = [(Resource::As, "-v"), (Resource::Data, "-d")].into_iter().filter_map(|(resource, flag)| {
        Some(format!("; `ulimit {flag}` allows this process {} MiB", getrlimit(resource).current? >> 20))
    });
    limits.collect()
}

pub fn refused_by_system() -> Problem {
    Problem::new(
        Code::OutOfMemory,
        format!("the system will give the script no more memory{}", ulimit_note()),
    )
}

/// Past its first 2 MiB.
pub fn prefer_huge_pages(base: *mut u8) {
    const SMALL: usize = 2 << 20;
    let reserved = reduced_reservation().unwrap_or(ADDRESSABLE_BYTES);
    crate::confine::prefer_huge_pages(base.wrapping_add(SMALL), reserved.saturating_sub(SMALL));
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.0.charge(desired - current).map_err(Stop::Problem)?;
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        // Without such a limit, the module has met its own maximum, and is told so.
        if ulimit_note().is_empty() { Ok(()) } else { Err(Stop::Problem(refused_by_system()).into()) }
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
        self.0.charge((desired - current) * size_of::<usize>()).map_err(Stop::Problem)?;
        Ok(true)
    }

    fn tables(&self) -> usize {
        1
    }
}
