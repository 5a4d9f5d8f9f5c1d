//! Updates a variable, or a part of one.
//!
//! The indexes of a place run first and then the new value. Only after that must the place exist.

use super::interpreter::{Evaluated, Frame, Interpreter};
use super::operators::{BUILTIN_FAILED, OUT_OF_RANGE, binary, field};
use super::position::{Key, index};
use super::syntax::{Argument, Expression};
use super::types::{conform, type_of};
use super::value::Value::{self, *};
use super::value::{insert, lookup};
use super::{builtins, json};

const UPDATING_METHODS: [&str; 9] =
    ["push", "extend", "insert", "add", "remove", "remove_at", "sort", "sort_by", "reverse"];

pub struct Place {
    variable: String,
    steps: Vec<Step>,
}

enum Step {
    Field(String),
    Key(Key),
}

impl Interpreter<'_> {
    pub fn place(&mut self, target: &Expression, frame: &mut Frame) -> Evaluated<Place> {
        let (mut place, step) = match target {
            Expression::Name(name) => return Ok(Place { variable: name.clone(), steps: Vec::new() }),
            Expression::Field(holder, name) => (self.place(holder, frame)?, Step::Field(name.clone())),
            Expression::Index(holder, key) => (self.place(holder, frame)?, Step::Key(self.key(key, frame)?)),
            _ => panic!("an update of {target:?}"),
        };
        place.steps.push(step);
        Ok(place)
    }

    pub fn assign(&mut self, target: &Expression, value: &Expression, frame: &mut Frame) -> Evaluated<()> {
        if let Expression::Tuple(targets) = target {
            let Tuple(parts) = self.evaluate(value, frame)? else { panic!("{value:?} as a tuple") };
            return targets
                .iter()
                .zip(parts)
                .try_for_each(|(target, part)| self.place(target, frame)?.write(frame, part));
        }
        let place = self.place(target, frame)?;
        let value = self.evaluate(value, frame)?;
        place.write(frame, value)
    }

    pub fn compound(
        &mut self,
        operator: &str,
        target: &Expression,
        operand: &Expression,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let place = self.place(target, frame)?;
        let before = place.value(frame).ok();
        let operand = self.evaluate(operand, frame)?;
        let start = zero_like(&operand).filter(|_| matches!(operator, "+" | "-"));
        place.update(frame, start, |old| binary(operator, before.as_ref().unwrap_or(old), &operand)).map(drop)
    }

    /// Runs an update such as `xs.push(x)`, and gives the receiver's new value.
    pub fn update_by_method(&mut self, name: &str, args: &[Argument], frame: &mut Frame) -> Evaluated {
        let place = self.place(&args[0].value, frame)?;
        let rest = self.evaluate_all(args[1..].iter().map(|arg| &arg.value), frame)?;
        // Only the type says that a missing key starts as a heap, or as a set for `extend`.
        let start = match name {
            "push" | "extend" => Some(List(Vec::new())),
            "add" => Some(Set(Vec::new())),
            _ => None,
        };
        place.update(frame, start, |old| {
            let is_untyped_set = name == "add" && matches!(old, Map(_));
            let receiver = if is_untyped_set { Set(Vec::new()) } else { old.clone() };
            builtins::call(self, name, &[vec![receiver], rest].concat())
        })
    }

    pub fn pop(&mut self, receiver: &Expression, frame: &mut Frame) -> Evaluated {
        let place = self.place(receiver, frame)?;
        let mut rest = place.value(frame)?;
        let taken = match &mut rest {
            List(items) => items.pop(),
            Heap(items) => (!items.is_empty()).then(|| items.remove(0)),
            other => panic!("a `pop` of {other:?}"),
        };
        place.write(frame, rest)?;
        taken.ok_or(BUILTIN_FAILED)
    }
}

/// Whether `receiver.name(…)` changes a variable.
pub fn is_update(name: &str, receiver: &Expression, frame: &Frame) -> bool {
    UPDATING_METHODS.contains(&name) && is_place(receiver, frame)
}

