//! Blocks and statements.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser};
use crate::limits;
use crate::syntax::ast::{Block, Expr, ExprKind, LoopHead, Name, Operator, Statement, StatementKind, Type};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        if !self.eat(Kind::OpenBrace) {
            let fix = match (self.kind(), self.spelling(self.span())) {
                (Kind::Assign, _) => "compare with `==`",
                (Kind::Name, "in") => "write contains_item(list, x), has(map, key) or contains(text, part)",
                (Kind::Not, _) => "`not` goes before a condition: `not has(map, key)`",
                _ => "a block goes between `{` and `}`",
            };
            return self.missing("`{`", Some(fix));
        }
        self.depth.blocks += 1;
        self.within_limit(self.depth.blocks - 1, limits::BLOCK_NESTING, "blocks inside one another")?;
        let mut statements = Vec::new();
        while self.kind() != Kind::CloseBrace {
            statements.push(self.statement()?);
        }
        self.depth.blocks -= 1;
        Ok(Block { statements, end: self.advance() })
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let start = self.span();
        let kind = if self.eat(Kind::Let) {
            let (name, annotation, value) = self.binding()?;
            StatementKind::Let { name, annotation, value }
        } else if self.eat(Kind::Return) {
            let is_bare = matches!(self.kind(), Kind::CloseBrace | Kind::End);
            StatementKind::Return(if is_bare { None } else { Some(self.expression()?) })
        } else if self.eat(Kind::Fail) {
            StatementKind::Fail(self.expression()?)
        } else if self.eat(Kind::If) {
            self.if_()?
        } else if self.eat(Kind::While) {
            let head = LoopHead::While(self.expression()?);
            self.loop_(head)?
        } else if self.eat(Kind::For) {
            let head = self.for_head()?;
            self.loop_(head)?
        } else if self.eat(Kind::Check) {
            self.check()?
        } else {
            self.refuse_foreign_statement()?;
            self.assignment_or_expression()?
        };
        Ok(Statement { kind, span: start.to(self.previous()) })
    }

    /// What follows `let`.
    pub(super) fn binding(&mut self) -> Parsed<(Name, Option<Type>, Expr)> {
        if self.is_word(0, "mut") && self.token(1).kind == Kind::Name {
            return self.refuse(
                Code::ExpectedToken,
                self.span(),
                "there is no `mut`",
                "remove it: every variable can be assigned",
            );
        }
        if matches!(self.kind(), Kind::OpenParen | Kind::OpenBracket) || self.token(1).kind == Kind::Comma {
            return self.refuse(
                Code::ExpectedToken,
                self.span(),
                "`let` binds one name",
                "bind the whole value, then read its parts",
            );
        }
        let name = self.name("a variable's name")?;
        let annotation = if self.eat(Kind::Colon) { Some(self.type_()?) } else { None };
        if !self.eat(Kind::Assign) {
            return self.missing("`=`", Some("every `let` gives a first value"));
        }
        Ok((name, annotation, self.expression()?))
    }

    fn if_(&mut self) -> Parsed<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push((self.expression()?, self.block()?));
            self.within_limit(arms.len() as u32, limits::BLOCK_NESTING, "`else if`s in one chain")?;
            if !self.eat(Kind::Else) {
                return Ok(StatementKind::If { arms, otherwise: None });
            }
            if !self.eat(Kind::If) {
                return Ok(StatementKind::If { arms, otherwise: Some(self.block()?) });
            }
        }
    }

    fn for_head(&mut self) -> Parsed<LoopHead> {
        const FORMS: &str = "write `for i in 0 to n`, `for item in list` or `for key in map`, with one name";
        if self.kind() == Kind::OpenParen {
            return self.missing("the loop's variable", Some(FORMS));
        }
        let name = self.name("the loop's variable")?;
        self.expect_word("in", FORMS)?;
        let first = self.expression()?;
        Ok(if self.eat_word("to") {
            LoopHead::Range { name, from: first, to: self.expression()? }
        } else {
            LoopHead::Each { name, items: first }
        })
    }

    fn loop_(&mut self, head: LoopHead) -> Parsed<StatementKind> {
        let mut invariants = Vec::new();
        while self.eat(Kind::Invariant) {
            invariants.push(self.expression()?);
        }
        Ok(StatementKind::Loop { head, invariants, body: self.block()? })
    }

    fn check(&mut self) -> Parsed<StatementKind> {
        const FORM: &str = "write `check f(x) { ok value { … } fail why { … } }`";
        let call = self.handled_call("check")?;
        if !matches!(call.kind, ExprKind::Call(..) | ExprKind::Index(_)) || !self.eat(Kind::OpenBrace) {
            return self.missing("`{` after one call", Some(FORM));
        }
        self.expect_word("ok", FORM)?;
        let value = if self.kind() == Kind::Name { Some(self.name("a name")?) } else { None };
        let on_ok = self.arm(FORM)?;
        if !self.eat(Kind::Fail) || self.kind() != Kind::Name {
            return self.missing("`fail` and a name for the reason", Some(FORM));
        }
        let reason = self.name("a name")?;
        let on_fail = self.arm(FORM)?;
        self.expect(Kind::CloseBrace, "}")?;
        Ok(StatementKind::Check { call, value, on_ok, reason, on_fail })
    }

    fn arm(&mut self, form: &str) -> Parsed<Block> {
        if self.kind() == Kind::OpenBrace { self.block() } else { self.missing("`{`", Some(form)) }
    }

    fn assignment_or_expression(&mut self) -> Parsed<StatementKind> {
        let target = self.expression()?;
        let operator = match self.kind() {
            Kind::Assign => None,
            Kind::PlusAssign => Some(Operator::Add),
            Kind::MinusAssign => Some(Operator::Subtract),
            Kind::StarAssign => Some(Operator::Multiply),
            _ => return Ok(StatementKind::Expr(target)),
        };
        let ExprKind::Name(name) = target.kind else { return self.refuse_assignment(&target) };
        self.advance();
        let mut value = self.expression()?;
        if let Some(operator) = operator {
            let span = target.span.to(value.span);
            value = Expr { kind: ExprKind::Binary(operator, Box::new([target, value])), span };
        }
        Ok(StatementKind::Assign { name, value })
    }

    fn refuse_assignment<T>(&mut self, target: &Expr) -> Parsed<T> {
        let fix = match &target.kind {
            ExprKind::Field(record, field) => {
                let (record, field) = (self.spelling(record.span), self.spelling(field.span));
                format!(
                    "build a new record, giving every field: `{record} = Name({field}: …, other: {record}.other)`"
                )
            }
            ExprKind::Index(parts) => {
                let [whole, key] = [0, 1].map(|part| self.spelling(parts[part].span));
                format!(
                    "for a map, `{whole} = put({whole}, {key}, value)`; for a list, `{whole} = try set_at({whole}, {key}, value)`"
                )
            }
            _ => {
                return self.unexpected(
                    Code::ExpectedExpression,
                    "a statement",
                    "only a name can be assigned; compare with `==`",
                );
            }
        };
        self.refuse(Code::FieldAssignment, target.span, "a part of a value cannot be assigned", &fix)
    }

    /// Statements of other languages whose shape no valid program has.
    fn refuse_foreign_statement(&mut self) -> Parsed<()> {
        let (message, fix) = match (self.kind(), self.token(1).kind) {
            (Kind::Fn, Kind::Name) | (Kind::Record | Kind::Import, _) => (
                "a declaration inside a function",
                "move it to the top level, or add the `}` that is missing before it",
            ),
            (Kind::Name, Kind::Plus) if self.token(2).kind == Kind::Plus => {
                ("there is no `++`", "write `n += 1`")
            }
            (Kind::Name, Kind::Slash | Kind::Percent) if self.token(2).kind == Kind::Assign => {
                ("only `+=`, `-=` and `*=` exist", "write it out, as in `n = n / 2`")
            }
            (Kind::Name, Kind::Colon) => ("a variable is declared with `let`", "write `let name = value`"),
            (Kind::Name, Kind::OpenBrace) if self.is_word(0, "loop") => {
                ("there is no `loop`", "write `while true`")
            }
            (Kind::Name, Kind::Name | Kind::Not | Kind::OpenParen) if self.follows_block_as("elif") => {
                ("there is no `elif`", "write `else if`")
            }
            _ => return Ok(()),
        };
        self.refuse(Code::ExpectedExpression, self.span(), message, fix)
    }

    fn follows_block_as(&self, word: &str) -> bool {
        self.is_word(0, word) && self.spelling(self.previous()) == "}"
    }
}
