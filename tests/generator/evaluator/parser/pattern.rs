//! Parses `match` and patterns.

use super::super::lexer::Token;
use super::super::syntax::{Arm, Expression, Pattern};
use super::Parser;

impl Parser {
    /// `match` is not reserved, so it is a variable unless a subject follows.
    pub(super) fn starts_match(&self) -> bool {
        let starts_subject = match self.peek(1) {
            Token::Symbol("-") => self.is_sign(1),
            Token::Symbol(symbol) => ["(", "[", "{", "~", "f\""].contains(symbol) && !self.touches(1),
            _ => true,
        };
        self.sees(0, "match") && starts_subject
    }

    pub(super) fn match_expression(&mut self) -> Expression {
        self.expect("match");
        let subject = self.expression();
        self.expect("{");
        Expression::Match(Box::new(subject), self.until("}", Parser::arm))
    }

    fn arm(&mut self) -> Arm {
        let pattern = self.pattern();
        // A whole expression would take `if ready =>` for a lambda.
        let guard = self.eat("if").then(|| self.disjunction());
        self.expect("=>");
        let body = Expression::Block(vec![self.statement()]);
        Arm { pattern, guard, body }
    }

    pub(super) fn pattern(&mut self) -> Pattern {
        let first = self.alternative();
        if self.eat("|") { Pattern::Either(Box::new(first), Box::new(self.pattern())) } else { first }
    }

    /// What `let`, `for` and a lambda bind, where any word is a new name.
    pub(super) fn binding(&mut self) -> Pattern {
        if self.eat("(") {
            self.parenthesised(Parser::binding, Pattern::Tuple)
        } else if self.eat("[") {
            self.list_pattern()
        } else if self.touches(1) && self.sees(1, "(") {
            self.pattern()
        } else {
            let name = self.name();
            self.variables.insert(name.clone());
            Pattern::Name(name)
        }
    }

    fn alternative(&mut self) -> Pattern {
        if self.eat("(") {
            self.parenthesised(Parser::pattern, Pattern::Tuple)
        } else if self.eat("[") {
            self.list_pattern()
        } else if self.eat("_") {
            Pattern::Anything
        } else if self.eat("none") {
            Pattern::Absent
        } else if matches!(self.peek(0), Token::Word(word) if word.parse::<bool>().is_err()) {
            self.named_pattern()
        } else {
            Pattern::Literal(self.prefixed())
        }
    }

    fn list_pattern(&mut self) -> Pattern {
        let mut items = Vec::new();
        while !self.eat("]") {
            if self.eat("..") {
                let rest = self.until("]", Parser::pattern).pop().unwrap_or(Pattern::Anything);
                return Pattern::List(items, Some(Box::new(rest)));
            }
            items.push(self.pattern());
            self.eat(",");
        }
        Pattern::List(items, None)
    }

    fn named_pattern(&mut self) -> Pattern {
        let name = self.name();
        if self.eat(".") {
            self.named_pattern()
        } else if !name.starts_with(char::is_uppercase) {
            Pattern::Name(name)
        } else if self.eat_touching("(") {
            Pattern::Capitalised(name, self.arguments(")", Parser::pattern))
        } else {
            Pattern::Capitalised(name, Vec::new())
        }
    }
}
