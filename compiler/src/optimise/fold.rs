//! Rewrites one operation into a constant, an operand it already has, or a cheaper operation.

use smallvec::smallvec;

use super::facts::Facts;
use super::range;
use crate::arena::Arena;
use crate::heap;
use crate::ir::{Op, Operand, Operands, Repr, Static, Statics, Var};

pub enum Folded {
    Value(Operand),
    Operation(Op, Operands),
}

pub struct Folder<'a> {
    pub facts: &'a Facts,
    pub statics: &'a Statics,
    pub vars: &'a Arena<Var, Repr>,
}

impl Folder<'_> {
    /// `None` if nothing is better than the operation as it is.
    pub fn fold(&self, op: Op, args: &[Operand]) -> Option<Folded> {
        evaluate(op, args)
            .map(Folded::Value)
            .or_else(|| self.rewrite(op, args))
            .or_else(|| self.fold_offset(op, args))
    }

    fn rewrite(&self, op: Op, args: &[Operand]) -> Option<Folded> {
        use Operand::{Int, Word};
        let range = |operand| self.facts.range(operand);
        let value = |operand| Some(Folded::Value(operand));
        let instead = |op, a, b| Some(Folded::Operation(op, smallvec![a, b]));
        let power_of_two = |n: i64| n > 0 && n.count_ones() == 1;
        match (op, args) {
            (
                Op::Add | Op::CheckedAdd | Op::Multiply | Op::CheckedMultiply | Op::And | Op::Equal,
                &[a @ Int(_), b @ Operand::Var(_)],
            ) => instead(op, b, a),
            (
                Op::Add
                | Op::CheckedAdd
                | Op::Subtract
                | Op::CheckedSubtract
                | Op::Or
                | Op::ShiftLeft
                | Op::ShiftRight,
                &[a, Int(0)],
            )
            | (Op::Multiply | Op::CheckedMultiply | Op::Divide, &[a, Int(1)]) => value(a),
            (Op::CheckedAdd | Op::CheckedSubtract | Op::CheckedMultiply, &[a, b])
                if range::arithmetic(op, range(a), range(b)).1 =>
            {
                let unchecked = match op {
                    Op::CheckedAdd => Op::Add,
                    Op::CheckedSubtract => Op::Subtract,
                    _ => Op::Multiply,
                };
                instead(unchecked, a, b)
            }
            (Op::CheckedIncrease, &[a, b])
                if b.var().is_none() || range::arithmetic(op, range(a), range(b)).1 =>
            {
                instead(Op::CheckedAdd, a, b)
            }
            (Op::CheckedAdd, &[a, b @ Operand::Var(_)]) if range(b).is_natural() => {
                instead(Op::CheckedIncrease, a, b)
            }
            (Op::CheckedAdd, &[a @ Operand::Var(_), b @ Operand::Var(_)]) if range(a).is_natural() => {
                instead(Op::CheckedIncrease, b, a)
            }
            (Op::Divide, &[a, Int(b)]) if power_of_two(b) => {
                instead(Op::ShiftRightSigned, a, Int(b.trailing_zeros().into()))
            }
            (Op::Remainder, &[a, Int(b)]) if power_of_two(b) => instead(Op::And, a, Int(b - 1)),
            (Op::Divide | Op::Remainder | Op::LessUnsigned, &[a, b])
                if range(a).is_natural() && range(b).is_natural() =>
            {
                let simpler = match op {
                    Op::Divide => Op::DivideUnsigned,
                    Op::Remainder => Op::RemainderUnsigned,
                    _ => Op::Less,
                };
                instead(simpler, a, b)
            }
            (Op::Equal | Op::Less, &[a, b]) if a == b => value(Operand::bool(op == Op::Equal)),
            (Op::Select, &[Word(condition), a, b]) => value(if condition != 0 { a } else { b }),
            (Op::Select, &[_, a, b]) if a == b => value(a),
            (Op::Select, &[condition, Word(1), Word(0)]) => value(condition),
            (Op::Select, &[condition, a, b]) => match self.facts.definition(condition)? {
                (Op::Not, &[negated]) => Some(Folded::Operation(op, smallvec![negated, b, a])),
                _ => None,
            },
            (Op::Not, &[a]) => match self.facts.definition(a)? {
                (Op::Not, &[negated]) => value(negated),
                _ => None,
            },
            (Op::Narrow, &[Int(word)]) => value(Word(word as u32)),
            (Op::Narrow, &[a]) => match self.facts.definition(a)? {
                (Op::Widen, &[word]) if word.repr(self.vars) == Repr::Word => value(word),
                _ => None,
            },
            (Op::Field(at), &[block]) => self.field(block, at).map(Folded::Value),
            (Op::CallValue, [Operand::Func(code), rest @ ..]) => {
                Some(Folded::Operation(Op::Call(*code), rest.into()))
            }
            _ => None,
        }
    }

    fn field(&self, block: Operand, at: u32) -> Option<Operand> {
        let contents = match (block, self.facts.definition(block)) {
            (_, Some((Op::Construct, contents))) => contents,
            // A literal is no view, and the extras that it lacks read as zeros.
            (Operand::Word(0), _) => return Some(block),
            (Operand::Static(id), _) => match &self.statics[id] {
                Static::Object(contents) => contents,
                Static::Text(_) if at == heap::EXTRAS => return Some(Operand::Word(0)),
                Static::Text(text) if at == heap::LENGTH => return Some(Operand::Word(text.len() as u32)),
                Static::Text(text) if at == heap::CHARACTERS => {
                    return Some(Operand::Word(text.chars().count() as u32));
                }
                _ => return None,
            },
            _ => return None,
        };
        let mut next = heap::COUNT_SIZE;
        contents.iter().copied().find(|part| {
            next += part.repr(self.vars).bytes();
            next > at
        })
    }

    /// Moves a constant part of an address into the instruction.
    fn fold_offset(&self, mut op: Op, args: &[Operand]) -> Option<Folded> {
        const LARGEST: i64 = 1 << 20;
        let offset = op.offset_mut()?;
        let (rest, constant) = match (args[1], self.facts.definition(args[1])) {
            (Operand::Int(constant), _) => (Operand::Int(0), constant),
            // An instruction's offset does not wrap around, so the rest must not be negative.
            (_, Some((Op::Add, &[rest, Operand::Int(constant)]))) if self.facts.range(rest).is_natural() => {
                (rest, constant)
            }
            _ => return None,
        };
        if !(1..LARGEST).contains(&constant) {
            return None;
        }
        *offset += constant as u32;
        let mut args: Operands = args.into();
        args[1] = rest;
        Some(Folded::Operation(op, args))
    }
}

