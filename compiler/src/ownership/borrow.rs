//! Decides which parameters are borrowed. One is owned only if the function stores, returns or updates it.

use super::{consumes, mark_enclosing_records};
use crate::arena::Arena;
use crate::ir::{Func, Module, Op};

pub fn infer(module: &mut Module) {
    let mut callers: Arena<Func, Vec<Func>> = Arena::filled(Vec::new(), module.functions.len());
    for func in module.functions.ids() {
        let function = &mut module.functions[func];
        let attributes = function.attributes;
        function.owns = (0..function.params.len())
            .map(|index| attributes.consumes || attributes.is_closure && index > 0)
            .collect();
        function.body.for_each_instr(|instr| {
            if let Op::Call(callee) = instr.op
                && callers[callee].last() != Some(&func)
            {
                callers[callee].push(func);
            }
        });
    }
    let mut unsettled: Vec<_> = module.functions.ids().collect();
    while let Some(func) = unsettled.pop() {
        let function = &module.functions[func];
        let may_change = function
            .params
            .iter()
            .zip(&function.owns)
            .any(|(&param, &owns)| !owns && function.vars[param].is_ref());
        if may_change && !function.attributes.is_closure {
            let owns = kept_parameters(module, func);
            if owns != function.owns {
                module.functions[func].owns = owns;
                unsettled.extend(&callers[func]);
            }
        }
    }
}

fn kept_parameters(module: &Module, func: Func) -> Vec<bool> {
    let function = &module.functions[func];
    let mut is_kept = Arena::filled(false, function.vars.len());
    function.body.for_each_block(false, &mut |block, _| {
        for instr in block.instrs() {
            let kept = instr.args.iter().enumerate().filter(|&(index, _)| consumes(module, instr, index));
            kept.filter_map(|(_, arg)| arg.var()).for_each(|var| is_kept[var] = true);
        }
        block.exit.operands().iter().filter_map(|arg| arg.var()).for_each(|var| is_kept[var] = true);
    });
    // A field can only be updated in place once the record that holds it has been given up.
    mark_enclosing_records(function, &mut is_kept);
    function
        .params
        .iter()
        .zip(&function.owns)
        .map(|(&param, &owns)| owns || is_kept[param] && function.vars[param].is_ref())
        .collect()
}
