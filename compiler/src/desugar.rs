//! Rewrites every `for` as a `while`, so that the prover and lowering handle one kind of loop.
//!
//! ```text
//! for i in a to b { … }      i = a; end = b; while i < end { … } step { i = i + 1 }
//! for x in list { … }        held = list; at = 0
//!                            while at < count(held) { x = item_at(held, at); … } step { at = at + 1 }
//! ```
//!
//! If the body replaces items of `list` (see [`For::reevaluates_operand`]), it is read again for each iteration.

use std::cell::OnceCell;

use crate::arena::Arena;
use crate::hir::{
    Block, Body, Call, Callable, Callee, Expr, ExprKind, For, FunctionId, Local, LocalId, OnFailure,
    Operator, Sequence, Statement, StatementKind, While,
};
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::Span;
use crate::types::Ty;

/// The desugared bodies of a program that has no errors. Each is made when it is first asked for.
pub struct Desugared<'p> {
    pub program: &'p Program,
    /// The inner `None` is for a body that has no `for`, and is used as it is.
    bodies: Arena<FunctionId, OnceCell<Option<Box<Body>>>>,
}

impl<'p> Desugared<'p> {
    pub fn new(program: &'p Program) -> Desugared<'p> {
        Desugared { program, bodies: Arena::filled(OnceCell::new(), program.signatures.len()) }
    }

    pub fn body(&self, id: FunctionId) -> Option<&Body> {
        let checked = self.program.body(id)?;
        let rewritten = self.bodies[id].get_or_init(|| {
            let mut has_for = false;
            checked.callable.for_each_statement(&mut |statement| {
                has_for |= matches!(statement.kind, StatementKind::For(_));
            });
            has_for.then(|| Box::new(desugar(self.program, checked.clone())))
        });
        Some(rewritten.as_deref().unwrap_or(checked))
    }
}

fn desugar(program: &Program, mut body: Body) -> Body {
    Rewriter { program, locals: &mut body.locals }.callable(&mut body.callable);
    body
}

struct Rewriter<'a> {
    program: &'a Program,
    locals: &'a mut Arena<LocalId, Local>,
}

impl Rewriter<'_> {
    fn callable(&mut self, callable: &mut Callable) {
        for contract in callable.requires.iter_mut().chain(&mut callable.ensures) {
            self.expr(contract);
        }
        self.block(&mut callable.block);
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let ExprKind::Lambda(lambda) = &mut expr.kind {
            self.callable(&mut lambda.callable);
        }
        for operand in expr.operands_mut() {
            self.expr(operand);
        }
    }

    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            self.parts(&mut statement.kind);
            if let StatementKind::For(loop_) = statement.kind {
                statement.kind = StatementKind::While(Box::new(self.for_(*loop_, block)));
            }
            block.push(statement);
        }
    }

    /// Rewrites the expressions and the blocks inside a statement.
    fn parts(&mut self, statement: &mut StatementKind) {
        match statement {
            StatementKind::Set(_, value)
            | StatementKind::Discard(value)
            | StatementKind::Fail(value)
            | StatementKind::Return(Some(value)) => self.expr(value),
            StatementKind::Return(None) | StatementKind::Break | StatementKind::Continue => {}
            StatementKind::If { arms, otherwise } => {
                for (condition, block) in arms {
                    self.expr(condition);
                    self.block(block);
                }
                self.block(otherwise);
            }
            StatementKind::Check { setup, call, on_ok, on_fail, .. } => {
                self.block(setup);
                self.expr(call);
                self.block(on_ok);
                self.block(on_fail);
            }
            StatementKind::While(loop_) => {
                self.expr(&mut loop_.condition);
                loop_.invariants.iter_mut().for_each(|invariant| self.expr(invariant));
                self.block(&mut loop_.body);
            }
            StatementKind::For(loop_) => {
                match &mut loop_.sequence {
                    Sequence::Range(ends) => ends.iter_mut().for_each(|end| self.expr(end)),
                    Sequence::Items(list) => self.expr(list),
                }
                loop_.invariants.iter_mut().for_each(|invariant| self.expr(invariant));
                self.block(&mut loop_.body);
            }
        }
    }

    /// Adds what must run before the loop to `before`.
    fn for_(&mut self, loop_: For, before: &mut Block) -> While {
        let For { variable, variable_span, sequence, reevaluates_operand, invariants, mut body, .. } = loop_;
        let (condition, step) = match sequence {
            Sequence::Range([from, end]) => {
                let held = self.temporary(Ty::INT, end.span);
                before.extend([Statement::set(variable, from), Statement::set(held, end)]);
                self.count_up(variable, self.read(held, variable_span), variable_span)
            }
            Sequence::Items(container) => {
                let span = container.span;
                let (held, position) = (self.temporary(container.ty, span), self.temporary(Ty::INT, span));
                let item_args = vec![self.read(held, span), self.read(position, span)];
                let type_args = self.program.types[container.ty].parts().collect();
                let item = self.call(KnownItem::ItemAt, type_args, item_args, self.locals[variable].ty, span);
                body.insert(0, Statement::set(variable, item));

                let length = self.call(
                    KnownItem::Count,
                    vec![container.ty],
                    vec![self.read(held, span)],
                    Ty::INT,
                    span,
                );
                let (condition, mut step) = self.count_up(position, length, span);
                if reevaluates_operand {
                    step.push(Statement::set(held, container.clone()));
                }
                before
                    .extend([Statement::set(held, container), Statement::set(position, Expr::int(0, span))]);
                (condition, step)
            }
        };
        While { condition, invariants, body, step, has_fixed_trip_count: true }
    }

    /// The condition `counter < end` and the step `counter = counter + 1`.
    fn count_up(&self, counter: LocalId, end: Expr, span: Span) -> (Expr, Block) {
        let with_counter = |operator, other, ty| Expr {
            kind: ExprKind::Binary(operator, Box::new([self.read(counter, span), other])),
            ty,
            span,
        };
        let next = with_counter(Operator::Add, Expr::int(1, span), Ty::INT);
        (with_counter(Operator::Less, end, Ty::BOOL), vec![Statement::set(counter, next)])
    }

    fn call(&self, item: KnownItem, type_args: Vec<Ty>, args: Vec<Expr>, ty: Ty, span: Span) -> Expr {
        let callee = Callee::Function(self.program.known(item)[0], type_args);
        Expr { kind: ExprKind::Call(Call { callee, args, on_failure: OnFailure::Impossible }), ty, span }
    }

    fn temporary(&mut self, ty: Ty, span: Span) -> LocalId {
        self.locals.push(Local::temporary(ty, span))
    }

    fn read(&self, local: LocalId, span: Span) -> Expr {
        Expr { kind: ExprKind::Local { local, may_be_unset: false }, ty: self.locals[local].ty, span }
    }
}
