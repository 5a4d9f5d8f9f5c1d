//! Evaluates expressions, always from left to right.

use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::operators::{binary, index, negate};
use super::syntax::Expression;
use super::value::{Value, insert, lookup};

impl Interpreter<'_> {
    pub fn evaluate(&mut self, expression: &Expression, frame: &mut Frame) -> Evaluated {
        match expression {
            Expression::Int(number) => Ok(Value::Int(*number)),
            Expression::Float(number) => Ok(Value::Float(*number)),
            Expression::Bool(truth) => Ok(Value::Bool(*truth)),
            Expression::Text(text) => Ok(Value::Text(text.clone())),
            Expression::List(items) => self.evaluate_all(items, frame).map(Value::List),
            Expression::Map(entries) => self.map(entries, frame),
            Expression::Record(name, fields) => self.record(name, fields, frame),
            Expression::Lambda(function, words) => {
                let captured = words.iter().filter_map(|name| Some((name.clone(), frame.get(name)?.clone())));
                Ok(Value::Lambda(function.clone(), captured.collect()))
            }
            Expression::Name(name) => self.read(name, frame),
            Expression::Field(record, name) => match self.evaluate(record, frame)? {
                Value::Record(_, fields) => Ok(lookup(&fields, name).expect("the field exists").clone()),
                other => panic!("a field of {other:?}"),
            },
            Expression::Index(container, key) => self.index(container, key, frame),
            Expression::Call(name, args) => {
                let args = self.evaluate_all(args, frame)?;
                match frame.get(name) {
                    Some(callee @ (Value::Function(_) | Value::Lambda(..))) => self.call_value(callee, args),
                    _ => self.call_by_name(name, args),
                }
            }
            Expression::Negate(operand) => negate(&self.evaluate(operand, frame)?),
            Expression::Not(operand) => Ok(Value::Bool(!self.evaluate(operand, frame)?.bool())),
            Expression::And(left, right) => {
                Ok(Value::Bool(self.evaluate(left, frame)?.bool() && self.evaluate(right, frame)?.bool()))
            }
            Expression::Or(left, right) => {
                Ok(Value::Bool(self.evaluate(left, frame)?.bool() || self.evaluate(right, frame)?.bool()))
            }
            Expression::Binary(operator, left, right) => {
                binary(operator, &self.evaluate(left, frame)?, &self.evaluate(right, frame)?)
            }
            Expression::Try(call) => match self.evaluate(call, frame) {
                Err(Stop::CallFailed(reason)) => Err(Stop::Failing(reason)),
                other => other,
            },
            Expression::Else(attempt, fallback) => match self.evaluate(attempt, frame) {
                Err(Stop::CallFailed(_)) => self.evaluate(fallback, frame),
                other => other,
            },
        }
    }

    fn evaluate_all(&mut self, expressions: &[Expression], frame: &mut Frame) -> Evaluated<Vec<Value>> {
        let mut values = Vec::new();
        for expression in expressions {
            values.push(self.evaluate(expression, frame)?);
        }
        Ok(values)
    }

    fn read(&mut self, name: &str, frame: &Frame) -> Evaluated {
        if let Some(value) = frame.get(name) {
            Ok(value.clone())
        } else if let Some(constant) = self.program.constants.get(name) {
            // It is pure, so computing it for every read gives the same as computing it once.
            self.evaluate(constant, &mut Frame::empty())
        } else if self.program.functions.contains_key(name) {
            Ok(Value::Function(name.to_owned()))
        } else {
            Err(Stop::Error("E402"))
        }
    }

    fn index(&mut self, container: &Expression, key: &Expression, frame: &mut Frame) -> Evaluated {
        // Copying a long list to read one item would make a loop over it quadratic.
        if let Expression::Name(name) = container
            && frame.get(name).is_some()
        {
            let key = self.evaluate(key, frame)?;
            return index(frame.get(name).unwrap(), &key);
        }
        index(&self.evaluate(container, frame)?, &self.evaluate(key, frame)?)
    }

    fn map(&mut self, written: &[(Expression, Expression)], frame: &mut Frame) -> Evaluated {
        let mut entries = Vec::new();
        for (key, value) in written {
            insert(&mut entries, self.evaluate(key, frame)?, self.evaluate(value, frame)?);
        }
        Ok(Value::Map(entries))
    }

    fn record(&mut self, name: &str, written: &[(String, Expression)], frame: &mut Frame) -> Evaluated {
        let Some(declared) = self.program.records.get(name) else { panic!("unknown record `{name}`") };
        let mut fields = Vec::new();
        for (field, value) in written {
            fields.push((field.clone(), self.evaluate(value, frame)?));
        }
        fields.sort_by_key(|(field, _)| declared.iter().position(|candidate| candidate == field));
        Ok(Value::Record(name.to_owned(), fields))
    }
}
