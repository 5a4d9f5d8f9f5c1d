//! `sabline env import`: how a file is read, and that no piece of a secret is left behind.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::Sandbox;

#[test]
fn backticks_bare_names_and_references_read_as_their_loaders_have_them() {
    for (line, value) in [
        ("X=`heron-5520`", "heron-5520"),
        ("X=`one \"1\"\ntwo '2'`", "one \"1\"\ntwo '2'"),
        ("DEBUG\nX=after", "after"),
        ("X=app:$PW@db", "app:teal@db"),
        ("X=${NOPE-x}", "x"),
        ("X=${EMPTY:-x}${EMPTY-y}", "x"),
        ("X=${PW:?x}", "teal"),
        ("X=${NOPE:-${PW}}", "teal"),
        (r#"X="wren\$4471""#, "wren$4471"),
        ("X=pa$word", "pa$word"),
        ("X='${PW}'", "${PW}"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.import(".env", format!("PW=teal\nEMPTY=\n{line}\n"));
        sandbox.run(&["env", "get", "X", "--reveal"]).prints(&format!("{value}\n"));
    }
}

#[test]
fn what_would_be_read_wrongly_is_refused_by_its_line_and_not_quoted() {
    const FIRST: &str = "KEY=q3Zt8LmW0pXv7NcRb5Yd2HsK9fJu4GaE6wTi1OoB8nMz3CxV7lQe0PrS5yDh2UkA";
    for line in
        ["Xw9bR4tLq0Zs7NvK2mHc1g==", "Xw9bR4tLq0Zs7NvK2mHc1gd=", "PW=heron${ss}5520", "PW=heron${NOPE:?5520}"]
    {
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
fn no_silhouette_message_or_log_holds_eight_bytes_of_a_secret() {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    // `@` is the secret, `<` and `>` its halves, and `%` the secret wrapped.
    const SHAPES: [&str; 22] = [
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
        "KEY=x\n# KEY=\"%\"",
        "export KEY=\"<\"\">\"",
    ];
    let (mut random, mut imported) = (Xoshiro256PlusPlus::seed_from_u64(15), 0);
    let rounds = std::env::var("ROUNDS").map_or(6, |rounds| rounds.parse().unwrap());
    for shape in SHAPES.iter().cycle().take(rounds * SHAPES.len()) {
        let alphabet = [
            format!("{LETTERS}+/"),
            format!("{LETTERS}-_"),
            LETTERS.to_owned(),
            "0123456789abcdef".to_owned(),
        ];
        let (alphabet, length) =
            (alphabet.choose(&mut random).unwrap().as_bytes(), random.random_range(32..140));
        let secret: String = (0..length).map(|_| *alphabet.choose(&mut random).unwrap() as char).collect();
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
