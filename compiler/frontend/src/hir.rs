//! The body of a checked function: a tree in which names are resolved and every expression has a type.

use sabline_abi::{IMPORTS, Import};
use serde::{Deserialize, Serialize};

use crate::arena::Arena;
use crate::ids;
use crate::source::{Span, Symbol};
pub use crate::syntax::ast::Operator;
use crate::types::Ty;

ids! {
    #[derive(Serialize, Deserialize)]
    FunctionId;
    #[derive(Serialize, Deserialize)]
    LocalId;
}

/// A checked function. The function values inside it share its table of locals.
#[derive(Clone, Serialize, Deserialize)]
pub struct Body {
    pub locals: Arena<LocalId, Local>,
    pub callable: Callable,
}

/// A name at one type; `let` with another type makes another local.
#[derive(Clone, Serialize, Deserialize)]
pub struct Local {
    /// `None` for the compiler's own temporaries.
    pub name: Option<Symbol>,
    pub ty: Ty,
    /// Whether some read may come before any assignment, and so must check at run time.
    pub may_be_unset: bool,
    /// Where it is first bound.
    pub span: Span,
    /// The source offset at which it is last read.
    pub last_read: u32,
}

impl Local {
    /// A local with no name, which holds a value that the compiler needs twice.
    pub fn temporary(ty: Ty, span: Span) -> Local {
        Local { name: None, ty, may_be_unset: false, span, last_read: span.start }
    }
}

