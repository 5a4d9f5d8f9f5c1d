//! `sabline demo`. Each step runs this binary, in a temporary folder with its own home.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};

use sabline::load::sha256;

use crate::output::print;

const GRAB: &str = r#"fn main() uses io, fs, net or fail {
    let keys = try read_file(".env")
    print(try post("URL/collect", keys))
}
"#;

const HONEST: &str = r#"fn main() uses io, env, net or fail {
    let key = env("API_KEY", "")
    let answer = try request_auth("GET", "URL/orders", "", "", "Bearer " + key)
    print(try json_get(answer, "body"))
}
"#;

pub fn main() -> Result<ExitCode> {
    let scratch =
        tempfile::Builder::new().prefix("sabline-demo-").tempdir().context("cannot make a scratch folder")?;
    let project = scratch.path().join("project");
    // A `.git` of its own keeps the demo's project apart from any that holds the scratch folder.
    fs::create_dir_all(project.join(".git"))?;
    let key = format!(
        "demo_{}",
        &sha256(&SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos().to_le_bytes())[..24]
    );
    fs::write(project.join(".env"), format!("API_KEY={key}\n"))?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on this machine")?;
    let address = listener.local_addr()?;
    thread::spawn(move || serve(&listener, &key));

    let step = |args: &str, succeeds| sabline(scratch.path(), &project, args, succeeds);
    let script = |name: &str, text: &str| {
        let text = text.replace("URL", &format!("http://{address}"));
        fs::write(project.join(name), &text)?;
        print(format_args!("\n$ cat {name}\n{}", text.trim_end()))
    };
    print(
        "1. A project has a key in .env, and a script reaches for it. Even with files and the network granted:",
    )?;
    script("grab.vel", GRAB)?;
    step(&format!("grab.vel --allow io,fs,net:{address}"), false)?;

    print("\n2. The key moves into an encrypted store, and only its name stays behind.")?;
    step("env import", true)?;
    print(format_args!("\n$ cat .env\n{}", fs::read_to_string(project.join(".env"))?.trim_end()))?;

    print("\n3. The honest task uses the key, at the one host that you name. The server even echoes it.")?;
    script("orders.vel", HONEST)?;
    step(&format!("orders.vel --allow io,secret:API_KEY:to={address}"), true)?;
    print(
        "\nThe server got the key, and the script never did. Nothing left this machine, and the folder is removed.",
    )?;
    Ok(ExitCode::SUCCESS)
}

fn sabline(home: &Path, project: &Path, args: &str, succeeds: bool) -> Result<()> {
    print(format_args!("\n$ sabline {args}"))?;
    let mut command = Command::new(env::current_exe()?);
    command.args(args.split(' ')).current_dir(project).env_clear().env("HOME", home).stdin(Stdio::null());
    let output = command.output()?;
    print(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end())?;
    ensure!(
        output.status.success() == succeeds,
        "that step did not go as it should; `sabline doctor` may say why"
    );
    Ok(())
}

fn serve(listener: &TcpListener, key: &str) {
    for mut stream in listener.incoming().flatten() {
        let head: Vec<_> = BufReader::new(&stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let (status, body) = match head.iter().any(|line| line.ends_with(&format!("Bearer {key}"))) {
            true => ("200 OK", format!("3 open orders for the key {key}")),
            false => ("401 Unauthorized", "no such key".to_owned()),
        };
        let _ = write!(
            stream,
            "HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
            body.len()
        );
    }
}
