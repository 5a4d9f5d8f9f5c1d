//! Lowers calls of functions, of function values and of the host.

use sabline_abi::Import;

use super::function::{FunctionLowering, Value};
use crate::attribute::FunctionAttribute;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::ir::{Block, Exit, Instr, Label, Op, Operand, Operands, Operation, Repr, Site, Step};
use crate::known::KnownItem;
use crate::source::{Origin, Span};
use crate::types::{Ty, Type};

/// Where a call goes when it fails.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    PassUp,
    Jump(Label),
}

impl FunctionLowering<'_, '_> {
    pub(super) fn call(&mut self, call: &Call, result: Ty, span: Span) -> Value {
        let args = self.exprs(&call.args);
        let failure = match call.on_failure {
            OnFailure::Impossible => None,
            OnFailure::Propagated => Some(self.try_target.map_or(Failure::PassUp, Failure::Jump)),
            OnFailure::Caught => self.failure_target.map(Failure::Jump),
        };
        let mut site = self.site(span);
        match &call.callee {
            Callee::Value => {
                self.call_value(&args, result, self.instance.passes_failure.then_some(Failure::PassUp), site)
            }
            Callee::Host(import) => self.call_host(import.get(), &args, result),
            Callee::Function(id, type_args) => {
                let signature = &self.module.program.signatures[*id];
                if self.instance.origin != Origin::Prelude
                    && (signature.is_builtin() || !signature.roles.is_empty())
                    && !signature.effects.is_empty()
                {
                    site.operation = Some(Operation::Builtin(signature.name));
                }
                let is_function = |ty| matches!(self.module.types[ty], Type::Function(..));
                let passes_failure = call.impure_argument().is_some_and(|lambda| lambda.can_fail)
                    || self.instance.passes_failure
                        && signature.params.iter().any(|param| is_function(param.ty));
                if passes_failure {
                    let type_args = type_args.iter().map(|&ty| self.concrete(ty)).collect();
                    let callee = self.module.instance_of((*id, type_args, true));
                    let args: Operands = args.iter().flat_map(|arg| arg.parts.clone()).collect();
                    self.emit_call(Op::Call(callee), &args, result, failure.or(Some(Failure::PassUp)), site)
                } else if signature.is_constant && type_args.is_empty() {
                    self.constant(*id, result, site)
                } else if signature.is(FunctionAttribute::Dispatch) {
                    self.call_overloaded(self.module.program.overloads_of(*id), &args, failure, site)
                } else if let Some(intrinsic) = signature.intrinsic {
                    self.intrinsic(intrinsic, call, &args, result, failure, span)
                } else {
                    let type_args: Vec<_> = type_args.iter().map(|&ty| self.concrete(ty)).collect();
                    self.call_instance(*id, &type_args, &args, failure, site)
                }
            }
        }
    }

    /// Calls a known item that cannot fail.
    pub(super) fn call_known(&mut self, item: KnownItem, args: &[Value], site: Site) -> Value {
        self.call_overloaded(self.module.program.known(item), args, None, site)
    }

    /// Calls whichever of these prelude functions takes the arguments' types.
    pub(super) fn call_overloaded(
        &mut self,
        overloads: &[FunctionId],
        args: &[Value],
        failure: Option<Failure>,
        site: Site,
    ) -> Value {
        let arg_types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let (id, type_args) = self.module.select(overloads, &arg_types);
        self.call_instance(id, &type_args, args, failure, site)
    }

    pub(super) fn call_instance(
        &mut self,
        id: FunctionId,
        type_args: &[Ty],
        args: &[Value],
        failure: Option<Failure>,
        site: Site,
    ) -> Value {
        let signature = &self.module.program.signatures[id];
        let result = self.module.types.substitute(signature.returned(), type_args);
        let callee = self.module.instance(id, type_args);
        let args: Operands = args.iter().flat_map(|arg| arg.parts.clone()).collect();
        let value =
            self.emit_call(Op::Call(callee), &args, result, failure.filter(|_| signature.raises()), site);
        if signature.is(FunctionAttribute::Exits) {
            self.builder.exit(Exit::Unreachable);
        }
        value
    }

    pub(super) fn emit_call(
        &mut self,
        op: Op,
        args: &[Operand],
        result: Ty,
        failure: Option<Failure>,
        site: Site,
    ) -> Value {
        let reprs = self.module.reprs(result);
        let results = self.builder.fresh(reprs.iter().copied());
        let parts = results.iter().copied().map(Operand::Var).collect();
        let on_failure = failure.map(|failure| {
            let reason = self.builder.vars.push(Repr::Ref(Ty::TEXT));
            let exit = self.failure_exit(failure, Operand::Var(reason));
            Box::new((reason, Block::exiting(exit)))
        });
        self.builder.step(Step::Do(Instr { on_failure, site, ..Instr::new(op, args, results) }));
        Value { ty: result, parts }
    }

    /// The arguments are already core values: the generated bindings have lowered them.
    fn call_host(&mut self, import: &'static Import, args: &[Value], result: Ty) -> Value {
        if import.returns_in_memory {
            self.module.realloc = Some(self.module.known_instance(KnownItem::HostAllocate, &[]));
        }
        let operands: Operands = args.iter().map(|arg| arg.parts[0]).collect();
        self.emit_call(Op::Host(import), &operands, result, None, Site::default())
    }

    /// A constant that is more than a literal is computed when it is first read, and kept.
    fn constant(&mut self, id: FunctionId, ty: Ty, site: Site) -> Value {
        let value = self.module.program.constant_value(id);
        if let Some(&Expr { kind: ExprKind::Int(value), .. }) = value {
            return Value::int(value);
        }
        let is_computed = |expr: &Expr| match &expr.kind {
            ExprKind::Binary(..) | ExprKind::Negate(_) => !matches!(ty, Ty::INT | Ty::FLOAT),
            kind => {
                matches!(
                    kind,
                    ExprKind::Call(_) | ExprKind::Map(_) | ExprKind::Concat(_) | ExprKind::Lambda(_)
                )
            }
        };
        if value.is_some_and(|value| !value.any(&is_computed)) {
            return self.call_instance(id, &[], &[], None, site);
        }
        let known =
            self.module.constants.iter().find(|&&(constant, _)| constant == id).map(|&(_, slot)| slot);
        let slot = known.unwrap_or_else(|| {
            let bytes = 8 + self.module.size_of(ty);
            let slot = self.module.statics.slot(bytes);
            self.module.constants.push((id, slot));
            slot
        });
        let compute = self.module.types.intern(Type::Function([].into(), ty));
        let args = [self.address_of(slot), Value::scalar(compute, self.function_value(id, compute))];
        self.call_known(KnownItem::Constant, &args, site)
    }
}
