//! Tests HTTP responses: decoding, headers, redirects and retries.

use std::io::Write;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};

use crate::support::{Ran, Reply, Request, Sandbox, Server};

/// `URL` in the script stands for the server's.
fn run(server: &Server, script: &str) -> Ran {
    Sandbox::new().script(&format!(r#"let URL = "{}" {script}"#, server.url("")), "io,net,clock")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_body_is_decoded_by_its_charset_or_is_a_failure() {
    let fetch = |kind: &'static str, body: &'static [u8]| {
        let server = Server::new(move |_| Reply::ok(body).header("Content-Type", kind));
        run(&server, "print(try fetch_status(URL)) print(try fetch(URL))")
    };
    fetch("text/plain; charset=ISO-8859-1", b"caf\xe9").prints("200\ncafé\n");
    fetch(r#"application/json;Charset="shift_jis""#, b"\x93\xfa").prints("200\n日\n");
    fetch("application/json; charset=ISO-8859-1", "é".as_bytes()).prints("200\né\n");
    fetch("text/csv", b"\xff\xfe\xe9\0").prints("200\né\n");
    fetch("text/plain; charset=us-ascii", "é".as_bytes()).prints("200\né\n");
    for kind in ["image/png", "image/png; charset=ISO-8859-1", "text/plain", "text/plain; charset=utf-8"] {
        fetch(kind, b"\x89PNG").exits(1).says("200\n").says("not UTF-8 text").says(&kind.to_lowercase());
    }
}

#[test]
fn an_error_page_that_is_not_text_keeps_its_status_and_a_download_is_not_repeated() {
    let server = Server::new(|request| Reply::new(request.target[1..].parse().unwrap(), b"caf\xe9"));
    run(
        &server,
        r#"let answer = try rest.call("GET", URL + "/404", "", "") print(answer.status + answer.body)"#,
    )
    .prints("404caf\\xe9\n");
    run(&server, r#"try rest.call_patiently("GET", URL + "/200", "", "", 5)"#).exits(1);
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_page_on_another_origin_gets_none_of_the_headers() {
    let other = Server::new(|_| Reply::ok("2"));
    let link = format!("<{}>; rel=next", other.url("/"));
    let first = Server::new(move |_| Reply::ok("1").header("Link", &link));
    run(&first, r#"print(try rest.pages(URL, `{"X-Key": "k"}`))"#).prints("[1, 2]\n");
    assert_eq!(
        [first, other].map(|server| server.requests()[0].headers.contains_key("x-key")),
        [true, false]
    );
}

#[test]
fn a_compressed_body_is_unpacked_whole_or_is_a_failure() {
    let (mut zlib, mut raw) = (
        ZlibEncoder::new(Vec::new(), Compression::fast()),
        DeflateEncoder::new(Vec::new(), Compression::fast()),
    );
    zlib.write_all(b"ab").and(raw.write_all(b"ab")).unwrap();
    let fetch = |coding: &'static str, body: Vec<u8>| {
        run(
            &Server::new(move |_| Reply::ok(&body).header("Content-Encoding", coding)),
            "print(try fetch(URL))",
        )
    };
    fetch("gzip", [gzip(b"a"), gzip(b"b")].concat()).prints("ab\n");
    fetch("GZIP, gzip", gzip(&gzip(b"ab"))).prints("ab\n");
    fetch("deflate", zlib.finish().unwrap()).prints("ab\n");
    fetch("deflate", raw.finish().unwrap()).prints("ab\n");
    fetch("gzip", gzip(b"ab")[..12].to_vec()).exits(1).says("cannot be unpacked");
    fetch("br", b"ab".to_vec()).exits(1).says("`br`");
}

#[test]
fn a_key_is_masked_whatever_the_compression_and_the_charset() {
    let server = Server::new(|request| {
        let key = request.headers["authorization"].as_str();
        match request.target.as_str() {
            "/gzip" => Reply::ok(gzip(key.as_bytes())).header("Content-Encoding", "gzip"),
            "/utf16" => Reply::ok(Vec::from_iter(key.encode_utf16().flat_map(u16::to_le_bytes)))
                .header("Content-Type", "text/plain; charset=utf-16le"),
            // The first byte would make one character with the key's first.
            _ => Reply::ok([b"\x93", key.as_bytes()].concat())
                .header("Content-Type", "text/plain; charset=shift_jis"),
        }
    });
    let mut sandbox = Sandbox::new();
    sandbox.set("KEY", "plum-7731-0123");
    for path in ["/gzip", "/utf16", "/shift_jis"] {
        let script =
            format!(r#"print(try request_auth("GET", "{}", "", "", env("KEY", "")))"#, server.url(path));
        let ran = sandbox.script(&script, "io,secret:KEY:to=127.0.0.1");
        assert_eq!(
            ran.exits(0).says("redacted:KEY]").hides("7731").stdout.contains("content-length"),
            path != "/gzip"
        );
    }
}

#[test]
fn pages_follow_a_repeated_link_from_where_a_redirect_led() {
    let server = Server::new(|request| match request.target.as_str() {
        "/old" => Reply::redirect("/v2/items"),
        "/v2/items" => {
            Reply::ok("1").header("Link", "<more>; rel=\"next\"").header("Link", "<more>; rel=\"last\"")
        }
        "/v2/more" => Reply::ok("2").header("Set-Cookie", "a=1").header("Set-Cookie", "b=2"),
        _ => Reply::new(404, ""),
    });
    let script = r#"print(try rest.pages(URL + "/old", "")) print(try http.header_of(try http.call("GET", URL + "/v2/more", "", ""), "set-cookie"))"#;
    run(&server, script).prints("[1, 2]\na=1\nb=2\n");
}

/// Each request is made by curl and by us, and the server must see the same and we must print the same.
#[test]
fn redirects_are_followed_as_curl_follows_them() {
    let server = Server::new(|Request { method, target, body, .. }| match target.strip_prefix("/by/") {
        Some(status) => Reply::new(status.parse().unwrap(), "").header("Location", "../é?a=b#c"),
        None => Reply::ok(format!("{method} {} {body}", target.to_uppercase())),
    });
    let sandbox = Sandbox::new();
    let cases = [301, 302, 303, 307, 308].into_iter().flat_map(|status| [("GET", status), ("POST", status)]);
    for (method, status) in cases.chain([("PUT", 307), ("DELETE", 308)]) {
        let (url, body) = (server.url(&format!("/by/{status}")), if method == "GET" { "" } else { "b" });
        let flags = match method {
            "GET" => String::new(),
            "POST" => format!("-d {body}"),
            _ => format!("-X {method} -d {body}"),
        };
        let curl = sandbox.shell(&format!("curl -sSL {flags} {url}; echo")).stdout;
        run(&server, &format!(r#"print(try http.call("{method}", "{url}", "{body}", "").body)"#))
            .prints(&curl);
    }
}

#[test]
fn no_redirect_takes_a_body_to_another_origin_or_leaves_https() {
    let plain = Server::new(|_| Reply::ok("arrived"));
    let onward = plain.url("/");
    let secure = Server::with_tls("a.test", move |_| Reply::new(307, "").header("Location", &onward));
    let mut sandbox = Sandbox::new();
    sandbox.set("SSL_CERT_FILE", "trusted.crt").write("trusted.crt", &secure.certificate);
    for (call, reason) in [("fetch(@)", "plain HTTP"), (r#"post(@, "b")"#, "status 307")] {
        let script = format!("try {}", call.replace('@', &format!(r#""https://a.test:{}/""#, secure.port)));
        sandbox.run(&["-e", &script, "--allow", "net", &secure.pin("a.test")]).exits(1).says(reason);
    }
    assert_eq!(plain.connections(), 0);
}

#[test]
fn a_request_that_may_have_been_applied_is_repeated_only_if_that_is_safe() {
    let key = r#"{"Idempotency-Key": "1"}"#;
    for (method, headers, path, sent) in [
        ("POST", "", "/drop", 1),
        ("patch", "", "/drop", 1),
        ("POST", "", "/502", 1),
        ("POST", "", "/503", 1),
        ("POST", "", "/moved", 1),
        ("POST", "", "/429", 2),
        ("POST", key, "/drop", 2),
        ("PUT", "", "/drop", 2),
        ("GET", "", "/502", 2),
    ] {
        for function in ["call_retrying", "call_patiently"] {
            let server = Server::new(|request| match request.target.as_str() {
                "/drop" => Reply::none(),
                "/moved" => Reply::new(303, "").header("Location", "/429"),
                status => Reply::new(status[1..].parse().unwrap(), ""),
            });
            run(
                &server,
                &format!(r#"try rest.{function}("{method}", URL + "{path}", "pay", `{headers}`, 2)"#),
            );
            assert_eq!(
                server.requests().iter().filter(|request| request.target == path).count(),
                sent,
                "{method} {path}"
            );
        }
    }
}

#[test]
fn retries_wait_as_long_as_the_server_asks() {
    const DATE: (&str, &str) = ("Date", "Thu, 31 Jan 2030 09:00:00 GMT");
    let told: [(u16, &[(&str, &str)]); 5] = [
        (403, &[("Retry-After", "1")]),
        (503, &[DATE, ("Retry-After", "Thu, 31 Jan 2030 09:00:01 GMT")]),
        (429, &[DATE, ("X-RateLimit-Reset", "1896080401")]),
        (429, &[("RateLimit-Reset", "1")]),
        (403, &[DATE, ("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", "1896080401000")]),
    ];
    let call = |status: u16, headers: &'static [(&str, &str)]| {
        let first = Mutex::new(None);
        let server = Server::new(move |_| {
            match first.lock().unwrap().get_or_insert_with(Instant::now).elapsed().as_secs() {
                0 => headers
                    .iter()
                    .fold(Reply::new(status, ""), |reply, (name, value)| reply.header(name, value)),
                _ => Reply::ok(""),
            }
        });
        (
            run(&server, r#"print(try rest.call_patiently("POST", URL, "", "", 3).status)"#).stdout,
            server.requests().len(),
        )
    };
    for (status, headers) in told {
        assert_eq!(call(status, headers), ("200\n".to_owned(), 2), "{headers:?}");
    }
    assert_eq!(
        call(403, &[("X-RateLimit-Remaining", "9"), ("X-RateLimit-Reset", "1")]),
        ("403\n".to_owned(), 1)
    );
    assert_eq!(call(429, &[("Retry-After", "3600")]), ("429\n".to_owned(), 1));
}

#[test]
fn a_slow_response_is_waited_for() {
    let server = Server::new(|_| {
        thread::sleep(Duration::from_secs(21));
        Reply::ok("at last")
    });
    run(&server, r#"print(try http.post_json(URL, "{}"))"#).prints("at last\n");
}

#[test]
fn every_request_arrives_once_at_a_server_that_closes_without_saying_so() {
    for pause in [0, 20] {
        let server = Server::new(move |_| Reply::ok("").then_close(Duration::from_millis(pause)));
        run(
            &server,
            r#"for i in 0 to 40 { try fetch(URL) try fetch(URL) try post(URL, "a") try post(URL, "b") }"#,
        )
        .exits(0);
        assert_eq!(server.requests().len(), 160);
    }
}

#[test]
fn our_own_messages_hold_no_secret_that_the_script_has_seen() {
    let server = Server::new(|_| Reply::new(404, ""));
    let mut sandbox = Sandbox::new();
    sandbox.set("HOOK", "plum-7731-0123456789").set("UNSEEN", "pear-4410-0123456789");
    let run = |statements: &str| {
        let start = format!(
            r#"let hook = declassify(env("HOOK", ""), "a test") let url = "{}/" + hook"#,
            server.url("")
        );
        sandbox.script(&format!("{start} {statements}"), "io,net,clock,env,declassify,fs:read:data")
    };
    for call in [
        "fetch(url)",
        r#"rest.pages(url, "")"#,
        "to_int(hook)",
        "read_file(hook)",
        r#"to_int(repeat("x", 185) + hook)"#,
    ] {
        run(&format!("try {call}")).exits(1).hides("plum-773");
        run(&format!("check {call} {{ ok _ {{ }} fail why {{ print(why) }} }}")).hides("plum-773");
    }
    // A mask on a value that it has not seen would confirm a guess.
    run(r#"let unseen = env("UNSEEN", "") try to_int("pear-4410-0123456789")"#).says("pear-4410");
}
