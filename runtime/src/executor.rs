//! Blocks a script's thread on asynchronous work, such as a request or a child, until the run's deadline.

use std::sync::Arc;

use sabline_abi::Problem;

use crate::deadline::Deadline;

/// It has no thread of its own: whichever threads wait on it take turns to drive it.
#[derive(Clone)]
pub struct Executor {
    pub tokio: Arc<tokio::runtime::Runtime>,
    pub deadline: Arc<Deadline>,
}

impl Executor {
    /// Blocks until the work is done or the run is over.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        self.tokio.block_on(async {
            tokio::select! {
                biased;
                problem = self.deadline.expired() => Err(problem),
                done = work => Ok(done),
            }
        })
    }

    /// Lets background tasks see what has happened meanwhile, such as an idle connection being closed.
    pub fn catch_up(&self) {
        for _ in 0..2 {
            self.tokio.block_on(tokio::task::yield_now());
        }
    }
}
