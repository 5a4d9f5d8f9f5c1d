//! Executes calls symbolically. A proof uses the callee's contracts, or its body if that has no loop and
//! no `ensures`. A search always runs the body.

use std::mem;

use super::executor::{Closure, Executor, Frame, Mode};
use super::sites::{Site, applied_to_items};
use super::smt::{FALSE, Term};
use super::value::Value;
use crate::attribute::FunctionAttribute;
use crate::hir::{self, Call, Callable, Callee, FunctionId, Lambda, OnFailure, StatementKind};
use crate::source::{Origin, Span};
use crate::types::Ty;

/// Calls inside one another whose bodies a proof reads.
const MAX_PROOF_DEPTH: usize = 4;
const MAX_SEARCH_DEPTH: usize = 200;

pub struct Invocation<'a> {
    pub id: FunctionId,
    pub type_args: Vec<Ty>,
    pub args: &'a [Value],
    pub result: Ty,
    /// Where a failure goes.
    pub handler: usize,
    pub span: Span,
}

impl<'p> Executor<'p> {
    pub fn call(&mut self, call: &Call, result: Ty, span: Span) -> Value {
        let args = &self.exprs(&call.args);
        let handler = if call.on_failure == OnFailure::Caught {
            self.frame.failure_target
        } else {
            self.frame.try_target
        };
        if self.mode == Mode::Prove
            && self.frame.type_args.is_none()
            && applied_to_items(self.program, call).is_some()
        {
            self.try_on_some_item(&args[0], &args[1]);
        }
        match &call.callee {
            _ if self.is_unreachable() => self.arbitrary(result),
            _ if call.impure_argument().is_some() => {
                self.mark_unmodelled();
                if call.on_failure != OnFailure::Impossible {
                    let fails = self.arbitrary(Ty::BOOL);
                    self.fail_if(handler, &fails);
                }
                self.arbitrary(result)
            }
            Callee::Value => self.apply(&args[0], &args[1..], result),
            Callee::Function(id, type_args) => {
                let type_args = type_args.iter().map(|&ty| self.concrete(ty)).collect();
                self.invoke(&Invocation { id: *id, type_args, args, result, handler, span }, true)
            }
            Callee::Host(_) => {
                self.mark_unmodelled();
                self.arbitrary(result)
            }
        }
    }

    /// A function value has no effects and cannot fail.
    pub fn apply(&mut self, function: &Value, args: &[Value], result: Ty) -> Value {
        match self.closures.get(function.term()).cloned().filter(|_| self.depth < MAX_SEARCH_DEPTH) {
            Some(Closure::Function(id)) => {
                let span = self.program.signatures[id].span;
                self.invoke(&Invocation { id, type_args: Vec::new(), args, result, handler: 0, span }, false)
            }
            Some(Closure::Lambda(lambda, maker))
                if self.mode != Mode::Prove || !has_loop(&lambda.callable) =>
            {
                // In a proof, its sites were met by `try_on_some_item`, outside any quantifier.
                let type_args = maker.type_args.clone().or((self.mode == Mode::Prove).then(Vec::new));
                self.run_lambda(&lambda, &maker, type_args, args)
            }
            _ => {
                self.mark_unmodelled();
                self.uninterpreted(result, "applied", &[std::slice::from_ref(function), args].concat())
            }
        }
    }

    fn run_lambda(
        &mut self,
        lambda: &Lambda,
        maker: &Frame<'p>,
        type_args: Option<Vec<Ty>>,
        args: &[Value],
    ) -> Value {
        let mut frame = Frame::new(maker.body, type_args);
        lambda.captures.iter().for_each(|&local| frame.locals[local] = maker.locals[local].clone());
        self.inside(frame, &lambda.callable, args, |this| this.run(&lambda.callable)).0
    }

    /// Only for the sites in the function value. The path carries on as it was.
    fn try_on_some_item(&mut self, list: &Value, function: &Value) {
        let Some(Closure::Lambda(lambda, maker)) = self.closures.get(function.term()).cloned() else {
            return;
        };
        let guard = self.guard.clone();
        let position = self.some_position(list);
        let item = self.item(list, &position);
        self.run_lambda(&lambda, &maker, None, &[item]);
        self.guard = guard;
    }

