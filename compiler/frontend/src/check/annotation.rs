//! Resolves the types that are written in the source.

use sabline_abi::Code;
use strum::VariantArray;

use super::{State, suggest};
use crate::diagnostic::Suggestion;
use crate::program::Program;
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast::{self, TypeKind};
use crate::types::{Bound, Currency, RecordId, RecordKind, Ty, Type};

const BUILT_IN: [(&str, Ty); 5] =
    [("Int", Ty::INT), ("Float", Ty::FLOAT), ("Bool", Ty::BOOL), ("Text", Ty::TEXT), ("Handle", Ty::HANDLE)];
const LIBRARY_ONLY: [(&str, Ty); 4] =
    [("Vector", Ty::VECTOR), ("Word", Ty::WORD), ("Rounding", Ty::ROUNDING), ("Overloads", Ty::OVERLOADS)];

pub(super) struct TypeResolver<'a> {
    pub program: &'a mut Program,
    pub state: &'a mut State,
    /// The type variables of the enclosing function, and their bounds.
    pub variables: &'a [Symbol],
    pub bounds: &'a [Bound],
}

impl TypeResolver<'_> {
    pub fn resolve(&mut self, annotation: &ast::Type) -> Ty {
        let ty = match &annotation.kind {
            TypeKind::Error => return Ty::ERROR,
            TypeKind::Named(path, args) => return self.named(path, args),
            TypeKind::Tuple(items) => {
                let items: Vec<_> = items.iter().map(|item| self.resolve(item)).collect();
                return self.program.tuple(&items);
            }
            TypeKind::Optional(inner) => {
                let inner = self.resolve(inner);
                return self.program.types.optional(inner);
            }
            TypeKind::List(item) => Type::List(self.resolve(item)),
            TypeKind::Function(params, result) => Type::Function(
                params.iter().map(|param| self.resolve(param)).collect(),
                result.as_deref().map_or(Ty::UNIT, |result| self.resolve(result)),
            ),
            TypeKind::Map(key, value) => {
                let key_type = self.resolve(key);
                Type::Map(self.ordered(key_type, key.span), self.resolve(value))
            }
            TypeKind::Secret(written) => {
                let inner = self.resolve(written);
                if self.program.types.is_secret(inner) {
                    let outer = annotation.span.to(written.span.at_start());
                    self.state
                        .diagnostics
                        .error(Code::DoubleSecret, annotation.span, "a Secret cannot be secret twice")
                        .fix(Suggestion::new("write `Secret of` once").remove(outer));
                    return inner;
                }
                Type::Secret(inner)
            }
            TypeKind::Money(name) => Type::Money(self.currency_parameter(*name)),
        };
        self.program.types.intern(ty)
    }

    /// What follows `Money of`: a currency, or a type variable that stands for one.
    fn currency_parameter(&mut self, name: ast::Name) -> Ty {
        let word = self.program.symbols[name.symbol].to_owned();
        let Some(index) = self.variables.iter().position(|&variable| variable == name.symbol) else {
            return self.currency(Some(&word), name.span);
        };
        if self.is_user(name.span) && self.bounds[index] != Bound::Currency {
            let message = format!("`{word}` could be any type, and not only a currency");
            let fix = format!("give the function a parameter whose type has `Money of {word}`");
            self.state.diagnostics.error(Code::BadCurrency, name.span, message).fix(fix);
            return Ty::ERROR;
        }
        self.program.types.intern(Type::Param(index, name.symbol))
    }

    /// `code` is `None` where something other than a literal stands for it.
    pub fn currency(&mut self, code: Option<&str>, span: Span) -> Ty {
        let message = match code {
            Some(code) if let Ok(currency) = code.parse() => {
                return self.program.types.intern(Type::Currency(currency));
            }
            Some(code) => format!("`{code}` is not a known currency"),
            None => "the currency must be written in the call".to_owned(),
        };
        let codes: Vec<_> = Currency::VARIANTS.iter().map(|currency| currency.code()).collect();
        let fix = format!("write one of {}", codes.join(" "));
        self.state.diagnostics.error(Code::BadCurrency, span, message).fix(fix);
        Ty::ERROR
    }

    /// A built-in type such as `Int`, or a type variable.
    pub fn simple(&mut self, name: ast::Name) -> Option<Ty> {
        let library_only = if self.is_user(name.span) { &[][..] } else { &LIBRARY_ONLY };
        let word = &self.program.symbols[name.symbol];
        match BUILT_IN.iter().chain(library_only).find(|&&(built_in, _)| built_in == word) {
            Some(&(_, ty)) => Some(ty),
            None => self.variable(name.symbol),
        }
    }

    /// The record or the enum that a path names.
    pub fn record(&mut self, path: &ast::Path) -> Option<RecordId> {
        let (scopes, ast::Name { symbol, span }) = (&self.program.scopes, path.name);
        match path.module {
            Some(module) => {
                scopes.module(span.file, module.symbol).find_map(|names| names.records.get(&symbol)).copied()
            }
            None => scopes.record(span.file, symbol),
        }
    }

    /// The type, if it can be a map's key, or the item of a set or a heap.
    pub fn ordered(&mut self, ty: Ty, span: Span) -> Ty {
        if !self.is_user(span) || self.program.types.satisfies(ty, Bound::Ordered, self.bounds) {
            return ty;
        }
        let message = format!(
            "{} has no order, so it cannot be a map's key, or in a set or a heap",
            self.program.type_name(ty)
        );
        let is_variable = matches!(self.program.types[ty], Type::Param(..));
        let fix =
            if is_variable { suggest::ORDER_VARIABLE } else { "use one of its parts, or `to_text(value)`" };
        self.state.diagnostics.error(Code::UnknownType, span, message).fix(fix);
        Ty::ERROR
    }

    fn instance(&mut self, id: RecordId, path: &ast::Path, mut written: &[ast::Type]) -> Ty {
        let record = &self.program.types.records[id];
        let (kind, arity, declared) = (record.kind, record.type_params.len(), record.span);
        if let ([ast::Type { kind: TypeKind::Tuple(items), .. }], 2..) = (written, arity) {
            written = items;
        }
        if written.len() != arity {
            let name = self.program.sources.quote(path.span());
            let fix = match arity {
                0 => format!("write only `{name}`"),
                1 => format!("write `{name} of T`"),
                _ => format!("write `{name} of (A, B)`, with {arity} types"),
            };
            self.state
                .diagnostics
                .error(
                    Code::UnknownType,
                    path.span(),
                    format!("`{name}` takes {arity} type(s), not {}", written.len()),
                )
                .fix(fix);
            return Ty::ERROR;
        }
        let mut args = Vec::new();
        for arg in written {
            let ty = self.resolve(arg);
            args.push(if matches!(kind, RecordKind::Set | RecordKind::Heap) {
                self.ordered(ty, arg.span)
            } else {
                ty
            });
        }
        let ty = self.program.types.intern(Type::Record(id, args.into()));
        self.state.occurrences.add_name(path.span(), ty, declared);
        ty
    }

    fn variable(&mut self, name: Symbol) -> Option<Ty> {
        let index = self.variables.iter().position(|&variable| variable == name)?;
        Some(self.program.types.intern(Type::Param(index, name)))
    }

    fn named(&mut self, path: &ast::Path, args: &[ast::Type]) -> Ty {
        if path.module.is_none()
            && args.is_empty()
            && let Some(ty) = self.simple(path.name)
        {
            return ty;
        }
        if let Some(id) = self.record(path) {
            return self.instance(id, path, args);
        }
        if !self.state.unparsed.may_include_record(path) {
            let written = self.program.sources.quote(path.span());
            let fix = suggest::ambiguous_record(self.program, path)
                .unwrap_or_else(|| suggest::unknown_type(&written, path.span()));
            self.state
                .diagnostics
                .error(Code::UnknownType, path.span(), format!("unknown type `{written}`"))
                .fix(fix);
        }
        Ty::ERROR
    }

    fn is_user(&self, span: Span) -> bool {
        self.program.sources[span.file].origin == Origin::User
    }
}

pub fn is_built_in_type(name: &str) -> bool {
    BUILT_IN.iter().any(|&(built_in, _)| built_in == name)
}
