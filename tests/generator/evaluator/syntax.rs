//! The syntax tree.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Program {
    /// Records and enums.
    pub types: BTreeMap<String, Declaration>,
    pub constants: BTreeMap<String, Expression>,
    pub functions: BTreeMap<String, Function>,
    /// Every name that a `let` or a `for` sets. Any other name that has no value is a builtin's.
    pub variables: Words,
}

pub struct Declaration {
    pub type_variables: Vec<String>,
    pub shapes: Vec<Shape>,
}

/// A record, or one variant of an enum.
pub struct Shape {
    pub name: String,
    /// A variant's position in its enum.
    pub rank: Option<usize>,
    pub fields: Vec<Slot>,
}

/// A field or a parameter.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub name: String,
    pub ty: Type,
    pub json_key: String,
    pub default: Option<Expression>,
    pub is_inout: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Type {
    /// With its arguments: `Int`, `List of T`, a record, or a type variable.
    Named(String, Vec<Type>),
    Tuple(Vec<Type>),
    Optional(Box<Type>),
    /// It is not written, or is a function's, which changes no value.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub params: Vec<Slot>,
    pub result: Option<Type>,
    pub requires: Vec<Expression>,
    pub ensures: Vec<Expression>,
    pub body: Block,
}

pub type Block = Vec<Statement>;

/// Every word in a piece of source, and so every name that it mentions.
pub type Words = BTreeSet<String>;

#[derive(Clone, Debug)]
pub enum Statement {
    Let(Pattern, Expression),
    Assign(Expression, Expression),
    /// `+=` and the like, by the operator without its `=`.
    Compound(&'static str, Expression, Expression),
    While(Condition, LoopBody),
    ForRange {
        counter: Pattern,
        start: Expression,
        end: Expression,
        body: LoopBody,
    },
    ForEach {
        item: Pattern,
        items: Expression,
        body: LoopBody,
    },
    Check {
        call: Expression,
        value: Pattern,
        on_ok: Block,
        reason: String,
        on_fail: Block,
    },
    Return(Option<Expression>),
    Fail(Expression),
    Break,
    Continue,
    Expression(Expression),
}

#[derive(Clone, Debug)]
pub struct LoopBody {
    pub invariants: Vec<Expression>,
    pub block: Block,
}

#[derive(Clone, Debug)]
pub enum Condition {
    Holds(Expression),
    Let(Pattern, Expression),
}

#[derive(Clone, Debug)]
pub enum Expression {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(String),
    /// An f-string, or the spec of one of its holes.
    Template(Vec<Expression>),
    /// A value in an f-string, and its spec.
    Hole(Box<Expression>, Box<Expression>),
    List(Vec<Expression>),
    Set(Vec<Expression>),
    Tuple(Vec<Expression>),
    Map(Vec<(Expression, Expression)>),
    Lambda(Box<Function>, Words),
    Name(String),
    /// Also a tuple's part, by its number.
    Field(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Slice(Box<Expression>, [Option<Box<Expression>>; 2]),
    /// What is before a `?.`, and the rest of the chain, which reads that as [`UNWRAPPED`].
    IfPresent(Box<Expression>, Box<Expression>),
    /// Of a function, a record or a variant.
    Call(String, Vec<Argument>),
    /// A call of a function value that has no name.
    Apply(Box<Expression>, Vec<Expression>),
    /// `x.f(a)`, with `x` as the first argument.
    Method(String, Vec<Argument>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    And(Box<Expression>, Box<Expression>),
    Or(Box<Expression>, Box<Expression>),
    /// Any other operator, by its spelling.
    Binary(&'static str, Box<Expression>, Box<Expression>),
    Try(Box<Expression>),
    Else(Box<Expression>, Box<Expression>),
    If(Box<Condition>, Block, Block),
    Match(Box<Expression>, Vec<Arm>),
    Block(Block),
    /// An expression that stands where this type is written.
    Expected(Box<Expression>, Type),
}

/// A variable that no program can spell.
pub const UNWRAPPED: &str = "?";

#[derive(Clone, Debug)]
pub struct Argument<T = Expression> {
    pub name: Option<String>,
    pub value: T,
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expression>,
    pub body: Expression,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Anything,
    Name(String),
    Absent,
    Literal(Expression),
    Tuple(Vec<Pattern>),
    /// With the pattern after a `..`, if there is one.
    List(Vec<Pattern>, Option<Box<Pattern>>),
    /// A record, a variant or a constant.
    Capitalised(String, Vec<Argument<Pattern>>),
    Either(Box<Pattern>, Box<Pattern>),
}
