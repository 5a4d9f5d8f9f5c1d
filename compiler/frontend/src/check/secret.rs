//! Checks the use of secrets. A pure operation on a secret is deferred: it becomes a function value,
//! which runs only if `declassify` is called on the result.

use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::lambda::expression_callable;
use crate::diagnostic::Diagnostic;
use crate::hir::{Callee, Expr, ExprKind, Lambda, LocalId};
use crate::known::KnownItem;
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::Ty;

/// Where a secret entered the function, for messages.
#[derive(Clone)]
pub(super) struct SecretOrigin {
    what: String,
    span: Span,
}

impl Checker<'_> {
    /// Applies an operation now, or defers it if an operand holds a secret.
    pub(super) fn apply_or_defer<const N: usize>(
        &mut self,
        operands: [Expr; N],
        span: Span,
        apply: impl FnOnce(&mut Self, [Expr; N]) -> Expr,
    ) -> Expr {
        if !operands.iter().any(|operand| self.program.types.carries_secret(operand.ty)) {
            return apply(self, operands);
        }
        self.defer(operands.into(), span, |checker, operands| match operands.try_into() {
            Ok(operands) => apply(checker, operands),
            Err(_) => unreachable!("deferring keeps the number of operands"),
        })
    }

    /// Evaluates the operands now, and the operation on their contents only when it is forced.
    pub(super) fn defer(
        &mut self,
        operands: Vec<Expr>,
        span: Span,
        apply: impl FnOnce(&mut Self, Vec<Expr>) -> Expr,
    ) -> Expr {
        let captures: Vec<_> =
            operands.iter().map(|operand| self.temporary(operand.ty, operand.span)).collect();
        let contents = captures
            .iter()
            .zip(&operands)
            .map(|(&held, operand)| self.forced(self.read_temporary(held, operand.span)));
        let contents = contents.collect();
        let value = apply(self, contents);
        if value.ty == Ty::ERROR {
            return error_expr(span);
        }
        let callable = expression_callable(Vec::new(), self.forced(value));
        let computation = self.lambda_of(
            Lambda { captures: captures.clone(), can_fail: false, has_effects: false, callable },
            span,
        );
        let deferred = self.call_known(KnownItem::Defer, vec![computation], span);
        let ty = deferred.ty;
        Expr { kind: ExprKind::Bind(captures, operands.into_iter().chain([deferred]).collect()), ty, span }
    }

    /// A secret's contents. Only for code that is itself deferred.
    pub(super) fn forced(&mut self, value: Expr) -> Expr {
        let span = value.span;
        if self.program.types.is_secret(value.ty) {
            self.call_known(KnownItem::Force, vec![value], span)
        } else {
            value
        }
    }

    /// A list or a map with the contents of the secrets that it holds. Only for deferred code.
    pub(super) fn reveal_items(&mut self, value: Expr) -> Expr {
        let (span, ty) = (value.span, self.program.types.without_nested_secrets(value.ty));
        if ty == value.ty {
            value
        } else {
            self.call_known(KnownItem::Reveal, vec![Expr { kind: ExprKind::Zero, ty, span }, value], span)
        }
    }

    pub(super) fn note_secret(&mut self, local: LocalId, origin: impl FnOnce(&Self) -> Option<SecretOrigin>) {
        if self.program.types.carries_secret(self.locals[local].ty)
            && let Some(origin) = origin(self)
        {
            self.secret_origins.insert(local, origin);
        }
    }

    pub(super) fn parameter_origin(&self, name: ast::Name) -> SecretOrigin {
        SecretOrigin { what: format!("the parameter `{}`", self.spelling(name)), span: name.span }
    }

    pub(super) fn secret_origin(&self, expr: &Expr) -> Option<SecretOrigin> {
        if !self.program.types.carries_secret(expr.ty) {
            return None;
        }
        let inherited = expr.operands().iter().find_map(|operand| self.secret_origin(operand));
        inherited.or_else(|| match &expr.kind {
            ExprKind::Local { local, .. } => self.secret_origins.get(local).cloned(),
            ExprKind::Call(call) => {
                let Callee::Function(id, _) = call.callee else { return None };
                let callee = &self.program.signatures[id];
                let is_named = callee.origin != Origin::Prelude || callee.is_builtin();
                is_named.then(|| SecretOrigin {
                    what: format!("`{}`", self.program.name_of(id)),
                    span: expr.span,
                })
            }
            _ => None,
        })
    }

    fn describe_secret(&self, value: &Expr) -> String {
        let from = self.secret_origin(value).map(|origin| {
            format!(" that came from {} at line {}", origin.what, self.program.sources.line_of(origin.span))
        });
        let holding = if self.program.types.is_secret(value.ty) { "" } else { ", holding a secret" };
        format!("{}{holding}{}", self.describe_type(value.ty), from.unwrap_or_default())
    }

    /// An error at a secret value, with a label where the secret came from.
    fn secret_error(&mut self, code: Code, value: &Expr, message: String) -> &mut Diagnostic {
        let origin = self.secret_origin(value).map(|origin| origin.span).filter(|&span| span != value.span);
        self.error(code, value.span, message).label_if(origin, "the secret comes from here")
    }

    pub(super) fn report_leak(&mut self, value: &Expr, place: &str, why: &str) {
        let message = format!("{place} is {}, and {why}", self.describe_secret(value));
        self.secret_error(Code::SecretLeak, value, message)
            .fix("to send a key without seeing it: `request_auth(method, url, body, headers, \"Bearer \" + key)`")
            .fix("if it is no secret: `declassify(value, \"why\")`, with `uses declassify`");
    }

    pub(super) fn report_branch(&mut self, condition: &Expr, keyword: &str) {
        let message = format!("`{keyword}` would branch on {}", self.describe_secret(condition));
        self.secret_error(Code::SecretBranch, condition, message)
            .fix("to learn whether a variable is set: `env_has(\"NAME\")`")
            .fix("to look on purpose: `declassify(condition, \"why\")`, with `uses declassify`");
    }
}
