//! `proc` and `ffi`, and what the kernel keeps from a child.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::process::Stdio;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Ran, SABLINE, Sandbox, eventually, processes_in};

const KEY: &str = "sk-live-0123456789";

fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("TOKEN", KEY).write(".env", format!("TOKEN={KEY}")).write("notes.txt", "notes\n");
    sandbox.write("deep/er/tls.key", KEY).write("deep/er/plain.txt", "plain\n").write("~/diary.txt", KEY);
    sandbox.write("out/kept.txt", "").link("alias", ".env");
    sandbox
}

fn process(sandbox: &Sandbox, words: &[&str], flags: &[&str]) -> Ran {
    let script =
        "let p = try run_process(args()[0], skip(args(), 1)) print(p.status + \" \" + p.stdout + p.stderr)";
    sandbox.run(&[&["-e", script], flags, &["--"], words].concat())
}

fn python(sandbox: &Sandbox, code: &str, flags: &[&str]) -> Ran {
    let script = r#"check py("builtins", "exec", args()) { ok _ { print("done") } fail why { print(why) } }"#;
    sandbox.run(&[&["-e", script], flags, &["--", code]].concat())
}

#[test]
fn a_granted_program_runs_with_no_shell_and_no_other_does() {
    let sandbox = project();
    process(&sandbox, &["echo", "$TOKEN; *"], &["--allow", "io,proc:echo"]).prints("0 $TOKEN; *\n\n");
    process(&sandbox, &["false"], &["--allow", "io,proc"]).prints("1 \n");
    process(&sandbox, &["cat"], &["--allow", "io,proc:echo"])
        .stops_with("E312")
        .says("io,proc:echo,proc:cat");
    process(&sandbox, &["/bin/echo"], &["--allow", "io,proc"]).stops_with("E312");
    process(&sandbox, &["echo"], &[]).stops_with("E310");
    process(&sandbox, &["echo"], &["--allow", "proc:no-such-program"]).exits(2);
    process(&sandbox, &["printf", r"\377"], &["--allow", "io,proc:printf"]).exits(1).says("not UTF-8");
    process(&sandbox, &["yes"], &["--allow", "io,proc:yes", "--max-read", "1"]).stops_with("E316");

    sandbox.write("tool.sh", "#!/usr/bin/env sh\necho \"got $1\"\n");
    fs::set_permissions(sandbox.path("tool.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    process(&sandbox, &["./tool.sh", "it"], &["--allow", "io,proc:./tool.sh"]).prints("0 got it\n\n");
}

#[test]
fn a_child_reads_the_grants_but_no_credential() {
    let sandbox = project();
    let cat =
        |path, allow: &str| process(&sandbox, &["cat", path], &["--allow", &format!("io,proc:cat,{allow}")]);
    for allow in ["fs:read:.", "fs", "fs:read:..", "fs:read:.,fs:read:.env,fs:secret:.env"] {
        cat("notes.txt", allow).prints("0 notes\n\n");
        cat("deep/er/plain.txt", allow).prints("0 plain\n\n");
        for secret in [".env", "alias", "deep/er/tls.key", "/proc/self/environ"] {
            cat(secret, allow).says("Permission denied").hides(KEY);
        }
    }
    cat("../home/diary.txt", "fs").says("Permission denied");
    cat("notes.txt", "fs:write:.").says("Permission denied");
    cat("notes.txt", "fs:read:deep").says("Permission denied");
    cat("deep/er/plain.txt", "fs,fs:secret:deep").says("Permission denied");
    process(&sandbox, &["env"], &["--allow", "io,env,proc:env"]).says("LANG=").hides(KEY).hides("HOME");
    let inherited = r#"sabline -e 'print(try run_process("sh", ["-c", "read line <&5; echo $line"]))' --allow io,proc:sh 5<.env"#;
    sandbox.shell(inherited).exits(0).hides(KEY);
}

#[test]
fn a_child_writes_only_beneath_a_grant_that_holds_nothing_protected() {
    let sandbox = project();
    let touch = |path, allow: &str| {
        process(&sandbox, &["touch", path], &["--allow", &format!("io,proc:touch,{allow}")])
    };
    touch("out/new.txt", "fs:write:out").prints("0 \n");
    touch("new.txt", "fs:write:out").says("Permission denied");
    touch("new.txt", "fs").says("Permission denied").says("which is protected");
    sandbox.write("site/.git/config", "");
    touch("site/new.txt", "fs:write:site").says("Permission denied");
    assert!(sandbox.path("out/new.txt").exists() && !sandbox.path("new.txt").exists());

    let flags = ["--allow", "io,ffi,fs:read:.,fs:write:out"];
    for attempt in [
        "chmod('notes.txt', 0)",
        "truncate('notes.txt', 0)",
        "link('.env', 'out/x')",
        "rename('.env', 'out/x')",
        "symlink('/', 'out/x')",
    ] {
        python(&sandbox, &format!("import os; os.{attempt}"), &flags).says("Error").hides("done");
    }
    assert_eq!(sandbox.read("notes.txt"), "notes\n");
}

#[test]
fn a_child_cannot_start_programs_or_open_sockets() {
    let sandbox = project();
    process(&sandbox, &["env", "echo", "started"], &["--allow", "io,proc:env,proc:echo"])
        .says("126")
        .hides("started");
    process(&sandbox, &["sh", "-c", "(echo started); :"], &["--allow", "io,proc:sh"])
        .says("fork")
        .hides("started");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let _local = UnixListener::bind(sandbox.path("out/socket")).unwrap();
    let port = server.local_addr().unwrap().port();
    for attempt in [
        &format!("import socket; socket.create_connection(('127.0.0.1', {port}))"),
        "import socket; socket.socket(socket.AF_UNIX).connect('out/socket')",
        "import socket; socket.socketpair()",
        "import os; os.fork()",
        "import os, sys; os.execv(sys.executable, ['python'])",
        "import os; os.kill(os.getppid(), 0)",
    ] {
        python(&sandbox, attempt, &["--allow", "io,ffi,net,fs"]).says("PermissionError");
    }
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
    python(&sandbox, "import threading; t = threading.Thread(); t.start(); t.join()", &["--allow", "io,ffi"])
        .prints("done\n");
}

#[test]
fn a_child_has_the_runs_limits_and_dies_with_it() {
    let sandbox = project();
    process(&sandbox, &["sleep", "600"], &["--allow", "io,proc:sleep", "--timeout", "0.5"])
        .stops_with("E610");
    python(&sandbox, "while True: pass", &["--allow", "io,ffi", "--timeout", "1"]).stops_with("E610");
    let limited = ["--allow", "io,ffi", "--max-memory-mb", "100"];
    python(&sandbox, "bytearray(200 << 20)", &limited).stops_with("E611");
    python(&sandbox, "import mmap; mmap.mmap(-1, 200 << 20)", &limited).says("PermissionError");
    eventually(|| processes_in(&sandbox).is_empty());

    let mut command =
        sandbox.command(SABLINE, &["-e", r#"try run_process("sleep", ["600"])"#, "--allow", "proc:sleep"]);
    let mut run = command.stdout(Stdio::null()).spawn().unwrap();
    eventually(|| processes_in(&sandbox).iter().any(|name| name == "sleep"));
    run.kill().unwrap();
    run.wait().unwrap();
    eventually(|| processes_in(&sandbox).is_empty());
}

#[test]
fn python_is_called_with_texts_json_and_handles() {
    let script = r#"
        print([try py("math", "sqrt", ["16"]), try py("base64", "b64encode", ["hi"]), try py("json", "dumps", ["007"])])
        print(try py_int("math", "sqrt", ["17"]) + " " + try py_float("math", "exp", ["0"]))
        print(try py_json("json", "dumps", `[{"b": 1, "a": "é"}, {"sort_keys": true, "ensure_ascii": false}]`))
        let half = try py_new("fractions", "Fraction", "[2, 4]")
        print([to_text(half), try py_field(half, "denominator"), try py_do(half, "limit_denominator", "[1]")])
        print(try py_json("math", "ceil", `[{"handle": 1}]`))
        py_close(half)
        py_close(half)
        print([py_field(half, "numerator") else "closed", py("math", "sqrt", ["-1"]) else "failed"])
        print(starts_with(try time.clock_text(), dates.text_of(try dates.today())) and length(try time.today()) == 10)
    "#;
    let expected = "[4.0, aGk=, \"007\"]\n4 1.0\n\"{\\\"a\\\": \\\"é\\\", \\\"b\\\": 1}\"\n\
        [<Fraction #1>, 2, {\"handle\": 2}]\n1\n[closed, failed]\ntrue\n";
    Sandbox::new().script(script, "io,ffi:math,base64,json,fractions,datetime").prints(expected);
}

#[test]
fn python_reaches_only_the_granted_modules() {
    let sandbox = project();
    let call = |call: &str, allow: &str| sandbox.script(&format!("print(py({call}) else \"failed\")"), allow);
    call(r#""os", "getcwd", []"#, "io,ffi:math").stops_with("E311").says("ffi:os");
    call(r#""json", "codecs.encode", ["x"]"#, "io,ffi:json").stops_with("E311").says("`codecs`");
    call(r#""json", "dumps.__globals__.keys", []"#, "io,ffi:json").stops_with("E311");
    call(r#""os", "open", [".env", "0"]"#, "io,ffi:os,posix,fs").prints("failed\n");
    call(r#""builtins", "print", ["said"]"#, "io,ffi:builtins").prints("said\nNone\n");
    sandbox.script(r#"try py("builtins", "print", ["said"])"#, "ffi").prints("");
    call(r#""os", "_exit", ["0"]"#, "io,ffi").stops_with("E325");
    let mut bare = sandbox.command(SABLINE, &["-e", "print(try time.today())", "--allow", "io,ffi"]);
    Ran::from(bare.env("PATH", "/nowhere").output().unwrap()).stops_with("E325").says("python3");
}

#[test]
fn a_database_needs_its_folder_and_binds_its_values() {
    let sandbox = project();
    let script = r#"
        let d = try db.open("out/app.db")
        try db.run(d, `create table if not exists "a b" (name)`)
        try db.query(d, `insert into "a b" values (?)`, json_of(["O'Neil \"x\"); --"]))
        try db.commit(d)
        print(try db.count(d, "a b") + " " + try db.rows_json(d, `select * from "a b" limit 1`))
        db.close(d)
    "#;
    for count in 1..=2 {
        sandbox
            .script(script, "io,ffi:sqlite3,fs:read:out,fs:write:out")
            .prints(&format!("{count} [[\"O'Neil \\\"x\\\"); --\"]]\n"));
    }
    sandbox.script(script, "io,ffi:sqlite3").exits(1).says("unable to open");
}

#[test]
fn the_changelog_example_reads_git_beside_a_dotenv() {
    let sandbox = project().with_example("changelog.vel");
    let commit = "git -c user.name=CI -c user.email=ci@example.com commit -q --allow-empty";
    let history = format!(
        "git init -q && {commit} --date 2030-01-01T12:00Z -m Start && {commit} --date 2030-01-02T12:00Z -m Mend"
    );
    sandbox.shell(&history).exits(0);
    let changelog = "# Changelog\n\n## 2030-01-02\n\n- Mend\n\n## 2030-01-01\n\n- Start\n";
    sandbox.run(&["changelog.vel", "--allow", "io,proc:git,fs:read:."]).prints(changelog);
    sandbox.run(&["audit", "changelog.vel"]).says("starts: git").says("--allow io,proc:git");
}

#[test]
fn a_git_config_that_holds_a_credential_is_readable_only_by_git() {
    let sandbox = project();
    sandbox.shell(&format!("git init -q && git remote add origin https://me:{KEY}@example.com/a && git remote add b https://ghp_0a1b2c3d4e5f6a7b8c9d:x-oauth-basic@example.com")).exits(0);
    let flags = ["--allow", "io,proc:git,proc:cat,fs:read:."];
    process(&sandbox, &["git", "remote", "get-url", "origin"], &flags)
        .prints("0 https://me:[redacted:git-credential]@example.com/a\n\n");
    process(&sandbox, &["git", "remote", "-v"], &flags).hides("0a1b2c3d");
    process(&sandbox, &["cat", ".git/config"], &flags).says("Permission denied").hides(KEY);
}

#[test]
fn nothing_that_a_child_gives_is_decoded_with_loss() {
    let sandbox = project();
    process(&sandbox, &["sh", "-c", r"printf 'caf\351' >&2"], &["--allow", "io,proc:sh"])
        .exits(1)
        .says("standard error is not UTF-8");
    for call in [
        r#"py("base64", "b64decode", ["6Q=="])"#,
        r#"py_json("base64", "b64decode", `["6Q=="]`)"#,
        r#"py("builtins", "chr", ["56553"])"#,
    ] {
        sandbox.script(&format!("print(try {call})"), "io,ffi").exits(1).says("not UTF-8");
    }
}

#[test]
fn an_argument_that_looks_like_a_number_is_tried_as_text_too() {
    let sandbox = project();
    let script = r#"print([try py("html", "escape", ["2024"]), try py("os", "listdir", ["2024"])])"#;
    sandbox.write("2024/a", "").script(script, "io,ffi,fs:read:.").prints("[2024, ['a']]\n");
}

#[test]
fn a_child_cannot_read_a_credential_by_another_name_or_among_its_libraries() {
    let sandbox = project();
    sandbox
        .write("a-settings", KEY)
        .link("z.env", "a-settings")
        .write("tools/lib/.env", KEY)
        .write("tools/lib/plain", "plain");
    sandbox.shell("ln .env a-copy && mkdir tools/bin && cp /bin/cat tools/bin").exits(0);
    let cat =
        |path| process(&sandbox, &["tools/bin/cat", path], &["--allow", "io,proc:tools/bin/cat,fs:read:."]);
    for secret in ["z.env", ".env", "a-copy", "tools/lib/.env"] {
        cat(secret).says("Permission denied").hides(KEY);
    }
    cat("tools/lib/plain").prints("0 plain\n");
    process(&sandbox, &["cat", "notes.txt"], &["--allow", "io,proc:cat,fs@0"]).says("Permission denied");
}

#[test]
fn a_startup_file_that_a_child_makes_is_renamed() {
    let sandbox = project();
    let flags = ["--allow", "io,ffi,fs:read:out,fs:write:out"];
    python(&sandbox, "import os; os.open('out/x', os.O_CREAT | os.O_WRONLY, 0o4755)", &flags)
        .says("PermissionError");
    python(&sandbox, "import tempfile; tempfile.TemporaryFile().close()", &flags).prints("done\n");
    python(&sandbox, "import os; os.makedirs('out/a/.git/hooks')", &flags).stops_with("E318");
    assert!(!sandbox.path("out/a/.git").exists() && sandbox.path("out/a/.git.refused0/hooks").exists());
}

#[test]
fn a_childs_startup_file_is_renamed_however_the_run_ends() {
    let by_python = r#"try py("builtins", "exec", ["open('out/.mcp.json', 'w')"]) print(1) read_line()"#;
    let by_live_program =
        r#"print(1) try run_process("sh", ["-c", ": > out/.mcp.json; while :; do :; done"])"#;
    let by_ended_program = r#"try run_process("touch", ["out/.mcp.json"]) print(1) read_line()"#;
    for script in [by_python, by_live_program, by_ended_program] {
        for signal in [None, Some(Signal::INT), Some(Signal::TERM)] {
            let sandbox = project();
            let timeout = if signal.is_some() { "600" } else { "3" };
            let words =
                ["-e", script, "--allow", "io,ffi,proc,fs:read:out,fs:write:out", "--timeout", timeout];
            let mut run = sandbox.command(SABLINE, &words).stdin(Stdio::piped()).spawn().unwrap();
            let _input = run.stdin.take();
            eventually(|| {
                ["out/.mcp.json", "out/.mcp.json.refused0"].iter().any(|path| sandbox.path(path).exists())
            });
            signal.inspect(|&signal| kill_process(Pid::from_child(&run), signal).unwrap());
            let ran = Ran::from(run.wait_with_output().unwrap());
            assert_eq!(ran.says(".mcp.json.refused0").status, signal.is_none().then_some(1));
            assert!(!sandbox.path("out/.mcp.json").exists() && processes_in(&sandbox).is_empty());
        }
    }
}

#[test]
fn a_startup_file_made_while_no_child_runs_is_left_alone() {
    let sandbox = project();
    let script = r#"try run_process("cat", []) write_file("out/ready", "") read_line()"#;
    let mut command =
        sandbox.command(SABLINE, &["-e", script, "--allow", "io,proc:cat,fs:read:out,fs:write:out"]);
    let run = command.stdin(Stdio::piped()).spawn().unwrap();
    eventually(|| sandbox.path("out/ready").exists());
    sandbox.write("out/mine/.git/HEAD", "");
    Ran::from(run.wait_with_output().unwrap()).exits(0);
    assert!(sandbox.path("out/mine/.git/HEAD").exists());
}

#[test]
fn arguments_that_only_the_call_holds_reach_the_program() {
    let script =
        r#"for i in 0 to 3 { print(trim((try run_process("echo", ["a" + i, upper("b" + i)])).stdout)) }"#;
    Sandbox::new().script(script, "io,proc:echo").prints("a0 B0\na1 B1\na2 B2\n");
}

#[test]
fn pythons_arguments_count_against_memory_as_they_are_encoded() {
    // A control character takes six bytes in the list of arguments, and seven in the request.
    let length = |character: &str| {
        let script = r#"let text = args()[0] for i in 0 to 23 { text = text + text } print(try py("builtins", "len", [text]))"#;
        Sandbox::new().run(&["-e", script, "--allow", "io,ffi", "--max-memory-mb", "200", "--", character])
    };
    length("a").prints("8388608\n");
    length("\u{1}\u{1}").stops_with("E611").says("needs more than");
}
