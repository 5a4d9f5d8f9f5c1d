//! Works out where a missing `}` belongs, and reports it once.

use sabline_abi::Code;

use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::syntax::parser::{Kind, Parser};

impl Parser<'_> {
    pub fn lacks_closing_braces(&self) -> bool {
        self.recovery.unclosed_braces > 0 || self.recovery.closes_all_blocks == Some(self.next)
    }

    /// Supposes that a `{` was left out here, if the file has a `}` to spare for it.
    pub fn assume_open_brace(&mut self) -> bool {
        let has_spare = self.recovery.unclosed_braces < 0;
        self.recovery.unclosed_braces += isize::from(has_spare);
        has_spare
    }

    /// Whether the next token shows that the block being parsed should have ended.
    pub fn is_at_missing_brace(&self) -> bool {
        self.kind() == Kind::End
            || self.follows_function() && self.starts_declaration(self.next) && self.is_at_next_declaration()
            || self.lacks_closing_braces()
                && (self.is_at_next_declaration()
                    || self.is_else_of_unclosed_block()
                    || self.kinds() == [Kind::Fail, Kind::Name, Kind::OpenBrace])
    }

    /// Whether this `else` belongs to an `if` whose `}` is missing, and does not start a fallback.
    pub fn is_else_of_unclosed_block(&self) -> bool {
        self.recovery.unclosed_braces > 0
            && match self.kinds::<4>() {
                [Kind::Else, Kind::If, ..] => true,
                [Kind::Else, Kind::OpenBrace, first, second] => {
                    first != Kind::CloseBrace && second != Kind::Colon
                }
                _ => false,
            }
    }

    /// Whether the last token is a `}` that is laid out as the end of a function.
    fn follows_function(&self) -> bool {
        let previous = self.tokens[self.next - 1];
        previous.kind == Kind::CloseBrace
            && previous.starts_line
            && previous.indent == self.recovery.declaration_indent
    }

    fn is_at_next_declaration(&self) -> bool {
        let next = self.token(0);
        let is_indented = next.starts_line && next.indent > self.recovery.declaration_indent;
        let is_constant = next.kind == Kind::Let && next.starts_line && self.follows_function();
        !is_indented && (is_constant || self.starts_declaration(self.next))
    }

    /// Consumes a block's `}`, or reports that it is missing and gives `false`. The block's `{` is at
    /// `open`, and its contents start at `first_token`.
    pub fn close_block(&mut self, open: Span, first_token: usize) -> bool {
        let next = self.token(0);
        let is_closed = self.eat(Kind::CloseBrace);
        self.recovery.after_last_block = self.next;
        if is_closed {
            if next.starts_line && next.indent < self.tokens[first_token - 1].indent {
                self.recovery.likely_unclosed.get_or_insert(open);
            }
            return true;
        }
        let was_reported =
            [self.recovery.closes_all_blocks, self.recovery.last_unexpected].contains(&Some(self.next));
        if next.kind == Kind::End || self.is_at_next_declaration() {
            self.recovery.closes_all_blocks = Some(self.next);
        }
        if self.starts_declaration(self.next) && !was_reported {
            // If the braces seemed to balance, a `{` is missing too.
            self.recovery.unclosed_braces -= 1;
        } else {
            self.recovery.count_as_closed();
        }
        if !was_reported && !self.recovery.may_have_skipped_brace {
            let unclosed = self.recovery.likely_unclosed.take().unwrap_or(open);
            self.report_missing_brace(unclosed);
        }
        false
    }

    fn report_missing_brace(&mut self, unclosed: Span) {
        let diagnostic = if self.starts_declaration(self.next) {
            Some(self.report_nested_declaration())
        } else if self.kind() == Kind::End {
            let fix = "add the `}` that is missing";
            self.report_unexpected(Code::ExpectedExpression, "`}`", fix)
        } else {
            self.report_unexpected(Code::ExpectedToken, "`}`", "write `}` here")
        };
        if let Some(diagnostic) = diagnostic {
            diagnostic.label(unclosed, "this `{` is not closed");
        }
    }

    pub fn report_nested_declaration(&mut self) -> &mut Diagnostic {
        let fix = "move it to the top level, or add the `}` that is missing before it";
        self.report(Code::ExpectedExpression, self.span(), "a declaration inside a function", fix)
    }

    /// Whether an extra `}` may have ended the function just parsed before its last statement.
    pub fn may_have_closed_early(&self) -> bool {
        let is_at_declaration =
            matches!(self.kind(), Kind::End | Kind::Fn | Kind::Record | Kind::Import | Kind::At | Kind::Let);
        self.recovery.unclosed_braces < 0 && (!is_at_declaration || self.is_inside_last_function())
    }

    /// Whether the next token is indented like a statement of a function that an extra `}` has ended.
    pub fn is_inside_last_function(&self) -> bool {
        self.recovery.unclosed_braces < 0
            && self.token(0).starts_line
            && self.token(0).indent > self.recovery.declaration_indent
    }
}
