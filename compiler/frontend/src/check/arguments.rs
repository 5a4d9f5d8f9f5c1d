//! Matches a call's arguments to a signature: chooses the overload, infers the type arguments, and
//! decides what happens to secrets.

use std::sync::Arc;

use sabline_abi::Code;
use strum::VariantArray;

use super::body::{Checker, error_expr};
use super::expression::needs_context;
use super::failure::Handler;
use super::suggest;
use crate::attribute::{FunctionAttribute, ParamAttribute};
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::program::Program;
use crate::signature::Signature;
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::{Bound, Rounding, Ty, Type};

pub(super) enum Argument<'a> {
    Written(&'a ast::Expr),
    Checked(Expr),
}

/// Arguments are checked in these rounds, so that those with a type of their own tell the others theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Round {
    Typed,
    EmptyLiteral,
    Arrow,
}

impl Argument<'_> {
    fn round(&self) -> Round {
        match self {
            Argument::Written(ast::Expr { kind: ast::ExprKind::Arrow(..), .. }) => Round::Arrow,
            Argument::Written(expr) if needs_context(expr) => Round::EmptyLiteral,
            _ => Round::Typed,
        }
    }
}

/// A call whose arguments are being matched.
struct PendingCall {
    id: FunctionId,
    callee: Arc<Signature>,
    /// An inference variable for each of the callee's type variables.
    variables: Vec<Ty>,
    /// Whether an argument is a secret, so that the call runs only when its result is declassified.
    is_deferred: bool,
    has_error: bool,
}

