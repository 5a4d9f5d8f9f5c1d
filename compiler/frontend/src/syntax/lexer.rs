//! Splits source text into tokens. It also recognises common spellings of other languages, such as `&&`,
//! to report them with a fix.

use std::ops::Range;

use logos::Logos;
use sabline_abi::Code;

use super::{fstring, literal};
use crate::diagnostic::{Diagnostics, Suggestion};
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
    #[regex(r#"f["`]"#, rest_of_fstring)] FormatText,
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
    #[token("-=")] MinusAssign, #[token("*=")] StarAssign, #[token("/=")] SlashAssign,
    #[token("%=")] PercentAssign, #[token("&=")] AmpersandAssign, #[token("|=")] BarAssign,
    #[token("^=")] CaretAssign, #[token("<<=")] ShiftLeftAssign, #[token(">>=")] ShiftRightAssign,
    #[token("+")] Plus, #[token("-")] Minus, #[token("*")] Star, #[token("/")] Slash, #[token("%")] Percent,
    #[token("==")] Equal, #[token("!=")] NotEqual, #[token("<")] Less, #[token("<=")] LessEqual,
    #[token(">")] Greater, #[token(">=")] GreaterEqual,
    #[token("&")] Ampersand, #[token("|")] Bar, #[token("^")] Caret, #[token("~")] Tilde,
    #[token("<<")] ShiftLeft, #[token(">>")] ShiftRight, #[token("?")] Question,

    // The library's own.
    #[token("@")] At,

    // Other languages' spellings, reported and then read as ours.
    #[token("&&")] ForeignAnd, #[token("||")] ForeignOr, #[token("!")] ForeignNot,
    #[token("===")] ForeignEqual, #[token("!==")] ForeignNotEqual, #[token(";")] Semicolon,
    #[regex(r"#[^\n]*", allow_greedy = true)] HashComment,
    #[regex(r"/\*([^*]|\*+[^*/])*\*+/")] BlockComment,
    #[regex(r"'([^'\\\n]|\\[^\n])*'")] SingleQuoted,
    #[regex(r#""([^"\\\n]|\\[^\n])*"#)] UnclosedText,

    /// The `!` of `name!(…)`, which the parser reports.
    MacroBang,
    /// Not a token of the language. The lexer has reported it.
    Error,
    End,
}

fn rest_of_fstring(lexer: &mut logos::Lexer<Kind>) -> bool {
    let (text, start) = (lexer.source(), lexer.span().start);
    let end = fstring::scan(text, start).map(|(_, end)| end);
    let line = || lexer.remainder().find('\n').unwrap_or(lexer.remainder().len());
    lexer.bump(end.map_or_else(line, |end| end - lexer.span().end));
    end.is_some()
}

impl Kind {
    /// A name or a keyword.
    pub fn is_word(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Name | And
                | Check
                | Else
                | Ensures
                | Fail
                | False
                | Fn
                | For
                | If
                | Import
                | Invariant
                | Let
                | Not
                | Or
                | Record
                | Requires
                | Return
                | True
                | Try
                | Uses
                | While
        )
    }

    pub fn starts_expression(self) -> bool {
        use Kind::*;
        matches!(self, Name | Try | Not | Minus | Tilde | Fn | If) || self.is_literal() || self.is_opening()
    }

    pub fn is_opening(self) -> bool {
        matches!(self, Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace)
    }

    pub fn is_closing(self) -> bool {
        matches!(self, Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace)
    }

    pub fn is_literal(self) -> bool {
        use Kind::*;
        matches!(self, Int | Hex | Float | Text | RawText | FormatText | True | False)
    }

    pub fn ends_operand(self) -> bool {
        matches!(self, Kind::Name | Kind::Question) || self.is_literal() || self.is_closing()
    }

    pub fn starts_statement(self) -> bool {
        use Kind::*;
        matches!(self, Name | Let | Return | Fail | If | While | For | Check | Try | Not | Minus | Tilde | Fn)
            || self.is_literal()
            || self.is_opening()
    }
}

/// Layout has no meaning in a valid program. The parser looks at it only to recover from an error.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
    pub starts_line: bool,
    /// The bytes of white space at the start of its line.
    pub indent: u16,
}

/// The tokens of a file, comments included, then [`Kind::End`].
pub fn lex(file: FileId, text: &str, origin: Origin, diagnostics: &mut Diagnostics) -> Vec<Token> {
    lex_part(file, text, 0..text.len(), origin, diagnostics)
}

