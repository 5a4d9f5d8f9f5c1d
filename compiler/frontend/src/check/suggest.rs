//! Suggests fixes for misspelt names, and for names and idioms from other languages.

use super::body::Checker;
use crate::diagnostic::Suggestion;
use crate::hir::Expr;
use crate::known::KnownItem;
use crate::program::Program;
use crate::source::{Span, Symbol};
use crate::syntax::{ast, foreign};
use crate::types::{Field, RecordKind, Ty, Type, Types};

/// Each row has some words of other languages, separated by spaces, and what to write instead.
type Table = &'static [(&'static str, &'static str)];

/// Functions that only have another name here, so that a call with as many arguments can be edited.
const RENAMED_FUNCTIONS: Table = &[
    ("len size count length_of", "length(x)"),
    ("println puts echo printf write", "print(x)"),
    ("eprint eprintln print_err", "log(x)"),
    ("str string to_string to_str toString int_to_text", "to_text(x)"),
    ("sum", "sum_of(list)"),
    ("append", "push(list, x)"),
    ("map", "map_to(list, f)"),
    ("filter", "keep_if(list, f)"),
    ("any some", "any_of(list, f)"),
    ("all every", "all_of(list, f)"),
    ("items", "entries(map)"),
    ("set", "to_set(list)"),
    ("startswith startsWith", "starts_with(text, part)"),
    ("endswith endsWith", "ends_with(text, part)"),
    ("splitlines", "lines(text)"),
    ("removeprefix", "strip_prefix(text, part)"),
    ("removesuffix", "strip_suffix(text, part)"),
    ("sorted", "sort(list)"),
    ("reversed", "reverse(list)"),
    ("strip", "trim(text)"),
    ("lstrip trim_left trimStart", "trim_start(text)"),
    ("rstrip trim_right trimEnd", "trim_end(text)"),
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
    ("reduce", "fold(list, start, (sum, x) => …)"),
    ("range", "for i in 0 to n"),
    ("isdigit is_digit isalpha isalnum fullmatch", "try regex_matches(text, pattern)"),
    ("substr slice_text", "text[from:to]"),
    ("includes", "x in list"),
    ("delete del discard", "map.remove(key)"),
    ("unwrap unwrap_or expect", "x else fallback"),
    ("Some", "x"),
    ("ord", "code_at(text, 0)"),
    ("is_empty", "length(x) == 0"),
    ("panic assert error", "fail \"why\""),
    ("open", "try read_file(path)"),
    ("json_parse parse_json loads", "let value: T = try from_json(text)"),
    ("regex_match matches", "try regex_matches(text, pattern)"),
];

const RENAMED_WORDS: Table = &[("True", "true"), ("False", "false"), ("null nil None undefined", "none")];

pub const UNWRAP: &str = "it may be `none`: write `x else fallback`, `if let value = x { … }` or `x?.field`";

pub const ORDER_VARIABLE: &str = "say that it has an order, as in `for any T: ordered`";

pub const DECLARE_WITH_LET: &str = "declare a variable with `let`; every variable can be assigned";

const ADVICE_FOR_WORDS: Table = &[
    ("elif elsif", "write `else if`"),
    ("throw raise", "write `fail \"why\"`, in a function that says `or fail`"),
    ("match switch", "write `match value { pattern => …, _ => … }`"),
    ("pass", "leave the block empty"),
    ("is", "compare with `==`, as in `x == none`"),
    ("as", "convert with to_float(n), round(x), to_text(x) or try to_int(text)"),
    (
        "result",
        "declare it with `let`; by itself, `result` is only for the `ensures` of a function that has one",
    ),
];

const RENAMED_TYPES: Table = &[
    ("int i32 i64 u32 u64 usize Integer Long Number number", "Int"),
    ("float f32 f64 double Double", "Float"),
    ("str string String Str text Char char", "Text"),
    ("JSON Any any", "Json"),
    ("bytes", "Bytes"),
    ("bool boolean Boolean", "Bool"),
    ("Secret", "Secret of Text"),
    ("Date", "dates.Date"),
    ("RestAnswer", "rest.RestAnswer"),
];

const ADVICE_FOR_TYPES: Table = &[
    ("list Vec Array", "write `List of T`"),
    ("map dict Dict HashMap", "write `Map of K to V`"),
    ("set HashSet", "write `Set of T`"),
    ("Option Optional", "write `T?`"),
    ("Tuple tuple", "write `(A, B)`"),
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

pub fn shortened_list(mut names: impl Iterator<Item = String>) -> String {
    const MAX_NAMES: usize = 30;
    let mut shown: Vec<_> = names.by_ref().take(MAX_NAMES).collect();
    shown.extend(names.next().map(|_| "…".to_owned()));
    shown.join(", ")
}

/// For a call with a number of arguments that the function takes in other languages.
pub fn arity(function: Option<KnownItem>, given: usize) -> Option<&'static str> {
    Some(match (function?, given) {
        (KnownItem::Pop, 2) => {
            "`pop` takes the last item; for another, read it and then write `list.remove_at(i)`"
        }
        (KnownItem::Split, 3) => "for two parts, write `split_once(text, separator)`",
        (KnownItem::Round, 2) => "write `fixed(x, digits)`",
        (KnownItem::Get, 3) => "write `map[key] else fallback`",
        (KnownItem::Split, 1) => "write `words(text)`",
        (KnownItem::Min, 1) => "write `min_of(list)`",
        (KnownItem::Max, 1) => "write `max_of(list)`",
        _ => return None,
    })
}

