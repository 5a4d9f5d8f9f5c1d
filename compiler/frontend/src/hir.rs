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
    pub callable: Callable,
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
    /// Whether this was a `for` for which [`For::has_fixed_trip_count`] holds.
    pub has_fixed_trip_count: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct For {
    pub variable: LocalId,
    pub variable_span: Span,
    pub sequence: Sequence,
    /// Whether the loop changes something that the range's end or the list depends on. That
    /// expression is then evaluated again for each iteration.
    pub reevaluates_operand: bool,
    pub body_sets_variable: bool,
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

impl For {
    /// Whether the number of iterations is fixed before the first.
    pub fn has_fixed_trip_count(&self) -> bool {
        match self.sequence {
            Sequence::Range(_) => !self.reevaluates_operand && !self.body_sets_variable,
            Sequence::Items(_) => !self.reevaluates_operand,
        }
    }
}

impl Sequence {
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
    /// The values in the order written, and the field that each is for.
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

impl Expr {
    /// The expressions evaluated as part of this one. A function value's body is not.
    pub fn operands(&self) -> &[Expr] {
        match &self.kind {
            ExprKind::List(parts)
            | ExprKind::Map(parts)
            | ExprKind::Record(parts, _)
            | ExprKind::Concat(parts)
            | ExprKind::Bind(_, parts) => parts,
            ExprKind::Field(operand, _) | ExprKind::Not(operand) | ExprKind::Negate(operand) => {
                std::slice::from_ref(operand)
            }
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
            StatementKind::If { arms, otherwise } => (arms, [Some(otherwise), None]),
            StatementKind::While(loop_) => (&[], [Some(&loop_.body), Some(&loop_.step)]),
            StatementKind::For(loop_) => (&[], [Some(&loop_.body), None]),
            StatementKind::Check { on_ok, on_fail, .. } => (&[], [Some(on_ok), Some(on_fail)]),
            _ => (&[], [None, None]),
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
