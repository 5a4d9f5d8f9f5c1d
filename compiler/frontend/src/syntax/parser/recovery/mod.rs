//! Finds where to go on parsing after a syntax error.
//!
//! The guesses here use brackets, keywords and indentation. They run only in a file that is certain
//! to have an error, so layout never changes what a valid program means. Each recovery takes time
//! linear in the file, and after [`limits::DIAGNOSTICS`] of them the rest of the file is skipped.

mod braces;
mod brackets;
mod names;
mod skip;

use super::{Kind, Parser, Token};
use crate::limits;
use crate::source::Span;
use crate::syntax::foreign;

#[derive(Default)]
pub(super) struct Recovery {
    count: usize,
    /// The last token that was reported as unexpected.
    pub last_unexpected: Option<usize>,
    /// How many more `{` than `}` the file has, less those that a recovery has accounted for.
    unclosed_braces: isize,
    /// The tokens that are a `(` or a `[` which nothing closes, in order.
    unclosed_brackets: Vec<usize>,
    /// The token after the last block that was parsed. Going back before it could take exponential time.
    after_last_block: usize,
    /// The declaration that ends every block still open.
    closes_all_blocks: Option<usize>,
    /// The indentation of the last declaration that started with one of our keywords.
    declaration_indent: u16,
    /// In this declaration, the first `{` whose `}` is indented less than it is.
    likely_unclosed: Option<Span>,
    /// Whether skipped text in this declaration may hold the `}` that will seem to be missing.
    may_have_skipped_brace: bool,
}

impl Recovery {
    pub fn new(tokens: &[Token]) -> Recovery {
        let balance = |token: &Token| match token.kind {
            Kind::OpenBrace => 1,
            Kind::CloseBrace => -1,
            _ => 0,
        };
        Recovery {
            unclosed_braces: tokens.iter().map(balance).sum(),
            unclosed_brackets: brackets::unclosed(tokens),
            ..Recovery::default()
        }
    }

    pub fn start_declaration(&mut self, first: Token) {
        if matches!(first.kind, Kind::Fn | Kind::Record | Kind::Import) {
            self.declaration_indent = first.indent;
        }
        self.likely_unclosed = None;
        self.may_have_skipped_brace = false;
    }

    /// Notes that a `{` will get no `}`.
    pub fn count_as_closed(&mut self) {
        if self.unclosed_braces > 0 {
            self.unclosed_braces -= 1;
        }
    }
}

impl Parser<'_> {
    /// Whether a declaration starts this line, so that its `fn` is not that of a function value or type.
    pub fn is_at_declaration_line(&self) -> bool {
        self.token(0).starts_line && self.starts_declaration(self.next)
    }

    fn starts_declaration(&self, index: usize) -> bool {
        matches!(
            [self.token_at(index).kind, self.token_at(index + 1).kind],
            [Kind::Fn | Kind::Record, Kind::Name] | [Kind::Import, Kind::Text]
        )
    }

    fn starts_foreign_declaration(&self, index: usize) -> bool {
        let token = self.token_at(index);
        token.kind == Kind::Import
            || token.kind == Kind::Name && foreign::starts_declaration(self.spelling(token.span))
    }

    /// Counts a recovery. After too many it skips the rest of the file, and gives `false`.
    fn count_recovery(&mut self) -> bool {
        self.recovery.count += 1;
        if self.recovery.count <= limits::DIAGNOSTICS {
            return true;
        }
        self.next = self.tokens.len() - 1;
        self.recovery.closes_all_blocks = Some(self.next);
        self.recovery.last_unexpected = Some(self.next);
        self.file.unparsed.any_name = true;
        false
    }
}
