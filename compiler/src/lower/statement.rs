//! Lowers statements to SSA form. Where paths join, the locals that they assign become the parameters
//! of a label.

use sabline_abi::Code;

use super::call::Failure;
use super::function::{FunctionLowering, Value};
use crate::hir::{self, Expr, ExprKind, LocalId, Operator, Statement, StatementKind};
use crate::ir::{Exit, Label, Loop, Op, Operand, Operands, Range, Repr, Step, Target};
use crate::source::Span;
use crate::types::Ty;

/// A label that carries the values of some locals.
#[derive(Clone)]
pub(super) struct JoinPoint {
    target: Target,
    locals: Vec<LocalId>,
}

pub(super) struct LoopTargets {
    on_break: JoinPoint,
    on_continue: JoinPoint,
}

/// Code whose failure is caught.
pub(super) struct Attempt<'a> {
    setup: &'a [Statement],
    value: &'a Expr,
    catches_try: bool,
    /// The locals that `setup` assigns, and that may be read after a failure.
    carried: Vec<LocalId>,
}

impl Attempt<'_> {
    pub fn fallback(value: &Expr) -> Attempt<'_> {
        Attempt { setup: &[], value, catches_try: false, carried: Vec::new() }
    }
}

impl FunctionLowering<'_, '_> {
    pub(super) fn block(&mut self, block: &[Statement]) {
        for statement in block {
            if self.builder.has_exited() {
                return;
            }
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Set(local, value) => {
                let value = self.assigned(*local, value);
                self.set(*local, value);
            }
            StatementKind::Discard(expr) => drop(self.expr(expr)),
            StatementKind::Return(value) => {
                let parts = value.as_ref().map(|value| self.expr(value).parts).unwrap_or_default();
                self.return_(parts);
            }
            StatementKind::Fail(reason) => {
                let reason = self.scalar(reason);
                let exit = self.failure_exit(self.try_target.map_or(Failure::PassUp, Failure::Jump), reason);
                self.builder.exit(exit);
            }
            StatementKind::Break | StatementKind::Continue => {
                let Some(targets) = self.loops.last() else { return };
                let join_point = if matches!(statement.kind, StatementKind::Break) {
                    &targets.on_break
                } else {
                    &targets.on_continue
                };
                self.jump(&join_point.clone());
            }
            StatementKind::If { arms, otherwise } => self.alternatives(statement, |this, end, restore| {
                for (condition, block) in arms {
                    this.branch(condition, true, &mut |this| {
                        this.block(block);
                        this.jump(end);
                        restore(this);
                    });
                }
                this.block(otherwise);
                this.jump(end);
            }),
            StatementKind::Check { setup, catches_try, call, value, on_ok, reason, on_fail } => {
                let attempted = Span { end: setup.last().map_or(0, |last| last.span.end), ..statement.span };
                let carried = self.live_out(attempted, &hir::assigned_in(setup));
                self.alternatives(statement, |this, end, restore| {
                    let attempt = Attempt { setup, value: call, catches_try: *catches_try, carried };
                    let (why, at_failure) = this.catching(attempt, |this, result| {
                        if let Some(local) = *value {
                            this.set(local, result);
                        }
                        this.block(on_ok);
                        this.jump(end);
                    });
                    restore(this);
                    this.continue_after(&at_failure);
                    this.set(*reason, why);
                    this.block(on_fail);
                    this.jump(end);
                })
            }
            StatementKind::While(loop_) => self.loop_(statement, loop_),
            StatementKind::For(_) => unreachable!("the body is desugared"),
        }
    }

    /// Lowers the attempt and then `on_ok`, which must exit. What follows runs on a failure, with its reason and the
    /// values that the carried locals had then.
    pub(super) fn catching(
        &mut self,
        attempt: Attempt,
        on_ok: impl FnOnce(&mut Self, Value),
    ) -> (Value, JoinPoint) {
        let reprs: Vec<_> = attempt.carried.iter().flat_map(|&local| self.local_reprs(local)).collect();
        let target = self.builder.target(reprs.iter().copied().chain([Repr::Ref(Ty::TEXT)]));
        let reason = Value::scalar(Ty::TEXT, Operand::Var(target.params[reprs.len()]));
        let failed = JoinPoint { target, locals: attempt.carried };
        self.handlers.push(failed.clone());
        self.join(failed.target.clone(), |this, label| {
            let outer = (this.failure_target.replace(label), this.try_target);
            this.try_target = attempt.catches_try.then_some(label).or(this.try_target);
            this.block(attempt.setup);
            let result = this.expr(attempt.value);
            (this.failure_target, this.try_target) = outer;
            on_ok(this, result);
        });
        self.handlers.pop();
        (reason, failed)
    }

    pub(super) fn failure_exit(&mut self, failure: Failure, reason: Operand) -> Exit {
        let Failure::Jump(label) = failure else { return Exit::Fail(reason) };
        let handler = self.handlers.iter().rfind(|handler| handler.target.label == label).cloned();
        let mut args = handler.map(|handler| self.join_arguments(&handler)).unwrap_or_default();
        args.push(reason);
        Exit::Jump(label, args)
    }

