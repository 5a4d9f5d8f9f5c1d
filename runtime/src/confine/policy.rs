//! What a budget leaves to the run's own process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use sabline_abi::Effect;

use super::{Confinement, Reach, Rights, kernel, system};
use crate::budget::{Access, Budget, Grant};
use crate::child::Launchers;
use crate::effects::fs::Files;

const DNS_PORT: u16 = 53;

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Policy {
    pub(super) reach: Reach,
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

impl Policy {
    pub fn of(budget: &Budget, files: &Files) -> Policy {
        let effects = budget.effects();
        let (mut reach, mut gaps) = (Reach::default(), BTreeSet::new());
        let is_readable = |folder: &Path| {
            files
                .grants()
                .iter()
                .any(|open| open.grant.access == Access::Read && folder.starts_with(&open.root))
        };
        for open in files.grants().iter().filter(|_| effects.contains(Effect::Fs)) {
            // Replacing a file whole makes a new one beside it, which is opened for reading too.
            reach.allow(&open.root, Rights::Read);
            reach.allow(&open.root, Rights::List);
            if open.grant.access == Access::Write {
                reach.allow(&open.root, Rights::Write);
                // Removing the granted folder itself is a change to the one above it.
                let is_granted_folder =
                    open.grant.scope.as_ref().is_some_and(|scope| scope.resolved == open.root);
                open.root
                    .parent()
                    .filter(|_| is_granted_folder)
                    .inspect(|above| reach.allow(above, Rights::Prune));
                gaps.extend(
                    (!is_readable(&open.root)).then_some("the kernel lets a writable folder be read"),
                );
            }
            if open.grant.scope.as_ref().is_some_and(|scope| scope.resolved != open.root) {
                gaps.insert("the kernel holds a granted file only to its folder");
            }
        }
        let ports = budget.grants().filter_map(Grant::hosts).map(|hosts| hosts.port());
        let network = match ports.chain([Some(DNS_PORT)]).collect() {
            _ if !effects.contains(Effect::Net) => Network::None,
            Some(ports) if !budget.is_whole(Effect::Net) => Network::Ports(ports),
            _ => Network::Any,
        };
        if effects.contains(Effect::Net) {
            system::allow_requests(&mut reach);
            gaps.extend(
                (!budget.is_whole(Effect::Net)).then_some("the kernel knows TCP ports, and not hosts"),
            );
        }
        let starts_children = effects.contains(Effect::Proc) || effects.contains(Effect::Ffi);
        if starts_children {
            reach.allow_found("/dev/null", Rights::Write);
        }
        if budget.is_whole(Effect::Proc) {
            reach.allow(Path::new("/"), Rights::Load);
            gaps.insert("plain `proc` lets the run read any file, to find its programs");
        }
        let gaps = gaps.into_iter().map(str::to_owned).collect();
        Policy { reach, network, starts_children, writes_files: files.can_write(), gaps, layers: Vec::new() }
    }

    /// Before any thread starts. The program's sources are not known yet, so reading is left open, and
    /// so is the code cache.
    pub fn hold_for_compiling(&mut self, cache: Option<&PathBuf>) {
        let Confinement { layers, gaps } = kernel::hold_all_but_reads(self, cache);
        self.layers = layers;
        self.gaps.extend(gaps);
    }

    /// Once the compiling threads have ended, and before the script's starts.
    pub fn hold_for_running(mut self, launchers: &Launchers) -> Confinement {
        if !launchers.is_empty() {
            system::allow_system_files(&mut self.reach, &launchers.installations(), std::iter::empty());
        }
        system::allow_time_zones(&mut self.reach);
        self.gaps.extend(kernel::hold_files(&self.reach).err());
        self.gaps.dedup();
        Confinement { layers: self.layers, gaps: self.gaps }
    }
}
