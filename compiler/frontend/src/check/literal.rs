//! Checks the literals of lists, maps, sets and tuples, and `none`.

use foldhash::HashMap;
use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::coerce::none;
use crate::hir::{Expr, ExprKind};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{RecordKind, Ty, Type};

impl Checker<'_> {
    pub(super) fn collection(&mut self, literal: &ast::Expr, expected: Option<Ty>) -> Expr {
        let (types, span) = (&self.program.types, literal.span);
        let expected = expected.map(|ty| types.present(ty).unwrap_or(ty));
        if expected.is_some_and(|ty| types.is(ty, RecordKind::Json)) {
            return self.serialised(literal);
        }
        let parts = |is_alike: &dyn Fn(Ty) -> bool| match expected {
            Some(Ty::ERROR) => vec![Ty::ERROR; 2],
            Some(ty) if is_alike(ty) => types[ty].parts().collect(),
            _ => Vec::new(),
        };
        match &literal.kind {
            ast::ExprKind::List(items) => {
                let item = parts(&|ty| matches!(types[ty], Type::List(_))).first().copied();
                self.list(items, item, expected, span)
            }
            ast::ExprKind::Set(items) => {
                let item = parts(&|ty| types.is(ty, RecordKind::Set)).first().copied();
                let items = self.list(items, item, None, span);
                self.set_of(items, span)
            }
            ast::ExprKind::Tuple(items) => {
                let hints = parts(&|ty| types.is(ty, RecordKind::Tuple));
                let items = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| self.value(item, hints.get(index).copied()))
                    .collect();
                self.tuple_of(items, span)
            }
            ast::ExprKind::Map(entries) if !entries.is_empty() => {
                let hints = parts(&|ty| matches!(types[ty], Type::Map(..)));
                let (keys, values): (Vec<_>, Vec<_>) =
                    entries.iter().map(|(key, value)| (key, value)).unzip();
                let keys = self.check_same_type(&keys, hints.first().copied(), "every key of this map");
                let values = self.check_same_type(
                    &values,
                    hints.get(1).copied(),
                    "every value of this map (a record or `Json` can mix types)",
                );
                self.map_of(keys, values, span)
            }
            _ => self.empty_braces(expected, span),
        }
    }

    pub(super) fn none(&mut self, expected: Option<Ty>, span: Span) -> Expr {
        let types = &self.program.types;
        let inner = match expected {
            // It becomes null.
            Some(ty) if types.is(ty, RecordKind::Json) => return self.json_null(span),
            Some(ty) => Some(types.present(ty).unwrap_or(ty)),
            None => self.later_type(span, 0),
        };
        match inner {
            Some(inner) => none(self.program.types.optional(inner), span),
            None => self.report_untyped("none", "let best: Int? = none", None, span),
        }
    }

    fn json_null(&mut self, span: Span) -> Expr {
        none(self.json_type(), span)
    }

    pub(super) fn json_type(&mut self) -> Ty {
        self.program.types.built_in(RecordKind::Json, &[]).unwrap_or(Ty::ERROR)
    }

    /// A value that will become JSON. In a literal, items of different types are each made `Json`.
    pub(super) fn serialised(&mut self, expr: &ast::Expr) -> Expr {
        let (json, span) = (self.json_type(), expr.span);
        let all = |checker: &mut Self, items: Vec<&ast::Expr>| {
            let items: Vec<_> = items.into_iter().map(|item| checker.serialised(item)).collect();
            match items.first().map(|first| first.ty) {
                Some(ty) if items.iter().all(|item| item.ty == ty) => (items, ty),
                _ => (
                    items
                        .into_iter()
                        .map(|item| checker.convert(item, json, "a value among others of other types"))
                        .collect(),
                    json,
                ),
            }
        };
        match &expr.kind {
            ast::ExprKind::List(items) => {
                let (items, item) = all(self, items.iter().collect());
                Expr { kind: ExprKind::List(items), ty: self.program.types.intern(Type::List(item)), span }
            }
            ast::ExprKind::Map(entries) => {
                let (keys, values): (Vec<_>, Vec<_>) =
                    entries.iter().map(|(key, value)| (key, value)).unzip();
                let keys = if keys.is_empty() {
                    (Vec::new(), Ty::TEXT)
                } else {
                    self.check_same_type(&keys, None, "every key of this map")
                };
                let values = all(self, values);
                self.map_of(keys, values, span)
            }
            _ if self.is_none(expr) => self.json_null(span),
            _ => self.value(expr, None),
        }
    }

    /// Checks values that must share a type, starting with one that can tell which. There is at least one.
    fn check_same_type(
        &mut self,
        values: &[&ast::Expr],
        expected: Option<Ty>,
        what: &str,
    ) -> (Vec<Expr>, Ty) {
        let leader = values.iter().position(|value| !self.needs_context(value)).unwrap_or(0);
        let mut first = Some(self.value(values[leader], expected));
        let hint = first.as_ref().map(|first| first.ty);
        let check = |(index, value): (usize, &&ast::Expr)| {
            first.take_if(|_| index == leader).unwrap_or_else(|| self.value(value, hint))
        };
        let values: Vec<_> = values.iter().enumerate().map(check).collect();
        let ty =
            self.widest(hint.into_iter().chain(values.iter().map(|value| value.ty))).unwrap_or(Ty::ERROR);
        (values.into_iter().map(|value| self.convert(value, ty, what)).collect(), ty)
    }

    fn list(&mut self, items: &[ast::Expr], item: Option<Ty>, expected: Option<Ty>, span: Span) -> Expr {
        let (items, item) = if items.is_empty() {
            let Some(item) = item.or_else(|| expected.is_none().then(|| self.later_type(span, 0))?) else {
                return self.report_untyped("[]", "let items: List of Text = []", expected, span);
            };
            (Vec::new(), item)
        } else {
            self.check_same_type(&items.iter().collect::<Vec<_>>(), item, "every item of this list")
        };
        Expr { kind: ExprKind::List(items), ty: self.program.types.intern(Type::List(item)), span }
    }

    pub(super) fn tuple_of(&mut self, items: Vec<Expr>, span: Span) -> Expr {
        let ty = self.program.tuple(&items.iter().map(|item| item.ty).collect::<Vec<_>>());
        let order = (0..items.len()).collect();
        Expr { kind: ExprKind::Record(items, order), ty, span }
    }

    fn set_of(&mut self, items: Expr, span: Span) -> Expr {
        match self.program.types[items.ty] {
            Type::List(item) => match self.type_resolver().ordered(item, span) {
                Ty::ERROR => error_expr(span),
                _ => self.call_known(KnownItem::ToSet, vec![items], span),
            },
            _ => error_expr(span),
        }
    }

    fn map_of(&mut self, (keys, key): (Vec<Expr>, Ty), (values, value): (Vec<Expr>, Ty), span: Span) -> Expr {
        let key = self.type_resolver().ordered(key, keys.first().map_or(span, |first| first.span));
        self.report_repeated_keys(&keys);
        let entries = keys.into_iter().zip(values).flat_map(<[Expr; 2]>::from).collect();
        Expr { kind: ExprKind::Map(entries), ty: self.program.types.intern(Type::Map(key, value)), span }
    }

    fn empty_braces(&mut self, expected: Option<Ty>, span: Span) -> Expr {
        let ty = expected.or_else(|| self.later_type(span, 0));
        match ty.map(|ty| (ty, &self.program.types[ty])) {
            Some((_, &Type::Map(key, value))) => self.map_of((Vec::new(), key), (Vec::new(), value), span),
            Some((ty, Type::Hole(_) | Type::Error)) => {
                self.holes.braces.insert(ty);
                Expr::zero(ty, span)
            }
            Some((ty, _)) if let Some(&[item]) = self.program.types.args_of(ty, RecordKind::Set) => {
                let items = self.list(&[], Some(item), None, span);
                self.set_of(items, span)
            }
            _ => self.report_untyped("{}", "let counts: Map of Text to Int = {}", ty, span),
        }
    }

    fn report_repeated_keys(&mut self, keys: &[Expr]) {
        let (mut numbers, mut texts) = (HashMap::default(), HashMap::default());
        for key in keys {
            let first = match &key.kind {
                ExprKind::Int(number) => *numbers.entry(number).or_insert(key.span),
                ExprKind::Text(text) => *texts.entry(text).or_insert(key.span),
                _ => continue,
            };
            if first != key.span {
                let message = format!("the key {} is given twice", self.program.sources.quote(key.span));
                self.error(Code::BadLiteral, key.span, message)
                    .label(first, "first given here")
                    .fix("remove one");
            }
        }
    }

    fn report_untyped(&mut self, literal: &str, example: &str, expected: Option<Ty>, span: Span) -> Expr {
        let (code, message) = match expected {
            Some(expected) => (
                Code::TypeMismatch,
                format!("this must be {}, which `{literal}` is not", self.describe_type(expected)),
            ),
            None => (Code::UntypedLiteral, format!("nothing here says what `{literal}` will hold")),
        };
        self.error(code, span, message).fix(format!("give it a type first, as in `{example}`"));
        error_expr(span)
    }
}
