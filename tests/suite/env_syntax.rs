//! `sabline env import`: how a file is read, and what stays in the silhouette.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::Sandbox;

#[test]
fn backticks_and_references_are_read_with_a_note() {
    for (line, value) in [
        ("X=`heron-5520`", "heron-5520"),
        ("X=`one \"1\"\ntwo '2'`", "one \"1\"\ntwo '2'"),
        ("X=app:$PW@db", "app:teal@db"),
        ("X=${NOPE-x}", "x"),
        ("X=${EMPTY:-x}${EMPTY-y}", "x"),
        ("X=${PW:?x}", "teal"),
        ("X=${NOPE:-${PW}}", "teal"),
        (r#"X="wren\$4471""#, "wren$4471"),
        ("X=pa$word", "pa$word"),
        ("X=$PW/y", "teal/y"),
        (r"X=a\$b", "a$b"),
        ("X=$HOME/bin", "$HOME/bin"),
        (r#"X="a\nb""#, "a\nb"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".env", format!("PW=teal\nEMPTY=\n{line}\n"));
        sandbox.run(&["env", "import"]).exits(0).says("`.env`, line 3: ").hides("teal");
        sandbox.run(&["env", "get", "X", "--reveal"]).prints(&format!("{value}\n"));
    }
}

#[test]
fn wrapped_keys_and_ambiguous_values_are_refused_by_line() {
    const FIRST: &str = "KEY=q3Zt8LmW0pXv7NcRb5Yd2HsK9fJu4GaE6wTi1OoB8nMz3CxV7lQe0PrS5yDh2UkA";
    for line in [
        "Xw9bR4tLq0Zs7NvK2mHc1g==",
        "Xw9bR4tLq0Zs7NvK2mHc1gd=",
        "PW=heron${ss}5520",
        "PW=heron${NOPE:?5520}",
        "8po=",
        "k8d2p0w=",
        "Open=",
        "PW='heron${KEY}'",
        "PW='heron$KEY'",
        "PW=heron#def",
        r#"PW="heron\"b""#,
        r#"PW="heron\\b""#,
        r"PW='heron\\b'",
        r"PW='heron\'s'",
        r#"PW="heron\tb""#,
        r"PW=heron\b",
        "PW=\"$(heron)\"",
        "PW=~/heron",
    ] {
        let (sandbox, dotenv) = (Sandbox::new(), format!("{FIRST}\n{line}\n"));
        sandbox
            .write(".env", &dotenv)
            .run(&["env", "import"])
            .exits(1)
            .says("line 2")
            .hides("Xw9b")
            .hides("heron");
        assert_eq!(sandbox.read(".env"), dotenv);
    }
}

#[test]
fn a_key_alone_on_a_line_does_not_become_a_name() {
    for line in ["qzj4kvbwm7hgtrpd=", "qzjxkvbwmfhgtrp=", "JBSWYQDPEHPKPXPA"] {
        let sandbox = Sandbox::new();
        sandbox
            .write(".env", format!("KEY=\n{line}\n"))
            .run(&["env", "import"])
            .exits(1)
            .says("line 2")
            .hides(&line[..8]);
    }
    assert!(!Sandbox::new().import(".env", "PASSWORD=\nswordfish\n").read(".env").contains("swordfish"));
}

#[test]
fn unusual_names_are_accepted_and_export_vouches_for_any() {
    let names = "AzureAdB2C__ClientId AppSettings__OAuth2Id TF_VAR_k8sApiUrl s3ApiKey AUTH0M2MCLIENTID REACT_APP_i18nKey \
        TF_VAR_ec2KeyId ConnectionStrings__ApplicationDbContext spring.datasource.hikari.initializationFailTimeout \
        AWS_S3_KMS_ID Serilog__WriteTo__0__Name GOOGLEAPPLICATIONCREDENTIALS jwtTtlSeconds";
    for value in ["", "abc"] {
        let lines: String = names.split(' ').map(|name| format!("{name}={value}\n")).collect();
        let sandbox = Sandbox::new();
        sandbox.import(".env", format!("debug\napiKey\nDEBUG\n{lines}export x7Qz9KpW2v=\n"));
        assert_eq!(sandbox.run(&["env", "list"]).stdout.lines().count(), names.split(' ').count() + 1);
    }
}

#[test]
fn a_comment_that_may_hold_a_secret_moves_and_can_be_restored() {
    let moved = [
        "# password: Summer2024!",
        "# password: swordfish",
        "# old password was Tr0ub4dor&3",
        "# admin login is admin / correct-horse-battery",
        "# prod: hunter2Prod",
        "# OLD_PASSWORD: Hunter2Hunter2",
        "# https://hooks.example.com/services/T024/q3Zt8LmW0pXv7NcR",
        "# postgres://other:wren@elsewhere/db",
    ];
    let kept = [
        "# ---- Database (see README.md) ----",
        "# Get a key at https://example.com/settings/api-keys",
        "# One of: debug, info, warn. Don't change it, e.g. for S3 or OAuth2!",
        "# PORT=8080",
        "# Generate it with `openssl rand -base64 32`",
    ];
    let dotenv = format!(
        "{}\nAPI_KEY=x # was fig-Badger-1188\nDB_PASSWORD=postgres\n{}\n",
        moved.join("\n"),
        kept.join("\n")
    );
    let sandbox = Sandbox::new();
    let ran = sandbox.write(".env", &dotenv).run(&["env", "import"]);
    ran.prints(".env: imported API_KEY, DB_PASSWORD\n")
        .says("lines 1, 2, 3, 4, 5, 6, 7, 8, 9: moved")
        .says("keeps 5 comments");
    let markers = "#sabline:commented COMMENT\n".repeat(8)
        + "#sabline:sequestered API_KEY\n#sabline:sequestered DB_PASSWORD\n";
    assert!(sandbox.read(".env").ends_with(&format!("{markers}{}\n", kept.join("\n"))));
    sandbox.run(&["env", "list"]).says("--restore`: COMMENT");
    sandbox
        .shell("for name in COMMENT API_KEY DB_PASSWORD; do sabline env mv $name --restore; done")
        .exits(0);
    assert_eq!(sandbox.read(".env"), dotenv);
}

#[test]
fn a_password_written_as_prose_does_not_stay_in_a_comment() {
    let kept =
        ["# The Acme database password, for local development only", "# Billing, by the finance folks"];
    for lines in [
        "# on staging just use swordfish as the password\nA=1",
        "# swordfish gets you in, if you log in as root\nA=1",
        "# The password of the old box\n# is still swordfish I think\nA=1",
        "# used to be swordfish\nSMTP_PASS=x",
        "SMTP_PASS=x # or swordfish on staging",
        "SMTP_PASS=x\n# swordfish\n",
    ] {
        let sandbox = Sandbox::new();
        sandbox.import(".env", format!("{}\nACME_DB_PASSWORD=x\n{}\nPLAN=pro\n{lines}\n", kept[0], kept[1]));
        let silhouette = sandbox.read(".env");
        assert!(!silhouette.contains("swordfish"), "{silhouette}");
        assert!(kept.iter().all(|comment| silhouette.contains(comment)), "{silhouette}");
    }
}

/// A key of some common alphabet, or a password that a person made up.
fn made_up_secret(random: &mut Xoshiro256PlusPlus) -> String {
    const SMALL: &str = "abcdefghijklmnopqrstuvwxyz";
    let letters = format!("{SMALL}{}0123456789", SMALL.to_uppercase());
    let alphabets = [
        format!("{letters}+/"),
        format!("{letters}-_"),
        letters,
        "0123456789abcdef".to_owned(),
        format!("{}234567", SMALL.to_uppercase()),
        format!("{SMALL}0123456789"),
    ];
    let alphabet = alphabets.choose(random).unwrap().as_bytes();
    let length = match random.random_range(0..4) {
        0 => {
            let [first, second] = [["fig", "Summer", "heron"], ["Badger", "-maple-", "!teal"]]
                .map(|words| *words.choose(random).unwrap());
            return format!("{first}{second}{}", random.random_range(1000..9999));
        }
        1 => random.random_range(20..32),
        2 => random.random_range(65..84),
        _ => random.random_range(32..140),
    };
    (0..length).map(|_| *alphabet.choose(random).unwrap() as char).collect()
}

#[test]
fn no_silhouette_message_or_log_holds_eight_bytes_of_a_secret() {
    // `@` is the secret, `<` and `>` its halves, and `%` the secret wrapped.
    const SHAPES: [&str; 26] = [
        "KEY=@",
        "KEY=\"@\" # was @",
        "KEY='%'",
        "KEY=`%`",
        "KEY=%",
        "KEY=%==",
        "KEY=%=",
        "KEY=\"%",
        "KEY=<\n>",
        "KEY=\n@",
        "KEY=\n@=",
        "@",
        "@=",
        "@=x",
        "KEY @",
        "KEY: @",
        "KEY=< #>",
        "# KEY=@\nKEY=@",
        "KEY=@\n# old: <",
        "KEY=${@}",
        "KEY=x # was @",
        "# prod: @",
        "# https://a.test/hook/@",
        "# the old password was @",
        "KEY=x\n# KEY=\"%\"",
        "export KEY=\"<\"\">\"",
    ];
    let (mut random, mut imported) = (Xoshiro256PlusPlus::seed_from_u64(15), 0);
    let rounds = std::env::var("ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());
    for shape in SHAPES.iter().cycle().take(rounds * SHAPES.len()) {
        let secret = made_up_secret(&mut random);
        let length = secret.len();
        // Nothing tells a made-up password from a name, or half of one from a word.
        if length < 20 && (shape.contains('<') || shape.contains("@=")) {
            continue;
        }
        let width = *[64, 76].choose(&mut random).unwrap();
        let wrapped: Vec<_> = secret.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
        let (start, end) = secret.split_at(length / 2);
        let entry = shape
            .replace('@', &secret)
            .replace('<', start)
            .replace('>', end)
            .replace('%', &wrapped.join("\n"));
        let dotenv =
            format!("PORT=1\n{entry}\nHOST=db\n").replace('\n', ["\n", "\r\n"].choose(&mut random).unwrap());

        let sandbox = Sandbox::new();
        let import = sandbox.write(".env", &dotenv).run(&["env", "import"]);
        let mut shown = import.stdout + &import.stderr;
        if import.status == Some(0) {
            imported += 1;
            if !shape.contains(['<', '\n', '$']) && shape.starts_with("KEY=") && !shape.starts_with("KEY=x") {
                let stored = sandbox.run(&["env", "get", "KEY", "--reveal"]).stdout.replace('\n', "");
                assert_eq!(stored.trim_end_matches('='), secret, "{dotenv}");
            }
            shown += &sandbox.read(".env");
            let uses = "sabline env list; sabline env run -- sh -c 'sabline env run --purpose \"$KEY\" -- \"$KEY\"'; cat ~/.config/sabline/secrets/*.log";
            shown += &sandbox.shell(&format!("exec 2>&1; {uses}")).stdout;
        } else {
            assert_eq!(sandbox.read(".env"), dotenv);
        }
        let leak = (0..=length - 8).map(|at| &secret[at..at + 8]).find(|piece| shown.contains(piece));
        assert_eq!(leak, None, "{dotenv}\n{shown}");
    }
    assert!(imported >= rounds * 6, "only {imported} files were imported");
}
