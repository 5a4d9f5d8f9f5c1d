//! The symbolic executor, which follows all paths of a function at once.
//!
//! `guard` is the path condition: the formula that is true when a run reaches the current point. Paths
//! are merged again where control flow joins.

use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::sites::Site;
use super::smt::{FALSE, Smt, TRUE, Term};
use super::value::{Precision, Value};
use crate::arena::Arena;
use crate::desugar::Desugared;
use crate::hir::{self, Body, Callable, Expr, FunctionId, Lambda, LocalId, Statement, StatementKind};
use crate::program::Program;
use crate::types::{Ty, Types};

/// A function that takes more is left to run time.
const MAX_STEPS: usize = 100_000;
const MAX_PROOF_BYTES: usize = 4 << 20;
/// What a search has met by then still counts.
const MAX_SEARCH_BYTES: usize = 48 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Over-approximates: what is not modelled could be anything.
    Prove,
    /// Under-approximates: loops, recursion and lists go up to this size, and a path that depends on
    /// what is not modelled is dropped.
    Search(usize),
}

pub struct Executor<'p> {
    pub program: &'p Program,
    pub desugared: &'p Desugared<'p>,
    /// The program's types, and those that substituting type arguments adds.
    pub types: &'p mut Types,
    pub mode: Mode,
    pub smt: Smt,
    pub guard: Term,
    pub frame: Frame<'p>,
    /// The functions being run, outermost first.
    pub calls: Vec<FunctionId>,
    /// Of frames, those of function values and contracts included.
    pub depth: usize,
    pub violations: Vec<Violation>,
    pub candidates: Vec<Candidate>,
    /// The literals, by their numbers. The first is the empty text.
    pub texts: IndexSet<String, RandomState>,
    pub closures: HashMap<Term, Closure<'p>>,
    pub opaque: HashMap<Ty, bool>,
    pub tracks_sums: bool,
    /// Whether the sites of the functions that it calls count too.
    pub follows_calls: bool,
    steps: usize,
}

/// One way of reaching a site and failing there.
pub struct Violation {
    pub site: Site,
    pub happens: Term,
    /// What a message should show beside the inputs.
    pub details: Vec<(String, Value)>,
}

/// A guessed invariant. It is assumed while its switch is on.
pub struct Candidate {
    pub switch: Term,
    pub is_violated: Term,
}

#[derive(Clone)]
pub enum Closure<'p> {
    Function(FunctionId),
    Lambda(Rc<Lambda>, Rc<Frame<'p>>),
}

pub type Locals = Arena<LocalId, Option<Value>>;

#[derive(Clone)]
pub struct Path {
    pub guard: Term,
    pub locals: Locals,
}

#[derive(Clone)]
pub struct Frame<'p> {
    pub body: &'p Body,
    /// `None` in the function being proved, where a type variable stays one.
    pub type_args: Option<Vec<Ty>>,
    pub locals: Locals,
    pub returns: Vec<(Term, Value)>,
    /// When each handler is reached. The first is the function's own failure.
    pub handlers: Vec<Term>,
    /// The handlers of the innermost `check` or `else`, and of the `check` that a `try` goes to.
    pub failure_target: usize,
    pub try_target: usize,
    pub breaks: Vec<Path>,
    pub continues: Vec<Path>,
}

impl<'p> Frame<'p> {
    pub fn new(body: &'p Body, type_args: Option<Vec<Ty>>) -> Frame<'p> {
        Frame {
            locals: Arena::filled(None, body.locals.len()),
            body,
            type_args,
            returns: Vec::new(),
            handlers: vec![FALSE],
            failure_target: 0,
            try_target: 0,
            breaks: Vec::new(),
            continues: Vec::new(),
        }
    }
}

impl<'p> Executor<'p> {
    pub fn new(
        desugared: &'p Desugared<'p>,
        types: &'p mut Types,
        id: FunctionId,
        body: &'p Body,
        mode: Mode,
    ) -> Executor<'p> {
        let program = desugared.program;
        let mut smt = Smt::default();
        smt.text = "(declare-fun length (Int) Int)\n".to_owned();
        let mut executor = Executor {
            tracks_sums: super::library::mentions_sums(program, &body.callable),
            program,
            desugared,
            types,
            mode,
            smt,
            guard: TRUE,
            frame: Frame::new(body, None),
            calls: vec![id],
            depth: 0,
            violations: Vec::new(),
            candidates: Vec::new(),
            texts: IndexSet::default(),
            closures: HashMap::default(),
            opaque: HashMap::default(),
            follows_calls: false,
            steps: 0,
        };
        executor.text("");
        executor
    }

    /// Whether paths were dropped for size, so that nothing is proven.
    pub fn is_exhausted(&self) -> bool {
        let longest = if self.mode == Mode::Prove { MAX_PROOF_BYTES } else { MAX_SEARCH_BYTES };
        self.steps > MAX_STEPS || self.smt.text.len() > longest
    }

