//! Configures wasmtime with only the features that artifacts use.

use std::sync::Arc;

use wasmtime::{Config, Engine, Module, WasmFeatures};

use crate::cache::FunctionCache;
use crate::memory::reduced_reservation;

/// `is_interruptible` makes loops and calls test for a deadline, which costs a little speed.
pub fn engine(
    stack_bytes: usize,
    is_interruptible: bool,
    functions: Option<Arc<FunctionCache>>,
) -> wasmtime::Result<Engine> {
    let used = WasmFeatures::WASM2.difference(WasmFeatures::GC_TYPES);
    let mut config = Config::new();
    if let Some(functions) = functions {
        config.enable_incremental_compilation(functions)?;
    }
    // Each access is then checked, where otherwise the guard pages would catch it.
    if let Some(bytes) = reduced_reservation() {
        config.memory_reservation(bytes as u64).memory_may_move(false);
    }
    Engine::new(
        config
            .wasm_features(WasmFeatures::all(), false)
            .wasm_features(used, true)
            .wasm_branch_hinting(true)
            .epoch_interruption(is_interruptible)
            .max_wasm_stack(stack_bytes)
            .async_stack_size(2 * stack_bytes)
            // These would only pay for a module with a large memory image or table, and ours have neither.
            .memory_init_cow(false)
            .table_lazy_init(false)
            .native_unwind_info(false),
    )
}

/// On threads that have ended when it returns, so that none outlives the rights it was started with.
pub fn compile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Module> {
    let pool = rayon_core::ThreadPoolBuilder::new();
    pool.build_scoped(|thread| thread.run(), |pool| pool.install(|| Module::from_binary(engine, wasm)))?
}
