//! Suggests fixes for misspelt names, and for names and idioms from other languages.

use std::mem::discriminant;

use super::body::Checker;
use crate::diagnostic::Suggestion;
use crate::hir::Expr;
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::{Span, Symbol};
use crate::syntax::{ast, foreign};
use crate::types::{Field, Type};

/// Each row has some words of other languages, separated by spaces, and what to write instead.
type Table = &'static [(&'static str, &'static str)];

/// Functions that only have another name here, so that a call with as many arguments can be edited.
const RENAMED_FUNCTIONS: Table = &[
    ("len size count length_of", "length(x)"),
    ("println puts echo printf write", "print(x)"),
    ("eprint eprintln print_err", "log(x)"),
    ("str string to_string to_str toString int_to_text", "to_text(x)"),
    ("sum", "sum_of(list)"),
    ("sorted", "sort(list)"),
    ("reversed", "reverse(list)"),
    ("strip", "trim(text)"),
    ("to_lower lowercase to_lowercase toLowerCase", "lower(text)"),
    ("to_upper uppercase to_uppercase toUpperCase", "upper(text)"),
    ("has_key contains_key", "has(map, key)"),
    ("chr", "from_code(n)"),
    ("exit", "exit_with(status)"),
    ("input", "read_line()"),
    ("exists is_file", "file_exists(path)"),
    ("getenv", "env(name, fallback)"),
    ("to_json json_stringify dumps", "json_of(value)"),
    ("to_fixed toFixed format_float", "fixed(x, digits)"),
];

/// Functions whose calls have another shape or another meaning here.
const REWRITTEN_FUNCTIONS: Table = &[
    ("int parse_int parseInt atoi", "try to_int(text)"),
    ("float", "to_float(n)` or `try parse_float(text)"),
    ("parseFloat", "try parse_float(text)"),
    ("append add", "list = push(list, x)"),
    ("extend", "concat(list, more)"),
    ("map", "map_to(list, x => …)"),
    ("filter", "keep_if(list, x => …)"),
    ("reduce", "fold(list, start, (sum, x) => …)"),
    ("any some", "any_of(list, x => …)"),
    ("all every", "all_of(list, x => …)"),
    ("range enumerate", "for i in 0 to n"),
    ("trim_start trim_end trim_left trim_right lstrip rstrip", "trim(text)"),
    ("substr slice_text", "substring(text, from, to)"),
    ("includes", "contains(text, part)` or `contains_item(list, x)"),
    ("set insert", "map = put(map, key, value)"),
    ("delete del", "map = remove(map, key)"),
    ("items entries", "for key in map"),
    ("ord", "code_at(text, 0)"),
    ("is_empty", "length(x) == 0"),
    ("panic assert error", "fail \"why\""),
    ("open", "try read_file(path)"),
    ("json_parse parse_json loads", "let value: T = try from_json(text)"),
    ("regex_match matches", "try regex_matches(text, pattern)"),
];

const RENAMED_WORDS: Table = &[("True", "true"), ("False", "false")];

pub const DECLARE_WITH_LET: &str = "declare a variable with `let`; every variable can be assigned";

const ADVICE_FOR_WORDS: Table = &[
    ("null nil None undefined", "there is no null: use a fallback such as \"\" or -1, a Bool, or `or fail`"),
    ("elif elsif", "write `else if`"),
    ("throw raise", "write `fail \"why\"`, in a function that says `or fail`"),
    ("match switch", "write `if … else if …`"),
    ("pass", "leave the block empty"),
    ("in", "write contains_item(list, x), has(map, key) or contains(text, part)"),
    ("as", "convert with to_float(n), round(x), to_text(x) or try to_int(text)"),
    (
        "result",
        "declare it with `let`; by itself, `result` is only for the `ensures` of a function that has one",
    ),
];

