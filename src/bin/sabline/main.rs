//! The `sabline` program: two interfaces to the `sabline` library. `cli` is for a person or a shell, and `mcp` is for
//! a coding agent. Neither imports the other.

mod cli;
mod mcp;
mod output;
mod shared_flags;
mod signals;
mod units;

use std::env;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::output::{UsageError, print_error};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs scripts with only what you grant them.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    override_usage = "sabline FILE [--allow GRANTS] [OPTIONS] [WORDS]...\n       sabline -e STATEMENTS [--allow GRANTS] [OPTIONS] [WORDS]...\n       sabline <COMMAND>",
    after_help = "`sabline run --help` lists the grants and the limits."
)]
enum Invocation {
    #[command(flatten)]
    Cli(cli::Command),
    Mcp(mcp::Args),
}

impl Invocation {
    fn main(self) -> anyhow::Result<ExitCode> {
        match self {
            Invocation::Cli(command) => command.main(Invocation::command),
            Invocation::Mcp(args) => mcp::main(args),
        }
    }
}

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let first = words.first().map(|word| word.to_string_lossy());
    // A script's own words are mixed with ours, so `run` sorts them out before clap sees any.
    let done = match first.as_deref() {
        Some("run") => cli::run::main(&words[1..], Invocation::command),
        None | Some("help" | "-h" | "--help" | "-V" | "--version") => Invocation::parse().main(),
        Some(word) if Invocation::has_subcommand(word) => Invocation::parse().main(),
        Some(_) => cli::run::main(&words, Invocation::command),
    };
    done.unwrap_or_else(|error| {
        print_error(format_args!("error: {}", sabline_abi::printable(&format!("{error:#}"))));
        ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
    })
}
