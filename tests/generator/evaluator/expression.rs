//! Evaluates expressions, always from left to right.

use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::operators::{binary, field, negate};
use super::position::{index, slice};
use super::spec::formatted;
use super::syntax::{Condition, Expression, Type, UNWRAPPED};
use super::types::conform;
use super::value::{Value, distinct, insert};

impl Interpreter<'_> {
    pub fn evaluate(&mut self, expression: &Expression, frame: &mut Frame) -> Evaluated {
        self.evaluate_as(expression, &Type::Unknown, frame)
    }

    /// `ty` is the type that is written where the expression stands. `from_json` reads into it.
    fn evaluate_as(&mut self, expression: &Expression, ty: &Type, frame: &mut Frame) -> Evaluated {
        match expression {
            Expression::Int(number) => Ok(Value::Int(*number)),
            Expression::Float(number) => Ok(Value::Float(*number)),
            Expression::Bool(truth) => Ok(Value::Bool(*truth)),
            Expression::Text(text) => Ok(Value::Text(text.clone())),
            Expression::Template(pieces) => {
                Ok(Value::Text(self.evaluate_all(pieces, frame)?.iter().map(Value::text).collect()))
            }
            Expression::Hole(value, spec) => {
                Ok(Value::Text(formatted(&self.evaluate(value, frame)?, self.evaluate(spec, frame)?.text())))
            }
            Expression::List(items) => self.evaluate_all(items, frame).map(Value::List),
            Expression::Tuple(parts) => self.evaluate_all(parts, frame).map(Value::Tuple),
            Expression::Set(items) => Ok(Value::Set(distinct(&self.evaluate_all(items, frame)?))),
            Expression::Map(entries) => self.map(entries, frame),
            Expression::Lambda(function, words) => {
                let captured = words.iter().filter_map(|name| Some((name.clone(), frame.get(name)?.clone())));
                Ok(Value::Lambda(function.clone(), captured.collect()))
            }
            Expression::Name(name) => self.read(name, frame),
            Expression::Field(holder, name) => self.field(holder, name, frame),
            Expression::Index(container, key) => {
                index(&self.evaluate(container, frame)?, &self.key(key, frame)?)
            }
            Expression::Slice(container, bounds) => self.slice(container, bounds, frame),
            Expression::IfPresent(subject, rest) => match self.evaluate(subject, frame)? {
                Value::Absent => Ok(Value::Absent),
                value => {
                    frame.with([(UNWRAPPED.to_owned(), value)].into(), |frame| self.evaluate(rest, frame))
                }
            },
            Expression::Call(name, args) | Expression::Method(name, args) if name == "from_json" => {
                self.evaluate(&args[0].value, frame).and_then(|source| self.read_json(&source, ty))
            }
            Expression::Call(name, args) => self.call_named(name, args, frame),
            Expression::Apply(callee, args) => {
                let (callee, args) = (self.evaluate(callee, frame)?, self.evaluate_all(args, frame)?);
                self.call_value(&callee, args)
            }
            Expression::Method(name, args) => self.call_method(name, args, frame),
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
            Expression::Try(call) => match self.evaluate_as(call, ty, frame) {
                Err(Stop::CallFailed(reason)) => Err(Stop::Tried(reason)),
                other => other,
            },
            Expression::Else(attempt, fallback) => match self.attempt(attempt, ty, frame)? {
                Some(value) => Ok(value),
                None => self.evaluate_as(fallback, ty, frame),
            },
            Expression::If(condition, then, otherwise) => {
                let holds = self.holds(condition, frame)?;
                self.block(if holds { then } else { otherwise }, frame)
            }
            Expression::Match(subject, arms) => {
                self.evaluate(subject, frame).and_then(|subject| self.first_arm(&subject, arms, frame))
            }
            Expression::Block(block) => self.block(block, frame),
            Expression::Expected(inner, ty) => Ok(conform(self.evaluate_as(inner, ty, frame)?, ty)),
        }
    }

    pub fn evaluate_all<'e>(
        &mut self,
        expressions: impl IntoIterator<Item = &'e Expression>,
        frame: &mut Frame,
    ) -> Evaluated<Vec<Value>> {
        expressions.into_iter().map(|expression| self.evaluate(expression, frame)).collect()
    }

    pub fn holds(&mut self, condition: &Condition, frame: &mut Frame) -> Evaluated<bool> {
        match condition {
            Condition::Holds(test) => Ok(self.evaluate(test, frame)?.bool()),
            Condition::Let(pattern, attempt) => match self.attempt(attempt, &Type::Unknown, frame)? {
                Some(value) => self.bind_if_fits(pattern, &value, frame),
                None => Ok(false),
            },
        }
    }

    /// What `else` and `if let` find: nothing for a failure, for `none`, or for a null member of a `Json`.
    fn attempt(&mut self, attempt: &Expression, ty: &Type, frame: &mut Frame) -> Evaluated<Option<Value>> {
        let outcome = match attempt {
            Expression::Index(container, key) => self.member(container, key, frame),
            _ => self.evaluate_as(attempt, ty, frame),
        };
        match outcome {
            Ok(Value::Absent) | Err(Stop::CallFailed(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    fn member(&mut self, container: &Expression, key: &Expression, frame: &mut Frame) -> Evaluated {
        let container = self.evaluate(container, frame)?;
        let found = index(&container, &self.key(key, frame)?)?;
        let is_null = matches!(container, Value::Json(_)) && matches!(found.json(), Value::Absent);
        Ok(if is_null { Value::Absent } else { found })
    }

    fn read(&mut self, name: &str, frame: &mut Frame) -> Evaluated {
        if let Some(value) = frame.get(name) {
            Ok(value.clone())
        } else if let Some(constant) = self.program.constants.get(name) {
            // It is pure, so computing it for every read gives the same as computing it once.
            self.evaluate(constant, &mut Frame::empty())
        } else if name == "none" {
            Ok(Value::Absent)
        } else if self.program.shape(name).is_some() {
            self.call_named(name, &[], frame)
        } else if self.program.variables.contains(name) && !self.program.functions.contains_key(name) {
            Err(Stop::Error("E402"))
        } else {
            Ok(Value::Function(name.to_owned()))
        }
    }

    fn field(&mut self, holder: &Expression, name: &str, frame: &mut Frame) -> Evaluated {
        match holder {
            Expression::Name(ty) if self.program.types.contains_key(ty) => self.read(name, frame),
            _ => Ok(field(&self.evaluate(holder, frame)?, name).expect("the field exists").clone()),
        }
    }

    fn slice(
        &mut self,
        container: &Expression,
        [start, end]: &[Option<Box<Expression>>; 2],
        frame: &mut Frame,
    ) -> Evaluated {
        let container = self.evaluate(container, frame)?;
        let mut bound = |bound: Option<&Expression>| bound.map(|bound| self.key(bound, frame)).transpose();
        slice(&container, bound(start.as_deref())?, bound(end.as_deref())?)
    }

    fn map(&mut self, written: &[(Expression, Expression)], frame: &mut Frame) -> Evaluated {
        let mut entries = Vec::new();
        for (key, value) in written {
            insert(&mut entries, self.evaluate(key, frame)?, self.evaluate(value, frame)?);
        }
        Ok(Value::Map(entries))
    }
}
