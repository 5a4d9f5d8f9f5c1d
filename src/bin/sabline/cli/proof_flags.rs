//! The flags of the commands that prove.

use std::time::Duration;

use sabline::check::Prover;

use crate::units::seconds;

#[derive(clap::Args)]
pub struct ProofFlags {
    /// How long Z3 may work on one claim [default: 3 for a promise, 0.3 for a divisor or a position]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    proof_timeout: Option<Duration>,
}

impl ProofFlags {
    pub fn prover(&self, is_strict: bool) -> Prover {
        Prover::new(self.proof_timeout, is_strict)
    }
}
