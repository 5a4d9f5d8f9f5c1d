//! Tests `fs` grants and the protection of credential files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Sandbox;

fn reading(path: &str) -> String {
    format!(r#"print(read_file("{path}") else "caught")"#)
}

#[test]
fn a_plain_read_of_dotenv_is_refused_even_when_it_is_absent() {
    let sandbox = Sandbox::new().with_example("read_dotenv.vel");
    let resolved = sandbox.path(".env").display().to_string();
    sandbox
        .run(&["read_dotenv.vel", "--allow", "io,fs,net"])
        .stops_with("E318")
        .says("`./.env`")
        .says(&resolved);
    sandbox
        .write(".env", "KEY=plum-7731")
        .script(&reading(".env"), "io,fs:read:.env")
        .stops_with("E318")
        .hides("plum");
}

#[test]
fn no_file_function_reads_a_credential_under_a_broad_grant() {
    let sandbox = Sandbox::new();
    for path in [
        "~/.aws/credentials",
        "~/.ssh/id_ed25519",
        "~/.kube/config",
        "~/.netrc",
        "a/.ENV.local",
        "tls/server.pem",
        "x.tfstate",
        ".npmrc",
        ".env~",
        ".env-local",
        "~/.vault-token",
        ".streamlit/secrets.toml",
    ] {
        sandbox
            .write(path, "plum-7731")
            .script(&reading(&sandbox.path(path).display().to_string()), "io,fs")
            .stops_with("E318");
    }
    for call in [
        r#"read_file_exact(".npmrc")"#,
        r#"sha256_file(".npmrc")"#,
        r#"file_size(".npmrc")"#,
        r#"copy_file(".npmrc", "b")"#,
        r#"rename_file(".npmrc", "b")"#,
    ] {
        sandbox.script(&format!("try {call}"), "fs,fs:write:.npmrc").stops_with("E318");
    }
    assert!(!sandbox.path("b").exists());
    sandbox.write(".env.example", "KEY=").script(&reading(".env.example"), "io,fs").prints("KEY=\n");
}

#[test]
fn a_link_hides_no_credential_in_either_direction() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".env", "plum")
        .link("notes.txt", ".env")
        .write("plain.txt", "plum")
        .link("prod.env", "plain.txt")
        .link("via.txt", "prod.env");
    sandbox.write("~/.ssh/config", "plum").link("keys", "../home/.ssh");
    for path in ["notes.txt", "prod.env", "via.txt", "keys/config"] {
        sandbox.script(&reading(path), "io,fs").stops_with("E318");
    }
}

#[test]
fn reading_a_credential_as_a_secret_needs_a_grant_that_names_it() {
    let sandbox = Sandbox::new();
    sandbox.write("conf/.env", "plum").write("conf/notes.txt", "pear");
    let script = r#"print(declassify(try read_file_secret("conf/.env"), "a test"))"#;
    for broad in ["fs", "fs:read:.", "fs:read:conf"] {
        sandbox.script(script, &format!("io,declassify,{broad}")).stops_with("E318");
    }
    for named in ["fs:read:conf/.env", "fs:secret:conf/.env", "fs:secret:conf"] {
        sandbox.script(script, &format!("io,declassify,{named}")).prints("plum\n");
    }
    sandbox.script(&reading("conf/notes.txt"), "io,fs,fs:secret:conf").stops_with("E318");
}

