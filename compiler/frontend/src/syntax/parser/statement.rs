//! Parses blocks and statements.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser, Reported};
use crate::diagnostic::Suggestion;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::{
    Block, Expr, ExprKind, LoopHead, Operator, Pattern, PatternKind, Statement, StatementKind, Type,
};
use crate::syntax::foreign;

const CHECK_FORM: &str = "write `check f(x) { ok value { … } fail why { … } }`";

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        self.require_block()?;
        let open = self.advance();
        self.block_after(open)
    }

    fn require_block(&mut self) -> Parsed<()> {
        let fix = match self.kind() {
            Kind::OpenBrace => return Ok(()),
            Kind::Assign => Suggestion::new("compare with `==`").replace(self.span(), "=="),
            Kind::Not => "`not` goes before a condition: `not done`".into(),
            _ => "a block goes between `{` and `}`".into(),
        };
        self.unexpected(Code::ExpectedToken, "`{`", fix)
    }

    /// The rest of a block, whose `{` is at `open`.
    pub(super) fn block_after(&mut self, open: Span) -> Parsed<Block> {
        self.within_limit(self.depth.blocks, limits::BLOCK_NESTING, "blocks inside one another")?;
        let first_token = self.next;
        self.depth.blocks += 1;
        let mut statements = Vec::new();
        while self.kind() != Kind::CloseBrace && !self.is_at_missing_brace() {
            self.statement(&mut statements);
        }
        self.depth.blocks -= 1;
        if !self.close_block(open, first_token) {
            statements.push(Statement { kind: StatementKind::Error(Vec::new()), span: self.previous() });
        }
        Ok(Block { statements, end: self.previous() })
    }

    /// Adds one statement to a block, or an error node in its place.
    pub(super) fn statement(&mut self, block: &mut Vec<Statement>) {
        let (first_token, start, depth) = (self.next, self.span(), self.depth);
        let kind = self.statement_kind().unwrap_or_else(|Reported| {
            self.depth = depth;
            self.skip_statement(first_token);
            StatementKind::Error(self.variables_declared_since(first_token))
        });
        block.push(Statement { kind, span: start.to(self.previous()) });
        if self.is_at_trailing_junk() {
            self.discard_before_junk(block);
        }
    }

    /// A statement that stands without a block: in a `match`, or after `else`.
    pub(super) fn lone_statement(&mut self) -> Parsed<Statement> {
        let start = self.span();
        let kind = if self.kind() == Kind::Return && !self.returns_value {
            self.advance();
            StatementKind::Return(None)
        } else if self.is_word(0, "break") || self.is_word(0, "continue") {
            StatementKind::Expr(Expr { kind: ExprKind::Name(self.name("a name")?), span: start })
        } else {
            self.statement_kind()?
        };
        Ok(Statement { kind, span: start.to(self.previous()) })
    }

    fn statement_kind(&mut self) -> Parsed<StatementKind> {
        if self.eat(Kind::Let) {
            let (pattern, annotation) = self.let_target()?;
            Ok(StatementKind::Let { pattern, annotation, value: self.expression()? })
        } else if self.eat(Kind::Return) {
            let is_bare = matches!(self.kind(), Kind::CloseBrace | Kind::End);
            Ok(StatementKind::Return(if is_bare { None } else { Some(self.expression()?) }))
        } else if self.eat(Kind::Fail) {
            Ok(StatementKind::Fail(self.expression()?))
        } else if self.eat(Kind::If) {
            self.if_()
        } else if self.eat(Kind::While) {
            self.loop_(|parser| Ok(LoopHead::While(parser.condition()?)))
        } else if self.eat(Kind::For) {
            self.loop_(Self::for_head)
        } else if self.is_at_match() {
            self.advance();
            self.match_()
        } else if self.eat(Kind::Check) {
            self.check()
        } else if self.kinds() == [Kind::Name, Kind::OpenBrace] && self.is_word(0, "loop") {
            let span = self.advance();
            let fix = Suggestion::new("write `while true`").replace(span, "while true");
            self.report(Code::ExpectedExpression, span, "there is no `loop`", fix);
            self.loop_(|_| Ok(LoopHead::While(Expr { kind: ExprKind::Bool(true), span })))
        } else {
            self.reject_foreign_statement()?;
            self.assignment_or_expression()
        }
    }

    /// What stands between `let` and the value.
    pub(super) fn let_target(&mut self) -> Parsed<(Pattern, Option<Type>)> {
        if self.is_word(0, "mut") && self.token(1).kind == Kind::Name {
            let span = self.advance();
            let fix = Suggestion::new("remove it: every variable can be assigned")
                .remove(span.to(self.span().at_start()));
            self.report(Code::ExpectedToken, span, "there is no `mut`", fix);
        }
        let pattern = self.bindings("a variable's name")?;
        let annotation = if self.eat(Kind::Colon) { Some(self.type_()?) } else { None };
        if !self.eat(Kind::Assign) {
            return self.expected("`=`", Some("every `let` gives a first value"));
        }
        Ok((pattern, annotation))
    }

    fn if_(&mut self) -> Parsed<StatementKind> {
        let mut arms = Vec::new();
        loop {
            let start = self.span();
            let (condition, open) = self.block_header(|parser| {
                let condition = parser.condition()?;
                if matches!(condition.kind, ExprKind::Fallback(_)) && parser.kind() != Kind::OpenBrace {
                    return parser.unexpected(
                        Code::ExpectedToken,
                        "`{`",
                        "to choose a value, write `if c { a } else { b }`",
                    );
                }
                parser.require_block()?;
                Ok(condition)
            })?;
            let condition = condition.unwrap_or(Expr { kind: ExprKind::Error, span: start });
            arms.push((condition, self.block_after(open)?));
            self.within_limit(arms.len() as u32, limits::BLOCK_NESTING, "`else if`s in one chain")?;
            if self.is_at_elif() {
                let span = self.advance();
                let fix = Suggestion::new("write `else if`").replace(span, "else if");
                self.report(Code::ExpectedExpression, span, "there is no `elif`", fix);
            } else if !self.eat(Kind::Else) {
                return Ok(StatementKind::If { arms, otherwise: None });
            } else if !self.eat(Kind::If) {
                let (_, open) = self.block_header(Self::require_block)?;
                return Ok(StatementKind::If { arms, otherwise: Some(self.block_after(open)?) });
            }
        }
    }

    fn is_at_elif(&self) -> bool {
        self.is_word(0, "elif")
            && matches!(
                self.token(1).kind,
                Kind::Name | Kind::Not | Kind::OpenParen | Kind::Int | Kind::Float | Kind::True | Kind::False
            )
    }

    fn for_head(&mut self) -> Parsed<LoopHead> {
        const FORMS: &str = "write `for i in 0 to n`, `for item in list` or `for key, value in map`";
        let pattern = self.bindings("the loop's variable")?;
        self.expect_word("in", FORMS)?;
        self.for_operand_depth = Some(self.depth.expressions + 1);
        let first = self.expression();
        self.for_operand_depth = None;
        let first = first?;
        match pattern.kind {
            PatternKind::Name(name) if self.eat_word("to") => {
                Ok(LoopHead::Range { name, from: first, to: self.expression()? })
            }
            _ => Ok(LoopHead::Each { pattern, items: first }),
        }
    }

    /// What follows a loop's keyword.
    fn loop_(&mut self, head: impl FnOnce(&mut Self) -> Parsed<LoopHead>) -> Parsed<StatementKind> {
        let keyword = self.next - 1;
        let (parsed, open) = self.block_header(|parser| {
            let head = head(parser)?;
            let mut invariants = Vec::new();
            while parser.eat(Kind::Invariant) {
                invariants.push(parser.expression()?);
            }
            parser.require_block()?;
            Ok((head, invariants))
        })?;
        let (head, invariants) =
            parsed.unwrap_or_else(|| (LoopHead::Error(self.variables_declared_since(keyword)), Vec::new()));
        Ok(StatementKind::Loop { head, invariants, body: self.block_after(open)? })
    }

    fn check(&mut self) -> Parsed<StatementKind> {
        let start = self.span();
        let (call, open) = self.check_head()?;
        let call = call.unwrap_or(Expr { kind: ExprKind::Error, span: start });
        let first_token = self.next;
        self.expect_word("ok", CHECK_FORM)?;
        let value = if self.kind() == Kind::Name { Some(self.name("a name")?) } else { None };
        let on_ok = self.arm()?;
        if !self.eat(Kind::Fail) || self.kind() != Kind::Name {
            self.report_unexpected(Code::ExpectedToken, "`fail` and a name for the reason", CHECK_FORM);
            if !self.eat(Kind::CloseBrace) {
                return Err(Reported);
            }
            let error = Statement { kind: StatementKind::Error(Vec::new()), span: self.previous() };
            let (reason, on_fail) =
                (self.name_at(self.previous()), Block { statements: vec![error], end: self.previous() });
            return Ok(StatementKind::Check { call, value, on_ok, reason, on_fail });
        }
        let reason = self.name("a name")?;
        let on_fail = self.arm()?;
        if self.kind() != Kind::CloseBrace && !self.lacks_closing_braces() {
            return self.expected("`}`", None);
        }
        self.close_block(open, first_token);
        Ok(StatementKind::Check { call, value, on_ok, reason, on_fail })
    }

    /// The call of a `check`, unless it is broken, and the `{` after it.
    fn check_head(&mut self) -> Parsed<(Option<Expr>, Span)> {
        const EXPECTED: &str = "`{` after one call";
        let (first_token, depth) = (self.next, self.depth);
        match self.handled_call("check") {
            Ok(call) if self.is_word(0, "ok") && self.assume_open_brace() => {
                self.report_unexpected(Code::ExpectedToken, EXPECTED, CHECK_FORM);
                return Ok((Some(call), self.previous()));
            }
            Ok(call) if self.kind() == Kind::OpenBrace => {
                return Ok((Some(call), self.advance()));
            }
            Ok(_) => _ = self.report_unexpected(Code::ExpectedToken, EXPECTED, CHECK_FORM),
            Err(Reported) => self.depth = depth,
        }
        Ok((None, self.skip_to_block(first_token)?))
    }

    fn arm(&mut self) -> Parsed<Block> {
        if !self.eat(Kind::OpenBrace) {
            self.report_unexpected(Code::ExpectedToken, "`{`", CHECK_FORM);
            if !self.assume_open_brace() {
                return Err(Reported);
            }
        }
        self.block_after(self.previous())
    }

    fn assignment_or_expression(&mut self) -> Parsed<StatementKind> {
        let target = self.expression()?;
        let operator = match self.kind() {
            Kind::Assign => None,
            Kind::PlusAssign => Some(Operator::Add),
            Kind::MinusAssign => Some(Operator::Subtract),
            Kind::StarAssign => Some(Operator::Multiply),
            Kind::SlashAssign => Some(Operator::Divide),
            Kind::PercentAssign => Some(Operator::Remainder),
            Kind::AmpersandAssign => Some(Operator::BitAnd),
            Kind::BarAssign => Some(Operator::BitOr),
            Kind::CaretAssign => Some(Operator::BitXor),
            Kind::ShiftLeftAssign => Some(Operator::ShiftLeft),
            Kind::ShiftRightAssign => Some(Operator::ShiftRight),
            _ => return Ok(StatementKind::Expr(target)),
        };
        self.advance();
        let mut value = self.expression()?;
        let ExprKind::Name(name) = target.kind else {
            return Ok(StatementKind::Update { target, operator, value });
        };
        if let Some(operator) = operator {
            let span = target.span.to(value.span);
            value = Expr { kind: ExprKind::Binary(operator, Box::new([target, value])), span };
        }
        Ok(StatementKind::Assign { name, value })
    }

    /// Statements of other languages, which have a shape that no valid program has.
    fn reject_foreign_statement(&mut self) -> Parsed<()> {
        let (message, fix): (_, Suggestion) = match self.kinds::<3>() {
            [Kind::Fn, Kind::Name, _] | [Kind::Record | Kind::Import, ..] => {
                self.report_nested_declaration();
                return Err(Reported);
            }
            [Kind::Name, Kind::Name, Kind::OpenBrace] if self.is_at_enum() => {
                self.report_nested_declaration();
                return Err(Reported);
            }
            [Kind::Name, Kind::Comma, Kind::Name] if self.token(3).kind == Kind::Assign => {
                ("a tuple needs parentheses", "write `(a, b) = (b, a)`, or `let (a, b) = pair`".into())
            }
            [Kind::Name, Kind::Plus, Kind::Plus] => {
                let pluses = self.span().at_end().to(self.token(2).span);
                ("there is no `++`", Suggestion::new("write `n += 1`").replace(pluses, " += 1"))
            }
            [Kind::Name, Kind::Colon, after] => {
                let fix = Suggestion::new("write `let name = value`");
                let mut fix = match self.spelling(self.previous()) {
                    word if foreign::LET.contains(&word) && !self.token(0).starts_line => {
                        fix.replace(self.previous(), "let")
                    }
                    _ => fix.insert_before(self.span(), "let "),
                };
                if after == Kind::Assign {
                    fix = fix.remove(self.token(1).span);
                }
                ("a variable is declared with `let`", fix)
            }
            _ => return Ok(()),
        };
        self.reject(Code::ExpectedExpression, self.span(), message, fix)
    }
}
