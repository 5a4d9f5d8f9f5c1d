//! `sabline env`: the store and the silhouette.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use crate::support::{GIT, SABLINE, Sandbox, repository};

const DOTENV: &str =
    "# The API\nTOK=plum-Otter-7731-quartz # rotate yearly\n\nexport HOST = db.internal\nURL=${HOST}/v1\n";

fn imported(dotenv: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.import(".env", dotenv);
    sandbox
}

fn value(sandbox: &Sandbox, name: &str) -> String {
    sandbox.run(&["env", "get", name, "--reveal"]).exits(0).stdout.strip_suffix('\n').unwrap().to_owned()
}

fn store_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path("~/.config/sabline/secrets"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn import_leaves_a_silhouette_and_a_private_encrypted_store() {
    let sandbox = imported(DOTENV);
    let silhouette = sandbox.read(".env");
    assert!(silhouette.starts_with("#sabline| ") && silhouette.contains("env run -- sh -c '"));
    assert!(silhouette.ends_with("\n# The API\n# rotate yearly\n#sabline:sequestered TOK\n\n#sabline:sequestered HOST\n#sabline:sequestered URL\n"));
    sandbox.run(&["env", "list"]).prints("HOST\nTOK\nURL\n");
    sandbox.run(&["env", "get", "TOK"]).prints("[redacted:TOK]\n");
    assert_eq!(value(&sandbox, "URL"), "db.internal/v1");

    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (
            mode(&sandbox.path("~/.config/sabline/secrets")),
            sandbox.read("~/.config/sabline/secrets/.gitignore")
        ),
        (0o700, "*\n".to_owned())
    );
    for file in store_files(&sandbox) {
        assert_eq!(mode(&file), 0o600);
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains("Otter"));
    }
    let stored = || store_files(&sandbox).iter().map(|file| fs::read(file).unwrap()).collect::<Vec<_>>();
    let before = stored();
    sandbox.run(&["env", "import"]).exits(0).says("nothing to move");
    assert_eq!((sandbox.read(".env"), stored()), (silhouette, before));
}

#[test]
fn restoring_gives_back_the_lines_as_written() {
    let dotenv = "HOST=h.test # near\r\nH=$2b$12$wrenQ\r\nP=\"ab$cd9-teal\"\r\nQ=\"x\\${H}y\"\r\nURL=${HOST}/v1\r\n# OLD_TOKEN=heron-5520\r\nH=$2b$13$wrenQ\r\n";
    let sandbox = imported(dotenv);
    assert!(!sandbox.read(".env").contains("heron"));
    assert_eq!(
        ["H", "P", "Q", "URL"].map(|name| value(&sandbox, name)),
        ["$2b$13$wrenQ", "ab$cd9-teal", "x${H}y", "h.test/v1"]
    );
    for name in ["URL", "H", "P", "OLD_TOKEN", "Q", "HOST"] {
        sandbox.run(&["env", "mv", name, "--restore"]).exits(0);
    }
    assert_eq!(sandbox.read(".env"), dotenv);
    sandbox.run(&["env", "list"]).prints("");
}

#[test]
fn a_file_gives_the_same_values_however_it_was_saved() {
    let messy = "\u{feff}A=old\r\nexport A = two words # note\r\n  B=\"line 1\r\nline 2\" # note\r\nC='a#b'\rD=\r\nE='é#x'";
    for saved in [
        messy.as_bytes().to_vec(),
        messy.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        b"A=two words\nB=\"line 1\\nline 2\"\nC=`a#b`\nD=\nE='\xc3\xa9#x'\n".to_vec(),
    ] {
        let sandbox = imported(saved);
        assert_eq!(
            ["A", "B", "C", "D", "E"].map(|name| value(&sandbox, name)),
            ["two words", "line 1\nline 2", "a#b", "", "é#x"]
        );
    }
}

#[test]
fn a_broken_file_is_refused_by_line_and_left_alone() {
    let sandbox = Sandbox::new();
    for broken in [
        "A=1\nBAD=\"swift-3318\n",
        "A=1\nBAD=\"swift-3318\nNEXT=\"x\"\n",
        "A=1\nswift-3318\n",
        "A=1\nswift 3318=x\n",
    ] {
        sandbox.write(".env", broken).run(&["env", "import"]).exits(1).says("line 2").hides("swift");
        assert_eq!(sandbox.read(".env"), broken);
    }
}

