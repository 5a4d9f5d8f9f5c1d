//! Checks that every call that can fail is handled, by `try`, `else` or `check`.

use sabline_abi::Code;

use super::body::{Checker, Context};
use super::coerce::none;
use crate::diagnostic::Suggestion;
use crate::hir::{Expr, ExprKind, OnFailure, Operator};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{RecordKind, Ty};

/// A `try` or a `check`, which is passed down to the calls that it covers.
pub(super) struct Handler {
    on_failure: OnFailure,
    pub was_needed: bool,
}

impl Handler {
    pub fn new(on_failure: OnFailure) -> Handler {
        Handler { on_failure, was_needed: false }
    }
}

impl Checker<'_> {
    /// Decides where the failure of a call that can fail goes, and reports it if nothing handles it.
    pub(super) fn route_failure(
        &mut self,
        handler: Option<&mut Handler>,
        name: &str,
        span: Span,
    ) -> OnFailure {
        self.find_handler(handler).unwrap_or_else(|| {
            self.report_unhandled(name, span);
            OnFailure::Caught
        })
    }

    /// The failure of a function value is that of the call that it is passed to, and goes up unless it is handled.
    pub(super) fn route_callback_failure(
        &mut self,
        handler: Option<&mut Handler>,
        callback: Span,
    ) -> OnFailure {
        self.find_handler(handler).unwrap_or_else(|| {
            if !self.note_passed_up() {
                let fix = self.suggest_or_fail();
                self.error(
                    Code::MisplacedTry,
                    callback,
                    "this can fail, in a function that does not say `or fail`",
                )
                .fix(fix);
            }
            OnFailure::Propagated
        })
    }

    /// Notes a failure that goes to the innermost `check` or to the caller. Gives whether that is allowed here.
    pub(super) fn note_passed_up(&mut self) -> bool {
        match &mut self.frame.check_has_try {
            Some(has_try) => *has_try = true,
            None => self.frame.has_failed = true,
        }
        self.allows_try()
    }

    /// Finds what would handle a failure here, and notes that it was needed.
    pub(super) fn find_handler(&mut self, handler: Option<&mut Handler>) -> Option<OnFailure> {
        if let Some(handler) = handler {
            handler.was_needed = true;
            return Some(handler.on_failure);
        }
        if let Some(is_needed) = &mut self.frame.fallback_is_needed {
            *is_needed = true;
            return Some(OnFailure::Caught);
        }
        *self.frame.try_is_needed.as_mut()? = true;
        self.note_passed_up().then_some(OnFailure::Propagated)
    }

    fn report_unhandled(&mut self, name: &str, span: Span) {
        let call = self.short_quote(span);
        let mut fixes: Vec<Suggestion> = vec![format!("give a fallback: `{call} else …`").into()];
        if matches!(self.frame.context, Context::Function | Context::Callback) {
            let also =
                if self.allows_try() { String::new() } else { format!(", and {}", self.advise_or_fail()) };
            let mut pass_up = Suggestion::new(format!("pass it up: `try {call}`{also}"));
            // `try` takes only a chain that starts with a name.
            if self
                .program
                .sources
                .text(span)
                .starts_with(|first: char| first.is_alphabetic() || first == '_')
            {
                pass_up = self.allowing_failure(pass_up.insert_before(span, "try "));
            }
            fixes.insert(0, pass_up);
            fixes.push(format!("handle it: `check {call} {{ ok value {{ … }} fail why {{ … }} }}`").into());
        }
        self.error(Code::UnhandledFailure, span, format!("`{name}` can fail, and nothing handles that"))
            .fixes(fixes);
    }

    /// The operand of a `try` or a `check`, which also covers the calls among its arguments that no `else` does.
    pub(super) fn handled_chain(
        &mut self,
        chain: &ast::Expr,
        expected: Option<Ty>,
        handler: &mut Handler,
    ) -> Expr {
        let outer = self.frame.try_is_needed.replace(false);
        let checked = self.postfix_chain(chain, expected, Some(handler));
        handler.was_needed |= std::mem::replace(&mut self.frame.try_is_needed, outer) == Some(true);
        checked
    }

    pub(super) fn try_(
        &mut self,
        operand: &ast::Expr,
        keyword: Span,
        expected: Option<Ty>,
        span: Span,
    ) -> Expr {
        let mut handler = Handler::new(OnFailure::Propagated);
        let checked = self.handled_chain(operand, expected, &mut handler);
        self.try_spans.insert(checked.span, span);
        if self.note_passed_up() {
            if !handler.was_needed {
                self.report_needless(&checked, "try", Some(keyword.to(operand.span.at_start())));
            }
            return checked;
        }
        let (code, message) = match self.frame.context {
            Context::Contract => (Code::UngrantedEffect, "a contract cannot use `try`"),
            Context::AfterSecret => (Code::SecretBranch, "a secret would decide whether this `try` runs"),
            _ => (Code::MisplacedTry, "`try` is only for a function that says `or fail`"),
        };
        let fix = self.suggest_or_fail();
        self.error(code, span, message).fix(fix);
        checked
    }

    pub(super) fn fallback(
        &mut self,
        [attempt, fallback]: &[ast::Expr; 2],
        expected: Option<Ty>,
        span: Span,
    ) -> Expr {
        let (mut checked, can_fail) = self.attempt(attempt, expected);
        let present = self.program.types.present(checked.ty);
        if let Some(json) =
            expected.filter(|&ty| present.is_none() && self.program.types.is(ty, RecordKind::Json))
        {
            checked = self.coerce(checked, json);
        }
        if !can_fail && present.is_none() {
            if let ast::ExprKind::Try(keyword, operand) = &attempt.kind {
                let fix = Suggestion::new("remove the `try`, so that a failure gives the fallback");
                self.error(
                    Code::NeedlessHandling,
                    *keyword,
                    "`try` passes the failure up, so `else` has nothing to handle",
                )
                .fix(fix.remove(keyword.to(operand.span.at_start())));
            } else {
                self.report_needless(&checked, "else", Some(attempt.span.at_end().to(fallback.span)));
            }
        }
        let (fork, wanted) = (self.flow.fork(), present.unwrap_or(checked.ty));
        let other = match &fallback.kind {
            _ if self.is_none(fallback) && wanted != Ty::UNIT => {
                none(self.program.types.optional(wanted), fallback.span)
            }
            _ if wanted != Ty::UNIT => self.value(fallback, Some(wanted)),
            ast::ExprKind::Block(block) => {
                let statements = self.block(block);
                self.after(statements, Expr::zero(Ty::UNIT, span), fallback.span)
            }
            _ => self.expr(fallback, None),
        };
        let taken = self.flow.rewind(fork);
        self.flow.join(vec![taken, Some(Vec::new())]);
        self.report_arithmetic_beside_else([attempt, fallback], wanted);

        // With a fallback that may be `none`, so may the result be.
        let ty = if self.program.types.present(other.ty).is_some()
            && self.program.types.present(wanted).is_none()
        {
            self.program.types.optional(wanted)
        } else {
            wanted
        };
        let other = self.convert(other, ty, "the fallback");
        if present.is_none() {
            return either(self.coerce(checked, ty), other, span);
        }
        if can_fail {
            checked = self.none_on_failure(checked);
        }
        self.unwrapping(checked, span, |checker, present| [checker.coerce(present, ty), other])
    }

    pub(super) fn none_on_failure(&mut self, attempt: Expr) -> Expr {
        let (types, span) = (&mut self.program.types, attempt.span);
        let ty = if types.present(attempt.ty).is_some() { attempt.ty } else { types.optional(attempt.ty) };
        either(self.coerce(attempt, ty), none(ty, span), span)
    }

    /// Checks something whose failure is caught, and gives whether it can fail.
    pub(super) fn attempt(&mut self, attempt: &ast::Expr, expected: Option<Ty>) -> (Expr, bool) {
        let outer = self.frame.fallback_is_needed.replace(false);
        let mut checked = self.expr(attempt, expected);
        // A member that is null is as absent as one that is missing.
        if matches!(attempt.kind, ast::ExprKind::Index(_))
            && self.is_user()
            && self.program.types.is(checked.ty, RecordKind::Json)
        {
            checked = self.call_known(KnownItem::UnlessNull, vec![checked], attempt.span);
        }
        (checked, std::mem::replace(&mut self.frame.fallback_is_needed, outer) == Some(true))
    }

    /// In `total + m[k] else 0`, the fallback stands for the whole sum.
    fn report_arithmetic_beside_else(&mut self, [attempt, fallback]: [&ast::Expr; 2], ty: Ty) {
        let is_arithmetic = |side: &ast::Expr| side.bare_operator().is_some_and(Operator::is_arithmetic);
        let starts_with_target = self.assignment_target.is_some_and(|target| {
            let (target, text) = (self.program.sources.text(target), self.program.sources.text(attempt.span));
            text.strip_prefix(target).is_some_and(|rest| rest.trim_start().starts_with('+'))
        });
        let side = match ty {
            _ if !self.is_user() || ty == Ty::ERROR => None,
            Ty::TEXT => Some(attempt).filter(|side| starts_with_target && is_arithmetic(side)),
            _ => [attempt, fallback].into_iter().find(|side| is_arithmetic(side)),
        };
        if let Some(side) = side {
            let written = self.short_quote(side.span);
            self.error(Code::Ambiguous, side.span, "arithmetic beside `else` needs parentheses")
                .fix("put them around the `else`, as in `total + (m[k] else 0)`")
                .fix(format!("or, if the `else` is for all of it, write `({written})`"));
        }
    }

    /// Reports a `try`, an `else` or a `check` of something that cannot fail. Removing `removable` fixes it.
    pub(super) fn report_needless(&mut self, handled: &Expr, keyword: &str, removable: Option<Span>) {
        if handled.ty == Ty::ERROR {
            return;
        }
        let message =
            format!("`{}` cannot fail, so `{keyword}` has nothing to handle", self.short_quote(handled.span));
        let is_list_index = matches!(self.program.known_call(handled), Some((KnownItem::Get, _)));
        let mut fix = Suggestion::new(format!("remove the `{keyword}`"));
        // In `xs[i] else 0` the fallback is wanted, so removing it is no fix.
        if let Some(span) = removable
            && !(is_list_index && keyword == "else")
        {
            fix = fix.remove(span);
        }
        let error = self.error(Code::NeedlessHandling, handled.span, message).fix(fix);
        if is_list_index {
            error.fix("a position past a list's end is an error: test `length` first, or write `get_or(list, i, fallback)`");
        }
    }

    /// The fix for a `try` or a `fail` where failing is not allowed.
    pub(super) fn suggest_or_fail(&mut self) -> Suggestion {
        self.allowing_failure(Suggestion::new(self.advise_or_fail()))
    }

    /// Whether `try` is allowed here, or would be after [`Checker::allowing_failure`].
    pub(super) fn can_be_made_to_fail(&self) -> bool {
        self.allows_try() || self.frame.context == Context::Function
    }

    /// Adds `or fail` to the function's signature, if that is what a `try` here lacks.
    pub(super) fn allowing_failure(&mut self, fix: Suggestion) -> Suggestion {
        if self.allows_try()
            || self.frame.context != Context::Function
            || std::mem::replace(&mut self.signature_edits.or_fail, true)
        {
            return fix;
        }
        fix.insert_after(self.declaration.head, " or fail")
    }

    pub(super) fn allows_try(&self) -> bool {
        self.frame.can_fail || self.frame.check_has_try.is_some()
    }

    fn advise_or_fail(&self) -> String {
        match self.frame.context {
            Context::Function => {
                format!("add `or fail` to the signature of `{}`", self.spelling(self.declaration.name))
            }
            Context::Lambda => {
                "a stored function value cannot fail: give a fallback with `else`, or write it in the call of a library function".to_owned()
            }
            _ => "give a fallback with `else`".to_owned(),
        }
    }
}

fn either(attempt: Expr, fallback: Expr, span: Span) -> Expr {
    Expr { ty: attempt.ty, kind: ExprKind::Fallback(Box::new([attempt, fallback])), span }
}
