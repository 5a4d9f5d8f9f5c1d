//! The state of checking one function, and its locals.

use std::rc::Rc;

use foldhash::HashMap;
use sabline_abi::{Code, Effects};

use super::annotation::resolve_type;
use super::flow::{Flow, OuterRead};
use super::loops::LoopExits;
use super::secret::SecretOrigin;
use crate::arena::Arena;
use crate::diagnostic::Diagnostic;
use crate::hir::{self, Body, Expr, ExprKind, FunctionId, Local, LocalId, Statement, StatementKind};
use crate::limits;
use crate::program::{Program, Signature};
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast;
use crate::types::{Ty, Type};

/// Checks a function's body, if it has one.
pub fn body(program: &mut Program, id: FunctionId, code: &ast::Code) -> Option<Body> {
    let signature = program.signatures[id].clone();
    let (context, effects) = match code.body {
        ast::Body::Absent | ast::Body::Unread(_) => return None,
        ast::Body::Block(_) => (Context::Function, signature.effects),
        ast::Body::Inferred(_) => (Context::Function, Effects::all()),
        ast::Body::Constant(_) => (Context::Constant, Effects::NONE),
    };
    let mut checker = Checker {
        frame: Frame { effects, can_fail: signature.can_fail, ..Frame::new(context, signature.result) },
        program,
        signature: signature.clone(),
        locals: Arena::default(),
        by_name_and_type: HashMap::default(),
        secret_origins: HashMap::default(),
        flow: Flow::default(),
        effects_used: Effects::NONE,
    };
    let params: Vec<_> =
        code.params.iter().zip(&signature.params).map(|((name, _), &(_, ty))| (*name, ty)).collect();
    // One constant may need the next one's type, to any depth.
    let checked =
        stacker::maybe_grow(limits::STACK_BYTES / 2, limits::STACK_BYTES, || checker.code(&params, code));
    let Checker { locals, effects_used, .. } = checker;

    match code.body {
        ast::Body::Inferred(_) => Rc::make_mut(&mut program.signatures[id]).effects = effects_used,
        ast::Body::Constant(_) => Rc::make_mut(&mut program.signatures[id]).result = checked.result,
        _ => {}
    }
    Some(Body { locals, code: checked })
}

pub(super) struct Checker<'a> {
    pub program: &'a mut Program,
    pub signature: Rc<Signature>,
    pub locals: Arena<LocalId, Local>,
    by_name_and_type: HashMap<(Symbol, Ty), LocalId>,
    pub secret_origins: HashMap<LocalId, SecretOrigin>,
    pub flow: Flow,
    pub frame: Frame,
    pub effects_used: Effects,
}

/// The innermost piece of code that has rules of its own.
pub(super) struct Frame {
    pub context: Context,
    pub result: Ty,
    pub effects: Effects,
    pub can_fail: bool,
    /// Inside the call of a `check`: whether a `try` has sent a failure to it.
    pub checked: Option<bool>,
    pub loops: Vec<LoopExits>,
    /// Inside the left side of an `else`: whether a call there can fail.
    pub fallback: Option<bool>,
    /// What each name declared here stood for outside.
    pub shadowed: Vec<(Symbol, Option<LocalId>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Function,
    Lambda,
    Constant,
    Contract,
    /// The right side of an `and` or `or` whose left side is secret.
    AfterSecret,
}

impl Frame {
    pub fn new(context: Context, result: Ty) -> Frame {
        let (loops, shadowed) = (Vec::new(), Vec::new());
        Frame {
            context,
            result,
            effects: Effects::NONE,
            can_fail: false,
            checked: None,
            loops,
            fallback: None,
            shadowed,
        }
    }
}

impl Checker<'_> {
    pub fn code(&mut self, params: &[(ast::Name, Ty)], code: &ast::Code) -> hir::Code {
        let params = self.parameters(params);
        let requires = self.contracts(&code.requires);
        let result = self.frame.result;
        let (result_local, ensures) = self.within(Context::Contract, Ty::BOOL, |checker| {
            let result_local = code.ensures.first().filter(|_| result != Ty::UNIT).map(|first| {
                let symbol = checker.program.symbols.intern("result");
                checker.bind(ast::Name { symbol, span: first.span }, result)
            });
            (result_local, checker.contracts(&code.ensures))
        });
        let (block, end) = match &code.body {
            ast::Body::Block(block) | ast::Body::Inferred(block) => (self.function_block(block), block.end),
            ast::Body::Constant(value) => {
                let value = self.value_of(value, Some(result).filter(|&ty| ty != Ty::UNIT), &|| {
                    "this constant".to_owned()
                });
                self.frame.result = value.ty;
                let span = value.span;
                (returning(value), span)
            }
            ast::Body::Absent | ast::Body::Unread(_) => (Vec::new(), self.signature.span),
        };
        hir::Code { params, result: self.frame.result, requires, ensures, result_local, block, end }
    }

    pub fn parameters(&mut self, params: &[(ast::Name, Ty)]) -> Vec<LocalId> {
        let declare = |&(name, ty): &(ast::Name, Ty)| {
            let local = self.declare(name, ty);
            self.note_secret(local, |checker| Some(checker.parameter_origin(name)));
            local
        };
        params.iter().map(declare).collect()
    }

    fn function_block(&mut self, block: &ast::Block) -> hir::Block {
        let checked = self.block(block);
        if !self.flow.is_unreachable && !matches!(self.frame.result, Ty::UNIT | Ty::ERROR) {
            let message = format!("this end can be reached without returning {}", self.a(self.frame.result));
            let warning = self.program.diagnostics.warning(Code::WrongReturn, block.end, message);
            warning.fix("add a `return`; the last expression is not returned by itself");
        }
        checked
    }

