//! Decides which calls to inline. More code takes longer to start, so only code that runs repeatedly
//! is allowed to grow.

use crate::ir::{Function, Inlining};

/// No larger than the call that it replaces.
const TRIVIAL: usize = 3;
const MAX_SIZE_WHEN_HOT: usize = 48;
/// Inlining turns its calls of a function value into direct ones.
const WITH_KNOWN_FUNCTION: usize = 120;
/// A function is inlined into itself, once, up to this size.
const RECURSIVE: usize = 24;
/// Cranelift takes more than linear time over one function.
const LARGEST_CALLER: usize = 4_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    First,
    Last,
}

pub struct CallSite {
    pub is_hot: bool,
    pub is_cold: bool,
    pub passes_known_function: bool,
    pub is_recursive: bool,
    pub caller_size: usize,
}

pub fn is_worthwhile(callee: &Function, site: &CallSite) -> bool {
    let largest = match callee.attributes.inlining {
        Inlining::Never => return false,
        Inlining::Always => return !site.is_recursive,
        Inlining::WhenWorthwhile if site.is_recursive => RECURSIVE,
        Inlining::WhenWorthwhile if site.is_cold || site.caller_size > LARGEST_CALLER => TRIVIAL,
        Inlining::WhenWorthwhile if site.passes_known_function => WITH_KNOWN_FUNCTION,
        Inlining::WhenWorthwhile if site.is_hot => MAX_SIZE_WHEN_HOT,
        Inlining::WhenWorthwhile => TRIVIAL,
    };
    // The first test keeps a huge callee from being measured at each of its calls.
    callee.vars.len() <= 16 * WITH_KNOWN_FUNCTION && callee.body.size() <= largest
}
