//! Inserts retains and releases, walking backwards with the set of references still to be used.

use smallvec::SmallVec;

use super::{consumes, hands_back};
use crate::arena::Arena;
use crate::ir::{
    Block, Exit, Func, Function, Instr, Label, Loop, Module, Op, Operand, Repr, Step, Target, Var, Vars,
};

/// The new body, and the variables that hold no count of their own.
pub fn insert(module: &Module, func: Func) -> (Block, Arena<Var, bool>) {
    let function = &module.functions[func];
    let mut counter = Counter {
        module,
        function,
        is_borrowed: Arena::filled(false, function.vars.len()),
        lenders: Arena::filled(Vars::new(), function.vars.len()),
        live_at: Arena::filled(Live::default(), function.labels as usize),
        handed_back: Live(function.handed_back().collect()),
        is_hot: function.attributes.is_hot || function.attributes.consumes,
    };
    for (&param, &owns) in function.params.iter().zip(&function.owns) {
        counter.is_borrowed[param] = !owns;
    }
    if counter.find_lenders() {
        // A trial walk strikes out each lender that dies while what it lent is still in use.
        counter.block(&function.body);
        for (var, lenders) in counter.lenders.iter() {
            counter.is_borrowed[var] |= !lenders.is_empty();
        }
    }
    let (mut body, live) = counter.block(&function.body);
    counter
        .release_on_entry(&mut body, function.params.iter().copied().filter(|&param| !live.contains(param)));
    (body, counter.is_borrowed)
}

/// A sorted set: few references are live at once.
#[derive(Clone, Default)]
struct Live(SmallVec<[Var; 8]>);

impl Live {
    fn contains(&self, var: Var) -> bool {
        self.0.binary_search(&var).is_ok()
    }

    /// Whether it was new.
    fn insert(&mut self, var: Var) -> bool {
        self.0.binary_search(&var).map_err(|at| self.0.insert(at, var)).is_err()
    }

    /// Whether it was there.
    fn remove(&mut self, var: Var) -> bool {
        self.0.binary_search(&var).map(|at| self.0.remove(at)).is_ok()
    }

    fn without(&self, other: &Live) -> Vars {
        self.0.iter().copied().filter(|&var| !other.contains(var)).collect()
    }
}

struct Counter<'a> {
    module: &'a Module,
    function: &'a Function,
    is_borrowed: Arena<Var, bool>,
    /// For a reference read out of a block: that block, the one that it was read out of, and so on.
    lenders: Arena<Var, Vars>,
    live_at: Arena<Label, Live>,
    /// The parameters that the caller still holds after a failure.
    handed_back: Live,
    is_hot: bool,
}

