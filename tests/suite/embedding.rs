//! Many runs in one process, through the library.

use std::io::{self, Read};
use std::net::TcpListener;
use std::ops::Range;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use sabline::build::build;
use sabline::load::{Entry, SourceFiles};
use sabline::run::ScriptOutcome;
use sabline::{
    Budget, Code, Environment, Fix, Grant, Module, Outcome, Remedy, Run, Runtime, RuntimeSettings,
    interruptible,
};
use sabline_runtime::Confine;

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
    Runtime::new(RuntimeSettings { cache_dir: None, ..RuntimeSettings::default() }).unwrap()
}

fn prepared(runtime: &Runtime, statements: &str) -> Module {
    runtime
        .prepare(build(&Entry::Statements(statements.to_owned()), &mut SourceFiles::default()).unwrap())
        .unwrap()
}

fn run_in(environment: Environment, grants: &str, args: &[&str]) -> Run {
    let budget = Budget::parse_in_environment(&environment, grants).unwrap();
    let args = args.iter().map(|&arg| arg.to_owned()).collect();
    Run {
        args,
        stdout: Box::new(io::sink()),
        stderr: Box::new(io::sink()),
        ..Run::in_environment(environment, budget)
    }
}

fn code(outcome: Outcome) -> Option<Code> {
    if let Outcome::Stopped(problem) = outcome { Some(problem.code) } else { None }
}