#[test]
fn parent_paths_and_links_never_leave_a_granted_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .write("data/in.txt", "in")
        .write("data-2/out.txt", "out")
        .link("data/file", "../data-2/out.txt")
        .link("data/folder", "../data-2");
    sandbox
        .link("data/dangling", "../data-2/new.txt")
        .link("data/inside", "in.txt")
        .link("data/circle", "circle");
    for path in [
        "data/../data-2/out.txt",
        "data-2/out.txt",
        "data/file",
        "data/folder/out.txt",
        "data/none/../../data-2/out.txt",
        "data/folder/../data-2/out.txt",
    ] {
        sandbox.script(&reading(path), "io,fs:read:data").stops_with("E313");
    }
    sandbox.script(r#"write_file("data/dangling", "x")"#, "fs:write:data").stops_with("E313");
    sandbox
        .script(r#"write_file("data/in.txt", "x")"#, "fs:read:data")
        .stops_with("E313")
        .says("--allow fs:read:data,fs:write:data/in.txt");
    sandbox
        .script(&(reading("data/inside") + &reading("data/circle")), "io,fs:read:data")
        .prints("in\ncaught\n");
    assert!(!sandbox.path("data-2/new.txt").exists());
}

#[test]
fn the_kernels_files_and_sablines_own_are_outside_every_grant() {
    let sandbox = Sandbox::new();
    sandbox.link("environ", "/proc/self/environ");
    for path in ["/proc/self/environ", "environ", "/dev/zero", "../home/.config/sabline/secrets/identity.txt"]
    {
        sandbox.script(&reading(path), &format!("io,fs,fs:read:{path}")).stops_with("E313");
    }
    sandbox
        .script(r#"write_file("../home/.cache/sabline/x", "code")"#, "fs,fs:write:../home/.cache/sabline")
        .stops_with("E313");
}

#[test]
fn a_file_that_would_run_code_is_written_only_under_its_own_grant() {
    let mut sandbox = Sandbox::new();
    let path = format!("{}:/bin", sandbox.path("bin").display());
    sandbox.set("PATH", &path);
    for path in
        [".git/hooks/pre-commit", "sabline.toml", ".claude/settings.json", ".bashrc", "bin/ls", ".env"]
    {
        sandbox
            .write(path, "old")
            .script(&format!(r#"write_file("{path}", "new")"#), "fs")
            .stops_with("E318");
        sandbox.script(&format!(r#"try remove_file("{path}")"#), "fs:write:.").stops_with("E318");
        sandbox.script(&format!(r#"write_file("{path}", "new")"#), &format!("fs:write:{path}")).exits(0);
        assert_eq!(sandbox.read(path), "new");
    }
}

#[test]
fn a_checkout_inside_an_agents_folder_keeps_that_protection() {
    let mut sandbox = Sandbox::new();
    sandbox
        .enter("project/.claude/worktrees/w")
        .script(r#"write_file("notes.txt", 1)"#, "fs:write:.")
        .exits(0);
    sandbox.script(r#"write_file("sabline.toml", 1)"#, "fs:write:.").stops_with("E318");
}

#[test]
fn no_diagnostic_quotes_a_credential() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "KEY=plum-7731;").write("data.txt", "KEY=plum-7731;").link("lib.vel", ".env");
    sandbox.run(&[".env"]).stops_with("E318").hides("plum");
    sandbox.script(r#"import "lib.vel""#, "io").stops_with("E318").hides("plum");
    sandbox.script(r#"import "data.txt""#, "io").stops_with("E512").hides("plum");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let utf16: Vec<_> = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in ["é\nb\n".as_bytes(), "\u{feff}é\r\nb\r\n".as_bytes(), "é\rb\r".as_bytes(), &utf16] {
        sandbox
            .write("f", saved)
            .script(r#"print(json_of(try read_file("f")))"#, "io,fs")
            .prints("\"é\\nb\\n\"\n");
    }
    sandbox
        .write("f", b"a\n\xe9")
        .script(r#"try read_file("f")"#, "fs")
        .exits(1)
        .says("not UTF-8 (byte 0xE9 on line 2)");
    sandbox
        .write("f", "\u{feff}a\r\n")
        .script(r#"print(length(try read_file_exact("f")))"#, "io,fs")
        .prints("4\n");
}

#[test]
fn operation_counts_and_the_read_size_limit_are_enforced() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .script(r#"for i in 0 to 9 { print(read_file("none") else "failed") }"#, "io,fs:read:.@2,fs:write@5");
    assert_eq!(ran.stops_with("E315").stdout, "failed\nfailed\n");
    sandbox
        .write("big", vec![b'x'; (1 << 20) + 1])
        .run(&["-e", &reading("big"), "--allow", "io,fs", "--max-read", "1"])
        .stops_with("E316");
    sandbox.shell("mkfifo pipe").exits(0);
    sandbox.script(r#"try read_file("pipe")"#, "fs").exits(1).says("not a regular file");
}

#[test]
fn write_file_replaces_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.write("out/f", "old");
    fs::set_permissions(sandbox.path("out/f"), fs::Permissions::from_mode(0o750)).unwrap();
    let too_big =
        r#"trap '' XFSZ; ulimit -f 500; sabline -e 'write_file("out/f", repeat("x", 2000000))' --allow fs"#;
    sandbox.shell(too_big).stops_with("E608");
    assert_eq!(
        (sandbox.read("out/f"), fs::read_dir(sandbox.path("out")).unwrap().count()),
        ("old".to_owned(), 1)
    );
    sandbox.script(r#"write_file("out/f", [1, 2])"#, "fs:write:out/f").exits(0);
    assert_eq!(
        (sandbox.read("out/f"), fs::metadata(sandbox.path("out/f")).unwrap().permissions().mode() & 0o777),
        ("[1, 2]".to_owned(), 0o750)
    );
    sandbox.script(r#"write_file("none/f", 1)"#, "fs").stops_with("E608");
}

#[test]
fn files_can_be_found_made_moved_and_removed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t/b.md", "b")
        .write("t/a/x.md", "")
        .write("t/a/y.rs", "")
        .write("t/.env", "")
        .write("t/.git/config", "")
        .write("keep", "kept")
        .link("t/link", "../keep");
    let script = r#"
        print(try list_dir("t"))
        print(try walk("t"))
        print([try glob("t/**/*.md"), try glob("t/*.md"), try glob("t/a/{x,y}.*"), try glob("t/none/*")])
        print([is_dir("t/a"), is_dir("t/.env"), file_exists("t/a"), file_exists("t/none")])
        try make_dir("t/new/deep")
        try copy_file("t/b.md", "t/new/deep/c")
        try append_file("t/new/deep/c", 12)
        try rename_file("t/new/deep/c", "t/d")
        print([try read_file("t/d"), to_text(try file_size("t/d")), substring(try sha256_file("t/b.md"), 0, 8)])
        check rename_file("t/d", "t/b.md") { ok { } fail why { print(why) } }
        try remove_file("t/new/deep")
        try remove_file("t/link")
        print(try list_dir("t/new"))"#;
    sandbox.script(script, "io,fs:read:t,fs:write:t").prints(
        "[.env, .git, a, b.md, link]\n[t/a/x.md, t/a/y.rs, t/b.md]\n[[t/a/x.md, t/b.md], [t/b.md], [t/a/x.md, t/a/y.rs], []]\n[true, false, true, false]\n\
        [b12, 3, 3e23e816]\ncannot rename `t/d`: `t/b.md` exists\n[]\n",
    );
    assert_eq!(sandbox.read("keep"), "kept");
    for call in [
        r#"walk(".")"#,
        r#"glob("*")"#,
        r#"list_dir("t/..")"#,
        r#"make_dir("u")"#,
        r#"copy_file("keep", "t/k")"#,
        r#"rename_file("t/d", "d")"#,
    ] {
        sandbox.script(&format!("try {call}"), "fs:read:t,fs:write:t").stops_with("E313");
    }
}

#[test]
fn a_settings_file_is_protected_only_when_it_holds_a_credential() {
    let sandbox = Sandbox::new();
    for (path, plain, secret) in [
        (
            ".git/config",
            "url = git@example.com:a/b.git\nurl = https://me@example.com/a",
            "url = https://me:plum7731@example.com/a",
        ),
        (
            ".git/config",
            "[credential]\nhelper = store",
            "url = https://ghp_plum77310123456789abcdef@example.com/a",
        ),
        (
            ".git/config",
            "url = https://contoso-engineering-eu@example.com/a",
            "url = https://me:%40plum7731@example.com/a",
        ),
        (".git/config", "proxy = example.com:8080", "proxy = me:$plum@example.com:8080"),
        (".git/config", "helper = !echo password=$TOKEN", "smtppass = plumcorrecthorse"),
        ("prod.tfvars", r#"db_password_secret = "prod/db-password""#, r#"db_password = "plum.7731""#),
        (".git/modules/a/config", "email = me@example.com", "extraheader = AUTHORIZATION: basic plum7731=="),
        (
            ".git/logs/HEAD",
            "0 1 Me <me@example.com> 1 +0000\tcommit: Rotate token: JIRA-1234",
            "clone: from https://x:plum7731@example.com",
        ),
        (".yarnrc.yml", "npmAuthToken: \"${NPM_TOKEN}\"", "npmAuthToken: \"plum7731\""),
        (
            "pip.conf",
            "index-url = https://example.com:8443/simple",
            "index-url = https://me:plum7731@example.com",
        ),
        (
            "NuGet.Config",
            r#"<add key="ClearTextPassword" value="%PASSWORD%" />"#,
            r#"<add key="ClearTextPassword" value="plum7731" />"#,
        ),
        ("auth.json", r#"{"password": "Re-enter"}"#, r#"{"github-oauth": {"github.com": "plum7731"}}"#),
        (".mcp.json", r#"{"env": {"API_KEY": "${API_KEY}"}}"#, r#"{"env": {"API_KEY": "plum7731"}}"#),
    ] {
        sandbox.write(path, plain).script(&reading(path), "io,fs:read:.").prints(&format!("{plain}\n"));
        sandbox.write(path, secret).script(&reading(path), "io,fs:read:.").stops_with("E318").hides("plum");
        sandbox.script(&format!(r#"try copy_file("{path}", "copy")"#), "fs").stops_with("E318");
        sandbox.run(&["check", path]).stops_with("E318").hides("plum");
    }
    sandbox.script(r#"print(try walk("."))"#, "io,fs").prints("[]\n");
    // Outside the grants, a refusal does not tell what is in it.
    sandbox.script(&reading("pip.conf"), "io,fs:read:other").stops_with("E313");
}
