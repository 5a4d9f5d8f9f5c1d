//! Parses types.

use super::super::lexer::Token;
use super::super::syntax::Type;
use super::Parser;

impl Parser {
    /// `: Type`, or nothing.
    pub(super) fn annotation(&mut self) -> Type {
        if self.eat(":") { self.ty() } else { Type::Unknown }
    }

    pub(super) fn ty(&mut self) -> Type {
        let ty = if self.eat("(") {
            self.parenthesised(Parser::ty, Type::Tuple)
        } else if self.eat("fn") {
            self.expect("(");
            self.until(")", Parser::ty);
            if self.eat("->") {
                self.ty();
            }
            Type::Unknown
        } else {
            let name = self.name();
            assert!(name != "Secret", "secrets");
            let arguments = if self.eat("of") { self.type_arguments(&name) } else { Vec::new() };
            Type::Named(name, arguments)
        };
        if self.eat("?") { Type::Optional(Box::new(ty)) } else { ty }
    }

    /// `K to V`, `(A, B)` or `A, B`.
    fn type_arguments(&mut self, name: &str) -> Vec<Type> {
        let count = self.count_type_variables(name);
        match self.ty() {
            key if name == "Map" => {
                self.expect("to");
                vec![key, self.ty()]
            }
            Type::Tuple(arguments) if count > 1 => arguments,
            first => {
                let mut arguments = vec![first];
                while arguments.len() < count && self.eat(",") {
                    arguments.push(self.ty());
                }
                arguments
            }
        }
    }

    /// It reads the tokens of the declaration, which may come later. A built-in type has none.
    fn count_type_variables(&self, name: &str) -> usize {
        let is_word = |token: &Token, wanted| matches!(token, Token::Word(word) if word == wanted);
        let declares = |pair: &[Token]| {
            (is_word(&pair[0], "record") || is_word(&pair[0], "enum")) && is_word(&pair[1], name)
        };
        let Some(start) = self.source.tokens.windows(2).position(declares) else { return 0 };
        let head = self.source.tokens[start..].iter().take_while(|token| **token != Token::Symbol("{"));
        1 + head.filter(|token| **token == Token::Symbol(",")).count()
    }
}
