//! Lowers one function, with its locals and its contracts, and writes the module's entry point.

use std::rc::Rc;

use sabline_abi::Code;
use smallvec::smallvec;

use super::statement::{JoinPoint, LoopTargets};
use super::{InstanceKey, Lowering};
use crate::arena::Arena;
use crate::attribute::FunctionAttribute;
use crate::hir::{Body, Callable, Expr, FunctionId, LocalId};
use crate::ir::{
    Attributes, Block, Builder, Exit, Func, Function, Inlining, Label, Op, Operand, Operands, Repr, Site,
    Step, Target, Var,
};
use crate::known::KnownItem;
use crate::source::{Origin, Span};
use crate::types::Ty;

/// A value of the source language: its type and its scalars.
#[derive(Clone)]
pub(super) struct Value {
    pub ty: Ty,
    pub parts: Operands,
}

impl Value {
    pub fn scalar(ty: Ty, operand: Operand) -> Value {
        Value { ty, parts: smallvec![operand] }
    }

    pub fn int(value: i64) -> Value {
        Value::scalar(Ty::INT, Operand::Int(value))
    }
}

pub(super) struct FunctionLowering<'a, 'p> {
    pub module: &'a mut Lowering<'p>,
    pub instance: Rc<Instance<'p>>,
    pub builder: Builder,
    /// Each local's scalars, and after them whether it is set, if that can be in doubt.
    locals: Arena<LocalId, Option<Operands>>,
    pub loops: Vec<LoopTargets>,
    /// Those of the attempts that are being lowered, innermost last.
    pub handlers: Vec<JoinPoint>,
    /// Where a failure inside `check` or before `else` goes.
    pub failure_target: Option<Label>,
    /// Where a `try` goes among the arguments of a `check`, which handles that failure too.
    pub try_target: Option<Label>,
    /// Where `return` goes when there are `ensures` to test.
    pub returned: Option<Label>,
}

/// The function being lowered, with its type arguments. The function values inside it share this.
pub(super) struct Instance<'p> {
    pub id: FunctionId,
    pub origin: Origin,
    pub body: &'p Body,
    pub type_args: Vec<Ty>,
    /// Whether it is a library function that is given a function value which can fail, and passes that failure on.
    pub passes_failure: bool,
}

impl<'a, 'p> FunctionLowering<'a, 'p> {
    pub fn new(module: &'a mut Lowering<'p>, instance: Rc<Instance<'p>>) -> Self {
        let locals = Arena::filled(None, instance.body.locals.len());
        FunctionLowering {
            module,
            instance,
            builder: Builder::default(),
            locals,
            loops: Vec::new(),
            handlers: Vec::new(),
            failure_target: None,
            try_target: None,
            returned: None,
        }
    }

    fn of(module: &'a mut Lowering<'p>, (id, type_args, passes_failure): InstanceKey) -> Self {
        let body = module
            .desugared
            .body(id)
            .unwrap_or_else(|| panic!("`{}` has a body", module.program.name_of(id)));
        let origin = module.program.signatures[id].origin;
        FunctionLowering::new(module, Rc::new(Instance { id, origin, body, type_args, passes_failure }))
    }

    pub fn named(module: &'a mut Lowering<'p>, key: InstanceKey) -> Function {
        let (id, ref type_args, passes_failure) = key;
        let signature = &module.program.signatures[id];
        let inlining = if signature.is(FunctionAttribute::Inline) {
            Inlining::Always
        } else if signature.is(FunctionAttribute::NoInline) || signature.is(FunctionAttribute::Cold) {
            Inlining::Never
        } else {
            Inlining::WhenWorthwhile
        };
        let vacate = signature.is(FunctionAttribute::Overwrites).then(|| {
            let [container, key, item] =
                [0, 1, 2].map(|index| module.types.substitute(signature.params[index].ty, type_args));
            let (vacate, type_args) =
                module.select(module.program.known(KnownItem::Vacate), &[container, key]);
            module.holds_references(item).then(|| module.instance(vacate, &type_args))
        });
        let attributes = Attributes {
            inlining,
            is_total: signature.is(FunctionAttribute::Pure),
            is_cold: signature.is(FunctionAttribute::Cold),
            consumes: signature.is(FunctionAttribute::Consumes),
            is_movable: signature.is(FunctionAttribute::Movable),
            lets_go: vacate.flatten().is_some()
                || matches!(signature.known, Some(KnownItem::Remove | KnownItem::Vacate)),
            keeps_shape: signature.is(FunctionAttribute::KeepsShape),
            vacate: vacate.flatten(),
            ..Attributes::default()
        };
        let lowering = FunctionLowering::of(module, key);
        let body = lowering.instance.body;
        Function {
            attributes,
            ..lowering.callable(&body.callable, Vec::new(), signature.raises() || passes_failure)
        }
    }

