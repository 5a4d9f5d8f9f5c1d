//! Builds the body of an IR function one step at a time.

use smallvec::smallvec;

use super::{Block, Exit, Function, Instr, Label, Op, Operand, Repr, Site, Step, Target, Var, Vars};
use crate::arena::Arena;

#[derive(Default)]
pub struct Builder {
    pub vars: Arena<Var, Repr>,
    labels: u32,
    current: OpenBlock,
}

/// Once it has an exit, whatever is added to it is unreachable and is dropped.
#[derive(Default)]
pub struct OpenBlock {
    steps: Vec<Step>,
    exit: Option<Exit>,
}

impl Builder {
    pub fn fresh(&mut self, reprs: impl IntoIterator<Item = Repr>) -> Vars {
        reprs.into_iter().map(|repr| self.vars.push(repr)).collect()
    }

    pub fn target(&mut self, reprs: impl IntoIterator<Item = Repr>) -> Target {
        self.labels += 1;
        Target { label: Label(self.labels - 1), params: self.fresh(reprs) }
    }

    pub fn has_exited(&self) -> bool {
        self.current.exit.is_some()
    }

    pub fn step(&mut self, step: Step) {
        if !self.has_exited() {
            self.current.steps.push(step);
        }
    }

    pub fn exit(&mut self, exit: Exit) {
        self.current.exit.get_or_insert(exit);
    }

    pub fn compute(&mut self, op: Op, args: &[Operand], repr: Repr, site: Site) -> Operand {
        let result = self.vars.push(repr);
        self.step(Step::Do(Instr { site, ..Instr::new(op, args, smallvec![result]) }));
        Operand::Var(result)
    }

    pub fn perform(&mut self, op: Op, args: &[Operand]) {
        self.step(Step::Do(Instr::new(op, args, Vars::new())));
    }

    /// Starts an inner block, and gives the outer one for [`Builder::close`].
    pub fn open(&mut self) -> OpenBlock {
        std::mem::take(&mut self.current)
    }

    pub fn close(&mut self, outer: OpenBlock) -> Block {
        let OpenBlock { steps, exit } = std::mem::replace(&mut self.current, outer);
        Block { steps, exit: exit.unwrap_or_default() }
    }

    pub fn finish(mut self, params: Vec<Var>, results: Vec<Repr>, can_fail: bool) -> Function {
        let body = self.close(OpenBlock::default());
        Function {
            params,
            results,
            can_fail,
            vars: self.vars,
            labels: self.labels,
            body,
            ..Function::default()
        }
    }
}
