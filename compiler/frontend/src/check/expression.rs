//! Checks names and fields, and sends every other expression to its module.
//!
//! An `expected` type is a hint for expressions such as `[]`. The caller checks that the result has it.

use sabline_abi::Code;

use super::body::{Checker, Context, check_body, error_expr};
use super::call::written;
use super::failure::Handler;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure, Operator};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{RecordKind, Ty, Type};

impl Checker<'_> {
    /// Whether an expression has no type of its own, and so is checked after its neighbours.
    pub(super) fn needs_context(&self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ast::ExprKind::List(items) => items.iter().all(|item| self.needs_context(item)),
            ast::ExprKind::Map(entries) => entries.iter().all(|(_, value)| self.needs_context(value)),
            ast::ExprKind::Arrow(..) => true,
            _ => self.is_none(expr),
        }
    }

    pub(super) fn is_none(&self, expr: &ast::Expr) -> bool {
        matches!(expr.kind, ast::ExprKind::Name(name) if self.spelling(name) == "none" && !self.is_defined(name))
    }

    /// An expression that must have a value.
    pub(super) fn value(&mut self, expr: &ast::Expr, expected: Option<Ty>) -> Expr {
        let checked = self.expr(expr, expected);
        if checked.ty == Ty::UNIT {
            self.error(Code::NoResult, expr.span, "this call returns nothing")
                .fix("make it a statement of its own");
            return error_expr(expr.span);
        }
        match expected {
            Some(expected) => self.coerce(checked, expected),
            None => checked,
        }
    }

    /// An expression that must have a value of the type, where one is declared.
    pub(super) fn value_of(
        &mut self,
        expr: &ast::Expr,
        declared: Option<Ty>,
        what: &dyn Fn() -> String,
    ) -> Expr {
        let value = self.value(expr, declared);
        if let Some(declared) = declared {
            self.require(declared, &value, Code::TypeMismatch, what);
        }
        value
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr, expected: Option<Ty>) -> Expr {
        let span = expr.span;
        let literal = |kind, ty| Expr { kind, ty, span };
        let expected = expected.map(|ty| self.settled(ty)).filter(|&ty| !self.is_hole(ty));
        let mut checked = match &expr.kind {
            ast::ExprKind::Int(value) => literal(ExprKind::Int(*value), Ty::INT),
            ast::ExprKind::Float(value) => literal(ExprKind::Float(*value), Ty::FLOAT),
            ast::ExprKind::Bool(value) => literal(ExprKind::Bool(*value), Ty::BOOL),
            ast::ExprKind::Text(text) => literal(ExprKind::Text(text.as_str().into()), Ty::TEXT),
            ast::ExprKind::Name(name) => self.name(*name, expected),
            ast::ExprKind::List(_)
            | ast::ExprKind::Map(_)
            | ast::ExprKind::Set(_)
            | ast::ExprKind::Tuple(_) => self.collection(expr, expected),
            ast::ExprKind::Format(pieces) => self.fstring(pieces, span),
            ast::ExprKind::Field(..)
            | ast::ExprKind::Index(_)
            | ast::ExprKind::Slice(..)
            | ast::ExprKind::Call(..)
            | ast::ExprKind::Method(..)
            | ast::ExprKind::Apply(..)
            | ast::ExprKind::OptionalChain(_) => self.postfix_chain(expr, expected, None),
            ast::ExprKind::Present => self.present.take().unwrap_or_else(|| error_expr(span)),
            ast::ExprKind::Named(_, value) | ast::ExprKind::Inout(value) | ast::ExprKind::Let(_, value) => {
                if expected != Some(Ty::ERROR) {
                    let message = "this takes its arguments by position, and updates none";
                    self.error(Code::Arity, span, message).fix("write only the value");
                }
                self.expr(value, expected)
            }
            ast::ExprKind::In(operands) => self.in_(operands, span),
            ast::ExprKind::Complement(operand) => {
                let operand = self.value(operand, None);
                self.operate(Operator::BitXor, [operand, Expr::int(-1, span)], span)
            }
            ast::ExprKind::Block(block) => self.value_block(block, expected, span),
            ast::ExprKind::Not(operand) => self.not(operand, span),
            ast::ExprKind::Negate(operand) => self.negate(operand, span),
            ast::ExprKind::Binary(operator, operands) => self.binary(*operator, operands, span),
            ast::ExprKind::Try(keyword, operand) => self.try_(operand, *keyword, expected, span),
            ast::ExprKind::Error => error_expr(span),
            ast::ExprKind::Fallback(parts) => self.fallback(parts, expected, span),
            ast::ExprKind::Lambda(callable) => self.lambda(callable, Context::Lambda, span),
            ast::ExprKind::Arrow(names, body) => {
                let known = expected.and_then(|ty| match &self.program.types[ty] {
                    Type::Function(params, result) => Some((params.to_vec(), Some(*result))),
                    Type::Error => Some((vec![Ty::ERROR; names.len()], Some(Ty::ERROR))),
                    _ => None,
                });
                self.arrow(names, body, known, Context::Lambda, span)
            }
        };
        checked.ty = self.settled(checked.ty);
        if !self.state.short_comments.is_empty() && matches!(checked.ty, Ty::INT | Ty::FLOAT) {
            self.report_floor_division(span);
        }
        if !matches!(
            expr.kind,
            ast::ExprKind::Name(_)
                | ast::ExprKind::Field(..)
                | ast::ExprKind::Index(_)
                | ast::ExprKind::Call(..)
                | ast::ExprKind::Method(..)
        ) {
            self.state.occurrences.add_expression(span, checked.ty);
        }
        if self.program.types.size(checked.ty) > limits::TYPE_SIZE {
            let message = format!("this value's type has more than {} parts", limits::TYPE_SIZE);
            self.error(Code::TooLarge, span, message).fix("describe deep data with a recursive record");
            return error_expr(span);
        }
        checked
    }

    /// Python reads the `// 2` of `(a + b) // 2` as a division.
    fn report_floor_division(&mut self, operand: Span) {
        let Some(&comment) = self.state.short_comments.get(&operand.at_end()) else { return };
        let word = self.program.sources.text(comment)["//".len()..].trim();
        let variable = self.program.symbols.find(word).and_then(|name| {
            let constant = || {
                self.program.scopes.constant(comment.file, name).map(|id| self.program.signatures[id].result)
            };
            self.flow.lookup(name).map(|binding| self.locals[binding.local].ty).or_else(constant)
        });
        let is_number = word.starts_with(|first: char| first.is_ascii_digit())
            && word.replace('_', "").parse::<f64>().is_ok();
        // A constant that has not been checked yet has no type.
        if self.is_user() && (is_number || matches!(variable, Some(Ty::INT | Ty::UNIT))) {
            let fix = format!(
                "to divide, write `/ {word}`, which floors Ints; if it is a comment, add a word to it"
            );
            self.error(Code::Ambiguous, comment, "`//` starts a comment, and does not divide").fix(fix);
        }
    }

    /// Calls, indexes and fields applied one after another, all under one `try` or `check`.
    pub(super) fn postfix_chain(
        &mut self,
        expr: &ast::Expr,
        expected: Option<Ty>,
        mut handler: Option<&mut Handler>,
    ) -> Expr {
        let mut checked = match &expr.kind {
            ast::ExprKind::Call(name, args) => {
                self.call(&ast::Path { module: None, name: *name }, args, expected, handler, expr.span)
            }
            ast::ExprKind::Method(..)
                if let Some(update) = self.handled_update(expr, handler.as_deref_mut()) =>
            {
                update
            }
            ast::ExprKind::Method(receiver, name, args) => {
                self.method(receiver, *name, args, expected, handler, expr.span)
            }
            ast::ExprKind::Apply(function, args) => {
                let function = self.postfix_chain(function, None, handler.as_deref_mut());
                self.value_call(function, written(args), handler, expr.span)
            }
            ast::ExprKind::OptionalChain(parts) => self.optional_chain(parts, handler, expr.span),
            ast::ExprKind::Slice(whole, bounds) => {
                let whole = self.postfix_chain(whole, None, handler);
                self.slice(whole, bounds, expr.span)
            }
            ast::ExprKind::Index(parts) => {
                let whole = self.postfix_chain(&parts[0], None, handler.as_deref_mut());
                self.index(whole, &parts[1], handler, expr.span)
            }
            ast::ExprKind::Field(record, field) => self
                .qualified_variant(record, *field, None, expected, expr.span)
                .or_else(|| self.module_member(record, *field, expr.span))
                .unwrap_or_else(|| {
                    let record = self.postfix_chain(record, None, handler);
                    self.field(record, *field, expr.span)
                }),
            _ => return self.value(expr, expected),
        };
        checked.ty = self.settled(checked.ty);
        self.state.occurrences.add_expression(expr.span, checked.ty);
        checked
    }

    pub(super) fn is_defined(&self, name: ast::Name) -> bool {
        let (scopes, file) = (&self.program.scopes, name.span.file);
        self.flow.lookup(name.symbol).is_some()
            || scopes.constant(file, name.symbol).is_some()
            || scopes.function(file, name.symbol).is_some()
    }

    pub(super) fn is_variable(&self, name: ast::Name) -> bool {
        self.flow.lookup(name.symbol).is_some()
            || self.program.scopes.constant(name.span.file, name.symbol).is_some()
    }

    /// A local or a constant.
    pub(super) fn variable(&mut self, name: ast::Name) -> Option<Expr> {
        self.read(name).or_else(|| {
            let constant = self.program.scopes.constant(name.span.file, name.symbol)?;
            Some(self.constant(constant, name.span))
        })
    }

    fn name(&mut self, name: ast::Name, expected: Option<Ty>) -> Expr {
        if let Some(variable) = self.variable(name) {
            return variable;
        }
        if let Some(found) = self.program.scopes.function(name.span.file, name.symbol) {
            let overloads = found.to_vec();
            return self.function_value(&overloads, expected, name.span);
        }
        if self.spelling(name) == "none" {
            return self.none(expected, name.span);
        }
        if let Some(value) =
            self.library_name(name).or_else(|| self.bare_variant(name, None, expected, name.span))
        {
            return value;
        }
        if !self.state.unparsed.may_include(name.symbol) {
            let message = format!("unknown variable `{}`", self.spelling(name));
            let fix = self.suggest_variable(name);
            self.error(Code::UnknownVariable, name.span, message).fix(fix);
        }
        error_expr(name.span)
    }

    /// In the library, an error code such as `E602` is its number, and a type's name stands for the type.
    fn library_name(&mut self, name: ast::Name) -> Option<Expr> {
        if self.is_user() {
            return None;
        }
        if let Some(digits) = self.spelling(name).strip_prefix('E')
            && let Some(code) = digits.parse().ok().and_then(Code::numbered)
        {
            return Some(Expr { kind: ExprKind::Int(code as i64), ty: Ty::INT, span: name.span });
        }
        let ty = self.type_resolver().simple(name)?;
        Some(Expr { kind: ExprKind::Zero, ty, span: name.span })
    }

    pub(super) fn constant(&mut self, id: FunctionId, span: Span) -> Expr {
        check_body(self.program, self.state, id);
        let signature = &self.program.signatures[id];
        self.state.occurrences.add_function(span, id, signature);
        // Its body is missing only while that is being checked.
        if self.program.bodies[id].is_none() {
            let (declared, name) = (signature.span, self.program.name_of(id));
            let message = format!("the constant `{name}` is defined by itself");
            self.error(Code::UnknownVariable, span, message)
                .label(declared, "its definition starts here")
                .fix("give it a value that does not depend on it");
            return error_expr(span);
        }
        let call = Call {
            callee: Callee::Function(id, Vec::new()),
            args: Vec::new(),
            on_failure: OnFailure::Impossible,
        };
        Expr { kind: ExprKind::Call(call), ty: signature.result, span }
    }

    /// `module.name` that is not a call.
    fn module_member(&mut self, module: &ast::Expr, name: ast::Name, span: Span) -> Option<Expr> {
        let ast::ExprKind::Name(module) = module.kind else { return None };
        let (scopes, file) = (&self.program.scopes, span.file);
        if self.flow.lookup(module.symbol).is_some() || scopes.constant(file, module.symbol).is_some() {
            return None;
        }
        if let Some(constant) = scopes.module_constant(file, module.symbol, name.symbol) {
            return Some(self.constant(constant, span));
        }
        if scopes.aliases.contains_key(&module.symbol) && self.state.unparsed.may_include(name.symbol) {
            return Some(error_expr(span));
        }
        scopes.module_function(file, module.symbol, name.symbol)?;
        let written = self.program.sources.quote(span);
        let message = format!("`{written}` can be called, but it is not a value");
        self.error(Code::UnknownVariable, span, message).fix(format!("write `x => {written}(x)`"));
        Some(error_expr(span))
    }

    /// The position of a field that the program can name.
    pub(super) fn field_index(&self, ty: Ty, name: ast::Name) -> Option<usize> {
        let (record, _) = self.program.types.record(ty)?;
        let is_visible = record.variants.is_empty() && !record.kind.is_opaque() || !self.is_user();
        record.fields.iter().position(|field| field.name == name.symbol).filter(|_| is_visible)
    }

    pub(super) fn field_of(&mut self, record: Expr, index: usize, span: Span) -> Expr {
        Expr {
            ty: self.program.types.field_type(record.ty, index),
            kind: ExprKind::Field(Box::new(record), index),
            span,
        }
    }

    pub(super) fn field(&mut self, value: Expr, name: ast::Name, span: Span) -> Expr {
        let mut declared = None;
        if let Some((record, _)) = self.program.types.record(value.ty) {
            if let Some(index) = self.field_index(value.ty, name) {
                let (declared, field) = (record.fields[index].span, self.field_of(value, index, span));
                self.state.occurrences.add_name(name.span, field.ty, declared);
                return field;
            }
            if self.may_have_been_skipped(name, record.broken_text) {
                return error_expr(span);
            }
            declared = self.user_span(record.span).filter(|_| record.kind == RecordKind::Declared);
        }
        if value.ty != Ty::ERROR {
            let message = format!("{} has no field `{}`", self.describe_type(value.ty), self.spelling(name));
            let fix = self.suggest_field(&value, name);
            self.error(Code::NoSuchField, name.span, message).label_if(declared, "declared here").fix(fix);
        }
        error_expr(span)
    }
}
