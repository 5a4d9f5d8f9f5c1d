//! Ends the run with a fault or a failure, and supplies the seed for hashing map keys.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sabline_abi::{Code, Problem};

use sabline_abi::host::{HostResult, Stop, abi_violation};

/// Longer messages and reasons are cut.
const LONGEST: usize = 64 << 10;

pub fn fault(code: u32, message: &str) -> HostResult<()> {
    // A module must not be able to pass its own words off as a refusal.
    let code = Code::numbered(code)
        .filter(|code| code.is_fault())
        .ok_or_else(|| abi_violation(format!("reported {code}, which is no fault's code")))?;
    Err(Problem::new(code, bounded(message)).into())
}

pub fn fail(reason: &str) -> HostResult<()> {
    Err(Stop::Failed(bounded(reason)).into())
}

fn bounded(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

/// `seed` is the one that the operator fixed, if any.
pub fn hash_seed(seed: Option<u64>) -> HostResult<i64> {
    // The seed is a multiplier, so a small one must still be spread over all its bits.
    let spread = |seed: u64| Xoshiro256PlusPlus::seed_from_u64(!seed).random();
    Ok(seed.map_or_else(rand::random, spread))
}
