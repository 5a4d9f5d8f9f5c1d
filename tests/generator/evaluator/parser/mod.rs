//! A recursive-descent parser. This file reads tokens, and each submodule has one part of the grammar.

mod declaration;
mod expression;
mod statement;

use super::lexer::Token;
use super::syntax::{Program, Words};

pub fn parse(tokens: Vec<Token>) -> Program {
    Parser { tokens, position: 0 }.program()
}

struct Parser {
    tokens: Vec<Token>,
    position: usize,
}

impl Parser {
    fn peek(&self, ahead: usize) -> &Token {
        self.tokens.get(self.position + ahead).unwrap_or(&Token::End)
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

    fn eat_any(&mut self, spellings: &[&'static str]) -> Option<&'static str> {
        spellings.iter().copied().find(|spelling| self.eat(spelling))
    }

    fn expect(&mut self, spelling: &str) {
        if !self.eat(spelling) {
            self.unexpected(&format!("`{spelling}`"));
        }
    }

    fn unexpected(&self, wanted: &str) -> ! {
        let found = self.tokens.iter().skip(self.position).take(5).collect::<Vec<_>>();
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

    /// What `parse` reads, and the words in it.
    fn with_words<T>(&mut self, parse: impl Fn(&mut Parser) -> T) -> (T, Words) {
        let start = self.position;
        let parsed = parse(self);
        let words = self.tokens[start..self.position].iter().filter_map(|token| match token {
            Token::Word(word) => Some(word.clone()),
            _ => None,
        });
        (parsed, words.collect())
    }
}
