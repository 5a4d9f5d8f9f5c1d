//! Machines that differ from a developer's: limits, ignored signals, and missing system calls.

use std::net::UdpSocket;
use std::process::Stdio;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process};
use sabline_runtime::{Artifact, Budget, Outcome, Run};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use crate::support::{Ran, Sandbox, eventually};

const FILES: &str = r#"write_file("out/f", try read_file("in/f")) write_file("out/f", "new " + try read_file("out/f")) print(try read_file("out/f"))"#;
const GRANTS: &str = "io,fs:read:in,fs:read:out,fs:write:out";

/// Does the work on a thread for which, and for whose children, a system call fails.
pub fn without(call: libc::c_long, errno: i32, work: impl FnOnce() + Send + 'static) {
    let (calls, absent) = ([(call, Vec::new())].into(), SeccompAction::Errno(errno as u32));
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, absent, std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    thread::spawn(move || seccompiler::apply_filter(&filter).map(|()| work()).unwrap()).join().unwrap();
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let sandbox = Sandbox::new();
    let script = r#"trap '' HUP; exec sabline -e 'write_file("ready", 1) read_line() print(2)' --allow io,fs --receipt r.json"#;
    let run = sandbox.command("sh", &["-c", script]).stdin(Stdio::piped()).spawn().unwrap();
    eventually(|| sandbox.path("ready").exists());
    kill_process(Pid::from_child(&run), Signal::HUP).unwrap();
    Ran::from(run.wait_with_output().unwrap()).prints("2\n");
}

#[test]
fn an_interrupt_stops_a_busy_loop() {
    /// The run holds its input until its thread ends.
    struct Input(#[expect(dead_code)] mpsc::Sender<()>, Arc<AtomicUsize>);
    impl io::Read for Input {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let stop = self.1.clone();
            thread::spawn(move || {
                thread::sleep(Duration::from_millis(100));
                stop.store(1, std::sync::atomic::Ordering::SeqCst);
            });
            b"\n".as_slice().read(buffer)
        }
    }
    let sandbox = Sandbox::new();
    sandbox
        .write("s.vel", "fn main() uses io { read_line() while true { } }")
        .run(&["build", "s.vel"])
        .exits(0);
    let ((held, dropped), stop) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
    let run = Run {
        stdin: Box::new(Input(held, stop.clone())),
        stop: Some(stop),
        cache_dir: None,
        ..Run::new(Budget::default())
    };
    assert!(matches!(run.execute(Artifact::new(sandbox.bytes("s.wasm")).unwrap()), Outcome::Stopped(_)));
    assert_eq!(dropped.recv_timeout(Duration::from_secs(30)), Err(mpsc::RecvTimeoutError::Disconnected));
}

#[test]
fn an_address_space_limit_is_respected_or_reported() {
    let run = |script: &str| Sandbox::new().shell(&format!("ulimit -v 4000000; sabline -e '{script}'"));
    run("print(length(range_list(0, 1000000)))").prints("1000000\n");
    run("print(length(repeat([0], 400000000)))").stops_with("E611").says("ulimit -v");
}

#[test]
fn a_child_may_ask_for_its_auxiliary_vector() {
    let code = "import ctypes; libc = ctypes.CDLL(None, use_errno=True); libc.prctl(0x41555856, ctypes.create_string_buffer(512), 512, 0, 0); print(ctypes.get_errno() == 1)";
    let script = r#"print((try run_process("python3", ["-c", args()[0]])).stdout)"#;
    Sandbox::new().run(&["-e", script, "--allow", "io,proc:python3", code]).prints("False\n\n");
}

#[test]
fn a_resolver_may_bind_its_socket() {
    crate::confinement::after_a_run(&Sandbox::new(), "net:a.test:443", || {
        drop(UdpSocket::bind("127.0.0.1:0").unwrap())
    });
}

#[test]
fn files_and_children_work_without_openat2() {
    for errno in [libc::ENOSYS, libc::EPERM] {
        without(libc::SYS_openat2, errno, || {
            let sandbox = Sandbox::new();
            let script = format!(r#"{FILES} print((try run_process("cat", ["in/f", "other"])).stdout)"#);
            sandbox.write("in/f", "text").write("out/g", "").write("other", "other");
            sandbox.script(&script, &format!("{GRANTS},proc:cat")).prints("new text\ntext\n");
        });
    }
}

#[test]
#[ignore = "needs root"]
fn files_work_without_proc() {
    let sandbox = Sandbox::new();
    sandbox.write("in/f", "text").write("out/g", "");
    sandbox.write(
        "run.sh",
        format!("mount -t tmpfs none /proc && sabline -e '{FILES}' --allow {GRANTS} && ls -A out"),
    );
    sandbox.shell("unshare --mount sh run.sh").prints("new text\nf\ng\n");
}
