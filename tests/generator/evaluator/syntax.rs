//! The syntax tree. It leaves out types, which no running program needs.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Program {
    /// Each record's fields, in the order of its declaration.
    pub records: BTreeMap<String, Vec<String>>,
    pub constants: BTreeMap<String, Expression>,
    pub functions: BTreeMap<String, Function>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub params: Vec<String>,
    pub has_result: bool,
    pub requires: Vec<Expression>,
    pub ensures: Vec<Expression>,
    pub body: Block,
}

pub type Block = Vec<Statement>;

/// Every word in a piece of source, and so every name that it mentions.
pub type Words = BTreeSet<String>;

#[derive(Clone, Debug)]
pub enum Statement {
    /// Also a `let`, since a variable lasts for its whole function.
    Assign(String, Expression),
    If(Expression, Block, Block),
    While(Expression, LoopBody),
    ForRange {
        counter: String,
        start: Expression,
        end: Expression,
        body: LoopBody,
    },
    ForEach {
        item: String,
        items: Expression,
        body: LoopBody,
    },
    Check {
        call: Expression,
        value: Option<String>,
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
pub enum Expression {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(String),
    List(Vec<Expression>),
    Map(Vec<(Expression, Expression)>),
    Record(String, Vec<(String, Expression)>),
    Lambda(Box<Function>, Words),
    Name(String),
    Field(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Call(String, Vec<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    And(Box<Expression>, Box<Expression>),
    Or(Box<Expression>, Box<Expression>),
    /// Arithmetic or a comparison, by its symbol.
    Binary(&'static str, Box<Expression>, Box<Expression>),
    Try(Box<Expression>),
    Else(Box<Expression>, Box<Expression>),
}
