//! Checks calls: of named functions, of function values and of the host.

use sabline_abi::{Code, CoreType, Effect};

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::construct::split_named;
use super::failure::Handler;
use super::suggest;
use crate::attribute::FunctionAttribute;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, HostImport, OnFailure};
use crate::known::KnownItem;
use crate::overload;
use crate::program::Program;
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::{Ty, Type};

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        path: &ast::Path,
        args: &[ast::Expr],
        expected: Option<Ty>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let (file, name) = (span.file, path.name.symbol);
        let overloads = match path.module {
            Some(module) if !self.is_user() && self.spelling(module) == "host" => {
                return self.host_call(path.name, args, span);
            }
            Some(module) => self.program.scopes.module_function(file, module.symbol, name),
            None => match self.function_in_variable(path.name) {
                Some(function) => return self.value_call(function, written(args), handler, span),
                None => self.program.scopes.function(file, name),
            },
        };
        // A declaration that could not be parsed would have hidden a library function.
        let is_hidden = |found: &&[FunctionId]| {
            self.state.unparsed.names.contains(&name)
                && self.program.signatures[found[0]].origin != Origin::User
        };
        let Some(overloads) = overloads.filter(|found| !is_hidden(found)).map(<[_]>::to_vec) else {
            let variant =
                path.module.is_none().then(|| self.bare_variant(path.name, Some(args), expected, span));
            if let Some(made) = variant.flatten().or_else(|| self.record(path, args, expected, span)) {
                return made;
            }
            self.report_unknown_callee(path, args, span);
            return self.failed_call(args, handler, span);
        };
        let names_a_field = args.first().is_some_and(|first| split_named(first).0.is_some());
        // A program's record may have the name of a library function.
        if names_a_field
            && self.program.signatures[overloads[0]].origin != Origin::User
            && let Some(made) = self.record(path, args, expected, span)
        {
            return made;
        }
        let mut args = written(args);
        let overloads =
            if path.module.is_none() { self.unless_hidden_in_vain(overloads, &mut args) } else { overloads };
        self.named_call(&overloads, path.span(), args, expected, handler, span)
    }

    fn report_unknown_callee(&mut self, path: &ast::Path, args: &[ast::Expr], span: Span) {
        let lost = &self.state.unparsed;
        let looks_like_record = self.spelling(path.name).starts_with(char::is_uppercase)
            && args.first().is_some_and(|first| split_named(first).0.is_some());
        if looks_like_record && !lost.may_include_record(path) {
            let name = self.program.sources.quote(path.span());
            let fix = suggest::ambiguous_record(self.program, path)
                .unwrap_or_else(|| format!("declare `record {name} {{ … }}`").into());
            self.error(Code::UnknownRecord, path.span(), format!("unknown record `{name}`")).fix(fix);
        } else if !looks_like_record
            && !lost.may_include(path.name.symbol)
            && !path.module.is_some_and(|module| lost.may_include(module.symbol))
        {
            let (message, fix) = self.explain_unknown_call(path, args.len(), span);
            self.error(Code::UnknownFunction, path.span(), message).fix(fix);
        }
    }

    /// A program's own function hides a standard one only where its first parameter fits.
    fn unless_hidden_in_vain(&mut self, own: Vec<FunctionId>, args: &mut [Argument]) -> Vec<FunctionId> {
        let signature = self.program.signatures[own[0]].to_arc();
        let (Some(param), Some(&mut Argument::Written(first))) = (signature.params.first(), args.first_mut())
        else {
            return own;
        };
        let hides = signature.origin == Origin::User
            && self.program.scopes.standard_function(signature.name).is_some();
        if !hides || param.is_inout || self.needs_context(first) || split_named(first).0.is_some() {
            return own;
        }
        let first = self.value(first, Some(param.ty).filter(|_| signature.variables.is_empty()));
        let overloads = self.overloads_for(own, first.ty);
        args[0] = Argument::Checked(first);
        overloads
    }

    /// `own`, unless only the standard function of its name takes this type first.
    pub(super) fn overloads_for(&mut self, own: Vec<FunctionId>, first: Ty) -> Vec<FunctionId> {
        let standard =
            self.program.scopes.standard_function(self.program.signatures[own[0]].name).map(<[_]>::to_vec);
        match standard {
            Some(standard)
                if (self.is_hole(first) || !self.takes_first(&own, first))
                    && self.takes_first(&standard, first) =>
            {
                standard
            }
            _ => own,
        }
    }

    pub(super) fn takes_first(&mut self, overloads: &[FunctionId], ty: Ty) -> bool {
        let Program { signatures, types, .. } = self.program;
        overloads.iter().map(|&id| &signatures[id]).any(|signature| {
            !signature.params.is_empty()
                && [ty, types.without_secret(ty)]
                    .iter()
                    .any(|&ty| overload::type_arguments(signature, types, &[ty]).is_some())
        })
    }

    pub(super) fn named_call(
        &mut self,
        overloads: &[FunctionId],
        name: Span,
        args: Vec<Argument>,
        expected: Option<Ty>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let checked = self.overloaded_call(overloads, args, expected, handler, span);
        let chosen = checked.as_call().map(|(id, _)| id).filter(|id| overloads.contains(id));
        let id = chosen.unwrap_or(overloads[0]);
        self.state.occurrences.add_function(name, id, &self.program.signatures[id]);
        checked
    }

    fn overloaded_call(
        &mut self,
        overloads: &[FunctionId],
        mut args: Vec<Argument>,
        expected: Option<Ty>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let first = &self.program.signatures[overloads[0]];
        if first.has_syntax_error {
            self.require_effects_of(overloads[0], span);
            return self.abandon(args, handler, span);
        }
        if first.is(FunctionAttribute::Variadic) && !args.is_empty() {
            return self.format(overloads[0], args, span);
        }
        let values = args.iter().take_while(|arg| arg.name().is_none()).count();
        if matches!(first.known, Some(KnownItem::Print | KnownItem::Log)) && (values > 1 || args.is_empty()) {
            let line = self.spaced(args.drain(..values).collect(), span);
            args.insert(0, Argument::Checked(line));
            return self.check_call(overloads, args, expected, handler, span);
        }
        if let [Argument::Written(text)] = args[..]
            && first.effects.contains(Effect::Io)
        {
            self.warn_of_placeholders(text);
        }
        self.check_call(overloads, args, expected, handler, span)
    }

    /// For a call that cannot be checked. Its arguments still are, and it is assumed to need its handler.
    pub(super) fn failed_call(
        &mut self,
        args: &[ast::Expr],
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        self.abandon(written(args), handler, span)
    }

    pub(super) fn abandon(&mut self, args: Vec<Argument>, handler: Option<&mut Handler>, span: Span) -> Expr {
        for arg in args {
            if let Argument::Written(arg) = arg {
                self.expr(arg, Some(Ty::ERROR));
            }
        }
        self.find_handler(handler);
        error_expr(span)
    }

    /// A call of a prelude function that some piece of syntax stands for.
    pub(super) fn call_known(&mut self, item: KnownItem, args: Vec<Expr>, span: Span) -> Expr {
        let arg_types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let candidates = self.program.known(item).to_vec();
        let Program { signatures, types, .. } = self.program;
        let chosen = match candidates
            .iter()
            .find(|&&id| candidates.len() == 1 || signatures[id].is(FunctionAttribute::Dispatch))
        {
            Some(&id) => {
                overload::type_arguments(&signatures[id], types, &arg_types).map(|found| (id, found))
            }
            None => self
                .state
                .overloads
                .select(signatures, types, &candidates, &arg_types, &self.signature.bounds)
                .cloned(),
        };
        let chosen =
            chosen.and_then(|(id, found)| Some((id, found.into_iter().collect::<Option<Vec<_>>>()?)));
        let Some((id, type_args)) = chosen.filter(|_| !arg_types.contains(&Ty::ERROR)) else {
            if !arg_types.contains(&Ty::ERROR) {
                let names: Vec<_> = arg_types.iter().map(|&ty| self.describe_type(ty)).collect();
                self.error(
                    Code::TypeMismatch,
                    span,
                    format!("this does not work on {}", names.join(" and ")),
                )
                .fix("check the types of its parts");
            }
            return error_expr(span);
        };
        let signature = &signatures[id];
        let ty = types.substitute(signature.result, &type_args);
        let call = Call { callee: Callee::Function(id, type_args), args, on_failure: OnFailure::Impossible };
        Expr { kind: ExprKind::Call(call), ty, span }
    }

    /// A local that holds a function hides a named function. A constant that holds one does not.
    pub(super) fn function_in_variable(&mut self, name: ast::Name) -> Option<Expr> {
        let names_function =
            |checker: &Self| checker.program.scopes.function(name.span.file, name.symbol).is_some();
        let ty = match self.flow.lookup(name.symbol) {
            Some(binding) => self.locals[binding.local].ty,
            None if names_function(self) => return None,
            None => self.variable(name)?.ty,
        };
        match self.program.types[ty] {
            Type::Function(..) => self.variable(name),
            Type::Error if !names_function(self) => self.variable(name),
            _ => None,
        }
    }

    pub(super) fn value_call(
        &mut self,
        function: Expr,
        args: Vec<Argument>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let Type::Function(params, ty) = self.program.types[function.ty].clone() else {
            if function.ty != Ty::ERROR {
                let message =
                    format!("only a function can be called, and this is {}", self.describe_type(function.ty));
                self.error(Code::TypeMismatch, function.span, message)
                    .fix("put an operator or a comma before the `(`");
            }
            return self.abandon(args, handler, span);
        };
        let name = self.program.sources.quote(function.span);
        if params.len() != args.len() {
            let message = format!("`{name}` takes {} argument(s), not {}", params.len(), args.len());
            let fix = format!("it is {}", self.describe_type(function.ty));
            self.error(Code::Arity, span, message).fix(fix);
            return self.abandon(args, handler, span);
        }
        let mut checked = vec![function];
        for (index, (arg, &param)) in args.into_iter().zip(&params).enumerate() {
            let arg = self.check_argument(arg, Some(param));
            checked.push(self.convert(arg, param, &format!("argument {} of `{name}`", index + 1)));
        }
        Expr {
            kind: ExprKind::Call(Call {
                callee: Callee::Value,
                args: checked,
                on_failure: OnFailure::Impossible,
            }),
            ty,
            span,
        }
    }

    /// `host.name(…)`, typed by the import's core signature.
    fn host_call(&mut self, name: ast::Name, args: &[ast::Expr], span: Span) -> Expr {
        let found = HostImport::find(self.spelling(name));
        let Some(host_import) = found.filter(|found| found.get().params.len() == args.len()) else {
            self.error(Code::UnknownFunction, name.span, "no import has this name and this many parameters");
            return error_expr(span);
        };
        let import = host_import.get();
        let check = |(arg, &param)| {
            let param = guest_type(param);
            self.value_of(arg, Some(param), &|| "the import's argument".to_owned())
        };
        let args = args.iter().zip(import.params).map(check).collect();
        let (ty, on_failure) = (import.result.map_or(Ty::UNIT, guest_type), OnFailure::Impossible);
        Expr { kind: ExprKind::Call(Call { callee: Callee::Host(host_import), args, on_failure }), ty, span }
    }
}

pub(super) fn written(args: &[ast::Expr]) -> Vec<Argument<'_>> {
    args.iter().map(Argument::Written).collect()
}

fn guest_type(core: CoreType) -> Ty {
    match core {
        CoreType::I32 | CoreType::I64 => Ty::INT,
        CoreType::F64 => Ty::FLOAT,
    }
}
