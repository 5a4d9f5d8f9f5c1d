//! `sabline env run`: injecting, masking, and staying out of the way.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sabline_secrets::Redactor;

use crate::support::{Ran, Reply, SABLINE, Sandbox, Server, Terminal};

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
    sandbox.write(".env", DOTENV).run(&["env", "import"]).exits(0);
    sandbox
}

fn run(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.run(&["env", "run", "--", "sh", "-c", script])
}

#[test]
fn values_are_masked_on_both_streams_and_settings_are_not() {
    let sandbox = project();
    let ran = run(
        &sandbox,
        r#"echo "$DEBUG: $WORKERS of 12 in $NODE_ENV, $DB_PASSWORD"; echo "$TOK" >&2; printf plu"#,
    );
    assert_eq!(
        ran.prints("true: 1 of 12 in development, [redacted:DB_PASSWORD]\nplu").stderr,
        "[redacted:TOK]\n"
    );
    run(&sandbox, "echo $PEM; echo second-line-teal").prints("[redacted:PEM]\n[redacted:PEM]\n");
    run(&sandbox, "echo { heron-5520-maple s@ge-owl app")
        .prints("{ [redacted:JSON] [redacted:DATABASE_URL] app\n");
    run(&sandbox, r#"printf %.9s "$TOK"; sleep 1; printf "%s\n" "${TOK#?????????}""#)
        .prints("[redacted:TOK]\n");
    run(&sandbox, "echo wren/4410+birch").prints("[redacted:MONGO]\n");
    run(&sandbox, r#"echo "$TOK" | head -c 15"#).prints("[redacted:TOK]");
    sandbox.shell(r#"sabline env run -- sh -c 'echo "$TOK"' | head -c 9"#).prints("[redacted");
}

#[test]
fn encoded_forms_are_masked() {
    let sandbox = project();
    // The longer starts put the encoder's line break at each place inside the secret.
    for before in (0..4).chain(34..58) {
        let shown = run(&sandbox, &format!(r#"printf "%{before}s%s\n" "" "$TOK" | base64"#)).stdout;
        let left = ["[redacted:TOK]", "ICAg", "\n", "="]
            .iter()
            .fold(shown.clone(), |text, known| text.replace(known, ""));
        assert!(left.len() <= 12, "{shown}");
    }
    run(&sandbox, r#"printf %s "$TOK" | od -An -tx1 | tr -d ' \n'"#).prints("[redacted:TOK]");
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
fn a_terminal_stays_a_terminal() {
    let sandbox = project();
    let script =
        r#"test -t 1 && echo tty; echo "$TOK"; echo "$PEM"; printf "name? "; read n; echo "hello $n""#;
    let mut terminal = Terminal::spawn(sandbox.command(SABLINE, &["env", "run", "--", "sh", "-c", script]));
    terminal.wait_for("name? ");
    terminal.type_in("you\n");
    terminal.wait_for("hello you\r\n");
    assert_eq!(terminal.screen, "tty\r\n[redacted:TOK]\r\n[redacted:PEM]\r\nname? you\r\nhello you\r\n");
    assert!(terminal.child.wait().unwrap().success());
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
    let pid = run(&sandbox, "sleep 60 & echo $!").exits(0).stdout.trim().parse().unwrap();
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