    /// The module's entry: it calls `main` and reports what became of it.
    pub fn start(module: &'a mut Lowering<'p>, main: Func) -> Function {
        let entry = module.entry;
        let signature = &module.program.signatures[entry.function];
        let mut this = FunctionLowering::of(module, (entry.function, Vec::new(), false));
        let failed = this.builder.target([Repr::Ref(Ty::TEXT)]);
        let reason = Value::scalar(Ty::TEXT, Operand::Var(failed.params[0]));
        this.join(failed, |this, failed| {
            let failure = signature.can_fail.then_some(super::call::Failure::Jump(failed));
            let result = this.emit_call(Op::Call(main), &[], signature.result, failure, Site::default());
            if entry.is_test && result.ty == Ty::BOOL {
                this.call_known(KnownItem::RequireTrue, &[result], Site::default());
            }
            if this.module.options.audit_heap {
                for (id, slot) in this.module.constants.clone() {
                    let kind = this.zero(this.module.program.signatures[id].result);
                    let slot = this.address_of(slot);
                    this.call_known(KnownItem::ForgetConstant, &[kind, slot], Site::default());
                }
            }
            this.builder.exit(Exit::Return(Operands::new()));
        });
        this.call_known(KnownItem::ReportFailure, &[reason], Site::default());
        let run = this.builder.finish(Vec::new(), Vec::new(), false);
        if !module.options.audit_heap {
            return run;
        }
        let run = module.add(
            Function { attributes: Attributes { inlining: Inlining::Never, ..run.attributes }, ..run },
            None,
        );
        let mut this = FunctionLowering::of(module, (entry.function, Vec::new(), false));
        this.emit_call(Op::Call(run), &[], Ty::UNIT, None, Site::default());
        this.call_known(KnownItem::AuditHeap, &[], Site::default());
        this.builder.exit(Exit::Return(Operands::new()));
        this.builder.finish(Vec::new(), Vec::new(), false)
    }

    /// `params` holds any parameters that come before the callable's own.
    pub fn callable(mut self, callable: &Callable, mut params: Vec<Var>, can_fail: bool) -> Function {
        for &local in &callable.params {
            let value = self.fresh(self.local_type(local));
            params.extend(value.parts.iter().filter_map(|part| part.var()));
            self.set(local, value);
        }
        let result = self.concrete(callable.result);
        let results = self.module.reprs(result).to_vec();
        self.contracts(&callable.requires, Code::RequiresBroken, "requires");
        if callable.ensures.is_empty() {
            self.function_block(callable);
            return self.builder.finish(params, results, can_fail);
        }

        let on_entry = self.locals.clone();
        let returned = self.builder.target(results.iter().copied());
        let parts: Operands = returned.params.iter().copied().map(Operand::Var).collect();
        self.join(returned, |this, label| {
            this.returned = Some(label);
            this.function_block(callable);
        });
        self.locals = on_entry;
        if let Some(local) = callable.result_local {
            self.set(local, Value { ty: result, parts: parts.clone() });
        }
        self.contracts(&callable.ensures, Code::EnsuresBroken, "ensures");
        self.builder.exit(Exit::Return(parts));
        self.builder.finish(params, results, can_fail)
    }

    fn function_block(&mut self, callable: &Callable) {
        self.block(&callable.block);
        if callable.result == Ty::UNIT {
            self.return_(Operands::new());
        } else if !self.builder.has_exited() {
            self.fault(
                Code::WrongReturn,
                "the function reached its end without returning a value",
                callable.end,
            );
        }
    }

    pub fn return_(&mut self, parts: Operands) {
        self.builder.exit(match self.returned {
            Some(label) => Exit::Jump(label, parts),
            None => Exit::Return(parts),
        });
    }

    pub fn contracts(&mut self, contracts: &[Expr], code: Code, keyword: &str) {
        // Testing a contract on a secret would let the secret decide how the run ends.
        for contract in contracts.iter().filter(|contract| contract.ty == Ty::BOOL) {
            self.branch(contract, false, &mut |this| {
                let program = &this.module.program;
                let message = format!(
                    "a promise of `{}` is broken: {keyword} {}",
                    program.name_of(this.instance.id),
                    program.sources.quote(contract.span)
                );
                this.fault(code, &message, contract.span);
            });
        }
    }

