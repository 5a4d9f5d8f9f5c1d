//! Moves an update down past whatever may still need the old value, so that it can happen in place.
//!
//! ```text
//! ys = with_item(xs, i, a);  b = xs[i];  zs = with_item(ys, j, b)      the read goes first
//! ys = push(xs, a);  n = try to_int(t)                                 a failure leaves `xs` whole
//! ```

use super::uses::{WINDOW, may_update, mentions};
use crate::arena::Arena;
use crate::ir::{Attributes, Func, Function, Instr, Op, Operand, Repr, Step, Var};

pub fn sink_updates(function: &mut Function, functions: &Arena<Func, Function>) {
    let vars = &function.vars;
    function.body.for_each_block_mut(&mut |block| {
        for at in (0..block.steps.len()).rev() {
            let end = block.steps.len().min(at + WINDOW);
            let steps = &mut block.steps[at..end];
            let distance = distance(steps, vars, functions);
            steps[..=distance].rotate_left(1);
        }
    });
}

/// How many steps the first should be moved past.
fn distance(steps: &[Step], vars: &Arena<Var, Repr>, functions: &Arena<Func, Function>) -> usize {
    let attributes = |step: &Step| match *step {
        Step::Do(Instr { op: Op::Call(callee), .. }) => functions[callee].attributes,
        _ => Attributes::default(),
    };
    let (Step::Do(update), Attributes { is_movable: true, lets_go, .. }) = (&steps[0], attributes(&steps[0]))
    else {
        return 0;
    };
    let (old, new) = (update.args[0], Operand::Var(update.results[0]));
    let mut best = 0;
    for (distance, step) in steps.iter().enumerate().skip(1) {
        if mentions(step, new) {
            // Next to the call that stores it, its old place has been given up or can be vacated.
            let is_stored = attributes(step).is_movable && step.operands()[0] != new;
            return if is_stored { distance - 1 } else { best };
        }
        // What it lets go of may be the very thing that this step updates.
        if lets_go && may_update(step, vars) {
            break;
        }
        if mentions(step, old) || step.inner().is_some_and(|inner| !inner.ends_the_run()) {
            best = distance;
        }
    }
    best
}
