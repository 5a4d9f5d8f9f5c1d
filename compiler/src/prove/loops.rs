//! Executes loops symbolically. A search unrolls them. A proof runs one iteration from any state that
//! the invariants allow. It also proposes candidate invariants about counters and lengths, and the
//! solver keeps those that are inductive.

use std::mem;

use super::executor::{Candidate, Executor, Mode};
use super::sites::Site;
use super::smt::{FALSE, ONE, Sort, TRUE, Term, ZERO};
use super::value::Value;
use crate::audit::termination;
use crate::hir::{self, Call, Callee, Expr, ExprKind, LocalId, Operator, While};
use crate::known::KnownItem;
use crate::program::Program;
use crate::types::{Ty, Type};

/// Each pair of them makes four candidates.
const MAX_MEASURES: usize = 6;

/// The numbers that candidates are about, at one moment.
struct Measures {
    /// Of the locals that the loop assigns.
    locals: Vec<Term>,
    /// For each comparison in the condition: the two sides, and how far the first may end above the second.
    gaps: Vec<(Term, Term, Term)>,
}

impl Executor<'_> {
    pub fn loop_(&mut self, loop_: &While) {
        let outer = (mem::take(&mut self.frame.breaks), mem::take(&mut self.frame.continues));
        match self.mode {
            Mode::Prove => self.arbitrary_iteration(loop_),
            Mode::Search(mut iterations_left) => {
                while !self.is_unreachable() {
                    self.invariants(loop_, true);
                    // An iteration that certainly happens is not counted.
                    if !self.test(loop_) {
                        let Some(fewer) = iterations_left.checked_sub(1) else { break };
                        iterations_left = fewer;
                    }
                    self.iteration(loop_);
                }
            }
        }
        self.guard = FALSE;
        let exits = mem::replace(&mut self.frame.breaks, outer.0);
        self.frame.continues = outer.1;
        self.merge(exits);
    }

    fn invariants(&mut self, loop_: &While, are_tested: bool) {
        let site = |this: &Self, contract: &Expr| {
            this.own_site(Site::Invariant(contract.span)).filter(|_| are_tested)
        };
        self.contracts(&loop_.invariants, site, &[]);
    }

    /// Whether no path has left the loop so far.
    fn test(&mut self, loop_: &While) -> bool {
        let exit = self.fork(&loop_.condition);
        self.frame.breaks.push(exit);
        self.frame.breaks.retain(|exit| exit.guard != FALSE);
        self.frame.breaks.is_empty() && loop_.has_fixed_trip_count
    }

    fn iteration(&mut self, loop_: &While) {
        self.block(&loop_.body);
        let continues = mem::take(&mut self.frame.continues);
        self.merge(continues);
        self.block(&loop_.step);
    }

    fn arbitrary_iteration(&mut self, loop_: &While) {
        self.invariants(loop_, true);
        // The step's come first, since a `for` loop's counter matters most.
        let mut assigned = hir::assigned_in(&loop_.step);
        let others: Vec<_> =
            hir::assigned_in(&loop_.body).into_iter().filter(|local| !assigned.contains(local)).collect();
        assigned.extend(others);
        let has_measure = |&local: &LocalId| {
            let ty = self.frame.locals[local].as_ref().map(|value| &self.types[value.ty]);
            matches!(ty, Some(Type::Int | Type::Money(_) | Type::Text | Type::List(_) | Type::Map(..)))
        };
        let mut measured: Vec<_> = assigned.iter().copied().filter(has_measure).collect();
        measured.sort_by_key(|&local| !loop_.condition.reads_any(&[local]));
        measured.truncate(MAX_MEASURES);

        let entry = self.measures(loop_, &measured);
        let (entered, at_entry) = (self.guard.clone(), self.candidates_about(&entry, &entry));
        let tests = self.tests_of_result(&assigned);
        let failed_at_entry: Vec<_> =
            tests.iter().map(|(list, test)| self.fails_somewhere(*list, test)).collect();
        for local in assigned {
            let ty = self.concrete(self.frame.body.locals[local].ty);
            self.frame.locals[local] = Some(self.arbitrary(ty));
        }
        let head = self.measures(loop_, &measured);
        let mut switches = Vec::new();
        for candidate in self.candidates_about(&entry, &head) {
            let switch = switches.push_mut(self.smt.fresh(Sort::BOOL));
            let fact = self.smt.implies(switch, &candidate);
            self.assume(&fact);
        }
        let list_switches: Vec<_> =
            tests.iter().map(|(list, test)| self.candidate_for_all_items(*list, test)).collect();
        self.invariants(loop_, false);

        self.test(loop_);
        self.iteration(loop_);
        self.invariants(loop_, true);
        let end = self.measures(loop_, &measured);
        let at_end = self.candidates_about(&entry, &end);
        for ((switch, at_entry), at_end) in switches.into_iter().zip(at_entry).zip(at_end) {
            let is_kept = [self.smt.implies(&entered, &at_entry), self.smt.implies(&self.guard, &at_end)];
            let is_kept = self.smt.and(&is_kept[0], &is_kept[1]);
            self.candidates.push(Candidate { switch, is_violated: self.smt.not(&is_kept) });
        }
        for ((switch, at_entry), (list, test)) in list_switches.into_iter().zip(failed_at_entry).zip(&tests) {
            let at_end = self.fails_somewhere(*list, test);
            self.candidates.push(Candidate { switch, is_violated: self.smt.or(&at_entry, &at_end) });
        }
        // It ends if one of the gaps that its condition keeps open gets smaller with every iteration.
        for (index, ((low, high, _), (next_low, next_high, _))) in head.gaps.iter().zip(&end.gaps).enumerate()
        {
            let (gap, next_gap) = (self.smt.subtract(high, low), self.smt.subtract(next_high, next_low));
            let (is_open, shrinks) = (self.smt.at_most(&ZERO, &gap), self.smt.less(&next_gap, &gap));
            let progresses = self.smt.and(&is_open, &shrinks);
            if let Some(site) = self.own_site(Site::Progress(loop_.condition.span, index)) {
                self.note(site, &progresses, &[]);
            }
        }
    }

    /// What `ensures all_of(result, test)` promises is probably true all along of the list being built.
    fn tests_of_result(&mut self, assigned: &[LocalId]) -> Vec<(LocalId, Value)> {
        let (body, mut tests) = (self.frame.body, Vec::new());
        let mut unvisited: Vec<_> = body.callable.ensures.iter().filter(|_| self.depth == 0).collect();
        while let Some(contract) = unvisited.pop() {
            match &contract.kind {
                ExprKind::Binary(Operator::And, sides) => unvisited.extend(sides.iter()),
                ExprKind::Call(Call { callee: Callee::Function(id, _), args, .. })
                    if self.program.signatures[*id].known == Some(KnownItem::AllOf)
                        && matches!(args[1].kind, ExprKind::Lambda(_) | ExprKind::Function(_)) =>
                {
                    let test = self.expr(&args[1]);
                    let is_built = |&&list: &&LocalId| {
                        body.locals[list].ty == args[0].ty && self.frame.locals[list].is_some()
                    };
                    tests.extend(assigned.iter().filter(is_built).map(|&list| (list, test.clone())));
                }
                _ => {}
            }
        }
        tests
    }

    /// No run calls the test here, so nothing that it takes for granted is assumed.
    fn passes(&mut self, list: &Value, position: &Value, test: &Value) -> Value {
        let (item, guard) = (self.item(list, position), self.guard.clone());
        let passes = self.apply(test, &[item], Ty::BOOL);
        self.guard = guard;
        passes
    }

    fn fails_somewhere(&mut self, list: LocalId, test: &Value) -> Term {
        let (Some(list), guard) = (self.frame.locals[list].clone(), self.guard.clone()) else { return TRUE };
        let position = self.some_position(&list);
        let passes = self.passes(&list, &position, test);
        let fails = self.smt.not(passes.term());
        self.assume(&fails);
        mem::replace(&mut self.guard, guard)
    }

    /// Gives the candidate's switch.
    fn candidate_for_all_items(&mut self, list: LocalId, test: &Value) -> Term {
        let switch = Value::bool(self.smt.fresh(Sort::BOOL));
        if let Some(list) = self.frame.locals[list].clone() {
            let assume = |this: &mut Self| {
                this.assume_everywhere(&list, &|this, position| this.passes(&list, position, test));
                Value::unit()
            };
            self.branch(&switch, assume, |_| Value::unit());
        }
        switch.term().clone()
    }

    fn measures(&mut self, loop_: &While, locals: &[LocalId]) -> Measures {
        // The numbers are wanted even where no path goes, and looking at them assumes nothing.
        let guard = mem::replace(&mut self.guard, TRUE);
        let values: Vec<_> = locals.iter().filter_map(|&local| self.frame.locals[local].clone()).collect();
        let locals = values.iter().map(|value| self.length(value).term().clone()).collect();
        let mut gaps = Vec::new();
        for (low, high, slack) in comparisons(self.program, &loop_.condition) {
            let [low, high] = [low, high].map(|side| self.expr(side).term().clone());
            gaps.push((low, high, slack));
        }
        // In a merge, either of two counters moves.
        if let [(a, b, _), (c, d, _), ..] = &gaps[..] {
            gaps.push((self.smt.add(a, c), self.smt.add(b, d), ZERO));
        }
        self.guard = guard;
        Measures { locals, gaps }
    }

    fn candidates_about(&mut self, entry: &Measures, now: &Measures) -> Vec<Term> {
        let smt = &mut self.smt;
        let mut candidates = Vec::new();
        let moves: Vec<_> =
            now.locals.iter().zip(&entry.locals).map(|(now, entry)| smt.subtract(now, entry)).collect();
        let mut signed = moves.clone();
        for (index, one) in moves.iter().enumerate() {
            signed.extend(
                moves[..index].iter().flat_map(|other| [smt.subtract(one, other), smt.add(one, other)]),
            );
        }
        for term in &signed {
            candidates.extend([smt.at_most(&ZERO, term), smt.at_most(term, &ZERO)]);
        }
        candidates
            .extend(now.locals.iter().flat_map(|local| [&ZERO, &ONE].map(|least| smt.at_most(least, local))));
        for ((low, high, slack), (first_low, first_high, _)) in now.gaps.iter().zip(&entry.gaps) {
            let limit = smt.add(high, slack);
            let is_unmoved = [smt.equal(low, first_low), smt.equal(high, first_high)];
            let (is_within, is_unmoved) = (smt.at_most(low, &limit), smt.and(&is_unmoved[0], &is_unmoved[1]));
            candidates.push(smt.or(&is_within, &is_unmoved));
        }
        candidates
    }
}

