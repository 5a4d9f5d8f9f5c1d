//! Has the kernel enforce the budget on a run and its children, as a second layer behind the WebAssembly sandbox.
//!
//! This module says what may be reached. How a system enforces that is in `linux` or `elsewhere`.

#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
mod kernel;
mod policy;
mod system;

use std::path::{Path, PathBuf};

pub use self::kernel::{
    child_confinement_error, confine_child, kill_with_parent, peak_resident_bytes, prefer_huge_pages,
    terminate_with_parent,
};
pub use self::policy::Policy;
pub use self::system::allow_system_files;

/// Whom a run asks the kernel to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Confine {
    /// The calling thread, for good, and all that it starts from then on. For a process, or a
    /// thread, that exists to make this one run.
    Caller,
    /// The programs and the Python that the script starts.
    #[default]
    Children,
    /// Nobody. A child can then do whatever the user can.
    Nobody,
}

/// What the kernel holds of a budget.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confinement {
    /// The mechanisms in force, such as `landlock-abi6` and `seccomp`.
    pub layers: Vec<String>,
    /// What is left to the WebAssembly host alone.
    pub gaps: Vec<String>,
}

impl Confinement {
    /// Of a run for which the kernel does nothing.
    pub fn none(reason: &str) -> Confinement {
        Confinement { layers: Vec::new(), gaps: vec![reason.to_owned()] }
    }

    /// `full`, `partial` or `none`.
    pub fn level(&self) -> &'static str {
        match (self.layers.is_empty(), self.gaps.is_empty()) {
            (true, _) => "none",
            (false, false) => "partial",
            (false, true) => "full",
        }
    }

    /// The gaps, as one sentence.
    pub fn reason(&self) -> String {
        if self.gaps.is_empty() {
            "the kernel holds the run's files, sockets and processes to its budget".to_owned()
        } else {
            self.gaps.join("; ")
        }
    }
}

/// What may be done with a file, or beneath a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rights {
    Read,
    List,
    Write,
    /// Remove folders that are empty.
    Prune,
    /// Read, list and execute.
    Load,
}

/// Resolved paths, and the rights to each. Nothing else is reached.
#[derive(Clone, Debug, Default)]
pub struct AllowedPaths(Vec<(PathBuf, Rights)>);

impl AllowedPaths {
    pub fn allow(&mut self, resolved: &Path, rights: Rights) {
        self.0.push((resolved.to_owned(), rights));
    }

    /// For a path that may lead through links, or nowhere.
    pub fn allow_found(&mut self, path: impl AsRef<Path>, rights: Rights) {
        self.0.extend(path.as_ref().canonicalize().ok().map(|resolved| (resolved, rights)));
    }
}