const RENAMED_TYPES: Table = &[
    ("int i32 i64 u32 u64 usize Integer Long Number number", "Int"),
    ("float f32 f64 double Double", "Float"),
    ("str string String Str text Char char Json JSON", "Text"),
    ("bool boolean Boolean", "Bool"),
    ("Secret", "Secret of Text"),
    ("Date", "dates.Date"),
    ("RestAnswer", "rest.RestAnswer"),
];

const ADVICE_FOR_TYPES: Table = &[
    ("list Vec Array", "write `List of T`"),
    ("map dict Dict HashMap Set", "write `Map of K to V`"),
    ("void Void Unit None", "leave out the `->` of a function that returns nothing"),
    ("Money", "write `Money of EUR`"),
];

fn look_up(table: Table, word: &str) -> Option<&'static str> {
    table.iter().find(|(words, _)| words.split(' ').any(|foreign| foreign == word)).map(|&(_, ours)| ours)
}

fn write_instead(ours: &str, span: Span) -> Suggestion {
    Suggestion::new(format!("write `{ours}`")).replace(span, ours)
}

/// Our name for a function that is only spelt differently, if it takes this many arguments.
fn renamed_function(word: &str, arguments: usize) -> Option<&'static str> {
    let (name, params) = look_up(RENAMED_FUNCTIONS, word)?.strip_suffix(')')?.split_once('(')?;
    (params.split_terminator(',').count() == arguments).then_some(name)
}

pub fn unknown_type(word: &str, span: Span) -> Suggestion {
    if let Some(ours) = look_up(RENAMED_TYPES, word) {
        write_instead(ours, span)
    } else if let Some(advice) = look_up(ADVICE_FOR_TYPES, word) {
        advice.into()
    } else {
        format!("declare `record {word} {{ … }}`, or `for any {word}` if it is a type variable").into()
    }
}

/// The fix for a record's name that several files have.
pub fn ambiguous_record(program: &Program, path: &ast::Path) -> Option<Suggestion> {
    let records = program.scopes.ambiguous_records.get(&path.name.symbol)?;
    let names: Vec<_> = records
        .iter()
        .map(|&record| format!("`{}`", program.types.record_name(record, &program.symbols)))
        .collect();
    Some(format!("several files have one: write {}", names.join(" or ")).into())
}

pub fn field_list<'a>(program: &Program, fields: impl IntoIterator<Item = &'a Field>) -> String {
    shortened_list(fields.into_iter().map(|field| format!("`{}`", &program.symbols[field.name])))
}

fn shortened_list(mut names: impl Iterator<Item = String>) -> String {
    const MAX_NAMES: usize = 30;
    let mut shown: Vec<_> = names.by_ref().take(MAX_NAMES).collect();
    shown.extend(names.next().map(|_| "…".to_owned()));
    shown.join(", ")
}

/// For a call with a number of arguments that the function takes in other languages.
pub fn arity(function: Option<KnownItem>, given: usize) -> Option<&'static str> {
    Some(match (function?, given) {
        (KnownItem::Print | KnownItem::Log, 0) => "write `print(\"\")`",
        (KnownItem::Print | KnownItem::Log, _) => "it takes one value: `print(format(\"{} and {}\", a, b))`",
        (KnownItem::Round, 2) => "write `fixed(x, digits)`",
        (KnownItem::Get, 3) => "write `get_or(map, key, fallback)`",
        (KnownItem::Split, 1) => "write `words(text)`",
        (KnownItem::Min, 1) => "write `min_of(list)`",
        (KnownItem::Max, 1) => "write `max_of(list)`",
        _ => return None,
    })
}

/// For a first argument of a type that the function takes in other languages.
pub fn first_argument(function: Option<KnownItem>, ty: &Type) -> Option<&'static str> {
    Some(match (function?, ty) {
        (KnownItem::Get, Type::Text) => {
            "write `substring(text, i, i + 1)` or `code_at(text, i)`; for JSON, `try json_get(text, path)`"
        }
        (KnownItem::Get, Type::Record(_)) => "write `record.field`",
        (KnownItem::Sort, Type::List(_)) => "write `sort_by(list, x => key)`",
        _ => return None,
    })
}

