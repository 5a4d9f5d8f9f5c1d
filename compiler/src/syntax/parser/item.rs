//! Top-level declarations and types.

use sabline_abi::Code as ErrorCode;

use super::{Depth, Kind, Parsed, Parser};
use crate::limits;
use crate::syntax::ast::{
    Attribute, Block, Body, Code, Function, Import, Name, Path, Record, Type, TypeKind,
};

impl Parser<'_> {
    pub(super) fn declarations(&mut self) {
        while self.kind() != Kind::End {
            let start = self.next;
            if self.declaration().is_err() {
                self.file.lost_declarations = true;
                self.next = self.next.max(start + 1);
                self.recover();
            }
        }
    }

    pub(super) fn one_liner(&mut self) {
        let name = Name { symbol: self.symbols.intern("main"), span: self.span() };
        let mut statements = Vec::new();
        while self.kind() != Kind::End {
            let parsed = match (self.kind(), self.token(1).kind) {
                (Kind::Import | Kind::Record, _) | (Kind::Fn, Kind::Name) => self.declaration(),
                _ => self.statement().map(|statement| statements.push(statement)),
            };
            if parsed.is_err() {
                self.file.lost_declarations = true;
                return;
            }
        }
        let body = Body::Inferred(Block { statements, end: self.span() });
        self.file.functions.push(Function { can_fail: true, ..bare_function(name, None, body) });
    }

    /// Skips to the next declaration that starts a line.
    fn recover(&mut self) {
        self.depth = Depth::default();
        loop {
            let starts_line = self.text[..self.span().start as usize].ends_with('\n');
            match (self.kind(), self.token(1).kind) {
                (Kind::End, _) => return,
                (Kind::Import | Kind::Record, _) | (Kind::Fn, Kind::Name) if starts_line => return,
                (Kind::Let, _) if starts_line && self.spelling(self.previous()) == "}" => return,
                _ => self.advance(),
            };
        }
    }

    fn declaration(&mut self) -> Parsed<()> {
        match self.kind() {
            Kind::Import => self.import(),
            Kind::Record => self.record(),
            Kind::Let => self.constant(),
            Kind::Fn | Kind::At => self.function(),
            _ => {
                let fix = match self.spelling(self.span()) {
                    "def" | "func" | "function" | "pub" => "a function starts with `fn`",
                    "struct" | "class" | "type" => "declare a `record Name { field: Type }`",
                    "const" | "var" => "a constant starts with `let`",
                    "use" | "from" => "standard modules need no import; for a file, `import \"lib.vel\"`",
                    "}" => "remove this `}`, or add the `{` that it closes",
                    _ => "statements go inside `fn main() uses io { … }`",
                };
                self.missing("`fn`, `record`, `let` or `import`", Some(fix))
            }
        }
    }

    fn import(&mut self) -> Parsed<()> {
        let start = self.advance();
        if self.kind() != Kind::Text {
            let fix = "write `import \"file.vel\"`; standard modules such as `csv` need no import";
            return self.missing("a file name in double quotes", Some(fix));
        }
        let path = self.text_literal()?;
        let alias = if self.eat_word("as") { Some(self.name("a name for the import")?) } else { None };
        self.file.imports.push(Import { path, alias, span: start.to(self.previous()) });
        Ok(())
    }

    fn record(&mut self) -> Parsed<()> {
        self.advance();
        let name = self.name("the record's name")?;
        self.expect(Kind::OpenBrace, "{")?;
        let fields = self.until(Kind::CloseBrace, |parser| parser.typed_name("a field's name"))?;
        self.file.records.push(Record { name, fields });
        Ok(())
    }

    fn constant(&mut self) -> Parsed<()> {
        self.advance();
        let (name, annotation, value) = self.binding()?;
        self.file.functions.push(bare_function(name, annotation, Body::Constant(value)));
        Ok(())
    }

    fn function(&mut self) -> Parsed<()> {
        let start = self.span();
        let mut attributes = Vec::new();
        while self.eat(Kind::At) {
            let name = self.name("an attribute")?;
            let parameter = if self.eat(Kind::OpenParen) { Some(self.name("a parameter")?) } else { None };
            self.eat(Kind::CloseParen);
            attributes.push(Attribute { name, parameter });
        }
        self.expect(Kind::Fn, "fn")?;
        let name = self.name("the function's name")?;
        let mut function = Function { attributes, ..bare_function(name, None, Body::Absent) };
        function.code.params = self.params()?;
        if self.eat(Kind::Arrow) {
            function.code.result = Some(self.type_()?);
        }
        self.clauses(&mut function)?;
        function.head = start.to(self.previous());
        self.contracts(&mut function.code)?;
        if self.kind() == Kind::UnreadBody {
            function.code.body = Body::Unread(self.advance());
        } else if !self.is_library || self.kind() == Kind::OpenBrace {
            self.check_signature_end()?;
            match self.block() {
                Ok(block) => function.code.body = Body::Block(block),
                Err(_) => self.recover(),
            }
        }
        self.file.functions.push(function);
        Ok(())
    }

    fn check_signature_end(&mut self) -> Parsed<()> {
        let fix = match self.kind() {
            Kind::OpenBrace => return Ok(()),
            Kind::Colon => "the result type follows `->`, and the body goes in braces",
            _ => "the order is `fn f(x: T) -> R uses io or fail requires … { … }`",
        };
        self.missing("`{`", Some(fix))
    }

    fn clauses(&mut self, function: &mut Function) -> Parsed<()> {
        loop {
            if self.eat(Kind::Uses) {
                function.effects.extend(self.names(|parser| parser.name("an effect"))?);
            } else if self.eat(Kind::For) {
                self.expect_word("any", "type variables are declared with `for any T`")?;
                function.type_variables.extend(self.names(|parser| {
                    let name = parser.name("a type variable")?;
                    let is_bound = parser.is_library && parser.eat(Kind::Colon);
                    Ok((name, if is_bound { Some(parser.name("a bound")?) } else { None }))
                })?);
            } else if self.eat(Kind::Or) {
                self.expect(Kind::Fail, "fail")?;
                function.can_fail = true;
            } else {
                return Ok(());
            }
        }
    }

    fn names<T>(&mut self, mut name: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut names = vec![name(self)?];
        while self.eat(Kind::Comma) {
            names.push(name(self)?);
        }
        Ok(names)
    }

    pub(super) fn contracts(&mut self, code: &mut Code) -> Parsed<()> {
        loop {
            if self.eat(Kind::Requires) {
                code.requires.push(self.expression()?);
            } else if self.eat(Kind::Ensures) {
                code.ensures.push(self.expression()?);
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn params(&mut self) -> Parsed<Vec<(Name, Type)>> {
        if self.kind() == Kind::Less {
            return self
                .missing("`(`", Some("type variables follow the result: `fn f(x: T) -> T for any T`"));
        }
        self.expect(Kind::OpenParen, "(")?;
        let params = self.until(Kind::CloseParen, |parser| parser.typed_name("a parameter's name"))?;
        self.within_limit(params.len() as u32, limits::PARAMETERS as u32, "parameters")?;
        Ok(params)
    }

    fn typed_name(&mut self, role: &str) -> Parsed<(Name, Type)> {
        let name = self.name(role)?;
        if !self.eat(Kind::Colon) {
            let fix = format!("give it a type, as in `{}: Text`", self.spelling(name.span));
            return self.missing("`:` and a type", Some(&fix));
        }
        Ok((name, self.type_()?))
    }

    pub(super) fn type_(&mut self) -> Parsed<Type> {
        let start = self.span();
        let kind = self.nested(Self::type_kind)?;
        Ok(Type { kind, span: start.to(self.previous()) })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind> {
        const SPELLINGS: &str =
            "write `List of T` or `Map of K to V`, with no brackets; for a pair, declare a record";
        if self.eat(Kind::Fn) {
            self.expect(Kind::OpenParen, "(")?;
            let params = self.until(Kind::CloseParen, Self::type_)?;
            self.within_limit(params.len() as u32, limits::PARAMETERS as u32, "parameters")?;
            let result = if self.eat(Kind::Arrow) { Some(Box::new(self.type_()?)) } else { None };
            return Ok(TypeKind::Function(params, result));
        }
        if matches!(self.kind(), Kind::OpenBracket | Kind::OpenParen) {
            return self.missing("a type", Some(SPELLINGS));
        }
        let name = self.name("a type")?;
        let word = self.spelling(name.span);
        if matches!(word, "List" | "Map") {
            self.expect_word("of", SPELLINGS)?;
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
                self.file.modules.push(name);
                TypeKind::Named(Path { module: Some(name), name: self.name("a record's name")? })
            }
            _ if matches!(self.kind(), Kind::Less | Kind::OpenBracket) && self.is_adjacent() => {
                return self.refuse(
                    ErrorCode::ExpectedToken,
                    self.span(),
                    "types take no brackets",
                    SPELLINGS,
                );
            }
            _ => TypeKind::Named(Path { module: None, name }),
        })
    }
}

fn bare_function(name: Name, result: Option<Type>, body: Body) -> Function {
    Function {
        attributes: Vec::new(),
        name,
        effects: Vec::new(),
        type_variables: Vec::new(),
        can_fail: false,
        code: Code { params: Vec::new(), result, requires: Vec::new(), ensures: Vec::new(), body },
        head: name.span,
    }
}
