//! `while`, `for`, `break` and `continue`. Every `for` becomes a `while` with a step.

use sabline_abi::Code;

use super::body::{Checker, erroneous};
use super::flow::{Fork, Path};
use crate::hir::{self, Block, Callee, Expr, ExprKind, LocalId, Loop, Operator, Statement, StatementKind};
use crate::source::Span;
use crate::syntax::ast::{self, LoopHead};
use crate::types::{Ty, Type};

pub(super) struct LoopExits {
    fork: Fork,
    breaks: Vec<Path>,
    continues: Vec<Path>,
}

/// The pieces of a loop that are checked once for every turn.
struct Turn {
    invariants: Vec<Expr>,
    body: Block,
}

impl Checker<'_> {
    pub(super) fn loop_(
        &mut self,
        head: &LoopHead,
        invariants: &[ast::Expr],
        body: &ast::Block,
        out: &mut Block,
    ) {
        let checked = match head {
            LoopHead::While(condition) => {
                let is_endless = matches!(condition.kind, ast::ExprKind::Bool(true));
                let head = |checker: &mut Self| checker.condition(condition, "while");
                let (condition, Turn { invariants, body }, ()) =
                    self.turns(invariants, body, is_endless, head, |_| ());
                Loop { invariants, condition, body, step: Vec::new(), is_counted: false }
            }
            LoopHead::Range { name, from, to } => self.range(*name, [from, to], invariants, body, out),
            LoopHead::Each { name, items } => self.each(*name, items, invariants, body, out),
        };
        // What the head declares lies outside this span, and so outlives each turn.
        let span = body.statements.first().map_or(body.end, |first| first.span).to(body.end);
        out.push(Statement { kind: StatementKind::Loop(checked), span });
    }

    fn turns<Head, Tail>(
        &mut self,
        invariants: &[ast::Expr],
        body: &ast::Block,
        is_endless: bool,
        head: impl FnOnce(&mut Self) -> Head,
        tail: impl FnOnce(&mut Self) -> Tail,
    ) -> (Head, Turn, Tail) {
        let fork = self.flow.fork();
        self.flow.watch();
        let invariants = self.contracts(invariants);
        let head = head(self);
        self.frame.loops.push(LoopExits { fork, breaks: Vec::new(), continues: Vec::new() });
        let body = self.block(body);
        let LoopExits { breaks: mut exits, mut continues, .. } =
            self.frame.loops.pop().expect("pushed above");
        continues.push(self.flow.rewind(fork));
        self.flow.join(continues);
        let tail = tail(self);

        // The next turn starts from here, so what this one found bound must still be so.
        for read in self.flow.end_watch() {
            let Some(next) = self.flow.lookup(read.name).filter(|_| !self.flow.is_unreachable) else {
                continue;
            };
            if let Some(rival) = [Some(next.local), next.rival]
                .into_iter()
                .flatten()
                .find(|&local| local != read.binding.local)
            {
                self.report_two_types(&read, rival);
            }
        }
        let next_turn = self.flow.rewind(fork);
        if !is_endless {
            exits.push(Some(Vec::new()));
        }
        if exits.iter().any(Option::is_some) {
            exits.push(next_turn);
        }
        self.flow.join(exits);
        (head, Turn { invariants, body }, tail)
    }

    fn range(
        &mut self,
        name: ast::Name,
        ends: [&ast::Expr; 2],
        invariants: &[ast::Expr],
        body: &ast::Block,
        out: &mut Block,
    ) -> Loop {
        let from = self.range_end(ends[0]);
        let counter = self.declare(name, Ty::INT);
        let to = self.range_end(ends[1]);
        out.push(set(counter, from));

        let (_, Turn { invariants, body }, last) =
            self.turns(invariants, body, false, |_| (), |checker| checker.read(name));
        if let Some(last) = last.filter(|last| last.ty != Ty::INT) {
            self.require(Ty::INT, &last, Code::TypeMismatch, &|| {
                "the loop's variable, after each turn,".to_owned()
            });
        }
        let mut assigned = hir::assigned_in(&body);
        let mut is_counted = !assigned.contains(&counter);
        assigned.push(counter);
        let limit = if self.is_steered(&to, &assigned) {
            is_counted = false;
            to
        } else {
            let limit = self.temporary(Ty::INT, to.span);
            out.push(set(limit, to));
            self.read_temporary(limit, name.span)
        };
        let (condition, step) = self.counting(counter, limit, name.span);
        Loop { invariants, condition, body, step: vec![step], is_counted }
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
        out: &mut Block,
    ) -> Loop {
        let mut items = self.value(items, None);
        let span = items.span;
        let is_map = matches!(self.program.types[items.ty], Type::Map(..));
        let item_type = match self.program.types[items.ty] {
            Type::List(item) | Type::Map(item, _) => item,
            _ => self.refuse_iteration(&items),
        };
        let declare = |checker: &mut Self| {
            let item = checker.declare(name, item_type);
            checker.note_secret(item, |checker| checker.secret_origin(&items));
            item
        };
        let (item, Turn { invariants, mut body }, ()) = self.turns(invariants, body, false, declare, |_| ());

        let mut assigned = hir::assigned_in(&body);
        assigned.push(item);
        let is_steered = !is_map && self.is_steered(&items, &assigned);
        let mut item_at = "item_at";
        if is_map {
            items = self.support("keys", vec![items], span);
        } else if is_steered && let Some(map) = self.map_of_keys(&items) {
            // Listing the keys again for each turn would take quadratic time.
            (items, item_at) = (map.clone(), "key_at");
        }

        let (held, position) = (self.temporary(items.ty, span), self.temporary(Ty::INT, span));
        let length = self.support("count", vec![self.read_temporary(held, span)], span);
        let next = self.support(
            item_at,
            vec![self.read_temporary(held, span), self.read_temporary(position, span)],
            span,
        );
        let (condition, step) = self.counting(position, length, span);
        let step = [step].into_iter().chain(is_steered.then(|| set(held, items.clone()))).collect();
        out.extend([set(held, items), set(position, Expr { kind: ExprKind::Int(0), ty: Ty::INT, span })]);
        body.insert(0, set(item, next));
        Loop { invariants, condition, body, step, is_counted: !is_steered }
    }

    fn refuse_iteration(&mut self, items: &Expr) -> Ty {
        if self.program.types.is_secret(items.ty) {
            self.report_branch(items, "for");
        } else if items.ty != Ty::ERROR {
            let message = format!("`for` walks a list or a map's keys, but this is {}", self.a(items.ty));
            let written = self.program.sources.quote(items.span);
            let fix = match items.ty {
                Ty::TEXT => format!(
                    "walk `chars({written})`, `lines({written})`, or for a JSON array `try json_items({written}, \"\")`"
                ),
                Ty::INT => format!("count with `0 to {written}`"),
                _ => "put the values in a list".to_owned(),
            };
            self.error(Code::TypeMismatch, items.span, message).fix(fix);
        }
        Ty::ERROR
    }

    fn map_of_keys<'e>(&self, items: &'e Expr) -> Option<&'e Expr> {
        let ExprKind::Call(call) = &items.kind else { return None };
        matches!(call.callee, Callee::Function(id, _) if self.program.prelude("keys").contains(&id))
            .then(|| &call.args[0])
    }

    /// Whether a `for` evaluates its operand again for each turn.
    fn is_steered(&self, operand: &Expr, assigned: &[LocalId]) -> bool {
        let has_effect = |expr: &Expr| matches!(&expr.kind, ExprKind::Call(hir::Call { callee: Callee::Function(id, _), .. }) if !self.program.signatures[*id].effects.is_empty());
        operand.reads_any(assigned) && !operand.any(&has_effect)
    }

    /// `counter < limit` and `counter += 1`.
    fn counting(&self, counter: LocalId, limit: Expr, span: Span) -> (Expr, Statement) {
        let with_counter = |operator, other, ty| Expr {
            kind: ExprKind::Binary(operator, Box::new([self.read_temporary(counter, span), other])),
            ty,
            span,
        };
        let one = Expr { kind: ExprKind::Int(1), ty: Ty::INT, span };
        (
            with_counter(Operator::Less, limit, Ty::BOOL),
            set(counter, with_counter(Operator::Add, one, Ty::INT)),
        )
    }

    /// `break` or `continue`, unless the program has a variable or a function of that name.
    pub(super) fn loop_exit(&mut self, expr: &ast::Expr) -> Option<StatementKind> {
        let ast::ExprKind::Name(name) = expr.kind else { return None };
        let is_break = self.word(name) == "break";
        if !is_break && self.word(name) != "continue" || self.is_defined(name) {
            return None;
        }
        let Some(exits) = self.frame.loops.last_mut() else {
            let message = format!("`{}` is only for the body of a loop", self.word(name));
            self.error(Code::UnknownVariable, name.span, message).fix("leave a function with `return`");
            return Some(StatementKind::Discard(erroneous(name.span)));
        };
        let paths = if is_break { &mut exits.breaks } else { &mut exits.continues };
        paths.push(self.flow.path_since(exits.fork));
        self.flow.is_unreachable = true;
        Some(if is_break { StatementKind::Break } else { StatementKind::Continue })
    }
}

fn set(local: LocalId, value: Expr) -> Statement {
    Statement { span: value.span, kind: StatementKind::Set(local, value) }
}
