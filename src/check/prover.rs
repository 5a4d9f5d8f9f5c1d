//! Checks contracts with Z3, if it is installed, and formats the results.

use std::time::Duration;

use sabline_abi::{Code, Problem};
use sabline_compiler::{Analysis, Claim, ClaimKind, ProofOptions, Proofs, Verdict};

use super::z3::Z3;

const USUAL_TIMEOUT: Duration = Duration::from_secs(3);

/// One Z3 process, for any number of programs.
pub struct Prover {
    z3: Option<Z3>,
    options: ProofOptions,
    /// Whether something was left unproven for want of Z3.
    was_missed: bool,
}

impl Prover {
    /// `timeout` is for one claim. A strict prover refuses what it cannot prove.
    pub fn new(timeout: Option<Duration>, is_strict: bool) -> Prover {
        let options = ProofOptions {
            timeout: timeout.unwrap_or(USUAL_TIMEOUT),
            short_timeout: timeout.unwrap_or(USUAL_TIMEOUT / 10),
            loops: is_strict,
        };
        Prover { z3: Z3::find(), options, was_missed: false }
    }

    pub(super) fn is_available(&self) -> bool {
        self.z3.as_ref().is_some_and(|z3| !z3.is_broken)
    }

    pub(super) fn prove(&mut self, analysis: &Analysis) -> Proofs {
        let mut proofs =
            self.z3.as_mut().map(|z3| analysis.prove(Some(z3), self.options)).unwrap_or_default();
        if !self.is_available() {
            proofs = analysis.prove(None, self.options);
            self.was_missed |= proofs.claims.iter().any(is_promise);
        }
        if self.options.loops {
            proofs.problems.extend(proofs.claims.iter().filter_map(strict_refusal));
        }
        proofs
            .problems
            .sort_by_key(|problem| problem.location.as_ref().map(|at| (at.file.clone(), at.line, at.column)));
        proofs
    }

    /// Says that promises went unproven for want of Z3, if any did. It is for after the last program.
    pub fn note(&self) -> Option<String> {
        let cause = self.z3.as_ref().map_or("Z3 was not found".to_owned(), |z3| {
            format!("`{}` does not work as Z3", z3.path.display())
        });
        self.was_missed.then(|| format!("{cause}, so promises are checked at run time; `pip install z3-solver` brings it, and SABLINE_Z3 can name it"))
    }
}

fn strict_refusal(claim: &Claim) -> Option<Problem> {
    let is_left = matches!(claim.verdict, Verdict::Open | Verdict::TimedOut | Verdict::Unreached);
    let because = if claim.verdict == Verdict::TimedOut { "the proof timed out" } else { "it is not proven" };
    let problem = match claim.kind {
        ClaimKind::Ends => {
            Problem::new(Code::EndUnshown, format!("this loop in `{}` is not shown to end", claim.function))
                .fix("move a counter by a constant toward a fixed limit on every turn, or use a `for` whose body assigns nothing in its head")
        }
        ClaimKind::Requires if claim.function != "main" => return None,
        ClaimKind::Requires | ClaimKind::Ensures | ClaimKind::Invariant | ClaimKind::Call => Problem::new(
            Code::Unproven,
            format!("`{}` in `{}` is left to run time: {because}", described(claim), claim.function),
        )
        .fix("say what it rests on, with `requires`, an `invariant`, or `ensures` on what it calls"),
        ClaimKind::Divisor | ClaimKind::Index => return None,
    };
    is_left.then(|| Problem { location: Some(claim.location.clone()), ..problem })
}

/// A claim, as a message names it.
pub fn described(claim: &Claim) -> String {
    let kind = match claim.kind {
        ClaimKind::Requires => "requires",
        ClaimKind::Ensures => "ensures",
        ClaimKind::Invariant => "invariant",
        ClaimKind::Call => "a call that needs",
        ClaimKind::Divisor => "the divisor of",
        ClaimKind::Index => "the position of",
        ClaimKind::Ends => "the end of the loop on",
    };
    format!("{kind} {}", claim.text)
}

/// Whether the program wrote it, as a contract.
pub fn is_promise(claim: &Claim) -> bool {
    matches!(claim.kind, ClaimKind::Requires | ClaimKind::Ensures | ClaimKind::Invariant)
}

/// A verdict, for a person.
pub fn worded(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Proven => "proven",
        Verdict::Open => "checked at runtime",
        Verdict::TimedOut => "checked at runtime: the proof timed out",
        Verdict::Unreached => "refuted, but not from `main`",
        Verdict::Refuted => "refuted",
    }
}
