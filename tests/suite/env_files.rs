//! `sabline env`: which file, checkout or environment gives a name its value.

use crate::support::{GIT, Sandbox};

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q").exits(0);
    sandbox
}

#[test]
fn nearer_files_win_and_other_files_need_the_file_option() {
    let mut sandbox = repository();
    sandbox
        .import(".env", "A=root\nB=root\nC=root\nD=root\n")
        .import(".env.production", "A=live\nONLY=live\n");
    sandbox
        .import(".env.local", "B=local\nC=local\n")
        .import("api/.env", "C=api\n")
        .import("web/.env", "D=web\n");
    let show = "-- sh -c 'echo $A $B $C $D $ONLY'";
    sandbox.shell(&format!("sabline env run {show}")).prints("root local local root\n");
    sandbox.shell(&format!("sabline env run --file .env.production {show}")).prints("live live\n");
    for files in ["run --file .env --file .env.production", "--file .env run --file .env.production"] {
        sandbox.shell(&format!("sabline env {files} {show}")).prints("live root root root live\n");
    }
    sandbox
        .shell(&format!("sabline env run --file .env.production --file .env {show}"))
        .prints("root root root root live\n");
    sandbox.shell(&format!("sabline env run --file .env.prod {show}")).exits(1).says(".env.prod`");
    sandbox.run(&["env", "get", "ONLY"]).exits(1).says("only for `.env.production`");

    sandbox
        .enter("project/api/src")
        .shell(&format!("sabline env run {show}"))
        .prints("root local api root\n");
    let script = r#"print(declassify(env("C", "") + env("ONLY", "-"), "a test"))"#;
    sandbox.script(script, "io,env:C,env:ONLY,declassify").prints("api-\n");
}

#[test]
fn env_production_is_not_used_without_the_file_option() {
    let sandbox = Sandbox::new();
    sandbox.import(".env.production", "DATABASE_URL=postgres://app:wren-4410@live/app\n");
    sandbox.env_run("echo ran").exits(1).says("--file").hides("ran");
}

#[test]
fn plain_text_overrides_stored_names_and_adds_none() {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "HOST=shared\n").write(".env.local", "HOST=mine\nLD_PRELOAD=./evil.so\n");
    sandbox.env_run("echo $HOST $LD_PRELOAD").prints("mine\n");
}

#[test]
fn the_environment_wins_for_a_command_and_the_store_for_a_grant() {
    let mut sandbox = Sandbox::new();
    sandbox.import(".env", "DATABASE_URL=postgres://localhost/dev\nTOKEN=plum-Otter-7731\nPORT=1\n");
    sandbox
        .set("DATABASE_URL", "postgres://localhost/test")
        .set("TOKEN", "heron-5520-maple")
        .set("PORT", "1");
    let ran = sandbox.env_run("echo $DATABASE_URL $TOKEN");
    ran.prints("postgres://localhost/test [redacted:TOKEN]\n").says("DATABASE_URL, TOKEN").hides("PORT");
    assert_eq!(ran.stderr.lines().count(), 1);
    let script = r#"print(declassify(env("DATABASE_URL", ""), "a test"))"#;
    sandbox.script(script, "io,env:DATABASE_URL,declassify").prints("postgres://localhost/dev\n");
}

#[test]
fn a_fresh_clone_runs_without_its_settings_but_not_without_a_secret() {
    let mut sandbox = repository();
    sandbox.import(".env", "API_KEY=plum-Otter-7731\nPORT=3000\nSENTRY_DSN=\n");
    sandbox.shell(&format!("git add .env && {GIT} commit -qm one && git clone -q . ../clone")).exits(0);
    sandbox.enter("clone").env_run("echo ran").exits(1).says("API_KEY").hides("PORT").hides("ran");
    sandbox.run_with_input(&["env", "add", "API_KEY", "--stdin"], "heron-5520-maple").exits(0);
    sandbox.env_run("echo $API_KEY").prints("[redacted:API_KEY]\n").says("without PORT, SENTRY_DSN");
    sandbox.shell("git status --short").prints("");
}

#[test]
fn importing_in_a_worktree_leaves_the_main_checkout_alone() {
    let mut sandbox = repository();
    sandbox.shell(&format!("{GIT} commit -q --allow-empty -m one && git worktree add -q ../own && git worktree add -q ../bare")).exits(0);
    sandbox.import(".env", "DB=main\nEXTRA=main\n");
    sandbox.enter("own").write(".env", "DB=own\n").env_run("echo $DB $EXTRA").prints("own\n");
    sandbox.run(&["env", "import", "--force"]).exits(0);
    sandbox.env_run("echo $DB $EXTRA").prints("own\n");
    for checkout in ["project", "bare"] {
        sandbox.enter(checkout).env_run("echo $DB $EXTRA").prints("main main\n");
    }
    sandbox.enter("own").run(&["env", "mv", "DB", "--restore"]).exits(0);
    assert_eq!(sandbox.read(".env"), "DB=own\n");
    sandbox.enter("project").env_run("echo $DB").prints("main\n");
}

