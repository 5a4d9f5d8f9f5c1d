//! Checks `while`, `for`, `break` and `continue`.

use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::flow::{BranchState, Fork};
use crate::diagnostic::Suggestion;
use crate::hir::{self, Block, Expr, For, LocalId, Sequence, StatementKind, While};
use crate::known::KnownItem;
use crate::syntax::ast::{self, LoopHead};
use crate::types::{Ty, Type};

pub(super) struct LoopExits {
    fork: Fork,
    breaks: Vec<BranchState>,
    continues: Vec<BranchState>,
}

/// The parts of a loop that every kind of loop has.
struct Iteration {
    invariants: Vec<Expr>,
    body: Block,
}

impl Checker<'_> {
    pub(super) fn loop_(
        &mut self,
        head: &LoopHead,
        invariants: &[ast::Expr],
        body: &ast::Block,
    ) -> StatementKind {
        let (condition, Iteration { invariants, body }, ()) = match head {
            LoopHead::Range { name, from, to } => {
                return StatementKind::For(Box::new(self.range(*name, [from, to], invariants, body)));
            }
            LoopHead::Each { name, items } => {
                return StatementKind::For(Box::new(self.each(*name, items, invariants, body)));
            }
            LoopHead::While(condition) => {
                let is_endless = matches!(condition.kind, ast::ExprKind::Bool(true));
                let head = |checker: &mut Self| checker.condition(condition, "while");
                self.iterations(invariants, body, is_endless, head, |_| ())
            }
            LoopHead::Error(variables) => {
                self.syntax_error(variables);
                self.iterations(invariants, body, false, |_| error_expr(body.end), |_| ())
            }
        };
        StatementKind::While(Box::new(While {
            condition,
            invariants,
            body,
            step: Vec::new(),
            has_fixed_trip_count: false,
        }))
    }

    /// Checks a loop's body. `head` checks what runs before each iteration, and `tail` what runs after.
    fn iterations<Head, Tail>(
        &mut self,
        invariants: &[ast::Expr],
        body: &ast::Block,
        is_endless: bool,
        head: impl FnOnce(&mut Self) -> Head,
        tail: impl FnOnce(&mut Self) -> Tail,
    ) -> (Head, Iteration, Tail) {
        let fork = self.flow.fork();
        self.flow.track_reads();
        let invariants = self.contracts(invariants);
        let head = head(self);
        self.frame.loops.push(LoopExits { fork, breaks: Vec::new(), continues: Vec::new() });
        let body = self.block(body);
        let LoopExits { breaks: mut exits, mut continues, .. } =
            self.frame.loops.pop().expect("pushed above");
        continues.push(self.flow.rewind(fork));
        self.flow.join(continues);
        let tail = tail(self);

        // The next iteration starts from here, so each name that this one read must still have its type.
        for read in self.flow.take_reads() {
            let Some(next) = self.flow.lookup(read.name).filter(|_| !self.flow.is_unreachable) else {
                continue;
            };
            if let Some(conflicting) = [Some(next.local), next.conflicting]
                .into_iter()
                .flatten()
                .find(|&local| local != read.binding.local)
            {
                self.report_two_types(&read, conflicting);
            }
        }
        let next_iteration = self.flow.rewind(fork);
        if !is_endless {
            exits.push(Some(Vec::new()));
        }
        if exits.iter().any(Option::is_some) {
            exits.push(next_iteration);
        }
        self.flow.join(exits);
        (head, Iteration { invariants, body }, tail)
    }

    fn range(
        &mut self,
        name: ast::Name,
        ends: [&ast::Expr; 2],
        invariants: &[ast::Expr],
        body: &ast::Block,
    ) -> For {
        let from = self.range_end(ends[0]);
        let variable = self.declare(name, Ty::INT);
        let to = self.range_end(ends[1]);
        let (_, Iteration { invariants, body }, last) =
            self.iterations(invariants, body, false, |_| (), |checker| checker.read(name));
        let what = || "the loop's variable, after each iteration,".to_owned();
        if let Some(last) = last
            && let Some(error) = self.require(Ty::INT, &last, Code::TypeMismatch, &what)
        {
            error.drop_edits();
        }
        let (reevaluates_operand, body_sets_variable) = self.body_dependencies(&to, variable, &body);
        let sequence = Sequence::Range([from, to]);
        For {
            variable,
            variable_span: name.span,
            sequence,
            reevaluates_operand,
            body_sets_variable,
            invariants,
            body,
        }
    }

    fn range_end(&mut self, end: &ast::Expr) -> Expr {
        let end = self.value(end, None);
        if self.program.types.is_secret(end.ty) {
            self.report_branch(&end, "for");
        } else {
            self.require(Ty::INT, &end, Code::TypeMismatch, &|| "each end of a range".to_owned());
        }
        end
    }

    fn each(
        &mut self,
        name: ast::Name,
        items: &ast::Expr,
        invariants: &[ast::Expr],
        body: &ast::Block,
    ) -> For {
        let mut items = self.value(items, None);
        let item_type = match self.program.types[items.ty] {
            Type::List(item) | Type::Map(item, _) => item,
            _ => self.report_iteration(&items),
        };
        let declare = |checker: &mut Self| {
            let item = checker.declare(name, item_type);
            checker.note_secret(item, |checker| checker.secret_origin(&items));
            item
        };
        let (variable, Iteration { invariants, body }, ()) =
            self.iterations(invariants, body, false, declare, |_| ());

        let (mut reevaluates_operand, body_sets_variable) = self.body_dependencies(&items, variable, &body);
        // `for key in map` goes through the keys that the map has at the start.
        if let Type::Map(..) = self.program.types[items.ty] {
            let span = items.span;
            (items, reevaluates_operand) = (self.call_known(KnownItem::Keys, vec![items], span), false);
        }
        let sequence = Sequence::Items(items);
        For {
            variable,
            variable_span: name.span,
            sequence,
            reevaluates_operand,
            body_sets_variable,
            invariants,
            body,
        }
    }

    fn report_iteration(&mut self, items: &Expr) -> Ty {
        if self.program.types.is_secret(items.ty) {
            self.report_branch(items, "for");
        } else if items.ty != Ty::ERROR {
            let message =
                format!("`for` walks a list or a map's keys, but this is {}", self.describe_type(items.ty));
            let span = self.written_span(items);
            let written = self.program.sources.quote(span);
            let fix: Suggestion = match items.ty {
                Ty::TEXT => format!(
                    "walk `chars({written})`, `lines({written})`, or for a JSON array `try json_items({written}, \"\")`"
                ).into(),
                Ty::INT => Suggestion::new(format!("count with `0 to {written}`")).insert_before(span, "0 to "),
                _ => "put the values in a list".into(),
            };
            self.error(Code::TypeMismatch, items.span, message).fix(fix);
        }
        Ty::ERROR
    }

    /// Gives [`For::reevaluates_operand`] and [`For::body_sets_variable`]. An operand with effects is
    /// evaluated only once.
    fn body_dependencies(&self, operand: &Expr, variable: LocalId, body: &Block) -> (bool, bool) {
        let mut assigned = hir::assigned_in(body);
        let body_sets_variable = assigned.contains(&variable);
        assigned.push(variable);
        let has_effect = |expr: &Expr| {
            expr.as_call().is_some_and(|(id, _)| !self.program.signatures[id].effects.is_empty())
        };
        (operand.reads_any(&assigned) && !operand.any(&has_effect), body_sets_variable)
    }

    /// `break` or `continue`, unless the program has a variable or a function of that name.
    pub(super) fn loop_exit(&mut self, expr: &ast::Expr) -> Option<StatementKind> {
        let ast::ExprKind::Name(name) = expr.kind else { return None };
        let is_break = self.spelling(name) == "break";
        if !is_break && self.spelling(name) != "continue" || self.is_defined(name) {
            return None;
        }
        let Some(exits) = self.frame.loops.last_mut() else {
            let message = format!("`{}` is only for the body of a loop", self.spelling(name));
            self.error(Code::UnknownVariable, name.span, message).fix("leave a function with `return`");
            return Some(StatementKind::Discard(error_expr(name.span)));
        };
        let paths = if is_break { &mut exits.breaks } else { &mut exits.continues };
        paths.push(self.flow.path_since(exits.fork));
        self.flow.is_unreachable = true;
        Some(if is_break { StatementKind::Break } else { StatementKind::Continue })
    }
}
