//! Checks the inserted counts in debug builds: on every path, each reference is given up exactly once
//! and is not used afterwards. The sandbox would notice neither mistake.

use std::collections::BTreeMap;

use super::{consumes, hands_back};
use crate::arena::Arena;
use crate::ir::{Block, Exit, Func, Function, Label, Module, Op, Operand, Step, Var};

/// How many counts are held on each reference. Statics are all one, under `None`.
type Held = BTreeMap<Option<Var>, usize>;

pub fn verify(module: &Module, func: Func, is_borrowed: &Arena<Var, bool>) {
    let function = &module.functions[func];
    let mut verifier =
        Verifier { module, function, is_borrowed, held_at: Arena::filled(None, function.labels as usize) };
    let mut held = Held::new();
    verifier.define(&function.params, &mut held);
    verifier.block(&function.body, held);
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    is_borrowed: &'a Arena<Var, bool>,
    held_at: Arena<Label, Option<Held>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: &Block, mut held: Held) {
        for step in &block.steps {
            for var in step.operands().iter().filter_map(|operand| operand.var()) {
                let is_retain_of_a_read = matches!(step, Step::Do(instr) if instr.op == Op::Retain);
                assert!(
                    !self.is_counted(var) || is_retain_of_a_read || held.contains_key(&Some(var)),
                    "{var:?} is used after its release"
                );
            }
            match step {
                Step::Do(instr) => {
                    if instr.op == Op::Retain {
                        *held.entry(instr.args[0].var()).or_default() += 1;
                    }
                    let consumed = instr
                        .args
                        .iter()
                        .enumerate()
                        .filter(|&(index, _)| consumes(self.module, instr, index));
                    consumed.for_each(|(_, &arg)| self.give_up(arg, &mut held));
                    if let Some((reason, handler)) = instr.on_failure.as_deref() {
                        let mut failing = held.clone();
                        self.define(&[*reason], &mut failing);
                        for index in
                            (0..instr.args.len()).filter(|&index| hands_back(self.module, instr, index))
                        {
                            *failing.entry(instr.args[index].var()).or_default() += 1;
                        }
                        self.block(handler, failing);
                    }
                    if !instr.op.lends() {
                        self.define(&instr.results, &mut held);
                    }
                }
                Step::When(_, then) => self.block(then, held.clone()),
                Step::Join(target, body) => {
                    self.block(body, held);
                    let Some(arrived) = self.held_at[target.label].take() else { return };
                    held = arrived;
                    self.define(&target.params, &mut held);
                }
            }
        }
        block.exit.operands().iter().for_each(|&operand| self.give_up(operand, &mut held));
        if let Exit::Fail(_) = block.exit {
            self.function.handed_back().for_each(|param| self.give_up(Operand::Var(param), &mut held));
        }
        match &block.exit {
            Exit::Jump(label, _) => assert_eq!(
                *self.held_at[*label].get_or_insert(held.clone()),
                held,
                "paths meet holding different references"
            ),
            Exit::Return(_) | Exit::Fail(_) => assert_eq!(held, Held::new(), "references are leaked"),
            Exit::Unreachable => {}
            Exit::Loop(loop_) => {
                self.held_at[loop_.target.label] = Some(held.clone());
                self.define(&loop_.target.params, &mut held);
                self.block(&loop_.body, held);
            }
        }
    }

    fn is_counted(&self, var: Var) -> bool {
        self.function.vars[var].is_ref() && !self.is_borrowed[var]
    }

    fn define(&self, vars: &[Var], held: &mut Held) {
        held.extend(vars.iter().filter(|&&var| self.is_counted(var)).map(|&var| (Some(var), 1)));
    }

    fn give_up(&self, operand: Operand, held: &mut Held) {
        if operand.repr(&self.function.vars).is_ref() {
            let count = held
                .remove(&operand.var())
                .unwrap_or_else(|| panic!("{operand:?} is given up without being held"));
            held.extend((count > 1).then_some((operand.var(), count - 1)));
        }
    }
}
