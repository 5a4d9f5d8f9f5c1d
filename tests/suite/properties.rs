//! Property tests of the host, on seeded random budgets, operations and modules.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sabline_abi::{Code, CoreType, IMPORTS, Import};
use sabline_runtime::{Artifact, Budget, Outcome, Run, Tools};
use walkdir::WalkDir;

use crate::support::{Reply, Sandbox, Server, repository};

type Random = Xoshiro256PlusPlus;

const OPERATIONS: &str = r#"fn main() uses io, fs, net, env, declassify or fail {
    let a = args()[1]
    let b = args()[2]
    let op = args()[0]
    if op == "read" { try read_file(a) }
    if op == "secret" { declassify(try read_file_secret(a), "a test") }
    if op == "list" { try walk(a) }
    if op == "write" { write_file(a, "new") }
    if op == "append" { try append_file(a, "new") }
    if op == "mkdir" { try make_dir(a + "/x/y") }
    if op == "remove" { try remove_file(a) }
    if op == "rename" { try rename_file(a, b) }
    if op == "copy" { try copy_file(a, b) }
    if op == "post" { try post(args()[3], "") }
    if op == "send" { try request_auth("GET", args()[3], "", "", env("KEY", "")) }
    if op == "reveal" { declassify(env("KEY", ""), "a test") }
}"#;
const PATHS: [&str; 10] =
    [".", "a", "a/f", "a/new", "a/.env", "a/.git/config", "a/link", "a/../b/f", "b", "b/f"];

/// Every path that a script is given lies in the sandbox, and every URL leads to one of the servers.
struct World {
    sandbox: Sandbox,
    servers: [Server; 2],
    artifact: Artifact,
}

impl World {
    fn new() -> World {
        let sandbox = Sandbox::new();
        sandbox.write("~/s.vel", OPERATIONS).run(&["build", "../home/s.vel"]).exits(0);
        let artifact = Artifact::new(fs::read(sandbox.path("~/s.wasm")).unwrap()).unwrap();
        World { sandbox, servers: [(); 2].map(|()| Server::new(|_| Reply::ok(""))), artifact }
    }

    fn budget(&self, random: &mut Random) -> Budget {
        let grant = |random: &mut Random| {
            let (path, port) = (PATHS.choose(random).unwrap(), self.servers.choose(random).unwrap().port);
            let forms = [
                "fs",
                "fs:read:PATH",
                "fs:read:PATH",
                "fs:write:PATH",
                "fs:write:PATH",
                "fs:secret:PATH",
                "fs:read:.@0",
                "net:127.0.0.1",
                "net:127.0.0.1:PORT",
                "env",
                "env:KEY",
                "declassify",
                "declassify:KEY",
                "secret:KEY:to=127.0.0.1:PORT",
            ];
            forms.choose(random).unwrap().replace("PATH", path).replace("PORT", &port.to_string())
        };
        let grants: Vec<_> = (0..random.random_range(1..9)).map(|_| grant(random)).collect();
        Budget::parse_relative_to(&self.sandbox.path(""), &format!("io,{}", grants.join(","))).unwrap()
    }

