//! Parses patterns, and `match`.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser};
use crate::limits;
use crate::syntax::ast::{Arm, Block, Expr, ExprKind, Pattern, PatternKind, StatementKind};
use crate::syntax::lookahead;

impl Parser<'_> {
    pub(super) fn is_at_match(&self) -> bool {
        let next = self.token(1);
        let continues_name = self.span().end == next.span.start && next.kind == Kind::OpenBracket
            || self.is_word(1, "in")
            || self.is_word(1, "to");
        self.is_word(0, "match") && !continues_name && lookahead::follows_match(&self.rest()[1..])
    }

    /// What follows `match`.
    pub(super) fn match_(&mut self) -> Parsed<StatementKind> {
        let subject = self.expression()?;
        self.expect(Kind::OpenBrace, "{")?;
        let mut arms = Vec::new();
        while !self.eat(Kind::CloseBrace) {
            arms.push(self.match_arm()?);
            self.within_limit(arms.len() as u32, limits::BLOCK_NESTING, "arms in one `match`")?;
            self.eat(Kind::Comma);
        }
        Ok(StatementKind::Match { subject, arms })
    }

    fn match_arm(&mut self) -> Parsed<Arm> {
        let pattern = self.pattern()?;
        let guard = if self.eat(Kind::If) { Some(self.nested(|parser| parser.binary(0))?) } else { None };
        self.expect(Kind::FatArrow, "=>")?;
        let body = if lookahead::starts_block(self.rest()) {
            self.block()?
        } else {
            Block { statements: vec![self.nested(Self::lone_statement)?], end: self.previous() }
        };
        Ok(Arm { pattern, guard, body })
    }

    /// The condition of an `if` or a `while`.
    pub(super) fn condition(&mut self) -> Parsed<Expr> {
        let start = self.span();
        if !self.eat(Kind::Let) {
            return self.expression();
        }
        let pattern = self.pattern()?;
        self.expect(Kind::Assign, "=")?;
        let value = self.expression()?;
        Ok(self.node(start, ExprKind::Let(Box::new(pattern), Box::new(value))))
    }

    /// What `let` or `for` binds, where a tuple needs no parentheses.
    pub(super) fn bindings(&mut self, role: &str) -> Parsed<Pattern> {
        let start = self.span();
        let one = |parser: &mut Self| match parser.kind() {
            Kind::OpenParen | Kind::OpenBracket => parser.pattern(),
            _ => parser.name(role).map(Pattern::name),
        };
        let first = one(self)?;
        if !self.eat(Kind::Comma) {
            return Ok(first);
        }
        let parts = [first].into_iter().chain(self.comma_separated(one)?).collect();
        Ok(Pattern { kind: PatternKind::Tuple(parts), span: start.to(self.previous()) })
    }

    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let (start, first) = (self.span(), self.nested(Self::alternative)?);
        if self.kind() != Kind::Bar {
            return Ok(first);
        }
        let mut alternatives = vec![first];
        while self.eat(Kind::Bar) {
            alternatives.push(self.nested(Self::alternative)?);
            self.within_limit(alternatives.len() as u32, limits::EXPRESSION_NESTING, "alternatives")?;
        }
        Ok(Pattern { kind: PatternKind::Or(alternatives), span: start.to(self.previous()) })
    }

    fn alternative(&mut self) -> Parsed<Pattern> {
        let (start, open) = (self.span(), self.next);
        let kind = match self.kinds() {
            [Kind::Name, _] => self.named_pattern()?,
            [Kind::OpenParen, _] => {
                self.advance();
                let first = self.pattern()?;
                if self.eat(Kind::CloseParen) {
                    return Ok(first);
                }
                PatternKind::Tuple(self.after_first(first, open, Kind::CloseParen, Self::pattern)?)
            }
            [Kind::OpenBracket, _] => self.list_pattern()?,
            [Kind::Star, Kind::Name] => {
                return self.unexpected(Code::ExpectedToken, "a pattern", "write `[first, ..rest]`");
            }
            [Kind::Minus, Kind::Int | Kind::Float] => PatternKind::Literal(self.atom()?),
            [kind, _] if kind.is_literal() && kind != Kind::FormatText => PatternKind::Literal(self.atom()?),
            _ => {
                let fix = "write a literal, a variant, a tuple, a list, `none`, a name or `_`; test anything else with `n if …`";
                return self.unexpected(Code::ExpectedToken, "a pattern", fix);
            }
        };
        Ok(Pattern { kind, span: start.to(self.previous()) })
    }

    fn list_pattern(&mut self) -> Parsed<PatternKind> {
        self.advance();
        let (mut items, mut rest) = (Vec::new(), None);
        self.list_until(Kind::CloseBracket, |parser| {
            if rest.is_some() {
                return parser.unexpected(
                    Code::ExpectedToken,
                    "`]`",
                    "`..` comes last; the last item is `list[-1]`",
                );
            }
            if parser.kinds() == [Kind::Dot, Kind::Dot] {
                while parser.eat(Kind::Dot) {}
                rest = Some(if parser.kind() == Kind::Name { Some(parser.name("a name")?) } else { None });
            } else {
                items.push(parser.pattern()?);
            }
            parser.within_limit(items.len() as u32, limits::EXPRESSION_NESTING, "items in one pattern")
        })?;
        Ok(PatternKind::List(items, rest))
    }

    fn named_pattern(&mut self) -> Parsed<PatternKind> {
        let mut path = vec![self.name("a name")?];
        while self.eat(Kind::Dot) {
            path.push(self.name("a variant")?);
        }
        if !self.is_at_arguments() {
            return Ok(if let [name] = path[..] {
                PatternKind::Name(name)
            } else {
                PatternKind::Constructor(path, None)
            });
        }
        self.advance();
        let fields = self.list_until(Kind::CloseParen, |parser| {
            let mut name = None;
            if parser.token(1).kind == Kind::Colon {
                name = Some(parser.word("a field's name")?);
                parser.advance();
            }
            Ok((name, parser.pattern()?))
        })?;
        Ok(PatternKind::Constructor(path, Some(fields)))
    }
}
