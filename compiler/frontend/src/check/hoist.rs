//! Moves statements out of expressions, so that later passes meet assignments and jumps only as statements.
//!
//! ```text
//! f(g(), x else continue)      t1 = g(); if x is none { continue } else { t2 = x.value }; f(t1, t2)
//! ```

use crate::arena::Arena;
use crate::hir::{Block, Callable, Expr, ExprKind, Local, LocalId, Operator, Statement, StatementKind};
use crate::source::Span;
use crate::types::Ty;

pub(super) fn hoist(locals: &mut Arena<LocalId, Local>, callable: &mut Callable) {
    Hoister { locals }.callable(callable);
}

/// Rewrites the `if`s and `match`es of a contract as expressions. Gives `false` if it has any other statement.
pub(super) fn remove_statements(expr: &mut Expr) -> bool {
    if let ExprKind::Block(statements, value) = &expr.kind {
        match as_expression(statements, value) {
            Some(plain) => *expr = Expr { span: expr.span, ..plain },
            None => return false,
        }
    }
    expr.operands_mut().iter_mut().all(remove_statements)
}

/// `value`, after statements that only declare variables and choose among branches that set it.
fn as_expression(statements: &[Statement], value: &Expr) -> Option<Expr> {
    let Some((Statement { kind, span }, rest)) = statements.split_first() else { return Some(value.clone()) };
    match kind {
        StatementKind::Set(local, result) if rest.is_empty() && value.as_local() == Some(*local) => {
            Some(result.clone())
        }
        StatementKind::Set(local, first) => {
            let parts = vec![first.clone(), as_expression(rest, value)?];
            Some(Expr { kind: ExprKind::Bind(vec![*local], parts), ty: value.ty, span: *span })
        }
        StatementKind::If { arms, otherwise } if rest.is_empty() => {
            arms.iter().try_rfold(as_expression(otherwise, value)?, |otherwise, (test, block)| {
                Some(Expr::choose(test.clone(), as_expression(block, value)?, otherwise, *span))
            })
        }
        _ => None,
    }
}

struct Hoister<'a> {
    locals: &'a mut Arena<LocalId, Local>,
}

