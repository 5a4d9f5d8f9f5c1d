//! Checks one function's body. The other modules of `check` add methods to the [`Checker`] defined here.

use std::sync::Arc;

use foldhash::HashMap;
use sabline_abi::{Code, Effects};

use super::State;
use super::annotation::TypeResolver;
use super::coerce::Holes;
use super::flow::{Binding, Flow, Key, OuterRead};
use super::hoist::{hoist, remove_statements};
use super::loop_operand::Write;
use super::loops::LoopExits;
use super::lost_update::Updates;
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
    let names = declaration.callable.params.iter().map(|param| param.name);
    let params: Vec<_> = names.zip(signature.params.iter().map(|param| param.ty)).collect();
    let mut holes = Holes::default();
    let mut inference = Inference::default();
    // A body with `[]`, `{}` or `none` of unknown type is checked again, once its later uses have told what they hold.
    let (locals, callable, effects_used) = loop {
        let (errors, occurrences, filled) =
            (state.diagnostics.count(), state.occurrences.count(), inference.filled_holes());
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
            discarded_call: None,
            present: None,
            inference: &mut inference,
            holes: &mut holes,
            flow: Flow::default(),
            updates: Updates::default(),
            has_nested_statements: false,
            signature_edits: SignatureEdits::default(),
        };
        // One constant may need the next one's type, to any depth.
        let callable = on_large_stack(|| checker.function(&params));
        let Checker { locals, frame, .. } = checker;
        if !holes.start_again(inference.filled_holes() > filled) {
            break (locals, callable, frame.effects_used);
        }
        let whole = declaration.head.to(callable.end);
        state.diagnostics.discard_since(errors, whole);
        state.occurrences.discard_since(occurrences, whole);
    };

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
    by_name_and_type: HashMap<(Key, Ty), LocalId>,
    pub secret_origins: HashMap<LocalId, SecretOrigin>,
    /// For the operand of each `try`, the span that includes the keyword.
    pub try_spans: HashMap<Span, Span>,
    /// The variable of the assignment that is being checked.
    pub assignment_target: Option<Span>,
    /// The call that is a statement but for its `try`, `else` or `check`, and so may update its receiver.
    pub discarded_call: Option<Span>,
    /// What the subject of the `?.` that is being checked holds.
    pub present: Option<Expr>,
    pub inference: &'a mut Inference,
    pub holes: &'a mut Holes,
    pub updates: Updates,
    /// Whether some expression is an [`ExprKind::Block`].
    pub has_nested_statements: bool,
    pub flow: Flow,
    pub frame: Frame,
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
    pub effects_used: Effects,
    pub can_fail: bool,
    /// Whether a `try` or a `fail` has passed a failure up.
    pub has_failed: bool,
    /// Whether the first `return` is still to give the result's type.
    pub infers_result: bool,
    /// The parameters that still hold what the caller passed, and that are not `inout`.
    pub params: Vec<LocalId>,
    /// The counters of the loops that are being checked.
    pub counters: Vec<LocalId>,
    /// Where each of those loops starts to repeat, outermost first.
    pub loop_starts: Vec<u32>,
    /// What has been assigned inside them.
    pub writes: Vec<Write>,
    /// `Some` inside the call of a `check`: whether a `try` has sent a failure to it.
    pub check_has_try: Option<bool>,
    /// `Some` inside the left side of an `else`: whether a call there can fail.
    pub fallback_is_needed: Option<bool>,
    /// `Some` inside a `try` or a `check`: whether a call among its arguments can fail.
    pub try_is_needed: Option<bool>,
    pub loops: Vec<LoopExits>,
    /// What each name declared here stood for outside.
    pub shadowed: Vec<(Key, Option<LocalId>)>,
    /// Whether it has a statement or a loop's head that could not be parsed, so that its paths are unknown.
    pub has_syntax_error: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Function,
    Lambda,
    /// A function value that is written in a call of a library function. It may do what its maker may.
    Callback,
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
            effects_used: Effects::NONE,
            can_fail: false,
            has_failed: false,
            infers_result: false,
            params: Vec::new(),
            counters: Vec::new(),
            loop_starts: Vec::new(),
            writes: Vec::new(),
            check_has_try: None,
            fallback_is_needed: None,
            try_is_needed: None,
            loops: Vec::new(),
            shadowed: Vec::new(),
            has_syntax_error: false,
        }
    }
}

