//! Questions about what a step reads and changes, for the passes that rearrange updates.

use crate::arena::Arena;
use crate::ir::{Instr, Op, Operand, Repr, Step, Var};

/// How far a step is moved, which keeps long functions linear.
pub const WINDOW: usize = 200;

pub fn mentions(step: &Step, sought: Operand) -> bool {
    let mut is_found = step.operands().contains(&sought);
    step.inner().inspect(|block| block.for_each_operand(|operand| is_found |= operand == sought));
    is_found
}

/// Whether it makes one reference out of another, which would be a copy if that one were shared.
pub fn may_update(step: &Step, vars: &Arena<Var, Repr>) -> bool {
    let updates = |instr: &Instr| {
        let is_ref = |var| vars[var].is_ref();
        matches!(instr.op, Op::Call(_) | Op::CallValue | Op::Claim)
            && instr.results.iter().copied().any(is_ref)
            && instr.args.iter().filter_map(|arg| arg.var()).any(is_ref)
    };
    let mut is_found = matches!(step, Step::Do(instr) if updates(instr));
    step.inner().inspect(|block| block.for_each_instr(|instr| is_found |= updates(instr)));
    is_found
}
