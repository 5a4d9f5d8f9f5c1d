//! Each wrong program becomes the right one when its edits are applied.

use super::{analyse, apply, cases, problems};

fn becomes(_test: &str, wrong: &str, right: &str) {
    let mut source = wrong.to_owned();
    for _ in 0..10 {
        let analysis = analyse(&source);
        let Some(problem) = problems(&analysis).next() else { break };
        assert!(!problem.edits().is_empty(), "{problem} has no edit, in: {source}");
        source = apply(&source, problem.edits());
    }
    assert_eq!(source, right);
    assert_eq!(problems(&analyse(&source)).next(), None);
}

fn has_no_edit(_test: &str, wrong: &str) {
    let analysis = analyse(wrong);
    assert_eq!(analysis.errors().len(), 1);
    assert_eq!(analysis.errors()[0].edits(), []);
}

#[test]
fn all_the_edits_to_one_signature_can_be_applied_together() {
    let source = r#"fn f() { print(try to_int("1")) print(try to_int("2")) return 1 return "a" }"#;
    let mut edits: Vec<_> =
        analyse(source).errors().iter().flat_map(|error| error.edits().to_vec()).collect();
    edits.sort_by_key(|edit| edit.location.column);
    let signature = apply(source, &edits).split('{').next().unwrap().to_owned();
    assert!(
        ["fn f() -> Int uses io or fail ", "fn f() -> Int or fail uses io "].contains(&&*signature),
        "{signature}"
    );
}

