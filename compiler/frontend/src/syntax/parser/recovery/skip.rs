//! Skips the rest of a broken statement, block header, parameter, field or declaration.
//!
//! Each function starts with the parser at the token that caused the error. `first_token` is where
//! the broken construct began.

use crate::source::Span;
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::parser::{Kind, Parsed, Parser, Reported};

impl Parser<'_> {
    /// Parses what comes between a keyword and its block, and then the `{`, whose span it gives. `parse`
    /// must stop at that `{`. If `parse` fails, the result is `None`, and the block is still found.
    pub fn block_header<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(Option<T>, Span)> {
        let (first_token, depth) = (self.next, self.depth);
        match parse(self) {
            Ok(head) => Ok((Some(head), self.advance())),
            Err(Reported) => {
                self.depth = depth;
                Ok((None, self.skip_to_block(first_token)?))
            }
        }
    }

    /// Moves past the `{` that follows a broken block header, and gives its span. The parser may have to go
    /// back, since in `if n > { … }` it took the block for a map.
    pub fn skip_to_block(&mut self, first_token: usize) -> Parsed<Span> {
        if !self.count_recovery() {
            return Err(Reported);
        }
        let indent = self.tokens[first_token - 1].indent;
        if let Some(open) = self.find_block(first_token.max(self.recovery.after_last_block), indent) {
            self.next = open;
            return Ok(self.advance());
        }
        if !self.assume_open_brace() {
            return Err(Reported);
        }
        if let Some(line) = (self.next..self.tokens.len()).find(|&index| self.tokens[index].starts_line)
            && self.tokens[line].indent > indent
        {
            self.next = line;
        }
        Ok(self.previous())
    }

    fn find_block(&self, from: usize, indent: u16) -> Option<usize> {
        let (mut parentheses, mut braces, mut is_in_lambda_head) = (0, 0, false);
        for (index, token) in self.tokens.iter().enumerate().skip(from) {
            let is_new_line = token.starts_line && token.indent <= indent;
            match token.kind {
                _ if self.starts_declaration(index) => return None,
                Kind::OpenBrace if braces == 0 && !is_in_lambda_head && !self.starts_map(index) => {
                    return Some(index);
                }
                Kind::OpenBrace => (braces, is_in_lambda_head) = (braces + 1, false),
                Kind::CloseBrace if braces == 0 => return None,
                Kind::CloseBrace => braces -= 1,
                _ if braces > 0 => {}
                Kind::OpenParen => parentheses += 1,
                Kind::CloseParen => parentheses -= 1,
                // After `:` or `->`, it starts a type.
                Kind::Fn => {
                    is_in_lambda_head = !matches!(self.tokens[index - 1].kind, Kind::Colon | Kind::Arrow)
                }
                Kind::Let | Kind::Return | Kind::If | Kind::While | Kind::Check
                    if parentheses <= 0 || token.starts_line =>
                {
                    return None;
                }
                Kind::For if self.spelling(self.token_at(index + 1).span) != "any" && parentheses <= 0 => {
                    return None;
                }
                kind if is_new_line && kind.starts_statement() => return None,
                _ => {}
            }
        }
        None
    }

    fn starts_map(&self, open: usize) -> bool {
        matches!(
            [self.token_at(open + 1).kind, self.token_at(open + 2).kind],
            [_, Kind::Colon] | [Kind::CloseBrace, Kind::OpenBrace | Kind::CloseParen | Kind::Comma]
        )
    }

    /// Whether the next token, on this line, is about to be reported because it cannot start a statement.
    /// In `let n = a ? 1 : 2` it is the `?`, and `a` is not what `n` was meant to be.
    pub fn is_at_trailing_junk(&self) -> bool {
        let next = self.token(0);
        !next.starts_line
            && !next.kind.starts_statement()
            && !matches!(next.kind, Kind::CloseBrace | Kind::Record | Kind::Import | Kind::Else)
    }

    /// Turns the statement that was cut short into an error node. So too those before it that may be
    /// part of the same mistake, as `print` is in `print name)`.
    pub fn discard_before_junk(&self, statements: &mut [Statement]) {
        let mut following: Option<Span> = None;
        for statement in statements.iter_mut().rev() {
            let runs_into = |following: Span| {
                let ends_in_name = self.spelling(statement.span).ends_with(char::is_alphabetic);
                ends_in_name && !self.spelling(statement.span.gap_to(following)).contains('\n')
            };
            if !following.is_none_or(runs_into) {
                break;
            }
            statement.kind = match &statement.kind {
                StatementKind::Let { pattern, .. } => StatementKind::Error(pattern.names()),
                StatementKind::Assign { .. }
                | StatementKind::Update { .. }
                | StatementKind::Return(_)
                | StatementKind::Fail(_)
                | StatementKind::Expr(_) => StatementKind::Error(Vec::new()),
                _ => break,
            };
            following = Some(statement.span);
        }
    }

    /// Moves to the statement after the broken one that starts at `first_token`, or to its block's `}`.
    pub fn skip_statement(&mut self, first_token: usize) {
        if !self.count_recovery() {
            return;
        }
        let error = self.next;
        // Commas are optional, so a call that lacks its `)` takes the next statements as arguments.
        let consumed_later_statements = matches!(self.kind(), Kind::CloseBrace | Kind::End)
            || self.token(0).starts_line && self.kind().starts_statement();
        let earliest = if consumed_later_statements { self.recovery.after_last_block } else { error };
        let mut open = OpenBrackets::default();
        let mut index = first_token;
        while self.tokens[index].kind != Kind::End {
            let may_stop = index > first_token && index >= earliest;
            if may_stop && self.resumes_at(index, first_token, error, &open) {
                break;
            }
            let kind = self.tokens[index].kind;
            if kind == Kind::CloseBrace && open.braces == 0 {
                self.recovery.unclosed_braces += 1;
            }
            open.update(kind);
            index += 1;
        }
        for _ in 0..open.braces {
            self.recovery.count_as_closed();
        }
        self.skip_to(index, first_token);
        if self.starts_declaration(first_token) {
            self.note_unparsed_names(first_token + 1);
        }
    }

    /// Whether a broken statement has ended before the token at `index`. `open` holds its unclosed brackets.
    fn resumes_at(&self, index: usize, first_token: usize, error: usize, open: &OpenBrackets) -> bool {
        let (token, previous) = (self.tokens[index], self.tokens[index - 1].kind);
        let indent = self.tokens[first_token].indent;
        let is_in_braces = open.braces > 0;
        if index < error {
            return token.starts_line
                && token.indent <= indent
                && !is_in_braces
                && previous.ends_operand()
                && token.kind.starts_statement();
        }
        if token.kind == Kind::CloseBrace {
            let closes_parenthesis =
                !open.stack.is_empty() && !token.starts_line && self.recovery.unclosed_braces < 0;
            let is_outdented = token.starts_line
                && token.indent < indent
                && (!is_in_braces || self.recovery.unclosed_braces > 0);
            return is_outdented || !is_in_braces && !closes_parenthesis;
        }
        if self.starts_declaration(index) && !is_in_braces {
            return true;
        }
        if token.starts_line && (token.kind.starts_statement() || self.starts_declaration(index)) {
            let continues = !open.stack.is_empty() || !(previous.ends_operand() || previous == Kind::Colon);
            let is_block = token.kind == Kind::OpenBrace;
            let is_in_closed_braces = is_in_braces && self.recovery.unclosed_braces <= 0;
            if !is_block && !is_in_closed_braces && (token.indent <= indent || !continues) {
                return true;
            }
        }
        // On one line, only what clearly starts a statement does.
        let follows_value =
            index > error && open.stack.is_empty() && (previous.is_closing() || previous.is_literal());
        match [token.kind, self.token_at(index + 1).kind] {
            [Kind::Let, Kind::Name] => !is_in_braces && previous != Kind::OpenParen,
            [Kind::If | Kind::While | Kind::For | Kind::Check | Kind::Return | Kind::Fail | Kind::Try, _]
            | [Kind::Name, Kind::OpenParen | Kind::Assign] => follows_value,
            _ => false,
        }
    }

    /// Moves past a broken parameter or field. Gives `false` if the list seems to have ended without `close`.
    pub fn skip_typed_name(&mut self, first_token: usize, close: Kind) -> bool {
        if !self.count_recovery() {
            return false;
        }
        let error = self.next;
        let (mut brackets, mut angles) = (0, 0);
        for index in first_token.. {
            let (token, next) = (self.tokens[index], self.token_at(index + 1).kind);
            let is_outermost = index >= error && brackets <= 0;
            let starts_item = token.kind == Kind::Name && (next == Kind::Colon || token.starts_line);
            let ends_item = token.kind == close
                || token.kind == Kind::Comma && angles <= 0
                || starts_item && index > first_token;
            let starts_clause = matches!(token.kind, Kind::Uses | Kind::Or | Kind::Requires | Kind::Ensures)
                || token.kind == Kind::Arrow && index == first_token;
            let follows_params = matches!(token.kind, Kind::OpenBrace | Kind::CloseBrace)
                || starts_clause && next != Kind::Colon;
            let ends_list = token.kind == Kind::End
                || self.starts_declaration(index)
                || token.kind == Kind::Let && next == Kind::Name
                || close == Kind::CloseParen && follows_params;
            if ends_list || is_outermost && ends_item {
                self.next = index;
                return !ends_list;
            }
            match self.spelling(token.span) {
                "(" | "[" | "{" => brackets += 1,
                ")" | "]" | "}" => brackets -= 1,
                "<" => angles += 1,
                ">" => angles -= 1,
                ">>" => angles -= 2,
                _ => {}
            }
        }
        false
    }

    /// Moves to the declaration after the broken one that starts at `first_token`.
    pub fn skip_declaration(&mut self, first_token: usize) {
        if !self.count_recovery() {
            return;
        }
        let first = self.tokens[first_token];
        let is_declaration = self.starts_declaration(first_token)
            || self.starts_foreign_declaration(first_token)
            || matches!(first.kind, Kind::Let | Kind::Import);
        let mut braces = 0;
        let mut index = first_token;
        while self.tokens[index].kind != Kind::End {
            let token = self.tokens[index];
            let is_at_margin = token.starts_line && token.indent <= self.recovery.declaration_indent;
            if index > first_token && index >= self.next {
                // Among statements that are outside any function, a `let` is one of them.
                let follows_declaration = is_declaration || self.tokens[index - 1].kind == Kind::CloseBrace;
                let resumes = self.starts_declaration(index) && (braces <= 0 || is_at_margin)
                    || token.kind == Kind::Let && is_at_margin && follows_declaration
                    || self.starts_foreign_declaration(index) && is_at_margin;
                if resumes {
                    break;
                }
            }
            match token.kind {
                Kind::OpenBrace => braces += 1,
                Kind::CloseBrace => braces -= 1,
                Kind::Let | Kind::Fn if braces <= 0 => self.note_unparsed_names(index + 1),
                _ => {}
            }
            index += 1;
        }
        self.recovery.unclosed_braces -= braces;
        self.skip_to(index, first_token);
    }

    /// Goes on at `index`, after skipping from `first_token`.
    fn skip_to(&mut self, index: usize, first_token: usize) {
        for token in &self.tokens[first_token..index] {
            self.recovery.may_have_skipped_brace |= token.kind == Kind::OpenBrace;
            // Text that is never closed swallows the rest of its line, or with backticks of the file.
            if token.kind == Kind::Error {
                let swallowed = self.spelling(token.span);
                self.recovery.may_have_skipped_brace |= swallowed.contains('}');
                self.file.unparsed.any_name |= swallowed.contains('\n');
            }
        }
        self.recovery.may_have_skipped_brace |= self.tokens[index].kind == Kind::End;
        self.next = index;
    }
}

/// The brackets that a broken statement has opened and not closed.
#[derive(Default)]
struct OpenBrackets {
    stack: Vec<Kind>,
    /// How many of them are `{`.
    braces: usize,
}

impl OpenBrackets {
    /// A `}` closes every bracket since the last `{`, and no other token closes a `{`.
    fn update(&mut self, kind: Kind) {
        if kind.is_opening() {
            self.stack.push(kind);
            self.braces += usize::from(kind == Kind::OpenBrace);
        } else if kind == Kind::CloseBrace && self.braces > 0 {
            while self.stack.pop() != Some(Kind::OpenBrace) {}
            self.braces -= 1;
        } else if kind.is_closing() {
            self.stack.pop_if(|last| *last != Kind::OpenBrace);
        }
    }
}
