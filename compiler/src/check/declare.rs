//! Records and signatures: everything that a body may refer to.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use sabline_abi::{Code, Effect, Effects};

use super::annotation::{is_built_in_type, resolve_type};
use super::scope::{FileScope, Kind, Names, Scopes};
use crate::arena::Arena;
use crate::attribute::{Mark, Role};
use crate::diagnostic::Diagnostics;
use crate::hir::FunctionId;
use crate::load::{ENTRY, Loaded};
use crate::program::{Definition, Program, Signature};
use crate::source::{FileId, Origin, Span, Symbol};
use crate::syntax::ast;
use crate::types::{Bound, Record, RecordId, Ty, Type, Types};

pub fn declare(loaded: Loaded, diagnostics: Diagnostics) -> Program {
    let Loaded { sources, symbols, mut files, imports, library, is_complete } = loaded;
    let mut scopes = Scopes {
        files: sources
            .values()
            .map(|source| FileScope {
                origin: source.origin,
                names: Names::default(),
                alias: None,
                is_open: false,
            })
            .collect(),
        std: symbols.find("std").and_then(|std| library.get(&std).copied()),
        modules: library,
        ..Scopes::default()
    };
    for (file, alias) in imports.into_iter().chain([(ENTRY, None)]) {
        let Some(alias) = alias else {
            scopes.files[file].is_open = true;
            continue;
        };
        scopes.files[file].alias.get_or_insert(alias);
        let files = scopes.aliases.entry(alias).or_default();
        if !files.contains(&file) {
            files.push(file);
        }
    }
    let (signatures, definitions) = (Arena::default(), Arena::default());
    let mut program =
        Program { sources, symbols, types: Types::default(), signatures, scopes, diagnostics, definitions };
    if !is_complete {
        return program;
    }

    let records: Vec<_> = files
        .values()
        .flat_map(|file| &file.records)
        .map(|record| (name_record(&mut program, record), record))
        .collect();
    for (id, record) in records {
        define_fields(&mut program, id, record);
    }
    mark_secret_carriers(&mut program.types);

    // The prelude goes first, so that a program's function can be told that its name is taken.
    let (library, own): (Vec<_>, Vec<_>) =
        files.ids().partition(|&file| program.sources[file].origin != Origin::User);
    for file in library.into_iter().chain(own) {
        for function in std::mem::take(&mut files[file].functions) {
            let signature = signature(&mut program, &function);
            let id = program.signatures.push(Rc::new(signature));
            program.definitions.push(Definition::Unchecked(Box::new(function.code)));
            publish(&mut program, file, id);
        }
    }
    program
}

fn name_record(program: &mut Program, record: &ast::Record) -> RecordId {
    let ast::Name { symbol, span } = record.name;
    let record = Record { name: symbol, module: None, span, fields: Vec::new(), carries_secret: false };
    let id = program.types.records.push(record);
    let scopes = &mut program.scopes;
    let in_file = *scopes.files[span.file].names.records.entry(symbol).or_insert(id);
    let shared = match scopes.files[span.file].origin {
        Origin::User => &mut scopes.program,
        Origin::Library => &mut scopes.library,
        Origin::Prelude => &mut scopes.prelude,
    };
    let earlier = scopes.namesakes.get(&symbol).map(|namesakes| namesakes[0]);
    let first = earlier.unwrap_or_else(|| *shared.records.entry(symbol).or_insert(id));
    if first == id {
        return id;
    }
    // Records of one name can be told apart if their files go by different names.
    let records = &mut program.types.records;
    let alias_of = |record: &Record| scopes.alias_of(record.span.file);
    let namesakes = scopes.namesakes.get(&symbol).cloned().unwrap_or_else(|| vec![first]);
    let twin = namesakes.iter().copied().find(|&other| alias_of(&records[other]) == alias_of(&records[id]));
    if let Some(twin) = twin.or((in_file != id).then_some(in_file)) {
        let first = records[twin].span;
        report_duplicate(program, symbol, span, first);
        return id;
    }
    let namesakes = [namesakes, vec![id]].concat();
    namesakes.iter().for_each(|&record| records[record].module = alias_of(&records[record]));
    match namesakes.iter().find(|&&record| records[record].module.is_none()) {
        Some(&plain) => scopes.program.records.insert(symbol, plain),
        None => scopes.program.records.remove(&symbol),
    };
    scopes.namesakes.insert(symbol, namesakes);
    id
}

