//! `sabline env import` compared with python-dotenv, Node's dotenv and the shell, on generated files and folders.

use std::collections::HashMap;
use std::env;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{GIT, Ran, Sandbox};

type Values = HashMap<String, String>;

/// Each takes lists of files, the later winning, and prints the variables of each list.
const PYTHON: &str = "import dotenv, json, os, sys
def load(files):
    os.environ.clear()
    for file in files: dotenv.load_dotenv(file, override=True)
    return dict(os.environ)
print(json.dumps([load(files) for files in json.load(open(sys.argv[1]))]))";
const NODE: &str = "const read = file => require('fs').readFileSync(file, 'utf8');
const parse = files => Object.assign({}, ...files.map(file => require('dotenv').parse(read(file))));
const load = files => require('dotenv-expand').expand({ parsed: parse(files), processEnv: {} }).parsed;
console.log(JSON.stringify(JSON.parse(read(process.argv[1])).map(load)))";

/// In the order in which they count for a command in `a/b`. The others never do.
const USUAL: [&str; 5] = [".env", ".env.local", "a/.env", "a/.env.local", "a/b/.env"];
const OTHERS: [&str; 3] = [".env.production", "a/.env.test", "c/.env"];
/// What a value is made of. None is a command, since the shell reads them too.
const PARTS: [&str; 31] = [
    "wren",
    "4471",
    "é",
    " ",
    "  ",
    "#",
    " #",
    "=",
    ":",
    "/",
    "@",
    "-",
    ",",
    "%",
    "+",
    "!",
    "{",
    "}",
    "'",
    "\"",
    "\\n",
    "\\\\",
    "\\\"",
    "$ ",
    "\\'",
    "\\t",
    "~",
    "${BASE}",
    "${EMPTY}",
    "${BASE:-x}",
    "\n",
];
/// Each stands for the name `X`, in one case or another.
const NAMES: [&str; 6] = ["X", "x_y", "s3ApiKey", "AzureAdB2C__ClientId", "TF_VAR_k8sApiUrl", "apiKey"];
/// What loaders disagree on and we accept with a note, with its meaning outside single quotes.
const REFERENCES: [(&str, &str); 9] = [
    ("$nope.", "$nope."),
    ("\\$,", "$,"),
    ("$BASE.", "teal."),
    ("${EMPTY:-x}", "x"),
    ("${EMPTY-x}", "${EMPTY}"),
    ("${NOPE-x}", "x"),
    ("${NOPE:-${BASE}}", "teal"),
    ("${BASE:+x}", "x"),
    ("${BASE:?x}", "teal"),
];

