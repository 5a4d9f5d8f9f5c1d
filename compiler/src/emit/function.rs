//! Emits one function's control flow.

use wasm_encoder::{BlockType, BranchHint, InstructionSink, ValType};

use super::Index;
use super::locals::Locals;
use crate::arena::Arena;
use crate::ir::{
    Block, Exit, Func, Function, Instr, Label, Module, Op, Operand, Repr, Site, Step, Target, Var,
};

pub struct Emitted {
    pub bytes: Vec<u8>,
    /// Each site with the offset in `bytes` from which it holds.
    pub sites: Vec<(usize, Site)>,
    pub hints: Vec<BranchHint>,
    locals: usize,
}

impl Emitted {
    /// The limit of WebAssembly's, or of the host's, that the function passes.
    pub fn broken_limit(&self) -> Option<String> {
        const LOCALS: usize = 49_000;
        let bytes = sabline_abi::LARGEST_FUNCTION_BYTES;
        (self.locals > LOCALS)
            .then(|| format!("{LOCALS} live values"))
            .or_else(|| (self.bytes.len() > bytes).then(|| format!("{} MiB", bytes >> 20)))
    }
}

pub fn emit(module: &Module, func: Func, index: &mut Index) -> Emitted {
    let function = &module.functions[func];
    let mut emitter = Emitter {
        module,
        function,
        index,
        locals: Locals::new(function),
        code: Vec::new(),
        on_stack: None,
        labels: Arena::filled((0, &[][..]), function.labels as usize),
        is_cold: Arena::filled(false, function.labels as usize),
        depth: 0,
        sites: vec![(0, Site::default())],
        hints: Vec::new(),
    };
    emitter.block(&function.body, None);
    emitter.sink().end();

    let declared = emitter.locals.declared();
    let mut bytes = wasm_encoder::Function::new_with_locals_types(declared.iter().copied()).into_raw_body();
    let start = bytes.len();
    bytes.extend(&emitter.code);
    // The first site covers the prologue too, where a stack overflow is noticed.
    let sites = emitter
        .sites
        .iter()
        .enumerate()
        .map(|(nth, &(at, site))| (if nth == 0 { 0 } else { start + at }, site))
        .collect();
    let hints = emitter
        .hints
        .iter()
        .map(|&at| BranchHint { branch_func_offset: (start + at) as u32, branch_hint_value: 0 })
        .collect();
    Emitted { bytes, sites, hints, locals: declared.len() }
}

pub(super) struct Emitter<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub index: &'a mut Index,
    pub locals: Locals<'a>,
    code: Vec<u8>,
    /// The last result, which is not yet in its local because the next thing pushed may be it.
    on_stack: Option<Var>,
    /// Each label's depth of nesting, and its parameters.
    labels: Arena<Label, (u32, &'a [Var])>,
    /// Whether what follows each label is an exception.
    is_cold: Arena<Label, bool>,
    depth: u32,
    sites: Vec<(usize, Site)>,
    /// The branches that are unlikely to be taken.
    hints: Vec<usize>,
}

