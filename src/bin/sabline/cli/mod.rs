//! The command line, with one module for each command.

mod audit;
mod build;
mod capabilities;
mod check;
mod completions;
mod demo;
mod doctor;
mod env;
mod explain;
mod fmt;
mod init;
mod named_budget;
mod new;
mod proof_flags;
mod proofs;
mod receipt;
mod remedy_formatter;
pub mod run;
mod run_flags;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use sabline::check::Prover;
use sabline::report::Problems;
use sabline_abi::printable;

use crate::output::{UsageError, print, print_error};

/// Describes every command of the program, for completions and for guessing a mistyped one.
pub type CommandBuilder = fn() -> clap::Command;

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
    /// Print the language, for a model to read
    Card {
        /// A module or a function to explain in full, or `modules` for their names
        name: Option<String>,
    },
    Explain(explain::Args),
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
    pub fn main(self, build_command: CommandBuilder) -> Result<ExitCode> {
        match self {
            Command::Run(args) => run::execute(*args, build_command),
            Command::Check(args) => check::main(args),
            Command::Audit(args) => audit::main(args),
            Command::Proofs(args) => proofs::main(args),
            Command::Build(args) => build::main(args),
            Command::Env(args) => env::main(args),
            Command::Test(args) => test::main(args),
            Command::Fmt(args) => fmt::main(args),
            Command::New(args) => new::main(args),
            Command::Card { name } => {
                let card =
                    sabline::card::text(name.as_deref()).map_err(|error| UsageError(error.to_string()))?;
                print(card).map(|()| ExitCode::SUCCESS)
            }
            Command::Explain(args) => explain::main(args),
            Command::Init(args) => init::main(args),
            Command::Capabilities(args) => capabilities::main(args),
            Command::Receipt(args) => receipt::main(args),
            Command::Demo => demo::main(),
            Command::Doctor => doctor::main(),
            Command::Completions(args) => completions::main(args, build_command),
        }
    }
}

/// On standard error.
fn show_problems(problems: &Problems, file: &str, json: bool) {
    if json { print_error(format_args!("{:#}", problems.json(file))) } else { print_error(problems) }
}

fn note_missing_prover(prover: &Prover) {
    if let Some(note) = prover.note() {
        print_error(format_args!("note: {}", printable(&note)));
    }
}

fn status(is_ok: bool) -> ExitCode {
    if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
