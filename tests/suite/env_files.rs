//! `sabline env`: which file, checkout or environment gives a name its value.

use crate::support::{GIT, Sandbox};

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("git init -q").exits(0);
    sandbox
}

#[test]
fn the_usual_files_are_laid_over_one_another_and_any_other_must_be_named() {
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
fn a_production_file_alone_is_never_used_unasked() {
    let sandbox = Sandbox::new();
    sandbox.import(".env.production", "DATABASE_URL=postgres://app:wren-4410@live/app\n");
    sandbox.env_run("echo ran").exits(1).says("--file").hides("ran");
}

#[test]
fn a_local_file_in_plain_text_still_overrides_but_adds_no_name() {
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
    sandbox.enter("clone").env_run("echo ran").exits(1).says("API_KEY").hides("ran");
    sandbox.run_with_input(&["env", "add", "API_KEY", "--stdin"], "heron-5520-maple").exits(0);
    sandbox.env_run("echo $API_KEY").prints("[redacted:API_KEY]\n").says("without PORT, SENTRY_DSN");
    sandbox.shell("git status --short").prints("");
}

#[test]
fn a_worktree_with_a_file_of_its_own_keeps_its_values_to_itself() {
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
