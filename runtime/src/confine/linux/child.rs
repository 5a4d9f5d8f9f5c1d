//! Confines a child between `fork` and `exec`, where only system calls are safe.

use std::ffi::{CString, OsStr};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use landlock::ABI;
use rustix::process::{self, Resource, Rlimit, Signal};

use super::{calls, paths};
use crate::confine::AllowedPaths;

/// Why this system cannot hold a child to a budget, if it cannot.
pub fn child_confinement_error() -> Option<String> {
    match ABI::from(paths::kernel_version()) {
        ABI::Unsupported => Some(paths::UNAVAILABLE.to_owned()),
        ABI::V1 | ABI::V2 => Some("before Linux 6.2, Landlock lets any file be truncated".to_owned()),
        _ => calls::for_child(0, false, false).err().map(|error| format!("seccomp cannot be used: {error}")),
    }
}

/// The child is killed when the thread that starts it ends, and has the run's limit on memory.
pub fn kill_with_parent(command: &mut Command, max_memory: Option<usize>) {
    tie(command, Signal::KILL, max_memory);
}

/// For a process that makes a run of its own: it is sent SIGTERM instead, so that it can tidy up.
pub fn terminate_with_parent(command: &mut Command) {
    tie(command, Signal::TERM, None);
}

#[expect(unsafe_code)]
fn tie(command: &mut Command, signal: Signal, max_memory: Option<usize>) {
    let parent = process::getpid();
    let tie = move || {
        // SAFETY: the default action is no code of ours. The child would inherit a signal that we ignore.
        unsafe { libc::signal(libc::SIGTERM, libc::SIG_DFL) };
        process::set_parent_process_death_signal(Some(signal))?;
        if process::getppid() != Some(parent) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let limits =
            max_memory.map(|bytes| (Resource::Data, bytes as u64)).into_iter().chain([(Resource::Core, 0)]);
        for (resource, most) in limits {
            let most = Some(process::getrlimit(resource).maximum.map_or(most, |hard| hard.min(most)));
            process::setrlimit(resource, Rlimit { current: most, maximum: most })?;
        }
        Ok(())
    };
    // SAFETY: it makes system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(tie) };
}

/// Makes the command confine itself and then start under `name`. Its environment must have been cleared.
#[expect(unsafe_code)]
pub fn confine_child(
    command: &mut Command,
    name: &Path,
    allowed: &AllowedPaths,
    has_memory_limit: bool,
) -> io::Result<()> {
    let ruleset: Option<OwnedFd> = paths::for_running(allowed).map_err(io::Error::other)?.into();
    let ruleset = ruleset.ok_or_else(|| io::Error::other(paths::UNAVAILABLE))?;
    let pass = rand::random();
    let are_signals_scoped = ABI::from(paths::kernel_version()) >= ABI::V6;
    let filters = calls::for_child(pass, has_memory_limit, are_signals_scoped).map_err(io::Error::other)?;

    let program = CString::new(command.get_program().as_bytes())?;
    let args = Strings::new([name.as_os_str()].into_iter().chain(command.get_args()))?;
    let assignment = |(name, value): (&OsStr, Option<&OsStr>)| Some([name, value?].join(OsStr::new("=")));
    let variables = Strings::new(command.get_envs().filter_map(assignment))?;
    let start = move || {
        let checked = |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
        // SAFETY: none of these takes a pointer. The first closes, at `exec`, whatever the run inherited.
        unsafe {
            checked(libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
            checked(libc::syscall(
                libc::SYS_prctl,
                libc::PR_SET_NO_NEW_PRIVS,
                1usize,
                0usize,
                0usize,
                0usize,
            ))?;
            checked(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0))?;
        }
        for filter in &filters {
            seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())?;
        }
        // SAFETY: the path is a C string, both lists end in a null pointer, and this closure owns them all.
        checked(unsafe {
            libc::syscall(libc::SYS_execve, program.as_ptr(), args.as_ptr(), variables.as_ptr(), pass)
        })
    };
    // SAFETY: it makes system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(start) };
    Ok(())
}

/// A list as `execve` takes it.
struct Strings {
    _owned: Vec<CString>,
    addresses: Vec<usize>,
}

impl Strings {
    fn new(items: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Strings> {
        let owned =
            items.map(|item| CString::new(item.as_ref().as_bytes())).collect::<Result<Vec<_>, _>>()?;
        let addresses = owned.iter().map(|item| item.as_ptr().expose_provenance()).chain([0]).collect();
        Ok(Strings { _owned: owned, addresses })
    }

    fn as_ptr(&self) -> *const usize {
        self.addresses.as_ptr()
    }
}
