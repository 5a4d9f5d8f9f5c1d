//! Calls: who is called, whether its effects are declared, and whether its failure is handled.

use sabline_abi::{Code, Effects, IMPORTS, ValueType};

use super::arguments::Argument;
use super::body::{Checker, Context, erroneous};
use super::habits;
use super::scope::Kind;
use crate::attribute::Mark;
use crate::hir::{Call, Callee, Expr, ExprKind, FunctionId, OnFailure};
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::{Ty, Type, Types};

/// A `try` or a `check`, on its way down to the calls that it covers.
pub(super) struct Handler {
    on_failure: OnFailure,
    pub was_needed: bool,
}

impl Handler {
    pub fn new(on_failure: OnFailure) -> Handler {
        Handler { on_failure, was_needed: false }
    }
}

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
            Some(module) if !self.is_user() && self.word(module) == "host" => {
                return self.host_call(path.name, args, handler, span);
            }
            Some(module) => self.program.scopes.member(file, module.symbol, Kind::Function, name),
            None => match self.function_in_variable(path.name) {
                Some(function) => return self.value_call(function, args, span),
                None => self.program.scopes.function(file, name, &self.program.signatures),
            },
        };
        let Some(overloads) = overloads.map(<[_]>::to_vec) else {
            let is_variable = |name: ast::Name| self.flow.lookup(name.symbol).is_some();
            let (message, fix) =
                habits::unknown_call(self.program, path, is_variable(path.module.unwrap_or(path.name)));
            self.error(Code::UnknownFunction, path.span(), message).fix(fix);
            return self.abandon(args, handler, span);
        };
        if self.program.signatures[overloads[0]].is(Mark::Variadic) && !args.is_empty() {
            return self.format(overloads[0], args, span);
        }
        if let [text] = args
            && self.program.signatures[overloads[0]].effects.contains(sabline_abi::Effect::Io)
        {
            self.warn_of_placeholders(text);
        }
        self.apply(&overloads, args.iter().map(Argument::Written).collect(), expected, handler, span)
    }

    /// Checks the arguments of a call that cannot be made, for their own errors.
    fn abandon(&mut self, args: &[ast::Expr], handler: Option<&mut Handler>, span: Span) -> Expr {
        args.iter().for_each(|arg| drop(self.expr(arg, Some(Ty::ERROR))));
        self.failure(handler.is_some() || self.frame.fallback.is_some(), handler, "", span);
        erroneous(span)
    }

    /// `whole[key]`, which means `get`.
    pub(super) fn index(
        &mut self,
        whole: Expr,
        key: &ast::Expr,
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let get = self.program.prelude("get").to_vec();
        self.apply(&get, vec![Argument::Checked(whole), Argument::Written(key)], None, handler, span)
    }

    /// A call of the prelude's, on behalf of some piece of syntax.
    pub(super) fn support(&mut self, name: &str, args: Vec<Expr>, span: Span) -> Expr {
        let id = self.program.prelude(name)[0];
        let signature = self.program.signatures[id].clone();
        let mut bindings = vec![None; signature.variables.len()];
        let types = &mut self.program.types;
        let all_fit = signature
            .params
            .iter()
            .zip(&args)
            .all(|(&(_, param), arg)| arg.ty != Ty::ERROR && types.unify(param, arg.ty, &mut bindings));
        let ty = types.substitute(signature.result, &|index| bindings[index]).filter(|_| all_fit);
        let (Some(ty), Some(type_args)) = (ty, bindings.into_iter().collect()) else {
            return erroneous(span);
        };
        let call = Call { callee: Callee::Function(id, type_args), args, on_failure: OnFailure::Impossible };
        Expr { kind: ExprKind::Call(call), ty, span }
    }

    fn function_in_variable(&mut self, name: ast::Name) -> Option<Expr> {
        let ty = match self.flow.lookup(name.symbol) {
            Some(binding) => self.locals[binding.local].ty,
            None if self
                .program
                .scopes
                .function(name.span.file, name.symbol, &self.program.signatures)
                .is_some() =>
            {
                return None;
            }
            None => self.variable(name)?.ty,
        };
        let may_be_function = ty == Ty::ERROR
            && self.program.scopes.function(name.span.file, name.symbol, &self.program.signatures).is_none();
        if matches!(self.program.types[ty], Type::Function(..)) || may_be_function {
            self.variable(name)
        } else {
            None
        }
    }

    fn value_call(&mut self, function: Expr, args: &[ast::Expr], span: Span) -> Expr {
        let Type::Function(params, ty) = self.program.types[function.ty].clone() else {
            return self.abandon(args, None, span);
        };
        let name = self.program.sources.quote(function.span);
        if params.len() != args.len() {
            let message = format!("`{name}` takes {} argument(s), not {}", params.len(), args.len());
            let fix = format!("it is {}", self.a(function.ty));
            self.error(Code::Arity, span, message).fix(fix);
            return self.abandon(args, None, span);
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

    /// `host.name(…)`, typed by the import's WIT signature.
    fn host_call(
        &mut self,
        name: ast::Name,
        args: &[ast::Expr],
        handler: Option<&mut Handler>,
        span: Span,
    ) -> Expr {
        let symbol = self.word(name);
        let Some(import) =
            IMPORTS.iter().find(|import| import.symbol == symbol && import.params.len() == args.len())
        else {
            self.error(Code::UnknownFunction, name.span, "no import has this name and this many parameters");
            return erroneous(span);
        };
        let check = |(arg, &param)| {
            let param = guest_type(&mut self.program.types, param);
            self.value_of(arg, Some(param), &|| "the import's argument".to_owned())
        };
        let args = args.iter().zip(import.params).map(check).collect();
        let on_failure = self.failure(import.payload_offset.is_some(), handler, import.symbol, span);
        let ty = import.result.map_or(Ty::UNIT, |result| guest_type(&mut self.program.types, result));
        Expr { kind: ExprKind::Call(Call { callee: Callee::Host(import), args, on_failure }), ty, span }
    }

    fn format(&mut self, id: FunctionId, args: &[ast::Expr], span: Span) -> Expr {
        let template = self.value(&args[0], None);
        let values: Vec<_> = args[1..].iter().map(|arg| self.value(arg, None)).collect();
        let ExprKind::Text(text) = &template.kind else {
            let render = |_: &mut Self, values: Vec<Expr>, ty| {
                let rendered = values.into_iter().map(|value| Expr {
                    span: value.span,
                    kind: ExprKind::Join(vec![value]),
                    ty: Ty::TEXT,
                });
                Expr { kind: ExprKind::List(rendered.collect()), ty, span }
            };
            let texts = self.program.types.intern(Type::List(Ty::TEXT));
            let values = match values.iter().any(|value| self.program.types.carries_secret(value.ty)) {
                true => self.defer(values, span, |checker, values| render(checker, values, texts)),
                false => render(self, values, texts),
            };
            return self.apply(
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
            self.error(Code::PlaceholderCount, span, message).fix(habits::placeholders(text));
            return erroneous(span);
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
            let warning = self.program.diagnostics.warning(
                Code::PlaceholderCount,
                text.span,
                format!("`{{{name}}}` in a text is not filled in"),
            );
            warning.fix(format!("write format(\"… {{}} …\", {name}), or join with `+`"));
        }
    }

    pub(super) fn perform(&mut self, callee: FunctionId, span: Span) {
        let effects = self.program.signatures[callee].effects;
        self.effects_used = self.effects_used.with(effects);
        let missing: Effects = effects.without(self.frame.effects);
        if missing.is_empty() || self.signature.origin == Origin::Prelude {
            return;
        }
        let caller = &self.program.symbols[self.signature.name];
        let needs = format!("`{}` needs `{missing}`", self.program.name_of(callee));
        let (code, message, fix) = match self.frame.context {
            Context::Function => (
                Code::UndeclaredEffect,
                format!("{needs}, which `{caller}` does not declare"),
                format!(
                    "write `uses {}` in the signature of `{caller}`, and in those of its callers",
                    self.frame.effects.with(missing)
                ),
            ),
            Context::Lambda => (
                Code::UndeclaredEffect,
                format!("{needs}, and a function value has no effects"),
                "use a `for` loop instead".to_owned(),
            ),
            Context::Constant => (
                Code::UndeclaredEffect,
                format!("{needs}, and a constant has no effects"),
                "move this `let` into a function".to_owned(),
            ),
            Context::Contract => (
                Code::UngrantedEffect,
                format!("{needs}, and a contract has no effects"),
                "pass the value in as a parameter".to_owned(),
            ),
            Context::AfterSecret => (
                Code::SecretBranch,
                format!("{needs}, and a secret would decide whether it runs"),
                "call it first, into a variable".to_owned(),
            ),
        };
        self.error(code, span, message).fix(fix);
    }

    /// Decides where a call's failure goes.
    pub(super) fn failure(
        &mut self,
        can_fail: bool,
        handler: Option<&mut Handler>,
        name: &str,
        span: Span,
    ) -> OnFailure {
        if !can_fail {
            return OnFailure::Impossible;
        }
        if let Some(handler) = handler {
            handler.was_needed = true;
            return handler.on_failure;
        }
        if let Some(was_needed) = &mut self.frame.fallback {
            *was_needed = true;
            return OnFailure::Caught;
        }
        let call = habits::abridged(self.program, span);
        let mut fixes = vec![format!("give a fallback: `{call} else …`")];
        if self.frame.context == Context::Function {
            let also = if self.frame.can_fail || self.frame.checked.is_some() {
                String::new()
            } else {
                format!(", and {}", self.how_to_allow_failure())
            };
            fixes.insert(0, format!("pass it up: `try {call}`{also}"));
            fixes.push(format!("handle it: `check {call} {{ ok value {{ … }} fail why {{ … }} }}`"));
        }
        self.error(Code::UnhandledFailure, span, format!("`{name}` can fail, and nothing handles that"))
            .fixes(fixes);
        OnFailure::Caught
    }

    pub(super) fn try_(&mut self, operand: &ast::Expr, expected: Option<Ty>, span: Span) -> Expr {
        let mut handler = Handler::new(OnFailure::PassedUp);
        let checked = self.chain(operand, expected, Some(&mut handler));
        let (code, message) = match self.frame.context {
            _ if self.frame.can_fail || self.frame.checked.is_some() => {
                self.frame.checked = self.frame.checked.and(Some(true));
                self.require_failure(&checked, handler.was_needed, "try");
                return checked;
            }
            Context::Contract => (Code::UngrantedEffect, "a contract cannot use `try`"),
            Context::AfterSecret => (Code::SecretBranch, "a secret would decide whether this `try` runs"),
            _ => (Code::MisplacedTry, "`try` is only for a function that says `or fail`"),
        };
        let fix = self.how_to_allow_failure();
        self.error(code, span, message).fix(fix);
        checked
    }

    pub(super) fn fallback(
        &mut self,
        [attempt, fallback]: &[ast::Expr; 2],
        expected: Option<Ty>,
        span: Span,
    ) -> Expr {
        let outer = self.frame.fallback.replace(false);
        let attempt = self.value(attempt, expected);
        let was_needed = std::mem::replace(&mut self.frame.fallback, outer) == Some(true);
        self.require_failure(&attempt, was_needed, "else");
        let fallback = self.value_of(fallback, Some(attempt.ty), &|| "the fallback".to_owned());
        Expr { ty: attempt.ty, kind: ExprKind::Fallback(Box::new([attempt, fallback])), span }
    }

    pub(super) fn require_failure(&mut self, handled: &Expr, can_fail: bool, keyword: &str) {
        if !can_fail && handled.ty != Ty::ERROR {
            let message = format!(
                "`{}` cannot fail, so `{keyword}` has nothing to handle",
                habits::abridged(self.program, handled.span)
            );
            let is_list_get = matches!(&handled.kind, ExprKind::Call(Call { callee: Callee::Function(id, _), .. }) if self.program.prelude("get").contains(id));
            let error = self
                .error(Code::NeedlessHandling, handled.span, message)
                .fix(format!("remove the `{keyword}`"));
            error.fixes(is_list_get.then_some("a position past a list's end is an error: test `length` first, or write `get_or(list, i, fallback)`"));
        }
    }
}

fn guest_type(types: &mut Types, value: ValueType) -> Ty {
    match value {
        ValueType::Bool => Ty::BOOL,
        ValueType::U32 | ValueType::S64 => Ty::INT,
        ValueType::F64 => Ty::FLOAT,
        ValueType::String | ValueType::Bytes => Ty::TEXT,
        ValueType::U32List => types.intern(Type::List(Ty::INT)),
        ValueType::StringList => types.intern(Type::List(Ty::TEXT)),
    }
}
