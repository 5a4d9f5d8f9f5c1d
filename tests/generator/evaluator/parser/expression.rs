//! Parses expressions, with one function for each level of precedence, loosest first.

use super::super::lexer::Token;
use super::super::syntax::{Expression, Function, Statement};
use super::Parser;

impl Parser {
    pub(super) fn expression(&mut self) -> Expression {
        let left = self.disjunction();
        if self.eat("else") { Expression::Else(Box::new(left), Box::new(self.expression())) } else { left }
    }

    fn disjunction(&mut self) -> Expression {
        self.chain(&["or"], Parser::conjunction)
    }

    fn conjunction(&mut self) -> Expression {
        self.chain(&["and"], Parser::negation)
    }

    fn negation(&mut self) -> Expression {
        if self.eat("not") { Expression::Not(Box::new(self.negation())) } else { self.comparison() }
    }

    fn comparison(&mut self) -> Expression {
        self.chain(&["==", "!=", "<", "<=", ">", ">="], Parser::sum)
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
        while let Some(operator) = self.eat_any(operators) {
            let (left, right) = (Box::new(chain), Box::new(operand(self)));
            chain = match operator {
                "and" => Expression::And(left, right),
                "or" => Expression::Or(left, right),
                _ => Expression::Binary(operator, left, right),
            };
        }
        chain
    }

    fn prefixed(&mut self) -> Expression {
        if self.eat("try") {
            Expression::Try(Box::new(self.postfixed()))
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
        let mut expression = self.atom();
        loop {
            if self.eat(".") {
                expression = Expression::Field(Box::new(expression), self.name());
            } else if self.eat("[") {
                expression = Expression::Index(Box::new(expression), Box::new(self.expression()));
                self.expect("]");
            } else if self.eat("(") {
                expression = self.call(expression);
            } else {
                return expression;
            }
        }
    }

    /// After the `(` of a call or of a record.
    fn call(&mut self, callee: Expression) -> Expression {
        let name = match &callee {
            Expression::Name(name) => name.clone(),
            Expression::Field(module, name) if let Expression::Name(module) = &**module => {
                format!("{module}.{name}")
            }
            _ => panic!("a call of {callee:?}"),
        };
        if self.sees(1, ":") && matches!(self.peek(0), Token::Word(_)) {
            Expression::Record(name, self.until(")", |parser| parser.entry(Parser::name)))
        } else {
            Expression::Call(name, self.until(")", Parser::expression))
        }
    }

    fn atom(&mut self) -> Expression {
        if let Some((function, words)) = self.starts_lambda().then(|| self.with_words(Parser::lambda)) {
            return Expression::Lambda(Box::new(function), words);
        }
        match self.next() {
            Token::Int(number) => Expression::Int(number.try_into().expect("a literal fits an Int")),
            Token::Float(number) => Expression::Float(number),
            Token::Text(text) => Expression::Text(text),
            Token::Word(word) => word.parse().map_or(Expression::Name(word), Expression::Bool),
            Token::Symbol("[") => Expression::List(self.until("]", Parser::expression)),
            Token::Symbol("{") => Expression::Map(self.until("}", |parser| parser.entry(Parser::expression))),
            Token::Symbol("(") => {
                let inner = self.expression();
                self.expect(")");
                inner
            }
            _ => {
                self.position -= 1;
                self.unexpected("an expression")
            }
        }
    }

    /// `key: value`.
    fn entry<K>(&mut self, key: fn(&mut Parser) -> K) -> (K, Expression) {
        let key = key(self);
        self.expect(":");
        (key, self.expression())
    }

    /// Whether `fn`, `x =>` or `(x, y) =>` comes next.
    fn starts_lambda(&self) -> bool {
        if !self.sees(0, "(") {
            return self.sees(0, "fn") || self.sees(1, "=>");
        }
        let is_in_params = |ahead| matches!(self.peek(ahead), Token::Word(_) | Token::Symbol(","));
        let close = (1..).find(|&ahead| !is_in_params(ahead)).unwrap();
        self.sees(close, ")") && self.sees(close + 1, "=>")
    }

    fn lambda(&mut self) -> Function {
        if self.eat("fn") {
            return self.function();
        }
        let params = if self.eat("(") { self.until(")", Parser::name) } else { vec![self.name()] };
        self.expect("=>");
        let body = vec![Statement::Return(Some(self.expression()))];
        Function { params, has_result: true, body, ..Function::default() }
    }
}
