//! Represents a value as a flat row of SMT terms.
//!
//! A record is the rows of its fields. A list is its length, and an array for each term of its items.
//! A text is a number that identifies it.

use super::executor::Executor;
use super::smt::{FALSE, ONE, Sort, TRUE, Term, ZERO};
use crate::types::{Bound, TAG, Ty, Type};

/// The terms of a map that come before its values' arrays: its size, whether it has each key, and
/// its keys in order.
pub const MAP_HEAD: usize = 3;
/// Past this, the rest of a type is left unknown.
const MAX_TERMS: usize = 200;

/// How much of a value its terms determine. A search for a counterexample uses only exact values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Unknown,
    Length,
    Exact,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Ty,
    pub terms: Vec<Term>,
    pub precision: Precision,
}

impl Value {
    pub fn scalar(ty: Ty, term: Term) -> Value {
        Value { ty, terms: vec![term], precision: Precision::Exact }
    }

    pub fn int(term: Term) -> Value {
        Value::scalar(Ty::INT, term)
    }

    pub fn bool(term: Term) -> Value {
        Value::scalar(Ty::BOOL, term)
    }

    pub fn unit() -> Value {
        Value { ty: Ty::UNIT, terms: Vec::new(), precision: Precision::Exact }
    }

    /// A scalar's one term, a list's length or a map's size.
    pub fn term(&self) -> &Term {
        self.terms.first().unwrap_or(&ZERO)
    }

    pub fn is_exact(&self) -> bool {
        self.precision == Precision::Exact
    }

    /// As the result of something that looked into the sources.
    pub fn depending_on<'a>(self, sources: impl IntoIterator<Item = &'a Value>) -> Value {
        let is_exact = sources.into_iter().all(Value::is_exact);
        self.at_most(if is_exact { Precision::Exact } else { Precision::Unknown })
    }

    pub fn at_most(self, precision: Precision) -> Value {
        Value { precision: self.precision.min(precision), ..self }
    }
}

