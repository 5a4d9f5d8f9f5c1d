//! Checks that the effects of a call are declared.

use sabline_abi::{Code, Effects};

use super::body::{Checker, Context};
use crate::diagnostic::Suggestion;
use crate::hir::FunctionId;
use crate::source::{Origin, Span};

impl Checker<'_> {
    pub(super) fn require_effects_of(&mut self, callee: FunctionId, span: Span) {
        let effects = self.program.signatures[callee].effects;
        self.frame.effects_used = self.frame.effects_used.with(effects);
        let missing = effects.without(self.frame.effects);
        if missing.is_empty() || self.signature.origin == Origin::Prelude {
            return;
        }
        let needs = format!("`{}` needs `{missing}`", self.program.name_of(callee));
        let (code, why, fix) = match self.frame.context {
            Context::Function | Context::Callback => return self.report_undeclared(&needs, missing, span),
            Context::Lambda => (
                Code::UndeclaredEffect,
                "a stored function value has no effects",
                "write it in the call of a library function, or use a `for` loop",
            ),
            Context::Constant => {
                (Code::UndeclaredEffect, "a constant has no effects", "move this `let` into a function")
            }
            Context::Contract => {
                (Code::UngrantedEffect, "a contract has no effects", "pass the value in as a parameter")
            }
            Context::AfterSecret => (
                Code::SecretBranch,
                "a secret would decide whether it runs",
                "call it first, into a variable",
            ),
        };
        self.error(code, span, format!("{needs}, and {why}")).fix(fix);
    }

    fn report_undeclared(&mut self, needs: &str, missing: Effects, span: Span) {
        let (declaration, declared) = (self.declaration, self.frame.effects);
        let caller = self.spelling(declaration.name);
        let message = format!("{needs}, which `{caller}` does not declare");
        let fix = Suggestion::new(format!(
            "write `uses {}` in the signature of `{caller}`, and in those of its callers",
            declared.with(missing)
        ));
        let added = missing.without(self.signature_edits.effects);
        self.signature_edits.effects = self.signature_edits.effects.with(added);
        let (after, edit, place, label) = match (declaration.effects.first(), declaration.effects.last()) {
            (Some(first), Some(last)) => {
                (last.span, format!(", {added}"), first.span.to(last.span), "declares only this")
            }
            _ => (
                declaration.before_clauses,
                format!(" uses {added}"),
                declaration.name.span,
                "declares no effects",
            ),
        };
        let fix = if added.is_empty() { fix } else { fix.insert_after(after, edit) };
        self.error(Code::UndeclaredEffect, span, message).label(place, label).fix(fix);
    }
}
