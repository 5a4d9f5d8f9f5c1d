//! Which loops evidently end.

use crate::hir::{self, Block, Expr, ExprKind, LocalId, Loop, Operator, StatementKind};

pub fn for_each<'a>(block: &'a Block, visit: &mut dyn FnMut(&'a Loop)) {
    hir::for_each_statement(block, &mut |statement| {
        if let StatementKind::Loop(loop_) = &statement.kind {
            visit(loop_);
        }
    });
}

/// A `for` that its body cannot steer, or a counter that every turn moves toward a fixed limit.
pub fn evidently_ends(loop_: &Loop) -> bool {
    loop_.is_counted || is_bounded_by(loop_, &loop_.condition)
}

fn is_bounded_by(loop_: &Loop, condition: &Expr) -> bool {
    let ExprKind::Binary(operator, operands) = &condition.kind else { return false };
    let [left, right] = &**operands;
    let approaches = |counter: &Expr, limit: &Expr, rises| {
        matches!(counter.kind, ExprKind::Local { local, .. } if moves(loop_, local, rises))
            && !limit.reads_any(&hir::assigned_in(&loop_.body))
    };
    match operator {
        Operator::And => is_bounded_by(loop_, left) || is_bounded_by(loop_, right),
        Operator::Less | Operator::LessEqual => {
            approaches(left, right, true) || approaches(right, left, false)
        }
        Operator::Greater | Operator::GreaterEqual => {
            approaches(left, right, false) || approaches(right, left, true)
        }
        _ => false,
    }
}

/// Whether a step by a constant, made on every turn, is the counter's only assignment.
fn moves(loop_: &Loop, counter: LocalId, rises: bool) -> bool {
    let is_step = |statement: &hir::Statement| {
        let StatementKind::Set(local, Expr { kind: ExprKind::Binary(operator, operands), .. }) =
            &statement.kind
        else {
            return false;
        };
        let (ExprKind::Local { local: read, .. }, ExprKind::Int(1..)) =
            (&operands[0].kind, &operands[1].kind)
        else {
            return false;
        };
        [*local, *read] == [counter; 2] && *operator == if rises { Operator::Add } else { Operator::Subtract }
    };
    let Some(at) = loop_.body.iter().position(is_step) else { return false };
    let mut may_be_skipped = false;
    hir::for_each_statement(&loop_.body[..at], &mut |statement| {
        may_be_skipped |= matches!(statement.kind, StatementKind::Continue)
    });
    !may_be_skipped
        && [&loop_.body[..at], &loop_.body[at + 1..]]
            .iter()
            .all(|others| !hir::assigned_in(others).contains(&counter))
}
