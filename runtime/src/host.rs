//! Everything that the imports of one run share.

use std::sync::Arc;

use wasmtime::{Memory, TypedFunc};
use wasmtime_wasi::p1::WasiP1Ctx;

use crate::budget::Budget;
use crate::effects::fs::Files;
use crate::effects::net::Network;
use crate::effects::secrets::Secrets;
use crate::memory::Allowance;
use crate::pure::json::Documents;
use crate::pure::regex::Patterns;
use crate::run::Progress;

pub struct Host {
    pub budget: Budget,
    pub allowance: Allowance,
    /// The most bytes that one file or one response may have.
    pub max_read: usize,
    pub seed: Option<u64>,
    pub progress: Arc<Progress>,
    pub wasi: WasiP1Ctx,
    pub files: Files,
    pub network: Network,
    pub secrets: Secrets,
    pub documents: Documents,
    pub patterns: Patterns,
    /// The module's exports, looked up when they are first needed.
    pub memory: Option<Memory>,
    pub realloc: Option<Arc<Realloc>>,
}

pub type Realloc = TypedFunc<(u32, u32, u32, u32), u32>;
