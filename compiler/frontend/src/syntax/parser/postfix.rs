//! Parses what follows an operand: fields, method calls, indexes, slices and `?.`.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser};
use crate::diagnostic::Suggestion;
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind};

impl Parser<'_> {
    pub(super) fn postfix(&mut self) -> Parsed<Expr> {
        let (start, operand) = (self.span(), self.atom()?);
        self.suffixes(start, operand)
    }

    fn suffixes(&mut self, start: Span, mut expr: Expr) -> Parsed<Expr> {
        let mut length = 0;
        loop {
            let kind = if self.eat(Kind::Dot) {
                self.member(expr)?
            } else if self.kind() == Kind::OpenBracket && self.is_adjacent() {
                self.advance();
                self.index(expr)?
            } else if self.kinds() == [Kind::Question, Kind::Dot] {
                self.advance();
                let present = Expr { kind: ExprKind::Present, span: expr.span };
                ExprKind::OptionalChain(Box::new([
                    expr,
                    self.nested(|parser| parser.suffixes(start, present))?,
                ]))
            } else if self.is_at_arguments()
                && matches!(
                    expr.kind,
                    ExprKind::Call(..) | ExprKind::Method(..) | ExprKind::Index(_) | ExprKind::Apply(..)
                )
            {
                ExprKind::Apply(Box::new(expr), self.arguments()?)
            } else {
                return Ok(expr);
            };
            self.lengthen_chain(&mut length)?;
            expr = self.node(start, kind);
        }
    }

    /// What follows a `.`.
    fn member(&mut self, mut whole: Expr) -> Parsed<ExprKind> {
        let name = match self.kind() {
            Kind::Dot => return self.reject_range_dots(),
            Kind::Int | Kind::Float => {
                let mut span = self.advance();
                // The `0.1` of `pair.0.1` is one token.
                if let Some(dot) = self.spelling(span).find('.') {
                    let first = Span { end: span.start + dot as u32, ..span };
                    whole = Expr {
                        span: whole.span.to(first),
                        kind: ExprKind::Field(Box::new(whole), self.name_at(first)),
                    };
                    span.start = first.end + 1;
                }
                self.name_at(span)
            }
            _ => self.word("a field's name")?,
        };
        if !self.is_at_arguments() {
            return Ok(ExprKind::Field(Box::new(whole), name));
        }
        if let ExprKind::Name(module) = whole.kind {
            self.file.named_modules.insert(module.symbol);
        }
        Ok(ExprKind::Method(Box::new(whole), name, self.arguments()?))
    }

    fn reject_range_dots<T>(&mut self) -> Parsed<T> {
        let dots = self.previous().to(self.span());
        let mut fix =
            Suggestion::new("write `for i in a to b`, which stops before `b`, or the slice `xs[a:b]`");
        if self.for_operand_depth == Some(self.depth.expressions) && self.token(1).kind.starts_statement() {
            let before = self.tokens[self.next - 2].span;
            fix = fix.replace(before.gap_to(self.token(1).span), " to ");
        }
        self.reject(Code::ExpectedToken, dots, "there is no `..`", fix)
    }

    /// What follows a `[`.
    fn index(&mut self, whole: Expr) -> Parsed<ExprKind> {
        let open = self.next - 1;
        let start = if self.kind() == Kind::Colon { None } else { Some(self.expression()?) };
        let kind = match (start, self.eat(Kind::Colon)) {
            (Some(index), false) => ExprKind::Index(Box::new([whole, index])),
            (start, _) => {
                let end = if matches!(self.kind(), Kind::CloseBracket | Kind::Colon) {
                    None
                } else {
                    Some(self.expression()?)
                };
                ExprKind::Slice(Box::new(whole), [start, end].map(|bound| bound.map(Box::new)))
            }
        };
        if self.eat_closing(Kind::CloseBracket, open) {
            return Ok(kind);
        }
        self.expected(
            "`]`",
            (self.kind() == Kind::Colon)
                .then_some("a slice has no step; to go backwards, write `reverse(list)` or `text.chars().reverse().join(\"\")`"),
        )
    }

    pub(super) fn is_at_arguments(&self) -> bool {
        self.kind() == Kind::OpenParen && self.is_adjacent()
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        let close = if self.kind() == Kind::OpenBrace { Kind::CloseBrace } else { Kind::CloseParen };
        self.advance();
        self.list_until(close, |parser| {
            let start = parser.span();
            if !parser.kind().is_word() || !matches!(parser.token(1).kind, Kind::Colon | Kind::Assign) {
                return parser.argument();
            }
            let name = parser.word("a name")?;
            if parser.kind() == Kind::Assign {
                let fix =
                    Suggestion::new("write `name: value`").replace(name.span.at_end().to(parser.span()), ":");
                parser.report(Code::ExpectedToken, parser.span(), "an argument is named with `:`", fix);
            }
            parser.advance();
            let value = parser.argument()?;
            Ok(parser.node(start, ExprKind::Named(name, Box::new(value))))
        })
    }

    fn argument(&mut self) -> Parsed<Expr> {
        let start = self.span();
        if self.token(1).kind == Kind::Name && self.eat_word("inout") {
            let place = self.expression()?;
            return Ok(self.node(start, ExprKind::Inout(Box::new(place))));
        }
        self.expression()
    }

    /// The operand of `try` or `check`: a chain that has a call or an index in it.
    pub(super) fn handled_call(&mut self, keyword: &str) -> Parsed<Expr> {
        let fix =
            format!("`{keyword}` goes directly before a call that can fail, as in `{keyword} to_int(text)`");
        if !matches!(self.kind(), Kind::Name | Kind::OpenParen | Kind::OpenBracket)
            && !self.kind().is_literal()
        {
            return self.expected("a call", Some(&fix));
        }
        let operand = self.nested(Self::postfix)?;
        let mut innermost = &operand;
        while let ExprKind::Field(whole, _) | ExprKind::Slice(whole, _) | ExprKind::Apply(whole, _) =
            &innermost.kind
        {
            innermost = whole;
        }
        match innermost.kind {
            ExprKind::Call(..) | ExprKind::Method(..) | ExprKind::Index(_) | ExprKind::OptionalChain(_) => {
                Ok(operand)
            }
            _ => self.reject(Code::ExpectedToken, operand.span, format!("`{keyword}` needs a call"), fix),
        }
    }
}
