//! Checks function values: lambdas, and named functions that are passed without being called.

use sabline_abi::Code;

use super::body::{Checker, Context, error_expr, returning};
use crate::hir::{self, Expr, ExprKind, FunctionId, Lambda, LocalId};
use crate::overload;
use crate::signature::Signature;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Ty, Type};

impl Checker<'_> {
    pub(super) fn lambda(&mut self, callable: &ast::Callable, span: Span) -> Expr {
        let params: Vec<_> = callable
            .params
            .iter()
            .map(|(name, annotation)| (*name, self.type_resolver().resolve(annotation)))
            .collect();
        let result =
            callable.result.as_ref().map_or(Ty::UNIT, |annotation| self.type_resolver().resolve(annotation));
        self.closure(Context::Lambda, result, span, |checker| checker.callable(&params, callable))
    }

    /// `known` holds the parameters' types and perhaps the result's, from where the arrow stands.
    pub(super) fn arrow(
        &mut self,
        names: &[ast::Name],
        body: &ast::Expr,
        known: Option<(Vec<Ty>, Option<Ty>)>,
        span: Span,
    ) -> Expr {
        let (types, result) = match known {
            Some((types, result)) if types.len() == names.len() => (types, result),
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
        let params: Vec<_> = names.iter().copied().zip(types).collect();
        self.closure(Context::Lambda, Ty::ERROR, span, |checker| {
            let params = checker.parameters(&params);
            expression_callable(params, checker.value(body, result))
        })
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
        let callable = self.with_frame(context, result, |checker| {
            checker.flow.is_unreachable = false;
            check(checker)
        });
        let captures = self.flow.take_reads().iter().map(|read| read.binding.local).collect();
        self.lambda_of(Lambda { captures, callable }, span)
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
            Signature { effects, .. } if !effects.is_empty() => {
                let message = format!("`{name}` uses {effects}, and a function value has no effects");
                (Code::ImpureValue, message, "call it in a `for` loop".to_owned())
            }
            Signature { can_fail: true, .. } => {
                (Code::ImpureValue, format!("`{name}` can fail, and a function value cannot"), wrapped)
            }
            Signature { variables, .. } if !variables.is_empty() => {
                match self.currency_predicate(id, expected, span) {
                    Some(predicate) => return predicate,
                    None => (
                        Code::GenericValue,
                        format!("`{}` is generic, so it is not one value", self.program.name_of(id)),
                        wrapped,
                    ),
                }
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

    /// A test on amounts of any currency, where one on a particular currency is expected.
    fn currency_predicate(&mut self, id: FunctionId, expected: Option<Ty>, span: Span) -> Option<Expr> {
        let (signature, types) = (&self.program.signatures[id], &mut self.program.types);
        let ([param], Type::Function(amounts, Ty::BOOL)) = (&signature.params[..], &types[expected?]) else {
            return None;
        };
        let &[amount] = &amounts[..] else { return None };
        if !matches!(types[param.ty], Type::Money(_)) || signature.result != Ty::BOOL {
            return None;
        }
        let type_args = overload::type_arguments(signature, types, &[amount])?;
        let param = self.temporary(amount, span);
        let callee = hir::Callee::Function(id, type_args.into_iter().collect::<Option<_>>()?);
        let call = hir::Call {
            callee,
            args: vec![self.read_temporary(param, span)],
            on_failure: hir::OnFailure::Impossible,
        };
        let callable =
            expression_callable(vec![param], Expr { kind: ExprKind::Call(call), ty: Ty::BOOL, span });
        Some(self.lambda_of(Lambda { captures: Vec::new(), callable }, span))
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
