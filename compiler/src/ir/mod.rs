//! The typed IR: monomorphic, records spread into scalars, in SSA form with structured control.
//!
//! A [`Block`] runs its steps in order and then takes its exit. A step can leave early but never
//! rejoins, except by jumping to an enclosing [`Step::Join`]. So whatever a step defines or shows
//! to be true holds for the rest of its block, and the nesting maps straight onto WebAssembly's.
//!
//! Until the ownership pass has run, references are plain values that can be copied and dropped.

mod builder;
mod op;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use sabline_frontend::ids;
use smallvec::SmallVec;

pub use builder::Builder;
pub use op::{Op, Width};

use crate::arena::{Arena, Id};
use crate::hir::{FunctionId, Operator};
use crate::source::{Span, Symbol};
use crate::types::Ty;

ids! {
    Var;
    Label;
    Func;
    StaticId;
}

pub struct Module {
    pub functions: Arena<Func, Function>,
    /// The checked function that each comes from, or is written inside. The entry has none.
    pub sources: Arena<Func, Option<FunctionId>>,
    pub statics: Statics,
    pub destructors: HashMap<Ty, Destructor>,
    pub entry: Func,
    /// `allocate(size) -> address`.
    pub allocate: Func,
    /// The canonical ABI's `realloc`, if some import returns a string or a list.
    pub realloc: Option<Func>,
}

#[derive(Clone, Copy)]
pub struct Destructor {
    /// Frees a block whose count has reached zero.
    pub destroy: Func,
    /// Gives up one reference, for code that is better small than fast.
    pub release: Func,
}

#[derive(Clone, Default)]
pub struct Function {
    pub params: Vec<Var>,
    pub results: Vec<Repr>,
    pub can_fail: bool,
    pub vars: Arena<Var, Repr>,
    pub labels: u32,
    pub body: Block,
    pub attributes: Attributes,
    /// For each parameter, whether the function takes over the caller's reference.
    pub owns: Vec<bool>,
    /// For each parameter, whether a failure leaves that reference with the caller after all.
    pub hands_back: Vec<bool>,
}

impl Function {
    pub fn handed_back(&self) -> impl Iterator<Item = Var> {
        self.params.iter().zip(&self.hands_back).filter(|&(_, &is_back)| is_back).map(|(&param, _)| param)
    }
}

/// What the optimiser and the ownership pass know of a function besides its body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub inlining: Inlining,
    pub is_total: bool,
    pub is_cold: bool,
    /// Whether it may run many times: it is called from a loop, by itself or through a value.
    pub is_hot: bool,
    /// Called through a function value: it borrows that value and owns its other arguments.
    pub is_closure: bool,
    pub consumes: bool,
    /// Gives its first argument updated, and cannot fault.
    pub is_movable: bool,
    /// Whether that update may release a reference which the container held.
    pub lets_go: bool,
    /// Its result has the length and the keys of its first argument.
    pub keeps_shape: bool,
    /// For one that overwrites a reference: the function that lets go of the item to be overwritten.
    pub vacate: Option<Func>,
}

impl Attributes {
    /// Whether it is the copy that an update makes of a shared container.
    pub fn is_rare_copy(self) -> bool {
        self.is_cold && self.consumes
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    Always,
    #[default]
    WhenWorthwhile,
    Never,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    Int,
    Float,
    /// 32 bits: a Bool, a length or a function's place in the table.
    Word,
    Vector,
    /// The address of a counted block.
    Ref(Ty),
}

impl Repr {
    pub fn is_ref(self) -> bool {
        matches!(self, Repr::Ref(_))
    }

    pub fn bytes(self) -> u32 {
        match self {
            Repr::Word | Repr::Ref(_) => 4,
            Repr::Int | Repr::Float => 8,
            Repr::Vector => 16,
        }
    }

