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

/// The whole import surface.
pub static IMPORTS: &[Import] = include!(concat!(env!("OUT_DIR"), "/imports.rs"));

/// One host function.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Import {
    pub module: &'static str,
    pub name: &'static str,
    /// How the prelude calls it: `host.<symbol>(…)`.
    pub symbol: &'static str,
    /// The effect that it needs, if any.
    pub effect: Option<Effect>,
    /// The kind of grant through which it has that effect, such as `fs:write`.
    pub grant: &'static str,
    pub params: &'static [ValueType],
    pub result: Option<ValueType>,
    /// Set when it can fail: where the value or the reason follows the one-byte discriminant.
    pub payload_offset: Option<u32>,
    /// Whether the result is written at a pointer that follows the parameters.
    pub returns_in_memory: bool,
}

/// The WIT types that imports use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    Bool,
    U32,
    S64,
    F64,
    String,
    Bytes,
    U32List,
    StringList,
}

/// A core WebAssembly value type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// The parameters as the canonical ABI flattens them.
    pub fn core_params(&self) -> impl Iterator<Item = CoreType> {
        let result_pointer = self.returns_in_memory.then_some(CoreType::I32);
        self.params.iter().flat_map(|param| param.flattened()).copied().chain(result_pointer)
    }

    pub fn core_result(&self) -> Option<CoreType> {
        self.result.filter(|_| !self.returns_in_memory).map(|result| result.flattened()[0])
    }
}

impl ValueType {
    fn flattened(self) -> &'static [CoreType] {
        match self {
            ValueType::Bool | ValueType::U32 => &[CoreType::I32],
            ValueType::S64 => &[CoreType::I64],
            ValueType::F64 => &[CoreType::F64],
            ValueType::String | ValueType::Bytes | ValueType::U32List | ValueType::StringList => {
                &[CoreType::I32, CoreType::I32]
            }
        }
    }
}
