//! Differential testing: generates programs, and compares the compiler's builds with an evaluator.

pub mod agreement;
pub mod builds;
mod evaluator;
pub mod program;
pub mod run;
pub mod seeds;
