//! Literals, names and fields. An expected type only guides: the caller judges the result.

use foldhash::HashSet;
use sabline_abi::Code;

use super::annotation;
use super::body::{Checker, erroneous};
use super::call::Handler;
use super::habits;
use super::scope::Kind;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Bound, Ty, Type};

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
            return erroneous(expr.span);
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
                self.chain(expr, expected, None)
            }
            ast::ExprKind::Not(operand) => self.not(operand, span),
            ast::ExprKind::Negate(operand) => self.negate(operand, span),
            ast::ExprKind::Binary(operator, operands) => self.binary(*operator, operands, span),
            ast::ExprKind::Try(operand) => self.try_(operand, expected, span),
            ast::ExprKind::Fallback(parts) => self.fallback(parts, expected, span),
            ast::ExprKind::Lambda(code) => self.lambda(code, span),
            ast::ExprKind::Arrow(names, body) => {
                let known = expected.and_then(|ty| match &self.program.types[ty] {
                    Type::Function(params, result) => Some((params.to_vec(), Some(*result))),
                    Type::Error => Some((vec![Ty::ERROR; names.len()], Some(Ty::ERROR))),
                    _ => None,
                });
                self.arrow(names, body, known, span)
            }
        };
        if self.program.types.size(checked.ty) > limits::TYPE_SIZE {
            let message = format!("this value's type has more than {} parts", limits::TYPE_SIZE);
            self.error(Code::TooLarge, span, message).fix("describe deep data with a recursive record");
            return erroneous(span);
        }
        checked
    }

    /// Calls, indexes and fields applied one after another, all under one `try` or `check`.
    pub(super) fn chain(
        &mut self,
        expr: &ast::Expr,
        expected: Option<Ty>,
        mut handler: Option<&mut Handler>,
    ) -> Expr {
        match &expr.kind {
            ast::ExprKind::Call(path, args) => self.call(path, args, expected, handler, expr.span),
            ast::ExprKind::Index(parts) => {
                let whole = self.chain(&parts[0], None, handler.as_deref_mut());
                self.index(whole, &parts[1], handler, expr.span)
            }
            ast::ExprKind::Field(record, field) => {
                self.member(record, *field, expr.span).unwrap_or_else(|| {
                    let record = self.chain(record, None, handler);
                    self.field(record, *field, expr.span)
                })
            }
            _ => self.value(expr, expected),
        }
    }

    pub(super) fn is_defined(&self, name: ast::Name) -> bool {
        let (scopes, file) = (&self.program.scopes, name.span.file);
        self.flow.lookup(name.symbol).is_some()
            || scopes.constant(file, name.symbol).is_some()
            || scopes.function(file, name.symbol, &self.program.signatures).is_some()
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
        if let Some(found) =
            self.program.scopes.function(name.span.file, name.symbol, &self.program.signatures)
        {
            let candidates = found.to_vec();
            return self.function_value(&candidates, expected, name.span);
        }
        if !self.is_user() {
            if let Some(code) =
                self.word(name).strip_prefix('E').and_then(|number| Code::numbered(number.parse().ok()?))
            {
                return Expr { kind: ExprKind::Int(code as i64), ty: Ty::INT, span: name.span };
            }
            let variable = annotation::variable(self.program, name.symbol, &self.signature.variables);
            if let Some(ty) = variable.or_else(|| annotation::built_in(self.program, name)) {
                return Expr { kind: ExprKind::Zero, ty, span: name.span };
            }
        }
        let constants = self.program.scopes.program.constants.keys().copied();
        let fix = habits::variable(self.program, self.word(name), self.flow.names().chain(constants));
        self.error(Code::UnknownVariable, name.span, format!("unknown variable `{}`", self.word(name)))
            .fix(fix);
        erroneous(name.span)
    }

    fn constant(&mut self, id: FunctionId, span: Span) -> Expr {
        let Some(body) = self.program.body(id) else {
            let message = format!("the constant `{}` is defined by itself", self.program.name_of(id));
            self.error(Code::UnknownVariable, span, message)
                .fix("give it a value that does not depend on it");
            return erroneous(span);
        };
        let call = Call {
            callee: Callee::Function(id, Vec::new()),
            args: Vec::new(),
            on_failure: OnFailure::Impossible,
        };
        Expr { kind: ExprKind::Call(call), ty: body.code.result, span }
    }

    /// `module.name` that is not a call.
    fn member(&mut self, module: &ast::Expr, name: ast::Name, span: Span) -> Option<Expr> {
        let ast::ExprKind::Name(module) = module.kind else { return None };
        let (scopes, file) = (&self.program.scopes, span.file);
        if self.flow.lookup(module.symbol).is_some() || scopes.constant(file, module.symbol).is_some() {
            return None;
        }
        if let Some(&[constant, ..]) = scopes.member(file, module.symbol, Kind::Constant, name.symbol) {
            return Some(self.constant(constant, span));
        }
        scopes.member(file, module.symbol, Kind::Function, name.symbol)?;
        let written = self.program.sources.quote(span);
        let message = format!("`{written}` can be called, but it is not a value");
        self.error(Code::UnknownVariable, span, message).fix(format!("write `x => {written}(x)`"));
        Some(erroneous(span))
    }

    fn field(&mut self, record: Expr, name: ast::Name, span: Span) -> Expr {
        let fields = match self.program.types[record.ty] {
            Type::Error => return erroneous(span),
            Type::Record(id) => &self.program.types.records[id].fields[..],
            _ => &[],
        };
        if let Some(index) = fields.iter().position(|&(field, _)| field == name.symbol) {
            return Expr { ty: fields[index].1, kind: ExprKind::Field(Box::new(record), index), span };
        }
        let message = format!("{} has no field `{}`", self.a(record.ty), self.word(name));
        let fix = habits::field(self.program, &record, self.word(name));
        self.error(Code::NoSuchField, name.span, message).fix(fix);
        erroneous(span)
    }

    /// Checks values that must share a type, starting with one that can tell which.
    fn alike(&mut self, values: &[&ast::Expr], expected: Option<Ty>, what: &str) -> (Vec<Expr>, Option<Ty>) {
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
        let (items, item) = self.alike(&items.iter().collect::<Vec<_>>(), item, "every item of this list");
        let Some(item) = item else {
            return self.untyped("[]", "let items: List of Text = []", expected, span);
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
        let (keys, key) = self.alike(&keys, key, "every key of this map");
        let (values, value) = self.alike(&values, value, "every value of this map (a record can mix types)");
        let (Some(mut key), Some(value)) = (key, value) else {
            return self.untyped("{}", "let counts: Map of Text to Int = {}", expected, span);
        };
        if self.is_user() && !self.program.types.satisfies(key, Bound::Key, &[]) {
            let message = format!("a map's keys are Int or Text, but this is {}", self.a(key));
            self.error(Code::TypeMismatch, keys.first().map_or(span, |first| first.span), message)
                .fix("key it by `to_text(value)`");
            key = Ty::ERROR;
        }
        self.refuse_repeated_keys(&keys);
        let entries = keys.into_iter().zip(values).flat_map(<[Expr; 2]>::from).collect();
        Expr { kind: ExprKind::Map(entries), ty: self.program.types.intern(Type::Map(key, value)), span }
    }

    fn refuse_repeated_keys(&mut self, keys: &[Expr]) {
        let (mut numbers, mut texts) = (HashSet::default(), HashSet::default());
        for key in keys {
            let is_new = match &key.kind {
                ExprKind::Int(number) => numbers.insert(number),
                ExprKind::Text(text) => texts.insert(text),
                _ => true,
            };
            if !is_new {
                let message = format!("the key {} is given twice", self.program.sources.quote(key.span));
                self.error(Code::BadLiteral, key.span, message).fix("remove one");
            }
        }
    }

    fn untyped(&mut self, literal: &str, example: &str, expected: Option<Ty>, span: Span) -> Expr {
        let (code, message) = match expected {
            Some(expected) => {
                (Code::TypeMismatch, format!("this must be {}, which `{literal}` is not", self.a(expected)))
            }
            None => (Code::UntypedLiteral, format!("nothing here says what `{literal}` will hold")),
        };
        self.error(code, span, message).fix(format!("give it a type first, as in `{example}`"));
        erroneous(span)
    }

    fn record(&mut self, path: &ast::Path, given: &[(ast::Name, ast::Expr)], span: Span) -> Expr {
        let name = self.program.sources.quote(path.span());
        let Some(id) = annotation::record(self.program, path) else {
            let fix = match self.is_defined(path.name) {
                true => "a call's arguments are not named: remove the `name:` parts".to_owned(),
                false => annotation::namesakes(self.program, path)
                    .unwrap_or_else(|| format!("declare `record {name} {{ … }}`")),
            };
            self.error(Code::UnknownRecord, path.span(), format!("unknown record `{name}`")).fix(fix);
            given.iter().for_each(|(_, value)| drop(self.value(value, Some(Ty::ERROR))));
            return erroneous(span);
        };
        let fields = self.program.types.records[id].fields.clone();
        let mut is_given = vec![false; fields.len()];
        let (mut values, mut order) = (Vec::new(), Vec::new());
        for (position, (field, value)) in given.iter().enumerate() {
            let in_order = fields.get(position).filter(|&&(name, _)| name == field.symbol).map(|_| position);
            let index = in_order.or_else(|| fields.iter().position(|&(name, _)| name == field.symbol));
            let word = self.word(*field).to_owned();
            let declared = index.map_or(Ty::ERROR, |index| fields[index].1);
            values.push(self.value_of(value, Some(declared), &|| format!("the field `{word}`")));
            let message = match index {
                Some(index) if !std::mem::replace(&mut is_given[index], true) => {
                    order.push(index);
                    continue;
                }
                Some(_) => format!("the field `{word}` is given twice"),
                None => format!("`{name}` has no field `{word}`"),
            };
            let fix = format!("give each of {} once", habits::field_list(self.program, fields.iter()));
            self.error(Code::BadLiteral, field.span, message).fix(fix);
        }
        if order.len() == given.len() && order.len() < fields.len() {
            let missing =
                fields.iter().zip(&is_given).filter(|&(_, &is_given)| !is_given).map(|(field, _)| field);
            let message = format!("this `{name}` lacks {}", habits::field_list(self.program, missing));
            self.error(Code::BadLiteral, span, message).fix("give every field, in any order");
        }
        Expr { kind: ExprKind::Record(values, order), ty: self.program.types.intern(Type::Record(id)), span }
    }
}