pub fn placeholders(template: &str) -> &'static str {
    if template.contains("{:") {
        "only `{}` is special: pass `fixed(x, 2)`, `pad_left(text, 8)` or `pad_right(text, 8)` as the value"
    } else if template.contains("%s") || template.contains("%d") {
        "write `{}` where a value goes"
    } else {
        "write one `{}`, with nothing inside it, for each value"
    }
}

impl Checker<'_> {
    /// Source text short enough to stand inside a fix.
    pub(super) fn short_quote(&self, span: Span) -> String {
        const LONGEST: usize = 60;
        let text = self.program.sources.text(span);
        if text.len() <= LONGEST {
            return self.program.sources.quote(span);
        }
        match text.split_once('(') {
            Some((name, _)) if name.len() <= LONGEST && text.ends_with(')') => format!("{name}(…)"),
            _ => "…".to_owned(),
        }
    }

    pub(super) fn suggest_variable(&self, name: ast::Name) -> Suggestion {
        let word = self.spelling(name);
        if let Some(ours) = look_up(RENAMED_WORDS, word) {
            return write_instead(ours, name.span);
        }
        if foreign::LET.contains(&word) {
            return DECLARE_WITH_LET.into();
        }
        if let Some(advice) = look_up(ADVICE_FOR_WORDS, word) {
            return advice.into();
        }
        let constants = self.program.scopes.program.constants.keys().copied();
        self.did_you_mean(name, self.flow.names().chain(constants)).unwrap_or_else(|| {
            format!("declare it first: `let {word} = …`; text goes in double quotes").into()
        })
    }

    /// The message and the fix for a call of something that is not a function.
    pub(super) fn explain_unknown_call(
        &self,
        path: &ast::Path,
        args: &[ast::Expr],
        span: Span,
    ) -> (String, Suggestion) {
        let (program, word) = (&*self.program, self.spelling(path.name));
        let ours = look_up(RENAMED_FUNCTIONS, word).or_else(|| look_up(REWRITTEN_FUNCTIONS, word));
        let ours = ours.map(|ours| Suggestion::new(format!("write `{ours}`")));
        let Some(module) = path.module else {
            let fix = match (ours, renamed_function(word, args.len())) {
                (Some(fix), Some(renamed)) => fix.replace(path.name.span, renamed),
                (Some(fix), None) => fix,
                (None, _) => self.suggest_function(path.name),
            };
            return (format!("unknown function `{word}`"), fix);
        };
        let module_name = self.spelling(module);
        if self.flow.lookup(module.symbol).is_some() {
            let fix = ours.unwrap_or_else(|| {
                format!("write `{word}({module_name}, …)`; copy a function-valued field into a variable to call it")
                    .into()
            });
            let message = format!("values have no methods, so `{module_name}.{word}` cannot be called");
            return (message, self.as_plain_call(fix, module, path.name, args, span));
        }
        let tables = program.scopes.module(span.file, module.symbol);
        let members =
            tables.flat_map(|names| names.functions.keys()).map(|&name| program.symbols[name].to_owned());
        let members = shortened_list(members);
        if !members.is_empty() {
            let fix = format!("it has {members}");
            return (format!("`{module_name}` has no function `{word}`"), fix.into());
        }
        let fix = ours.unwrap_or_else(|| {
            let modules: Vec<_> =
                program.scopes.standard_modules.keys().map(|&name| &program.symbols[name]).collect();
            format!("builtins take no prefix; the standard modules are {}", modules.join(", ")).into()
        });
        (format!("no import or standard module is named `{module_name}`"), fix)
    }

    /// Adds the edit from `receiver.method(args)` to `method(receiver, args)`, if there is such a function.
    fn as_plain_call(
        &self,
        fix: Suggestion,
        receiver: ast::Name,
        method: ast::Name,
        args: &[ast::Expr],
        call: Span,
    ) -> Suggestion {
        let word = self.spelling(method);
        let overloads = self.program.scopes.function(call.file, method.symbol).unwrap_or_default();
        let receiver_type = self
            .flow
            .lookup(receiver.symbol)
            .map(|binding| &self.program.types[self.locals[binding.local].ty]);
        let exists = overloads.iter().map(|&id| &self.program.signatures[id].params).any(|params| {
            let takes = |ty: &Type| {
                let first = &self.program.types[params[0].ty];
                matches!(first, Type::Param(..)) || discriminant(first) == discriminant(ty)
            };
            params.len() == args.len() + 1 && receiver_type.is_some_and(takes)
        });
        let Some(function) = renamed_function(word, args.len() + 1).or(exists.then_some(word)) else {
            return fix;
        };
        let after_name = self.program.sources.text(method.span.at_end().to(call));
        if !after_name.starts_with('(') {
            return fix;
        }
        let through_parenthesis = Span { end: method.span.end + 1, ..receiver.span };
        let comma = if args.is_empty() { "" } else { ", " };
        fix.replace(through_parenthesis, format!("{function}({}{comma}", self.spelling(receiver)))
    }

    fn suggest_function(&self, name: ast::Name) -> Suggestion {
        let (scopes, file, word) = (&self.program.scopes, name.span.file, self.spelling(name));
        if scopes.record(file, name.symbol).is_some() {
            format!("name a record's fields: `{word}(field: value)`").into()
        } else if self.flow.lookup(name.symbol).is_some() {
            format!("the variable `{word}` does not hold a function").into()
        } else {
            self.did_you_mean(name, scopes.function_names(file))
                .unwrap_or_else(|| "define it; `sabline card` lists the functions that exist".into())
        }
    }

    /// For `value.name` where the value has no such field. `is_handled` is for one after `try`.
    pub(super) fn suggest_field(&self, value: &Expr, name: ast::Name, is_handled: bool) -> Suggestion {
        let (word, written) = (self.spelling(name), self.short_quote(value.span));
        match self.program.types[value.ty] {
            Type::Record(id) => {
                let fields = &self.program.types.records[id].fields;
                let fix = Suggestion::new(format!("its fields are {}", field_list(self.program, fields)));
                match self.closest(word, fields.iter().map(|field| field.name)) {
                    Some(field) => fix.replace(name.span, field),
                    None => fix,
                }
            }
            ref ty if matches!(word, "length" | "len" | "size") => {
                let fix = Suggestion::new(format!("write `length({written})`"));
                // After `try`, the edit would separate it from its call.
                if is_handled || !matches!(ty, Type::Text | Type::List(_) | Type::Map(..)) {
                    return fix;
                }
                let value = self.written_span(value);
                fix.insert_before(value, "length(").replace(value.at_end().to(name.span), ")")
            }
            Type::Map(..) => format!("write `try {written}[\"{word}\"]`").into(),
            Type::Text => format!("for JSON, write `try json_get({written}, \"{word}\")`").into(),
            _ => "only records have fields".into(),
        }
    }

    pub(super) fn did_you_mean(
        &self,
        name: ast::Name,
        candidates: impl Iterator<Item = Symbol>,
    ) -> Option<Suggestion> {
        let closest = self.closest(self.spelling(name), candidates)?;
        Some(Suggestion::new(format!("did you mean `{closest}`?")).replace(name.span, closest))
    }

    /// The candidate that is spelt most like the word, if any is close.
    fn closest(&self, word: &str, candidates: impl Iterator<Item = Symbol>) -> Option<&str> {
        const MAX_COMPARED: usize = 64;
        if self.state.diagnostics.is_full() || word.len() > MAX_COMPARED {
            return None;
        }
        let lowercase = word.to_lowercase();
        let (distance, name) = candidates
            .map(|name| &self.program.symbols[name])
            .filter(|name| name.len().abs_diff(word.len()) <= 3)
            .map(|name| (strsim::osa_distance(&lowercase, &name.to_lowercase()), name))
            .min()?;
        (distance <= word.len() / 3).then_some(name)
    }
}
