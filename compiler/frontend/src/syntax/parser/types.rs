//! Parses types, parameters and fields.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser, Reported};
use crate::diagnostic::Suggestion;
use crate::limits;
use crate::syntax::ast::{Name, Path, Type, TypeKind};

const SPELLINGS: &str =
    "write `List of T` or `Map of K to V`, with no brackets; for a pair, declare a record";

/// A function's parameters or a record's fields.
#[derive(Default)]
pub(super) struct TypedNames {
    pub items: Vec<(Name, Type)>,
    /// Whether one has a syntax error. The names in that one have the error type.
    pub has_syntax_error: bool,
    /// Whether the closing bracket was found.
    pub is_closed: bool,
}

impl Parser<'_> {
    pub(super) fn params(&mut self) -> Parsed<TypedNames> {
        self.expect(Kind::OpenParen, "(")?;
        let params = self.typed_names(Kind::CloseParen, "a parameter's name");
        self.within_limit(params.items.len() as u32, limits::PARAMETERS as u32, "parameters")?;
        Ok(params)
    }

    /// Names with types up to a closing bracket, with optional commas between and after them.
    pub(super) fn typed_names(&mut self, close: Kind, role: &str) -> TypedNames {
        let mut list = TypedNames::default();
        while !self.eat(close) {
            let first_token = self.next;
            match self.typed_name(role) {
                Ok(item) => list.items.push(item),
                Err(Reported) => {
                    list.has_syntax_error = true;
                    let goes_on = self.skip_typed_name(first_token, close);
                    for name in self.names_before_colon(first_token) {
                        list.items.push((name, Type { kind: TypeKind::Error, span: name.span }));
                    }
                    if !goes_on {
                        return list;
                    }
                }
            }
            self.eat(Kind::Comma);
        }
        TypedNames { is_closed: true, ..list }
    }

    fn typed_name(&mut self, role: &str) -> Parsed<(Name, Type)> {
        let name = self.name(role)?;
        if self.eat(Kind::Colon) {
            return Ok((name, self.type_()?));
        }
        let mut fix = Suggestion::new(format!("give it a type, as in `{}: Text`", self.spelling(name.span)));
        let is_capitalised = |text: &str| text.starts_with(char::is_uppercase);
        let is_before_type = self.kind() == Kind::Name && is_capitalised(self.spelling(self.span()));
        if is_before_type && !is_capitalised(self.spelling(name.span)) {
            fix = fix.insert_after(name.span, ":");
        }
        self.unexpected(Code::ExpectedToken, "`:` and a type", fix)
    }

    pub(super) fn type_(&mut self) -> Parsed<Type> {
        let start = self.span();
        let kind = self.nested(Self::type_kind)?;
        Ok(Type { kind, span: start.to(self.previous()) })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind> {
        if !self.is_at_declaration_line() && self.eat(Kind::Fn) {
            self.expect(Kind::OpenParen, "(")?;
            let params = self.list_until(Kind::CloseParen, Self::type_)?;
            self.within_limit(params.len() as u32, limits::PARAMETERS as u32, "parameters")?;
            let result = if self.eat(Kind::Arrow) { Some(Box::new(self.type_()?)) } else { None };
            return Ok(TypeKind::Function(params, result));
        }
        if matches!(self.kind(), Kind::OpenBracket | Kind::OpenParen) {
            return self.expected("a type", Some(SPELLINGS));
        }
        let name = self.name("a type")?;
        let word = self.spelling(name.span);
        if matches!(word, "List" | "Map") && !self.eat_word("of") {
            return self.unexpected(Code::ExpectedToken, "`of`", self.without_brackets(name));
        }
        Ok(match word {
            "List" => TypeKind::List(Box::new(self.type_()?)),
            "Map" => {
                let key = self.type_()?;
                self.expect_word("to", SPELLINGS)?;
                TypeKind::Map(Box::new(key), Box::new(self.type_()?))
            }
            "Money" if self.eat_word("of") => TypeKind::Money(self.name("a currency")?),
            "Secret" if self.eat_word("of") => TypeKind::Secret(Box::new(self.type_()?)),
            _ if self.eat(Kind::Dot) => {
                self.file.named_modules.insert(name.symbol);
                TypeKind::Named(Path { module: Some(name), name: self.name("a record's name")? })
            }
            _ if matches!(self.kind(), Kind::Less | Kind::OpenBracket) && self.is_adjacent() => {
                let fix = self.without_brackets(name);
                return self.reject(Code::ExpectedToken, self.span(), "types take no brackets", fix);
            }
            _ if self.is_word(0, "of") && self.token(1).kind == Kind::Name => {
                self.report(Code::UnknownType, name.span, format!("`{word}` takes no `of`"), SPELLINGS);
                self.advance();
                self.type_()?;
                if self.eat_word("to") {
                    self.type_()?;
                }
                TypeKind::Error
            }
            _ => TypeKind::Named(Path { module: None, name }),
        })
    }

    /// The fix for `List<Int>` or `dict[str, int]`, when the parser is just past the name.
    fn without_brackets(&self, name: Name) -> Suggestion {
        use Kind::{CloseBracket, Comma, Greater, Less, Name, OpenBracket};
        let fix = Suggestion::new(SPELLINGS);
        let word = |ahead| self.spelling(self.token(ahead).span);
        let (last, spelling) = match (self.spelling(name.span), self.kinds::<5>()) {
            ("List" | "list" | "Vec" | "Array", [Less | OpenBracket, Name, Greater | CloseBracket, ..]) => {
                (2, format!("List of {}", word(1)))
            }
            (
                "Map" | "dict" | "Dict" | "HashMap",
                [Less | OpenBracket, Name, Comma, Name, Greater | CloseBracket],
            ) => (4, format!("Map of {} to {}", word(1), word(3))),
            _ => return fix,
        };
        fix.replace(name.span.to(self.token(last).span), spelling)
    }
}
