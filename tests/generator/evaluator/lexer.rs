//! Cuts source text into tokens.

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// A name or a keyword.
    Word(String),
    Symbol(&'static str),
    /// Wider than an Int, since the least Int is written as `-` and a number that does not fit.
    Int(i128),
    Float(f64),
    Text(String),
    End,
}

/// Each comes before any that it starts with.
const SYMBOLS: &str = "-> => == != <<= >>= <= >= << >> += -= *= /= %= &= |= ^= ?. .. + - * / % & | ^ ~ < > = ( ) [ ] { } , : . ?";

#[derive(Default)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    /// For each token, whether it follows the one before with nothing between.
    pub touches: Vec<bool>,
}

pub fn tokens(source: &str) -> Tokens {
    let mut lexer = Lexer { rest: source, output: Tokens::default() };
    while lexer.output.tokens.last() != Some(&Token::End) {
        lexer.advance();
    }
    lexer.output
}

struct Lexer<'a> {
    rest: &'a str,
    output: Tokens,
}

impl<'a> Lexer<'a> {
    /// Reads one token, or all of an f-string.
    fn advance(&mut self) {
        let length = self.rest.len();
        self.take_while(char::is_whitespace);
        while self.eat("//") {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
        let touches = self.rest.len() == length;
        if self.eat("f\"") {
            self.template('"');
        } else {
            let token = self.token();
            self.push(token, touches);
        }
    }

    fn push(&mut self, token: Token, touches: bool) {
        self.output.tokens.push(token);
        self.output.touches.push(touches);
    }

    /// Gives `f"`, then texts and holes, then `f}`.
    fn template(&mut self, close: char) {
        self.push(Token::Symbol("f\""), false);
        loop {
            let character = match self.next() {
                next if next == close => return self.push(Token::Symbol("f}"), false),
                '{' if !self.eat("{") => {
                    self.hole();
                    continue;
                }
                '}' if self.eat("}") => '}',
                '\\' => self.escape(),
                other => other,
            };
            self.push(Token::Text(character.into()), false);
        }
    }

    /// Gives `f{`, the expression, and the spec as a template of its own.
    fn hole(&mut self) {
        self.push(Token::Symbol("f{"), false);
        let mut open = 0;
        while open > 0 || !self.rest.trim_start().starts_with([':', '}']) {
            self.advance();
            match self.output.tokens.last().unwrap() {
                Token::Symbol("(" | "[" | "{") => open += 1,
                Token::Symbol(")" | "]" | "}") => open -= 1,
                Token::End => panic!("the source ends inside an f-string"),
                _ => {}
            }
        }
        self.take_while(char::is_whitespace);
        self.eat(":");
        self.template('}');
    }

    fn token(&mut self) -> Token {
        let follows_dot = matches!(self.output.tokens.last(), Some(Token::Symbol("." | "?.")));
        match self.rest.chars().next() {
            None => Token::End,
            // After a dot, a number names a tuple's part.
            Some('0'..='9') if !follows_dot => self.number(),
            Some('a'..='z' | 'A'..='Z' | '0'..='9' | '_') => Token::Word(self.word().to_owned()),
            Some('"') => self.text(),
            Some('`') => self.raw_text(),
            Some(other) => match SYMBOLS.split(' ').find(|symbol| self.eat(symbol)) {
                Some(symbol) => Token::Symbol(symbol),
                None => panic!("unknown character `{other}`"),
            },
        }
    }

    fn word(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    fn number(&mut self) -> Token {
        if self.eat("0x") {
            return Token::Int(i128::from_str_radix(&self.word().replace('_', ""), 16).unwrap());
        }
        let mut number = self.digits();
        for joint in [".", "e", "e-", "e+"] {
            let after = self.rest.strip_prefix(joint).unwrap_or("");
            if after.starts_with(|c: char| c.is_ascii_digit()) {
                self.rest = after;
                number = number + joint + &self.digits();
            }
        }
        if number.contains(['.', 'e']) {
            Token::Float(number.parse().unwrap())
        } else {
            Token::Int(number.parse().unwrap())
        }
    }

    fn digits(&mut self) -> String {
        self.take_while(|c| c.is_ascii_digit() || c == '_').replace('_', "")
    }

    fn text(&mut self) -> Token {
        let mut text = String::new();
        self.next();
        loop {
            match self.next() {
                '"' => return Token::Text(text),
                '\\' => text.push(self.escape()),
                other => text.push(other),
            }
        }
    }

    fn escape(&mut self) -> char {
        match self.next() {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            '"' => '"',
            '\\' => '\\',
            'u' if self.eat("{") => {
                let code = u32::from_str_radix(self.take_while(|c| c != '}'), 16).unwrap();
                self.next();
                char::from_u32(code).unwrap()
            }
            other => panic!("unknown escape `\\{other}`"),
        }
    }

    fn raw_text(&mut self) -> Token {
        self.next();
        let text = self.take_while(|c| c != '`');
        self.next();
        Token::Text(text.to_owned())
    }

    fn next(&mut self) -> char {
        let next = self.rest.chars().next().expect("the source ends inside a text");
        self.rest = &self.rest[next.len_utf8()..];
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let after = self.rest.strip_prefix(prefix);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !is_wanted(c)).unwrap_or(self.rest.len()));
        taken
    }
}
