//! Parses top-level declarations.

use sabline_abi::Code;

use super::types::{Holder, TypedNames};
use super::{Depth, Kind, Parsed, Parser, Reported};
use crate::diagnostic::Suggestion;
use crate::source::{Origin, Span};
use crate::syntax::ast::{
    Attribute, Block, Body, Expr, ExprKind, Function, Import, Name, PatternKind, Record, SignatureErrors,
    Statement, StatementKind, Type, TypeKind, TypedName,
};
use crate::syntax::foreign;

impl Parser<'_> {
    pub(super) fn declarations(&mut self) {
        while self.kind() != Kind::End {
            self.declaration();
        }
    }

    pub(super) fn one_liner(&mut self) {
        let name = Name { symbol: self.symbols.intern("main"), span: self.span() };
        let mut statements = Vec::new();
        loop {
            let first_token = self.next;
            match self.kinds() {
                [Kind::End, _] => break,
                kinds
                    if matches!(kinds, [Kind::Import | Kind::Record, _] | [Kind::Fn, Kind::Name])
                        || self.is_at_enum() =>
                {
                    if self.try_declaration().is_err() {
                        self.skip_statement(first_token);
                    }
                }
                _ => self.statement(&mut statements),
            }
        }
        let body = Body::InferredEffects(Block { statements, end: self.span() });
        self.file.functions.push(Function { can_fail: true, ..Function::bare(name, None, body) });
    }

    fn declaration(&mut self) {
        let first_token = self.next;
        if self.try_declaration().is_err() {
            self.skip_declaration(first_token);
        }
    }

    /// Even when it fails, it adds to the file whatever it could understand.
    fn try_declaration(&mut self) -> Parsed<()> {
        self.depth = Depth::default();
        self.recovery.start_declaration(self.token(0));
        match self.kind() {
            Kind::Import => self.import(),
            Kind::Record => self.record(),
            Kind::Name if self.is_at_enum() => self.enum_(),
            Kind::Let if !self.is_inside_last_function() => self.constant(),
            Kind::Fn | Kind::At => self.function(),
            _ => self.foreign_declaration(),
        }
    }

    fn foreign_declaration(&mut self) -> Parsed<()> {
        const EXPECTED: &str = "`fn`, `record`, `let` or `import`";
        let (keyword, word) = (self.span(), self.spelling(self.span()));
        let (fix, ours) = match self.kinds() {
            [_, Kind::Fn | Kind::Record, _] if word == "pub" => {
                let fix = Suggestion::new("remove `pub`").remove(keyword.to(self.token(1).span.at_start()));
                self.report_unexpected(Code::ExpectedToken, EXPECTED, fix);
                self.advance();
                return self.try_declaration();
            }
            [_, name, after] if foreign::FN.contains(&word) => (
                "a function starts with `fn`",
                ([name, after] == [Kind::Name, Kind::OpenParen]).then_some((Kind::Fn, "fn")),
            ),
            [_, name, after] if foreign::RECORD.contains(&word) => {
                let is_alike = word == "struct" && [name, after] == [Kind::Name, Kind::OpenBrace];
                ("declare a `record Name { field: Type }`", is_alike.then_some((Kind::Record, "record")))
            }
            [_, name, after] if foreign::LET.contains(&word) => {
                let is_alike = name == Kind::Name && matches!(after, Kind::Assign | Kind::Colon);
                ("a constant starts with `let`", is_alike.then_some((Kind::Let, "let")))
            }
            _ if foreign::IMPORT.contains(&word) => {
                ("standard modules need no import; for a file, `import \"lib.vel\"`", None)
            }
            _ if word == "}" => ("remove this `}`, or add the `{` that it closes", None),
            _ if self.is_inside_last_function() => {
                ("an extra `}` has ended the function before this line: remove it", None)
            }
            _ => ("statements go inside `fn main() uses io { … }`", None),
        };
        if let Some((kind, spelling)) = ours {
            self.report_unexpected(
                Code::ExpectedToken,
                EXPECTED,
                Suggestion::new(fix).replace(keyword, spelling),
            );
            // Python's `def f(x):` has more mistakes than its keyword, and one message is enough.
            if kind != Kind::Fn || self.line_has(Kind::OpenBrace) {
                self.tokens[self.next].kind = kind;
                return self.try_declaration();
            }
        }
        self.note_unparsed_names(self.next);
        self.unexpected(Code::ExpectedToken, EXPECTED, fix)
    }

    /// Whether the rest of the line has such a token.
    fn line_has(&self, kind: Kind) -> bool {
        const MAX_TOKENS: usize = 200;
        (1..MAX_TOKENS)
            .map(|ahead| self.token(ahead))
            .take_while(|token| !token.starts_line)
            .any(|token| token.kind == kind)
    }

    fn import(&mut self) -> Parsed<()> {
        let start = self.advance();
        if self.kind() != Kind::Text {
            self.note_unparsed_names(self.next);
            if self.kind() != Kind::Name {
                self.file.unparsed.add_failed_import(None);
            }
            let fix = "write `import \"file.vel\"`; standard modules such as `csv` need no import";
            return self.expected("a file name in double quotes", Some(fix));
        }
        let path = self.text_literal();
        let mut alias = None;
        if self.eat_word("as") {
            let name = self.name("a name for the import");
            alias = Some(name.inspect_err(|_| self.file.unparsed.add_failed_import(None))?);
        }
        self.file.imports.push(Import { path, alias, span: start.to(self.previous()) });
        Ok(())
    }

    pub(super) fn is_at_enum(&self) -> bool {
        self.is_word(0, "enum")
            && self.token(1).kind == Kind::Name
            && (self.token(2).kind == Kind::OpenBrace || self.is_word(2, "of"))
    }

    /// Parses from the keyword of a record or an enum through its `{`, and then its contents, which say whether
    /// they had a syntax error.
    fn type_declaration(&mut self, contents: fn(&mut Self, &mut Record) -> Parsed<bool>) -> Parsed<()> {
        self.advance();
        let name = self.name("the type's name")?;
        let mut record = Record {
            name,
            type_params: Vec::new(),
            fields: Vec::new(),
            variants: Vec::new(),
            broken_text: None,
        };
        let outcome = self.type_params().and_then(|params| {
            record.type_params = params;
            self.expect(Kind::OpenBrace, "{")?;
            contents(self, &mut record)
        });
        if !matches!(outcome, Ok(false)) {
            let is_closed = outcome.is_ok() && self.tokens[self.next - 1].kind == Kind::CloseBrace;
            let end = if is_closed { self.previous() } else { self.token(self.tokens.len()).span };
            record.broken_text = Some(name.span.to(end));
        }
        self.file.records.push(record);
        outcome.map(drop)
    }

    fn type_params(&mut self) -> Parsed<Vec<Name>> {
        let param = |parser: &mut Self| parser.name("a type variable");
        match self.eat_word("of") {
            true if self.eat(Kind::OpenParen) => self.list_until(Kind::CloseParen, param),
            true => self.comma_separated(param),
            false => Ok(Vec::new()),
        }
    }

    fn record(&mut self) -> Parsed<()> {
        self.type_declaration(|parser, record| {
            let fields = parser.typed_names(Kind::CloseBrace, Holder::Fields);
            if !fields.is_closed {
                parser.recovery.count_as_closed();
            }
            record.fields = fields.items;
            Ok(fields.has_syntax_error)
        })
    }

    fn enum_(&mut self) -> Parsed<()> {
        self.type_declaration(|parser, record| {
            let mut has_syntax_error = false;
            while record.variants.is_empty() || !parser.eat(Kind::CloseBrace) {
                let name = parser.name("a variant's name")?;
                let has_fields = parser.eat(Kind::OpenParen);
                let fields = if has_fields {
                    parser.typed_names(Kind::CloseParen, Holder::Fields)
                } else {
                    TypedNames::default()
                };
                has_syntax_error |= fields.has_syntax_error;
                record.variants.push((name, fields.items));
                if has_fields && !fields.is_closed {
                    return Err(Reported);
                }
                parser.eat(Kind::Comma);
            }
            Ok(has_syntax_error)
        })
    }

    fn constant(&mut self) -> Parsed<()> {
        self.advance();
        let (pattern, annotation) = self.let_target()?;
        let PatternKind::Name(name) = pattern.kind else {
            return self.reject(
                Code::ExpectedToken,
                pattern.span,
                "a constant has one name",
                "give each part a `let` of its own",
            );
        };
        let (value, outcome) = match self.expression() {
            Ok(value) if !self.is_at_trailing_junk() => (value, Ok(())),
            broken => (Expr { kind: ExprKind::Error, span: name.span }, broken.map(drop)),
        };
        self.file.functions.push(Function::bare(name, annotation, Body::Constant(value)));
        outcome
    }

    fn function(&mut self) -> Parsed<()> {
        let start = self.span();
        let attributes = self.attributes()?;
        self.expect(Kind::Fn, "fn")?;
        let name = self.name("the function's name")?;
        let mut function = Function { attributes, head: start, ..Function::bare(name, None, Body::Absent) };
        let outcome = self.signature_and_body(&mut function);
        if outcome.is_err() {
            let statements = vec![Statement { kind: StatementKind::Error(Vec::new()), span: name.span }];
            function.callable.body = Body::Block(Block { statements, end: name.span });
        }
        self.file.functions.push(function);
        outcome
    }

    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat(Kind::At) {
            let name = self.name("an attribute")?;
            let mut parameter = None;
            if self.eat(Kind::OpenParen) {
                parameter = Some(self.name("a parameter")?);
                self.expect(Kind::CloseParen, ")")?;
            }
            attributes.push(Attribute { name, parameter });
        }
        Ok(attributes)
    }

    fn signature_and_body(&mut self, function: &mut Function) -> Parsed<()> {
        let first_token = self.next;
        let signature = self.signature(function);
        if signature.is_ok() && self.origin != Origin::User && self.kind() != Kind::OpenBrace {
            return Ok(());
        }
        let open = match signature.and_then(|()| self.require_body()) {
            Ok(()) => self.advance(),
            Err(Reported) => self.skip_signature(function, first_token)?,
        };
        let mut block =
            self.returning(function.callable.result.is_some(), |parser| parser.block_after(open))?;
        if self.may_have_closed_early() {
            block.statements.push(Statement { kind: StatementKind::Error(Vec::new()), span: block.end });
        }
        function.callable.body = Body::Block(block);
        Ok(())
    }

    /// Moves past the `{` after a broken signature, and gives its span. What the skipped part seems to
    /// declare is kept, so that the body can be checked.
    fn skip_signature(&mut self, function: &mut Function, first_token: usize) -> Parsed<Span> {
        let error_type = |name: Name| Type { kind: TypeKind::Error, span: name.span };
        function.signature_errors = SignatureErrors::Everything;
        function.callable.result = Some(error_type(function.name));
        let open = self.skip_to_block(first_token)?;
        let parsed_up_to = function.callable.params.last().map_or(0, |param| param.name.span.end);
        for name in self.parameters_since(first_token) {
            if name.span.start >= parsed_up_to {
                function.callable.params.push(TypedName::new(name, error_type(name)));
            }
        }
        let type_variables = self.type_variables_since(first_token);
        function.type_variables.extend(type_variables.into_iter().map(|name| (name, None)));
        Ok(open)
    }

    /// What stands between a function's name and its body.
    fn signature(&mut self, function: &mut Function) -> Parsed<()> {
        if self.kind() == Kind::Less {
            self.angled_type_variables(function)?;
        }
        let params = self.params()?;
        function.callable.params = params.items;
        if !params.is_closed {
            return Err(Reported);
        }
        if params.has_syntax_error {
            function.signature_errors = SignatureErrors::Parameters;
        }
        if self.eat(Kind::Arrow) {
            function.callable.result = Some(self.type_()?);
        }
        function.before_clauses = self.previous();
        self.clauses(function)?;
        function.head = function.head.to(self.previous());
        (function.callable.requires, function.callable.ensures) = self.contracts()?;
        Ok(())
    }

    /// Reports the `<T>` of `fn f<T>(…)`, and declares `T` all the same.
    fn angled_type_variables(&mut self, function: &mut Function) -> Parsed<()> {
        let fix = "type variables follow the result: `fn f(x: T) -> T for any T`";
        self.report_unexpected(Code::ExpectedToken, "`(`", fix);
        function.signature_errors = SignatureErrors::Parameters;
        while matches!(self.kind(), Kind::Less | Kind::Name | Kind::Comma | Kind::Colon | Kind::Plus) {
            let is_before_variable = matches!(self.kinds(), [Kind::Less | Kind::Comma, Kind::Name]);
            self.advance();
            if is_before_variable {
                function.type_variables.push((self.name("a type variable")?, None));
            }
        }
        if self.eat(Kind::Greater) { Ok(()) } else { Err(Reported) }
    }

    fn require_body(&mut self) -> Parsed<()> {
        let fix = match self.kind() {
            Kind::OpenBrace => return Ok(()),
            Kind::Colon => {
                let fix = Suggestion::new("the result type follows `->`, and the body goes in braces");
                let (next, after) = (self.token(0), self.token(1));
                if self.spelling(self.previous()) == ")" && after.kind == Kind::Name && !after.starts_line {
                    fix.replace(self.previous().at_end().to(next.span), " ->")
                } else {
                    fix
                }
            }
            _ => "the order is `fn f(x: T) -> R uses io or fail requires … { … }`".into(),
        };
        self.unexpected(Code::ExpectedToken, "`{`", fix)
    }

    fn clauses(&mut self, function: &mut Function) -> Parsed<()> {
        loop {
            if self.eat(Kind::Uses) {
                function.effects.extend(self.comma_separated(|parser| parser.name("an effect"))?);
            } else if self.eat(Kind::For) {
                self.expect_word("any", "type variables are declared with `for any T`")?;
                function.type_variables.extend(self.comma_separated(|parser| {
                    let name = parser.name("a type variable")?;
                    let has_bound = parser.eat(Kind::Colon);
                    Ok((name, if has_bound { Some(parser.name("a bound")?) } else { None }))
                })?);
            } else if self.eat(Kind::Or) {
                self.expect(Kind::Fail, "fail")?;
                function.can_fail = true;
            } else {
                return Ok(());
            }
        }
    }

    pub(super) fn comma_separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Kind::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The `requires` and the `ensures`.
    pub(super) fn contracts(&mut self) -> Parsed<(Vec<Expr>, Vec<Expr>)> {
        let (mut requires, mut ensures) = (Vec::new(), Vec::new());
        loop {
            if self.eat(Kind::Requires) {
                requires.push(self.expression()?);
            } else if self.eat(Kind::Ensures) {
                ensures.push(self.expression()?);
            } else {
                return Ok((requires, ensures));
            }
        }
    }
}
