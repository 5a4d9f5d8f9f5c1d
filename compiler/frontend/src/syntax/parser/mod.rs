//! A recursive-descent parser.
//!
//! A syntax error unwinds to the nearest statement, field, parameter or declaration. That becomes an
//! error node, and `recovery` finds the token at which parsing goes on.

mod expression;
mod fstring;
mod item;
mod pattern;
mod postfix;
mod recovery;
mod statement;
mod types;

use foldhash::HashMap;
use sabline_abi::Code;

use self::recovery::Recovery;
use super::ast::{File, Name};
use super::lexer::{Kind, Token, lex};
use super::lookahead;
use crate::diagnostic::{Diagnostic, Diagnostics, Suggestion};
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
    let mut tokens = lex(id, &source.text, source.origin, diagnostics);
    let short_comments = short_comments(&tokens, &source.text);
    tokens.retain(|token| token.kind != Kind::Comment);
    let mut parser = Parser {
        text: &source.text,
        origin: source.origin,
        arities: HashMap::default(),
        returns_value: false,
        recovery: Recovery::new(&tokens),
        tokens,
        next: 0,
        symbols,
        diagnostics,
        file: File { id, short_comments, ..File::default() },
        depth: Depth::default(),
        for_operand_depth: None,
    };
    parser.note_arities();
    match grammar {
        Grammar::Declarations => parser.declarations(),
        Grammar::Statements => parser.one_liner(),
    }
    parser.file
}

/// See [`File::short_comments`].
fn short_comments(tokens: &[Token], text: &str) -> Vec<(Span, Span)> {
    let short = |pair: &[Token]| {
        let (operand, comment) = (pair[0], pair[1]);
        let is_candidate =
            comment.kind == Kind::Comment && !comment.starts_line && operand.kind.ends_operand();
        let word = is_candidate
            .then(|| text[comment.span.start as usize..comment.span.end as usize].strip_prefix("//"))??
            .trim();
        let is_word = !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
        is_word.then_some((operand.span.at_end(), comment.span))
    };
    tokens.windows(2).filter_map(short).collect()
}

/// A syntax error that has been reported.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    text: &'a str,
    origin: Origin,
    /// How many type parameters each record of this file has, since commas also separate parameters and fields.
    arities: HashMap<&'a str, usize>,
    /// Whether `return` takes a value here.
    returns_value: bool,
    tokens: Vec<Token>,
    next: usize,
    symbols: &'a mut Symbols,
    diagnostics: &'a mut Diagnostics,
    file: File,
    depth: Depth,
    /// The nesting of the expression after a `for`'s `in`, while that is being parsed.
    for_operand_depth: Option<u32>,
    recovery: Recovery,
}

#[derive(Clone, Copy, Default)]
struct Depth {
    expressions: u32,
    blocks: u32,
    /// At least the height of the tallest tree in the operator chain being parsed.
    height: u32,
}

impl<'a> Parser<'a> {
    fn token(&self, ahead: usize) -> Token {
        self.token_at(self.next + ahead)
    }

    fn token_at(&self, index: usize) -> Token {
        self.tokens[index.min(self.tokens.len() - 1)]
    }

