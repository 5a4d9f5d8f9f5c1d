//! Which definition a name means.

use super::{analyse_files, cases};

/// The last file has the name under test, as the last thing before its final `(`.
fn resolves_to(_test: &str, files: &[(&str, &str)], defining_file: &str) {
    let analysis = analyse_files(files);
    assert_eq!(analysis.errors(), []);
    let (name, text) = files[files.len() - 1];
    let element = analysis.at(name, 1, text.rfind('(').unwrap() as u32).unwrap();
    assert_eq!(element.definition.unwrap().file, defining_file);
}

const CALLS_SHA256: &str = r#"fn f() -> Text { return sha256("") }"#;
const CALLS_PARSE: &str = r#"fn f() or fail { let parsed = try parse("") }"#;

cases! { resolves_to:
    a_function_hides_a_builtin(&[
        ("a.vel", r#"import "b.vel" fn sha256(t: Text) -> Text { return t }"#), ("b.vel", CALLS_SHA256),
    ], "a.vel");
    an_older_builtin_wins_in_a_named_import(&[
        ("a.vel", r#"import "b.vel" as b fn sha256(t: Text) -> Text { return t }"#), ("b.vel", CALLS_SHA256),
    ], "prelude/encoding.vel");
    a_newer_builtin_loses_in_a_named_import(&[
        ("a.vel", r#"import "b.vel" as b fn trim(t: Text) -> Text { return t }"#),
        ("b.vel", r#"fn f() -> Text { return trim("") }"#),
    ], "a.vel");
    a_reserved_builtin_wins_over_the_files_own(&[
        ("a.vel", r#"import "b.vel" as b"#),
        ("b.vel", r#"fn upper(t: Text) -> Text { return upper(t) }"#),
    ], "prelude/text.vel");
    csv_parse_gives_way_when_it_is_first(&[
        ("a.vel", r#"import "csv.vel" import "dates.vel" import "b.vel""#), ("b.vel", CALLS_PARSE),
    ], "dates.vel");
    csv_parse_gives_way_when_it_is_last(&[
        ("a.vel", r#"import "dates.vel" import "csv.vel" import "b.vel""#), ("b.vel", CALLS_PARSE),
    ], "dates.vel");
    csv_parse_stands_alone(&[("a.vel", r#"import "csv.vel" import "b.vel""#), ("b.vel", CALLS_PARSE)], "csv.vel");
}

#[test]
fn a_standard_record_has_a_bare_name_once_its_module_is_loaded() {
    let errors = |text| analyse_files(&[("a.vel", text)]).errors().len();
    assert_eq!(errors("fn f(a: Date) { }"), 1);
    assert_eq!(errors("fn f(a: Date, b: dates.Date) { }"), 0);
    // `github` names `rest`.
    assert_eq!(errors(r#"import "github.vel" as g fn f(a: RestAnswer) { }"#), 0);
}
