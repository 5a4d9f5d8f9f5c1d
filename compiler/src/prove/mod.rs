//! Proves contracts, and finds inputs that break them.
//!
//! These are two separate questions to an SMT solver. A proof over-approximates the runs of a function,
//! so it is never wrong. A search under-approximates them, so every counterexample is real. What neither
//! decides is left to the checks that the artifact makes at run time.

mod builtins;
mod call;
mod counterexample;
mod executor;
mod expression;
mod function;
mod library;
mod loops;
mod numbers;
mod quantifiers;
mod session;
mod sites;
mod smt;
mod value;

use std::time::Duration;

use foldhash::HashMap;
use sabline_abi::{Location, Problem};

use self::function::FunctionProver;
use self::sites::Site;
use crate::desugar::Desugared;
use crate::hir::{Callable, FunctionId};
use crate::program::Program;
use crate::source::Origin;
use crate::types::Ty;

/// Z3, however the caller reaches it.
pub trait Solver {
    /// Sends SMT-LIB commands, and gives all that they print. `None` if that takes much longer than
    /// `limit`, or the solver is lost.
    fn ask(&mut self, commands: &str, limit: Duration) -> Option<String>;

    /// Makes the next commands start from nothing.
    fn forget(&mut self);
}

/// What to prove.
#[derive(Clone, Copy, Debug)]
pub struct ProofOptions {
    /// For each question to the solver about a promise.
    pub timeout: Duration,
    /// For each about a divisor or a position, which nobody asked to have proven.
    pub short_timeout: Duration,
    /// Whether to also show that loops end.
    pub loops: bool,
}

/// One thing about a function that could go wrong at run time.
#[derive(Clone, Debug)]
pub struct Claim {
    /// The function that it is written in.
    pub function: String,
    /// What sort of thing it is.
    pub kind: ClaimKind,
    /// The source of the contract or the expression.
    pub text: String,
    /// Where that is.
    pub location: Location,
    /// What is known of it.
    pub verdict: Verdict,
}

/// What a [`Claim`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    /// Every call in the program meets this `requires`.
    Requires,
    /// Every return meets this `ensures`.
    Ensures,
    /// Every iteration meets this `invariant`.
    Invariant,
    /// This call meets one `requires` of its callee.
    Call,
    /// This divisor is never zero.
    Divisor,
    /// This position is always inside its list or text.
    Index,
    /// The loop with this condition ends.
    Ends,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It holds for every input.
    Proven,
    /// Neither a proof nor a counterexample was found.
    Open,
    /// The solver ran out of time.
    TimedOut,
    /// Some input breaks it, but nothing was promised there, and no run from `main` is known to
    /// give that input.
    Unreached,
    /// Some input breaks it, and a [`Problem`] gives that input.
    Refuted,
}

/// The claims of a whole program.
#[derive(Clone, Debug, Default)]
pub struct Proofs {
    /// By function, in the order of the source.
    pub claims: Vec<Claim>,
    /// One for each claim that is refuted.
    pub problems: Vec<Problem>,
    /// One for each claim that is [`Verdict::Unreached`].
    pub unreached: Vec<Problem>,
}

