//! Types, interned so that comparing two is comparing two numbers.

use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::arena::{Arena, Id};
use crate::hir::FunctionId;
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
    /// A record, an enum, a tuple or an optional, with its type arguments.
    Record(RecordId, Box<[Ty]>),
    /// The enclosing function's type variable at this position.
    Param(usize, Symbol),
    /// Only while a call is being checked. A checked program has none.
    Infer(InferenceVariable),
    /// What `[]`, `{}` or `none` holds, until a later use says. A checked program has none.
    Hole(usize),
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
    /// Int or Text, which index JSON.
    Key,
    Number,
    /// Can be sorted, and can be a map's key or a set's item.
    Ordered,
    Currency,
    /// Made only of what JSON can express.
    Json,
    /// A record, an enum, a tuple or an optional.
    Composite,
    #[strum(serialize = "enumeration")]
    Enum,
    Tuple,
    Function,
}

impl Bound {
    pub fn description(self) -> &'static str {
        match self {
            Bound::Any => "any type",
            Bound::Key => "Int or Text",
            Bound::Number => "Int or Float",
            Bound::Ordered => "ordered",
            Bound::Currency => "a currency",
            Bound::Json => "data, with no function, handle, heap or secret in it",
            Bound::Composite => "a record",
            Bound::Enum => "an enum",
            Bound::Tuple => "a tuple",
            Bound::Function => "a function",
        }
    }
}

/// The declaration of a type that has fields. An enum's first field is the number of its variant, and the fields of
/// all its variants follow.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub name: Symbol,
    pub kind: RecordKind,
    /// The name of its file, if that is needed to tell it from another.
    pub module: Option<Symbol>,
    pub span: Span,
    pub type_params: Vec<Symbol>,
    pub fields: Vec<Field>,
    /// Empty unless it is an enum.
    pub variants: Vec<Variant>,
    /// Whatever its type arguments are.
    pub carries_secret: bool,
    /// After a syntax error, the text in which fields may have been skipped.
    pub broken_text: Option<Span>,
}

/// The prelude declares each kind after `Tuple`, under the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, Serialize, Deserialize)]
pub enum RecordKind {
    #[strum(disabled)]
    Declared,
    #[strum(disabled)]
    Tuple,
    Optional,
    Set,
    Heap,
    Bytes,
    Json,
}