    fn operation(&self, random: &mut Random) -> Vec<String> {
        let names: Vec<_> =
            OPERATIONS.split("op == \"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
        let [a, b] = [(); 2].map(|()| self.sandbox.path(PATHS.choose(random).unwrap()).display().to_string());
        vec![names.choose(random).unwrap().to_string(), a, b, self.servers.choose(random).unwrap().url("/")]
    }

    fn trace(&self) -> (BTreeMap<PathBuf, Option<Vec<u8>>>, usize) {
        let entries = WalkDir::new(self.sandbox.path("")).into_iter().map(|entry| entry.unwrap().into_path());
        (
            entries.map(|path| (path.clone(), fs::read(path).ok())).collect(),
            self.servers.iter().map(Server::connections).sum(),
        )
    }

    /// Whether it was refused, and whether it left a trace. Each attempt starts from the same files.
    fn attempt(&self, budget: Budget, operation: &[String]) -> (bool, bool) {
        fs::remove_dir_all(self.sandbox.path("")).unwrap();
        for file in ["a/f", "a/.env", "a/.git/config", "b/f"] {
            self.sandbox.write(file, file);
        }
        let before = (self.sandbox.link("a/link", "../b/f"), self.trace()).1;
        let run = Run {
            args: operation.to_vec(),
            stored_secrets: [("KEY".into(), "0123456789".into())].into(),
            ..quiet(&self.sandbox, budget)
        };
        let outcome = run.execute(self.artifact.clone());
        (matches!(outcome, Outcome::Stopped(problem) if problem.code.is_refusal()), self.trace() != before)
    }
}

fn quiet(sandbox: &Sandbox, budget: Budget) -> Run {
    let cache_dir = Some(sandbox.path("~/cache"));
    Run {
        stdin: Box::new(io::empty()),
        stdout: Box::new(io::sink()),
        stderr: Box::new(io::sink()),
        cache_dir,
        ..Run::new(budget)
    }
}

#[test]
fn a_refused_operation_leaves_no_trace_on_disk_or_at_a_server() {
    let (world, random) = (World::new(), &mut Random::seed_from_u64(1));
    let (mut refusals, mut traces) = (0, 0);
    for _ in 0..400 {
        let (budget, operation) = (world.budget(random), world.operation(random));
        let (is_refused, has_trace) = world.attempt(budget.clone(), &operation);
        assert!(!(is_refused && has_trace), "{operation:?} under {budget}");
        (refusals, traces) = (refusals + u32::from(is_refused), traces + u32::from(has_trace));
    }
    assert!(refusals > 100 && traces > 30, "{refusals} refusals, {traces} traces");
}

#[test]
fn a_budget_under_a_ceiling_never_allows_what_the_ceiling_refuses() {
    let (world, random) = (World::new(), &mut Random::seed_from_u64(2));
    let mut held_by_ceiling = 0;
    for _ in 0..300 {
        let (ceiling, operation) = (world.budget(random), world.operation(random));
        if !world.attempt(ceiling.clone(), &operation).0 {
            continue;
        }
        let inside = (0..300).map(|_| world.budget(random)).find(|budget| budget.beyond(&ceiling).is_empty());
        for budget in inside.into_iter().chain([world.budget(random)]) {
            assert!(
                world.attempt(budget.clone().under(ceiling.clone()), &operation).0,
                "{operation:?}: {budget} under {ceiling}"
            );
            held_by_ceiling += u32::from(!world.attempt(budget, &operation).0);
        }
    }
    assert!(held_by_ceiling > 10, "{held_by_ceiling}");
}

/// A module that gets a few real handles, and then calls one import with whatever comes.
fn caller(import: &Import, texts: &[String], random: &mut Random) -> Vec<u8> {
    const SLOT: usize = 256;
    let edges = [0, 1, 1, 2, 3, 8, -1, 65_535, 65_536, i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN];
    let number = |ty: &str, random: &mut Random| {
        let edge: i64 = *edges.choose(random).unwrap();
        format!("({ty}.const {})", if ty == "i32" { (edge as i32).into() } else { edge })
    };
    let mut calls = String::new();
    for _ in 0..4 {
        let (mut args, mut params) = (String::new(), import.params);
        while let [param, rest @ ..] = params {
            params = rest;
            args += &match (param, rest) {
                (CoreType::I32, []) if import.returns_in_memory && !random.random_ratio(1, 12) => {
                    "(i32.const 20000)".to_owned()
                }
                // Two in a row are mostly a text. If not, they are a handle or a tag, and small.
                (CoreType::I32, [CoreType::I32, rest @ ..])
                    if usize::from(import.returns_in_memory) <= rest.len() && random.random_ratio(3, 4) =>
                {
                    params = rest;
                    let index = random.random_range(0..texts.len());
                    format!("(i32.const {}) (i32.const {})", index * SLOT, texts[index].len())
                }
                (CoreType::I32, _) => number("i32", random),
                (CoreType::I64, _) => number("i64", random),
                (CoreType::F64, _) => {
                    format!("(f64.const {})", ["nan", "-inf", "1e308", "-0", "0.5"].choose(random).unwrap())
                }
            };
        }
        let call = format!("(call $subject {args})");
        calls += &if import.result.is_some() { format!("(drop {call})") } else { call };
    }
    let named = |ty: CoreType| format!("{ty:?} ").to_lowercase();
    let (params, result): (String, String) =
        (import.params.iter().copied().map(named).collect(), import.result.map(named).unwrap_or_default());
    let escaped = |text: &str| text.bytes().map(|byte| format!("\\{byte:02x}")).collect::<String>();
    let data: String = texts
        .iter()
        .enumerate()
        .map(|(index, text)| format!("(data (i32.const {}) \"{}\")", index * SLOT, escaped(text)))
        .collect();
    let allocated =
        if random.random_ratio(1, 12) { number("i32", random) } else { "(i32.const 30000)".to_owned() };
    let module = format!(
        r#"(module (import "{}" "{}" (func $subject (param {params}) (result {result})))
            (import "sabline:pure/json" "[static]document.parse" (func $parse (param i32 i32 i32)))
            (import "sabline:effects/env" "get" (func $env (param i32 i32) (result i32)))
            (memory (export "memory") 1) {data}
            (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) {allocated})
            (func (export "_start")
                (call $parse (i32.const 0) (i32.const {}) (i32.const 20000))
                (drop (call $env (i32.const {SLOT}) (i32.const 3)))
                {calls}))"#,
        import.module,
        import.name,
        texts[0].len()
    );
    wat::parse_str(module).unwrap()
}

