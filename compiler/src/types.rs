//! Types, interned so that comparing two is comparing two numbers.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::arena::{Arena, Id, ids};
use crate::source::{Span, Symbol, Symbols};

ids! {
    /// An interned [`Type`].
    Ty;
    RecordId;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
    Currency(Currency),
    Money(Ty),
    List(Ty),
    Map(Ty, Ty),
    Secret(Ty),
    Function(Box<[Ty]>, Ty),
    Record(RecordId),
    /// The enclosing function's type variable at this position.
    Variable(usize, Symbol),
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Currency {
    pub code: &'static str,
    pub decimals: u8,
}

impl Currency {
    const BY_DECIMALS: [(u8, &str); 3] = [
        (0, "JPY KRW"),
        (2, "AED AUD BRL CAD CHF CNY EUR GBP HKD INR MXN SAR SGD USD ZAR"),
        (3, "BHD JOD KWD OMR"),
    ];

    pub fn all() -> impl Iterator<Item = Currency> {
        Self::BY_DECIMALS
            .into_iter()
            .flat_map(|(decimals, codes)| codes.split(' ').map(move |code| Currency { code, decimals }))
    }

    pub fn named(code: &str) -> Option<Currency> {
        Currency::all().find(|currency| currency.code == code)
    }
}

/// In the order in which the host numbers them.
pub const ROUNDING_MODES: [&str; 3] = ["half_up", "half_even", "down"];

/// What the library can demand of a type variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Any,
    Key,
    Number,
    Ordered,
    Currency,
    /// Made only of what JSON can express.
    Json,
    Record,
    Function,
}

