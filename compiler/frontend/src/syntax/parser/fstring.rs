//! Parses f-strings. The expression in each field is lexed and parsed as if it stood alone.

use std::mem;
use std::ops::Range;

use sabline_abi::Code;

use super::{Kind, Parsed, Parser};
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, Piece};
use crate::syntax::fstring::{Part, scan};
use crate::syntax::lexer::lex_part;

impl Parser<'_> {
    pub(super) fn fstring(&mut self) -> Parsed<ExprKind> {
        let span = self.advance();
        let (parts, _) = scan(self.text, span.start as usize).unwrap_or_default();
        Ok(ExprKind::Format(self.pieces(parts, self.spelling(span).starts_with("f`"))))
    }

    fn pieces(&mut self, parts: Vec<Part>, is_raw: bool) -> Vec<Piece> {
        let piece = |part| match part {
            Part::Literal(range) => Piece::Text(self.unescaped(self.span_of(range), is_raw)),
            Part::Field(range, spec) => Piece::Value(self.field_expression(range), self.pieces(spec, is_raw)),
        };
        parts.into_iter().map(piece).collect()
    }

    fn span_of(&self, range: Range<usize>) -> Span {
        Span { file: self.file.id, start: range.start as u32, end: range.end as u32 }
    }

    fn field_expression(&mut self, range: Range<usize>) -> Expr {
        let span = self.span_of(range.clone());
        let error = Expr { kind: ExprKind::Error, span };
        let written = self.spelling(span).trim();
        if written.is_empty() || ["!r", "!s", "="].iter().any(|ending| written.ends_with(ending)) {
            let fix = "write `{value}` or `{value:spec}`; `json_of(value)` adds quotes, and `{{` is a brace";
            self.report(Code::ExpectedExpression, span, "a field of an f-string holds one expression", fix);
            return error;
        }
        let mut tokens = lex_part(span.file, self.text, range, self.origin, self.diagnostics);
        tokens.retain(|token| token.kind != Kind::Comment);
        let outer = (
            mem::replace(&mut self.tokens, tokens),
            mem::take(&mut self.next),
            mem::take(&mut self.recovery),
            self.depth,
        );
        let parsed = self
            .expression()
            .and_then(|expr| if self.kind() == Kind::End { Ok(expr) } else { self.expected("`}`", None) });
        (self.tokens, self.next, self.recovery, self.depth) = outer;
        parsed.unwrap_or(error)
    }
}