impl Checker<'_> {
    pub(super) fn check_call(
        &mut self,
        overloads: &[FunctionId],
        mut args: Vec<Argument>,
        expected: Option<Ty>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let Some(id) = self.choose_overload(overloads, &mut args, span) else {
            for arg in args {
                self.check_argument(arg, Some(Ty::ERROR));
            }
            self.require_effects_of(overloads[0], span);
            self.find_handler(handler);
            return error_expr(span);
        };
        let callee = self.program.signatures[id].to_arc();
        let before_call = self.inference.snapshot();
        let variables =
            callee.variables.iter().map(|_| self.inference.fresh(&mut self.program.types)).collect();
        let mut call =
            PendingCall { id, callee: callee.clone(), variables, is_deferred: false, has_error: false };
        let args = self.arguments(&mut call, args, expected);

        self.require_effects_of(id, span);
        let mut on_failure = OnFailure::Impossible;
        if callee.can_fail {
            let name = self.program.name_of(id).to_owned();
            on_failure = self.route_failure(handler, &name, span);
        }
        let type_args = self.type_arguments(&call, &args, span);
        // No type mentions the call's variables any more.
        self.inference.roll_back(before_call);

        let ty = self.program.types.substitute(callee.result, &type_args);
        let make = |_: &mut Self, args| Expr {
            kind: ExprKind::Call(Call { callee: Callee::Function(id, type_args), args, on_failure }),
            ty,
            span,
        };
        if call.is_deferred { self.defer(args, span, make) } else { make(self, args) }
    }

    fn arguments(&mut self, call: &mut PendingCall, args: Vec<Argument>, expected: Option<Ty>) -> Vec<Expr> {
        let mut pending: Vec<_> =
            args.into_iter().enumerate().map(|(index, arg)| (arg.round(), index, arg)).collect();
        pending.sort_by_key(|&(round, ..)| round);
        let mut checked = Vec::with_capacity(pending.len());
        for (round, index, arg) in pending {
            if round == Round::EmptyLiteral {
                self.infer_from_result(call, expected);
            }
            checked.push((index, self.argument(call, index, arg)));
        }
        self.infer_from_result(call, expected);
        checked.sort_by_key(|&(index, _)| index);
        checked.into_iter().map(|(_, arg)| arg).collect()
    }

    fn check_argument(&mut self, arg: Argument, expected: Option<Ty>) -> Expr {
        match arg {
            Argument::Written(expr) => self.value(expr, expected),
            Argument::Checked(expr) => expr,
        }
    }

    /// By the number of arguments, then by the type of the first.
    fn choose_overload(
        &mut self,
        overloads: &[FunctionId],
        args: &mut [Argument],
        span: Span,
    ) -> Option<FunctionId> {
        let signatures = &self.program.signatures;
        let overloads = match overloads.iter().find(|&&id| signatures[id].is(FunctionAttribute::Dispatch)) {
            Some(dispatcher) => std::slice::from_ref(dispatcher),
            None => overloads,
        };
        let mut candidates = overloads.to_vec();
        candidates.retain(|&id| signatures[id].params.len() == args.len());
        let first = match (&candidates[..], args.first_mut()) {
            ([], _) => {
                self.report_arity(overloads, args.len(), span);
                return None;
            }
            ([only], _) | ([only, ..], None) => return Some(*only),
            (_, Some(first)) => first,
        };
        if let Argument::Written(expr) = first {
            *first = Argument::Checked(self.value(expr, None));
        }
        let Argument::Checked(first) = first else { return None };
        if first.ty == Ty::ERROR {
            return None;
        }
        let ty = if self.is_user() { self.program.types.without_secret(first.ty) } else { first.ty };
        let Program { signatures, types, .. } = self.program;
        if let Some(&(id, _)) =
            self.state.overloads.select(signatures, types, &candidates, &[ty], &self.signature.bounds)
        {
            return Some(id);
        }
        let advice = suggest::first_argument(signatures[overloads[0]].known, &types[first.ty]);
        let name = self.program.name_of(overloads[0]);
        let message = format!("`{name}` does not work on {}", self.describe_type(first.ty));
        let fixes = self.advice_or_signatures(advice, overloads);
        self.error(Code::TypeMismatch, first.span, message).fixes(fixes);
        None
    }

    fn report_arity(&mut self, overloads: &[FunctionId], given: usize, span: Span) {
        let (name, signature) = (self.program.name_of(overloads[0]), &self.program.signatures[overloads[0]]);
        let message = format!("`{name}` takes {} argument(s), not {given}", signature.params.len());
        let fixes = self.advice_or_signatures(suggest::arity(signature.known, given), overloads);
        let declared = self.user_span(signature.span);
        self.error(Code::Arity, span, message).label_if(declared, "declared here").fixes(fixes);
    }

    fn advice_or_signatures(&self, advice: Option<&str>, overloads: &[FunctionId]) -> Vec<String> {
        match advice {
            Some(advice) => vec![advice.to_owned()],
            None => overloads.iter().map(|&id| format!("call `{}`", self.program.synopsis(id))).collect(),
        }
    }

    /// The expected type is only a hint. If the result cannot have it, the call's context reports that.
    fn infer_from_result(&mut self, call: &PendingCall, expected: Option<Ty>) {
        if let Some(expected) = expected
            && !call.variables.is_empty()
        {
            let result = self.program.types.substitute(call.callee.result, &call.variables);
            self.inference.unify(&self.program.types, result, expected);
        }
    }

    /// A type, if the arguments so far determine it. After an error, no more are reported for want of one.
    fn known_so_far(&mut self, call: &PendingCall, ty: Ty) -> Option<Ty> {
        self.inference.fully_resolved(&mut self.program.types, ty).or(call.has_error.then_some(Ty::ERROR))
    }

    fn argument(&mut self, call: &mut PendingCall, index: usize, arg: Argument) -> Expr {
        let declared = call.callee.params[index].ty;
        let param = self.program.types.substitute(declared, &call.variables);
        let mut value = match (arg, &self.program.types[param]) {
            (
                Argument::Written(ast::Expr { kind: ast::ExprKind::Arrow(names, body), span }),
                &Type::Function(ref params, result),
            ) => {
                let params: Option<Vec<_>> =
                    params.clone().iter().map(|&param| self.known_so_far(call, param)).collect();
                let result = self.known_so_far(call, result);
                self.arrow(names, body, params.map(|params| (params, result)), *span)
            }
            (arg, _) => {
                let expected = self.known_so_far(call, param);
                self.check_argument(arg, expected)
            }
        };
        if self.signature.origin != Origin::Prelude {
            value = self.literal_argument(call, index, value);
        }
        let actual = self.check_secret_argument(call, index, &value);
        call.has_error |= actual == Ty::ERROR;
        if !self.inference.unify(&self.program.types, param, actual) {
            self.report_argument(call, index, &value);
        }
        value
    }

    /// Currencies, rounding modes and reasons are written in the call.
    fn literal_argument(&mut self, call: &PendingCall, index: usize, value: Expr) -> Expr {
        let (param, span) = (call.callee.params[index].ty, value.span);
        let text = if let ExprKind::Text(text) = &value.kind { Some(&**text) } else { None };
        if value.ty == Ty::ERROR {
            return value;
        }
        if matches!(self.program.types[param], Type::Param(variable, _) if call.callee.bounds[variable] == Bound::Currency)
        {
            return Expr { kind: ExprKind::Zero, ty: self.type_resolver().currency(text, span), span };
        }
        if param == Ty::ROUNDING {
            if let Some(mode) = text.and_then(|text| text.parse::<Rounding>().ok()) {
                return Expr { kind: ExprKind::Int(mode as i64), ty: Ty::ROUNDING, span };
            }
            let modes: Vec<&str> = Rounding::VARIANTS.iter().map(Into::into).collect();
            let error = self.error(
                Code::BadRounding,
                span,
                "the rounding must be one of the three modes, written in the call",
            );
            error.fix(format!("write \"{}\"", modes.join("\", \"")));
            return error_expr(span);
        }
        if call.callee.parameter_for(ParamAttribute::Reason) == Some(index)
            && text.is_none_or(|text| text.trim().is_empty())
        {
            let error = self.error(
                Code::BadDeclassification,
                span,
                "the reason must be a text written in the call, and not blank",
            );
            error.fix("say why this may be seen; the audit shows it");
            return error_expr(span);
        }
        value
    }

    /// The type that the callee sees. A secret that a builtin does not take is an error, or defers the call.
    fn check_secret_argument(&mut self, call: &mut PendingCall, index: usize, value: &Expr) -> Ty {
        let (types, callee) = (&self.program.types, &call.callee);
        let takes_secret = types.is_secret(callee.params[index].ty);
        if !callee.is_builtin()
            || takes_secret
            || self.signature.origin == Origin::Prelude
            || !types.carries_secret(value.ty)
        {
            return value.ty;
        }
        let is_secret = types.is_secret(value.ty);
        if callee.is(FunctionAttribute::Structural) && (index > 0 || !is_secret) {
            return value.ty;
        }
        if callee.can_fail || !callee.effects.is_empty() {
            let name = self.program.name_of(call.id);
            let why = if callee.effects.is_empty() {
                format!("`{name}` can fail with a reason that would show it")
            } else {
                format!("`{name}` performs {}", callee.effects)
            };
            self.report_leak(value, &format!("argument {} of `{name}`", index + 1), &why);
            return Ty::ERROR;
        }
        if callee.is(FunctionAttribute::NotDeferred) {
            return value.ty;
        }
        call.is_deferred = true;
        types.without_secret(value.ty)
    }

    fn report_argument(&mut self, call: &mut PendingCall, index: usize, value: &Expr) {
        call.has_error = true;
        let (callee, types) = (&call.callee, &mut self.program.types);
        // The message shows a variable that is still unknown under the callee's name for it.
        let mut shown = Vec::new();
        for (position, (&variable, &name)) in call.variables.iter().zip(&callee.variables).enumerate() {
            let known = self.inference.fully_resolved(types, variable);
            shown.push(known.unwrap_or_else(|| types.intern(Type::Param(position, name))));
        }
        let param = types.substitute(callee.params[index].ty, &shown);
        let code = if callee.parameter_for(ParamAttribute::Reveals) == Some(index) {
            Code::BadDeclassification
        } else if callee.is_builtin() || callee.variables.is_empty() {
            Code::TypeMismatch
        } else {
            Code::Unification
        };
        let what = format!("argument {} of `{}`", index + 1, self.program.name_of(call.id));
        let synopsis = format!("its signature is `{}`", self.program.synopsis(call.id));
        let declared = self.user_span(callee.params[index].span);
        let error = match self.require(param, value, code, &|| what.clone()) {
            Some(error) => error,
            // The caller's own type variable has the name of the callee's.
            None => self.error(code, value.span, format!("{what} does not fit the other arguments")),
        };
        error.label_if(declared, "the parameter is declared here").fix(synopsis);
    }

    /// What was inferred for each of the callee's type variables, with each checked against its bound.
    fn type_arguments(&mut self, call: &PendingCall, args: &[Expr], span: Span) -> Vec<Ty> {
        let mut type_args = Vec::with_capacity(call.variables.len());
        for (index, &variable) in call.variables.iter().enumerate() {
            let inferred = self.inference.fully_resolved(&mut self.program.types, variable);
            match inferred {
                None => self.report_uninferred(call, span),
                Some(_) if self.signature.origin == Origin::Prelude => {}
                Some(ty) => self.check_type_argument(call, index, ty, args, span),
            }
            type_args.push(inferred.unwrap_or(Ty::ERROR));
        }
        type_args
    }

    fn report_uninferred(&mut self, call: &PendingCall, span: Span) {
        // A program's own function whose parameters leave a variable out was reported where it is declared.
        if call.has_error || call.callee.origin == Origin::User {
            return;
        }
        let name = self.program.name_of(call.id);
        let message = format!("nothing here says which type `{name}` should give");
        let fix = format!("name it first: `let value: TheType = try {name}(…)`");
        self.error(Code::UntypedLiteral, span, message).fix(fix);
    }

    fn check_type_argument(&mut self, call: &PendingCall, index: usize, ty: Ty, args: &[Expr], span: Span) {
        let (callee, types) = (&call.callee, &self.program.types);
        let (name, variable) =
            (self.program.name_of(call.id), &self.program.symbols[callee.variables[index]]);
        let source = || {
            let position = callee.params.iter().position(|param| types.mentions_variable(param.ty, index))?;
            Some(&args[position])
        };
        if ty == Ty::UNIT {
            let message =
                format!("`{name}` needs a function that returns a value, and this one returns nothing");
            let span = source().map_or(span, |arg| arg.span);
            self.error(Code::NoResult, span, message).fix("call it in a `for` loop");
        } else if !types.satisfies(ty, callee.bounds[index], &self.signature.bounds) {
            let (bound, found) = (callee.bounds[index].description(), self.program.type_name(ty));
            let message = format!("`{name}` needs `{variable}` to be {bound}, not {found}");
            let fix = format!("its signature is `{}`", self.program.synopsis(call.id));
            let span = source().map_or(span, |arg| arg.span);
            self.error(Code::Unification, span, message).fix(fix);
        } else if callee.origin != Origin::Prelude && types.carries_secret(ty) {
            let place = format!("what `{name}` takes as its `{variable}`");
            let shown = source().cloned().unwrap_or(Expr { kind: ExprKind::Zero, ty, span });
            self.report_leak(&shown, &place, "a generic function could compare it and tell");
        }
    }
}
