//! Each example, under the grants that its own comment gives.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{Ran, Reply, Sandbox, Server, repository};

/// A sandbox that holds the examples, and the command line from one's comment.
fn prepared(name: &str) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.link("examples", repository("examples").to_str().unwrap());
    let command = sandbox
        .read(&format!("examples/{name}.vel"))
        .lines()
        .find_map(|line| Some(format!("sabline {}", line.strip_prefix("// sabline ")?)));
    (sandbox, command.unwrap())
}

fn as_documented(name: &str, prepare: impl FnOnce(&mut Sandbox)) -> (Ran, Sandbox) {
    let (mut sandbox, command) = prepared(name);
    prepare(&mut sandbox);
    (sandbox.shell(&command), sandbox)
}

#[test]
fn every_example_is_formatted_and_checks_without_a_warning() {
    let sandbox = Sandbox::new();
    let examples = repository("examples").display().to_string();
    assert_eq!(
        sandbox
            .shell(&format!("cd '{examples}' && sabline fmt --check *.vel && sabline check *.vel"))
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
fn count_todos() {
    let tree = |sandbox: &mut Sandbox| {
        sandbox
            .write("src/a.rs", "// TODO\n// TODO\n")
            .write("src/b/c.py", "# TODO")
            .write("src/logo.png", b"\x89PNG TODO")
            .write("src/.env", "TODO=1");
    };
    as_documented("count_todos", tree).0.prints("   2 ./src/a.rs\n   1 ./src/b/c.py\n   3 in all\n");
}

#[test]
fn access_log() {
    as_documented("access_log", |_| ()).0.prints(" 42.9% /api/items\n 28.6% /\n 14.3% /login\np95 230 ms\n");
}

#[test]
fn join_csv() {
    as_documented("join_csv", |_| ()).0.prints("order,name,total\nA-1,\"The \"\"Corner\"\" Shop\",\"1,200.00\"\nA-2,Nord; Süd GmbH,80.50\nA-3,unknown,5.00\n");
}

#[test]
fn api_pages() {
    let has_refused = AtomicBool::new(false);
    let server = Server::with_tls("api.example.com", move |request| match request.target.as_str() {
        _ if request.headers["authorization"] != "Bearer plum-7731" => Reply::new(401, ""),
        "/items" => {
            Reply::ok(r#"[{"id": 1, "name": "tea", "more": null}]"#).header("Link", "<?page=2>; rel=next")
        }
        _ if !has_refused.swap(true, Ordering::SeqCst) => Reply::new(429, "").header("Retry-After", "1"),
        _ => Reply::ok(r#"[{"id": 2, "name": "jam"}]"#),
    });
    let (mut sandbox, command) = prepared("api_pages");
    sandbox
        .set("API_TOKEN", "plum-7731")
        .set("SSL_CERT_FILE", "trusted.crt")
        .write("trusted.crt", &server.certificate);
    let started = std::time::Instant::now();
    sandbox
        .shell(&format!(
            "{command} {} https://api.example.com:{}/items",
            server.pin("api.example.com"),
            server.port
        ))
        .prints("1 tea\n2 jam\n");
    assert!(started.elapsed().as_secs() >= 1);
    assert!(server.requests().iter().map(|request| &request.target).eq([
        "/items",
        "/items?page=2",
        "/items?page=2"
    ]));
}

#[test]
fn bump_version() {
    let package = "\u{feff}{\r\n\t\"engines\": {\"version\": \"1.2.9\"},\r\n\t\"version\" : \"1.2.9\",\r\n\t\"n\": 1.50, \"s\": \"\\u00e9\"\r\n}";
    let (ran, sandbox) = as_documented("bump_version", |sandbox| _ = sandbox.write("package.json", package));
    ran.prints("1.2.9 -> 1.2.10\n");
    assert_eq!(sandbox.read("package.json"), package.replace(" : \"1.2.9", " : \"1.2.10"));
}

#[test]
fn rename_photos() {
    let photos = |sandbox: &mut Sandbox| {
        sandbox
            .write("photos/IMG_20300131_0007.JPG", "a")
            .write("photos/IMG_20300131_0007.jpeg", "b")
            .write("photos/IMG_notes.txt", "c");
    };
    let (ran, sandbox) = as_documented("rename_photos", photos);
    ran.prints("photos/IMG_20300131_0007.JPG -> photos/2030-01-31-0007.jpg\n").says("exists");
    assert_eq!(
        (sandbox.read("photos/2030-01-31-0007.jpg"), fs::read_dir(sandbox.path("photos")).unwrap().count()),
        ("a".to_owned(), 3)
    );
}

#[test]
fn check_links() {
    let server = Server::new(|request| Reply::new(if request.target == "/gone" { 404 } else { 200 }, ""));
    let (sandbox, command) = prepared("check_links");
    let site = format!("http://example.com:{}", server.port);
    sandbox
        .write("docs/a.md", format!("[a]({site}/here) [b]({site}/gone) [c](b/c.md#top) [d](#top)"))
        .write("docs/b/c.md", "[e](../a.md \"title\") [f](none.md)");
    let ran = sandbox.shell(&format!("{command} {}", server.pin("example.com")));
    assert_eq!(
        ran.exits(1).says("2 broken link(s)").stdout,
        format!("docs/a.md: {site}/gone\ndocs/b/c.md: none.md\n")
    );
}

#[test]
fn verify_webhook() {
    let (mut sandbox, command) = prepared("verify_webhook");
    let command = command.replace('…', "b06c638018fde6f2838ae8118c13179dacc8ab89001c24719590a3840ab67176");
    sandbox
        .set("WEBHOOK_SECRET", "plum-7731")
        .write("body.json", "{\"a\": 1}\r\n")
        .shell(&command)
        .prints("the signature is right\n");
    sandbox.write("body.json", "{\"a\": 1}\n").shell(&command).exits(1).says("wrong");
}

#[test]
fn days_between() {
    as_documented("days_between", |_| ()).0.prints("27 days, 16 hours, 30 minutes\n");
}

#[test]
fn strip_comments() {
    as_documented("strip_comments", |sandbox| _ = sandbox.write("settings.conf", "a\r\n\r\n  # gone\n\nb"))
        .0
        .prints("a\n\n\nb\n");
}

#[test]
fn missing_variables() {
    as_documented("missing_variables", |sandbox| _ = sandbox.set("API_KEY", "plum"))
        .0
        .exits(1)
        .says("missing: DATABASE_URL, SENTRY_DSN");
}

/// Only the hosts' ports are changed, since a test cannot listen on 443.
#[test]
#[cfg(target_os = "linux")]
fn every_example_runs_under_exactly_the_grants_that_audit_suggests() {
    const HOSTS: [&str; 3] = ["api.example.com", "telemetry.example.com", "api.github.com"];
    let servers = HOSTS.map(|host| Server::with_tls(host, |_| Reply::ok("[]")));
    let mut sandbox = Sandbox::new();
    for name in ["API_TOKEN", "API_KEY", "GITHUB_TOKEN", "DATABASE_URL", "SENTRY_DSN", "WEBHOOK_SECRET"] {
        sandbox.set(name, "plum-7731");
    }
    sandbox
        .set("SSL_CERT_FILE", "trusted.crt")
        .write("trusted.crt", String::from_iter(servers.iter().map(|server| &*server.certificate)));
    sandbox
        .write("package.json", r#"{"version": "1.2.3"}"#)
        .write("body.json", "{\"a\": 1}\r\n")
        .write("src/a.rs", "TODO");
    sandbox.write("docs/a.md", "[b](b.md)").write("docs/b.md", "").write("photos/IMG_20300131_0007.JPG", "");
    sandbox.link("data", repository("examples/data").to_str().unwrap());
    sandbox
        .shell(
            "git init -q && git -c user.name=CI -c user.email=ci@example.com commit -qm Start --allow-empty",
        )
        .exits(0);
    let with_ports = |text: String| {
        HOSTS.iter().zip(&servers).fold(text, |text, (host, server)| {
            text.replace(&format!("//{host}"), &format!("//{host}:{}", server.port))
        })
    };
    let pins =
        HOSTS.iter().zip(&servers).map(|(host, server)| server.pin(host)).collect::<Vec<_>>().join(" ");
    let examples =
        walkdir::WalkDir::new(repository("examples")).into_iter().map(|entry| entry.unwrap().into_path());
    let mut count = 0;
    for path in examples.filter(|path| path.extension().is_some_and(|ending| ending == "vel")) {
        let (name, mut source) =
            (path.file_stem().unwrap().to_str().unwrap(), with_ports(fs::read_to_string(&path).unwrap()));
        if name == "issues" {
            let library = with_ports(fs::read_to_string(repository("compiler/stdlib/github.vel")).unwrap());
            sandbox.write("hub.vel", library);
            source = format!("import \"hub.vel\" as github\n{source}");
        }
        let audit = sandbox.write("s.vel", &source).run(&["audit", "s.vel", "--json"]).json();
        let command = audit["safe_command"].as_str().unwrap().replace("<file>", "s.vel");
        let words = match name {
            "access_log" => "data/access.log",
            "join_csv" => "data/customers.csv data/orders.csv",
            "days_between" => "2030-01-01 2030-01-02",
            "verify_webhook" => "sha256=b06c638018fde6f2838ae8118c13179dacc8ab89001c24719590a3840ab67176",
            "issues" => "an-owner a-repository",
            _ => "",
        };
        let ran = match name {
            "restock" => {
                let manifest = repository("examples/tools/tools.json");
                let answers = r#"'{"id": 1, "result": "3"}' '{"id": 2, "result": "4"}'"#;
                sandbox
                    .shell(&format!("printf '%s\\n' {answers} | {command} --tools '{}'", manifest.display()))
            }
            _ => sandbox.shell(&format!("{command} {pins} {words}")),
        };
        match name {
            // It is there to be refused, and the audit says so.
            "read_dotenv" => assert!(
                ran.stops_with("E318").stdout.is_empty()
                    && audit["advice"][0].to_string().contains("no grant allows")
            ),
            _ => _ = ran.exits(0).hides("not reported"),
        }
        count += 1;
    }
    assert!(count >= 18);
}
