//! Makes `m = put(m, k, push(get_or(m, k, none), x))` update the inner list in place.
//!
//! The map still holds the old list while `push` runs, so `push` would copy it. But that entry is
//! about to be overwritten, so the map can let go of it just before that runs. `vacate`
//! does so only to a map that nothing else can see, which makes it safe to insert anywhere.

use smallvec::smallvec;

use super::uses::{WINDOW, may_update, mentions};
use crate::arena::Arena;
use crate::ir::{Block, Func, Function, Instr, Op, Operand, Operands, Repr, Step, Var};

pub fn insert_vacates(function: &mut Function, functions: &Arena<Func, Function>) {
    function.body.for_each_block_mut(&mut |block| vacate_in(block, &mut function.vars, functions));
}

fn vacate_in(block: &mut Block, vars: &mut Arena<Var, Repr>, functions: &Arena<Func, Function>) {
    // The item of the last overwrite, and its vacated container. If that item is overwritten in turn, it is no
    // longer shared only from then on.
    let mut outer: Option<(Operands, Operand)> = None;
    let mut at = block.steps.len();
    while at > 0 {
        at -= 1;
        let Step::Do(Instr { op: Op::Call(callee), args, results, .. }) = &block.steps[at] else { continue };
        let Some(vacate) = functions[*callee].attributes.vacate else { continue };
        let Some(&Operand::Var(container)) = args.first() else { continue };
        // The container and its key, which is several scalars if it is a tuple or a record.
        let (entry, item) = args.split_at(functions[vacate].params.len());
        let (entry, item) = (Operands::from(entry), Operands::from(item));
        let after = outer.as_ref().filter(|(item, _)| item.contains(&Operand::Var(results[0])));
        let is_input = |var| entry.contains(&var) || after.is_some_and(|outer| outer.1 == var);
        let is_needed = |step: &Step| {
            mentions(step, entry[0]) && !reads_field(step, entry[0])
                || step.defined().map(Operand::Var).any(is_input)
        };
        let start = at.saturating_sub(WINDOW);
        let needed = block.steps[start..at].iter().rposition(is_needed).map(|found| start + found);
        if needed.is_some_and(|found| is_call_giving(&block.steps[found], vacate, container)) {
            continue;
        }
        let earliest = needed.map_or(start, |found| found + 1);
        // Only worth it if something makes the new item out of a reference. Until then a failure may need it whole.
        let update = block.steps[earliest..at].iter().position(|step| may_update(step, vars));
        let Some(update) = update.map(|found| earliest + found) else { continue };
        let vacated = vars.push(vars[container]);
        for step in &mut block.steps[update..=at] {
            if let Step::Do(instr) = step
                && instr.args.first() == Some(&entry[0])
            {
                instr.args[0] = Operand::Var(vacated);
            }
        }
        block.steps.insert(update, Step::Do(Instr::new(Op::Call(vacate), &entry, smallvec![vacated])));
        outer = Some((item, Operand::Var(vacated)));
        at += 1;
    }
}

fn reads_field(step: &Step, container: Operand) -> bool {
    matches!(step, Step::Do(Instr { op: Op::Field(_), args, .. }) if args[0] == container)
}

fn is_call_giving(step: &Step, callee: Func, result: Var) -> bool {
    matches!(step, Step::Do(instr) if instr.op == Op::Call(callee) && instr.results[0] == result)
}
