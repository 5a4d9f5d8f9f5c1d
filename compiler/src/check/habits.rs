//! Fixes for what people and models bring along from other languages.

use crate::embedded;
use crate::hir::{Expr, ExprKind, Operator};
use crate::program::Program;
use crate::source::{Span, Symbol};
use crate::syntax::ast;
use crate::types::{Ty, Type};

/// Their names for our functions.
const FUNCTIONS: &[(&str, &str)] = &[
    ("len size count length_of", "length(x)"),
    ("println puts echo printf write", "print(x)"),
    ("eprint eprintln print_err", "log(x)"),
    ("str string to_string to_str toString int_to_text", "to_text(x)"),
    ("int parse_int parseInt atoi", "try to_int(text)"),
    ("float", "to_float(n)` or `try parse_float(text)"),
    ("parseFloat", "try parse_float(text)"),
    ("append add", "list = push(list, x)"),
    ("extend", "concat(list, more)"),
    ("map", "map_to(list, x => …)"),
    ("filter", "keep_if(list, x => …)"),
    ("reduce", "fold(list, start, (sum, x) => …)"),
    ("sum", "sum_of(list)"),
    ("any some", "any_of(list, x => …)"),
    ("all every", "all_of(list, x => …)"),
    ("sorted", "sort(list)"),
    ("reversed", "reverse(list)"),
    ("range enumerate", "for i in 0 to n"),
    ("strip trim_start trim_end trim_left trim_right lstrip rstrip", "trim(text)"),
    ("substr slice_text", "substring(text, from, to)"),
    ("to_lower lowercase to_lowercase toLowerCase", "lower(text)"),
    ("to_upper uppercase to_uppercase toUpperCase", "upper(text)"),
    ("includes", "contains(text, part)` or `contains_item(list, x)"),
    ("has_key contains_key", "has(map, key)"),
    ("set insert", "map = put(map, key, value)"),
    ("delete del", "map = remove(map, key)"),
    ("items entries", "for key in map"),
    ("ord", "code_at(text, 0)"),
    ("chr", "from_code(n)"),
    ("is_empty", "length(x) == 0"),
    ("exit", "exit_with(status)"),
    ("panic assert error", "fail \"why\""),
    ("input", "read_line()"),
    ("open", "try read_file(path)"),
    ("exists is_file", "file_exists(path)"),
    ("getenv", "env(name, fallback)"),
    ("to_json json_stringify dumps", "json_of(value)"),
    ("json_parse parse_json loads", "let value: T = try from_json(text)"),
    ("to_fixed toFixed format_float", "fixed(x, digits)"),
    ("regex_match matches", "try regex_matches(text, pattern)"),
];

