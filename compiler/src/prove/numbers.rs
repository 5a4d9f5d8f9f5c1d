//! Models the builtins on numbers and money.

use super::call::Invocation;
use super::executor::{Executor, Mode};
use super::smt::{ONE, Sort, Term, ZERO};
use super::value::Value;
use crate::hir::Operator;
use crate::known::KnownItem::{self, *};
use crate::types::{Rounding, Ty};

/// The largest Int that a search turns into a Float. Solvers are poor at that conversion.
const MAX_CONVERTED: i8 = 16;

impl Executor<'_> {
    pub fn on_integer(&mut self, function: KnownItem, call: &Invocation) -> Option<Value> {
        let retyped = |value: &Value| Value { ty: call.result, ..value.clone() };
        let operator = match function {
            AddOrFail => Some(Operator::Add),
            SubOrFail => Some(Operator::Subtract),
            MulOrFail => Some(Operator::Multiply),
            DivOrFail => Some(Operator::Divide),
            ModOrFail => Some(Operator::Remainder),
            _ => None,
        };
        Some(match (function, call.args) {
            (_, [a, b]) if let Some(operator) = operator => {
                if matches!(operator, Operator::Divide | Operator::Remainder) {
                    self.fail_on_zero(call, b);
                }
                let result = self.integer_operation(operator, a, b)?;
                self.fail_on_overflow(call, result)
            }
            (Money | UnitsOf, [units, ..]) | (WithUnits, [_, units]) => retyped(units),
            (Abs, [number]) => {
                let size = Value::int(self.smt.abs(number.term())).depending_on([number]);
                self.unless_overflowing(size)
            }
            (Min | Max, [a, b]) => self.extreme(function, a, b),
            (ToFloat, [number]) => self.converted(number),
            (Random, [bound]) => {
                let (drawn, last) = (self.unmodelled(call), self.smt.subtract(bound.term(), &ONE));
                self.bounded(drawn, &ZERO, &last)
            }
            (PercentOf, [amount, numerator, denominator, rounding]) => {
                self.require_divisor(denominator, call.span);
                let product = self.integer_operation(Operator::Multiply, amount, numerator)?;
                let share = self.rounded(&product, denominator, rounding)?;
                self.unless_overflowing(retyped(&share))
            }
            (DivideOrFail, [amount, divisor, rounding]) => {
                self.fail_on_zero(call, divisor);
                let share = self.rounded(amount, divisor, rounding)?;
                self.fail_on_overflow(call, retyped(&share))
            }
            _ => return None,
        })
    }

    fn fail_on_zero(&mut self, call: &Invocation, divisor: &Value) {
        let is_zero = self.equal(divisor, &Value::int(ZERO));
        self.fail_if(call.handler, &is_zero);
    }

    fn fail_on_overflow(&mut self, call: &Invocation, number: Value) -> Value {
        let fits = Value::bool(self.smt.fits(number.term())).depending_on([&number]);
        self.fail_unless(call, &fits);
        number
    }

    fn extreme(&mut self, function: KnownItem, a: &Value, b: &Value) -> Value {
        let takes_second =
            if function == Min { self.precedes(b, a, false) } else { self.precedes(a, b, false) };
        self.choose(takes_second.term(), b, a)
    }

    fn rounded(&mut self, dividend: &Value, divisor: &Value, rounding: &Value) -> Option<Value> {
        let &Term::Int(mode) = rounding.term() else { return None };
        let smt = &mut self.smt;
        let [size, step] = [dividend, divisor].map(|value| smt.abs(value.term()));
        let [toward_zero, left] = smt.divide(&size, &step);
        let twice_left = smt.add(&left, &left);
        let goes_away = match Rounding::numbered(usize::try_from(mode).ok()?)? {
            Rounding::HalfUp => smt.at_most(&step, &twice_left),
            Rounding::HalfEven => {
                let [_, oddness] = smt.divide(&toward_zero, &Term::Int(2));
                let nudged = smt.add(&twice_left, &oddness);
                smt.less(&step, &nudged)
            }
            Rounding::Down => Term::Bool(false),
        };
        let away = smt.add(&toward_zero, &ONE);
        let mut share = smt.choose(&goes_away, &away, &toward_zero);
        for signed in [dividend, divisor] {
            let is_negative = smt.less(signed.term(), &ZERO);
            share = smt.negate_if(&is_negative, &share);
        }
        Some(Value::int(share).depending_on([dividend, divisor]))
    }

    fn converted(&mut self, number: &Value) -> Value {
        let exactly = |number: i128| Value::scalar(Ty::FLOAT, Term::float(number as f64));
        if let &Term::Int(known) = number.term() {
            return exactly(known);
        }
        if self.mode != Mode::Prove {
            let most = i128::from(MAX_CONVERTED);
            let is_small = Value::bool(self.smt.between(&Term::Int(-most), number.term(), &Term::Int(most)));
            self.require(None, &is_small.depending_on([number]), &[]);
            return (-most..most).fold(exactly(most), |other, known| {
                let is_it = self.smt.equal(number.term(), &Term::Int(known));
                self.choose(&is_it, &exactly(known), &other)
            });
        }
        // The conversion keeps the order of numbers, which is said here for a few of them.
        let float = self.uninterpreted(Ty::FLOAT, "to_float", std::slice::from_ref(number));
        for mark in [i64::MIN, -1, 0, 1, i64::MAX].map(i128::from) {
            self.keep_order([number, &Value::int(Term::Int(mark))], [&float, &exactly(mark)]);
        }
        float
    }

    /// Assumes that however the first two compare, the second two compare the same way, or are equal.
    fn keep_order(&mut self, before: [&Value; 2], after: [&Value; 2]) {
        for (low, high) in [(0, 1), (1, 0)] {
            let (was, is) = (
                self.precedes(before[low], before[high], true),
                self.precedes(after[low], after[high], true),
            );
            let fact = self.smt.implies(was.term(), is.term());
            self.assume(&fact);
        }
    }

    pub fn on_float(&mut self, function: KnownItem, call: &Invocation) -> Option<Value> {
        Some(match (function, call.args) {
            (Abs, [number]) => self.float(Sort::FLOAT, "fp.abs", &[number]),
            (Sqrt, [number]) => self.float(Sort::FLOAT, "fp.sqrt RNE", &[number]),
            (Min | Max, [a, b]) => self.extreme(function, a, b),
            (Round | Floor | Ceil, [number]) => {
                let whole = self.unmodelled(call);
                for mark in [-1, 0, 1] {
                    let marks = [
                        Value::scalar(Ty::FLOAT, Term::float(mark.into())),
                        Value::int(Term::Int(mark.into())),
                    ];
                    self.keep_order([number, &marks[0]], [&whole, &marks[1]]);
                }
                whole
            }
            _ => return None,
        })
    }
}
