//! Turns a budget into a kernel policy, and lists the parts of the budget that the kernel cannot enforce.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use sabline_abi::grant::{Access, FileGrant};
use sabline_abi::{Effect, Grant};

use super::{AllowedPaths, Confinement, Rights, kernel, system};
use crate::budget::Budget;
use crate::environment::Environment;
use crate::judge::{PathJudge, nearest_folder};

const DNS_PORT: u16 = 53;

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Policy {
    pub(super) allowed: AllowedPaths,
    pub(super) network: Network,
    pub(super) starts_children: bool,
    pub(super) writes_files: bool,
    gaps: Vec<String>,
    layers: Vec<String>,
}

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(super) enum Network {
    None,
    Ports(BTreeSet<u16>),
    Any,
}

impl Confinement {
    /// What a run under the budget would get from a Linux kernel that has all that Sabline uses.
    pub fn expected(budget: &Budget) -> Confinement {
        let root = |grant: FileGrant| {
            let folder = nearest_folder(&grant, |path| path.is_dir().then(|| path.to_owned()))?;
            Some((grant, folder))
        };
        let roots: Vec<_> = budget.grants().flat_map(Grant::files).filter_map(root).collect();
        Confinement { layers: vec!["landlock".to_owned(), "seccomp".to_owned()], gaps: gaps(budget, &roots) }
    }
}

/// What no kernel can hold of a budget. Each of its `fs` grants comes with the folder that it starts from.
fn gaps(budget: &Budget, roots: &[(FileGrant, PathBuf)]) -> Vec<String> {
    let readable = roots.iter().filter(|(grant, _)| grant.access == Access::Read);
    let readable: HashSet<_> = readable.map(|(_, root)| root.as_path()).collect();
    let mut gaps = BTreeSet::new();
    for (FileGrant { access, scope }, root) in roots.iter().filter(|_| budget.effects().contains(Effect::Fs))
    {
        if *access == Access::Write && !root.ancestors().any(|folder| readable.contains(folder)) {
            gaps.insert("the kernel lets a writable folder be read");
        }
        if scope.as_ref().is_some_and(|scope| scope.resolved != *root) {
            gaps.insert("the kernel holds a granted file only to its folder");
        }
    }
    if budget.effects().contains(Effect::Net) && !budget.is_whole(Effect::Net) {
        gaps.insert("the kernel knows TCP ports, and not hosts");
    }
    if budget.is_whole(Effect::Proc) {
        gaps.insert("plain `proc` lets the run read any file, to find its programs");
    }
    gaps.into_iter().map(str::to_owned).collect()
}

impl Policy {
    pub fn of(budget: &Budget, paths: &PathJudge) -> Policy {
        let effects = budget.effects();
        let roots: Vec<_> =
            paths.grants().iter().map(|open| (open.grant.clone(), open.root().path.clone())).collect();
        let mut allowed = AllowedPaths::default();
        for (FileGrant { access, scope }, root) in roots.iter().filter(|_| effects.contains(Effect::Fs)) {
            // Replacing a file whole makes a new one beside it, which is opened for reading too.
            allowed.allow(root, Rights::Read);
            allowed.allow(root, Rights::List);
            if *access == Access::Write {
                allowed.allow(root, Rights::Write);
                // Removing the granted folder itself is a change to the one above it.
                let is_granted_folder = scope.as_ref().is_some_and(|scope| scope.resolved == *root);
                if let Some(above) = root.parent().filter(|_| is_granted_folder) {
                    allowed.allow(above, Rights::Prune);
                }
            }
        }
        let ports = budget.grants().filter_map(Grant::hosts).map(|hosts| hosts.port());
        let network = match ports.chain([Some(DNS_PORT)]).collect() {
            _ if !effects.contains(Effect::Net) => Network::None,
            Some(ports) if !budget.is_whole(Effect::Net) => Network::Ports(ports),
            _ => Network::Any,
        };
        if effects.contains(Effect::Net) {
            system::allow_requests(&mut allowed);
        }
        let starts_children = effects.contains(Effect::Proc) || effects.contains(Effect::Ffi);
        if starts_children {
            allowed.allow_found("/dev/null", Rights::Write);
        }
        if budget.is_whole(Effect::Proc) {
            allowed.allow(Path::new("/"), Rights::Load);
        }
        let gaps = gaps(budget, &roots);
        Policy {
            allowed,
            network,
            starts_children,
            writes_files: paths.can_write(),
            gaps,
            layers: Vec::new(),
        }
    }

    /// Before any thread starts. The program's sources are not known yet, so reading is left open, and
    /// so is the code cache.
    pub fn confine_for_compiling(&mut self, cache: Option<&PathBuf>) {
        let Confinement { layers, gaps } = kernel::confine_all_but_reads(self, cache);
        self.layers = layers;
        self.gaps.extend(gaps);
    }

    /// Once the compiling threads have ended, and before the script's starts. `installations` holds the files of
    /// the programs that it can start, if it can start any.
    pub fn confine_for_running(
        mut self,
        installations: Option<Vec<PathBuf>>,
        environment: &Environment,
    ) -> Confinement {
        if let Some(installations) = installations {
            system::allow_system_files(&mut self.allowed, &installations, std::iter::empty(), environment);
        }
        system::allow_time_zones(&mut self.allowed);
        self.gaps.extend(kernel::confine_files(&self.allowed).err());
        self.gaps.dedup();
        Confinement { layers: self.layers, gaps: self.gaps }
    }
}
