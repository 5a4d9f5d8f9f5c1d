//! Lists the builtins and the standard library's functions, for `sabline card` and the manual.

use sabline_abi::Effects;

use crate::hir::FunctionId;
use crate::program::Program;
use crate::source::{FileId, Origin, Span};
use crate::types::{Bound, Field, Record, RecordKind, Ty};

/// The documented functions and records of one source file.
#[derive(Clone, Debug)]
pub struct Section {
    /// The file's name, without its folder or its extension.
    pub name: String,
    /// Whether its functions are called as `name.function(…)`.
    pub is_module: bool,
    /// Each as it would be declared.
    pub records: Vec<String>,
    /// In the order of the file.
    pub functions: Vec<Documented>,
}

/// One function that a program can call.
#[derive(Clone, Debug)]
pub struct Documented {
    /// Without its module.
    pub name: String,
    /// Each parameter's name and type.
    pub params: Vec<(String, String)>,
    /// Its type, unless it returns nothing.
    pub result: Option<String>,
    /// What each type variable must be, for those that cannot be just anything.
    pub bounds: Vec<(String, &'static str)>,
    /// What a caller must declare.
    pub effects: Effects,
    /// Whether a caller must handle a failure.
    pub can_fail: bool,
    /// The `///` comment above it, on one line. Empty for a further overload.
    pub summary: String,
}

/// Everything that a program can call without defining it.
pub fn catalog() -> Vec<Section> {
    let library = crate::library();
    let program = library.program();
    let mut sections = Vec::new();
    for (file, source) in program.sources.iter() {
        let public = program.signatures.ids().filter(|&id| is_public_in(program, file, id));
        let functions: Vec<_> = public.map(|id| document(program, id)).collect();
        if functions.is_empty() {
            continue;
        }
        let is_returned = |record: &&Record| {
            let name = &program.symbols[record.name];
            record.kind == RecordKind::Declared
                && functions.iter().any(|function| function.result.as_deref() == Some(name))
        };
        let records = program.types.records.values().filter(is_returned);
        sections.push(Section {
            name: source.name.trim_start_matches("prelude/").trim_end_matches(".vel").to_owned(),
            is_module: source.origin == Origin::Library && file != program.scopes.std,
            records: records.map(|record| declaration(program, record)).collect(),
            functions,
        });
    }
    sections
}

/// A standard module's helpers are the functions that have no `///` comment.
fn is_public_in(program: &Program, file: FileId, id: FunctionId) -> bool {
    let signature = &program.signatures[id];
    if signature.span.file != file || signature.is_constant {
        return false;
    }
    if signature.origin == Origin::Prelude {
        return signature.is_builtin();
    }
    let first_overload = program.scopes.files[file].names.functions[&signature.name][0];
    !summary(program, program.signatures[first_overload].head).is_empty()
}

fn declaration(program: &Program, record: &Record) -> String {
    let field = |field: &Field| format!("{}: {}", &program.symbols[field.name], program.type_name(field.ty));
    let fields: Vec<_> = record.fields.iter().map(field).collect();
    format!("record {} {{ {} }}", &program.symbols[record.name], fields.join(", "))
}

fn document(program: &Program, id: FunctionId) -> Documented {
    let signature = &program.signatures[id];
    let bounds = signature.variables.iter().zip(&signature.bounds).filter(|&(_, &bound)| bound != Bound::Any);
    Documented {
        name: program.name_of(id).to_owned(),
        params: program.shown_params(id),
        result: (signature.result != Ty::UNIT).then(|| program.type_name(signature.result)),
        bounds: bounds
            .map(|(&name, bound)| (program.symbols[name].to_owned(), bound.description()))
            .collect(),
        effects: signature.effects,
        can_fail: signature.can_fail,
        summary: summary(program, signature.head),
    }
}

fn summary(program: &Program, head: Span) -> String {
    let before = &program.sources[head.file].text[..head.start as usize];
    let mut lines: Vec<_> = before.lines().rev().map_while(|line| line.strip_prefix("/// ")).collect();
    lines.reverse();
    lines.join(" ")
}
