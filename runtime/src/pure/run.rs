//! How a script ends itself, and its seed.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sabline_abi::{Code, Problem};

use crate::host::Host;
use crate::stop::{Answer, Stop, misbehaved};

/// Longer messages and reasons are cut.
const LONGEST: usize = 64 << 10;

pub fn fault(code: u32, message: &str) -> Answer<()> {
    // A module must not be able to pass its own words off as a refusal.
    let code = Code::numbered(code)
        .filter(|code| code.is_fault())
        .ok_or_else(|| misbehaved(format!("reported {code}, which is no fault's code")))?;
    Err(Problem::new(code, bounded(message)).into())
}

pub fn fail(reason: &str) -> Answer<()> {
    Err(Stop::Failed(bounded(reason)).into())
}

fn bounded(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.to_owned() }
}

pub fn hash_seed(host: &mut Host) -> Answer<i64> {
    // The seed is a multiplier, so a small one must still be spread over all its bits.
    let spread = |seed: u64| Xoshiro256PlusPlus::seed_from_u64(!seed).random();
    Ok(host.seed.map_or_else(rand::random, spread))
}
