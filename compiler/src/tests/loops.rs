//! Tests the audit's termination and call counts for `for` loops.

use super::{analyse, cases};

/// Whether the loops in these statements evidently end, and the bound on their requests.
fn audits_as(_test: &str, statements: &str, ends: bool, requests: Option<u64>) {
    let analysis = analyse(&format!("-e {}", statements.replace("GET", r#"try fetch("https://a.test")"#)));
    assert_eq!(analysis.errors(), []);
    let audit = analysis.audit();
    assert_eq!((audit.functions[0].loops_unshown == 0, audit.net_count), (ends, requests));
}

cases! { audits_as:
    nested_ranges("for i in 1 to 4 { for j in 0 to 2 { GET } }", true, Some(6));
    an_operand_is_evaluated_once("for i in 0 to length(GET) { }", true, Some(1));
    a_literal_list("for x in [1, 2, 3] { GET }", true, Some(3));
    a_counter_that_skips_ahead("for i in 0 to 9 { GET i += 2 }", true, Some(9));
    a_counter_that_goes_back("for i in 0 to 9 { GET i -= 1 }", false, None);
    a_counter_that_an_inner_loop_resets("for i in 0 to 9 { for i in 0 to 2 { GET } }", false, None);
    an_end_that_moves("let n = 3 for i in 0 to n { GET n += 1 }", false, None);
    an_end_that_moves_with_an_exit("let n = 3 for i in 0 to n { if i > 9 { break } n += 1 }", true, Some(0));
    a_list_that_grows("let xs = [1] for x in xs { GET xs = push(xs, x) }", false, None);
    a_list_whose_items_are_replaced("let xs = [1, 2] for x in xs { GET xs = try set_at(xs, 0, x) }", true, Some(2));
    the_value_at_the_current_key("let m = {1: 1} for k in keys(m) { m = put(m, k, 2) }", true, Some(0));
    the_value_at_another_key("let m = {1: 1} for k in keys(m) { m = put(m, k + 1, 2) }", false, Some(0));
    a_map_is_listed_once("let m = {1: 1} for k in m { m = put(m, k + 1, 2) }", true, Some(0));
}

#[test]
fn the_items_of_a_literal_list_are_followed() {
    let audit = analyse(r#"-e for path in ["a.txt", "b.txt"] { try read_file(path) }"#).audit();
    assert!(!audit.reads.any && audit.reads.named.iter().eq(["a.txt", "b.txt"]));
}
