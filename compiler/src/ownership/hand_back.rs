//! Decides which owned parameters a function leaves with its caller when it fails.
//!
//! In `state = step(state) else state`, the caller needs the old value only after a failure. If `step` can fail only
//! before it changes that value, the caller need not keep a reference of its own, and the change is in place.

use super::{consumes, hands_back, mark_enclosing_records};
use crate::arena::Arena;
use crate::ir::{Block, Exit, Func, Label, Module, Operand, Step, Var};

pub fn infer(module: &mut Module) {
    let mut unsettled = Vec::new();
    for func in module.functions.ids() {
        let function = &mut module.functions[func];
        let is_eligible = function.can_fail && !function.attributes.is_closure;
        let owned = function.params.iter().zip(&function.owns);
        function.hands_back =
            owned.map(|(&param, &owns)| is_eligible && owns && function.vars[param].is_ref()).collect();
        unsettled.extend(function.hands_back.contains(&true).then_some(func));
    }
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &func in &unsettled {
            let whole = whole_at_failures(module, func);
            has_changed |= whole != module.functions[func].hands_back;
            module.functions[func].hands_back = whole;
        }
    }
}

fn whole_at_failures(module: &Module, func: Func) -> Vec<bool> {
    let function = &module.functions[func];
    let mut walker = Walker {
        module,
        can_fail_after: Arena::filled(false, function.labels as usize),
        is_given_up: Arena::filled(false, function.vars.len()),
    };
    walker.block(&function.body);
    mark_enclosing_records(function, &mut walker.is_given_up);
    let params = function.params.iter().zip(&function.hands_back);
    params.map(|(&param, &hands_back)| hands_back && !walker.is_given_up[param]).collect()
}

struct Walker<'a> {
    module: &'a Module,
    can_fail_after: Arena<Label, bool>,
    /// On some path to a failure.
    is_given_up: Arena<Var, bool>,
}

impl Walker<'_> {
    /// Gives whether a failure can be reached from the block's start.
    fn block(&mut self, block: &Block) -> bool {
        let mut can_fail = match &block.exit {
            Exit::Fail(_) => true,
            Exit::Return(_) | Exit::Unreachable => false,
            Exit::Jump(label, _) => self.can_fail_after[*label],
            Exit::Loop(loop_) => {
                let mut can_fail = false;
                loop_.body.for_each_block(true, &mut |block, _| {
                    can_fail |= match block.exit {
                        Exit::Jump(label, _) => self.can_fail_after[label],
                        ref exit => matches!(exit, Exit::Fail(_)),
                    };
                });
                self.can_fail_after[loop_.target.label] = can_fail;
                self.block(&loop_.body)
            }
        };
        if can_fail {
            block.exit.operands().iter().for_each(|&operand| self.give_up(operand));
        }
        for step in block.steps.iter().rev() {
            match step {
                Step::Do(instr) => {
                    let fails_here = step.inner().is_some_and(|handler| self.block(handler));
                    for (index, &arg) in instr.args.iter().enumerate() {
                        let is_lost = can_fail || fails_here && !hands_back(self.module, instr, index);
                        if is_lost && consumes(self.module, instr, index) {
                            self.give_up(arg);
                        }
                    }
                    can_fail |= fails_here;
                }
                Step::When(_, then) => can_fail |= self.block(then),
                Step::Join(target, body) => {
                    self.can_fail_after[target.label] = can_fail;
                    can_fail = self.block(body);
                }
            }
        }
        can_fail
    }

    fn give_up(&mut self, operand: Operand) {
        operand.var().inspect(|&var| self.is_given_up[var] = true);
    }
}
