//! Snapshots of a small program after each pass.

use super::{analyse, assert_snapshot, cases, unindent};
use crate::Stage;

fn dump(test: &str, stage: Stage, source: &str) {
    let source = unindent(source);
    assert_snapshot(test, &source, &analyse(&source).dump(stage).unwrap());
}

cases! { dump:
    desugar_range(Stage::Desugared, "fn f(n: Int) uses io { for i in 1 to n * 2 invariant i > 0 { print(i) } }");
    desugar_list(Stage::Desugared, "fn f(xs: List of Int) uses io { for x in xs { if x == 0 { continue } print(x) } }");
    desugar_reevaluated_list(Stage::Desugared, "fn f(inout xs: List of Int) { for x in xs { xs[1] = x } }");
    desugar_map(Stage::Desugared, "fn f(m: Map of Text to Int) -> Int { for k in m { m = remove(m, k) } return length(m) }");
    desugar_inside_a_function_value(Stage::Desugared, "
        fn f() -> fn(Int) -> Int {
            return fn(n: Int) -> Int { for i in 0 to n { return i } return 0 }
        }");

    lower_loop_and_branch(Stage::Lowered, "
        fn main() -> Int {
            let sum = 0
            for i in 0 to 10 { if i > 4 { sum += i } }
            return sum
        }");
    lower_spreads_a_small_record(Stage::Lowered, r#"
        record P { x: Int, name: Text }
        fn moved(p: P) -> P { return P(name: p.name, x: p.x + 1) }
        fn main() -> Int { return moved(P(x: 1, name: "a")).x }"#);
    lower_instantiates_a_generic_function(Stage::Lowered, "
        fn same(x: T) -> T for any T { return x }
        fn main() -> Float { let n = same(1) return same(2.5) }");
    lower_failure(Stage::Lowered, r#"
        fn half(n: Int) -> Int or fail { if n < 0 { fail "negative" } return n / 2 }
        fn main() -> Int or fail { return try half(half(4) else 0) }"#);
    lower_closure(Stage::Lowered, "
        fn adder(n: Int) -> fn(Int) -> Int { return x => x + n }
        fn main() -> Int { let add = adder(1) return add(2) }");

    optimise_inlines_and_folds(Stage::Optimised, "
        fn double(n: Int) -> Int { return n * 2 }
        fn main() -> Int { if double(3) > 5 { return double(21) } return 0 }");
    optimise_drops_checks_that_ranges_decide(Stage::Optimised, "
        fn last(xs: List of Int) -> Int {
            let found = 0
            for i in 0 to length(xs) { found = xs[i] }
            return found
        }
        fn main() -> Int { return last([1, 2]) }");
    optimise_shares_a_repeated_computation(Stage::Optimised, "
        fn f(a: Int, b: Int) -> Int { return (a * b) - (a * b) / 4 }
        fn main() -> Int uses clock { return f(now(), 2) }");

    ownership_borrows_what_is_only_read(Stage::RefCounted, "
        fn show(t: Text) uses io { print(t) print(t) print(t) print(t) }
        fn main() uses io { show(read_line()) }");
    ownership_retains_what_is_kept_twice(Stage::RefCounted, "
        fn twice(t: Text) -> List of Text { return [t, t] }
        fn main() -> List of Text uses io { return twice(read_line()) }");
    ownership_releases_on_the_failing_path(Stage::RefCounted, "
        fn main() -> Text uses io or fail {
            let kept = read_line()
            let n = try to_int(read_line())
            return kept
        }");
}
