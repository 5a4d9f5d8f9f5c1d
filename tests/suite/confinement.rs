//! Tests kernel confinement. A thread stays confined after a confined run, so a test can then try what a script that
//! escaped WebAssembly would.

use std::io::ErrorKind;
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::{fs, thread};

use sabline_runtime::{Artifact, Budget, Confine, Outcome, Run};

use crate::support::{Reply, SABLINE, Sandbox, Server};

pub fn after_a_run(sandbox: &Sandbox, allow: &str, attempts: impl FnOnce() + Send) {
    let empty = wat::parse_str(r#"(module (func (export "_start")))"#).unwrap();
    let budget = Budget::parse_relative_to(&sandbox.path(""), allow).unwrap();
    let run = Run { confine: Confine::Caller, cache_dir: Some(sandbox.path("~/cache")), ..Run::new(budget) };
    thread::scope(|scope| {
        scope.spawn(|| {
            assert_eq!(run.execute(Artifact::new(empty).unwrap()), Outcome::Exited(0));
            attempts();
        });
    });
}

#[track_caller]
fn assert_denied<T: std::fmt::Debug>(attempt: std::io::Result<T>) {
    assert_eq!(attempt.unwrap_err().kind(), ErrorKind::PermissionDenied);
}

#[test]
fn the_kernel_holds_files_to_the_grants_and_closes_the_cache() {
    let sandbox = Sandbox::new();
    sandbox.write("data/a.txt", "a").write("out/old.txt", "").write("other.txt", "other");
    after_a_run(&sandbox, "fs:read:data,fs:write:out", || {
        assert_eq!(fs::read_to_string(sandbox.path("data/a.txt")).unwrap(), "a");
        fs::write(sandbox.path("out/new.txt"), "new").unwrap();
        assert_denied(fs::read(sandbox.path("other.txt")));
        assert_denied(fs::write(sandbox.path("data/a.txt"), "changed"));
        assert_denied(fs::remove_file(sandbox.path("other.txt")));
        assert_denied(fs::read_dir(sandbox.path("~/cache")));
        assert_denied(fs::write(sandbox.path("~/cache/planted"), ""));
        assert!(std::os::unix::fs::symlink("../other.txt", sandbox.path("out/link")).is_err());
    });
    assert_eq!(fs::read_dir(sandbox.path("~/cache")).unwrap().count(), 2);
}

#[test]
fn the_kernel_holds_sockets_to_the_granted_ports_and_starts_nothing() {
    let sandbox = Sandbox::new();
    let [granted, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [granted, other] = [&granted, &other].map(|listener| listener.local_addr().unwrap());
    let _local = UnixListener::bind(sandbox.path("socket")).unwrap();
    after_a_run(&sandbox, "io,fs", || {
        assert!(TcpStream::connect(granted).is_err());
        assert!(Command::new("true").status().is_err());
    });
    after_a_run(&sandbox, &format!("fs,net:{granted}"), || {
        TcpStream::connect(granted).unwrap();
        assert_denied(TcpStream::connect(other));
        assert!(TcpListener::bind("127.0.0.1:0").is_err());
        assert!(UnixStream::connect(sandbox.path("socket")).is_err());
    });
}

#[test]
fn every_thread_of_a_running_script_is_filtered() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(SABLINE, &["-e", "print(1) read_line()"]);
    let mut run = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(run.stdout.as_mut().unwrap(), &mut [0; 2]).unwrap();
    let threads = fs::read_dir(format!("/proc/{}/task", run.id())).unwrap();
    let states: Vec<_> =
        threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok()).collect();
    assert!(states.len() >= 2 && states.iter().all(|state| state.contains("Seccomp:\t2")));
    run.wait().unwrap();
}

#[test]
fn a_confined_run_still_resolves_names() {
    let server = Server::new(|_| Reply::ok("found"));
    let script = format!(r#"print(try fetch("http://localhost:{}/"))"#, server.port);
    Sandbox::new().script(&script, &format!("io,net:localhost:{}", server.port)).prints("found\n");
}

#[test]
fn a_confined_run_still_finds_time_zones_and_linked_certificates() {
    let server = Server::with_tls("a.test", |_| Reply::ok("trusted"));
    let mut sandbox = Sandbox::new();
    sandbox
        .write("ca.crt", &server.certificate)
        .write("certs/other", "")
        .link("certs/0a1b2c3d.0", "../ca.crt");
    sandbox.set("SSL_CERT_DIR", "certs");
    let script = format!(r#"print(try fetch("https://a.test:{}/"))"#, server.port);
    sandbox.run(&["-e", &script, "--allow", "io,net:a.test", &server.pin("a.test")]).prints("trusted\n");
    let script = r#"print(parse_time("2024-03-01T10:00:00[Europe/Paris]") else 0)"#;
    sandbox.script(script, "io").prints(&sandbox.run(&["-e", script, "--no-confine"]).stdout);
}

#[test]
fn doctor_and_the_receipt_say_what_is_held() {
    let sandbox = Sandbox::new();
    sandbox.run(&["doctor"]).exits(0).says("full [landlock-abi").says("held to the budget");
    let level = |flags: &[&str]| {
        sandbox.run(&[&["-e", "print(1)", "--receipt", "r.json"], flags].concat()).exits(0);
        sandbox.json("r.json")["predicate"]["run_parameters"]["confinement"].clone()
    };
    assert_eq!(level(&[]), "full");
    assert_eq!(level(&["--allow", "io,net:a.test"]), "partial");
    assert_eq!(level(&["--no-confine"]), "none");
}

#[test]
fn without_landlock_a_script_runs_and_a_child_needs_no_confine() {
    crate::machine::without(libc::SYS_landlock_create_ruleset, libc::ENOSYS, || {
        let sandbox = Sandbox::new();
        sandbox.run(&["doctor"]).says("partial [seccomp]").says("refused without `--no-confine`");
        let script = r#"print(1) print((try run_process("echo", ["2"])).stdout)"#;
        assert_eq!(sandbox.script(script, "io,proc:echo").stops_with("E319").stdout, "1\n");
        sandbox
            .run(&["-e", script, "--allow", "io,proc:echo", "--no-confine"])
            .prints("1\n2\n\n")
            .says("warning");
    });
}