#[test]
fn keys_are_added_moved_and_removed_one_at_a_time() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "A=first-1\nB=second-2\n").run(&["env", "mv", "A"]).prints(".env: imported A\n");
    assert!(sandbox.read(".env").ends_with("#sabline:sequestered A\nB=second-2\n"));
    sandbox.write(".env", sandbox.read(".env") + "A=third-3\n");
    for collision in [&["env", "mv", "A"][..], &["env", "import"], &["env", "mv", "A", "--restore"]] {
        sandbox.run(collision).exits(1).says("--force").hides("third").hides("first");
    }
    sandbox.run(&["env", "mv", "A", "--force"]).exits(0);
    assert_eq!(value(&sandbox, "A"), "third-3");

    sandbox.run(&["env", "add", "C", "plum-7731"]).exits(2).hides("plum");
    sandbox.run(&["env", "add", "C=plum-7731"]).exits(1).hides("plum");
    sandbox.run(&["env", "add", "C"]).exits(2).says("--stdin");
    sandbox.run_with_input(&["env", "add", "C", "--stdin"], "it's ${A}\n\\two\r\n").exits(0);
    sandbox.shell("sabline env mv C --restore && sabline env mv C && sabline env rm A").exits(0);
    assert_eq!(value(&sandbox, "C"), "it's ${A}\n\\two");
    assert!(!sandbox.read(".env").contains("sequestered A"));
    sandbox.run(&["env", "get", "A"]).exits(1);
}

#[test]
fn several_files_may_give_one_name_different_values() {
    let mut sandbox = imported("TOK=dev-1111\n");
    sandbox.shell("git init -q").exits(0);
    sandbox
        .write(".env.prod", "TOK=prod-2222\n")
        .write("api/.env", "TOK=api-3333\n")
        .shell("sabline env import .env.prod && sabline env import api/.env")
        .exits(0);
    sandbox.run(&["env", "get", "TOK", "--reveal", "--file", ".env.prod"]).prints("prod-2222\n");
    sandbox
        .shell(r#"sabline env run --file .env.prod -- sh -c 'test "$TOK" = prod-2222 && echo dev-1111'"#)
        .prints("[redacted:TOK]\n");
    sandbox.run(&["env", "run", "--file", ".env.porod", "--", "true"]).exits(1);
    assert_eq!(
        [value(&sandbox, "TOK"), value(sandbox.enter("project/api"), "TOK")],
        ["dev-1111", "api-3333"]
    );
}

#[test]
fn worktrees_share_a_store_and_clones_do_not() {
    let mut sandbox = Sandbox::new();
    sandbox
        .write(".env", DOTENV)
        .shell(&format!("git init -q && git add .env && {GIT} commit -qm one"))
        .exits(0);
    sandbox.run(&["env", "import"]).exits(0).says("warning: git has tracked `.env`");
    sandbox
        .shell(&format!("{GIT} commit -qam two && git worktree add -q ../tree && git clone -q . ../clone"))
        .exits(0);
    assert_eq!(value(sandbox.enter("tree"), "HOST"), "db.internal");
    sandbox.run(&["env", "mv", "HOST", "--restore"]).exits(1).says("main checkout");
    sandbox
        .enter("clone")
        .run(&["env", "run", "--", "echo", "ran"])
        .exits(1)
        .says("environment: TOK")
        .hides("ran");
    sandbox.run(&["env", "relink", "../project"]).exits(1).says("still exists");
    sandbox
        .enter("forged")
        .write(".git", "gitdir: ../project/.git/worktrees/tree\n")
        .run(&["env", "list"])
        .prints("");
}

#[test]
fn a_moved_checkout_says_how_to_relink() {
    let mut sandbox = imported(DOTENV);
    sandbox.shell("cd .. && mv project moved").exits(0);
    sandbox
        .enter("moved")
        .run(&["env", "run", "--", "echo", "ran"])
        .exits(1)
        .says("sabline env relink")
        .hides("ran");
    sandbox.run(&["env", "relink"]).exits(0);
    sandbox.shell("cd .. && cp -r moved copied && rm -r moved").exits(0);
    sandbox.enter("copied").run(&["env", "relink"]).exits(1).says("relink OLD_PATH");
    sandbox.run(&["env", "relink", "../moved"]).exits(0);
    assert_eq!(value(&sandbox, "HOST"), "db.internal");
    sandbox.run(&["env", "log"]).says("import");
}

#[test]
fn a_missing_identity_or_a_damaged_store_is_an_error_and_nothing_is_overwritten() {
    let mut sandbox = imported(DOTENV);
    let store = store_files(&sandbox)
        .into_iter()
        .find(|file| file.extension().is_some_and(|ending| ending == "age"))
        .unwrap();
    let (whole, identity) = (fs::read(&store).unwrap(), "~/.config/sabline/secrets/identity.txt");
    assert!(whole.starts_with(b"age-encryption.org/v1\n"));
    fs::write(&store, &whole[..whole.len() - 1]).unwrap();
    sandbox.run_with_input(&["env", "add", "A", "--stdin"], "value").exits(1).says("damaged");
    assert_eq!(fs::read(&store).unwrap(), whole[..whole.len() - 1]);
    fs::remove_file(sandbox.path(identity)).unwrap();
    sandbox.run(&["env", "list"]).exits(1).says("identity");
    sandbox.enter("other").write(".env", "A=1").run(&["env", "import"]).exits(1).says("identity");
    assert!(!sandbox.path(identity).exists() && sandbox.read(".env") == "A=1");
}

/// Either the plain text is as it was, or the store has the value; and importing again finishes the job.
fn assert_nothing_is_lost(sandbox: &Sandbox, dotenv: &str) {
    assert!(sandbox.read(".env") == dotenv || value(sandbox, "TOK") == "plum-Otter-7731-quartz");
    sandbox.shell("sabline env import && sabline env mv TOK --restore && sabline env mv URL --restore && sabline env mv HOST --restore && sabline env rm PAD").exits(0);
    assert!(sandbox.read(".env").starts_with(DOTENV));
}

#[test]
fn a_kill_or_a_failed_write_at_any_step_loses_nothing() {
    // A cap on file size stops the first write past it: the log's, the store's, or the silhouette's.
    let dotenv = format!("{DOTENV}PAD={}\n{}", "x".repeat(2_000), "# a long comment\n".repeat(2_000));
    for (blocks, has_stored) in [(0, false), (2, false), (20, true)] {
        for ignoring_the_signal in ["", "trap '' XFSZ;"] {
            let sandbox = Sandbox::new();
            let ran = sandbox.write(".env", &dotenv).shell(&format!(
                "{ignoring_the_signal} ulimit -c 0; ulimit -f {blocks}; exec sabline env import"
            ));
            assert_eq!(ran.hides("Otter").status, (!ignoring_the_signal.is_empty()).then_some(1));
            assert_eq!(
                (sandbox.read(".env") == dotenv, sandbox.run(&["env", "list"]).stdout.contains("TOK")),
                (true, has_stored)
            );
            assert_nothing_is_lost(&sandbox, &dotenv);
        }
    }
    for delay in 0..20 {
        let sandbox = Sandbox::new();
        let mut child = sandbox.write(".env", &dotenv).command(SABLINE, &["env", "import"]).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(3 * delay));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_nothing_is_lost(&sandbox, &dotenv);
    }
}

