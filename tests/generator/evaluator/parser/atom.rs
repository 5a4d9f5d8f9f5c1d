//! Parses the expressions that need no operator: literals, lambdas, and what is in brackets.

use super::super::lexer::Token;
use super::super::syntax::{Expression, Function, Slot, Statement, Type};
use super::Parser;

impl Parser {
    pub(super) fn atom(&mut self) -> Expression {
        if self.sees(0, "fn") {
            return self.lambda();
        } else if self.starts_match() {
            return self.match_expression();
        }
        match self.next() {
            Token::Int(number) => Expression::Int(number.try_into().expect("a literal fits an Int")),
            Token::Float(number) => Expression::Float(number),
            Token::Text(text) => Expression::Text(text),
            Token::Word(word) if word == "if" => self.if_expression(),
            Token::Word(name)
                if name.starts_with(char::is_uppercase) && self.sees(2, ":") && self.eat("{") =>
            {
                Expression::Call(name, self.arguments("}", Parser::expression))
            }
            Token::Word(word) => word.parse().map_or(Expression::Name(word), Expression::Bool),
            Token::Symbol("f\"") => self.template(),
            Token::Symbol("[") => Expression::List(self.until("]", Parser::expression)),
            Token::Symbol("(") => self.parenthesised(Parser::expression, Expression::Tuple),
            Token::Symbol("{") => self.braces(),
            _ => {
                self.position -= 1;
                self.unexpected("an expression")
            }
        }
    }

    fn if_expression(&mut self) -> Expression {
        let (condition, then) = (self.condition(), self.block());
        let otherwise = if !self.eat("else") {
            Vec::new()
        } else if self.eat("if") {
            vec![Statement::Expression(self.if_expression())]
        } else {
            self.block()
        };
        Expression::If(Box::new(condition), then, otherwise)
    }

    fn template(&mut self) -> Expression {
        Expression::Template(self.until("f}", |parser| {
            if parser.eat("f{") {
                Expression::Hole(Box::new(parser.expression()), Box::new(parser.atom()))
            } else {
                parser.atom()
            }
        }))
    }

    /// After a `{`. What follows the first item says whether it is a map, a set or a block.
    fn braces(&mut self) -> Expression {
        if self.eat("}") {
            return Expression::Map(Vec::new());
        }
        match self.statement() {
            Statement::Expression(key) if self.eat(":") => {
                let first = (key, self.expression());
                self.eat(",");
                Expression::Map([first].into_iter().chain(self.until("}", Parser::entry)).collect())
            }
            Statement::Expression(first) if self.eat(",") => {
                Expression::Set([first].into_iter().chain(self.until("}", Parser::expression)).collect())
            }
            first => {
                Expression::Block([first].into_iter().chain(self.until("}", Parser::statement)).collect())
            }
        }
    }

    fn entry(&mut self) -> (Expression, Expression) {
        let key = self.expression();
        self.expect(":");
        (key, self.expression())
    }

    /// Whether `x =>` or `(x, y) =>` comes next.
    pub(super) fn starts_short_lambda(&self) -> bool {
        let mut open = 0;
        for ahead in 0.. {
            match self.peek(ahead) {
                Token::Symbol("(" | "[") => open += 1,
                Token::Symbol(")" | "]") if open > 0 => open -= 1,
                Token::Symbol(",") | Token::Word(_) => {}
                _ => break,
            }
            if open == 0 {
                return self.sees(ahead + 1, "=>");
            }
        }
        false
    }

    pub(super) fn lambda(&mut self) -> Expression {
        let (function, words) = self
            .with_words(|parser| if parser.eat("fn") { parser.function() } else { parser.short_lambda() });
        Expression::Lambda(Box::new(function), words)
    }

    /// Its parameters are named by their positions, and its body starts by taking them apart.
    fn short_lambda(&mut self) -> Function {
        let patterns = if self.eat("(") { self.until(")", Parser::binding) } else { vec![self.binding()] };
        self.expect("=>");
        let mut function = Function { result: Some(Type::Unknown), ..Function::default() };
        for (position, pattern) in patterns.into_iter().enumerate() {
            function.params.push(Slot { name: position.to_string(), ..Slot::default() });
            function.body.push(Statement::Let(pattern, Expression::Name(position.to_string())));
        }
        function
            .body
            .push(Statement::Return(Some(self.with_result(Some(Type::Unknown), Parser::expression))));
        function
    }
}
