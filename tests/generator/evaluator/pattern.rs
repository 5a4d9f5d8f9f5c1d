//! Matches values against patterns, for `match` and for all that binds names.

use super::call::slot_of;
use super::interpreter::{Evaluated, Frame, Interpreter};
use super::operators::OUT_OF_RANGE;
use super::syntax::{Arm, Pattern};
use super::value::{Value, Variables};

impl Interpreter<'_> {
    pub fn first_arm(&mut self, subject: &Value, arms: &[Arm], frame: &mut Frame) -> Evaluated {
        let column: Vec<_> = arms.iter().map(|arm| &arm.pattern).collect();
        for Arm { pattern, guard, body } in arms {
            let Some(bound) = self.matched(pattern, subject, &column)? else { continue };
            let result = frame.with(bound, |frame| match guard {
                Some(guard) if !self.evaluate(guard, frame)?.bool() => Ok(None),
                _ => self.evaluate(body, frame).map(Some),
            });
            if let Some(result) = result? {
                return Ok(result);
            }
        }
        panic!("no arm for {subject:?}")
    }

    /// Sets the pattern's names. Only a list's length can keep the value from fitting.
    pub fn bind(&mut self, pattern: &Pattern, value: &Value, frame: &mut Frame) -> Evaluated<()> {
        self.bind_if_fits(pattern, value, frame)?.then_some(()).ok_or(OUT_OF_RANGE)
    }

    pub fn bind_if_fits(&mut self, pattern: &Pattern, value: &Value, frame: &mut Frame) -> Evaluated<bool> {
        let Some(bound) = self.matched(pattern, value, &[])? else { return Ok(false) };
        for (name, value) in bound {
            frame.set(&name, value);
        }
        Ok(true)
    }

    /// `column` has what every arm says about this part of the subject.
    fn matched(
        &mut self,
        pattern: &Pattern,
        value: &Value,
        column: &[&Pattern],
    ) -> Evaluated<Option<Variables>> {
        let column: Vec<_> = column.iter().flat_map(|pattern| alternatives(pattern)).collect();
        let is_absent = matches!(value, Value::Absent);
        let fits = match (pattern, value) {
            (Pattern::Anything, _) => true,
            (Pattern::Absent, _) => is_absent,
            // Where some arm has `none`, a name binds the value inside.
            (Pattern::Name(_), _)
                if is_absent && column.iter().any(|other| matches!(other, Pattern::Absent)) =>
            {
                false
            }
            (Pattern::Name(name), _) => return Ok(Some([(name.clone(), value.clone())].into())),
            (Pattern::Either(first, second), _) => {
                return match self.matched(first, value, &column)? {
                    None => self.matched(second, value, &column),
                    bound => Ok(bound),
                };
            }
            (Pattern::Literal(literal), _) => self.evaluate(literal, &mut Frame::empty())? == *value,
            (Pattern::Capitalised(name, _), _) if let Some(constant) = self.program.constants.get(name) => {
                self.evaluate(constant, &mut Frame::empty())? == *value
            }
            (
                Pattern::Tuple(parts) | Pattern::List(parts, None),
                Value::Tuple(items) | Value::List(items),
            ) if parts.len() == items.len() => return self.matched_parts(pattern, value, &column),
            (Pattern::List(parts, Some(rest)), Value::List(items)) if parts.len() <= items.len() => {
                let first = self.matched_parts(pattern, value, &column)?;
                let rest = self.matched(rest, &Value::List(items[parts.len()..].to_vec()), &[])?;
                return Ok(first.zip(rest).map(|(first, rest)| first.into_iter().chain(rest).collect()));
            }
            (Pattern::Capitalised(wanted, _), Value::Record { name, .. }) if wanted == name => {
                return self.matched_parts(pattern, value, &column);
            }
            _ => false,
        };
        Ok(fits.then(Variables::new))
    }

    fn matched_parts(
        &mut self,
        pattern: &Pattern,
        value: &Value,
        column: &[&Pattern],
    ) -> Evaluated<Option<Variables>> {
        let mut bound = Variables::new();
        for (position, part) in value.parts().into_iter().enumerate() {
            let Some(inner) = self.part_pattern(pattern, value, position) else { continue };
            let column: Vec<_> =
                column.iter().filter_map(|other| self.part_pattern(other, value, position)).collect();
            let Some(more) = self.matched(inner, part, &column)? else { return Ok(None) };
            bound.extend(more);
        }
        Ok(Some(bound))
    }

    /// What a pattern says about one part of this value, if anything.
    fn part_pattern<'p>(&self, pattern: &'p Pattern, value: &Value, position: usize) -> Option<&'p Pattern> {
        match (pattern, value) {
            (Pattern::Tuple(parts) | Pattern::List(parts, _), _) => parts.get(position),
            (Pattern::Capitalised(wanted, args), Value::Record { name, .. }) if wanted == name => {
                let slots = &self.program.shape(name)?.fields;
                let (_, arg) =
                    args.iter().enumerate().find(|(at, arg)| slot_of(slots, *at, arg) == position)?;
                Some(&arg.value)
            }
            _ => None,
        }
    }
}

fn alternatives(pattern: &Pattern) -> Vec<&Pattern> {
    match pattern {
        Pattern::Either(first, second) => [alternatives(first), alternatives(second)].concat(),
        single => vec![single],
    }
}
