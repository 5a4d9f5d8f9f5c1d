//! Everything that the imports of one run share.

use std::sync::Arc;

use sabline_abi::{Problem, printable};
use tokio::runtime::Runtime;
use wasmtime::{Memory, TypedFunc};
use wasmtime_wasi::p1::WasiP1Ctx;

use crate::budget::Budget;
use crate::child::Children;
use crate::console::{Output, Stream};
use crate::effects::ffi::Foreign;
use crate::effects::fs::Files;
use crate::effects::net::Network;
use crate::effects::secrets::Secrets;
use crate::effects::tool::Door;
use crate::ledger::Recorder;
use crate::memory::Allowance;
use crate::pure::json::Documents;
use crate::pure::regex::Patterns;
use crate::watchdog::Progress;

pub struct Host {
    pub budget: Budget,
    pub allowance: Allowance,
    /// The most bytes that one file or one response may have.
    pub max_read: usize,
    pub seed: Option<u64>,
    pub progress: Arc<Progress>,
    pub executor: Arc<Runtime>,
    pub recorder: Recorder,
    pub output: Output,
    pub wasi: WasiP1Ctx,
    pub files: Files,
    pub network: Network,
    pub secrets: Secrets,
    pub children: Children,
    pub foreign: Foreign,
    pub door: Option<Door>,
    pub documents: Documents,
    pub patterns: Patterns,
    /// The module's exports, looked up when they are first needed.
    pub memory: Option<Memory>,
    pub realloc: Option<Arc<Realloc>>,
    /// Whether the module is making room for a result, which the host holds meanwhile.
    pub is_allocating: bool,
}

pub type Realloc = TypedFunc<(u32, u32, u32, u32), u32>;

impl Host {
    /// Blocks the script until the work is done or the run is over.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        self.executor.block_on(async {
            tokio::select! {
                biased;
                problem = self.progress.expired() => Err(problem),
                done = work => Ok(done),
            }
        })
    }

    /// A message of our own, without any secret that the script put into it.
    pub fn masked(&self, message: String) -> String {
        self.secrets.mask(message, &self.budget)
    }

    /// Tells the operator something, on standard error.
    pub fn note(&self, note: &str) -> Result<(), Problem> {
        let line = format!("note: {}\n", printable(&self.masked(note.to_owned())));
        self.output.write(Stream::Error, line.as_bytes())
    }
}
