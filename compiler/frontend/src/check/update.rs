//! Checks the updates that are in place: assignments to fields and items, and methods such as `push` and `pop`.

use sabline_abi::Code;

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::call::written;
use super::failure::Handler;
use super::place::{Change, Old};
use crate::attribute::FunctionAttribute;
use crate::hir::{Block, Expr, ExprKind, OnFailure, Operator, Statement};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{RecordKind, Ty};

impl Checker<'_> {
    pub(super) fn update(
        &mut self,
        target: &ast::Expr,
        operator: Option<Operator>,
        value: &ast::Expr,
        out: &mut Block,
    ) {
        if let (ast::ExprKind::Tuple(targets), None) = (&target.kind, operator) {
            return self.assign_each(targets, value, target.span, out);
        }
        let Some(place) = self.place(target, Change::Replace, out) else {
            self.expr(value, Some(Ty::ERROR));
            return;
        };
        let writes = self.updates.written.len();
        self.assignment_target = Some(target.span);
        let value = self.value(value, Some(place.ty).filter(|_| operator.is_none()));
        self.assignment_target = None;
        self.note_stored(&value);
        let span = target.span.to(value.span);
        if self.is_hole(place.ty) {
            self.unifies(place.ty, value.ty);
        }
        let mut old = match operator {
            None => Old::Ignored,
            Some(Operator::Add | Operator::Subtract) => Old::OrEmpty,
            Some(_) => Old::Required,
        };
        // In `state.total += next(state)`, the total is read before `next` can change it.
        let mut earlier = None;
        if operator.is_some() && self.updates.written[writes..].contains(&place.local) {
            self.rewrite(&place, std::mem::replace(&mut old, Old::Ignored), out, |_, old, _| {
                earlier.insert(old).clone()
            });
        }
        let value = self.hold(value, out);
        self.rewrite(&place, old, out, |checker, old, _| match operator {
            Some(operator) => checker.operate(operator, [earlier.unwrap_or(old), value], span),
            None => value,
        });
    }

    /// `(a, b) = value`.
    fn assign_each(&mut self, targets: &[ast::Expr], value: &ast::Expr, span: Span, out: &mut Block) {
        let value = self.value(value, None);
        if self
            .program
            .types
            .args_of(value.ty, RecordKind::Tuple)
            .is_none_or(|items| items.len() != targets.len())
        {
            if value.ty != Ty::ERROR {
                let message = format!(
                    "this needs a tuple of {}, and gets {}",
                    targets.len(),
                    self.describe_type(value.ty)
                );
                self.error(Code::TypeMismatch, span, message).fix("write `(a, b) = (b, a)`");
            }
            return;
        }
        let value = self.hold(value, out);
        for (index, target) in targets.iter().enumerate() {
            let item = self.field_of(value.clone(), index, target.span);
            if let (&ast::ExprKind::Name(name), Some(ty)) = (&target.kind, self.place_type(target)) {
                let item = self.convert(item, ty, "the new value");
                out.push(Statement { kind: self.store(name, ty, item, self.updates.read_count()), span });
            } else if let Some(place) = self.place(target, Change::Replace, out) {
                self.rewrite(&place, Old::Ignored, out, |_, _, _| item);
            }
        }
    }

    /// The update in a statement such as `xs.push(to_int(text)) else continue`, if this call is one.
    pub(super) fn handled_update(&mut self, call: &ast::Expr, handler: Option<&mut Handler>) -> Option<Expr> {
        let mut statements = Vec::new();
        (self.discarded_call == Some(call.span) && self.update_by_method(call, handler, &mut statements))
            .then(|| self.after(statements, Expr::zero(Ty::UNIT, call.span), call.span))
    }

    /// Checks a statement such as `xs.push(x)`. Gives `false`, having checked nothing, if it is no such update.
    pub(super) fn update_by_method(
        &mut self,
        call: &ast::Expr,
        handler: Option<&mut Handler>,
        out: &mut Block,
    ) -> bool {
        let ast::ExprKind::Method(receiver, name, args) = &call.kind else { return false };
        let Some(overloads) = self.place_type(receiver).and_then(|ty| self.functions_for(*name, ty)) else {
            return false;
        };
        let signature = self.program.signatures[overloads[0]].to_arc();
        let is_module = matches!(receiver.kind, ast::ExprKind::Name(module) if self.means_module(module, *name, args.len()));
        if !signature.is(FunctionAttribute::Updates) || is_module {
            return false;
        }
        let Some(mut place) = self.place(receiver, Change::Modify, out) else {
            self.failed_call(args, handler, call.span);
            return true;
        };
        // The other arguments are evaluated first, while the receiver is still whole.
        let stand_in = Argument::Checked(Expr::zero(place.ty, receiver.span));
        let args = [stand_in].into_iter().chain(written(args)).collect();
        let mut checked = self.named_call(&overloads, name.span, args, None, handler, call.span);
        if let ExprKind::Block(statements, value) = checked.kind {
            out.extend(statements);
            checked = *value;
        }
        let ExprKind::Call(hir_call) = &mut checked.kind else {
            self.require(place.ty, &checked, Code::TypeMismatch, &|| "the new value".to_owned());
            return true;
        };
        place.update_can_fail = !matches!(hir_call.on_failure, OnFailure::Impossible);
        for arg in &mut hir_call.args[1..] {
            self.note_stored(arg);
            *arg = self.hold(std::mem::replace(arg, error_expr(call.span)), out);
        }
        let starts_empty =
            matches!(signature.known, Some(KnownItem::Push | KnownItem::Extend | KnownItem::Add));
        self.rewrite(&place, if starts_empty { Old::OrEmpty } else { Old::Required }, out, |_, old, _| {
            checked.operands_mut()[0] = old;
            checked
        });
        true
    }

    /// `place.pop()` takes the item out. A failure comes before anything is changed.
    pub(super) fn pop_from_place(
        &mut self,
        receiver: &ast::Expr,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let mut statements = Vec::new();
        let Some(place) = self.place(receiver, Change::Modify, &mut statements) else {
            return self.failed_call(&[], handler, span);
        };
        self.updates.note_read(place.local, receiver.span);
        let on_failure = self.route_failure(handler, "pop", span);
        let container = self.read_place(&place, on_failure);
        let item = self.call_known(KnownItem::NextItem, vec![container], span).failing(on_failure);
        if item.ty == Ty::ERROR {
            return item;
        }
        let item = self.hold(item, &mut statements);
        self.rewrite(&place, Old::Required, &mut statements, |checker, old, _| {
            checker.call_known(KnownItem::WithoutNext, vec![old], span)
        });
        self.after(statements, item, span)
    }

    /// The item that `pop` gives.
    pub(super) fn next_item(&mut self, container: Expr, handler: Option<&mut Handler>, span: Span) -> Expr {
        let on_failure = self.route_failure(handler, "pop", span);
        self.call_known(KnownItem::NextItem, vec![container], span).failing(on_failure)
    }
}
