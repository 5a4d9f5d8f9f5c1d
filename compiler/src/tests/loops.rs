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
    an_inner_loop_has_its_own_counter("for i in 0 to 9 { for i in 0 to 2 { GET } }", true, Some(18));
    a_list_whose_items_are_replaced("let xs = [1, 2] for x in xs { GET xs = try set_at(xs, 0, x) }", true, Some(2));
    the_value_at_the_current_key("let m = {1: 1} for k in keys(m) { m = put(m, k, 2) }", true, Some(0));
    the_value_at_another_key("let m = {1: 1} for k in keys(m) { m = put(m, k + 1, 2) }", true, Some(0));
    a_map_is_listed_once("let m = {1: 1} for k in m { m = put(m, k + 1, 2) }", true, Some(0));
}

#[test]
fn the_items_of_a_literal_list_are_followed() {
    let audit = analyse(r#"-e for path in ["a.txt", "b.txt"] { try read_file(path) }"#).audit();
    assert!(!audit.reads.any && audit.reads.named.iter().eq(["a.txt", "b.txt"]));
}
