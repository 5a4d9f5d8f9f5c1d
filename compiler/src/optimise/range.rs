//! Interval arithmetic: the range of an operation's result, given the ranges of its arguments.

use crate::ir::{Op, Range, Width};

impl Range {
    pub const WORD: Range = Range { low: 0, high: u32::MAX as i64 };
    pub const BOOL: Range = Range { low: 0, high: 1 };

    pub fn exactly(value: i64) -> Range {
        Range { low: value, high: value }
    }

    pub fn value(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_natural(self) -> bool {
        self.low >= 0
    }

    pub fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Ranges that share nothing belong to code that cannot run, where either will do.
    pub fn intersection(self, other: Range) -> Range {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low <= high { Range { low, high } } else { self }
    }

    fn up_to(high: i64) -> Range {
        Range { low: 0, high }
    }

    fn of_truth(is_always: bool, is_never: bool) -> Range {
        Range { low: is_always.into(), high: (!is_never).into() }
    }
}

/// The exact bounds of a sum, difference or product, and whether they fit in an Int.
pub fn arithmetic(op: Op, a: Range, b: Range) -> (Range, bool) {
    let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)].map(|(a, b)| {
        let (a, b) = (i128::from(a), i128::from(b));
        match op {
            Op::Add | Op::CheckedAdd | Op::CheckedIncrease => a + b,
            Op::Subtract | Op::CheckedSubtract => a - b,
            _ => a * b,
        }
    });
    let (low, high) = corners
        .iter()
        .fold((i128::MAX, i128::MIN), |(low, high), &corner| (low.min(corner), high.max(corner)));
    let clamp = |bound: i128| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    (Range { low: clamp(low), high: clamp(high) }, low >= i64::MIN.into() && high <= i64::MAX.into())
}

/// `a` and `b` are the ranges of the first two arguments.
pub fn of(op: Op, a: Range, b: Range) -> Range {
    let are_natural = a.is_natural() && b.is_natural();
    let shift = b.value().filter(|shift| (0..64).contains(shift));
    match op {
        Op::CheckedAdd | Op::CheckedIncrease | Op::CheckedSubtract | Op::CheckedMultiply => {
            arithmetic(op, a, b).0
        }
        Op::Add | Op::Subtract | Op::Multiply => match arithmetic(op, a, b) {
            (range, true) => range,
            (_, false) => Range::ANY,
        },
        Op::Divide if b.low > 0 => Range { low: a.low.min(0).div_euclid(b.low), high: a.high.max(0) / b.low },
        Op::DivideUnsigned if are_natural => Range::up_to(a.high / b.low.max(1)),
        Op::Remainder | Op::RemainderUnsigned if b.is_natural() => Range::up_to(b.high.max(1) - 1),
        Op::And if are_natural => Range::up_to(a.high.min(b.high)),
        Op::And if a.is_natural() || b.is_natural() => {
            Range::up_to(if a.is_natural() { a.high } else { b.high })
        }
        Op::Or | Op::Xor if are_natural => Range::up_to(a.high.saturating_add(b.high)),
        Op::ShiftLeft => shift
            .filter(|&shift| shift < 63)
            .map_or(Range::ANY, |shift| of(Op::Multiply, a, Range::exactly(1 << shift))),
        Op::ShiftRight if !a.is_natural() => {
            shift.filter(|&shift| shift > 0).map_or(Range::ANY, |shift| Range::up_to(i64::MAX >> (shift - 1)))
        }
        Op::ShiftRight | Op::ShiftRightSigned => shift
            .map_or(a.union(Range::exactly(0)), |shift| Range { low: a.low >> shift, high: a.high >> shift }),
        Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes => Range::up_to(64),
        Op::EqualBytes | Op::LessBytes => Range::up_to(0xFFFF),
        Op::Load(Width::One, _) => Range::up_to(0xFF),
        Op::Load(Width::Four, _) => Range::WORD,
        Op::Widen => Range::WORD.intersection(a),
        Op::Equal => Range::of_truth(a.value().is_some() && a == b, a.high < b.low || b.high < a.low),
        Op::Less => Range::of_truth(a.high < b.low, a.low >= b.high),
        Op::Not => Range::of_truth(a.value() == Some(0), a.low > 0),
        Op::LessUnsigned | Op::FloatEqual | Op::FloatLess | Op::FloatLessEqual => Range::BOOL,
        _ => Range::ANY,
    }
}
