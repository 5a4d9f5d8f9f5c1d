//! Source text to tokens.

use logos::Logos;
use sabline_abi::Code;

use crate::diagnostic::Diagnostics;
use crate::source::{FileId, Origin, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n]+")]
#[rustfmt::skip]
pub enum Kind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[regex(r"[0-9]+(_[0-9]+)*")] Int,
    #[regex(r"0x[0-9A-Fa-f]+(_[0-9A-Fa-f]+)*")] Hex,
    #[regex(r"[0-9]+(_[0-9]+)*(\.[0-9]+(_[0-9]+)*([eE][+-]?[0-9]+)?|[eE][+-]?[0-9]+)")] Float,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)] Text,
    #[regex(r"`[^`]*`")] RawText,
    #[regex(r"//[^\n]*", allow_greedy = true)] Comment,

    #[token("and")] And, #[token("check")] Check, #[token("else")] Else, #[token("ensures")] Ensures,
    #[token("fail")] Fail, #[token("false")] False, #[token("fn")] Fn, #[token("for")] For,
    #[token("if")] If, #[token("import")] Import, #[token("invariant")] Invariant, #[token("let")] Let,
    #[token("not")] Not, #[token("or")] Or, #[token("record")] Record, #[token("requires")] Requires,
    #[token("return")] Return, #[token("true")] True, #[token("try")] Try, #[token("uses")] Uses,
    #[token("while")] While,

    #[token("(")] OpenParen, #[token(")")] CloseParen, #[token("[")] OpenBracket,
    #[token("]")] CloseBracket, #[token("{")] OpenBrace, #[token("}")] CloseBrace,
    #[token(",")] Comma, #[token(":")] Colon, #[token(".")] Dot, #[token("->")] Arrow,
    #[token("=>")] FatArrow, #[token("=")] Assign, #[token("+=")] PlusAssign,
    #[token("-=")] MinusAssign, #[token("*=")] StarAssign,
    #[token("+")] Plus, #[token("-")] Minus, #[token("*")] Star, #[token("/")] Slash, #[token("%")] Percent,
    #[token("==")] Equal, #[token("!=")] NotEqual, #[token("<")] Less, #[token("<=")] LessEqual,
    #[token(">")] Greater, #[token(">=")] GreaterEqual,

    // The prelude's own.
    #[token("@")] At, #[token("&")] Ampersand, #[token("|")] Bar, #[token("^")] Caret,
    #[token("<<")] ShiftLeft, #[token(">>")] ShiftRight,

    // Other languages' spellings, reported and then read as ours.
    #[token("&&")] ForeignAnd, #[token("||")] ForeignOr, #[token("!")] ForeignNot,
    #[token("===")] ForeignEqual, #[token("!==")] ForeignNotEqual, #[token(";")] Semicolon,
    #[regex(r"#[^\n]*", allow_greedy = true)] HashComment,
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")] BlockComment,
    #[regex(r"'[^'\n]*'")] SingleQuoted,
    #[regex(r#""([^"\\\n]|\\[^\n])*"#)] UnclosedText,

    /// A prelude function's whole body, which is read only if a program needs it.
    UnreadBody,
    /// Already reported.
    Broken,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The tokens of a file, comments included, then [`Kind::End`].
pub fn lex(file: FileId, text: &str, origin: Origin, diagnostics: &mut Diagnostics) -> Vec<Token> {
    lex_from(Span { file, start: 0, end: text.len() as u32 }, text, origin, false, diagnostics)
}

