//! Checks operators, including `+` on text.

use sabline_abi::Code;

use super::body::{Checker, Context, error_expr, fits};
use super::lambda::expression_callable;
use crate::hir::{Expr, ExprKind, Operator};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Bound, RecordKind, TAG, Ty, Type};

impl Checker<'_> {
    pub(super) fn not(&mut self, operand: &ast::Expr, span: Span) -> Expr {
        let operand = self.value(operand, None);
        self.apply_or_defer([operand], span, |checker, [operand]| {
            checker.require(Ty::BOOL, &operand, Code::TypeMismatch, &|| "what follows `not`".to_owned());
            Expr { kind: ExprKind::Not(Box::new(operand)), ty: Ty::BOOL, span }
        })
    }

    pub(super) fn negate(&mut self, operand: &ast::Expr, span: Span) -> Expr {
        let operand = self.value(operand, None);
        self.apply_or_defer([operand], span, |checker, [operand]| {
            if !checker.is_number(operand.ty) && !checker.is_money(operand.ty) {
                let message = format!(
                    "`-` needs a number or an amount, but this is {}",
                    checker.describe_type(operand.ty)
                );
                checker
                    .error(Code::TypeMismatch, span, message)
                    .fix("to sort from the largest, `reverse` the sorted list");
                return error_expr(span);
            }
            Expr { ty: operand.ty, kind: ExprKind::Negate(Box::new(operand)), span }
        })
    }

    pub(super) fn binary(&mut self, operator: Operator, [left, right]: &[ast::Expr; 2], span: Span) -> Expr {
        if matches!(operator, Operator::And | Operator::Or) {
            return self.logical(operator, left, right, span);
        }
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        if let Some(subject) = [(left, right), (right, left)]
            .into_iter()
            .find_map(|(subject, other)| (is_equality && self.is_none(other)).then_some(subject))
        {
            return self.compare_with_none(operator, subject, span);
        }
        let operands = if self.needs_context(left) && !self.needs_context(right) {
            let right = self.value(right, None);
            [self.value(left, Some(right.ty)), right]
        } else {
            let left = self.value(left, None);
            // The hint also tells whose variant a bare name is.
            let expected = Some(left.ty).filter(|_| {
                self.needs_context(right) || is_equality && !self.program.types.carries_secret(left.ty)
            });
            [left, self.value(right, expected)]
        };
        self.operate(operator, operands, span)
    }

    /// Whether an optional has a value is no secret, as a list's length is none.
    fn compare_with_none(&mut self, operator: Operator, subject: &ast::Expr, span: Span) -> Expr {
        let subject = self.value(subject, None);
        let types = &self.program.types;
        if types.present(subject.ty).is_none() && !types.is(subject.ty, RecordKind::Json) {
            if types.is_secret(subject.ty) {
                self.report_branch(&subject, "== none");
            } else if subject.ty != Ty::ERROR {
                let message = format!("{} is never `none`", self.describe_type(subject.ty));
                self.error(Code::TypeMismatch, span, message)
                    .fix("only a `T?` can be; test for a key with `key in map`");
            }
            return error_expr(span);
        }
        let tag = self.field_of(subject, TAG, span);
        Expr { span, ..Expr::test(operator, tag, Expr::int(0, span)) }
    }

    pub(super) fn is_variant(&mut self, value: Expr, variant: usize) -> Expr {
        let span = value.span;
        Expr::test(Operator::Equal, self.field_of(value, TAG, span), Expr::int(variant as i64, span))
    }

    pub(super) fn operate(&mut self, operator: Operator, operands: [Expr; 2], span: Span) -> Expr {
        if operands.iter().any(|operand| operand.ty == Ty::ERROR) {
            return error_expr(span);
        }
        if operator == Operator::Add
            && operands.iter().any(|operand| self.program.types.without_secret(operand.ty) == Ty::TEXT)
        {
            return self.join(operands.into(), span);
        }
        self.apply_or_defer(operands, span, |checker, operands| {
            let mut operands = checker.balanced(operator, operands);
            if let Some(item) = checker.function_for(operator, &operands) {
                return checker.call_known(item, operands.into(), span);
            }
            if matches!(operator, Operator::Equal | Operator::NotEqual) && operands[0].ty != operands[1].ty {
                operands = operands.map(|operand| checker.reveal_items(operand));
            }
            match checker.result_of(operator, operands[0].ty, operands[1].ty) {
                Some(ty) => Expr { kind: ExprKind::Binary(operator, Box::new(operands)), ty, span },
                None => checker.report_operands(operator, &operands, span),
            }
        })
    }

    /// Converts one operand to the other's type, where that is allowed.
    fn balanced(&mut self, operator: Operator, [left, right]: [Expr; 2]) -> [Expr; 2] {
        let converts = |ty| ty == Ty::FLOAT || matches!(operator, Operator::Equal | Operator::NotEqual);
        let right = if converts(left.ty) { self.coerce(right, left.ty) } else { right };
        let left = if converts(right.ty) { self.coerce(left, right.ty) } else { left };
        self.unifies(left.ty, right.ty);
        [left, right].map(|operand| Expr { ty: self.settled(operand.ty), ..operand })
    }

    /// The prelude function that an operator stands for, if any.
    fn function_for(&self, operator: Operator, [left, right]: &[Expr; 2]) -> Option<KnownItem> {
        let types = &self.program.types;
        let (is_list, is_set) = (matches!(types[left.ty], Type::List(_)), types.is(left.ty, RecordKind::Set));
        match operator {
            Operator::Multiply if (is_list || left.ty == Ty::TEXT) && right.ty == Ty::INT => {
                Some(KnownItem::Repeat)
            }
            _ if left.ty != right.ty => None,
            Operator::Add if is_list => Some(KnownItem::Concat),
            Operator::Add if types.is(left.ty, RecordKind::Bytes) => Some(KnownItem::Append),
            Operator::BitOr if is_set || matches!(types[left.ty], Type::Map(..)) => Some(KnownItem::Union),
            Operator::BitAnd if is_set => Some(KnownItem::Intersection),
            Operator::Subtract if is_set => Some(KnownItem::Difference),
            // The library shifts as the machine does.
            Operator::ShiftLeft if self.is_user() && left.ty == Ty::INT => Some(KnownItem::ShiftedLeft),
            Operator::ShiftRight if self.is_user() && left.ty == Ty::INT => Some(KnownItem::ShiftedRight),
            _ => None,
        }
    }

    fn result_of(&self, operator: Operator, left: Ty, right: Ty) -> Option<Ty> {
        use Operator::*;
        // These sort, but `a < b < c` and `none < 1` are mistakes.
        let is_mistake = left == Ty::BOOL
            || [RecordKind::Optional, RecordKind::Set].iter().any(|&kind| self.program.types.is(left, kind));
        let is_ordered =
            !is_mistake && self.program.types.satisfies(left, Bound::Ordered, &self.signature.bounds);
        match operator {
            Multiply if self.is_money(left) && right == Ty::INT => Some(left),
            Multiply if left == Ty::INT && self.is_money(right) => Some(right),
            _ if left != right => None,
            Equal | NotEqual => Some(Ty::BOOL),
            Less | LessEqual | Greater | GreaterEqual => is_ordered.then_some(Ty::BOOL),
            Add | Subtract => (self.is_number(left) || self.is_money(left)).then_some(left),
            Multiply | Divide | Remainder => self.is_number(left).then_some(left),
            BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight | And | Or => (left == Ty::INT).then_some(left),
        }
    }

    fn report_operands(&mut self, operator: Operator, [left, right]: &[Expr; 2], span: Span) -> Expr {
        let divides = matches!(operator, Operator::Divide | Operator::Remainder);
        let (code, fix) = if divides && self.is_money(left.ty) && !self.is_money(right.ty) {
            (Code::MoneyDivision, "name the rounding: `try divide_or_fail(amount, n, \"half_even\")`".into())
        } else if !divides && operator != Operator::Multiply && self.differ_in_currency(left.ty, right.ty) {
            (Code::MixedCurrencies, "convert one, with a rate of your own".into())
        } else {
            (Code::TypeMismatch, self.suggest_operands(operator, left, right))
        };
        let message = format!(
            "`{}` does not work on {} and {}",
            operator.spelling(),
            self.describe_type(left.ty),
            self.describe_type(right.ty)
        );
        self.error(code, span, message).fix(fix);
        error_expr(span)
    }

    fn is_number(&self, ty: Ty) -> bool {
        self.program.types.satisfies(ty, Bound::Number, &self.signature.bounds)
    }

    fn is_money(&self, ty: Ty) -> bool {
        matches!(self.program.types[ty], Type::Money(_))
    }

    fn logical(&mut self, operator: Operator, left: &ast::Expr, right: &ast::Expr, span: Span) -> Expr {
        let combine =
            |operands| Expr { kind: ExprKind::Binary(operator, Box::new(operands)), ty: Ty::BOOL, span };
        let left = self.logical_operand(left, operator);
        if self.program.types.is_secret(left.ty) {
            // Whether the right side runs is itself a secret, so all of it is deferred.
            let right = self.closure(Context::AfterSecret, Ty::BOOL, span, |checker| {
                let right = checker.logical_operand(right, operator);
                expression_callable(Vec::new(), checker.forced(right))
            });
            let helper = if operator == Operator::And { KnownItem::SecretAnd } else { KnownItem::SecretOr };
            return self.call_known(helper, vec![left, right], span);
        }
        let right = self.logical_operand(right, operator);
        if !self.program.types.is_secret(right.ty) {
            return combine([left, right]);
        }
        // The left side is plain, so it may decide whether the right side runs.
        let decided = Expr { kind: ExprKind::Bool(operator == Operator::Or), ty: Ty::BOOL, span };
        let decided = self.defer(Vec::new(), span, |_, _| decided);
        let (ty, branches) =
            (right.ty, if operator == Operator::And { [right, decided] } else { [decided, right] });
        let [then, otherwise] = branches;
        Expr { kind: ExprKind::Conditional(Box::new([left, then, otherwise])), ty, span }
    }

    fn logical_operand(&mut self, operand: &ast::Expr, operator: Operator) -> Expr {
        let operand = self.value(operand, None);
        if fits(Ty::BOOL, self.program.types.without_secret(operand.ty)) {
            return operand;
        }
        self.require(Ty::BOOL, &operand, Code::TypeMismatch, &|| {
            format!("each side of `{}`", operator.spelling())
        });
        error_expr(operand.span)
    }

    /// Renders the parts one after another.
    pub(super) fn join(&mut self, parts: Vec<Expr>, span: Span) -> Expr {
        let types = &self.program.types;
        if let [prefix, secret] = &parts[..]
            && prefix.ty == Ty::TEXT
            && types[secret.ty] == Type::Secret(Ty::TEXT)
        {
            // Kept apart from other deferred text, because `"Bearer " + key` is still a credential.
            return self.call_known(KnownItem::Prefixed, parts, span);
        }
        let flatten = |_: &mut Self, parts: Vec<Expr>| {
            let mut flat = Vec::new();
            for part in parts {
                match part.kind {
                    ExprKind::Concat(inner) if flat.is_empty() => flat = inner,
                    ExprKind::Concat(inner) => flat.extend(inner),
                    _ => flat.push(part),
                }
            }
            Expr { kind: ExprKind::Concat(flat), ty: Ty::TEXT, span }
        };
        if parts.iter().any(|part| types.carries_secret(part.ty)) {
            self.defer(parts, span, flatten)
        } else {
            flatten(self, parts)
        }
    }
}
