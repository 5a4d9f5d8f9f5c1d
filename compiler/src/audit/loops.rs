//! Which loops evidently end.

use crate::attribute::Mark;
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

/// `low < high`, or `low <= high`.
pub struct Gap<'e> {
    pub low: &'e Expr,
    pub high: &'e Expr,
    pub is_inclusive: bool,
}

/// The comparisons that all hold when the condition has this truth.
pub fn comparisons(condition: &Expr, truth: bool) -> Vec<Gap<'_>> {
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
        Gap { low, high, is_inclusive }
    } else {
        Gap { low: high, high: low, is_inclusive: !is_inclusive }
    }]
}

/// Those of the condition that every turn narrows: one side is a counter, and the other is fixed.
pub fn gaps<'e>(program: &Program, loop_: &'e Loop) -> Vec<Gap<'e>> {
    let turn = Turn { program, loop_ };
    comparisons(&loop_.condition, true).into_iter().filter(|gap| turn.narrows(gap)).collect()
}

/// A `for` that its body cannot steer, a counter that every turn moves toward a fixed limit, or a
/// loop that reads a line on every turn and stops at the end of the input.
pub fn evidently_ends(program: &Program, loop_: &Loop) -> bool {
    let turn = Turn { program, loop_ };
    loop_.is_counted
        || turn.is_left_when(&|condition, stays| {
            comparisons(condition, stays).iter().any(|gap| turn.narrows(gap))
        })
        || turn.always(&|statement| statement.exprs().next().is_some_and(|expr| turn.surely_reads(expr)))
            && turn.is_left_when(&|condition, stays| turn.at_end_of_input(condition) == Some(!stays))
}

pub fn constant(program: &Program, expr: &Expr) -> Option<i64> {
    match &expr.kind {
        &ExprKind::Int(number) => Some(number),
        ExprKind::Negate(operand) => constant(program, operand)?.checked_neg(),
        ExprKind::Call(Call { callee: Callee::Function(id, _), .. })
            if program.signatures[*id].is_constant =>
        {
            let Definition::Checked(body) = &program.definitions[*id] else { return None };
            let value = body.code.block.first()?.exprs().next()?;
            if value.any(&|part| matches!(part.kind, ExprKind::Call(_))) {
                None
            } else {
                constant(program, value)
            }
        }
        _ => None,
    }
}

/// What the expression is the length of.
pub fn length_of<'e>(program: &Program, expr: &'e Expr) -> Option<&'e Expr> {
    call_of(program, &["length", "count"], expr)?.first()
}

fn call_of<'e>(program: &Program, builtins: &[&str], expr: &'e Expr) -> Option<&'e [Expr]> {
    let ExprKind::Call(Call { callee: Callee::Function(id, _), args, .. }) = &expr.kind else { return None };
    builtins.iter().any(|builtin| program.prelude(builtin).contains(id)).then_some(args)
}

fn local(expr: &Expr) -> Option<LocalId> {
    if let ExprKind::Local { local, .. } = expr.kind { Some(local) } else { None }
}

struct Turn<'a> {
    program: &'a Program,
    loop_: &'a Loop,
}