    /// Tells the lengths of the literals, if they can matter. They keep the solver from its
    /// quickest way with floats.
    pub fn finish(&mut self) {
        if self.smt.text.contains("(length ") {
            for (number, text) in self.texts.iter().enumerate() {
                self.smt.assert(format_args!("(= (length {number}) {})", text.chars().count()));
            }
        }
    }

    /// Whether no path comes here.
    pub fn is_unreachable(&mut self) -> bool {
        self.steps += 1;
        if self.is_exhausted() {
            self.guard = FALSE;
        }
        self.guard == FALSE
    }

    pub fn assume(&mut self, fact: &Term) {
        self.guard = self.smt.and(&self.guard, fact);
    }

    /// The path depends on these values, so a search drops it unless they are exact.
    pub fn require_exact<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        if !values.into_iter().all(Value::is_exact) {
            self.mark_unmodelled();
        }
    }

    /// The path does something that is not modelled and might fault, so a search drops it.
    pub fn mark_unmodelled(&mut self) {
        if self.mode != Mode::Prove {
            self.guard = FALSE;
        }
    }

    /// The run ends here unless the condition holds. A failure at `site` is recorded as a violation.
    pub fn require(&mut self, site: Option<Site>, condition: &Value, details: &[(&str, &Value)]) {
        self.require_exact([condition]);
        if let Some(site) = site {
            self.note(site, condition.term(), details);
        }
        self.assume(condition.term());
    }

    pub fn note(&mut self, site: Site, holds: &Term, details: &[(&str, &Value)]) {
        let fails = self.smt.not(holds);
        let happens = self.smt.and(&self.guard, &fails);
        let details = details.iter().filter(|(_, value)| value.is_exact());
        let details = details.map(|&(name, value)| (name.to_owned(), value.clone())).collect();
        self.violations.push(Violation { site, happens, details });
    }

    /// Sites count only in the function being proved, and not when it calls itself.
    pub fn own_site(&self, site: Site) -> Option<Site> {
        (self.frame.type_args.is_none() || self.follows_calls).then_some(site)
    }

    pub fn concrete(&mut self, ty: Ty) -> Ty {
        let Some(args) = &self.frame.type_args else { return ty };
        self.types.substitute(ty, args)
    }

    /// Runs code whose parameters are set, from its `requires` on, and gives its result.
    pub fn run(&mut self, callable: &Callable) -> Value {
        let entry = self.frame.locals.clone();
        self.contracts(&callable.requires, |_, _| None, &[]);
        self.block(&callable.block);
        if callable.result == Ty::UNIT {
            self.frame.returns.push((self.guard.clone(), Value::unit()));
        }
        let ty = self.concrete(callable.result);
        let returns = std::mem::take(&mut self.frame.returns);
        let result = self.merge_values(returns, ty);
        self.frame.locals = entry;
        self.ensure(callable, &result);
        result
    }

    pub fn ensure(&mut self, callable: &Callable, result: &Value) {
        if let Some(local) = callable.result_local {
            self.frame.locals[local] = Some(result.clone());
        }
        self.contracts(
            &callable.ensures,
            |this, contract| this.own_site(Site::Ensures(contract.span)),
            &[("result", result)],
        );
    }

    /// The run checks them, so afterwards they hold. One about a secret is never checked.
    pub fn contracts(
        &mut self,
        contracts: &[Expr],
        site: impl Fn(&Self, &Expr) -> Option<Site>,
        details: &[(&str, &Value)],
    ) {
        for contract in contracts.iter().filter(|contract| contract.ty == Ty::BOOL) {
            let holds = self.expr(contract);
            self.require(site(self, contract), &holds, details);
        }
    }

    pub fn block(&mut self, block: &[Statement]) {
        for statement in block {
            if !self.is_unreachable() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Set(local, value) => self.frame.locals[*local] = Some(self.expr(value)),
            StatementKind::Discard(expr) => drop(self.expr(expr)),
            StatementKind::Return(value) => {
                let value = value.as_ref().map_or_else(Value::unit, |value| self.expr(value));
                let guard = std::mem::replace(&mut self.guard, FALSE);
                self.frame.returns.push((guard, value));
            }
            StatementKind::Fail(reason) => {
                self.expr(reason);
                self.fail_if(self.frame.try_target, &Value::bool(TRUE));
            }
            StatementKind::Break => {
                let path = self.leave();
                self.frame.breaks.push(path);
            }
            StatementKind::Continue => {
                let path = self.leave();
                self.frame.continues.push(path);
            }
            StatementKind::If { arms, otherwise } => {
                let mut ends = Vec::new();
                for (condition, block) in arms {
                    let skipped = self.fork(condition);
                    self.block(block);
                    ends.push(self.leave());
                    self.merge(vec![skipped]);
                }
                self.block(otherwise);
                self.merge(ends);
            }
            StatementKind::Check { setup, catches_try, call, value, on_ok, reason, on_fail } => {
                let (result, failed) = self.attempt(setup, call, *catches_try);
                let failed = Path { guard: failed, locals: self.frame.locals.clone() };
                if let Some(local) = *value {
                    self.frame.locals[local] = Some(result);
                }
                self.block(on_ok);
                let succeeded = self.leave();
                self.merge(vec![failed]);
                // Nothing is known of how far the setup got.
                for local in hir::assigned_in(setup).into_iter().chain([*reason]) {
                    let ty = self.concrete(self.frame.body.locals[local].ty);
                    self.frame.locals[local] = Some(self.arbitrary(ty));
                }
                self.block(on_fail);
                self.merge(vec![succeeded]);
            }
            StatementKind::While(loop_) => self.loop_(loop_),
            StatementKind::For(_) => unreachable!("the body is desugared"),
        }
    }

    /// Carries on where the condition holds, and gives the path on which it does not.
    pub fn fork(&mut self, condition: &Expr) -> Path {
        let test = self.expr(condition);
        let guard = self.split(&test);
        Path { guard, locals: self.frame.locals.clone() }
    }

    /// Assumes the test, and gives the guard of the other side.
    pub fn split(&mut self, test: &Value) -> Term {
        self.require_exact([test]);
        let is_false = self.smt.not(test.term());
        let other = self.smt.and(&self.guard, &is_false);
        self.assume(test.term());
        other
    }

    /// Gives the value, and the guard under which a call in it has failed instead.
    pub fn attempt(&mut self, setup: &[Statement], expr: &Expr, is_check: bool) -> (Value, Term) {
        let Frame { handlers, failure_target, try_target, .. } = &mut self.frame;
        let outer = (*failure_target, *try_target);
        *failure_target = handlers.len();
        if is_check {
            *try_target = *failure_target;
        }
        handlers.push(FALSE);
        self.block(setup);
        let value = self.expr(expr);
        (self.frame.failure_target, self.frame.try_target) = outer;
        (value, self.frame.handlers.pop().unwrap_or(FALSE))
    }

    pub fn fail_if(&mut self, handler: usize, fails: &Value) {
        let succeeded = self.split(fails);
        let failed = std::mem::replace(&mut self.guard, succeeded);
        self.reach_handler(handler, &failed);
    }

    pub fn reach_handler(&mut self, handler: usize, guard: &Term) {
        self.frame.handlers[handler] = self.smt.or(&self.frame.handlers[handler], guard);
    }

    pub fn leave(&mut self) -> Path {
        Path { guard: std::mem::replace(&mut self.guard, FALSE), locals: self.frame.locals.clone() }
    }

    /// Joins other paths to this one. No run is on two of them.
    pub fn merge(&mut self, paths: Vec<Path>) {
        for Path { guard, locals } in paths {
            if self.guard == FALSE {
                (self.guard, self.frame.locals) = (guard, locals);
                continue;
            }
            if guard == FALSE {
                continue;
            }
            self.steps += locals.len() / 16;
            for (local, theirs) in locals.iter() {
                self.frame.locals[local] = match (theirs, self.frame.locals[local].take()) {
                    (Some(theirs), Some(ours)) => Some(self.choose(&guard, theirs, &ours)),
                    // Reading it on the path that never set it ends the run.
                    (theirs, ours) => {
                        ours.or_else(|| theirs.clone()).map(|value| value.at_most(Precision::Unknown))
                    }
                };
            }
            self.guard = self.smt.or(&guard, &self.guard);
        }
    }

    /// Carries on from whichever of the guards holds, with its value.
    pub fn merge_values(&mut self, ends: Vec<(Term, Value)>, ty: Ty) -> Value {
        let mut ends = ends.into_iter().filter(|(guard, _)| *guard != FALSE);
        let Some((mut reached, mut merged)) = ends.next() else {
            self.guard = FALSE;
            return self.arbitrary(ty);
        };
        for (guard, value) in ends {
            merged = self.choose(&guard, &value, &merged);
            reached = self.smt.or(&guard, &reached);
        }
        self.guard = reached;
        merged
    }

    /// Evaluates each side only on its own paths.
    pub fn branch(
        &mut self,
        test: &Value,
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.require_exact([test]);
        let before = self.guard.clone();
        let if_false = self.split(test);
        let if_true = self.guard.clone();
        let yes = yes(self);
        let after_yes = std::mem::replace(&mut self.guard, if_false.clone());
        let no = no(self);
        let after_no = self.guard.clone();
        let is_undisturbed = after_yes == if_true && after_no == if_false;
        self.guard = if is_undisturbed { before } else { self.smt.or(&after_yes, &after_no) };
        match (after_yes, after_no) {
            (_, FALSE) => yes,
            (FALSE, _) => no,
            _ => self.choose(test.term(), &yes, &no),
        }
    }
}