/// Its first file ends with `name`, from line 5, which is the one value that may be hard to read.
fn generate(sandbox: &Sandbox, name: &str, random: &mut Xoshiro256PlusPlus) -> Vec<String> {
    let parts: Vec<_> = PARTS.iter().map(|&part| (part, part)).chain(REFERENCES).collect();
    let (value, meant): (String, String) =
        (0..random.random_range(0..5)).map(|_| *parts.choose(random).unwrap()).collect();
    let mut pick = |choices: &[&'static str]| *choices.choose(random).unwrap();
    let (start, quote) = (pick(&["X=", "X=", "export X=", "  X=", "X = "]), pick(&["", "\"", "\"", "'"]));
    let end = pick(&["", "", " ", " # note", "\t#note"]);
    let file = |start: &str, value: &str| {
        let start = start.replace('X', name);
        let value = value.replace('\n', if quote.is_empty() { "" } else { "\n" });
        format!("# Shared\nBASE=teal\nEMPTY=\nA=first\n{start}{quote}{value}{quote}{end}\n")
    };
    match pick(&["", "", "linked"]) {
        "" => sandbox.write(".env", file(start, &value)),
        target => sandbox.write(target, file(start, &value)).link(".env", target),
    };
    sandbox.write("meant", file(start, if quote == "'" { &value } else { &meant }));
    let mut files = vec![".env".to_owned()];
    for file in USUAL[1..].iter().chain(&OTHERS) {
        if *file == "a/b/.env" && pick(&["", "", "", "link"]) == "link" {
            sandbox.write("a/b/.keep", "").write("a/shared", "B=shared\n").link(file, "../shared");
            files.push(file.to_string());
        } else if pick(&["", "", "", "present"]) == "present" {
            sandbox.write(file, format!("{}=\"{file}{}\"\n", pick(&["A", "B"]), pick(&["", " ${BASE}"])));
            files.push(file.to_string());
        }
    }
    files
}

fn variables(ran: &Ran) -> Values {
    ran.stdout
        .split('\0')
        .filter_map(|pair| pair.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

#[test]
#[ignore = "needs python-dotenv in $PYTHON, and dotenv and dotenv-expand on $NODE_PATH"]
fn import_gives_the_loaders_value_or_a_note_or_a_refusal() {
    let (mut sandbox, mut random) = (Sandbox::new(), Xoshiro256PlusPlus::seed_from_u64(7));
    let count = env::var("ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    // Every fourth case is a worktree, whose main checkout has other values.
    let worktrees: String =
        (0..count).step_by(4).map(|case| format!(" && git worktree add -q ../case{case}")).collect();
    sandbox.shell(&format!("git init -q && {GIT} commit -q --allow-empty -m one{worktrees}")).exits(0);
    sandbox.import(".env", "A=main\nB=main\nBASE=main\n").import(".env.local", "A=local\n");
    let cases: Vec<_> = (0..count)
        .map(|case| generate(sandbox.enter(&format!("case{case}")), NAMES[case % NAMES.len()], &mut random))
        .collect();
    let usual = |(case, files): (usize, &Vec<String>)| -> Vec<_> {
        files
            .iter()
            .filter(|file| USUAL.contains(&file.as_str()))
            .map(|file| format!("../case{case}/{file}"))
            .collect()
    };
    let meant = (0..count).map(|case| vec![format!("../case{case}/meant")]);
    let lists: Vec<_> = cases.iter().enumerate().map(usual).chain(meant).collect();
    sandbox.write("~/lists.json", serde_json::to_string(&lists).unwrap()).write("~/none/.keep", "");
    let load = |program: &str, option, source| -> Vec<Values> {
        let mut command = sandbox.command(program, &[option, source, "../home/lists.json"]);
        let ran =
            Ran::from(command.env("NODE_PATH", env::var("NODE_PATH").unwrap_or_default()).output().unwrap());
        serde_json::from_str(&ran.exits(0).stdout).unwrap()
    };
    let (python, node) =
        (load(&env::var("PYTHON").unwrap_or("python3".into()), "-c", PYTHON), load("node", "-e", NODE));

    let (mut agreed, mut faults) = (0, Vec::new());
    for (case, files) in cases.iter().enumerate() {
        let (dotenv, last) = (sandbox.enter(&format!("case{case}")).read(".env"), NAMES[case % NAMES.len()]);
        let sourced = lists[case][1..].iter().map(|file| format!(". {file}; ")).collect::<String>();
        // With no PATH, a word that the shell takes for a command runs nothing.
        let sourcing = sandbox.shell(&format!("PATH=~/none; set -a; . ./.env; {sourced} /usr/bin/env -0"));
        let shell = variables(&sourcing);
        let theirs = |name: &str| [&python[case], &node[case], &shell].map(|values| values.get(name));
        // The shell has no say on a line that it does not take for one assignment.
        let is_shells = sourcing.stderr.is_empty() && shell.contains_key(last);
        let is_agreed =
            theirs(last)[..2 + usize::from(is_shells)].iter().all(|value| *value == python[case].get(last));
        agreed += usize::from(is_agreed);

        let imports =
            files.iter().map(|file| format!("sabline env import {file} >&2 && ")).collect::<String>();
        let ran = sandbox.shell(&format!(
            "touch .git && mkdir -p a/b && {imports} cd a/b && sabline env run --reveal -- env -0"
        ));
        if ran.status != Some(0) {
            let line = ran.hides("wren").hides("4471").stderr.split_once(", line ").unwrap().1;
            faults.extend((is_agreed && is_shells || line < "5").then(|| format!("{dotenv}{}", ran.stderr)));
            continue;
        }
        let ours = variables(&ran);
        let is_noted = ran.stderr.contains(", line 5: ");
        let expected = |name: &str| match name == last && !is_agreed {
            true => python[count + case].get(name).filter(|_| is_noted),
            false => python[case].get(name),
        };
        for name in
            ["A", "B", "BASE", "EMPTY", last].into_iter().filter(|name| ours.get(*name) != expected(name))
        {
            faults.push(format!(
                "{dotenv}{name} is {:?}, and theirs are {:?}\n",
                ours.get(name),
                theirs(name)
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n").replace("# Shared\nBASE=teal\nEMPTY=\nA=first\n", ""));
    assert!(agreed > count / 5, "the loaders agreed on only {agreed}");
}
