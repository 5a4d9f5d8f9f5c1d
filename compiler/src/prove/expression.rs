//! Executes expressions and operators symbolically.

use std::rc::Rc;

use super::executor::{Closure, Executor, Mode};
use super::sites::Site;
use super::smt::{FALSE, Sort, TRUE, Term, ZERO};
use super::value::{Precision, Value};
use crate::hir::{Expr, ExprKind, Operator};
use crate::source::Span;
use crate::types::{RecordKind, TAG, Ty, Type};

impl<'p> Executor<'p> {
    pub fn expr(&mut self, expr: &Expr) -> Value {
        let ty = self.concrete(expr.ty);
        if self.is_unreachable() {
            return self.uninterpreted(ty, "unreached", &[]);
        }
        match &expr.kind {
            &ExprKind::Int(number) => Value::scalar(ty, Term::Int(number.into())),
            &ExprKind::Float(number) => Value::scalar(ty, Term::float(number)),
            &ExprKind::Bool(truth) => Value::bool(Term::Bool(truth)),
            ExprKind::Text(text) => self.text(text),
            ExprKind::Zero => self.arbitrary(ty),
            &ExprKind::Local { local, may_be_unset } => {
                let value = self.frame.locals[local].clone().unwrap_or_else(|| self.arbitrary(ty));
                self.require_exact(may_be_unset.then_some(&value));
                value
            }
            &ExprKind::Function(id) => self.closure(ty, Closure::Function(id)),
            ExprKind::Lambda(lambda) => {
                self.closure(ty, Closure::Lambda(Rc::new((**lambda).clone()), Rc::new(self.frame.clone())))
            }
            ExprKind::List(items) => {
                let empty = self.empty(ty);
                self.exprs(items).into_iter().fold(empty, |list, item| self.push(list, item))
            }
            ExprKind::Map(parts) if self.has_composite_keys(ty) => {
                self.exprs(parts);
                self.arbitrary(ty)
            }
            ExprKind::Block(..) => unreachable!("the checker leaves no statement in an expression"),
            ExprKind::Map(parts) => {
                let (empty, parts) = (self.empty(ty), self.exprs(parts));
                parts.chunks(2).fold(empty, |map, pair| self.put(map, &pair[0], pair[1].clone()))
            }
            ExprKind::Record(values, fields) => {
                let values = self.exprs(values);
                self.record(ty, fields.iter().copied().zip(values).collect())
            }
            ExprKind::Field(record, index) => {
                let record = self.expr(record);
                self.field(&record, *index)
            }
            ExprKind::Not(operand) => {
                let operand = self.expr(operand);
                self.not(&operand)
            }
            ExprKind::Negate(operand) => match self.expr(operand) {
                float if ty == Ty::FLOAT => self.float(Sort::FLOAT, "fp.neg", &[&float]),
                number => self.operate(Operator::Subtract, &Value::scalar(ty, ZERO), &number, ty, expr.span),
            },
            ExprKind::Binary(operator, operands) => {
                let (left, right) = (self.expr(&operands[0]), |this: &mut Self| this.expr(&operands[1]));
                match operator {
                    Operator::And => self.branch(&left, right, |_| Value::bool(FALSE)),
                    Operator::Or => self.branch(&left, |_| Value::bool(TRUE), right),
                    _ => {
                        let right = right(self);
                        self.operate(*operator, &left, &right, ty, expr.span)
                    }
                }
            }
            ExprKind::Concat(parts) => {
                let parts = self.exprs(parts);
                self.join(&parts)
            }
            ExprKind::Call(call) => self.call(call, ty, expr.span),
            ExprKind::Fallback(parts) => {
                let (value, failed) = self.attempt(&[], &parts[0], false);
                let succeeded = std::mem::replace(&mut self.guard, failed);
                let fallback = self.expr(&parts[1]);
                self.merge_values(vec![(succeeded, value), (self.guard.clone(), fallback)], ty)
            }
            ExprKind::Bind(locals, exprs) => {
                for (&local, value) in locals.iter().zip(exprs) {
                    self.frame.locals[local] = Some(self.expr(value));
                }
                self.expr(&exprs[locals.len()])
            }
            ExprKind::Conditional(parts) => {
                let test = self.expr(&parts[0]);
                self.branch(&test, |this| this.expr(&parts[1]), |this| this.expr(&parts[2]))
            }
        }
    }

