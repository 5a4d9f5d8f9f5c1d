//! Turns `inout` into values. Such a function returns the new values of those parameters with its result or the reason
//! for its failure (see [`Signature::outcome`]), and its caller stores them before it looks at the rest.
//!
//! [`Signature::outcome`]: crate::signature::Signature::outcome

use sabline_abi::Code;

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::coerce::none;
use super::loop_operand::may_overlap;
use super::place::{Change, Old, Place};
use crate::hir::{
    Block, Call, Callable, Callee, Expr, ExprKind, LocalId, OnFailure, Statement, StatementKind,
};
use crate::known::KnownItem;
use crate::program::Program;
use crate::signature::Param;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{PRESENT, Ty};

pub(super) fn outcome_type(
    program: &mut Program,
    params: &[Param],
    result: Ty,
    can_fail: bool,
) -> Option<Ty> {
    let mut parts: Vec<_> = params.iter().filter(|param| param.is_inout).map(|param| param.ty).collect();
    if parts.is_empty() {
        return None;
    }
    parts.extend((result != Ty::UNIT).then_some(result));
    parts.extend(can_fail.then(|| program.types.optional(Ty::TEXT)));
    Some(program.tuple(&parts))
}

impl Checker<'_> {
    /// Gives the statements that evaluate the place's keys, with a stand-in that [`Checker::inout_call`] replaces.
    pub(super) fn inout_argument(
        &mut self,
        arg: Argument,
        index: usize,
        places: &mut Vec<(usize, Place)>,
    ) -> Expr {
        let written = match arg {
            Argument::Written(ast::Expr { kind: ast::ExprKind::Inout(place), .. }) => place,
            Argument::Written(place) => place,
            Argument::Checked(value) => {
                self.error(
                    Code::BadAssignment,
                    value.span,
                    "an `inout` argument is a variable, or a part of one",
                )
                .fix("put the value in a variable first");
                return error_expr(value.span);
            }
        };
        let mut keys = Vec::new();
        let Some(place) = self.place(written, Change::Modify, &mut keys) else {
            return error_expr(written.span);
        };
        self.updates.note_read(place.local, written.span);
        if let Some((_, other)) = places
            .iter()
            .find(|(_, other)| other.local == place.local && may_overlap(&other.path, &place.path))
        {
            self.error(Code::BadAssignment, written.span, "two `inout` arguments may be the same value")
                .label(other.span, "the other")
                .fix("pass a copy as one of them, or pass the whole and two positions");
        }
        let stand_in = Expr::zero(place.ty, written.span);
        places.push((index, place));
        Expr::after(keys, stand_in, written.span)
    }

    /// Takes each value out of its place, calls, and puts the new values back.
    pub(super) fn inout_call(
        &mut self,
        mut call: Call,
        mut places: Vec<(usize, Place)>,
        mut out: Block,
        span: Span,
    ) -> Expr {
        let Callee::Function(id, type_args) = &call.callee else { return error_expr(span) };
        let callee = self.program.signatures[*id].to_arc();
        let ty = self.program.types.substitute(callee.returned(), type_args);
        if ty == Ty::ERROR || call.args.iter().any(|arg| arg.ty == Ty::ERROR) {
            return error_expr(span);
        }
        places.sort_by_key(|&(index, _)| index);
        for (index, place) in &places {
            let arg = &mut call.args[*index];
            if place.path.is_empty() {
                *arg = self.read_place(place, OnFailure::Impossible);
            } else {
                self.rewrite(place, Old::Required, &mut out, |_, old, _| {
                    Expr::zero(std::mem::replace(arg, old).ty, span)
                });
            }
        }
        let on_failure = std::mem::replace(&mut call.on_failure, OnFailure::Impossible);
        let outcome = self.hold(Expr { kind: ExprKind::Call(call), ty, span }, &mut out);
        for (position, (_, place)) in places.iter().enumerate() {
            let value = self.field_of(outcome.clone(), position, span);
            self.rewrite(place, Old::Ignored, &mut out, |_, _, _| value);
        }
        let has_result = callee.result != Ty::UNIT;
        if callee.can_fail {
            let reason = self.field_of(outcome.clone(), places.len() + usize::from(has_result), span);
            let (has_failed, reason) =
                (self.is_variant(reason.clone(), PRESENT), self.field_of(reason, PRESENT, span));
            let raise = self.call_known(KnownItem::Raise, vec![reason], span).failing(on_failure);
            out.push(Statement::if_(has_failed, vec![Statement::discard(raise)], Vec::new(), span));
        }
        let result =
            if has_result { self.field_of(outcome, places.len(), span) } else { Expr::zero(Ty::UNIT, span) };
        self.after(out, result, span)
    }

    /// Rewrites the body of a function that has `inout` parameters, so that every way out returns its outcome.
    pub(super) fn return_outcome(&mut self, callable: &mut Callable) {
        let Some(outcome) = self.signature.outcome.filter(|&ty| ty != Ty::ERROR) else { return };
        let params = callable.params.iter().zip(&self.signature.params).filter(|(_, param)| param.is_inout);
        let (params, end): (Vec<_>, _) = (params.map(|(&local, _)| local).collect(), callable.end);
        let has_result = callable.result != Ty::UNIT;
        if !has_result {
            callable.block.push(Statement { kind: StatementKind::Return(None), span: end });
        }
        self.rewrite_returns(&mut callable.block, &params);
        if self.signature.can_fail {
            let reason = self.temporary(Ty::TEXT, end);
            let result = has_result.then(|| Expr::zero(callable.result, end));
            let failed = self.outcome(&params, result, Some(self.read_temporary(reason, end)), end);
            let on_fail = vec![Statement { kind: StatementKind::Return(Some(failed)), span: end }];
            let (setup, call) = (std::mem::take(&mut callable.block), Expr::zero(Ty::UNIT, end));
            let span = setup.first().map_or(end, |first| first.span).to(end);
            let kind = StatementKind::Check {
                setup,
                catches_try: true,
                call,
                value: None,
                on_ok: Vec::new(),
                reason,
                on_fail,
            };
            callable.block = vec![Statement { kind, span }];
        }

        // `ensures` is about the declared result and the new values, and holds only if there is a result.
        let whole = self.temporary(outcome, end);
        for contract in callable.ensures.iter_mut().filter(|contract| contract.ty == Ty::BOOL) {
            let (span, read) = (contract.span, self.read_temporary(whole, contract.span));
            let seen: Vec<_> = params.iter().copied().chain(callable.result_local).collect();
            let mut parts: Vec<_> =
                (0..seen.len()).map(|index| self.field_of(read.clone(), index, span)).collect();
            parts.push(contract.clone());
            let mut holds = Expr { kind: ExprKind::Bind(seen, parts), ty: Ty::BOOL, span };
            if self.signature.can_fail {
                let reason = self.field_of(read, params.len() + usize::from(has_result), span);
                holds = Expr::choose(self.is_variant(reason, PRESENT), Expr::bool(true, span), holds, span);
            }
            *contract = holds;
        }
        (callable.result, callable.result_local) = (outcome, Some(whole));
    }

    fn rewrite_returns(&mut self, block: &mut Block, params: &[LocalId]) {
        for mut statement in std::mem::take(block) {
            let span = statement.span;
            if let StatementKind::Return(value) = &mut statement.kind {
                let result = match value.take() {
                    Some(nothing) if nothing.ty == Ty::UNIT => {
                        block.push(Statement { kind: StatementKind::Discard(nothing), span });
                        None
                    }
                    result => result,
                };
                *value = Some(self.outcome(params, result, None, span));
            }
            statement.blocks_mut().into_iter().for_each(|inner| self.rewrite_returns(inner, params));
            block.push(statement);
        }
    }

    fn outcome(
        &mut self,
        params: &[LocalId],
        result: Option<Expr>,
        reason: Option<Expr>,
        span: Span,
    ) -> Expr {
        let mut parts: Vec<_> =
            params.iter().map(|&param| self.read_temporary(param, span)).chain(result).collect();
        if self.signature.can_fail {
            let optional = self.program.types.optional(Ty::TEXT);
            parts.push(reason.map_or_else(|| none(optional, span), |reason| self.coerce(reason, optional)));
        }
        self.tuple_of(parts, span)
    }
}