/// The same for the whole text, or for a field of an f-string.
pub fn lex_part(
    file: FileId,
    text: &str,
    part: Range<usize>,
    origin: Origin,
    diagnostics: &mut Diagnostics,
) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(part.len() / 4);
    let (mut previous_end, mut indent) = (part.start, 0);
    for (kind, range) in Kind::lexer(&text[part.clone()]).spanned() {
        let range = part.start + range.start..part.start + range.end;
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        let mut kind = kind.unwrap_or(Kind::Error);
        if span.start == 0 && text.starts_with("#!") {
            kind = Kind::Comment;
        } else if kind == Kind::SingleQuoted && part.start > 0 && !text[range.clone()].contains('\\') {
            // As in `f"{row['name']}"`.
            kind = Kind::RawText;
        } else if kind == Kind::ForeignNot
            && tokens
                .last()
                .is_some_and(|last: &Token| last.kind == Kind::Name && last.span.end == span.start)
            && text[range.end..].starts_with(['(', '['])
        {
            kind = Kind::MacroBang;
        } else if let Some(mistake) = lex_error(kind, span, text, origin) {
            if !diagnostics.is_full() {
                diagnostics.error(Code::BadCharacter, span, mistake.message).fix(mistake.fix);
            }
            kind = mistake.read_as;
        }
        let gap = &text.as_bytes()[previous_end..range.start];
        let after_break = gap.iter().rev().position(|&byte| byte == b'\n');
        let starts_line = after_break.is_some() || tokens.is_empty();
        if starts_line {
            indent = after_break.unwrap_or(gap.len()).try_into().unwrap_or(u16::MAX);
        }
        tokens.push(Token { kind, span, starts_line, indent });
        previous_end = range.end;
    }
    let end = text[..part.end].trim_end().len() as u32;
    tokens.push(Token {
        kind: Kind::End,
        span: Span { file, start: end, end },
        starts_line: true,
        indent: 0,
    });
    tokens
}

/// A token that is not Sabline.
struct LexError {
    /// The token that the parser gets instead.
    read_as: Kind,
    message: String,
    fix: Suggestion,
}

fn lex_error(kind: Kind, span: Span, text: &str, origin: Origin) -> Option<LexError> {
    use Kind::*;
    if kind == At && origin != Origin::User {
        return None;
    }
    let spelling = || &text[span.start as usize..span.end as usize];
    let (before, after) = (|| &text[..span.start as usize], || &text[span.end as usize..]);
    let operator = |read_as, ours: &str| {
        // A word needs spaces where a symbol did not.
        let is_word = ours.starts_with(char::is_alphabetic);
        let left =
            if is_word && read_as != Not && !before().ends_with(char::is_whitespace) { " " } else { "" };
        let right = if is_word && !after().starts_with(char::is_whitespace) { " " } else { "" };
        let fix = Suggestion::new(format!("write `{ours}`")).replace(span, format!("{left}{ours}{right}"));
        (read_as, format!("`{}` is not an operator", spelling()), fix)
    };
    let (read_as, message, fix) = match kind {
        ForeignAnd => operator(And, "and"),
        ForeignOr => operator(Or, "or"),
        // `not` binds less tightly than a comparison.
        ForeignNot if before().trim_end().ends_with("==") || before().trim_end().ends_with("!=") => {
            (Comment, "`!` is not an operator".into(), "write `(not …)`, in parentheses".into())
        }
        ForeignNot => operator(Not, "not"),
        ForeignEqual => operator(Equal, "=="),
        ForeignNotEqual => operator(NotEqual, "!="),
        Semicolon => {
            let space = if after().starts_with(|next: char| !next.is_whitespace()) { " " } else { "" };
            let mut fix = Suggestion::new("remove the `;`").replace(span, space);
            // Without it, these would continue the expression before.
            if after().trim_start().starts_with(['-', '(']) {
                fix.drop_edits();
            }
            (Comment, "statements do not end with `;`".into(), fix)
        }
        HashComment => {
            let fix = Suggestion::new("write `//`").replace(Span { end: span.start + 1, ..span }, "//");
            (Comment, "`#` does not start a comment".into(), fix)
        }
        BlockComment => {
            (Comment, "there are no block comments".into(), as_line_comments(span, spelling(), after()))
        }
        SingleQuoted => (RawText, "text takes double quotes".into(), as_double_quoted(span, spelling())),
        UnclosedText => {
            let fix = "add the closing `\"`; text of several lines goes between backticks";
            (Error, "this text is not closed on its line".into(), fix.into())
        }
        Error if spelling().starts_with("f\"") || spelling().starts_with("f`") => {
            let fix = "close each `{` and then the text; write `{{` or `}}` for a brace that is only text";
            (Error, "this f-string is not closed, or has a stray brace".into(), fix.into())
        }
        Error if spelling().starts_with('`') => {
            (Error, "this text is never closed".into(), "add the closing backtick".into())
        }
        Error | At => {
            let first = spelling().chars().next()?;
            (Error, format!("stray character `{}`", first.escape_debug()), instead_of(first).into())
        }
        _ => return None,
    };
    Some(LexError { read_as, message, fix })
}

fn instead_of(stray: char) -> &'static str {
    match stray {
        '“' | '”' | '‘' | '’' | '\'' => "put text between straight double quotes",
        '$' => "build text with f\"{value}\"",
        _ => "remove it; outside text and comments a program is ASCII",
    }
}

/// There is an edit only if no code follows the comment on its last line.
fn as_line_comments(span: Span, comment: &str, after: &str) -> Suggestion {
    let fix = Suggestion::new("start each line with `//`");
    if after.trim_start_matches([' ', '\t']).starts_with(|next| next != '\n') {
        return fix;
    }
    let inside = &comment["/*".len()..comment.len() - "*/".len()];
    fix.replace(span, format!("//{}", inside.trim_end().replace('\n', "\n//")))
}

/// There is an edit only if the text means the same between double quotes.
fn as_double_quoted(span: Span, quoted: &str) -> Suggestion {
    let fix = Suggestion::new("write \"…\" instead of '…'");
    let inside = &quoted[1..quoted.len() - 1];
    if inside.contains("\\\"") || literal::text(inside).is_err() {
        return fix;
    }
    fix.replace(span, format!("\"{}\"", inside.replace('"', "\\\"")))
}
