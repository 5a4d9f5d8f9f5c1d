//! Many runs in one process, through the library.

use std::io::{self, Read};
use std::net::TcpListener;
use std::ops::Range;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, thread};

use sabline::build::build;
use sabline::load::{Entry, SourceFiles};
use sabline::{
    Budget, Code, Environment, Fix, Grant, Module, Outcome, Remedy, Run, Runtime, Settings, interruptible,
};

use crate::support::{Ran, Reply, Sandbox, Server, eventually};

const SCRIPT: &str = r#"
    let job = args()[0]
    if job == "greet" {
        let greeting = try read_file("name") + " " + declassify(env("PLACE", ""), "a test") + SUFFIX
        write_file("out/greeting", greeting + (try run_process("cat", ["name"])).stdout)
    }
    if job == "snoop" { try read_file(args()[1]) }
    if job == "spin" { while true { } }
    if job == "sleep" { sleep(600_000) }
    if job == "read" { read_line() }
    if job == "fetch" { try fetch(args()[1]) }
    if job == "start" { try run_process("sleep", ["600"]) }"#;

fn runtime() -> Runtime {
    Runtime::new(Settings { cache_dir: None, ..Settings::default() }).unwrap()
}

fn prepared(runtime: &Runtime, statements: &str) -> Module {
    runtime
        .prepare(build(&Entry::Statements(statements.to_owned()), &mut SourceFiles::default()).unwrap())
        .unwrap()
}

fn run_in(environment: Environment, grants: &str, args: &[&str]) -> Run {
    let budget = Budget::parse_for(&environment, grants).unwrap();
    let args = args.iter().map(|&arg| arg.to_owned()).collect();
    Run { environment, args, stdout: Box::new(io::sink()), stderr: Box::new(io::sink()), ..Run::new(budget) }
}

fn code(outcome: Outcome) -> Option<Code> {
    if let Outcome::Stopped(problem) = outcome { Some(problem.code) } else { None }
}

struct Fleet {
    runtime: Runtime,
    usual: Module,
    sandbox: Sandbox,
    /// It accepts no connection.
    silent: TcpListener,
}

impl Fleet {
    fn run_on_8_threads(&self, numbers: Range<usize>) {
        let next = AtomicUsize::new(numbers.start);
        let work = || {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            taken.take_while(|number| numbers.contains(number)).for_each(|number| self.run(number));
        };
        thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
    }

    fn run(&self, number: usize) {
        self.sandbox.write(&format!("{number}/name"), format!("n{number}"));
        fs::create_dir(self.sandbox.path(&format!("{number}/out"))).unwrap();
        let environment = Environment::new(self.sandbox.path(&number.to_string())).unwrap();
        let environment = environment.with("PLACE", format!("p{number}")).with("PATH", "/usr/bin:/bin");
        let address = self.silent.local_addr().unwrap();
        let out_of_time = |job, grants: &str| {
            let (silent_input, _writer) = io::pipe().unwrap();
            let run = run_in(environment.clone(), grants, &[job, &format!("http://{address}")]);
            let run =
                Run { timeout: Some(Duration::from_millis(40)), stdin: interruptible(silent_input), ..run };
            assert_eq!(code(self.usual.run(run)), Some(Code::OutOfTime), "{job}");
        };
        match number % 20 {
            0 => out_of_time("spin", "io"),
            1 => out_of_time("sleep", "io,clock"),
            2 => out_of_time("read", "io"),
            3 => out_of_time("fetch", &format!("io,net:{address}")),
            4 => out_of_time("start", "io,proc:sleep"),
            5 => {
                let run = run_in(environment, "io,fs:read:.", &["snoop", &format!("../{}/name", number - 1)]);
                assert_eq!(code(self.usual.run(run)), Some(Code::PathDenied));
            }
            kind => {
                // A debug build takes too long to compile every one of them.
                let suffix = if kind == 6 { number } else { 0 };
                let own = (kind == 6)
                    .then(|| prepared(&self.runtime, &SCRIPT.replace("SUFFIX", &suffix.to_string())));
                let run = run_in(
                    environment,
                    "io,fs:read:.,fs:write:out,env:PLACE,declassify,proc:cat",
                    &["greet"],
                );
                assert_eq!(own.as_ref().unwrap_or(&self.usual).run(run), Outcome::Exited(0));
                assert_eq!(
                    self.sandbox.read(&format!("{number}/out/greeting")),
                    format!("n{number} p{number}{suffix}n{number}")
                );
            }
        }
    }
}

