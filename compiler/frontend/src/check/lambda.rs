//! Checks function values: lambdas, and named functions that are passed without being called.

use sabline_abi::{Code, Effects};

use super::arguments::Argument;
use super::body::{Checker, Context, error_expr, returning};
use super::failure::Handler;
use crate::hir::{self, Expr, ExprKind, FunctionId, Lambda, LocalId};
use crate::signature::Signature;
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::{RecordKind, Ty, Type};

impl Checker<'_> {
    pub(super) fn lambda(&mut self, callable: &ast::Callable, context: Context, span: Span) -> Expr {
        let mut params = Vec::new();
        for param in &callable.params {
            if param.is_inout || param.default.is_some() {
                let message = "a function value's parameter has no default and is not `inout`";
                self.error(Code::ImpureValue, param.name.span, message).fix("declare a named function");
            }
            params.push((param.name, self.type_resolver().resolve(&param.ty)));
        }
        let result =
            callable.result.as_ref().map_or(Ty::UNIT, |annotation| self.type_resolver().resolve(annotation));
        let names: Vec<_> = params.iter().map(|&(name, _)| name).collect();
        self.scoped(&names, |checker| {
            checker.closure(context, result, span, |checker| checker.callable(&params, callable))
        })
    }

    pub(super) fn names_function(&self, name: ast::Name) -> bool {
        !self.is_variable(name) && self.program.scopes.function(name.span.file, name.symbol).is_some()
    }

    /// An argument for a parameter that takes a function.
    pub(super) fn function_argument(
        &mut self,
        arg: &ast::Expr,
        known: Option<(Vec<Ty>, Option<Ty>)>,
        expected: Option<Ty>,
        context: Context,
    ) -> Expr {
        match (&arg.kind, known) {
            (ast::ExprKind::Arrow(params, body), known) => self.arrow(params, body, known, context, arg.span),
            (ast::ExprKind::Lambda(callable), _) => self.lambda(callable, context, arg.span),
            (&ast::ExprKind::Name(name), Some((params, result)))
                if let Some(overloads) = self.needs_wrapping(name, context) =>
            {
                self.wrapped(&overloads, &params, result, context, arg.span)
            }
            _ => self.value(arg, expected),
        }
    }

    /// The functions of this name, if they cannot be passed as they are, but a call of them can.
    fn needs_wrapping(&self, name: ast::Name, context: Context) -> Option<Vec<FunctionId>> {
        let overloads = self
            .program
            .scopes
            .function(name.span.file, name.symbol)
            .filter(|_| self.names_function(name))?;
        let signature = &self.program.signatures[overloads[0]];
        let is_pure = !signature.can_fail && signature.effects.is_empty();
        let has_defaults = signature.params.iter().any(|param| param.default.is_some());
        let is_one_value = is_pure
            && !signature.is_builtin()
            && signature.variables.is_empty()
            && overloads.len() == 1
            && !has_defaults;
        let is_allowed = (is_pure || context == Context::Callback)
            && signature.outcome.is_none()
            && !signature.has_syntax_error;
        (is_allowed && !is_one_value && self.signature.origin != Origin::Prelude).then(|| overloads.to_vec())
    }

    /// `(a, b) => try f(a, b)`, for a function that is passed by its name.
    fn wrapped(
        &mut self,
        overloads: &[FunctionId],
        params: &[Ty],
        result: Option<Ty>,
        context: Context,
        span: Span,
    ) -> Expr {
        self.closure(context, Ty::ERROR, span, |checker| {
            let params: Vec<_> = params.iter().map(|&ty| checker.temporary(ty, span)).collect();
            let args =
                params.iter().map(|&param| Argument::Checked(checker.read_temporary(param, span))).collect();
            let mut handler = Handler::new(hir::OnFailure::Propagated);
            let call = checker.named_call(overloads, span, args, result, Some(&mut handler), span);
            checker.frame.has_failed |= handler.was_needed && call.ty != Ty::ERROR;
            expression_callable(params, checker.check_argument(Argument::Checked(call), result))
        })
    }

    /// `known` holds the parameters' types and perhaps the result's, from where the arrow stands.
    pub(super) fn arrow(
        &mut self,
        names: &[ast::Pattern],
        body: &ast::Expr,
        known: Option<(Vec<Ty>, Option<Ty>)>,
        context: Context,
        span: Span,
    ) -> Expr {
        // `(name, count) => …` may take one tuple apart.
        let takes_apart = names.len() > 1
            && known.as_ref().is_some_and(|(types, _)| {
                matches!(types[..], [only] if only == Ty::ERROR || self.program.types.args_of(only, RecordKind::Tuple).is_some_and(|items| items.len() == names.len()))
            });
        let (types, result) = match known {
            Some((types, result)) if types.len() == names.len() || takes_apart => (types, result),
            Some((types, _)) => {
                let (needed, given) = (types.len(), names.len());
                let message = format!("a function of {needed} parameter(s) is needed, and this has {given}");
                self.error(Code::Arity, span, message).fix("give it that many");
                (vec![Ty::ERROR; given], None)
            }
            None => {
                self.error(
                    Code::UntypedLiteral,
                    span,
                    "nothing here gives the types of this function's parameters",
                )
                .fix("pass it to a function that takes one, or write `fn(x: Int) -> Int { return … }`");
                (vec![Ty::ERROR; names.len()], None)
            }
        };
        let bound: Vec<_> = names.iter().flat_map(ast::Pattern::names).collect();
        let check = |checker: &mut Self| {
            checker.frame.infers_result = result.is_none();
            let (mut params, mut block) = (Vec::new(), Vec::new());
            for (pattern, &ty) in names.iter().zip(&types) {
                let param = match pattern.kind {
                    ast::PatternKind::Name(name) if !takes_apart => checker.parameters(&[(name, ty)])[0],
                    _ => checker.temporary(ty, span),
                };
                let whole = checker.read_temporary(param, pattern.span);
                if takes_apart {
                    checker.take_apart(names, whole, span, &mut block);
                } else if !matches!(pattern.kind, ast::PatternKind::Name(_)) {
                    checker.destructure(pattern, whole, &mut block);
                }
                params.push(param);
            }
            let mut value = checker.value(body, result);
            if result.is_none() && !checker.frame.infers_result {
                value = checker.convert(value, checker.frame.result, "the result");
            }
            checker.note_stored(&value);
            let mut callable = expression_callable(params, value);
            callable.block.splice(0..0, block);
            callable
        };
        self.scoped(&bound, |checker| checker.closure(context, result.unwrap_or(Ty::ERROR), span, check))
    }

    /// Checks a function value's body, and finds what it captures.
    pub(super) fn closure(
        &mut self,
        context: Context,
        result: Ty,
        span: Span,
        check: impl FnOnce(&mut Self) -> hir::Callable,
    ) -> Expr {
        self.flow.track_reads();
        let is_callback = context == Context::Callback;
        let effects = if is_callback { self.frame.effects } else { Effects::NONE };
        let (callable, can_fail, used) = self.with_frame(context, result, |checker| {
            checker.flow.is_unreachable = false;
            (checker.frame.effects, checker.frame.can_fail) = (effects, is_callback);
            (check(checker), checker.frame.has_failed, checker.frame.effects_used)
        });
        self.frame.effects_used = self.frame.effects_used.with(used);
        let captures = self.flow.take_reads().iter().map(|read| read.binding.local).collect();
        let (can_fail, has_effects) = (is_callback && can_fail, is_callback && !used.is_empty());
        self.lambda_of(Lambda { captures, can_fail, has_effects, callable }, span)
    }

    pub(super) fn lambda_of(&mut self, lambda: Lambda, span: Span) -> Expr {
        let params = lambda.callable.params.iter().map(|&param| self.locals[param].ty).collect();
        let ty = self.program.types.intern(Type::Function(params, lambda.callable.result));
        Expr { kind: ExprKind::Lambda(Box::new(lambda)), ty, span }
    }

    pub(super) fn function_value(
        &mut self,
        overloads: &[FunctionId],
        expected: Option<Ty>,
        span: Span,
    ) -> Expr {
        let id = overloads
            .iter()
            .copied()
            .find(|&id| Some(self.type_as_value(id)) == expected)
            .unwrap_or(overloads[0]);
        let signature = self.program.signatures[id].to_arc();
        self.state.occurrences.add_function(span, id, &signature);
        if expected == Some(Ty::OVERLOADS) {
            return Expr { kind: ExprKind::Function(id), ty: Ty::OVERLOADS, span };
        }
        if signature.has_syntax_error {
            return error_expr(span);
        }
        if let Some(&Type::Function(ref params, result)) = expected.map(|ty| &self.program.types[ty])
            && let Some(overloads) =
                self.needs_wrapping(ast::Name { symbol: signature.name, span }, Context::Lambda)
        {
            return self.wrapped(&overloads, &params.clone(), Some(result), Context::Lambda, span);
        }
        let name = self.program.name_of(id);
        let names: Vec<_> = signature.params.iter().map(|param| &self.program.symbols[param.name]).collect();
        let params = if let [only] = names[..] { only.to_owned() } else { format!("({})", names.join(", ")) };
        let fallback = if signature.can_fail { " else …" } else { "" };
        let wrapped = format!("write `{params} => {name}({}){fallback}`", names.join(", "));
        let (code, message, fix) = match &*signature {
            _ if signature.is_builtin() => {
                let fix = if names.is_empty() {
                    format!("call it: `{name}()`")
                } else {
                    format!("declare a variable of that name, or {wrapped}")
                };
                (
                    Code::UnknownVariable,
                    format!("`{name}` is a builtin, which can be called but is not a value"),
                    fix,
                )
            }
            Signature { outcome: Some(_), .. } => (
                Code::ImpureValue,
                format!("`{name}` has an `inout` parameter, and a function value has none"),
                "call it in a `for` loop".to_owned(),
            ),
            Signature { effects, .. } if !effects.is_empty() => {
                let message = format!("`{name}` uses {effects}, and a function value has no effects");
                (Code::ImpureValue, message, "call it in a `for` loop".to_owned())
            }
            Signature { can_fail: true, .. } => {
                (Code::ImpureValue, format!("`{name}` can fail, and a function value cannot"), wrapped)
            }
            Signature { variables, .. } if !variables.is_empty() => {
                (Code::GenericValue, format!("`{name}` is generic, so it is not one value"), wrapped)
            }
            _ => return Expr { kind: ExprKind::Function(id), ty: self.type_as_value(id), span },
        };
        self.error(code, span, message).fix(fix);
        error_expr(span)
    }

    fn type_as_value(&mut self, id: FunctionId) -> Ty {
        let signature = &self.program.signatures[id];
        self.program
            .types
            .intern(Type::Function(signature.params.iter().map(|param| param.ty).collect(), signature.result))
    }
}

/// A function whose body is one expression.
pub(super) fn expression_callable(params: Vec<LocalId>, value: Expr) -> hir::Callable {
    let (result, end) = (value.ty, value.span);
    hir::Callable {
        params,
        result,
        requires: Vec::new(),
        ensures: Vec::new(),
        result_local: None,
        block: returning(value),
        end,
    }
}
