//! Types as written to types as meant.

use sabline_abi::Code;

use super::habits;
use crate::program::Program;
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast::{self, TypeKind};
use crate::types::{Bound, Currency, RecordId, Ty, Type};

const BUILT_IN: [(&str, Ty); 5] =
    [("Int", Ty::INT), ("Float", Ty::FLOAT), ("Bool", Ty::BOOL), ("Text", Ty::TEXT), ("Handle", Ty::HANDLE)];
const LIBRARY_ONLY: [(&str, Ty); 3] =
    [("Vector", Ty::VECTOR), ("Word", Ty::WORD), ("Rounding", Ty::ROUNDING)];

pub fn is_built_in_type(name: &str) -> bool {
    BUILT_IN.iter().any(|&(built_in, _)| built_in == name)
}

/// `variables` and `bounds` are those of the enclosing function.
pub fn resolve_type(
    program: &mut Program,
    annotation: &ast::Type,
    variables: &[Symbol],
    bounds: &[Bound],
) -> Ty {
    let mut resolve = |part| resolve_type(program, part, variables, bounds);
    let ty = match &annotation.kind {
        TypeKind::Named(path) => return named(program, path, variables),
        TypeKind::List(item) => Type::List(resolve(item)),
        TypeKind::Function(params, result) => Type::Function(
            params.iter().map(&mut resolve).collect(),
            result.as_deref().map_or(Ty::UNIT, resolve),
        ),
        TypeKind::Map(key, value) => {
            let (key_type, value) = (resolve(key), resolve(value));
            if is_user(program, key.span) && !program.types.satisfies(key_type, Bound::Key, bounds) {
                let message = format!("a map's keys are Int or Text, not {}", program.type_name(key_type));
                program
                    .diagnostics
                    .error(Code::UnknownType, key.span, message)
                    .fix("key it by `to_text(value)`");
                return Ty::ERROR;
            }
            Type::Map(key_type, value)
        }
        TypeKind::Secret(inner) => {
            let inner = resolve(inner);
            if program.types.is_secret(inner) {
                let error = program.diagnostics.error(
                    Code::DoubleSecret,
                    annotation.span,
                    "a Secret cannot be secret twice",
                );
                error.fix("write `Secret of` once");
                return inner;
            }
            Type::Secret(inner)
        }
        TypeKind::Money(name) => {
            Type::Money(variable(program, name.symbol, variables).unwrap_or_else(|| {
                let code = program.symbols[name.symbol].to_owned();
                currency(program, Some(&code), name.span)
            }))
        }
    };
    program.types.intern(ty)
}

/// `code` is `None` where something other than a literal stands for it.
pub fn currency(program: &mut Program, code: Option<&str>, span: Span) -> Ty {
    if let Some(currency) = code.and_then(Currency::named) {
        return program.types.intern(Type::Currency(currency));
    }
    let message = code.map_or("the currency must be written in the call".to_owned(), |code| {
        format!("`{code}` is not a known currency")
    });
    let mut codes: Vec<_> = Currency::all().map(|currency| currency.code).collect();
    codes.sort_unstable();
    program
        .diagnostics
        .error(Code::BadCurrency, span, message)
        .fix(format!("write one of {}", codes.join(" ")));
    Ty::ERROR
}

pub fn variable(program: &mut Program, name: Symbol, variables: &[Symbol]) -> Option<Ty> {
    let index = variables.iter().position(|&variable| variable == name)?;
    Some(program.types.intern(Type::Variable(index, name)))
}

pub fn built_in(program: &Program, name: ast::Name) -> Option<Ty> {
    let library_only = if is_user(program, name.span) { &[][..] } else { &LIBRARY_ONLY };
    BUILT_IN
        .iter()
        .chain(library_only)
        .find(|&&(word, _)| word == &program.symbols[name.symbol])
        .map(|&(_, ty)| ty)
}

pub fn record(program: &Program, path: &ast::Path) -> Option<RecordId> {
    let ast::Name { symbol, span } = path.name;
    match path.module {
        Some(module) => program
            .scopes
            .module(span.file, module.symbol)
            .find_map(|names| names.records.get(&symbol))
            .copied(),
        None => program.scopes.record(span.file, symbol),
    }
}

/// The fix for a record's name that several files have.
pub fn namesakes(program: &Program, path: &ast::Path) -> Option<String> {
    let records = program.scopes.namesakes.get(&path.name.symbol)?;
    let names =
        records.iter().map(|&record| format!("`{}`", program.types.record_name(record, &program.symbols)));
    Some(format!("several files have one: write {}", names.collect::<Vec<_>>().join(" or ")))
}

fn named(program: &mut Program, path: &ast::Path, variables: &[Symbol]) -> Ty {
    if path.module.is_none()
        && let Some(ty) =
            built_in(program, path.name).or_else(|| variable(program, path.name.symbol, variables))
    {
        return ty;
    }
    if let Some(record) = record(program, path) {
        return program.types.intern(Type::Record(record));
    }
    let written = program.sources.quote(path.span());
    let fix = namesakes(program, path).unwrap_or_else(|| habits::type_name(&written));
    program.diagnostics.error(Code::UnknownType, path.span(), format!("unknown type `{written}`")).fix(fix);
    Ty::ERROR
}

fn is_user(program: &Program, span: Span) -> bool {
    program.sources[span.file].origin == Origin::User
}
