//! Guesses the names that skipped text would have declared, so that their uses are not reported too.

use crate::limits;
use crate::syntax::ast::Name;
use crate::syntax::parser::{Kind, Parser};

impl Parser<'_> {
    /// The variables that the tokens from `first_token` up to the parser's position seem to declare.
    pub fn variables_declared_since(&mut self, first_token: usize) -> Vec<Name> {
        let mut names = Vec::new();
        if self.recovery.count > limits::DIAGNOSTICS {
            return names;
        }
        // As in `total := 0`.
        let mut is_in_pattern = self.token_at(first_token + 1).kind == Kind::Colon;
        for index in first_token..self.next {
            let token = self.tokens[index];
            let names_an_arm = self.token_at(index + 2).kind == Kind::OpenBrace;
            match (token.kind, self.spelling(token.span)) {
                (Kind::Let | Kind::For, _) => is_in_pattern = true,
                (Kind::Fail, _) | (Kind::Name, "ok") if names_an_arm => is_in_pattern = true,
                (Kind::Name, "in") => is_in_pattern = false,
                (Kind::Name, _) if is_in_pattern || self.token_at(index + 1).kind == Kind::Assign => {
                    names.push(self.name_at(token.span))
                }
                (Kind::Comma | Kind::OpenParen | Kind::OpenBracket, _) => {}
                _ => is_in_pattern = false,
            }
        }
        names
    }

    /// The names before a `:` in a skipped signature, which were probably its parameters.
    pub fn parameters_since(&mut self, first_token: usize) -> Vec<Name> {
        let pairs = self.tokens[first_token..self.next].windows(2);
        let typed = pairs.filter(|pair| [pair[0].kind, pair[1].kind] == [Kind::Name, Kind::Colon]);
        let spans: Vec<_> = typed.map(|pair| pair[0].span).collect();
        spans.into_iter().map(|span| self.name_at(span)).collect()
    }

    /// The type variables that a skipped `for any` declares.
    pub fn type_variables_since(&mut self, first_token: usize) -> Vec<Name> {
        let clause =
            self.tokens[first_token..self.next].iter().skip_while(|token| token.kind != Kind::For).skip(1);
        let names = clause.take_while(|token| matches!(token.kind, Kind::Name | Kind::Comma));
        let spans: Vec<_> = names.filter(|token| token.kind == Kind::Name).map(|token| token.span).collect();
        spans.into_iter().map(|span| self.name_at(span)).collect()
    }

    /// The names in a skipped parameter or field, such as the two of `int count`, but not its type.
    pub fn names_before_colon(&mut self, first_token: usize) -> Vec<Name> {
        let skipped =
            self.tokens[first_token..self.next].iter().take_while(|token| token.kind != Kind::Colon);
        let spans: Vec<_> =
            skipped.filter(|token| token.kind == Kind::Name).map(|token| token.span).collect();
        spans.into_iter().take(2).map(|span| self.name_at(span)).collect()
    }

    /// Notes as lost the names from `index` up to the first bracket, `=` or line break, as in
    /// `def area(…)` or `from os import path`. A call, as in `print(…)`, declares nothing.
    pub fn note_unparsed_names(&mut self, index: usize) {
        let is_call = match [1, 2, 3].map(|ahead| self.token_at(index + ahead).kind) {
            [Kind::OpenParen, Kind::Name, Kind::Colon] => false,
            [Kind::OpenParen, Kind::CloseParen, Kind::OpenBrace | Kind::Arrow | Kind::Uses] => false,
            [first, ..] => first == Kind::OpenParen,
        };
        if is_call && (index == 0 || self.tokens[index - 1].kind != Kind::Fn) {
            return;
        }
        for at in index..self.tokens.len() {
            let token = self.tokens[at];
            match token.kind {
                _ if token.starts_line && at > index => break,
                Kind::Name => {
                    _ = self.file.unparsed.names.insert(self.symbols.intern(self.spelling(token.span)))
                }
                Kind::Comma | Kind::Dot | Kind::Import => {}
                _ => break,
            }
        }
    }
}
