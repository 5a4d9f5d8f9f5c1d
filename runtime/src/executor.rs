//! Blocks a script's thread on asynchronous work, such as a request or a child, until the run's deadline.

use std::io;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use sabline_abi::Problem;

use crate::deadline::Deadline;

/// It has no thread of its own: whichever threads wait on it take turns to drive it.
#[derive(Clone)]
pub struct Executor {
    pub tokio: Arc<TokioRuntime>,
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
    pub fn poll_background_tasks(&self) {
        for _ in 0..2 {
            self.tokio.block_on(tokio::task::yield_now());
        }
    }
}

/// A tokio runtime that may be dropped in an embedder's async code, where tokio's own would panic.
pub struct TokioRuntime(Option<tokio::runtime::Runtime>);

impl TokioRuntime {
    /// The one in `slot`, which is made if there is none.
    pub fn kept_in(slot: &OnceLock<Arc<TokioRuntime>>) -> io::Result<Arc<TokioRuntime>> {
        if let Some(made) = slot.get() {
            return Ok(made.clone());
        }
        let made = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let made = Arc::new(TokioRuntime(Some(made)));
        Ok(slot.get_or_init(|| made).clone())
    }
}

impl Deref for TokioRuntime {
    type Target = tokio::runtime::Runtime;

    fn deref(&self) -> &tokio::runtime::Runtime {
        self.0.as_ref().expect("only `drop` takes it")
    }
}

impl Drop for TokioRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