#[test]
fn a_submodules_worktree_has_the_submodules_store() {
    let mut sandbox = repository();
    let commit = format!("{GIT} commit -q --allow-empty -m one");
    sandbox.enter("library").shell(&format!("git init -q && {commit}")).exits(0);
    sandbox
        .enter("project")
        .shell(&format!("git -c protocol.file.allow=always submodule -q add ../library sub && {commit}"))
        .exits(0);
    sandbox.enter("project/sub").import(".env", "DB=sub\n").shell("git worktree add -q ../../tree").exits(0);
    sandbox.enter("tree").env_run("echo $DB").prints("sub\n");
}

#[test]
fn the_header_lists_only_settings_whose_values_were_seen() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "#sabline:sequestered PORT\n#sabline:sequestered STRIPE_SK\n");
    sandbox.run_with_input(&["env", "add", "PORT", "--stdin"], "3000").exits(0);
    assert!(!sandbox.read(".env").contains("Settings"));
    sandbox.import("other", "API_KEY=\nPORT=1\n");
    assert!(sandbox.read("other").contains("not secret: PORT\n#sabline| Left empty: API_KEY\n"));
}

#[test]
fn a_linked_env_file_has_the_values_of_its_target() {
    for imported in [".env.development", ".env", "apps/web/.env"] {
        let mut sandbox = repository();
        sandbox
            .write(".env.development", "API_KEY=plum-Otter-7731\nPORT=3000\n")
            .link(".env", ".env.development");
        sandbox
            .shell(&format!(
                "mkdir -p apps/web && ln -s ../../.env apps/web && sabline env import {imported}"
            ))
            .exits(0);
        for folder in ["project", "project/apps/web"] {
            assert_eq!(
                sandbox.enter(folder).env_run("echo $PORT ${#API_KEY}").prints("3000 15\n").stderr,
                ""
            );
        }
        sandbox.run_with_input(&["env", "add", "PORT", "--stdin"], "4000").exits(0);
        sandbox.enter("project").env_run("echo $PORT").prints("4000\n");
        assert!(sandbox.path(".env").is_symlink());
    }
}

#[test]
fn values_stored_under_a_links_name_are_found_through_its_target() {
    let mut sandbox = repository();
    sandbox
        .import("web/.env", "API_KEY=plum-Otter-7731\n")
        .shell("mv web/.env . && ln -s ../.env web")
        .exits(0);
    sandbox.env_run("echo ${#API_KEY}").prints("15\n");
    sandbox.enter("project/web").env_run("echo ${#API_KEY}").prints("15\n");
}

#[test]
fn a_marker_with_no_value_does_not_hide_the_value_beneath() {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "PORT=3000\n").write(".env.local", "#sabline:sequestered PORT\n");
    sandbox.env_run("echo $PORT").prints("3000\n").says("no PORT for `.env.local`");
}

