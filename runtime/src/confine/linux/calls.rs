//! Seccomp filters. They list what is allowed, so a call that a later kernel adds is not.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use crate::confine::Policy;
use crate::confine::policy::Network;

/// They touch only the caller, what it has open, and paths, which Landlock judges. The calls that
/// change a file's owner, mode or attributes by its path are missing because Landlock does not.
#[rustfmt::skip]
const ORDINARY: &[c_long] = &[
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_lseek, SYS_close, SYS_dup, SYS_dup3,
    SYS_fcntl, SYS_fsync, SYS_fdatasync, SYS_ftruncate, SYS_copy_file_range, SYS_splice, SYS_pipe2,
    SYS_openat, SYS_openat2, SYS_getdents64, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_fstatfs, SYS_readlinkat,
    SYS_faccessat, SYS_faccessat2, SYS_getcwd, SYS_mkdirat, SYS_unlinkat, SYS_linkat, SYS_renameat2,
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_membarrier,
    SYS_futex, SYS_set_robust_list, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity, SYS_getcpu, SYS_exit,
    SYS_exit_group, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall,
    SYS_ppoll, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2,
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_getrandom,
    SYS_getpid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_uname, SYS_sysinfo, SYS_getrusage,
];

/// The older spellings that x86-64's C libraries still use.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: &[c_long] = &[
    SYS_open, SYS_creat, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename,
    SYS_renameat, SYS_link, SYS_pipe, SYS_dup2, SYS_poll, SYS_select, SYS_epoll_wait, SYS_arch_prctl, SYS_time,
    SYS_alarm, SYS_pause, SYS_getpgrp, SYS_sendfile, SYS_fadvise64,
];
/// `renameat`, which `libc` has no name for here.
#[cfg(target_arch = "aarch64")]
const OLDER: &[c_long] = &[38];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const OLDER: &[c_long] = &[];

/// As harmless, and used by other programs than this one.
#[rustfmt::skip]
const OF_PROGRAMS: &[c_long] = &[
    SYS_set_tid_address, SYS_chdir, SYS_fchdir, SYS_umask, SYS_statfs, SYS_truncate, SYS_fallocate, SYS_flock,
    SYS_msync, SYS_mincore, SYS_preadv, SYS_pwritev, SYS_pselect6, SYS_close_range, SYS_getppid, SYS_getpgid,
    SYS_getgroups, SYS_getresuid, SYS_getresgid, SYS_getpriority, SYS_times, SYS_getitimer, SYS_setitimer,
    SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime,
    SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_rt_sigpending, SYS_wait4, SYS_waitid,
];

/// They give a new file what the one that it replaces had.
#[rustfmt::skip]
const OF_WRITERS: &[c_long] = &[
    SYS_fchmod, SYS_fchown, SYS_fallocate, SYS_flistxattr, SYS_fgetxattr, SYS_fsetxattr, SYS_fremovexattr,
];

/// musl's resolver binds its socket. Sending on a UDP socket binds it anyway, and TCP has no `listen`.
#[rustfmt::skip]
const OF_SOCKETS: &[c_long] = &[
    SYS_connect, SYS_shutdown, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvmsg, SYS_getsockopt, SYS_setsockopt,
    SYS_getsockname, SYS_getpeername, SYS_bind,
];

const OF_SIGNALS: &[c_long] = &[SYS_kill, SYS_tkill, SYS_tgkill];

#[rustfmt::skip]
const OF_PARENTS: &[c_long] = &[
    SYS_clone, SYS_execve, SYS_pidfd_open, SYS_pidfd_send_signal, SYS_prctl, SYS_prlimit64, SYS_seccomp, SYS_utimensat,
    #[cfg(target_arch = "x86_64")] SYS_vfork,
];

#[rustfmt::skip]
const OF_ATTRIBUTES: &[c_long] = &[
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr, SYS_setxattr, SYS_fsetxattr,
];

/// `libc` has no name for it yet.
const PR_GET_AUXV: c_int = 0x4155_5856;
const SET_ID: u64 = (S_ISUID | S_ISGID) as u64;

