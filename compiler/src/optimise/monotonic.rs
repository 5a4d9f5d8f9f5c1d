//! Finds the loop parameters that only rise or only fall. Their first value then bounds them on one side.

use crate::ir::{Exit, Loop, Op, Operand};

/// Which ways a loop's parameter can move from one iteration to the next.
#[derive(Clone, Copy, Default)]
pub struct Direction {
    pub rises: bool,
    pub falls: bool,
}

/// An unchecked step is one that is known not to wrap.
pub fn trends(loop_: &Loop) -> Vec<Direction> {
    let params = &loop_.target.params;
    let mut steps = foldhash::HashMap::default();
    loop_.body.for_each_instr(|instr| match (instr.op, &instr.args[..]) {
        (Op::Add | Op::CheckedAdd, &[Operand::Var(from), Operand::Int(by)]) => {
            _ = steps.insert(instr.results[0], (from, by > 0))
        }
        (Op::Subtract | Op::CheckedSubtract, &[Operand::Var(from), Operand::Int(by)]) => {
            _ = steps.insert(instr.results[0], (from, by < 0))
        }
        _ => {}
    });
    let mut trends = vec![Direction::default(); params.len()];
    loop_.body.for_each_block(true, &mut |block, _| {
        let Exit::Jump(label, args) = &block.exit else { return };
        for ((trend, &param), arg) in
            trends.iter_mut().zip(params).zip(args).filter(|_| *label == loop_.target.label)
        {
            match arg.var().map(|var| (var, steps.get(&var))) {
                Some((same, _)) if same == param => {}
                Some((_, Some(&(from, true)))) if from == param => trend.rises = true,
                Some((_, Some(&(from, false)))) if from == param => trend.falls = true,
                _ => *trend = Direction { rises: true, falls: true },
            }
        }
    });
    trends
}
