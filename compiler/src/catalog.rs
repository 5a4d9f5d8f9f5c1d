//! Lists the builtins and the standard library's functions, for `sabline card` and the manual.

use sabline_abi::Effects;

use crate::hir::FunctionId;
use crate::program::Program;
use crate::source::{FileId, Origin, Span};
use crate::types::{Bound, Field, Record, RecordKind, Ty};

/// The files that are listed with another's functions, or under another name.
const TOPICS: [(&str, &str); 8] = [
    ("octets", "bytes"),
    ("priority", "heap"),
    ("render", "text"),
    ("search", "text"),
    ("std", "list"),
    ("value_json", "json"),
    ("value_json_paths", "json"),
    ("values", "list"),
];

/// The documented functions and records of one standard module, or of one topic among the builtins.
#[derive(Clone, Debug)]
pub struct Section {
    /// Such as `csv` or `text`.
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

impl Section {
    /// What a call writes before a function's name.
    pub fn prefix(&self) -> String {
        if self.is_module { format!("{}.", self.name) } else { String::new() }
    }

    /// As Markdown.
    pub fn page(&self) -> String {
        let mut page = format!("## {}{}\n\n", self.name, if self.is_module { ".vel" } else { "" });
        page.extend(self.records.iter().map(|record| format!("`{record}`\n\n")));
        page += "| Function | Does |\n|---|---|\n";
        page.extend(self.functions.iter().map(|function| {
            format!("| `{}{}` | {} |\n", self.prefix(), function.signature(), function.description())
        }));
        page
    }
}

impl Documented {
    fn signature(&self) -> String {
        let params: Vec<_> = self.params.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        let clauses = [
            self.result.as_ref().map(|ty| format!(" -> {ty}")),
            (!self.effects.is_empty()).then(|| format!(" uses {}", self.effects)),
            self.can_fail.then(|| " or fail".to_owned()),
        ];
        format!("{}({}){}", self.name, params.join(", "), clauses.into_iter().flatten().collect::<String>())
    }

    fn description(&self) -> String {
        let mut text = if self.summary.is_empty() {
            format!("As the other `{}`.", self.name)
        } else {
            self.summary.clone()
        };
        text.extend(self.bounds.iter().map(|(variable, bound)| format!(" `{variable}` is {bound}.")));
        text
    }
}

/// Everything that a program can call without defining it.
pub fn catalog() -> Vec<Section> {
    let library = crate::library();
    let program = library.program();
    let mut sections: Vec<Section> = Vec::new();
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
        let records: Vec<_> = records.map(|record| declaration(program, record)).collect();
        let stem = source.name.trim_start_matches("prelude/").trim_end_matches(".vel");
        let name = TOPICS.iter().find(|(file, _)| *file == stem).map_or(stem, |(_, topic)| topic).to_owned();
        let is_module = source.origin == Origin::Library && file != program.scopes.std;
        match sections.iter_mut().find(|section| (&section.name, section.is_module) == (&name, is_module)) {
            Some(section) => {
                section.records.extend(records);
                section.functions.extend(functions);
            }
            None => sections.push(Section { name, is_module, records, functions }),
        }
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