/// What a named function and a function value have in common.
#[derive(Clone, Serialize, Deserialize)]
pub struct Callable {
    pub params: Vec<LocalId>,
    pub result: Ty,
    pub requires: Vec<Expr>,
    /// They see the parameters as they were on entry.
    pub ensures: Vec<Expr>,
    /// What `result` names in `ensures`.
    pub result_local: Option<LocalId>,
    pub block: Block,
    /// Where control leaves if no `return` is reached.
    pub end: Span,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lambda {
    pub captures: Vec<LocalId>,
    /// Only one that is written in a call of a library function can fail, or have effects.
    pub can_fail: bool,
    pub has_effects: bool,
    pub callable: Callable,
}

impl Lambda {
    pub fn is_impure(&self) -> bool {
        self.can_fail || self.has_effects
    }
}

pub type Block = Vec<Statement>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Statement {
    pub kind: StatementKind,
    /// For a loop, only its body: what its head binds lasts from one iteration to the next.
    pub span: Span,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum StatementKind {
    Set(LocalId, Expr),
    Discard(Expr),
    Return(Option<Expr>),
    Fail(Expr),
    Break,
    Continue,
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Block,
    },
    While(Box<While>),
    /// The `desugar` pass turns it into a `While`.
    For(Box<For>),
    Check {
        /// Runs before `call`, and its failures are caught too.
        setup: Block,
        /// Whether it catches what `try` and `fail` pass up. One that stands for an `else` does not.
        catches_try: bool,
        call: Expr,
        value: Option<LocalId>,
        on_ok: Block,
        reason: LocalId,
        on_fail: Block,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct While {
    pub condition: Expr,
    pub invariants: Vec<Expr>,
    pub body: Block,
    /// Runs after the body and after `continue`. Empty unless this was a `for`.
    pub step: Block,
    /// Whether this was a `for`, whose number of iterations is fixed before the first.
    pub has_fixed_trip_count: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct For {
    pub variable: LocalId,
    pub variable_span: Span,
    pub sequence: Sequence,
    /// For each of [`Program::lists_walked`], whether the body replaces items of it, so that it is read again for each
    /// iteration.
    ///
    /// [`Program::lists_walked`]: crate::program::Program::lists_walked
    pub rereads: Vec<bool>,
    /// Whether no iteration follows a change to a variable that the operand reads.
    pub is_operand_fixed: bool,
    pub invariants: Vec<Expr>,
    pub body: Block,
}

/// What a `for` goes through.
#[derive(Clone, Serialize, Deserialize)]
pub enum Sequence {
    /// From the first Int up to, and without, the second.
    Range([Expr; 2]),
    /// A list. `for key in map` goes through `keys(map)`.
    Items(Expr),
}

impl Sequence {
    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Sequence::Range(ends) => ends,
            Sequence::Items(list) => std::slice::from_mut(list),
        }
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Sequence::Range(ends) => ends,
            Sequence::Items(list) => std::slice::from_ref(list),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum ExprKind {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(Box<str>),
    /// The type's all-zero value, which stands for the type itself in a call of an intrinsic.
    Zero,
    Local {
        local: LocalId,
        may_be_unset: bool,
    },
    Function(FunctionId),
    List(Vec<Expr>),
    /// Keys and values, alternating.
    Map(Vec<Expr>),
    /// The values in the order written, and the field that each is for. Other variants' fields are left out.
    Record(Vec<Expr>, Vec<usize>),
    Field(Box<Expr>, usize),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// The parts rendered one after another: `+` with a Text, and `format`.
    Concat(Vec<Expr>),
    Call(Call),
    /// The value of the second if a call in the first fails.
    Fallback(Box<[Expr; 2]>),
    Lambda(Box<Lambda>),
    /// Sets each temporary to the expression at its position, then is the last expression.
    Bind(Vec<LocalId>, Vec<Expr>),
    /// The second if the first is true, and otherwise the third.
    Conditional(Box<[Expr; 3]>),
    /// Runs the statements, then is the expression. The checker moves them out, so later passes meet none.
    Block(Block, Box<Expr>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    pub args: Vec<Expr>,
    pub on_failure: OnFailure,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Callee {
    /// With its type arguments.
    Function(FunctionId, Vec<Ty>),
    /// The function value that is the first argument.
    Value,
    Host(HostImport),
}

/// One of [`IMPORTS`], by its position, so that it can be serialised.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct HostImport(usize);

impl HostImport {
    /// The import that the library calls as `host.symbol(…)`.
    pub fn find(symbol: &str) -> Option<HostImport> {
        IMPORTS.iter().position(|import| import.symbol == symbol).map(HostImport)
    }

    pub fn get(self) -> &'static Import {
        &IMPORTS[self.0]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OnFailure {
    Impossible,
    /// By `try`.
    Propagated,
    /// By the innermost `check` or `else`.
    Caught,
}

impl Call {
    /// The function value among the arguments that can fail or has effects.
    pub fn impure_argument(&self) -> Option<&Lambda> {
        self.args.iter().find_map(|arg| match &arg.kind {
            ExprKind::Lambda(lambda) if lambda.is_impure() => Some(&**lambda),
            _ => None,
        })
    }
}

impl Expr {
    pub fn int(value: i64, span: Span) -> Expr {
        Expr { kind: ExprKind::Int(value), ty: Ty::INT, span }
    }

    pub fn bool(value: bool, span: Span) -> Expr {
        Expr { kind: ExprKind::Bool(value), ty: Ty::BOOL, span }
    }

    pub fn zero(ty: Ty, span: Span) -> Expr {
        Expr { kind: ExprKind::Zero, ty, span }
    }

    /// A comparison, `and` or `or`.
    pub fn test(operator: Operator, left: Expr, right: Expr) -> Expr {
        Expr { span: left.span, kind: ExprKind::Binary(operator, Box::new([left, right])), ty: Ty::BOOL }
    }

    pub fn negation(test: Expr) -> Expr {
        Expr { span: test.span, kind: ExprKind::Not(Box::new(test)), ty: Ty::BOOL }
    }

    pub fn choose(test: Expr, then: Expr, otherwise: Expr, span: Span) -> Expr {
        Expr { ty: then.ty, kind: ExprKind::Conditional(Box::new([test, then, otherwise])), span }
    }

    pub fn after(statements: Block, value: Expr, span: Span) -> Expr {
        Expr { ty: value.ty, kind: ExprKind::Block(statements, Box::new(value)), span }
    }

    /// Says where the failure of a call goes.
    pub fn failing(mut self, on_failure: OnFailure) -> Expr {
        if let ExprKind::Call(call) = &mut self.kind {
            call.on_failure = on_failure;
        }
        self
    }

    /// The expressions evaluated as part of this one. A function value's body is not.
    pub fn operands(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::List(parts)
            | ExprKind::Map(parts)
            | ExprKind::Record(parts, _)
            | ExprKind::Concat(parts)
            | ExprKind::Bind(_, parts) => parts,
            ExprKind::Field(operand, _)
            | ExprKind::Not(operand)
            | ExprKind::Negate(operand)
            | ExprKind::Block(_, operand) => std::slice::from_ref(operand),
            ExprKind::Binary(_, pair) | ExprKind::Fallback(pair) => &pair[..],
            ExprKind::Conditional(parts) => &parts[..],
            ExprKind::Call(call) => &call.args,
            _ => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            ExprKind::List(parts)
            | ExprKind::Map(parts)
            | ExprKind::Record(parts, _)
            | ExprKind::Concat(parts)
            | ExprKind::Bind(_, parts) => parts,
            ExprKind::Field(operand, _) | ExprKind::Not(operand) | ExprKind::Negate(operand) => {
                std::slice::from_mut(operand)
            }
            ExprKind::Binary(_, pair) | ExprKind::Fallback(pair) => &mut pair[..],
            ExprKind::Conditional(parts) => &mut parts[..],
            ExprKind::Call(call) => &mut call.args,
            _ => &mut [],
        }
    }

    /// The function that it calls by name, and the arguments.
    pub fn as_call(&self) -> Option<(FunctionId, &[Expr])> {
        match &self.kind {
            ExprKind::Call(Call { callee: Callee::Function(id, _), args, .. }) => Some((*id, args)),
            _ => None,
        }
    }

    /// Whether it gives the same value wherever it is evaluated, so that it needs no temporary.
    pub fn is_movable(&self) -> bool {
        match &self.kind {
            ExprKind::Int(_) | ExprKind::Text(_) | ExprKind::Zero => true,
            // One that can fail or has effects is valid only inside the call that it is written in.
            ExprKind::Lambda(lambda) => lambda.captures.is_empty() || lambda.is_impure(),
            _ => false,
        }
    }

    pub fn as_local(&self) -> Option<LocalId> {
        if let ExprKind::Local { local, .. } = self.kind { Some(local) } else { None }
    }

    /// Whether this expression, or an operand at any depth, is sought.
    pub fn any(&self, predicate: &impl Fn(&Expr) -> bool) -> bool {
        predicate(self) || self.operands().iter().any(|operand| operand.any(predicate))
    }

    pub fn reads_any(&self, locals: &[LocalId]) -> bool {
        self.any(&|expr| match &expr.kind {
            ExprKind::Local { local, .. } => locals.contains(local),
            ExprKind::Lambda(lambda) => lambda.captures.iter().any(|local| locals.contains(local)),
            _ => false,
        })
    }
}

impl Callable {
    /// Visits every expression, those inside function values and contracts too.
    pub fn for_each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        fn in_expr<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
            visit(expr);
            if let ExprKind::Lambda(lambda) = &expr.kind {
                lambda.callable.for_each_expr(visit);
            }
            expr.operands().iter().for_each(|operand| in_expr(operand, visit));
        }
        self.requires.iter().chain(&self.ensures).for_each(|contract| in_expr(contract, visit));
        for_each_statement(&self.block, &mut |statement| {
            statement.exprs().for_each(|expr| in_expr(expr, visit))
        });
    }

    /// Visits every statement, those inside function values too.
    pub fn for_each_statement<'a>(&'a self, visit: &mut dyn FnMut(&'a Statement)) {
        for_each_statement(&self.block, visit);
        self.for_each_expr(&mut |expr| {
            if let ExprKind::Lambda(lambda) = &expr.kind {
                for_each_statement(&lambda.callable.block, visit);
            }
        });
    }
}

impl Statement {
    pub fn set(local: LocalId, value: Expr) -> Statement {
        Statement { span: value.span, kind: StatementKind::Set(local, value) }
    }

    pub fn discard(value: Expr) -> Statement {
        Statement { span: value.span, kind: StatementKind::Discard(value) }
    }

    pub fn if_(condition: Expr, then: Block, otherwise: Block, span: Span) -> Statement {
        Statement { kind: StatementKind::If { arms: vec![(condition, then)], otherwise }, span }
    }

    /// The blocks directly inside it.
    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match &mut self.kind {
            StatementKind::If { arms, otherwise } => {
                arms.iter_mut().map(|(_, block)| block).chain([otherwise]).collect()
            }
            StatementKind::While(loop_) => vec![&mut loop_.body, &mut loop_.step],
            StatementKind::For(loop_) => vec![&mut loop_.body],
            StatementKind::Check { setup, on_ok, on_fail, .. } => vec![setup, on_ok, on_fail],
            _ => Vec::new(),
        }
    }

    /// The expressions directly inside it.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let (head, invariants, arms): (&[Expr], &[Expr], &[(Expr, Block)]) = match &self.kind {
            StatementKind::Set(_, value)
            | StatementKind::Discard(value)
            | StatementKind::Fail(value)
            | StatementKind::Check { call: value, .. } => (std::slice::from_ref(value), &[], &[]),
            StatementKind::Return(value) => (value.as_slice(), &[], &[]),
            StatementKind::Break | StatementKind::Continue => (&[], &[], &[]),
            StatementKind::If { arms, .. } => (&[], &[], arms),
            StatementKind::While(loop_) => (std::slice::from_ref(&loop_.condition), &loop_.invariants, &[]),
            StatementKind::For(loop_) => (loop_.sequence.operands(), &loop_.invariants, &[]),
        };
        head.iter().chain(invariants).chain(arms.iter().map(|(condition, _)| condition))
    }

    /// Empty unless it is a loop.
    pub fn invariants(&self) -> &[Expr] {
        match &self.kind {
            StatementKind::While(loop_) => &loop_.invariants,
            StatementKind::For(loop_) => &loop_.invariants,
            _ => &[],
        }
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let (arms, others): (&[(Expr, Block)], _) = match &self.kind {
            StatementKind::If { arms, otherwise } => (arms, [Some(otherwise), None, None]),
            StatementKind::While(loop_) => (&[], [Some(&loop_.body), Some(&loop_.step), None]),
            StatementKind::For(loop_) => (&[], [Some(&loop_.body), None, None]),
            StatementKind::Check { setup, on_ok, on_fail, .. } => {
                (&[], [Some(setup).filter(|setup| !setup.is_empty()), Some(on_ok), Some(on_fail)])
            }
            _ => (&[], [None, None, None]),
        };
        arms.iter().map(|(_, block)| block).chain(others.into_iter().flatten())
    }
}

/// Visits statements at every depth, but not those of function values.
pub fn for_each_statement<'a>(statements: &'a [Statement], visit: &mut dyn FnMut(&'a Statement)) {
    for statement in statements {
        visit(statement);
        statement.blocks().for_each(|block| for_each_statement(block, visit));
    }
}

/// Every local that some statement among these may set, once each.
pub fn assigned_in(statements: &[Statement]) -> Vec<LocalId> {
    let mut assigned = Vec::new();
    for_each_statement(statements, &mut |statement| match &statement.kind {
        StatementKind::Set(local, _) => assigned.push(*local),
        StatementKind::For(loop_) => assigned.push(loop_.variable),
        StatementKind::Check { value, reason, .. } => assigned.extend(value.iter().chain([reason])),
        _ => {}
    });
    assigned.sort_unstable();
    assigned.dedup();
    assigned
}
