//! Builds the symbolic inputs of a search, and writes the solver's values for them as source text.

use std::fmt::Write;

use super::executor::Executor;
use super::smt::{Sort, Term, ZERO};
use super::value::{Precision, Value};
use crate::types::{RecordKind, TAG, Ty, Type};

/// How a value was put together from scalars.
pub enum Shape {
    Scalar(Value),
    /// With the text's length.
    Text(Term, Term),
    /// As many of the parts as the term says are present. A map's are keys and values in turn.
    Items(Ty, Term, Vec<Shape>),
    Record(Ty, Vec<Shape>),
    /// Nothing that was found depends on it.
    Any,
}

impl Executor<'_> {
    /// `most` bounds the size of each Int, to find a tidy example first.
    pub fn input(&mut self, ty: Ty, size: usize, most: i64) -> (Value, Shape) {
        let is_given_up = self.is_unreachable() || self.is_opaque(ty) || self.has_composite_keys(ty);
        match self.types[ty] {
            _ if is_given_up => (self.arbitrary(ty), Shape::Any),
            Type::Bool | Type::Float | Type::Int | Type::Money(_) | Type::Param(..) | Type::Text => {
                let mut value = Value { precision: Precision::Exact, ..self.arbitrary(ty) };
                if ty == Ty::TEXT {
                    value = self.bounded(value, &ZERO, &Term::Int(most.min(1000).into()));
                } else if ty == Ty::FLOAT && most < i64::MAX {
                    for usual in [0.0, 1.0, -1.0, 0.5, 2.0, 100.0, -100.0].map(Term::float) {
                        let is_usual = self.smt.fresh(Sort::BOOL);
                        let otherwise = if usual == Term::float(0.0) { &usual } else { value.term() };
                        value.terms[0] = self.smt.choose(&is_usual, &usual, otherwise);
                    }
                } else if value.term().sort() == Sort::INT {
                    value = self.bounded(value, &Term::Int(-1 - i128::from(most)), &Term::Int(most.into()));
                }
                (value.clone(), self.shape(&value))
            }
            Type::Record(..) if self.has_fields(ty) => {
                let (fields, shapes): (Vec<_>, _) =
                    self.types.field_types(ty).into_iter().map(|field| self.input(field, size, most)).unzip();
                if let count @ 1.. = self.types.variants(ty).len() {
                    self.bounded(fields[TAG].clone(), &ZERO, &Term::Int(count as i128 - 1));
                }
                (self.record(ty, fields.into_iter().enumerate().collect()), Shape::Record(ty, shapes))
            }
            Type::List(item) | Type::Map(_, item) => {
                let count = Value::int(self.smt.fresh(Sort::INT));
                let count = self.bounded(count, &ZERO, &Term::Int(size as i128));
                let (mut whole, mut shapes) = (self.empty(ty), Vec::new());
                for position in 0..size {
                    let (item, shape) = self.input(item, size.min(3), most);
                    let Type::Map(key, _) = self.types[ty] else {
                        whole = self.push(whole, item);
                        shapes.push(shape);
                        continue;
                    };
                    let (key, key_shape) = self.input(key, size, most);
                    let is_present = self.smt.less(&Term::Int(position as i128), count.term());
                    let had = self.has(&whole, &key);
                    let is_new = self.smt.not(had.term());
                    self.assume(&is_new);
                    let larger = self.put(whole.clone(), &key, item);
                    whole = self.choose(&is_present, &larger, &whole);
                    shapes.extend([key_shape, shape]);
                }
                whole.terms[0] = count.term().clone();
                (whole, Shape::Items(ty, count.term().clone(), shapes))
            }
            _ => (self.arbitrary(ty), Shape::Any),
        }
    }

    /// Of a value that was computed. Only scalars are shown.
    pub fn shape(&mut self, value: &Value) -> Shape {
        match self.types[value.ty] {
            Type::Text => Shape::Text(value.term().clone(), self.length(value).term().clone()),
            Type::Bool | Type::Float | Type::Int | Type::Money(_) | Type::Param(..) => {
                Shape::Scalar(value.clone())
            }
            _ => Shape::Any,
        }
    }
}

/// Writes shapes as source, from the solver's answers about their terms.
pub struct Writer<'a, 'p> {
    pub executor: &'a Executor<'p>,
    pub evaluate: &'a mut dyn FnMut(&Term) -> Option<String>,
    /// The texts that have been made up, with their numbers.
    pub texts: Vec<(i128, String)>,
}