impl Executor<'_> {
    pub fn sorts(&mut self, ty: Ty) -> Vec<Sort> {
        let inside = |executor: &mut Self, item| executor.stored_sorts(item).into_iter().map(Sort::array);
        match self.types[ty] {
            Type::Unit | Type::Currency(_) => Vec::new(),
            Type::Bool => vec![Sort::BOOL],
            Type::Float => vec![Sort::FLOAT],
            Type::List(item) => [Sort::INT].into_iter().chain(inside(self, item)).collect(),
            Type::Map(_, value) => [Sort::INT, Sort::BOOL.array(), Sort::INT.array()]
                .into_iter()
                .chain(inside(self, value))
                .collect(),
            Type::Record(..) if self.has_fields(ty) => {
                self.types.field_types(ty).into_iter().flat_map(|field| self.stored_sorts(field)).collect()
            }
            _ => vec![Sort::INT],
        }
    }

    /// A set, a heap, bytes and JSON are only numbers that stand for them.
    pub fn has_fields(&self, ty: Ty) -> bool {
        self.types.record(ty).is_some_and(|(record, _)| !record.kind.is_opaque())
    }

    /// A map is modelled only if one term tells its keys apart.
    pub fn has_composite_keys(&self, ty: Ty) -> bool {
        matches!(self.types[ty], Type::Map(key, _) if !self.types.satisfies(key, Bound::Key, &[]))
    }

    /// The fields that are left out belong to other variants, and are never read.
    pub fn record(&mut self, ty: Ty, given: Vec<(usize, Value)>) -> Value {
        let given: Vec<_> = given.into_iter().map(|(index, value)| (index, self.stored(value))).collect();
        let mut terms = Vec::new();
        for (index, field) in self.types.field_types(ty).into_iter().enumerate() {
            match given.iter().find(|&&(found, _)| found == index) {
                Some((_, value)) => terms.extend(value.terms.clone()),
                None => terms.extend(self.stored_sorts(field).into_iter().map(|sort| self.smt.fresh(sort))),
            }
        }
        Value { ty, terms, precision: Precision::Exact }.depending_on(given.iter().map(|(_, value)| value))
    }

    /// Whether a value of the type, inside another, is only a number that stands for it.
    pub fn is_opaque(&mut self, ty: Ty) -> bool {
        if !self.has_fields(ty) {
            return false;
        }
        if let Some(&is_opaque) = self.opaque.get(&ty) {
            return is_opaque;
        }
        let is_opaque = self.types.can_contain(ty, |_, part| part == ty) || self.sorts(ty).len() > MAX_TERMS;
        *self.opaque.entry(ty).or_insert(is_opaque)
    }

    fn stored_sorts(&mut self, ty: Ty) -> Vec<Sort> {
        if self.is_opaque(ty) { vec![Sort::INT] } else { self.sorts(ty) }
    }

    /// The terms with which it goes inside another value.
    pub fn stored(&mut self, value: Value) -> Value {
        if !self.is_opaque(value.ty) {
            return value;
        }
        let name = self.smt.fresh(Sort::INT);
        let opened = self.unpack_stored(value.ty, vec![name.clone()]);
        self.assume_same(&opened, &value);
        Value { terms: vec![name], precision: Precision::Unknown, ..value }
    }

    pub fn assume_same(&mut self, a: &Value, b: &Value) {
        for (a, b) in a.terms.iter().zip(&b.terms) {
            let is_same = self.smt.equal(a, b);
            self.assume(&is_same);
        }
    }

    fn unpack_stored(&mut self, ty: Ty, terms: Vec<Term>) -> Value {
        if self.is_opaque(ty) {
            return self.uninterpreted(
                ty,
                &format!("open {ty:?}"),
                &[Value { ty, terms, precision: Precision::Unknown }],
            );
        }
        self.well_formed(Value { ty, terms, precision: Precision::Exact })
    }

    /// Any value of the type.
    pub fn arbitrary(&mut self, ty: Ty) -> Value {
        let terms = self.sorts(ty).into_iter().map(|sort| self.smt.fresh(sort)).collect();
        self.well_formed(Value { ty, terms, precision: Precision::Unknown })
    }

    /// Some value, which is the same whenever the arguments are.
    pub fn uninterpreted(&mut self, ty: Ty, name: &str, args: &[Value]) -> Value {
        let operands: Vec<_> = args.iter().flat_map(|arg| &arg.terms).collect();
        let types: Vec<_> = args.iter().map(|arg| arg.ty).chain([ty]).collect();
        let sorts = self.sorts(ty);
        let term = |(index, sort)| self.smt.unknown(sort, &format!("{name} {types:?} {index}"), &operands);
        let terms = sorts.into_iter().enumerate().map(term).collect();
        self.well_formed(Value { ty, terms, precision: Precision::Unknown })
    }

    /// Assumes what every value of its type satisfies. Items get that when they are taken out.
    fn well_formed(&mut self, value: Value) -> Value {
        let fact = match self.types[value.ty] {
            Type::Int | Type::Money(_) => self.smt.fits(value.term()),
            Type::List(_) | Type::Map(..) => {
                self.smt.between(&ZERO, value.term(), &Term::Int(u32::MAX.into()))
            }
            Type::Text => {
                let length = self.length(&value);
                let is_empty = [length.term(), value.term()].map(|term| self.smt.equal(term, &ZERO));
                let is_one_empty_text = self.smt.equal(&is_empty[0], &is_empty[1]);
                let fits = self.smt.between(&ZERO, length.term(), &Term::Int(u32::MAX.into()));
                self.smt.and(&is_one_empty_text, &fits)
            }
            Type::Record(..) if self.has_fields(value.ty) => {
                for (index, ty) in self.types.field_types(value.ty).into_iter().enumerate() {
                    if !self.is_opaque(ty) {
                        self.field(&value, index);
                    }
                }
                match self.types.variants(value.ty).len() {
                    0 => TRUE,
                    count => self.smt.is_position(&value.terms[TAG], &Term::Int(count as i128)),
                }
            }
            _ => TRUE,
        };
        self.assume(&fact);
        value
    }

    pub fn text(&mut self, text: &str) -> Value {
        Value::scalar(Ty::TEXT, Term::Int(self.texts.insert_full(text.to_owned()).0 as i128))
    }

    /// Some text or list of this length.
    pub fn of_length(&mut self, value: Value, length: &Value) -> Value {
        let own = self.length(&value);
        let is_so_long = self.smt.equal(own.term(), length.term());
        self.assume(&is_so_long);
        Value { precision: if length.is_exact() { Precision::Length } else { Precision::Unknown }, ..value }
    }

    pub fn length(&mut self, value: &Value) -> Value {
        let term = match (value.ty, value.term()) {
            (Ty::TEXT, &Term::Int(number)) => Term::Int(self.texts[number as usize].chars().count() as i128),
            (Ty::TEXT, text) => self.smt.apply(Sort::INT, "length", &[text]),
            (_, length) => length.clone(),
        };
        Value::int(term).at_most(if value.precision >= Precision::Length {
            Precision::Exact
        } else {
            Precision::Unknown
        })
    }

    pub fn field(&mut self, record: &Value, index: usize) -> Value {
        let types = self.types.field_types(record.ty);
        let start: usize = types[..index].iter().map(|&ty| self.stored_sorts(ty).len()).sum();
        let terms = record.terms[start..][..self.stored_sorts(types[index]).len()].to_vec();
        self.unpack_stored(types[index], terms).depending_on([record])
    }

    /// The item of a list at a position, or the value of a map at a key, which must be there.
    pub fn item(&mut self, container: &Value, index: &Value) -> Value {
        let (ty, head) = match self.types[container.ty] {
            Type::Map(_, value) => (value, MAP_HEAD),
            Type::List(item) => (item, 1),
            _ => return Value::unit(),
        };
        let terms =
            container.terms[head..].iter().map(|array| self.smt.select(array, index.term())).collect();
        self.unpack_stored(ty, terms).depending_on([container, index])
    }

    /// Puts an item in a list or a map, whose length stays as it is.
    pub fn with_item(&mut self, mut container: Value, index: &Value, item: Value) -> Value {
        let item = self.stored(item);
        let head = container.terms.len() - item.terms.len();
        for (array, term) in container.terms[head..].iter_mut().zip(&item.terms) {
            *array = self.smt.store(array, index.term(), term);
        }
        container.at_most(if item.is_exact() && index.is_exact() {
            Precision::Exact
        } else {
            Precision::Length
        })
    }

    pub fn empty(&mut self, ty: Ty) -> Value {
        let mut empty = Value { precision: Precision::Exact, ..self.uninterpreted(ty, "empty", &[]) };
        empty.terms[0] = ZERO;
        if matches!(self.types[ty], Type::Map(..)) {
            empty.terms[1] = self.smt.apply(Sort::BOOL.array(), "(as const (Array Int Bool))", &[&FALSE]);
        }
        empty
    }

    pub fn push(&mut self, list: Value, item: Value) -> Value {
        let end = Value::int(list.term().clone());
        let mut longer = self.with_item(list.clone(), &end, item);
        longer.terms[0] = self.smt.add(end.term(), &ONE);
        self.note_push(&list, &longer);
        longer
    }

    pub fn has(&mut self, map: &Value, key: &Value) -> Value {
        let has = self.smt.select(&map.terms[1], key.term());
        let is_inhabited = self.smt.at_most(&ONE, map.term());
        let fact = self.smt.implies(&has, &is_inhabited);
        self.assume(&fact);
        Value::bool(has).depending_on([map, key])
    }

    pub fn put(&mut self, map: Value, key: &Value, value: Value) -> Value {
        let had = self.has(&map, key);
        let (size, order) = (map.terms[0].clone(), map.terms[2].clone());
        let mut map = self.with_item(map, key, value);
        let (larger, longer) = (self.smt.add(&size, &ONE), self.smt.store(&order, &size, key.term()));
        map.terms[0] = self.smt.choose(had.term(), &size, &larger);
        map.terms[1] = self.smt.store(&map.terms[1], key.term(), &TRUE);
        map.terms[2] = self.smt.choose(had.term(), &order, &longer);
        map.depending_on([&had])
    }

    pub fn choose(&mut self, test: &Term, yes: &Value, no: &Value) -> Value {
        let terms = yes.terms.iter().zip(&no.terms).map(|(yes, no)| self.smt.choose(test, yes, no)).collect();
        Value { ty: yes.ty, terms, precision: yes.precision.min(no.precision) }
    }
}
