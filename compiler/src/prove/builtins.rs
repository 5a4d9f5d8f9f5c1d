//! Models the builtins on lists, maps and text. A builtin with no model is an uninterpreted function.

use super::call::Invocation;
use super::executor::{Executor, Mode};
use super::sites::Site;
use super::smt::{FALSE, ONE, Sort, Term, ZERO};
use super::value::{MAP_HEAD, Precision, Value};
use crate::attribute::FunctionAttribute;
use crate::hir::Operator;
use crate::known::KnownItem::{self, *};
use crate::types::{Ty, Type};

impl Executor<'_> {
    pub fn builtin(&mut self, call: &Invocation) -> Option<Value> {
        if self.program.signatures[call.id].is(FunctionAttribute::Exits) {
            self.guard = FALSE;
            return Some(Value::unit());
        }
        let function = self.program.signatures[call.id].known?;
        match (function, call.args) {
            (ToText, parts) => Some(self.join(parts)),
            (PadLeft | PadRight, [_, width]) if self.mode == Mode::Prove => {
                let padded = self.unmodelled(call);
                Some(self.bounded(padded, width.term(), &Term::Int(u32::MAX.into())))
            }
            (ListWithRoom, _) => Some(self.empty(call.result)),
            (IsIn, [key, map])
                if matches!(self.types[map.ty], Type::Map(..)) && !self.has_composite_keys(map.ty) =>
            {
                Some(self.has(map, key))
            }
            (IsIn, [sought, list]) if matches!(self.types[list.ty], Type::List(_)) => {
                let length = self.length(list);
                let is_absent = self.every(&length, &|this, position| {
                    let item = this.item(list, position);
                    let is_it = this.equal(&item, sought);
                    this.not(&is_it)
                });
                Some(self.not(&is_absent))
            }
            (IsIn, _) => None,
            (Copy, [value]) => Some(value.clone()),
            (FromEnd | BoundFromEnd, [position, length]) => {
                let (written, back) = (position.term(), self.smt.add(position.term(), length.term()));
                let (is_negative, is_before_start) =
                    (self.smt.less(written, &ZERO), self.smt.less(&back, &ZERO));
                let back = self.smt.choose(
                    &is_before_start,
                    if function == FromEnd { written } else { &ZERO },
                    &back,
                );
                Some(Value::int(self.smt.choose(&is_negative, &back, written)).depending_on(call.args))
            }
            (RequireLength, [length, wanted, has_rest]) => {
                let fits = self.branch(
                    has_rest,
                    |this| this.precedes(wanted, length, true),
                    |this| this.equal(wanted, length),
                );
                self.require(self.own_site(Site::Index(call.span)), &fits, &[("length", length)]);
                Some(Value::unit())
            }
            (Raise, _) => {
                self.fail_if(call.handler, &Value::bool(Term::Bool(true)));
                Some(Value::unit())
            }
            // What it lets go of is overwritten before it can be read.
            (Opened | Vacate, [container, ..]) => Some(container.clone()),
            (Length, [subject]) if self.types.record(subject.ty).is_none() => Some(self.length(subject)),
            (Count, [subject]) if subject.ty != Ty::TEXT => Some(self.length(subject)),
            (_, [subject, ..]) => match self.types[subject.ty] {
                Type::List(_) => self.on_list(function, call),
                Type::Map(..) if !self.has_composite_keys(subject.ty) => self.on_map(function, call),
                Type::Text => self.on_text(function, call),
                Type::Int | Type::Money(_) => self.on_integer(function, call),
                Type::Float => self.on_float(function, call),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_position(&mut self, subject: &Value, position: &Value) -> Value {
        let length = self.length(subject);
        Value::bool(self.smt.is_position(position.term(), length.term())).depending_on([&length, position])
    }

    fn require_position(&mut self, call: &Invocation) {
        let (is_inside, length) =
            (self.is_position(&call.args[0], &call.args[1]), self.length(&call.args[0]));
        self.require(
            self.own_site(Site::Index(call.span)),
            &is_inside,
            &[("position", &call.args[1]), ("length", &length)],
        );
    }

    fn require_bounds(&mut self, call: &Invocation) {
        for bound in &call.args[1..] {
            let is_valid = self.precedes(&Value::int(ZERO), bound, true);
            self.require(self.own_site(Site::Index(call.span)), &is_valid, &[("position", bound)]);
        }
    }

    pub fn fail_unless(&mut self, call: &Invocation, succeeds: &Value) {
        let fails = self.not(succeeds);
        self.fail_if(call.handler, &fails);
    }

    /// The result, between two numbers.
    pub fn bounded(&mut self, result: Value, least: &Term, most: &Term) -> Value {
        let measure = self.length(&result);
        let is_within = self.smt.between(least, measure.term(), most);
        self.assume(&is_within);
        result
    }

    fn on_list(&mut self, function: KnownItem, call: &Invocation) -> Option<Value> {
        let (list, rest) = call.args.split_first()?;
        let length = self.length(list);
        let number = |term| {
            Value::int(term).depending_on(rest.iter().filter(|arg| arg.ty == Ty::INT).chain([&length]))
        };
        Some(match (function, rest) {
            (ItemAt, [position]) => self.item(list, position),
            (Get | ExistingItem | TakenItem, [position]) => {
                self.require_position(call);
                self.item(list, position)
            }
            (ReplaceItem | Restored, [position, item]) => {
                self.require_position(call);
                self.with_item(list.clone(), position, item.clone())
            }
            (GetOr, [position, fallback]) => {
                let is_inside = self.is_position(list, position);
                self.branch(&is_inside, |this| this.item(list, position), |_| fallback.clone())
            }
            (Push, [item]) => self.push(list.clone(), item.clone()),
            (SetAt, [position, item]) => {
                let is_inside = self.is_position(list, position);
                self.fail_unless(call, &is_inside);
                self.with_item(list.clone(), position, item.clone())
            }
            (Pop | NextItem | WithoutNext, []) => {
                if function != WithoutNext {
                    let is_inhabited = self.is_position(list, &Value::int(ZERO));
                    self.fail_unless(call, &is_inhabited);
                }
                let last = number(self.smt.subtract(length.term(), &ONE));
                if function == NextItem {
                    self.item(list, &last)
                } else {
                    self.sublist(list, &Value::int(ZERO), &last)
                }
            }
            (Sliced, [start, end]) => {
                self.require_bounds(call);
                let end = number(self.smt.clamp(end.term(), length.term()));
                let start = number(self.smt.clamp(start.term(), end.term()));
                self.sublist(list, &start, &end)
            }
            (Take, [most]) => {
                let end = number(self.smt.clamp(most.term(), length.term()));
                self.sublist(list, &Value::int(ZERO), &end)
            }
            (Skip, [skipped]) => {
                let start = number(self.smt.clamp(skipped.term(), length.term()));
                self.sublist(list, &start, &length)
            }
            (Slice, [start, end]) => {
                let (is_ordered, is_inside) = (
                    self.smt.between(&ZERO, start.term(), end.term()),
                    self.smt.at_most(end.term(), length.term()),
                );
                let fits =
                    Value::bool(self.smt.and(&is_ordered, &is_inside)).depending_on([start, end, &length]);
                self.fail_unless(call, &fits);
                self.sublist(list, start, end)
            }
            (Concat | Extend, [more]) => {
                let added = self.length(more);
                let total = self.integer_operation(Operator::Add, &length, &added)?;
                self.tabulate(call.result, &total, &|this, position| {
                    let is_first = this.precedes(position, &length, false);
                    let later = Value::int(this.smt.subtract(position.term(), length.term()));
                    this.branch(&is_first, |this| this.item(list, position), |this| this.item(more, &later))
                })
            }
            (Repeat, [times]) if *length.term() == ONE => {
                let total = number(self.smt.clamp(times.term(), &Term::Int(i32::MAX.into())));
                let item = self.item(list, &Value::int(ZERO));
                self.tabulate(call.result, &total, &|_, _| item.clone())
            }
            (AllOf | AnyOf, [test]) => {
                let as_all =
                    |this: &mut Self, truth: Value| if function == AllOf { truth } else { this.not(&truth) };
                let all = self.every(&length, &|this, position| {
                    let item = this.item(list, position);
                    let passes = this.apply(test, &[item], Ty::BOOL);
                    as_all(this, passes)
                });
                as_all(self, all)
            }
            (Fold, [start, step]) if self.mode != Mode::Prove => {
                self.unrolled(&length, start.clone(), &|this, state, position| {
                    let item = this.item(list, position);
                    this.apply(step, &[state, item], call.result)
                })
            }
            (UnitsOf, []) => self.sum(list),
            (Unique, []) => {
                let unique = self.unmodelled(call);
                self.bounded(unique, &ZERO, length.term())
            }
            _ => return None,
        })
    }

    fn sublist(&mut self, list: &Value, start: &Value, end: &Value) -> Value {
        let length = Value::int(self.smt.subtract(end.term(), start.term())).depending_on([start, end]);
        if *start.term() != ZERO {
            return self.tabulate(list.ty, &length, &|this, position| {
                let from = Value::int(this.smt.add(start.term(), position.term()));
                this.item(list, &from)
            });
        }
        let mut part = list.clone().depending_on([&length]);
        part.terms[0] = length.term().clone();
        part
    }

    fn on_map(&mut self, function: KnownItem, call: &Invocation) -> Option<Value> {
        let (map, rest) = call.args.split_first()?;
        let Type::Map(key_type, _) = self.types[map.ty] else { return None };
        let size = self.length(map);
        let key_at = |this: &mut Self, position: &Value| {
            let key = Value::scalar(key_type, this.smt.select(&map.terms[MAP_HEAD - 1], position.term()));
            let has = this.has(map, &key);
            this.assume(has.term());
            key.depending_on([map, position])
        };
        Some(match (function, rest) {
            (Has, [key]) => self.has(map, key),
            (Get, [key]) => {
                let has = self.has(map, key);
                self.fail_unless(call, &has);
                self.item(map, key)
            }
            (ExistingItem, [key]) => {
                let has = self.has(map, key);
                self.require(None, &has, &[]);
                self.item(map, key)
            }
            (GetOr, [key, fallback]) => {
                let has = self.has(map, key);
                self.branch(&has, |this| this.item(map, key), |_| fallback.clone())
            }
            (Put | ReplaceItem | Restored, [key, value]) => self.put(map.clone(), key, value.clone()),
            (Remove, [key]) => {
                let (had, fewer) = (self.has(map, key), self.smt.subtract(size.term(), &ONE));
                let mut smaller = map.clone().depending_on([&had]).at_most(Precision::Length);
                smaller.terms[0] = self.smt.choose(had.term(), &fewer, size.term());
                smaller.terms[1] = self.smt.store(&map.terms[1], key.term(), &FALSE);
                smaller.terms[2] = self.smt.fresh(Sort::INT.array());
                smaller
            }
            (Keys, []) => self.tabulate(call.result, &size, &key_at),
            (Values, []) => self.tabulate(call.result, &size, &|this, position| {
                let key = key_at(this, position);
                this.item(map, &key)
            }),
            _ => return None,
        })
    }

    fn on_text(&mut self, function: KnownItem, call: &Invocation) -> Option<Value> {
        let (text, rest) = call.args.split_first()?;
        let length = self.length(text);
        let result = |this: &mut Self| this.uninterpreted(call.result, function.name(), call.args);
        Some(match (function, rest) {
            (CodeAt, [_]) => {
                self.require_position(call);
                let code = result(self);
                self.bounded(code, &ZERO, &Term::Int(u32::from(char::MAX).into()))
            }
            (Chars, []) => {
                let characters = result(self);
                self.of_length(characters, &length)
            }
            (Substring | Sliced, [start, end]) => {
                if function == Sliced {
                    self.require_bounds(call);
                }
                let last = self.smt.clamp(end.term(), length.term());
                let first = self.smt.clamp(start.term(), &last);
                let kept = Value::int(self.smt.subtract(&last, &first)).depending_on([start, end, &length]);
                let part = result(self);
                self.of_length(part, &kept)
            }
            (Trim, []) => {
                let trimmed = result(self);
                self.bounded(trimmed, &ZERO, length.term())
            }
            (Find, [part]) => {
                let (found, needed) = (result(self), self.length(part));
                let last = self.smt.subtract(length.term(), needed.term());
                let has_room = self.smt.at_most(&ZERO, &last);
                let most = self.smt.choose(&has_room, &last, &Term::Int(-1));
                self.bounded(found, &Term::Int(-1), &most)
            }
            (Split, [separator]) => {
                let is_empty = self.equal(separator, &Value::scalar(Ty::TEXT, ZERO));
                let is_usable = self.not(&is_empty);
                self.require(None, &is_usable, &[]);
                let is_found = self.uninterpreted(Ty::BOOL, Contains.name(), call.args);
                let (least, most) = (
                    self.smt.choose(is_found.term(), &Term::Int(2), &ONE),
                    self.smt.add(length.term(), &ONE),
                );
                let parts = result(self);
                self.bounded(parts, &least, &most)
            }
            (Repeat, [times]) if self.mode == Mode::Prove => {
                let times = self.smt.clamp(times.term(), &Term::Int(i32::MAX.into()));
                let (repeated, total) = (result(self), Value::int(self.smt.multiply(length.term(), &times)));
                self.of_length(repeated, &total)
            }
            (Contains | StartsWith | EndsWith, [part]) => {
                let (is_found, needed) = (result(self), self.length(part));
                let has_room = self.smt.at_most(needed.term(), length.term());
                let fact = self.smt.implies(is_found.term(), &has_room);
                self.assume(&fact);
                is_found
            }
            _ => return None,
        })
    }
}
