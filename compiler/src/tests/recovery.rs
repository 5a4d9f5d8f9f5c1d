//! After a syntax error, every other error is reported, and nothing that only follows from it.

use sabline_abi::Code;

use super::{analyse, cases, diagnose, problems, unindent};
use crate::limits;

cases! { diagnose:
    several_declarations_and_statements("
        record P { x Int, y: Text }
        fn area(w: Int, h) -> Int { return w * h + true }
        let LIMIT = 3 *
        fn main() uses io {
            let a = (1 + )
            print(a + LIMIT + area(1, 2, 3) + P(x: 1, y: 2, z: 3).z)
            return ]
            print(missing)
        }");
    broken_heads_keep_their_blocks("
        fn f(n: Int, m: Map of Text to Int) uses io {
            if n > {
                print(1 + true)
            } else if (n < 2 {
                print(2 + true)
            }
            while n * * 2 {
                break
            }
            for k, v in m {
                print(k + v + w)
            }
            check to_int(, ) {
                ok v { print(v + 3) }
                fail why { print(why * 2.0) }
            }
        }");
    unclosed_parenthesis("
        fn f() uses io {
            print(abs(1)
            print(1 + true)
            let n = 2
            print(n)
        }");
    unclosed_text(r#"
        fn f() -> Int uses io {
            if true { print("one) }
            return 1 + true
        }
        fn g() -> Int { return f() }"#);
    missing_closing_brace("
        fn f(n: Int) -> Int {
            if n > 0 {
                while true {
                    return 1
            }
            return 2
        }
        let N = 1
        fn g() -> Bool { return f(N) }");
    missing_closing_braces_at_the_end("
        fn f(n: Int) -> Int {
            if n > 0 {
                return true");
    missing_brace_before_else("
        fn f(n: Int) uses io {
            if n > 0 {
                print(1)
            else {
                print(1 + true)
            }
        }");
    missing_opening_brace("
        fn f(n: Int) -> Int {
            if n > 0
                return true
            }
            return 2
        }");
    extra_closing_brace("
        fn f(n: Int) -> Int {
            if n > 0 { return 1 } }
            let m = n
            return m
        }
        fn g() -> Bool { return f(1) }");
    broken_clauses("
        fn f(t: Text) -> Int use io {
            print(t * 2.5)
            return try to_int(t)
        }
        fn main() or fail { let n = try f(1, 2) let g = f }");
    angled_type_variables("
        fn same<T>(x: T) -> T { return x }
        fn f() -> Int { return same(1) + true + (1 + true) }");
    foreign_declarations("
        from os import path
        def first(a, b):
            return a
        struct P { x: i32 }
        fn f(p: P) -> Int {
            return first(1, 2) + P(x: 1).x + path.join(1) + second(1)
        }");
    statements_outside_a_function("
        print(1)
        let n = read_line()
        print(n)
        fn f() -> Int { return true }");
    nested_function("
        fn f() -> Int {
            fn g() -> Int { return 1 }
            return g() + h()
        }");
    failed_import(r#"
        import "gone.vel"
        fn f(c: Config) -> Int { return load(c) + LIMIT + (1 + true) }"#);
    failed_named_import(r#"
        import "gone.vel" as gone
        fn f(c: Config) -> Int { return gone.load(c) + gone.LIMIT + load(c) }"#);
    missing_opening_parenthesis("
        fn f(name: Text) uses io {
            print name)
            print(name * 2.5)
        }");
    unclosed_parameters("
        fn first(xs: List of T -> T uses io or fail for any T { return try second(xs) }
        fn f() -> Int { return first(1) }");
    conditional_operator("
        fn f(n: Int) -> Int {
            let sign = n < 0 ? -1 : 1
            return sign * n
        }");
    one_liner("-e let a = ) print(a) print(1 +) print(1 + true) record P { x } if a > { print(b) } }");
}

const SAMPLE: &str = r#"
    record Point { x: Int, tags: List of Text }
    let LIMIT = 3
    fn total(points: List of Point, scale: fn(Int) -> Int) -> Int uses io or fail
        requires length(points) > 0 {
        let sum = 0
        for point in points invariant sum >= 0 {
            if point.x > LIMIT and not (point.tags == []) {
                sum += scale(point.x)
            } else {
                print("skipped " + point.x)
            }
        }
        check to_int(read_line()) {
            ok n { return sum + n }
            fail why { fail why }
        }
    }
    fn main() uses io or fail {
        let sizes: Map of Text to Int = {"a": 1}
        print(try total([Point(x: sizes["a"] else 0, tags: [])], n => n * 2))
    }"#;

/// The range of each word, text or symbol.
fn tokens(text: &str) -> Vec<(usize, usize)> {
    let mut tokens: Vec<(usize, usize)> = Vec::new();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    for (at, c) in text.char_indices().filter(|(_, c)| !c.is_whitespace()) {
        match tokens.last_mut() {
            Some((_, end)) if *end == at && is_word(c) && text[..at].ends_with(is_word) => *end += 1,
            _ => tokens.push((at, at + 1)),
        }
    }
    tokens
}

#[test]
fn no_single_deleted_token_hides_a_later_error() {
    let sample = unindent(SAMPLE) + "\nfn last() -> Int { return 1 + true }";
    assert_eq!(analyse(&sample).errors().len(), 1);
    for (start, end) in tokens(&unindent(SAMPLE)) {
        let broken = format!("{} {}", &sample[..start], &sample[end..]);
        let analysis = analyse(&broken);
        let is_last = |message: &str| message == "`+` does not work on an Int and a Bool";
        assert!(analysis.errors().iter().any(|error| is_last(&error.message)), "hidden in:\n{broken}");
    }
}

#[test]
fn a_broken_program_can_be_audited_and_queried() {
    let sample = unindent(SAMPLE);
    for (start, end) in tokens(&sample) {
        for stray in ["", "{", "}", "(", "fn", "let", "\"", "else"] {
            let analysis = analyse(&format!("{}{stray}{}", &sample[..start], &sample[end..]));
            assert!(analysis.audit().functions.len() <= 3);
            for location in problems(&analysis).filter_map(|problem| problem.location.as_ref()) {
                assert!((location.line, location.column) <= (location.end_line, location.end_column));
                analysis.at(&location.file, location.line, location.column);
            }
        }
    }
}

#[test]
fn long_repetitions_of_broken_input_are_refused() {
    // Quadratic work on any of these would take minutes.
    for piece in [
        "if ",
        "if a > { ",
        "f(1\n",
        "} ",
        "fn f( ",
        "record R { x ",
        "let ",
        "check f() { ok ",
        "for ( ",
        "? ",
    ] {
        for start in ["", "fn main() { ", "-e "] {
            let analysis = analyse(&format!("{start}{}", piece.repeat(30_000)));
            assert!((1..=limits::DIAGNOSTICS).contains(&analysis.errors().len()), "{start}{piece}");
        }
    }
}

#[test]
fn nested_broken_heads_are_parsed_once() {
    let nested = format!("-e {}{}", "if f(fn() -> Bool { ".repeat(60), "}) + { } ".repeat(60));
    assert!(analyse(&nested).errors().iter().any(|error| error.code == Code::ExpectedToken));
}

cases! { diagnose:
    missing_closing_and_opening_braces("
        fn a(n: Int) {
            if n > 1 {
                return
        }
        fn b() uses io {
            for i in 0 to 3
                print(i)
            }
            print(1 + true)
        }");
    errors_inside_broken_constructs("
        def f(x: Int) { let a = 1 + true }
        fn g() {
            check to_int(\"1\") { ok v { let b = 2 + true } }
            let h = fn(x) -> Int { return 3 + true }
        }");
}