    pub fn zero(self) -> Operand {
        match self {
            Repr::Int | Repr::Vector => Operand::Int(0),
            Repr::Float => Operand::Float(0),
            Repr::Word => Operand::Word(0),
            Repr::Ref(_) => Operand::Static(Statics::EMPTY),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Var(Var),
    Int(i64),
    /// By its bits.
    Float(u64),
    Word(u32),
    Static(StaticId),
    /// A function's place in the table.
    Func(Func),
}

impl Operand {
    pub fn bool(value: bool) -> Operand {
        Operand::Word(value.into())
    }

    pub fn var(self) -> Option<Var> {
        if let Operand::Var(var) = self { Some(var) } else { None }
    }

    pub fn repr(self, vars: &Arena<Var, Repr>) -> Repr {
        match self {
            Operand::Var(var) => vars[var],
            Operand::Int(_) => Repr::Int,
            Operand::Float(_) => Repr::Float,
            Operand::Word(_) | Operand::Func(_) => Repr::Word,
            // The module holds a reference for ever, so its type never matters.
            Operand::Static(_) => Repr::Ref(Ty::UNIT),
        }
    }
}

pub type Operands = SmallVec<[Operand; 3]>;
pub type Vars = SmallVec<[Var; 2]>;

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

#[derive(Clone, Debug)]
pub enum Step {
    Do(Instr),
    /// Leaves through the block if the condition holds.
    When(Operand, Block),
    /// A jump to the label sets its parameters and carries on after this step.
    Join(Target, Block),
}

#[derive(Clone, Debug)]
pub struct Target {
    pub label: Label,
    pub params: Vars,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Jump(Label, Operands),
    Return(Operands),
    Fail(Operand),
    /// After a call that never returns.
    #[default]
    Unreachable,
    Loop(Box<Loop>),
}

/// A jump to its label starts the next iteration.
#[derive(Clone, Debug)]
pub struct Loop {
    pub target: Target,
    pub first: Operands,
    /// What is known of each parameter's value on every iteration.
    pub ranges: Vec<Range>,
    pub body: Block,
    /// For a run whose time ends here.
    pub site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const ANY: Range = Range { low: i64::MIN, high: i64::MAX };
}

#[derive(Clone, Debug)]
pub struct Instr {
    pub results: Vars,
    pub op: Op,
    pub args: Operands,
    /// For a call that can fail: the reason, and the block through which it then leaves.
    pub on_failure: Option<Box<(Var, Block)>>,
    pub site: Site,
}

impl Instr {
    pub fn new(op: Op, args: &[Operand], results: Vars) -> Instr {
        Instr { results, op, args: args.into(), on_failure: None, site: Site::default() }
    }
}

/// What a fault or a refusal here is reported as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// In the user's source; library code has none.
    pub span: Option<Span>,
    pub operation: Option<Operation>,
}

/// What the source was doing at a [`Site`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// A call of the builtin of this name.
    Builtin(Symbol),
    Operator(Operator),
}

/// A block that is part of the module's data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Static {
    /// All zeros, at address 0: at once the empty text, the empty list and the empty map.
    Empty,
    Text(Box<str>),
    /// These constants, after the reference count.
    Object(Box<[Operand]>),
    /// Zeroed bytes that the program may write, with a number to tell it from others.
    Slot(usize, u32),
}

pub struct Statics(IndexSet<Static, RandomState>);

impl Statics {
    pub const EMPTY: StaticId = StaticId(0);

    pub fn intern(&mut self, value: Static) -> Operand {
        Operand::Static(StaticId::new(self.0.insert_full(value).0))
    }

    pub fn text(&mut self, text: &str) -> Operand {
        if text.is_empty() { Operand::Static(Statics::EMPTY) } else { self.intern(Static::Text(text.into())) }
    }

    pub fn slot(&mut self, bytes: u32) -> Operand {
        self.intern(Static::Slot(self.0.len(), bytes))
    }
}

impl Default for Statics {
    fn default() -> Statics {
        Statics(IndexSet::from_iter([Static::Empty]))
    }
}

impl std::ops::Index<StaticId> for Statics {
    type Output = Static;

    fn index(&self, id: StaticId) -> &Static {
        &self.0[id.index()]
    }
}

impl Step {
    pub fn operands(&self) -> &[Operand] {
        match self {
            Step::Do(instr) => &instr.args,
            Step::When(condition, _) => std::slice::from_ref(condition),
            Step::Join(..) => &[],
        }
    }

