//! Checks statements other than loops.

use sabline_abi::Code;

use super::body::{Checker, Context, error_expr, fits};
use super::failure::Handler;
use super::suggest;
use crate::attribute::FunctionAttribute;
use crate::diagnostic::Suggestion;
use crate::hir::{Block, Expr, OnFailure, Statement, StatementKind};
use crate::source::{Origin, Span};
use crate::syntax::{ast, foreign};
use crate::types::Ty;

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &ast::Block) -> Block {
        let mut checked = Vec::with_capacity(block.statements.len());
        let mut statements = block.statements.iter().peekable();
        while let Some(statement) = statements.next() {
            if let Some(keyword) = self.foreign_let(statement)
                && let Some(next) = statements.peek()
            {
                match &next.kind {
                    ast::StatementKind::Assign { name, value } => {
                        self.report_foreign_let(keyword);
                        checked.push(Statement { kind: self.let_(*name, None, value), span: next.span });
                        statements.next();
                        continue;
                    }
                    ast::StatementKind::Error(_) => continue,
                    _ => {}
                }
            }
            checked.push(self.statement(statement));
        }
        checked
    }

    fn statement(&mut self, statement: &ast::Statement) -> Statement {
        let mut span = statement.span;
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
                span = body.statements.first().map_or(body.end, |first| first.span).to(body.end);
                self.loop_(head, invariants, body)
            }
            ast::StatementKind::Error(variables) => {
                self.syntax_error(variables);
                StatementKind::Discard(error_expr(span))
            }
        };
        Statement { kind, span }
    }

    /// Notes code that could not be parsed, and gives its variables the error type.
    pub(super) fn syntax_error(&mut self, variables: &[ast::Name]) {
        self.frame.has_syntax_error = true;
        for &name in variables {
            self.bind(name, Ty::ERROR);
        }
    }

    /// The `var` of `var x = 1`, which parses as a statement of its own.
    fn foreign_let(&self, statement: &ast::Statement) -> Option<ast::Name> {
        let ast::StatementKind::Expr(ast::Expr { kind: ast::ExprKind::Name(name), .. }) = statement.kind
        else {
            return None;
        };
        (foreign::LET.contains(&self.spelling(name)) && !self.is_defined(name)).then_some(name)
    }

    fn report_foreign_let(&mut self, keyword: ast::Name) {
        let message = format!("unknown variable `{}`", self.spelling(keyword));
        let fix = Suggestion::new(suggest::DECLARE_WITH_LET).replace(keyword.span, "let");
        self.error(Code::UnknownVariable, keyword.span, message).fix(fix);
    }

    fn let_(&mut self, name: ast::Name, annotation: Option<&ast::Type>, value: &ast::Expr) -> StatementKind {
        let declared =
            annotation.map(|annotation| (self.type_resolver().resolve(annotation), annotation.span));
        let value = self.value_for(name, declared, value);
        let local = self.declare(name, declared.map_or(value.ty, |(ty, _)| ty));
        self.note_secret(local, |checker| checker.secret_origin(&value));
        StatementKind::Set(local, value)
    }

    fn assign(&mut self, name: ast::Name, value: &ast::Expr) -> StatementKind {
        self.assignment_target = Some(name.span);
        let local = self.flow.lookup(name.symbol).map(|binding| &self.locals[binding.local]);
        let declared = local.map(|local| (local.ty, local.span));
        let is_compound = value.span.start == name.span.start;
        let value = self.value_for(name, declared, value);
        self.assignment_target = None;
        // In `n += 1`, reading an unknown `n` has been reported.
        let is_reported = is_compound && self.program.scopes.constant(name.span.file, name.symbol).is_none();
        if declared.is_none() && !is_reported {
            self.report_undeclared_variable(name);
        }
        let local = self.bind(name, declared.map_or(value.ty, |(ty, _)| ty));
        self.note_secret(local, |checker| checker.secret_origin(&value));
        StatementKind::Set(local, value)
    }

    /// Checks a variable's new value. `declared` is the variable's type, and the place that gave it that.
    fn value_for(&mut self, name: ast::Name, declared: Option<(Ty, Span)>, value: &ast::Expr) -> Expr {
        let value = self.value(value, declared.map(|(ty, _)| ty));
        if let Some((ty, place)) = declared
            && !fits(ty, value.ty)
        {
            let what = format!("`{}`", self.spelling(name));
            if let Some(error) = self.require(ty, &value, Code::TypeMismatch, &|| what.clone()) {
                error.label(place, "its type is set here");
                // The value of `n += "a"` includes the `n +=`, so it cannot be wrapped in a conversion.
                if value.span.start == name.span.start {
                    error.drop_edits();
                }
            }
        }
        value
    }

    fn report_undeclared_variable(&mut self, name: ast::Name) {
        let word = self.spelling(name).to_owned();
        if let Some(constant) = self.program.scopes.constant(name.span.file, name.symbol) {
            let declared = self.user_span(self.program.signatures[constant].span);
            self.error(Code::UnknownVariable, name.span, format!("`{word}` is a constant"))
                .label_if(declared, "declared here")
                .fix("keep changing state in a variable, and pass it along");
        } else if !self.state.unparsed.names.contains(&name.symbol) {
            let declare = || {
                Suggestion::new(format!("declare it with `let {word} = …`")).insert_before(name.span, "let ")
            };
            let fix = self.did_you_mean(name, self.flow.names()).unwrap_or_else(declare);
            self.error(Code::UnknownVariable, name.span, format!("unknown variable `{word}`")).fix(fix);
        }
    }

    fn return_(&mut self, value: Option<&ast::Expr>, span: Span) -> StatementKind {
        let (result, declared) = (self.frame.result, self.frame.result_span);
        // `return f()` passes on nothing from a function that returns nothing.
        let value = value.map(|value| self.expr(value, Some(result).filter(|&ty| ty != Ty::UNIT)));
        let error = match &value {
            None if fits(result, Ty::UNIT) => None,
            None => {
                let message = format!(
                    "this function returns {}, and this `return` gives nothing",
                    self.describe_type(result)
                );
                Some(self.error(Code::WrongReturn, span, message).fix("give it a value"))
            }
            Some(value) if result == Ty::UNIT && !fits(result, value.ty) => {
                let fix = self.suggest_result_type(value.ty);
                Some(self.error(Code::WrongReturn, value.span, "this function declares no result").fix(fix))
            }
            Some(value) => self.require(result, value, Code::WrongReturn, &|| "the result".to_owned()),
        };
        if let Some(error) = error {
            error.label_if(declared, "the result is declared here");
        }
        self.flow.is_unreachable = true;
        StatementKind::Return(value)
    }

    fn suggest_result_type(&mut self, ty: Ty) -> Suggestion {
        let name = self.program.type_name(ty);
        let fix = Suggestion::new(format!(
            "add `-> {name}` to its signature; to end with a status, call `exit_with`"
        ));
        // The result of `main` is ignored, so there `exit_with` is what was meant.
        if self.frame.context != Context::Function || self.spelling(self.declaration.name) == "main" {
            return fix;
        }
        if std::mem::replace(&mut self.signature_edits.result, true) {
            return fix;
        }
        // Replacing the `)` puts the result before any clause that another edit inserts after it.
        fix.replace(self.declaration.before_clauses, format!(") -> {name}"))
    }

    fn fail(&mut self, reason: &ast::Expr, span: Span) -> StatementKind {
        self.warn_of_placeholders(reason);
        let reason = self.value(reason, None);
        if !self.frame.can_fail {
            let fix = self.suggest_or_fail();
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
        self.frame.check_has_try = Some(false);
        let call = self.postfix_chain(call, None, Some(&mut handler));
        let has_try = self.frame.check_has_try.take() == Some(true);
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
        let Some((id, args)) = expr.as_call() else { return StatementKind::Discard(expr) };
        let callee = self.program.signatures[id].to_arc();
        self.flow.is_unreachable |= callee.is(FunctionAttribute::Exits);

        let is_standard = callee.origin == Origin::Prelude || callee.span.file == self.program.scopes.std;
        let is_pure = is_standard && callee.effects.is_empty() && !matches!(expr.ty, Ty::UNIT | Ty::ERROR);
        let updated = args.first().filter(|first| first.ty == expr.ty).and_then(Expr::as_local);
        if self.is_user() && is_pure && (!callee.can_fail || updated.is_some()) {
            let variable = updated.and_then(|local| self.locals[local].name);
            let target = variable.map_or("let result", |name| &self.program.symbols[name]);
            let fix = Suggestion::new(format!(
                "keep it: `{target} = {}`",
                self.program.sources.quote(written.span)
            ))
            .insert_before(written.span, format!("{target} = "));
            let message =
                format!("`{}` changes nothing, and its result is thrown away", self.program.name_of(id));
            // A call that can fail may be there only to see whether it does.
            let report = if callee.can_fail { Self::warning } else { Self::error };
            report(self, Code::DiscardedResult, written.span, message).fix(fix);
        }
        StatementKind::Discard(expr)
    }
}