const CONFINING: &[c_long] =
    &[SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self];

/// An argument's position, and what it must be.
type Condition = (u8, SeccompCmpOp, u64);

/// For each call, its alternatives. A call with none is allowed whatever its arguments.
#[derive(Default)]
struct Calls(BTreeMap<c_long, Vec<Vec<Condition>>>);

/// The run's other calls answer that they do not exist, on which libraries fall back to older ones.
pub fn for_run(policy: &Policy) -> Result<BpfProgram, Error> {
    let mut calls = Calls::common();
    calls.allow(CONFINING);
    calls.allow(&[SYS_mmap, SYS_recvfrom]);
    if policy.writes_files {
        calls.allow(OF_WRITERS);
        calls.allow_if(SYS_utimensat, [(1, Eq, 0)]);
    }
    calls.allow_if(SYS_prctl, [(0, Eq, PR_SET_NO_NEW_PRIVS as u64)]);
    calls.allow_if(SYS_tgkill, [(0, Eq, std::process::id().into())]);
    // A connected pair leads nowhere else, but one of datagrams could be pointed at any socket.
    for kind in [SOCK_STREAM, SOCK_SEQPACKET] {
        calls.allow_if(SYS_socketpair, [(1, MaskedEq(0xf), kind as u64)]);
    }
    if !matches!(policy.network, Network::None) {
        calls.allow(OF_SOCKETS);
        for family in [AF_INET, AF_INET6] {
            for (kind, protocol) in
                [(SOCK_STREAM, 0), (SOCK_STREAM, IPPROTO_TCP), (SOCK_DGRAM, 0), (SOCK_DGRAM, IPPROTO_UDP)]
            {
                let conditions =
                    [(0, Eq, family as u64), (1, MaskedEq(0xf), kind as u64), (2, Eq, protocol as u64)];
                calls.allow_if(SYS_socket, conditions);
            }
        }
    }
    if policy.starts_children {
        [OF_PROGRAMS, OF_SIGNALS, OF_PARENTS].into_iter().for_each(|group| calls.allow(group));
    }
    calls.compile(SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32))
}

/// A child may call `execve` only with `pass` as a fourth argument, which is gone once it has.
pub fn for_child(
    pass: u64,
    has_memory_limit: bool,
    are_signals_scoped: bool,
) -> Result<Vec<BpfProgram>, Error> {
    let mut calls = Calls::common();
    calls.allow(OF_PROGRAMS);
    calls.allow(if are_signals_scoped { OF_SIGNALS } else { &[] });
    // These only ask about the caller.
    for option in [PR_CAPBSET_READ, PR_GET_DUMPABLE, PR_GET_NO_NEW_PRIVS, PR_GET_SECCOMP, PR_GET_SECUREBITS] {
        calls.allow_if(SYS_prctl, [(0, Eq, option as u64)]);
    }
    calls.allow_if(SYS_execve, [(3, Eq, pass)]);
    calls.allow_if(SYS_utimensat, [(1, Eq, 0)]);
    calls.allow_if(SYS_prlimit64, [(0, Eq, 0), (1, Eq, RLIMIT_NOFILE as u64)]);
    // The limit on data counts neither shared memory nor a mapping that grows like a stack.
    for uncounted in [MAP_SHARED, MAP_ANONYMOUS] {
        let flags = if has_memory_limit { uncounted | MAP_GROWSDOWN } else { 0 };
        calls.allow_if(SYS_mmap, [(3, MaskedEq(flags as u64), 0)]);
    }
    // No new file may be set-user-ID.
    for (call, flags) in [
        (SYS_openat, 2),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, 1),
    ] {
        calls.allow_if(call, [(flags, MaskedEq((O_CREAT | (O_TMPFILE & !O_DIRECTORY)) as u64), 0)]);
        calls.allow_if(call, [(flags + 1, MaskedEq(SET_ID), 0)]);
    }
    #[cfg(target_arch = "x86_64")]
    calls.allow_if(SYS_creat, [(1, MaskedEq(SET_ID), 0)]);

    // Programs carry on after these answers, as they do not after EPERM. The first two calls have their
    // flags in memory, where no filter sees them.
    let mut filters = Vec::new();
    for (error, refused) in [(ENOSYS, &[SYS_clone3, SYS_openat2][..]), (EOPNOTSUPP, OF_ATTRIBUTES)] {
        let mut only = Calls::default();
        only.allow(refused);
        calls.allow(refused);
        filters.push(only.compile(SeccompAction::Errno(error as u32), SeccompAction::Allow)?);
    }
    filters.push(calls.compile(SeccompAction::Allow, SeccompAction::Errno(EPERM as u32))?);
    Ok(filters)
}

