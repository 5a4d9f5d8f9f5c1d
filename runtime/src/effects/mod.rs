//! The imports that carry authority. Being linked shows only that the effect is granted; each call
//! is still judged against the grants' scopes and counts.

pub mod control;
pub mod ffi;
pub mod fs;
pub mod net;
pub mod proc;
pub mod secrets;
pub mod tool;

use sabline_abi::{Code, Effect, Problem};

use crate::budget::Budget;
use crate::host::Host;

/// How many operations of one effect a run has made.
#[derive(Clone, Default)]
struct Spent(u64);

impl Spent {
    fn one_more(&mut self, budget: &Budget, effect: Effect) -> Result<(), Problem> {
        if let Some(count) = budget.count(effect).filter(|&count| self.0 >= count) {
            let message = format!("this run allows {count} `{effect}` operation(s), and they are spent");
            return Err(
                Problem::new(Code::CountSpent, message).fix(format!("raise the `@{count}` in the budget"))
            );
        }
        self.0 += 1;
        Ok(())
    }
}

/// Refuses to take in `size` bytes of a file, a response or a child's output if that is past a ceiling.
fn admit(host: &Host, what: &str, size: u64) -> Result<(), Problem> {
    if size > host.max_read as u64 {
        let message = format!(
            "{} is larger than the {} MiB that one read may take",
            crate::stop::quoted(what),
            host.max_read >> 20
        );
        return Err(Problem::new(Code::TooMuchToRead, message).fix("raise the ceiling with `--max-read MB`"));
    }
    host.allowance.fits(size as usize)
}
