//! Assigns WebAssembly locals to variables, and reuses each after its variable's last use, because
//! Cranelift's time and memory grow with the number of locals.

use wasm_encoder::ValType;

use super::value_type;
use crate::arena::Arena;
use crate::ir::{Function, Operand, Var};

pub struct Locals<'a> {
    function: &'a Function,
    types: Vec<ValType>,
    free: Vec<u32>,
    states: Arena<Var, State>,
    /// For each enclosing loop, the locals that its next iteration still needs.
    held_by_loops: Vec<Vec<u32>>,
}

#[derive(Clone, Copy, Default)]
struct State {
    local: u32,
    uses_left: u32,
    loop_depth: usize,
}

impl<'a> Locals<'a> {
    pub fn new(function: &'a Function) -> Locals<'a> {
        let mut states = Arena::filled(State::default(), function.vars.len());
        function
            .body
            .for_each_operand(|operand| operand.var().into_iter().for_each(|var| states[var].uses_left += 1));
        let mut locals =
            Locals { function, types: Vec::new(), free: Vec::new(), states, held_by_loops: Vec::new() };
        function.params.iter().for_each(|&param| _ = locals.define(param));
        locals
    }

    pub fn of(&self, var: Var) -> u32 {
        self.states[var].local
    }

    pub fn uses_left(&self, var: Var) -> u32 {
        self.states[var].uses_left
    }

    pub fn define(&mut self, var: Var) -> u32 {
        let local = self.borrow(value_type(self.function.vars[var]));
        self.states[var] = State { local, loop_depth: self.held_by_loops.len(), ..self.states[var] };
        local
    }

    /// A local for the emitter's own use, until [`Locals::give_back`].
    pub fn borrow(&mut self, ty: ValType) -> u32 {
        match self.free.iter().rposition(|&local| self.types[local as usize] == ty) {
            Some(at) => self.free.remove(at),
            None => {
                self.types.push(ty);
                self.types.len() as u32 - 1
            }
        }
    }

    pub fn give_back(&mut self, local: u32) {
        self.free.push(local);
    }

    pub fn used(&mut self, operands: &[Operand]) {
        for var in operands.iter().filter_map(|operand| operand.var()) {
            let state = &mut self.states[var];
            state.uses_left -= 1;
            if state.uses_left == 0 {
                self.held_by_loops.get_mut(state.loop_depth).unwrap_or(&mut self.free).push(state.local);
            }
        }
    }

    /// Those of a type that hold a value now.
    pub fn in_use(&self, ty: ValType) -> impl Iterator<Item = u32> {
        (0..self.types.len() as u32)
            .filter(move |local| self.types[*local as usize] == ty && !self.free.contains(local))
    }

    pub fn enter_loop(&mut self) {
        self.held_by_loops.push(Vec::new());
    }

    pub fn leave_loop(&mut self) {
        self.free.extend(self.held_by_loops.pop().unwrap_or_default());
    }

    /// The types of the locals that are not parameters.
    pub fn declared(&self) -> &[ValType] {
        &self.types[self.function.params.len()..]
    }
}
