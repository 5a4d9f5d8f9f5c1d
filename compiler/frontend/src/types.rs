//! Types, interned so that comparing two is comparing two numbers.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::arena::{Arena, Id};
use crate::ids;
use crate::source::{Span, Symbol, Symbols};

ids! {
    /// An interned [`Type`].
    #[derive(Serialize, Deserialize)]
    Ty;
    #[derive(Serialize, Deserialize)]
    RecordId;
    /// A type that is still to be inferred. See [`crate::infer`].
    #[derive(Serialize, Deserialize)]
    InferenceVariable;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// Of an expression whose mistake is already reported. It fits everywhere.
    Error,
    /// Of a call that has no result.
    Unit,
    Int,
    Float,
    Bool,
    Text,
    Handle,
    /// Sixteen bytes, in the prelude.
    Vector,
    /// Thirty-two bits, where the prelude meets the canonical ABI.
    Word,
    /// A rounding mode, which a call names with a literal.
    Rounding,
    /// The name of some prelude functions, passed to an intrinsic that chooses among them.
    Overloads,
    Currency(Currency),
    Money(Ty),
    List(Ty),
    Map(Ty, Ty),
    Secret(Ty),
    Function(Box<[Ty]>, Ty),
    Record(RecordId),
    /// The enclosing function's type variable at this position.
    Param(usize, Symbol),
    /// Only while a call is being checked. A checked program has none.
    Infer(InferenceVariable),
}

impl Ty {
    pub const ERROR: Ty = Ty(0);
    pub const UNIT: Ty = Ty(1);
    pub const INT: Ty = Ty(2);
    pub const FLOAT: Ty = Ty(3);
    pub const BOOL: Ty = Ty(4);
    pub const TEXT: Ty = Ty(5);
    pub const HANDLE: Ty = Ty(6);
    pub const VECTOR: Ty = Ty(7);
    pub const WORD: Ty = Ty(8);
    pub const ROUNDING: Ty = Ty(9);
    pub const OVERLOADS: Ty = Ty(10);
}

/// Each variant's name is its ISO 4217 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(EnumString, IntoStaticStr, VariantArray, Serialize, Deserialize)]
#[rustfmt::skip]
pub enum Currency {
    AED, AUD, BHD, BRL, CAD, CHF, CNY, EUR, GBP, HKD, INR, JOD, JPY, KRW, KWD, MXN, OMR, SAR, SGD, USD, ZAR,
}

impl Currency {
    pub fn code(self) -> &'static str {
        self.into()
    }

    pub fn decimals(self) -> u8 {
        match self {
            Currency::JPY | Currency::KRW => 0,
            Currency::BHD | Currency::JOD | Currency::KWD | Currency::OMR => 3,
            _ => 2,
        }
    }
}

/// In the order in which the host numbers them.
#[derive(Clone, Copy, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Rounding {
    HalfUp,
    HalfEven,
    Down,
}

impl Rounding {
    pub fn numbered(number: usize) -> Option<Rounding> {
        Rounding::VARIANTS.get(number).copied()
    }
}

/// What the library can demand of a type variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Bound {
    Any,
    Key,
    Number,
    Ordered,
    Currency,
    /// Made only of what JSON can express.
    Json,
    /// `record` is a keyword, so the bound has another name.
    #[strum(serialize = "composite")]
    Record,
    Function,
}

