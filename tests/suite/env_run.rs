//! `sabline env run`: injecting, masking, and staying out of the way.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sabline_secrets::Redactor;

use crate::support::{Reply, SABLINE, Sandbox, Server};

const DOTENV: &str = r#"TOK=plum-Otter-7731-quartz
PEM="first-line-wren
second-line-teal"
ODD='a b&c/"é9-finch'
JSON='{
  "user": "app", "pw": "heron-5520-maple"
}'
DATABASE_URL=postgres://app:s%40ge-owl@db.internal/app
MONGO=mongodb://app:wren/4410+birch@one:27017,two:27017/x
DEBUG=true
WORKERS=1
NODE_ENV=development
DB_PASSWORD=k9!vq2
"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.import(".env", DOTENV);
    sandbox
}

#[test]
fn values_are_masked_on_both_streams_and_settings_are_not() {
    let sandbox = project();
    let ran = sandbox
        .env_run(r#"echo "$DEBUG: $WORKERS of 12 in $NODE_ENV, $DB_PASSWORD"; echo "$TOK" >&2; printf plu"#);
    assert_eq!(
        ran.prints("true: 1 of 12 in development, [redacted:DB_PASSWORD]\nplu").stderr,
        "[redacted:TOK]\n"
    );
    sandbox.env_run("echo $PEM; echo second-line-teal").prints("[redacted:PEM]\n[redacted:PEM]\n");
    sandbox
        .env_run("echo { heron-5520-maple s@ge-owl app")
        .prints("{ [redacted:JSON] [redacted:DATABASE_URL] app\n");
    sandbox
        .env_run(r#"printf %.9s "$TOK"; sleep 1; printf "%s\n" "${TOK#?????????}""#)
        .prints("[redacted:TOK]\n");
    sandbox.env_run("echo wren/4410+birch").prints("[redacted:MONGO]\n");
    sandbox.env_run(r#"echo "$TOK" | head -c 15"#).prints("[redacted:TOK]");
    sandbox.shell(r#"sabline env run -- sh -c 'echo "$TOK"' | head -c 9"#).prints("[redacted");
}

#[test]
fn encoded_forms_are_masked() {
    let sandbox = project();
    // The longer starts put the encoder's line break at each place inside the secret.
    for before in (0..4).chain(34..58) {
        let shown = sandbox.env_run(&format!(r#"printf "%{before}s%s\n" "" "$TOK" | base64"#)).stdout;
        let left = ["[redacted:TOK]", "ICAg", "\n", "="]
            .iter()
            .fold(shown.clone(), |text, known| text.replace(known, ""));
        assert!(left.len() <= 12, "{shown}");
    }
    sandbox.env_run(r#"printf %s "$TOK" | od -An -tx1 | tr -d ' \n'"#).prints("[redacted:TOK]");
    for form in [
        "a%20b%26c%2F%22%C3%A99-finch",
        "a+b%26c%2F%22%C3%A99-finch",
        r#"a b&c/\"é9-finch"#,
        r#"a b&c/\"\u00e99-finch"#,
    ] {
        sandbox.run(&["env", "run", "--", "printf", "%s", form]).prints("[redacted:ODD]");
    }
}

#[test]
fn masking_does_not_depend_on_how_the_input_is_cut() {
    let redactor = Redactor::of_keys([("A", "abab"), ("B", "ababcab"), ("C", "cabcabcabc"), ("D", "b\nc")]);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..2_000 {
        let text: String = (0..rng.random_range(0..30))
            .map(|_| ["ab", "c", "a", "b", "\n"][rng.random_range(0..5)])
            .chain(["."])
            .collect();
        let (mut stream, mut masked) = (redactor.stream(), Vec::new());
        text.as_bytes().chunks(rng.random_range(1..12)).for_each(|chunk| stream.feed(chunk, &mut masked));
        let masked = String::from_utf8(masked).unwrap();
        assert_eq!(masked, redactor.text(&text), "{text:?}");
        assert!(!masked.contains("abab") && !masked.contains("cabcabcabc"), "{text:?}");
    }
}

#[test]
fn a_signal_arrives_once_whether_it_is_sent_to_us_or_to_the_group() {
    let sandbox = project();
    let script = "trap 'echo INT; turns=0' INT; echo ready; turns=-200; while [ $turns -lt 10 ]; do sleep 0.1; turns=$((turns + 1)); done; exit 7";
    for send in [kill_process, kill_process_group] {
        let mut child = sandbox
            .command(SABLINE, &["env", "run", "--", "sh", "-c", script])
            .process_group(0)
            .spawn()
            .unwrap();
        let (mut stdout, mut said) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut said).unwrap();
        send(Pid::from_child(&child), Signal::INT).unwrap();
        stdout.read_to_string(&mut said).unwrap();
        assert_eq!((said.as_str(), child.wait().unwrap().code()), ("ready\nINT\n", Some(7)));
    }
    sandbox.shell("trap '' HUP; sabline env run -- sh -c 'kill -HUP $$; echo survived'").prints("survived\n");
    sandbox.shell("sabline env run -- sh -c 'kill -TERM $$'; echo $?").prints("143\n");
}

#[test]
fn input_order_and_a_closed_pipe_pass_through() {
    let sandbox = project();
    sandbox
        .run_with_input(&["env", "run", "--", "cat"], "a plum-Otter-7731-quartz b")
        .prints("a [redacted:TOK] b");
    sandbox.shell("sabline env run -- sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1").prints("1\n2\n3\n");
    sandbox.shell("sabline env run -- yes | head -1").prints("y\n");
    sandbox.run(&["env", "run", "--", "no-such-program"]).exits(127);
}

#[test]
fn a_background_process_is_not_waited_for() {
    let sandbox = project();
    let pid = sandbox.env_run("sleep 60 & echo $!").exits(0).stdout.trim().parse().unwrap();
    kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).expect("it is still running");
}

#[test]
fn var_narrows_to_names_from_the_store_or_the_environment() {
    let mut sandbox = project();
    sandbox.set("LIVE", "swift-3318");
    sandbox
        .run(&[
            "env",
            "run",
            "--var",
            "TOK",
            "--var",
            "LIVE",
            "--",
            "sh",
            "-c",
            "echo $TOK $LIVE ${PEM:-none}",
        ])
        .prints("[redacted:TOK] [redacted:LIVE] none\n");
    sandbox.run(&["env", "run", "--var", "NOPE", "--", "touch", "started"]).exits(1).says("NOPE");
    assert!(!sandbox.path("started").exists());
}

#[test]
fn the_command_in_the_silhouettes_header_works() {
    let (sandbox, server) = (project(), Server::new(|request| Reply::ok(&request.headers["authorization"])));
    let header = sandbox.read(".env");
    let command = header.lines().find(|line| line.contains("curl")).unwrap().trim_start_matches("#sabline|");
    sandbox
        .shell(&command.replace("$NAME", "$TOK").replace("URL", &server.url("/")))
        .prints("Bearer [redacted:TOK]");
    assert_eq!(server.requests()[0].headers["authorization"], "Bearer plum-Otter-7731-quartz");
}

#[test]
fn a_setting_is_left_alone_in_text_archives_and_scans_until_a_person_says_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.import(".env", "APP_NAME=shop\nCACHE_DRIVER=file\nTOKEN=plum-Otter-7731\nCODE=wren-4410\n");
    sandbox.write("workshop/profile", "a file in the shop").env_run("echo profile").prints("profile\n");
    sandbox
        .shell("sabline env run -- tar cf - workshop > ../a.tar && tar cf - workshop | cmp - ../a.tar")
        .prints("");
    sandbox.run(&["env", "scan"]).exits(0);
    let listed = sandbox.run(&["env", "list"]);
    listed.prints("APP_NAME\nCACHE_DRIVER\nCODE\nTOKEN\n").says("not masked: APP_NAME, CACHE_DRIVER\n");

    sandbox.shell("sabline env mark APP_NAME secret && sabline env mark CODE setting").exits(0);
    sandbox.env_run("echo $APP_NAME $CODE").prints("[redacted:APP_NAME] wren-4410\n");
    sandbox.run(&["env", "list"]).says("not masked: CACHE_DRIVER, CODE\n");
}

#[test]
fn masking_what_goes_to_a_file_is_said_and_reveal_passes_it_through() {
    let sandbox = project();
    let masked = sandbox.shell("sabline env run -- printenv TOK > out");
    assert_eq!(
        (masked.says("--reveal").stderr.lines().count(), sandbox.read("out").as_str()),
        (1, "[redacted:TOK]\n")
    );
    assert_eq!(sandbox.shell("sabline env run -- printenv WORKERS > out").stderr, "");
    sandbox
        .shell("sabline env run --reveal -- printenv TOK > out; cat out")
        .prints("plum-Otter-7731-quartz\n");
    assert_eq!(
        sandbox.run(&["env", "log", "--json"]).json().as_array().unwrap().last().unwrap()["reveal"],
        true
    );
}
