//! Recognises loops that must end, from their shape alone. The prover can show that others do.

use crate::attribute::FunctionAttribute;
use crate::hir::{
    self, Block, Expr, ExprKind, For, LocalId, OnFailure, Operator, Sequence, Statement, StatementKind,
};
use crate::known::KnownItem;
use crate::program::Program;
use crate::types::Type;

/// `low < high`, or `low <= high`.
pub struct Comparison<'e> {
    pub low: &'e Expr,
    pub high: &'e Expr,
    pub is_inclusive: bool,
}

/// The comparisons that all hold when the condition is `truth`.
pub fn comparisons(condition: &Expr, truth: bool) -> Vec<Comparison<'_>> {
    let (operator, [left, right]) = match &condition.kind {
        ExprKind::Not(operand) => return comparisons(operand, !truth),
        ExprKind::Binary(operator, operands) => (*operator, &**operands),
        _ => return Vec::new(),
    };
    let (low, high, is_inclusive) = match operator {
        Operator::And | Operator::Or if truth == (operator == Operator::And) => {
            return [left, right].into_iter().flat_map(|side| comparisons(side, truth)).collect();
        }
        Operator::Less | Operator::LessEqual => (left, right, operator == Operator::LessEqual),
        Operator::Greater | Operator::GreaterEqual => (right, left, operator == Operator::GreaterEqual),
        _ => return Vec::new(),
    };
    vec![if truth {
        Comparison { low, high, is_inclusive }
    } else {
        Comparison { low: high, high: low, is_inclusive: !is_inclusive }
    }]
}

/// The value of an Int literal, or of a constant that is defined by one.
pub fn constant(program: &Program, expr: &Expr) -> Option<i64> {
    match &expr.kind {
        &ExprKind::Int(number) => Some(number),
        ExprKind::Negate(operand) => constant(program, operand)?.checked_neg(),
        _ => {
            let value = program.constant_value(expr.as_call()?.0)?;
            let has_call = value.any(&|part| matches!(part.kind, ExprKind::Call(_)));
            if has_call { None } else { constant(program, value) }
        }
    }
}

/// The `x` of `length(x)`.
pub fn length_of<'e>(program: &Program, expr: &'e Expr) -> Option<&'e Expr> {
    match program.known_call(expr)? {
        (KnownItem::Length | KnownItem::Count, [measured]) => Some(measured),
        _ => None,
    }
}

/// A `while` or a `for`.
pub struct Loop<'a> {
    program: &'a Program,
    head: Head<'a>,
    body: &'a Block,
}

