//! `sabline new`.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use sabline_abi::grant_text::shell_word;
use sabline_abi::printable;

use crate::output::print;

const SCRIPT: &str = r#"#!/usr/bin/env -S sabline --allow io --
// `sabline card` prints the language, and `sabline audit` the grants that this needs.

fn greeting(name: Text) -> Text {
    return f"hello, {name}"
}

fn test_greeting() -> Bool {
    return greeting("you") == "hello, you"
}

fn main() uses io {
    print(greeting(args().get_or(0, "world")))
}
"#;

/// Start a script: NAME/main.vel, or NAME itself if that ends in .vel
#[derive(clap::Args)]
pub struct Args {
    name: PathBuf,
}

pub fn main(Args { name }: Args) -> Result<ExitCode> {
    let path =
        if name.extension().is_some_and(|ending| ending == "vel") { name } else { name.join("main.vel") };
    let created = fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).and_then(|()| {
        File::options().write(true).create_new(true).mode(0o777).open(&path)?.write_all(SCRIPT.as_bytes())
    });
    created.with_context(|| format!("cannot create `{}`", path.display()))?;
    let shown = printable(&shell_word(&path.to_string_lossy())).into_owned();
    print(format_args!("created {shown}\n  run it:   sabline {shown}\n  test it:  sabline test {shown}"))?;
    Ok(ExitCode::SUCCESS)
}