impl RecordKind {
    /// Whether only the prelude sees its fields.
    pub fn is_opaque(self) -> bool {
        !matches!(self, RecordKind::Declared | RecordKind::Tuple | RecordKind::Optional)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Variant {
    pub name: Symbol,
    pub span: Span,
    pub fields: Range<usize>,
}

/// The field of an enum or an optional that says which variant it is.
pub const TAG: usize = 0;
/// The variant of an optional that has a value, and the field that holds it.
pub const PRESENT: usize = 1;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Field {
    pub name: Symbol,
    pub json_key: Symbol,
    /// In terms of the record's type parameters.
    pub ty: Ty,
    /// The function that gives its default.
    pub default: Option<FunctionId>,
    /// Of its name, in the record's declaration.
    pub span: Span,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Types {
    interned: IndexSet<Type, RandomState>,
    summaries: Arena<Ty, Summary>,
    pub records: Arena<RecordId, Record>,
    /// The prelude's records and the tuples, each with its number of type parameters.
    built_in: Vec<(RecordKind, usize, RecordId)>,
}

/// Facts about a type and all its parts, kept so that most types are never walked.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Summary {
    size: u32,
    has_variable: bool,
    has_infer: bool,
    has_hole: bool,
}

impl Default for Types {
    fn default() -> Types {
        use Type::*;
        let mut types = Types {
            interned: IndexSet::default(),
            summaries: Arena::default(),
            records: Arena::default(),
            built_in: Vec::new(),
        };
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
            Type::Record(_, ref args) => (args, [None, None]),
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
            has_hole: matches!(ty, Type::Hole(_)),
        };
        for part in ty.parts() {
            if part == Ty::ERROR {
                return Ty::ERROR;
            }
            let part = self.summaries[part];
            summary.size = summary.size.saturating_add(part.size);
            summary.has_variable |= part.has_variable;
            summary.has_infer |= part.has_infer;
            summary.has_hole |= part.has_hole;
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

    pub(crate) fn has_hole(&self, ty: Ty) -> bool {
        self.summaries[ty].has_hole
    }

    pub(crate) fn add_record(&mut self, record: Record) -> RecordId {
        let (kind, arity) = (record.kind, record.type_params.len());
        let id = self.records.push(record);
        if kind != RecordKind::Declared {
            self.built_in.push((kind, arity, id));
        }
        id
    }

    /// An instance of a record that the language itself has, if that has been declared.
    pub fn built_in(&mut self, kind: RecordKind, args: &[Ty]) -> Option<Ty> {
        let &(.., id) =
            self.built_in.iter().find(|&&(found, arity, _)| (found, arity) == (kind, args.len()))?;
        Some(self.intern(Type::Record(id, args.into())))
    }

    pub fn optional(&mut self, ty: Ty) -> Ty {
        self.built_in(RecordKind::Optional, &[ty]).unwrap_or(Ty::ERROR)
    }

    /// The declaration of a type that has fields, and its type arguments.
    pub fn record(&self, ty: Ty) -> Option<(&Record, &[Ty])> {
        let Type::Record(id, args) = &self[ty] else { return None };
        Some((&self.records[*id], args))
    }

    /// The type arguments of a record of this kind.
    pub fn args_of(&self, ty: Ty, kind: RecordKind) -> Option<&[Ty]> {
        self.record(ty).filter(|(record, _)| record.kind == kind).map(|(_, args)| args)
    }

    pub fn is(&self, ty: Ty, kind: RecordKind) -> bool {
        self.args_of(ty, kind).is_some()
    }

    /// The `T` of `T?`.
    pub fn present(&self, ty: Ty) -> Option<Ty> {
        Some(self.args_of(ty, RecordKind::Optional)?[0])
    }

    /// Empty unless it is an enum or an optional.
    pub fn variants(&self, ty: Ty) -> &[Variant] {
        self.record(ty).map_or(&[], |(record, _)| &record.variants)
    }

    pub fn field_type(&mut self, record: Ty, index: usize) -> Ty {
        let Some((record, args)) = self.record(record) else { return Ty::ERROR };
        let (declared, args) = (record.fields[index].ty, args.to_vec());
        self.substitute(declared, &args)
    }

    pub fn field_types(&mut self, record: Ty) -> Vec<Ty> {
        let count = self.record(record).map_or(0, |(record, _)| record.fields.len());
        (0..count).map(|index| self.field_type(record, index)).collect()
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
            Type::Record(record, ref args) => {
                self.records[record].carries_secret || args.iter().any(|&arg| self.carries_secret(arg))
            }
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
    pub fn can_contain(&mut self, ty: Ty, predicate: impl Fn(&Type, Ty) -> bool) -> bool {
        let mut seen = HashSet::default();
        let mut unvisited = vec![ty];
        while let Some(ty) = unvisited.pop() {
            let inside: Vec<_> = match self[ty] {
                Type::Record(..) => self.field_types(ty),
                Type::Function(..) | Type::Money(_) => Vec::new(),
                ref other => other.parts().collect(),
            };
            if inside.iter().any(|&part| predicate(&self[part], part)) {
                return true;
            }
            unvisited.extend(inside.into_iter().filter(|&part| seen.insert(part)));
        }
        false
    }

    /// Whether a type meets a bound. A type variable has the bounds of `enclosing`.
    pub fn satisfies(&self, ty: Ty, bound: Bound, enclosing: &[Bound]) -> bool {
        match (bound, &self[ty]) {
            (Bound::Any, _) | (_, Type::Error | Type::Hole(_)) => true,
            (_, &Type::Param(index, _)) => enclosing.get(index) == Some(&bound),
            (Bound::Json | Bound::Ordered, _) => self.all_parts_satisfy(ty, bound, enclosing),
            (Bound::Composite, &Type::Record(id, _)) => !self.records[id].kind.is_opaque(),
            (Bound::Enum, &Type::Record(id, _)) => {
                self.records[id].kind == RecordKind::Declared && !self.records[id].variants.is_empty()
            }
            (Bound::Tuple, _) => self.is(ty, RecordKind::Tuple),
            (Bound::Key, Type::Int | Type::Text)
            | (Bound::Number, Type::Int | Type::Float)
            | (Bound::Currency, Type::Currency(_))
            | (Bound::Function, Type::Function(..)) => true,
            _ => false,
        }
    }

    /// For the two bounds that a type meets if all that it holds does.
    fn all_parts_satisfy(&self, ty: Ty, bound: Bound, enclosing: &[Bound]) -> bool {
        // The flag is for a field as it is declared, whose type parameters stand for arguments that are visited too.
        let (mut unvisited, mut seen) = (vec![(ty, false)], HashSet::default());
        while let Some((ty, is_declared)) = unvisited.pop() {
            match &self[ty] {
                Type::Money(_) => continue,
                Type::Record(..) if self.is(ty, RecordKind::Json) => continue,
                Type::Param(..) if is_declared || self.satisfies(ty, bound, enclosing) => {}
                Type::Param(..) | Type::Function(..) | Type::Secret(_) | Type::Handle => return false,
                Type::Map(..) if bound == Bound::Ordered => return false,
                Type::Record(..) if self.is(ty, RecordKind::Heap) => return false,
                &Type::Record(id, _) if seen.insert(id) => {
                    unvisited.extend(self.records[id].fields.iter().map(|field| (field.ty, true)));
                }
                _ => {}
            }
            unvisited.extend(self[ty].parts().map(|part| (part, is_declared)));
        }
        true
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
            Type::Record(id, ref args) => {
                Type::Record(id, args.clone().iter().map(|&arg| change(self, arg)).collect())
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
            Type::Error | Type::Infer(_) | Type::Hole(_) => "_".to_owned(),
            Type::Unit => "nothing".to_owned(),
            Type::Currency(currency) => currency.code().to_owned(),
            Type::Money(currency) => format!("Money of {}", name(currency)),
            Type::List(item) => format!("List of {}", name(item)),
            Type::Map(key, value) => format!("Map of {} to {}", name(key), name(value)),
            Type::Secret(inner) => format!("Secret of {}", name(inner)),
            Type::Function(ref params, result) => self.function_name(params, result, symbols),
            Type::Record(record, ref args) => {
                let args: Vec<_> = args.iter().map(|&arg| name(arg)).collect();
                match (self.records[record].kind, &args[..]) {
                    (RecordKind::Optional, [inner]) if inner.contains(' ') && !inner.starts_with('(') => {
                        format!("({inner})?")
                    }
                    (RecordKind::Optional, [inner]) => format!("{inner}?"),
                    (RecordKind::Tuple, [only]) => format!("({only},)"),
                    (RecordKind::Tuple, _) => format!("({})", args.join(", ")),
                    (_, []) => self.record_name(record, symbols),
                    (_, [only]) => format!("{} of {only}", self.record_name(record, symbols)),
                    _ => format!("{} of ({})", self.record_name(record, symbols), args.join(", ")),
                }
            }
            Type::Param(_, symbol) => symbols[symbol].to_owned(),
            ref simple => format!("{simple:?}"),
        }
    }
}