    fn invoke(&mut self, call: &Invocation, is_written: bool) -> Value {
        let signature = &self.program.signatures[call.id];
        if signature.origin == Origin::Prelude {
            return self.builtin(call).unwrap_or_else(|| self.unmodelled(call));
        }
        let Some(body) = self.desugared.body(call.id) else { return self.unmodelled(call) };
        let (callable, frame) = (&body.callable, || Frame::new(body, Some(call.type_args.clone())));

        let is_own = is_written && (self.frame.type_args.is_none() || self.follows_calls);
        let names: Vec<_> =
            signature.params.iter().map(|param| self.program.symbols[param.name].to_owned()).collect();
        let passed: Vec<_> = names.iter().map(String::as_str).zip(call.args).collect();
        if self.depth >= MAX_SEARCH_DEPTH {
            return self.unmodelled(call);
        }
        self.inside(frame(), callable, call.args, |this| {
            this.contracts(
                &callable.requires,
                |_, contract| is_own.then_some(Site::Call(call.span, contract.span)),
                &passed,
            )
        });
        if let Some(result) = (signature.origin == Origin::Library).then(|| self.library(call)).flatten() {
            return result;
        }

        let recursions = self.calls.iter().filter(|&&id| id == call.id).count();
        let runs_body = match self.mode {
            Mode::Prove => {
                callable.ensures.is_empty()
                    && !has_loop(callable)
                    && recursions == 0
                    && self.depth < MAX_PROOF_DEPTH
            }
            Mode::Search(size) => recursions <= size,
        };
        self.calls.push(call.id);
        let result = if runs_body {
            let (result, failed) = self.inside(frame(), callable, call.args, |this| this.run(callable));
            self.reach_handler(call.handler, &failed);
            result
        } else {
            self.mark_unmodelled();
            let result = self.unmodelled(call);
            // A contract that mentions its own function would never finish unfolding.
            if recursions <= 1 {
                self.inside(frame(), callable, call.args, |this| this.ensure(callable, &result));
            }
            result
        };
        self.calls.pop();
        result
    }

    /// Gives what `work` does, and the guard under which the code has failed instead.
    fn inside<T>(
        &mut self,
        mut frame: Frame<'p>,
        callable: &Callable,
        args: &[Value],
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Term) {
        callable.params.iter().zip(args).for_each(|(&param, arg)| frame.locals[param] = Some(arg.clone()));
        let outer = mem::replace(&mut self.frame, frame);
        self.depth += 1;
        let done = work(self);
        self.depth -= 1;
        let inner = mem::replace(&mut self.frame, outer);
        (done, inner.handlers.into_iter().next().unwrap_or(FALSE))
    }

    /// A result of which nothing is known, except that a pure function gives it every time.
    pub fn unmodelled(&mut self, call: &Invocation) -> Value {
        let signature = &self.program.signatures[call.id];
        let is_internal = signature.origin == Origin::Prelude && !signature.is_builtin();
        let unknown = |this: &mut Self, ty, what: &str| match signature.effects.is_empty() && !is_internal {
            true => this.uninterpreted(ty, &format!("{what} {:?} {:?}", call.id, call.type_args), call.args),
            false => this.arbitrary(ty),
        };
        if signature.raises() {
            let fails = unknown(self, Ty::BOOL, "fails");
            self.fail_if(call.handler, &fails);
        }
        if !signature.is(FunctionAttribute::Pure) && !signature.is(FunctionAttribute::NeverFaults) {
            self.mark_unmodelled();
        }
        unknown(self, call.result, "gives")
    }
}

fn has_loop(callable: &Callable) -> bool {
    let mut found = false;
    hir::for_each_statement(&callable.block, &mut |statement| {
        found |= matches!(statement.kind, StatementKind::While(_))
    });
    found
}
