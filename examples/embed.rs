//! Compiles a script and runs it inside this program: `cargo run --example embed`.

use std::error::Error;
use std::io::Cursor;
use std::time::Duration;

use sabline_compiler::{Analysis, NoFiles, Options, Source};
use sabline_runtime::{Artifact, Budget, Outcome, Run};

const SCRIPT: &str = r#"
fn main() uses io, fs or fail {
    print("hello, " + read_line())
    print(try read_file("/etc/passwd"))
}"#;

fn main() -> Result<(), Box<dyn Error>> {
    let source = Source { identity: "greet".into(), text: SCRIPT.into() };
    let analysis = Analysis::of_file("greet.vel", source, &mut NoFiles);
    println!("it asks for {}", analysis.audit().narrowest_grants().join(","));
    let wasm = analysis.build(Options::default()).map_err(|mut errors| errors.remove(0))?;

    let run = Run {
        stdin: Box::new(Cursor::new("host\n")),
        timeout: Some(Duration::from_secs(5)),
        max_memory: Some(64 << 20),
        ..Run::new(Budget::parse("io")?)
    };
    match run.execute(Artifact::new(wasm)?) {
        Outcome::Exited(status) => println!("it exited with {status}"),
        Outcome::Failed(reason) => println!("it failed: {reason}"),
        Outcome::Stopped(problem) => println!("it was stopped: {problem}"),
    }
    Ok(())
}