    /// The variables that the rest of the block, or its failure block, can use.
    pub fn defined(&self) -> impl Iterator<Item = Var> {
        let (vars, reason): (&[Var], _) = match self {
            Step::Do(instr) => (&instr.results, instr.on_failure.as_ref().map(|failure| failure.0)),
            Step::When(..) => (&[], None),
            Step::Join(target, _) => (&target.params, None),
        };
        vars.iter().copied().chain(reason)
    }

    pub fn inner(&self) -> Option<&Block> {
        match self {
            Step::Do(instr) => instr.on_failure.as_ref().map(|failure| &failure.1),
            Step::When(_, block) | Step::Join(_, block) => Some(block),
        }
    }

    pub fn inner_mut(&mut self) -> Option<&mut Block> {
        match self {
            Step::Do(instr) => instr.on_failure.as_mut().map(|failure| &mut failure.1),
            Step::When(_, block) | Step::Join(_, block) => Some(block),
        }
    }
}

impl Exit {
    pub fn operands(&self) -> &[Operand] {
        match self {
            Exit::Jump(_, operands) | Exit::Return(operands) => operands,
            Exit::Fail(reason) => std::slice::from_ref(reason),
            Exit::Unreachable => &[],
            Exit::Loop(loop_) => &loop_.first,
        }
    }
}

impl Block {
    pub fn exiting(exit: Exit) -> Block {
        Block { steps: Vec::new(), exit }
    }

    /// Whether every path through it faults, so that it has nothing to clean up.
    pub fn ends_the_run(&self) -> bool {
        matches!(self.exit, Exit::Unreachable) && self.steps.iter().all(|step| step.inner().is_none())
    }

    /// Visits this block and every block inside it, each with whether a loop in here encloses it.
    pub fn for_each_block<'a>(&'a self, in_loop: bool, visit: &mut impl FnMut(&'a Block, bool)) {
        visit(self, in_loop);
        for inner in self.steps.iter().filter_map(Step::inner) {
            inner.for_each_block(in_loop, visit);
        }
        if let Exit::Loop(loop_) = &self.exit {
            loop_.body.for_each_block(true, visit);
        }
    }

    /// Visits every block, the inner ones first.
    pub fn for_each_block_mut(&mut self, visit: &mut impl FnMut(&mut Block)) {
        for inner in self.steps.iter_mut().filter_map(Step::inner_mut) {
            inner.for_each_block_mut(visit);
        }
        if let Exit::Loop(loop_) = &mut self.exit {
            loop_.body.for_each_block_mut(visit);
        }
        visit(self);
    }

    /// The instructions that are this block's own steps.
    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.steps.iter().filter_map(|step| if let Step::Do(instr) = step { Some(instr) } else { None })
    }

    pub fn for_each_instr<'a>(&'a self, mut visit: impl FnMut(&'a Instr)) {
        self.for_each_block(false, &mut |block, _| block.instrs().for_each(&mut visit));
    }

    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        self.for_each_block(false, &mut |block, _| {
            block
                .steps
                .iter()
                .flat_map(Step::operands)
                .chain(block.exit.operands())
                .copied()
                .for_each(&mut visit);
        });
    }

    /// How many steps it has, at every depth.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.for_each_block(false, &mut |block, _| size += block.steps.len());
        size
    }
}

impl Module {
    /// Whether a block is an exception: it ends the run, fails, or calls something marked cold.
    pub fn is_cold(&self, block: &Block) -> bool {
        block.ends_the_run()
            || matches!(block.exit, Exit::Fail(_))
            || block.steps.iter().any(|step| self.calls_cold(step))
    }

    /// Whether some steps, with no branch among them, and their exit are an exception.
    pub fn leads_only_to_cold(&self, steps: &[Step], exit: &Exit) -> bool {
        steps.iter().all(|step| step.inner().is_none())
            && (matches!(exit, Exit::Fail(_) | Exit::Unreachable)
                || steps.iter().any(|step| self.calls_cold(step)))
    }

    fn calls_cold(&self, step: &Step) -> bool {
        matches!(*step, Step::Do(Instr { op: Op::Call(callee), .. }) if self.functions[callee].attributes.is_cold)
    }
}
