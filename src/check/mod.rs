//! Checks a program without running it: errors, warnings and proofs.

mod prover;
mod z3;

use std::collections::HashMap;

use sabline_abi::audit::{Audit, Needs};
use sabline_abi::{Import, Location, Problem};
use sabline_compiler::{Analysis, Claim, Proofs, Verdict};
use sabline_runtime::Artifact;

pub use self::prover::{Prover, described, is_promise, worded};
pub use self::z3::find_z3;
use crate::load::{Entry, Program, SourceFiles};
use crate::report::Report;

/// What the checker, the prover and the audit say of one program.
#[derive(Default)]
pub struct Findings {
    /// Refuted promises are among them.
    pub errors: Vec<Report>,
    /// What is probably a mistake.
    pub warnings: Vec<Report>,
    /// Inputs that break a function with no contract, and that no run from `main` is known to give it.
    pub unreached: Vec<Report>,
    /// In the program's own files.
    pub function_count: usize,
    /// Each promise, call, divisor and position, with its verdict.
    pub claims: Vec<Claim>,
    /// Whether Z3 could be asked.
    pub had_prover: bool,
    /// What it can touch. Only [`Findings::audit`] fills this.
    pub audit: Audit,
    /// The grants that its text needs. Only [`Findings::audit`] fills this.
    pub needs: Needs,
    /// For an artifact: its imports, which are all that the host goes by.
    pub imports: Option<Vec<&'static Import>>,
}

impl From<Problem> for Findings {
    fn from(problem: Problem) -> Findings {
        Findings { errors: vec![problem.into()], ..Findings::default() }
    }
}

impl Findings {
    /// Checks a script, and proves what it can.
    pub fn check(files: &mut SourceFiles, entry: &Entry, prover: &mut Prover) -> Findings {
        files.analyse(entry).map_or_else(Findings::from, |analysis| Findings::of_source(&analysis, prover))
    }

    /// As [`Findings::check`], with the audit. It takes an artifact too.
    pub fn audit(files: &mut SourceFiles, entry: &Entry, prover: &mut Prover) -> Findings {
        let examined = files.open(entry).and_then(|program| match program {
            Program::Source(analysis) => Ok(Findings {
                audit: analysis.audit(),
                needs: analysis.needs(),
                ..Findings::of_source(&analysis, prover)
            }),
            Program::Artifact(artifact) => Findings::of_artifact(&artifact),
        });
        examined.unwrap_or_else(Findings::from)
    }

    fn of_source(analysis: &Analysis, prover: &mut Prover) -> Findings {
        let Proofs { claims, problems, unreached } = prover.prove(analysis);
        Findings {
            errors: Report::all_of(analysis, &[analysis.errors(), &problems].concat(), false),
            unreached: Report::all_of(analysis, &unreached, true),
            claims,
            had_prover: prover.is_available(),
            warnings: Report::all_of(analysis, analysis.warnings(), true),
            function_count: analysis.function_count(),
            ..Findings::default()
        }
    }

    /// Where the manifest and the imports disagree about effects, the imports are right.
    pub fn of_artifact(artifact: &Artifact) -> Result<Findings, Problem> {
        let mut audit = artifact.manifest()?.unwrap_or_default().audit;
        audit.reached = artifact.effects().iter().collect();
        audit.effects.extend(&audit.reached);
        Ok(Findings { audit, imports: Some(artifact.imports().to_vec()), ..Findings::default() })
    }

    /// The worst verdict on the promises of each function that makes any.
    pub fn verdicts(&self) -> HashMap<&str, Verdict> {
        let mut verdicts = HashMap::new();
        for claim in self.claims.iter().filter(|claim| is_promise(claim)) {
            let worst = verdicts.entry(claim.function.as_str()).or_insert(claim.verdict);
            *worst = claim.verdict.max(*worst);
        }
        verdicts
    }

    /// How many functions have all their promises proven, and how many make any.
    pub fn proven_functions(&self) -> (usize, usize) {
        let verdicts = self.verdicts();
        (verdicts.values().filter(|&&verdict| verdict == Verdict::Proven).count(), verdicts.len())
    }

    /// A note for each proof that ran out of time.
    pub fn time_outs(&self) -> impl Iterator<Item = String> {
        self.claims.iter().filter(|claim| claim.verdict == Verdict::TimedOut).map(|claim| {
            let Location { file, line, .. } = &claim.location;
            format!(
                "{file}:{line}: the proof of `{}` timed out, so it is checked at runtime",
                described(claim)
            )
        })
    }

    /// The errors, and then the warnings.
    pub fn reports(&self) -> impl Iterator<Item = &Report> {
        self.errors.iter().chain(&self.warnings)
    }
}
