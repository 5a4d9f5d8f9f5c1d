//! Runs statements.

use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::operators::binary;
use super::syntax::{Expression, LoopBody, Statement};
use super::value::Value;

impl Interpreter<'_> {
    pub fn block(&mut self, block: &[Statement], frame: &mut Frame) -> Evaluated<()> {
        for statement in block {
            self.statement(statement, frame)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement, frame: &mut Frame) -> Evaluated<()> {
        match statement {
            Statement::Assign(name, value) => self.evaluate(value, frame).map(|value| frame.set(name, value)),
            Statement::If(condition, then, otherwise) => {
                let holds = self.evaluate(condition, frame)?.bool();
                self.block(if holds { then } else { otherwise }, frame)
            }
            Statement::While(condition, body) => self.while_loop(condition, body, frame),
            Statement::ForRange { counter, start, end, body } => {
                self.for_range(counter, start, end, body, frame)
            }
            Statement::ForEach { item, items, body } => self.for_each(item, items, body, frame),
            Statement::Check { call, value, on_ok, reason, on_fail } => match self.evaluate(call, frame) {
                Ok(result) => {
                    if let Some(name) = value {
                        frame.set(name, result);
                    }
                    self.block(on_ok, frame)
                }
                Err(Stop::CallFailed(why) | Stop::Failing(why)) => {
                    frame.set(reason, why);
                    self.block(on_fail, frame)
                }
                Err(other) => Err(other),
            },
            Statement::Return(None) => Err(Stop::Return(Value::Nothing)),
            Statement::Return(Some(result)) => Err(Stop::Return(self.evaluate(result, frame)?)),
            Statement::Fail(reason) => Err(Stop::Failing(self.evaluate(reason, frame)?)),
            Statement::Break => Err(Stop::Break),
            Statement::Continue => Err(Stop::Continue),
            Statement::Expression(expression) => self.evaluate(expression, frame).map(drop),
        }
    }

    fn while_loop(&mut self, condition: &Expression, body: &LoopBody, frame: &mut Frame) -> Evaluated<()> {
        loop {
            self.check_contracts(&body.invariants, frame, "E704")?;
            if !self.evaluate(condition, frame)?.bool() || !self.turn(body, frame)? {
                return Ok(());
            }
        }
    }

    fn for_range(
        &mut self,
        counter: &str,
        start: &Expression,
        end: &Expression,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let start = self.evaluate(start, frame)?;
        frame.set(counter, start);
        let limit = self.evaluate(end, frame)?;
        loop {
            self.check_contracts(&body.invariants, frame, "E704")?;
            if frame.get(counter).unwrap().int() >= limit.int() || !self.turn(body, frame)? {
                return Ok(());
            }
            frame.set(counter, binary("+", frame.get(counter).unwrap(), &Value::Int(1))?);
        }
    }

    fn for_each(
        &mut self,
        item: &str,
        items: &Expression,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let mut walked = self.evaluate(items, frame)?;
        for position in 0.. {
            self.check_contracts(&body.invariants, frame, "E704")?;
            let next = match &walked {
                Value::List(list) => list.get(position),
                Value::Map(entries) => entries.get(position).map(|(key, _)| key),
                _ => panic!("a loop over {walked:?}"),
            };
            let Some(next) = next else { break };
            frame.set(item, next.clone());
            if !self.turn(body, frame)? {
                break;
            }
            // The body may have replaced items of a list that is in a variable.
            if let (Value::List(_), Expression::Name(_) | Expression::Field(..)) = (&walked, items) {
                walked = self.evaluate(items, frame)?;
            }
        }
        Ok(())
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    fn turn(&mut self, body: &LoopBody, frame: &mut Frame) -> Evaluated<bool> {
        match self.block(&body.block, frame) {
            Ok(()) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Break) => Ok(false),
            Err(other) => Err(other),
        }
    }
}
