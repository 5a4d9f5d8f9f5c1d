//! Snapshots of the checker's errors and their labels.

use super::{cases, diagnose};

cases! { diagnose:
    duplicates(r#"
        record P { x: Int, x: Text }
        fn f() { let m = {"a": 1, "a": 2} let p = P(x: 1, x: 2) }
        fn f() { }
        fn P() { }
        fn upper() { }"#);
    declared_types(r#"
        record P { x: Int, y: Int }
        fn f(n: Int) -> Text {
            let t: Text = [n]
            n = true
            let p = P(x: true)
            f(p)
            f()
            return p.z
        }"#);
    results("
        fn f(n: Int) -> Int {
            if n > 0 { return }
            if n > 1 { return [n] }
        }");
    two_types_on_two_paths(r#"
        fn f(c: Bool) uses io {
            if c { let v = 1 } else { let v = "one" }
            print(v)
        }"#);
    effects("
        let NOW = now()
        fn f() uses io { print(random(6)) }
        fn g() { let h = fn() -> Int { return now() } print(1) }");
    failures(r#"
        fn f(t: Text) {
            let a = to_int(t)
            let b = try to_int(t)
            let c = abs(1) else 0
            fail "no"
        }"#);
    secrets(r#"
        fn f(token: Secret of Text) uses io, env {
            let key = env("KEY", "")
            print("key: " + key)
            if token == "" { }
        }"#);
    constants("
        let A = B
        let B = A
        let C = 1
        fn f() { C = 2 }");
    generics(r#"
        fn pair(a: T, b: T) -> List of T for any T { return [a, b] }
        fn f() or fail {
            let a = pair(1, true)
            let b = sort_by([1], n => [n])
            let c = try from_json("1")
            let d = length(1)
        }"#);
}
