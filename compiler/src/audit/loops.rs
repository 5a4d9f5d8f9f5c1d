//! Which loops evidently end.

use crate::hir::{
    self, Block, Call, Callee, Expr, ExprKind, LocalId, Loop, Operator, Statement, StatementKind,
};
use crate::program::{Definition, Program};

pub fn for_each<'a>(block: &'a Block, visit: &mut dyn FnMut(&'a Loop)) {
    hir::for_each_statement(block, &mut |statement| {
        if let StatementKind::Loop(loop_) = &statement.kind {
            visit(loop_);
        }
    });
}

/// A `for` that its body cannot steer, a counter that every turn moves toward a fixed limit, or a
/// loop that reads a line on every turn and stops at the end of the input.
pub fn evidently_ends(program: &Program, loop_: &Loop) -> bool {
    let turn = Turn { program, loop_ };
    loop_.is_counted || turn.is_bounded_by(&loop_.condition) || turn.ends_with_input()
}

struct Turn<'a> {
    program: &'a Program,
    loop_: &'a Loop,
}

impl<'a> Turn<'a> {
    fn is_bounded_by(&self, condition: &Expr) -> bool {
        let ExprKind::Binary(operator, operands) = &condition.kind else { return false };
        let [left, right] = &**operands;
        let approaches = |counter: &Expr, limit: &Expr, direction| {
            self.counter(counter).is_some_and(|counter| self.moves(counter, direction))
                && self.is_fixed(limit)
        };
        match operator {
            Operator::And => self.is_bounded_by(left) || self.is_bounded_by(right),
            Operator::Less | Operator::LessEqual => approaches(left, right, 1) || approaches(right, left, -1),
            Operator::Greater | Operator::GreaterEqual => {
                approaches(left, right, -1) || approaches(right, left, 1)
            }
            _ => false,
        }
    }

    /// The local in `i` or `i + 1`.
    fn counter(&self, expr: &Expr) -> Option<LocalId> {
        self.offset(expr).map(|(local, _)| local)
    }

    /// A local and the constant that is added to it.
    fn offset(&self, expr: &Expr) -> Option<(LocalId, i64)> {
        let local =
            |expr: &Expr| if let ExprKind::Local { local, .. } = expr.kind { Some(local) } else { None };
        let ExprKind::Binary(operator, operands) = &expr.kind else { return Some((local(expr)?, 0)) };
        let [left, right] = &**operands;
        match operator {
            Operator::Add => local(left).zip(self.constant(right)).or(local(right).zip(self.constant(left))),
            Operator::Subtract => local(left).zip(self.constant(right)?.checked_neg()),
            _ => None,
        }
    }

    fn constant(&self, expr: &Expr) -> Option<i64> {
        match &expr.kind {
            &ExprKind::Int(number) => Some(number),
            ExprKind::Negate(operand) => self.constant(operand)?.checked_neg(),
            ExprKind::Call(Call { callee: Callee::Function(id, _), .. })
                if self.program.signatures[*id].is_constant =>
            {
                let Definition::Checked(body) = &self.program.definitions[*id] else { return None };
                let value = body.code.block.first()?.exprs().next()?;
                if matches!(value.kind, ExprKind::Call(_)) { None } else { self.constant(value) }
            }
            _ => None,
        }
    }

    /// Whether every assignment moves the counter that way, and every turn makes one.
    fn moves(&self, counter: LocalId, direction: i64) -> bool {
        let is_step = |value: &Expr| {
            self.offset(value).is_some_and(|(local, step)| local == counter && step.signum() == direction)
        };
        self.is_only_set_to(counter, &is_step)
            && self.always(
                &|statement| matches!(statement.kind, StatementKind::Set(local, _) if local == counter),
            )
    }

    /// Whether no turn changes it. A list whose items are replaced keeps its length.
    fn is_fixed(&self, limit: &Expr) -> bool {
        match &limit.kind {
            &ExprKind::Local { local, .. } => self.is_only_set_to(local, &|_| false),
            _ if let Some([Expr { kind: ExprKind::Local { local: list, .. }, .. }]) =
                self.call_of("length", limit).or(self.call_of("count", limit)) =>
            {
                self.keeps_length(*list)
            }
            ExprKind::Call(Call { callee: Callee::Function(id, _), .. })
                if !self.program.signatures[*id].effects.is_empty() =>
            {
                false
            }
            ExprKind::Lambda(lambda) => {
                lambda.captures.iter().all(|&local| self.is_only_set_to(local, &|_| false))
            }
            _ => limit.operands().iter().all(|operand| self.is_fixed(operand)),
        }
    }

    fn keeps_length(&self, list: LocalId) -> bool {
        let is_replaced = |list: LocalId, value: &Expr| matches!(self.call_of("set_at", value), Some([Expr { kind: ExprKind::Local { local, .. }, .. }, ..]) if *local == list);
        // The step of a `for` copies its operand again.
        let operand = self.loop_.step.iter().find_map(|statement| match statement.kind {
            StatementKind::Set(held, Expr { kind: ExprKind::Local { local, .. }, .. }) if held == list => {
                Some(local)
            }
            _ => None,
        });
        let list = operand.unwrap_or(list);
        self.is_only_set_to(list, &|value| is_replaced(list, value))
    }