    pub fn contracts(&mut self, contracts: &[ast::Expr]) -> Vec<Expr> {
        let check = |contract| {
            let checked = self.within(Context::Contract, Ty::BOOL, |checker| checker.value(contract, None));
            if !fits(Ty::BOOL, self.program.types.without_secret(checked.ty)) {
                let message = format!("a contract is a Bool, but this is {}", self.a(checked.ty));
                self.error(Code::NonBoolContract, checked.span, message).fix("compare it with something");
            }
            checked
        };
        contracts.iter().map(check).collect()
    }

    /// Checks something under other rules. The names that it binds are gone afterwards.
    pub fn within<T>(&mut self, context: Context, result: Ty, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, Frame::new(context, result));
        let fork = self.flow.fork();
        let checked = check(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        self.flow.forget(fork, inner.shadowed);
        checked
    }

    /// Binds a parameter or a `let`.
    pub fn declare(&mut self, name: ast::Name, ty: Ty) -> LocalId {
        if self.is_user() && self.program.scopes.aliases.contains_key(&name.symbol) {
            let message = format!("`{}` is the name of an import", self.word(name));
            self.error(Code::AliasReused, name.span, message).fix("rename the variable or the import");
        }
        self.bind(name, ty)
    }

    pub fn bind(&mut self, name: ast::Name, ty: Ty) -> LocalId {
        let at = name.span.start;
        let fresh =
            Local { name: Some(name.symbol), ty, may_be_unset: false, first_mention: at, last_mention: at };
        let local =
            *self.by_name_and_type.entry((name.symbol, ty)).or_insert_with(|| self.locals.push(fresh));
        if self.frame.context != Context::Function {
            self.frame.shadowed.push((name.symbol, self.flow.latest(name.symbol)));
        }
        self.flow.assign(name.symbol, local);
        local
    }

    pub fn temporary(&mut self, ty: Ty, span: Span) -> LocalId {
        let at = span.start;
        self.locals.push(Local { name: None, ty, may_be_unset: false, first_mention: at, last_mention: at })
    }

    pub fn read_temporary(&self, local: LocalId, span: Span) -> Expr {
        Expr { kind: ExprKind::Local { local, may_be_unset: false }, ty: self.locals[local].ty, span }
    }

    pub fn read(&mut self, name: ast::Name) -> Option<Expr> {
        let binding = self.flow.lookup(name.symbol)?;
        let read = OuterRead { name: name.symbol, binding, span: name.span };
        if let Some(rival) = binding.rival {
            self.report_two_types(&read, rival);
            return Some(erroneous(name.span));
        }
        self.flow.note_read(read);
        let local = &mut self.locals[binding.local];
        local.may_be_unset |= binding.may_be_unset;
        local.last_mention = local.last_mention.max(name.span.start);
        let kind = ExprKind::Local { local: binding.local, may_be_unset: binding.may_be_unset };
        Some(Expr { kind, ty: local.ty, span: name.span })
    }

    pub fn report_two_types(&mut self, read: &OuterRead, rival: LocalId) {
        let types = [rival, read.binding.local].map(|local| self.locals[local].ty);
        if !types.contains(&Ty::ERROR) {
            let [first, second] = types.map(|ty| self.a(ty));
            let message = format!(
                "`{}` is {first} or {second} here, depending on the path taken",
                &self.program.symbols[read.name]
            );
            self.error(Code::TypeMismatch, read.span, message)
                .fix("variables last for the whole function: give the two values different names");
        }
    }

    pub fn resolve_type(&mut self, annotation: &ast::Type) -> Ty {
        resolve_type(self.program, annotation, &self.signature.variables, &self.signature.bounds)
    }

    /// Reports that `what` is of the wrong type, unless it is not.
    pub fn require(&mut self, expected: Ty, value: &Expr, code: Code, what: &dyn Fn() -> String) {
        if fits(expected, value.ty) {
            return;
        }
        let message = format!("{} must be {}, but this is {}", what(), self.a(expected), self.a(value.ty));
        let code = if self.differ_in_currency(expected, value.ty) { Code::MixedCurrencies } else { code };
        let fix = super::habits::conversion(self.program, expected, value);
        self.error(code, value.span, message).fix(fix);
    }

    pub fn differ_in_currency(&self, first: Ty, second: Ty) -> bool {
        match (&self.program.types[first], &self.program.types[second]) {
            (Type::Money(first), Type::Money(second)) => first != second,
            (&Type::List(first), &Type::List(second)) | (&Type::Map(_, first), &Type::Map(_, second)) => {
                self.differ_in_currency(first, second)
            }
            _ => false,
        }
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.program.diagnostics.error(code, span, message)
    }

    pub fn is_user(&self) -> bool {
        self.signature.origin == Origin::User
    }

    pub fn word(&self, name: ast::Name) -> &str {
        &self.program.symbols[name.symbol]
    }

    /// A type with its article.
    pub fn a(&self, ty: Ty) -> String {
        let name = self.program.type_name(ty);
        match name.chars().next() {
            _ if ty == Ty::UNIT => name,
            Some('A' | 'E' | 'I' | 'O') => format!("an {name}"),
            _ => format!("a {name}"),
        }
    }
}

pub(super) fn fits(expected: Ty, actual: Ty) -> bool {
    expected == actual || expected == Ty::ERROR || actual == Ty::ERROR
}

pub(super) fn erroneous(span: Span) -> Expr {
    Expr { kind: ExprKind::Zero, ty: Ty::ERROR, span }
}

pub(super) fn returning(value: Expr) -> hir::Block {
    vec![Statement { span: value.span, kind: StatementKind::Return(Some(value)) }]
}
