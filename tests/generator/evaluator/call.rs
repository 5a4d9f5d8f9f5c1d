//! Finds what a call means, and gives each parameter or field its argument.

use super::builtins;
use super::interpreter::{Evaluated, Frame, Interpreter};
use super::operators::field;
use super::place::is_update;
use super::syntax::{Argument, Expression, Function, Slot, Type};
use super::types::conform;
use super::value::{Value, Variables};

impl Interpreter<'_> {
    /// A program's own function comes before a standard one, whatever its first parameter is.
    pub fn call_named(&mut self, name: &str, args: &[Argument], frame: &mut Frame) -> Evaluated {
        if let Some(callee @ (Value::Function(_) | Value::Lambda(..))) = frame.get(name).cloned() {
            let values = self.evaluate_all(args.iter().map(|arg| &arg.value), frame)?;
            self.call_value(&callee, values)
        } else if let Some(function) = self.program.functions.get(name) {
            self.call_declared(function, args, frame)
        } else if let Some(shape) = self.program.shape(name) {
            let mut given = vec![None; shape.fields.len()];
            for (position, arg) in args.iter().enumerate() {
                given[slot_of(&shape.fields, position, arg)] = Some(self.evaluate(&arg.value, frame)?);
            }
            Ok(shape.build(self.completed(&shape.fields, given)?))
        } else if name == "print" {
            self.print(args, frame)
        } else {
            // The names of a builtin's parameters are not known here, so named arguments must be in order.
            let values = self.evaluate_all(args.iter().map(|arg| &arg.value), frame)?;
            builtins::call(self, name, &values)
        }
    }

    fn print(&mut self, args: &[Argument], frame: &mut Frame) -> Evaluated {
        let values = self.evaluate_all(args.iter().map(|arg| &arg.value), frame)?;
        let mut texts: Vec<_> = values.iter().map(Value::to_string).collect();
        let end = texts.pop_if(|_| args.iter().any(|arg| arg.name.is_some())).unwrap_or("\n".to_owned());
        self.stdout += &(texts.join(" ") + &end);
        Ok(Value::Nothing)
    }

    pub fn call_method(&mut self, name: &str, args: &[Argument], frame: &mut Frame) -> Evaluated {
        let receiver = &args[0].value;
        match receiver {
            Expression::Name(ty) if self.program.types.contains_key(ty) => {
                self.call_named(name, &args[1..], frame)
            }
            Expression::Name(module) if module == "money" && frame.get(module).is_none() => {
                self.call_named(&format!("{module}.{name}"), &args[1..], frame)
            }
            _ if name == "pop" => self.pop(receiver, frame),
            // As a value it compiles only if nothing reads the receiver later, so the update is harmless.
            _ if is_update(name, receiver, frame) => self.update_by_method(name, args, frame),
            _ if self.program.functions.contains_key(name) => self.call_named(name, args, frame),
            _ => {
                let values = self.evaluate_all(args.iter().map(|arg| &arg.value), frame)?;
                match field(&values[0], name) {
                    Some(callee @ (Value::Function(_) | Value::Lambda(..))) => {
                        self.call_value(callee, values[1..].to_vec())
                    }
                    _ => builtins::call(self, name, &values),
                }
            }
        }
    }

    pub fn call_value(&mut self, callee: &Value, args: Vec<Value>) -> Evaluated {
        let (function, captured) = match callee {
            Value::Lambda(function, captured) => (&**function, captured),
            Value::Function(name) => match self.program.functions.get(name) {
                Some(function) => (function, const { &Variables::new() }),
                None => return builtins::call(self, name, &args),
            },
            _ => panic!("a call of {callee:?}"),
        };
        let args = match &args[..] {
            [Value::Tuple(parts)] if function.params.len() > 1 => parts.clone(),
            _ => args,
        };
        let args = self.completed(&function.params, args.into_iter().map(Some).collect())?;
        self.call(function, &mut Frame::new(&function.params, args, captured))
    }

    /// An `inout` argument is read once all the others have run, and is written back however the call ends.
    fn call_declared(&mut self, function: &Function, args: &[Argument], frame: &mut Frame) -> Evaluated {
        let (mut given, mut places) = (vec![None; function.params.len()], Vec::new());
        for (position, arg) in args.iter().enumerate() {
            let slot = slot_of(&function.params, position, arg);
            if function.params[slot].is_inout {
                places.push((slot, self.place(&arg.value, frame)?));
            } else {
                given[slot] = Some(self.evaluate(&arg.value, frame)?);
            }
        }
        for (slot, place) in &places {
            given[*slot] = Some(place.read(frame)?);
        }
        let args = self.completed(&function.params, given)?;
        let mut callee = Frame::new(&function.params, args, const { &Variables::new() });
        let result = self.call(function, &mut callee);
        for (slot, place) in &places {
            place.write(frame, callee.get(&function.params[*slot].name).unwrap().clone())?;
        }
        result
    }

    fn completed(&mut self, slots: &[Slot], given: Vec<Option<Value>>) -> Evaluated<Vec<Value>> {
        assert_eq!(slots.len(), given.len(), "the number of arguments");
        let complete = |(slot, given): (&Slot, Option<Value>)| match given {
            Some(value) => Ok(conform(value, &slot.ty)),
            None => Ok(self.left_out(slot)?.expect("it can be left out")),
        };
        slots.iter().zip(given).map(complete).collect()
    }

    /// The value of a field or a parameter that is left out, if it can be.
    pub fn left_out(&mut self, slot: &Slot) -> Evaluated<Option<Value>> {
        match &slot.default {
            Some(default) => self.evaluate(default, &mut Frame::empty()).map(Some),
            None => Ok(matches!(slot.ty, Type::Optional(_)).then_some(Value::Absent)),
        }
    }
}

/// Which slot the argument at a position is for.
pub fn slot_of<T>(slots: &[Slot], position: usize, arg: &Argument<T>) -> usize {
    match &arg.name {
        Some(name) => slots.iter().position(|slot| slot.name == *name).expect("the name exists"),
        None => position,
    }
}