#[test]
fn a_restore_that_cannot_write_keeps_the_value_in_the_store() {
    let sandbox = imported(format!("{DOTENV}{}", "# a long comment\n".repeat(2_000)));
    sandbox.shell("trap '' XFSZ; ulimit -f 20; sabline env mv TOK --restore").exits(1);
    assert_eq!(value(&sandbox, "TOK"), "plum-Otter-7731-quartz");
}

#[test]
fn a_restored_value_with_a_cr_is_not_expanded_when_it_is_imported_again() {
    let sandbox = imported("PART=\"\\${HOME}\"\nTOK=\"wren\\r${PART}-7731\"\n");
    // The line as written will no longer give the value, so the value has to be spelled out.
    sandbox
        .shell("sabline env rm PART && sabline env mv TOK --restore && sabline env mv TOK")
        .exits(0)
        .says("spelled out");
    assert_eq!(value(&sandbox, "TOK"), "wren\r${HOME}-7731");
}

#[test]
fn twenty_writers_at_once_all_succeed() {
    let sandbox = Sandbox::new();
    sandbox.shell("for n in $(seq 20); do echo value-$n | sabline env add K$n --stdin & done; wait").exits(0);
    assert_eq!(
        (
            sandbox.run(&["env", "list"]).stdout.lines().count(),
            sandbox.read(".env").matches("#sabline:sequestered").count()
        ),
        (20, 20)
    );
    assert_eq!(value(&sandbox, "K13"), "value-13");
}