impl Counter<'_> {
    /// Whether any read depends on how long its lenders live.
    fn find_lenders(&mut self) -> bool {
        const FARTHEST: usize = 4;
        let mut reads = Vec::new();
        self.function.body.for_each_instr(|instr| {
            if instr.op.lends() && self.function.vars[instr.results[0]].is_ref() {
                reads.push((instr.results[0], instr.args[0]));
            }
        });
        reads.sort_unstable_by_key(|&(read, _)| read);
        let mut is_any_in_doubt = false;
        for (read, lender) in reads {
            match lender.var().filter(|&lender| self.is_counted(lender)) {
                Some(lender) => {
                    self.lenders[read] = [lender]
                        .into_iter()
                        .chain(self.lenders[lender].iter().copied())
                        .take(FARTHEST)
                        .collect();
                    is_any_in_doubt = true;
                }
                // A borrowed parameter, a static or a constant's slot outlives the whole call.
                None => self.is_borrowed[read] = true,
            }
        }
        is_any_in_doubt
    }

    fn is_counted(&self, var: Var) -> bool {
        self.function.vars[var].is_ref() && !self.is_borrowed[var]
    }

    /// The block with its counting, and what is live when it starts.
    fn block(&mut self, block: &Block) -> (Block, Live) {
        let (exit, mut live) = match &block.exit {
            Exit::Jump(label, _) => (block.exit.clone(), self.live_at[*label].clone()),
            Exit::Loop(loop_) => self.loop_(loop_),
            Exit::Fail(_) => (block.exit.clone(), self.handed_back.clone()),
            exit => (exit.clone(), Live::default()),
        };
        let mut reversed = Vec::with_capacity(block.steps.len());
        self.pass(block.exit.operands(), |_| true, &mut live, &mut reversed);

        for step in block.steps.iter().rev() {
            match step {
                Step::Do(instr) => self.instr(instr, &mut live, &mut reversed),
                Step::When(condition, then) => {
                    // Each side releases what only the other side needs.
                    let (then, leaving) = self.exit_branch(then, None, &live);
                    for var in leaving.without(&live) {
                        reversed.push(self.release(var));
                        live.insert(var);
                    }
                    reversed.push(Step::When(*condition, then));
                }
                Step::Join(target, body) => {
                    self.define(&target.params, &mut live, &mut reversed);
                    self.live_at[target.label] = live;
                    let (body, before) = self.block(body);
                    live = before;
                    reversed.push(Step::Join(target.clone(), body));
                }
            }
        }
        reversed.reverse();
        (Block { steps: reversed, exit }, live)
    }

    /// Whatever one iteration uses from outside, or leaves to the code after the loop, is live throughout.
    fn loop_(&mut self, loop_: &Loop) -> (Exit, Live) {
        let Target { label, params } = &loop_.target;
        let (mut used, mut defined) = (Vec::new(), params.to_vec());
        loop_.body.for_each_block(true, &mut |block, _| {
            defined.extend(block.steps.iter().flat_map(Step::defined));
            match &block.exit {
                Exit::Jump(label, _) => used.extend(&self.live_at[*label].0),
                Exit::Fail(_) => used.extend(&self.handed_back.0),
                Exit::Loop(inner) => defined.extend(&inner.target.params),
                _ => {}
            }
        });
        loop_.body.for_each_operand(|operand| used.extend(operand.var()));
        defined.sort_unstable();
        used.retain(|var| self.is_counted(*var) && defined.binary_search(var).is_err());
        used.sort_unstable();
        used.dedup();
        let live = Live(used.into());

        self.live_at[*label] = live.clone();
        let was_hot = std::mem::replace(&mut self.is_hot, true);
        let (mut body, at_start) = self.block(&loop_.body);
        // If no iteration can reach the next, what only its dead code mentions is unused too.
        let unused = params.iter().chain(&live.0).copied().filter(|&var| !at_start.contains(var));
        self.release_on_entry(&mut body, unused);
        self.is_hot = was_hot;
        let counted = Loop {
            target: loop_.target.clone(),
            first: loop_.first.clone(),
            ranges: Vec::new(),
            body,
            site: loop_.site,
        };
        (Exit::Loop(Box::new(counted)), live)
    }

    fn instr(&mut self, instr: &Instr, live: &mut Live, reversed: &mut Vec<Step>) {
        let module = self.module;
        let is_consumed = |index| consumes(module, instr, index);
        // What the instruction borrows must last until it is done.
        let borrowed = instr
            .args
            .iter()
            .enumerate()
            .filter(|&(index, _)| !is_consumed(index))
            .filter_map(|(_, arg)| arg.var());
        let borrowed: Vars = borrowed.filter(|&var| self.is_counted(var)).collect();
        let mut counted = instr.clone();

        self.define(&instr.results, live, reversed);
        let mut during = live.clone();
        borrowed.iter().for_each(|&var| _ = during.insert(var));
        if let Some((reason, handler)) = counted.on_failure.as_deref_mut() {
            // Of the references that come back, one that was moved in is as it was, and any other is one too many.
            let (mut failing, mut surplus) = (during.clone(), Vec::new());
            for (index, &arg) in
                instr.args.iter().enumerate().filter(|&(index, _)| hands_back(module, instr, index))
            {
                let is_sole = instr.args.iter().filter(|&&other| other == arg).count() == 1;
                if !arg.var().is_some_and(|var| is_sole && self.is_counted(var) && failing.insert(var)) {
                    let Op::Call(callee) = instr.op else { unreachable!("only a call hands anything back") };
                    let callee = &module.functions[callee];
                    surplus.push(self.release_of(arg, callee.vars[callee.params[index]]));
                }
            }
            let (block, leaving) = self.exit_branch(handler, Some(*reason), &failing);
            *handler = block;
            handler.steps.splice(0..0, surplus);
            leaving.without(&failing).into_iter().for_each(|var| _ = during.insert(var));
        }
        reversed.extend(during.without(live).into_iter().map(|var| self.release(var)));
        *live = during;
        if instr.op.lends() && self.is_counted(instr.results[0]) {
            reversed.push(retain(Operand::Var(instr.results[0])));
        }
        reversed.push(Step::Do(counted));
        self.pass(&instr.args, is_consumed, live, reversed);
    }

    /// Releases, right after they are made, those of the variables that nothing uses.
    fn define(&self, vars: &[Var], live: &mut Live, reversed: &mut Vec<Step>) {
        reversed.extend(
            vars.iter()
                .copied()
                .filter(|&var| !live.remove(var) && self.is_counted(var))
                .map(|var| self.release(var)),
        );
    }

    /// Hands operands over: the last use of a counted one moves it, and any other use retains it.
    fn pass(
        &mut self,
        operands: &[Operand],
        is_consumed: impl Fn(usize) -> bool,
        live: &mut Live,
        reversed: &mut Vec<Step>,
    ) {
        for var in operands.iter().filter_map(|operand| operand.var()) {
            if !self.is_borrowed[var] {
                self.lenders[var].retain(|lender| live.contains(*lender));
            }
        }
        for (index, &operand) in operands.iter().enumerate() {
            let is_moved = operand.var().is_some_and(|var| self.is_counted(var) && live.insert(var));
            if is_consumed(index) && !is_moved && operand.repr(&self.function.vars).is_ref() {
                reversed.push(retain(operand));
            }
        }
    }

    /// A block that leaves the path on which `staying` is live, and what is live when it starts.
    fn exit_branch(&mut self, block: &Block, reason: Option<Var>, staying: &Live) -> (Block, Live) {
        let was_hot = self.is_hot;
        self.is_hot &= !self.module.is_cold(block);
        let (mut block, mut leaving) = self.block(block);
        let unused_reason = reason.filter(|&reason| !leaving.remove(reason));
        self.release_on_entry(&mut block, unused_reason.into_iter().chain(staying.without(&leaving)));
        self.is_hot = was_hot;
        (block, leaving)
    }

    fn release(&self, var: Var) -> Step {
        self.release_of(Operand::Var(var), self.function.vars[var])
    }

    /// Code that repeats counts down by itself, and the rest calls a function that does.
    fn release_of(&self, reference: Operand, repr: Repr) -> Step {
        let Repr::Ref(ty) = repr else { unreachable!("only references are counted") };
        let destructor = self.module.destructors[&ty];
        let op = if self.is_hot { Op::Release(destructor.destroy) } else { Op::Call(destructor.release) };
        Step::Do(Instr::new(op, &[reference], Vars::new()))
    }

    fn release_on_entry(&self, block: &mut Block, vars: impl Iterator<Item = Var>) {
        if !block.ends_the_run() {
            block.steps.splice(0..0, vars.filter(|&var| self.is_counted(var)).map(|var| self.release(var)));
        }
    }
}

fn retain(operand: Operand) -> Step {
    Step::Do(Instr::new(Op::Retain, &[operand], Vars::new()))
}
