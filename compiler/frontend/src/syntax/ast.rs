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
    /// The comments that follow an operand on its line and hold one word, as in `(a + b) // 2`, by the operand's end.
    pub short_comments: Vec<(Span, Span)>,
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

/// A `record` or an `enum`.
#[derive(Debug)]
pub struct Record {
    pub name: Name,
    pub type_params: Vec<Name>,
    pub fields: Vec<TypedName>,
    /// An enum has at least one.
    pub variants: Vec<(Name, Vec<TypedName>)>,
    /// After a syntax error, the text in which fields may have been skipped.
    pub broken_text: Option<Span>,
}

/// A parameter or a field.
#[derive(Debug)]
pub struct TypedName {
    pub name: Name,
    pub ty: Type,
    pub is_inout: bool,
    pub json_key: Option<String>,
    pub default: Option<Expr>,
}

impl TypedName {
    pub fn new(name: Name, ty: Type) -> TypedName {
        TypedName { name, ty, is_inout: false, json_key: None, default: None }
    }
}

/// A function, or a top-level `let`, which is one with no parameters and a [`Body::Constant`].
#[derive(Debug)]
pub struct Function {
    pub attributes: Vec<Attribute>,
    pub name: Name,
    pub effects: Vec<Name>,
    /// Each with its bound, if it has one.
    pub type_variables: Vec<(Name, Option<Name>)>,
    pub can_fail: bool,
    pub callable: Callable,
    /// From the first attribute or keyword to the end of the signature.
    pub head: Span,
    /// The last token of the parameters, or of the result type if there is one.
    pub before_clauses: Span,
    pub signature_errors: SignatureErrors,
}

impl Function {
    /// With no parameters, effects or attributes.
    pub fn bare(name: Name, result: Option<Type>, body: Body) -> Function {
        Function {
            attributes: Vec::new(),
            name,
            effects: Vec::new(),
            type_variables: Vec::new(),
            can_fail: false,
            callable: Callable {
                params: Vec::new(),
                result,
                requires: Vec::new(),
                ensures: Vec::new(),
                body,
            },
            head: name.span,
            before_clauses: name.span,
            signature_errors: SignatureErrors::None,
        }
    }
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
    pub params: Vec<TypedName>,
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
    /// With its type arguments.
    Named(Path, Vec<Type>),
    Tuple(Vec<Type>),
    Optional(Box<Type>),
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
        pattern: Pattern,
        annotation: Option<Type>,
        value: Expr,
    },
    /// `name += value` arrives as `name = name + value`.
    Assign {
        name: Name,
        value: Expr,
    },
    /// An assignment to anything but a name: a field, an item, or a tuple of places.
    Update {
        target: Expr,
        operator: Option<Operator>,
        value: Expr,
    },
    Match {
        subject: Expr,
        arms: Vec<Arm>,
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
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum PatternKind {
    /// A new name, `_` or `none`; or if it is capitalised, a variant or a constant.
    Name(Name),
    Literal(Expr),
    /// It also takes a list apart.
    Tuple(Vec<Pattern>),
    /// The first items, and after `..` the name of the rest, if it has one.
    List(Vec<Pattern>, Option<Option<Name>>),
    /// A variant, a record or a constant, by a path of one name or more. A field's pattern may name the field.
    Constructor(Vec<Name>, Option<Vec<(Option<Name>, Pattern)>>),
    Or(Vec<Pattern>),
}

impl Pattern {
    pub fn name(name: Name) -> Pattern {
        Pattern { kind: PatternKind::Name(name), span: name.span }
    }

    /// Every bare name in it.
    pub fn names(&self) -> Vec<Name> {
        match &self.kind {
            PatternKind::Name(name) => vec![*name],
            PatternKind::Literal(_) => Vec::new(),
            PatternKind::Tuple(parts) | PatternKind::Or(parts) => {
                parts.iter().flat_map(Pattern::names).collect()
            }
            PatternKind::List(items, rest) => {
                items.iter().flat_map(Pattern::names).chain(rest.flatten()).collect()
            }
            PatternKind::Constructor(_, fields) => {
                fields.iter().flatten().flat_map(|(_, field)| field.names()).collect()
            }
        }
    }
}

/// A part of an f-string.
#[derive(Debug)]
pub enum Piece {
    Text(String),
    /// With the pieces of its format spec.
    Value(Expr, Vec<Piece>),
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
        pattern: Pattern,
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
    Set(Vec<Expr>),
    Tuple(Vec<Expr>),
    Format(Vec<Piece>),
    Field(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    Slice(Box<Expr>, [Option<Box<Expr>>; 2]),
    /// Of a function, a record or a variant.
    Call(Name, Vec<Expr>),
    /// `a.f(x)`, where `a` is a value, a module or an enum.
    Method(Box<Expr>, Name, Vec<Expr>),
    /// A call of the function that a call or an index gives.
    Apply(Box<Expr>, Vec<Expr>),
    /// `name: value`, among a call's arguments.
    Named(Name, Box<Expr>),
    /// `inout place`, among a call's arguments.
    Inout(Box<Expr>),
    /// `subject?.rest`. The rest is a chain that starts with [`ExprKind::Present`].
    OptionalChain(Box<[Expr; 2]>),
    Present,
    /// `item in container`.
    In(Box<[Expr; 2]>),
    Complement(Box<Expr>),
    /// The condition of `if let` or `while let`.
    Let(Box<Pattern>, Box<Expr>),
    /// Statements that give a value or leave. An `if` or a `match` that gives a value is a block of one.
    Block(Block),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    /// With the span of the keyword.
    Try(Span, Box<Expr>),
    /// `attempt else fallback`.
    Fallback(Box<[Expr; 2]>),
    Lambda(Box<Callable>),
    Arrow(Vec<Pattern>, Box<Expr>),
    Error,
}

impl Expr {
    /// Its operator, unless it has none or stands in parentheses.
    pub fn bare_operator(&self) -> Option<Operator> {
        match &self.kind {
            ExprKind::Binary(operator, operands) if operands[0].span.start == self.span.start => {
                Some(*operator)
            }
            _ => None,
        }
    }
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

    pub fn is_bitwise(self) -> bool {
        use Operator::*;
        matches!(self, BitOr | BitXor | BitAnd | ShiftLeft | ShiftRight)
    }

    pub fn is_arithmetic(self) -> bool {
        use Operator::*;
        self.is_bitwise() || matches!(self, Add | Subtract | Multiply | Divide | Remainder)
    }

    pub fn is_ordering(self) -> bool {
        matches!(self, Operator::Less | Operator::LessEqual | Operator::Greater | Operator::GreaterEqual)
    }
}