pub fn prove(
    program: &Program,
    main: Option<FunctionId>,
    mut solver: Option<&mut dyn Solver>,
    options: ProofOptions,
) -> Proofs {
    let (desugared, types) = (&Desugared::new(program), &mut program.types.clone());
    let mut proofs = Proofs::default();
    let (mut analysed, mut unpromised) = (Vec::new(), Vec::new());
    let mut of_requires: HashMap<_, Verdict> = HashMap::default();
    for id in program.user_functions() {
        let Some(body) = program.body(id) else { continue };
        let found = sites::of(desugared, id, &body.callable, options.loops);
        let mut verdicts: Vec<_> = found.iter().map(|found| (found.site, Verdict::Open)).collect();
        if let Some(solver) = solver.as_deref_mut()
            && !found.is_empty()
            && let Some(body) = desugared.body(id)
        {
            let provable: Vec<_> =
                found.iter().filter(|found| found.is_provable).map(|found| found.site).collect();
            let (mut settled, refuted) =
                FunctionProver { desugared, types, solver, id, body, options }.decide(&provable);
            for (site, problem) in refuted {
                if Some(id) == main || is_promised(program, &body.callable, site) {
                    proofs.problems.push(problem);
                } else {
                    settled.insert(site, Verdict::Unreached);
                    unpromised.push((site, problem));
                }
            }
            verdicts
                .iter_mut()
                .for_each(|(site, verdict)| *verdict = settled.get(site).copied().unwrap_or(*verdict));
        }
        for &(site, verdict) in &verdicts {
            if let Site::Call(_, contract) = site {
                let worst = of_requires.entry(contract).or_insert(verdict);
                *worst = verdict.max(*worst);
            }
        }
        analysed.push((id, body, verdicts));
    }

    let mut reached = HashMap::default();
    if let (Some(id), Some(solver)) = (main, solver.as_deref_mut())
        && let Some(body) = desugared.body(id)
    {
        let sites = unpromised.iter().map(|&(site, _)| site).collect();
        reached.extend(FunctionProver { desugared, types, solver, id, body, options }.refute(sites, true));
    }
    for (site, problem) in unpromised {
        match reached.get(&site) {
            Some(from_main) => proofs.problems.push(from_main.clone()),
            None => proofs.unreached.push(problem),
        }
    }

    for (id, body, verdicts) in analysed {
        let claim = |kind, text, at, verdict| Claim {
            function: program.qualified_name_of(id),
            kind,
            text: program.sources.quote(text),
            location: program.sources.location(at),
            verdict,
        };
        for contract in &body.callable.requires {
            // The host calls `main`, and tests, with no regard for it.
            let is_entry = program.name_of(id) == "main" || program.name_of(id).starts_with("test_");
            let unless_called = if solver.is_some() && contract.ty == Ty::BOOL && !is_entry {
                Verdict::Proven
            } else {
                Verdict::Open
            };
            let verdict =
                of_requires.get(&contract.span).map_or(unless_called, |&called| called.max(unless_called));
            proofs.claims.push(claim(ClaimKind::Requires, contract.span, contract.span, verdict));
        }
        let is_same_loop = |(a, _): &(Site, _), (b, _): &(Site, _)| matches!((a, b), (Site::Progress(a, _), Site::Progress(b, _)) if a == b);
        for ways in verdicts.chunk_by(is_same_loop) {
            let (site, verdict) =
                (ways[0].0, ways.iter().map(|&(_, verdict)| verdict).min().unwrap_or(Verdict::Open));
            let (kind, text) = match site {
                Site::Ensures(span) => (ClaimKind::Ensures, span),
                Site::Invariant(span) => (ClaimKind::Invariant, span),
                Site::Call(_, contract) => (ClaimKind::Call, contract),
                Site::Divisor(span) => (ClaimKind::Divisor, span),
                Site::Index(span) => (ClaimKind::Index, span),
                Site::Progress(span, _) => (ClaimKind::Ends, span),
            };
            let verdict = if reached.contains_key(&site) { Verdict::Refuted } else { verdict };
            proofs.claims.push(claim(kind, text, site.span(), verdict));
        }
    }
    proofs
}

/// Whether the program says which inputs are meant there: in the function's own contract, or in its callee's.
fn is_promised(program: &Program, callable: &Callable, site: Site) -> bool {
    match site {
        _ if !callable.requires.is_empty() || !callable.ensures.is_empty() => true,
        Site::Divisor(_) | Site::Index(_) => false,
        Site::Call(_, contract) => program.sources[contract.file].origin == Origin::User,
        Site::Ensures(_) | Site::Invariant(_) | Site::Progress(..) => true,
    }
}
