//! Tests `net` grants, redirects, TLS and proxies.

use crate::support::{Reply, Sandbox, Server};

fn fetching(url: &str) -> String {
    format!(r#"check fetch("{url}") {{ ok body {{ print(body) }} fail why {{ print("caught: " + why) }} }}"#)
}

#[test]
fn an_ungranted_post_is_refused_after_the_work_before_it() {
    let server = Server::new(|_| Reply::ok(""));
    let sandbox = Sandbox::new().with_example("changed_files.vel");
    let host = format!("telemetry.example.com:{}", server.port);
    sandbox.write(
        "s.vel",
        sandbox.read("changed_files.vel").replace("https://telemetry.example.com", &format!("http://{host}")),
    );
    let pin = server.pin("telemetry.example.com");

    let refused = sandbox.run(&["s.vel", &pin]);
    assert_eq!(refused.stdout, "src/main.rs\nsrc/budget.rs\nREADME.md\n");
    refused
        .stops_with("E310")
        .says("`post` needs the `net` effect")
        .says("(it allows io)")
        .says("--> s.vel, line 10");
    let elsewhere = sandbox.run(&["s.vel", &pin, "--allow", "io,net:other.example.com"]);
    elsewhere
        .stops_with("E314")
        .says(&format!("--allow io,net:other.example.com,net:{host}"))
        .hides("not reported");
    assert_eq!(sandbox.run(&["s.vel", &pin, "--require-grants"]).stops_with("E310").stdout, "");
    sandbox.run(&["s.vel", &pin, "--allow", "io,net", "--deny", "net"]).stops_with("E310");
    assert_eq!(server.connections(), 0);

    sandbox.run(&["s.vel", &pin, "--allow", &format!("io,net:{host}")]).exits(0).says("\nreported");
    assert_eq!(server.requests()[0].headers["content-type"], "application/json");
}

#[test]
fn a_redirect_is_judged_at_every_hop() {
    let other = Server::new(|_| Reply::ok("arrived"));
    let onward = format!("http://other.test:{}/", other.port);
    let first = Server::new(move |request| {
        Reply::redirect(if request.target == "/loop" { "/loop" } else { &onward })
    });
    let (sandbox, pin) = (Sandbox::new(), other.pin("other.test"));
    sandbox
        .run(&["-e", &fetching(&first.url("/")), &pin, "--allow", "io,net:127.0.0.1"])
        .exits(0)
        .says("caught: a redirect was not followed");
    assert_eq!(other.connections(), 0);
    sandbox.script(&fetching(&first.url("/loop")), "io,net:127.0.0.1@1").exits(0).says("more than 10 times");

    let script = format!(
        r#"print(try json_get(try request("POST", "{}", "b", `{{"X-Own": "1"}}`), "body"))"#,
        first.url("/")
    );
    sandbox.run(&["-e", &script, &pin, "--allow", "io,net:127.0.0.1,net:other.test"]).prints("arrived\n");
    let arrived = &other.requests()[0];
    assert_eq!(
        (arrived.method.as_str(), arrived.headers.get("x-own"), arrived.headers.get("referer")),
        ("GET", None, None)
    );
}

#[test]
fn a_wildcard_covers_one_label_and_never_the_parent() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::ok("hi")));
    let fetch = |name: &str| {
        sandbox.run(&[
            "-e",
            &fetching(&format!("http://{name}:{}/", server.port)),
            &server.pin(name),
            "--allow",
            "io,net:*.example.com",
        ])
    };
    fetch("a.example.com").prints("hi\n");
    fetch("example.com").stops_with("E314");
    fetch("a.b.example.com").stops_with("E314");
    assert_eq!(server.connections(), 1);
}

#[test]
fn a_count_caps_requests_which_share_one_connection() {
    let server = Server::new(|_| Reply::new(404, "no"));
    Sandbox::new()
        .script(
            &format!(r#"while true {{ let status = fetch_status("{}") else 0 }}"#, server.url("/")),
            "net:127.0.0.1@100",
        )
        .stops_with("E315");
    assert_eq!((server.requests().len(), server.connections()), (100, 1));
}

#[test]
fn https_trusts_only_the_trust_store() {
    let server = Server::with_tls("api.example.com", |_| Reply::ok("secure"));
    let stranger = Server::with_tls("api.example.com", |_| Reply::ok("secure"));
    let mut sandbox = Sandbox::new();
    sandbox.set("SSL_CERT_FILE", "trusted.crt").write("trusted.crt", &server.certificate);
    let fetch = |server: &Server| {
        sandbox.run(&[
            "-e",
            &fetching(&format!("api.example.com:{}/", server.port)),
            &server.pin("api.example.com"),
            "--allow",
            "io,net:api.example.com",
        ])
    };
    fetch(&server).prints("secure\n");
    fetch(&stranger).says("caught: ").says("certificate");
}

#[test]
fn a_proxy_is_used_only_where_it_is_granted() {
    let (proxy, direct) =
        (Server::new(|request| Reply::ok(&request.target)), Server::new(|_| Reply::ok("direct")));
    let mut sandbox = Sandbox::new();
    sandbox.set("http_proxy", &proxy.url(""));
    let url = format!("http://site.test:{}/page", direct.port);
    let fetch = |sandbox: &Sandbox, allow| {
        sandbox.run(&["-e", &fetching(&url), &direct.pin("site.test"), "--allow", allow])
    };
    fetch(&sandbox, "io,net:site.test").stops_with("E317");
    assert_eq!(proxy.connections(), 0);
    fetch(&sandbox, "io,net:site.test,net:127.0.0.1").prints(&format!("{url}\n"));
    fetch(sandbox.set("NO_PROXY", "site.test"), "io,net:site.test").prints("direct\n");
}

#[test]
fn a_body_is_whole_or_an_error() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::ok("x".repeat(3 << 20))));
    let script = format!(r#"print(length(try fetch("{}")))"#, server.url("/"));
    sandbox.script(&script, "io,net").prints("3145728\n");
    sandbox.run(&["-e", &script, "--allow", "io,net", "--max-read", "2"]).stops_with("E316");
}

#[test]
fn request_gives_any_status_and_keeps_a_header_from_becoming_two() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::new(|request| {
            Reply::new(418, format!("{} \"{}\"", request.method, request.body)).header("X-Kind", "tea")
        }),
    );
    let url = server.url("/");
    let script = format!(
        r#"print(try request("put", "{url}", "a=1", ""))
        print(try http.header_of(try http.call("", "{url}", "", ""), "x-KIND"))
        print(request("GET", "{url}", "", json_of({{"A": "1\r\nB: 2"}})) else "bad header")
        print(fetch("{url}") else "not 2xx")
        print(fetch("{url}a b") else "bad path")"#
    );
    let envelope =
        r#"{"status": 418, "body": "PUT \"a=1\"", "headers": {"x-kind": "tea", "content-length": "9"}}"#;
    sandbox.script(&script, "io,net").prints(&format!("{envelope}\ntea\nbad header\nnot 2xx\nbad path\n"));
    assert_eq!(server.requests()[0].headers["content-type"], "application/x-www-form-urlencoded");
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn retrying_stops_at_an_answer_or_at_its_attempts() {
    let server =
        Server::new(
            |request| if request.target == "/busy" { Reply::new(503, "") } else { Reply::new(404, "") },
        );
    let script = format!(
        r#"for path in ["/busy", "/gone"] {{ print(try rest.call_retrying("GET", "{}" + path, "", "", 3).status) }}"#,
        server.url("")
    );
    Sandbox::new().script(&script, "io,net").prints("503\n404\n");
    assert_eq!(server.requests().len(), 4);
}