    /// Paths that each start from the locals as they are now, and meet after the statement.
    fn alternatives(
        &mut self,
        statement: &Statement,
        lower: impl FnOnce(&mut Self, &JoinPoint, &dyn Fn(&mut Self)),
    ) {
        let assigned = hir::assigned_in(std::slice::from_ref(statement));
        let end = self.join_point(self.live_out(statement.span, &assigned));
        let before: Vec<_> = assigned.iter().map(|&local| self.local_parts(local)).collect();
        let restore = |this: &mut Self| {
            assigned.iter().zip(&before).for_each(|(&local, parts)| this.set_parts(local, parts.clone()))
        };
        self.join_at(&end, |this| lower(this, &end, &restore));
    }

    /// Those of the locals that something outside the statement may read.
    fn live_out(&self, statement: Span, assigned: &[LocalId]) -> Vec<LocalId> {
        let outlives = |&local: &LocalId| {
            let local = &self.instance.body.locals[local];
            local.may_be_unset || local.span.start < statement.start || local.last_read >= statement.end
        };
        assigned.iter().copied().filter(outlives).collect()
    }

    fn join_point(&mut self, locals: Vec<LocalId>) -> JoinPoint {
        let reprs: Vec<_> = locals.iter().flat_map(|&local| self.local_reprs(local)).collect();
        JoinPoint { target: self.builder.target(reprs), locals }
    }

    fn join_arguments(&mut self, join_point: &JoinPoint) -> Operands {
        join_point.locals.iter().flat_map(|&local| self.local_parts(local)).collect()
    }

    fn jump(&mut self, join_point: &JoinPoint) {
        if !self.builder.has_exited() {
            let args = self.join_arguments(join_point);
            self.builder.exit(Exit::Jump(join_point.target.label, args));
        }
    }

    fn continue_after(&mut self, join_point: &JoinPoint) {
        let mut params = join_point.target.params.iter().copied().map(Operand::Var);
        for &local in &join_point.locals {
            let parts = self.local_reprs(local).zip(&mut params).map(|(_, param)| param).collect();
            self.set_parts(local, parts);
            self.load_fields_early(local);
        }
    }

    fn join_at(&mut self, join_point: &JoinPoint, lower: impl FnOnce(&mut Self)) {
        self.join(join_point.target.clone(), |this, _| lower(this));
        self.continue_after(join_point);
    }

    fn loop_(&mut self, statement: &Statement, loop_: &hir::While) {
        let carried = self.live_out(statement.span, &hir::assigned_in(std::slice::from_ref(statement)));
        let [on_break, head, on_continue] = [(); 3].map(|()| self.join_point(carried.clone()));
        self.join_at(&on_break, |this| {
            let first = this.join_arguments(&head);
            let body = this.inner(|this| {
                this.continue_after(&head);
                this.contracts(&loop_.invariants, Code::InvariantBroken, "invariant");
                this.leave_if(&loop_.condition, false, &|this| this.jump(&on_break));
                this.loops.push(LoopTargets { on_break: on_break.clone(), on_continue: on_continue.clone() });
                this.join_at(&on_continue, |this| {
                    this.block(&loop_.body);
                    this.jump(&on_continue);
                });
                this.loops.pop();
                this.block(&loop_.step);
                this.jump(&head);
            });
            let ranges = vec![Range::ANY; first.len()];
            this.builder.exit(Exit::Loop(Box::new(Loop {
                target: head.target.clone(),
                first,
                ranges,
                body,
                site: this.site(loop_.condition.span),
            })));
        });
    }

    /// Runs `leave`, which must exit, if the condition is `wanted`, and otherwise carries on.
    pub(super) fn branch(&mut self, condition: &Expr, wanted: bool, leave: &mut dyn FnMut(&mut Self)) {
        if let ExprKind::Not(operand) = &condition.kind {
            return self.branch(operand, !wanted, leave);
        }
        if let ExprKind::Binary(Operator::And | Operator::Or, _) = condition.kind {
            let skip = self.builder.target([]);
            return self.join(skip, |this, skip| {
                this.jump_if(condition, !wanted, skip);
                leave(this);
            });
        }
        match self.scalar(condition) {
            Operand::Word(known) if (known != 0) == wanted => leave(self),
            Operand::Word(_) => {}
            test => {
                let test = if wanted { test } else { self.compute(Op::Not, &[test], Repr::Word) };
                let block = self.inner(leave);
                self.builder.step(Step::When(test, block));
            }
        }
    }

    fn jump_if(&mut self, condition: &Expr, wanted: bool, label: Label) {
        self.leave_if(condition, wanted, &|this| this.builder.exit(Exit::Jump(label, Operands::new())));
    }

    /// Like [`Self::branch`], for a bare jump. That can be written once for each operand, and then
    /// what every operand shows is still known to the code that follows.
    fn leave_if(&mut self, condition: &Expr, wanted: bool, jump: &dyn Fn(&mut Self)) {
        match &condition.kind {
            ExprKind::Not(operand) => self.leave_if(operand, !wanted, jump),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let [left, right] = &**operands;
                let decisive = *operator == Operator::Or;
                if decisive == wanted {
                    self.leave_if(left, wanted, jump);
                    return self.leave_if(right, wanted, jump);
                }
                let skip = self.builder.target([]);
                self.join(skip, |this, skip| {
                    this.jump_if(left, decisive, skip);
                    this.leave_if(right, wanted, jump);
                    this.builder.exit(Exit::Jump(skip, Operands::new()));
                });
            }
            _ => self.branch(condition, wanted, &mut |this| jump(this)),
        }
    }
}
