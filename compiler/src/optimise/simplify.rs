//! Rewrites a function front to back, inlining calls, folding constants, sharing repeated
//! computations, and dropping the checks and branches that the known ranges decide.

use smallvec::smallvec;

use super::facts::Facts;
use super::fold::{Folded, Folder};
use super::inline::{self, CallSite, Round};
use super::monotonic::trends;
use super::range;
use crate::arena::{Arena, Id};
use crate::ir::{
    Block, Builder, Exit, Func, Function, Inlining, Instr, Label, Loop, Module, Op, Operand, Operands, Range,
    Repr, Site, Static, Step, Target, Var,
};
use crate::types::Ty;

/// `is_done` tells which functions are already optimised, and so may be inlined.
/// `None` if the round has nothing to gain.
pub fn simplify(module: &Module, func: Func, is_done: &Arena<Func, bool>, round: Round) -> Option<Function> {
    let source = &module.functions[func];
    if round == Round::Last && source.labels == 0 && !source.attributes.is_hot {
        return None;
    }
    let mut simplifier = Simplifier {
        module,
        func,
        is_done,
        round,
        builder: Builder::default(),
        facts: Facts::default(),
        arrivals: Arena::default(),
        is_hot: source.attributes.is_hot,
        is_cold: false,
        inlining: Vec::new(),
    };
    let params = simplifier.builder.fresh(source.params.iter().map(|&param| source.vars[param]));
    let args: Operands = params.iter().copied().map(Operand::Var).collect();
    simplifier.block(&mut Frame::new(source, &args), &source.body);
    let function = simplifier.builder.finish(params.to_vec(), source.results.clone(), source.can_fail);
    Some(Function { attributes: source.attributes, ..function })
}

struct Simplifier<'m> {
    module: &'m Module,
    func: Func,
    is_done: &'m Arena<Func, bool>,
    round: Round,
    builder: Builder,
    facts: Facts,
    arrivals: Arena<Label, IncomingValues>,
    is_hot: bool,
    is_cold: bool,
    /// The calls that are being inlined, outermost first.
    inlining: Vec<Func>,
}

/// What the jumps to a label have passed so far.
#[derive(Default)]
struct IncomingValues {
    count: usize,
    /// For each parameter: its range, and its value if that is always the same.
    params: Vec<(Range, Option<Operand>)>,
}

/// The function being read, and what its names stand for in the one being written.
struct Frame<'m> {
    source: &'m Function,
    vars: Arena<Var, Operand>,
    labels: Arena<Label, Label>,
    /// The rest is for a function that is being inlined.
    site: Site,
    on_return: Option<Label>,
    /// The label that a failure goes to, and its arguments. `None` stands for the reason.
    on_failure: Option<(Label, Vec<Option<Operand>>)>,
}

impl<'m> Frame<'m> {
    fn new(source: &'m Function, args: &[Operand]) -> Frame<'m> {
        let (vars, labels) = (
            Arena::filled(Operand::Int(0), source.vars.len()),
            Arena::filled(Label(0), source.labels as usize),
        );
        let mut frame =
            Frame { source, vars, labels, site: Site::default(), on_return: None, on_failure: None };
        frame.bind(&source.params, args);
        frame
    }

    fn bind(&mut self, vars: &[Var], values: &[Operand]) {
        vars.iter().zip(values).for_each(|(&var, &value)| self.vars[var] = value);
    }

    fn reprs(&self, vars: &[Var]) -> smallvec::SmallVec<[Repr; 4]> {
        vars.iter().map(|&var| self.source.vars[var]).collect()
    }
}

impl<'m> Simplifier<'m> {
    fn operand(&self, frame: &Frame, operand: Operand) -> Operand {
        self.refined(operand.var().map_or(operand, |var| frame.vars[var]))
    }

    fn operands(&self, frame: &Frame, operands: &[Operand]) -> Operands {
        operands.iter().map(|&operand| self.operand(frame, operand)).collect()
    }

    /// The constant that a variable is known to be, or else the operand itself.
    fn refined(&self, operand: Operand) -> Operand {
        match (operand.repr(&self.builder.vars), self.facts.range(operand).value()) {
            (Repr::Int, Some(value)) => Operand::Int(value),
            (Repr::Word, Some(value)) => Operand::Word(value as u32),
            _ => operand,
        }
    }

