//! A recursive-descent parser. This file reads tokens, and each submodule has one part of the grammar.

mod atom;
mod declaration;
mod expression;
mod pattern;
mod statement;
mod types;

use super::lexer::{Token, Tokens};
use super::syntax::{Argument, Program, Type, Words};

pub fn parse(source: Tokens) -> Program {
    let mut parser = Parser { source, position: 0, result: None, variables: Words::new() };
    let program = parser.program();
    Program { variables: parser.variables, ..program }
}

struct Parser {
    source: Tokens,
    position: usize,
    /// The result of the function that is being read.
    result: Option<Type>,
    variables: Words,
}

impl Parser {
    fn peek(&self, ahead: usize) -> &Token {
        self.source.tokens.get(self.position + ahead).unwrap_or(&Token::End)
    }

    /// Whether the token that far ahead has no space before it.
    fn touches(&self, ahead: usize) -> bool {
        self.source.touches.get(self.position + ahead) == Some(&true)
    }

    /// Whether the token that far ahead is a `-` that never subtracts.
    fn is_sign(&self, ahead: usize) -> bool {
        self.sees(ahead, "-") && !self.touches(ahead) && self.touches(ahead + 1)
    }

    fn next(&mut self) -> Token {
        let token = self.peek(0).clone();
        self.position += 1;
        token
    }

    /// Whether the token that far ahead is this word or symbol.
    fn sees(&self, ahead: usize, spelling: &str) -> bool {
        match self.peek(ahead) {
            Token::Word(word) => word == spelling,
            Token::Symbol(symbol) => *symbol == spelling,
            _ => false,
        }
    }

    fn eat(&mut self, spelling: &str) -> bool {
        let is_there = self.sees(0, spelling);
        self.position += usize::from(is_there);
        is_there
    }

    fn eat_touching(&mut self, spelling: &str) -> bool {
        self.touches(0) && self.eat(spelling)
    }

    fn eat_any(&mut self, spellings: &[&'static str]) -> Option<&'static str> {
        spellings.iter().copied().find(|spelling| self.eat(spelling))
    }

    fn expect(&mut self, spelling: &str) {
        if !self.eat(spelling) {
            self.unexpected(&format!("`{spelling}`"));
        }
    }

    fn unexpected(&self, wanted: &str) -> ! {
        let found = self.source.tokens.iter().skip(self.position).take(5).collect::<Vec<_>>();
        panic!("expected {wanted} at {found:?}")
    }

    fn name(&mut self) -> String {
        let Token::Word(name) = self.peek(0).clone() else { self.unexpected("a name") };
        self.position += 1;
        name
    }

    /// Items up to a closing bracket. Commas between them are optional.
    fn until<T>(&mut self, close: &str, item: impl Fn(&mut Parser) -> T) -> Vec<T> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self));
            self.eat(",");
        }
        items
    }

    /// After a `(`: one item, or a tuple if there is a comma.
    fn parenthesised<T>(&mut self, item: fn(&mut Parser) -> T, tuple: fn(Vec<T>) -> T) -> T {
        let first = item(self);
        if self.eat(")") {
            return first;
        }
        self.expect(",");
        tuple([first].into_iter().chain(self.until(")", item)).collect())
    }

    /// After the opening bracket of a call, or of a pattern that looks like one.
    fn arguments<T>(&mut self, close: &str, item: fn(&mut Parser) -> T) -> Vec<Argument<T>> {
        self.until(close, |parser| {
            let name = parser.sees(1, ":").then(|| parser.name());
            parser.eat(":");
            // The parameter says so too, and that is what counts.
            if matches!(parser.peek(1), Token::Word(_)) {
                parser.eat("inout");
            }
            Argument { name, value: item(parser) }
        })
    }

    /// What `parse` reads, and the words in it.
    fn with_words<T>(&mut self, parse: impl Fn(&mut Parser) -> T) -> (T, Words) {
        let start = self.position;
        let parsed = parse(self);
        let words = self.source.tokens[start..self.position].iter().filter_map(|token| match token {
            Token::Word(word) => Some(word.clone()),
            _ => None,
        });
        (parsed, words.collect())
    }
}
