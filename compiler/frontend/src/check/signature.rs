//! Checks a function's signature.

use sabline_abi::{Code, Effect, Effects};

use super::State;
use super::annotation::{TypeResolver, is_built_in_type};
use super::inout::outcome_type;
use crate::attribute::FunctionAttribute;
use crate::diagnostic::Diagnostics;
use crate::program::Program;
use crate::signature::{Param, Signature};
use crate::source::{Origin, Symbol};
use crate::syntax::ast::{self, SignatureErrors, TypeKind};
use crate::types::{Bound, Ty};

pub(super) fn check_signature(
    program: &mut Program,
    state: &mut State,
    function: &ast::Function,
) -> Signature {
    let ast::Name { symbol: name, span } = function.name;
    let variables: Vec<_> = function.type_variables.iter().map(|(variable, _)| variable.symbol).collect();
    let bounds = bounds(program, &mut state.diagnostics, function);
    let mut resolver = TypeResolver { program, state, variables: &variables, bounds: &bounds };
    let param = |ast::TypedName { name, ty, is_inout, .. }: &ast::TypedName| Param {
        name: name.symbol,
        ty: resolver.resolve(ty),
        is_inout: *is_inout,
        default: None,
        span: name.span.to(ty.span),
    };
    let params: Vec<_> = function.callable.params.iter().map(param).collect();
    let result = function.callable.result.as_ref().map_or(Ty::UNIT, |result| resolver.resolve(result));

    let outcome = outcome_type(program, &params, result, function.can_fail);

    let diagnostics = &mut state.diagnostics;
    let mut signature = Signature {
        name,
        span,
        head: function.head,
        origin: program.sources[span.file].origin,
        variables,
        bounds,
        params,
        result,
        effects: effects(program, diagnostics, function),
        can_fail: function.can_fail,
        outcome,
        is_constant: matches!(function.callable.body, ast::Body::Constant(_)),
        has_syntax_error: function.signature_errors != SignatureErrors::None,
        marks: Vec::new(),
        roles: Vec::new(),
        known: None,
        intrinsic: None,
    };
    if signature.origin != Origin::User {
        read_attributes(program, diagnostics, function, &mut signature);
        resolve_known_item(program, diagnostics, function, &mut signature);
    } else if !signature.has_syntax_error {
        check_type_variables(program, diagnostics, function, &signature);
    }
    signature
}

fn bounds(program: &Program, diagnostics: &mut Diagnostics, function: &ast::Function) -> Vec<Bound> {
    let is_user = program.sources[function.name.span.file].origin == Origin::User;
    let mut bound = |name: ast::Name| {
        let word = &program.symbols[name.symbol];
        word.parse().ok().filter(|&bound| !is_user || bound == Bound::Ordered).unwrap_or_else(|| {
            diagnostics
                .error(Code::UnknownType, name.span, format!("`{word}` is not a bound"))
                .fix("the one bound is `ordered`");
            Bound::Ordered
        })
    };
    let implied = |variable: ast::Name| {
        let is_currency =
            function.callable.params.iter().any(|param| has_money_of(&param.ty, variable.symbol));
        let is_key =
            function.callable.params.iter().any(|param| has_key(program, &param.ty, variable.symbol));
        match (is_user, is_currency, is_key) {
            (true, true, _) => Bound::Currency,
            (true, _, true) => Bound::Ordered,
            _ => Bound::Any,
        }
    };
    function
        .type_variables
        .iter()
        .map(|&(variable, name)| name.map_or_else(|| implied(variable), &mut bound))
        .collect()
}

/// Whether the type is a map that has the variable as its key, or a set or a heap of it.
fn has_key(program: &Program, ty: &ast::Type, variable: Symbol) -> bool {
    let key = match &ty.kind {
        TypeKind::Map(key, _) => Some(&**key),
        TypeKind::Named(path, args) if matches!(&program.symbols[path.name.symbol], "Set" | "Heap") => {
            args.first()
        }
        _ => None,
    };
    key.is_some_and(|key| matches!(&key.kind, TypeKind::Named(path, _) if path.name.symbol == variable))
}

fn has_money_of(ty: &ast::Type, currency: Symbol) -> bool {
    match &ty.kind {
        TypeKind::Money(name) => name.symbol == currency,
        TypeKind::List(inner)
        | TypeKind::Secret(inner)
        | TypeKind::Optional(inner)
        | TypeKind::Map(_, inner) => has_money_of(inner, currency),
        TypeKind::Function(params, result) => {
            params.iter().chain(result.as_deref()).any(|part| has_money_of(part, currency))
        }
        TypeKind::Named(_, parts) | TypeKind::Tuple(parts) => {
            parts.iter().any(|part| has_money_of(part, currency))
        }
        TypeKind::Error => false,
    }
}

fn effects(program: &Program, diagnostics: &mut Diagnostics, function: &ast::Function) -> Effects {
    let mut effects = Effects::NONE;
    for name in &function.effects {
        let word = &program.symbols[name.symbol];
        if let Some(effect) = Effect::named(word) {
            effects = effects.with(effect);
        } else {
            diagnostics
                .error(Code::UndeclaredEffect, name.span, format!("`{word}` is not an effect"))
                .fix(format!("the effects are {}", Effects::all()));
        }
    }
    effects
}

fn read_attributes(
    program: &Program,
    diagnostics: &mut Diagnostics,
    function: &ast::Function,
    signature: &mut Signature,
) {
    for ast::Attribute { name, parameter } in &function.attributes {
        let word = &program.symbols[name.symbol];
        let position =
            parameter.and_then(|name| signature.params.iter().position(|param| param.name == name.symbol));
        if let (Ok(mark), None) = (word.parse(), parameter) {
            signature.marks.push(mark);
        } else if let (Ok(role), Some(position)) = (word.parse(), position) {
            signature.roles.push((role, position));
        } else {
            diagnostics.error(Code::UnknownVariable, name.span, format!("`@{word}` is not an attribute"));
        }
    }
}

/// Finds whether a library function is a known item or an intrinsic. Only here does its spelling matter.
fn resolve_known_item(
    program: &Program,
    diagnostics: &mut Diagnostics,
    function: &ast::Function,
    signature: &mut Signature,
) {
    let word = &program.symbols[signature.name];
    if signature.origin == Origin::Prelude || signature.span.file == program.scopes.std {
        signature.known = word.parse().ok();
    }
    if matches!(function.callable.body, ast::Body::Absent) && !signature.is(FunctionAttribute::Dispatch) {
        signature.intrinsic = word.parse().ok();
        if signature.intrinsic.is_none() {
            let message = format!("`{word}` has no body, and is not an intrinsic");
            diagnostics.error(Code::UnknownFunction, signature.span, message);
        }
    }
}

fn check_type_variables(
    program: &Program,
    diagnostics: &mut Diagnostics,
    function: &ast::Function,
    signature: &Signature,
) {
    for (index, (variable, _)) in function.type_variables.iter().enumerate() {
        let name = &program.symbols[variable.symbol];
        let mentions =
            |param: &Param| param.ty == Ty::ERROR || program.types.mentions_variable(param.ty, index);
        if is_built_in_type(name) || program.scopes.program.records.contains_key(&variable.symbol) {
            let message = format!("the type variable `{name}` has the name of a type");
            diagnostics.error(Code::VariableNameClash, variable.span, message).fix("rename the variable");
        } else if !signature.params.iter().any(mentions) {
            let message = format!("`{name}` occurs in no parameter, so a call could not infer it");
            diagnostics
                .error(Code::UninferableVariable, variable.span, message)
                .fix("use it in a parameter's type, or remove it");
        }
    }
}