#[test]
fn no_arguments_to_any_import_crash_the_host() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::ok("é")));
    sandbox.write("f", "text");
    let words = r#"{"a":[1,{"b":null}],"é":"\ud800"} KEY a a.1.b a[-9223372036854775808] [1] ["\u0000"] {"item":"tea"} stock true math exp GET
        ( (a*)*$9 %Q%:::z , " -9223372036854775809 1e999 9999-12-31T23:59:60Z é ** a=1"#;
    let places =
        [sandbox.path("f").display().to_string(), sandbox.path("").display().to_string(), server.url("/")];
    let texts: Vec<_> = words
        .split_whitespace()
        .chain(["", "\0", "\r\n"])
        .map(str::to_owned)
        .chain(places.clone())
        .chain(places)
        .collect();
    let grants = format!(
        "io,clock,rand,declassify,tool,proc:true,ffi:math,fs:read:.,fs:write:.,secret:KEY:to=127.0.0.1:{}",
        server.port
    );
    let budget = Budget::parse_relative_to(&sandbox.path(""), &grants).unwrap();
    let rounds = std::env::var("ROUNDS").map_or(8, |rounds| rounds.parse().unwrap());

    let (random, mut finished) = (&mut Random::seed_from_u64(3), 0);
    for import in IMPORTS.iter().flat_map(|import| std::iter::repeat_n(import, rounds)) {
        let run = Run {
            timeout: Some(Duration::from_millis(if import.name == "sleep" { 100 } else { 20_000 })),
            max_memory: Some(64 << 20),
            cache_dir: None,
            tools: Tools::from_manifest(fs::read(repository("examples/tools/tools.json")).unwrap()).ok(),
            ..quiet(&sandbox, budget.clone())
        };
        match run.execute(Artifact::new(caller(import, &texts, random)).unwrap()) {
            Outcome::Stopped(problem) => {
                assert!(
                    problem.code != Code::BadArtifact
                        && (problem.code != Code::OutOfTime || import.name == "sleep"),
                    "{import:?}: {problem}"
                )
            }
            _ => finished += 1,
        }
    }
    assert!(finished > IMPORTS.len(), "only {finished} modules got through all their calls");
}
