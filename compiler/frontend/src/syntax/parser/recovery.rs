//! Finds where to go on parsing after a syntax error.
//!
//! The guesses here use brackets, keywords and indentation. They run only in a file that is certain
//! to have an error, so layout never changes what a valid program means. Each recovery takes time
//! linear in the file, and after [`limits::DIAGNOSTICS`] of them the rest of the file is skipped.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser, Reported, Token};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::Name;

#[derive(Default)]
pub(super) struct Recovery {
    count: usize,
    /// The last token that was reported as unexpected.
    pub last_unexpected: Option<usize>,
    /// How many more `{` than `}` the file has, less those that a recovery has accounted for.
    unclosed_braces: isize,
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
        Recovery { unclosed_braces: tokens.iter().map(balance).sum(), ..Recovery::default() }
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

/// Missing and extra braces.
impl Parser<'_> {
    pub(super) fn lacks_closing_braces(&self) -> bool {
        self.recovery.unclosed_braces > 0 || self.recovery.closes_all_blocks == Some(self.next)
    }

    /// Whether the next token shows that the block being parsed should have ended.
    pub(super) fn is_at_missing_brace(&self) -> bool {
        self.kind() == Kind::End
            || self.lacks_closing_braces()
                && (self.is_at_next_declaration()
                    || self.is_else_of_unclosed_block()
                    || self.kinds() == [Kind::Fail, Kind::Name, Kind::OpenBrace])
    }

    /// Whether this `else` belongs to an `if` whose `}` is missing, and does not start a fallback.
    pub(super) fn is_else_of_unclosed_block(&self) -> bool {
        self.recovery.unclosed_braces > 0
            && match self.kinds::<4>() {
                [Kind::Else, Kind::If, ..] => true,
                [Kind::Else, Kind::OpenBrace, first, second] => {
                    first != Kind::CloseBrace && second != Kind::Colon
                }
                _ => false,
            }
    }

    fn is_at_next_declaration(&self) -> bool {
        let next = self.token(0);
        let is_indented = next.starts_line && next.indent > self.recovery.declaration_indent;
        let previous = self.tokens[self.next - 1];
        let follows_function = previous.kind == Kind::CloseBrace
            && previous.starts_line
            && previous.indent == self.recovery.declaration_indent;
        let is_constant = next.kind == Kind::Let && next.starts_line && follows_function;
        !is_indented && (is_constant || self.starts_declaration(self.next))
    }

    /// Consumes a block's `}`, or reports that it is missing and gives `false`. The block's `{` is at
    /// `open`, and its contents start at `first_token`.
    pub(super) fn close_block(&mut self, open: Span, first_token: usize) -> bool {
        let next = self.token(0);
        let is_closed = self.eat(Kind::CloseBrace);
        self.recovery.after_last_block = self.next;
        if is_closed {
            if next.starts_line && next.indent < self.tokens[first_token - 1].indent {
                self.recovery.likely_unclosed.get_or_insert(open);
            }
            return true;
        }
        let was_reported = self.recovery.closes_all_blocks == Some(self.next);
        if next.kind == Kind::End || self.is_at_next_declaration() {
            self.recovery.closes_all_blocks = Some(self.next);
        }
        self.recovery.count_as_closed();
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
            let fix = "add the `}`, `)` or `]` that is missing";
            self.report_unexpected(Code::ExpectedExpression, "an expression", fix)
        } else {
            self.report_unexpected(Code::ExpectedToken, "`}`", "write `}` here")
        };
        if let Some(diagnostic) = diagnostic {
            diagnostic.label(unclosed, "this `{` is not closed");
        }
    }

    pub(super) fn report_nested_declaration(&mut self) -> &mut Diagnostic {
        let fix = "move it to the top level, or add the `}` that is missing before it";
        self.report(Code::ExpectedExpression, self.span(), "a declaration inside a function", fix)
    }

    /// Whether an extra `}` may have ended the function just parsed before its last statement.
    pub(super) fn may_have_closed_early(&self) -> bool {
        let is_at_declaration =
            matches!(self.kind(), Kind::End | Kind::Fn | Kind::Record | Kind::Import | Kind::At | Kind::Let);
        self.recovery.unclosed_braces < 0 && (!is_at_declaration || self.is_inside_last_function())
    }

    /// Whether the next token is indented like a statement of a function that an extra `}` has ended.
    pub(super) fn is_inside_last_function(&self) -> bool {
        self.recovery.unclosed_braces < 0
            && self.token(0).starts_line
            && self.token(0).indent > self.recovery.declaration_indent
    }
}

