//! Keys that a script uses and never sees.

use crate::support::{Ran, Reply, Request, Sandbox, Server};

const KEY: &str = "plum-Otter-7731/quartz";

fn echo(request: &Request) -> Reply {
    let sent =
        request.headers.get("authorization").or(request.headers.get("x-key")).cloned().unwrap_or_default();
    Reply::ok(format!("{} {sent}", request.target)).header("X-Echo", &sent)
}

fn call(url: &str, headers: &str, credential: &str, allow: &str, pin: &str) -> Ran {
    let script = format!(
        r#"let key = env("KEY", "") print(request_auth("GET", "{url}", "", `{headers}`, {credential}) else "failed")"#
    );
    let ran = Sandbox::new().set("KEY", KEY).run(&["-e", &script, "--allow", allow, pin]);
    ran.hides("Otter");
    ran
}

#[test]
fn a_key_is_sent_where_its_grant_says_and_masked_in_the_response() {
    let server = Server::new(echo);
    let send = |credential, place| {
        call(
            &server.url("/?key=mine&a=1"),
            "",
            credential,
            &format!("io,secret:KEY:to=127.0.0.1{place}"),
            "--",
        )
    };
    send(r#""Bearer " + key"#, "").says("Bearer [redacted:KEY]").says(r#""x-echo": "Bearer [redacted:KEY]""#);
    send("key", ":header=X-Key").says("[redacted:KEY]");
    send("key", ":query=key").says("/?a=1&key=[redacted:KEY]");
    send(r#"basic_auth("me", key)"#, "").says("[redacted:KEY]").hides("cGx1bS1P");
    let requests = server.requests();
    assert_eq!(requests[0].headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(
        (requests[1].headers["x-key"].as_str(), requests[1].headers.get("authorization")),
        (KEY, None)
    );
    assert_eq!(requests[2].target, "/?a=1&key=plum-Otter-7731%2Fquartz");
    assert_eq!(requests[3].headers["authorization"], "Basic bWU6cGx1bS1PdHRlci03NzMxL3F1YXJ0eg==");
}

#[test]
fn another_granted_host_is_refused_before_any_connection() {
    let server = Server::new(echo);
    let url = format!("http://other.test:{}/", server.port);
    call(&url, "", "key", "io,secret:KEY:to=api.test,net:other.test", &server.pin("other.test"))
        .stops_with("E314")
        .says("secret:KEY:to=other.test");
    call(&server.url("/"), "", "key", "io,env,net", "--").stops_with("E314");
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_computed_credential_or_a_request_that_would_defeat_masking_is_refused() {
    let server = Server::new(echo);
    let send =
        |headers, credential| call(&server.url("/"), headers, credential, "io,secret:KEY:to=127.0.0.1", "--");
    for computed in [
        "upper(key)",
        r#"key + "x""#,
        r#""guess" + key"#,
        r#""a b " + key"#,
        r#""A " + ("B " + key)"#,
        r#"basic_auth("me", "A " + key)"#,
    ] {
        send("", computed).stops_with("E564");
    }
    for headers in
        [r#"{"HOST": "other.test"}"#, r#"{"Range": "bytes=0-9"}"#, r#"{"Accept-Encoding": "gzip"}"#]
    {
        send(headers, "key").stops_with("E564");
    }
    let trace = format!(r#"try request_auth("trace", "{}", "", "", env("KEY", ""))"#, server.url("/"));
    Sandbox::new().script(&trace, "secret:KEY:to=127.0.0.1").stops_with("E564");
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_redirect_carries_the_key_only_where_its_grant_reaches() {
    let other = Server::new(echo);
    let onward = format!("http://other.test:{}", other.port);
    let first = Server::new(move |request| match request.target.as_str() {
        "/within" => Reply::redirect("/end"),
        "/end" => echo(request),
        target => Reply::redirect(&format!("{onward}{target}")),
    });
    let send = |path, place| {
        call(
            &first.url(path),
            "",
            "key",
            &format!("io,net:other.test,secret:KEY:to=127.0.0.1{place}"),
            &other.pin("other.test"),
        )
    };
    send("/within", "").says("/end [redacted:KEY]");
    send("/away", "").says(r#""body": "/away ""#);
    send("/away", ":query=key").prints("failed\n");
    assert_eq!(
        other.requests().iter().map(|request| request.headers.get("authorization")).collect::<Vec<_>>(),
        [None]
    );
}

#[test]
fn only_the_bound_hosts_answers_are_masked() {
    let server = Server::new(|request| Reply::ok(&request.body));
    let guess = format!(r#"print(try post("{}", "{KEY}"))"#, server.url("/"));
    Sandbox::new()
        .set("KEY", KEY)
        .script(&guess, "io,net:127.0.0.1,secret:KEY:to=api.test")
        .prints(&format!("{KEY}\n"));
}

#[test]
fn a_right_guess_at_part_of_a_key_is_not_masked() {
    let server = Server::new(|request| Reply::ok(&request.body));
    let guess = format!(r#"print(try post("{}", hex_encode("plum-Otter-7731")))"#, server.url("/"));
    Sandbox::new()
        .set("KEY", KEY)
        .script(&guess, "io,secret:KEY:to=127.0.0.1")
        .prints("706c756d2d4f747465722d37373331\n");
}

#[test]
fn a_key_can_come_from_a_file() {
    let (server, sandbox) = (Server::new(echo), Sandbox::new());
    let script = format!(
        r#"print(try rest.call_auth("GET", "{}", "", "", try read_file_secret("api.key")).body)"#,
        server.url("/")
    );
    sandbox
        .write("api.key", format!("{KEY}\r\n"))
        .script(&script, "io,secret:./api.key:to=127.0.0.1")
        .prints("/ [redacted:file]\n");
    assert_eq!(server.requests()[0].headers["authorization"], KEY);
    sandbox
        .script(
            r#"print(declassify(try read_file_secret("api.key"), "a test"))"#,
            "io,declassify,secret:./api.key:to=127.0.0.1",
        )
        .stops_with("E310");
}

/// GitHub's documented behaviour: bearer tokens, `Link` paging, pull requests among the issues, and errors with a `message`.
fn github(request: &Request) -> Reply {
    if request.headers.get("authorization") != Some(&format!("Bearer {KEY}"))
        || !request.headers.contains_key("user-agent")
    {
        return Reply::new(401, r#"{"message": "Bad credentials"}"#);
    }
    let next = r#"<https://api.github.com/repositories/1/issues?page=2>; rel="next", <https://api.github.com/repositories/1/issues?page=2>; rel="last""#;
    match (request.method.as_str(), request.target.as_str()) {
        ("GET", "/repos/o/r/issues?per_page=100&state=open") => Reply::ok(
            r#"[{"number": 3, "title": "Crash"}, {"number": 2, "title": "Fix", "pull_request": {}}]"#,
        )
        .header("Link", next),
        ("GET", "/repositories/1/issues?page=2") => Reply::ok(r#"[{"number": 1, "title": "Docs"}]"#)
            .header("Link", r#"<https://api.github.com/x>; rel="prev""#),
        ("GET", "/repos/o/r/contents/docs/a%20b.md?ref=v1")
            if request.headers["accept"] == "application/vnd.github.raw+json" =>
        {
            Reply::ok("# Title")
        }
        ("GET", "/repos/o/r/commits/heads/main/check-runs?per_page=100") => {
            Reply::ok(r#"{"total_count": 1, "check_runs": [{"name": "ci"}]}"#)
        }
        ("GET", "/repos/o/r" | "/repos/o/r/releases/latest") => Reply::ok(r#"{"id": 1}"#),
        (
            "GET",
            "/users/o/repos?per_page=100"
            | "/repos/o/r/releases?per_page=100"
            | "/repos/o/r/pulls?per_page=100&state=all",
        ) => Reply::ok(r#"[{"id": 2}]"#),
        ("POST", "/repos/o/r/issues" | "/repos/o/r/issues/3/comments") => Reply::new(201, &request.body),
        _ => Reply::new(404, r#"{"message": "Not Found"}"#),
    }
}

#[test]
fn github_is_paged_with_a_stored_token_and_no_declassify() {
    let server = Server::with_tls("api.github.com", github);
    let mut sandbox = Sandbox::new().with_example("issues.vel");
    sandbox.set("SSL_CERT_FILE", "trusted.crt").write("trusted.crt", &server.certificate);
    sandbox.run_with_input(&["env", "add", "GITHUB_TOKEN", "--stdin"], KEY).exits(0);
    sandbox.set("https_proxy", &server.url(""));
    let flags = [
        "--resolve=api.github.com:443:127.0.0.1",
        "--allow",
        "io,secret:GITHUB_TOKEN:to=api.github.com,net:127.0.0.1",
    ];
    sandbox.run(&[&["issues.vel", "o", "r"], &flags[..]].concat()).prints("#3 Crash\n#1 Docs\n");
    sandbox.run(&[&["issues.vel", "o", "none"], &flags[..]].concat()).exits(1).says("status 404: Not Found");
    sandbox
        .run(&["audit", "issues.vel"])
        .says("sends GITHUB_TOKEN to api.github.com")
        .says("--allow io,secret:GITHUB_TOKEN:to=api.github.com");

    let others = r#"let t = env("GITHUB_TOKEN", "")
        print([try github.file_text(t, "o", "r", "docs/a b.md", "v1"), try github.repo(t, "o", "r"), try github.latest_release(t, "o", "r")])
        print([try github.check_runs(t, "o", "r", "heads/main"), try github.repos_of(t, "o"), try github.releases(t, "o", "r"), try github.pulls(t, "o", "r", "all")])
        print([try github.create_issue(t, "o", "r", "A \"b\"", "c"), try github.create_comment(t, "o", "r", 3, "d")])"#;
    sandbox.run(&[&["-e", others], &flags[..]].concat()).prints(
        "[# Title, {\"id\": 1}, {\"id\": 1}]\n[[{\"name\": \"ci\"}], [{\"id\": 2}], [{\"id\": 2}], [{\"id\": 2}]]\n\
        [{\"title\": \"A \\\"b\\\"\", \"body\": \"c\"}, {\"body\": \"d\"}]\n",
    );
    let log = sandbox.run(&["env", "log", "--json"]).json();
    assert_eq!(
        (&log[1]["action"], &log[1]["program"], &log[1]["reveal"]),
        (&"script".into(), &"issues.vel".into(), &false.into())
    );
}