    pub fn fault(&mut self, code: Code, message: &str, span: Span) {
        let message = self.text(message);
        self.call_known(KnownItem::Fault, &[Value::int(code as i64), message], self.site(span));
    }

    pub fn site(&self, span: Span) -> Site {
        Site { span: (self.instance.origin == Origin::User).then_some(span), operation: None }
    }

    pub fn concrete(&mut self, ty: Ty) -> Ty {
        self.module.types.substitute(ty, &self.instance.type_args)
    }

    pub fn local_type(&self, local: LocalId) -> Ty {
        self.instance.body.locals[local].ty
    }

    pub fn fresh(&mut self, ty: Ty) -> Value {
        let ty = self.concrete(ty);
        let reprs = self.module.reprs(ty);
        Value { ty, parts: self.builder.fresh(reprs.iter().copied()).into_iter().map(Operand::Var).collect() }
    }

    pub fn zero(&mut self, ty: Ty) -> Value {
        Value { ty, parts: self.module.reprs(ty).iter().map(|repr| repr.zero()).collect() }
    }

    pub fn text(&mut self, text: &str) -> Value {
        Value::scalar(Ty::TEXT, self.module.statics.text(text))
    }

    pub fn address_of(&mut self, block: Operand) -> Value {
        Value::scalar(Ty::INT, self.compute(Op::Widen, &[block], Repr::Int))
    }

    pub fn compute(&mut self, op: Op, args: &[Operand], repr: Repr) -> Operand {
        self.builder.compute(op, args, repr, Site::default())
    }

    pub fn inner(&mut self, lower: impl FnOnce(&mut Self)) -> Block {
        let outer = self.builder.open();
        lower(self);
        self.builder.close(outer)
    }

    pub fn join(&mut self, target: Target, lower: impl FnOnce(&mut Self, Label)) {
        let body = self.inner(|this| lower(this, target.label));
        self.builder.step(Step::Join(target, body));
    }

    /// The scalars in which a local is kept.
    pub fn local_reprs(&mut self, local: LocalId) -> impl Iterator<Item = Repr> + use<> {
        let ty = self.concrete(self.local_type(local));
        let flag = self.instance.body.locals[local].may_be_unset.then_some(Repr::Word);
        self.module.reprs(ty).to_vec().into_iter().chain(flag)
    }

    pub fn local_parts(&mut self, local: LocalId) -> Operands {
        self.locals[local].clone().unwrap_or_else(|| self.local_reprs(local).map(Repr::zero).collect())
    }

    pub fn set_parts(&mut self, local: LocalId, parts: Operands) {
        self.locals[local] = Some(parts);
    }

    pub fn set(&mut self, local: LocalId, value: Value) {
        let flag = self.instance.body.locals[local].may_be_unset.then_some(Operand::bool(true));
        self.set_parts(local, value.parts.into_iter().chain(flag).collect());
        self.load_fields_early(local);
    }

    /// Reads a boxed record's fields as soon as it is bound. Later reads then share these, so the
    /// box is dead before a list in it is updated, and the update can happen in place.
    pub fn load_fields_early(&mut self, local: LocalId) {
        let ty = self.concrete(self.local_type(local));
        if self.module.is_boxed(ty) && !self.instance.body.locals[local].may_be_unset {
            let parts = self.local_parts(local);
            self.fields(&Value { ty, parts });
        }
    }

    pub fn get(&mut self, local: LocalId, may_be_unset: bool, span: Span) -> Value {
        let mut parts = self.local_parts(local);
        let declared = &self.instance.body.locals[local];
        let (name, ty) = (declared.name, declared.ty);
        let is_set = if declared.may_be_unset { parts.pop() } else { None };
        if let (Some(is_set), Some(name), true) = (is_set, name, may_be_unset) {
            let is_unset = self.compute(Op::Not, &[is_set], Repr::Word);
            let message = format!(
                "`{}` has no value: its `let` is on a path that was not taken",
                &self.module.program.symbols[name]
            );
            let fault = self.inner(|this| this.fault(Code::UnknownVariable, &message, span));
            self.builder.step(Step::When(is_unset, fault));
        }
        Value { ty: self.concrete(ty), parts }
    }
}
