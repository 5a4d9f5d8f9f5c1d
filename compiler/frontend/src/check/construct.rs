//! Checks the making of records and of enums' variants.

use std::ops::Range;

use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::suggest;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Field, RecordId, TAG, Ty, Type};

/// A record, or one variant of an enum.
#[derive(Clone, Copy)]
pub(super) struct Constructor {
    pub record: RecordId,
    pub variant: Option<usize>,
}

impl Checker<'_> {
    /// The fields that it is made from.
    pub(super) fn fields_of(&self, Constructor { record, variant }: Constructor) -> Range<usize> {
        let record = &self.program.types.records[record];
        variant.map_or(0..record.fields.len(), |variant| record.variants[variant].fields.clone())
    }

    /// A variant of this name in the enum that a type is, or that it is an optional of.
    pub(super) fn variant_in(&self, ty: Ty, name: ast::Name) -> Option<Constructor> {
        let types = &self.program.types;
        let Type::Record(record, _) = types[types.present(ty).unwrap_or(ty)] else { return None };
        self.variant_of(record, name)
    }

    pub(super) fn variant_of(&self, id: RecordId, name: ast::Name) -> Option<Constructor> {
        let record = &self.program.types.records[id];
        let variant = record.variants.iter().position(|variant| variant.name == name.symbol)?;
        (!self.is_user() || !record.kind.is_opaque())
            .then_some(Constructor { record: id, variant: Some(variant) })
    }

    /// `Name` or `Name(…)`, if that is a variant.
    pub(super) fn bare_variant(
        &mut self,
        name: ast::Name,
        args: Option<&[ast::Expr]>,
        expected: Option<Ty>,
        span: Span,
    ) -> Option<Expr> {
        let constructor = match expected.and_then(|ty| self.variant_in(ty, name)) {
            Some(constructor) => constructor,
            None if args.is_some() && self.program.scopes.record(span.file, name.symbol).is_some() => {
                return None;
            }
            None => match self.state.variants.get(&name.symbol).filter(|_| self.is_user())?[..] {
                [(record, variant)] => Constructor { record, variant: Some(variant) },
                ref several => {
                    let (program, word) = (&*self.program, self.spelling(name));
                    let qualified = |&(record, _): &_| {
                        format!("`{}.{word}`", program.types.record_name(record, &program.symbols))
                    };
                    let fix =
                        format!("write {}", several.iter().map(qualified).collect::<Vec<_>>().join(" or "));
                    self.error(
                        Code::UnknownRecord,
                        name.span,
                        format!("several enums have a variant `{word}`"),
                    )
                    .fix(fix);
                    return Some(error_expr(span));
                }
            },
        };
        Some(self.construct(constructor, name.span, args, expected, span))
    }

    /// `Enum.Name` or `module.Enum.Name`, with or without arguments, if `owner` names an enum.
    pub(super) fn qualified_variant(
        &mut self,
        owner: &ast::Expr,
        name: ast::Name,
        args: Option<&[ast::Expr]>,
        expected: Option<Ty>,
        span: Span,
    ) -> Option<Expr> {
        let path = match &owner.kind {
            &ast::ExprKind::Name(name) => ast::Path { module: None, name },
            ast::ExprKind::Field(module, name) if let ast::ExprKind::Name(module) = module.kind => {
                ast::Path { module: Some(module), name: *name }
            }
            _ => return None,
        };
        if self.is_variable(path.module.unwrap_or(path.name)) {
            return None;
        }
        let record = self
            .type_resolver()
            .record(&path)
            .filter(|&id| !self.program.types.records[id].variants.is_empty())?;
        let Some(constructor) = self.variant_of(record, name) else {
            self.report_no_variant(record, name);
            return Some(error_expr(span));
        };
        Some(self.construct(constructor, owner.span.to(name.span), args, expected, span))
    }

    /// Whether a field or a variant that is not known could be in the part of its declaration that did not parse.
    pub(super) fn may_have_been_skipped(&self, name: ast::Name, broken_text: Option<Span>) -> bool {
        broken_text.is_some_and(|span| {
            let text = self.program.sources.text(span);
            text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == self.spelling(name))
        })
    }

    pub(super) fn report_no_variant(&mut self, id: RecordId, name: ast::Name) {
        let (record, symbols) = (&self.program.types.records[id], &self.program.symbols);
        let message = format!("`{}` has no variant `{}`", &symbols[record.name], &symbols[name.symbol]);
        let names = suggest::shortened_list(
            record.variants.iter().map(|variant| format!("`{}`", &symbols[variant.name])),
        );
        if !self.may_have_been_skipped(name, record.broken_text) {
            let fix = if record.kind.is_opaque() {
                "convert a value, as in `let doc: Json = 5`".to_owned()
            } else {
                format!("it has {names}")
            };
            self.error(Code::UnknownRecord, name.span, message).fix(fix);
        }
    }

    /// `Name(…)`, if that is a record.
    pub(super) fn record(
        &mut self,
        path: &ast::Path,
        args: &[ast::Expr],
        expected: Option<Ty>,
        span: Span,
    ) -> Option<Expr> {
        let id = self.type_resolver().record(path)?;
        let record = &self.program.types.records[id];
        if !record.variants.is_empty() || record.kind.is_opaque() && self.is_user() {
            let fix = match record.kind.is_opaque() {
                true => "make one with `to_set(list)`, `to_bytes(text)`, `heap()` or `from_json(text)`",
                false => "name one of its variants",
            };
            let message = format!("`{}` is not a record", self.spelling(path.name));
            self.error(Code::UnknownRecord, path.span(), message).fix(fix);
            return Some(self.failed_call(args, None, span));
        }
        Some(self.construct(
            Constructor { record: id, variant: None },
            path.span(),
            Some(args),
            expected,
            span,
        ))
    }

    fn construct(
        &mut self,
        constructor: Constructor,
        name: Span,
        args: Option<&[ast::Expr]>,
        expected: Option<Ty>,
        span: Span,
    ) -> Expr {
        let (record, range) =
            (self.program.types.records[constructor.record].clone(), self.fields_of(constructor));
        let given = self.match_fields(
            &record.fields[range.clone()],
            record.broken_text,
            name,
            args.unwrap_or_default(),
        );

        let before = self.inference.snapshot();
        let variables: Vec<_> =
            record.type_params.iter().map(|_| self.inference.fresh(&mut self.program.types)).collect();
        let whole = self.program.types.intern(Type::Record(constructor.record, variables.clone().into()));
        if let Some(expected) = expected {
            let types = &self.program.types;
            if !self.inference.unify(types, whole, expected) {
                self.inference.unify(types, whole, types.present(expected).unwrap_or(expected));
            }
        }
        let mut values = Vec::from_iter(constructor.variant.map(|variant| Expr::int(variant as i64, span)));
        let mut order = Vec::from_iter(constructor.variant.map(|_| TAG));
        for &(position, value) in &given {
            let field = position.map(|position| record.fields[range.start + position]);
            values.push(self.field_value(field, &variables, value));
            order.extend(position.map(|position| range.start + position));
        }
        let mut type_args = Vec::new();
        for (index, &variable) in variables.iter().enumerate() {
            let known = self.inference.fully_resolved(&mut self.program.types, variable);
            type_args.push(known.or_else(|| self.later_type(span, index)).unwrap_or_else(|| {
                let message = format!(
                    "nothing here says what the `{}` of this is",
                    &self.program.symbols[record.type_params[index]]
                );
                self.error(Code::UntypedLiteral, span, message).fix("give the variable a type");
                Ty::ERROR
            }));
        }
        self.inference.roll_back(before);

        let is_complete = values.len() == order.len() && record.broken_text.is_none();
        let mut is_given = vec![false; record.fields.len()];
        order.iter().for_each(|&index| is_given[index] = true);
        let mut missing = Vec::new();
        for index in range.filter(|&index| !is_given[index]) {
            let field = record.fields[index];
            let ty = self.program.types.substitute(field.ty, &type_args);
            match field.default {
                Some(default) => values.push(default_value(default, &type_args, ty, span)),
                None if self.program.types.present(field.ty).is_some() => {
                    values.push(super::coerce::none(ty, span))
                }
                None => missing.push(field),
            }
            order.push(index);
        }
        if is_complete && !missing.is_empty() {
            let message = format!(
                "this `{}` lacks {}",
                self.program.sources.quote(name),
                suggest::field_list(self.program, &missing)
            );
            let declared = self.user_span(record.span);
            self.error(Code::BadLiteral, span, message)
                .label_if(declared, "declared here")
                .fix("give every field, in any order");
        }
        let ty = self.program.types.intern(Type::Record(constructor.record, type_args.into()));
        self.state.occurrences.add_name(
            name,
            ty,
            constructor.variant.map_or(record.span, |variant| record.variants[variant].span),
        );
        Expr { kind: ExprKind::Record(values, order), ty, span }
    }

    /// Each argument's value, with the position of its field unless that has been reported.
    fn match_fields<'e>(
        &mut self,
        fields: &[Field],
        broken_text: Option<Span>,
        owner: Span,
        args: &'e [ast::Expr],
    ) -> Vec<(Option<usize>, &'e ast::Expr)> {
        let mut given_at: Vec<Option<Span>> = vec![None; fields.len()];
        let mut matched = Vec::new();
        for (position, arg) in args.iter().enumerate() {
            let (name, value) = split_named(arg);
            let index = match name {
                Some(name) if fields.get(position).is_none_or(|field| field.name != name.symbol) => {
                    fields.iter().position(|field| field.name == name.symbol)
                }
                _ => Some(position).filter(|_| position < fields.len()),
            };
            let place = name.map_or(arg.span, |name| name.span);
            let earlier = index.and_then(|index| given_at[index].replace(place));
            matched.push((index.filter(|_| earlier.is_none()), value));
            let message = match (index, name) {
                (Some(index), _) if earlier.is_some() => {
                    format!("the field `{}` is given twice", &self.program.symbols[fields[index].name])
                }
                (Some(index), _) => {
                    name.inspect(|name| {
                        self.state.occurrences.add_name(name.span, fields[index].ty, fields[index].span)
                    });
                    continue;
                }
                (None, Some(name)) if self.may_have_been_skipped(name, broken_text) => continue,
                (None, None) if broken_text.is_some() => continue,
                (None, Some(name)) => {
                    format!("`{}` has no field `{}`", self.program.sources.quote(owner), self.spelling(name))
                }
                (None, None) => {
                    format!("`{}` has {} field(s)", self.program.sources.quote(owner), fields.len())
                }
            };
            let fix = format!("give each of {} once", suggest::field_list(self.program, fields));
            self.error(Code::BadLiteral, place, message).label_if(earlier, "first given here").fix(fix);
        }
        matched
    }

    fn field_value(&mut self, field: Option<Field>, variables: &[Ty], value: &ast::Expr) -> Expr {
        let Some(field) = field else { return self.value(value, Some(Ty::ERROR)) };
        let ty = self.program.types.substitute(field.ty, variables);
        let expected = self.inference.fully_resolved(&mut self.program.types, ty);
        let value = self.value(value, expected);
        let value = self.wrap_for(ty, value);
        if !self.inference.unify(&self.program.types, ty, value.ty) {
            let (what, declared) =
                (format!("the field `{}`", &self.program.symbols[field.name]), self.user_span(field.span));
            if let Some(error) =
                self.require(expected.unwrap_or(field.ty), &value, Code::TypeMismatch, &|| what.clone())
            {
                error.label_if(declared, "the field is declared here");
            }
        }
        value
    }

    /// Makes a value optional if `place` is a `T?` whose `T` is still to be inferred.
    pub(super) fn wrap_for(&mut self, place: Ty, value: Expr) -> Expr {
        let types = &mut self.program.types;
        if !types.has_infer(place) || types.present(place).is_none() || types.present(value.ty).is_some() {
            return value;
        }
        let optional = types.optional(value.ty);
        self.coerce(value, optional)
    }
}

/// An argument's name, if it has one, and its value.
pub(super) fn split_named(arg: &ast::Expr) -> (Option<ast::Name>, &ast::Expr) {
    match &arg.kind {
        ast::ExprKind::Named(name, value) => (Some(*name), value),
        _ => (None, arg),
    }
}

pub(super) fn default_value(default: FunctionId, type_args: &[Ty], ty: Ty, span: Span) -> Expr {
    let call = Call {
        callee: Callee::Function(default, type_args.into()),
        args: Vec::new(),
        on_failure: OnFailure::Impossible,
    };
    Expr { kind: ExprKind::Call(call), ty, span }
}
