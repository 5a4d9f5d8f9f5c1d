//! Runs statements.

use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::syntax::Statement;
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
            Statement::Expression(expression) => return self.evaluate(expression, frame),
        }
        Ok(Value::Nothing)
    }
}
