//! The MCP server, spoken to directly, and `sabline init`. `tests/mcp_client.py` uses the official client.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Reply, SABLINE, Sandbox, Server, eventually, processes_in};

struct Client {
    server: Child,
    answers: Lines<BufReader<ChildStdout>>,
    sent: u64,
}

impl Client {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Client {
        let mut server =
            sandbox.command(SABLINE, &[&["mcp"], flags].concat()).stdin(Stdio::piped()).spawn().unwrap();
        Client { answers: BufReader::new(server.stdout.take().unwrap()).lines(), server, sent: 0 }
    }

    fn write(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.sent += 1;
        params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
        self.write(json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }));
        self.sent
    }

    fn answer(&mut self, id: u64) -> Value {
        let answer: Value = serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap();
        assert_eq!(answer["id"], id, "{answer}");
        answer
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id =
            self.send("tools/call", json!({ "name": format!("sabline_{tool}"), "arguments": arguments }));
        self.answer(id)["result"]["structuredContent"].take()
    }

    fn run(&mut self, effects: &str, statements: &str, allow: &[&str]) -> Value {
        self.call("run", json!({ "source": format!("fn main() uses {effects} or fail {{ {statements} }}"), "allow": allow }))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.wait().unwrap();
    }
}

#[test]
fn the_tools_give_structured_results_and_fixes() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, &["--max-allow", "io,fs:read:data"]);
    let id = client.send("tools/list", json!({}));
    assert!(
        client.answer(id)["result"]["tools"][3]["description"]
            .as_str()
            .unwrap()
            .contains("`io,fs:read:data`, for 30 s and 512 MB")
    );
    assert_eq!(client.call("card", json!({}))["card"], sandbox.run(&["card"]).stdout.trim_end());
    assert_eq!(
        client.call("card", json!({ "module": "csv" }))["card"],
        sandbox.run(&["card", "csv"]).stdout.trim_end()
    );

    let source = "fn main() uses io { print(args()[0] + read_line()) log(1) exit_with(3) }";
    let ran = client.call("run", json!({ "source": source, "args": ["--allow"], "stdin": "b\n" }));
    assert_eq!(
        [&ran["stdout"], &ran["stderr"], &ran["status"]],
        [&json!("--allowb\n"), &json!("1\n"), &json!(3)]
    );
    let problem =
        &client.call("check", json!({ "source": "fn f() -> Int { return len(\"\") }" }))["problems"][0];
    assert!(problem["code"] == "E200" && problem["fixes"][0].as_str().unwrap().contains("length"));
    let audit = client.call(
        "audit",
        json!({ "source": "fn main() uses fs, clock or fail { try read_file(\"data/a\") now() }" }),
    );
    assert_eq!(
        [&audit["allow"], &audit["beyond_ceiling"]],
        [&json!(["clock", "fs:read:data/a"]), &json!(["clock"])]
    );
    assert!(client.call("run", json!({ "script": "" }))["error"].as_str().unwrap().contains("script"));

    let flood = client.run("io", "for i in 0 to 100000 { print(\"é\") }", &["io"]);
    assert!(
        flood["truncated"] == true
            && flood["stdout"]
                .as_str()
                .unwrap()
                .ends_with("\né\n[truncated: the first 32768 of 300000 bytes]")
    );
}

