//! Parses expressions, by precedence climbing.

use std::ops::Range;

use sabline_abi::Code;

use super::{Kind, Parsed, Parser, Reported};
use crate::diagnostic::Suggestion;
use crate::limits;
use crate::source::Origin;
use crate::source::Span;
use crate::syntax::ast::{Block, Body, Callable, Expr, ExprKind, Operator, Pattern};
use crate::syntax::{literal, lookahead};

/// `not` binds between `and` and the comparisons.
const NOT: u8 = 2;
const COMPARISON: u8 = 3;

fn operator(kind: Kind) -> Option<(Operator, u8)> {
    Some(match kind {
        Kind::Or => (Operator::Or, 0),
        Kind::And => (Operator::And, 1),
        Kind::Equal => (Operator::Equal, 3),
        Kind::NotEqual => (Operator::NotEqual, 3),
        Kind::Less => (Operator::Less, 3),
        Kind::LessEqual => (Operator::LessEqual, 3),
        Kind::Greater => (Operator::Greater, 3),
        Kind::GreaterEqual => (Operator::GreaterEqual, 3),
        Kind::Bar => (Operator::BitOr, 4),
        Kind::Caret => (Operator::BitXor, 5),
        Kind::Ampersand => (Operator::BitAnd, 6),
        Kind::ShiftLeft => (Operator::ShiftLeft, 7),
        Kind::ShiftRight => (Operator::ShiftRight, 7),
        Kind::Plus => (Operator::Add, 8),
        Kind::Minus => (Operator::Subtract, 8),
        Kind::Star => (Operator::Multiply, 9),
        Kind::Slash => (Operator::Divide, 9),
        Kind::Percent => (Operator::Remainder, 9),
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let start = parser.span();
            if let Some(params) = parser.arrow_params()? {
                let is_block = lookahead::starts_block(parser.rest());
                let body = parser
                    .returning(true, if is_block { Self::block_expression } else { Self::expression })?;
                return Ok(parser.node(start, ExprKind::Arrow(params, Box::new(body))));
            }
            let attempt = parser.binary(0)?;
            if parser.is_else_of_unclosed_block() || !parser.eat(Kind::Else) {
                return Ok(attempt);
            }
            let fallback = parser.fallback()?;
            Ok(parser.node(start, ExprKind::Fallback(Box::new([attempt, fallback]))))
        })
    }

    pub(super) fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.previous()) }
    }

    /// What follows `else`: a value, a block, or a statement that leaves.
    fn fallback(&mut self) -> Parsed<Expr> {
        if lookahead::starts_block(self.rest()) {
            self.block_expression()
        } else if matches!(self.kind(), Kind::Return | Kind::Fail)
            || self.is_word(0, "break")
            || self.is_word(0, "continue")
        {
            self.statement_expression()
        } else {
            self.expression()
        }
    }

    fn block_expression(&mut self) -> Parsed<Expr> {
        let (start, block) = (self.span(), self.block()?);
        Ok(self.node(start, ExprKind::Block(block)))
    }

    fn statement_expression(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let statements = vec![self.nested(Self::lone_statement)?];
        Ok(self.node(start, ExprKind::Block(Block { statements, end: self.previous() })))
    }

    /// Consumes `x =>` or `(a, b) =>` if that is what comes next.
    fn arrow_params(&mut self) -> Parsed<Option<Vec<Pattern>>> {
        let params = match self.kind() {
            _ if !lookahead::starts_arrow(self.rest()) => return Ok(None),
            Kind::Name => vec![Pattern::name(self.name("a parameter")?)],
            Kind::OpenBracket => vec![self.pattern()?],
            Kind::OpenParen => {
                self.advance();
                self.list_until(Kind::CloseParen, Self::pattern)?
            }
            _ => return Ok(None),
        };
        self.advance();
        Ok(Some(params))
    }

    pub(super) fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
        let start = self.span();
        let outer_height =
            std::mem::replace(&mut self.depth.height, self.depth.expressions + self.depth.blocks);
        let mut left = if loosest <= NOT && self.eat(Kind::Not) {
            let operand = self.nested(|parser| parser.binary(NOT))?;
            self.node(start, ExprKind::Not(Box::new(operand)))
        } else {
            self.postfix()?
        };
        let mut length = 0;
        loop {
            let is_negated = self.kind() == Kind::Not;
            let after_not = usize::from(is_negated);
            if loosest <= COMPARISON
                && self.is_word(after_not, "in")
                && self.token(after_not + 1).kind.starts_expression()
            {
                self.lengthen_chain(&mut length)?;
                self.next += after_not + 1;
                let container = self.binary(COMPARISON + 1)?;
                left = self.node(start, ExprKind::In(Box::new([left, container])));
                if is_negated {
                    left = self.node(start, ExprKind::Not(Box::new(left)));
                }
                continue;
            }
            let next = operator(self.kind()).filter(|&(_, level)| level >= loosest && !self.is_at_sign());
            let Some((operator, level)) = next else { break };
            self.lengthen_chain(&mut length)?;
            self.advance();
            let operands = [left, self.binary(level + 1)?];
            self.require_parentheses(operator, &operands);
            left = self.node(start, ExprKind::Binary(operator, Box::new(operands)));
        }
        self.depth.height = self.depth.height.max(outer_height);
        Ok(left)
    }

    /// Languages disagree on how tightly the bit operators bind.
    fn require_parentheses(&mut self, outer: Operator, operands: &[Expr; 2]) {
        use Operator::*;
        let binds_as_product_in_go = |operator| !matches!(operator, Add | Subtract | BitOr | BitXor);
        for (index, operand) in
            operands.iter().enumerate().filter(|_| outer.is_bitwise() && self.origin == Origin::User)
        {
            let Some(inner) = operand.bare_operator().filter(|&inner| inner != outer) else { continue };
            let differs = matches!(inner, Add | Subtract)
                || index == 1 && binds_as_product_in_go(inner) == binds_as_product_in_go(outer);
            if differs {
                let message = format!(
                    "languages differ on whether `{}` or `{}` comes first",
                    inner.spelling(),
                    outer.spelling()
                );
                let fix = format!("add parentheses, as in `({})`", self.spelling(operand.span));
                self.diagnostics.error(Code::Ambiguous, operand.span, message).fix(fix);
            }
        }
    }

    /// A chain is parsed by a loop, but later passes recurse down it.
    pub(super) fn lengthen_chain(&mut self, length: &mut u32) -> Parsed<()> {
        *length += 1;
        self.depth.height += 1;
        self.within_limit(*length, limits::EXPRESSION_NESTING, "operators in one chain")?;
        self.within_limit(self.depth.height, limits::TREE_HEIGHT, "levels of nesting")
    }

    pub(super) fn atom(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.kind() {
            Kind::Int | Kind::Hex | Kind::Float => self.number(false)?,
            Kind::Text | Kind::RawText => ExprKind::Text(self.text_literal()),
            Kind::FormatText => self.fstring()?,
            Kind::If => return self.statement_expression(),
            Kind::Name if self.is_at_match() => return self.statement_expression(),
            Kind::Name => self.named()?,
            Kind::True | Kind::False => {
                let span = self.advance();
                ExprKind::Bool(self.spelling(span) == "true")
            }
            _ => return self.bracketed_or_prefixed(),
        };
        Ok(self.node(start, kind))
    }

    fn bracketed_or_prefixed(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = if self.eat(Kind::OpenParen) {
            let open = self.next - 1;
            let inner = self.expression()?;
            if self.kind() == Kind::Comma {
                ExprKind::Tuple(self.after_first(inner, open, Kind::CloseParen, Self::expression)?)
            } else if self.eat_closing(Kind::CloseParen, open) {
                inner.kind
            } else {
                return self.expected("`)`", None);
            }
        } else if self.eat(Kind::OpenBracket) {
            ExprKind::List(self.list_until(Kind::CloseBracket, Self::expression)?)
        } else if self.eat(Kind::OpenBrace) {
            self.map_or_set()?
        } else if self.eat(Kind::Tilde) {
            ExprKind::Complement(Box::new(self.nested(Self::postfix)?))
        } else if self.eat(Kind::Minus) {
            match self.kind() {
                Kind::Int | Kind::Float
                    if self.token(1).kind != Kind::Dot || self.token(2).kind == Kind::Dot =>
                {
                    self.number(true)?
                }
                _ => ExprKind::Negate(Box::new(self.nested(Self::postfix)?)),
            }
        } else if self.eat(Kind::Try) {
            ExprKind::Try(start, Box::new(self.handled_call("try")?))
        } else if !self.is_at_declaration_line() && self.eat(Kind::Fn) {
            self.lambda()?
        } else {
            let fix = self.fix_for_missing_expression();
            return self.unexpected(Code::ExpectedExpression, "an expression", fix);
        };
        Ok(self.node(start, kind))
    }

    /// What follows a `{` in an expression.
    fn map_or_set(&mut self) -> Parsed<ExprKind> {
        let open = self.next - 1;
        if self.eat(Kind::CloseBrace) {
            return Ok(ExprKind::Map(Vec::new()));
        }
        let value = |parser: &mut Self| {
            if !parser.eat(Kind::Colon) {
                let fix = "`{` starts a map here, or a set if it has a comma, as in `{1,}`";
                return parser.expected("`:`", Some(fix));
            }
            parser.expression()
        };
        let first = self.expression()?;
        if self.kind() == Kind::Comma {
            return Ok(ExprKind::Set(self.after_first(first, open, Kind::CloseBrace, Self::expression)?));
        }
        let first = (first, value(self)?);
        let entry = |parser: &mut Self| Ok((parser.expression()?, value(parser)?));
        Ok(ExprKind::Map(self.after_first(first, open, Kind::CloseBrace, entry)?))
    }

    fn fix_for_missing_expression(&self) -> &'static str {
        match (self.spelling(self.previous()), self.kind()) {
            ("or", Kind::Fail) => {
                "`or fail` belongs in the signature; in a body write `try f(x)`, or `f(x) else fallback`"
            }
            ("else", Kind::Colon) => "a block goes between `{` and `}`",
            ("*", Kind::Star) => "write `pow(base, exponent)`",
            ("return", _) => "a bare `return` comes directly before `}`",
            (_, Kind::Question) => {
                "pass a failure up with `try f(x)`, give a fallback with `x else 0`, or choose with `if c { a } else { b }`"
            }
            (_, Kind::Check) => "`check` is a statement; for a value, write `f(x) else fallback`",
            (_, Kind::For) => "there are no comprehensions: write `list.keep_if(x => …).map_to(x => …)`",
            (_, Kind::Not) => "put `not …` in parentheses here",
            (_, Kind::End) => "add the `}`, `)` or `]` that is missing",
            (_, Kind::Record) => "`record` is a reserved word: choose another name",
            _ => "write a value here, or look just before it for a bracket that is not closed",
        }
    }

    pub(super) fn number(&mut self, is_negative: bool) -> Parsed<ExprKind> {
        let kind = self.kind();
        let span = self.advance();
        let spelling = self.spelling(span);
        let value = match kind {
            Kind::Int => literal::int(spelling, is_negative).map(ExprKind::Int),
            Kind::Hex => literal::hex(spelling)
                .filter(|&value| value >= 0 || self.origin != Origin::User)
                .map(ExprKind::Int),
            _ => literal::float(spelling)
                .map(|value| ExprKind::Float(if is_negative { -value } else { value })),
        };
        let fix = "an Int reaches 9223372036854775807 and a Float 1.7e308; keep longer numbers as text";
        value
            .map_or_else(|| self.reject(Code::Overflow, span, "this number does not fit in 64 bits", fix), Ok)
    }

    pub(super) fn text_literal(&mut self) -> String {
        let is_raw = self.kind() == Kind::RawText;
        let span = self.advance();
        self.unescaped(Span { start: span.start + 1, end: span.end - 1, ..span }, is_raw)
    }

    /// The text that stands at `span`, between quotes.
    pub(super) fn unescaped(&mut self, span: Span, is_raw: bool) -> String {
        let quoted = self.spelling(span);
        if is_raw {
            return quoted.to_owned();
        }
        literal::text(quoted).unwrap_or_else(|escapes| {
            const ADVICE: &str = r#"put a pattern or a path between backticks, or double the backslash; the escapes are \n \r \t \0 \" \\ \u{…}"#;
            let in_file = |range: &Range<usize>| {
                let [start, end] = [range.start, range.end].map(|at| span.start + at as u32);
                Span { start, end, ..span }
            };
            let mut fix = Suggestion::new(ADVICE);
            for escape in &escapes {
                fix = fix.insert_before(in_file(escape), "\\");
            }
            let first = in_file(&escapes[0]);
            self.report(Code::BadEscape, first, format!("unknown escape `{}`", self.spelling(first)), fix);
            quoted.to_owned()
        })
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        let name = self.name("a name")?;
        if self.kind() == Kind::Text && self.is_adjacent() && matches!(self.spelling(name.span), "r" | "b") {
            let fix = "raw text goes between backticks, and `to_bytes(text)` makes bytes";
            return self.reject(Code::ExpectedExpression, name.span, "text takes no prefix but `f`", fix);
        }
        if self.kind() == Kind::MacroBang {
            let fix = match self.spelling(name.span) {
                "vec" => "write a list as `[1, 2]`",
                _ => "call a function, such as `print(f\"{x}\")`",
            };
            return self.reject(Code::ExpectedToken, name.span.to(self.span()), "there are no macros", fix);
        }
        // No block starts with `name:`, so `Name { field: … }` has one reading.
        let has_braced_fields = self.kinds() == [Kind::OpenBrace, Kind::Name, Kind::Colon]
            && self.spelling(name.span).starts_with(char::is_uppercase);
        Ok(if self.is_at_arguments() || has_braced_fields {
            ExprKind::Call(name, self.arguments()?)
        } else {
            ExprKind::Name(name)
        })
    }

    fn lambda(&mut self) -> Parsed<ExprKind> {
        let params = self.params()?;
        if !params.is_closed {
            return Err(Reported);
        }
        if !self.eat(Kind::Arrow) {
            return self.expected(
                "`->` and the result type",
                Some("write `fn(x: Int) -> Int { … }`, or just `x => …`"),
            );
        }
        let result = Some(self.type_()?);
        let (requires, ensures) = self.contracts()?;
        let body = Body::Block(self.returning(true, Self::block)?);
        Ok(ExprKind::Lambda(Box::new(Callable { params: params.items, result, requires, ensures, body })))
    }
}