impl<'a> Emitter<'a> {
    pub fn sink(&mut self) -> InstructionSink<'_> {
        if let Some(var) = self.on_stack.take() {
            InstructionSink::new(&mut self.code).local_set(self.locals.of(var));
        }
        InstructionSink::new(&mut self.code)
    }

    /// Pushes an operand that the instruction may push again.
    pub fn push(&mut self, operand: Operand) -> InstructionSink<'_> {
        let word = self.index.constant(self.module, operand);
        match operand {
            Operand::Var(var) => {
                let local = self.locals.of(var);
                match self.on_stack.take_if(|last| *last == var) {
                    Some(_) => self.sink().local_tee(local),
                    None => self.sink().local_get(local),
                };
            }
            Operand::Int(value) => _ = self.sink().i64_const(value),
            Operand::Float(bits) => _ = self.sink().f64_const(f64::from_bits(bits).into()),
            _ => _ = self.sink().i32_const(word.unwrap_or_default().cast_signed()),
        }
        self.sink()
    }

    /// Pushes operands that the instruction pushes only this once.
    pub fn push_once(&mut self, operands: &[Operand]) -> InstructionSink<'_> {
        for &operand in operands {
            let locals = &self.locals;
            if self
                .on_stack
                .take_if(|last| Operand::Var(*last) == operand && locals.uses_left(*last) == 1)
                .is_none()
            {
                self.push(operand);
            }
        }
        self.sink()
    }

    pub fn repr(&self, operand: Operand) -> Repr {
        operand.repr(&self.function.vars)
    }

    /// Marks the branch that is written next.
    pub fn unlikely(&mut self) -> InstructionSink<'_> {
        self.sink();
        self.hints.push(self.code.len());
        self.sink()
    }

    /// `next` is the label whose `end` directly follows the block.
    fn block(&mut self, block: &'a Block, next: Option<Label>) {
        for (index, step) in block.steps.iter().enumerate() {
            match step {
                Step::Do(instr) => self.instr(instr),
                Step::When(condition, then) => {
                    self.push_once(&[*condition]);
                    self.locals.used(&[*condition]);
                    match then.exit {
                        Exit::Jump(label, ref args) if args.is_empty() && then.steps.is_empty() => {
                            let distance = self.depth - self.labels[label].0;
                            if self.is_cold[label] { self.unlikely() } else { self.sink() }.br_if(distance);
                        }
                        Exit::Jump(label, _) if self.is_cold[label] => {
                            self.if_then(true, |this| this.block(then, None))
                        }
                        _ => self.if_then(self.module.is_cold(then), |this| this.block(then, None)),
                    }
                }
                Step::Join(target, body) => {
                    self.sink().block(BlockType::Empty);
                    self.enter(target);
                    self.is_cold[target.label] =
                        self.module.leads_only_to_cold(&block.steps[index + 1..], &block.exit);
                    self.block(body, Some(target.label));
                    self.end();
                }
            }
        }
        self.exit(&block.exit, next);
    }

    /// Code that runs if the word on the stack is not zero.
    fn if_then(&mut self, is_unlikely: bool, write: impl FnOnce(&mut Self)) {
        if is_unlikely { self.unlikely() } else { self.sink() }.if_(BlockType::Empty);
        self.depth += 1;
        write(self);
        self.end();
    }

    fn enter(&mut self, target: &'a Target) {
        self.depth += 1;
        self.labels[target.label] = (self.depth, &target.params);
        target.params.iter().for_each(|&param| _ = self.locals.define(param));
    }

    fn end(&mut self) {
        self.sink().end();
        self.depth -= 1;
    }

    /// Through the stack, so that parameters can swap.
    fn set_parameters(&mut self, params: &[Var], args: &[Operand]) {
        let moves = || params.iter().zip(args).filter(|&(&param, &arg)| arg != Operand::Var(param));
        for (_, &arg) in moves() {
            self.push_once(&[arg]);
        }
        for (&param, _) in moves().rev() {
            let local = self.locals.of(param);
            self.sink().local_set(local);
        }
    }

    fn exit(&mut self, exit: &'a Exit, next: Option<Label>) {
        match exit {
            Exit::Jump(label, args) => {
                let (depth, params) = self.labels[*label];
                self.set_parameters(params, args);
                if next != Some(*label) {
                    let distance = self.depth - depth;
                    self.sink().br(distance);
                }
            }
            Exit::Return(values) => {
                self.push_once(values);
                if self.function.can_fail {
                    self.sink().i32_const(0);
                }
                self.sink().return_();
            }
            Exit::Fail(reason) => {
                self.function.results.iter().for_each(|repr| _ = self.push(repr.zero()));
                self.push_once(&[*reason]).i32_const(1).i32_add().return_();
            }
            Exit::Unreachable => _ = self.sink().unreachable(),
            Exit::Loop(loop_) => {
                self.enter(&loop_.target);
                self.set_parameters(&loop_.target.params, &loop_.first);
                self.locals.used(&loop_.first);
                self.locals.enter_loop();
                self.note_site(loop_.site);
                self.sink().loop_(BlockType::Empty);
                self.block(&loop_.body, None);
                self.locals.leave_loop();
                self.end();
                self.sink().unreachable();
                return;
            }
        }
        self.locals.used(exit.operands());
    }

    fn note_site(&mut self, site: Site) {
        if self.sites.last().is_some_and(|&(_, last)| last != site) {
            self.sites.push((self.code.len(), site));
        }
    }

    fn instr(&mut self, instr: &'a Instr) {
        if instr.op.can_trap() || matches!(instr.op, Op::Release(_)) {
            self.note_site(instr.site);
        }
        self.operation(instr);
        self.locals.used(&instr.args);

        let status = instr.on_failure.is_some().then(|| self.locals.borrow(ValType::I32));
        status.inspect(|&status| _ = self.sink().local_set(status));
        instr.results.iter().rev().for_each(|&result| self.result(result));
        if let (Some(status), Some((reason, handler))) = (status, instr.on_failure.as_deref()) {
            self.sink().local_get(status);
            self.if_then(true, |this| {
                this.sink().local_get(status).i32_const(1).i32_sub();
                this.locals.give_back(status);
                this.result(*reason);
                this.block(handler, None);
            });
        }
    }

    /// Names the value that is on top of the stack.
    fn result(&mut self, var: Var) {
        if self.locals.uses_left(var) == 0 {
            self.sink().drop();
        } else {
            self.sink();
            self.locals.define(var);
            self.on_stack = Some(var);
        }
    }
}
