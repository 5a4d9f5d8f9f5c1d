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
    /// Print the optimised IR instead, for people who work on the compiler
    #[arg(long, hide = true)]
    dump_ir: bool,
}

pub fn main(Args { file, output, dump_ir }: Args) -> Result<ExitCode> {
    if dump_ir {
        let analysis = SourceFiles::default().analyse(&Entry::File(file)).map_err(Problems::from);
        print(
            analysis
                .and_then(|analysis| build::dump_ir(&analysis))
                .unwrap_or_else(|problems| problems.to_string()),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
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
