//! Generates a well-typed program from a seed. Its values are shared, stored, captured and then
//! updated, and its variables are printed, so that a wrong update in place shows in the output.

mod expression;
mod statement;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// What the reference implementation has too, without its listed differences.
    Common,
    Whole,
}

#[derive(Clone, Debug, PartialEq)]
enum Type {
    Int,
    Float,
    Bool,
    Text,
    Money,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Record(usize),
    /// From an Int.
    Function(Box<Type>),
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Type::Money => write!(f, "Money of EUR"),
            Type::List(item) => write!(f, "List of {item}"),
            Type::Map(key, value) => write!(f, "Map of {key} to {value}"),
            Type::Record(index) => write!(f, "R{index}"),
            Type::Function(result) => write!(f, "fn(Int) -> {result}"),
            scalar => write!(f, "{scalar:?}"),
        }
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    is_assignable: bool,
}

struct Function {
    params: Vec<Type>,
    result: Type,
    can_fail: bool,
    prints: bool,
}

/// What the code being written may do.
#[derive(Clone, Default)]
struct Place {
    result: Option<Type>,
    can_fail: bool,
    prints: bool,
    is_lambda: bool,
    loops: usize,
    blocks: usize,
}

struct Generator {
    rng: Xoshiro256PlusPlus,
    language: Language,
    records: Vec<Vec<Type>>,
    /// The few types that a program uses, so that values of one type keep meeting.
    types: Vec<Type>,
    functions: Vec<Function>,
    variables: Vec<Variable>,
    place: Place,
    names: usize,
    text: String,
}

pub fn generate(seed: u64, language: Language) -> String {
    let mut generator = Generator {
        rng: Xoshiro256PlusPlus::seed_from_u64(seed),
        language,
        records: Vec::new(),
        types: vec![Type::Int, Type::Text],
        functions: Vec::new(),
        variables: Vec::new(),
        place: Place::default(),
        names: 0,
        text: HELPERS.to_owned(),
    };
    for _ in 0..generator.between(3, 7) {
        generator.add_type();
    }
    for _ in 0..generator.between(1, 4) {
        generator.add_function();
    }
    generator.place = Place { prints: true, ..Place::default() };
    generator.line("fn main() uses io {".to_owned());
    for ty in generator.types.clone() {
        generator.declare(ty);
    }
    generator.statements(14);
    generator.print_variables(0);
    generator.text + "}\n"
}

const HELPERS: &str = r#"import "std.vel"
fn pick(xs: List of T, at: Int, other: T) -> T for any T {
    if length(xs) == 0 { return other }
    return get(xs, at % length(xs))
}
fn either(c: Bool, a: T, b: T) -> T for any T {
    if c { return a }
    return b
}
fn small(value: T, other: T) -> T for any T {
    if length(to_text(value)) > 400 { return other }
    return value
}
"#;

impl Generator {
    fn between(&mut self, low: usize, high: usize) -> usize {
        self.rng.random_range(low..=high)
    }

    fn one_in(&mut self, n: u32) -> bool {
        self.rng.random_ratio(1, n)
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        choices.choose(&mut self.rng).cloned()
    }

    fn word(&mut self, words: &'static str) -> &'static str {
        self.one_of(&words.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn is_whole(&self) -> bool {
        self.language == Language::Whole
    }

    fn line(&mut self, line: String) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.place.blocks));
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn bind(&mut self, ty: Type, is_assignable: bool) -> String {
        let name = self.fresh_name();
        self.variables.push(Variable { name: name.clone(), ty, is_assignable });
        name
    }

    fn any_type(&mut self) -> Type {
        self.one_of(&self.types.clone()).unwrap()
    }

    /// Function values have no rendering that two implementations share, so nothing holds one.
    fn data_type(&mut self) -> Type {
        std::iter::repeat_with(|| self.any_type()).find(|ty| !matches!(ty, Type::Function(_))).unwrap()
    }

    fn add_type(&mut self) {
        let ty = match self.between(0, 11) {
            0 => self.one_of(&[Type::Float, Type::Bool, Type::Money]).unwrap(),
            1 => Type::Float,
            2..=5 => Type::List(Box::new(self.data_type())),
            6 | 7 => Type::Map(
                Box::new(if self.one_in(2) { Type::Int } else { Type::Text }),
                Box::new(self.data_type()),
            ),
            8 => Type::Function(Box::new(self.data_type())),
            _ => self.add_record(),
        };
        self.types.push(ty);
    }

    /// Some are large enough to be boxed, and some hold a list of themselves.
    fn add_record(&mut self) -> Type {
        let record = Type::Record(self.records.len());
        let mut fields: Vec<_> = (0..self.between(1, 3)).map(|_| self.data_type()).collect();
        if self.one_in(3) {
            fields.extend(vec![Type::Int; 8]);
        }
        if self.one_in(3) {
            fields.push(Type::List(Box::new(record.clone())));
        }
        let declared: Vec<_> =
            fields.iter().enumerate().map(|(index, ty)| format!("f{index}: {ty}")).collect();
        self.line(format!("record {record} {{ {} }}", declared.join("  ")));
        self.line(format!(
            "fn no_{record}() -> List of {record} {{ let none: List of {record} = [] return none }}"
        ));
        self.records.push(fields);
        record
    }

    fn add_function(&mut self) {
        let result = self.any_type();
        let params: Vec<_> =
            [result.clone()].into_iter().chain((0..self.between(0, 2)).map(|_| self.any_type())).collect();
        let (can_fail, prints) = (self.one_in(2), self.one_in(2));
        let declared: Vec<_> =
            params.iter().map(|ty| format!("{}: {ty}", self.bind(ty.clone(), true))).collect();
        let clauses =
            format!("{}{}", if prints { " uses io" } else { "" }, if can_fail { " or fail" } else { "" });
        self.place = Place { result: Some(result.clone()), can_fail, prints, ..Place::default() };
        self.line(format!("fn g{}({}) -> {result}{clauses} {{", self.functions.len(), declared.join(", ")));
        self.statements(5);
        if self.one_in(2) {
            self.print_variables(0);
        }
        // An update to a parameter that nothing reads is refused.
        for index in 0..params.len() {
            let (copy, name) = (self.fresh_name(), self.variables[index].name.clone());
            self.line(format!("let {copy} = {name}"));
        }
        let returned =
            self.updated(&self.variables[0].clone()).unwrap_or_else(|| self.expression(&result, 2));
        self.line(format!("return {returned}\n}}"));
        self.variables.clear();
        self.functions.push(Function { params, result, can_fail, prints });
    }
}
