//! Matching a call's arguments to a signature: overloads, type variables and secrets.

use std::rc::Rc;

use sabline_abi::Code;

use super::annotation;
use super::body::{Checker, erroneous};
use super::call::Handler;
use super::expression::needs_context;
use super::habits;
use crate::attribute::{Mark, Role};
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId};
use crate::program::Signature;
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::{Bound, ROUNDING_MODES, Ty, Type};

pub(super) enum Argument<'a> {
    Written(&'a ast::Expr),
    Checked(Expr),
}

/// A call whose arguments are being matched.
struct Application {
    id: FunctionId,
    callee: Rc<Signature>,
    bindings: Vec<Option<Ty>>,
    is_deferred: bool,
    is_wrong: bool,
}

impl Checker<'_> {
    pub(super) fn apply(
        &mut self,
        overloads: &[FunctionId],
        mut args: Vec<Argument>,
        expected: Option<Ty>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let Some(id) = self.choose_overload(overloads, &mut args, span) else {
            args.into_iter().for_each(|arg| drop(self.finish(arg, Some(Ty::ERROR))));
            self.perform(overloads[0], span);
            return erroneous(span);
        };
        let callee = self.program.signatures[id].clone();
        let bindings = vec![None; callee.variables.len()];
        let mut call =
            Application { id, callee: callee.clone(), bindings, is_deferred: false, is_wrong: false };

        // Arguments that have a type of their own go first, and tell the others theirs.
        let round = |arg: &Argument| match arg {
            Argument::Written(ast::Expr { kind: ast::ExprKind::Arrow(..), .. }) => 2,
            Argument::Written(expr) if needs_context(expr) => 1,
            _ => 0,
        };
        let mut pending: Vec<_> = args.into_iter().enumerate().collect();
        pending.sort_by_key(|(_, arg)| round(arg));
        let mut checked = Vec::with_capacity(pending.len());
        for (index, arg) in pending {
            if round(&arg) == 1 {
                self.learn_from_result(&mut call, expected);
            }
            checked.push((index, self.argument(&mut call, index, arg)));
        }
        checked.sort_by_key(|&(index, _)| index);
        let args: Vec<_> = checked.into_iter().map(|(_, arg)| arg).collect();
        self.learn_from_result(&mut call, expected);

        self.perform(id, span);
        let name = if callee.can_fail { self.program.name_of(id).to_owned() } else { String::new() };
        let on_failure = self.failure(callee.can_fail, handler, &name, span);
        let type_args = self.type_arguments(&call, &args, span);
        let ty = self
            .program
            .types
            .substitute(callee.result, &|index| Some(type_args[index]))
            .unwrap_or(Ty::ERROR);
        let make = |_: &mut Self, args| Expr {
            kind: ExprKind::Call(Call { callee: Callee::Function(id, type_args), args, on_failure }),
            ty,
            span,
        };
        if call.is_deferred { self.defer(args, span, make) } else { make(self, args) }
    }

    fn finish(&mut self, arg: Argument, expected: Option<Ty>) -> Expr {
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
        let overloads = if self.program.signatures[overloads[0]].is(Mark::Dispatch) {
            &overloads[..1]
        } else {
            overloads
        };
        let synopses = |checker: &Self| {
            overloads.iter().map(|&id| format!("call `{}`", checker.program.synopsis(id))).collect::<Vec<_>>()
        };
        let fitting: Vec<_> = overloads
            .iter()
            .copied()
            .filter(|&id| self.program.signatures[id].params.len() == args.len())
            .collect();
        let first = match (&fitting[..], args.first_mut()) {
            ([], _) => {
                let (name, count) =
                    (self.program.name_of(overloads[0]), self.program.signatures[overloads[0]].params.len());
                let message = format!("`{name}` takes {count} argument(s), not {}", args.len());
                let fixes = habits::arity(name, args.len())
                    .map_or_else(|| synopses(self), |fix| vec![fix.to_owned()]);
                self.error(Code::Arity, span, message).fixes(fixes);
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
        let types = &self.program.types;
        let accepts = |&id: &FunctionId| {
            let signature = &self.program.signatures[id];
            let mut bindings = vec![None; signature.variables.len()];
            let meets_bound = |(ty, &bound): (&Option<Ty>, _)| {
                ty.is_none_or(|ty| types.satisfies(ty, bound, &self.signature.bounds))
            };
            let actual = if self.is_user() { types.without_secret(first.ty) } else { first.ty };
            types.unify(signature.params[0].1, actual, &mut bindings)
                && bindings.iter().zip(&signature.bounds).all(meets_bound)
        };
        let chosen = fitting.iter().copied().find(accepts);
        if chosen.is_none() {
            let name = self.program.name_of(overloads[0]);
            let message = format!("`{name}` does not work on {}", self.a(first.ty));
            let fixes = habits::first_argument(self.program, name, first.ty)
                .map_or_else(|| synopses(self), |fix| vec![fix.to_owned()]);
            self.error(Code::TypeMismatch, first.span, message).fixes(fixes);
        }
        chosen
    }

    fn learn_from_result(&mut self, call: &mut Application, expected: Option<Ty>) {
        let Some(expected) = expected.filter(|_| call.bindings.contains(&None)) else { return };
        let mut bindings = call.bindings.clone();
        if self.program.types.unify(call.callee.result, expected, &mut bindings) {
            call.bindings = bindings;
        }
    }

    fn argument(&mut self, call: &mut Application, index: usize, arg: Argument) -> Expr {
        let param = call.callee.params[index].1;
        let is_wrong = call.is_wrong;
        let known = |checker: &mut Self, ty| {
            checker
                .program
                .types
                .substitute(ty, &|variable| call.bindings[variable].or(is_wrong.then_some(Ty::ERROR)))
        };
        let mut value = match (arg, self.program.types[param].clone()) {
            (
                Argument::Written(ast::Expr { kind: ast::ExprKind::Arrow(names, body), span }),
                Type::Function(params, result),
            ) => {
                let params: Option<Vec<_>> = params.iter().map(|&param| known(self, param)).collect();
                let result = known(self, result);
                self.arrow(names, body, params.map(|params| (params, result)), *span)
            }
            (arg, _) => {
                let expected = known(self, param);
                self.finish(arg, expected)
            }
        };
        if self.signature.origin != Origin::Prelude {
            value = self.literal_argument(call, index, value);
        }
        let actual = self.seen_by_callee(call, index, &value);
        call.is_wrong |= actual == Ty::ERROR;
        let before = call.bindings.clone();
        if !self.program.types.unify(param, actual, &mut call.bindings) {
            call.bindings = before;
            self.refuse_argument(call, index, &value);
        }
        value
    }

    /// Currencies, rounding modes and reasons are written in the call.
    fn literal_argument(&mut self, call: &Application, index: usize, value: Expr) -> Expr {
        let (param, span) = (call.callee.params[index].1, value.span);
        let text = if let ExprKind::Text(text) = &value.kind { Some(&**text) } else { None };
        if value.ty == Ty::ERROR {
            return value;
        }
        if matches!(self.program.types[param], Type::Variable(variable, _) if call.callee.bounds[variable] == Bound::Currency)
        {
            return Expr { kind: ExprKind::Zero, ty: annotation::currency(self.program, text, span), span };
        }
        if param == Ty::ROUNDING {
            if let Some(mode) = ROUNDING_MODES.iter().position(|&mode| Some(mode) == text) {
                return Expr { kind: ExprKind::Int(mode as i64), ty: Ty::ROUNDING, span };
            }
            let error = self.error(
                Code::BadRounding,
                span,
                "the rounding must be one of the three modes, written in the call",
            );
            error.fix(format!("write \"{}\"", ROUNDING_MODES.join("\", \"")));
            return erroneous(span);
        }
        if call.callee.parameter_for(Role::Reason) == Some(index)
            && text.is_none_or(|text| text.trim().is_empty())
        {
            let error = self.error(
                Code::BadDeclassification,
                span,
                "the reason must be a text written in the call, and not blank",
            );
            error.fix("say why this may be seen; the audit shows it");
            return erroneous(span);
        }
        value
    }

    /// The type that the callee sees, once secrets are refused or the call is deferred for them.
    fn seen_by_callee(&mut self, call: &mut Application, index: usize, value: &Expr) -> Ty {
        let (types, callee) = (&self.program.types, &call.callee);
        let takes_secret = types.is_secret(callee.params[index].1);
        if !callee.is_builtin()
            || takes_secret
            || self.signature.origin == Origin::Prelude
            || !types.carries_secret(value.ty)
        {
            return value.ty;
        }
        let is_secret = types.is_secret(value.ty);
        if callee.is(Mark::Structural) && (index > 0 || !is_secret) {
            return value.ty;
        }
        if callee.can_fail || !callee.effects.is_empty() {
            let name = self.program.name_of(call.id);
            let why = match callee.effects.is_empty() {
                true => format!("`{name}` can fail with a reason that would show it"),
                false => format!("`{name}` performs {}", callee.effects),
            };
            self.report_leak(value, &format!("argument {} of `{name}`", index + 1), &why);
            return Ty::ERROR;
        }
        if callee.is(Mark::Plain) {
            return value.ty;
        }
        call.is_deferred = true;
        types.without_secret(value.ty)
    }

    fn refuse_argument(&mut self, call: &mut Application, index: usize, value: &Expr) {
        call.is_wrong = true;
        let callee = &call.callee;
        let types = &mut self.program.types;
        let unbound: Vec<_> = callee
            .variables
            .iter()
            .enumerate()
            .map(|(index, &name)| types.intern(Type::Variable(index, name)))
            .collect();
        let param = types
            .substitute(callee.params[index].1, &|variable| {
                call.bindings[variable].or(Some(unbound[variable]))
            })
            .unwrap_or(Ty::ERROR);
        let code = match () {
            _ if callee.parameter_for(Role::Reveals) == Some(index) => Code::BadDeclassification,
            _ if callee.is_builtin() || callee.variables.is_empty() => Code::TypeMismatch,
            _ => Code::Unification,
        };
        let what = format!("argument {} of `{}`", index + 1, self.program.name_of(call.id));
        let synopsis = format!("its signature is `{}`", self.program.synopsis(call.id));
        let reported = self.program.diagnostics.0.len();
        self.require(param, value, code, &|| what.clone());
        match self.program.diagnostics.0.get_mut(reported) {
            Some(error) => error.fix(synopsis),
            // The caller's own type variable has the name of the callee's.
            None => {
                self.error(code, value.span, format!("{what} does not fit the other arguments")).fix(synopsis)
            }
        };
    }

    fn type_arguments(&mut self, call: &Application, args: &[Expr], span: Span) -> Vec<Ty> {
        let callee = &call.callee;
        let mut type_args = Vec::with_capacity(call.bindings.len());
        for (index, &binding) in call.bindings.iter().enumerate() {
            let (name, variable) =
                (self.program.name_of(call.id), &self.program.symbols[callee.variables[index]]);
            let types = &self.program.types;
            let culprit = callee
                .params
                .iter()
                .position(|&(_, param)| types.mentions_variable(param, index))
                .map(|position| &args[position]);
            match binding {
                None if call.is_wrong
                    || callee.params.iter().any(|&(_, param)| param == Ty::ERROR)
                    || callee.origin == Origin::User => {}
                None => {
                    let message = format!("nothing here says which type `{name}` should give");
                    let fix = format!("name it first: `let value: TheType = try {name}(…)`");
                    self.error(Code::UntypedLiteral, span, message).fix(fix);
                }
                Some(_) if self.signature.origin == Origin::Prelude => {}
                Some(ty) if !types.satisfies(ty, callee.bounds[index], &self.signature.bounds) => {
                    let message = format!(
                        "`{name}` needs `{variable}` to be {}, not {}",
                        callee.bounds[index].description(),
                        self.program.type_name(ty)
                    );
                    let fix = format!("its signature is `{}`", self.program.synopsis(call.id));
                    self.error(Code::Unification, culprit.map_or(span, |arg| arg.span), message).fix(fix);
                }
                Some(ty) if callee.origin != Origin::Prelude && types.carries_secret(ty) => {
                    let place = format!("what `{name}` takes as its `{variable}`");
                    let shown = culprit.cloned().unwrap_or(Expr { kind: ExprKind::Zero, ty, span });
                    self.report_leak(&shown, &place, "a generic function could compare it and tell");
                }
                Some(_) => {}
            }
            type_args.push(binding.unwrap_or(Ty::ERROR));
        }
        type_args
    }
}