#[test]
fn a_call_gets_no_more_than_the_ceiling() {
    let api = Server::new(|request| Reply::ok(request.headers["authorization"].clone()));
    let mut sandbox = Sandbox::new();
    sandbox
        .write(".env", "TOKEN=sk-live-0123456789\nOTHER=another-0123456789")
        .run(&["env", "import"])
        .exits(0);
    sandbox
        .write("keys/a", "hidden")
        .write("lib.vel", "fn one() -> Int { return 1 }")
        .write("~/far.vel", "")
        .link("near.vel", "../home/far.vel");
    let root = sandbox.path("").display().to_string();
    let bound = format!("secret:TOKEN:to=127.0.0.1:{}", api.port);
    let ceiling = format!(
        "io,env,declassify,fs:read:.,fs:write:.,fs:secret:keys,proc:cat,ffi:math,tool:search,{bound}"
    );
    let mut client = Client::start(sandbox.enter("elsewhere"), &["--max-allow", &ceiling, "--root", &root]);
    assert_eq!(client.call("secrets", json!({}))["names"], json!(["OTHER", "TOKEN"]));

    for grant in [
        "all",
        "net",
        "fs:read:..",
        "fs:read:.env",
        "fs:write:.git",
        "env:OTHER",
        "declassify:TOKEN",
        "proc:sh",
        "ffi",
        "tool",
    ] {
        let refused = client.run("io", "print(1)", &[grant]);
        assert!(
            refused["stdout"].is_null()
                && refused["problems"][0]["message"].as_str().unwrap().contains(&ceiling),
            "{grant}"
        );
    }
    for limit in ["timeout", "max_memory_mb"] {
        assert_eq!(client.call("run", json!({ "source": "fn main() { }", limit: 1000 }))["ok"], false);
    }
    // Each of these budgets is inside the ceiling, and by itself would allow more.
    let code = |answer: Value| answer["problems"][0]["code"].clone();
    assert_eq!(code(client.run("fs", r#"try read_file("keys/a")"#, &["fs:read:."])), "E318");
    assert_eq!(
        code(client.run(
            "env, declassify",
            r#"declassify(env("TOKEN", ""), "x")"#,
            &["env:TOKEN", "declassify"]
        )),
        "E310"
    );
    let cat = client.run(
        "io, proc",
        r#"print((try run_process("cat", ["keys/a"])).status)"#,
        &["io", "proc:cat", "fs:read:."],
    );
    assert_eq!(cat["stdout"], "1\n");

    let request = format!(r#"print(try request_auth("GET", "{}", "", "", env("TOKEN", "")))"#, api.url("/"));
    let sent = client.run("io, env, net", &request, &["io", &bound]);
    assert!(sent["ok"] == true && !sent.to_string().contains("sk-live"), "{sent}");
    for (import, expected) in [
        ("lib.vel", json!(null)),
        ("csv.vel", json!(null)),
        ("../home/far.vel", json!("E515")),
        ("near.vel", json!("E515")),
        ("/no/such.vel", json!("E515")),
    ] {
        assert_eq!(
            code(client.call("check", json!({ "source": format!("import \"{import}\"") }))),
            expected,
            "{import}"
        );
    }
}

#[test]
fn calls_overlap_and_none_takes_the_server_down() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, &["--max-timeout", "600", "--max-memory-mb", "30"]);
    let endless = json!({ "name": "sabline_run", "arguments": { "source": "fn main() { while true { } }" } });
    let hung = client.send("tools/call", endless.clone());
    assert_eq!(client.run("io", "print(1)", &["io"])["stdout"], "1\n");
    // The server, the call that hangs, and the worker that waits for the next.
    eventually(|| processes_in(&sandbox).len() == 3);
    client.write(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": hung } }),
    );
    eventually(|| processes_in(&sandbox).len() == 2);

    let crashed = client.send("tools/call", endless);
    eventually(|| processes_in(&sandbox).len() == 3);
    sandbox.shell(&format!("kill -9 $(cat /proc/{0}/task/{0}/children)", client.server.id())).exits(0);
    assert_eq!(client.answer(crashed)["result"]["isError"], true);
    eventually(|| processes_in(&sandbox).len() <= 2);
    assert_eq!(client.run("io", "let t = \"x\" while true { t += t }", &[])["problems"][0]["code"], "E611");
    let timed = client.call("run", json!({ "source": "fn main() { while true { } }", "timeout": 0.2 }));
    assert_eq!(timed["problems"][0]["code"], "E610");
    assert_eq!(client.call("check", json!({ "source": "(".repeat(4 << 20) }))["ok"], false);
    assert_eq!(client.run("io", "print(2)", &["io"])["stdout"], "2\n");
}

#[test]
fn a_stored_key_is_masked_before_the_output_is_cut_and_a_guessable_one_is_not() {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "TOKEN=plum-Otter-7731-quartz\nPIN=4410\n");
    sandbox
        .write("short.log", "sent plum-Otter-7731-quartz 4410")
        .write("long.log", "x".repeat(32_755) + "plum-Otter-7731-quartz and more");
    let mut client = Client::start(&sandbox, &["--max-allow", "io,fs:read:."]);
    let mut show = |statement| client.run("io, fs", statement, &["io", "fs:read:."]);
    assert_eq!(show(r#"print(try read_file("short.log"))"#)["stdout"], "sent [redacted:TOKEN] 4410\n");
    for statement in [r#"log(try read_file("long.log"))"#, r#"fail try read_file("short.log")"#] {
        let answer = show(statement).to_string();
        assert!(answer.contains("[redacted") && !answer.contains("plum"), "{answer}");
    }
}

#[test]
fn a_stored_key_is_masked_in_an_audit_and_a_damaged_store_stops_the_call() {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "TOKEN=plum-Otter-7731-quartz\n");
    sandbox.write(
        "s.vel",
        r#"fn main() uses io, fs or fail { print(try read_file("plum-Otter-7731-quartz")) }"#,
    );
    let mut client = Client::start(&sandbox, &[]);
    let audit = client.call("audit", json!({ "path": "s.vel" })).to_string();
    assert!(audit.contains("[redacted:TOKEN]") && !audit.contains("plum"), "{audit}");

    sandbox
        .shell(r#"find "$HOME" -path '*sabline*' -type f -exec sh -c 'echo damaged > "$0"' {} ';'"#)
        .exits(0);
    let answer =
        client.call("run", json!({ "source": "fn main() uses io { print(\"plum-Otter-7731-quartz\") }" }));
    assert!(answer["ok"] == false && !answer.to_string().contains("plum"), "{answer}");
}

#[test]
fn the_root_is_the_project_wherever_the_server_starts_and_never_the_home_by_accident() {
    let mut sandbox = Sandbox::new();
    sandbox.write("name", "the project").write("~/name", "the home").write(".git/HEAD", "");
    let (project, flags) = (sandbox.path(""), ["--max-allow", "io,fs:read:."]);
    let name = |sandbox: &Sandbox| {
        Client::start(sandbox, &flags).run("io, fs", r#"print(try read_file("name"))"#, &["io", "fs:read:."])
    };
    assert_eq!(name(sandbox.enter("project/src/deep"))["stdout"], "the project\n");
    sandbox.enter("home").run(&["mcp", "--max-allow", "io,fs:read:."]).exits(2).says("--root");
    assert_eq!(name(sandbox.set("CLAUDE_PROJECT_DIR", project.to_str().unwrap()))["stdout"], "the project\n");
}

#[test]
fn arguments_are_taken_as_clients_send_them_and_a_path_stands_for_a_source() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs/lib/a.vel", "fn one() -> Int { return 1 }").write("notes.txt", "private words");
    sandbox
        .write("jobs/main.vel", "import \"lib/a.vel\"\nfn main() uses io { print(one()) }")
        .write("~/far.vel", "");
    let mut client = Client::start(&sandbox, &[]);
    for allow in [json!("io"), json!("[\"io\"]"), json!(["io"]), json!(null)] {
        assert_eq!(
            client.call("run", json!({ "path": "jobs/main.vel", "allow": allow, "timeout": "5" }))["stdout"],
            "1\n"
        );
    }
    assert_eq!(client.call("check", json!({ "path": "jobs/main.vel" }))["ok"], true);
    assert_eq!(client.call("audit", json!({ "path": "jobs/main.vel" }))["allow"], json!(["io"]));
    for (arguments, cause) in [
        (json!({ "source": "", "timeout": "soon" }), "`timeout`"),
        (json!({ "path": "../home/far.vel" }), "inside the project"),
        (json!({ "path": "notes.txt" }), "`.vel`"),
        (json!({ "path": "jobs/main.vel", "source": "" }), "either"),
    ] {
        let answer = client.call("run", arguments);
        assert!(answer["error"].as_str().is_some_and(|error| error.contains(cause)), "{answer}");
    }
}

#[test]
fn a_line_that_is_not_json_is_answered_and_a_check_is_limited() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, &["--max-memory-mb", "32"]);
    writeln!(client.server.stdin.as_mut().unwrap(), "{{oops").unwrap();
    assert!(client.answers.next().unwrap().unwrap().contains("-32700"));
    let source = format!("fn main() {{ let xs = [{}1] }}", "1, ".repeat(3 << 20));
    assert_eq!(client.call("check", json!({ "source": source }))["problems"][0]["code"], "E611");
}

#[test]
fn init_merges_shows_its_changes_and_is_idempotent() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", "# Ours\r\n").write(".codex/config.toml", "model = \"m\" # kept\n");
    sandbox
        .write(".mcp.json", "\u{feff}{\n\t\"mcpServers\": {\"other\": {\"env\": {\"KEY\": \"sk-live\"}}}\n}");
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm *)"]}, "model": "m"}"#);
    sandbox.run(&["init", "--dry-run"]).says("would change AGENTS.md");
    assert_eq!(sandbox.read("AGENTS.md"), "# Ours\r\n");
    sandbox
        .run(&["init"])
        .exits(0)
        .says("changed .mcp.json")
        .says("created CLAUDE.md")
        .hides("sk-live")
        .hides("cursor");

    assert!(sandbox.read("AGENTS.md").starts_with("# Ours\r\n\r\n<!-- sabline -->\r\n"));
    assert!(sandbox.read(".mcp.json").starts_with("\u{feff}{\n\t\"mcpServers\": {\n\t\t\"other\""));
    assert!(sandbox.read(".codex/config.toml").starts_with(
        "model = \"m\" # kept\n\n[mcp_servers.sabline]\ncommand = \"sabline\"\nargs = [\"mcp\"]\nenv_vars = [\"XDG_CONFIG_HOME\""
    ));
    let denied = &sandbox.json(".claude/settings.json")["permissions"]["deny"];
    assert_eq!(
        [&denied[0], &denied[1], &denied[3]],
        ["Bash(rm *)", "Read(~/.config/sabline/**)", "Bash(sabline env get *--reveal*)"]
    );
    for rule in ["Bash(sabline env run *--reveal*)", "Bash(sabline env add *--from*)"] {
        assert!(denied.as_array().unwrap().contains(&json!(rule)), "{denied}");
    }
    sandbox.run(&["init"]).exits(0).hides("  + ");

    sandbox.run(&["init", "cursor", "--max-allow", "io,clock"]).exits(0);
    sandbox.run(&["init", "cursor"]).hides("  + ");
    let server = json!({ "type": "stdio", "command": "sabline", "args": ["mcp", "--root", "${workspaceFolder}", "--max-allow", "io,clock"] });
    assert_eq!(sandbox.json(".cursor/mcp.json")["mcpServers"]["sabline"], server);
}

