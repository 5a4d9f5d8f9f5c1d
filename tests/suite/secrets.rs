//! Tests `Secret` values and `declassify`.

use std::collections::HashMap;
use std::sync::mpsc;

use sabline_compiler::{Analysis, NoFiles, Options, Source};
use sabline_runtime::{Artifact, Budget, Run};

use crate::support::Sandbox;

#[test]
fn check_refuses_to_post_a_secret() {
    let script = "fn main() uses io, env, net or fail {\n    let key = env(\"KEY\", \"\")\n    let body = \"key=\" + key\n    print(try post(\"https://example.com\", body))\n}\n";
    let sandbox = Sandbox::new();
    sandbox
        .write("s.vel", script)
        .run(&["check", "s.vel"])
        .exits(1)
        .says("s.vel:4: [E560] argument 2 of `post`")
        .says("came from `env` at line 2");
}

#[test]
fn declassifying_needs_its_grant() {
    let mut sandbox = Sandbox::new().with_example("key_is_set.vel");
    sandbox.run(&["key_is_set.vel", "--allow", "io,env,declassify"]).prints("API_KEY is empty\n");
    sandbox.set("API_KEY", "plum-7731");
    sandbox
        .run(&["key_is_set.vel", "--allow", "io,env:API_KEY,declassify:API_KEY"])
        .prints("API_KEY is set\n");
    for allow in [
        "io,env",
        "io,env,declassify:OTHER",
        "io,env:OTHER,declassify",
        "io,declassify,secret:API_KEY:to=a.test",
    ] {
        sandbox.run(&["key_is_set.vel", "--allow", allow]).stops_with("E310").hides("API_KEY is");
    }
}

#[test]
fn without_declassify_a_secret_never_enters_the_scripts_memory() {
    const VALUE: &str = "plum-Otter-7731-quartz";
    let text = r#"let key = env("KEY", "") let held = [upper(key), "Bearer " + key] let is_empty = declassify(key == "", "a test")"#;
    let wasm =
        Analysis::of_statements("-e", Source { identity: String::new(), text: text.into() }, &mut NoFiles)
            .build(Options::default())
            .unwrap();
    let holds_a_trace = |allow| {
        let (final_memory, memory) = mpsc::channel();
        let stored_secrets = HashMap::from([("KEY".to_owned(), VALUE.to_owned())]);
        let run = Run {
            stored_secrets,
            final_memory: Some(final_memory),
            cache_dir: None,
            ..Run::new(Budget::parse(allow).unwrap())
        };
        run.execute(Artifact::new(wasm.clone()).unwrap());
        let memory = String::from_utf8_lossy(&memory.recv().unwrap()).to_lowercase();
        VALUE.to_lowercase().split('-').any(|part| memory.contains(part))
    };
    assert!(holds_a_trace("env:KEY,declassify"));
    assert!(!holds_a_trace("env:KEY"));
    assert!(!holds_a_trace("env:KEY,declassify:OTHER"));
}

#[test]
fn no_behaviour_depends_on_a_secret_until_it_is_declassified() {
    let script = r#"
        fn strong(key: Secret of Text) requires length(key) > 99 { }
        let key = env("KEY", "")
        strong(key)
        let fault = code_at(key, 50) / (length(key) - 4)
        print("still here")
        print(declassify(fault, "a test"))"#;
    let ran = Sandbox::new().set("KEY", "plum").script(script, "io,env,declassify");
    assert_eq!(ran.stops_with("E602").stdout, "still here\n");
}

#[test]
fn asking_whether_a_variable_is_set_needs_a_grant_that_names_it() {
    let mut sandbox = Sandbox::new();
    sandbox
        .set("A", "")
        .script(r#"print([env_has("A"), env_has("B")])"#, "io,env:A,env:B")
        .prints("[true, false]\n");
    sandbox.script(r#"print(env_has("A"))"#, "io,env").stops_with("E310").says("--allow io,env,env:A");
    sandbox.script(r#"let b = try env_required("B")"#, "env:B").exits(1).says("B is not set");
}

#[test]
fn a_name_with_an_equals_sign_does_not_reach_a_bound_secret() {
    let script = r#"print(declassify(env("KEY=session", "unset"), "a test"))"#;
    Sandbox::new()
        .set("KEY", "session=0123456789")
        .script(script, "io,env,declassify,secret:KEY:to=a.test")
        .prints("unset\n");
}