pub fn is_place(expression: &Expression, frame: &Frame) -> bool {
    match expression {
        Expression::Name(name) => frame.get(name).is_some(),
        Expression::Field(holder, _) | Expression::Index(holder, _) => is_place(holder, frame),
        _ => false,
    }
}

fn zero_like(value: &Value) -> Option<Value> {
    match value {
        Int(_) => Some(Int(0)),
        Float(_) => Some(Float(0.0)),
        Text(_) => Some(Text(String::new())),
        List(_) => Some(List(Vec::new())),
        Bytes(_) => Some(Bytes(Vec::new())),
        Money(_, currency) => Some(Money(0, currency.clone())),
        _ => None,
    }
}

impl Place {
    /// As an expression gives it, so a missing key is a failure.
    pub fn value(&self, frame: &Frame) -> Evaluated {
        let root = frame.get(&self.variable).expect("the variable is set").clone();
        self.steps.iter().try_fold(root, |holder, step| match step {
            Step::Field(name) => Ok(field(&holder, name).expect("the field exists").clone()),
            Step::Key(key) => index(&holder, key),
        })
    }

    /// As an update finds it, so a missing key is an error.
    pub fn read(&self, frame: &Frame) -> Evaluated {
        self.value(frame).or(Err(OUT_OF_RANGE))
    }

    pub fn write(&self, frame: &mut Frame, value: Value) -> Evaluated<()> {
        // A `Json` that `none` replaces is taken for a `Json?`. Inside another it still becomes null.
        let new = |old: &Value| if matches!(value, Absent) { value } else { conform(value, &type_of(old)) };
        self.update(frame, Some(Nothing), |old| Ok(new(old))).map(drop)
    }

    /// Gives the new value. `start` stands in for the old one if the last step is a missing key.
    fn update(
        &self,
        frame: &mut Frame,
        start: Option<Value>,
        change: impl FnOnce(&Value) -> Evaluated,
    ) -> Evaluated {
        let mut root = frame.get(&self.variable).cloned().unwrap_or(Nothing);
        let new = update(&mut root, &self.steps, start, change)?;
        frame.set(&self.variable, root);
        Ok(new)
    }
}

fn update(
    holder: &mut Value,
    steps: &[Step],
    start: Option<Value>,
    change: impl FnOnce(&Value) -> Evaluated,
) -> Evaluated {
    let Some((step, rest)) = steps.split_first() else {
        *holder = change(holder)?;
        return Ok(holder.clone());
    };
    if let Json(inner) = holder {
        let new = update(inner, steps, start, change)?;
        *holder = json::encode(inner);
        return Ok(new);
    }
    if let (Map(entries), Step::Key(key)) = (&mut *holder, step)
        && lookup(entries, &key.value).is_none()
    {
        let empty = match rest.first() {
            None => start.clone(),
            Some(Step::Key(_)) => Some(Map(Vec::new())),
            Some(Step::Field(_)) => None,
        };
        insert(entries, key.value.clone(), empty.ok_or(OUT_OF_RANGE)?);
    }
    update(part(holder, step).ok_or(OUT_OF_RANGE)?, rest, start, change)
}

fn part<'a>(holder: &'a mut Value, step: &Step) -> Option<&'a mut Value> {
    match (holder, step) {
        (Record { fields, .. }, Step::Field(name)) => {
            fields.iter_mut().find(|field| field.name == *name).map(|field| &mut field.value)
        }
        (Tuple(parts), Step::Field(number)) => parts.get_mut(number.parse::<usize>().unwrap()),
        (List(items), Step::Key(key)) => {
            key.position(items.len()).and_then(|position| items.get_mut(position))
        }
        (Map(entries), Step::Key(key)) => {
            entries.iter_mut().find(|(candidate, _)| *candidate == key.value).map(|(_, value)| value)
        }
        _ => None,
    }
}
