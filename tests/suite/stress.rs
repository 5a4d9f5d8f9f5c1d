//! Tests hostile servers, full disks and contended caches. `limits` has the hostile programs.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use crate::support::{Ran, SABLINE, Sandbox};

fn fetch_from(answer: impl FnOnce(&mut TcpStream) -> io::Result<()> + Send + 'static, flags: &[&str]) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        let _request = stream.read(&mut [0; 4096])?;
        stream.write_all(b"HTTP/1.1 200 OK\r\n")?;
        answer(&mut stream)
    });
    let script = format!(r#"print(length(try fetch("http://{address}/")))"#);
    Sandbox::new().run(&[&["-e", &script, "--allow", &format!("io,net:{address}")], flags].concat())
}

#[test]
fn endless_slow_and_hugely_compressed_responses_give_clear_errors() {
    let endless = |head: &'static [u8], part: &'static [u8], pause| {
        move |stream: &mut TcpStream| {
            stream.write_all(head)?;
            loop {
                stream.write_all(part)?;
                thread::sleep(Duration::from_millis(pause));
            }
        }
    };
    fetch_from(endless(b"\r\n", &[b'x'; 1 << 16], 0), &[]).stops_with("E316");
    fetch_from(endless(b"\r\n", &[b'x'; 1 << 16], 0), &["--max-memory-mb", "8"]).stops_with("E611");
    fetch_from(endless(b"", b"X-More: headers\r\n", 0), &[]).exits(1).says("no whole answer");
    fetch_from(endless(b"\r\n", b"x", 20), &["--timeout", "1"]).stops_with("E610");

    let bomb = Sandbox::new()
        .command("sh", &["-c", "head -c 100000000 /dev/zero | gzip -1"])
        .output()
        .unwrap()
        .stdout;
    let compressed = || {
        let answer = [b"Content-Encoding: gzip\r\n\r\n", &bomb[..]].concat();
        move |stream: &mut TcpStream| stream.write_all(&answer)
    };
    fetch_from(compressed(), &["--max-memory-mb", "16"]).stops_with("E611");
    fetch_from(compressed(), &["--max-read", "8"]).stops_with("E316");
}

#[test]
fn a_link_swapped_in_during_a_run_is_not_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("data/real/note", "inside").write("~/note", "outside").link("data/link", "../../home");
    let script = r#"for i in 0 to 20000 { let text = read_file("data/real/note") else "" if text != "" { print(text) } }"#;
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let [real, link] = ["data/real", "data/link"].map(|path| sandbox.path(path));
            while !is_done.load(Ordering::Relaxed) {
                rustix::fs::renameat_with(
                    rustix::fs::CWD,
                    &real,
                    rustix::fs::CWD,
                    &link,
                    rustix::fs::RenameFlags::EXCHANGE,
                )
                .unwrap();
            }
        });
        // A run ends when it sees the link. The kernel is left out, so that the host alone is tested.
        let runs: Vec<_> = (0..40)
            .map(|_| sandbox.run(&["-e", script, "--allow", "io,fs:read:data", "--no-confine"]))
            .collect();
        is_done.store(true, Ordering::Relaxed);
        assert!(
            runs.iter().all(|ran| !ran.stdout.contains("outside"))
                && runs.iter().any(|ran| ran.stdout.contains("inside"))
        );
    });
}

#[test]
fn thirty_two_runs_share_one_cache() {
    let sandbox = Sandbox::new();
    let start =
        |index: usize| sandbox.command(SABLINE, &["-e", &format!("print({})", index % 4)]).spawn().unwrap();
    for (index, run) in (0..32).map(start).collect::<Vec<_>>().into_iter().enumerate() {
        Ran::from(run.wait_with_output().unwrap()).prints(&format!("{}\n", index % 4));
    }
    assert_eq!(fs::read_dir(sandbox.path("~/.cache/sabline/machine-code")).unwrap().count(), 2 * 4 + 1);
}

