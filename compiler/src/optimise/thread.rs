//! Jump threading: where paths meet only to test a Bool that each has worked out, each jumps straight to the outcome.
//!
//! ```text
//! join L(b) { … jump L(false) … jump L(c) }      join No { join Yes { … jump No … when c { jump Yes } jump No }
//! when b { then }                                          then }
//! ```

use crate::arena::Arena;
use crate::ir::{Block, Exit, Function, Instr, Label, Op, Operand, Operands, Step, Target, Var, Vars};

pub fn thread_jumps(function: &mut Function) {
    let mut uses = Arena::filled(0, function.vars.len());
    function.body.for_each_operand(|operand| operand.var().into_iter().for_each(|var| uses[var] += 1));
    let labels = &mut function.labels;
    function.body.for_each_block_mut(&mut |block| {
        let mut steps = Vec::with_capacity(block.steps.len());
        for step in std::mem::take(&mut block.steps) {
            let step = match step {
                Step::When(Operand::Var(test), then)
                    if let Some((target, body, taken_if)) = take_join(&mut steps, test, &uses) =>
                {
                    let passed_over = Label(std::mem::replace(labels, *labels + 1));
                    threaded(target.label, body, taken_if, then, passed_over)
                }
                step => step,
            };
            steps.push(step);
        }
        block.steps = steps;
    });
}

/// Removes the last steps if they only make `test`, and gives their join, with the value of it for which `test` holds.
fn take_join(steps: &mut Vec<Step>, test: Var, uses: &Arena<Var, u32>) -> Option<(Target, Block, bool)> {
    let (at, param, holds_if) = match &steps[..] {
        [.., Step::Do(Instr { op: Op::Not, args, results, .. })] if results[0] == test => {
            (steps.len().checked_sub(2)?, args[0].var()?, false)
        }
        _ => (steps.len().checked_sub(1)?, test, true),
    };
    if !matches!(&steps[at], Step::Join(target, _) if target.params[..] == [param])
        || uses[test] != 1
        || uses[param] != 1
    {
        return None;
    }
    let Some(Step::Join(target, body)) = steps.drain(at..).next() else { return None };
    Some((target, body, holds_if))
}

fn threaded(taken: Label, mut body: Block, taken_if: bool, then: Block, passed_over: Label) -> Step {
    let jump = |value: bool| Exit::Jump(if value == taken_if { taken } else { passed_over }, Operands::new());
    body.for_each_block_mut(&mut |block| match block.exit {
        Exit::Jump(label, ref args) if label == taken => match args[0] {
            Operand::Word(value) => block.exit = jump(value != 0),
            test => {
                block.steps.push(Step::When(test, Block::exiting(jump(true))));
                block.exit = jump(false);
            }
        },
        _ => {}
    });
    let join = |label, body| Step::Join(Target { label, params: Vars::new() }, body);
    join(
        passed_over,
        Block { steps: [join(taken, body)].into_iter().chain(then.steps).collect(), exit: then.exit },
    )
}
