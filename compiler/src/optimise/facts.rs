//! Records what is known at the current point of a function: the ranges of variables, and the
//! computations that have already been made on every path to it.

use foldhash::HashMap;

use crate::arena::{Arena, Id};
use crate::heap;
use crate::ir::{Op, Operand, Operands, Range, Var};

/// An operation applied to operands.
pub type Computation = (Op, Operands);

#[derive(Default)]
pub struct Facts {
    ranges: Arena<Var, Range>,
    definitions: Arena<Var, Option<Computation>>,
    computed: HashMap<Computation, Operands>,
    shapes: HashMap<Operand, Operand>,
    log: Vec<Undo>,
}

enum Undo {
    Range(Var, Range),
    Computed(Computation),
}

impl Facts {
    pub fn define(&mut self, var: Var, range: Range, definition: Option<Computation>) {
        while self.ranges.len() <= var.index() {
            self.ranges.push(Range::ANY);
            self.definitions.push(None);
        }
        self.ranges[var] = range;
        self.definitions[var] = definition;
    }

    pub fn range(&self, operand: Operand) -> Range {
        match operand {
            Operand::Var(var) if var.index() < self.ranges.len() => self.ranges[var],
            Operand::Int(value) => Range::exactly(value),
            Operand::Word(value) => Range::exactly(value.into()),
            _ => Range::ANY,
        }
    }

    pub fn definition(&self, operand: Operand) -> Option<(Op, &[Operand])> {
        let var = operand.var().filter(|var| var.index() < self.definitions.len())?;
        self.definitions[var].as_ref().map(|(op, args)| (*op, &args[..]))
    }

    pub fn computed(&self, op: Op, args: &[Operand]) -> Option<&Operands> {
        const FARTHEST: usize = 16;
        let mut computation: Computation = (op, args.into());
        let depends_on_shape = matches!(op, Op::Call(_) | Op::Field(heap::LENGTH));
        for _ in 0..FARTHEST {
            if let found @ Some(_) = self.computed.get(&computation) {
                return found;
            }
            let first = computation.1.first_mut().filter(|_| depends_on_shape)?;
            *first = *self.shapes.get(first)?;
        }
        None
    }

    /// A container has the length and the keys of an earlier one.
    pub fn note_same_shape(&mut self, container: Operand, earlier: Operand) {
        if container != earlier && container.var().is_some() {
            self.shapes.insert(container, earlier);
        }
    }

    pub fn remember(&mut self, op: Op, args: &[Operand], results: &[Operand]) {
        let computation: Computation = (op, args.into());
        if !self.computed.contains_key(&computation) {
            self.computed.insert(computation.clone(), results.into());
            self.log.push(Undo::Computed(computation));
        }
    }

    pub fn assume(&mut self, condition: Operand, truth: bool) {
        self.narrow(condition, Range::exactly(truth.into()));
        let Some((op, args)) = self.definition(condition) else { return };
        let (a, b) = (args[0], args[args.len() - 1]);
        let (left, right) = (self.range(a), self.range(b));
        let at_least = |low| Range { low, high: i64::MAX };
        let at_most = |high| Range { low: i64::MIN, high };
        match (op, truth) {
            (Op::Not, _) => self.assume(a, !truth),
            (Op::Less, true) => self.assume_less(a, b),
            (Op::LessUnsigned, true) if right.is_natural() => {
                self.narrow(a, at_least(0));
                self.assume_less(a, b);
            }
            (Op::Less, false) => {
                self.narrow(a, at_least(right.low));
                self.narrow(b, at_most(left.high));
            }
            (Op::Equal, true) => {
                self.narrow(a, right);
                self.narrow(b, left);
            }
            (Op::Equal, false) if right.value() == Some(left.low) => {
                self.narrow(a, at_least(left.low.saturating_add(1)))
            }
            _ => {}
        }
    }

    fn assume_less(&mut self, a: Operand, b: Operand) {
        self.narrow(a, Range { low: i64::MIN, high: self.range(b).high.saturating_sub(1) });
        self.narrow(b, Range { low: self.range(a).low.saturating_add(1), high: i64::MAX });
        self.remember(Op::Less, &[a, b], &[Operand::bool(true)]);
        self.remember(Op::Less, &[b, a], &[Operand::bool(false)]);
    }

    fn narrow(&mut self, operand: Operand, range: Range) {
        let Operand::Var(var) = operand else { return };
        if var.index() >= self.ranges.len() {
            self.define(var, Range::ANY, None);
        }
        self.log.push(Undo::Range(var, self.ranges[var]));
        self.ranges[var] = self.ranges[var].intersection(range);
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Forgets what was learnt inside a block that has been left.
    pub fn rewind(&mut self, mark: usize) {
        for undo in self.log.drain(mark..).rev() {
            match undo {
                Undo::Range(var, before) => self.ranges[var] = before,
                Undo::Computed(computation) => drop(self.computed.remove(&computation)),
            }
        }
    }
}