impl Bound {
    pub fn description(self) -> &'static str {
        match self {
            Bound::Any => "any type",
            Bound::Key => "Int or Text",
            Bound::Number => "Int or Float",
            Bound::Ordered => "Int, Float, Text or Money",
            Bound::Currency => "a currency",
            Bound::Json => "made of Int, Float, Bool, Text, Money, lists, maps and records",
            Bound::Record => "a record",
            Bound::Function => "a function",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub name: Symbol,
    /// The name of its file, if that is needed to tell it from another.
    pub module: Option<Symbol>,
    pub span: Span,
    pub fields: Vec<Field>,
    pub carries_secret: bool,
    /// Whether its declaration has a syntax error, so that fields may be missing.
    pub has_syntax_error: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Field {
    pub name: Symbol,
    pub ty: Ty,
    /// Of its name, in the record's declaration.
    pub span: Span,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Types {
    interned: IndexSet<Type, RandomState>,
    summaries: Arena<Ty, Summary>,
    pub records: Arena<RecordId, Record>,
}

/// Facts about a type and all its parts, kept so that most types are never walked.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Summary {
    size: u32,
    has_variable: bool,
    has_infer: bool,
}

impl Default for Types {
    fn default() -> Types {
        use Type::*;
        let mut types =
            Types { interned: IndexSet::default(), summaries: Arena::default(), records: Arena::default() };
        for simple in [Error, Unit, Int, Float, Bool, Text, Handle, Vector, Word, Rounding, Overloads] {
            types.intern(simple);
        }
        types
    }
}

impl std::ops::Index<Ty> for Types {
    type Output = Type;

    fn index(&self, ty: Ty) -> &Type {
        &self.interned[ty.index()]
    }
}

impl Type {
    /// The types written inside this one. A record's fields are not.
    pub fn parts(&self) -> impl Iterator<Item = Ty> {
        let (many, few): (&[Ty], _) = match *self {
            Type::Money(part) | Type::List(part) | Type::Secret(part) => (&[], [Some(part), None]),
            Type::Map(key, value) => (&[], [Some(key), Some(value)]),
            Type::Function(ref params, result) => (params, [Some(result), None]),
            _ => (&[], [None, None]),
        };
        many.iter().copied().chain(few.into_iter().flatten())
    }
}

impl Types {
    /// A type with an erroneous part is itself erroneous.
    pub fn intern(&mut self, ty: Type) -> Ty {
        if let Some(index) = self.interned.get_index_of(&ty) {
            return Ty::new(index);
        }
        let mut summary = Summary {
            size: 1,
            has_variable: matches!(ty, Type::Param(..)),
            has_infer: matches!(ty, Type::Infer(_)),
        };
        for part in ty.parts() {
            if part == Ty::ERROR {
                return Ty::ERROR;
            }
            let part = self.summaries[part];
            summary.size = summary.size.saturating_add(part.size);
            summary.has_variable |= part.has_variable;
            summary.has_infer |= part.has_infer;
        }
        self.interned.insert(ty);
        self.summaries.push(summary)
    }

    pub fn size(&self, ty: Ty) -> u32 {
        self.summaries[ty].size
    }

    /// Whether it mentions an inference variable, solved or not.
    pub(crate) fn has_infer(&self, ty: Ty) -> bool {
        self.summaries[ty].has_infer
    }

    pub fn is_secret(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Secret(_))
    }

    pub fn without_secret(&self, ty: Ty) -> Ty {
        if let Type::Secret(inner) = self[ty] { inner } else { ty }
    }

    /// The type with no `Secret` left in it, short of a record's fields.
    pub fn without_nested_secrets(&mut self, ty: Ty) -> Ty {
        match self[ty] {
            Type::Secret(inner) => self.without_nested_secrets(inner),
            Type::List(_) | Type::Map(..) => self.map_parts(ty, Types::without_nested_secrets),
            _ => ty,
        }
    }

    pub fn carries_secret(&self, ty: Ty) -> bool {
        match self[ty] {
            Type::Secret(_) => true,
            Type::List(inner) | Type::Map(_, inner) => self.carries_secret(inner),
            Type::Record(record) => self.records[record].carries_secret,
            _ => false,
        }
    }

    pub fn mentions(&self, ty: Ty, predicate: &impl Fn(&Type) -> bool) -> bool {
        predicate(&self[ty]) || self[ty].parts().any(|part| self.mentions(part, predicate))
    }

    pub fn mentions_variable(&self, ty: Ty, index: usize) -> bool {
        self.mentions(ty, &|ty| matches!(*ty, Type::Param(found, _) if found == index))
    }

    /// Whether a value of `ty` can hold, at any depth, a value of a type that is sought.
    pub fn can_contain(&self, ty: Ty, predicate: impl Fn(Ty) -> bool) -> bool {
        let mut seen = foldhash::HashSet::default();
        let mut unvisited = vec![ty];
        while let Some(ty) = unvisited.pop() {
            let inside: Vec<_> = match self[ty] {
                Type::Record(record) => self.records[record].fields.iter().map(|field| field.ty).collect(),
                Type::Function(..) | Type::Money(_) => Vec::new(),
                ref other => other.parts().collect(),
            };
            if inside.iter().any(|&part| predicate(part)) {
                return true;
            }
            unvisited.extend(inside.into_iter().filter(|&part| seen.insert(part)));
        }
        false
    }

    /// Whether a type meets a bound. A type variable has the bounds of `enclosing`.
    pub fn satisfies(&self, ty: Ty, bound: Bound, enclosing: &[Bound]) -> bool {
        let is_opaque =
            |ty| matches!(self[ty], Type::Function(..) | Type::Secret(_) | Type::Handle | Type::Param(..));
        match (bound, &self[ty]) {
            (Bound::Any, _) | (_, Type::Error) => true,
            (_, &Type::Param(index, _)) => enclosing.get(index) == Some(&bound),
            (Bound::Json, _) => !is_opaque(ty) && !self.can_contain(ty, is_opaque),
            (Bound::Key, Type::Int | Type::Text)
            | (Bound::Number, Type::Int | Type::Float)
            | (Bound::Ordered, Type::Int | Type::Float | Type::Text | Type::Money(_))
            | (Bound::Currency, Type::Currency(_))
            | (Bound::Record, Type::Record(_))
            | (Bound::Function, Type::Function(..)) => true,
            _ => false,
        }
    }

    /// Replaces each type variable by the type argument at its position, if there is one.
    pub fn substitute(&mut self, ty: Ty, type_args: &[Ty]) -> Ty {
        match self[ty] {
            _ if type_args.is_empty() || !self.summaries[ty].has_variable => ty,
            Type::Param(index, _) => type_args.get(index).copied().unwrap_or(ty),
            _ => self.map_parts(ty, |types, part| types.substitute(part, type_args)),
        }
    }

    /// The type with each of its [`Type::parts`] changed.
    pub(crate) fn map_parts(&mut self, ty: Ty, mut change: impl FnMut(&mut Types, Ty) -> Ty) -> Ty {
        let changed = match self[ty] {
            Type::Money(currency) => Type::Money(change(self, currency)),
            Type::List(item) => Type::List(change(self, item)),
            Type::Secret(inner) => Type::Secret(change(self, inner)),
            Type::Map(key, value) => Type::Map(change(self, key), change(self, value)),
            Type::Function(ref params, result) => {
                let params = params.clone().iter().map(|&param| change(self, param)).collect();
                Type::Function(params, change(self, result))
            }
            _ => return ty,
        };
        self.intern(changed)
    }

    pub fn record_name(&self, record: RecordId, symbols: &Symbols) -> String {
        let Record { name, module, .. } = self.records[record];
        module.map(|module| format!("{}.", &symbols[module])).unwrap_or_default() + &symbols[name]
    }

    /// A function type as a program writes it.
    pub fn function_name(&self, params: &[Ty], result: Ty, symbols: &Symbols) -> String {
        let params: Vec<_> = params.iter().map(|&param| self.name(param, symbols)).collect();
        let result =
            if result == Ty::UNIT { String::new() } else { format!(" -> {}", self.name(result, symbols)) };
        format!("fn({}){result}", params.join(", "))
    }

    /// The type as a program writes it.
    pub fn name(&self, ty: Ty, symbols: &Symbols) -> String {
        let name = |ty| self.name(ty, symbols);
        match self[ty] {
            Type::Error | Type::Infer(_) => "?".to_owned(),
            Type::Unit => "nothing".to_owned(),
            Type::Currency(currency) => currency.code().to_owned(),
            Type::Money(currency) => format!("Money of {}", name(currency)),
            Type::List(item) => format!("List of {}", name(item)),
            Type::Map(key, value) => format!("Map of {} to {}", name(key), name(value)),
            Type::Secret(inner) => format!("Secret of {}", name(inner)),
            Type::Function(ref params, result) => self.function_name(params, result, symbols),
            Type::Record(record) => self.record_name(record, symbols),
            Type::Param(_, symbol) => symbols[symbol].to_owned(),
            ref simple => format!("{simple:?}"),
        }
    }
}
