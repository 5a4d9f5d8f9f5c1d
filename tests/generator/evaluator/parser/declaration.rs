//! Parses imports, records, constants, functions and types.

use super::super::lexer::Token;
use super::super::syntax::{Function, Program};
use super::Parser;

impl Parser {
    pub(super) fn program(&mut self) -> Program {
        let mut program = Program::default();
        while *self.peek(0) != Token::End {
            if self.eat("import") {
                // Its functions need no import, so this one changes nothing.
                let path = self.next();
                assert!(path == Token::Text("std.vel".to_owned()), "an import of {path:?}");
            } else if self.eat("record") {
                let name = self.name();
                self.expect("{");
                program.records.insert(name, self.until("}", Parser::typed_name));
            } else if self.eat("let") {
                let name = self.typed_name();
                self.expect("=");
                program.constants.insert(name, self.expression());
            } else if self.eat("fn") {
                program.functions.insert(self.name(), self.function());
            } else {
                self.unexpected("a declaration");
            }
        }
        program
    }

    /// From the parameters on.
    pub(super) fn function(&mut self) -> Function {
        self.expect("(");
        let mut function = Function { params: self.until(")", Parser::typed_name), ..Function::default() };
        loop {
            if self.eat("->") {
                function.has_result = true;
                self.skip_type();
            } else if self.eat("uses") {
                self.skip_names();
            } else if self.eat("or") {
                self.expect("fail");
            } else if self.eat("for") {
                self.expect("any");
                self.skip_names();
            } else if self.eat("requires") {
                function.requires.push(self.expression());
            } else if self.eat("ensures") {
                function.ensures.push(self.expression());
            } else {
                return Function { body: self.block(), ..function };
            }
        }
    }

    /// `name` or `name: Type`.
    pub(super) fn typed_name(&mut self) -> String {
        let name = self.name();
        if self.eat(":") {
            self.skip_type();
        }
        name
    }

    fn skip_type(&mut self) {
        match self.name().as_str() {
            "fn" => {
                self.expect("(");
                self.until(")", Parser::skip_type);
                if self.eat("->") {
                    self.skip_type();
                }
            }
            "Map" => {
                self.expect("of");
                self.skip_type();
                self.expect("to");
                self.skip_type();
            }
            "List" | "Money" => {
                self.expect("of");
                self.skip_type();
            }
            "Secret" => panic!("secrets"),
            _ => {}
        }
    }

    fn skip_names(&mut self) {
        self.name();
        while self.eat(",") {
            self.name();
        }
    }
}
