//! Checks that every call that can fail is handled, by `try`, `else` or `check`.

use sabline_abi::Code;

use super::body::{Checker, Context};
use crate::diagnostic::Suggestion;
use crate::hir::{Expr, ExprKind, OnFailure};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::Ty;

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

    /// Finds what would handle a failure here, and notes that it was needed.
    pub(super) fn find_handler(&mut self, handler: Option<&mut Handler>) -> Option<OnFailure> {
        if let Some(handler) = handler {
            handler.was_needed = true;
            return Some(handler.on_failure);
        }
        *self.frame.fallback_is_needed.as_mut()? = true;
        Some(OnFailure::Caught)
    }

    fn report_unhandled(&mut self, name: &str, span: Span) {
        let call = self.short_quote(span);
        let mut fixes: Vec<Suggestion> = vec![format!("give a fallback: `{call} else …`").into()];
        if self.frame.context == Context::Function {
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

    pub(super) fn try_(
        &mut self,
        operand: &ast::Expr,
        keyword: Span,
        expected: Option<Ty>,
        span: Span,
    ) -> Expr {
        let mut handler = Handler::new(OnFailure::Propagated);
        let checked = self.postfix_chain(operand, expected, Some(&mut handler));
        self.try_spans.insert(checked.span, span);
        if self.allows_try() {
            if let Some(has_try) = &mut self.frame.check_has_try {
                *has_try = true;
            }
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
        let outer = self.frame.fallback_is_needed.replace(false);
        let checked = self.value(attempt, expected);
        if std::mem::replace(&mut self.frame.fallback_is_needed, outer) != Some(true) {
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
        let fallback = self.value_of(fallback, Some(checked.ty), &|| "the fallback".to_owned());
        Expr { ty: checked.ty, kind: ExprKind::Fallback(Box::new([checked, fallback])), span }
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

    fn allows_try(&self) -> bool {
        self.frame.can_fail || self.frame.check_has_try.is_some()
    }

    fn advise_or_fail(&self) -> String {
        match self.frame.context {
            Context::Function => {
                format!("add `or fail` to the signature of `{}`", self.spelling(self.declaration.name))
            }
            Context::Lambda => {
                "a function value cannot fail: give a fallback with `else`, or use a `for` loop".to_owned()
            }
            _ => "give a fallback with `else`".to_owned(),
        }
    }
}