    pub fn exprs(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn closure(&mut self, ty: Ty, closure: Closure<'p>) -> Value {
        let name = self.smt.fresh(Sort::INT);
        self.closures.insert(name.clone(), closure);
        Value::scalar(ty, name).at_most(Precision::Unknown)
    }

    pub fn not(&mut self, value: &Value) -> Value {
        Value::bool(self.smt.not(value.term())).depending_on([value])
    }

    pub fn float(&mut self, sort: Sort, operator: &str, operands: &[&Value]) -> Value {
        let terms: Vec<_> = operands.iter().map(|operand| operand.term()).collect();
        let ty = if sort == Sort::BOOL { Ty::BOOL } else { Ty::FLOAT };
        Value::scalar(ty, self.smt.apply(sort, operator, &terms)).depending_on(operands.iter().copied())
    }

    pub fn operate(&mut self, operator: Operator, a: &Value, b: &Value, ty: Ty, span: Span) -> Value {
        let name = match operator {
            Operator::Equal => return self.equal(a, b),
            Operator::NotEqual => {
                let is_equal = self.equal(a, b);
                return self.not(&is_equal);
            }
            Operator::Less => return self.precedes(a, b, false),
            Operator::LessEqual => return self.precedes(a, b, true),
            Operator::Greater => return self.precedes(b, a, false),
            Operator::GreaterEqual => return self.precedes(b, a, true),
            Operator::Add => "fp.add RNE",
            Operator::Subtract => "fp.sub RNE",
            Operator::Multiply => "fp.mul RNE",
            _ => "fp.div RNE",
        };
        if matches!(operator, Operator::Divide | Operator::Remainder) {
            self.require_divisor(b, span);
        }
        if ty == Ty::FLOAT && operator != Operator::Remainder {
            return self.float(Sort::FLOAT, name, &[a, b]);
        }
        match self.integer_operation(operator, a, b).filter(|_| ty != Ty::FLOAT) {
            Some(number) => self.unless_overflowing(Value { ty, ..number }),
            None => self.uninterpreted(ty, &format!("{operator:?}"), &[a.clone(), b.clone()]),
        }
    }

    pub fn require_divisor(&mut self, divisor: &Value, span: Span) {
        let is_zero = match divisor.ty {
            Ty::FLOAT => self.float(Sort::BOOL, "fp.isZero", &[divisor]),
            _ => Value::bool(self.smt.equal(divisor.term(), &ZERO)).depending_on([divisor]),
        };
        let is_usable = self.not(&is_zero);
        self.require(self.own_site(Site::Divisor(span)), &is_usable, &[]);
    }

    /// The mathematical result, however large.
    pub fn integer_operation(&mut self, operator: Operator, a: &Value, b: &Value) -> Option<Value> {
        let (x, y) = Some((a.term(), b.term())).filter(|(x, _)| x.sort() == Sort::INT)?;
        let term = match operator {
            Operator::Add => self.smt.add(x, y),
            Operator::Subtract => self.smt.subtract(x, y),
            Operator::Multiply => self.smt.multiply(x, y),
            Operator::Divide | Operator::Remainder => {
                let [quotient, remainder] = self.smt.divide(x, y);
                // The divisor is not zero here. The solver would find this itself, but slowly.
                let product = self.smt.multiply(&quotient, y);
                let rebuilt = self.smt.add(&product, &remainder);
                let fact = self.smt.equal(x, &rebuilt);
                self.assume(&fact);
                if operator == Operator::Divide { quotient } else { remainder }
            }
            _ => return None,
        };
        Some(Value::int(term).depending_on([a, b]))
    }

    /// An overflow ends the run, and so breaks no promise. A proof is quicker for not being told.
    pub fn unless_overflowing(&mut self, number: Value) -> Value {
        if self.mode != Mode::Prove {
            let fits = Value::bool(self.smt.fits(number.term())).depending_on([&number]);
            self.require(None, &fits, &[]);
        }
        number
    }

    pub fn precedes(&mut self, a: &Value, b: &Value, or_equals: bool) -> Value {
        let term = match self.types[a.ty] {
            Type::Float => {
                return self.float(Sort::BOOL, if or_equals { "fp.leq" } else { "fp.lt" }, &[a, b]);
            }
            Type::Int | Type::Money(_) if or_equals => self.smt.at_most(a.term(), b.term()),
            Type::Int | Type::Money(_) => self.smt.less(a.term(), b.term()),
            _ => {
                return self.uninterpreted(
                    Ty::BOOL,
                    &format!("precedes {or_equals}"),
                    &[a.clone(), b.clone()],
                );
            }
        };
        Value::bool(term).depending_on([a, b])
    }

    pub fn equal(&mut self, a: &Value, b: &Value) -> Value {
        let is_opaque = self.is_opaque(a.ty);
        let same_terms =
            |this: &mut Self| Value::bool(this.smt.equal(a.term(), b.term())).depending_on([a, b]);
        match self.types[a.ty] {
            Type::Bool | Type::Int | Type::Money(_) | Type::Text => same_terms(self),
            // A type variable may be Float, and NaN is not itself. A search takes it to be Int.
            Type::Param(..) if self.mode != Mode::Prove => same_terms(self),
            Type::Float => self.float(Sort::BOOL, "fp.eq", &[a, b]),
            Type::Record(..) if !is_opaque && self.has_fields(a.ty) => {
                let variants = self.types.variants(a.ty).to_vec();
                (0..self.types.field_types(a.ty).len()).fold(Value::bool(TRUE), |so_far, index| {
                    let (first, second) = (self.field(a, index), self.field(b, index));
                    let mut is_equal = self.equal(&first, &second);
                    if let Some(variant) = variants.iter().position(|variant| variant.fields.contains(&index))
                    {
                        let counts = self.smt.equal(&a.terms[TAG], &Term::Int(variant as i128));
                        is_equal.terms[0] = self.smt.implies(&counts, is_equal.term());
                    }
                    Value::bool(self.smt.and(so_far.term(), is_equal.term()))
                        .depending_on([&so_far, &is_equal])
                })
            }
            Type::List(_) => {
                let are_as_long = same_terms(self);
                let items = |this: &mut Self| {
                    this.every(&Value::int(a.term().clone()), &|this, position| {
                        let (a, b) = (this.item(a, position), this.item(b, position));
                        this.equal(&a, &b)
                    })
                };
                self.branch(&are_as_long, items, |_| Value::bool(FALSE))
            }
            _ => self.uninterpreted(Ty::BOOL, "equal", &[a.clone(), b.clone()]),
        }
    }

    /// Such a value may be shown as an empty text.
    fn shows_its_contents(&self, ty: Ty) -> bool {
        [RecordKind::Optional, RecordKind::Json].into_iter().any(|kind| self.types.is(ty, kind))
    }

    /// Only the length is known, and of a part that is no text, only that it shows as something.
    pub fn join(&mut self, parts: &[Value]) -> Value {
        let parts: Vec<_> =
            parts.iter().filter(|part| part.ty != Ty::TEXT || *part.term() != ZERO).cloned().collect();
        if let [only @ Value { ty: Ty::TEXT, .. }] = &parts[..] {
            return only.clone();
        }
        let mut total = Value::int(ZERO);
        for part in &parts {
            let text = if part.ty == Ty::TEXT {
                part.clone()
            } else {
                self.uninterpreted(Ty::TEXT, "shown", std::slice::from_ref(part))
            };
            let length = self.length(&text);
            if !matches!(self.types[part.ty], Type::Text | Type::Param(..))
                && !self.shows_its_contents(part.ty)
            {
                let is_something = self.smt.less(&ZERO, length.term());
                self.assume(&is_something);
            }
            total = Value::int(self.smt.add(total.term(), length.term())).depending_on([&total, &length]);
        }
        let joined = self.uninterpreted(Ty::TEXT, "joined", &parts);
        self.of_length(joined, &total)
    }
}