impl Bound {
    pub fn named(name: &str) -> Option<Bound> {
        Some(match name {
            "key" => Bound::Key,
            "number" => Bound::Number,
            "ordered" => Bound::Ordered,
            "currency" => Bound::Currency,
            "json" => Bound::Json,
            "composite" => Bound::Record,
            "function" => Bound::Function,
            _ => return None,
        })
    }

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

pub struct Record {
    pub name: Symbol,
    /// The name of its file, if that is needed to tell it from another.
    pub module: Option<Symbol>,
    pub span: Span,
    pub fields: Vec<(Symbol, Ty)>,
    pub carries_secret: bool,
}

pub struct Types {
    interned: IndexSet<Type, RandomState>,
    sizes: Arena<Ty, u32>,
    pub records: Arena<RecordId, Record>,
}

impl Default for Types {
    fn default() -> Types {
        use Type::*;
        let mut types =
            Types { interned: IndexSet::default(), sizes: Arena::default(), records: Arena::default() };
        for simple in [Error, Unit, Int, Float, Bool, Text, Handle, Vector, Word, Rounding] {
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
        if ty.parts().any(|part| part == Ty::ERROR) {
            return Ty::ERROR;
        }
        let size = ty.parts().fold(1u32, |size, part| size.saturating_add(self.sizes[part]));
        match self.interned.insert_full(ty) {
            (_, true) => self.sizes.push(size),
            (index, false) => Ty::new(index),
        }
    }

    pub fn size(&self, ty: Ty) -> u32 {
        self.sizes[ty]
    }

    pub fn is_secret(&self, ty: Ty) -> bool {
        matches!(self[ty], Type::Secret(_))
    }

    pub fn without_secret(&self, ty: Ty) -> Ty {
        if let Type::Secret(inner) = self[ty] { inner } else { ty }
    }

    /// The type with no `Secret` left in it, short of a record's fields.
    pub fn revealed(&mut self, ty: Ty) -> Ty {
        match self[ty] {
            Type::Secret(inner) => self.revealed(inner),
            Type::List(_) | Type::Map(..) => {
                self.rebuild(ty, |types, part| Some(types.revealed(part))).unwrap_or(ty)
            }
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

    pub fn mentions(&self, ty: Ty, is_sought: &impl Fn(&Type) -> bool) -> bool {
        is_sought(&self[ty]) || self[ty].parts().any(|part| self.mentions(part, is_sought))
    }

    pub fn mentions_variable(&self, ty: Ty, index: usize) -> bool {
        self.mentions(ty, &|ty| matches!(*ty, Type::Variable(found, _) if found == index))
    }

    /// Whether a value of `ty` can hold, at any depth, a value of a type that is sought.
    pub fn holds(&self, ty: Ty, is_sought: impl Fn(Ty) -> bool) -> bool {
        let mut seen = foldhash::HashSet::default();
        let mut unvisited = vec![ty];
        while let Some(ty) = unvisited.pop() {
            let inside: Vec<_> = match self[ty] {
                Type::Record(record) => self.records[record].fields.iter().map(|&(_, field)| field).collect(),
                Type::Function(..) | Type::Money(_) => Vec::new(),
                ref other => other.parts().collect(),
            };
            if inside.iter().any(|&part| is_sought(part)) {
                return true;
            }
            unvisited.extend(inside.into_iter().filter(|&part| seen.insert(part)));
        }
        false
    }

    /// Whether a type meets a bound. A type variable has the bounds of `enclosing`.
    pub fn satisfies(&self, ty: Ty, bound: Bound, enclosing: &[Bound]) -> bool {
        let is_opaque =
            |ty| matches!(self[ty], Type::Function(..) | Type::Secret(_) | Type::Handle | Type::Variable(..));
        match (bound, &self[ty]) {
            (Bound::Any, _) | (_, Type::Error) => true,
            (_, &Type::Variable(index, _)) => enclosing.get(index) == Some(&bound),
            (Bound::Json, _) => !is_opaque(ty) && !self.holds(ty, is_opaque),
            (Bound::Key, Type::Int | Type::Text)
            | (Bound::Number, Type::Int | Type::Float)
            | (Bound::Ordered, Type::Int | Type::Float | Type::Text | Type::Money(_))
            | (Bound::Currency, Type::Currency(_))
            | (Bound::Record, Type::Record(_))
            | (Bound::Function, Type::Function(..)) => true,
            _ => false,
        }
    }

    /// Matches `actual` against `pattern`, binding the pattern's variables as it goes.
    pub fn unify(&self, pattern: Ty, actual: Ty, bindings: &mut [Option<Ty>]) -> bool {
        match (&self[pattern], &self[actual]) {
            (&Type::Variable(index, _), _) => {
                let bound = *bindings[index].get_or_insert(actual);
                bound == actual || bound == Ty::ERROR || actual == Ty::ERROR
            }
            (Type::Error, _) => true,
            (expected, Type::Error) => expected.parts().all(|part| self.unify(part, Ty::ERROR, bindings)),
            (expected, found) if self.size(pattern) > 1 => {
                std::mem::discriminant(expected) == std::mem::discriminant(found)
                    && expected.parts().count() == found.parts().count()
                    && expected
                        .parts()
                        .zip(found.parts())
                        .all(|(part, found)| self.unify(part, found, bindings))
            }
            _ => pattern == actual,
        }
    }

    /// Replaces each type variable, or gives `None` if one is unbound.
    pub fn substitute(&mut self, ty: Ty, binding: &impl Fn(usize) -> Option<Ty>) -> Option<Ty> {
        match self[ty] {
            Type::Variable(index, _) => binding(index),
            _ => self.rebuild(ty, |types, part| types.substitute(part, binding)),
        }
    }

    fn rebuild(&mut self, ty: Ty, mut change: impl FnMut(&mut Types, Ty) -> Option<Ty>) -> Option<Ty> {
        let changed = match self[ty] {
            Type::Money(currency) => Type::Money(change(self, currency)?),
            Type::List(item) => Type::List(change(self, item)?),
            Type::Secret(inner) => Type::Secret(change(self, inner)?),
            Type::Map(key, value) => Type::Map(change(self, key)?, change(self, value)?),
            Type::Function(ref params, result) => {
                let params =
                    params.clone().iter().map(|&param| change(self, param)).collect::<Option<_>>()?;
                Type::Function(params, change(self, result)?)
            }
            _ => return Some(ty),
        };
        Some(self.intern(changed))
    }

    pub fn record_name(&self, record: RecordId, symbols: &Symbols) -> String {
        let Record { name, module, .. } = self.records[record];
        module.map(|module| format!("{}.", &symbols[module])).unwrap_or_default() + &symbols[name]
    }

    /// The type as a program writes it.
    pub fn name(&self, ty: Ty, symbols: &Symbols) -> String {
        let name = |ty| self.name(ty, symbols);
        match self[ty] {
            Type::Error => "?".to_owned(),
            Type::Unit => "nothing".to_owned(),
            Type::Currency(currency) => currency.code.to_owned(),
            Type::Money(currency) => format!("Money of {}", name(currency)),
            Type::List(item) => format!("List of {}", name(item)),
            Type::Map(key, value) => format!("Map of {} to {}", name(key), name(value)),
            Type::Secret(inner) => format!("Secret of {}", name(inner)),
            Type::Function(ref params, result) => {
                let params = params.iter().copied().map(name).collect::<Vec<_>>().join(", ");
                if result == Ty::UNIT {
                    format!("fn({params})")
                } else {
                    format!("fn({params}) -> {}", name(result))
                }
            }
            Type::Record(record) => self.record_name(record, symbols),
            Type::Variable(_, symbol) => symbols[symbol].to_owned(),
            ref simple => format!("{simple:?}"),
        }
    }
}