impl Calls {
    fn common() -> Calls {
        let mut calls = Calls::default();
        calls.allow(ORDINARY);
        calls.allow(OLDER);
        calls.allow_if(SYS_clone, [(0, MaskedEq(CLONE_THREAD as u64), CLONE_THREAD as u64)]);
        calls.allow_if(SYS_prlimit64, [(0, Eq, 0), (2, Eq, 0)]);
        for option in [PR_SET_NAME, PR_GET_NAME, PR_SET_VMA, PR_GET_AUXV] {
            calls.allow_if(SYS_prctl, [(0, Eq, option as u64)]);
        }
        // Not TIOCSTI, which types into the user's shell.
        for request in [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX] {
            calls.allow_if(SYS_ioctl, [(1, Eq, request as _)]);
        }
        calls
    }

    fn allow(&mut self, calls: &[c_long]) {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
    }

    fn allow_if<const N: usize>(&mut self, call: c_long, conditions: [Condition; N]) {
        self.0.entry(call).or_default().push(conditions.into());
    }

    /// All 64 bits are compared, so an argument with stray high bits matches nothing.
    fn compile(self, listed: SeccompAction, unlisted: SeccompAction) -> Result<BpfProgram, Error> {
        let condition =
            |(index, test, value)| SeccompCondition::new(index, SeccompCmpArgLen::Qword, test, value);
        let rule =
            |all: Vec<Condition>| SeccompRule::new(all.into_iter().map(condition).collect::<Result<_, _>>()?);
        let (always, sometimes): (BTreeMap<_, _>, _) =
            self.0.into_iter().partition(|(_, any)| any.is_empty());
        let rules = sometimes
            .into_iter()
            .map(|(call, any)| Ok((call, any.into_iter().map(rule).collect::<Result<_, _>>()?)));
        let rules = rules.collect::<Result<_, Error>>()?;
        let filter = SeccompFilter::new(rules, unlisted, listed.clone(), std::env::consts::ARCH.try_into()?)?;
        let mut program = BpfProgram::try_from(filter)?;
        // After the check of the architecture, which is followed by the rules or else by the last answer.
        let start = program.iter().position(|step| *step == LOAD_NUMBER).unwrap_or(program.len() - 1);
        program.splice(start..start, by_ranges(&Vec::from_iter(always.into_keys()), listed.into()));
        Ok(program)
    }
}

const fn step(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter { code: code as u16, jt, jf, k }
}

const LOAD_NUMBER: sock_filter = step(BPF_LD | BPF_W | BPF_ABS, 0, 0, 0);

/// Answers these sorted calls and falls through for others. The kernel takes a millisecond to install
/// seccompiler's five steps a call.
fn by_ranges(calls: &[c_long], answer: u32) -> BpfProgram {
    let ranges = calls.chunk_by(|call, next| call + 1 == *next).flat_map(|range| {
        [
            step(BPF_JMP | BPF_JGT | BPF_K, range[range.len() - 1] as u32, 2, 0),
            step(BPF_JMP | BPF_JGE | BPF_K, range[0] as u32, 0, 1),
            step(BPF_RET | BPF_K, answer, 0, 0),
        ]
    });
    [LOAD_NUMBER].into_iter().chain(ranges).collect()
}
