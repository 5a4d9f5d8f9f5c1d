//! Checks calls: of named functions, of function values and of the host.

use sabline_abi::{Code, CoreType, Effect};

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::failure::Handler;
use super::suggest;
use crate::attribute::FunctionAttribute;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, HostImport, OnFailure};
use crate::known::KnownItem;
use crate::overload;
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
                Some(function) => return self.value_call(function, args, handler, span),
                None => self.program.scopes.function(file, name),
            },
        };
        // A declaration that could not be parsed would have hidden a library function.
        let is_hidden = |found: &&[FunctionId]| {
            self.state.unparsed.names.contains(&name)
                && self.program.signatures[found[0]].origin != Origin::User
        };
        let Some(overloads) = overloads.filter(|found| !is_hidden(found)).map(<[_]>::to_vec) else {
            let lost = &self.state.unparsed;
            if !lost.may_include(name) && !path.module.is_some_and(|module| lost.may_include(module.symbol)) {
                let (message, fix) = self.explain_unknown_call(path, args, span);
                self.error(Code::UnknownFunction, path.span(), message).fix(fix);
            }
            return self.failed_call(args, handler, span);
        };
        let checked = self.named_call(&overloads, args, expected, handler, span);
        let chosen = checked.as_call().map(|(id, _)| id).filter(|id| overloads.contains(id));
        let id = chosen.unwrap_or(overloads[0]);
        self.state.occurrences.add_function(path.span(), id, &self.program.signatures[id]);
        checked
    }

    fn named_call(
        &mut self,
        overloads: &[FunctionId],
        args: &[ast::Expr],
        expected: Option<Ty>,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let first = &self.program.signatures[overloads[0]];
        if first.has_syntax_error {
            self.require_effects_of(overloads[0], span);
            return self.failed_call(args, handler, span);
        }
        if first.is(FunctionAttribute::Variadic) && !args.is_empty() {
            return self.format(overloads[0], args, span);
        }
        if let [text] = args
            && first.effects.contains(Effect::Io)
        {
            self.warn_of_placeholders(text);
        }
        self.check_call(overloads, args.iter().map(Argument::Written).collect(), expected, handler, span)
    }

    /// For a call that cannot be checked. Its arguments still are, and it is assumed to need its handler.
    fn failed_call(&mut self, args: &[ast::Expr], handler: Option<&mut Handler>, span: Span) -> Expr {
        for arg in args {
            self.expr(arg, Some(Ty::ERROR));
        }
        self.find_handler(handler);
        error_expr(span)
    }

    /// `whole[key]`, which means `get`.
    pub(super) fn index(
        &mut self,
        whole: Expr,
        key: &ast::Expr,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let get = self.program.known(KnownItem::Get).to_vec();
        self.check_call(&get, vec![Argument::Checked(whole), Argument::Written(key)], None, handler, span)
    }

    /// A call of a prelude function that some piece of syntax stands for.
    pub(super) fn call_known(&mut self, item: KnownItem, args: Vec<Expr>, span: Span) -> Expr {
        let arg_types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        let Some(&id) = self.program.known(item).first() else { return error_expr(span) };
        let (signature, types) = (&self.program.signatures[id], &mut self.program.types);
        let type_args = overload::type_arguments(signature, types, &arg_types);
        let type_args: Vec<_> = match type_args.and_then(|found| found.into_iter().collect()) {
            Some(type_args) if !arg_types.contains(&Ty::ERROR) => type_args,
            _ => return error_expr(span),
        };
        let ty = types.substitute(signature.result, &type_args);
        let call = Call { callee: Callee::Function(id, type_args), args, on_failure: OnFailure::Impossible };
        Expr { kind: ExprKind::Call(call), ty, span }
    }

    /// A local that holds a function hides a named function. A constant that holds one does not.
    fn function_in_variable(&mut self, name: ast::Name) -> Option<Expr> {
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

    fn value_call(
        &mut self,
        function: Expr,
        args: &[ast::Expr],
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let Type::Function(params, ty) = self.program.types[function.ty].clone() else {
            return self.failed_call(args, handler, span);
        };
        let name = self.program.sources.quote(function.span);
        if params.len() != args.len() {
            let message = format!("`{name}` takes {} argument(s), not {}", params.len(), args.len());
            let fix = format!("it is {}", self.describe_type(function.ty));
            self.error(Code::Arity, span, message).fix(fix);
            return self.failed_call(args, handler, span);
        }
        let mut checked = vec![function];
        for (index, (arg, &param)) in args.iter().zip(&params).enumerate() {
            checked.push(self.value_of(arg, Some(param), &|| format!("argument {} of `{name}`", index + 1)));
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

    fn format(&mut self, id: FunctionId, args: &[ast::Expr], span: Span) -> Expr {
        let template = self.value(&args[0], None);
        let values: Vec<_> = args[1..].iter().map(|arg| self.value(arg, None)).collect();
        let ExprKind::Text(text) = &template.kind else {
            let render = |_: &mut Self, values: Vec<Expr>, ty| {
                let rendered = values.into_iter().map(|value| Expr {
                    span: value.span,
                    kind: ExprKind::Concat(vec![value]),
                    ty: Ty::TEXT,
                });
                Expr { kind: ExprKind::List(rendered.collect()), ty, span }
            };
            let texts = self.program.types.intern(Type::List(Ty::TEXT));
            let values = if values.iter().any(|value| self.program.types.carries_secret(value.ty)) {
                self.defer(values, span, |checker, values| render(checker, values, texts))
            } else {
                render(self, values, texts)
            };
            return self.check_call(
                &[id],
                vec![Argument::Checked(template), Argument::Checked(values)],
                None,
                None,
                span,
            );
        };

        let placeholders = text.matches("{}").count();
        if placeholders != values.len() {
            let message = format!("this text has {placeholders} `{{}}` for {} value(s)", values.len());
            self.error(Code::PlaceholderCount, span, message).fix(suggest::placeholders(text));
            return error_expr(span);
        }
        self.warn_of_placeholders(&args[0]);
        let mut values = values.into_iter();
        let mut parts = Vec::new();
        for piece in text.split("{}") {
            if !piece.is_empty() {
                parts.push(Expr { kind: ExprKind::Text(piece.into()), ty: Ty::TEXT, span: template.span });
            }
            parts.extend(values.next());
        }
        self.join(parts, span)
    }

    /// Other languages fill in `{name}`. Here it is printed as it stands, which a program may mean.
    pub(super) fn warn_of_placeholders(&mut self, text: &ast::Expr) {
        let ast::ExprKind::Text(contents) = &text.kind else { return };
        let is_variable = |word: &&str| {
            let name = word.split(['.', ':']).next().and_then(|name| self.program.symbols.find(name));
            name.is_some_and(|name| self.flow.lookup(name).is_some())
        };
        if let Some(name) =
            contents.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)).find(is_variable)
        {
            let warning = self.warning(
                Code::PlaceholderCount,
                text.span,
                format!("`{{{name}}}` in a text is not filled in"),
            );
            warning.fix(format!("write format(\"… {{}} …\", {name}), or join with `+`"));
        }
    }
}

fn guest_type(core: CoreType) -> Ty {
    match core {
        CoreType::I32 | CoreType::I64 => Ty::INT,
        CoreType::F64 => Ty::FLOAT,
    }
}