const WORDS: &[(&str, &str)] = &[
    ("null nil None undefined", "there is no null: use a fallback such as \"\" or -1, a Bool, or `or fail`"),
    ("var const val mut", "declare a variable with `let`; every variable can be assigned"),
    ("True", "write `true`"),
    ("False", "write `false`"),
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

const TYPES: &[(&str, &str)] = &[
    ("int i32 i64 u32 u64 usize Integer Long Number number", "write `Int`"),
    ("float f32 f64 double Double", "write `Float`"),
    ("str string String Str text Char char Json JSON", "write `Text`"),
    ("bool boolean Boolean", "write `Bool`"),
    ("list Vec Array", "write `List of T`"),
    ("map dict Dict HashMap Set", "write `Map of K to V`"),
    ("void Void Unit None", "leave out the `->` of a function that returns nothing"),
    ("Secret", "write `Secret of Text`"),
    ("Money", "write `Money of EUR`"),
    ("Date", "write `dates.Date`"),
    ("RestAnswer", "write `rest.RestAnswer`"),
];

fn look_up(table: &[(&str, &'static str)], word: &str) -> Option<&'static str> {
    table.iter().find(|(words, _)| words.split(' ').any(|theirs| theirs == word)).map(|&(_, ours)| ours)
}

fn nearest<'p>(
    program: &'p Program,
    word: &str,
    candidates: impl Iterator<Item = Symbol>,
) -> Option<&'p str> {
    const LONGEST_COMPARED: usize = 64;
    if program.diagnostics.is_full() || word.len() > LONGEST_COMPARED {
        return None;
    }
    let plausible =
        candidates.map(|name| &program.symbols[name]).filter(|name| name.len().abs_diff(word.len()) <= 3);
    let scored =
        plausible.map(|name| (strsim::osa_distance(&word.to_lowercase(), &name.to_lowercase()), name));
    scored.filter(|&(distance, _)| distance <= word.len() / 3).min().map(|(_, name)| name)
}

/// Source text short enough to stand inside a fix.
pub fn abridged(program: &Program, span: Span) -> String {
    let text = program.sources.text(span);
    match text.split_once('(') {
        _ if text.len() <= 60 => program.sources.quote(span),
        Some((name, _)) if name.len() <= 60 && text.ends_with(')') => format!("{name}(…)"),
        _ => "…".to_owned(),
    }
}

pub fn type_name(word: &str) -> String {
    look_up(TYPES, word).map_or_else(
        || format!("declare `record {word} {{ … }}`, or `for any {word}` if it is a type variable"),
        str::to_owned,
    )
}

pub fn variable(program: &Program, word: &str, in_scope: impl Iterator<Item = Symbol>) -> String {
    let similar = || nearest(program, word, in_scope).map(|name| format!("did you mean `{name}`?"));
    look_up(WORDS, word)
        .map(str::to_owned)
        .or_else(similar)
        .unwrap_or_else(|| format!("declare it first: `let {word} = …`; text goes in double quotes"))
}

/// The message and the fix. `starts_with_variable` is about the first name of the path.
pub fn unknown_call(program: &Program, path: &ast::Path, starts_with_variable: bool) -> (String, String) {
    let (word, file) = (&program.symbols[path.name.symbol], path.name.span.file);
    let ours = look_up(FUNCTIONS, word).map(|ours| format!("write `{ours}`"));
    let Some(module) = path.module else {
        let fix = ours.or_else(|| match program.scopes.record(file, path.name.symbol) {
            Some(_) => Some(format!("name a record's fields: `{word}(field: value)`")),
            None if starts_with_variable => Some(format!("the variable `{word}` does not hold a function")),
            None => nearest(program, word, program.scopes.function_names(&program.signatures))
                .map(|name| format!("did you mean `{name}`?")),
        });
        return (
            format!("unknown function `{word}`"),
            fix.unwrap_or_else(|| "define it; `sabline card` lists the functions that exist".to_owned()),
        );
    };
    let module_name = &program.symbols[module.symbol];
    let mut members: Vec<_> = program
        .scopes
        .module(file, module.symbol)
        .flat_map(|names| names.functions.keys())
        .map(|&name| &program.symbols[name])
        .collect();
    members.sort_unstable();
    if starts_with_variable {
        let fix = ours.unwrap_or_else(|| {
            format!(
                "write `{word}({module_name}, …)`; copy a function-valued field into a variable to call it"
            )
        });
        (format!("values have no methods, so `{module_name}.{word}` cannot be called"), fix)
    } else if members.is_empty() {
        let modules: Vec<_> = embedded::LIBRARY.iter().map(|&(name, _)| name).collect();
        let fix = ours.unwrap_or_else(|| {
            format!("builtins take no prefix; the standard modules are {}", modules.join(", "))
        });
        (format!("no import or standard module is named `{module_name}`"), fix)
    } else {
        (format!("`{module_name}` has no function `{word}`"), format!("it has {}", members.join(", ")))
    }
}

pub fn field_list<'a>(program: &Program, fields: impl Iterator<Item = &'a (Symbol, Ty)>) -> String {
    fields.map(|&(name, _)| format!("`{}`", &program.symbols[name])).collect::<Vec<_>>().join(", ")
}

pub fn field(program: &Program, value: &Expr, word: &str) -> String {
    let written = abridged(program, value.span);
    match program.types[value.ty] {
        Type::Record(id) => {
            format!("its fields are {}", field_list(program, program.types.records[id].fields.iter()))
        }
        _ if matches!(word, "length" | "len" | "size") => format!("write `length({written})`"),
        Type::Map(..) => format!("write `try {written}[\"{word}\"]`"),
        Type::Text => format!("for JSON, write `try json_get({written}, \"{word}\")`"),
        _ => "only records have fields".to_owned(),
    }
}

/// How to make a value of the expected type out of this one.
pub fn conversion(program: &Program, expected: Ty, value: &Expr) -> String {
    let written = abridged(program, value.span);
    let converted = match (&program.types[expected], &program.types[value.ty]) {
        (Type::Float, Type::Int) if matches!(value.kind, ExprKind::Int(_)) => format!("{written}.0"),
        (Type::Float, Type::Int) => format!("to_float({written})"),
        (Type::Float, Type::Text) => format!("try parse_float({written})"),
        (Type::Int, Type::Float) => format!("round({written})"),
        (Type::Int, Type::Text) => format!("try to_int({written})"),
        (Type::Bool, Type::Int) => format!("{written} != 0"),
        (Type::Bool, Type::Text | Type::List(_) | Type::Map(..)) => format!("length({written}) > 0"),
        (Type::Text, Type::Int | Type::Float | Type::Bool | Type::Money(_)) => format!("to_text({written})"),
        (Type::Text, Type::Map(..) | Type::Record(_)) => format!("json_of({written})"),
        (&Type::List(item), _) if item == value.ty => format!("[{written}]"),
        (_, &Type::Secret(inner)) if inner == expected => {
            return format!("declare it `{}`, or `declassify` the value", program.type_name(value.ty));
        }
        (Type::Secret(_), _) => {
            return "secrets come from `env` and `read_file_secret`, and nothing else makes one".to_owned();
        }
        _ => return "change the value, or the type that is declared".to_owned(),
    };
    format!("write `{converted}`")
}

pub fn operands(program: &Program, operator: Operator, left: &Expr, right: &Expr) -> String {
    match (&program.types[left.ty], &program.types[right.ty]) {
        (Type::Int, Type::Float) | (Type::Text, Type::Int | Type::Float)
            if operator != Operator::Multiply || left.ty == Ty::INT =>
        {
            conversion(program, right.ty, left)
        }
        (Type::Float, Type::Int) | (Type::Int | Type::Float, Type::Text) => {
            conversion(program, left.ty, right)
        }
        (Type::Text, _) if operator == Operator::Multiply => "write `repeat(text, n)`".to_owned(),
        (Type::List(_), Type::Int) if operator == Operator::Multiply => "write `repeat(list, n)`".to_owned(),
        (Type::List(_), _) if operator == Operator::Add => {
            "write `concat(list, more)` or `push(list, x)`".to_owned()
        }
        (Type::Bool, _) if operator.is_ordering() => {
            "comparisons do not chain: write `a < b and b < c`".to_owned()
        }
        (Type::Variable(..), _) => {
            "a type variable supports `==` and rendering; take a function for anything else".to_owned()
        }
        _ => "give both sides one type that the operator works on".to_owned(),
    }
}

pub fn arity(function: &str, given: usize) -> Option<&'static str> {
    Some(match (function, given) {
        ("print" | "log", 0) => "write `print(\"\")`",
        ("print" | "log", _) => "it takes one value: `print(format(\"{} and {}\", a, b))`",
        ("round", 2) => "write `fixed(x, digits)`",
        ("get", 3) => "write `get_or(map, key, fallback)`",
        ("split", 1) => "write `words(text)`",
        ("min", 1) => "write `min_of(list)`",
        ("max", 1) => "write `max_of(list)`",
        _ => return None,
    })
}

pub fn first_argument(program: &Program, function: &str, ty: Ty) -> Option<&'static str> {
    Some(match (function, &program.types[ty]) {
        ("get", Type::Text) => {
            "write `substring(text, i, i + 1)` or `code_at(text, i)`; for JSON, `try json_get(text, path)`"
        }
        ("get", Type::Record(_)) => "write `record.field`",
        ("sort", Type::List(_)) => "write `sort_by(list, x => key)`",
        _ => return None,
    })
}

pub fn placeholders(template: &str) -> &'static str {
    match template {
        _ if template.contains("{:") => {
            "only `{}` is special: pass `fixed(x, 2)`, `pad_left(text, 8)` or `pad_right(text, 8)` as the value"
        }
        _ if template.contains("%s") || template.contains("%d") => "write `{}` where a value goes",
        _ => "write one `{}`, with nothing inside it, for each value",
    }
}
