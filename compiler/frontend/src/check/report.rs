//! Helpers for reporting errors in a body.

use sabline_abi::Code;

use super::body::Checker;
use crate::diagnostic::Diagnostic;
use crate::hir::Expr;
use crate::source::{Origin, Span};
use crate::types::{Ty, Type};

impl Checker<'_> {
    /// Reports a value that does not have the expected type, and gives that error. `what` names the value.
    pub fn require(
        &mut self,
        expected: Ty,
        value: &Expr,
        code: Code,
        what: &dyn Fn() -> String,
    ) -> Option<&mut Diagnostic> {
        if self.unifies(expected, value.ty) {
            return None;
        }
        let [wanted, found] = [expected, value.ty].map(|ty| self.describe_type(ty));
        let message = format!("{} must be {wanted}, but this is {found}", what());
        let code = if self.differ_in_currency(expected, value.ty) { Code::MixedCurrencies } else { code };
        let fix = self.suggest_conversion(expected, value);
        Some(self.error(code, value.span, message).fix(fix))
    }

    /// The source text that gives a value, which for `try f(x)` is more than the value's own span.
    pub fn written_span(&self, value: &Expr) -> Span {
        self.try_spans.get(&value.span).copied().unwrap_or(value.span)
    }

    /// The span, if it is in the program's own files and so worth pointing at.
    pub fn user_span(&self, span: Span) -> Option<Span> {
        (self.program.sources[span.file].origin == Origin::User).then_some(span)
    }

    pub fn differ_in_currency(&self, first: Ty, second: Ty) -> bool {
        match (&self.program.types[first], &self.program.types[second]) {
            (Type::Money(first), Type::Money(second)) => first != second,
            (&Type::List(first), &Type::List(second)) | (&Type::Map(_, first), &Type::Map(_, second)) => {
                self.differ_in_currency(first, second)
            }
            _ => false,
        }
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.state.diagnostics.error(code, span, message)
    }

    pub fn warning(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.state.diagnostics.warning(code, span, message)
    }

    /// A type with its article, such as "an Int".
    pub fn describe_type(&self, ty: Ty) -> String {
        let name = self.program.type_name(ty);
        match name.chars().next() {
            _ if ty == Ty::UNIT => name,
            Some('A' | 'E' | 'I' | 'O') => format!("an {name}"),
            _ => format!("a {name}"),
        }
    }
}
