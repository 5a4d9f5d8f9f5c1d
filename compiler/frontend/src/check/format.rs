//! Checks f-strings and calls of `format`.

use sabline_abi::Code;
use sabline_abi::format_spec::{FormatSpec, Subject};

use super::arguments::Argument;
use super::body::{Checker, error_expr};
use super::suggest;
use crate::hir::{Expr, ExprKind, FunctionId, Operator, Statement, StatementKind};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast::{self, Piece};
use crate::types::{RecordKind, Ty, Type};

impl Checker<'_> {
    pub(super) fn fstring(&mut self, pieces: &[Piece], span: Span) -> Expr {
        let mut parts: Vec<Expr> = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) if text.is_empty() => {}
                Piece::Text(text) => {
                    parts.push(Expr { kind: ExprKind::Text(text.as_str().into()), ty: Ty::TEXT, span })
                }
                Piece::Value(value, spec) => parts.push(self.formatted(value, spec)),
            }
        }
        match &parts[..] {
            _ if parts.iter().any(|part| part.ty == Ty::ERROR) => error_expr(span),
            [] => Expr { kind: ExprKind::Text("".into()), ty: Ty::TEXT, span },
            // So that `f"{key}"` is still that credential.
            [only] if self.program.types.without_secret(only.ty) == Ty::TEXT => parts.remove(0),
            _ => self.join(parts, span),
        }
    }

    /// One field. Its spec is checked now, with a 1 for each number that the run fills in.
    fn formatted(&mut self, value: &ast::Expr, pieces: &[Piece]) -> Expr {
        let (value, span) = (self.value(value, None), value.span);
        let sample: String =
            pieces.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "1" }).collect();
        if sample.is_empty() || value.ty == Ty::ERROR {
            return value;
        }
        let ty = self.program.types.without_secret(value.ty);
        match self.parse_spec(&sample, ty) {
            Err(why) => {
                let message = format!("`{sample}` is no format for {}: {why}", self.describe_type(value.ty));
                let fix = match self.program.types.present(ty) {
                    Some(_) => suggest::UNWRAP,
                    None => "write a spec such as `<12`, `>6,`, `.2f`, `.1%` or `08x`",
                };
                self.error(Code::PlaceholderCount, span, message).fix(fix);
                return error_expr(span);
            }
            Ok(spec) if spec.shows_fraction() && ty == Ty::INT && self.divides(&value) => {
                let fix = "write `ratio(a, b)`; to floor on purpose, use a variable";
                self.error(Code::Ambiguous, span, "`/` on Ints floors, so this has no fraction to show")
                    .fix(fix);
            }
            Ok(_) => {}
        }
        let spec = self.fstring(pieces, span);
        self.apply_or_defer([value, spec], span, |checker, operands| {
            checker.call_known(KnownItem::Formatted, operands.into(), span)
        })
    }

    fn parse_spec(&self, text: &str, ty: Ty) -> Result<FormatSpec, &'static str> {
        let (types, parse) = (&self.program.types, |subject| FormatSpec::parse(text, subject));
        match types[ty] {
            Type::Int => parse(Subject::Int),
            Type::Float => parse(Subject::Float),
            Type::Text => parse(Subject::Text),
            // Only the run knows which it is.
            _ if matches!(types[ty], Type::Param(..)) || types.is(ty, RecordKind::Json) => {
                parse(Subject::Int).or(parse(Subject::Float)).or(parse(Subject::Text))
            }
            _ if matches!(types.present(ty), Some(Ty::INT | Ty::FLOAT)) => Err("it may be `none`"),
            _ => match parse(Subject::Text)? {
                FormatSpec { fill: '0', .. } | FormatSpec { precision: Some(_), .. } => {
                    Err("that would change what it says")
                }
                spec => Ok(spec),
            },
        }
    }

    /// Whether a value is a quotient, or is worked out from one by arithmetic or by a choice.
    fn divides(&self, value: &Expr) -> bool {
        use KnownItem::{Abs, Max, Min};
        match (&value.kind, self.program.known_call(value)) {
            (ExprKind::Binary(Operator::Divide, _), _) => true,
            (ExprKind::Binary(..) | ExprKind::Negate(_) | ExprKind::Fallback(_), _)
            | (_, Some((Abs | Max | Min, _))) => {
                value.ty == Ty::INT && value.operands().iter().any(|operand| self.divides(operand))
            }
            (ExprKind::Block(statements, _), _) => self.ends_dividing(statements),
            _ => false,
        }
    }

    fn ends_dividing(&self, block: &[Statement]) -> bool {
        block.last().is_some_and(|last| match &last.kind {
            StatementKind::Set(_, value) => self.divides(value),
            _ => last.blocks().any(|branch| self.ends_dividing(branch)),
        })
    }

    pub(super) fn format(&mut self, id: FunctionId, args: Vec<Argument>, span: Span) -> Expr {
        if let Argument::Written(template) = args[0] {
            self.warn_of_placeholders(template);
        }
        let mut values: Vec<_> = args.into_iter().map(|arg| self.check_argument(arg, None)).collect();
        let template = values.remove(0);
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

    /// The values of `print(a, b)`, with a space between each two.
    pub(super) fn spaced(&mut self, args: Vec<Argument>, span: Span) -> Expr {
        let text = |text: &str| Expr { kind: ExprKind::Text(text.into()), ty: Ty::TEXT, span };
        let mut parts = vec![text("")];
        for (index, arg) in args.into_iter().enumerate() {
            if let Argument::Written(ast::Expr { kind: ast::ExprKind::Text(template), span }) = arg
                && index == 0
                && ["{}", "%s", "%d"].iter().any(|hole| template.contains(hole))
            {
                self.error(
                    Code::Ambiguous,
                    *span,
                    "the other values would follow this text, and not fill it in",
                )
                .fix("write an f-string, as in `f\"{a} and {b}\"`");
            }
            if let Argument::Written(value) = arg {
                self.warn_of_placeholders(value);
            }
            parts.extend((index > 0).then(|| text(" ")));
            parts.push(self.check_argument(arg, None));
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
            warning.fix("write `f` before the text, as in `f\"{x}\"`");
        }
    }
}
