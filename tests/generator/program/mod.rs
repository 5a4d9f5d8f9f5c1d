//! Generates a well-typed program from a seed. Its values are shared, stored, captured and then
//! updated, and its variables are printed, so that a wrong update in place shows in the output.

mod call;
mod control;
mod declaration;
mod expression;
mod f_string;
mod library;
mod literal;
mod loops;
mod pattern;
mod statement;
mod types;
mod update;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use self::types::{Shape, Slot, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// What the reference implementation has too, without its listed differences.
    Common,
    Whole,
}

/// How a variable may be changed. Each allows what those before it do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Access {
    Read,
    Assign,
    /// In place, which a parameter or a loop's item cannot be.
    Update,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    access: Access,
}

struct Function {
    params: Vec<Slot>,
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
    records: Vec<Shape>,
    enums: Vec<Vec<Shape>>,
    /// The few types that a program uses, so that values of one type keep meeting.
    types: Vec<Type>,
    functions: Vec<Function>,
    /// Small functions for particular types, each without its `fn` and its name.
    helpers: Vec<String>,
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
        enums: Vec::new(),
        types: vec![Type::Int, Type::Text],
        functions: Vec::new(),
        helpers: Vec::new(),
        variables: Vec::new(),
        place: Place::default(),
        names: 0,
        text: include_str!("common.vel").to_owned(),
    };
    if generator.is_whole() {
        generator.text += include_str!("whole.vel");
    }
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
    generator.line("}".to_owned());
    for (index, definition) in generator.helpers.iter().enumerate() {
        generator.text += &format!("fn h{index}{definition}\n");
    }
    generator.text
}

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

    /// Gives the lines that `write` adds, in place of adding them.
    fn written(&mut self, write: impl FnOnce(&mut Generator)) -> String {
        let outer = std::mem::replace(&mut self.text, "\n".to_owned());
        write(self);
        std::mem::replace(&mut self.text, outer)
    }

    fn fresh_number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn fresh_name(&mut self) -> String {
        format!("v{}", self.fresh_number())
    }

    fn bind(&mut self, ty: Type, access: Access) -> String {
        let name = self.fresh_name();
        self.variables.push(Variable { name: name.clone(), ty, access });
        name
    }

    fn variable(&mut self, access: Access, is_wanted: impl Fn(&Type) -> bool) -> Option<Variable> {
        let found: Vec<_> = self
            .variables
            .iter()
            .filter(|found| found.access >= access && is_wanted(&found.ty))
            .cloned()
            .collect();
        self.one_of(&found)
    }

    /// Writes code that does not change the variable, if one is named.
    fn leaving_alone<T>(&mut self, name: Option<&str>, write: impl FnOnce(&mut Generator) -> T) -> T {
        let Some(at) = self.variables.iter().position(|found| Some(&*found.name) == name) else {
            return write(self);
        };
        let access = std::mem::replace(&mut self.variables[at].access, Access::Read);
        let written = write(self);
        self.variables[at].access = access;
        written
    }
}
