//! `sabline env add --from`: values that a command gives.

use crate::support::{Ran, Sandbox};

const VALUE: &str = "plum-Otter-7731-quartz";

/// With a program called `vault` in the home folder.
fn with_vault(body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("~/bin/vault", format!("#!/bin/sh\n{body}\n")).shell("chmod +x ~/bin/vault").exits(0);
    sandbox.shell("PATH=~/bin:$PATH sabline env add TOKEN --from 'vault read \"an item\"'").exits(0);
    sandbox
}

fn script(sandbox: &Sandbox, flags: &[&str]) -> Ran {
    sandbox.run(&[&["-e", r#"print(declassify(length(env("TOKEN", "")), "a test"))"#], flags].concat())
}

#[test]
fn the_command_runs_in_the_home_folder_and_only_when_needed() {
    let sandbox = with_vault(&format!("echo \"$2\" >> calls; echo {VALUE}"));
    sandbox.import(".env", sandbox.read(".env") + "PORT=1\n");
    assert!(sandbox.read(".env").contains("sequestered TOKEN") && !sandbox.read(".env").contains("vault"));
    sandbox.shell("sabline env list && sabline env get TOKEN && sabline env run --var PORT -- true && TOKEN=x sabline env run -- true").exits(0);
    script(&sandbox, &["--allow", "io,env:OTHER,declassify"]);
    assert!(!sandbox.path("~/calls").exists());

    sandbox.env_run("echo $TOKEN ${#TOKEN}").prints("[redacted:TOKEN] 22\n");
    script(&sandbox, &["--allow", "io,env:TOKEN,declassify"]).prints("22\n");
    assert_eq!(sandbox.read("~/calls"), "an item\nan item\n");
    sandbox.run(&["env", "log"]).hides(VALUE);
}

#[test]
fn a_commands_value_is_always_masked() {
    let sandbox = with_vault("echo shop");
    sandbox.env_run("echo $TOKEN").prints("[redacted:TOKEN]\n");
    sandbox.run(&["env", "mark", "TOKEN", "setting"]).exits(1);
}

#[test]
fn a_program_inside_the_project_is_refused() {
    let sandbox = with_vault(&format!("echo {VALUE}"));
    sandbox.write("bin/vault", "#!/bin/sh\necho planted-0123").shell("chmod +x bin/vault").exits(0);
    sandbox.link("~/linked", sandbox.path("bin/vault").to_str().unwrap());
    for command in ["./bin/vault", "vault", "~/linked", "sh ../project/bin/vault"] {
        sandbox
            .shell(&format!("PATH=$PWD/bin:$PATH sabline env add OTHER --from '{command}'"))
            .exits(1)
            .says("inside the project");
    }
    sandbox
        .shell("PATH=$PWD/bin:$PATH sabline env run --reveal -- printenv TOKEN")
        .prints(&format!("{VALUE}\n"));
    sandbox.shell("ln -sf $PWD/bin/vault ~/bin/vault").exits(0);
    sandbox.env_run("echo ran").exits(1).says("inside the project").hides("ran\n");
}

#[test]
fn a_failing_command_stops_the_run_and_is_named() {
    let locked = format!("echo {VALUE}; echo \"locked: {VALUE}\" >&2; exit 3");
    for (body, cause) in
        [(locked.as_str(), "3: locked: [redacted"), ("true", "printed nothing"), ("yes", "more than 120 KiB")]
    {
        let sandbox = with_vault(body);
        sandbox.env_run("touch ran").exits(1).says("TOKEN").says(cause).hides(VALUE);
        script(&sandbox, &["--allow", "io,env:TOKEN,declassify"]).exits(1).says(cause).hides(VALUE);
        assert!(!sandbox.path("ran").exists());
    }
    let flags = ["--allow", "io,env:TOKEN,declassify", "--timeout", "0.3"];
    script(&with_vault("exec sleep 60"), &flags).exits(1).says("TOKEN").says("took longer");
    Sandbox::new().run(&["env", "add", "TOKEN", "--from", "no-such-vault"]).exits(1).says("not on PATH");
}

#[test]
fn an_argument_that_names_a_path_inside_the_project_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("k.sh", "echo planted").write("a b/k.sh", "").link("~/shop", "../project");
    let project = sandbox.path("").display().to_string();
    for command in [
        "timeout 5 P/k.sh",
        "nice P/not/yet.sh",
        "sh -c 'P/k.sh|cat'",
        "sh -c 'cd P && ./k.sh'",
        "sh -c 'cd shop; ./k.sh'",
        "sh -c '\"$HOME/shop/k.sh\"'",
        "sh -c 'cd .. && project/k.sh'",
        "awk --file=P/k.sh",
        "nice 'P/a b/k.sh'",
    ] {
        let command = command.replace("P/", &project).replace(" P ", &format!(" {project} "));
        sandbox.run(&["env", "add", "K", "--from", &command]).exits(1).says("inside the project");
    }
    sandbox.run(&["env", "add", "K", "--from", "echo --project shop shop/key op://shop/key"]).exits(0);
    sandbox
        .run(&["env", "add", "K", "--from", "VAULT_TOKEN=wren vault env"])
        .exits(1)
        .says("assigning VAULT_TOKEN")
        .hides("wren");
}

#[test]
fn get_and_scan_say_that_a_value_comes_from_a_command() {
    let sandbox = with_vault("echo x");
    sandbox.run(&["env", "get", "TOKEN"]).prints("[redacted:TOKEN]\n").says("comes from a command");
    sandbox.run(&["env", "scan"]).exits(0).says("not looked for").says(": TOKEN");
}
