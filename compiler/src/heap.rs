//! The layout of the guest's memory.
//!
//! The prelude defines it, in `let` constants such as `LENGTH` in `prelude/heap.vel`. The build script
//! turns those into the constants here, so that the two cannot disagree.

pub use self::from_prelude::*;
use crate::ir::Operand;

#[expect(dead_code, reason = "most of the prelude's constants are its own business")]
mod from_prelude {
    include!(concat!(env!("OUT_DIR"), "/heap.rs"));
}

/// The words of a block between its reference count and the offset `end`. Each of `words` gives an
/// offset and what is there, and the others are zero.
pub fn header(end: u32, words: &[(u32, Operand)]) -> Vec<Operand> {
    let word_at =
        |offset| words.iter().find(|&&(at, _)| at == offset).map_or(Operand::Word(0), |&(_, word)| word);
    (COUNT_SIZE..end).step_by(size_of::<u32>()).map(word_at).collect()
}
