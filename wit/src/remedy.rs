//! Fixes that change a run's settings. The CLI shows them as flags, and the MCP server as arguments.

use std::fmt;

use crate::grant::{Grant, joined};

/// What whoever starts a run can do about a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Add these to the budget. `advice` is the words before them, such as "if that is meant".
    Grant {
        advice: String,
        grants: Vec<Grant>,
    },
    Raise(Limit),
    /// Raise this `@N` of the budget.
    RaiseCount(u64),
    /// Reach the host without the environment's proxy.
    BypassProxy,
    /// Give the run a manifest of tools.
    OfferTools,
    /// Let the script's children run without the kernel's confinement.
    SkipConfinement,
}

/// A limit that is set for each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    /// The size of one file or response.
    Read,
    /// The wait for one tool's answer.
    ToolTime,
}

impl Remedy {
    /// Suggests those of the grants that a budget can hold, if there are any.
    pub fn grants(advice: &str, mut grants: Vec<Grant>) -> Option<Remedy> {
        grants.retain(Grant::can_be_written);
        (!grants.is_empty()).then(|| Remedy::Grant { advice: advice.to_owned(), grants })
    }

    /// For a grant that is plainly what the program needs.
    pub fn grant(grant: Grant) -> Option<Remedy> {
        Remedy::grants("grant it", vec![grant])
    }

    /// For a grant that deserves a second thought.
    pub fn risky_grant(grant: Grant) -> Option<Remedy> {
        Remedy::grants("if that is meant", vec![grant])
    }
}

/// Words that suit any interface.
impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Remedy::Grant { advice, grants } => write!(f, "{advice}: add `{}` to the budget", joined(grants)),
            Remedy::Raise(Limit::Time) => {
                f.write_str("raise the timeout, or look for a loop that never ends")
            }
            Remedy::Raise(Limit::Memory) => f.write_str("raise the limit on memory"),
            Remedy::Raise(Limit::Read) => f.write_str("raise the limit on one read"),
            Remedy::Raise(Limit::ToolTime) => f.write_str("give tools longer to answer"),
            Remedy::RaiseCount(most) => write!(f, "raise the `@{most}` in the budget"),
            Remedy::BypassProxy => f.write_str("or go around it: add the host to NO_PROXY"),
            Remedy::OfferTools => f.write_str("start it from a host that offers tools"),
            Remedy::SkipConfinement => f.write_str("switch confinement off, to let it do whatever you can"),
        }
    }
}