#[test]
fn the_cache_drops_its_oldest_entries_past_its_limit() {
    let sandbox = Sandbox::new();
    sandbox.script("print(1)", "io").prints("1\n");
    let old = fs::File::create(sandbox.path("~/.cache/sabline/machine-code/old")).unwrap();
    old.set_len(300 << 20).and_then(|()| old.set_modified(SystemTime::UNIX_EPOCH)).unwrap();
    sandbox
        .write("big.vel", format!("fn main() uses io {{ print(\"{}\") }}", "x".repeat(2 << 20)))
        .run(&["big.vel"])
        .exits(0);
    assert!(!sandbox.path("~/.cache/sabline/machine-code/old").exists());
    assert_eq!(fs::read_dir(sandbox.path("~/.cache/sabline/machine-code")).unwrap().count(), 2 * 2 + 1);
}

/// A limit on the size of files fails a write part of the way through, as a full disk does.
#[test]
fn a_full_disk_loses_nothing_and_is_reported() {
    let sandbox = Sandbox::new().with_example("hello.vel");
    let dotenv = format!("KEY={}\n", "k".repeat(5000));
    sandbox.write("kept.txt", "kept").write("hello.wasm", "old").write(".env", &dotenv);
    let full = |command: &str| sandbox.shell(&format!("trap '' XFSZ; ulimit -f 1; sabline {command}"));
    full("hello.vel").prints("hello, world\n");
    full(r#"-e 'write_file("kept.txt", repeat("x", 9000))' --allow fs"#).stops_with("E608");
    full(r#"-e 'try append_file("kept.txt", repeat("x", 9000))' --allow fs"#).exits(1).says("cannot append");
    full("build hello.vel").exits(1).says("cannot write");
    full("env import").exits(1);
    assert_eq!(["kept.txt", "hello.wasm", ".env"].map(|file| sandbox.read(file)), ["kept", "old", &dotenv]);
    assert_eq!(
        fs::read_dir(sandbox.path("")).unwrap().count()
            + fs::read_dir(sandbox.path("~/.cache/sabline/machine-code")).unwrap().count(),
        4
    );

    sandbox.shell("sabline hello.vel > /dev/full").stops_with("E608");
    sandbox.shell("sabline hello.vel --receipt /dev/full").exits(1).says("cannot write the receipt");
}

#[test]
fn a_connection_that_the_server_closed_while_it_was_idle_is_not_used_again() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        listener.incoming().try_for_each(|stream| {
            let mut stream = stream?;
            let _request = stream.read(&mut [0; 4096])?;
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")?;
            thread::sleep(Duration::from_millis(50));
            io::Result::Ok(())
        })
    });
    let script = format!(r#"for i in 0 to 2 {{ print(try post("http://{address}/", "")) sleep(1000) }}"#);
    Sandbox::new().script(&script, &format!("io,clock,net:{address}")).prints("ok\nok\n");
}

#[test]
fn the_memory_limit_bounds_compilation_and_an_allocator_that_calls_the_host() {
    let sandbox = Sandbox::new();
    let run = |module: String| {
        sandbox.write("a.wasm", wat::parse_str(module).unwrap()).run(&["a.wasm", "--max-memory-mb", "16"])
    };
    let each = |part: &str| (0..6000).map(|index| part.replace('#', &index.to_string())).collect::<String>();
    let body = [
        "(local i32)",
        "(local.set # (i32.load (i32.const #)))",
        "(if (i32.load (i32.const #)) (then (local.set # (i32.const 1))))",
        "(i32.store (i32.const #) (local.get #))",
    ];
    run(format!(r#"(module (memory 1) (func (export "_start") {}))"#, body.map(each).concat()))
        .stops_with("E611");
    run(r#"(module (import "sabline:pure/encoding" "hex-encode" (func $hex (param i32 i32 i32))) (memory (export "memory") 1)
        (func $again (export "_start") (call $hex (i32.const 0) (i32.const 60000) (i32.const 0)))
        (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (call $again) (i32.const 0)))"#.to_owned()).stops_with("E620");
}

#[test]
fn no_grant_reaches_a_cache_wherever_another_run_keeps_it() {
    let sandbox = Sandbox::new();
    sandbox.shell("XDG_CACHE_HOME=$PWD/c sabline -e 'print(1)'").prints("1\n");
    sandbox.script(r#"write_file("c/sabline/machine-code/entry", "")"#, "fs:write:c").stops_with("E313");
}
