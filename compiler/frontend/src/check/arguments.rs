//! Matches a call's arguments to a signature: chooses the overload, infers the type arguments, and
//! decides what happens to secrets.

use std::sync::Arc;

use sabline_abi::Code;
use strum::VariantArray;

use super::body::{Checker, Context, error_expr};
use super::construct::{default_value, split_named};
use super::failure::Handler;
use super::place::Place;
use super::suggest;
use crate::attribute::{FunctionAttribute, ParamAttribute};
use crate::hir::{Block, Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::known::KnownItem;
use crate::program::Program;
use crate::signature::{Param, Signature};
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::{Bound, Rounding, Ty, Type};

pub(super) enum Argument<'a> {
    Written(&'a ast::Expr),
    Checked(Expr),
}

impl Argument<'_> {
    pub fn name(&self) -> Option<ast::Name> {
        if let Argument::Written(expr) = self { split_named(expr).0 } else { None }
    }
}

/// Arguments are checked in these rounds, so that those with a type of their own tell the others theirs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Round {
    Typed,
    /// It may stand for a Float.
    IntLiteral,
    EmptyLiteral,
    Arrow,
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
    /// The places that its `inout` arguments name, each with its position.
    places: Vec<(usize, Place)>,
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
        let chosen = self.choose_overload(overloads, &mut args, span);
        let Some((id, positions)) = chosen.and_then(|id| Some((id, self.positions(id, &args, span)?))) else {
            self.require_effects_of(overloads[0], span);
            return self.abandon(args, handler, span);
        };
        let callee = self.program.signatures[id].to_arc();
        let before_call = self.inference.snapshot();
        let variables =
            callee.variables.iter().map(|_| self.inference.fresh(&mut self.program.types)).collect();
        let mut call = PendingCall {
            id,
            callee: callee.clone(),
            variables,
            is_deferred: false,
            has_error: false,
            places: Vec::new(),
        };
        let given = self.arguments(&mut call, positions.into_iter().zip(args).collect(), expected);

        self.require_effects_of(id, span);
        let mut on_failure = OnFailure::Impossible;
        let callback = given.iter().find_map(|(_, arg)| match &arg.kind {
            ExprKind::Lambda(lambda) if lambda.is_impure() => Some((lambda.can_fail, arg.span)),
            _ => None,
        });
        if callee.can_fail {
            let name = self.program.name_of(id).to_owned();
            on_failure = self.route_failure(handler, &name, span);
        } else if let Some((true, callback)) = callback {
            on_failure = self.route_callback_failure(handler, callback);
        }
        if let (Some((_, callback)), true) = (callback, call.is_deferred) {
            let message = "a secret would decide whether this runs, and it can fail or has effects";
            self.error(Code::SecretBranch, callback, message).fix("`declassify` the secret first");
        }
        let type_args = self.type_arguments(&call, &given, span);
        // No type mentions the call's variables any more.
        self.inference.roll_back(before_call);

        let mut setup = Block::new();
        let is_in_order = given.is_sorted_by_key(|&(index, _)| index) && call.places.is_empty();
        let mut args: Vec<_> = callee.params.iter().map(|_| None).collect();
        for (index, arg) in given {
            args[index] = Some(match arg.kind {
                ExprKind::Block(keys, stand_in) if callee.params[index].is_inout => {
                    setup.extend(keys);
                    *stand_in
                }
                _ if is_in_order => arg,
                _ => self.hold(arg, &mut setup),
            });
        }
        let mut or_default = |(arg, param): (Option<Expr>, &Param)| {
            let ty = self.program.types.substitute(param.ty, &type_args);
            arg.or(param.default.map(|default| default_value(default, &type_args, ty, span)))
                .unwrap_or_else(|| error_expr(span))
        };
        let args = args.into_iter().zip(&callee.params).map(&mut or_default).collect();
        if callee.outcome.is_some() {
            let checked = Call { callee: Callee::Function(id, type_args), args, on_failure };
            return self.inout_call(checked, call.places, setup, span);
        }
        let ty = self.program.types.substitute(callee.result, &type_args);
        let make = |_: &mut Self, args| Expr {
            kind: ExprKind::Call(Call { callee: Callee::Function(id, type_args), args, on_failure }),
            ty,
            span,
        };
        let checked = if call.is_deferred { self.defer(args, span, make) } else { make(self, args) };
        if setup.is_empty() { checked } else { self.after(setup, checked, span) }
    }

    /// The parameter that each argument is for.
    fn positions(&mut self, id: FunctionId, args: &[Argument], span: Span) -> Option<Vec<usize>> {
        let callee = self.program.signatures[id].to_arc();
        let mut positions: Vec<usize> = Vec::new();
        let mut has_named = false;
        for (index, arg) in args.iter().enumerate() {
            let name = arg.name();
            has_named |= name.is_some();
            let position = match name {
                Some(name) => callee.params.iter().position(|param| param.name == name.symbol),
                None => Some(index).filter(|_| !has_named || positions.iter().copied().eq(0..index)),
            };
            let (span, message) = match (position, name) {
                (Some(position), _) if !positions.contains(&position) => {
                    positions.push(position);
                    continue;
                }
                (Some(_), Some(name)) => (name.span, format!("`{}` is given twice", self.spelling(name))),
                (None, Some(name)) => (
                    name.span,
                    format!("`{}` has no parameter `{}`", self.program.name_of(id), self.spelling(name)),
                ),
                (_, None) => (span, "an argument with no name follows one that is out of order".to_owned()),
            };
            let fix = format!("call `{}`", self.program.synopsis(id));
            self.error(Code::Arity, span, message).fix(fix);
            return None;
        }
        let is_missing =
            |(index, param): &(usize, &Param)| param.default.is_none() && !positions.contains(index);
        if let Some((_, param)) = callee.params.iter().enumerate().find(is_missing) {
            let (message, fix) = (
                format!("this call lacks `{}`", &self.program.symbols[param.name]),
                format!("call `{}`", self.program.synopsis(id)),
            );
            self.error(Code::Arity, span, message).fix(fix);
            return None;
        }
        Some(positions)
    }

    fn round(&self, arg: &Argument) -> Round {
        let Argument::Written(expr) = arg else { return Round::Typed };
        let expr = split_named(expr).1;
        match expr.kind {
            ast::ExprKind::Arrow(..) => Round::Arrow,
            ast::ExprKind::Name(name) if self.names_function(name) => Round::Arrow,
            ast::ExprKind::Int(_) => Round::IntLiteral,
            _ if self.needs_context(expr) => Round::EmptyLiteral,
            _ => Round::Typed,
        }
    }

    /// Checks the arguments, and gives them in the order written, each with its parameter's position.
    fn arguments(
        &mut self,
        call: &mut PendingCall,
        args: Vec<(usize, Argument)>,
        expected: Option<Ty>,
    ) -> Vec<(usize, Expr)> {
        let mut pending: Vec<_> = args
            .into_iter()
            .enumerate()
            .map(|(order, (index, arg))| (self.round(&arg), order, index, arg))
            .collect();
        pending.sort_by_key(|&(round, ..)| round);
        let mut checked = Vec::with_capacity(pending.len());
        for (round, order, index, arg) in pending {
            if round == Round::EmptyLiteral || round == Round::IntLiteral && expected == Some(Ty::FLOAT) {
                self.infer_from_result(call, expected);
            }
            checked.push((order, (index, self.argument(call, index, arg))));
        }
        self.infer_from_result(call, expected);
        checked.sort_by_key(|&(order, _)| order);
        checked.into_iter().map(|(_, arg)| arg).collect()
    }

    pub(super) fn check_argument(&mut self, arg: Argument, expected: Option<Ty>) -> Expr {
        match arg {
            Argument::Written(expr) => self.value(expr, expected),
            Argument::Checked(expr) => match expected {
                Some(expected) => self.coerce(expr, expected),
                None => expr,
            },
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
        candidates.retain(|&id| signatures[id].takes(args.len()));
        let first = match (&candidates[..], args.first_mut()) {
            ([], _) => {
                self.report_arity(overloads, args.len(), span);
                return None;
            }
            ([only], _) | ([only, ..], None) => return Some(*only),
            // It takes any value, and checks a literal in its own way.
            ([first, ..], _) if signatures[*first].parameter_for(ParamAttribute::Serialises) == Some(0) => {
                return Some(*first);
            }
            (_, Some(first)) if let Some(name) = first.name() => {
                let has_it =
                    |&&id: &&FunctionId| signatures[id].params.iter().any(|param| param.name == name.symbol);
                return candidates.iter().find(has_it).or(candidates.first()).copied();
            }
            (_, Some(first)) => first,
        };
        if let Argument::Written(expr) = first {
            *first = Argument::Checked(self.value(expr, None));
        }
        let Argument::Checked(first) = first else { return None };
        if first.ty == Ty::ERROR {
            return None;
        }
        if self.is_hole(first.ty) {
            return self.overload_for_hole(&candidates);
        }
        let ty = if self.is_user() { self.program.types.without_secret(first.ty) } else { first.ty };
        let Program { signatures, types, .. } = self.program;
        if let Some(&(id, _)) =
            self.state.overloads.select(signatures, types, &candidates, &[ty], &self.signature.bounds)
        {
            return Some(id);
        }
        let advice = suggest::first_argument(signatures[overloads[0]].known, types, first.ty);
        let name = self.program.name_of(overloads[0]);
        let message = format!("`{name}` does not work on {}", self.describe_type(first.ty));
        let fixes = self.advice_or_signatures(advice, overloads);
        self.error(Code::TypeMismatch, first.span, message).fixes(fixes);
        None
    }

    /// Only some functions tell whether a value of unknown type is a list or a map.
    fn overload_for_hole(&self, candidates: &[FunctionId]) -> Option<FunctionId> {
        candidates.iter().copied().find(|&id| {
            let signature = &self.program.signatures[id];
            matches!(
                (signature.known, &self.program.types[signature.params[0].ty]),
                (Some(KnownItem::Get | KnownItem::GetOr | KnownItem::Entries), Type::Map(..))
                    | (Some(KnownItem::Push | KnownItem::Extend), Type::List(_))
            )
        })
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
        let arg = match arg {
            Argument::Written(expr) => Argument::Written(split_named(expr).1),
            checked => checked,
        };
        let value = match (arg, self.program.types[param].clone()) {
            (arg, _) if call.callee.params[index].is_inout => {
                self.inout_argument(arg, index, &mut call.places)
            }
            (Argument::Written(expr), Type::Function(params, result)) => {
                let params: Option<Vec<_>> =
                    params.iter().map(|&param| self.known_so_far(call, param)).collect();
                let known = params.map(|params| (params, self.known_so_far(call, result)));
                let is_library = call.callee.origin != Origin::User
                    && matches!(self.program.types[declared], Type::Function(..));
                let is_callback = is_library
                    && self.is_user()
                    && matches!(self.frame.context, Context::Function | Context::Callback | Context::Lambda);
                let expected = self.known_so_far(call, param);
                self.function_argument(
                    expr,
                    known,
                    expected,
                    if is_callback { Context::Callback } else { Context::Lambda },
                )
            }
            (Argument::Written(expr), _)
                if call.callee.parameter_for(ParamAttribute::Serialises) == Some(index) =>
            {
                self.serialised(expr)
            }
            (arg, _) => {
                let expected = self.known_so_far(call, param);
                self.check_argument(arg, expected)
            }
        };
        let mut value = self.wrap_for(param, value);
        if self.is_hole(value.ty) && self.program.types[param].parts().next().is_some() {
            value.ty = self.shape_hole(value.ty, param);
        }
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
        self.report_foreign_literal(call, index, &value);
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

    /// A literal that would mean something else in another language.
    fn report_foreign_literal(&mut self, call: &PendingCall, index: usize, value: &Expr) {
        let has = |role| call.callee.roles.contains(&(role, index));
        let (message, fix) = match &value.kind {
            ExprKind::Int(..0) if has(ParamAttribute::NotNegative) => (
                "this does not count from the end".to_owned(),
                "write a slice, such as `text[:-3]` or `items[-1:]`".to_owned(),
            ),
            ExprKind::Text(text) if has(ParamAttribute::Replacement) => {
                let is_group = |at: &usize| {
                    text[at + 1..].starts_with(|next: char| next.is_ascii_digit())
                        || text[at + 1..].starts_with("g<")
                };
                if !text.match_indices('\\').map(|(at, _)| at).any(|at| is_group(&at)) {
                    return;
                }
                let ours: String = text
                    .char_indices()
                    .map(|(at, c)| if c == '\\' && is_group(&at) { '$' } else { c })
                    .collect();
                (
                    "a backslash does not refer to a group".to_owned(),
                    format!(
                        "write `$1` or `${{name}}`, as in `{ours}`; for a backslash and a digit, pass a variable"
                    ),
                )
            }
            _ => return,
        };
        if self.is_user() {
            self.error(Code::Ambiguous, value.span, message).fix(fix);
        }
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
    fn type_arguments(&mut self, call: &PendingCall, args: &[(usize, Expr)], span: Span) -> Vec<Ty> {
        let mut type_args = Vec::with_capacity(call.variables.len());
        for (index, &variable) in call.variables.iter().enumerate() {
            let inferred = self.inference.fully_resolved(&mut self.program.types, variable);
            // As for `heap()`, whose items are told by its later uses.
            let inferred = inferred.or_else(|| args.is_empty().then(|| self.later_type(span, index))?);
            let is_parsed = call.callee.bounds[index] == Bound::Json && !call.has_error;
            let inferred = inferred.or_else(|| is_parsed.then(|| self.json_type()));
            match inferred {
                None => self.report_uninferred(call, args.len(), span),
                Some(_) if self.signature.origin == Origin::Prelude => {}
                Some(ty) => self.check_type_argument(call, index, ty, args, span),
            }
            type_args.push(inferred.unwrap_or(Ty::ERROR));
        }
        type_args
    }

    fn report_uninferred(&mut self, call: &PendingCall, given: usize, span: Span) {
        // A program's own function whose parameters leave a variable out was reported where it is declared.
        if call.has_error || call.callee.origin == Origin::User && given == call.callee.params.len() {
            return;
        }
        let name = self.program.name_of(call.id);
        let message = format!("nothing here says which type `{name}` should give");
        let fix = format!("name it first: `let value: TheType = try {name}(…)`");
        self.error(Code::UntypedLiteral, span, message).fix(fix);
    }

    fn check_type_argument(
        &mut self,
        call: &PendingCall,
        index: usize,
        ty: Ty,
        args: &[(usize, Expr)],
        span: Span,
    ) {
        let (callee, types) = (&call.callee, &self.program.types);
        let (name, variable) =
            (self.program.name_of(call.id), &self.program.symbols[callee.variables[index]]);
        let source = || {
            let mentions =
                |(position, _): &&(usize, Expr)| types.mentions_variable(callee.params[*position].ty, index);
            args.iter().find(mentions).map(|(_, arg)| arg)
        };
        if ty == Ty::UNIT {
            let message =
                format!("`{name}` needs a function that returns a value, and this one returns nothing");
            let span = source().map_or(span, |arg| arg.span);
            self.error(Code::NoResult, span, message).fix("call it in a `for` loop");
        } else if !types.satisfies(ty, callee.bounds[index], &self.signature.bounds) {
            let (bound, found) = (callee.bounds[index].description(), self.program.type_name(ty));
            let message = format!("`{name}` needs `{variable}` to be {bound}, not {found}");
            let fix = match (callee.bounds[index], &types[ty]) {
                (Bound::Ordered, Type::Param(..)) => suggest::ORDER_VARIABLE.to_owned(),
                _ => format!("its signature is `{}`", self.program.synopsis(call.id)),
            };
            let span = source().map_or(span, |arg| arg.span);
            self.error(Code::Unification, span, message).fix(fix);
        } else if callee.origin != Origin::Prelude && types.carries_secret(ty) {
            let place = format!("what `{name}` takes as its `{variable}`");
            let shown = source().cloned().unwrap_or(Expr { kind: ExprKind::Zero, ty, span });
            self.report_leak(&shown, &place, "a generic function could compare it and tell");
        }
    }
}
