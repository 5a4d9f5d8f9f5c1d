//! Confinement on systems other than Linux, where there is none beyond the WebAssembly sandbox.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{AllowedPaths, Confinement, Policy};

const REASON: &str = "only Linux is asked to confine a run";

pub fn confine_all_but_reads(_: &Policy, _cache: Option<&PathBuf>) -> Confinement {
    Confinement::none(REASON)
}

pub fn confine_files(_: &AllowedPaths) -> Result<(), String> {
    Err(REASON.to_owned())
}

/// Why this system cannot hold a child to a budget, if it cannot.
pub fn child_confinement_error() -> Option<String> {
    Some(REASON.to_owned())
}

pub fn confine_child(
    _: &mut Command,
    _name: &Path,
    _: &AllowedPaths,
    _has_memory_limit: bool,
) -> io::Result<()> {
    Err(io::Error::other(REASON))
}

/// Only Linux can end a child with its parent.
pub fn kill_with_parent(_: &mut Command, _max_memory: Option<usize>) {}

/// Only Linux can end a worker with its parent.
pub fn terminate_with_parent(_: &mut Command) {}

pub fn prefer_huge_pages(_base: *mut u8, _length: usize) {}

pub fn peak_resident_bytes() -> usize {
    0
}
