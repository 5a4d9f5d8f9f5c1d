//! Confinement on Linux: Landlock for files, ports and signals, and seccomp for the rest.

mod calls;
mod child;
mod paths;

use std::path::PathBuf;

use landlock::ABI;

pub use self::child::{child_confinement_error, confine_child, kill_with_parent, terminate_with_parent};
use super::policy::Network;
use super::{AllowedPaths, Confinement, Policy, Rights};

pub fn confine_all_but_reads(policy: &Policy, cache: Option<&PathBuf>) -> Confinement {
    let mut held = Confinement::default();
    let mut allowed = policy.allowed.clone();
    cache.inspect(|cache| allowed.allow_found(cache, Rights::Write));
    match paths::for_compiling(&allowed, &policy.network).and_then(paths::enforce) {
        Ok(()) => {
            let version = paths::kernel_version();
            held.layers.push(format!("landlock-abi{version}"));
            let needs = [
                (ABI::V3, true, "truncating files"),
                (ABI::V4, matches!(policy.network, Network::Ports(_)), "ports"),
                (ABI::V6, policy.starts_children, "signals"),
            ];
            let missing =
                needs.iter().filter(|&&(since, is_needed, _)| is_needed && ABI::from(version) < since);
            held.gaps
                .extend(missing.map(|(.., what)| format!("this kernel's Landlock does not hold {what}")));
        }
        Err(reason) => held.gaps.push(reason),
    }
    match calls::for_run(policy).and_then(|filter| seccompiler::apply_filter(&filter)) {
        Ok(()) => held.layers.push("seccomp".to_owned()),
        Err(error) => held.gaps.push(format!("seccomp cannot be used: {error}")),
    }
    held
}

pub fn confine_files(allowed: &AllowedPaths) -> Result<(), String> {
    paths::for_running(allowed).and_then(paths::enforce)
}

/// Faults are most of what a script that builds a large value costs.
#[expect(unsafe_code)]
pub fn prefer_huge_pages(start: *mut u8, length: usize) {
    // SAFETY: the advice changes no contents or permissions, whatever is mapped there.
    let _ = unsafe { rustix::mm::madvise(start.cast(), length, rustix::mm::Advice::LinuxHugepage) };
}

#[expect(unsafe_code)]
pub fn peak_resident_bytes() -> usize {
    // SAFETY: all zeros is a valid `rusage`, and the pointer is to a local.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss as usize * 1024
}
