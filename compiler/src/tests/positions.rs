//! What [`crate::Analysis::at`] finds, in a file that has errors.

use sabline_abi::Location;

use super::{analyse, cases};

const SOURCE: &str = r#"record Point { x: Int, y Int }
let LIMIT = 2.5
fn norm(point: Point) -> Int { return point.x }
fn main() {
    let broken = (1 +
    let é = 0
    let name = "é" let size = length(name) + missing
    let far = norm(Point(x: size)) > broken
    let limit = LIMIT
}"#;

/// `context` is text that occurs once, with `|` at the position. `expected` is the element's text, its
/// type, and the file and line of its definition.
fn finds(_test: &str, context: &str, expected: &str) {
    let offset = SOURCE.find(&context.replace('|', "")).unwrap() + context.find('|').unwrap();
    let before: Vec<_> = SOURCE[..offset].split('\n').collect();
    let column = before[before.len() - 1].chars().count() + 1;
    let analysis = analyse(SOURCE);
    let Some(element) = analysis.at("a.vel", before.len() as u32, column as u32) else {
        return assert_eq!("nothing", expected);
    };
    let text = |at: &Location| -> String {
        analysis
            .line(at)
            .unwrap()
            .chars()
            .take(at.end_column as usize - 1)
            .skip(at.column as usize - 1)
            .collect()
    };
    let definition = match &element.definition {
        Some(at) if at.file == "a.vel" => format!(", from line {}", at.line),
        Some(at) => format!(", from `{}` in {}", text(at), at.file),
        None => String::new(),
    };
    let type_name = element.type_name.as_deref().unwrap_or("unknown");
    assert_eq!(format!("{}: {type_name}{definition}", text(&element.location)), expected);
}

cases! { finds:
    a_parameter("return po|int", "point: Point, from line 3");
    a_field("point.|x", "x: Int, from line 1");
    a_type("point: |Point", "Point: Point, from line 1");
    a_function("= |norm", "norm: fn(Point) -> Int, from line 3");
    a_constant("= LIMI|T", "LIMIT: Float, from line 2");
    the_overload_of_a_builtin("|length", "length: fn(Text) -> Int, from `length` in prelude/text.vel");
    a_variable_in_an_erroneous_expression("length(|name", "name: Text, from line 7");
    a_call("norm|(Point", "norm(Point(x: size)): Int");
    a_variable_of_a_broken_statement("> |broken", "broken: unknown, from line 5");
    nothing_at_a_keyword("|let far", "nothing");
}

#[test]
fn a_position_outside_the_program_has_nothing() {
    let analysis = analyse(SOURCE);
    for (file, line, column) in
        [("b.vel", 1, 1), ("a.vel", 0, 1), ("a.vel", 1, 0), ("a.vel", 99, 1), ("a.vel", 2, 99)]
    {
        assert_eq!(analysis.at(file, line, column), None);
    }
}
