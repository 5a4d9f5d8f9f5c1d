//! Decides whether a budget allows an operation. There is one judge for paths, one for requests and one for
//! credentials. They perform nothing, and any thread can ask them.

mod allowed_path;
pub mod credentials;
mod path_refusal;
mod paths;
mod requests;

use std::sync::atomic::{AtomicU64, Ordering};

use sabline_abi::{Code, Effect, Problem, Remedy};

pub use self::allowed_path::{AllowedPath, regular};
pub use self::path_refusal::{both_names, ways_to_read_credential};
pub use self::paths::{Intent, OpenGrant, PathJudge, nearest_folder};
pub use self::requests::{RequestJudge, host_and_port, literal_address};
use crate::budget::Budget;

/// Counts the operations of one effect against the budget's `@N`.
struct Counter {
    effect: Effect,
    most: Option<u64>,
    spent: AtomicU64,
}

impl Counter {
    fn new(budget: &Budget, effect: Effect) -> Counter {
        Counter { effect, most: budget.count(effect), spent: AtomicU64::new(0) }
    }

    fn spend(&self) -> Result<(), Problem> {
        match self.most {
            Some(most) if self.spent.fetch_add(1, Ordering::Relaxed) >= most => {
                let message =
                    format!("this run allows {most} `{}` operation(s), and they are spent", self.effect);
                Err(Problem::new(Code::CountSpent, message).fix(Remedy::RaiseCount(most)))
            }
            _ => Ok(()),
        }
    }
}
