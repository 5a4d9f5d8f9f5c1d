//! Writes the intrinsics that go through a record's fields. For an enum they go through those of one variant.

use std::ops::Range;

use super::call::Failure;
use super::function::{FunctionLowering, Value};
use crate::hir::FunctionId;
use crate::ir::{Exit, Op, Operand, Repr, Site, Step};
use crate::source::{Span, Symbol};
use crate::types::{Field, TAG, Ty};

impl FunctionLowering<'_, '_> {
    /// 0 for a record.
    pub(super) fn variant_of(&mut self, value: &Value) -> Value {
        match self.module.types.variants(value.ty) {
            [] => Value::int(0),
            _ => self.fields(value).swap_remove(TAG),
        }
    }

    pub(super) fn variant_name(&mut self, record: Ty, variant: &Value) -> Value {
        self.for_variant(record, variant, Ty::TEXT, |this, number, _| {
            let module = &mut *this.module;
            let (record, _) = module.types.record(record).expect("only a record has variants");
            let name = record.variants.get(number).map_or(record.name, |variant| variant.name);
            Value::scalar(Ty::TEXT, module.statics.text(&module.program.symbols[name]))
        })
    }

    /// `state = step(state, name, first.field, second.field)`, for each field. The two have the same variant.
    pub(super) fn fold_fields(
        &mut self,
        step: &[FunctionId],
        args: &[Value],
        name: fn(&Field) -> Symbol,
    ) -> Value {
        let (record, variant) = (args[1].ty, self.variant_of(&args[1]));
        let (first, second) = (self.fields(&args[1]), self.fields(&args[2]));
        self.for_variant(record, &variant, args[0].ty, |this, _, fields| {
            fields.fold(args[0].clone(), |state, index| {
                let name = this.symbol(name(&this.declared_field(record, index)));
                let args = [state, name, first[index].clone(), second[index].clone()];
                this.call_overloaded(step, &args, None, Site::default())
            })
        })
    }

    /// A value of a variant, whose every field is `try step(FieldType, key, position, has_default, rest…)`. The step
    /// gives an optional, and `none` asks for the default.
    pub(super) fn build_fields(
        &mut self,
        step: &[FunctionId],
        args: &[Value],
        failure: Option<Failure>,
        span: Span,
    ) -> Value {
        let record = args[0].ty;
        let type_args: Vec<_> = self.module.types[record].parts().collect();
        let is_enum = !self.module.types.variants(record).is_empty();
        self.for_variant(record, &args[1], record, |this, number, fields| {
            let mut values = Vec::from_iter(is_enum.then(|| (TAG, Value::int(number as i64))));
            for (position, index) in fields.enumerate() {
                let (field, ty) =
                    (this.declared_field(record, index), this.module.types.field_type(record, index));
                let has_default = Value::scalar(Ty::BOOL, Operand::bool(field.default.is_some()));
                let own =
                    [this.zero(ty), this.symbol(field.json_key), Value::int(position as i64), has_default];
                let given =
                    this.call_overloaded(step, &[&own, &args[2..]].concat(), failure, Site::default());
                let [is_given, value] =
                    <[Value; 2]>::try_from(this.fields(&given)).ok().expect("an optional has two fields");
                let Some(default) = field.default else {
                    values.push((index, value));
                    continue;
                };
                let value = this.choice(ty, |this, end| {
                    this.when_equal(&is_given, 0, |this| {
                        let parts = this.call_instance(default, &type_args, &[], None, Site::default()).parts;
                        this.builder.exit(Exit::Jump(end, parts));
                    });
                    this.builder.exit(Exit::Jump(end, value.parts));
                });
                values.push((index, value));
            }
            this.record(record, values, span)
        })
    }

    /// Branches on a variant's number. `each` gets that number, and the variant's fields. A record is one variant.
    fn for_variant(
        &mut self,
        record: Ty,
        variant: &Value,
        result: Ty,
        mut each: impl FnMut(&mut Self, usize, Range<usize>) -> Value,
    ) -> Value {
        let mut variants: Vec<_> =
            self.module.types.variants(record).iter().map(|variant| variant.fields.clone()).collect();
        let Some(last) = variants.pop() else {
            let count = self.module.field_layout(record).fields.len();
            return each(self, 0, 0..count);
        };
        self.choice(result, |this, end| {
            let mut give = |this: &mut Self, number, fields| {
                let parts = each(this, number, fields).parts;
                this.builder.exit(Exit::Jump(end, parts));
            };
            for (number, fields) in variants.iter().enumerate() {
                this.when_equal(variant, number as i64, |this| give(this, number, fields.clone()));
            }
            give(this, variants.len(), last);
        })
    }

    /// `leave` must exit.
    fn when_equal(&mut self, value: &Value, number: i64, leave: impl FnOnce(&mut Self)) {
        let is_equal = self.compute(Op::Equal, &[value.parts[0], Operand::Int(number)], Repr::Word);
        let block = self.inner(leave);
        self.builder.step(Step::When(is_equal, block));
    }

    fn declared_field(&self, record: Ty, index: usize) -> Field {
        self.module.types.record(record).expect("only a record has fields").0.fields[index]
    }

    fn symbol(&mut self, symbol: Symbol) -> Value {
        let program = self.module.program;
        self.text(&program.symbols[symbol])
    }
}