    fn block(&mut self, frame: &mut Frame<'m>, block: &'m Block) {
        for step in &block.steps {
            match step {
                Step::Do(instr) => self.instr(frame, instr),
                Step::When(condition, then) => self.when(frame, self.operand(frame, *condition), then),
                Step::Join(target, body) => {
                    let values = self.join(&frame.reprs(&target.params), |this, label| {
                        frame.labels[target.label] = label;
                        this.block(frame, body);
                    });
                    frame.bind(&target.params, &values);
                }
            }
            if self.builder.has_exited() {
                return;
            }
        }
        let args = self.operands(frame, block.exit.operands());
        match (&block.exit, frame.on_return, &frame.on_failure) {
            (Exit::Jump(label, _), ..) => self.jump(frame.labels[*label], args),
            (Exit::Return(_), Some(label), _) => self.jump(label, args),
            (Exit::Return(_), None, _) => self.builder.exit(Exit::Return(args)),
            (Exit::Fail(_), _, Some((label, passed))) => {
                self.jump(*label, passed.iter().map(|arg| arg.unwrap_or(args[0])).collect())
            }
            (Exit::Fail(_), _, None) => self.builder.exit(Exit::Fail(args[0])),
            (Exit::Unreachable, ..) => self.builder.exit(Exit::Unreachable),
            (Exit::Loop(loop_), ..) => self.loop_(frame, loop_, args),
        }
    }

    /// Writes an inner block, whose facts do not outlast it.
    fn inner(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let (mark, outer) = (self.facts.mark(), self.builder.open());
        write(self);
        self.facts.rewind(mark);
        self.builder.close(outer)
    }

    fn when(&mut self, frame: &mut Frame<'m>, condition: Operand, then: &'m Block) {
        if let Operand::Word(known) = condition {
            return if known != 0 {
                self.block(frame, then)
            };
        }
        let was_cold = self.is_cold;
        self.is_cold |= self.module.is_cold(then);
        let then = self.inner(|this| {
            this.facts.assume(condition, true);
            this.block(frame, then);
        });
        self.is_cold = was_cold;
        self.builder.step(Step::When(condition, then));
        self.facts.assume(condition, false);
    }

    fn target(&mut self, reprs: &[Repr]) -> Target {
        self.arrivals.push(IncomingValues::default());
        self.builder.target(reprs.iter().copied())
    }

    fn jump(&mut self, label: Label, args: Operands) {
        let arrivals = &mut self.arrivals[label];
        let passed = args.iter().map(|&arg| (self.facts.range(arg), Some(arg)));
        if arrivals.count == 0 {
            arrivals.params = passed.collect();
        } else {
            for ((range, same), (new_range, arg)) in arrivals.params.iter_mut().zip(passed) {
                (*range, *same) = (range.union(new_range), same.filter(|_| *same == arg));
            }
        }
        arrivals.count += 1;
        self.builder.exit(Exit::Jump(label, args));
    }

    /// Writes a body that jumps to a new label, and gives what the label's parameters then are.
    fn join(&mut self, reprs: &[Repr], write: impl FnOnce(&mut Self, Label)) -> Operands {
        let first_inner = self.builder.vars.len();
        let target = self.target(reprs);
        let (mark, outer) = (self.facts.mark(), self.builder.open());
        write(self, target.label);
        let mut body = self.builder.close(outer);
        let arrivals = std::mem::take(&mut self.arrivals[target.label]);

        let falls_through =
            arrivals.count == 1 && matches!(body.exit, Exit::Jump(label, _) if label == target.label);
        if falls_through || arrivals.count == 0 {
            body.steps.into_iter().for_each(|step| self.builder.step(step));
            let values = body.exit.operands().into();
            if !falls_through {
                self.builder.exit(body.exit);
            }
            return values;
        }
        self.facts.rewind(mark);
        if let Some(values) = self.select_instead(&target, &mut body) {
            return values;
        }
        let value = |(&param, (range, same)): (&Var, (Range, Option<Operand>))| {
            self.facts.define(param, range, None);
            same.filter(|same| same.var().is_none_or(|var| var.index() < first_inner))
                .unwrap_or(Operand::Var(param))
        };
        let values = target.params.iter().zip(arrivals.params).map(value).collect();
        // What comes before the first branch runs on every path, so outside the join the next round can share it.
        let unconditional = body.steps.iter().take_while(|step| step.inner().is_none()).count();
        body.steps.drain(..unconditional).for_each(|step| self.builder.step(step));
        self.builder.step(Step::Join(target, body));
        values
    }

