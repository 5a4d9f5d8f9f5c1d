//! `from_json`: turns a `Json` into a declared type.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::super::builtins::sorted;
use super::super::interpreter::{Evaluated, Interpreter};
use super::super::operators::BUILTIN_FAILED;
use super::super::syntax::{Declaration, Shape, Type};
use super::super::value::Value::{self, *};
use super::super::value::{distinct, insert, lookup};
use super::{encode, parse};

impl Interpreter<'_> {
    /// `source` is a text or a `Json`.
    pub fn read_json(&mut self, source: &Value, ty: &Type) -> Evaluated {
        match source {
            Text(text) => self.decode(&parse(text).ok_or(BUILTIN_FAILED)?, ty),
            json => self.decode(json, ty),
        }
    }

    fn decode(&mut self, json: &Value, ty: &Type) -> Evaluated {
        match (ty, json.json()) {
            (Type::Optional(_), Absent) => Ok(Absent),
            (Type::Optional(inner), _) => self.decode(json, inner),
            (Type::Tuple(types), List(items)) if types.len() == items.len() => items
                .iter()
                .zip(types)
                .map(|(item, ty)| self.decode(item, ty))
                .collect::<Evaluated<_>>()
                .map(Tuple),
            (Type::Tuple(_), _) => Err(BUILTIN_FAILED),
            (Type::Named(name, arguments), _) => match self.program.types.get(name) {
                Some(declaration) => self.decode_declared(json, declaration, arguments),
                None => self.decode_built_in(json, name, arguments),
            },
            (Type::Unknown, _) => Ok(json.clone()),
        }
    }

    fn decode_built_in(&mut self, json: &Value, name: &str, arguments: &[Type]) -> Evaluated {
        Ok(match (name, arguments, json.json()) {
            ("Json", ..) => json.clone(),
            ("Int", _, Digits(digits)) => Int(whole(digits).ok_or(BUILTIN_FAILED)?),
            ("Float", _, Digits(digits)) => Float(digits.parse().unwrap()),
            ("Bool", _, value @ Bool(_)) | ("Text", _, value @ Text(_)) => value.clone(),
            ("Text", _, Absent) => Text(String::new()),
            ("Bytes", _, Text(text)) => Bytes(STANDARD.decode(text).or(Err(BUILTIN_FAILED))?),
            ("Money", [Type::Named(currency, _)], Map(members))
                if member(members, "currency") == Some(&encode(&Text(currency.clone())))
                    && let Some(units) = member(members, "units") =>
            {
                Money(self.decode_built_in(units, "Int", &[])?.int(), currency.clone())
            }
            ("List", [ty], List(items)) => {
                List(items.iter().map(|item| self.decode(item, ty)).collect::<Evaluated<_>>()?)
            }
            ("List", _, Absent) => List(Vec::new()),
            ("Set", ..) => Set(distinct(&self.decode_built_in(json, "List", arguments)?.items())),
            ("Heap", ..) => Heap(sorted(&self.decode_built_in(json, "List", arguments)?.items())),
            ("Map", [key_type, value_type], Map(members)) => {
                let mut entries = Vec::new();
                for (key, value) in members {
                    let key =
                        self.decode(&encode(key), key_type).or_else(|_| self.read_json(key, key_type))?;
                    insert(&mut entries, key, self.decode(value, value_type)?);
                }
                Map(entries)
            }
            ("Map", _, Absent) => Map(Vec::new()),
            _ => return Err(BUILTIN_FAILED),
        })
    }

    fn decode_declared(&mut self, json: &Value, declaration: &Declaration, arguments: &[Type]) -> Evaluated {
        let variant = |name: &str| {
            declaration
                .shapes
                .iter()
                .find(|shape| shape.name.eq_ignore_ascii_case(&name.replace(['_', '-'], "")))
                .ok_or(BUILTIN_FAILED)
        };
        let (shape, members) = match (&declaration.shapes[0], json.json()) {
            (record @ Shape { rank: None, .. }, Map(members)) => (record, &members[..]),
            (Shape { rank: None, .. }, _) => return Err(BUILTIN_FAILED),
            (_, Text(name)) => (variant(name)?, &[][..]),
            (_, Map(outer))
                if let [(name, inner)] = &outer[..]
                    && let Map(members) = inner.json() =>
            {
                (variant(name.text())?, &members[..])
            }
            _ => return Err(BUILTIN_FAILED),
        };
        let mut values = Vec::new();
        for field in &shape.fields {
            let null_means_default = field.default.is_some() && !matches!(field.ty, Type::Optional(_));
            values.push(match member(members, &field.json_key) {
                Some(found) if !(null_means_default && matches!(found.json(), Absent)) => {
                    self.decode(found, &declaration.substitute(&field.ty, arguments))?
                }
                _ => self.left_out(field)?.ok_or(BUILTIN_FAILED)?,
            });
        }
        Ok(shape.build(values))
    }
}

/// `2.0` is whole too, as long as a Float is exact.
fn whole(digits: &str) -> Option<i64> {
    let is_exact = |number: &f64| number.fract() == 0.0 && number.abs() < 2f64.powi(53);
    digits.parse().ok().or(digits.parse().ok().filter(is_exact).map(|number| number as i64))
}

fn member<'a>(members: &'a [(Value, Value)], key: &str) -> Option<&'a Value> {
    lookup(members, &Text(key.to_owned()))
}
