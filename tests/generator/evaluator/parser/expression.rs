//! Parses operators, with one function for each level of precedence, loosest first.

use super::super::lexer::Token;
use super::super::syntax::{Argument, Expression, UNWRAPPED};
use super::Parser;

impl Parser {
    pub(super) fn expression(&mut self) -> Expression {
        if self.starts_short_lambda() {
            return self.lambda();
        }
        self.with_fallback()
    }

    fn with_fallback(&mut self) -> Expression {
        let left = self.disjunction();
        if !self.eat("else") {
            return left;
        }
        let leaves = ["continue", "break", "return", "fail"].iter().any(|word| self.sees(0, word));
        let fallback = if leaves { Expression::Block(vec![self.statement()]) } else { self.with_fallback() };
        Expression::Else(Box::new(left), Box::new(fallback))
    }

    pub(super) fn disjunction(&mut self) -> Expression {
        self.chain(&["or"], Parser::conjunction)
    }

    fn conjunction(&mut self) -> Expression {
        self.chain(&["and"], Parser::negation)
    }

    fn negation(&mut self) -> Expression {
        if self.eat("not") { Expression::Not(Box::new(self.negation())) } else { self.comparison() }
    }

    fn comparison(&mut self) -> Expression {
        let left = self.chain(&["==", "!=", "<", "<=", ">", ">=", "in"], Parser::bit_or);
        if self.sees(1, "in") && self.eat("not") && self.eat("in") {
            return Expression::Not(Box::new(Expression::Binary(
                "in",
                Box::new(left),
                Box::new(self.bit_or()),
            )));
        }
        left
    }

    fn bit_or(&mut self) -> Expression {
        self.chain(&["|"], Parser::bit_xor)
    }

    fn bit_xor(&mut self) -> Expression {
        self.chain(&["^"], Parser::bit_and)
    }

    fn bit_and(&mut self) -> Expression {
        self.chain(&["&"], Parser::shift)
    }

    fn shift(&mut self) -> Expression {
        self.chain(&["<<", ">>"], Parser::sum)
    }

    fn sum(&mut self) -> Expression {
        self.chain(&["+", "-"], Parser::product)
    }

    fn product(&mut self) -> Expression {
        self.chain(&["*", "/", "%"], Parser::prefixed)
    }

    /// Operands between operators that associate to the left.
    fn chain(&mut self, operators: &[&'static str], operand: fn(&mut Parser) -> Expression) -> Expression {
        let mut chain = operand(self);
        while !self.is_sign(0)
            && let Some(operator) = self.eat_any(operators)
        {
            let (left, right) = (Box::new(chain), Box::new(operand(self)));
            chain = match operator {
                "and" => Expression::And(left, right),
                "or" => Expression::Or(left, right),
                _ => Expression::Binary(operator, left, right),
            };
        }
        chain
    }

    pub(super) fn prefixed(&mut self) -> Expression {
        if self.eat("try") {
            Expression::Try(Box::new(self.postfixed()))
        } else if self.eat("~") {
            Expression::Binary("^", Box::new(self.prefixed()), Box::new(Expression::Int(-1)))
        } else if !self.eat("-") {
            self.postfixed()
        } else if *self.peek(0) == Token::Int(-i128::from(i64::MIN)) {
            self.next();
            Expression::Int(i64::MIN)
        } else {
            Expression::Negate(Box::new(self.prefixed()))
        }
    }

    fn postfixed(&mut self) -> Expression {
        let atom = self.atom();
        self.postfixes(atom)
    }

    fn postfixes(&mut self, subject: Expression) -> Expression {
        let longer = if self.eat(".") {
            self.member(subject)
        } else if self.eat("?.") {
            let member = self.member(Expression::Name(UNWRAPPED.to_owned()));
            Expression::IfPresent(Box::new(subject), Box::new(self.postfixes(member)))
        } else if self.eat_touching("[") {
            self.index(Box::new(subject))
        } else if self.eat_touching("(") {
            match subject {
                Expression::Name(name) => Expression::Call(name, self.arguments(")", Parser::expression)),
                callee => Expression::Apply(Box::new(callee), self.until(")", Parser::expression)),
            }
        } else {
            return subject;
        };
        self.postfixes(longer)
    }

    fn member(&mut self, subject: Expression) -> Expression {
        let name = self.name();
        if !self.eat_touching("(") {
            return Expression::Field(Box::new(subject), name);
        }
        let receiver = Argument { name: None, value: subject };
        Expression::Method(
            name,
            [receiver].into_iter().chain(self.arguments(")", Parser::expression)).collect(),
        )
    }

    fn index(&mut self, subject: Box<Expression>) -> Expression {
        let start = (!self.sees(0, ":")).then(|| Box::new(self.expression()));
        let indexed = if self.eat(":") {
            Expression::Slice(subject, [start, (!self.sees(0, "]")).then(|| Box::new(self.expression()))])
        } else {
            Expression::Index(subject, start.unwrap())
        };
        self.expect("]");
        indexed
    }
}