fn define_fields(program: &mut Program, id: RecordId, record: &ast::Record) {
    let mut seen = HashSet::default();
    for (name, annotation) in &record.fields {
        let ty = resolve_type(program, annotation, &[], &[]);
        if seen.insert(name.symbol) {
            program.types.records[id].fields.push((name.symbol, ty));
        } else {
            let message = format!("the field `{}` is declared twice", &program.symbols[name.symbol]);
            program.diagnostics.error(Code::DuplicateField, name.span, message).fix("rename or remove one");
        }
    }
}

fn mark_secret_carriers(types: &mut Types) {
    let mut holders: HashMap<RecordId, Vec<RecordId>> = HashMap::default();
    let mut carriers = Vec::new();
    for (id, record) in types.records.iter() {
        for &(_, mut ty) in &record.fields {
            while let Type::List(inner) | Type::Map(_, inner) = types[ty] {
                ty = inner;
            }
            match types[ty] {
                Type::Secret(_) => carriers.push(id),
                Type::Record(held) => holders.entry(held).or_default().push(id),
                _ => {}
            }
        }
    }
    while let Some(id) = carriers.pop() {
        types.records[id].carries_secret = true;
        carriers.extend(holders.remove(&id).into_iter().flatten());
    }
}

fn signature(program: &mut Program, function: &ast::Function) -> Signature {
    let ast::Name { symbol: name, span } = function.name;
    let variables: Vec<_> = function.type_variables.iter().map(|(variable, _)| variable.symbol).collect();
    let bound = |name: ast::Name| {
        Bound::named(&program.symbols[name.symbol]).expect("the library names known bounds")
    };
    let bounds: Vec<_> =
        function.type_variables.iter().map(|(_, name)| name.map_or(Bound::Any, bound)).collect();
    let mut resolve = |annotation| resolve_type(program, annotation, &variables, &bounds);
    let params: Vec<_> =
        function.code.params.iter().map(|(name, annotation)| (name.symbol, resolve(annotation))).collect();
    let result = function.code.result.as_ref().map_or(Ty::UNIT, resolve);

    let mut signature = Signature {
        name,
        span,
        head: function.head,
        origin: program.sources[span.file].origin,
        variables,
        bounds,
        params,
        result,
        effects: effects(program, function),
        can_fail: function.can_fail,
        is_constant: matches!(function.code.body, ast::Body::Constant(_)),
        marks: Vec::new(),
        roles: Vec::new(),
    };
    if signature.origin == Origin::User {
        check_type_variables(program, function, &signature);
        return signature;
    }
    for attribute in &function.attributes {
        let name = &program.symbols[attribute.name.symbol];
        let position =
            |parameter: ast::Name| signature.params.iter().position(|&(name, _)| name == parameter.symbol);
        match (Mark::named(name), Role::named(name).zip(attribute.parameter.and_then(position))) {
            (Some(mark), _) => signature.marks.push(mark),
            (_, Some(role)) => signature.roles.push(role),
            _ => panic!("the library uses an unknown attribute, `@{name}`"),
        }
    }
    signature
}

fn effects(program: &mut Program, function: &ast::Function) -> Effects {
    let named = |name: &ast::Name| {
        let word = &program.symbols[name.symbol];
        let effect = Effect::named(word);
        if effect.is_none() {
            let error = program.diagnostics.error(
                Code::UndeclaredEffect,
                name.span,
                format!("`{word}` is not an effect"),
            );
            error.fix(format!("the effects are {}", Effects::all()));
        }
        effect
    };
    function.effects.iter().filter_map(named).collect()
}

