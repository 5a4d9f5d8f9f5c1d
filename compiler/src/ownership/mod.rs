//! Makes reference counts explicit, so that a value is released at its last use and one that is
//! not shared has a count of one.
//!
//! Three steps: decide which parameters are borrowed or handed back, find the reads that need no count of their
//! own because their container outlives them, and insert the retains and releases that are left.

mod borrow;
mod count;
mod hand_back;
mod verify;

use crate::arena::Arena;
use crate::ir::{Function, Instr, Module, Op, Operand, Var};

pub fn count_references(module: &mut Module) {
    borrow::infer(module);
    hand_back::infer(module);
    for func in module.functions.ids() {
        let (body, is_borrowed) = count::insert(module, func);
        module.functions[func].body = body;
        if cfg!(debug_assertions) {
            verify::verify(module, func, &is_borrowed);
        }
    }
}

/// Whether an argument that a call takes over is the caller's again if the call fails.
fn hands_back(module: &Module, instr: &Instr, index: usize) -> bool {
    matches!(instr.op, Op::Call(callee) if module.functions[callee].hands_back[index])
}

/// Whether an instruction takes over the reference that is its argument at `index`.
fn consumes(module: &Module, instr: &Instr, index: usize) -> bool {
    match instr.op {
        Op::Claim | Op::IntoRaw | Op::Construct | Op::Release(_) => true,
        Op::Place(_) => index == 2,
        Op::Call(callee) => module.functions[callee].owns[index],
        Op::CallValue => index > 1,
        _ => false,
    }
}

/// Marks each record out of which a marked reference is read, at any depth.
fn mark_enclosing_records(function: &Function, is_marked: &mut Arena<Var, bool>) {
    let mut fields = Vec::new();
    function.body.for_each_instr(|instr| {
        if let (Op::Field(_), &[Operand::Var(record)]) = (instr.op, &instr.args[..])
            && function.vars[instr.results[0]].is_ref()
        {
            fields.push((instr.results[0], record));
        }
    });
    // A field is defined after its record, so this goes from the inside out.
    fields.sort_unstable();
    for (field, record) in fields.into_iter().rev() {
        is_marked[record] |= is_marked[field];
    }
}
