//! The checked program: names resolved, every expression typed, and sugar gone.

use sabline_abi::Import;

use crate::arena::{Arena, ids};
use crate::source::{Span, Symbol};
pub use crate::syntax::ast::Operator;
use crate::types::Ty;

ids! {
    FunctionId;
    LocalId;
}

/// A checked function. The function values inside it share its table of locals.
pub struct Body {
    pub locals: Arena<LocalId, Local>,
    pub code: Code,
}

/// A name at one type; `let` with another type makes another local.
pub struct Local {
    /// `None` for the compiler's own temporaries.
    pub name: Option<Symbol>,
    pub ty: Ty,
    /// Whether some read may come before any assignment, and so must check at run time.
    pub may_be_unset: bool,
    /// The source offsets between which it is mentioned.
    pub first_mention: u32,
    pub last_mention: u32,
}

#[derive(Clone)]
pub struct Code {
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

#[derive(Clone)]
pub struct Lambda {
    pub captures: Vec<LocalId>,
    pub code: Code,
}

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone)]
pub enum StatementKind {
    Set(LocalId, Expr),
    Discard(Expr),
    Return(Option<Expr>),
    Fail(Expr),
    Break,
    Continue,
    If { arms: Vec<(Expr, Block)>, otherwise: Block },
    Loop(Loop),
    Check { call: Expr, value: Option<LocalId>, on_ok: Block, reason: LocalId, on_fail: Block },
}

/// Every loop, `for` included.
#[derive(Clone)]
pub struct Loop {
    pub invariants: Vec<Expr>,
    pub condition: Expr,
    pub body: Block,
    /// Runs after the body and after `continue`.
    pub step: Block,
    /// For a `for` whose body cannot steer it, which therefore ends.
    pub is_counted: bool,
}

#[derive(Clone)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone)]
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
    Join(Vec<Expr>),
    Call(Call),
    /// The value of the second if a call in the first fails.
    Fallback(Box<[Expr; 2]>),
    Lambda(Box<Lambda>),
    /// Sets each temporary to the expression at its position, then is the last expression.
    Bind(Vec<LocalId>, Vec<Expr>),
    /// The second if the first is true, and otherwise the third.
    Choose(Box<[Expr; 3]>),
}

#[derive(Clone)]
pub struct Call {
    pub callee: Callee,
    pub args: Vec<Expr>,
    pub on_failure: OnFailure,
}

#[derive(Clone)]
pub enum Callee {
    /// With its type arguments.
    Function(FunctionId, Vec<Ty>),
    /// The function value that is the first argument.
    Value,
    Host(&'static Import),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Impossible,
    /// By `try`.
    PassedUp,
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
            | ExprKind::Join(parts)
            | ExprKind::Bind(_, parts) => parts,
            ExprKind::Field(operand, _) | ExprKind::Not(operand) | ExprKind::Negate(operand) => {
                std::slice::from_ref(operand)
            }
            ExprKind::Binary(_, pair) | ExprKind::Fallback(pair) => &pair[..],
            ExprKind::Choose(parts) => &parts[..],
            ExprKind::Call(call) => &call.args,
            _ => &[],
        }
    }

    pub fn any(&self, is_sought: &impl Fn(&Expr) -> bool) -> bool {
        is_sought(self) || self.operands().iter().any(|operand| operand.any(is_sought))
    }

    pub fn reads_any(&self, locals: &[LocalId]) -> bool {
        self.any(&|expr| match &expr.kind {
            ExprKind::Local { local, .. } => locals.contains(local),
            ExprKind::Lambda(lambda) => lambda.captures.iter().any(|local| locals.contains(local)),
            _ => false,
        })
    }
}

impl Code {
    /// Visits every expression, those inside function values and contracts too.
    pub fn for_each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        fn in_expr<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
            visit(expr);
            if let ExprKind::Lambda(lambda) = &expr.kind {
                lambda.code.for_each_expr(visit);
            }
            expr.operands().iter().for_each(|operand| in_expr(operand, visit));
        }
        self.requires.iter().chain(&self.ensures).for_each(|contract| in_expr(contract, visit));
        for_each_statement(&self.block, &mut |statement| {
            statement.exprs().for_each(|expr| in_expr(expr, visit))
        });
    }
}

impl Statement {
    /// The expressions directly inside it.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let (first, rest, arms): (_, &[Expr], &[(Expr, Block)]) = match &self.kind {
            StatementKind::Set(_, value)
            | StatementKind::Discard(value)
            | StatementKind::Fail(value)
            | StatementKind::Check { call: value, .. } => (Some(value), &[], &[]),
            StatementKind::Return(value) => (value.as_ref(), &[], &[]),
            StatementKind::Break | StatementKind::Continue => (None, &[], &[]),
            StatementKind::If { arms, .. } => (None, &[], arms),
            StatementKind::Loop(loop_) => (Some(&loop_.condition), &loop_.invariants, &[]),
        };
        first.into_iter().chain(rest).chain(arms.iter().map(|(condition, _)| condition))
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let (arms, others): (&[(Expr, Block)], _) = match &self.kind {
            StatementKind::If { arms, otherwise } => (arms, [Some(otherwise), None]),
            StatementKind::Loop(loop_) => (&[], [Some(&loop_.body), Some(&loop_.step)]),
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
        StatementKind::Check { value, reason, .. } => assigned.extend(value.iter().chain([reason])),
        _ => {}
    });
    assigned.sort_unstable();
    assigned.dedup();
    assigned
}
