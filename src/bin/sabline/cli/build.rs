//! `sabline build`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use sabline_abi::printable;

use sabline::build;
use sabline::load::{Entry, SourceFiles, sha256};
use sabline::report::Problems;

use crate::output::{UsageError, print, print_error};

/// Compile a script to a `.wasm` artifact, which runs without its source
#[derive(clap::Args)]
pub struct Args {
    file: String,
    /// Where to write it [default: FILE, ending in .wasm]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn main(Args { file, output }: Args) -> Result<ExitCode> {
    let output = output.unwrap_or_else(|| Path::new(&file).with_extension("wasm"));
    if fs::canonicalize(&output).is_ok_and(|existing| {
        existing.extension().is_some_and(|ending| ending == "vel")
            || fs::canonicalize(&file).is_ok_and(|source| source == existing)
    }) {
        bail!(UsageError(format!("`{}` is source, and would be lost", output.display())));
    }
    let built = SourceFiles::default()
        .analyse(&Entry::File(file))
        .map_err(Problems::from)
        .and_then(|analysis| build::build_main(&analysis));
    let artifact = match built {
        Ok(artifact) => artifact,
        Err(problems) => {
            print_error(problems);
            return Ok(ExitCode::FAILURE);
        }
    };
    sabline_secrets::replace_file(&output, artifact.bytes())
        .with_context(|| format!("cannot write `{}`", output.display()))?;
    let effects = Some(artifact.effects())
        .filter(|effects| !effects.is_empty())
        .map_or("no effect".to_owned(), |effects| effects.to_string());
    print(format_args!(
        "{}: {} bytes, imports {effects}\nsha256 {}",
        printable(&output.to_string_lossy()),
        artifact.bytes().len(),
        sha256(artifact.bytes()),
    ))?;
    Ok(ExitCode::SUCCESS)
}
