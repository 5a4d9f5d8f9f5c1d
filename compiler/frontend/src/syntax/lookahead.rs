//! Tells constructs apart by the tokens that follow their start. The parser and the formatter must agree on these.

use super::lexer::{Kind, Token};

/// No decision looks further, which keeps parsing linear.
const MAX_TOKENS: usize = 2_000;

/// The kinds of the tokens that are outside any bracket opened here, up to the one that closes an outer bracket.
fn outermost(tokens: &[Token]) -> impl Iterator<Item = (usize, Kind)> {
    let mut depth = 0;
    let kinds = tokens.iter().take(MAX_TOKENS).map(|token| token.kind).enumerate();
    let kinds = kinds.map_while(move |(index, kind)| {
        let is_outermost = depth == 0;
        depth += i32::from(kind.is_opening()) - i32::from(kind.is_closing());
        (depth >= 0).then_some((index, kind, is_outermost))
    });
    kinds
        .filter(|&(_, kind, is_outermost)| is_outermost && kind != Kind::Comment)
        .map(|(index, kind, _)| (index, kind))
}

fn is_only_in_statements(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, Let | For | While | Return | Fail | Check | Assign | PlusAssign | MinusAssign | End)
}

/// After `=>` or `else`, whether these tokens start a block, and not a map or a set.
pub fn starts_block(tokens: &[Token]) -> bool {
    let [Token { kind: Kind::OpenBrace, .. }, inside @ ..] = tokens else { return false };
    let mut kinds = outermost(inside).map(|(_, kind)| kind).take_while(|&kind| !is_only_in_statements(kind));
    inside.first().is_some_and(|first| first.kind != Kind::CloseBrace)
        && !kinds.any(|kind| matches!(kind, Kind::Colon | Kind::Comma))
}

/// Whether the tokens after the word `match` are a subject and arms. If not, that word is a name.
pub fn follows_match(tokens: &[Token]) -> bool {
    let subject = outermost(tokens)
        .take_while(|&(_, kind)| !is_only_in_statements(kind) && !matches!(kind, Kind::If | Kind::FatArrow));
    let Some((open, _)) = subject.skip(1).find(|&(_, kind)| kind == Kind::OpenBrace) else { return false };
    let first_arm = outermost(&tokens[open + 1..]).take_while(|&(_, kind)| !is_only_in_statements(kind));
    tokens[0].kind.starts_expression() && first_arm.into_iter().any(|(_, kind)| kind == Kind::FatArrow)
}

/// Whether these tokens start the parameters of an arrow, such as `(a, [b, c]) =>`.
pub fn starts_arrow(tokens: &[Token]) -> bool {
    let mut depth = 0;
    for pair in tokens.windows(2).take(MAX_TOKENS) {
        match pair[0].kind {
            Kind::OpenParen | Kind::OpenBracket => depth += 1,
            Kind::CloseParen | Kind::CloseBracket => depth -= 1,
            Kind::Name | Kind::Comma | Kind::Dot => {}
            _ => return false,
        }
        if depth <= 0 {
            return pair[1].kind == Kind::FatArrow;
        }
    }
    false
}

/// Whether a `-` has a space before it and none after, so that it is a sign and subtracts nothing.
pub fn is_sign(before: Token, minus: Token, after: Token) -> bool {
    minus.kind == Kind::Minus && before.span.end < minus.span.start && minus.span.end == after.span.start
}
