//! Limits on the size of a program. They are far above real use, and keep hostile input quick to reject.

/// Bytes of source in one program, imports included.
pub const SOURCE_BYTES: usize = 16 << 20;
/// Expressions or types inside one another, and operators in one chain.
pub const EXPRESSION_NESTING: u32 = 1_000;
/// Blocks inside one another, and `else if`s in one chain.
pub const BLOCK_NESTING: u32 = 4_000;
/// The height of a function's syntax tree, whatever it is made of.
pub const TREE_HEIGHT: u32 = 6_000;
/// Parameters of one function. WebAssembly allows 1,000 once records are spread into their fields.
pub const PARAMETERS: usize = 120;
/// The parts of one type: `List of List of Int` has three.
pub const TYPE_SIZE: u32 = 2_000;
/// Functions compiled, counting a generic one once for each set of types.
pub const INSTANCES: usize = 50_000;
/// Values computed in a whole program, before optimisation.
pub const VALUES: usize = 8_000_000;
/// Errors reported for one program, and warnings too. More would only bury the first ones.
pub const DIAGNOSTICS: usize = 200;
/// The stack that the passes recurse on; the ceilings above keep them well within it.
pub const STACK_BYTES: usize = 512 << 20;
