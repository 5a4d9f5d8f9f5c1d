//! Checks `if`, `match` and `check`, as statements and where they give a value.

use sabline_abi::Code;

use super::body::{Checker, Context, error_expr, fits};
use super::failure::Handler;
use super::pattern::{Matched, Unwrapping};
use crate::attribute::FunctionAttribute;
use crate::diagnostic::Suggestion;
use crate::hir::{Block, Expr, ExprKind, Local, LocalId, OnFailure, Operator, Statement, StatementKind};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::Ty;

/// Where the branches of a block that gives a value put it.
pub(super) struct Tail {
    local: LocalId,
    expected: Option<Ty>,
    /// Of the values so far.
    types: Vec<Ty>,
}

impl Checker<'_> {
    pub(super) fn value_block(&mut self, block: &ast::Block, expected: Option<Ty>, span: Span) -> Expr {
        let local = self.locals.push(Local { last_read: span.end, ..Local::temporary(Ty::ERROR, span) });
        let mut tail = Tail { local, expected, types: Vec::new() };
        let errors = self.state.diagnostics.count();
        let mut statements = self.block_for(block, Some(&mut tail));
        let Some(ty) = self.widest(tail.types) else {
            // No path gives a value, so it may stand for one of any type.
            let is_in_lambda = matches!(self.frame.context, Context::Lambda | Context::Callback)
                && !self.frame.infers_result;
            let ty = expected.or(is_in_lambda.then_some(self.frame.result)).unwrap_or(Ty::UNIT);
            let ty = if self.state.diagnostics.count() > errors && !self.flow.is_unreachable {
                Ty::ERROR
            } else {
                ty
            };
            return self.after(statements, Expr::zero(ty, span), span);
        };
        self.locals[local].ty = ty;
        self.convert_results(&mut statements, local);
        self.after(statements, self.read_temporary(local, span), span)
    }

    fn convert_results(&mut self, block: &mut Block, result: LocalId) {
        let Some(last) = block.last_mut() else { return };
        if let StatementKind::Set(local, value) = &mut last.kind
            && *local == result
        {
            let given = std::mem::replace(value, error_expr(last.span));
            *value = self.convert(given, self.locals[result].ty, "this branch's value, like the others,");
            self.note_secret(result, |checker| checker.secret_origin(value));
        }
        last.blocks_mut().into_iter().for_each(|inner| self.convert_results(inner, result));
    }

    /// The last statement of a branch that gives a value.
    pub(super) fn give(&mut self, value: &ast::Expr, tail: &mut Tail) -> StatementKind {
        let hint = tail.expected.or(tail.types.first().copied());
        let mut checked = self.expr(value, hint);
        if checked.as_call().is_some_and(|(id, _)| self.program.signatures[id].is(FunctionAttribute::Exits)) {
            self.flow.is_unreachable = true;
            return StatementKind::Discard(checked);
        }
        if checked.ty == Ty::UNIT {
            self.error(Code::NoResult, value.span, "this call returns nothing, and a value is needed")
                .fix("end the block with a value, or leave it");
            checked = error_expr(value.span);
        }
        if let Some(hint) = hint {
            checked = self.coerce(checked, hint);
        }
        self.note_stored(&checked);
        if let Some(original) = self.original_of(&checked) {
            self.set_original(tail.local, Some(original));
        }
        tail.types.push(checked.ty);
        StatementKind::Set(tail.local, checked)
    }

    pub(super) fn condition(&mut self, condition: &ast::Expr, keyword: &str) -> Expr {
        let condition = self.value(condition, None);
        if self.program.types.is_secret(condition.ty) {
            self.report_branch(&condition, keyword);
        } else if !fits(Ty::BOOL, condition.ty) {
            let message =
                format!("`{keyword}` needs a Bool, but this is {}", self.describe_type(condition.ty));
            let fix = self.suggest_conversion(Ty::BOOL, &condition);
            self.error(Code::NonBoolCondition, condition.span, message).fix(fix);
        }
        condition
    }

    /// The names that a condition binds.
    pub(super) fn bound_by(&self, condition: &ast::Expr) -> Vec<ast::Name> {
        if let ast::ExprKind::Let(pattern, _) = &condition.kind {
            self.new_names(pattern)
        } else {
            Vec::new()
        }
    }

    /// The condition of an `if` or a `while`, and what its `let` binds, if it has one.
    pub(super) fn test(&mut self, condition: &ast::Expr, keyword: &str) -> (Expr, Matched) {
        let ast::ExprKind::Let(pattern, value) = &condition.kind else {
            return (self.condition(condition, keyword), Matched::default());
        };
        let (span, mut setup) = (condition.span, Vec::new());
        let (mut subject, can_fail) = self.attempt(value, None);
        if subject.ty == Ty::UNIT {
            self.error(Code::NoResult, value.span, "this call returns nothing")
                .fix("handle its failure with `check` or `else`");
            subject = error_expr(span);
        }
        let types = &self.program.types;
        if keyword == "while" && can_fail && types.present(subject.ty).is_some() {
            self.error(
                Code::Ambiguous,
                value.span,
                "this can fail or give `none`, and either would end the loop",
            )
            .fix("test for the end in the `while`, and take the value inside it");
        }
        let subject = if can_fail { self.none_on_failure(subject) } else { subject };
        let subject = self.hold(subject, &mut setup);
        let is_error = subject.ty == Ty::ERROR;
        let mut matched = self.match_pattern(pattern, subject, &Unwrapping::at_top());
        let test = all(std::mem::take(&mut matched.tests)).unwrap_or_else(|| {
            if !is_error {
                let message = format!("this always matches, so `{keyword} let` has nothing to test");
                self.error(Code::NeedlessHandling, span, message).fix("write a plain `let`");
            }
            Expr::bool(true, span)
        });
        (self.after(setup, test, span), matched)
    }

    /// `let pattern = value else fallback`, whose fallback is also for a value that does not match.
    pub(super) fn let_else(
        &mut self,
        pattern: &ast::Pattern,
        [value, fallback]: &[ast::Expr; 2],
        out: &mut Block,
    ) {
        let (mut subject, can_fail) = self.attempt(value, None);
        if can_fail {
            subject = self.none_on_failure(subject);
        }
        let (ty, span) = (subject.ty, fallback.span);
        let held = self.temporary(ty, value.span);
        self.note_origin(held, &subject);
        let Matched { tests, bindings, .. } =
            self.match_pattern(pattern, self.read_temporary(held, value.span), &Unwrapping::at_top());
        if tests.is_empty() {
            self.report_needless(&subject, "else", Some(value.span.at_end().to(span)));
        }
        out.push(Statement::set(held, subject));
        let differs = Expr::negation(all(tests).unwrap_or_else(|| Expr::bool(true, span)));

        let fork = self.flow.fork();
        let other = self.value_of(fallback, Some(ty), &|| "the fallback".to_owned());
        let mut instead = vec![Statement::set(held, other)];
        if !self.flow.is_unreachable {
            let fault = Statement::discard(self.call_known(KnownItem::PatternFault, Vec::new(), span));
            instead.push(Statement::if_(differs.clone(), vec![fault], Vec::new(), span));
        }
        let taken = self.flow.rewind(fork);
        self.flow.join(vec![taken, Some(Vec::new())]);
        out.push(Statement::if_(differs, instead, Vec::new(), span));
        out.extend(self.bind_matched(bindings));
    }

    pub(super) fn if_(
        &mut self,
        arms: &[(ast::Expr, ast::Block)],
        otherwise: Option<&ast::Block>,
        mut tail: Option<&mut Tail>,
        span: Span,
    ) -> StatementKind {
        let fork = self.flow.fork();
        let mut paths = Vec::new();
        let mut checked = Vec::new();
        for (condition, block) in arms {
            let (test, matched) = self.test(condition, "if");
            let block = self.scoped(&self.bound_by(condition), |checker| {
                let mut bound = checker.bind_matched(matched.bindings);
                bound.extend(checker.block_for(block, tail.as_deref_mut()));
                bound
            });
            checked.push((test, block));
            paths.push(self.flow.rewind(fork));
        }
        if tail.is_some() && otherwise.is_none() && !self.frame.has_syntax_error {
            self.error(Code::NoResult, span, "this `if` must give a value, and has no `else`")
                .fix("add `else { … }`");
        }
        let otherwise = otherwise.map(|block| self.block_for(block, tail)).unwrap_or_default();
        paths.push(self.flow.rewind(fork));
        self.flow.join(paths);
        StatementKind::If { arms: checked, otherwise }
    }

    pub(super) fn match_(
        &mut self,
        subject: &ast::Expr,
        arms: &[ast::Arm],
        mut tail: Option<&mut Tail>,
        span: Span,
        out: &mut Block,
    ) -> StatementKind {
        let subject = self.value(subject, None);
        let subject = self.hold(subject, out);
        let unwrapping = self.unwrapping_in(arms);
        let (fork, mut paths, mut shapes) = (self.flow.fork(), Vec::new(), Vec::new());
        let (mut checked, mut otherwise, mut is_sound) = (Vec::new(), Vec::new(), subject.ty != Ty::ERROR);
        for (index, arm) in arms.iter().enumerate() {
            let errors = self.state.diagnostics.count();
            let Matched { mut tests, bindings, shape, has_error, .. } =
                self.match_pattern(&arm.pattern, subject.clone(), &unwrapping);
            is_sound &= !has_error && self.state.diagnostics.count() == errors;
            if is_sound && arm.guard.is_some() && !bindings.is_empty() && shape.has_overlap() {
                self.error(
                    Code::Ambiguous,
                    arm.pattern.span,
                    "a value can match two alternatives, and the guard could be for one or for each",
                )
                .fix("give each alternative its own arm");
            }
            shapes.push((shape, arm));
            let body = self.scoped(&self.new_names(&arm.pattern), |checker| {
                let mut body = checker.bind_matched(bindings);
                if let Some(guard) = &arm.guard {
                    let guard = checker.condition(guard, "if");
                    tests.push(with_bindings(&body, guard));
                }
                body.extend(checker.block_for(&arm.body, tail.as_deref_mut()));
                body
            });
            paths.push(self.flow.rewind(fork));
            // The arms cover every value, so the last one needs no test.
            if index + 1 == arms.len() && arm.guard.is_none() {
                otherwise = body;
            } else {
                checked.push((all(tests).unwrap_or_else(|| Expr::bool(true, span)), body));
            }
        }
        self.flow.join(paths);
        if is_sound {
            self.report_gaps(&shapes, subject.ty, subject.span);
        }
        if checked.is_empty() {
            checked.push((Expr::bool(false, span), Vec::new()));
        }
        StatementKind::If { arms: checked, otherwise }
    }

    pub(super) fn check(
        &mut self,
        call: &ast::Expr,
        (value, on_ok): (Option<ast::Name>, &ast::Block),
        (reason, on_fail): (ast::Name, &ast::Block),
        mut tail: Option<&mut Tail>,
    ) -> StatementKind {
        let mut handler = Handler::new(OnFailure::Caught);
        let outer = self.frame.check_has_try.replace(false);
        self.discarded_call = Some(call.span).filter(|_| value.is_none());
        let call = self.handled_chain(call, None, &mut handler);
        let has_try = std::mem::replace(&mut self.frame.check_has_try, outer) == Some(true);
        if !handler.was_needed && !has_try {
            self.report_needless(&call, "check", None);
        }
        match (value, call.ty) {
            (_, Ty::ERROR) | (None, Ty::UNIT) => {}
            (Some(name), Ty::UNIT) => {
                self.error(Code::OkBinding, name.span, "this call has no result to name")
                    .fix(Suggestion::new("write `ok { … }`").remove(name.span));
            }
            (None, _) => {
                self.error(Code::OkBinding, call.span, "this call's result needs a name")
                    .fix("write `ok value { … }`");
            }
            (Some(_), _) => {}
        }

        let fork = self.flow.fork();
        let (value, on_ok) = self.scoped(&[], |checker| {
            let value = value
                .map(|name| checker.declare(name, if call.ty == Ty::UNIT { Ty::ERROR } else { call.ty }));
            value.inspect(|&local| checker.note_origin(local, &call));
            (value, checker.block_for(on_ok, tail.as_deref_mut()))
        });
        let succeeded = self.flow.rewind(fork);
        let (reason, on_fail) =
            self.scoped(&[], |checker| (checker.declare(reason, Ty::TEXT), checker.block_for(on_fail, tail)));
        let failed = self.flow.rewind(fork);
        self.flow.join(vec![succeeded, failed]);
        StatementKind::Check { setup: Vec::new(), catches_try: true, call, value, on_ok, reason, on_fail }
    }
}

/// The tests joined by `and`, unless there are none.
pub(super) fn all(tests: Vec<Expr>) -> Option<Expr> {
    tests.into_iter().reduce(|so_far, test| Expr::test(Operator::And, so_far, test))
}

/// A guard, which sees the names of its pattern before its arm has set them.
fn with_bindings(bindings: &[Statement], guard: Expr) -> Expr {
    let binding = |statement: &Statement| match &statement.kind {
        StatementKind::Set(local, value) => Some((*local, value.clone())),
        _ => None,
    };
    let (locals, mut values): (Vec<_>, Vec<_>) = bindings.iter().filter_map(binding).unzip();
    let span = guard.span;
    values.push(guard);
    Expr { kind: ExprKind::Bind(locals, values), ty: Ty::BOOL, span }
}