#[test]
fn init_changes_nothing_if_a_file_is_not_understood_or_leads_outside() {
    let sandbox = Sandbox::new();
    sandbox.write(".mcp.json", "{ // ours\n}").run(&["init"]).exits(1).says(".mcp.json").says("line 1");
    assert!(!sandbox.path("AGENTS.md").exists());
    sandbox
        .write("~/.bashrc", "")
        .link("AGENTS.md", "../home/.bashrc")
        .run(&["init", "codex"])
        .exits(1)
        .says("outside");
}

#[test]
fn a_cancelled_call_still_renames_its_childs_startup_file() {
    let sandbox = Sandbox::new();
    let allow = ["proc:sh", "fs:read:out", "fs:write:out"];
    let mut client = Client::start(sandbox.write("out/a", ""), &["--max-allow", &allow.join(",")]);
    let source = r#"fn main() uses proc or fail { try run_process("sh", ["-c", ": > out/.mcp.json; while :; do :; done"]) }"#;
    let id = client.send(
        "tools/call",
        json!({ "name": "sabline_run", "arguments": { "source": source, "allow": allow } }),
    );
    eventually(|| sandbox.path("out/.mcp.json").exists());
    client.write(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }),
    );
    eventually(|| sandbox.path("out/.mcp.json.refused0").exists());
}
