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
const SYMBOLS: &str = "-> => == != <= >= += -= *= + - * / % < > = ( ) [ ] { } , : .";

pub fn tokens(source: &str) -> Vec<Token> {
    let mut lexer = Lexer { rest: source };
    let mut tokens = Vec::new();
    while tokens.last() != Some(&Token::End) {
        tokens.push(lexer.token());
    }
    tokens
}

struct Lexer<'a> {
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    fn token(&mut self) -> Token {
        self.take_while(char::is_whitespace);
        while self.eat("//") {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
        match self.rest.chars().next() {
            None => Token::End,
            Some('0'..='9') => self.number(),
            Some('a'..='z' | 'A'..='Z' | '_') => {
                Token::Word(self.take_while(|c| c.is_ascii_alphanumeric() || c == '_').to_owned())
            }
            Some('"') => self.text(),
            Some('`') => self.raw_text(),
            Some(other) => match SYMBOLS.split(' ').find(|symbol| self.eat(symbol)) {
                Some(symbol) => Token::Symbol(symbol),
                None => panic!("unknown character `{other}`"),
            },
        }
    }

    fn number(&mut self) -> Token {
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
