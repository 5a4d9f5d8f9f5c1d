//! Runs statements.

use super::builtins;
use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::operators::binary;
use super::syntax::{Expression, LoopBody, LoopOperand, Statement};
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

    /// The counter is an ordinary variable: the body can assign it, and it outlives the loop.
    fn for_range(
        &mut self,
        counter: &str,
        start: &Expression,
        end: &LoopOperand,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let start = self.evaluate(start, frame)?;
        frame.set(counter, start);
        let mut limit = self.evaluate(&end.expression, frame)?;
        loop {
            self.check_contracts(&body.invariants, frame, "E704")?;
            if frame.get(counter).unwrap().int() >= limit.int() || !self.turn(body, frame)? {
                return Ok(());
            }
            frame.set(counter, binary("+", frame.get(counter).unwrap(), &Value::Int(1))?);
            self.evaluate_again(end, &mut limit, frame)?;
        }
    }

    fn for_each(
        &mut self,
        item: &str,
        items: &LoopOperand,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let mut walked = self.evaluate(&items.expression, frame)?;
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
            if matches!(walked, Value::List(_)) {
                self.evaluate_again(items, &mut walked, frame)?;
            }
        }
        Ok(())
    }

    /// A pure operand follows what the body assigns. If the body assigns none of its names, it stays as it was.
    fn evaluate_again(
        &mut self,
        operand: &LoopOperand,
        value: &mut Value,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let has_effects = |name: &String| match self.program.functions.get(name) {
            Some(function) => function.has_effects,
            None => builtins::has_effects(name),
        };
        if !operand.words.iter().any(has_effects) {
            *value = self.evaluate(&operand.expression, frame)?;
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
