//! Checks literals, names and fields.
//!
//! An `expected` type is a hint for expressions such as `[]`. The caller checks that the result has it.

use foldhash::HashMap;
use sabline_abi::Code;

use super::body::{Checker, check_body, error_expr, fits};
use super::failure::Handler;
use super::suggest;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Bound, Field, Record, Ty, Type};

/// Whether an expression has no type of its own, and so is checked after its neighbours.
pub(super) fn needs_context(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ast::ExprKind::List(items) => items.iter().all(needs_context),
        ast::ExprKind::Map(entries) => entries.iter().all(|(_, value)| needs_context(value)),
        ast::ExprKind::Arrow(..) => true,
        _ => false,
    }
}

impl Checker<'_> {
    /// An expression that must have a value.
    pub(super) fn value(&mut self, expr: &ast::Expr, expected: Option<Ty>) -> Expr {
        let checked = self.expr(expr, expected);
        if checked.ty == Ty::UNIT {
            self.error(Code::NoResult, expr.span, "this call returns nothing")
                .fix("make it a statement of its own");
            return error_expr(expr.span);
        }
        checked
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
        let checked = match &expr.kind {
            ast::ExprKind::Int(value) => literal(ExprKind::Int(*value), Ty::INT),
            ast::ExprKind::Float(value) => literal(ExprKind::Float(*value), Ty::FLOAT),
            ast::ExprKind::Bool(value) => literal(ExprKind::Bool(*value), Ty::BOOL),
            ast::ExprKind::Text(text) => literal(ExprKind::Text(text.as_str().into()), Ty::TEXT),
            ast::ExprKind::Name(name) => self.name(*name, expected),
            ast::ExprKind::List(items) => self.list(items, expected, span),
            ast::ExprKind::Map(entries) => self.map(entries, expected, span),
            ast::ExprKind::Record(path, fields) => self.record(path, fields, span),
            ast::ExprKind::Field(..) | ast::ExprKind::Index(_) | ast::ExprKind::Call(..) => {
                self.postfix_chain(expr, expected, None)
            }
            ast::ExprKind::Not(operand) => self.not(operand, span),
            ast::ExprKind::Negate(operand) => self.negate(operand, span),
            ast::ExprKind::Binary(operator, operands) => self.binary(*operator, operands, span),
            ast::ExprKind::Try(keyword, operand) => self.try_(operand, *keyword, expected, span),
            ast::ExprKind::Error => error_expr(span),
            ast::ExprKind::Fallback(parts) => self.fallback(parts, expected, span),
            ast::ExprKind::Lambda(callable) => self.lambda(callable, span),
            ast::ExprKind::Arrow(names, body) => {
                let known = expected.and_then(|ty| match &self.program.types[ty] {
                    Type::Function(params, result) => Some((params.to_vec(), Some(*result))),
                    Type::Error => Some((vec![Ty::ERROR; names.len()], Some(Ty::ERROR))),
                    _ => None,
                });
                self.arrow(names, body, known, span)
            }
        };
        if !matches!(
            expr.kind,
            ast::ExprKind::Name(_)
                | ast::ExprKind::Field(..)
                | ast::ExprKind::Index(_)
                | ast::ExprKind::Call(..)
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

    /// Calls, indexes and fields applied one after another, all under one `try` or `check`.
    pub(super) fn postfix_chain(
        &mut self,
        expr: &ast::Expr,
        expected: Option<Ty>,
        mut handler: Option<&mut Handler>,
    ) -> Expr {
        let checked = match &expr.kind {
            ast::ExprKind::Call(path, args) => self.call(path, args, expected, handler, expr.span),
            ast::ExprKind::Index(parts) => {
                let whole = self.postfix_chain(&parts[0], None, handler.as_deref_mut());
                self.index(whole, &parts[1], handler, expr.span)
            }
            ast::ExprKind::Field(record, field) => {
                self.module_member(record, *field, expr.span).unwrap_or_else(|| {
                    let is_handled = handler.is_some();
                    let record = self.postfix_chain(record, None, handler);
                    self.field(record, *field, is_handled, expr.span)
                })
            }
            _ => return self.value(expr, expected),
        };
        self.state.occurrences.add_expression(expr.span, checked.ty);
        checked
    }

    pub(super) fn is_defined(&self, name: ast::Name) -> bool {
        let (scopes, file) = (&self.program.scopes, name.span.file);
        self.flow.lookup(name.symbol).is_some()
            || scopes.constant(file, name.symbol).is_some()
            || scopes.function(file, name.symbol).is_some()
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
        if let Some(value) = self.library_name(name) {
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

    fn constant(&mut self, id: FunctionId, span: Span) -> Expr {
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

    fn field(&mut self, value: Expr, name: ast::Name, is_handled: bool, span: Span) -> Expr {
        let mut declared = None;
        if let Type::Record(id) = self.program.types[value.ty] {
            let record = &self.program.types.records[id];
            if let Some(index) = record.fields.iter().position(|field| field.name == name.symbol) {
                let field = record.fields[index];
                self.state.occurrences.add_name(name.span, field.ty, field.span);
                return Expr { ty: field.ty, kind: ExprKind::Field(Box::new(value), index), span };
            }
            if record.has_syntax_error {
                return error_expr(span);
            }
            declared = self.user_span(record.span);
        }
        if value.ty != Ty::ERROR {
            let message = format!("{} has no field `{}`", self.describe_type(value.ty), self.spelling(name));
            let fix = self.suggest_field(&value, name, is_handled);
            self.error(Code::NoSuchField, name.span, message).label_if(declared, "declared here").fix(fix);
        }
        error_expr(span)
    }

    /// Checks values that must share a type, starting with one that can tell which.
    fn check_same_type(
        &mut self,
        values: &[&ast::Expr],
        expected: Option<Ty>,
        what: &str,
    ) -> (Vec<Expr>, Option<Ty>) {
        let Some(leader) =
            values.iter().position(|value| !needs_context(value)).or((!values.is_empty()).then_some(0))
        else {
            return (Vec::new(), expected);
        };
        let first = self.value(values[leader], expected);
        let ty = first.ty;
        let mut first = Some(first);
        let check = |(index, value): (usize, &&ast::Expr)| {
            first
                .take_if(|_| index == leader)
                .unwrap_or_else(|| self.value_of(value, Some(ty), &|| what.to_owned()))
        };
        (values.iter().enumerate().map(check).collect(), Some(ty))
    }

    fn list(&mut self, items: &[ast::Expr], expected: Option<Ty>, span: Span) -> Expr {
        let item = expected.and_then(|ty| match self.program.types[ty] {
            Type::List(item) => Some(item),
            Type::Error => Some(Ty::ERROR),
            _ => None,
        });
        let (items, item) =
            self.check_same_type(&items.iter().collect::<Vec<_>>(), item, "every item of this list");
        let Some(item) = item else {
            return self.report_untyped("[]", "let items: List of Text = []", expected, span);
        };
        Expr { kind: ExprKind::List(items), ty: self.program.types.intern(Type::List(item)), span }
    }

    fn map(&mut self, entries: &[(ast::Expr, ast::Expr)], expected: Option<Ty>, span: Span) -> Expr {
        let (key, value) = match expected.map(|ty| &self.program.types[ty]) {
            Some(&Type::Map(key, value)) => (Some(key), Some(value)),
            Some(Type::Error) => (Some(Ty::ERROR), Some(Ty::ERROR)),
            _ => (None, None),
        };
        let (keys, values): (Vec<_>, Vec<_>) = entries.iter().map(|(key, value)| (key, value)).unzip();
        let (keys, key) = self.check_same_type(&keys, key, "every key of this map");
        let (values, value) =
            self.check_same_type(&values, value, "every value of this map (a record can mix types)");
        let (Some(mut key), Some(value)) = (key, value) else {
            return self.report_untyped("{}", "let counts: Map of Text to Int = {}", expected, span);
        };
        if self.is_user() && !self.program.types.satisfies(key, Bound::Key, &[]) {
            let message = format!("a map's keys are Int or Text, but this is {}", self.describe_type(key));
            self.error(Code::TypeMismatch, keys.first().map_or(span, |first| first.span), message)
                .fix("key it by `to_text(value)`");
            key = Ty::ERROR;
        }
        self.report_repeated_keys(&keys);
        let entries = keys.into_iter().zip(values).flat_map(<[Expr; 2]>::from).collect();
        Expr { kind: ExprKind::Map(entries), ty: self.program.types.intern(Type::Map(key, value)), span }
    }

    fn report_repeated_keys(&mut self, keys: &[Expr]) {
        let (mut numbers, mut texts) = (HashMap::default(), HashMap::default());
        for key in keys {
            let first = match &key.kind {
                ExprKind::Int(number) => *numbers.entry(number).or_insert(key.span),
                ExprKind::Text(text) => *texts.entry(text).or_insert(key.span),
                _ => continue,
            };
            if first != key.span {
                let message = format!("the key {} is given twice", self.program.sources.quote(key.span));
                self.error(Code::BadLiteral, key.span, message)
                    .label(first, "first given here")
                    .fix("remove one");
            }
        }
    }

    fn report_untyped(&mut self, literal: &str, example: &str, expected: Option<Ty>, span: Span) -> Expr {
        let (code, message) = match expected {
            Some(expected) => (
                Code::TypeMismatch,
                format!("this must be {}, which `{literal}` is not", self.describe_type(expected)),
            ),
            None => (Code::UntypedLiteral, format!("nothing here says what `{literal}` will hold")),
        };
        self.error(code, span, message).fix(format!("give it a type first, as in `{example}`"));
        error_expr(span)
    }

    fn record(&mut self, path: &ast::Path, given: &[(ast::Name, ast::Expr)], span: Span) -> Expr {
        let Some((id, ty)) = self.type_resolver().record(path) else {
            self.report_unknown_record(path);
            for (_, value) in given {
                self.value(value, Some(Ty::ERROR));
            }
            return error_expr(span);
        };
        let Record { fields, has_syntax_error, span: declared, .. } = self.program.types.records[id].clone();
        let record = |checker: &Self| checker.program.sources.quote(path.span());
        let mut given_at: Vec<Option<Span>> = vec![None; fields.len()];
        let (mut values, mut order) = (Vec::new(), Vec::new());
        for (position, &(name, ref value)) in given.iter().enumerate() {
            let is_in_order = fields.get(position).is_some_and(|field| field.name == name.symbol);
            let index = if is_in_order {
                Some(position)
            } else {
                fields.iter().position(|field| field.name == name.symbol)
            };
            values.push(self.field_value(index.map(|index| fields[index]), name, value));
            let (message, earlier) = match index {
                Some(index) if given_at[index].is_none() => {
                    given_at[index] = Some(name.span);
                    order.push(index);
                    continue;
                }
                Some(index) => {
                    (format!("the field `{}` is given twice", self.spelling(name)), given_at[index])
                }
                None if has_syntax_error => continue,
                None => (format!("`{}` has no field `{}`", record(self), self.spelling(name)), None),
            };
            let fix = format!("give each of {} once", suggest::field_list(self.program, &fields));
            self.error(Code::BadLiteral, name.span, message).label_if(earlier, "first given here").fix(fix);
        }
        if order.len() == given.len() && order.len() < fields.len() && !has_syntax_error {
            let missing =
                fields.iter().zip(&given_at).filter(|(_, given)| given.is_none()).map(|(field, _)| field);
            let message =
                format!("this `{}` lacks {}", record(self), suggest::field_list(self.program, missing));
            let declared = self.user_span(declared);
            self.error(Code::BadLiteral, span, message)
                .label_if(declared, "declared here")
                .fix("give every field, in any order");
        }
        Expr { kind: ExprKind::Record(values, order), ty, span }
    }

    /// The value of `name: value` in a record literal. `field` is `None` if the record has no such field.
    fn field_value(&mut self, field: Option<Field>, name: ast::Name, value: &ast::Expr) -> Expr {
        let Some(field) = field else { return self.value(value, Some(Ty::ERROR)) };
        self.state.occurrences.add_name(name.span, field.ty, field.span);
        let value = self.value(value, Some(field.ty));
        if !fits(field.ty, value.ty) {
            let (what, declared) =
                (format!("the field `{}`", self.spelling(name)), self.user_span(field.span));
            if let Some(error) = self.require(field.ty, &value, Code::TypeMismatch, &|| what.clone()) {
                error.label_if(declared, "the field is declared here");
            }
        }
        value
    }

    fn report_unknown_record(&mut self, path: &ast::Path) {
        let is_function = self.is_defined(path.name);
        if self.state.unparsed.may_include_record(path) && !is_function {
            return;
        }
        let name = self.program.sources.quote(path.span());
        let fix = if is_function {
            "a call's arguments are not named: remove the `name:` parts".into()
        } else {
            suggest::ambiguous_record(self.program, path)
                .unwrap_or_else(|| format!("declare `record {name} {{ … }}`").into())
        };
        self.error(Code::UnknownRecord, path.span(), format!("unknown record `{name}`")).fix(fix);
    }
}
