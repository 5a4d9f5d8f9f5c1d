//! Writes the code of the prelude functions that have no body.

use sabline_abi::Effect;

use super::call::Failure;
use super::function::{FunctionLowering, Value};
use super::layout::packed;
use crate::heap;
use crate::hir::{Call, ExprKind, FunctionId, Operator};
use crate::ir::{Op, Operand, Operands, Repr, Site, Width};
use crate::known::Intrinsic;
use crate::source::Span;
use crate::types::{Ty, Type};

impl<'p> FunctionLowering<'_, 'p> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        call: &Call,
        args: &[Value],
        result: Ty,
        failure: Option<Failure>,
        span: Span,
    ) -> Value {
        let subject = args.first().map_or(Ty::UNIT, |first| first.ty);
        let scalar = |operand| Value::scalar(result, operand);
        // Most intrinsics are one operation on their arguments. The others return early.
        let op = match intrinsic {
            Intrinsic::Load8 => Op::Load(Width::One, 0),
            Intrinsic::Load32 => Op::Load(Width::Four, 0),
            Intrinsic::Load64 | Intrinsic::LoadVector => Op::Peek(0),
            Intrinsic::Store8 => Op::Store(Width::One, 0),
            Intrinsic::Store32 => Op::Store(Width::Four, 0),
            Intrinsic::Store64 | Intrinsic::StoreVector => Op::Place(0),
            Intrinsic::MoveMemory => Op::Copy,
            Intrinsic::FillMemory => Op::Fill,
            Intrinsic::GrowMemory => Op::Grow,
            Intrinsic::Claim => Op::Claim,
            Intrinsic::KeepAlive => Op::KeepAlive,
            Intrinsic::Address | Intrinsic::Widen => Op::Widen,
            Intrinsic::IntoRaw => Op::IntoRaw,
            Intrinsic::Narrow => Op::Narrow,
            Intrinsic::FromRaw => Op::FromRaw,
            Intrinsic::LessUnsigned => Op::LessUnsigned,
            Intrinsic::Select => Op::Select,
            Intrinsic::DivideUnsigned => Op::DivideUnsigned,
            Intrinsic::LeadingZeros => Op::LeadingZeros,
            Intrinsic::TrailingZeros => Op::TrailingZeros,
            Intrinsic::CountOnes => Op::CountOnes,
            Intrinsic::ToFloat => Op::ToFloat,
            Intrinsic::Truncate => Op::Truncate,
            Intrinsic::FloatAbs => Op::FloatAbs,
            Intrinsic::FloatBits => Op::FloatBits,
            Intrinsic::FloatFloor => Op::Floor,
            Intrinsic::FloatCeil => Op::Ceil,
            Intrinsic::FloatNearest => Op::Nearest,
            Intrinsic::Sqrt => Op::Sqrt,
            Intrinsic::Splat => Op::Splat,
            Intrinsic::EqualBytes => Op::EqualBytes,
            Intrinsic::LessBytes => Op::LessBytes,

            Intrinsic::CheckedAdd => return self.checked(Op::CheckedAdd, Operator::Add, args, span),
            Intrinsic::CheckedSubtract => {
                return self.checked(Op::CheckedSubtract, Operator::Subtract, args, span);
            }
            Intrinsic::CheckedMultiply => {
                return self.checked(Op::CheckedMultiply, Operator::Multiply, args, span);
            }
            Intrinsic::Peek => return self.read_value(Op::Peek, &args[1..], result),
            Intrinsic::TakeOut => return self.read_value(Op::Take, &args[1..], result),
            Intrinsic::Place => return self.place_value(args),
            Intrinsic::Header => return self.header_word(args),
            Intrinsic::Retyped => return scalar(args[1].parts[0]),

            Intrinsic::Zero => return self.zero(result),
            Intrinsic::SizeOf => return Value::int(self.module.size_of(subject).into()),
            Intrinsic::NameOf => return self.name_of(subject),
            Intrinsic::DecimalsOf => return self.decimals_of(subject),
            Intrinsic::HoldsReferences => {
                return scalar(Operand::bool(self.module.holds_references(subject)));
            }
            Intrinsic::NestsWithoutLimit => return scalar(Operand::bool(self.nests_without_limit(subject))),
            Intrinsic::SlotFor => return self.slot_for(subject),
            Intrinsic::UpdatesInPlace => return scalar(Operand::bool(self.module.options.update_in_place)),
            Intrinsic::AuditsHeap => return scalar(Operand::bool(self.module.options.audit_heap)),
            Intrinsic::Declassifies => {
                return scalar(Operand::bool(self.module.entry.effects.contains(Effect::Declassify)));
            }
            Intrinsic::CallsPython => {
                return scalar(Operand::bool(self.module.entry.effects.contains(Effect::Ffi)));
            }

            Intrinsic::DestroyFunction => return self.call_destructor(args),
            Intrinsic::DestroyRecord => return self.destroy_record(&args[0]),
            Intrinsic::VariantOf => return self.variant_of(&args[0]),
            Intrinsic::VariantCount => return Value::int(self.module.types.variants(subject).len() as i64),
            Intrinsic::VariantName => return self.variant_name(subject, &args[1]),
            Intrinsic::FoldFields => {
                return self.fold_fields(self.field_callback(call), &args[1..], |field| field.name);
            }
            Intrinsic::FoldMembers => {
                return self.fold_fields(self.field_callback(call), &args[1..], |field| field.json_key);
            }
            Intrinsic::BuildFields => {
                return self.build_fields(self.field_callback(call), &args[1..], failure, span);
            }
        };
        self.emit_call(op, &scalars(args), result, None, Site::default())
    }

    fn checked(&mut self, op: Op, operator: Operator, args: &[Value], span: Span) -> Value {
        let site = self.operator_site(operator, span);
        Value::scalar(Ty::INT, self.builder.compute(op, &scalars(args), Repr::Int, site))
    }

    /// Reads each scalar of a value from the base and the offset in `place`.
    fn read_value(&mut self, read: fn(u32) -> Op, place: &[Value], ty: Ty) -> Value {
        let (place, reprs) = (scalars(place), self.module.reprs(ty));
        Value {
            ty,
            parts: packed(&reprs, 0).map(|(repr, at)| self.compute(read(at), &place, repr)).collect(),
        }
    }

    fn place_value(&mut self, args: &[Value]) -> Value {
        let (base, offset, value) = (args[0].parts[0], args[1].parts[0], &args[2]);
        let reprs = self.module.reprs(value.ty);
        for ((_, at), &part) in packed(&reprs, 0).zip(&value.parts) {
            self.builder.perform(Op::Place(at), &[base, offset, part]);
        }
        self.zero(Ty::UNIT)
    }

    fn header_word(&mut self, args: &[Value]) -> Value {
        let Operand::Int(at) = args[1].parts[0] else { unreachable!("a header's offset is a constant") };
        let word = self.compute(Op::Field(at as u32), &args[0].parts, Repr::Word);
        Value::scalar(Ty::INT, self.compute(Op::Widen, &[word], Repr::Int))
    }

    fn name_of(&mut self, ty: Ty) -> Value {
        let (types, symbols) = (&self.module.types, &self.module.program.symbols);
        let name = match types[ty] {
            // A record prints the same whatever its file is imported as.
            Type::Record(record, _) => symbols[types.records[record].name].to_owned(),
            _ => types.name(ty, symbols),
        };
        self.text(&name)
    }

    fn decimals_of(&self, ty: Ty) -> Value {
        let Type::Currency(currency) = self.module.types[ty] else {
            unreachable!("only a currency has decimals")
        };
        Value::int(currency.decimals().into())
    }

    /// A function value can capture any other, and so can a secret that is still to be computed.
    fn nests_without_limit(&mut self, ty: Ty) -> bool {
        let (types, captures) =
            (&mut self.module.types, |ty: &Type| matches!(ty, Type::Function(..) | Type::Secret(_)));
        captures(&types[ty]) || types.can_contain(ty, |kind, inner| inner == ty || captures(kind))
    }

    fn slot_for(&mut self, ty: Ty) -> Value {
        let slot = *self.module.type_slots.entry(ty).or_insert_with(|| self.module.statics.slot(8));
        self.address_of(slot)
    }

    fn destroy_record(&mut self, boxed: &Value) -> Value {
        let contents = self.module.contents(boxed.ty);
        self.free_block(boxed.parts[0], &contents, heap::COUNT_SIZE);
        self.zero(Ty::UNIT)
    }

    /// The functions that the first argument of `fold_fields` or `build_fields` names.
    fn field_callback(&self, call: &Call) -> &'p [FunctionId] {
        let ExprKind::Function(id) = call.args[0].kind else { unreachable!("a step is written as its name") };
        self.module.program.overloads_of(id)
    }
}

fn scalars(values: &[Value]) -> Operands {
    values.iter().flat_map(|value| value.parts.clone()).collect()
}
