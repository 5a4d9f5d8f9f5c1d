//! The formatter. It keeps the author's line breaks and comments, and decides the
//! indentation and the spaces.

use super::lexer::{Kind, Token, lex};
use super::lookahead::{is_sign, starts_block};
use crate::diagnostic::Diagnostics;
use crate::source::{FileId, SourceFile};

const INDENT: &str = "    ";

/// Lays out a file that has no syntax errors.
pub fn format(id: FileId, source: &SourceFile) -> String {
    let text = source.text.as_str();
    let mut tokens = lex(id, text, source.origin, &mut Diagnostics::default());
    tokens.pop();
    let spelling = |token: &Token| &text[token.span.start as usize..token.span.end as usize];

    let mut out = String::with_capacity(text.len());
    let mut open: Vec<Bracket> = Vec::new();
    let mut indent = 0;
    let mut last: Option<Previous> = None;
    let mut last_code: Option<Kind> = None;
    for (index, token) in tokens.iter().enumerate() {
        let closed = if token.kind.is_closing() { open.pop() } else { None };
        let gap = last.map_or("", |last| &text[last.token.span.end as usize..token.span.start as usize]);
        if let Some(last) = last {
            let breaks = gap.matches('\n').count();
            if breaks > 0 {
                let keeps_blank = breaks > 1 && !last.token.kind.is_opening() && closed.is_none();
                out.push_str(if keeps_blank { "\n\n" } else { "\n" });
                indent = match closed {
                    Some(bracket) => bracket.indent,
                    None => {
                        open.last().map_or(0, |bracket| bracket.indent + 1)
                            + usize::from(continues(last_code, token.kind))
                    }
                };
                out.extend(std::iter::repeat_n(INDENT, indent));
            } else if needs_space(last, token.kind, closed, !gap.is_empty()) && !is_in_slice(last, &open) {
                out.push(' ');
            }
        }
        out.push_str(if token.kind == Kind::Comment { spelling(token).trim_end() } else { spelling(token) });

        let follows_operand = last.is_some_and(|last| {
            last.token.kind.ends_operand() && !matches!(spelling(&last.token), "in" | "to")
        });
        if token.kind.is_opening() {
            let is_block = token.kind == Kind::OpenBrace
                && (follows_operand
                    || last_code == Some(Kind::Fail)
                    || matches!(last_code, Some(Kind::Else | Kind::FatArrow))
                        && starts_block(&tokens[index..])
                    || last_code == Some(Kind::Else)
                        && index > 1
                        && tokens[index - 2].kind == Kind::CloseBrace);
            // A block lines up with its statement, however many lines the statement's head took.
            let statement = open.last().map_or(0, |bracket| bracket.indent + 1);
            open.push(Bracket {
                indent: if is_block { indent.min(statement) } else { indent },
                is_block,
                kind: token.kind,
            });
        }
        if let Some(bracket) = closed {
            indent = indent.min(bracket.indent);
        }
        let is_spaced_as_sign =
            last.zip(tokens.get(index + 1)).is_some_and(|(last, &next)| is_sign(last.token, *token, next));
        let is_prefix = matches!(token.kind, Kind::At | Kind::Tilde)
            || token.kind == Kind::Minus && (!follows_operand || is_spaced_as_sign);
        let opens_block = token.kind.is_opening() && open.last().is_some_and(|bracket| bracket.is_block);
        last = Some(Previous { token: *token, is_prefix, opens_block });
        if token.kind != Kind::Comment {
            last_code = Some(token.kind);
        }
    }
    if !out.is_empty() {
        out.push('\n');
    }
    out
}

#[derive(Clone, Copy)]
struct Bracket {
    indent: usize,
    is_block: bool,
    kind: Kind,
}

#[derive(Clone, Copy)]
struct Previous {
    token: Token,
    is_prefix: bool,
    opens_block: bool,
}

fn is_in_slice(last: Previous, open: &[Bracket]) -> bool {
    last.token.kind == Kind::Colon && open.last().is_some_and(|bracket| bracket.kind == Kind::OpenBracket)
}

fn needs_space(last: Previous, next: Kind, closed: Option<Bracket>, had_space: bool) -> bool {
    match (last.token.kind, next) {
        (_, Kind::Comment) => true,
        _ if last.is_prefix => false,
        (_, Kind::CloseBrace) => closed.is_some_and(|bracket| bracket.is_block),
        (Kind::OpenBrace, _) => last.opens_block,
        (Kind::Comma, Kind::Dot) => true,
        (Kind::OpenParen | Kind::OpenBracket | Kind::Dot, _) => false,
        (
            _,
            Kind::CloseParen | Kind::CloseBracket | Kind::Comma | Kind::Colon | Kind::Dot | Kind::Question,
        ) => false,
        (Kind::Fn, Kind::OpenParen) => false,
        // `xs[0]` indexes and `xs [0]` does not; `in (a)` is no call.
        (kind, Kind::OpenBracket | Kind::OpenParen) if kind.ends_operand() => had_space,
        _ => true,
    }
}

/// Whether a line carries on the one before it.
fn continues(last: Option<Kind>, first: Kind) -> bool {
    use Kind::*;
    let is_infix = |kind| {
        matches!(
            kind,
            And | Or
                | Plus
                | Minus
                | Star
                | Slash
                | Percent
                | Equal
                | NotEqual
                | Less
                | LessEqual
                | Greater
                | GreaterEqual
                | Arrow
                | FatArrow
                | Assign
        )
    };
    last.is_some_and(is_infix)
        || is_infix(first) && last.is_some_and(Kind::ends_operand)
        || matches!(first, Dot | Requires | Ensures | Invariant | Uses)
        || first == Else && last != Some(CloseBrace)
}
