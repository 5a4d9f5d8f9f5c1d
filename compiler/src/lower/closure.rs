//! Lowers function values. Each is a heap block with its code, its destructor, its name and its captures.

use super::call::Failure;
use super::function::{FunctionLowering, Value};
use super::layout::packed;
use crate::heap;
use crate::hir::{FunctionId, Lambda};
use crate::ir::{Attributes, Exit, Func, Function, Op, Operand, Operands, Repr, Site, Static, Var};
use crate::known::KnownItem;
use crate::source::Span;
use crate::types::{Ty, Type};

impl FunctionLowering<'_, '_> {
    pub(super) fn lambda(&mut self, lambda: &Lambda, ty: Ty, span: Span) -> Operand {
        let captured: Operands = lambda.captures.iter().flat_map(|&local| self.local_parts(local)).collect();
        let reprs: Vec<_> = lambda.captures.iter().flat_map(|&local| self.local_reprs(local)).collect();

        let code = self.closure_code(ty, |mut inner, itself| {
            let mut places = packed(&reprs, heap::CAPTURES);
            for &local in &lambda.captures {
                let own = places.by_ref().take(inner.local_reprs(local).count());
                let parts = own
                    .map(|(repr, at)| inner.compute(Op::Field(at), &[Operand::Var(itself)], repr))
                    .collect();
                inner.set_parts(local, parts);
            }
            let can_fail = lambda.can_fail || inner.instance.passes_failure;
            inner.callable(&lambda.callable, vec![itself], can_fail)
        });
        let mut destructor = Operand::Word(0);
        if captured.iter().any(|part| part.var().is_some()) {
            destructor = Operand::Func(self.closure_code(ty, |mut inner, itself| {
                inner.free_block(Operand::Var(itself), &reprs, heap::CAPTURES);
                inner.builder.exit(Exit::Return(Operands::new()));
                inner.builder.finish(vec![itself], Vec::new(), false)
            }));
        }
        let words = [(heap::FUNCTION_CODE, Operand::Func(code)), (heap::FUNCTION_DESTRUCTOR, destructor)];
        let mut contents = heap::header(heap::CAPTURES, &words);
        contents.extend(captured);
        self.construct(ty, &contents, span)
    }

    /// There is one value for each named function, so that it equals itself.
    pub(super) fn function_value(&mut self, id: FunctionId, ty: Ty) -> Operand {
        if let Some(&value) = self.module.function_values.get(&id) {
            return value;
        }
        let Type::Function(param_types, result) = self.module.types[ty].clone() else {
            unreachable!("it is a function")
        };
        let code = self.closure_code(ty, |mut inner, itself| {
            let args: Vec<_> = param_types.iter().map(|&ty| inner.fresh(ty)).collect();
            let value = inner.call_instance(id, &[], &args, None, Site::default());
            inner.builder.exit(Exit::Return(value.parts));
            let params = [itself]
                .into_iter()
                .chain(args.iter().flat_map(|arg| &arg.parts).filter_map(|part| part.var()))
                .collect();
            inner.builder.finish(params, inner.module.reprs(result).to_vec(), false)
        });
        let name = self.module.statics.text(self.module.program.name_of(id));
        let words = [(heap::FUNCTION_CODE, Operand::Func(code)), (heap::FUNCTION_NAME, name)];
        let value = self.module.statics.intern(Static::Object(heap::header(heap::CAPTURES, &words).into()));
        self.module.function_values.insert(id, value);
        value
    }

    /// A function whose first parameter is a function value of type `ty`.
    fn closure_code(&mut self, ty: Ty, lower: impl FnOnce(FunctionLowering, Var) -> Function) -> Func {
        let mut inner = FunctionLowering::new(self.module, self.instance.clone());
        let itself = inner.builder.vars.push(Repr::Ref(ty));
        let function = lower(inner, itself);
        let attributes = Attributes { is_closure: true, ..function.attributes };
        self.module.add(Function { attributes, ..function }, Some(self.instance.id))
    }

    /// The function value is the first of `args`.
    pub(super) fn call_value(
        &mut self,
        args: &[Value],
        result: Ty,
        failure: Option<Failure>,
        site: Site,
    ) -> Value {
        self.call_through(heap::FUNCTION_CODE, args, result, failure, site)
    }

    pub(super) fn call_destructor(&mut self, args: &[Value]) -> Value {
        self.call_through(heap::FUNCTION_DESTRUCTOR, args, Ty::UNIT, None, Site::default())
    }

    fn call_through(
        &mut self,
        code_at: u32,
        args: &[Value],
        result: Ty,
        failure: Option<Failure>,
        site: Site,
    ) -> Value {
        let code = self.compute(Op::Field(code_at), &args[0].parts, Repr::Word);
        let operands: Operands =
            [code].into_iter().chain(args.iter().flat_map(|arg| arg.parts.clone())).collect();
        self.emit_call(Op::CallValue, &operands, result, failure, site)
    }

    /// Lets go of what a constructed block holds from `start` on, and frees it.
    pub(super) fn free_block(&mut self, block: Operand, reprs: &[Repr], start: u32) {
        for (repr, at) in packed(reprs, start).filter(|(repr, _)| repr.is_ref()) {
            self.compute(Op::Take(at), &[block, Operand::Int(0)], repr);
        }
        let size = start + reprs.iter().map(|repr| repr.bytes()).sum::<u32>();
        let args = [self.address_of(block), Value::int(size.into())];
        self.call_known(KnownItem::Free, &args, Site::default());
    }
}
