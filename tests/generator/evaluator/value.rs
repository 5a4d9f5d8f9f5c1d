//! Values, and how they compare.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::mem::discriminant;

use super::syntax::Function;

pub type Variables = BTreeMap<String, Value>;

#[derive(Clone, Debug)]
pub enum Value {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(String),
    Bytes(Vec<u8>),
    /// Minor units, and a currency.
    Money(i64, String),
    List(Vec<Value>),
    /// In the order of insertion.
    Map(Vec<(Value, Value)>),
    /// In the order of insertion.
    Set(Vec<Value>),
    /// In ascending order.
    Heap(Vec<Value>),
    Tuple(Vec<Value>),
    /// Also a variant, with its position in its enum as `rank`. Fields are in the order of the declaration.
    Record {
        name: String,
        rank: Option<usize>,
        fields: Vec<Field>,
    },
    /// `none`. An optional that has a value is just that value.
    Absent,
    /// It holds `Absent`, a Bool, `Digits`, a Text, a list of `Json`, or a map from Text to `Json`.
    Json(Box<Value>),
    /// A number in JSON, as it was written.
    Digits(String),
    /// A function of the program, by its name.
    Function(String),
    /// With copies of what it captured.
    Lambda(Box<Function>, Variables),
    /// The result of a function that has none.
    Nothing,
    /// The reason why a builtin failed. The manual does not word those, so nothing can read it.
    BuiltinReason,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub json_key: String,
    pub value: Value,
}

use Value::*;

impl Value {
    pub fn int(&self) -> i64 {
        let Int(number) = self else { panic!("{self:?} as an Int") };
        *number
    }

    pub fn bool(&self) -> bool {
        let Bool(truth) = self else { panic!("{self:?} as a Bool") };
        *truth
    }

    pub fn text(&self) -> &str {
        let Text(text) = self else { panic!("{self:?} as a Text") };
        text
    }

    /// What a `Json` holds.
    pub fn json(&self) -> &Value {
        let Json(inner) = self else { panic!("{self:?} as a Json") };
        inner
    }

    /// What `for` walks.
    pub fn items(&self) -> Vec<Value> {
        match self {
            List(items) | Set(items) => items.clone(),
            Map(entries) => entries.iter().map(|(key, _)| key.clone()).collect(),
            Bytes(bytes) => bytes.iter().map(|byte| Int((*byte).into())).collect(),
            Json(inner) => inner.items(),
            _ => panic!("the items of {self:?}"),
        }
    }

    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Tuple(parts) | List(parts) => parts.iter().collect(),
            Record { fields, .. } => fields.iter().map(|field| &field.value).collect(),
            _ => panic!("the parts of {self:?}"),
        }
    }

    pub fn pair(first: &Value, second: &Value) -> Value {
        Tuple(vec![first.clone(), second.clone()])
    }

    pub fn count(count: usize) -> Value {
        Int(count.try_into().unwrap())
    }

    pub fn texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Value {
        List(texts.into_iter().map(|text| Text(text.into())).collect())
    }
}

pub fn lookup<'a>(entries: &'a [(Value, Value)], key: &Value) -> Option<&'a Value> {
    entries.iter().find(|(candidate, _)| candidate == key).map(|(_, value)| value)
}

/// A new key goes last, and an old one keeps its place.
pub fn insert(entries: &mut Vec<(Value, Value)>, key: Value, value: Value) {
    match entries.iter_mut().find(|(candidate, _)| *candidate == key) {
        Some(entry) => entry.1 = value,
        None => entries.push((key, value)),
    }
}

/// The first of each group of equal items.
pub fn distinct<'a>(items: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    let mut firsts = Vec::new();
    for item in items {
        if !firsts.contains(item) {
            firsts.push(item.clone());
        }
    }
    firsts
}

/// The language's `==`.
impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (List(a), List(b)) | (Heap(a), Heap(b)) | (Tuple(a), Tuple(b)) => a == b,
            (Set(a), Set(b)) => a.len() == b.len() && a.iter().all(|item| b.contains(item)),
            (Map(a), Map(b)) => {
                a.len() == b.len() && a.iter().all(|(key, value)| lookup(b, key) == Some(value))
            }
            (Record { name: a, .. }, Record { name: b, .. }) => a == b && self.parts() == other.parts(),
            (Json(a), Json(b)) => discriminant(&**a) == discriminant(&**b) && a == b,
            (Digits(a), Digits(b)) => match (a.parse::<i128>(), b.parse::<i128>()) {
                (Ok(a), Ok(b)) => a == b,
                _ => a.parse::<f64>() == b.parse::<f64>(),
            },
            (Function(a), Function(b)) => a == b,
            (Function(_), Lambda(..)) | (Lambda(..), Function(_)) => false,
            _ => order(self, other) == Some(Ordering::Equal),
        }
    }
}

/// The order of `<`. A NaN has none, unless it is a part of something.
pub fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Float(a), Float(b)) => a.partial_cmp(b),
        _ => Some(sort_order(a, b)),
    }
}

/// `none` is first, and NaN is last.
pub fn sort_order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Absent, Absent) => Ordering::Equal,
        (Absent, _) => Ordering::Less,
        (_, Absent) => Ordering::Greater,
        (Int(a), Int(b)) | (Money(a, _), Money(b, _)) => a.cmp(b),
        (Float(a), Float(b)) => a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan())),
        (Bool(a), Bool(b)) => a.cmp(b),
        (Text(a), Text(b)) => a.chars().cmp(b.chars()),
        (Bytes(a), Bytes(b)) => a.cmp(b),
        (List(a), List(b)) | (Tuple(a), Tuple(b)) => by_parts(a, b).then(a.len().cmp(&b.len())),
        (Record { rank: first, .. }, Record { rank: second, .. }) => {
            first.cmp(second).then_with(|| by_parts(a.parts(), b.parts()))
        }
        _ => panic!("a comparison of {a:?} with {b:?}"),
    }
}

fn by_parts<'a, Parts: IntoIterator<Item = &'a Value>>(a: Parts, b: Parts) -> Ordering {
    a.into_iter().zip(b).fold(Ordering::Equal, |so_far, (a, b)| so_far.then_with(|| sort_order(a, b)))
}