impl Turn<'_> {
    /// Whether every turn passes a test that is sought: the loop's condition, or an `if` that leaves it.
    /// Each comes with the truth that keeps the loop going.
    fn is_left_when(&self, is_sought: &dyn Fn(&Expr, bool) -> bool) -> bool {
        let leaves = |statement: &Statement| {
            matches!(&statement.kind, StatementKind::If { arms, .. }
                if self.passes(&arms[0].1, &|_| false) == Some(true) && is_sought(&arms[0].0, false))
        };
        // One `if` for all paths, since two could each hold off the other.
        is_sought(&self.loop_.condition, true)
            || self
                .loop_
                .body
                .iter()
                .any(|test| leaves(test) && self.always(&|statement| std::ptr::eq(statement, test)))
    }

    fn narrows(&self, gap: &Gap) -> bool {
        let approaches = |counter, limit, direction| {
            self.offset(counter).is_some_and(|(counter, _)| self.moves(counter, direction))
                && self.is_fixed(limit)
        };
        approaches(gap.low, gap.high, 1) || approaches(gap.high, gap.low, -1)
    }

    /// A local and the constant that is added to it.
    fn offset(&self, expr: &Expr) -> Option<(LocalId, i64)> {
        let ExprKind::Binary(operator, operands) = &expr.kind else { return Some((local(expr)?, 0)) };
        let [left, right] = &**operands;
        let constant = |expr| constant(self.program, expr);
        match operator {
            Operator::Add => local(left).zip(constant(right)).or(local(right).zip(constant(left))),
            Operator::Subtract => local(left).zip(constant(right)?.checked_neg()),
            _ => None,
        }
    }

    /// Whether every assignment moves the counter that way, and every turn makes one.
    fn moves(&self, counter: LocalId, direction: i64) -> bool {
        let is_step = |value: &Expr| {
            self.offset(value).is_some_and(|(local, step)| local == counter && step.signum() == direction)
        };
        self.is_only_set_to(counter, &is_step) && self.always_sets(counter)
    }

    /// Whether no turn changes it.
    fn is_fixed(&self, limit: &Expr) -> bool {
        match &limit.kind {
            &ExprKind::Local { local, .. } => self.is_only_set_to(local, &|_| false),
            _ if let Some(list) = length_of(self.program, limit).and_then(local) => self.keeps_length(list),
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

    /// Replacing a list's item, or the value at the key that a `for` has come to, keeps the length.
    fn keeps_length(&self, held: LocalId) -> bool {
        // The step of a `for` copies its operand again.
        let operand = self.loop_.step.iter().find_map(|statement| match &statement.kind {
            StatementKind::Set(set, operand) if *set == held => local(operand),
            _ => None,
        });
        let is_key = |value: &Expr| {
            call_of(self.program, &["key_at"], value).is_some_and(|args| local(&args[0]) == Some(held))
        };
        let is_current_key = |key: &Expr| {
            local(key).is_some_and(|key| {
                matches!(self.loop_.body.first(), Some(Statement { kind: StatementKind::Set(set, _), .. }) if *set == key)
                    && self.is_only_set_to(key, &is_key)
            })
        };
        let container = operand.unwrap_or(held);
        self.is_only_set_to(container, &|value| {
            let puts = call_of(self.program, &["put"], value).filter(|args| is_current_key(&args[1]));
            call_of(self.program, &["set_at"], value)
                .or(puts)
                .is_some_and(|args| local(&args[0]) == Some(container))
        })
    }

    /// On the right of `and`, `or` or `else`, a read might be skipped. So it might after a caught failure.
    fn surely_reads(&self, expr: &Expr) -> bool {
        let is_lazy = matches!(
            expr.kind,
            ExprKind::Binary(Operator::And | Operator::Or, _) | ExprKind::Fallback(_) | ExprKind::Choose(_)
        );
        let may_fail = |operand: &Expr| {
            operand.any(&|part| matches!(&part.kind, ExprKind::Call(call) if call.on_failure != hir::OnFailure::Impossible))
        };
        let operands = if is_lazy { &expr.operands()[..1] } else { expr.operands() };
        let reached = operands.iter().position(may_fail).map_or(operands, |first| &operands[..=first]);
        call_of(self.program, &["read_line", "ask"], expr).is_some()
            || reached.iter().any(|operand| self.surely_reads(operand))
    }

    /// What a condition gives once the input has ended, and every line that is read is empty.
    fn at_end_of_input(&self, condition: &Expr) -> Option<bool> {
        let is_nothing = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Int(0))
                || self.is_empty_at_end(length_of(self.program, expr).unwrap_or(expr), true)
        };
        match &condition.kind {
            ExprKind::Not(operand) => Some(!self.at_end_of_input(operand)?),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), sides) => {
                let settles = *operator == Operator::Or;
                sides.iter().any(|side| self.at_end_of_input(side) == Some(settles)).then_some(settles)
            }
            ExprKind::Binary(operator, sides) if sides.iter().all(is_nothing) => {
                Some(matches!(operator, Operator::Equal | Operator::LessEqual | Operator::GreaterEqual))
            }
            _ => call_of(self.program, &["at_eof"], condition).map(|_| true),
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
            _ if let Some(args) = call_of(self.program, &["trim", "lower", "upper"], text) => {
                self.is_empty_at_end(&args[0], may_be_local)
            }
            _ => call_of(self.program, &["read_line"], text).is_some(),
        }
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

    fn always_sets(&self, local: LocalId) -> bool {
        self.always(&|statement| matches!(statement.kind, StatementKind::Set(set, _) if set == local))
    }

    /// Whether every path to the next turn goes through such a statement.
    fn always(&self, is_sought: &dyn Fn(&Statement) -> bool) -> bool {
        [&self.loop_.step, &self.loop_.body].iter().any(|block| self.passes(block, is_sought) == Some(true))
    }

    /// `true` if every path meets one or leaves the loop, `false` if some path reaches `continue` first,
    /// and `None` if the others only run off the block's end.
    fn passes(&self, block: &Block, is_sought: &dyn Fn(&Statement) -> bool) -> Option<bool> {
        block.iter().find_map(|statement| match &statement.kind {
            _ if is_sought(statement) => Some(true),
            StatementKind::Break | StatementKind::Return(_) | StatementKind::Fail(_) => Some(true),
            StatementKind::Discard(Expr {
                kind: ExprKind::Call(Call { callee: Callee::Function(id, _), .. }),
                ..
            }) => self.program.signatures[*id].is(Mark::Exits).then_some(true),
            StatementKind::Continue => Some(false),
            StatementKind::If { .. } | StatementKind::Check { .. } => {
                let each: Vec<_> = statement.blocks().map(|block| self.passes(block, is_sought)).collect();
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