    /// The kinds of the next few tokens.
    fn kinds<const N: usize>(&self) -> [Kind; N] {
        std::array::from_fn(|ahead| self.token(ahead).kind)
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

    /// The tokens that are still to be parsed.
    fn rest(&self) -> &[Token] {
        &self.tokens[self.next..]
    }

    /// Whether the next token is a `-` that is spaced as a sign, although it follows an operand.
    fn is_at_sign(&self) -> bool {
        let previous = self.tokens[self.next.saturating_sub(1)];
        previous.kind.ends_operand() && lookahead::is_sign(previous, self.token(0), self.token(1))
    }

    fn report_sign(&mut self) -> &mut Diagnostic {
        let message = "this `-` could subtract, or be the sign of a new value";
        self.report(
            Code::Ambiguous,
            self.span(),
            message,
            "to subtract, write `a - b`; for a new item, write `a, -b`",
        )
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
        if self.eat(kind) { Ok(()) } else { self.expected(&format!("`{spelling}`"), None) }
    }

    fn expect_word(&mut self, word: &str, fix: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`"), Some(fix)) }
    }

    fn name(&mut self, role: &str) -> Parsed<Name> {
        if self.kind() != Kind::Name {
            let word = self.spelling(self.span());
            let is_reserved = word.starts_with(|c: char| c.is_ascii_lowercase());
            let fix = match self.is_at_declaration_line() {
                true => Some("close the bracket that is still open before this declaration".to_owned()),
                false => is_reserved.then(|| format!("`{word}` is a reserved word: choose another name")),
            };
            return self.expected(role, fix.as_deref());
        }
        let span = self.advance();
        Ok(self.name_at(span))
    }

    /// A field's name, which may be a keyword.
    fn word(&mut self, role: &str) -> Parsed<Name> {
        if !self.kind().is_word() || self.is_at_declaration_line() {
            return self.name(role);
        }
        let span = self.advance();
        Ok(self.name_at(span))
    }

    fn name_at(&mut self, span: Span) -> Name {
        Name { symbol: self.symbols.intern(self.spelling(span)), span }
    }

    /// Items up to a closing bracket, with optional commas between and after them.
    fn list_until<T>(&mut self, close: Kind, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.rest_of_list(Vec::new(), self.next - 1, close, item)
    }

    /// The same, once the first item after the bracket at `open` has been parsed.
    fn after_first<T>(
        &mut self,
        first: T,
        open: usize,
        close: Kind,
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.eat(Kind::Comma);
        self.rest_of_list(vec![first], open, close, item)
    }

    fn rest_of_list<T>(
        &mut self,
        mut items: Vec<T>,
        open: usize,
        close: Kind,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        while !self.eat_closing(close, open) {
            if self.is_at_sign() {
                self.report_sign();
            } else if self.kind() == Kind::OpenParen && self.tokens[self.next - 1].kind == Kind::Name {
                let message = "this `(` could call what is before it, or start a new value";
                self.report(
                    Code::Ambiguous,
                    self.span(),
                    message,
                    "to call, remove the space; for a new item, add a comma",
                );
            }
            items.push(item(self)?);
            self.eat(Kind::Comma);
        }
        Ok(items)
    }

    fn expected<T>(&mut self, expected: &str, fix: Option<&str>) -> Parsed<T> {
        let fix = fix.map_or_else(|| format!("write {expected} here"), str::to_owned);
        self.unexpected(Code::ExpectedToken, expected, fix)
    }

    fn unexpected<T>(&mut self, code: Code, expected: &str, fix: impl Into<Suggestion>) -> Parsed<T> {
        self.report_unexpected(code, expected, fix);
        Err(Reported)
    }

    /// Reports the next token, unless the lexer or an earlier attempt to parse it already has.
    fn report_unexpected(
        &mut self,
        code: Code,
        expected: &str,
        fix: impl Into<Suggestion>,
    ) -> Option<&mut Diagnostic> {
        if self.recovery.last_unexpected.replace(self.next) == Some(self.next) {
            return None;
        }
        let found = match self.kind() {
            Kind::Error => return None,
            Kind::Minus if self.is_at_sign() => return Some(self.report_sign()),
            Kind::End => "the end of the file".to_owned(),
            Kind::Text | Kind::RawText | Kind::FormatText => "a text".to_owned(),
            _ => format!("`{}`", self.spelling(self.span())),
        };
        Some(self.report(code, self.span(), format!("expected {expected}, found {found}"), fix))
    }

    /// Reports an error after which parsing can go on as if it were fixed.
    fn report(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        fix: impl Into<Suggestion>,
    ) -> &mut Diagnostic {
        self.diagnostics.error(code, span, message).fix(fix)
    }

    /// Reports an error and gives up on the construct being parsed.
    fn reject<T>(
        &mut self,
        code: Code,
        span: Span,
        message: impl Into<String>,
        fix: impl Into<Suggestion>,
    ) -> Parsed<T> {
        self.report(code, span, message, fix);
        Err(Reported)
    }

    fn within_limit(&mut self, count: u32, limit: u32, what: &str) -> Parsed<()> {
        if count <= limit {
            return Ok(());
        }
        let fix = "split it with variables or functions";
        self.reject(Code::TooLarge, self.span(), format!("more than {limit} {what}"), fix)
    }

    /// Parses a function's body.
    fn returning<T>(&mut self, returns_value: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.returns_value, returns_value);
        let parsed = parse(self);
        self.returns_value = outer;
        parsed
    }

    /// Parses an expression or a type one level further in.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.within_limit(self.depth.expressions, limits::EXPRESSION_NESTING, "levels of nesting")?;
        self.depth.expressions += 1;
        let parsed = parse(self);
        self.depth.expressions -= 1;
        parsed
    }
}
