//! The data in a module's wasmtime store: the state of every effect. Only the linker and the bindings see all of it.

use std::sync::Arc;

use sabline_pure::json::Documents;
use sabline_pure::regex::Patterns;
use wasmtime::{Memory, TypedFunc};
use wasmtime_wasi::p1::WasiP1Ctx;

use crate::effects::EffectStates;
use crate::ledger::Recorder;
use crate::limits::Limits;
use crate::memory::Limiter;
use crate::vault::Vault;

pub struct Host {
    pub state: InterfaceStates,
    /// Only for a module that imports WASI.
    pub wasi: Option<WasiP1Ctx>,
    pub exports: Exports,
    pub limits: Limits,
    pub limiter: Limiter,
    /// Only for a run with a ledger.
    pub recorder: Option<Arc<Recorder>>,
    /// For masking the reasons of failures.
    pub vault: Arc<Vault>,
}

/// What each interface keeps between calls.
pub struct InterfaceStates {
    pub effects: EffectStates,
    pub json: Documents,
    pub regex: Patterns,
    pub seed: Option<u64>,
}

/// The module's exports, looked up when they are first needed.
#[derive(Default)]
pub struct Exports {
    pub memory: Option<Memory>,
    pub realloc: Option<Box<Realloc>>,
    /// Whether the module is making room for a result, which the host holds meanwhile.
    pub is_allocating: bool,
}

type Realloc = TypedFunc<(u32, u32, u32, u32), u32>;
