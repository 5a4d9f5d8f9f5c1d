//! `sabline completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use super::CommandBuilder;
use crate::output::print;

/// Print the script that makes a shell complete Sabline's commands and flags
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn main(Args { shell }: Args, build_command: CommandBuilder) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut build_command(), "sabline", &mut script);
    print(String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
