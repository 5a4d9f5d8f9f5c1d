//! Parses expressions, by precedence climbing.

use std::ops::Range;

use sabline_abi::Code;

use super::{Kind, Parsed, Parser, Reported};
use crate::diagnostic::Suggestion;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{Body, Callable, Expr, ExprKind, Name, Operator, Path};
use crate::syntax::literal;

/// `not` binds between `and` and the comparisons.
const NOT: u8 = 2;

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
                if parser.kind() == Kind::OpenBrace
                    && matches!(parser.token(1).kind, Kind::Let | Kind::Return | Kind::If)
                {
                    let fix = "`=>` takes one expression; for statements write `fn(x: Int) -> Int { … }`";
                    return parser.unexpected(Code::ExpectedExpression, "an expression", fix);
                }
                let body = parser.expression()?;
                return Ok(parser.node(start, ExprKind::Arrow(params, Box::new(body))));
            }
            let attempt = parser.binary(0)?;
            if parser.is_else_of_unclosed_block() || !parser.eat(Kind::Else) {
                return Ok(attempt);
            }
            let fallback = parser.expression()?;
            Ok(parser.node(start, ExprKind::Fallback(Box::new([attempt, fallback]))))
        })
    }

    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: start.to(self.previous()) }
    }

    /// Consumes `x =>` or `(a, b) =>` if that is what comes next.
    fn arrow_params(&mut self) -> Parsed<Option<Vec<Name>>> {
        let params = match (self.kind(), self.token(1).kind) {
            (Kind::Name, Kind::FatArrow) => vec![self.name("a parameter")?],
            (Kind::OpenParen, _) => {
                let mut close = 1;
                while matches!(self.token(close).kind, Kind::Name | Kind::Comma) {
                    close += 1;
                }
                if (self.token(close).kind, self.token(close + 1).kind) != (Kind::CloseParen, Kind::FatArrow)
                {
                    return Ok(None);
                }
                self.advance();
                self.list_until(Kind::CloseParen, |parser| parser.name("a parameter"))?
            }
            _ => return Ok(None),
        };
        self.advance();
        Ok(Some(params))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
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
        while let Some((operator, level)) = operator(self.kind()).filter(|&(_, level)| level >= loosest) {
            self.lengthen_chain(&mut length)?;
            self.advance();
            let right = self.binary(level + 1)?;
            left = self.node(start, ExprKind::Binary(operator, Box::new([left, right])));
        }
        self.depth.height = self.depth.height.max(outer_height);
        Ok(left)
    }

    /// A chain is parsed by a loop, but later passes recurse down it.
    fn lengthen_chain(&mut self, length: &mut u32) -> Parsed<()> {
        *length += 1;
        self.depth.height += 1;
        self.within_limit(*length, limits::EXPRESSION_NESTING, "operators in one chain")?;
        self.within_limit(self.depth.height, limits::TREE_HEIGHT, "levels of nesting")
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let mut expr = self.atom()?;
        let mut length = 0;
        loop {
            let kind = if self.eat(Kind::Dot) {
                ExprKind::Field(Box::new(expr), self.field()?)
            } else if self.kind() == Kind::OpenBracket && self.is_adjacent() {
                self.advance();
                ExprKind::Index(Box::new([expr, self.index()?]))
            } else {
                return Ok(expr);
            };
            self.lengthen_chain(&mut length)?;
            expr = self.node(start, kind);
        }
    }

    fn field(&mut self) -> Parsed<Name> {
        if self.kind() == Kind::Dot {
            return self.reject_range_dots();
        }
        let field = self.name("a field's name")?;
        if self.kind() == Kind::OpenParen && self.is_adjacent() {
            let fix =
                format!("pass the value as the first argument: `{}(value, …)`", self.spelling(field.span));
            return self.reject(Code::UnknownFunction, field.span, "values have no methods", fix);
        }
        Ok(field)
    }

    fn reject_range_dots<T>(&mut self) -> Parsed<T> {
        let dots = self.previous().to(self.span());
        let mut fix = Suggestion::new("write `for i in a to b`, which stops before `b`");
        if self.for_operand_depth == Some(self.depth.expressions) && self.token(1).kind.starts_statement() {
            let before = self.tokens[self.next - 2].span;
            fix = fix.replace(before.gap_to(self.token(1).span), " to ");
        }
        self.reject(Code::ExpectedToken, dots, "there is no `..`", fix)
    }

    fn index(&mut self) -> Parsed<Expr> {
        const PARTS: &str =
            "for a part, write `substring(text, from, to)`, `take(list, n)` or `try slice(list, from, to)`";
        if self.kind() == Kind::Colon {
            return self.unexpected(Code::ExpectedExpression, "a position", PARTS);
        }
        let open = self.next - 1;
        let index = self.expression()?;
        if self.eat_closing(Kind::CloseBracket, open) {
            return Ok(index);
        }
        self.expected("`]`", (self.kind() == Kind::Colon).then_some(PARTS))
    }

    /// The operand of `try` or `check`: a call or an index, and any fields read from it.
    pub(super) fn handled_call(&mut self, keyword: &str) -> Parsed<Expr> {
        let fix =
            format!("`{keyword}` goes directly before a call that can fail, as in `{keyword} to_int(text)`");
        if self.kind() != Kind::Name {
            return self.expected("a call", Some(&fix));
        }
        let operand = self.nested(Self::postfix)?;
        let mut innermost = &operand;
        while let ExprKind::Field(record, _) = &innermost.kind {
            innermost = record;
        }
        match innermost.kind {
            ExprKind::Call(..) | ExprKind::Index(_) => Ok(operand),
            _ => self.reject(Code::ExpectedToken, operand.span, format!("`{keyword}` needs a call"), fix),
        }
    }

    fn atom(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.kind() {
            Kind::Int | Kind::Hex | Kind::Float => self.number(false)?,
            Kind::Text | Kind::RawText => ExprKind::Text(self.text_literal()),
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
            if !self.eat_closing(Kind::CloseParen, open) {
                return self.expected(
                    "`)`",
                    (self.kind() == Kind::Comma).then_some("there are no tuples: declare a record"),
                );
            }
            inner.kind
        } else if self.eat(Kind::OpenBracket) {
            ExprKind::List(self.list_until(Kind::CloseBracket, Self::expression)?)
        } else if self.eat(Kind::OpenBrace) {
            ExprKind::Map(self.list_until(Kind::CloseBrace, |parser| {
                let key = parser.expression()?;
                if !parser.eat(Kind::Colon) {
                    return parser.expected(
                        "`:`",
                        Some("`{` starts a map here; a block only follows `if`, a loop or `check`"),
                    );
                }
                Ok((key, parser.expression()?))
            })?)
        } else if self.eat(Kind::Minus) {
            match self.kind() {
                Kind::Int | Kind::Float => self.number(true)?,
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

    fn fix_for_missing_expression(&self) -> &'static str {
        match (self.spelling(self.previous()), self.kind()) {
            ("or", Kind::Fail) => {
                "`or fail` belongs in the signature; in a body write `try f(x)`, or `f(x) else fallback`"
            }
            ("else", Kind::Fail | Kind::Return) => {
                "a fallback is a value; to leave instead, use `check f(x) { ok v { … } fail why { … } }`"
            }
            ("else", Kind::Colon) => "a block goes between `{` and `}`",
            ("*", Kind::Star) => "write `pow(base, exponent)`",
            ("return", _) => "a bare `return` comes directly before `}`",
            (_, Kind::If) => {
                "`if` is a statement: give the variable a first value with `let`, then assign it in the `if`"
            }
            (_, Kind::Check) => "`check` is a statement; for a value, write `f(x) else fallback`",
            (_, Kind::For) => {
                "build a list with `map_to(list, x => …)` and `keep_if(list, x => …)`, or `push` in a loop"
            }
            (_, Kind::Not) => "put `not …` in parentheses here",
            (_, Kind::End) => "add the `}`, `)` or `]` that is missing",
            (_, Kind::Record) => "`record` is a reserved word: choose another name",
            _ => "write a value here, or look just before it for a bracket that is not closed",
        }
    }

    fn number(&mut self, is_negative: bool) -> Parsed<ExprKind> {
        let kind = self.kind();
        let span = self.advance();
        let spelling = self.spelling(span);
        let value = match kind {
            Kind::Int => literal::int(spelling, is_negative).map(ExprKind::Int),
            Kind::Hex => literal::hex(spelling).map(ExprKind::Int),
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
        let quoted = self.spelling(Span { start: span.start + 1, end: span.end - 1, ..span });
        if is_raw {
            return quoted.to_owned();
        }
        literal::text(quoted).unwrap_or_else(|escapes| {
            const ADVICE: &str = r#"put a pattern or a path between backticks, or double the backslash; the escapes are \n \r \t \0 \" \\ \u{…}"#;
            let in_file = |range: &Range<usize>| {
                let [start, end] = [range.start, range.end].map(|at| span.start + 1 + at as u32);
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
        let first = self.name("a name")?;
        let is_qualified = self.kinds() == [Kind::Dot, Kind::Name, Kind::OpenParen];
        let mut path = Path { module: None, name: first };
        if is_qualified {
            self.advance();
            self.file.named_modules.insert(first.symbol);
            path = Path { module: Some(first), name: self.name("a name")? };
        }
        if self.kind() == Kind::Text && self.is_adjacent() && matches!(self.spelling(first.span), "f" | "r") {
            let fix = "fill in values with format(\"{}\", value); raw text goes between backticks";
            return self.reject(Code::ExpectedExpression, first.span, "text takes no prefix", fix);
        }
        self.reject_foreign_call(first)?;
        if !self.eat(Kind::OpenParen) {
            return Ok(ExprKind::Name(first));
        }
        if self.kinds() == [Kind::Name, Kind::Assign] {
            let equals = self.span().at_end().to(self.token(1).span);
            let fix = Suggestion::new("write `name: value`").replace(equals, ":");
            return self.reject(Code::ExpectedToken, self.token(1).span, "a field is named with `:`", fix);
        }
        if self.kinds() != [Kind::Name, Kind::Colon] {
            return Ok(ExprKind::Call(path, self.list_until(Kind::CloseParen, Self::expression)?));
        }
        let fields = self.list_until(Kind::CloseParen, |parser| {
            let name = parser.name("a field's name")?;
            parser.expect(Kind::Colon, ":")?;
            Ok((name, parser.expression()?))
        })?;
        Ok(ExprKind::Record(path, fields))
    }

    /// `name!(…)` and `Name { field: … }`, when the parser is just past the name.
    fn reject_foreign_call(&mut self, name: Name) -> Parsed<()> {
        let word = self.spelling(name.span);
        let (message, fix) = match self.kinds() {
            [Kind::MacroBang, _, _] => {
                let fix = match word {
                    "vec" => "write a list as `[1, 2]`",
                    _ => "call a function, such as `print(x)` or `format(\"{}\", x)`",
                };
                ("there are no macros", fix.to_owned())
            }
            [Kind::OpenBrace, Kind::Name, Kind::Colon]
                if word.starts_with(char::is_uppercase) && !self.token(0).starts_line =>
            {
                ("a record's fields go between parentheses", format!("write `{word}(field: value)`"))
            }
            _ => return Ok(()),
        };
        self.reject(Code::ExpectedToken, name.span.to(self.span()), message, fix)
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
        let body = Body::Block(self.block()?);
        Ok(ExprKind::Lambda(Box::new(Callable { params: params.items, result, requires, ensures, body })))
    }
}
