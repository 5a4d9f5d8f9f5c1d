//! The functions that `prelude/intrinsics.vel` declares without a body.

use super::call::Failure;
use super::function::{FunctionLowering, Value};
use super::layout::packed;
use crate::hir::{Call, ExprKind, FunctionId, Operator};
use crate::ir::{Op, Operand, Operands, Repr, Site, Width, heap};
use crate::source::Span;
use crate::types::{Ty, Type};

/// The intrinsics that are one operation on their arguments.
fn operation(name: &str) -> Option<Op> {
    Some(match name {
        "load8" => Op::Load(Width::One, 0),
        "load32" => Op::Load(Width::Four, 0),
        "load64" | "load_vector" => Op::Peek(0),
        "store8" => Op::Store(Width::One, 0),
        "store32" => Op::Store(Width::Four, 0),
        "store64" | "store_vector" => Op::Place(0),
        "move_memory" => Op::Copy,
        "fill_memory" => Op::Fill,
        "grow_memory" => Op::Grow,
        "claim" => Op::Claim,
        "keep" => Op::Keep,
        "address" | "widen" => Op::Widen,
        "disown" => Op::Disown,
        "narrow" => Op::Narrow,
        "adopt" => Op::Adopt,
        "below" => Op::Below,
        "select" => Op::Select,
        "divide_unsigned" => Op::DivideUnsigned,
        "leading_zeros" => Op::LeadingZeros,
        "trailing_zeros" => Op::TrailingZeros,
        "count_ones" => Op::CountOnes,
        "to_float" => Op::ToFloat,
        "truncate" => Op::Truncate,
        "float_abs" => Op::FloatAbs,
        "float_bits" => Op::FloatBits,
        "float_floor" => Op::Floor,
        "float_ceil" => Op::Ceil,
        "float_nearest" => Op::Nearest,
        "sqrt" => Op::Sqrt,
        "splat" => Op::Splat,
        "equal_bytes" => Op::EqualBytes,
        "less_bytes" => Op::LessBytes,
        _ => return None,
    })
}

impl FunctionLowering<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        id: FunctionId,
        call: &Call,
        args: &[Value],
        result: Ty,
        failure: Option<Failure>,
        span: Span,
    ) -> Value {
        let name = self.module.program.name_of(id).to_owned();
        let scalars = |args: &[Value]| args.iter().flat_map(|arg| arg.parts.clone()).collect::<Operands>();
        if let Some(op) = operation(&name) {
            return self.emit_call(op, &scalars(args), result, None, Site::default());
        }
        let subject = args.first().map_or(Ty::UNIT, |first| first.ty);
        let operand = match name.as_str() {
            "peek" | "take_out" => {
                let (place, reprs) = (scalars(&args[1..]), self.module.reprs(result));
                let op = if name == "peek" { Op::Peek } else { Op::Take };
                return Value {
                    ty: result,
                    parts: packed(&reprs, 0).map(|(repr, at)| self.compute(op(at), &place, repr)).collect(),
                };
            }
            "place" => {
                let reprs = self.module.reprs(args[2].ty);
                for ((_, at), &part) in packed(&reprs, 0).zip(&args[2].parts) {
                    self.builder.perform(Op::Place(at), &[args[0].parts[0], args[1].parts[0], part]);
                }
                return self.zero(result);
            }
            "header" => {
                let Operand::Int(at) = args[1].parts[0] else {
                    unreachable!("a header's offset is a constant")
                };
                let word = self.compute(Op::Field(at as u32), &args[0].parts, Repr::Word);
                self.compute(Op::Widen, &[word], Repr::Int)
            }
            "zero" => return self.zero(result),
            "retyped" => args[1].parts[0],
            "checked_add" | "checked_subtract" | "checked_multiply" => {
                let (op, operator) = match name.as_str() {
                    "checked_add" => (Op::CheckedAdd, Operator::Add),
                    "checked_subtract" => (Op::CheckedSubtract, Operator::Subtract),
                    _ => (Op::CheckedMultiply, Operator::Multiply),
                };
                let site = self.operator_site(operator, span);
                self.builder.compute(op, &scalars(args), Repr::Int, site)
            }

            "size_of" => Operand::Int(self.module.size_of(subject).into()),
            "holds_references" => Operand::bool(self.module.holds_references(subject)),
            "nests_without_limit" => {
                let types = &self.module.program.types;
                let holds_closures = matches!(types[subject], Type::Function(..));
                Operand::bool(holds_closures || types.holds(subject, |inner| inner == subject))
            }
            "slot_for" => {
                let slot =
                    *self.module.type_slots.entry(subject).or_insert_with(|| self.module.statics.slot(8));
                return self.address_of(slot);
            }
            "name_of" => {
                // A record prints the same whatever its file is imported as.
                let program = &self.module.program;
                let name = match program.types[subject] {
                    Type::Record(record) => program.symbols[program.types.records[record].name].to_owned(),
                    _ => program.type_name(subject),
                };
                return self.text(&name);
            }
            "decimals_of" => match self.module.program.types[subject] {
                Type::Currency(currency) => Operand::Int(currency.decimals.into()),
                _ => unreachable!("only a currency has decimals"),
            },
            "updates_in_place" => Operand::bool(self.module.options.update_in_place),
            "audits_heap" => Operand::bool(self.module.options.audit_heap),
            "declassifies" => Operand::bool(self.module.entry.declassifies),

            "destroy_function" => return self.call_destructor(args),
            "destroy_record" => {
                let contents = self.module.contents(subject);
                self.free_block(args[0].parts[0], &contents, heap::COUNT_BYTES);
                return self.zero(result);
            }
            "fold_fields" | "build_fields" => {
                let ExprKind::Text(step) = &call.args[0].kind else {
                    unreachable!("the step is named by a literal")
                };
                return if name == "fold_fields" {
                    self.fold_fields(step, &args[1..])
                } else {
                    self.build_fields(step, &args[1..], failure, span)
                };
            }
            _ => unreachable!("`{name}` is an intrinsic"),
        };
        Value::scalar(result, operand)
    }

    fn field_names(&mut self, record: Ty) -> Vec<Value> {
        let Type::Record(id) = self.module.program.types[record] else { return Vec::new() };
        let module = &mut *self.module;
        let fields = module.program.types.records[id].fields.iter();
        fields
            .map(|&(name, _)| Value::scalar(Ty::TEXT, module.statics.text(&module.program.symbols[name])))
            .collect()
    }

    /// `state = step(state, name, first.field, second.field)`, for each field.
    fn fold_fields(&mut self, step: &str, args: &[Value]) -> Value {
        let pairs = self.fields(&args[1]).into_iter().zip(self.fields(&args[2]));
        let fields = self.field_names(args[1].ty).into_iter().zip(pairs);
        fields.fold(args[0].clone(), |state, (name, (first, second))| {
            self.prelude(step, &[state, name, first, second], Site::default())
        })
    }

    /// A record whose every field is `try step(FieldType, name, rest…)`.
    fn build_fields(&mut self, step: &str, args: &[Value], failure: Option<Failure>, span: Span) -> Value {
        let record = args[0].ty;
        let mut fields = Vec::new();
        for (ty, name) in self.module.field_types(record).into_iter().zip(self.field_names(record)) {
            let args = [&[self.zero(ty), name], &args[1..]].concat();
            fields.push(self.fallible_prelude(step, &args, failure, Site::default()));
        }
        self.record(record, fields.into_iter(), span)
    }
}
