//! Checks one function's body. The other modules of `check` add methods to the [`Checker`] defined here.

use std::sync::Arc;

use foldhash::HashMap;
use sabline_abi::{Code, Effects};

use super::State;
use super::annotation::TypeResolver;
use super::flow::{Flow, OuterRead};
use super::loops::LoopExits;
use super::secret::SecretOrigin;
use crate::arena::Arena;
use crate::hir::{self, Body, Expr, ExprKind, FunctionId, Local, LocalId, Statement, StatementKind};
use crate::infer::Inference;
use crate::on_large_stack;
use crate::program::Program;
use crate::signature::Signature;
use crate::source::{Origin, Span, Symbol};
use crate::syntax::ast::{self, SignatureErrors};
use crate::types::Ty;

/// Adds a function's body to the program. It does nothing if that is already checked, or being checked.
pub(super) fn check_body(program: &mut Program, state: &mut State, id: FunctionId) {
    let Some(declaration) = state.unchecked.remove(&id) else { return };
    let signature = program.signatures[id].to_arc();
    let is_unreliable = declaration.signature_errors == SignatureErrors::Everything;
    let (context, effects) = match declaration.callable.body {
        ast::Body::Absent => return,
        ast::Body::Block(_) if !is_unreliable => (Context::Function, signature.effects),
        ast::Body::Block(_) | ast::Body::InferredEffects(_) => (Context::Function, Effects::all()),
        ast::Body::Constant(_) => (Context::Constant, Effects::NONE),
    };
    let can_fail = signature.can_fail || is_unreliable;
    let mut checker = Checker {
        frame: Frame { effects, can_fail, ..Frame::new(context, signature.result) },
        program,
        state,
        declaration: &declaration,
        signature: signature.clone(),
        locals: Arena::default(),
        by_name_and_type: HashMap::default(),
        secret_origins: HashMap::default(),
        try_spans: HashMap::default(),
        assignment_target: None,
        inference: Inference::default(),
        flow: Flow::default(),
        effects_used: Effects::NONE,
        signature_edits: SignatureEdits::default(),
    };
    let names = declaration.callable.params.iter().map(|&(name, _)| name);
    let params: Vec<_> = names.zip(signature.params.iter().map(|param| param.ty)).collect();
    // One constant may need the next one's type, to any depth.
    let callable = on_large_stack(|| checker.callable(&params, &declaration.callable));
    let Checker { locals, effects_used, .. } = checker;

    let written = || Signature::clone(&signature);
    match declaration.callable.body {
        ast::Body::InferredEffects(_) => {
            program.signatures[id] = Signature { effects: effects_used, ..written() }.into()
        }
        ast::Body::Constant(_) => {
            program.signatures[id] = Signature { result: callable.result, ..written() }.into()
        }
        ast::Body::Block(_) | ast::Body::Absent => {}
    }
    program.bodies[id] = Some(Body { locals, callable }.into());
}

pub(super) struct Checker<'a> {
    pub program: &'a mut Program,
    pub state: &'a mut State,
    pub declaration: &'a ast::Function,
    pub signature: Arc<Signature>,
    pub locals: Arena<LocalId, Local>,
    by_name_and_type: HashMap<(Symbol, Ty), LocalId>,
    pub secret_origins: HashMap<LocalId, SecretOrigin>,
    /// For the operand of each `try`, the span that includes the keyword.
    pub try_spans: HashMap<Span, Span>,
    /// The variable of the assignment that is being checked.
    pub assignment_target: Option<Span>,
    pub inference: Inference,
    pub flow: Flow,
    pub frame: Frame,
    pub effects_used: Effects,
    pub signature_edits: SignatureEdits,
}

/// What the fixes so far add to the signature. Each part is added once, so that all the edits can be applied together.
#[derive(Default)]
pub(super) struct SignatureEdits {
    pub result: bool,
    pub effects: Effects,
    pub or_fail: bool,
}

