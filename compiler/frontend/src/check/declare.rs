//! Enters every record, function and constant into its scopes, before any body is checked.

use foldhash::HashMap;
use sabline_abi::Code;
use strum::VariantArray;

use super::State;
use super::annotation::TypeResolver;
use super::signature::check_signature;
use crate::diagnostic::Diagnostics;
use crate::hir::FunctionId;
use crate::known::KnownItem;
use crate::program::Program;
use crate::scope::Names;
use crate::signature::Signature;
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast;
use crate::types::{Field, Record, RecordId, Ty, Type, Types};

pub(super) fn declare(program: &mut Program, state: &mut State, files: Vec<ast::File>) {
    let (mut records, mut functions) = (Vec::new(), Vec::new());
    for file in files {
        state.unparsed.merge(file.unparsed);
        records.extend(file.records);
        functions.push(file.functions);
    }
    // A field may name a record that is declared later.
    let ids: Vec<_> =
        records.iter().map(|record| declare_record(program, &mut state.diagnostics, record)).collect();
    for (id, record) in ids.into_iter().zip(&records) {
        define_fields(program, state, id, record);
    }
    mark_secret_carriers(&mut program.types);

    for function in functions.into_iter().flatten() {
        let signature = check_signature(program, state, &function);
        let id = program.signatures.push(signature.into());
        program.bodies.push(None);
        state.unchecked.insert(id, Box::new(function));
        let signature = program.signatures[id].to_arc();
        if signature.origin == Origin::User {
            state.occurrences.add_function(signature.span, id, &signature);
            declare_user_function(program, &mut state.diagnostics, id, &signature);
        } else {
            declare_library_function(program, &mut state.diagnostics, id, &signature);
        }
    }
}

fn declare_record(program: &mut Program, diagnostics: &mut Diagnostics, record: &ast::Record) -> RecordId {
    let ast::Name { symbol, span } = record.name;
    let id = program.types.records.push(Record {
        name: symbol,
        module: None,
        span,
        fields: Vec::new(),
        carries_secret: false,
        has_syntax_error: record.has_syntax_error,
    });
    let scopes = &mut program.scopes;
    let first_in_file = *scopes.files[span.file].names.records.entry(symbol).or_insert(id);
    let duplicate = match program.sources[span.file].origin {
        _ if first_in_file != id => Some(first_in_file),
        Origin::User => export_user_record(program, id),
        Origin::Prelude => scopes.prelude.records.insert(symbol, id),
        Origin::Library => None,
    };
    if let Some(first) = duplicate {
        report_duplicate(program, diagnostics, symbol, span, program.types.records[first].span);
    }
    id
}

/// Makes a record visible to every file. Records may share a name if their files are imported under
/// different names; if that does not tell this one from another, the other is returned.
fn export_user_record(program: &mut Program, id: RecordId) -> Option<RecordId> {
    let (scopes, records) = (&mut program.scopes, &mut program.types.records);
    let name = records[id].name;
    let mut same_name = match scopes.ambiguous_records.get(&name) {
        Some(earlier) => earlier.clone(),
        None => vec![*scopes.program.records.entry(name).or_insert(id)],
    };
    if same_name == [id] {
        return None;
    }
    let qualifier = |record: &Record| scopes.qualifier(record.span.file);
    if let Some(&other) =
        same_name.iter().find(|&&other| qualifier(&records[other]) == qualifier(&records[id]))
    {
        return Some(other);
    }
    same_name.push(id);
    for &record in &same_name {
        records[record].module = qualifier(&records[record]);
    }
    match same_name.iter().find(|&&record| records[record].module.is_none()) {
        Some(&unqualified) => scopes.program.records.insert(name, unqualified),
        None => scopes.program.records.swap_remove(&name),
    };
    scopes.ambiguous_records.insert(name, same_name);
    None
}

fn define_fields(program: &mut Program, state: &mut State, id: RecordId, record: &ast::Record) {
    let mut seen: HashMap<Symbol, Span> = HashMap::default();
    for (name, annotation) in &record.fields {
        let ty = TypeResolver { program, state, variables: &[], bounds: &[] }.resolve(annotation);
        state.occurrences.add_name(name.span, ty, name.span);
        let first = *seen.entry(name.symbol).or_insert(name.span);
        if first == name.span {
            program.types.records[id].fields.push(Field { name: name.symbol, ty, span: name.span });
        } else if !record.has_syntax_error || ty != Ty::ERROR {
            let message = format!("the field `{}` is declared twice", &program.symbols[name.symbol]);
            state
                .diagnostics
                .error(Code::DuplicateField, name.span, message)
                .label(first, "first declared here")
                .fix("rename or remove one");
        }
    }
}

fn mark_secret_carriers(types: &mut Types) {
    let mut containers: HashMap<RecordId, Vec<RecordId>> = HashMap::default();
    let mut carriers = Vec::new();
    for (id, record) in types.records.iter() {
        for &Field { mut ty, .. } in &record.fields {
            while let Type::List(inner) | Type::Map(_, inner) = types[ty] {
                ty = inner;
            }
            match types[ty] {
                Type::Secret(_) => carriers.push(id),
                Type::Record(contained) => containers.entry(contained).or_default().push(id),
                _ => {}
            }
        }
    }
    while let Some(id) = carriers.pop() {
        types.records[id].carries_secret = true;
        carriers.extend(containers.remove(&id).into_iter().flatten());
    }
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

fn report_duplicate(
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
