//! What a written type does to a value.
//!
//! With no inference, a literal has its plainest meaning until it meets a written type, or replaces
//! a value. Only then does `1` become a Float, `{}` a set, or anything a `Json`.

use super::json;
use super::syntax::{Declaration, Program, Shape, Slot, Type};
use super::value::Field;
use super::value::Value::{self, *};

pub fn conform(value: Value, ty: &Type) -> Value {
    match (value, ty) {
        (Absent, Type::Optional(_)) => Absent,
        (value, Type::Optional(inner)) => conform(value, inner),
        (Tuple(parts), Type::Tuple(types)) => {
            Tuple(parts.into_iter().zip(types).map(|(part, ty)| conform(part, ty)).collect())
        }
        (value, Type::Named(name, arguments)) => match (value, name.as_str(), &arguments[..]) {
            (value, "Json", _) => json::encode(&value),
            (Int(number), "Float", _) => Float(number as f64),
            (Map(_), "Set", _) => Set(Vec::new()),
            (List(items), "List", [ty]) => List(items.into_iter().map(|item| conform(item, ty)).collect()),
            (Map(entries), "Map", [_, ty]) => {
                Map(entries.into_iter().map(|(key, value)| (key, conform(value, ty))).collect())
            }
            (value, ..) => value,
        },
        (value, _) => value,
    }
}

/// As much of a value's type as [`conform`] needs, without looking inside it.
pub fn type_of(value: &Value) -> Type {
    let name = match value {
        Json(_) => "Json",
        Float(_) => "Float",
        Set(_) => "Set",
        _ => return Type::Unknown,
    };
    Type::Named(name.to_owned(), Vec::new())
}

impl Declaration {
    /// The type of a field, where the record or the enum has these arguments.
    pub fn substitute(&self, ty: &Type, arguments: &[Type]) -> Type {
        let all = |types: &[Type]| types.iter().map(|ty| self.substitute(ty, arguments)).collect();
        match ty {
            Type::Named(name, inner) => {
                match self.type_variables.iter().position(|variable| variable == name) {
                    Some(position) => arguments[position].clone(),
                    None => Type::Named(name.clone(), all(inner)),
                }
            }
            Type::Tuple(parts) => Type::Tuple(all(parts)),
            Type::Optional(inner) => Type::Optional(Box::new(self.substitute(inner, arguments))),
            Type::Unknown => Type::Unknown,
        }
    }
}

impl Program {
    pub fn shape(&self, name: &str) -> Option<&Shape> {
        let mut found = self.types.values().flat_map(|ty| &ty.shapes).filter(|shape| shape.name == name);
        let shape = found.next();
        assert!(found.next().is_none(), "two variants named `{name}`");
        shape
    }
}

impl Shape {
    pub fn build(&self, values: Vec<Value>) -> Value {
        let field = |(slot, value): (&Slot, Value)| Field {
            name: slot.name.clone(),
            json_key: slot.json_key.clone(),
            value,
        };
        Record {
            name: self.name.clone(),
            rank: self.rank,
            fields: self.fields.iter().zip(values).map(field).collect(),
        }
    }
}
