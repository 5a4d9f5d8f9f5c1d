//! Recursive descent over tokens. An error abandons the current declaration, not the file.

mod expression;
mod item;
mod statement;

use sabline_abi::Code;

use super::ast::{Body, File, Name};
use super::lexer::{Kind, Token, lex_from};
use crate::diagnostic::Diagnostics;
use crate::limits;
use crate::source::{FileId, Origin, SourceFile, Span, Symbols};

/// What a source text consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    /// Imports, records, constants and functions.
    Declarations,
    /// The statements of `main`, with any declarations among them.
    Statements,
}

pub fn parse(
    id: FileId,
    source: &SourceFile,
    grammar: Grammar,
    symbols: &mut Symbols,
    diagnostics: &mut Diagnostics,
) -> File {
    let whole = Span { file: id, start: 0, end: source.text.len() as u32 };
    let mut parser = Parser::new(whole, source, source.origin == Origin::Prelude, symbols, diagnostics);
    match grammar {
        Grammar::Declarations => parser.declarations(),
        Grammar::Statements => parser.one_liner(),
    }
    parser.file
}

/// Reads what [`parse`] left as [`Body::Unread`].
pub fn parse_body(
    span: Span,
    source: &SourceFile,
    symbols: &mut Symbols,
    diagnostics: &mut Diagnostics,
) -> Body {
    Parser::new(span, source, false, symbols, diagnostics).block().map_or(Body::Absent, Body::Block)
}

/// A syntax error that has been reported.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    text: &'a str,
    is_library: bool,
    tokens: Vec<Token>,
    next: usize,
    symbols: &'a mut Symbols,
    diagnostics: &'a mut Diagnostics,
    file: File,
    depth: Depth,
}

#[derive(Default)]
struct Depth {
    expressions: u32,
    blocks: u32,
    /// At least the height of the tallest tree in the operator chain being parsed.
    height: u32,
}

impl<'a> Parser<'a> {
    fn new(
        part: Span,
        source: &'a SourceFile,
        skips_bodies: bool,
        symbols: &'a mut Symbols,
        diagnostics: &'a mut Diagnostics,
    ) -> Parser<'a> {
        let mut tokens = lex_from(part, &source.text, source.origin, skips_bodies, diagnostics);
        tokens.retain(|token| token.kind != Kind::Comment);
        let (text, is_library) = (&*source.text, source.origin != Origin::User);
        Parser {
            text,
            is_library,
            tokens,
            next: 0,
            symbols,
            diagnostics,
            file: File::default(),
            depth: Depth::default(),
        }
    }

    fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    fn kind(&self) -> Kind {
        self.token(0).kind
    }

    fn span(&self) -> Span {
        self.token(0).span
    }

    fn previous(&self) -> Span {
        self.tokens[self.next.saturating_sub(1)].span
    }

    fn spelling(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// Whether nothing separates the next token from the last.
    fn is_adjacent(&self) -> bool {
        self.previous().end == self.span().start
    }

    fn advance(&mut self) -> Span {
        let span = self.span();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        span
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        if found {
            self.advance();
        }
        found
    }

    fn is_word(&self, ahead: usize, word: &str) -> bool {
        let token = self.token(ahead);
        token.kind == Kind::Name && self.spelling(token.span) == word
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.is_word(0, word) && self.eat(Kind::Name)
    }

    fn expect(&mut self, kind: Kind, spelling: &str) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { self.missing(&format!("`{spelling}`"), None) }
    }

    fn expect_word(&mut self, word: &str, fix: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.missing(&format!("`{word}`"), Some(fix)) }
    }

    fn name(&mut self, role: &str) -> Parsed<Name> {
        if self.kind() != Kind::Name {
            let word = self.spelling(self.span());
            let is_reserved = word.starts_with(|c: char| c.is_ascii_lowercase());
            let fix = is_reserved.then(|| format!("`{word}` is a reserved word: choose another name"));
            return self.missing(role, fix.as_deref());
        }
        let span = self.advance();
        Ok(Name { symbol: self.symbols.intern(self.spelling(span)), span })
    }

    /// Items up to a closing bracket, with optional commas between and after them.
    fn until<T>(&mut self, close: Kind, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            self.eat(Kind::Comma);
        }
        Ok(items)
    }

    fn missing<T>(&mut self, expected: &str, fix: Option<&str>) -> Parsed<T> {
        let fix = fix.map_or_else(|| format!("write {expected} here"), str::to_owned);
        self.unexpected(Code::ExpectedToken, expected, &fix)
    }

    fn unexpected<T>(&mut self, code: Code, expected: &str, fix: &str) -> Parsed<T> {
        let found = match self.kind() {
            Kind::Broken => return Err(Reported),
            Kind::End => "the end of the file".to_owned(),
            Kind::Text | Kind::RawText => "a text".to_owned(),
            _ => format!("`{}`", self.spelling(self.span())),
        };
        self.refuse(code, self.span(), format!("expected {expected}, found {found}"), fix)
    }

    fn refuse<T>(&mut self, code: Code, span: Span, message: impl Into<String>, fix: &str) -> Parsed<T> {
        if !self.diagnostics.is_full() {
            self.diagnostics.error(code, span, message).fix(fix);
        }
        Err(Reported)
    }

    fn within_limit(&mut self, count: u32, limit: u32, what: &str) -> Parsed<()> {
        if count <= limit {
            return Ok(());
        }
        let fix = "split it with variables or functions";
        self.refuse(Code::TooLarge, self.span(), format!("more than {limit} {what}"), fix)
    }

    /// Parses an expression or a type one level further in.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth.expressions += 1;
        self.within_limit(self.depth.expressions - 1, limits::EXPRESSION_NESTING, "levels of nesting")?;
        let parsed = parse(self)?;
        self.depth.expressions -= 1;
        Ok(parsed)
    }
}
