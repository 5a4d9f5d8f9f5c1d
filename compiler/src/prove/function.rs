//! Decides the sites of one function: tries to prove each, then searches for inputs that break the rest.

use std::time::Duration;

use foldhash::HashMap;
use sabline_abi::Problem;

use super::counterexample::{Shape, Writer};
use super::executor::{Executor, Mode, Violation};
use super::session::{Answer, Session};
use super::sites::Site;
use super::smt::Term;
use super::{ProofOptions, Solver, Verdict};
use crate::desugar::Desugared;
use crate::hir::{Body, FunctionId};
use crate::types::Types;

/// The size of lists and loops, and of Ints, in each search. The first finds examples that are easy to read.
const SEARCHES: [(usize, i64); 3] = [(2, 20), (8, i64::MAX), (32, i64::MAX)];
/// Most claims that come to a search are true, so it may not take long.
const MAX_SEARCH: Duration = Duration::from_millis(500);

pub struct FunctionProver<'a, 's> {
    pub desugared: &'a Desugared<'a>,
    pub types: &'a mut Types,
    pub solver: &'a mut (dyn Solver + 's),
    pub id: FunctionId,
    pub body: &'a Body,
    pub options: ProofOptions,
}

impl FunctionProver<'_, '_> {
    pub fn decide(mut self, sites: &[Site]) -> (HashMap<Site, Verdict>, Vec<(Site, Problem)>) {
        let mut verdicts = if sites.is_empty() { HashMap::default() } else { self.prove(sites) };
        let is_open =
            |site: &Site| !matches!(site, Site::Progress(..)) && verdicts.get(site) != Some(&Verdict::Proven);
        let refuted = self.refute(sites.iter().copied().filter(is_open).collect(), false);
        verdicts.extend(refuted.iter().map(|&(site, _)| (site, Verdict::Refuted)));
        (verdicts, refuted)
    }

    /// The sites at which some call of the function fails. With `follows_calls`, they can be in any function.
    pub fn refute(&mut self, mut open: Vec<Site>, follows_calls: bool) -> Vec<(Site, Problem)> {
        let mut refuted = Vec::new();
        for (size, most) in SEARCHES {
            if open.is_empty() {
                break;
            }
            let (found, was_easy) = self.search(&mut open, size, most, follows_calls);
            refuted.extend(found);
            if !was_easy {
                break;
            }
        }
        refuted
    }

    fn limit(&self, sites: &[Site]) -> Duration {
        let has_promise = sites.iter().any(|site| !matches!(site, Site::Divisor(_) | Site::Index(_)));
        if has_promise { self.options.timeout } else { self.options.short_timeout }
    }

    fn prove(&mut self, sites: &[Site]) -> HashMap<Site, Verdict> {
        let limits: HashMap<_, _> = sites.iter().map(|&site| (site, self.limit(&[site]))).collect();
        let for_candidates = self.limit(sites);
        let mut executor = Executor::new(self.desugared, self.types, self.id, self.body, Mode::Prove);
        for &param in &self.body.callable.params {
            executor.frame.locals[param] = Some(executor.arbitrary(self.body.locals[param].ty));
        }
        executor.run(&self.body.callable);
        if executor.is_exhausted() {
            return HashMap::default();
        }
        executor.finish();
        let mut ways: HashMap<Site, Vec<&Term>> = HashMap::default();
        executor
            .violations
            .iter()
            .for_each(|violation| ways.entry(violation.site).or_default().push(&violation.happens));
        let mut session = Session::open(self.solver, &executor.smt);
        let mut verdicts: HashMap<_, _> = sites.iter().map(|&site| (site, Verdict::Open)).collect();
        // Candidates are settled first without the quantified facts, which is far quicker and mostly enough.
        for is_first in [true, false] {
            let open: Vec<_> = sites.iter().filter(|&site| verdicts[site] == Verdict::Open).collect();
            if !is_first
                && (open.is_empty() || executor.smt.quantified.is_empty() || executor.candidates.is_empty())
            {
                break;
            }
            let given = session.keep_inductive(&executor.candidates, for_candidates);
            session.assert(if is_first { &executor.smt.quantified } else { "" });
            for &site in open {
                let verdict =
                    match session.ask(ways.get(&site).map_or(&[], Vec::as_slice), &given, limits[&site]) {
                        Answer::Impossible => Verdict::Proven,
                        Answer::TimedOut => Verdict::TimedOut,
                        Answer::Possible | Answer::Unknown => Verdict::Open,
                    };
                verdicts.insert(site, verdict);
            }
        }
        verdicts
    }

