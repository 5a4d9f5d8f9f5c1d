//! Declares records and enums, and resolves their fields.

use foldhash::{HashMap, HashSet};
use sabline_abi::Code;

use super::State;
use super::annotation::TypeResolver;
use super::declare::{declare_default, report_duplicate};
use crate::diagnostic::Diagnostics;
use crate::program::Program;
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast;
use crate::types::{Bound, Field, Record, RecordId, RecordKind, Ty, Type, Types, Variant};

pub(super) fn declare_types(program: &mut Program, state: &mut State, records: Vec<ast::Record>) {
    // A field may name a record that is declared later.
    let ids: Vec<_> =
        records.iter().map(|record| declare_record(program, &mut state.diagnostics, record)).collect();
    for (&id, record) in ids.iter().zip(records) {
        define(program, state, id, record);
    }
    for id in ids {
        report_endless_expansion(program, &mut state.diagnostics, id);
    }
    mark_secret_carriers(&mut program.types);
}

fn declare_record(program: &mut Program, diagnostics: &mut Diagnostics, record: &ast::Record) -> RecordId {
    let ast::Name { symbol, span } = record.name;
    let origin = program.sources[span.file].origin;
    let kind = program.symbols[symbol]
        .parse()
        .ok()
        .filter(|_| origin == Origin::Prelude)
        .unwrap_or(RecordKind::Declared);
    let id = program.types.add_record(Record {
        name: symbol,
        kind,
        module: None,
        span,
        type_params: record.type_params.iter().map(|param| param.symbol).collect(),
        fields: Vec::new(),
        variants: Vec::new(),
        carries_secret: false,
        broken_text: record.broken_text,
    });
    let scopes = &mut program.scopes;
    if kind.is_opaque() {
        scopes.builtins.records.insert(symbol, id);
    }
    let first_in_file = *scopes.files[span.file].names.records.entry(symbol).or_insert(id);
    let duplicate = match origin {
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

fn define(program: &mut Program, state: &mut State, id: RecordId, record: ast::Record) {
    if record.variants.is_empty() {
        return define_fields(program, state, id, record.fields);
    }
    let name = program.symbols.intern("");
    let tag = Field { name, json_key: name, ty: Ty::INT, default: None, span: record.name.span };
    program.types.records[id].fields.push(tag);
    // JSON names a variant in any case.
    let mut seen = HashMap::default();
    for (ast::Name { symbol, span }, fields) in record.variants {
        let word = &program.symbols[symbol];
        if !word.starts_with(char::is_uppercase) {
            let fix = "capitalise it, since a pattern in lower case is a new name";
            state
                .diagnostics
                .error(Code::BadMatch, span, format!("the variant `{word}` starts with no capital"))
                .fix(fix);
        }
        if let Some(first) = seen.insert(word.to_lowercase(), span) {
            report_repeated(&mut state.diagnostics, &format!("the variant `{word}`"), span, first);
            continue;
        }
        let start = program.types.records[id].fields.len();
        define_fields(program, state, id, fields);
        let Record { fields, variants, .. } = &mut program.types.records[id];
        if program.sources[span.file].origin == Origin::User {
            state.variants.entry(symbol).or_default().push((id, variants.len()));
        }
        variants.push(Variant { name: symbol, span, fields: start..fields.len() });
    }
}

fn define_fields(program: &mut Program, state: &mut State, id: RecordId, fields: Vec<ast::TypedName>) {
    let variables = &program.types.records[id].type_params.clone();
    let bounds = &vec![Bound::Any; variables.len()];
    let (mut names, mut keys) = (HashMap::<Symbol, Span>::default(), HashMap::default());
    for ast::TypedName { name, ty, json_key, default, .. } in fields {
        let ty = TypeResolver { program, state, variables, bounds }.resolve(&ty);
        state.occurrences.add_name(name.span, ty, name.span);
        let first = *names.entry(name.symbol).or_insert(name.span);
        if first != name.span {
            if program.types.records[id].broken_text.is_none() || ty != Ty::ERROR {
                report_repeated(
                    &mut state.diagnostics,
                    &format!("the field `{}`", &program.symbols[name.symbol]),
                    name.span,
                    first,
                );
            }
            continue;
        }
        let json_key = json_key.map_or(name.symbol, |key| program.symbols.intern(&key));
        if let Some(first) = keys.insert(json_key, name.span) {
            report_repeated(&mut state.diagnostics, "this JSON key", name.span, first);
        }
        let default =
            default.map(|value| declare_default(program, state, name, value, ty, (variables, bounds)));
        program.types.records[id].fields.push(Field {
            name: name.symbol,
            json_key,
            ty,
            default,
            span: name.span,
        });
    }
}

fn report_repeated(diagnostics: &mut Diagnostics, what: &str, span: Span, first: Span) {
    diagnostics
        .error(Code::DuplicateField, span, format!("{what} is declared twice"))
        .label(first, "first declared here")
        .fix("rename or remove one");
}

/// A generic record that holds itself at a larger type has no end of instances.
fn report_endless_expansion(program: &mut Program, diagnostics: &mut Diagnostics, id: RecordId) {
    const MAX_TYPES: usize = 1_000;
    let types = &mut program.types;
    let params = types.records[id].type_params.clone().into_iter().enumerate();
    let args: Box<[Ty]> = params.map(|(index, name)| types.intern(Type::Param(index, name))).collect();
    let (mut unvisited, mut seen) = (vec![types.intern(Type::Record(id, args))], HashSet::default());
    while let Some(ty) = unvisited.pop() {
        if seen.len() > MAX_TYPES {
            let record = &mut types.records[id];
            record.fields.iter_mut().for_each(|field| field.ty = Ty::ERROR);
            let message = format!("`{}` holds ever larger types", &program.symbols[record.name]);
            diagnostics
                .error(Code::PolymorphicRecursion, record.span, message)
                .fix("let it hold itself only with its own type variables");
            return;
        }
        if types.mentions(ty, &|part| matches!(part, Type::Param(..))) && seen.insert(ty) {
            unvisited.extend(if types.record(ty).is_some() {
                types.field_types(ty)
            } else {
                types[ty].parts().collect()
            });
        }
    }
}

fn mark_secret_carriers(types: &mut Types) {
    let mut containers: HashMap<RecordId, Vec<RecordId>> = HashMap::default();
    let mut carriers = Vec::new();
    for (id, record) in types.records.iter() {
        let mut unvisited: Vec<_> = record.fields.iter().map(|field| field.ty).collect();
        while let Some(ty) = unvisited.pop() {
            match types[ty] {
                Type::Function(..) => continue,
                Type::Secret(_) => carriers.push(id),
                Type::Record(contained, _) => containers.entry(contained).or_default().push(id),
                _ => {}
            }
            unvisited.extend(types[ty].parts());
        }
    }
    while let Some(id) = carriers.pop() {
        types.records[id].carries_secret = true;
        carriers.extend(containers.remove(&id).into_iter().flatten());
    }
}
