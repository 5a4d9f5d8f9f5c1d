//! Every function that a module may import, derived from the `.wit` files.

use crate::Effect;

/// The function that starts a run.
pub const ENTRY_EXPORT: &str = "_start";
/// The memory that pointers refer to.
pub const MEMORY_EXPORT: &str = "memory";
/// The canonical ABI's allocator, through which the host returns strings and lists.
pub const REALLOC_EXPORT: &str = "cabi_realloc";

/// The host refuses a module with a larger function, on which Cranelift would spend too long.
pub const LARGEST_FUNCTION_BYTES: usize = 4 << 20;

/// The most bytes that an import writes at its result's pointer.
pub const LARGEST_RESULT_BYTES: usize = 64;

/// Sabline source that gives each import the language's own types. It is part of the compiler's prelude.
pub const GUEST_BINDINGS: &str = include_str!(concat!(env!("OUT_DIR"), "/guest_bindings.vel"));

/// The whole import surface.
pub static IMPORTS: &[Import] = include!(concat!(env!("OUT_DIR"), "/imports.rs"));

/// One host function.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Import {
    pub module: &'static str,
    pub name: &'static str,
    /// How the bindings call it: `host.<symbol>(…)`.
    pub symbol: &'static str,
    /// The effect that it needs, if any.
    pub effect: Option<Effect>,
    /// The kind of grant through which it has that effect, such as `fs:write`.
    pub grant: &'static str,
    /// As the canonical ABI flattens them, with the result's pointer if it has one.
    pub params: &'static [CoreType],
    pub result: Option<CoreType>,
    /// Set when it can fail: where the value or the reason follows the one-byte discriminant.
    pub payload_offset: Option<u32>,
    /// Whether the result is written at the pointer that is its last parameter.
    pub returns_in_memory: bool,
}

/// A core WebAssembly value type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CoreType {
    I32,
    I64,
    F64,
}

impl Import {
    pub fn find(module: &str, name: &str) -> Option<&'static Import> {
        IMPORTS.iter().find(|import| import.name == name && import.module == module)
    }

    /// Whether wasmtime-wasi serves it.
    pub fn is_wasi(&self) -> bool {
        self.module == "wasi_snapshot_preview1"
    }
}
