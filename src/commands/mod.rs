//! One module for each command.

mod audit;
mod build;
mod capabilities;
mod card;
mod check;
mod completions;
mod demo;
mod doctor;
mod env;
mod explain;
mod fmt;
mod init;
mod mcp;
mod new;
mod proofs;
mod receipt;
pub mod run;
mod test;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    // For the help and the completions: `main` sorts a run's words before clap sees them.
    Run(Box<run::Args>),
    Check(check::Args),
    Audit(audit::Args),
    Proofs(proofs::Args),
    Build(build::Args),
    Env(env::Args),
    Test(test::Args),
    Fmt(fmt::Args),
    New(new::Args),
    /// Print the whole language, for a model to read
    Card,
    Explain(explain::Args),
    Mcp(mcp::Args),
    Init(init::Args),
    Capabilities(capabilities::Args),
    Receipt(receipt::Args),
    /// Show a refusal, and then a key used unseen, in a scratch folder
    Demo,
    /// Say what the kernel can hold on this machine, and which helpers are installed
    Doctor,
    Completions(completions::Args),
}

impl Command {
    pub fn main(self) -> Result<ExitCode> {
        match self {
            Command::Run(args) => run::execute(*args),
            Command::Check(args) => check::main(args),
            Command::Audit(args) => audit::main(args),
            Command::Proofs(args) => proofs::main(args),
            Command::Build(args) => build::main(args),
            Command::Env(args) => env::main(args),
            Command::Test(args) => test::main(args),
            Command::Fmt(args) => fmt::main(args),
            Command::New(args) => new::main(args),
            Command::Card => card::main(),
            Command::Explain(args) => explain::main(args),
            Command::Mcp(args) => mcp::main(args),
            Command::Init(args) => init::main(args),
            Command::Capabilities(args) => capabilities::main(args),
            Command::Receipt(args) => receipt::main(args),
            Command::Demo => demo::main(),
            Command::Doctor => doctor::main(),
            Command::Completions(args) => completions::main(args),
        }
    }
}

/// A line on standard output. Unlike `println!`, it does not panic when that is closed.
fn print(line: impl std::fmt::Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("standard output cannot be written to")
}

fn status(is_ok: bool) -> ExitCode {
    if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
