//! Tests that a program which other languages read differently is refused, and that its plain neighbours are not.

use sabline_abi::Code::{self, *};

use super::{analyse, cases};
use crate::Options;

fn is_refused(_test: &str, code: Code, statements: &str) {
    let analysis = analyse(&format!("-e {statements}"));
    assert_eq!(analysis.errors().first().map(|error| error.code), Some(code), "{:?}", analysis.errors());
}

fn builds(_test: &str, statements: &str) {
    assert_eq!(analyse(&format!("-e {statements}")).build(Options::default()).err(), None);
}

cases! { is_refused:
    list_grows_in_its_loop(Ambiguous, "let q = [1] for x in q { q = push(q, x) }");
    field_grows_in_its_loop(Ambiguous, "record S { q: List of Int } let s = S([1]) for i, x in enumerate(s.q) { s.q.push(x) }");
    range_end_moves(Ambiguous, "let n = 3 for i in 0 to n { n -= 1 }");
    counter_assigned(BadAssignment, "for i in 0 to 3 { i += 1 }");
    counter_read_after_its_loop(Ambiguous, "for i in 0 to 3 { } print(i)");
    outer_variable_read_after_inner_let(Ambiguous, "let x = 1 if x > 0 { let x = 2 } print(x)");
    outer_variable_read_in_the_next_iteration(Ambiguous, "let x = 1 while x < 3 { let x = x + 1 }");
    template_for_print(Ambiguous, r#"print("{} items", 3)"#);
    guard_of_two_alternatives(Ambiguous, "match (1, 2) { (a, _) | (_, a) if a > 1 => print(a), _ => print(0) }");
    none_would_end_the_loop(Ambiguous, "let xs: List of Int? = [1, none] while let x = xs.pop() { }");
    floor_division(Ambiguous, "let n = (1 + 4) // 2");
    floor_division_by_a_variable(Ambiguous, "let d = 2 print(d)\nlet n = 9 // d");
    sum_after_else(Ambiguous, "let m = {1: 1} print(m[1] else 0 + 1)");
    sum_before_else(Ambiguous, "let m = {1: 1} let t = 0 t = t + m[1] else 0");
    text_reset_by_else(Ambiguous, r#"let m = {1: "a"} let t = "" t = t + m[1] else """#);
    negative_end(Ambiguous, r#"print(substring("abc", 0, -3))"#);
    negative_count(Ambiguous, "print(skip([1], -1))");
    backslash_group(Ambiguous, r#"print(try regex_replace("a", "(a)", "\\1"))"#);
    sign_in_a_list(Ambiguous, "print([1 -2])");
    sign_after_a_statement(Ambiguous, "let a = 1 let b = a -1");
    spaced_call(Ambiguous, "fn f(n: Int) { } f (1)");
    variable_called_break(Ambiguous, "let break = 1");
    shift_beside_a_sum(Ambiguous, "print(1 << 2 + 1)");
    floored_percentage(Ambiguous, r#"let a = 1 print(f"{a / 2:.1%}")"#);
    sort_as_a_value(Ambiguous, "let xs = [2, 1] let ys = xs.sort() print(xs)");
    pair_from_tuple_keys(Ambiguous, "for a, b in {(1, 2): 3} { }");
    parameter_update_never_read(LostUpdate, "fn grow(xs: List of Int) { for i in 0 to 2 { xs = push(xs, i) } }");
    loop_item_updated(LostUpdate, "record P { n: Int } let ps = [P(1)] for p in ps { p.n = 2 } print(ps)");
    filtered_item_updated(LostUpdate, "let g = [[1]] for row in g[1:].keep_if(r => r != []) { row.push(2) } print(g)");
    chosen_item_updated(LostUpdate, "let g = [[1]] let row = g.max_by(length) row.push(2) print(g, row)");
    item_of_a_sorted_list_updated(LostUpdate, "let g = [[1]] let s = sort(g) s[0].push(2) print(g, s)");
    listed_variable_updated(LostUpdate, "let a = [1] let b = [2] for xs in [a, b] { xs.push(0) } print(a)");
    branch_value_updated(LostUpdate, "let a = [1] let t = if at_eof() { a } else { a } t.push(9) print(a)");
    walked_list_may_grow(Ambiguous, "let g = [[1]] let j = 0 for x in g[0] { g[0][0] = 5 g[j].push(7) } print(g)");
    removed_item_as_a_value(Ambiguous, "let xs = [1] let first = xs.remove_at(0) print(first)");
    guarded_floored_percentage(Ambiguous, r#"let a = 1 print(f"{if a > 0 { abs(1 / a) } else { 0 }:.1%}")"#);
    optional_number_padded(PlaceholderCount, r#"let n: Int? = 7 print(f"{n:03}")"#);
    amount_cut_short(PlaceholderCount, r#"print(f"{money(150, "EUR"):.2}")"#);
    map_value_updated(LostUpdate, "let m = {1: [1]} let xs = m[1] else [] xs.push(2) print(m)");
    parameter_updated_in_place(BadAssignment, "fn grow(xs: List of Int) { xs.push(1) }");
    captured_variable_updated(BadAssignment, "let n = 0 print([1].map_to(x => { n += x x }))");
    overlapping_inout(BadAssignment, "fn f(inout a: Int, inout b: Int) { } let xs = [1, 2] f(xs[0], xs[1])");
    missing_variant(BadMatch, "enum E { A, B(n: Int) } match A { A => print(1), B(0) => print(2) }");
    missing_length(BadMatch, "match [1] { [] => print(0), [a] => print(a) }");
    literal_in_a_let(BadMatch, "let [a, 1] = [1, 1]");
    secret_among_printed_values(SecretLeak, r#"print("key", env("K", ""))"#);
    name_that_is_no_comparison(BadMatch, "let a = 1 let b = 2 match 3 { a => print(1), b => print(2) }");
    literal_that_nothing_types(UntypedLiteral, "let xs = [] print(xs)");
    effect_in_a_stored_function(UndeclaredEffect, "let f: fn(Int) -> Int = x => { print(x) x }");
    secret_in_an_optional(SecretLeak, r#"let key: (Secret of Text)? = env("K", "") print(key)"#);
    secret_in_a_generic_record(SecretLeak, r#"record B of T { item: T } print((1, B(env("K", ""))))"#);
    secret_in_an_fstring(SecretLeak, r#"print(f"{env("K", ""):>9}")"#);
    secret_matched(SecretBranch, r#"match env("K", "") { "a" => print(1), _ => print(2) }"#);
    secret_decides_an_effect(SecretBranch, r#"let b = any_of(chars(env("K", "")), c => { print(1) true })"#);
    ever_larger_record(PolymorphicRecursion, "record R of T { next: (R of List of T)? }");
}

cases! { builds:
    try_covers_the_arguments_of_an_update(r#"let xs = [1] try xs.push(to_int("2")) print(xs)"#);
    items_replaced_in_the_loop("let xs = [1, 2] for i in 0 to length(xs) { xs[i] = 0 xs = try set_at(xs, i, 1) }");
    other_field_changed("record S { q: List of Int, n: Int } let s = S([1], 0) for x in s.q { s.n += x } print(s)");
    list_changed_before_break("let q = [1] for x in q { if x > 0 { q.push(x) break } } print(q)");
    every_branch_sets_a_name("if at_eof() { let x = 1 } else { let x = 2 } print(x)");
    comment_after_a_call("print(1) // 1");
    sign_and_text_after_else(r#"let m = {1: "a"} print(to_int("x") else -1) print(m[2] else "no " + "name")"#);
    new_list_of_old_items("let g = [[2], [1]] let s = sort(g) s.push([3]) s[0] = [] print(g, s)");
    other_list_grows("let g = [[1], [0]] for j in g[0] { g[j].push(0) } print(g)");
    entry_with_a_tuple_key("for (a, b), n in {(1, 2): 3} { print(a, b, n) }");
    number_from_a_library_function("fn bump(inout n: Int) { n += 1 } let a = 1 let b = min(a, 5) bump(b) print(a)");
    copy_stored_back("let m = {1: [1]} let xs = m[1] else [] xs.push(2) m[1] = xs print(m)");
    sort_of_a_variable_not_read_again("let xs = [2, 1] print(xs.sort())");
    variable_named_like_a_module(r#"let csv = "a,b" print(try csv.parse(csv)) print(csv.upper())"#);
    own_function_beside_a_standard_one("fn add(a: Int, b: Int) -> Int { return a + b } let s = {} s.add(add(1, 2)) print(s)");
    presence_of_a_secret(r#"let key: (Secret of Text)? = env("K", "") print(key == none)"#);
    match_in_a_contract("fn f(n: Int?) requires match n { none => true, v => v > 0 } { } f(1)");
}