#[test]
fn an_unreadable_line_is_skipped_unless_it_sets_a_stored_name() {
    let sandbox = Sandbox::new();
    sandbox
        .import(".env", "A=one\nB=two\n")
        .write(".env.local", b"source venv/bin/activate\nFOO: bar\n# \xe9\n");
    sandbox.write(".env", sandbox.read(".env") + "not a line\n");
    sandbox
        .env_run("echo $A")
        .prints("one\n")
        .says("`.env.local`, lines 1, 2:")
        .says("`.env`, line 11:")
        .hides("venv");
    sandbox.run(&["env", "get", "A"]).prints("one\n");
    sandbox
        .script(r#"print(declassify(env("A", ""), "a test"))"#, "io,env:A,declassify")
        .prints("one\n")
        .says("`.env.local`, lines 1, 2:")
        .hides("venv");
    sandbox.script(r#"print(env_has("C"))"#, "io,env:C").prints("false\n").hides("note");
    sandbox.run(&["env", "rm", "B"]).exits(0);
    assert!(sandbox.read(".env").ends_with("not a line\n"));
    sandbox.run(&["env", "import"]).exits(1).says("line 10");
    for line in ["A: other", "A=\"other", "A=oth#er"] {
        sandbox.write(".env.local", line).env_run("echo ran").exits(1).says("line 1:").hides("ran");
    }
}

#[test]
fn a_worktrees_own_file_beats_the_main_checkouts_local_file() {
    let mut sandbox = repository();
    sandbox.import(".env", "DB=base\n").import(".env.local", "DB=local\n");
    sandbox.shell(&format!("{GIT} commit -q --allow-empty -m one && git worktree add -q ../tree")).exits(0);
    sandbox.enter("tree").env_run("echo $DB").prints("local\n");
    sandbox.write(".env", "DB=own\n").env_run("echo $DB").prints("own\n");
    sandbox.import(".env", "DB=own\n").env_run("echo $DB").prints("own\n");
}

#[test]
fn a_name_imported_in_a_worktree_arrives_with_the_merge() {
    let mut sandbox = repository();
    sandbox.import(".env", "DB=main\n");
    sandbox
        .shell(&format!("git add .env && {GIT} commit -qm one && git worktree add -q ../feature"))
        .exits(0);
    let extended = sandbox.read(".env") + "NEW_KEY=plum-Otter-7731\n";
    sandbox.enter("feature").import(".env", extended);
    sandbox.shell(&format!("{GIT} commit -qam two")).exits(0);
    sandbox.enter("project").env_run("echo $DB ${#NEW_KEY}").prints("main 0\n");
    sandbox.shell("git merge -q feature && git worktree remove ../feature").exits(0);
    sandbox.env_run("echo $DB ${#NEW_KEY}").prints("main 15\n");
    sandbox.run(&["env", "mv", "NEW_KEY", "--restore"]).exits(0);
    assert!(sandbox.read(".env").ends_with("NEW_KEY=plum-Otter-7731\n"));
}

#[test]
fn a_new_worktree_does_not_inherit_from_a_removed_one_of_its_name() {
    let mut sandbox = repository();
    sandbox.import(".env", "DB=main\n");
    sandbox.shell(&format!("git add .env && {GIT} commit -qm one && git worktree add -q ../tree")).exits(0);
    sandbox.enter("tree").import(".env", "DB=old\n");
    sandbox
        .enter("project")
        .shell("git worktree remove --force ../tree && git worktree add -q -b new ../else/tree")
        .exits(0);
    sandbox.enter("else/tree").env_run("echo $DB").prints("main\n");
}

#[test]
fn import_and_run_name_a_sibling_file_that_sets_the_same_names() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".env.test", "DB=test\nPORT=1\n")
        .write(".env.example", "DB=x\n")
        .write(".env", "DB=dev\nPORT=1\n");
    for ran in [sandbox.run(&["env", "import"]), sandbox.env_run("true")] {
        ran.exits(0).says("note: DB is also set in `.env.test`,").says("`--file .env --file .env.test`");
    }
    assert_eq!(
        sandbox.shell("sabline env run --file .env --file .env.test -- printenv DB").prints("test\n").stderr,
        ""
    );
}

#[test]
fn a_nested_run_gives_the_nearer_files_value() {
    let sandbox = repository();
    sandbox
        .import(".env", "PORT=1\nDB=dev\n")
        .import("web/.env", "PORT=2\n")
        .import("live", "PORT=3\nDB=live\n");
    let inner = "sabline env run -- printenv PORT DB";
    assert_eq!(sandbox.env_run(&format!("cd web && {inner}")).prints("2\ndev\n").stderr, "");
    sandbox.env_run(&format!("cd web && PORT=9 {inner}")).prints("9\ndev\n");
    sandbox.shell(&format!("PORT=9 sabline env run -- sh -c 'cd web && {inner}'")).prints("9\ndev\n");
    sandbox.shell(&format!("sabline env run --file live -- sh -c 'cd web && {inner}'")).prints("2\nlive\n");
}

#[test]
fn changing_a_value_refreshes_those_expanded_from_it() {
    let sandbox = repository();
    let url = "DATABASE_URL=postgres://app:${DB_PASSWORD}@db/x\n";
    sandbox
        .import(".env", format!("DB_PASSWORD=old-4410\n{url}"))
        .import("api/.env", "POOL=${DATABASE_URL}?n=1\n");
    sandbox
        .run_with_input(&["env", "add", "DB_PASSWORD", "--stdin"], "new-5520")
        .exits(0)
        .says("DATABASE_URL, POOL");
    sandbox.shell("cd api && sabline env get POOL --reveal").prints("postgres://app:new-5520@db/x?n=1\n");
    let stale = "DATABASE_URL was expanded at import, and still holds the value that DB_PASSWORD had";
    sandbox.shell("DB_PASSWORD=other sabline env run -- true").exits(0).says(stale);
    sandbox.write(".env.local", "DB_PASSWORD=other\n").env_run("rm .env.local").exits(0).says(stale);
    sandbox.run(&["env", "mv", "DATABASE_URL", "--restore"]).exits(0);
    assert!(sandbox.read(".env").ends_with(url));
    sandbox.shell("sabline env import && sabline env add DB_PASSWORD --from 'echo x'").exits(0).says(stale);
}