/// Skipping. In each of these, the parser stands at the token that caused the error.
impl Parser<'_> {
    /// Parses what comes between a keyword and its block, and then the `{`, whose span it gives. `parse`
    /// must stop at that `{`. If `parse` fails, the result is `None`, and the block is still found.
    pub(super) fn head<T>(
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

    /// Moves past the `{` that follows a broken head, and gives its span. The parser may have to go
    /// back, since in `if n > { … }` it took the block for a map.
    pub(super) fn skip_to_block(&mut self, first_token: usize) -> Parsed<Span> {
        if !self.may_recover() {
            return Err(Reported);
        }
        let indent = self.tokens[first_token - 1].indent;
        if let Some(open) = self.find_block(first_token.max(self.recovery.after_last_block), indent) {
            self.next = open;
            return Ok(self.advance());
        }
        if self.recovery.unclosed_braces >= 0 {
            return Err(Reported);
        }
        // The file has a `}` to spare, so the `{` was left out.
        self.recovery.unclosed_braces += 1;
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

    /// Moves to the statement after the broken one that starts at `first_token`, or to its block's `}`.
    pub(super) fn skip_statement(&mut self, first_token: usize) {
        if !self.may_recover() {
            return;
        }
        let error = self.next;
        // Commas are optional, so a call that lacks its `)` takes the next statements as arguments.
        let ran_on = matches!(self.kind(), Kind::CloseBrace | Kind::End)
            || self.token(0).starts_line && self.kind().starts_statement();
        let earliest = if ran_on { self.recovery.after_last_block } else { error };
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
            self.lose_leading_names(first_token + 1);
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
            let is_outdented = token.starts_line && token.indent < indent;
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
    pub(super) fn skip_typed_name(&mut self, first_token: usize, close: Kind) -> bool {
        if !self.may_recover() {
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
            let ends_list = token.kind == Kind::End
                || self.starts_declaration(index)
                || token.kind == Kind::Let && next == Kind::Name
                || close == Kind::CloseParen && matches!(token.kind, Kind::OpenBrace | Kind::CloseBrace);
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
    pub(super) fn skip_declaration(&mut self, first_token: usize) {
        if !self.may_recover() {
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
                Kind::Let | Kind::Fn if braces <= 0 => self.lose_leading_names(index + 1),
                _ => {}
            }
            index += 1;
        }
        self.recovery.unclosed_braces -= braces;
        self.skip_to(index, first_token);
    }

    /// Whether a declaration starts this line, so that its `fn` is not that of a function value or type.
    pub(super) fn is_at_declaration_line(&self) -> bool {
        self.token(0).starts_line && self.starts_declaration(self.next)
    }

    fn starts_declaration(&self, index: usize) -> bool {
        matches!(
            [self.token_at(index).kind, self.token_at(index + 1).kind],
            [Kind::Fn | Kind::Record, Kind::Name] | [Kind::Import, Kind::Text]
        )
    }

    fn starts_foreign_declaration(&self, index: usize) -> bool {
        const KEYWORDS: [&str; 12] = [
            "class", "const", "def", "enum", "from", "func", "function", "pub", "struct", "type", "use",
            "var",
        ];
        let token = self.token_at(index);
        token.kind == Kind::Import
            || token.kind == Kind::Name && KEYWORDS.contains(&self.spelling(token.span))
    }

    /// Goes on at `index`, after skipping from `first_token`.
    fn skip_to(&mut self, index: usize, first_token: usize) {
        for token in &self.tokens[first_token..index] {
            // Text that is never closed swallows the rest of its line, or with backticks of the file.
            if token.kind == Kind::Broken {
                let swallowed = self.spelling(token.span);
                self.recovery.may_have_skipped_brace |= swallowed.contains('}');
                self.file.lost.any_name |= swallowed.contains('\n');
            }
        }
        self.recovery.may_have_skipped_brace |= self.tokens[index].kind == Kind::End;
        self.next = index;
    }

    /// Counts a recovery. After too many it skips the rest of the file, and gives `false`.
    fn may_recover(&mut self) -> bool {
        self.recovery.count += 1;
        if self.recovery.count <= limits::DIAGNOSTICS {
            return true;
        }
        self.next = self.tokens.len() - 1;
        self.recovery.closes_all_blocks = Some(self.next);
        self.recovery.last_unexpected = Some(self.next);
        self.file.lost.any_name = true;
        false
    }
}

/// The names that skipped text would have declared.
impl Parser<'_> {
    /// The variables that the tokens from `first_token` up to the parser's position seem to declare.
    pub(super) fn variables_declared_since(&mut self, first_token: usize) -> Vec<Name> {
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
                (Kind::Name, _) if is_in_pattern => names.push(self.name_at(token.span)),
                (Kind::Comma | Kind::OpenParen | Kind::OpenBracket, _) => {}
                _ => is_in_pattern = false,
            }
        }
        names
    }

    /// The names in a skipped parameter or field, such as the two of `int count`, but not its type.
    pub(super) fn names_before_colon(&mut self, first_token: usize) -> Vec<Name> {
        let skipped =
            self.tokens[first_token..self.next].iter().take_while(|token| token.kind != Kind::Colon);
        let spans: Vec<_> =
            skipped.filter(|token| token.kind == Kind::Name).map(|token| token.span).collect();
        spans.into_iter().take(2).map(|span| self.name_at(span)).collect()
    }

    /// Notes as lost the names from `index` up to the first bracket, `=` or line break, as in
    /// `def area(…)` or `from os import path`. A call, as in `print(…)`, declares nothing.
    pub(super) fn lose_leading_names(&mut self, index: usize) {
        let is_call = self.token_at(index + 1).kind == Kind::OpenParen;
        if is_call && (index == 0 || self.tokens[index - 1].kind != Kind::Fn) {
            return;
        }
        for at in index..self.tokens.len() {
            let token = self.tokens[at];
            match token.kind {
                _ if token.starts_line && at > index => break,
                Kind::Name => _ = self.file.lost.names.insert(self.symbols.intern(self.spelling(token.span))),
                Kind::Comma | Kind::Dot | Kind::Import => {}
                _ => break,
            }
        }
    }
}