/// The innermost function, function value, contract or constant, each of which has its own rules.
pub(super) struct Frame {
    pub context: Context,
    pub result: Ty,
    /// Where the result type is written.
    pub result_span: Option<Span>,
    pub effects: Effects,
    pub can_fail: bool,
    /// `Some` inside the call of a `check`: whether a `try` has sent a failure to it.
    pub check_has_try: Option<bool>,
    /// `Some` inside the left side of an `else`: whether a call there can fail.
    pub fallback_is_needed: Option<bool>,
    pub loops: Vec<LoopExits>,
    /// What each name declared here stood for outside.
    pub shadowed: Vec<(Symbol, Option<LocalId>)>,
    /// Whether it has a statement or a loop's head that could not be parsed, so that its paths are unknown.
    pub has_syntax_error: bool,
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
        Frame {
            context,
            result,
            result_span: None,
            effects: Effects::NONE,
            can_fail: false,
            check_has_try: None,
            fallback_is_needed: None,
            loops: Vec::new(),
            shadowed: Vec::new(),
            has_syntax_error: false,
        }
    }
}

impl Checker<'_> {
    pub fn callable(&mut self, params: &[(ast::Name, Ty)], callable: &ast::Callable) -> hir::Callable {
        let params = self.parameters(params);
        let requires = self.contracts(&callable.requires);
        let result = self.frame.result;
        self.frame.result_span = callable.result.as_ref().map(|annotation| annotation.span);
        let (result_local, ensures) = self.with_frame(Context::Contract, Ty::BOOL, |checker| {
            let mut result_local = None;
            if let Some(first) = callable.ensures.first()
                && result != Ty::UNIT
            {
                let symbol = checker.program.symbols.intern("result");
                result_local = Some(checker.bind(ast::Name { symbol, span: first.span.at_start() }, result));
            }
            (result_local, checker.contracts(&callable.ensures))
        });
        let (block, end) = match &callable.body {
            ast::Body::Block(block) | ast::Body::InferredEffects(block) => {
                (self.function_block(block), block.end)
            }
            ast::Body::Constant(value) => {
                let declared = Some(result).filter(|&ty| ty != Ty::UNIT);
                let value = self.value_of(value, declared, &|| "this constant".to_owned());
                self.frame.result = declared.unwrap_or(value.ty);
                let span = value.span;
                (returning(value), span)
            }
            ast::Body::Absent => (Vec::new(), self.signature.span),
        };
        hir::Callable { params, result: self.frame.result, requires, ensures, result_local, block, end }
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
        let Frame { result, result_span, has_syntax_error, .. } = self.frame;
        if !self.flow.is_unreachable && !has_syntax_error && !matches!(result, Ty::UNIT | Ty::ERROR) {
            let message = format!("this end can be reached without returning {}", self.describe_type(result));
            self.warning(Code::WrongReturn, block.end, message)
                .label_if(result_span, "the result is declared here")
                .fix("add a `return`; the last expression is not returned by itself");
        }
        checked
    }

    pub fn contracts(&mut self, contracts: &[ast::Expr]) -> Vec<Expr> {
        let check = |contract| {
            let checked =
                self.with_frame(Context::Contract, Ty::BOOL, |checker| checker.value(contract, None));
            if !fits(Ty::BOOL, self.program.types.without_secret(checked.ty)) {
                let message = format!("a contract is a Bool, but this is {}", self.describe_type(checked.ty));
                self.error(Code::NonBoolContract, checked.span, message).fix("compare it with something");
            }
            checked
        };
        contracts.iter().map(check).collect()
    }

    /// Checks something under other rules. The names that it binds are gone afterwards.
    pub fn with_frame<T>(&mut self, context: Context, result: Ty, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, Frame::new(context, result));
        let fork = self.flow.fork();
        let checked = check(self);
        let inner = std::mem::replace(&mut self.frame, outer);
        self.flow.forget(fork, inner.shadowed);
        checked
    }

    /// Binds a parameter or a `let`.
    pub fn declare(&mut self, name: ast::Name, ty: Ty) -> LocalId {
        if self.is_user() && ty != Ty::ERROR && self.program.scopes.aliases.contains_key(&name.symbol) {
            let message = format!("`{}` is the name of an import", self.spelling(name));
            self.error(Code::AliasReused, name.span, message).fix("rename the variable or the import");
        }
        self.bind(name, ty)
    }

    pub fn bind(&mut self, name: ast::Name, ty: Ty) -> LocalId {
        let fresh = Local { name: Some(name.symbol), ..Local::temporary(ty, name.span) };
        let local =
            *self.by_name_and_type.entry((name.symbol, ty)).or_insert_with(|| self.locals.push(fresh));
        if self.frame.context != Context::Function {
            self.frame.shadowed.push((name.symbol, self.flow.latest(name.symbol)));
        }
        self.flow.assign(name.symbol, local);
        self.state.occurrences.add_name(name.span, ty, self.locals[local].span);
        local
    }

    pub fn temporary(&mut self, ty: Ty, span: Span) -> LocalId {
        self.locals.push(Local::temporary(ty, span))
    }

    pub fn read_temporary(&self, local: LocalId, span: Span) -> Expr {
        Expr { kind: ExprKind::Local { local, may_be_unset: false }, ty: self.locals[local].ty, span }
    }

    pub fn read(&mut self, name: ast::Name) -> Option<Expr> {
        let binding = self.flow.lookup(name.symbol)?;
        let read = OuterRead { name: name.symbol, binding, span: name.span };
        if let Some(conflicting) = binding.conflicting {
            self.report_two_types(&read, conflicting);
            return Some(error_expr(name.span));
        }
        self.flow.note_read(read);
        let local = &mut self.locals[binding.local];
        local.may_be_unset |= binding.may_be_unset;
        local.last_read = local.last_read.max(name.span.start);
        self.state.occurrences.add_name(name.span, local.ty, local.span);
        let kind = ExprKind::Local { local: binding.local, may_be_unset: binding.may_be_unset };
        Some(Expr { kind, ty: local.ty, span: name.span })
    }

    /// Reports a read of a name that has one type on some paths and another on others.
    pub fn report_two_types(&mut self, read: &OuterRead, conflicting: LocalId) {
        let [first, second] = [conflicting, read.binding.local].map(|local| &self.locals[local]);
        if first.ty == Ty::ERROR || second.ty == Ty::ERROR {
            return;
        }
        let [first_type, second_type] = [first, second].map(|local| self.describe_type(local.ty));
        let name = &self.program.symbols[read.name];
        let message = format!("`{name}` is {first_type} or {second_type} here, depending on the path taken");
        self.state
            .diagnostics
            .error(Code::TypeMismatch, read.span, message)
            .label(first.span, first_type)
            .label(second.span, second_type)
            .fix("variables last for the whole function: give the two values different names");
    }

    pub fn type_resolver(&mut self) -> TypeResolver<'_> {
        let Signature { variables, bounds, .. } = &*self.signature;
        TypeResolver { program: self.program, state: self.state, variables, bounds }
    }

    pub fn is_user(&self) -> bool {
        self.signature.origin == Origin::User
    }

    pub fn spelling(&self, name: ast::Name) -> &str {
        &self.program.symbols[name.symbol]
    }
}

/// Whether the types are equal, or an error in either has been reported.
pub(super) fn fits(expected: Ty, actual: Ty) -> bool {
    expected == actual || expected == Ty::ERROR || actual == Ty::ERROR
}

/// Stands for an expression whose error has been reported.
pub(super) fn error_expr(span: Span) -> Expr {
    Expr { kind: ExprKind::Zero, ty: Ty::ERROR, span }
}

pub(super) fn returning(value: Expr) -> hir::Block {
    vec![Statement { span: value.span, kind: StatementKind::Return(Some(value)) }]
}
