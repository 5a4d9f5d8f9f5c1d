//! Runs loops.

use super::builtins;
use super::interpreter::{Evaluated, Frame, Interpreter, Stop};
use super::place::is_place;
use super::syntax::{Condition, Expression, LoopBody, Pattern};
use super::value::{Value, lookup};

impl Interpreter<'_> {
    pub fn while_loop(&mut self, condition: &Condition, body: &LoopBody, frame: &mut Frame) -> Evaluated<()> {
        loop {
            self.check_contracts(&body.invariants, frame, "E704")?;
            if !self.holds(condition, frame)? || !self.turn(body, frame)? {
                return Ok(());
            }
        }
    }

    pub fn for_range(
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

    pub fn for_each(
        &mut self,
        item: &Pattern,
        items: &Expression,
        body: &LoopBody,
        frame: &mut Frame,
    ) -> Evaluated<()> {
        let (adapter, operands) = match items {
            Expression::Call(name, args) | Expression::Method(name, args)
                if name == "enumerate" || name == "zip" =>
            {
                (name.as_str(), args.iter().map(|arg| &arg.value).collect())
            }
            _ => ("copy", vec![items]),
        };
        let (mut places, mut values) = (Vec::new(), Vec::new());
        for operand in operands {
            let place = is_place(operand, frame).then(|| self.place(operand, frame)).transpose()?;
            values.push(match &place {
                Some(place) => place.value(frame)?,
                None => self.evaluate(operand, frame)?,
            });
            places.push(place);
        }
        let wants_entries = matches!((item, &values[0]), (Pattern::Tuple(_), Value::Map(_) | Value::Json(_)));
        for position in 0.. {
            self.check_contracts(&body.invariants, frame, "E704")?;
            let walked =
                builtins::call(self, if wants_entries { "entries" } else { adapter }, &values)?.items();
            let Some(next) = walked.get(position) else { break };
            self.bind(item, next, frame)?;
            if !self.turn(body, frame)? {
                break;
            }
            for (value, place) in values.iter_mut().zip(&places) {
                if let Some(Ok(current)) = place.as_ref().map(|place| place.value(frame)) {
                    see_replacements(value, current);
                }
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

/// A loop sees the items and the values that its body has replaced, but keeps the keys that it began with.
fn see_replacements(walked: &mut Value, current: Value) {
    match (walked, current) {
        (Value::List(items), Value::List(current)) => *items = current,
        (Value::Map(entries), Value::Map(current)) => {
            for (key, value) in entries {
                *value = lookup(&current, key).unwrap_or(value).clone();
            }
        }
        _ => {}
    }
}
