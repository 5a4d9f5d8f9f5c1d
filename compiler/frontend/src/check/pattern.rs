//! Turns a pattern into tests of a value, and the parts of it that names are bound to.

use foldhash::HashSet;
use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::branch::all;
use super::construct::Constructor;
use super::exhaustive::{Shape, Tag};
use crate::hir::{Block, Expr, ExprKind, Operator, Statement};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast::{self, Pattern, PatternKind};
use crate::types::{PRESENT, RecordKind, Ty, Type};

/// With the name of its field, if that is written.
type FieldPattern = (Option<ast::Name>, Pattern);

#[derive(Default)]
pub(super) struct Matched {
    /// In the order in which they must be made.
    pub tests: Vec<Expr>,
    /// For each test of a list's length, a call that ends the run if it is false.
    pub length_checks: Vec<Expr>,
    pub bindings: Vec<(ast::Name, Expr)>,
    pub shape: Shape,
    /// Whether a part of the value has the error type, so that the shape says nothing.
    pub has_error: bool,
}

/// The positions in a value at which a name means what an optional holds, and not the optional. In a `match`, those
/// are where some arm has `none`. A position is spelled as the steps that lead to it.
#[derive(Default)]
pub(super) struct Unwrapping(HashSet<String>);

impl Unwrapping {
    pub fn at_top() -> Unwrapping {
        Unwrapping(HashSet::from_iter([String::new()]))
    }
}

struct Matcher<'a> {
    unwrapping: &'a Unwrapping,
    matched: Matched,
}