    fn ends_with_input(&self) -> bool {
        let reads =
            |expr: &Expr| self.call_of("read_line", expr).is_some() || self.call_of("ask", expr).is_some();
        // On the right of `and`, `or` or `else`, it might be skipped.
        fn surely(expr: &Expr, is_sought: &dyn Fn(&Expr) -> bool) -> bool {
            let is_lazy = matches!(
                expr.kind,
                ExprKind::Binary(Operator::And | Operator::Or, _)
                    | ExprKind::Fallback(_)
                    | ExprKind::Choose(_)
            );
            let operands = if is_lazy { &expr.operands()[..1] } else { expr.operands() };
            is_sought(expr) || operands.first().is_some_and(|first| surely(first, is_sought))
        }
        let reads_a_line =
            |statement: &Statement| statement.exprs().next().is_some_and(|expr| surely(expr, &reads));
        let leaves_at_end = |statement: &Statement| {
            matches!(&statement.kind, StatementKind::If { arms, .. }
                if self.at_end_of_input(&arms[0].0) == Some(true) && Turn::passes(&arms[0].1, &|_| false) == Some(true))
        };
        self.always(&reads_a_line)
            && (self.at_end_of_input(&self.loop_.condition) == Some(false) || self.always(&leaves_at_end))
    }

    /// What a condition gives once the input has ended, and every line that is read is empty.
    fn at_end_of_input(&self, condition: &Expr) -> Option<bool> {
        let is_zero = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Int(0))
                || self.call_of("length", expr).is_some_and(|args| self.is_empty_at_end(&args[0], true))
        };
        match &condition.kind {
            ExprKind::Not(operand) => Some(!self.at_end_of_input(operand)?),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), sides) => {
                let settles = *operator == Operator::Or;
                sides.iter().any(|side| self.at_end_of_input(side) == Some(settles)).then_some(settles)
            }
            ExprKind::Binary(operator, sides)
                if sides.iter().all(|side| is_zero(side) || self.is_empty_at_end(side, true)) =>
            {
                Some(matches!(operator, Operator::Equal | Operator::LessEqual | Operator::GreaterEqual))
            }
            _ => self.call_of("at_eof", condition).map(|_| true),
        }
    }

    fn is_empty_at_end(&self, text: &Expr, may_be_local: bool) -> bool {
        match &text.kind {
            ExprKind::Text(text) => text.is_empty(),
            &ExprKind::Local { local, .. } => {
                may_be_local
                    && self.is_only_set_to(local, &|value| self.is_empty_at_end(value, false))
                    && self.always(
                        &|statement| matches!(statement.kind, StatementKind::Set(set, _) if set == local),
                    )
            }
            _ => {
                self.call_of("read_line", text).is_some()
                    || self
                        .call_of("trim", text)
                        .is_some_and(|args| self.is_empty_at_end(&args[0], may_be_local))
            }
        }
    }

    fn call_of<'e>(&self, builtin: &str, expr: &'e Expr) -> Option<&'e [Expr]> {
        let ExprKind::Call(Call { callee: Callee::Function(id, _), args, .. }) = &expr.kind else {
            return None;
        };
        self.program.prelude(builtin).contains(id).then_some(args)
    }

    fn is_only_set_to(&self, local: LocalId, is_allowed: &dyn Fn(&Expr) -> bool) -> bool {
        let mut holds = true;
        for block in [&self.loop_.body, &self.loop_.step] {
            hir::for_each_statement(block, &mut |statement| match &statement.kind {
                StatementKind::Set(set, value) if *set == local => holds &= is_allowed(value),
                StatementKind::Check { value, reason, .. } => {
                    holds &= *value != Some(local) && *reason != local
                }
                _ => {}
            });
        }
        holds
    }

    /// Whether every path to the next turn goes through such a statement.
    fn always(&self, is_sought: &dyn Fn(&Statement) -> bool) -> bool {
        [&self.loop_.step, &self.loop_.body].iter().any(|block| Turn::passes(block, is_sought) == Some(true))
    }

    /// `true` if every path meets one or leaves the loop, `false` if some path reaches `continue` first,
    /// and `None` if the others only run off the block's end.
    fn passes(block: &Block, is_sought: &dyn Fn(&Statement) -> bool) -> Option<bool> {
        block.iter().find_map(|statement| match statement.kind {
            _ if is_sought(statement) => Some(true),
            StatementKind::Break | StatementKind::Return(_) | StatementKind::Fail(_) => Some(true),
            StatementKind::Continue => Some(false),
            StatementKind::If { .. } | StatementKind::Check { .. } => {
                let each: Vec<_> = statement.blocks().map(|block| Turn::passes(block, is_sought)).collect();
                if each.contains(&Some(false)) {
                    Some(false)
                } else {
                    each.iter().all(Option::is_some).then_some(true)
                }
            }
            _ => None,
        })
    }
}
