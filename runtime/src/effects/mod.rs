//! The imports that carry authority, with one module for each interface of `effects.wit`.
//!
//! Being linked shows only that the effect is granted. So each call has three steps: it asks a judge, it does the
//! work, and it tells its [`Call`](crate::ledger::Call) which grant it used. No effect imports another.

pub mod clock;
pub mod declassify;
pub mod env;
pub mod ffi;
pub mod fs;
pub mod io;
pub mod net;
pub mod proc;
pub mod tool;

use sabline_abi::Problem;
use sabline_abi::host::misbehaved;

/// The state of each effect that a module imports and its run grants.
#[derive(Default)]
pub struct Effects {
    pub clock: Option<clock::Clock>,
    pub declassify: Option<declassify::Declassifier>,
    pub env: Option<env::Variables>,
    pub ffi: Option<ffi::Ffi>,
    pub fs: Option<fs::Files>,
    pub io: Option<io::Exit>,
    pub net: Option<net::Network>,
    pub proc: Option<proc::Programs>,
    pub tool: Option<tool::ToolCalls>,
}

/// The state of an effect whose import was called. No import is linked unless its effect is set up.
pub fn linked<T>(effect: &mut Option<T>) -> Result<&mut T, Problem> {
    effect.as_mut().ok_or_else(|| misbehaved("called an import that was not linked"))
}