impl Checker<'_> {
    fn function(&mut self, params: &[(ast::Name, Ty)]) -> hir::Callable {
        let declaration = self.declaration;
        self.flow.open_block();
        let mut callable = self.callable(params, &declaration.callable);
        self.report_lost_updates();
        if self.has_nested_statements {
            hoist(&mut self.locals, &mut callable);
        }
        self.return_outcome(&mut callable);
        callable
    }

    pub fn callable(&mut self, params: &[(ast::Name, Ty)], callable: &ast::Callable) -> hir::Callable {
        let params = self.parameters(params);
        for (&local, _) in params.iter().zip(&callable.params).filter(|(_, param)| param.is_inout) {
            self.note_inout(local);
        }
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
            self.frame.params.push(local);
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
            let mut checked =
                self.with_frame(Context::Contract, Ty::BOOL, |checker| checker.value(contract, None));
            if !remove_statements(&mut checked) {
                self.error(Code::NonBoolContract, checked.span, "a contract has no statements")
                    .fix("move them into a function");
            }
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
        self.flow.open_block();
        let checked = check(self);
        self.flow.close_block();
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
        if matches!(self.spelling(name), "break" | "continue") {
            let message =
                format!("a variable called `{0}` would stop `{0}` from working", self.spelling(name));
            self.error(Code::Ambiguous, name.span, message).fix("choose another name");
        }
        if let Some(binding) = self.flow.lookup(name.symbol) {
            self.report_redeclaration(binding.local, name);
        }
        self.flow.declare(name.symbol, name.span);
        let local = self.bind(name, ty);
        self.note_declaration(local, name);
        local
    }

    /// Checks something in a block of its own. The `fresh` names are new variables there, whatever they were outside.
    pub fn scoped<T>(&mut self, fresh: &[ast::Name], check: impl FnOnce(&mut Self) -> T) -> T {
        let outer: Vec<_> = fresh.iter().map(|name| self.flow.start_generation(name.symbol)).collect();
        self.flow.open_block();
        let checked = check(self);
        self.flow.close_block();
        outer.into_iter().rev().for_each(|key| self.flow.end_generation(key));
        checked
    }

    pub fn bind(&mut self, name: ast::Name, ty: Ty) -> LocalId {
        let (key, fresh) = (
            self.flow.key(name.symbol),
            Local { name: Some(name.symbol), ..Local::temporary(ty, name.span) },
        );
        let local = *self.by_name_and_type.entry((key, ty)).or_insert_with(|| self.locals.push(fresh));
        if self.frame.context != Context::Function {
            self.frame.shadowed.push((key, self.flow.latest(name.symbol)));
        }
        self.frame.params.retain(|&param| param != local);
        self.flow.assign(name.symbol, local);
        self.state.occurrences.add_name(name.span, ty, self.locals[local].span);
        local
    }

    /// Evaluates a value now, and gives an expression that reads it.
    pub fn hold(&mut self, value: Expr, statements: &mut hir::Block) -> Expr {
        if value.is_movable() || value.ty == Ty::ERROR {
            return value;
        }
        let (local, span) = (self.temporary(value.ty, value.span), value.span);
        self.note_origin(local, &value);
        statements.push(Statement::set(local, value));
        self.read_temporary(local, span)
    }

    /// An expression that runs statements first.
    pub fn after(&mut self, statements: hir::Block, value: Expr, span: Span) -> Expr {
        self.has_nested_statements = true;
        Expr::after(statements, value, span)
    }

    /// Notes where a variable's new value comes from, for messages about secrets and about lost updates.
    pub fn note_origin(&mut self, local: LocalId, value: &Expr) {
        self.note_secret(local, |checker| checker.secret_origin(value));
        self.set_original(local, self.original_of(value));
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
        if self.report_ended_shadow(binding, name.symbol, name.span) {
            return Some(error_expr(name.span));
        }
        if let Some(conflicting) = binding.conflicting {
            self.report_two_types(&read, conflicting);
            return Some(error_expr(name.span));
        }
        self.flow.note_read(read);
        self.updates.note_read(binding.local, name.span);
        let local = &mut self.locals[binding.local];
        local.may_be_unset |= binding.may_be_unset;
        local.last_read = local.last_read.max(name.span.start);
        self.state.occurrences.add_name(name.span, local.ty, local.span);
        let kind = ExprKind::Local { local: binding.local, may_be_unset: binding.may_be_unset };
        Some(Expr { kind, ty: local.ty, span: name.span })
    }

    /// Reports a read that some languages would take for an inner variable, and others for an outer one.
    pub fn report_ended_shadow(&mut self, binding: Binding, name: Symbol, span: Span) -> bool {
        let Some(shadow) = self.flow.ended_shadow(binding) else { return false };
        let name = &self.program.symbols[name];
        let (message, fix) = if shadow.is_counter {
            (
                format!("`{name}` is read after the loop that counts with it"),
                "give that loop another name, or keep the value in a variable".to_owned(),
            )
        } else {
            let fix = format!(
                "to change the outer `{name}`, write `{name} = …` with no `let`; otherwise give the inner one another name"
            );
            (format!("`{name}` is declared again in an inner block, so this could mean either"), fix)
        };
        self.error(Code::Ambiguous, span, message).label(shadow.span, "declared here").fix(fix);
        true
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
