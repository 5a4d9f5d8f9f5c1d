//! Makes `m = put(m, k, push(get_or(m, k, none), x))` update the inner list in place.
//!
//! The map still holds the old list while `push` runs, so `push` would copy it. But that entry is
//! about to be overwritten, so the map can let go of it just before that runs. `vacate`
//! does so only to a map that nothing else can see, which makes it safe to insert anywhere.

use smallvec::smallvec;

use super::uses::{WINDOW, may_update, mentions};
use crate::arena::Arena;
use crate::ir::{Func, Function, Instr, Op, Operand, Operands, Step};

pub fn insert_vacates(function: &mut Function, functions: &Arena<Func, Function>) {
    let vars = &mut function.vars;
    function.body.for_each_block_mut(&mut |block| {
        // The item of the last overwrite, and its vacated container. If that item is overwritten in turn, it is no
        // longer shared only from then on.
        let mut outer: Option<(Operands, Operand)> = None;
        let mut at = block.steps.len();
        while at > 0 {
            at -= 1;
            let Step::Do(Instr { op: Op::Call(callee), args, results, .. }) = &block.steps[at] else { continue };
            let (Some(vacate), Some(&Operand::Var(container))) = (functions[*callee].attributes.vacate, args.first())
            else {
                continue;
            };
            // The container and its key, which is several scalars if it is a tuple or a record.
            let (entry, item) = args.split_at(functions[vacate].params.len());
            let (entry, item) = (Operands::from(entry), Operands::from(item));
            let after = outer.as_ref().filter(|(item, _)| item.contains(&Operand::Var(results[0])));
            let reads_header = |step: &Step| matches!(step, Step::Do(Instr { op: Op::Field(_), args, .. }) if args[0] == entry[0]);
            let is_needed = |step: &Step| {
                mentions(step, entry[0]) && !reads_header(step)
                    || step.defined().map(Operand::Var).any(|var| entry.contains(&var) || after.is_some_and(|outer| outer.1 == var))
            };
            let start = at.saturating_sub(WINDOW);
            let needed = block.steps[start..at].iter().rposition(is_needed).map(|found| start + found);
            let is_vacated = needed.is_some_and(|found| {
                matches!(&block.steps[found], Step::Do(instr) if instr.op == Op::Call(vacate) && instr.results[0] == container)
            });
            let earliest = needed.map_or(start, |found| found + 1);
            // Only worth it if something makes the new item out of a reference. Until then a failure may need it whole.
            let update = block.steps[earliest..at].iter().position(|step| may_update(step, vars));
            let Some(update) = update.filter(|_| !is_vacated).map(|found| earliest + found) else { continue };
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
    });
}
