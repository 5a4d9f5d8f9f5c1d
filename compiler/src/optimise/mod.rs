//! The optimiser: makes the IR smaller or faster without changing what it does, faults included.

mod dead_code;
mod facts;
mod fold;
mod inline;
mod monotonic;
mod range;
mod simplify;
mod sink;
mod thread;
mod uses;
mod vacate;

use crate::arena::Arena;
use crate::ir::{Func, Module, Op, Operand, Static};

pub fn optimise(module: &mut Module) {
    let order = callees_first(module);
    mark_hot(module, &order);
    let mut is_done = Arena::filled(false, module.functions.len());
    for func in order {
        // The second round uses the loop ranges, constants and function values that the first found.
        for round in [inline::Round::First, inline::Round::Last] {
            let Some(mut simplified) = simplify::simplify(module, func, &is_done, round) else { break };
            dead_code::remove(&mut simplified, &module.functions);
            if round == inline::Round::First {
                sink::sink_updates(&mut simplified, &module.functions);
                vacate::insert_vacates(&mut simplified, &module.functions);
                thread::thread_jumps(&mut simplified);
            }
            module.functions[func] = simplified;
        }
        is_done[func] = true;
    }
}

/// The least that the later passes need: they cannot handle a label's parameter that nothing reads.
pub fn remove_dead_code(module: &mut Module) {
    for func in module.functions.ids() {
        let mut function = std::mem::take(&mut module.functions[func]);
        dead_code::remove(&mut function, &module.functions);
        module.functions[func] = function;
    }
}

/// The functions that one mentions, each with whether that may run many times for one call.
fn mentioned(module: &Module, func: Func) -> Vec<(Func, bool)> {
    let mut found = Vec::new();
    let body = &module.functions[func].body;
    body.for_each_block(false, &mut |block, in_loop| {
        for instr in block.instrs() {
            if let Op::Call(callee) = instr.op {
                found.push((callee, in_loop));
                found.extend(module.functions[callee].attributes.vacate.map(|vacate| (vacate, in_loop)));
            }
        }
    });
    body.for_each_operand(|operand| {
        let first = match operand {
            Operand::Static(id) => {
                if let Static::Object(parts) = &module.statics[id] {
                    parts[0]
                } else {
                    operand
                }
            }
            _ => operand,
        };
        if let Operand::Func(code) = first {
            found.push((code, true));
        }
    });
    found
}

/// Every function, each after those that it mentions, as far as recursion allows.
fn callees_first(module: &Module) -> Vec<Func> {
    let mut is_seen = Arena::filled(false, module.functions.len());
    let mut order = Vec::with_capacity(module.functions.len());
    let mut path: Vec<(Func, bool)> = module.functions.ids().map(|func| (func, false)).collect();
    while let Some((func, is_finished)) = path.pop() {
        if is_finished {
            order.push(func);
        } else if !std::mem::replace(&mut is_seen[func], true) {
            path.push((func, true));
            path.extend(mentioned(module, func).into_iter().map(|(callee, _)| (callee, false)));
        }
    }
    order
}

fn mark_hot(module: &mut Module, callees_first: &[Func]) {
    let mut position = Arena::filled(0, module.functions.len());
    callees_first.iter().enumerate().for_each(|(index, &func)| position[func] = index);
    let mut unvisited: Vec<_> =
        module.destructors.values().flat_map(|found| [found.destroy, found.release]).collect();
    unvisited.extend(module.realloc.iter().chain([&module.allocate]));
    for &func in callees_first {
        let is_repeated = |&(callee, in_loop): &(Func, bool)| in_loop || position[callee] >= position[func];
        unvisited.extend(mentioned(module, func).into_iter().filter(is_repeated).map(|(callee, _)| callee));
    }
    while let Some(func) = unvisited.pop() {
        let attributes = &mut module.functions[func].attributes;
        if !attributes.is_cold && !std::mem::replace(&mut attributes.is_hot, true) {
            unvisited.extend(mentioned(module, func).into_iter().map(|(callee, _)| callee));
        }
    }
}
