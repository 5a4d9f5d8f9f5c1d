//! Parses blocks and statements.

use super::super::syntax::{Block, Condition, Expression, LoopBody, Pattern, Statement, Type};
use super::Parser;

impl Parser {
    pub(super) fn block(&mut self) -> Block {
        self.expect("{");
        self.until("}", Parser::statement)
    }

    pub(super) fn statement(&mut self) -> Statement {
        if self.eat("let") {
            let (pattern, ty) = (self.binding(), self.annotation());
            self.expect("=");
            match ty {
                Type::Unknown => untyped_let(pattern, self.expression()),
                ty => Statement::Let(pattern, self.expected(ty)),
            }
        } else if self.eat("while") {
            Statement::While(self.condition(), self.loop_body())
        } else if self.eat("for") {
            self.for_statement()
        } else if self.eat("check") {
            self.check_statement()
        } else if self.eat("return") {
            Statement::Return(self.result.clone().map(|ty| self.expected(ty)))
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
        match self.eat_any(&["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="]) {
            None => Statement::Expression(target),
            Some("=") => Statement::Assign(target, self.expression()),
            Some(symbol) => Statement::Compound(symbol.trim_end_matches('='), target, self.expression()),
        }
    }

    fn expected(&mut self, ty: Type) -> Expression {
        Expression::Expected(Box::new(self.expression()), ty)
    }

    pub(super) fn condition(&mut self) -> Condition {
        if !self.eat("let") {
            return Condition::Holds(self.expression());
        }
        let pattern = self.pattern();
        self.expect("=");
        Condition::Let(pattern, self.expression())
    }

    fn for_statement(&mut self) -> Statement {
        let mut item = self.binding();
        if self.eat(",") {
            item = Pattern::Tuple([item].into_iter().chain(self.until("in", Parser::binding)).collect());
        } else {
            self.expect("in");
        }
        let first = self.expression();
        if self.eat("to") {
            let (start, end) = (first, self.expression());
            Statement::ForRange { counter: item, start, end, body: self.loop_body() }
        } else {
            Statement::ForEach { item, items: first, body: self.loop_body() }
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
        let value = if self.sees(0, "{") { Pattern::Anything } else { self.binding() };
        let on_ok = self.block();
        self.expect("fail");
        let (reason, on_fail) = (self.name(), self.block());
        self.expect("}");
        Statement::Check { call, value, on_ok, reason, on_fail }
    }
}

/// A fallback also stands in for a value that does not fit the pattern.
fn untyped_let(pattern: Pattern, value: Expression) -> Statement {
    let Expression::Else(attempt, fallback) = value else { return Statement::Let(pattern, value) };
    let condition = Box::new(Condition::Let(pattern.clone(), *attempt));
    Statement::Expression(Expression::If(condition, Vec::new(), vec![untyped_let(pattern, *fallback)]))
}
