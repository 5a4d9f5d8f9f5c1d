//! Parses blocks and statements.

use super::super::syntax::{Block, Expression, LoopBody, Statement};
use super::Parser;

impl Parser {
    pub(super) fn block(&mut self) -> Block {
        self.expect("{");
        self.until("}", Parser::statement)
    }

    fn statement(&mut self) -> Statement {
        if self.eat("let") {
            let name = self.typed_name();
            self.expect("=");
            Statement::Assign(name, self.expression())
        } else if self.eat("if") {
            self.if_statement()
        } else if self.eat("while") {
            Statement::While(self.expression(), self.loop_body())
        } else if self.eat("for") {
            self.for_statement()
        } else if self.eat("check") {
            self.check_statement()
        } else if self.eat("return") {
            Statement::Return((!self.sees(0, "}")).then(|| self.expression()))
        } else if self.eat("fail") {
            Statement::Fail(self.expression())
        } else if self.eat("break") {
            Statement::Break
        } else if self.eat("continue") {
            Statement::Continue
        } else {
            self.assignment_or_expression()
        }
    }

    fn assignment_or_expression(&mut self) -> Statement {
        let target = self.expression();
        let Some(symbol) = self.eat_any(&["=", "+=", "-=", "*="]) else {
            return Statement::Expression(target);
        };
        let Expression::Name(name) = target.clone() else { panic!("an assignment to {target:?}") };
        let value = match symbol.trim_end_matches('=') {
            "" => self.expression(),
            operator => Expression::Binary(operator, Box::new(target), Box::new(self.expression())),
        };
        Statement::Assign(name, value)
    }

    fn if_statement(&mut self) -> Statement {
        let (condition, then) = (self.expression(), self.block());
        let otherwise = if !self.eat("else") {
            Vec::new()
        } else if self.eat("if") {
            vec![self.if_statement()]
        } else {
            self.block()
        };
        Statement::If(condition, then, otherwise)
    }

    fn for_statement(&mut self) -> Statement {
        let name = self.name();
        self.expect("in");
        let first = self.expression();
        if self.eat("to") {
            let (start, end) = (first, self.expression());
            Statement::ForRange { counter: name, start, end, body: self.loop_body() }
        } else {
            Statement::ForEach { item: name, items: first, body: self.loop_body() }
        }
    }

    fn loop_body(&mut self) -> LoopBody {
        let mut invariants = Vec::new();
        while self.eat("invariant") {
            invariants.push(self.expression());
        }
        LoopBody { invariants, block: self.block() }
    }

    fn check_statement(&mut self) -> Statement {
        let call = self.expression();
        self.expect("{");
        self.expect("ok");
        let value = (!self.sees(0, "{")).then(|| self.name());
        let on_ok = self.block();
        self.expect("fail");
        let (reason, on_fail) = (self.name(), self.block());
        self.expect("}");
        Statement::Check { call, value, on_ok, reason, on_fail }
    }
}
