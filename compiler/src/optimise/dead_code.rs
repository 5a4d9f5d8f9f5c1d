//! Removes computations, and parameters of labels, whose values nothing needs.

use smallvec::SmallVec;

use crate::arena::Arena;
use crate::ir::{Exit, Func, Function, Instr, Label, Op, Operand, Step, Var, Vars};

pub fn remove(function: &mut Function, functions: &Arena<Func, Function>) {
    let is_removable = |instr: &Instr| match instr.op {
        Op::Call(callee) => functions[callee].attributes.is_total,
        Op::Take(_) => !function.vars[instr.results[0]].is_ref(),
        op => op.is_removable(),
    };
    let mut params: Arena<Label, Vars> = Arena::filled(Vars::new(), function.labels as usize);
    let mut inputs: Arena<Var, SmallVec<[Var; 4]>> = Arena::filled(SmallVec::new(), function.vars.len());
    let mut needed: Vec<Var> = Vec::new();
    let vars = |operands: &[Operand]| {
        operands.iter().filter_map(|operand| operand.var()).collect::<SmallVec<[Var; 4]>>()
    };

    function.body.for_each_block(false, &mut |block, _| {
        for step in &block.steps {
            match step {
                Step::Do(instr) if is_removable(instr) => {
                    instr.results.iter().for_each(|&result| inputs[result] = vars(&instr.args))
                }
                Step::Join(target, _) => params[target.label] = target.params.clone(),
                _ => needed.extend(vars(step.operands())),
            }
        }
        let label = match &block.exit {
            Exit::Jump(label, _) => *label,
            Exit::Loop(loop_) => {
                params[loop_.target.label] = loop_.target.params.clone();
                loop_.target.label
            }
            exit => return needed.extend(vars(exit.operands())),
        };
        for (&param, arg) in params[label].iter().zip(block.exit.operands()) {
            inputs[param].extend(arg.var());
        }
    });

    let mut is_needed = Arena::filled(false, function.vars.len());
    while let Some(var) = needed.pop() {
        if !std::mem::replace(&mut is_needed[var], true) {
            needed.extend(&inputs[var]);
        }
    }

    // Tells, for each of a label's parameters in turn, whether it stays.
    let staying = |label: Label| params[label].iter().map(|&param| is_needed[param]);
    function.body.for_each_block_mut(&mut |block| {
        block.steps.retain_mut(|step| match step {
            Step::Do(instr) => !is_removable(instr) || instr.results.iter().any(|&result| is_needed[result]),
            Step::Join(target, _) => {
                target.params.retain(|param| is_needed[*param]);
                true
            }
            Step::When(..) => true,
        });
        match &mut block.exit {
            Exit::Jump(label, args) => *args = filter_by_mask(args, staying(*label)),
            Exit::Loop(loop_) => {
                loop_.first = filter_by_mask(&loop_.first, staying(loop_.target.label));
                loop_.ranges = filter_by_mask(&loop_.ranges, staying(loop_.target.label));
                loop_.target.params.retain(|param| is_needed[*param]);
            }
            _ => {}
        }
    });
}

fn filter_by_mask<T: Copy, C: FromIterator<T>>(items: &[T], stays: impl Iterator<Item = bool>) -> C {
    items.iter().zip(stays).filter(|&(_, stays)| stays).map(|(&item, _)| item).collect()
}
