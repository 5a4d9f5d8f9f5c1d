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
fn it_runs_from_the_home_folder_only_when_a_run_needs_the_name() {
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
fn what_it_prints_is_masked_however_ordinary() {
    let sandbox = with_vault("echo shop");
    sandbox.env_run("echo $TOKEN").prints("[redacted:TOKEN]\n");
    sandbox.run(&["env", "mark", "TOKEN", "setting"]).exits(1);
}

#[test]
fn nothing_in_the_project_can_be_what_runs() {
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
fn if_it_fails_nothing_starts_and_the_message_says_which_and_why() {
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