impl Hoister<'_> {
    fn callable(&mut self, callable: &mut Callable) {
        // Contracts have no statements of their own, but their function values may.
        for contract in callable.requires.iter_mut().chain(&mut callable.ensures) {
            self.expr(contract, &mut Vec::new());
        }
        self.block(&mut callable.block);
    }

    fn block(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(block) {
            statement.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            self.statement(&mut statement, block);
            block.push(statement);
        }
    }

    /// Adds to `out` what must run before the statement, whose own blocks are done.
    fn statement(&mut self, statement: &mut Statement, out: &mut Block) {
        let span = statement.span;
        match &mut statement.kind {
            StatementKind::Set(_, value)
            | StatementKind::Discard(value)
            | StatementKind::Fail(value)
            | StatementKind::Return(Some(value)) => {
                self.expr(value, out);
            }
            StatementKind::Return(None) | StatementKind::Break | StatementKind::Continue => {}
            StatementKind::Check { setup, call, .. } => self.expr(call, setup),
            StatementKind::If { arms, otherwise } => {
                for index in (1..arms.len()).rev() {
                    let mut before = self.separately(&mut arms[index].0);
                    if !before.is_empty() {
                        let rest = StatementKind::If {
                            arms: arms.split_off(index),
                            otherwise: std::mem::take(otherwise),
                        };
                        before.push(Statement { kind: rest, span });
                        *otherwise = before;
                    }
                }
                self.expr(&mut arms[0].0, out);
            }
            StatementKind::While(loop_) => {
                loop_.invariants.iter_mut().for_each(|invariant| self.expr(invariant, &mut Vec::new()));
                let mut before = self.separately(&mut loop_.condition);
                if !before.is_empty() {
                    let span = loop_.condition.span;
                    let test = std::mem::replace(&mut loop_.condition, Expr::bool(true, span));
                    before.push(Statement::if_(
                        Expr::negation(test),
                        vec![Statement { kind: StatementKind::Break, span }],
                        Vec::new(),
                        span,
                    ));
                    loop_.body.splice(0..0, before);
                }
            }
            StatementKind::For(loop_) => {
                loop_.invariants.iter_mut().for_each(|invariant| self.expr(invariant, &mut Vec::new()));
                self.in_order(loop_.sequence.operands_mut(), out);
            }
        }
    }

    /// Gives what must run before the expression.
    fn separately(&mut self, expr: &mut Expr) -> Block {
        let mut before = Vec::new();
        self.expr(expr, &mut before);
        before
    }

    fn expr(&mut self, expr: &mut Expr, out: &mut Block) {
        let (ty, span) = (expr.ty, expr.span);
        let take = |expr: &mut Expr| std::mem::replace(expr, Expr::zero(Ty::UNIT, span));
        match &mut expr.kind {
            ExprKind::Lambda(lambda) => self.callable(&mut lambda.callable),
            ExprKind::Block(statements, value) => {
                self.block(statements);
                out.append(statements);
                self.expr(value, out);
                *expr = take(value);
            }
            ExprKind::Bind(locals, parts) => {
                let befores: Vec<_> = parts.iter_mut().map(|part| self.separately(part)).collect();
                if befores.iter().any(|before| !before.is_empty()) {
                    for (index, before) in befores.into_iter().enumerate() {
                        out.extend(before);
                        out.extend(
                            locals.get(index).map(|&local| Statement::set(local, take(&mut parts[index]))),
                        );
                    }
                    *expr = take(&mut parts[locals.len()]);
                }
            }
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), sides) => {
                self.expr(&mut sides[0], out);
                let before = self.separately(&mut sides[1]);
                if !before.is_empty() {
                    let is_or = *operator == Operator::Or;
                    let [left, right] = sides.each_mut().map(take);
                    let branches = [(before, right), (Vec::new(), Expr::bool(is_or, span))];
                    let (result, [then, otherwise]) = self.joined(branches, ty, span);
                    out.push(Statement::if_(
                        if is_or { Expr::negation(left) } else { left },
                        then,
                        otherwise,
                        span,
                    ));
                    *expr = result;
                }
            }
            ExprKind::Conditional(parts) => {
                self.expr(&mut parts[0], out);
                let befores = [self.separately(&mut parts[1]), self.separately(&mut parts[2])];
                if befores.iter().any(|before| !before.is_empty()) {
                    let ([test, then, otherwise], [first, second]) = (parts.each_mut().map(take), befores);
                    let (result, [then, otherwise]) =
                        self.joined([(first, then), (second, otherwise)], ty, span);
                    out.push(Statement::if_(test, then, otherwise, span));
                    *expr = result;
                }
            }
            ExprKind::Fallback(parts) => {
                let [setup, before] = parts.each_mut().map(|part| self.separately(part));
                if !setup.is_empty() || !before.is_empty() {
                    let [call, fallback] = parts.each_mut().map(take);
                    let (result, [on_fail]) = self.joined([(before, fallback)], ty, span);
                    let (value, reason) =
                        (result.as_local(), self.locals.push(Local::temporary(Ty::TEXT, span)));
                    let kind = StatementKind::Check {
                        setup,
                        catches_try: false,
                        call,
                        value,
                        on_ok: Vec::new(),
                        reason,
                        on_fail,
                    };
                    out.push(Statement { kind, span });
                    *expr = result;
                }
            }
            _ => self.in_order(expr.operands_mut(), out),
        }
    }

    /// An operand is evaluated before the statements of any later one.
    fn in_order(&mut self, operands: &mut [Expr], out: &mut Block) {
        let mut held = 0;
        for index in 0..operands.len() {
            let before = self.separately(&mut operands[index]);
            if before.is_empty() {
                continue;
            }
            for earlier in &mut operands[held..index] {
                if !earlier.is_movable() {
                    let (local, read) = self.temporary(earlier.ty, earlier.span.at_start());
                    out.push(Statement::set(local, std::mem::replace(earlier, read)));
                }
            }
            held = index;
            out.extend(before);
        }
    }

    /// Branches that each set one new local, and an expression that reads it.
    fn joined<const N: usize>(
        &mut self,
        branches: [(Block, Expr); N],
        ty: Ty,
        span: Span,
    ) -> (Expr, [Block; N]) {
        let (local, read) = self.temporary(ty, span);
        let branch = |(mut block, value): (Block, Expr)| {
            block.push(Statement::set(local, value));
            block
        };
        (read, branches.map(branch))
    }

    /// It outlives any statement within `span`.
    fn temporary(&mut self, ty: Ty, span: Span) -> (LocalId, Expr) {
        let local = self.locals.push(Local { last_read: span.end, ..Local::temporary(ty, span) });
        (local, Expr { kind: ExprKind::Local { local, may_be_unset: false }, ty, span })
    }
}