/// Runs the calling test again, in a process and a folder of its own. In that process, it gives false.
fn passed_in_own_process() -> bool {
    if env::var_os("ALONE").is_some() {
        return false;
    }
    let (name, sandbox) = (thread::current().name().unwrap().to_owned(), Sandbox::new());
    let mut alone = Command::new(env::current_exe().unwrap());
    alone.args(["--exact", &name, "--nocapture"]).env("ALONE", "").current_dir(sandbox.path(""));
    Ran::from(alone.output().unwrap()).exits(0).says("1 passed");
    true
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
    // It counts the threads of its process.
    if passed_in_own_process() {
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
    assert_eq!(
        problem.fixes,
        [Fix::Remedy(Remedy::grant("fs:read:data/a.csv".parse::<Grant>().unwrap()).unwrap())]
    );
}

#[test]
fn a_spent_count_and_a_refused_proxy_give_their_fixes_as_data() {
    let sandbox = Sandbox::new();
    let environment = Environment::new(sandbox.path("")).unwrap().with("http_proxy", "http://127.0.0.1:9");
    let module = prepared(&runtime(), r#"try fetch("http://a.test/")"#);
    for (grants, no_proxy, remedy) in
        [("net:a.test@0", "a.test", Remedy::RaiseCount(0)), ("net:a.test", "", Remedy::BypassProxy)]
    {
        let pins = vec!["a.test:80:127.0.0.1".parse().unwrap()];
        let environment = environment.clone().with("no_proxy", no_proxy);
        let Outcome::Stopped(problem) = module.run(Run { pins, ..run_in(environment, grants, &[]) }) else {
            panic!("it was not refused")
        };
        assert_eq!(problem.fixes.last(), Some(&Fix::Remedy(remedy)));
    }
}

#[test]
fn the_folders_on_a_runs_own_path_are_protected() {
    let sandbox = Sandbox::new();
    sandbox.write("real/tool", "old").link("bin", "real");
    let environment = Environment::new(sandbox.path("")).unwrap().with("PATH", "bin:later:/usr/bin:/bin");
    let module = prepared(&runtime(), r#"write_file(args()[0], "new")"#);
    let write = |path, grants| module.run(run_in(environment.clone(), grants, &[path]));
    for path in ["bin/tool", "real/tool", "bin/python3", "later/python3"] {
        assert_eq!(code(write(path, "io,fs:write:.")), Some(Code::Credential), "{path}");
    }
    assert_eq!(sandbox.read("real/tool"), "old");
    assert_eq!(write("notes", "io,fs:write:."), Outcome::Exited(0));
    assert_eq!(write("bin/tool", "io,fs:write:bin"), Outcome::Exited(0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_cannot_make_a_folder_on_the_runs_own_path() {
    let module = prepared(&runtime(), r#"try run_process("mkdir", ["bin"])"#);
    for (path, is_made) in [("bin:/usr/bin:/bin", false), ("/usr/bin:/bin", true)] {
        let sandbox = Sandbox::new();
        let environment = Environment::new(sandbox.path("")).unwrap().with("PATH", path);
        assert_eq!(
            module.run(run_in(environment, "proc:mkdir,fs:read:.,fs:write:.", &[])),
            Outcome::Exited(0)
        );
        assert_eq!(sandbox.path("bin").exists(), is_made, "{path}");
    }
}

#[test]
fn a_relative_cache_is_protected_where_it_is() {
    // The cache is made in the process's folder.
    if passed_in_own_process() {
        return;
    }
    fs::create_dir("work").unwrap();
    let runtime =
        Runtime::new(RuntimeSettings { cache_dir: Some("cache".into()), ..RuntimeSettings::default() })
            .unwrap();
    let module = prepared(&runtime, r#"write_file(args()[0], "")"#);
    let run = |path| run_in(Environment::new("work").unwrap(), "io,fs:write:..", &[path]);
    assert_eq!(code(module.run(run("../cache/entry"))), Some(Code::PathDenied));
    assert_eq!(module.run(run("cache")), Outcome::Exited(0));
    let single = Run { cache_dir: Some("other".into()), ..run("../other/entry") };
    assert_eq!(code(single.execute(module.artifact().clone())), Some(Code::PathDenied));
}

#[test]
fn a_runtime_that_cannot_interrupt_refuses_a_run_that_may_need_it() {
    let settings = RuntimeSettings { cache_dir: None, is_interruptible: false, ..RuntimeSettings::default() };
    let module = prepared(&Runtime::new(settings).unwrap(), "exit_with(3)");
    let run = || run_in(Environment::of_process(), "io", &[]);
    let timeout = Some(Duration::from_secs(600));
    for run in [Run { timeout, ..run() }, Run { stop: Some(Arc::default()), ..run() }] {
        assert_eq!(code(module.run(run)), Some(Code::CannotContinue));
    }
    for run in [run(), Run { timeout, ends_process: true, ..run() }] {
        assert_eq!(module.run(run), Outcome::Exited(3));
    }
}

#[test]
fn the_last_module_can_be_dropped_in_async_code() {
    let (sandbox, server) = (Sandbox::new(), Server::new(|_| Reply::ok("")));
    let module = prepared(&runtime(), "try fetch(args()[0])");
    let grants = format!("io,net:127.0.0.1:{}", server.port);
    let run = run_in(Environment::new(sandbox.path("")).unwrap(), &grants, &[&server.url("/")]);
    let embedder = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let outcome = embedder.block_on(async move {
        let outcome = module.run(run);
        drop(module);
        outcome
    });
    assert_eq!(outcome, Outcome::Exited(0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_confined_run_leaves_no_event_loop_for_other_runs_to_share() {
    // It counts the open files of its process.
    if passed_in_own_process() {
        return;
    }
    let event_loops = || {
        let files =
            fs::read_dir("/proc/self/fd").unwrap().flatten().flat_map(|entry| fs::read_link(entry.path()));
        files.filter(|file| file.as_os_str() == "anon_inode:[eventpoll]").count()
    };
    let module = prepared(&runtime(), r#"try run_process("true", [])"#);
    for (confine, is_kept) in [(Confine::Caller, false), (Confine::Children, true)] {
        let run = Run { confine, ..run_in(Environment::of_process(), "proc:true", &[]) };
        let outcome = thread::scope(|scope| scope.spawn(|| module.run(run)).join().unwrap());
        assert_eq!((outcome, event_loops() > 0), (Outcome::Exited(0), is_kept), "{confine:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_stopped_run_does_not_wait_for_a_busy_python() {
    let sandbox = Sandbox::new();
    let busy = r#"try py("builtins", "exec", ["open('busy', 'w').close(); import time; time.sleep(600)"])"#;
    let (module, stop) = (prepared(&runtime(), busy), Arc::new(AtomicUsize::new(0)));
    let environment = Environment::new(sandbox.path("")).unwrap().with("PATH", env::var("PATH").unwrap());
    let run = Run { stop: Some(stop.clone()), ..run_in(environment, "ffi,fs:read:.,fs:write:.", &[]) };
    let running = thread::spawn(move || module.run(run));
    eventually(|| sandbox.path("busy").exists());
    let stopped = Instant::now();
    stop.store(1, Ordering::SeqCst);
    assert_eq!(code(running.join().unwrap()), Some(Code::Interrupted));
    assert!(stopped.elapsed() < Duration::from_secs(2), "{:?}", stopped.elapsed());
}

#[test]
fn a_blocked_run_ends_even_if_its_stop_flag_is_cleared_again() {
    let (module, stop) =
        (prepared(&runtime(), r#"print("ready") read_line()"#), Arc::new(AtomicUsize::new(0)));
    let ((stdin, _silent), (mut printed, stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let run = run_in(Environment::of_process(), "io", &[]);
    let run = Run { stdin: Box::new(stdin), stdout: Box::new(stdout), stop: Some(stop.clone()), ..run };
    let (finish, finished) = mpsc::channel();
    thread::spawn(move || finish.send(module.run(run)));
    printed.read_exact(&mut [0; 6]).unwrap();
    stop.store(1, Ordering::SeqCst);
    // The watchdog has seen it by then, and is still giving the script time to end.
    thread::sleep(Duration::from_secs(1));
    stop.store(0, Ordering::SeqCst);
    assert_eq!(code(finished.recv_timeout(Duration::from_secs(60)).unwrap()), Some(Code::Interrupted));
}

#[test]
fn source_files_that_are_reused_or_cloned_keep_their_runs_apart() {
    let sandbox = Sandbox::new();
    let environment = Environment::new(sandbox.path("")).unwrap();
    let run_and_check = |files: &mut SourceFiles, name: &str| {
        let script = format!("fn main() uses io {{ print(args()[0]) }} // in {name}");
        let run = Run { cache_dir: None, ..run_in(environment.clone(), "io", &[]) };
        let ScriptOutcome::Stopped(problems) =
            sabline::run::run(run, Entry::Text(script.clone()), files, drop)
        else {
            panic!("it has no argument")
        };
        assert!(problems.to_string().contains(&format!("// in {name}")), "{problems}");
        assert_eq!(files.digests(), [("<source>".to_owned(), sabline::load::sha256(script.as_bytes()))]);
    };
    let mut files = SourceFiles::new(environment.clone());
    run_and_check(&mut files, "first");
    run_and_check(&mut files, "second");
    let before = files.digests();
    thread::scope(|scope| {
        for name in ["third", "fourth"] {
            let (files, run_and_check) = (&files, &run_and_check);
            scope.spawn(move || run_and_check(&mut files.clone(), name));
        }
    });
    assert_eq!(files.digests(), before);
    build(&Entry::Statements("print(1)".to_owned()), &mut files).unwrap();
    assert_eq!(files.digests().len(), 1);
}