/// The comparisons of plain numbers that keep the loop going: each as its lower side, its upper side
/// and how far the first may end above the second.
pub fn comparisons<'e>(program: &Program, condition: &'e Expr) -> Vec<(&'e Expr, &'e Expr, Term)> {
    let is_complex = |expr: &Expr| match &expr.kind {
        ExprKind::Int(_) | ExprKind::Field(..) | ExprKind::Negate(_) | ExprKind::Zero => false,
        ExprKind::Local { may_be_unset, .. } => *may_be_unset,
        ExprKind::Binary(operator, _) => {
            !matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply)
        }
        _ if let Some((KnownItem::Money, _)) = program.known_call(expr) => false,
        _ => {
            termination::length_of(program, expr).is_none() && termination::constant(program, expr).is_none()
        }
    };
    let sides = match &condition.kind {
        ExprKind::Binary(Operator::And, sides) => {
            return sides.iter().flat_map(|side| comparisons(program, side)).collect();
        }
        ExprKind::Binary(Operator::NotEqual, sides) => {
            vec![(&sides[0], &sides[1], ZERO), (&sides[1], &sides[0], ZERO)]
        }
        _ => termination::comparisons(condition, true)
            .iter()
            .map(|gap| (gap.low, gap.high, Term::Int(gap.is_inclusive.into())))
            .collect(),
    };
    let is_plain =
        |side: &Expr| matches!(program.types[side.ty], Type::Int | Type::Money(_)) && !side.any(&is_complex);
    sides.into_iter().filter(|(low, high, _)| is_plain(low) && is_plain(high)).collect()
}