impl Checker<'_> {
    pub(super) fn match_pattern(
        &mut self,
        pattern: &Pattern,
        subject: Expr,
        unwrapping: &Unwrapping,
    ) -> Matched {
        let mut matcher = Matcher { unwrapping, matched: Matched::default() };
        let shape = self.pattern(pattern, subject, "", &mut matcher);
        Matched { shape, ..matcher.matched }
    }

    /// For `let`, `for` and a parameter, where the pattern must match every value. Only a list's length is left to the run.
    pub(super) fn destructure(&mut self, pattern: &Pattern, value: Expr, out: &mut Block) {
        let value = self.hold(value, out);
        let Matched { tests, length_checks, bindings, .. } =
            self.match_pattern(pattern, value, &Unwrapping::default());
        if tests.len() > length_checks.len() {
            self.error(Code::BadMatch, pattern.span, "this pattern does not match every value")
                .fix("use `match` or `if let`, or add `else` to the `let`");
        }
        out.extend(length_checks.into_iter().map(Statement::discard));
        out.extend(self.bind_matched(bindings));
    }

    /// Like [`Checker::destructure`], for the patterns of a tuple whose length has been checked.
    pub(super) fn take_apart(&mut self, patterns: &[Pattern], tuple: Expr, span: Span, out: &mut Block) {
        for (index, pattern) in patterns.iter().enumerate() {
            let item = self.field_of(tuple.clone(), index, span);
            self.destructure(pattern, item, out);
        }
    }

    pub(super) fn bind_matched(&mut self, bindings: Vec<(ast::Name, Expr)>) -> Block {
        let mut seen = HashSet::default();
        let define = |(name, value): (ast::Name, Expr)| {
            if !seen.insert(name.symbol) {
                let message = format!("`{}` is bound twice in one pattern", self.spelling(name));
                self.error(Code::DuplicateField, name.span, message).fix("give each part its own name");
            }
            self.define(name, value.ty, value)
        };
        bindings.into_iter().map(define).collect()
    }

    /// The variables that a pattern declares.
    pub(super) fn new_names(&self, pattern: &Pattern) -> Vec<ast::Name> {
        let is_new = |&name: &ast::Name| {
            !self.spelling(name).starts_with(char::is_uppercase)
                && !matches!(self.spelling(name), "_" | "none")
        };
        pattern.names().into_iter().filter(is_new).collect()
    }

    pub(super) fn unwrapping_in(&self, arms: &[ast::Arm]) -> Unwrapping {
        let mut unwrapping = Unwrapping::default();
        let mut unvisited: Vec<_> = arms.iter().map(|arm| (&arm.pattern, String::new())).collect();
        while let Some((pattern, position)) = unvisited.pop() {
            match &pattern.kind {
                &PatternKind::Name(name) if self.spelling(name) == "none" => {
                    _ = unwrapping.0.insert(position)
                }
                PatternKind::Or(alternatives) => {
                    unvisited.extend(alternatives.iter().map(|inner| (inner, position.clone())))
                }
                PatternKind::Tuple(items) | PatternKind::List(items, _) => {
                    unvisited.extend(
                        items.iter().enumerate().map(|(index, item)| (item, format!("{position}.{index}"))),
                    );
                }
                PatternKind::Constructor(path, Some(fields)) => {
                    let steps = fields.iter().enumerate();
                    unvisited.extend(steps.map(|(index, (name, field))| {
                        (field, self.field_position(&position, path, *name, index))
                    }));
                }
                _ => {}
            }
        }
        unwrapping
    }

    fn field_position(
        &self,
        outer: &str,
        path: &[ast::Name],
        field: Option<ast::Name>,
        index: usize,
    ) -> String {
        let field = field.map_or_else(|| index.to_string(), |name| self.spelling(name).to_owned());
        format!("{outer}.{}.{field}", self.spelling(path[path.len() - 1]))
    }

    fn pattern(&mut self, pattern: &Pattern, subject: Expr, position: &str, matcher: &mut Matcher) -> Shape {
        let (span, is_optional) = (pattern.span, self.program.types.present(subject.ty).is_some());
        let word = if let PatternKind::Name(name) = pattern.kind { self.spelling(name) } else { "" };
        let is_new_name = !word.is_empty() && !word.starts_with(char::is_uppercase);
        let is_list = matches!(self.program.types[subject.ty], Type::List(_));
        match &pattern.kind {
            _ if word == "_" => Shape::Any,
            _ if subject.ty == Ty::ERROR || self.is_hole(subject.ty) && !is_new_name => {
                let names = self.new_names(pattern).into_iter();
                matcher.matched.bindings.extend(names.map(|name| (name, error_expr(span))));
                matcher.matched.has_error = true;
                Shape::Any
            }
            PatternKind::Or(alternatives) => self.alternatives(alternatives, &subject, position, matcher),
            _ if word == "none" => {
                if !is_optional {
                    return self.report_pattern(pattern, &subject, matcher);
                }
                matcher.matched.tests.push(self.is_variant(subject, 0));
                Shape::Node(Tag::Variant(0), Vec::new())
            }
            _ if is_optional && (!is_new_name || matcher.unwrapping.0.contains(position)) => {
                matcher.matched.tests.push(self.is_variant(subject.clone(), PRESENT));
                let present = self.field_of(subject, PRESENT, span);
                // A name unwraps only once.
                let inner = if is_new_name { "?" } else { position };
                Shape::Node(Tag::Variant(PRESENT), vec![self.pattern(pattern, present, inner, matcher)])
            }
            &PatternKind::Name(name) if is_new_name => {
                matcher.matched.bindings.push((name, subject));
                Shape::Any
            }
            PatternKind::Name(name) => {
                self.constructor_pattern(pattern, (&[*name], None), subject, position, matcher)
            }
            PatternKind::Constructor(path, fields) => {
                self.constructor_pattern(pattern, (path, fields.as_deref()), subject, position, matcher)
            }
            PatternKind::Literal(literal) => {
                let literal = self.value(literal, Some(subject.ty));
                self.equality_pattern(pattern, literal, subject, matcher)
            }
            PatternKind::Tuple(items) if is_list => {
                self.list_pattern((items, None), subject, position, matcher, span)
            }
            PatternKind::List(items, rest) if is_list => {
                self.list_pattern((items, *rest), subject, position, matcher, span)
            }
            PatternKind::List(..) => self.report_pattern(pattern, &subject, matcher),
            PatternKind::Tuple(items) => {
                if self
                    .program
                    .types
                    .args_of(subject.ty, RecordKind::Tuple)
                    .is_none_or(|types| types.len() != items.len())
                {
                    return self.report_pattern(pattern, &subject, matcher);
                }
                let item = |(index, item): (usize, &Pattern)| {
                    let part = self.field_of(subject.clone(), index, item.span);
                    self.pattern(item, part, &format!("{position}.{index}"), matcher)
                };
                Shape::Node(Tag::Variant(0), items.iter().enumerate().map(item).collect())
            }
        }
    }

    fn list_pattern(
        &mut self,
        (items, rest): (&[Pattern], Option<Option<ast::Name>>),
        list: Expr,
        position: &str,
        matcher: &mut Matcher,
        span: Span,
    ) -> Shape {
        let (length, wanted) = (
            self.call_known(KnownItem::Length, vec![list.clone()], span),
            Expr::int(items.len() as i64, span),
        );
        let operands = vec![length.clone(), wanted.clone(), Expr::bool(rest.is_some(), span)];
        matcher.matched.length_checks.push(self.call_known(KnownItem::RequireLength, operands, span));
        let comparison = if rest.is_some() { Operator::GreaterEqual } else { Operator::Equal };
        matcher.matched.tests.push(Expr::test(comparison, length, wanted.clone()));
        let item = |(index, item): (usize, &Pattern)| {
            let part =
                self.call_known(KnownItem::Get, vec![list.clone(), Expr::int(index as i64, span)], item.span);
            self.pattern(item, part, &format!("{position}.{index}"), matcher)
        };
        let shapes = items.iter().enumerate().map(item).collect();
        if let Some(name) = rest.flatten() {
            let others = self.call_known(KnownItem::Skip, vec![list, wanted], name.span);
            matcher.matched.bindings.push((name, others));
        }
        Shape::list(shapes, rest.is_some())
    }

    fn report_pattern(&mut self, pattern: &Pattern, subject: &Expr, matcher: &mut Matcher) -> Shape {
        if self.program.types.is_secret(subject.ty) {
            self.report_branch(subject, "match");
        } else {
            let message = format!("this pattern does not fit {}", self.describe_type(subject.ty));
            let fix = match pattern.kind {
                PatternKind::List(..) if self.program.types.is(subject.ty, RecordKind::Tuple) => {
                    "a tuple's pattern is `(a, b)`"
                }
                _ if self.program.types.is(subject.ty, RecordKind::Json) => {
                    "give it a type with `from_json`, or match on `json_type(value)`"
                }
                _ => "write a pattern of that type",
            };
            self.error(Code::TypeMismatch, pattern.span, message).fix(fix);
        }
        self.pattern(pattern, error_expr(pattern.span), "", matcher)
    }

    fn equality_pattern(
        &mut self,
        pattern: &Pattern,
        value: Expr,
        subject: Expr,
        matcher: &mut Matcher,
    ) -> Shape {
        if value.ty != subject.ty || self.program.types.carries_secret(value.ty) {
            return self.report_pattern(pattern, &subject, matcher);
        }
        let tag = match &value.kind {
            &ExprKind::Bool(truth) => Tag::Variant(truth.into()),
            ExprKind::Int(number) => Tag::Literal(number.to_string()),
            _ => Tag::Literal(self.program.sources.text(pattern.span).to_owned()),
        };
        matcher.matched.tests.push(Expr::test(Operator::Equal, subject, value));
        Shape::Node(tag, Vec::new())
    }

    /// Every alternative binds the same names. Each gets its value from the first that matches.
    fn alternatives(
        &mut self,
        alternatives: &[Pattern],
        subject: &Expr,
        position: &str,
        matcher: &mut Matcher,
    ) -> Shape {
        let (mut shapes, mut later) = (Vec::new(), None::<(Expr, Vec<(ast::Name, Expr)>)>);
        for alternative in alternatives.iter().rev() {
            let mut own = Matcher { unwrapping: matcher.unwrapping, matched: Matched::default() };
            shapes.push(self.pattern(alternative, subject.clone(), position, &mut own));
            let Matched { tests, mut bindings, has_error, .. } = own.matched;
            matcher.matched.has_error |= has_error;
            let mut test = all(tests).unwrap_or_else(|| Expr::bool(true, alternative.span));
            if let Some((later_test, mut others)) = later {
                let mut agree = others.len() == bindings.len();
                for (name, value) in &mut bindings {
                    match others.iter().position(|(other, other_value)| {
                        other.symbol == name.symbol && other_value.ty == value.ty
                    }) {
                        Some(index) => {
                            *value = Expr::choose(
                                test.clone(),
                                value.clone(),
                                others.swap_remove(index).1,
                                name.span,
                            )
                        }
                        None => agree = false,
                    }
                }
                if !agree {
                    let message = "every alternative must bind the same names, at the same types";
                    self.error(Code::BadMatch, alternative.span, message)
                        .fix("write `_` for the others, or give each its own arm");
                }
                test = Expr::test(Operator::Or, test, later_test);
            }
            later = Some((test, bindings));
        }
        if let Some((test, bindings)) = later {
            matcher.matched.tests.push(test);
            matcher.matched.bindings.extend(bindings);
        }
        Shape::Or(shapes)
    }

    fn constructor_pattern(
        &mut self,
        pattern: &Pattern,
        (path, fields): (&[ast::Name], Option<&[FieldPattern]>),
        subject: Expr,
        position: &str,
        matcher: &mut Matcher,
    ) -> Shape {
        let name = path[path.len() - 1];
        let Some(constructor) = self.constructor_for(subject.ty, path, fields.is_some()) else {
            let scopes = &self.program.scopes;
            let constant = match *path {
                [name] => scopes.constant(name.span.file, name.symbol),
                [module, name] => scopes.module_constant(name.span.file, module.symbol, name.symbol),
                _ => None,
            };
            return match (constant.filter(|_| fields.is_none()), &self.program.types[subject.ty]) {
                (Some(constant), _) => {
                    let value = self.constant(constant, pattern.span);
                    self.equality_pattern(pattern, value, subject, matcher)
                }
                (None, &Type::Record(id, _))
                    if !self.program.types.variants(subject.ty).is_empty() && path.len() == 1 =>
                {
                    self.report_no_variant(id, name);
                    self.pattern(pattern, error_expr(pattern.span), "", matcher)
                }
                _ => self.report_pattern(pattern, &subject, matcher),
            };
        };
        if let Some(variant) = constructor.variant {
            matcher.matched.tests.push(self.is_variant(subject.clone(), variant));
        }
        let (range, fields) = (self.fields_of(constructor), fields.unwrap_or_default());
        let declared = self.program.types.records[constructor.record].fields[range.clone()].to_vec();
        let mut shapes: Vec<_> = range.clone().map(|_| None).collect();
        // Fields can be left out only where the others are named, or where there are no parentheses.
        let is_partial = fields.len() < range.len() && fields.iter().any(|(name, _)| name.is_none());
        for (index, (field_name, field)) in fields.iter().enumerate() {
            let found = field_name
                .map_or(Some(index), |name| declared.iter().position(|field| field.name == name.symbol));
            let Some(at) = found.filter(|&at| !is_partial && shapes.get(at).is_some_and(Option::is_none))
            else {
                let message = format!(
                    "`{}` has the fields {}",
                    self.spelling(name),
                    super::suggest::field_list(self.program, &declared)
                );
                self.error(Code::BadLiteral, pattern.span, message)
                    .fix("give a pattern or `_` for each, or name those that you want");
                self.pattern(field, error_expr(field.span), "", matcher);
                continue;
            };
            let part = self.field_of(subject.clone(), range.start + at, field.span);
            shapes[at] = Some(self.pattern(
                field,
                part,
                &self.field_position(position, path, *field_name, index),
                matcher,
            ));
        }
        Shape::Node(
            Tag::Variant(constructor.variant.unwrap_or(0)),
            shapes.into_iter().map(Option::unwrap_or_default).collect(),
        )
    }

    /// The subject's own record or variant, if the path names it.
    fn constructor_for(&mut self, subject: Ty, path: &[ast::Name], has_fields: bool) -> Option<Constructor> {
        let Type::Record(record, _) = self.program.types[subject] else { return None };
        let mut names_it = |path: &[ast::Name]| {
            let (&name, module) = path.split_last()?;
            self.type_resolver()
                .record(&ast::Path { module: module.last().copied(), name })
                .filter(|&named| named == record)
        };
        let (&name, owner) = path.split_last()?;
        let is_record = has_fields && names_it(path).is_some();
        let is_owned = owner.is_empty() || names_it(owner).is_some();
        let declared = &self.program.types.records[record];
        if is_record && declared.variants.is_empty() && !declared.kind.is_opaque() {
            return Some(Constructor { record, variant: None });
        }
        self.variant_of(record, name).filter(|_| is_owned)
    }
}
