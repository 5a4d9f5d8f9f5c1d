//! `sabline env run`: injection, masking, signals and streams.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sabline_secrets::Redactor;

use crate::support::{Reply, SABLINE, Sandbox, Server, eventually};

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
    let pid = sandbox.env_run("sleep 60 >&- 2>&- & echo $!").exits(0).stdout.trim().parse().unwrap();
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
fn settings_are_not_masked_unless_marked_secret() {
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
fn masked_output_to_a_file_is_noted_and_reveal_masks_nothing() {
    let sandbox = project();
    let masked = sandbox.shell("sabline env run -- printenv TOK > out");
    assert_eq!(
        (masked.says("--reveal").stderr.lines().count(), sandbox.read("out").as_str()),
        (1, "[redacted:TOK]\n")
    );
    sandbox.shell("sabline env run -- sh -c 'echo $TOK >&2' 2> err; cat err").says("]\nnote: a secret");
    assert_eq!(sandbox.shell("sabline env run -- printenv WORKERS > out").stderr, "");
    sandbox
        .shell("sabline env run --reveal -- printenv TOK > out; cat out")
        .prints("plum-Otter-7731-quartz\n");
    assert_eq!(
        sandbox.run(&["env", "log", "--json"]).json().as_array().unwrap().last().unwrap()["reveal"],
        true
    );
}

#[test]
fn a_background_process_can_write_after_the_command_ends_and_is_masked() {
    let sandbox = project();
    let script = "printf plum; (until [ -e go ]; do sleep 0.1; done; echo ${TOK#plum} $TOK; touch alive) &";
    sandbox.shell(&format!("sabline env run -- sh -c '{script}' > out 2>&1; cat out")).prints("plum");
    sandbox.write("go", "");
    eventually(|| sandbox.path("alive").exists() && sandbox.read("out").ends_with('\n'));
    assert_eq!(sandbox.read("out"), "plum[redacted:TOK] [redacted:TOK]\n");
}

/// Imports each `NAME=value` of a list alone, and gives those for which `run` shows the value.
fn shown(assignments: &str) -> Vec<&str> {
    let is_shown = |line: &&str| {
        let (sandbox, (name, value)) = (Sandbox::new(), line.split_once('=').unwrap());
        let imported = sandbox.write(".env", format!("{name}='{value}'")).run(&["env", "import"]);
        let printed = sandbox.run(&["env", "run", "--", "printenv", name]).exits(0).stdout.clone();
        sandbox.run(&["env", "get", name]).prints(&printed);
        let is_shown = printed.trim_end() == value;
        assert_eq!(
            imported.stderr.contains(&format!("not masked, as settings: {name};")),
            is_shown,
            "{line}"
        );
        is_shown
    };
    assignments.split("; ").filter(is_shown).collect()
}

#[test]
fn a_value_with_no_plain_shape_or_with_a_secrets_name_is_masked() {
    let secrets = "REDIS_URL=redis://Sw0rdfish!@cache:6379; REDIS_URL=redis://word@cache; ADMIN_USER=admin:Hunter2!; \
        BASIC=admin:letmein; BASIC=admin:1234; PROXY_URL=10.0.0.1:8080:bob:Hunter2!; DB_CONNECTION=scott/Tig3r!x@orcl; \
        AUTH_HEADER=Bearer swordfish; AUTH_ADMIN=swordfish; MIN_IO_PASSWORD=minioadmin; MAX_BOT_TOKEN=qzjxkvbwmfhgtrpd; \
        GMAIL_APP=qzjx kvbw mfhg trpd; GMAIL_APP=abcd efgh ijkl mnop; LICENSE=QZJX-KVBW-MFHG-TRPD; \
        ACCOUNT=4111111111111100; K1=val-Key-1-abc; X=qzjxkvbwmfhg; X=correct.horse.battery.staple; \
        NTFY_URL=https://a.test/qzjxkvbwmfhgtrpd; DB_PASSWORD=root; dbPass=file; APIKEY=abc; PIN=1234; X=hunter2; \
        X=swift-3318; X=correct horse battery staple; X=a!b#c; APP_NAME=sk-q3Zt8LmW0pXv7NcR; X=918273; \
        API_URL=https://a.test/?api_key=word; DB_CONNECTION={\"password\": \"word\"}; WEBHOOK_URL=https://a.test/hook; \
        USER=AKIAIOSFODNN7EXAMPLE; HOST=3f2504e0-4f89-11d3-9a0c-0305e82c3301; PASSWORD_USER=word; API_TOKENS=word";
    assert_eq!(shown(secrets), [""; 0]);

    let sandbox = Sandbox::new();
    sandbox.run_with_input(&["env", "add", "MAILGUN", "--stdin"], "added-Key-7").exits(0).hides("not masked");
    sandbox.run_with_input(&["env", "add", "MODE", "--stdin"], "fast").says("not masked, as settings: MODE");
    sandbox.import("more", "A=admin:Hunter2!\nB=Bearer swordfish\nC=scott/Tig3r!x@orcl\n");
    sandbox
        .env_run("echo $MAILGUN Hunter2! swordfish Tig3r!x")
        .prints("[redacted:MAILGUN] [redacted:A] [redacted:B] [redacted:C]\n");
    sandbox.write("more", "TITLE=${PASSWORD}").shell("PASSWORD=marlin sabline env import more").exits(0);
    sandbox.env_run("echo marlin").prints("[redacted:TITLE]\n");
}

#[test]
fn a_plain_value_under_an_ordinary_name_is_shown() {
    let settings = "AUTH_GUARD=web; COOKIE_SAMESITE=lax; SORT_KEY=name; AUTH_PORT=9000; JWT_EXPIRES_IN=3600; \
        JWT_ALGORITHM=HS256; AUTH_HOST=localhost; AUTH_PASSWORD_BROKER=users; APP_NAME=My Shop; THEME=dark blue; \
        MODEL=claude-3-5-sonnet-20241022; AWS_REGION=eu-west-1; API_URL=http://localhost:3000/v1; \
        MAIL_FROM=hello@example.com; KEYBOARD=dvorak; TOKEN_TTL=2592000; MAX_TOKENS=4096; PASSWORD_FILE=/run/secrets/db; \
        DB_USER=postgres; CORS=http://a.test:3000,http://b.test; DATABASE_URL=postgres://localhost/dev?sslmode=disable; \
        DATABASE_URL=file:./dev.db; AUTH=true; TZ=Europe/Berlin; SHIPPING=express; MAIN_TYPE=ShopApplicationMain; \
        REDIS_HOST=redis:6379; BIND=0.0.0.0:8080; LANG=en_US.UTF-8; QUEUE=rabbitmq; RATE=0.25; DELAY=500ms";
    assert_eq!(shown(settings).join("; "), settings);
}

#[test]
fn a_secret_split_by_colour_codes_is_masked_and_other_codes_stay_in_place() {
    let sandbox = project();
    let ran = sandbox.env_run("echo \"a $TOK b\" | grep --color=always -e Otter -e 31-q");
    assert!(
        ran.stdout.starts_with("a [redacted:TOK]\x1b[") && ran.stdout.ends_with("\x1b[m\x1b[K b\n"),
        "{ran:?}"
    );
    ran.hides("Otter").hides("plum");
    let coloured = r"printf 'pl\033[1mum\033'; sleep 0.1; printf '[0m-O\033[2Jp\033[Klu\033['";
    sandbox.env_run(coloured).prints(&sandbox.shell(coloured).stdout);
}

#[test]
fn shell_quoting_and_spaced_hex_are_masked() {
    let sandbox = Sandbox::new();
    sandbox.run_with_input(&["env", "add", "KEY", "--stdin"], "wren's \"$4471\" teal").exits(0);
    for form in [r#"wren'"'"'s "$4471" teal"#, r#"wren's \"\$4471\" teal"#, r#"wren\'s\ \"\$4471\"\ teal"#] {
        sandbox.run(&["env", "run", "--", "printf", "%s", form]).prints("[redacted:KEY]");
    }
    sandbox.env_run(r#"printf %s "$KEY" | od -An -tx1 -w64"#).prints(" [redacted:KEY]\n");
    sandbox.env_run("export -p").says("[redacted:KEY]").hides("4471");
}

#[test]
#[cfg(target_os = "linux")]
fn over_mcp_what_a_script_could_not_guess_is_masked() {
    use std::io::Write;

    use serde_json::json;

    let values =
        ["plum-Otter-7731", "postgres://app:Summer2024@db:5432/x", "q3Zt8LmW", "swordfish", "44105520"];
    let sandbox = Sandbox::new();
    let dotenv: String =
        values.iter().enumerate().map(|(nth, value)| format!("KEY{nth}={value}\n")).collect();
    sandbox.import(".env", dotenv).write("log", values.join(" "));
    let source = r#"fn main() uses io, fs or fail { print(try read_file("log")) }"#;
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let call =
        json!({ "name": "sabline_run", "arguments": { "source": source, "allow": ["io", "fs:read:."] } });
    let mut server = sandbox.command(SABLINE, &["mcp", "--max-allow", "io,fs:read:."]);
    let mut server = server.stdin(std::process::Stdio::piped()).spawn().unwrap();
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call }),
    ] {
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let answer = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    assert!(
        answer.contains("[redacted:KEY0] [redacted:KEY1] [redacted:KEY2] swordfish 44105520"),
        "{answer}"
    );
}

#[test]
fn masking_binary_output_fails_the_run() {
    let sandbox = project();
    sandbox.write("data/key", "plum-Otter-7731-quartz");
    sandbox.shell("sabline env run -- tar cf - data > o.tar").exits(1).says("corrupt").says("--reveal");
    sandbox
        .shell("{ sabline env run -- tar cf - data; echo $? >&3; } 3> status | cat > o.tar; cat status")
        .prints("1\n");
}
