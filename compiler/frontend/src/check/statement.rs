//! Checks statements other than loops, branches and updates.

use sabline_abi::Code;

use super::body::{Checker, Context, error_expr, fits};
use super::branch::Tail;
use super::suggest;
use crate::attribute::FunctionAttribute;
use crate::diagnostic::Suggestion;
use crate::hir::{Block, Expr, ExprKind, Statement, StatementKind};
use crate::source::{Origin, Span};
use crate::syntax::{ast, foreign};
use crate::types::Ty;

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &ast::Block) -> Block {
        self.block_for(block, None)
    }

    /// With `tail`, the block's last statement gives a value.
    pub(super) fn block_for(&mut self, block: &ast::Block, tail: Option<&mut Tail>) -> Block {
        let (writes, continues) = (self.frame.writes.len(), self.continue_count());
        let checked = self.scoped(&[], |checker| checker.statements(block, tail));
        if self.flow.is_unreachable && self.continue_count() == continues {
            self.note_writes_leave_loop(writes);
        }
        checked
    }

    fn statements(&mut self, block: &ast::Block, mut tail: Option<&mut Tail>) -> Block {
        let mut checked = Vec::with_capacity(block.statements.len());
        let mut statements = block.statements.iter().peekable();
        while let Some(statement) = statements.next() {
            if let Some(keyword) = self.foreign_let(statement)
                && let Some(next) = statements.peek()
            {
                match &next.kind {
                    ast::StatementKind::Assign { name, value } => {
                        self.report_foreign_let(keyword);
                        self.let_(&ast::Pattern::name(*name), None, value, &mut checked);
                        statements.next();
                        continue;
                    }
                    ast::StatementKind::Error(_) => continue,
                    _ => {}
                }
            }
            let gives_value = matches!(
                statement.kind,
                ast::StatementKind::Expr(_)
                    | ast::StatementKind::If { .. }
                    | ast::StatementKind::Match { .. }
                    | ast::StatementKind::Check { .. }
            );
            let tail = tail.take_if(|_| gives_value && statements.peek().is_none());
            if let (Some(_), Some(Statement { kind: StatementKind::Discard(previous), .. })) =
                (&tail, checked.last())
                && previous.ty != Ty::UNIT
            {
                self.report_stray(statement.span, None);
            }
            self.statement(statement, tail, &mut checked);
        }
        if tail.is_some() && !self.flow.is_unreachable && !self.frame.has_syntax_error {
            self.error(Code::NoResult, block.end, "this block gives no value")
                .fix("end it with an expression, or leave with `return`, `fail`, `continue` or `break`");
        }
        checked
    }

    fn statement(&mut self, statement: &ast::Statement, tail: Option<&mut Tail>, out: &mut Block) {
        let mut span = statement.span;
        let kind = match &statement.kind {
            ast::StatementKind::Let { pattern, annotation, value } => {
                return self.let_(pattern, annotation.as_ref(), value, out);
            }
            ast::StatementKind::Assign { name, value } => self.assign(*name, value),
            ast::StatementKind::Update { target, operator, value } => {
                return self.update(target, *operator, value, out);
            }
            ast::StatementKind::Match { subject, arms } => self.match_(subject, arms, tail, span, out),
            ast::StatementKind::Return(value) => self.return_(value.as_ref(), span),
            ast::StatementKind::Fail(reason) => self.fail(reason, span),
            ast::StatementKind::If { arms, otherwise } => self.if_(arms, otherwise.as_ref(), tail, span),
            ast::StatementKind::Check { call, value, on_ok, reason, on_fail } => {
                self.check(call, (*value, on_ok), (*reason, on_fail), tail)
            }
            ast::StatementKind::Expr(expr) => match (self.loop_exit(expr), tail) {
                (Some(exit), _) => exit,
                (None, Some(tail)) => self.give(expr, tail),
                // The `{}` of an arm that does nothing.
                (None, None) if matches!(&expr.kind, ast::ExprKind::Map(entries) if entries.is_empty()) => {
                    return;
                }
                (None, None) if self.update_by_method(expr, None, out) => return,
                (None, None) => self.discard(expr),
            },
            ast::StatementKind::Loop { head, invariants, body } => {
                span = body.statements.first().map_or(body.end, |first| first.span).to(body.end);
                self.loop_(head, invariants, body)
            }
            ast::StatementKind::Error(variables) => {
                self.syntax_error(variables);
                StatementKind::Discard(error_expr(span))
            }
        };
        out.push(Statement { kind, span });
    }

    /// Notes code that could not be parsed, and gives its variables the error type.
    pub(super) fn syntax_error(&mut self, variables: &[ast::Name]) {
        (self.frame.has_syntax_error, self.holes.may_lack_uses) = (true, true);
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

    fn let_(
        &mut self,
        pattern: &ast::Pattern,
        annotation: Option<&ast::Type>,
        value: &ast::Expr,
        out: &mut Block,
    ) {
        let declared =
            annotation.map(|annotation| (self.type_resolver().resolve(annotation), annotation.span));
        let ast::PatternKind::Name(name) = pattern.kind else {
            if let (ast::ExprKind::Fallback(parts), None) = (&value.kind, declared) {
                return self.let_else(pattern, parts, out);
            }
            let value = self.value_of(value, declared.map(|(ty, _)| ty), &|| "this value".to_owned());
            return self.destructure(pattern, value, out);
        };
        self.assignment_target = Some(name.span);
        let value = self.value_for(name, declared, value);
        self.assignment_target = None;
        out.push(self.define(name, declared.map_or(value.ty, |(ty, _)| ty), value));
    }

    /// Declares a variable with its first value.
    pub(super) fn define(&mut self, name: ast::Name, ty: Ty, value: Expr) -> Statement {
        self.note_stored(&value);
        let local = self.declare(name, ty);
        self.note_origin(local, &value);
        Statement { span: name.span.to(value.span), ..Statement::set(local, value) }
    }

    fn assign(&mut self, name: ast::Name, value: &ast::Expr) -> StatementKind {
        let reads = self.updates.read_count();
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
        let ty = declared.map_or(value.ty, |(ty, _)| ty);
        self.store(name, ty, value, reads)
    }

    /// Gives a variable a value that has been checked. `reads` is how many reads there were before that value.
    pub(super) fn store(&mut self, name: ast::Name, ty: Ty, value: Expr, reads: usize) -> StatementKind {
        self.report_fixed_variable(name);
        let local = self.bind(name, ty);
        self.note_assignment(local, &value, name.span.to(value.span), reads);
        self.note_write(local, Vec::new(), &value, name.span);
        self.note_stored(&value);
        self.note_origin(local, &value);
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

    pub(super) fn report_undeclared_variable(&mut self, name: ast::Name) {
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
        let is_first = std::mem::take(&mut self.frame.infers_result);
        let value = value.map(|value| {
            if result == Ty::UNIT {
                self.expr(value, None)
            } else {
                self.value(value, Some(result).filter(|_| !is_first))
            }
        });
        if is_first {
            self.frame.result = value.as_ref().map_or(Ty::UNIT, |value| value.ty);
        }
        value.iter().for_each(|value| self.note_stored(value));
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
        if !self.note_passed_up() {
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

    /// Reports a statement that starts with `-` or `(`, which was probably meant to continue the one before it.
    fn report_stray(&mut self, statement: Span, discarded: Option<&Expr>) {
        let (message, fix) = match self.program.sources.text(statement).as_bytes() {
            [b'-', ..] => {
                ("this `-` starts a new statement", "to subtract, write `a - b`, with a space on each side")
            }
            [b'(', ..] if discarded.is_none_or(|expr| !matches!(expr.kind, ExprKind::Block(..))) => {
                ("this `(` starts a new statement", "to call a function, remove the space before it")
            }
            _ => return,
        };
        self.error(Code::Ambiguous, statement, message).fix(fix);
    }

    fn discard(&mut self, written: &ast::Expr) -> StatementKind {
        self.discarded_call = match &written.kind {
            ast::ExprKind::Try(_, call) => Some(call.span),
            ast::ExprKind::Fallback(parts) => Some(parts[0].span),
            _ => None,
        };
        let expr = self.expr(written, None);
        let is_plain = matches!(written.kind, ast::ExprKind::Method(..) | ast::ExprKind::Fallback(_));
        if !is_plain {
            self.report_stray(written.span, Some(&expr));
        }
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