/// Threads, open files, and KiB of memory.
fn usage() -> [usize; 3] {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| status.split(name).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    [field("Threads:"), fs::read_dir("/proc/self/fd").unwrap().count(), field("RssAnon:")]
}

#[test]
fn a_thousand_runs_on_8_threads_stay_apart_and_leave_nothing_behind() {
    // It counts the threads of its process, so it needs one to itself.
    if env::var_os("ALONE").is_none() {
        let name = thread::current().name().unwrap().to_owned();
        let mut alone = Command::new(env::current_exe().unwrap());
        let ran = Ran::from(alone.args(["--exact", &name, "--nocapture"]).env("ALONE", "").output().unwrap());
        ran.exits(0).says("1 passed");
        return;
    }
    let ([threads, ..], runtime) = (usage(), runtime());
    let usual = prepared(&runtime, &SCRIPT.replace("SUFFIX", "0"));
    let fleet =
        Fleet { runtime, usual, sandbox: Sandbox::new(), silent: TcpListener::bind("127.0.0.1:0").unwrap() };
    fleet.run_on_8_threads(0..300);
    let [_, files, memory] = usage();
    fleet.run_on_8_threads(300..1000);
    let after = usage();
    println!("after 300 runs: {files} files, {memory} KiB; after 1,000: {after:?}");
    // The system takes a moment to forget a thread that has done its work.
    eventually(|| usage()[0] == threads);
    assert!(after[1] <= files, "{files} open files became {}", after[1]);
    assert!(after[2] < memory + (6 << 10), "{memory} KiB became {}", after[2]);
}

#[test]
fn a_run_sees_nothing_of_the_environment_of_its_process() {
    let sandbox = Sandbox::new();
    let module = prepared(&runtime(), r#"print(env_has("PATH")) print(try run_process("cat", []).status)"#);
    let (mut printed, stdout) = io::pipe().unwrap();
    let run = run_in(Environment::new(sandbox.path("")).unwrap(), "io,env:PATH,proc", &[]);
    let outcome = module.run(Run { stdout: Box::new(stdout), ..run });
    let mut text = String::new();
    printed.read_to_string(&mut text).unwrap();
    assert_eq!(
        (text.as_str(), outcome),
        ("false\n", Outcome::Failed("there is no program `cat` on PATH".to_owned()))
    );
}

#[test]
fn a_run_uses_the_proxy_of_its_own_environment() {
    let (sandbox, proxy) = (Sandbox::new(), Server::new(|_| Reply::ok("")));
    let module = prepared(&runtime(), r#"try fetch("http://a.test/page")"#);
    let environment = Environment::new(sandbox.path(""))
        .unwrap()
        .with("http_proxy", format!("http://me:pass@127.0.0.1:{}", proxy.port));
    let run = run_in(environment, &format!("net:a.test,net:127.0.0.1:{}", proxy.port), &[]);
    let pins = vec!["a.test:80:127.0.0.1".parse().unwrap()];
    assert_eq!(module.run(Run { pins, ..run }), Outcome::Exited(0));
    let request = &proxy.requests()[0];
    assert_eq!(
        [&request.target, &request.headers["proxy-authorization"]],
        ["http://a.test/page", "Basic bWU6cGFzcw=="]
    );
}

#[test]
fn a_refusal_gives_its_grant_as_data() {
    let sandbox = Sandbox::new();
    let module = prepared(&runtime(), r#"try read_file("data/a.csv")"#);
    let Outcome::Stopped(problem) =
        module.run(run_in(Environment::new(sandbox.path("")).unwrap(), "fs:read:other", &[]))
    else {
        panic!("it was not refused")
    };
    assert_eq!(problem.fixes, [Fix::Remedy(Remedy::grant("fs:read:data/a.csv".parse::<Grant>().unwrap()))]);
}
