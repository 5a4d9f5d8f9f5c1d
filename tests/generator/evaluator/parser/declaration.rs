//! Parses imports, records, enums, constants and functions.

use std::mem;

use super::super::lexer::Token;
use super::super::syntax::{Declaration, Expression, Function, Program, Shape, Slot, Type};
use super::Parser;

impl Parser {
    pub(super) fn program(&mut self) -> Program {
        let mut program = Program::default();
        while *self.peek(0) != Token::End {
            if self.eat("import") {
                // Its functions need no import, so this one changes nothing.
                let path = self.next();
                assert!(path == Token::Text("std.vel".to_owned()), "an import of {path:?}");
            } else if let Some(keyword) = self.eat_any(&["record", "enum"]) {
                let name = self.name();
                let type_variables = if self.eat("of") { self.names() } else { Vec::new() };
                self.expect("{");
                let shapes = match keyword {
                    "enum" => self.variants(),
                    _ => {
                        vec![Shape { name: name.clone(), rank: None, fields: self.until("}", Parser::slot) }]
                    }
                };
                program.types.insert(name, Declaration { type_variables, shapes });
            } else if self.eat("let") {
                let constant = self.slot();
                program.constants.insert(constant.name, constant.default.expect("a constant has a value"));
            } else if self.eat("fn") {
                program.functions.insert(self.name(), self.function());
            } else {
                self.unexpected("a declaration");
            }
        }
        program
    }

    fn variants(&mut self) -> Vec<Shape> {
        let variants = self.until("}", |parser| {
            (parser.name(), if parser.eat("(") { parser.until(")", Parser::slot) } else { Vec::new() })
        });
        let shape = |(rank, (name, fields))| Shape { name, rank: Some(rank), fields };
        variants.into_iter().enumerate().map(shape).collect()
    }

    /// From the parameters on.
    pub(super) fn function(&mut self) -> Function {
        self.expect("(");
        let mut function = Function { params: self.until(")", Parser::slot), ..Function::default() };
        loop {
            if self.eat("->") {
                function.result = Some(self.ty());
            } else if self.eat("uses") {
                self.names();
            } else if self.eat("or") {
                self.expect("fail");
            } else if self.eat("for") {
                self.expect("any");
                self.names();
            } else if self.eat("requires") {
                function.requires.push(self.expression());
            } else if self.eat("ensures") {
                function.ensures.push(self.expression());
            } else {
                let body = self.with_result(function.result.clone(), Parser::block);
                return Function { body, ..function };
            }
        }
    }

    /// Parses the body of a function that has this result.
    pub(super) fn with_result<T>(&mut self, result: Option<Type>, parse: fn(&mut Parser) -> T) -> T {
        let outer = mem::replace(&mut self.result, result);
        let body = parse(self);
        self.result = outer;
        body
    }

    /// `inout name: Type as "key" = default`, of which only the name must be there.
    fn slot(&mut self) -> Slot {
        let is_inout = !self.sees(1, ":") && self.eat("inout");
        let (name, ty) = (self.name(), self.annotation());
        let json_key = if !self.sees(1, ":") && self.eat("as") { self.text() } else { name.clone() };
        let default = self.eat("=").then(|| Expression::Expected(Box::new(self.expression()), ty.clone()));
        Slot { name, ty, json_key, default, is_inout }
    }

    fn text(&mut self) -> String {
        let Token::Text(text) = self.next() else { self.unexpected("a text") };
        text
    }

    fn names(&mut self) -> Vec<String> {
        let mut names = Vec::new();
        while names.is_empty() || self.eat(",") {
            names.push(self.name());
            // A type variable may have a bound, such as `ordered`.
            self.annotation();
        }
        names
    }
}