    /// Also says whether a larger search is worth making.
    fn search(
        &mut self,
        open: &mut Vec<Site>,
        size: usize,
        most: i64,
        follows_calls: bool,
    ) -> (Vec<(Site, Problem)>, bool) {
        let limit = self.limit(open).min(MAX_SEARCH);
        let mut executor = Executor::new(self.desugared, self.types, self.id, self.body, Mode::Search(size));
        executor.follows_calls = follows_calls;
        let mut inputs = Vec::new();
        for &param in &self.body.callable.params {
            let (value, shape) = executor.input(self.body.locals[param].ty, size, most);
            executor.frame.locals[param] = Some(value);
            inputs.push(shape);
        }
        executor.run(&self.body.callable);
        let mut violations = Vec::new();
        for Violation { site, happens, details } in std::mem::take(&mut executor.violations) {
            let details: Vec<_> =
                details.into_iter().map(|(name, value)| (name, executor.shape(&value))).collect();
            violations.push((site, happens, details));
        }

        executor.finish();
        let mut session = Session::open(self.solver, &executor.smt);
        let mut found = Vec::new();
        loop {
            violations.retain(|(site, ..)| open.contains(site));
            let ways: Vec<_> = violations.iter().map(|(_, happens, _)| happens).collect();
            let answer = session.ask(&ways, "", limit);
            let refuted = (answer == Answer::Possible).then(|| {
                let (site, _, details) =
                    &violations[session.evaluate(&ways)?.iter().position(|value| value == "true")?];
                let evaluate = &mut |term: &Term| session.evaluate(&[term])?.pop();
                let writer = Writer { executor: &executor, evaluate, texts: Vec::new() };
                Some((*site, counterexample(writer, self.id, *site, &inputs, details)?))
            });
            let Some((site, problem)) = refuted.flatten() else {
                return (found, answer != Answer::TimedOut && !executor.is_exhausted());
            };
            open.retain(|&other| other != site);
            found.push((site, problem));
        }
    }
}

fn counterexample(
    mut writer: Writer,
    id: FunctionId,
    site: Site,
    inputs: &[Shape],
    details: &[(String, Shape)],
) -> Option<Problem> {
    let program = writer.executor.program;
    let args = inputs.iter().map(|input| writer.write(input)).collect::<Option<Vec<_>>>()?;
    let params = program.signatures[id].params.iter().zip(&args);
    let given: Vec<_> =
        params.map(|(param, arg)| format!("{} = {arg}", &program.symbols[param.name])).collect();
    let details = details.iter().filter(|(_, shape)| !matches!(shape, Shape::Any));
    let details = details
        .map(|(name, shape)| Some(format!("{name} = {}", writer.write(shape)?)))
        .collect::<Option<Vec<_>>>()?;

    let (name, quote) = (program.qualified_name_of(id), |span| program.sources.quote(span));
    let (what, fix) = match site {
        Site::Ensures(span) => (
            format!("break `ensures {}`", quote(span)),
            "mend the body, or rule that input out with `requires`",
        ),
        Site::Invariant(span) => (
            format!("break `invariant {}`", quote(span)),
            "it must hold before the loop and after every turn, the last one too",
        ),
        Site::Call(span, contract) => (
            format!("call `{}` against its `requires {}`", quote(span), quote(contract)),
            "test for that first, or pass the requirement on with `requires`",
        ),
        Site::Divisor(span) => (
            format!("divide by zero in `{}`", quote(span)),
            "test the divisor first, or rule zero out with `requires`",
        ),
        Site::Index(span) => (
            format!("go out of range in `{}`", quote(span)),
            "test the position first, use `get_or`, or rule it out with `requires`",
        ),
        Site::Progress(..) => return None,
    };
    let given = if given.is_empty() { String::new() } else { format!(": {}", given.join(", ")) };
    let details = if details.is_empty() {
        String::new()
    } else {
        format!("{} {}", if given.is_empty() { ", with" } else { " gives" }, details.join(", "))
    };
    let mut problem = Problem::new(site.code(), format!("`{name}` can {what}{given}{details}")).fix(fix);
    if !args.is_empty() {
        problem = problem.fix(format!("to see it, call `{name}({})`", args.join(", ")));
    }
    Some(Problem { location: Some(program.sources.location(site.span())), ..problem })
}
