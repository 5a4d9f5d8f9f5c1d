//! Tests `sabline audit`.

use serde_json::json;

use crate::support::Sandbox;

const SCRIPT: &str = r#"let API = "https://api.example.com/v1/"

fn half(n: Int) -> Int requires n >= 0 ensures result <= n { return n / 2 }
fn strong(key: Secret of Text) requires length(key) > 9 { }
fn save(name: Text) uses fs { write_file("out/" + name, 1) }

fn main() uses io, env, fs, net, declassify, rand or fail {
    let key = env("KEY", "")
    let region = env("REGION", "")
    print(declassify(upper(region), "a region is public"))
    for page in 0 to 3 {
        print(try http.get(format("{}items?page={}", API, page)))
    }
    save(try read_file("in, 1.txt"))
}
"#;

#[test]
fn the_audit_tells_what_a_script_touches_promises_and_keeps_secret() {
    Sandbox::new().write("s.vel", SCRIPT).run(&["audit", "s.vel"]).prints(
        "AUDIT  s.vel

WHAT IT CAN TOUCH
  declassify the contents of secrets
             reached by: main
  env        environment variables, as secrets
             reached by: main
             reads: KEY, REGION
  fs         files
             reached by: save, main
             reads: in, 1.txt
             writes: out
  io         the console and the arguments
             reached by: main
  net        the network
             reached by: main
             contacts: api.example.com
  rand       random numbers (declared, but never reached)
             reached by: main

WHAT IT PROMISES
  half: requires n >= 0  [checked at runtime]
  half: ensures result <= n  [checked at runtime]
  strong: requires length(key) > 9  [never checked: it is about a secret]

WHAT IT KEEPS SECRET
  env(KEY) in main, line 8
  env(REGION) in main, line 9
  declassifies in main, line 10: a region is public

HOW TO RUN IT SAFELY
  sabline s.vel --allow 'io,declassify:REGION,env:KEY,env:REGION,fs:read:in%2C 1.txt,fs:write:out,net:api.example.com'
",
    );
}

#[test]
fn the_json_audit_has_the_references_fields_in_order() {
    let sandbox = Sandbox::new();
    let audit = sandbox.write("s.vel", SCRIPT).run(&["audit", "s.vel", "--json"]).json();
    let fields = "schema sabline_version velaris_version ok problems effects functions proven_share safe_command warnings ffi_modules loops_unshown \
        contract_coverage fs_paths net_hosts ffi_any counts prover secrets ffi_native confinement tools";
    assert!(audit.as_object().unwrap().keys().take(22).eq(fields.split_whitespace()));
    assert_eq!(audit["counts"], json!({"fs": 2, "net": 3}));
    assert_eq!(audit["functions"][0]["status"], "checked at runtime");
    assert_eq!(
        audit["secrets"]["declassifications"],
        json!([{"reason": "a region is public", "function": "main", "line": 10}])
    );

    let broken =
        sandbox.write("s.vel", "fn f() { print(1) }").run(&["audit", "s.vel", "--json"]).exits(1).json();
    assert_eq!((&broken["ok"], &broken["problems"][0]["code"]), (&json!(false), &json!("E300")));
}

#[test]
fn a_computed_target_widens_the_suggestion() {
    let script = r#"fn main() uses io, fs, net or fail {
        let n = 0
        while n < 9 { n += 1 print(try fetch("https://api.example.com" + read_line())) }
        while read_line() != "" { print(try read_file(args()[0])) } }"#;
    let audit = Sandbox::new().write("s.vel", script).run(&["audit", "s.vel", "--json"]).json();
    assert_eq!(audit["safe_command"], "sabline <file> --allow io,fs:read,net");
    assert_eq!((&audit["counts"], &audit["loops_unshown"]), (&json!({"fs": null, "net": 9}), &json!(1)));
}

#[test]
fn literals_are_followed_through_patterns_and_containers() {
    let allow = |statements: &str| {
        let script = format!(
            "record R {{ path: Text = \"a\" }} enum E {{ One(path: Text), Other }} fn main() uses io, fs or fail {{ {statements} }}"
        );
        let audit: serde_json::Value = serde_json::from_str(
            &Sandbox::new().write("s.vel", script).run(&["audit", "s.vel", "--json"]).stdout,
        )
        .unwrap();
        audit["allow"].to_string()
    };
    let narrow = allow(r#"try read_file("a")"#);
    for statements in [
        r#"let (path, n) = ("a", 1) try read_file(f"{path}")"#,
        r#"let [_, path] = ["b", "a"] try path.read_file()"#,
        r#"let path: Text? = none try read_file(path else "a")"#,
        r#"try read_file(path: R().path)"#,
        r#"match One("a") { One(path) => try read_file(path), Other => {} }"#,
        r#"for name, path in {"b": "a"} { try read_file(path) }"#,
        r#"let paths = {"b": "a"} try read_file(paths["b"])"#,
        r#"for i, path in enumerate(sort(["a"] + ["a"])[:1]) { try read_file(path) }"#,
        r#"for path in {"a",} { try read_file(path) }"#,
        r#"let texts = ["a"].map_to(path => try read_file(path))"#,
    ] {
        assert_eq!(allow(statements), narrow, "{statements}");
    }
    for statements in [
        r#"let paths = {"b": "a"} paths["c"] = upper("c") try read_file(paths["c"])"#,
        r#"let paths = ["a"] paths.push(upper("c")) try read_file(paths[-1])"#,
        r#"let r = R() r.path = upper("c") try read_file(r.path)"#,
        r#"for i, path in enumerate(["a"]) { try read_file(f"{i}") }"#,
    ] {
        assert_eq!(allow(statements), allow("try read_file(upper(\"c\"))"), "{statements}");
    }
}