cases! { becomes:
    logical_operators("-e print(true&&!false || 1 === 1)", "-e print(true and not false or 1 == 1)");
    semicolons("-e print(1);print(2);", "-e print(1) print(2)");
    hash_comment("-e print(1) # one", "-e print(1) // one");
    block_comment("/* a\n b */\nfn f() { }", "// a\n// b\nfn f() { }");
    single_quotes(r#"-e print('say "é"' + 'x')"#, r#"-e print("say \"é\"" + "x")"#);
    unclosed_brackets("fn f() uses io {\n    print(length([1])\n    print([2][0\n}", "fn f() uses io {\n    print(length([1]))\n    print([2][0])\n}");
    misspelt_assignment("-e let total = 0 totl = total + 1", "-e let total = 0 total = total + 1");
    try_with_else(r#"-e print(try to_int("3") else 0)"#, r#"-e print(to_int("3") else 0)"#);
    field_named_with_equals("-e record P { x: Int } print(P(x = 1))", "-e record P { x: Int } print(P(x: 1))");
    unknown_escapes(r#"-e print("\d+\.\n")"#, r#"-e print("\\d+\\.\n")"#);
    elif("-e if true { } elif false { }", "-e if true { } else if false { }");
    endless_loop("-e loop { break }", "-e while true { break }");
    let_mut("-e let mut n = 1", "-e let n = 1");
    var("-e var n = 1 print(n)", "-e let n = 1 print(n)");
    const_with_a_type("-e const n: Int = 1", "-e let n: Int = 1");
    colon_equals("-e n := 1", "-e let n = 1");
    assignment_without_let("-e n = 1", "-e let n = 1");
    increment("-e let n = 1 n++", "-e let n = 1 n += 1");
    range_dots("-e for i in 0..3 { print(i) }", "-e for i in 0 to 3 { print(i) }");
    assignment_as_condition("-e if 1 = 2 { }", "-e if 1 == 2 { }");
    capitalised_booleans("-e print(True or False)", "-e print(true or false)");
    foreign_function_names("-e println(str(len([1])))", "-e print(to_text(length([1])))");
    method_from_another_language(r#"-e print("a".len())"#, r#"-e print("a".length())"#);
    length_as_a_field("-e let xs = [1] print(xs.length)", "-e let xs = [1] print(xs.length())");
    misspelt_variable("-e let total = 1 print(totl)", "-e let total = 1 print(total)");
    misspelt_function("-e pritn(1)", "-e print(1)");
    misspelt_field("record P { name: Text } fn f(p: P) -> Text { return p.nmae }",
        "record P { name: Text } fn f(p: P) -> Text { return p.name }");
    type_names("fn f(a: int, b: String, c: Date) { }", "fn f(a: Int, b: Text, c: dates.Date) { }");
    type_brackets("fn f(a: List<Int>, b: dict[str, int]) { }", "fn f(a: List of Int, b: Map of Text to Int) { }");
    double_secret("fn f(a: Secret of Secret of Text) { }", "fn f(a: Secret of Text) { }");
    missing_colon("record P { x Int }", "record P { x: Int }");
    result_after_a_colon("function f(): Int { return 1 }", "fn f() -> Int { return 1 }");
    foreign_declarations("struct P { x: Int }\nconst N = 1\npub fn f() { }", "record P { x: Int }\nlet N = 1\nfn f() { }");
    first_effect("fn f() -> Int or fail { print(1) return 1 }", "fn f() -> Int uses io or fail { print(1) return 1 }");
    further_effect("fn f() uses io { print(now()) }", "fn f() uses io, clock { print(now()) }");
    missing_or_fail(r#"fn f() uses io requires true { fail "no" }"#, r#"fn f() uses io or fail requires true { fail "no" }"#);
    missing_try(r#"fn f() -> Int { return to_int("1") }"#, r#"fn f() -> Int or fail { return try to_int("1") }"#);
    needless_try("-e print(try abs(1))", "-e print(abs(1))");
    needless_else("-e print(abs(1) else 0)", "-e print(abs(1))");
    needless_ok_name("-e check make_dir(\"d\") { ok v{ } fail why { } }", "-e check make_dir(\"d\") { ok { } fail why { } }");
    missing_result_type("fn f() uses io { return 1 }", "fn f() -> Int uses io { return 1 }");
    int_to_float("-e let n = 1 let a: Float = n print(n * a)",
        "-e let n = 1 let a: Float = to_float(n) print(to_float(n) * a)");
    conversion_around_try(r#"-e let a: Float = try to_int("1")"#, r#"-e let a: Float = to_float(try to_int("1"))"#);
    conversion_that_can_fail("fn f(t: Text) -> Int { return t }", "fn f(t: Text) -> Int or fail { return try to_int(t) }");
    conditions(r#"-e if "a" { } if to_int("1") else 0 { }"#, r#"-e if length("a") > 0 { } if (to_int("1") else 0) != 0 { }"#);
    loop_over_a_number("-e for i in 3 { }", "-e for i in 0 to 3 { }");
    discarded_update("-e let xs = [1] push(xs, 2)", "-e let xs = [1] xs = push(xs, 2)");
    discarded_result(r#"-e upper("a")"#, r#"-e let result = upper("a")"#);
    after_wide_characters_and_crlf("fn f() -> Bool {\r\n    let t = \"é😀\" return True\r\n}",
        "fn f() -> Bool {\r\n    let t = \"é😀\" return true\r\n}");
}

cases! { has_no_edit:
    floored_division_for_a_float("-e let x: Float = 1 / 2");
    float_added_to_an_int_variable("-e let n = 1 n = n + 0.5");
    text_that_is_no_number(r#"fn f() -> Int { return "x" }"#);
    bang_after_a_comparison("-e print(true == !false)");
    semicolon_before_a_minus("-e let a = 1 let c = a; - a");
    rust_macro(r#"-e println!("hi")"#);
    lower_case_list("record C { q: list of Int }");
    function_with_no_result_as_a_value("-e fn f(x: Int) { } print(map_to([1], f))");
    money_of_any_type("fn h(x: T) for any T { let e: List of Money of T = [] }");
    target_of_a_compound_assignment("-e let n = 1 n += 0.5");
    renamed_function_with_other_arguments("-e print(count([1], 1))");
    fallback_after_a_list_index("-e let xs = [1] print(xs[3] else 0)");
    try_that_a_function_value_cannot_have("-e let f = fn(t: Text) -> Int { return t }");
    block_comment_before_code("-e /* a */ print(1)");
}
