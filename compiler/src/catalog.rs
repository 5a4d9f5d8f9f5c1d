//! The builtins and the standard library as the checker sees them, for the card and the manual.

use sabline_abi::Effects;

use crate::embedded;
use crate::hir::FunctionId;
use crate::program::Program;
use crate::source::{Origin, Span};
use crate::types::Bound;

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
    let program = &crate::whole_library().program;
    let mut sections = Vec::new();
    for (file, source) in program.sources.iter().filter(|(_, source)| source.origin != Origin::User) {
        let in_file = program
            .signatures
            .iter()
            .filter(|(_, signature)| signature.span.file == file && !signature.is_constant);
        // A module's helpers are the functions that have no `///` comment.
        let is_documented = |id: FunctionId| {
            let overloads = &program.scopes.files[file].names.functions[&program.signatures[id].name];
            !summary(program, program.signatures[overloads[0]].head).is_empty()
        };
        let is_public = |id: FunctionId| {
            if source.origin == Origin::Prelude {
                program.signatures[id].is_builtin()
            } else {
                is_documented(id)
            }
        };
        let functions: Vec<_> =
            in_file.filter(|&(id, _)| is_public(id)).map(|(id, _)| document(program, id)).collect();
        let records = program
            .types
            .records
            .values()
            .filter(|record| {
                program.sources[record.span.file].origin == Origin::Library
                    && functions
                        .iter()
                        .any(|function| function.result.as_deref() == Some(&program.symbols[record.name]))
            })
            .map(|record| {
                let fields: Vec<_> = record
                    .fields
                    .iter()
                    .map(|&(name, ty)| format!("{}: {}", &program.symbols[name], program.type_name(ty)))
                    .collect();
                format!("record {} {{ {} }}", &program.symbols[record.name], fields.join(", "))
            });
        let records = records.collect();
        let name = source.name.trim_start_matches("prelude/").trim_end_matches(".vel").to_owned();
        let is_module = source.origin == Origin::Library && Some(file) != program.scopes.std;
        if !functions.is_empty() {
            sections.push(Section { name, is_module, records, functions });
        }
    }
    sections
}

/// A program that loads every standard module.
pub fn importing_everything() -> String {
    embedded::LIBRARY.iter().map(|(name, _)| format!("import \"{name}.vel\" as {name}\n")).collect()
}

fn document(program: &Program, id: FunctionId) -> Documented {
    let signature = &program.signatures[id];
    let bounds = signature.variables.iter().zip(&signature.bounds).filter(|&(_, &bound)| bound != Bound::Any);
    Documented {
        name: program.name_of(id).to_owned(),
        params: program.shown_params(id),
        result: (signature.result != crate::types::Ty::UNIT).then(|| program.type_name(signature.result)),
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