#[test]
fn scan_lists_names_and_reports_values_by_file_and_line() {
    let mut sandbox = imported(DOTENV);
    sandbox.set("LIVE", "heron-5520").run(&["env", "scan"]).exits(0);
    assert_eq!(sandbox.read(".env.list"), "HOME\nHOST\nLIVE\nPATH\nSABLINE_Z3\nTOK\nURL\n");
    sandbox
        .write("src/a.js", "\n\nkey = 'plum-Otter-7731-quartz'\n")
        .run(&["env", "scan"])
        .exits(1)
        .says("src/a.js:3: TOK\n")
        .hides("Otter");
}

#[test]
fn the_log_has_every_access_and_no_value() {
    let sandbox = imported(DOTENV);
    sandbox
        .run(&[
            "env",
            "run",
            "--var",
            "TOK",
            "--model",
            "m",
            "--provider",
            "p",
            "--purpose",
            "use plum-Otter-7731-quartz",
            "--",
            "true",
            "an argument",
        ])
        .exits(0);
    sandbox.shell("sabline env get TOK; sabline env get TOK --reveal").exits(0);
    let script = r#"print(declassify(env("HOST", "unset"), "a test"))"#;
    sandbox.script(script, "io,env,declassify").prints("unset\n");
    sandbox.script(script, "io,env:HOST,declassify").prints("db.internal\n");
    let log = sandbox.run(&["env", "log", "--json"]).hides("Otter").hides("an argument").json();
    let summary: Vec<_> = log
        .as_array()
        .unwrap()
        .iter()
        .map(|access| {
            format!("{} {} {}", access["action"], access["names"], access["reveal"]).replace('"', "")
        })
        .collect();
    assert_eq!(
        summary,
        [
            "import [TOK,HOST,URL] false",
            "run [TOK] false",
            "get [TOK] false",
            "get [TOK] true",
            "script [HOST] true"
        ]
    );
    sandbox
        .run(&["env", "log"])
        .says(r#"program="true"  model="m"  provider="p"  purpose="use [redacted:TOK]""#);
}

#[test]
fn the_stores_and_silhouettes_of_earlier_releases_open_whole() {
    for release in ["0.1.0", "0.2.0"] {
        let (mut sandbox, fixture) = (Sandbox::new(), repository(&format!("tests/fixtures/store-{release}")));
        for (from, to) in [("env", ".env"), ("env.production", ".env.production"), ("api/env", "api/.env")] {
            sandbox.write(to, fs::read(fixture.join("project").join(from)).unwrap());
        }
        let copy =
            format!("mkdir -p ~/.config/sabline && cp -r '{}/secrets' ~/.config/sabline", fixture.display());
        sandbox.shell(&format!("git init -q && {copy} && sabline env relink /srv/shop")).exits(0);

        let show =
            r#"sh -c 'printf "%s|" "$TOKEN" "$URL" "$PEM" "${EMPTY-unset}" "$PRICE" "$ADDED" "$PORT"'"#;
        let values = "plum-Otter-7731-quartz|db.internal/v1|first-line-wren\nsecond-line-teal||`5` $HOST|finch-0002-new|";
        sandbox.shell(&format!("sabline env run --reveal -- {show}")).prints(&format!("{values}|"));
        sandbox
            .enter("project/api")
            .shell(&format!("sabline env run --reveal -- {show}"))
            .prints(&format!("{values}4000|"));
        sandbox
            .enter("project")
            .run(&["env", "get", "TOKEN", "--reveal", "--file", ".env.production"])
            .prints("heron-5520-maple-production\n");
        sandbox.env_run("echo $TOKEN finch-0001-old").prints("[redacted:TOKEN] [redacted:ADDED]\n");
        sandbox.run(&["env", "log"]).says("purpose=\"fixture\"");

        sandbox.shell("sabline env mv TOKEN --restore && sabline env mv PRICE --restore").exits(0);
        assert!(
            sandbox
                .read(".env")
                .contains("TOKEN=plum-Otter-7731-quartz # rotate yearly\n# TOKEN=plum-Otter-1102-basalt\n")
        );
        assert!(sandbox.read(".env").contains("\nPRICE='`5` $HOST'\n"));
    }
}

#[test]
fn scan_passes_over_the_silhouettes_own_text() {
    let sandbox = imported("JWT_SECRET=secret\nPASSWORD=sabline\n");
    sandbox.run(&["env", "scan"]).exits(0);
    sandbox.write("notes", "#sabline| secret\n").run(&["env", "scan"]).exits(1).says("notes:1: JWT_SECRET");
}
