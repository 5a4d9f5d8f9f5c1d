//! Parses types, parameters and fields.

use sabline_abi::Code;

use super::{Kind, Parsed, Parser, Reported};
use crate::diagnostic::Suggestion;
use crate::limits;
use crate::syntax::ast::{Name, Path, Type, TypeKind, TypedName};

const SPELLINGS: &str = "write `List of T`, `Map of K to V`, `Set of T`, `(A, B)` or `T?`";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Parameters,
    Fields,
}

/// A function's parameters or a record's fields.
#[derive(Default)]
pub(super) struct TypedNames {
    pub items: Vec<TypedName>,
    /// Whether one has a syntax error. The names in that one have the error type.
    pub has_syntax_error: bool,
    /// Whether the closing bracket was found.
    pub is_closed: bool,
}

impl Parser<'_> {
    pub(super) fn params(&mut self) -> Parsed<TypedNames> {
        self.expect(Kind::OpenParen, "(")?;
        let params = self.typed_names(Kind::CloseParen, Holder::Parameters);
        self.within_limit(params.items.len() as u32, limits::PARAMETERS as u32, "parameters")?;
        Ok(params)
    }

    /// Names with types up to a closing bracket, with optional commas between and after them.
    pub(super) fn typed_names(&mut self, close: Kind, holder: Holder) -> TypedNames {
        let mut list = TypedNames::default();
        while !self.eat(close) {
            let first_token = self.next;
            match self.typed_name(holder) {
                Ok(item) => list.items.push(item),
                Err(Reported) => {
                    list.has_syntax_error = true;
                    let goes_on = self.skip_typed_name(first_token, close);
                    let mut names = self.names_before_colon(first_token);
                    names.retain(|name| !self.spelling(name.span).starts_with(char::is_uppercase));
                    for name in names {
                        list.items
                            .push(TypedName::new(name, Type { kind: TypeKind::Error, span: name.span }));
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

    fn typed_name(&mut self, holder: Holder) -> Parsed<TypedName> {
        let is_inout =
            holder == Holder::Parameters && self.token(1).kind == Kind::Name && self.eat_word("inout");
        let name = match holder {
            Holder::Parameters => self.name("a parameter's name")?,
            Holder::Fields if self.token(1).kind == Kind::Colon => self.word("a field's name")?,
            Holder::Fields => self.name("a field's name")?,
        };
        if self.eat(Kind::Colon) {
            let ty = self.type_()?;
            let has_key = holder == Holder::Fields && self.token(1).kind == Kind::Text && self.eat_word("as");
            let json_key = has_key.then(|| self.text_literal());
            let default = if !is_inout && self.eat(Kind::Assign) { Some(self.expression()?) } else { None };
            return Ok(TypedName { name, ty, is_inout, json_key, default });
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
        let ty = Type { kind, span: start.to(self.previous()) };
        if !self.eat(Kind::Question) {
            return Ok(ty);
        }
        Ok(Type { kind: TypeKind::Optional(Box::new(ty)), span: start.to(self.previous()) })
    }

    /// Finds the records and enums that have several type parameters.
    pub(super) fn note_arities(&mut self) {
        for (index, tokens) in self.tokens.windows(5).enumerate() {
            if tokens[4].kind == Kind::Comma
                && self.spelling(tokens[2].span) == "of"
                && matches!(self.spelling(tokens[0].span), "record" | "enum")
            {
                let params =
                    self.tokens[index + 3..].chunks_exact(2).take_while(|pair| pair[1].kind == Kind::Comma);
                self.arities
                    .insert(self.spelling(tokens[1].span), params.take(limits::PARAMETERS).count() + 1);
            }
        }
    }

    /// `of T` or `of A, B`, if that follows. Several may also stand in parentheses, which parse as a tuple.
    fn type_arguments(&mut self, name: Name) -> Parsed<Vec<Type>> {
        if self.token(1).kind == Kind::Colon || !self.eat_word("of") {
            return Ok(Vec::new());
        }
        let arity = self.arities.get(self.spelling(name.span)).copied().unwrap_or(1);
        let mut args = vec![self.type_()?];
        let is_whole = matches!(&args[0].kind, TypeKind::Tuple(items) if items.len() == arity);
        while !is_whole && args.len() < arity && self.eat(Kind::Comma) {
            args.push(self.type_()?);
        }
        Ok(args)
    }

    fn type_kind(&mut self) -> Parsed<TypeKind> {
        if !self.is_at_declaration_line() && self.eat(Kind::Fn) {
            self.expect(Kind::OpenParen, "(")?;
            let params = self.list_until(Kind::CloseParen, Self::type_)?;
            self.within_limit(params.len() as u32, limits::PARAMETERS as u32, "parameters")?;
            let result = if self.eat(Kind::Arrow) { Some(Box::new(self.type_()?)) } else { None };
            return Ok(TypeKind::Function(params, result));
        }
        if self.eat(Kind::OpenParen) {
            let (open, first) = (self.next - 1, self.type_()?);
            if self.eat(Kind::CloseParen) {
                return Ok(first.kind);
            }
            return Ok(TypeKind::Tuple(self.after_first(first, open, Kind::CloseParen, Self::type_)?));
        }
        if self.kind() == Kind::OpenBracket {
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
                let path = Path { module: Some(name), name: self.name("a record's name")? };
                TypeKind::Named(path, self.type_arguments(path.name)?)
            }
            _ if matches!(self.kind(), Kind::Less | Kind::OpenBracket) && self.is_adjacent() => {
                let fix = self.without_brackets(name);
                return self.reject(Code::ExpectedToken, self.span(), "types take no brackets", fix);
            }
            _ => {
                let args = self.type_arguments(name)?;
                // As in `Dict of Text to Int`. The checker reports the name.
                if matches!(word, "Dict" | "dict" | "map" | "HashMap") && self.eat_word("to") {
                    self.type_()?;
                }
                TypeKind::Named(Path { module: None, name }, args)
            }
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
