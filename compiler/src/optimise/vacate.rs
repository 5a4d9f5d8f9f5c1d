//! Makes `m = put(m, k, push(get_or(m, k, none), x))` update the inner list in place.
//!
//! The map still holds the old list while `push` runs, so `push` would copy it. But that entry is
//! about to be overwritten, so the map can let go of it right after its last other use. `vacate`
//! does so only to a map that nothing else can see, which makes it safe to insert anywhere.

use smallvec::smallvec;

use crate::ir::{Func, Instr, Module, Op, Operand, Operands, Step};

/// How far back a container's last use is sought, which keeps long functions linear.
const WINDOW: usize = 200;

pub fn insert_vacates(module: &mut Module, func: Func) {
    let mut function = std::mem::take(&mut module.functions[func]);
    let vars = &mut function.vars;
    function.body.for_each_block_mut(&mut |block| {
        let mut insertions = Vec::new();
        for at in 0..block.steps.len() {
            let Step::Do(Instr { op: Op::Call(callee), args, .. }) = &block.steps[at] else { continue };
            let (Some(vacate), Some(&Operand::Var(container))) =
                (module.functions[*callee].attributes.vacate, args.first())
            else {
                continue;
            };
            // The container and its key, which is several scalars if it is a tuple or a record.
            let entry: Operands = args[..module.functions[vacate].params.len()].into();
            let is_needed = |step: &Step| {
                mentions(step, Operand::Var(container))
                    || step.defined().any(|var| entry.contains(&Operand::Var(var)))
            };
            let start = at.saturating_sub(WINDOW);
            let earliest =
                block.steps[start..at].iter().rposition(is_needed).map_or(start, |found| start + found + 1);

            // Only worth it if something in between makes the new item out of a reference.
            let may_update = |instr: &Instr| {
                let is_ref = |var| vars[var].is_ref();
                matches!(instr.op, Op::Call(_) | Op::CallValue)
                    && instr.results.iter().copied().any(is_ref)
                    && instr.args.iter().filter_map(|arg| arg.var()).any(is_ref)
            };
            if block.steps[earliest..at].iter().any(|step| has_instr(step, &may_update)) {
                let vacated = vars.push(vars[container]);
                if let Step::Do(overwrite) = &mut block.steps[at] {
                    overwrite.args[0] = Operand::Var(vacated);
                }
                insertions.push((earliest, Instr::new(Op::Call(vacate), &entry, smallvec![vacated])));
            }
        }
        insertions.sort_by_key(|&(at, _)| at);
        for (at, instr) in insertions.into_iter().rev() {
            block.steps.insert(at, Step::Do(instr));
        }
    });
    module.functions[func] = function;
}

fn mentions(step: &Step, sought: Operand) -> bool {
    let mut is_found = step.operands().contains(&sought);
    step.inner().inspect(|block| block.for_each_operand(|operand| is_found |= operand == sought));
    is_found
}

fn has_instr(step: &Step, predicate: &impl Fn(&Instr) -> bool) -> bool {
    let mut is_found = matches!(step, Step::Do(instr) if predicate(instr));
    step.inner().inspect(|block| block.for_each_instr(|instr| is_found |= predicate(instr)));
    is_found
}