    /// A branch that only chooses between a few scalars becomes a `select`, which cannot be mispredicted.
    fn select_instead(&mut self, target: &Target, body: &mut Block) -> Option<Operands> {
        const MAX_SPECULATED: usize = 3;
        let passed = |exit: &Exit| {
            matches!(exit, Exit::Jump(label, _) if *label == target.label)
                .then(|| Operands::from(exit.operands()))
        };
        let is_harmless =
            |step: &Step| matches!(step, Step::Do(instr) if instr.op.is_repeatable() && !instr.op.can_trap());
        let at =
            body.steps.iter().position(|step| !matches!(step, Step::Do(Instr { on_failure: None, .. })))?;
        let Step::When(condition, then) = &body.steps[at] else { return None };
        let speculated = then.steps.iter().chain(&body.steps[at + 1..]);
        let (condition, if_true, if_false) = (*condition, passed(&then.exit)?, passed(&body.exit)?);
        let are_scalars = target.params.iter().all(|&param| !self.builder.vars[param].is_ref());
        if !are_scalars
            || target.params.len() > 2
            || speculated.clone().count() > MAX_SPECULATED
            || !speculated.clone().all(is_harmless)
        {
            return None;
        }
        // What was worked out under the condition does not hold without it.
        for var in speculated.flat_map(Step::defined) {
            self.facts.define(var, Range::ANY, None);
        }
        for step in std::mem::take(&mut body.steps) {
            match step {
                Step::When(_, then) => then.steps.into_iter().for_each(|step| self.builder.step(step)),
                step => self.builder.step(step),
            }
        }
        let choices = target.params.iter().zip(if_true.into_iter().zip(if_false));
        Some(
            choices
                .map(|(&param, (a, b))| {
                    self.operation(Op::Select, smallvec![condition, a, b], self.builder.vars[param])
                })
                .collect(),
        )
    }

    fn loop_(&mut self, frame: &mut Frame<'m>, source: &'m Loop, first: Operands) {
        let target = self.target(&frame.reprs(&source.target.params));
        frame.labels[source.target.label] = target.label;
        for (index, trend) in trends(source).into_iter().enumerate() {
            let (param, start) = (target.params[index], self.facts.range(first[index]));
            let range = Range {
                low: if trend.falls { i64::MIN } else { start.low },
                high: if trend.rises { i64::MAX } else { start.high },
            };
            self.facts.define(param, range.intersection(source.ranges[index]), None);
            frame.vars[source.target.params[index]] =
                if trend.rises || trend.falls { Operand::Var(param) } else { first[index] };
        }
        let was_hot = std::mem::replace(&mut self.is_hot, true);
        let body = self.inner(|this| this.block(frame, &source.body));
        self.is_hot = was_hot;

        let mut ranges: Vec<_> = first.iter().map(|&arg| self.facts.range(arg)).collect();
        for (range, &(again, _)) in ranges.iter_mut().zip(&self.arrivals[target.label].params) {
            *range = range.union(again);
        }
        let site = Site { span: source.site.span.or(frame.site.span), operation: None };
        self.builder.exit(Exit::Loop(Box::new(Loop { target, first, ranges, body, site })));
    }

    fn instr(&mut self, frame: &mut Frame<'m>, instr: &'m Instr) {
        let (mut op, mut args) = (instr.op, self.operands(frame, &instr.args));
        let site = Site {
            span: instr.site.span.or(frame.site.span),
            operation: instr.site.operation.or(frame.site.operation),
        };
        let reprs = frame.reprs(&instr.results);
        while let Some(folded) = self.fold(op, &args) {
            match folded {
                Folded::Value(value) => return frame.bind(&instr.results, &[value]),
                Folded::Operation(simpler, operands) => (op, args) = (simpler, operands),
            }
        }
        let keeps_shape_of =
            matches!(op, Op::Call(callee) if self.module.functions[callee].attributes.keeps_shape)
                .then(|| args[0]);
        let values = match op {
            Op::Place(at) if self.is_still_there(at, &args) => Operands::new(),
            Op::Call(callee) if self.should_inline(callee, &args) => {
                self.inline(frame, instr, callee, &args, site)
            }
            _ => {
                let on_failure = instr.on_failure.as_deref().map(|(source_reason, handler)| {
                    let reason = self.builder.vars.push(Repr::Ref(Ty::TEXT));
                    frame.vars[*source_reason] = Operand::Var(reason);
                    Box::new((reason, self.inner(|this| this.block(frame, handler))))
                });
                self.write(Instr { results: smallvec![], op, args, on_failure, site }, &reprs)
            }
        };
        if let Some((source, &result)) = keeps_shape_of.zip(values.first()) {
            self.facts.note_same_shape(result, source);
        }
        frame.bind(&instr.results, &values);
    }

    /// Whether a scalar is being put back where it was taken from.
    fn is_still_there(&self, at: u32, args: &[Operand]) -> bool {
        !args[2].repr(&self.builder.vars).is_ref()
            && self.facts.definition(args[2]) == Some((Op::Take(at), &args[..2]))
    }

