//! Decides what `a.f(x)` means: a module's function, a variant, a function in a field, or `f(a, x)`.

use sabline_abi::Code;

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::call::written;
use super::coerce::none;
use super::failure::Handler;
use crate::attribute::FunctionAttribute;
use crate::hir::{Expr, FunctionId};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{PRESENT, RecordKind, Ty, Type};

impl Checker<'_> {
    pub(super) fn method(
        &mut self,
        receiver: &ast::Expr,
        name: ast::Name,
        args: &[ast::Expr],
        expected: Option<Ty>,
        mut handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        if let Some(variant) = self.qualified_variant(receiver, name, Some(args), expected, span) {
            return variant;
        }
        if let ast::ExprKind::Name(module) = receiver.kind
            && self.means_module(module, name, args.len())
        {
            return self.call(&ast::Path { module: Some(module), name }, args, expected, handler, span);
        }
        if let Some(ty) = self.place_type(receiver)
            && let Some(overloads) = self.functions_for(name, ty)
        {
            let signature = &self.program.signatures[overloads[0]];
            if signature.known == Some(KnownItem::Pop) && args.is_empty() {
                return self.pop_from_place(receiver, handler, span);
            }
            if signature.params.first().is_some_and(|first| first.is_inout) {
                let args = [Argument::Written(receiver)].into_iter().chain(written(args)).collect();
                return self.named_call(&overloads, name.span, args, expected, handler, span);
            }
            let sorts_a_set =
                signature.known == Some(KnownItem::Sort) && self.program.types.is(ty, RecordKind::Set);
            if signature.is(FunctionAttribute::Updates) && !sorts_a_set {
                self.note_method_value(receiver, name, span);
            }
        }
        let value = self.postfix_chain(receiver, None, handler.as_deref_mut());
        if value.ty == Ty::UNIT {
            self.error(Code::NoResult, receiver.span, "this call returns nothing")
                .fix("make it a statement of its own");
        }
        if matches!(value.ty, Ty::ERROR | Ty::UNIT) {
            return self.failed_call(args, handler, span);
        }
        let overloads = self.functions_for(name, value.ty);
        if let Some(index) = self.function_field(value.ty, name) {
            if overloads.is_some_and(|overloads| self.is_callable(&overloads, value.ty, args.len() + 1)) {
                self.report_two_meanings(
                    name,
                    &format!("the field `{}`", self.spelling(name)),
                    "copy the field into a variable",
                );
            }
            let function = self.field_of(value, index, receiver.span.to(name.span));
            return self.value_call(function, written(args), handler, span);
        }
        let ty = value.ty;
        let mut all: Vec<_> = [Argument::Checked(value)].into_iter().chain(written(args)).collect();
        match overloads {
            _ if let Some(function) = self.function_in_variable(name) => {
                self.value_call(function, all, handler, span)
            }
            Some(overloads)
                if self.program.signatures[overloads[0]].known == Some(KnownItem::Pop) && args.is_empty() =>
            {
                let container = self.check_argument(all.remove(0), None);
                self.next_item(container, handler, span)
            }
            Some(overloads) => self.named_call(&overloads, name.span, all, expected, handler, span),
            None => {
                if !self.state.unparsed.may_include(name.symbol) {
                    let (message, fix) = self.explain_unknown_method(name, ty, args.len() + 1);
                    self.error(Code::UnknownFunction, name.span, message).fix(fix);
                }
                self.abandon(all, handler, span)
            }
        }
    }

    /// The functions that `name` means for a receiver of this type.
    pub(super) fn functions_for(&mut self, name: ast::Name, receiver: Ty) -> Option<Vec<FunctionId>> {
        let visible = self.program.scopes.function(name.span.file, name.symbol)?.to_vec();
        Some(self.overloads_for(visible, receiver))
    }

    fn function_field(&mut self, record: Ty, name: ast::Name) -> Option<usize> {
        let index = self.field_index(record, name)?;
        let ty = self.program.types.field_type(record, index);
        matches!(self.program.types[ty], Type::Function(..)).then_some(index)
    }

    fn is_callable(&mut self, overloads: &[FunctionId], first: Ty, count: usize) -> bool {
        let fitting: Vec<_> =
            overloads.iter().copied().filter(|&id| self.program.signatures[id].takes(count)).collect();
        self.takes_first(&fitting, first)
    }

    /// A variable may have a module's name. Then the call means whichever fits.
    pub(super) fn means_module(&mut self, module: ast::Name, name: ast::Name, count: usize) -> bool {
        let Some(variable) = self.variable_type(module) else {
            return !self.is_defined(module) && !self.state.variants.contains_key(&module.symbol)
                || self.program.scopes.module(module.span.file, module.symbol).next().is_some();
        };
        let in_module = self
            .program
            .scopes
            .module_function(module.span.file, module.symbol, name.symbol)
            .unwrap_or_default();
        let fits_module = in_module.iter().any(|&id| self.program.signatures[id].takes(count));
        let is_record = self.type_resolver().record(&ast::Path { module: Some(module), name }).is_some();
        if fits_module
            && self
                .functions_for(name, variable)
                .is_some_and(|overloads| self.is_callable(&overloads, variable, count + 1))
        {
            self.report_two_meanings(
                name,
                &format!("the function of the module `{}`", self.spelling(module)),
                "rename the variable",
            );
        }
        fits_module || is_record
    }

    fn report_two_meanings(&mut self, name: ast::Name, other: &str, advice: &str) {
        let word = self.spelling(name);
        let (message, fix) = (
            format!("this could call {other}, or `{word}` in method form"),
            format!("write `{word}(value, …)`, or {advice}"),
        );
        self.error(Code::Ambiguous, name.span, message).fix(fix);
    }

    /// `subject?.rest` is `none` if the subject is.
    pub(super) fn optional_chain(
        &mut self,
        [subject, rest]: &[ast::Expr; 2],
        mut handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let subject = self.postfix_chain(subject, None, handler.as_deref_mut());
        if self.program.types.present(subject.ty).is_none() {
            if self.program.types.is_secret(subject.ty) {
                self.report_branch(&subject, "?.");
            } else if subject.ty != Ty::ERROR {
                let message = format!(
                    "`?.` is for a value that may be `none`, but this is {}",
                    self.describe_type(subject.ty)
                );
                self.error(Code::TypeMismatch, subject.span, message).fix("write `.`");
            }
            self.find_handler(handler);
            return error_expr(span);
        }
        self.unwrapping(subject, span, |checker, present| {
            checker.present = Some(present);
            let mut value = checker.postfix_chain(rest, None, handler);
            if value.ty == Ty::UNIT {
                checker
                    .error(Code::NoResult, span, "this call returns nothing")
                    .fix("write `if let value = … { }`");
                value = error_expr(span);
            }
            let ty = if checker.program.types.present(value.ty).is_some() {
                value.ty
            } else {
                checker.program.types.optional(value.ty)
            };
            [checker.coerce(value, ty), none(ty, span)]
        })
    }

    /// Chooses by whether an optional has a value. `branches` gets that value, and gives the two results.
    pub(super) fn unwrapping(
        &mut self,
        optional: Expr,
        span: Span,
        branches: impl FnOnce(&mut Self, Expr) -> [Expr; 2],
    ) -> Expr {
        let held = self.temporary(optional.ty, optional.span);
        self.note_origin(held, &optional);
        let whole = self.read_temporary(held, optional.span);
        let (test, present) =
            (self.is_variant(whole.clone(), PRESENT), self.field_of(whole, PRESENT, optional.span));
        let [then, otherwise] = branches(self, present);
        let choice = Expr::choose(test, then, otherwise, span);
        Expr { ty: choice.ty, kind: crate::hir::ExprKind::Bind(vec![held], vec![optional, choice]), span }
    }
}
