//! States that something holds at every position of a list: with a quantifier in a proof, and
//! position by position in a search.

use super::executor::{Executor, Mode};
use super::smt::{FALSE, Sort, TRUE, Term};
use super::value::{Precision, Value};
use crate::types::Ty;

pub type AtPosition<'a, 'p> = &'a dyn Fn(&mut Executor<'p>, &Value) -> Value;

impl<'p> Executor<'p> {
    /// Whether the test holds at every position, stopping at the first where it does not.
    pub fn every(&mut self, length: &Value, test: AtPosition<'_, 'p>) -> Value {
        if self.mode != Mode::Prove {
            return self.unrolled(length, Value::bool(TRUE), &|this, so_far, position| {
                this.branch(&so_far, |this| test(this, position), |_| Value::bool(FALSE))
            });
        }
        let holds = Value::bool(self.smt.fresh(Sort::BOOL));
        let everywhere = |this: &mut Self| {
            this.assume_everywhere(length, test);
            Value::bool(TRUE)
        };
        let not_somewhere = |this: &mut Self| {
            let position = this.some_position(length);
            let holds = test(this, &position);
            let fails = this.smt.not(holds.term());
            this.assume(&fails);
            Value::bool(FALSE)
        };
        self.branch(&holds, everywhere, not_somewhere)
    }

    pub fn some_position(&mut self, length: &Value) -> Value {
        let position = self.smt.fresh(Sort::INT);
        let is_inside = self.smt.is_position(&position, length.term());
        self.assume(&is_inside);
        Value::int(position)
    }

    /// For a proof only. At each position, the test is reached, ends, and holds.
    pub fn assume_everywhere(&mut self, length: &Value, test: AtPosition<'_, 'p>) {
        if self.mode != Mode::Prove || self.is_unreachable() {
            return;
        }
        let outer = std::mem::replace(&mut self.guard, TRUE);
        let position = self.smt.open_for_all();
        let holds = test(self, &Value::int(position.clone()));
        self.assume(holds.term());
        let is_inside = self.smt.is_position(&position, length.term());
        let fact = self.smt.implies(&is_inside, &self.guard);
        let fact = self.smt.close_for_all(&fact);
        self.guard = self.smt.and(&outer, &fact);
    }

    /// The list of this length that has `item` at each position.
    pub fn tabulate(&mut self, ty: Ty, length: &Value, item: AtPosition<'_, 'p>) -> Value {
        if self.mode != Mode::Prove {
            let empty = self.empty(ty);
            return self.unrolled(length, empty, &|this, list, position| {
                let item = item(this, position);
                this.push(list, item)
            });
        }
        let mut list = self.arbitrary(ty);
        list.terms[0] = length.term().clone();
        self.assume_everywhere(length, &|this, position| {
            let (wanted, found) = (item(this, position), this.item(&list, position));
            this.assume_same(&found, &wanted);
            Value::bool(TRUE)
        });
        list
    }

    /// For a search only: a fold over the positions.
    pub fn unrolled(
        &mut self,
        length: &Value,
        start: Value,
        step: &dyn Fn(&mut Self, Value, &Value) -> Value,
    ) -> Value {
        let most = match (length.term(), self.mode) {
            (&Term::Int(known), _) => known,
            // Room for a list that was given and then added to.
            (_, Mode::Search(size)) => size as i128 + 2,
            (_, Mode::Prove) => return start.at_most(Precision::Unknown),
        };
        let is_short = Value::bool(self.smt.at_most(length.term(), &Term::Int(most))).depending_on([length]);
        self.require(None, &is_short, &[]);
        let mut state = start;
        for position in (0..most).map(Term::Int) {
            if self.is_unreachable() {
                break;
            }
            let is_inside = Value::bool(self.smt.less(&position, length.term()));
            let before = state.clone();
            state = self.branch(&is_inside, |this| step(this, state, &Value::int(position)), |_| before);
        }
        state
    }
}
