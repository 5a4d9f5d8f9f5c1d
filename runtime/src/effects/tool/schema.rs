//! The part of JSON Schema in which a manifest describes a tool's arguments.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::{Number, Value};

use sabline_abi::quoted;

/// A keyword that is not checked is refused, so that no manifest promises more than is held.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Schema {
    r#type: Option<Types>,
    properties: BTreeMap<String, Schema>,
    required: Vec<String>,
    /// None are allowed unless it says so.
    additional_properties: Option<AdditionalProperties>,
    items: Option<Box<Schema>>,
    r#enum: Option<Vec<Value>>,
    #[serde(deserialize_with = "even_if_null")]
    r#const: Option<Value>,
    min_length: Option<usize>,
    max_length: Option<usize>,
    minimum: Option<Number>,
    maximum: Option<Number>,
    min_items: Option<usize>,
    max_items: Option<usize>,

    title: IgnoredAny,
    description: IgnoredAny,
    default: IgnoredAny,
    examples: IgnoredAny,
    #[serde(rename = "$schema")]
    _dialect: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`type` is a JSON type's name, or a list of them")]
enum Types {
    One(Type),
    Any(Vec<Type>),
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`additionalProperties` is true, false or a schema of checked keywords")]
enum AdditionalProperties {
    Allowed(bool),
    Like(Box<Schema>),
}

fn even_if_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(input).map(Some)
}

impl Type {
    fn has(self, value: &Value) -> bool {
        match (self, value) {
            (Type::Integer, Value::Number(number)) => !number.is_f64(),
            (Type::Null, Value::Null)
            | (Type::Boolean, Value::Bool(_))
            | (Type::Number, Value::Number(_))
            | (Type::String, Value::String(_))
            | (Type::Array, Value::Array(_))
            | (Type::Object, Value::Object(_)) => true,
            _ => false,
        }
    }
}

impl Schema {
    /// `path` names the value in the complaint.
    pub fn check(&self, value: &Value, path: &str) -> Result<(), String> {
        let need = |holds: bool, keyword: &str| {
            if holds { Ok(()) } else { Err(format!("{} does not meet its `{keyword}`", quoted(path))) }
        };
        let need_size = |size: usize, least: Option<usize>, most: Option<usize>, of: &str| {
            need(least.is_none_or(|least| size >= least), &format!("min{of}"))?;
            need(most.is_none_or(|most| size <= most), &format!("max{of}"))
        };
        let has_type = match &self.r#type {
            Some(Types::One(one)) => one.has(value),
            Some(Types::Any(any)) => any.iter().any(|one| one.has(value)),
            None => true,
        };
        need(has_type, "type")?;
        need(self.r#enum.as_ref().is_none_or(|choices| choices.contains(value)), "enum")?;
        need(self.r#const.as_ref().is_none_or(|only| only == value), "const")?;
        match value {
            Value::String(text) => {
                need_size(text.chars().count(), self.min_length, self.max_length, "Length")
            }
            Value::Number(number) => {
                need(self.minimum.as_ref().is_none_or(|least| is_at_most(least, number)), "minimum")?;
                need(self.maximum.as_ref().is_none_or(|most| is_at_most(number, most)), "maximum")
            }
            Value::Array(items) => {
                need_size(items.len(), self.min_items, self.max_items, "Items")?;
                let Some(schema) = &self.items else { return Ok(()) };
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, item)| schema.check(item, &format!("{path}[{index}]")))
            }
            Value::Object(members) => {
                if let Some(name) = self.required.iter().find(|&name| !members.contains_key(name)) {
                    return Err(format!("{} lacks {}", quoted(path), quoted(name)));
                }
                members.iter().try_for_each(|(name, member)| {
                    let path = format!("{path}.{name}");
                    match (self.properties.get(name), &self.additional_properties) {
                        (Some(schema), _) => schema.check(member, &path),
                        (None, Some(AdditionalProperties::Like(schema))) => schema.check(member, &path),
                        (None, Some(AdditionalProperties::Allowed(true))) => Ok(()),
                        (None, _) => Err(format!("it takes no {}", quoted(&path))),
                    }
                })
            }
            Value::Null | Value::Bool(_) => Ok(()),
        }
    }
}

fn is_at_most(a: &Number, b: &Number) -> bool {
    a.as_i128().zip(b.as_i128()).map_or(a.as_f64() <= b.as_f64(), |(a, b)| a <= b)
}
