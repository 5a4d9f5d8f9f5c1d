//! Works out where a missing `)` or `]` belongs.

use sabline_abi::Code;

use crate::diagnostic::Suggestion;
use crate::syntax::parser::{Kind, Parser, Token};

/// The positions of each `(` and `[` that is still open at the end of its block, in order.
pub(super) fn unclosed(tokens: &[Token]) -> Vec<usize> {
    let (mut open, mut unclosed) = (Vec::new(), Vec::new());
    let is_bracket = |index: &mut usize| tokens[*index].kind != Kind::OpenBrace;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => open.push(index),
            Kind::CloseParen | Kind::CloseBracket => {
                let other = if token.kind == Kind::CloseParen { Kind::OpenBracket } else { Kind::OpenParen };
                // In `f(xs[0)`, the `)` closes the `(`.
                if let [.., outer, inner] = open[..]
                    && tokens[inner].kind == other
                    && ![other, Kind::OpenBrace].contains(&tokens[outer].kind)
                {
                    unclosed.extend(open.pop());
                }
                open.pop_if(is_bracket);
            }
            Kind::CloseBrace | Kind::End => {
                unclosed.extend(std::iter::from_fn(|| open.pop_if(is_bracket)));
                open.pop();
            }
            _ => {}
        }
    }
    unclosed.sort_unstable();
    unclosed
}

impl Parser<'_> {
    /// Consumes the bracket that closes the token at `open`. If the file has none and a new statement starts here,
    /// it reports that, and goes on as if the bracket were there.
    pub fn eat_closing(&mut self, close: Kind, open: usize) -> bool {
        if self.eat(close) {
            return true;
        }
        let (opening, next) = (self.tokens[open], self.token(0));
        let is_past_it = next.starts_line && next.indent <= opening.indent || next.kind.is_closing();
        if !is_past_it || self.recovery.unclosed_brackets.binary_search(&open).is_err() {
            return false;
        }
        let closing = if close == Kind::CloseParen { ")" } else { "]" };
        let fix = Suggestion::new(format!("add the `{closing}`")).insert_after(self.previous(), closing);
        let message = format!("this `{}` is not closed", self.spelling(opening.span));
        self.report(Code::ExpectedToken, opening.span, message, fix);
        true
    }
}
