//! Checks indexes, slices and `in`.

use sabline_abi::Code;

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::failure::Handler;
use crate::hir::{Expr, ExprKind};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{RecordKind, Ty, Type};

impl Checker<'_> {
    /// `whole[key]`, which means `get`.
    pub(super) fn index(
        &mut self,
        whole: Expr,
        key: &ast::Expr,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let get = self.program.known(KnownItem::Get).to_vec();
        if !self.counts_from_end(whole.ty, key) {
            return self.check_call(
                &get,
                vec![Argument::Checked(whole), Argument::Written(key)],
                None,
                handler,
                span,
            );
        }
        self.binding(whole, span, |checker, whole| {
            let key = checker.position(KnownItem::FromEnd, &whole, key);
            checker.check_call(
                &get,
                vec![Argument::Checked(whole), Argument::Checked(key)],
                None,
                handler,
                span,
            )
        })
    }

    /// Only a position that is written with `-` does, so that a computed one cannot wrap around by mistake.
    pub(super) fn counts_from_end(&self, container: Ty, position: &ast::Expr) -> bool {
        let is_map = matches!(
            self.program.types[self.program.types.without_secret(container)],
            Type::Map(..) | Type::Hole(_)
        );
        !is_map && self.program.sources.text(position.span).trim_start_matches('(').starts_with('-')
    }

    /// A position that counts from the end, as one that counts from the start.
    fn position(&mut self, convert: KnownItem, whole: &Expr, written: &ast::Expr) -> Expr {
        let position = self.value_of(written, Some(Ty::INT), &|| "a position".to_owned());
        self.position_from_end(convert, whole.clone(), position)
    }

    pub(super) fn position_from_end(&mut self, convert: KnownItem, whole: Expr, position: Expr) -> Expr {
        let is_json = self.program.types.is(whole.ty, RecordKind::Json);
        let length = if is_json { KnownItem::ArrayLength } else { KnownItem::Length };
        let (length, span) = (self.program.known(length).to_vec(), position.span);
        let length = self.check_call(&length, vec![Argument::Checked(whole)], None, None, span);
        self.apply_or_defer([position, length], span, |checker, operands| {
            checker.call_known(convert, operands.into(), span)
        })
    }

    /// Evaluates a value once, for an expression that reads it twice.
    fn binding(&mut self, value: Expr, span: Span, body: impl FnOnce(&mut Self, Expr) -> Expr) -> Expr {
        let held = self.temporary(value.ty, value.span);
        self.note_origin(held, &value);
        let result = body(self, self.read_temporary(held, value.span));
        Expr { ty: result.ty, kind: ExprKind::Bind(vec![held], vec![value, result]), span }
    }

    pub(super) fn slice(
        &mut self,
        whole: Expr,
        [start, end]: &[Option<Box<ast::Expr>>; 2],
        span: Span,
    ) -> Expr {
        let types = &self.program.types;
        let ty = types.without_secret(whole.ty);
        if !matches!(types[ty], Type::List(_) | Type::Text | Type::Error) && !types.is(ty, RecordKind::Bytes)
        {
            let message = format!(
                "a slice is of a list, a text or bytes, but this is {}",
                self.describe_type(whole.ty)
            );
            self.error(Code::TypeMismatch, whole.span, message).fix("make it a list first");
            return error_expr(span);
        }
        self.binding(whole, span, |checker, whole| {
            let [start, end] = [(start, 0), (end, i64::MAX)].map(|(bound, absent)| match bound {
                Some(bound) if checker.counts_from_end(whole.ty, bound) => {
                    checker.position(KnownItem::BoundFromEnd, &whole, bound)
                }
                Some(bound) => checker.value_of(bound, Some(Ty::INT), &|| "a position".to_owned()),
                None => Expr::int(absent, span),
            });
            let cut = |checker: &mut Self, operands: [Expr; 3]| {
                checker.call_known(KnownItem::Sliced, operands.into(), span)
            };
            // A part of a list of secrets tells nothing of them.
            if checker.program.types.is_secret(whole.ty) {
                checker.apply_or_defer([whole, start, end], span, cut)
            } else {
                cut(checker, [whole, start, end])
            }
        })
    }

    pub(super) fn in_(&mut self, [item, container]: &[ast::Expr; 2], span: Span) -> Expr {
        let early = (!self.needs_context(item) && !matches!(item.kind, ast::ExprKind::Name(_)))
            .then(|| self.value(item, None));
        let container = self.value(container, None);
        let types = &self.program.types;
        let ty = types.without_secret(container.ty);
        let (expected, is_map) = match types[ty] {
            Type::List(item) => (item, false),
            Type::Map(key, _) => (key, true),
            Type::Text | Type::Error => (ty, false),
            _ if let Some(&[item]) = types.args_of(ty, RecordKind::Set) => (item, false),
            _ if types.is(ty, RecordKind::Json) => (Ty::TEXT, false),
            _ => {
                let message = format!(
                    "`in` looks in a list, a set, a map or a text, but this is {}",
                    self.describe_type(ty)
                );
                let fix = if types.is(ty, RecordKind::Tuple) {
                    "write a list, as in `x in [1, 2]`"
                } else {
                    "make it one of those first"
                };
                self.error(Code::TypeMismatch, container.span, message).fix(fix);
                (Ty::ERROR, false)
            }
        };
        let item = early.unwrap_or_else(|| self.value(item, Some(expected)));
        // Anything but a text is sought among the items.
        let (container, expected) = if self.program.types.is(container.ty, RecordKind::Json)
            && self.program.types.without_secret(item.ty) != Ty::TEXT
        {
            (self.call_known(KnownItem::Iterated, vec![container], span), ty)
        } else {
            (container, expected)
        };
        let test = |checker: &mut Self, [item, container]: [Expr; 2]| {
            let container = if is_map { container } else { checker.reveal_items(container) };
            let expected = checker.program.types.without_nested_secrets(expected);
            let item = checker.convert(item, expected, "what `in` looks for");
            if item.ty != expected || expected == Ty::ERROR {
                return Expr::zero(Ty::BOOL, span);
            }
            checker.call_known(KnownItem::IsIn, vec![item, container], span)
        };
        let types = &self.program.types;
        let is_plain = is_map && !types.is_secret(container.ty) && !types.carries_secret(item.ty);
        if is_plain {
            test(self, [item, container])
        } else {
            self.apply_or_defer([item, container], span, test)
        }
    }
}
