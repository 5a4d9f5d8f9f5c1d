//! Runs statements.

use super::builtins;
use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::place::{is_place, is_update};
use super::syntax::{Condition, Expression, LoopBody, Pattern, Statement};
use super::value::Value;

impl Interpreter<'_> {
    /// Gives the value of its last statement, if that is an expression.
    pub fn block(&mut self, block: &[Statement], frame: &mut Frame) -> Evaluated {
        block.iter().try_fold(Value::Nothing, |_, statement| self.statement(statement, frame))
    }

    fn statement(&mut self, statement: &Statement, frame: &mut Frame) -> Evaluated {
        match statement {
            Statement::Let(pattern, value) => {
                let value = self.evaluate(value, frame)?;
                self.bind(pattern, &value, frame)?;
            }
            Statement::Assign(target, value) => self.assign(target, value, frame)?,
            Statement::Compound(operator, target, operand) => {
                self.compound(operator, target, operand, frame)?
            }
            Statement::While(condition, body) => self.while_loop(condition, body, frame)?,
            Statement::ForRange { counter, start, end, body } => {
                self.for_range(counter, start, end, body, frame)?
            }
            Statement::ForEach { item, items, body } => self.for_each(item, items, body, frame)?,
            Statement::Check { call, value, on_ok, reason, on_fail } => match self.evaluate(call, frame) {
                Ok(result) => {
                    self.bind(value, &result, frame)?;
                    self.block(on_ok, frame)?;
                }
                Err(Stop::CallFailed(why) | Stop::Tried(why)) => {
                    frame.set(reason, why);
                    self.block(on_fail, frame)?;
                }
                Err(other) => return Err(other),
            },
            Statement::Return(None) => return Err(Stop::Return(Value::Nothing)),
            Statement::Return(Some(result)) => return Err(Stop::Return(self.evaluate(result, frame)?)),
            Statement::Fail(reason) => return Err(Stop::Failing(self.evaluate(reason, frame)?)),
            Statement::Break => return Err(Stop::Break),
            Statement::Continue => return Err(Stop::Continue),
            // As a block's value it compiles only if nothing reads the receiver later, so the update is harmless.
            Statement::Expression(Expression::Method(name, args))
                if is_update(name, &args[0].value, frame) =>
            {
                return self.update_by_method(name, args, frame);
            }
            Statement::Expression(expression) => return self.evaluate(expression, frame),
        }
        Ok(Value::Nothing)
    }

    fn while_loop(&mut self, condition: &Condition, body: &LoopBody, frame: &mut Frame) -> Evaluated<()> {
        loop {
            self.check_contracts(&body.invariants, frame, "E704")?;
            if !self.holds(condition, frame)? || !self.turn(body, frame)? {
                return Ok(());
            }
        }
    }

    fn for_range(
        &mut self,
        counter: &Pattern,
        start: &Expression,
        end: &Expression,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let (mut at, end) = (self.evaluate(start, frame)?.int(), self.evaluate(end, frame)?.int());
        loop {
            self.bind(counter, &Value::Int(at), frame)?;
            self.check_contracts(&body.invariants, frame, "E704")?;
            if at >= end || !self.turn(body, frame)? {
                return Ok(());
            }
            at += 1;
        }
    }

    fn for_each(
        &mut self,
        item: &Pattern,
        items: &Expression,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let place = is_place(items, frame).then(|| self.place(items, frame)).transpose()?;
        let operand = match &place {
            Some(place) => place.value(frame)?,
            None => self.evaluate(items, frame)?,
        };
        let mut walked = match (item, &operand) {
            (Pattern::Tuple(_), Value::Map(_) | Value::Json(_)) => {
                builtins::call(self, "entries", std::slice::from_ref(&operand))?.items()
            }
            _ => operand.items(),
        };
        for position in 0.. {
            self.check_contracts(&body.invariants, frame, "E704")?;
            let Some(next) = walked.get(position) else { break };
            self.bind(item, next, frame)?;
            if !self.turn(body, frame)? {
                break;
            }
            // The body may have replaced items of a list that is in a variable.
            if let (Value::List(_), Some(place)) = (&operand, &place) {
                walked = place.value(frame)?.items();
            }
        }
        Ok(())
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    fn turn(&mut self, body: &LoopBody, frame: &mut Frame) -> Evaluated<bool> {
        match self.block(&body.block, frame) {
            Ok(_) | Err(Stop::Continue) => Ok(true),
            Err(Stop::Break) => Ok(false),
            Err(other) => Err(other),
        }
    }
}
