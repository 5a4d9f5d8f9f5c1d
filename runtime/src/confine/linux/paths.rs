//! Builds Landlock rulesets. An access right that the kernel is too old to know stays unrestricted.

use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, NetPort, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, make_bitflags,
};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat, openat2};
use rustix::io::Errno;

use crate::confine::policy::Network;
use crate::confine::{AllowedPaths, Rights};

/// The newest version whose rights have been thought about here.
const KNOWN: ABI = ABI::V6;
pub const UNAVAILABLE: &str = "this kernel has no Landlock, or has it switched off";

/// 0 where there is none.
#[expect(unsafe_code)]
pub fn kernel_version() -> i32 {
    const ASK_VERSION: usize = 1;
    // SAFETY: with this flag the call reads no memory and only returns a number.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) }.max(0) as i32
}

pub fn for_compiling(allowed: &AllowedPaths, network: &Network) -> Result<RulesetCreated, String> {
    let build = || {
        let handled = AccessFs::from_write(KNOWN);
        let ruleset = Ruleset::default().handle_access(handled)?.handle_access(AccessNet::BindTcp)?;
        let ruleset = ruleset.scope(Scope::from_all(KNOWN))?;
        let ruleset = match network {
            Network::Ports(ports) => {
                let rules = ports
                    .iter()
                    .map(|&port| Ok::<_, RulesetError>(NetPort::new(port, AccessNet::ConnectTcp)));
                ruleset.handle_access(AccessNet::ConnectTcp)?.create()?.add_rules(rules)?
            }
            Network::None | Network::Any => ruleset.create()?,
        };
        with_paths(ruleset, allowed, handled)
    };
    build().map_err(unusable)
}

pub fn for_running(allowed: &AllowedPaths) -> Result<RulesetCreated, String> {
    let handled = AccessFs::from_all(KNOWN);
    let build = || {
        let ruleset = Ruleset::default().handle_access(handled)?.scope(Scope::from_all(KNOWN))?;
        with_paths(ruleset.create()?, allowed, handled)
    };
    build().map_err(unusable)
}

pub fn enforce(ruleset: RulesetCreated) -> Result<(), String> {
    match ruleset.restrict_self().map_err(unusable)?.ruleset {
        RulesetStatus::NotEnforced => Err(UNAVAILABLE.to_owned()),
        RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced => Ok(()),
    }
}

fn unusable(error: RulesetError) -> String {
    format!("Landlock cannot be used: {error}")
}

/// The paths are resolved, so a link in one was swapped in meanwhile, and gets no rule.
fn with_paths(
    ruleset: RulesetCreated,
    allowed: &AllowedPaths,
    handled: BitFlags<AccessFs>,
) -> Result<RulesetCreated, RulesetError> {
    let rules = allowed.0.iter().filter_map(|(path, rights)| {
        let access = Some(access(*rights) & handled).filter(|access| !access.is_empty())?;
        Some(Ok(PathBeneath::new(open_without_links(path).ok()?, access)))
    });
    ruleset.add_rules(rules)
}

/// Service managers and container runtimes switch `openat2` off, and then it takes a call for each name.
fn open_without_links(path: &Path) -> Result<OwnedFd, Errno> {
    let flags = OFlags::PATH | OFlags::CLOEXEC;
    match openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        // A link before the end is no folder, and a rule for one at the end gives nothing.
        Err(Errno::NOSYS | Errno::PERM) => {
            let step = |folder: OwnedFd, name| openat(folder, name, flags | OFlags::NOFOLLOW, Mode::empty());
            path.iter().try_fold(openat(CWD, "/", flags, Mode::empty())?, step)
        }
        opened => opened,
    }
}

/// Nobody may make a link, a device, a socket or a FIFO.
fn access(rights: Rights) -> BitFlags<AccessFs> {
    match rights {
        Rights::Read => AccessFs::ReadFile.into(),
        Rights::List => AccessFs::ReadDir.into(),
        Rights::Prune => AccessFs::RemoveDir.into(),
        Rights::Load => AccessFs::from_read(KNOWN),
        Rights::Write => {
            make_bitflags!(AccessFs::{WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir | Refer})
        }
    }
}
