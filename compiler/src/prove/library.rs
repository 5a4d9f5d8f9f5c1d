//! Models the functions of `std.vel` that have loops, for proofs. A search runs their bodies instead.

use super::call::Invocation;
use super::executor::{Executor, Mode};
use super::smt::{ONE, Sort, TRUE, Term, ZERO};
use super::value::Value;
use crate::hir::{Callable, Operator};
use crate::known::KnownItem::*;
use crate::program::Program;
use crate::types::{Ty, Type};

/// Facts about sums slow the solver down, so they are given only where one is spoken of.
pub fn mentions_sums(program: &Program, callable: &Callable) -> bool {
    let mut found = false;
    callable.for_each_expr(&mut |expr| {
        if let Some((SumOf | UnitsOf, [argument])) = program.known_call(expr) {
            found |= matches!(program.types[argument.ty], Type::List(_));
        }
    });
    found
}

impl Executor<'_> {
    pub fn library(&mut self, call: &Invocation) -> Option<Value> {
        let function = self.program.signatures[call.id].known?;
        // The bodies of these two work in place, which is not modelled.
        if self.mode != Mode::Prove && function != MapTo && function != Sort {
            return None;
        }
        let (list, rest) = call.args.split_first()?;
        let length = self.length(list);
        let last = Value::int(self.smt.subtract(length.term(), &ONE));
        let holds_numbers = self.types[list.ty] == Type::List(Ty::INT);
        let is_sorted = |list: &Value| {
            let list = list.clone();
            move |this: &mut Self, position: &Value| {
                let next = Value::int(this.smt.add(position.term(), &ONE));
                let (one, next) = (this.item(&list, position), this.item(&list, &next));
                this.precedes(&one, &next, true)
            }
        };
        Some(match (function, rest) {
            (RangeList, [end]) => {
                let span = self.integer_operation(Operator::Subtract, end, list)?;
                let count = Value::int(self.smt.clamp(span.term(), span.term()));
                self.tabulate(call.result, &count, &|this, position| {
                    Value::int(this.smt.add(list.term(), position.term()))
                })
            }
            (Reverse, []) => self.tabulate(call.result, &length, &|this, position| {
                let from = Value::int(this.smt.subtract(last.term(), position.term()));
                this.item(list, &from)
            }),
            (MapTo | ApplyToEach, [change]) => {
                let Type::List(changed) = self.types[call.result] else { return None };
                self.tabulate(call.result, &length, &|this, position| {
                    let item = this.item(list, position);
                    this.apply(change, &[item], changed)
                })
            }
            (KeepIf, [test]) => {
                let kept = self.unmodelled(call);
                self.assume_everywhere(&kept, &|this, position| {
                    let item = this.item_taken_from(list, &kept, position);
                    this.apply(test, &[item], Ty::BOOL)
                });
                self.bounded(kept, &ZERO, length.term())
            }
            (CountWhere, [_]) => {
                let count = self.unmodelled(call);
                self.bounded(count, &ZERO, length.term())
            }
            // `contains_item` is plain enough to be read.
            (IndexOf, [sought]) => {
                let is_at = |this: &mut Self, position: &Value| {
                    let item = this.item(list, position);
                    this.equal(&item, sought)
                };
                let position = self.unmodelled(call);
                let is_found = Value::bool(self.smt.at_most(&ZERO, position.term()));
                let is_right = self.branch(
                    &is_found,
                    |this| is_at(this, &position),
                    |this| {
                        this.assume_everywhere(&length, &|this, position| {
                            let is_it = is_at(this, position);
                            this.not(&is_it)
                        });
                        Value::bool(TRUE)
                    },
                );
                self.assume(is_right.term());
                self.bounded(position, &Term::Int(-1), last.term())
            }
            (IsSorted, []) => self.every(&last, &is_sorted(list)),
            (Sort | SortBy, _) => {
                let sorted = self.uninterpreted(call.result, function.name(), call.args);
                self.assume_everywhere(&length, &|this, position| {
                    this.item_taken_from(list, &sorted, position);
                    Value::bool(TRUE)
                });
                if function == Sort && holds_numbers {
                    self.assume_everywhere(&last, &is_sorted(&sorted));
                }
                self.of_length(sorted, &length)
            }
            (MaxOf | MinOf, []) if holds_numbers => {
                let position = self.some_position(&length);
                let extreme = self.item(list, &position);
                self.assume_everywhere(&length, &|this, position| {
                    let item = this.item(list, position);
                    if function == MaxOf {
                        this.precedes(&item, &extreme, true)
                    } else {
                        this.precedes(&extreme, &item, true)
                    }
                });
                extreme
            }
            (SumOf, []) if holds_numbers => self.sum(list),
            _ => return None,
        })
    }

    /// The item of `made` at a position, which is also somewhere in `list`.
    fn item_taken_from(&mut self, list: &Value, made: &Value, position: &Value) -> Value {
        let source = self.some_position(list);
        let (item, original) = (self.item(made, position), self.item(list, &source));
        self.assume_same(&item, &original);
        item
    }

    /// Of a list of Ints or amounts. A proof learns it one item at a time.
    pub fn sum(&mut self, list: &Value) -> Value {
        let length = self.length(list);
        if self.mode != Mode::Prove {
            return self.unrolled(&length, Value::int(ZERO), &|this, sum, position| {
                let item = this.item(list, position);
                let sum = this.integer_operation(Operator::Add, &sum, &item).unwrap_or(sum);
                this.unless_overflowing(sum)
            });
        }
        let (items, last) = (&list.terms[1], self.smt.subtract(length.term(), &ONE));
        let (all, before) = (self.sum_up_to(items, length.term()), self.sum_up_to(items, &last));
        let item = self.smt.select(items, &last);
        let (is_empty, with_last) = (self.smt.less(&last, &ZERO), self.smt.add(&before, &item));
        let unfolded = self.smt.choose(&is_empty, &ZERO, &with_last);
        let fact = self.smt.equal(&all, &unfolded);
        self.assume(&fact);
        Value::int(all)
    }

    fn sum_up_to(&mut self, items: &Term, end: &Term) -> Term {
        self.smt.unknown(Sort::INT, "sum", &[items, end])
    }

    pub fn note_push(&mut self, list: &Value, longer: &Value) {
        if self.tracks_sums
            && self.mode == Mode::Prove
            && list.terms.len() == 2
            && list.terms[1].sort() == Sort::INT.array()
        {
            let (before, kept) = (self.sum(list), self.sum_up_to(&longer.terms[1], list.term()));
            let fact = self.smt.equal(before.term(), &kept);
            self.assume(&fact);
            self.sum(longer);
        }
    }
}