impl Writer<'_, '_> {
    pub fn write(&mut self, shape: &Shape) -> Option<String> {
        let (symbols, types) = (&self.executor.program.symbols, &*self.executor.types);
        Some(match shape {
            Shape::Any => "_".to_owned(),
            Shape::Scalar(value) => match types[value.ty] {
                Type::Bool => (self.evaluate)(value.term())?,
                Type::Float => float(&(self.evaluate)(value.term())?)?,
                Type::Money(currency) => {
                    let code =
                        if let Type::Currency(currency) = types[currency] { currency.code() } else { "EUR" };
                    format!("money({}, \"{code}\")", self.int(value.term())?)
                }
                _ => self.int(value.term())?.to_string(),
            },
            Shape::Text(number, length) => {
                let (number, length) = (self.int(number)?, self.int(length)?);
                quoted(&self.text(number, length.try_into().ok()?)?)
            }
            Shape::Items(ty, count, parts) if matches!(types[*ty], Type::Map(..)) => {
                let pairs = parts.chunks(2).take(self.int(count)?.try_into().ok()?);
                let pairs =
                    pairs.map(|pair| Some(format!("{}: {}", self.write(&pair[0])?, self.write(&pair[1])?)));
                format!("{{{}}}", pairs.collect::<Option<Vec<_>>>()?.join(", "))
            }
            Shape::Items(_, count, items) => {
                let items = items.iter().take(self.int(count)?.try_into().ok()?).map(|item| self.write(item));
                format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(", "))
            }
            Shape::Record(ty, fields) => {
                let (record, _) = types.record(*ty)?;
                let (mut name, mut shown) = (record.name, 0..fields.len());
                if !record.variants.is_empty() {
                    let variant = record.variants.get(self.write(&fields[TAG])?.parse::<usize>().ok()?)?;
                    (name, shown) = (variant.name, variant.fields.clone());
                }
                let field = |index: usize| match record.kind {
                    RecordKind::Declared => Some(format!(
                        "{}: {}",
                        &symbols[record.fields[index].name],
                        self.write(&fields[index])?
                    )),
                    _ => self.write(&fields[index]),
                };
                let shown = shown.map(field).collect::<Option<Vec<_>>>()?.join(", ");
                match record.kind {
                    RecordKind::Optional if shown.is_empty() => "none".to_owned(),
                    RecordKind::Optional => shown,
                    _ if shown.is_empty() && !record.variants.is_empty() => symbols[name].to_owned(),
                    _ => format!("{}({shown})", &symbols[name]),
                }
            }
        })
    }

    fn int(&mut self, term: &Term) -> Option<i128> {
        (self.evaluate)(term)?.replace(['(', ')', ' '], "").parse().ok()
    }

    /// The literal that has the number, or else a text of the length that differs from every other.
    fn text(&mut self, number: i128, length: usize) -> Option<String> {
        let literals = &self.executor.texts;
        let literal = usize::try_from(number).ok().and_then(|index| literals.get_index(index));
        if let Some(text) =
            literal.or(self.texts.iter().find(|(known, _)| *known == number).map(|(_, text)| text))
        {
            return Some(text.clone());
        }
        let mut candidates = ('a'..='z').chain('一'..).map(|letter| letter.to_string().repeat(length));
        let text = candidates
            .find(|text| !literals.contains(text) && self.texts.iter().all(|(_, used)| used != text))?;
        Some(self.texts.push_mut((number, text)).1.clone())
    }
}

/// From `(fp SIGN EXPONENT FRACTION)`, or one of the named values. Two have no literal.
fn float(answer: &str) -> Option<String> {
    let mut words = answer.split(['(', ')', ' ']).filter(|word| !word.is_empty()).skip(1).peekable();
    let value = match *words.peek()? {
        "NaN" => return Some("sqrt(-1.0)".to_owned()),
        "+oo" => return Some("exp(1000.0)".to_owned()),
        "-oo" => return Some("-exp(1000.0)".to_owned()),
        "+zero" => 0.0,
        "-zero" => -0.0,
        _ => f64::from_bits(words.try_fold(0, |bits: u64, word| {
            let (digits, width) = word
                .strip_prefix("#b")
                .map(|digits| (digits, 1))
                .or(word.strip_prefix("#x").map(|digits| (digits, 4)))?;
            Some(
                bits.checked_shl(digits.len() as u32 * width)?
                    | u64::from_str_radix(digits, 1 << width).ok()?,
            )
        })?),
    };
    Some(format!("{value:?}"))
}

fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            _ if c.is_control() => write!(quoted, "{}", c.escape_default()),
            _ => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}