/// `None` also where the operation would fault, which must then happen at run time.
fn evaluate(op: Op, args: &[Operand]) -> Option<Operand> {
    use Operand::{Float, Int, Word};
    let float = |value: f64| Float(value.to_bits());
    Some(match *args {
        [Int(a), Int(b)] => Int(match op {
            Op::Add => a.wrapping_add(b),
            Op::Subtract => a.wrapping_sub(b),
            Op::Multiply => a.wrapping_mul(b),
            Op::CheckedAdd => a.checked_add(b)?,
            Op::CheckedSubtract => a.checked_sub(b)?,
            Op::CheckedMultiply => a.checked_mul(b)?,
            Op::Divide if b > 0 => a.div_euclid(b),
            Op::Remainder if b > 0 => a.rem_euclid(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::ShiftLeft => a.wrapping_shl(b as u32),
            Op::ShiftRight => a.cast_unsigned().wrapping_shr(b as u32).cast_signed(),
            Op::LessUnsigned => return Some(Operand::bool(a.cast_unsigned() < b.cast_unsigned())),
            _ => return None,
        }),
        [Float(a), Float(b)] => {
            let (a, b) = (f64::from_bits(a), f64::from_bits(b));
            let result = match op {
                Op::FloatAdd => a + b,
                Op::FloatSubtract => a - b,
                Op::FloatMultiply => a * b,
                Op::FloatDivide => a / b,
                Op::FloatEqual => return Some(Operand::bool(a == b)),
                _ => return None,
            };
            // A NaN's bits depend on the machine, and the same source must give the same bytes.
            float(Some(result).filter(|result| !result.is_nan())?)
        }
        [Int(a)] if op == Op::LeadingZeros => Int(a.leading_zeros().into()),
        [Int(a)] if op == Op::ToFloat => float(a as f64),
        [Word(a)] if op == Op::Widen => Int(a.into()),
        _ => return None,
    })
}