#[derive(Clone, Copy)]
enum Head<'a> {
    While(&'a Expr),
    For(&'a For),
}

/// One way in which a local gets a value.
enum Assignment<'a> {
    Value(&'a Expr),
    /// The step of a `for` over a range.
    Increment,
    /// The item of a `for`, or a name in a `check`.
    Other,
}

impl<'a> Loop<'a> {
    /// `None` if the statement is not a loop.
    pub fn of(program: &'a Program, statement: &'a Statement) -> Option<Loop<'a>> {
        let (head, body) = match &statement.kind {
            StatementKind::While(loop_) => (Head::While(&loop_.condition), &loop_.body),
            StatementKind::For(loop_) => (Head::For(loop_), &loop_.body),
            _ => return None,
        };
        Some(Loop { program, head, body })
    }

    /// Whether it is a `for`, moves a counter toward a fixed limit, or
    /// reads a line in every iteration and stops at the end of the input.
    pub fn terminates(&self) -> bool {
        let counts_down = |condition: &Expr, continues| {
            comparisons(condition, continues).iter().any(|comparison| self.converges(comparison))
        };
        let stops_at_end =
            |condition: &Expr, continues: bool| self.at_end_of_input(condition) == Some(!continues);
        matches!(self.head, Head::For(_))
            || self.has_exit_test(&counts_down)
            || self.on_every_path(&|statement| self.reads_a_line(statement))
                && self.has_exit_test(&stops_at_end)
    }

    /// For a `while`, the comparisons in its condition that every iteration brings closer to failing.
    pub fn converging_comparisons(&self) -> Vec<Comparison<'a>> {
        let Head::While(condition) = self.head else { return Vec::new() };
        comparisons(condition, true).into_iter().filter(|comparison| self.converges(comparison)).collect()
    }

    /// Whether every iteration passes a test that is sought: a `while`'s condition, or an `if` that leaves
    /// the loop. `predicate` also gets the result of the test with which the loop continues.
    fn has_exit_test(&self, predicate: &dyn Fn(&Expr, bool) -> bool) -> bool {
        if let Head::While(condition) = self.head
            && predicate(condition, true)
        {
            return true;
        }
        // It must be the same `if` on all paths, since two could each hold off the other.
        self.body.iter().any(|test| {
            let StatementKind::If { arms, .. } = &test.kind else { return false };
            let (condition, block) = &arms[0];
            let leaves = self.every_path_meets(block, &|_| false) == Some(true);
            leaves
                && predicate(condition, false)
                && self.on_every_path(&|statement| std::ptr::eq(statement, test))
        })
    }

    /// Whether one side is a counter that every iteration moves toward the other, which is fixed.
    fn converges(&self, comparison: &Comparison) -> bool {
        let approaches = |counter, limit, direction| {
            self.local_plus_constant(counter)
                .is_some_and(|(counter, _)| self.is_monotonic(counter, direction))
                && self.is_fixed(limit)
        };
        approaches(comparison.low, comparison.high, 1) || approaches(comparison.high, comparison.low, -1)
    }

    fn local_plus_constant(&self, expr: &Expr) -> Option<(LocalId, i64)> {
        let ExprKind::Binary(operator, operands) = &expr.kind else { return Some((expr.as_local()?, 0)) };
        let [left, right] = &**operands;
        let constant = |expr| constant(self.program, expr);
        match operator {
            Operator::Add => left.as_local().zip(constant(right)).or(right.as_local().zip(constant(left))),
            Operator::Subtract => left.as_local().zip(constant(right)?.checked_neg()),
            _ => None,
        }
    }

    /// Whether every iteration assigns the counter, and every assignment moves it in this direction.
    fn is_monotonic(&self, counter: LocalId, direction: i64) -> bool {
        let is_step = |assignment: Assignment| match assignment {
            Assignment::Value(value) => self
                .local_plus_constant(value)
                .is_some_and(|(local, step)| local == counter && step.signum() == direction),
            Assignment::Increment => direction == 1,
            Assignment::Other => false,
        };
        self.all_assignments(counter, &is_step) && self.always_sets(counter)
    }

    /// Whether no iteration changes it.
    fn is_fixed(&self, limit: &Expr) -> bool {
        let is_unassigned = |local| self.all_assignments(local, &|_| false);
        match &limit.kind {
            &ExprKind::Local { local, .. } => is_unassigned(local),
            ExprKind::Lambda(lambda) => lambda.captures.iter().copied().all(is_unassigned),
            _ if let Some(list) = length_of(self.program, limit).and_then(Expr::as_local) => {
                self.keeps_length(list)
            }
            _ if limit.as_call().is_some_and(|(id, _)| !self.program.signatures[id].effects.is_empty()) => {
                false
            }
            _ => limit.operands().iter().all(|operand| self.is_fixed(operand)),
        }
    }

    /// Replacing a list's item keeps its length.
    fn keeps_length(&self, container: LocalId) -> bool {
        self.is_only_set_to(container, &|value| match self.program.known_call(value) {
            Some((
                KnownItem::SetAt
                | KnownItem::ReplaceItem
                | KnownItem::Opened
                | KnownItem::Restored
                | KnownItem::Vacate,
                [list, ..],
            )) => list.as_local() == Some(container) && matches!(self.program.types[list.ty], Type::List(_)),
            _ => false,
        })
    }

    /// Whether the statement, whenever it is reached, reads a line before it can do anything else.
    fn reads_a_line(&self, statement: &Statement) -> bool {
        match &statement.kind {
            StatementKind::For(loop_) => {
                loop_.sequence.operands().iter().any(|operand| self.always_reads_line(operand))
            }
            StatementKind::Check { setup, .. } if !setup.is_empty() => false,
            _ => statement.exprs().next().is_some_and(|expr| self.always_reads_line(expr)),
        }
    }

    /// On the right of `and`, `or` or `else`, a read might be skipped. So it might after a caught failure.
    fn always_reads_line(&self, expr: &Expr) -> bool {
        if let Some((KnownItem::ReadLine | KnownItem::Ask, _)) = self.program.known_call(expr) {
            return true;
        }
        let is_lazy = matches!(
            expr.kind,
            ExprKind::Binary(Operator::And | Operator::Or, _)
                | ExprKind::Fallback(_)
                | ExprKind::Conditional(_)
        );
        let can_fail = |part: &Expr| matches!(&part.kind, ExprKind::Call(call) if call.on_failure != OnFailure::Impossible);
        for operand in expr.operands() {
            if self.always_reads_line(operand) {
                return true;
            }
            if is_lazy || operand.any(&can_fail) {
                break;
            }
        }
        false
    }

    /// What a condition gives once the input has ended, and every line that is read is empty.
    fn at_end_of_input(&self, condition: &Expr) -> Option<bool> {
        let is_empty_or_zero = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Int(0))
                || self.is_empty_at_end(length_of(self.program, expr).unwrap_or(expr), true)
        };
        match &condition.kind {
            ExprKind::Not(operand) => Some(!self.at_end_of_input(operand)?),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), sides) => {
                let decisive = *operator == Operator::Or;
                sides.iter().any(|side| self.at_end_of_input(side) == Some(decisive)).then_some(decisive)
            }
            ExprKind::Binary(operator, sides) if sides.iter().all(is_empty_or_zero) => {
                Some(matches!(operator, Operator::Equal | Operator::LessEqual | Operator::GreaterEqual))
            }
            _ => matches!(self.program.known_call(condition), Some((KnownItem::AtEof, _))).then_some(true),
        }
    }

    fn is_empty_at_end(&self, text: &Expr, may_be_local: bool) -> bool {
        match &text.kind {
            ExprKind::Text(text) => text.is_empty(),
            &ExprKind::Local { local, .. } => {
                may_be_local
                    && self.is_only_set_to(local, &|value| self.is_empty_at_end(value, false))
                    && self.always_sets(local)
            }
            _ => match self.program.known_call(text) {
                Some((KnownItem::Trim | KnownItem::Lower | KnownItem::Upper, [inner])) => {
                    self.is_empty_at_end(inner, may_be_local)
                }
                Some((KnownItem::ReadLine, _)) => true,
                _ => false,
            },
        }
    }

    fn is_only_set_to(&self, local: LocalId, is_allowed: &dyn Fn(&Expr) -> bool) -> bool {
        self.all_assignments(
            local,
            &|assignment| matches!(assignment, Assignment::Value(value) if is_allowed(value)),
        )
    }

    /// Whether every assignment that an iteration can make to the local is allowed.
    fn all_assignments(&self, local: LocalId, is_allowed: &dyn Fn(Assignment) -> bool) -> bool {
        let is_step_allowed = |loop_: &For| match loop_.sequence {
            _ if loop_.variable != local => true,
            Sequence::Range(_) => is_allowed(Assignment::Increment),
            Sequence::Items(_) => is_allowed(Assignment::Other),
        };
        let mut holds = match self.head {
            Head::While(_) => true,
            Head::For(loop_) => is_step_allowed(loop_),
        };
        hir::for_each_statement(self.body, &mut |statement| {
            if let Some(value) = value_given_to(local, statement) {
                holds &= is_allowed(Assignment::Value(value));
            }
            match &statement.kind {
                StatementKind::Check { value, reason, .. } if *value == Some(local) || *reason == local => {
                    holds &= is_allowed(Assignment::Other);
                }
                StatementKind::For(inner) => holds &= is_step_allowed(inner),
                _ => {}
            }
        });
        holds
    }

    fn always_sets(&self, local: LocalId) -> bool {
        matches!(self.head, Head::For(loop_) if loop_.variable == local)
            || self.on_every_path(&|statement| value_given_to(local, statement).is_some())
    }

    /// Whether every path to the next iteration goes through a statement that is sought.
    fn on_every_path(&self, predicate: &dyn Fn(&Statement) -> bool) -> bool {
        self.every_path_meets(self.body, predicate) == Some(true)
    }

    /// `true` if every path meets a sought statement or leaves the loop, `false` if some path reaches
    /// `continue` first, and `None` if the others only run off the block's end.
    fn every_path_meets(&self, block: &Block, predicate: &dyn Fn(&Statement) -> bool) -> Option<bool> {
        block.iter().find_map(|statement| match &statement.kind {
            _ if predicate(statement) => Some(true),
            StatementKind::Break | StatementKind::Return(_) | StatementKind::Fail(_) => Some(true),
            StatementKind::Discard(expr) => {
                self.program.signatures[expr.as_call()?.0].is(FunctionAttribute::Exits).then_some(true)
            }
            StatementKind::Continue => Some(false),
            // The setup may stop anywhere, and a `fail` in it may be caught.
            StatementKind::Check { setup, .. } if !setup.is_empty() => statement
                .blocks()
                .any(|block| self.every_path_meets(block, &|_| false) == Some(false))
                .then_some(false),
            StatementKind::If { .. } | StatementKind::Check { .. } => {
                let each: Vec<_> =
                    statement.blocks().map(|block| self.every_path_meets(block, predicate)).collect();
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

/// What the statement assigns to the local whenever it runs: a value, or the start of a range.
fn value_given_to(local: LocalId, statement: &Statement) -> Option<&Expr> {
    match &statement.kind {
        StatementKind::Set(target, value) if *target == local => Some(value),
        StatementKind::For(loop_) if loop_.variable == local => match &loop_.sequence {
            Sequence::Range([from, _]) => Some(from),
            Sequence::Items(_) => None,
        },
        _ => None,
    }
}