    fn fold(&self, op: Op, args: &[Operand]) -> Option<Folded> {
        Folder { facts: &self.facts, statics: &self.module.statics, vars: &self.builder.vars }.fold(op, args)
    }

    fn operation(&mut self, op: Op, args: Operands, repr: Repr) -> Operand {
        match self.fold(op, &args) {
            Some(Folded::Value(value)) => value,
            Some(Folded::Operation(op, args)) => self.operation(op, args, repr),
            None => self.write(Instr::new(op, &args, smallvec![]), &[repr])[0],
        }
    }

    /// Writes an instruction with fresh results, unless an earlier one has computed them.
    fn write(&mut self, mut instr: Instr, reprs: &[Repr]) -> Operands {
        let op = instr.op;
        let is_repeatable = match op {
            // Sharing a reference could turn an update in place into a copy.
            Op::Call(callee) => {
                self.module.functions[callee].attributes.is_total && !reprs.iter().any(|repr| repr.is_ref())
            }
            _ => op.is_repeatable(),
        };
        // One static block stands for the empty value of many types, whose fields differ.
        let has_same_reprs = |earlier: &&Operands| {
            earlier.iter().map(|value| value.repr(&self.builder.vars)).eq(reprs.iter().copied())
        };
        if is_repeatable && let Some(earlier) = self.facts.computed(op, &instr.args).filter(has_same_reprs) {
            return earlier.iter().map(|&value| self.refined(value)).collect();
        }
        instr.results = self.builder.fresh(reprs.iter().copied());
        let values: Operands = instr.results.iter().copied().map(Operand::Var).collect();
        if let [result] = instr.results[..] {
            let argument = |index| instr.args.get(index).map_or(Range::ANY, |&arg| self.facts.range(arg));
            let range = if op == Op::Select {
                argument(1).union(argument(2))
            } else {
                range::of(op, argument(0), argument(1))
            };
            let definition = (op.is_repeatable() || matches!(op, Op::Construct | Op::Take(_)))
                .then(|| (op, instr.args.clone()));
            self.facts.define(result, range, definition);
        }
        if is_repeatable {
            self.facts.remember(op, &instr.args, &values);
        }
        if !op.can_trap() {
            instr.site = Site::default();
        }
        self.builder.step(Step::Do(instr));
        values
    }

    fn should_inline(&self, callee: Func, args: &[Operand]) -> bool {
        const MAX_DEPTH: usize = 8;
        let is_recursive = callee == self.func;
        let is_ready = if is_recursive {
            self.round == Round::Last && self.inlining.is_empty()
        } else {
            // Inlining a recursive function inside itself would double its size at each level.
            self.is_done[callee] && !self.inlining.contains(&callee)
        };
        let is_known_function = |&arg: &Operand| {
            let contents = match (arg, self.facts.definition(arg)) {
                (_, Some((Op::Construct, contents))) => contents,
                (Operand::Static(id), _) => {
                    if let Static::Object(contents) = &self.module.statics[id] {
                        contents
                    } else {
                        &[][..]
                    }
                }
                _ => &[],
            };
            matches!(contents.first(), Some(Operand::Func(_)))
        };
        let site = CallSite {
            is_hot: self.is_hot,
            is_cold: self.is_cold,
            passes_known_function: args.iter().any(is_known_function),
            is_recursive,
            caller_size: self.builder.vars.len(),
        };
        // Updates stay whole until they have been put in order, in the function that they end up in.
        let is_too_early = self.round == Round::First
            || self.module.functions[self.func].attributes.inlining == Inlining::Always;
        is_ready
            && !(is_too_early && self.module.functions[callee].attributes.is_movable)
            && self.inlining.len() < MAX_DEPTH
            && inline::is_worthwhile(&self.module.functions[callee], &site)
    }

    fn inline(
        &mut self,
        caller: &Frame<'m>,
        call: &Instr,
        callee: Func,
        args: &[Operand],
        site: Site,
    ) -> Operands {
        let source = &self.module.functions[callee];
        // Until ownership adds to it, a failure block is a bare exit.
        let on_failure = match call.on_failure.as_deref() {
            Some((reason, Block { exit: Exit::Jump(label, args), .. })) => {
                let passed = args.iter().zip(self.operands(caller, args));
                Some((
                    caller.labels[*label],
                    passed.map(|(arg, value)| (arg.var() != Some(*reason)).then_some(value)).collect(),
                ))
            }
            _ => caller.on_failure.clone(),
        };
        self.inlining.push(callee);
        let values = self.join(&source.results, |this, done| {
            this.block(
                &mut Frame { site, on_return: Some(done), on_failure, ..Frame::new(source, args) },
                &source.body,
            );
        });
        self.inlining.pop();
        values
    }
}
