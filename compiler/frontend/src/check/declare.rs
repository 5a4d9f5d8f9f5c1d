//! Enters every type, function and constant into its scopes, before any body is checked.

use sabline_abi::Code;
use strum::VariantArray;

use super::State;
use super::declare_types::declare_types;
use super::signature::check_signature;
use crate::diagnostic::Diagnostics;
use crate::hir::FunctionId;
use crate::known::KnownItem;
use crate::program::Program;
use crate::scope::Names;
use crate::signature::Signature;
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast;
use crate::types::{Bound, Ty};

pub(super) fn declare(program: &mut Program, state: &mut State, files: Vec<ast::File>) {
    let (mut records, mut functions) = (Vec::new(), Vec::new());
    for file in files {
        state.unparsed.merge(file.unparsed);
        state.short_comments.extend(file.short_comments);
        records.extend(file.records);
        functions.push(file.functions);
    }
    declare_types(program, state, records);

    for mut function in functions.into_iter().flatten() {
        let mut signature = check_signature(program, state, &function);
        for (param, written) in signature.params.iter_mut().zip(&mut function.callable.params) {
            let generics = (&signature.variables[..], &signature.bounds[..]);
            param.default = written
                .default
                .take()
                .map(|value| declare_default(program, state, written.name, value, param.ty, generics));
        }
        let id = add_function(program, state, signature, function);
        let signature = program.signatures[id].to_arc();
        if signature.origin == Origin::User {
            state.occurrences.add_function(signature.span, id, &signature);
            declare_user_function(program, &mut state.diagnostics, id, &signature);
        } else {
            declare_library_function(program, &mut state.diagnostics, id, &signature);
        }
    }
}

fn add_function(
    program: &mut Program,
    state: &mut State,
    signature: Signature,
    function: ast::Function,
) -> FunctionId {
    let id = program.signatures.push(signature.into());
    program.bodies.push(None);
    state.unchecked.insert(id, Box::new(function));
    id
}

/// The default of a parameter or a field is a constant that no scope has, with its owner's type variables.
pub(super) fn declare_default(
    program: &mut Program,
    state: &mut State,
    name: ast::Name,
    value: ast::Expr,
    ty: Ty,
    (variables, bounds): (&[Symbol], &[Bound]),
) -> FunctionId {
    let function = ast::Function::bare(name, None, ast::Body::Constant(value));
    let unnamed = check_signature(program, state, &function);
    let signature =
        Signature { result: ty, variables: variables.into(), bounds: bounds.into(), known: None, ..unnamed };
    add_function(program, state, signature, function)
}

/// Library functions may share a name. The prelude's files share one namespace.
fn declare_library_function(
    program: &mut Program,
    diagnostics: &mut Diagnostics,
    id: FunctionId,
    signature: &Signature,
) {
    let (scopes, is_prelude) = (&mut program.scopes, signature.origin == Origin::Prelude);
    let names = if is_prelude { &mut scopes.prelude } else { &mut scopes.files[signature.span.file].names };
    if signature.is_constant {
        if let Some(first) = names.constants.insert(signature.name, id) {
            report_duplicate(
                program,
                diagnostics,
                signature.name,
                signature.span,
                program.signatures[first].span,
            );
        }
    } else if is_prelude {
        scopes.add_prelude_function(id, signature, &program.symbols);
    } else {
        names.functions.entry(signature.name).or_default().push(id);
    }
    if let Some(item) = signature.known {
        program.known_items.resize(KnownItem::VARIANTS.len(), Vec::new());
        program.known_items[item as usize].push(id);
    }
}

fn declare_user_function(
    program: &mut Program,
    diagnostics: &mut Diagnostics,
    id: FunctionId,
    signature: &Signature,
) {
    let Signature { name, span, is_constant, .. } = *signature;
    // Gives the earliest definition of the name in the table, which is `id` if it is the only one.
    let enter = |names: &mut Names| {
        if is_constant {
            *names.constants.entry(name).or_insert(id)
        } else {
            names.functions.entry(name).or_insert_with(|| vec![id])[0]
        }
    };
    let scopes = &mut program.scopes;
    let is_global = scopes.files[span.file].is_global;
    let mut first = enter(&mut scopes.files[span.file].names);
    if is_global {
        first = enter(&mut scopes.program);
    }
    // Files that are imported under one name share a namespace.
    if let Some(alias) = scopes.files[span.file].alias {
        let under_alias = if is_constant {
            scopes.module_constant(span.file, alias, name)
        } else {
            scopes.module_function(span.file, alias, name).map(|found| found[0])
        };
        first = first.min(under_alias.unwrap_or(first));
    }

    let (word, is_global_function) = (&program.symbols[name], is_global && !is_constant);
    if first != id {
        report_duplicate(program, diagnostics, name, span, program.signatures[first].span);
    } else if is_global_function && scopes.is_reserved(name) {
        diagnostics
            .error(Code::BuiltinRedefined, span, format!("`{word}` is a builtin"))
            .fix("give your function another name");
    } else if is_global_function && let Some(&record) = scopes.program.records.get(&name) {
        diagnostics
            .error(Code::DuplicateField, span, format!("`{word}` names both a record and a function"))
            .label(program.types.records[record].span, "the record is declared here")
            .fix("rename one");
    } else if is_global_function
        && word == "main"
        && !signature.params.is_empty()
        && !signature.has_syntax_error
    {
        diagnostics
            .error(Code::Arity, span, "`main` takes no parameters")
            .fix("read the command line with `args()`");
    }
}

pub(super) fn report_duplicate(
    program: &Program,
    diagnostics: &mut Diagnostics,
    name: Symbol,
    second: Span,
    first: Span,
) {
    let (file, line) = (&program.sources[first.file].name, program.sources.line_of(first));
    let message = format!("`{}` is already defined, in {file} at line {line}", &program.symbols[name]);
    let fix = if first.file == second.file {
        "rename one"
    } else {
        "rename one, or import each file only under a name of its own, with `as`"
    };
    diagnostics.error(Code::DuplicateDefinition, second, message).label(first, "first defined here").fix(fix);
}