/// `skips_bodies` relies on the prelude's layout: a body ends at the next `}` that starts a line.
pub fn lex_from(
    part: Span,
    text: &str,
    origin: Origin,
    skips_bodies: bool,
    diagnostics: &mut Diagnostics,
) -> Vec<Token> {
    let (file, text) = (part.file, &text[..part.end as usize]);
    let mut lexer = Kind::lexer(text);
    lexer.bump(part.start as usize);
    let mut tokens = Vec::with_capacity((part.end - part.start) as usize / 8);
    let mut is_in_function = false;
    while let Some(mut kind) = lexer.next() {
        is_in_function = skips_bodies && (is_in_function || kind == Ok(Kind::Fn)) && kind != Ok(Kind::Record);
        if is_in_function && kind == Ok(Kind::OpenBrace) && lexer.remainder().starts_with('\n') {
            lexer.bump(memchr::memmem::find(lexer.remainder().as_bytes(), b"\n}").map_or(0, |end| end + 2));
            kind = Ok(Kind::UnreadBody);
        }
        let range = lexer.span();
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        let mut kind = kind.unwrap_or(Kind::Broken);
        let spelling = &text[range];
        if span.start == 0 && spelling.starts_with("#!") {
            kind = Kind::Comment;
        } else if let Some((read_as, message, fix)) = stray(kind, spelling, origin) {
            if !diagnostics.is_full() {
                diagnostics.error(Code::BadCharacter, span, message).fix(fix);
            }
            kind = read_as;
        }
        tokens.push(Token { kind, span });
    }
    let end = text.trim_end().len() as u32;
    tokens.push(Token { kind: Kind::End, span: Span { file, start: end, end } });
    tokens
}

/// For what is not Sabline: the token to carry on with, the complaint and the fix.
fn stray(kind: Kind, spelling: &str, origin: Origin) -> Option<(Kind, String, String)> {
    let first = spelling.chars().next()?;
    let operator = |read_as, ours: &str| {
        (read_as, format!("`{spelling}` is not an operator"), format!("write `{ours}`"))
    };
    let other = |read_as, message: &str, fix: &str| (read_as, message.to_owned(), fix.to_owned());
    Some(match kind {
        Kind::ForeignAnd => operator(Kind::And, "and"),
        Kind::ForeignOr => operator(Kind::Or, "or"),
        Kind::ForeignNot => operator(Kind::Not, "not"),
        Kind::ForeignEqual => operator(Kind::Equal, "=="),
        Kind::ForeignNotEqual => operator(Kind::NotEqual, "!="),
        Kind::Semicolon => other(Kind::Comment, "statements do not end with `;`", "remove the `;`"),
        Kind::HashComment => other(Kind::Comment, "`#` does not start a comment", "write `//`"),
        Kind::BlockComment => {
            other(Kind::Comment, "there are no block comments", "start each line with `//`")
        }
        Kind::SingleQuoted => other(Kind::RawText, "text takes double quotes", "write \"…\" instead of '…'"),
        Kind::UnclosedText => other(
            Kind::Broken,
            "this text is not closed on its line",
            "add the closing `\"`; text of several lines goes between backticks",
        ),
        Kind::At
        | Kind::Ampersand
        | Kind::Bar
        | Kind::Caret
        | Kind::ShiftLeft
        | Kind::ShiftRight
        | Kind::Hex
            if origin != Origin::User =>
        {
            return None;
        }
        Kind::Hex => other(Kind::Broken, "numbers are written in decimal", "write its decimal value"),
        Kind::Ampersand | Kind::Bar | Kind::Caret | Kind::ShiftLeft | Kind::ShiftRight => (
            Kind::Broken,
            format!("`{spelling}` is not an operator"),
            "use `and`, `or`, `pow(a, b)`, or `*`, `/` and `%` by a power of two".to_owned(),
        ),
        Kind::Broken if first == '`' => {
            other(Kind::Broken, "this text is never closed", "add the closing backtick")
        }
        Kind::Broken | Kind::At => {
            let fix = match first {
                '?' => {
                    "pass a failure up with `try f(x)`, give a fallback with `f(x) else 0`, or choose with `if`"
                }
                '“' | '”' | '‘' | '’' | '\'' => "put text between straight double quotes",
                '$' => "build text with `+` or format(\"{}\", value)",
                _ => "remove it; outside text and comments a program is ASCII",
            };
            (Kind::Broken, format!("stray character `{}`", first.escape_debug()), fix.to_owned())
        }
        _ => return None,
    })
}
