//! Statements other than loops.

use sabline_abi::Code;

use super::body::{Checker, Context, fits};
use super::call::Handler;
use super::habits;
use crate::attribute::Mark;
use crate::hir::{Block, Callee, Expr, ExprKind, OnFailure, Statement, StatementKind};
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::Ty;

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &ast::Block) -> Block {
        let mut checked = Vec::with_capacity(block.statements.len());
        for statement in &block.statements {
            let span = statement.span;
            let kind = match &statement.kind {
                ast::StatementKind::Let { name, annotation, value } => {
                    self.let_(*name, annotation.as_ref(), value)
                }
                ast::StatementKind::Assign { name, value } => self.assign(*name, value),
                ast::StatementKind::Return(value) => self.return_(value.as_ref(), span),
                ast::StatementKind::Fail(reason) => self.fail(reason, span),
                ast::StatementKind::If { arms, otherwise } => self.if_(arms, otherwise.as_ref()),
                ast::StatementKind::Check { call, value, on_ok, reason, on_fail } => {
                    self.check(call, (*value, on_ok), (*reason, on_fail))
                }
                ast::StatementKind::Expr(expr) => self.loop_exit(expr).unwrap_or_else(|| self.discard(expr)),
                ast::StatementKind::Loop { head, invariants, body } => {
                    self.loop_(head, invariants, body, &mut checked);
                    continue;
                }
            };
            checked.push(Statement { kind, span });
        }
        checked
    }

    fn let_(&mut self, name: ast::Name, annotation: Option<&ast::Type>, value: &ast::Expr) -> StatementKind {
        let declared = annotation.map(|annotation| self.resolve_type(annotation));
        let what = if declared.is_some() { format!("`{}`", self.word(name)) } else { String::new() };
        let value = self.value_of(value, declared, &|| what.clone());
        let local = self.declare(name, declared.unwrap_or(value.ty));
        self.note_secret(local, |checker| checker.secret_origin(&value));
        StatementKind::Set(local, value)
    }

    fn assign(&mut self, name: ast::Name, value: &ast::Expr) -> StatementKind {
        let declared = self.flow.lookup(name.symbol).map(|binding| self.locals[binding.local].ty);
        let value = self.value(value, declared);
        match declared {
            Some(declared) if !fits(declared, value.ty) => {
                let what = format!("`{}`", self.word(name));
                self.require(declared, &value, Code::TypeMismatch, &|| what.clone());
            }
            Some(_) => {}
            None => {
                let word = self.word(name).to_owned();
                let (message, fix) = match self.program.scopes.constant(name.span.file, name.symbol) {
                    Some(_) => (
                        format!("`{word}` is a constant"),
                        "keep changing state in a variable, and pass it along".to_owned(),
                    ),
                    None => {
                        (format!("unknown variable `{word}`"), format!("declare it with `let {word} = …`"))
                    }
                };
                self.error(Code::UnknownVariable, name.span, message).fix(fix);
            }
        }
        let local = self.bind(name, declared.unwrap_or(value.ty));
        self.note_secret(local, |checker| checker.secret_origin(&value));
        StatementKind::Set(local, value)
    }

    fn return_(&mut self, value: Option<&ast::Expr>, span: Span) -> StatementKind {
        let result = self.frame.result;
        // `return f()` passes on nothing from a function that returns nothing.
        let value = value.map(|value| self.expr(value, Some(result).filter(|&ty| ty != Ty::UNIT)));
        match &value {
            None if !fits(result, Ty::UNIT) => {
                let message =
                    format!("this function returns {}, and this `return` gives nothing", self.a(result));
                self.error(Code::WrongReturn, span, message).fix("give it a value");
            }
            Some(value) if result == Ty::UNIT && !fits(result, value.ty) => {
                let fix = format!(
                    "add `-> {}` to its signature; to end with a status, call `exit_with`",
                    self.program.type_name(value.ty)
                );
                self.error(Code::WrongReturn, value.span, "this function declares no result").fix(fix);
            }
            Some(value) => self.require(result, value, Code::WrongReturn, &|| "the result".to_owned()),
            None => {}
        }
        self.flow.is_unreachable = true;
        StatementKind::Return(value)
    }

    fn fail(&mut self, reason: &ast::Expr, span: Span) -> StatementKind {
        self.warn_of_placeholders(reason);
        let reason = self.value(reason, None);
        if !self.frame.can_fail {
            let fix = self.how_to_allow_failure();
            self.error(Code::MisplacedFail, span, "`fail` is only for a function that says `or fail`")
                .fix(fix);
        }
        if self.program.types.carries_secret(reason.ty) {
            self.report_leak(&reason, "the reason given to `fail`", "a reason can be printed");
        } else {
            self.require(Ty::TEXT, &reason, Code::TypeMismatch, &|| "the reason".to_owned());
        }
        self.flow.is_unreachable = true;
        StatementKind::Fail(reason)
    }

    pub(super) fn how_to_allow_failure(&self) -> String {
        match self.frame.context {
            Context::Function => {
                format!("add `or fail` to the signature of `{}`", &self.program.symbols[self.signature.name])
            }
            Context::Lambda => {
                "a function value cannot fail: give a fallback with `else`, or use a `for` loop".to_owned()
            }
            _ => "give a fallback with `else`".to_owned(),
        }
    }

    pub(super) fn condition(&mut self, condition: &ast::Expr, keyword: &str) -> Expr {
        let condition = self.value(condition, None);
        if self.program.types.is_secret(condition.ty) {
            self.report_branch(&condition, keyword);
        } else if !fits(Ty::BOOL, condition.ty) {
            let message = format!("`{keyword}` needs a Bool, but this is {}", self.a(condition.ty));
            let fix = habits::conversion(self.program, Ty::BOOL, &condition);
            self.error(Code::NonBoolCondition, condition.span, message).fix(fix);
        }
        condition
    }

    fn if_(&mut self, arms: &[(ast::Expr, ast::Block)], otherwise: Option<&ast::Block>) -> StatementKind {
        let fork = self.flow.fork();
        let mut paths = Vec::new();
        let mut checked = Vec::new();
        for (condition, block) in arms {
            checked.push((self.condition(condition, "if"), self.block(block)));
            paths.push(self.flow.rewind(fork));
        }
        let otherwise = otherwise.map(|block| self.block(block)).unwrap_or_default();
        paths.push(self.flow.rewind(fork));
        self.flow.join(paths);
        StatementKind::If { arms: checked, otherwise }
    }

    fn check(
        &mut self,
        call: &ast::Expr,
        (value, on_ok): (Option<ast::Name>, &ast::Block),
        (reason, on_fail): (ast::Name, &ast::Block),
    ) -> StatementKind {
        let mut handler = Handler::new(OnFailure::Caught);
        self.frame.checked = Some(false);
        let call = self.chain(call, None, Some(&mut handler));
        let has_try = self.frame.checked.take() == Some(true);
        self.require_failure(&call, handler.was_needed || has_try, "check");
        match (value, call.ty) {
            (_, Ty::ERROR) | (None, Ty::UNIT) => {}
            (Some(name), Ty::UNIT) => {
                self.error(Code::OkBinding, name.span, "this call has no result to name")
                    .fix("write `ok { … }`");
            }
            (None, _) => {
                self.error(Code::OkBinding, call.span, "this call's result needs a name")
                    .fix("write `ok value { … }`");
            }
            (Some(_), _) => {}
        }

        let fork = self.flow.fork();
        let value =
            value.map(|name| self.declare(name, if call.ty == Ty::UNIT { Ty::ERROR } else { call.ty }));
        if let Some(local) = value {
            self.note_secret(local, |checker| checker.secret_origin(&call));
        }
        let on_ok = self.block(on_ok);
        let succeeded = self.flow.rewind(fork);
        let reason = self.declare(reason, Ty::TEXT);
        let on_fail = self.block(on_fail);
        let failed = self.flow.rewind(fork);
        self.flow.join(vec![succeeded, failed]);
        StatementKind::Check { call, value, on_ok, reason, on_fail }
    }

    fn discard(&mut self, written: &ast::Expr) -> StatementKind {
        let expr = self.expr(written, None);
        let ExprKind::Call(call) = &expr.kind else { return StatementKind::Discard(expr) };
        let Callee::Function(id, _) = call.callee else { return StatementKind::Discard(expr) };
        let callee = self.program.signatures[id].clone();
        self.flow.is_unreachable |= callee.is(Mark::Exits);

        let is_standard =
            callee.origin == Origin::Prelude || Some(callee.span.file) == self.program.scopes.std;
        let is_pure = is_standard && callee.effects.is_empty() && !matches!(expr.ty, Ty::UNIT | Ty::ERROR);
        let updated = call
            .args
            .first()
            .filter(|first| first.ty == expr.ty && matches!(first.kind, ExprKind::Local { .. }));
        if self.is_user() && is_pure && (!callee.can_fail || updated.is_some()) {
            let sources = &self.program.sources;
            let target = updated.map_or("let result".to_owned(), |first| sources.quote(first.span));
            let fix = format!("keep it: `{target} = {}`", sources.quote(written.span));
            let message =
                format!("`{}` changes nothing, and its result is thrown away", self.program.name_of(id));
            let diagnostic = self.error(Code::DiscardedResult, written.span, message).fix(fix);
            // A call that can fail may be there only to see whether it does.
            diagnostic.is_warning = callee.can_fail;
        }
        StatementKind::Discard(expr)
    }
}