/// For a first argument of a type that the function takes in other languages.
pub fn first_argument(function: Option<KnownItem>, types: &Types, ty: Ty) -> Option<&'static str> {
    Some(match (function, &types[ty]) {
        _ if types.present(ty).is_some() => UNWRAP,
        (Some(KnownItem::Get), _) if types.is(ty, RecordKind::Tuple) => "write `tuple.0`",
        (Some(KnownItem::Get), _) if types.is(ty, RecordKind::Declared) => "write `record.field`",
        (Some(KnownItem::Sort | KnownItem::MinOf | KnownItem::MaxOf), &Type::List(item))
            if matches!(types[item], Type::Param(..)) =>
        {
            ORDER_VARIABLE
        }
        (Some(KnownItem::Sort), Type::List(_)) => "write `sort_by(list, x => key)`",
        (Some(KnownItem::Remove), Type::List(_)) => {
            "a list has no `remove`: write `list.remove_at(i)`, or `list.keep_if(x => x != unwanted)`"
        }
        _ => return None,
    })
}

pub fn placeholders(template: &str) -> &'static str {
    if template.contains("{:") {
        "only `{}` is special here: for a format spec, write `f\"{x:.2f}\"`"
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
        arguments: usize,
        span: Span,
    ) -> (String, Suggestion) {
        let (program, word) = (&*self.program, self.spelling(path.name));
        let ours = look_up(RENAMED_FUNCTIONS, word).or_else(|| look_up(REWRITTEN_FUNCTIONS, word));
        let ours = ours.map(|ours| Suggestion::new(format!("write `{ours}`")));
        let Some(module) = path.module else {
            let fix = match (ours, renamed_function(word, arguments)) {
                (Some(fix), Some(renamed)) => fix.replace(path.name.span, renamed),
                (Some(fix), None) => fix,
                (None, _) => self.suggest_function(path.name),
            };
            return (format!("unknown function `{word}`"), fix);
        };
        let module_name = self.spelling(module);
        let tables = program.scopes.module(span.file, module.symbol);
        let members =
            tables.flat_map(|names| names.functions.keys()).map(|&name| program.symbols[name].to_owned());
        let members = shortened_list(members);
        if !members.is_empty() {
            let fix = format!("it has {members}");
            return (format!("`{module_name}` has no function `{word}`"), fix.into());
        }
        let fix = ours.or_else(|| self.did_you_mean(module, self.flow.names())).unwrap_or_else(|| {
            let modules: Vec<_> =
                program.scopes.standard_modules.keys().map(|&name| &program.symbols[name]).collect();
            format!("builtins take no prefix; the standard modules are {}", modules.join(", ")).into()
        });
        (format!("no variable, import or standard module is named `{module_name}`"), fix)
    }

    /// The message and the fix for `value.name(…)`, where there is no such function.
    pub(super) fn explain_unknown_method(
        &self,
        name: ast::Name,
        receiver: Ty,
        arguments: usize,
    ) -> (String, Suggestion) {
        let (_, fix) = self.explain_unknown_call(&ast::Path { module: None, name }, arguments, name.span);
        (format!("there is no function `{}` for {}", self.spelling(name), self.describe_type(receiver)), fix)
    }

    fn suggest_function(&self, name: ast::Name) -> Suggestion {
        let (scopes, file, word) = (&self.program.scopes, name.span.file, self.spelling(name));
        if self.flow.lookup(name.symbol).is_some() {
            format!("the variable `{word}` does not hold a function").into()
        } else {
            self.did_you_mean(name, scopes.function_names(file))
                .unwrap_or_else(|| "define it; `sabline card` lists the functions that exist".into())
        }
    }

    /// For `value.name` where the value has no such field.
    pub(super) fn suggest_field(&self, value: &Expr, name: ast::Name) -> Suggestion {
        let (word, written) = (self.spelling(name), self.short_quote(value.span));
        match self.program.types[value.ty] {
            _ if self.program.types.present(value.ty).is_some() => UNWRAP.into(),
            _ if self.program.types.is(value.ty, RecordKind::Json) => {
                format!("write `try {written}[\"{word}\"]`, or give `from_json` a record's type").into()
            }
            _ if !self.program.types.variants(value.ty).is_empty() => {
                "read a variant's fields with `match`".into()
            }
            Type::Record(id, _) if !self.program.types.records[id].kind.is_opaque() => {
                let fields = &self.program.types.records[id].fields;
                let fix = Suggestion::new(format!("its fields are {}", field_list(self.program, fields)));
                match self.closest(word, fields.iter().map(|field| field.name)) {
                    Some(field) => fix.replace(name.span, field),
                    None => fix,
                }
            }
            _ if matches!(word, "length" | "len" | "size") => {
                Suggestion::new("write `.length()`").replace(name.span, "length()")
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
