//! Measures the cost of confinement, the MCP server, the library, children and proofs.

use std::io::{self, BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use sabline_compiler::{Analysis, NoFiles, Options, Source};
use sabline_runtime::{Artifact, Budget, Outcome, Run, Runtime, RuntimeSettings};
use serde_json::json;

use crate::measure::{best_of, measure};
use crate::{Bench, SABLINE};

fn hello(salt: usize) -> String {
    format!("fn main() uses io {{ print(\"hello {salt}\") }}")
}

/// The median, in milliseconds.
fn typical(runs: usize, work: impl FnMut(usize)) -> f64 {
    typical_after(Duration::ZERO, runs, work)
}

fn typical_after(pause: Duration, runs: usize, mut work: impl FnMut(usize)) -> f64 {
    let time = |index| {
        thread::sleep(pause);
        let started = Instant::now();
        work(index);
        started.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<_> = (0..runs).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

pub fn report(bench: &Bench) {
    println!("| Interface | Measured |\n|---|--:|");
    fs::write(bench.path("s.vel"), hello(0)).unwrap();
    for allow in ["io", "io,fs,net"] {
        let run = |flags: &[&str]| {
            measure(bench.command(SABLINE, &[&["s.vel", "--allow", allow], flags].concat())).ms
        };
        let mut costs: Vec<_> = (0..301).map(|_| run(&[]) - run(&["--no-confine"])).collect();
        costs.sort_by(f64::total_cmp);
        println!("| Confinement under `{allow}`, over `--no-confine` | {:.2} ms |", costs[costs.len() / 2]);
    }
    mcp(bench);
    library(bench);

    let each = |calls: usize, call: &str, allow: &str| {
        let time = |calls: usize| {
            let script = format!("for i in 0 to {calls} {{ try {call} }}");
            best_of(
                (0..5).map(|_| measure(bench.command(SABLINE, &["-e", &script, "--allow", allow]))).collect(),
            )
            .ms
        };
        let first = time(1);
        format!("{first:.0} ms, then {:.2} ms each", (time(calls + 1) - first) / calls as f64)
    };
    println!("| A run that calls `run_process` | {} |", each(100, r#"run_process("true", [])"#, "proc:true"));
    println!("| A run that calls `py` | {} |", each(2000, r#"py("math", "sqrt", ["4"])"#, "ffi:math"));

    if let Ok(reference) = env::var("REFERENCE_WITH_Z3") {
        fs::write(bench.path("s.vel"), include_str!("contracts.vel")).unwrap();
        let runs = (0..10).map(|_| {
            [SABLINE, &reference].map(|program| measure(bench.command(program, &["check", "s.vel"])))
        });
        let (ours, theirs) = runs.map(|[ours, theirs]| (ours, theirs)).unzip();
        let (ours, theirs) = (best_of(ours).ms, best_of(theirs).ms);
        let said = bench.command(SABLINE, &["check", "s.vel"]).output().unwrap().stdout;
        assert!(
            String::from_utf8_lossy(&said).contains("4 of 4"),
            "Z3 must be on PATH, or named by SABLINE_Z3"
        );
        println!(
            "| `check` proving four functions | {ours:.0} ms, {:.2} of the reference's {theirs:.0} ms |",
            ours / theirs
        );
    }
    println!();
}

fn mcp(bench: &Bench) {
    let mut server =
        bench.command(SABLINE, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut requests, status) = (server.stdin.take().unwrap(), format!("/proc/{}/status", server.id()));
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
    let resident = || {
        fs::read_to_string(&status)
            .ok()?
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse::<f64>().ok())
    };
    let mut early = None;
    let mut call = |id| {
        let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
        let params = json!({ "name": "sabline_run", "arguments": { "source": hello(id) }, "_meta": meta });
        writeln!(
            requests,
            "{}",
            json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
        )
        .unwrap();
        assert!(answers.next().unwrap().unwrap().contains(&format!("hello {id}")));
        if id == 100 {
            early = resident();
        }
    };
    let at_once = typical(1_000, &mut call);
    let after_a_pause = typical_after(Duration::from_millis(50), 100, |id| call(1_000 + id));
    println!("| `sabline_run` of a hello never seen, 50 ms after the last call | {after_a_pause:.1} ms |");
    println!("| The same, straight after the last call | {at_once:.1} ms |");
    if let Some((early, late)) = early.zip(resident()) {
        println!(
            "| The server's memory after 100 calls, and 1,000 more | {:.1} MB, {:.1} MB |",
            early / 1024.0,
            late / 1024.0
        );
    }
    drop(requests);
    server.wait().unwrap();
}

fn library(bench: &Bench) {
    let build = |salt| {
        let source = Source { identity: String::new(), text: hello(salt) };
        Artifact::new(Analysis::of_file("s.vel", source, &mut NoFiles).build(Options::default()).unwrap())
            .unwrap()
    };
    let run = || Run {
        stdout: Box::new(io::sink()),
        cache_dir: Some(bench.path("library")),
        ..Run::new(Budget::default())
    };
    let row = |what: &str, work: &dyn Fn(usize) -> Outcome| {
        let time = typical(100, |salt| assert_eq!(work(salt), Outcome::Exited(0)));
        println!("| Library: {what} | {time:.2} ms |");
    };
    row("building and running a hello never seen", &|salt| run().execute(build(salt)));
    let artifact = build(0);
    row("running its artifact again", &|_| run().execute(artifact.clone()));
    let runtime = Runtime::new(RuntimeSettings { cache_dir: None, ..RuntimeSettings::default() }).unwrap();
    let module = runtime.prepare(artifact).unwrap();
    row("running it from a prepared module", &|_| module.run(run()));
}
