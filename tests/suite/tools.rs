//! `tool`, its manifest and its protocol.

use serde_json::{Value, json};

use crate::support::{Ran, SABLINE, Sandbox, repository};

fn hosted() -> Sandbox {
    let text = json!({ "type": "string", "maxLength": 20 });
    let manifest = json!({
        "schema": "sabline.tools/1",
        "tools": {
            "search": { "arguments": { "properties": { "query": text, "page": { "type": "integer", "minimum": 1 } }, "required": ["query"] }, "cost": 2 },
            "mail": { "arguments": { "properties": { "to": text } } },
            "key": { "result": "secret" },
            "wipe": {},
        },
        "allow": ["tool:search", "tool:mail:to=*.test", "tool:key"],
        "ceiling": { "cost": 5, "unit": "credits" },
    });
    let sandbox = Sandbox::new();
    sandbox.write("tools.json", manifest.to_string());
    sandbox
}

fn run(sandbox: &Sandbox, script: &str, allow: &str, answers: &str) -> (Ran, Vec<Value>) {
    let ran = sandbox.run_with_input(
        &["-e", script, "--allow", allow, "--tools", "tools.json", "--receipt", "r.json"],
        answers,
    );
    assert!(ran.stdout.is_ascii());
    let events = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (ran, events)
}

#[test]
fn calls_and_output_are_events_and_answers_come_back() {
    let sandbox = hosted();
    let script = r#"
        print("é\n{\"event\": \"call\"}" + read_line())
        print(try tool("search", `{"query": "evil", "query": "tea"}`))
        check tool("mail", `{"to": "a@b.test"}`) { ok _ { } fail why { print(why) } }
        print(declassify(length(try tool_secret("key", "{}")), "its length"))
    "#;
    let answers = "{\"id\":1,\"result\":{\"a\":[1,null]},\"cost\":0.5}\r\n{\"id\":2,\"error\":\"full\"}\n{\"id\":3,\"result\":\"hunter2\"}\n";
    let (ran, events) =
        run(&sandbox, script, "io,declassify,tool:search,tool:mail:to=*@b.test,tool:key", answers);
    ran.exits(0).hides("hunter2");
    assert_eq!(events[0]["tools"], json!(["key", "mail", "search", "wipe"]));
    let shown: Vec<_> = events
        .iter()
        .map(|event| event.get("text").or(event.get("tool")).unwrap_or(&event["event"]))
        .collect();
    let expected = [
        "ready",
        "é",
        "{\"event\": \"call\"}",
        "search",
        "{\"a\": [1, null]}",
        "mail",
        "the tool `mail` failed: full",
        "key",
        "7",
        "exit",
    ];
    assert_eq!(shown, expected);
    assert_eq!(
        events[3],
        json!({ "event": "call", "id": 1, "tool": "search", "arguments": { "query": "tea" } })
    );
    assert_eq!([&events[9]["status"], &events[9]["calls_used"], &events[9]["cost_used"]], [0.0, 3.0, 0.5]);

    let receipt = sandbox.json("r.json");
    let held = json!({ "tool": "mail", "line": 4, "times": 1, "secret": false, "held_to": ["tool:mail:to=*@b.test", "tool:mail:to=*.test"] });
    assert_eq!(receipt["predicate"]["tool_calls"][1], held);
    assert!(["tea", "hunter2", "a@b"].iter().all(|value| !receipt.to_string().contains(value)));
}

#[test]
fn a_refused_call_never_reaches_the_host() {
    let sandbox = hosted();
    let answers: String = (1..=3).map(|id| format!("{{\"id\":{id},\"result\":\"\"}}\n")).collect();
    for (call, allow, code, reached) in [
        (r#""search", `{"query": "x"}`"#, "io", "E310", 0),
        (r#""other", "{}""#, "tool", "E320", 0),
        (r#""search", "{}""#, "tool", "E323", 0),
        (r#""search", "[]""#, "tool", "E323", 0),
        (r#""search", `{"query": 1}`"#, "tool", "E323", 0),
        (r#""search", `{"query": "x", "page": 0}`"#, "tool", "E323", 0),
        (r#""search", `{"query": "x", "more": 0}`"#, "tool", "E323", 0),
        (r#""key", "{}""#, "tool", "E323", 0),
        (r#""wipe", "{}""#, "tool", "E321", 0),
        (r#""search", `{"query": "x"}`"#, "tool:mail,tool@9", "E321", 0),
        (r#""mail", `{"to": "a@c.test"}`"#, "tool:mail:to=*@b.test,tool:mail@9", "E321", 0),
        (r#""mail", "{}""#, "tool", "E321", 0),
        (r#""search", `{"query": "x"}`"#, "tool:search@1", "E322", 1),
        (r#""search", `{"query": "x"}`"#, "tool@1", "E322", 1),
        (r#""search", `{"query": "x"}`"#, "tool", "E322", 2),
    ] {
        let (ran, events) =
            run(&sandbox, &format!("for i in 0 to 3 {{ try tool({call}) }}"), allow, &answers);
        ran.stops_with(code);
        assert_eq!(
            (events.len() - 2, &events[events.len() - 1]["status"]),
            (reached, &json!(1)),
            "{call} {allow}"
        );
    }
    sandbox.script(r#"try tool("search", "{}")"#, "tool").stops_with("E320");
}

#[test]
fn a_host_that_breaks_the_protocol_ends_the_run() {
    let sandbox = hosted();
    let script = r#"print(tool("search", `{"query": "x"}`) else "caught")"#;
    for answer in [
        "",
        "x",
        "[]",
        r#"{"id":2,"result":1}"#,
        r#"{"id":1}"#,
        r#"{"id":1,"result":1,"error":1}"#,
        r#"{"id":1,"result":1,"cost":-1}"#,
    ] {
        run(&sandbox, script, "io,tool", answer).0.stops_with("E324");
    }
    run(&sandbox, script, "io,tool", r#"{"id":1,"result":"hunter2","secret":true}"#)
        .0
        .stops_with("E323")
        .hides("hunter2");
    for (flag, code) in [("--tool-timeout", "E324"), ("--timeout", "E610")] {
        let mut command = sandbox
            .command(SABLINE, &["-e", script, "--allow", "io,tool", "--tools", "tools.json", flag, "0.5"]);
        let mut run = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let _silent = run.stdin.take();
        Ran::from(run.wait_with_output().unwrap()).stops_with(code).says(r#""event":"exit""#);
    }
}

#[test]
fn a_manifest_may_promise_only_what_is_checked() {
    let sandbox = Sandbox::new();
    for (rest, cause) in [
        (r#""tools": {"a": {"arguments": {"pattern": "x"}}}"#, "pattern"),
        (r#""tools": {"a b": {}}"#, "a b"),
        (r#""tools": {}, "allow": ["net"]"#, "only `tool`"),
        (r#""tools": {}, "ceiling": {"call": 1}"#, "call"),
    ] {
        sandbox.write("tools.json", format!(r#"{{"schema": "sabline.tools/1", {rest}}}"#));
        sandbox.run(&["-e", "print(1)", "--tools", "tools.json"]).exits(2).says(cause);
    }
}

#[test]
fn the_example_host_runs_its_script() {
    Sandbox::new()
        .shell(&format!("python3 '{}'", repository("examples/tools/host.py").display()))
        .prints("tea: 12 left\ncoffee: 0 left\nsent to stores@example.com\nspent 7 credits\n");
}