fn check_type_variables(program: &mut Program, function: &ast::Function, signature: &Signature) {
    for (index, (variable, _)) in function.type_variables.iter().enumerate() {
        let name = &program.symbols[variable.symbol];
        let mentions =
            |&(_, ty): &(Symbol, Ty)| ty == Ty::ERROR || program.types.mentions_variable(ty, index);
        if is_built_in_type(name) || program.scopes.program.records.contains_key(&variable.symbol) {
            let message = format!("the type variable `{name}` has the name of a type");
            program
                .diagnostics
                .error(Code::VariableNameClash, variable.span, message)
                .fix("rename the variable");
        } else if !signature.params.iter().any(mentions) {
            let message = format!("`{name}` occurs in no parameter, so a call could not infer it");
            let error = program.diagnostics.error(Code::UninferableVariable, variable.span, message);
            error.fix("use it in a parameter's type, or remove it");
        }
    }
}

/// Enters a function into the scopes that can see it.
fn publish(program: &mut Program, file: FileId, id: FunctionId) {
    let signature = program.signatures[id].clone();
    let (name, span) = (signature.name, signature.span);
    let kind = if signature.is_constant { Kind::Constant } else { Kind::Function };
    let scopes = &mut program.scopes;
    let is_open = scopes.files[file].is_open;
    if signature.origin == Origin::Prelude {
        return scopes.prelude.of_mut(kind).entry(name).or_default().push(id);
    }
    let in_file = scopes.files[file].names.of_mut(kind).entry(name).or_default();
    in_file.push(id);
    let mut first = in_file[0];
    if signature.origin == Origin::Library {
        // `std` is always in scope, and below everything else.
        if is_open && scopes.std != Some(file) {
            let overloads = in_file.clone();
            let taken = scopes.library.of_mut(kind).entry(name).or_default();
            let gives_way =
                |&holder: &FunctionId| holder == first || program.signatures[holder].is(Mark::Yields);
            if taken.first().is_none_or(gives_way) {
                *taken = overloads;
            }
        }
        return;
    }

    if is_open {
        match scopes.program.of_mut(kind).entry(name) {
            Entry::Occupied(taken) => first = taken.get()[0],
            Entry::Vacant(free) => drop(free.insert(vec![id])),
        }
    }
    if let Some(alias) = scopes.files[file].alias {
        first = scopes.member(file, alias, kind, name).map_or(first, |found| first.min(found[0]));
    }
    let word = &program.symbols[name];
    let is_core = scopes.prelude(name).is_some_and(|found| program.signatures[found[0]].is(Mark::Core));
    if first != id {
        report_duplicate(program, name, span, program.signatures[first].span);
    } else if kind == Kind::Function && is_open && is_core {
        let error = program.diagnostics.error(Code::BuiltinRedefined, span, format!("`{word}` is a builtin"));
        error.fix("give your function another name");
    } else if kind == Kind::Function && is_open && scopes.program.records.contains_key(&name) {
        let message = format!("`{word}` names both a record and a function");
        program.diagnostics.error(Code::DuplicateField, span, message).fix("rename one");
    } else if word == "main" && is_open && !signature.params.is_empty() {
        let error = program.diagnostics.error(Code::Arity, span, "`main` takes no parameters");
        error.fix("read the command line with `args()`");
    }
}

fn report_duplicate(program: &mut Program, name: Symbol, second: Span, first: Span) {
    let is_in_one_file = first.file == second.file;
    let first = program.sources.location(first);
    let message =
        format!("`{}` is already defined, in {} at line {}", &program.symbols[name], first.file, first.line);
    let error = program.diagnostics.error(Code::DuplicateDefinition, second, message);
    error.fix(if is_in_one_file {
        "rename one"
    } else {
        "rename one, or import each file only under a name of its own, with `as`"
    });
}
