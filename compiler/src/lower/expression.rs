//! Lowers expressions other than calls and function values.

use sabline_abi::Code;

use super::function::{FunctionLowering, Value};
use super::layout::packed;
use super::statement::Attempt;
use crate::heap;
use crate::hir::{Expr, ExprKind, LocalId, Operator};
use crate::ir::{Exit, Label, Op, Operand, Operands, Operation, Repr, Site, Static, Statics, Step};
use crate::known::KnownItem;
use crate::source::{Origin, Span};
use crate::types::{Ty, Type};

impl FunctionLowering<'_, '_> {
    pub(super) fn scalar(&mut self, expr: &Expr) -> Operand {
        self.expr(expr).parts[0]
    }

    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let (ty, span) = (self.concrete(expr.ty), expr.span);
        let operand = match &expr.kind {
            ExprKind::Int(value) => Operand::Int(*value),
            ExprKind::Float(value) => Operand::Float(value.to_bits()),
            ExprKind::Bool(value) => Operand::bool(*value),
            ExprKind::Text(text) => return self.text(text),
            ExprKind::Zero => return self.zero(ty),
            ExprKind::Local { local, may_be_unset } => return self.get(*local, *may_be_unset, span),
            // The intrinsic that gets this reads the expression itself.
            ExprKind::Function(_) if ty == Ty::OVERLOADS => return self.zero(ty),
            ExprKind::Function(id) => self.function_value(*id, ty),
            ExprKind::Lambda(lambda) => self.lambda(lambda, ty, span),
            ExprKind::List(items) => {
                let items = self.exprs(items);
                self.list(items.iter(), ty, span)
            }
            ExprKind::Map(entries) => return self.map(entries, ty, span),
            ExprKind::Record(values, order) => {
                let values = self.exprs(values);
                return self.record(ty, order.iter().copied().zip(values), span);
            }
            ExprKind::Field(record, index) => {
                let record = self.expr(record);
                return self.fields(&record).swap_remove(*index);
            }
            ExprKind::Not(operand) => {
                let operand = self.scalar(operand);
                self.compute(Op::Not, &[operand], Repr::Word)
            }
            ExprKind::Negate(operand) => match self.expr(operand) {
                operand if ty == Ty::FLOAT => self.compute(Op::FloatNegate, &operand.parts, Repr::Float),
                operand => self.int_arithmetic(Operator::Subtract, [Operand::Int(0), operand.parts[0]], span),
            },
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let decisive = *operator == Operator::Or;
                return self.choice(ty, |this, end| {
                    let settled = [Operand::bool(decisive)];
                    this.branch(&operands[0], decisive, &mut |this| {
                        this.builder.exit(Exit::Jump(end, settled[..].into()))
                    });
                    this.yield_to(end, &operands[1]);
                });
            }
            ExprKind::Binary(operator, operands) => {
                let operands = [self.expr(&operands[0]), self.expr(&operands[1])];
                self.binary(*operator, operands, span)
            }
            ExprKind::Concat(parts) => return self.join_text(parts, span),
            ExprKind::Call(call) => return self.call(call, ty, span),
            ExprKind::Fallback(parts) => {
                return self.choice(ty, |this, end| {
                    this.catching(Attempt::fallback(&parts[0]), |this, value| {
                        this.builder.exit(Exit::Jump(end, value.parts))
                    });
                    this.yield_to(end, &parts[1]);
                });
            }
            ExprKind::Conditional(parts) => {
                return self.choice(ty, |this, end| {
                    this.branch(&parts[0], true, &mut |this| this.yield_to(end, &parts[1]));
                    this.yield_to(end, &parts[2]);
                });
            }
            ExprKind::Block(..) => unreachable!("the checker leaves no statement in an expression"),
            ExprKind::Bind(locals, exprs) => {
                for (&local, value) in locals.iter().zip(exprs) {
                    let value = self.expr(value);
                    self.set(local, value);
                }
                return self.expr(&exprs[locals.len()]);
            }
        };
        Value::scalar(ty, operand)
    }

    /// A value that several paths supply, each by a jump to the label.
    pub(super) fn choice(&mut self, ty: Ty, lower: impl FnOnce(&mut Self, Label)) -> Value {
        let reprs = self.module.reprs(ty);
        let end = self.builder.target(reprs.iter().copied());
        let parts = end.params.iter().copied().map(Operand::Var).collect();
        self.join(end, lower);
        Value { ty, parts }
    }

    fn yield_to(&mut self, end: Label, value: &Expr) {
        let parts = self.expr(value).parts;
        self.builder.exit(Exit::Jump(end, parts));
    }

    /// A block with these contents, in the module's data if they are all constant.
    pub(super) fn construct(&mut self, ty: Ty, contents: &[Operand], span: Span) -> Operand {
        if contents.iter().all(|part| part.var().is_none()) {
            return self.module.statics.intern(Static::Object(contents.into()));
        }
        self.builder.compute(Op::Construct, contents, Repr::Ref(ty), self.site(span))
    }

    fn list<'v>(&mut self, items: impl ExactSizeIterator<Item = &'v Value>, ty: Ty, span: Span) -> Operand {
        if items.len() == 0 {
            return Operand::Static(Statics::EMPTY);
        }
        let length = Operand::Word(items.len() as u32);
        let mut contents = heap::header(heap::CONTENTS, &[(heap::LENGTH, length), (heap::CAPACITY, length)]);
        contents.extend(items.flat_map(|item| &item.parts));
        self.construct(ty, &contents, span)
    }

    fn map(&mut self, entries: &[Expr], ty: Ty, span: Span) -> Value {
        let Some([key, value]) = entries.first_chunk() else { return self.zero(ty) };
        // Two lists and one call stay small however long the literal is.
        let values = self.exprs(entries);
        let lists = [(key, 0), (value, 1)].map(|(first, offset)| {
            let item = self.concrete(first.ty);
            let ty = self.module.types.intern(Type::List(item));
            Value::scalar(ty, self.list(values[offset..].iter().step_by(2), ty, span))
        });
        self.call_known(KnownItem::MapOf, &lists, self.site(span))
    }

    pub(super) fn record(
        &mut self,
        ty: Ty,
        fields: impl IntoIterator<Item = (usize, Value)>,
        span: Span,
    ) -> Value {
        let layout = self.module.field_layout(ty);
        let mut parts: Operands = layout.scalars.iter().map(|repr| repr.zero()).collect();
        for (index, value) in fields {
            layout.fields[index].1.iter().zip(value.parts).for_each(|(&at, part)| parts[at] = part);
        }
        if self.module.is_boxed(ty) {
            Value::scalar(ty, self.construct(ty, &parts, span))
        } else {
            Value { ty, parts }
        }
    }

    pub(super) fn fields(&mut self, record: &Value) -> Vec<Value> {
        let mut parts = record.parts.clone();
        if self.module.is_boxed(record.ty) {
            let contents = self.module.contents(record.ty);
            parts = packed(&contents, heap::COUNT_SIZE)
                .map(|(repr, at)| self.compute(Op::Field(at), &record.parts, repr))
                .collect();
        }
        let field = |(ty, positions): &(Ty, Vec<usize>)| Value {
            ty: *ty,
            parts: positions.iter().map(|&at| parts[at]).collect(),
        };
        self.module.field_layout(record.ty).fields.iter().map(field).collect()
    }

    fn binary(&mut self, operator: Operator, operands: [Value; 2], span: Span) -> Operand {
        use Operator::*;
        let (ty, site) = (operands[0].ty, self.site(span));
        if matches!(operator, Equal | NotEqual) {
            let equal = match *self.module.reprs(ty) {
                [Repr::Float] => {
                    self.compute(Op::FloatEqual, &[operands[0].parts[0], operands[1].parts[0]], Repr::Word)
                }
                [Repr::Int | Repr::Word] => {
                    self.compute(Op::Equal, &[operands[0].parts[0], operands[1].parts[0]], Repr::Word)
                }
                _ => self.call_known(KnownItem::Equal, &operands, site).parts[0],
            };
            return if operator == Equal { equal } else { self.compute(Op::Not, &[equal], Repr::Word) };
        }
        let [left, right] = match self.module.types[ty] {
            Type::Int | Type::Float | Type::Money(_) => [operands[0].parts[0], operands[1].parts[0]],
            Type::Text => {
                [self.call_known(KnownItem::CompareTexts, &operands, site).parts[0], Operand::Int(0)]
            }
            _ => [self.call_known(KnownItem::Compare, &operands, site).parts[0], Operand::Int(0)],
        };
        match (operator, ty) {
            (Less, Ty::FLOAT) => self.compute(Op::FloatLess, &[left, right], Repr::Word),
            (Greater, Ty::FLOAT) => self.compute(Op::FloatLess, &[right, left], Repr::Word),
            (LessEqual, Ty::FLOAT) => self.compute(Op::FloatLessEqual, &[left, right], Repr::Word),
            (GreaterEqual, Ty::FLOAT) => self.compute(Op::FloatLessEqual, &[right, left], Repr::Word),
            (Less | Greater | LessEqual | GreaterEqual, _) => {
                let args =
                    if matches!(operator, Less | GreaterEqual) { [left, right] } else { [right, left] };
                let less = self.compute(Op::Less, &args, Repr::Word);
                if matches!(operator, Less | Greater) {
                    less
                } else {
                    self.compute(Op::Not, &[less], Repr::Word)
                }
            }
            (Add, Ty::FLOAT) => self.compute(Op::FloatAdd, &[left, right], Repr::Float),
            (Subtract, Ty::FLOAT) => self.compute(Op::FloatSubtract, &[left, right], Repr::Float),
            (Multiply, Ty::FLOAT) => self.compute(Op::FloatMultiply, &[left, right], Repr::Float),
            (_, Ty::FLOAT) => {
                let is_zero = self.compute(Op::FloatEqual, &[right, Operand::Float(0)], Repr::Word);
                let fault = self.inner(|this| this.fault(Code::ZeroDivisor, "division by zero", span));
                self.builder.step(Step::When(is_zero, fault));
                match operator {
                    Divide => self.compute(Op::FloatDivide, &[left, right], Repr::Float),
                    _ => self.call_known(KnownItem::FloatRemainder, &operands, site).parts[0],
                }
            }
            _ => self.int_arithmetic(operator, [left, right], span),
        }
    }

    fn int_arithmetic(&mut self, operator: Operator, args: [Operand; 2], span: Span) -> Operand {
        let wraps = self.instance.origin == Origin::Prelude;
        let op = match operator {
            Operator::Add if wraps => Op::Add,
            Operator::Subtract if wraps => Op::Subtract,
            Operator::Multiply if wraps => Op::Multiply,
            Operator::Add => Op::CheckedAdd,
            Operator::Subtract => Op::CheckedSubtract,
            Operator::Multiply => Op::CheckedMultiply,
            Operator::Divide => Op::Divide,
            Operator::Remainder => Op::Remainder,
            Operator::BitAnd => Op::And,
            Operator::BitOr => Op::Or,
            Operator::BitXor => Op::Xor,
            Operator::ShiftLeft => Op::ShiftLeft,
            _ => Op::ShiftRight,
        };
        let site = if op.can_trap() { self.operator_site(operator, span) } else { Site::default() };
        self.builder.compute(op, &args, Repr::Int, site)
    }

    pub(super) fn operator_site(&self, operator: Operator, span: Span) -> Site {
        Site { operation: Some(Operation::Operator(operator)), ..self.site(span) }
    }

    /// The value of `local = …`. In `s = t + s`, it is the last part that is extended.
    pub(super) fn assigned(&mut self, local: LocalId, value: &Expr) -> Value {
        match &value.kind {
            ExprKind::Concat(parts)
                if let [first @ .., last] = &parts[..]
                    && last.as_local() == Some(local)
                    && first.first().is_some_and(|first| first.as_local() != Some(local)) =>
            {
                let args = [self.join_text(first, value.span), self.expr(last)];
                self.call_known(KnownItem::Prepend, &args, self.site(value.span))
            }
            _ => self.expr(value),
        }
    }

    /// Renders the parts into the scratch buffer. A leading text is extended instead of being
    /// copied there, which is what makes `s = s + t` cheap.
    fn join_text(&mut self, parts: &[Expr], span: Span) -> Value {
        let site = self.site(span);
        let values = self.exprs(parts);
        let (extended, rest) = match &values[..] {
            [only] if only.ty == Ty::TEXT => return only.clone(),
            [first, second] if first.ty == Ty::TEXT && second.ty == Ty::TEXT => {
                return self.call_known(KnownItem::Append, &values, site);
            }
            [first, rest @ ..] if first.ty == Ty::TEXT && first.parts[0].var().is_some() => {
                (Some(first.clone()), rest)
            }
            all => (None, all),
        };
        let mark = self.call_known(KnownItem::ScratchMark, &[], site);
        for value in rest {
            self.call_known(KnownItem::Show, std::slice::from_ref(value), site);
        }
        match extended {
            Some(first) => self.call_known(KnownItem::AppendShown, &[first, mark], site),
            None => self.call_known(KnownItem::Shown, &[mark], site),
        }
    }
}
