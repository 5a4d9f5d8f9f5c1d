//! The syntax tree: what was written, with nothing resolved.
//!
//! Where the parser reported an error, the tree has an error node, and the checker says no more about it.

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::source::{FileId, Span, Symbol};

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// `name` or `module.name`.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub module: Option<Name>,
    pub name: Name,
}

impl Path {
    pub fn span(&self) -> Span {
        self.module.unwrap_or(self.name).span.to(self.name.span)
    }
}

#[derive(Debug, Default)]
pub struct File {
    pub id: FileId,
    pub imports: Vec<Import>,
    pub records: Vec<Record>,
    pub functions: Vec<Function>,
    /// Every `module` of a `module.name`, since naming a standard module imports it.
    pub named_modules: IndexSet<Symbol, RandomState>,
    pub unparsed: UnparsedNames,
}

/// What a broken declaration or a failed import may have defined. Uses of it are not reported as unknown.
#[derive(Debug, Default)]
pub struct UnparsedNames {
    pub names: HashSet<Symbol>,
    pub any_record: bool,
    pub any_name: bool,
}

impl UnparsedNames {
    /// An alias qualifies only functions and constants, so records can be lost even with one.
    pub fn add_failed_import(&mut self, alias: Option<Symbol>) {
        self.names.extend(alias);
        self.any_record = true;
        self.any_name |= alias.is_none();
    }

    pub fn merge(&mut self, other: UnparsedNames) {
        self.names.extend(other.names);
        self.any_record |= other.any_record;
        self.any_name |= other.any_name;
    }

    pub fn may_include(&self, name: Symbol) -> bool {
        self.any_name || self.names.contains(&name)
    }

    pub fn may_include_record(&self, path: &Path) -> bool {
        self.any_record || self.may_include(path.module.unwrap_or(path.name).symbol)
    }
}

#[derive(Debug)]
pub struct Import {
    pub path: String,
    pub alias: Option<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Record {
    pub name: Name,
    pub fields: Vec<(Name, Type)>,
    /// Whether it has a syntax error, so that fields may be missing.
    pub has_syntax_error: bool,
}

/// A function, or a top-level `let`, which is one with no parameters and a [`Body::Constant`].
#[derive(Debug)]
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub effects: Vec<Name>,
    /// Each with the bound that the library may give it.
    pub type_variables: Vec<(Name, Option<Name>)>,
    pub can_fail: bool,
    pub callable: Callable,
    /// From the first attribute or keyword to the end of the signature.
    pub head: Span,
    /// The last token of the parameters, or of the result type if there is one.
    pub before_clauses: Span,
    pub signature_errors: SignatureErrors,
}

/// How much of a signature is unreliable because of a syntax error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SignatureErrors {
    None,
    Parameters,
    /// The result, the effects and `or fail` too.
    Everything,
}

/// `@name` or `@name(parameter)`, in the library.
#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub parameter: Option<Name>,
}

/// What a named function and a function value have in common.
#[derive(Debug)]
pub struct Callable {
    pub params: Vec<(Name, Type)>,
    pub result: Option<Type>,
    pub requires: Vec<Expr>,
    pub ensures: Vec<Expr>,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    Block(Block),
    /// The statements of a one-liner, whose effects are whatever they need.
    InferredEffects(Block),
    Constant(Expr),
    /// In the prelude: an intrinsic, or a `@dispatch` function.
    Absent,
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Path),
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Money(Name),
    Secret(Box<Type>),
    Function(Vec<Type>, Option<Box<Type>>),
    Error,
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// The closing brace.
    pub end: Span,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Let {
        name: Name,
        annotation: Option<Type>,
        value: Expr,
    },
    /// `name += value` arrives as `name = name + value`.
    Assign {
        name: Name,
        value: Expr,
    },
    Return(Option<Expr>),
    Fail(Expr),
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Option<Block>,
    },
    Loop {
        head: LoopHead,
        invariants: Vec<Expr>,
        body: Block,
    },
    Check {
        call: Expr,
        value: Option<Name>,
        on_ok: Block,
        reason: Name,
        on_fail: Block,
    },
    /// Also `break` and `continue`, which are names like any other until they are resolved.
    Expr(Expr),
    /// With the variables that it seems to declare.
    Error(Vec<Name>),
}

#[derive(Debug)]
pub enum LoopHead {
    While(Expr),
    Range {
        name: Name,
        from: Expr,
        to: Expr,
    },
    Each {
        name: Name,
        items: Expr,
    },
    /// With the variables that it seems to declare.
    Error(Vec<Name>),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(String),
    Name(Name),
    List(Vec<Expr>),
    Map(Vec<(Expr, Expr)>),
    Record(Path, Vec<(Name, Expr)>),
    Field(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    Call(Path, Vec<Expr>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// With the span of the keyword.
    Try(Span, Box<Expr>),
    /// `attempt else fallback`.
    Fallback(Box<[Expr; 2]>),
    Lambda(Box<Callable>),
    Arrow(Vec<Name>, Box<Expr>),
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    pub fn spelling(self) -> &'static str {
        match self {
            Operator::Or => "or",
            Operator::And => "and",
            Operator::Equal => "==",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::LessEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterEqual => ">=",
            Operator::BitOr => "|",
            Operator::BitXor => "^",
            Operator::BitAnd => "&",
            Operator::ShiftLeft => "<<",
            Operator::ShiftRight => ">>",
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Remainder => "%",
        }
    }

    pub fn is_ordering(self) -> bool {
        matches!(self, Operator::Less | Operator::LessEqual | Operator::Greater | Operator::GreaterEqual)
    }
}
