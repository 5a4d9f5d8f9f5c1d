//! After `sabline env import`, an app sees what python-dotenv, Node's dotenv and the shell gave it before.

use std::collections::HashMap;
use std::env;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Ran, Sandbox};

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
const PARTS: [&str; 28] = [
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
    "${BASE}",
    "${EMPTY}",
    "${BASE:-x}",
    "\n",
];
/// And what only the shell reads rightly, with its meaning outside single quotes.
const REFERENCES: [(&str, &str); 8] = [
    ("\\$,", "$,"),
    ("$BASE.", "teal."),
    ("${EMPTY:-x}", "x"),
    ("${EMPTY-x}", "${EMPTY}"),
    ("${NOPE-x}", "x"),
    ("${NOPE:-${BASE}}", "teal"),
    ("${BASE:+x}", "x"),
    ("${BASE:?x}", "teal"),
];

/// Its first file ends with `X`, from line 5, which is the one value that may be hard to read.
fn generate(sandbox: &Sandbox, random: &mut Xoshiro256PlusPlus) -> Vec<String> {
    let parts: Vec<_> = PARTS.iter().map(|&part| (part, part)).chain(REFERENCES).collect();
    let (value, meant): (String, String) =
        (0..random.random_range(0..5)).map(|_| *parts.choose(random).unwrap()).collect();
    let mut pick = |choices: &[&'static str]| *choices.choose(random).unwrap();
    let (start, quote) = (pick(&["X=", "X=", "export X=", "  X=", "X = "]), pick(&["", "\"", "\"", "'"]));
    let end = pick(&["", "", " ", " # note", "\t#note"]);
    let file = |start, value: &str| {
        let value = value.replace('\n', if quote.is_empty() { "" } else { "\n" });
        format!("# Shared\nBASE=teal\nEMPTY=\nA=first\n{start}{quote}{value}{quote}{end}\n")
    };
    sandbox.write(".env", file(start, &value)).write("for-sh", file("X=", &value));
    sandbox.write("meant", file(start, if quote == "'" { &value } else { &meant }));
    let mut files = vec![".env".to_owned()];
    for file in USUAL[1..].iter().chain(&OTHERS) {
        if pick(&["", "", "", "present"]) == "present" {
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
fn where_loaders_agree_ours_is_their_value_and_elsewhere_it_is_one_of_theirs_or_a_refusal() {
    let (mut sandbox, mut random) = (Sandbox::new(), Xoshiro256PlusPlus::seed_from_u64(7));
    let count = env::var("ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let cases: Vec<_> =
        (0..count).map(|case| generate(sandbox.enter(&format!("case{case}")), &mut random)).collect();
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
        let dotenv = sandbox.enter(&format!("case{case}")).read(".env");
        let sourced = lists[case][1..].iter().map(|file| format!(". {file}; ")).collect::<String>();
        // With no PATH, a word that the shell takes for a command runs nothing.
        let shell =
            variables(&sandbox.shell(&format!("PATH=~/none; set -a; . ./for-sh; {sourced} /usr/bin/env -0")));
        let theirs = |name: &str| [&python[case], &node[case], &shell].map(|values| values.get(name));
        let is_agreed = |name| theirs(name).iter().all(|value| *value == shell.get(name));
        agreed += usize::from(is_agreed("X"));

        let imports =
            files.iter().map(|file| format!("sabline env import {file} >&2 && ")).collect::<String>();
        let ran = sandbox
            .shell(&format!("mkdir -p .git a/b && {imports} cd a/b && sabline env run --reveal -- env -0"));
        if ran.status != Some(0) {
            let line = ran.hides("wren").hides("4471").stderr.split_once(", line ").unwrap().1;
            faults.extend((is_agreed("X") || line < "5").then(|| format!("{dotenv}{}", ran.stderr)));
            continue;
        }
        let ours = variables(&ran);
        let is_as_meant =
            |name: &str| name == "X" && !is_agreed("X") && ours.get(name) == python[count + case].get(name);
        for name in ["A", "B", "BASE", "EMPTY", "X"]
            .into_iter()
            .filter(|name| !theirs(name).contains(&ours.get(*name)) && !is_as_meant(name))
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
