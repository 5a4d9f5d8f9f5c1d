//! The `sabline` command. The libraries do the work; each command here only connects them to files
//! and the terminal.

mod commands;
mod counts;
mod findings;
mod flags;
mod named_budget;
mod prover;
mod receipt;
mod report;
mod sarif;
mod script;
mod signals;
mod snippet;
mod sources;
mod tree;
mod units;
mod wording;
mod z3;

use std::env;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::Command;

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
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let first = words.first().map(|word| word.to_string_lossy());
    // A script's own words are mixed with ours, so `run` sorts them out before clap sees any.
    let done = match first.as_deref() {
        Some("run") => commands::run::main(&words[1..]),
        None | Some("help" | "-h" | "--help" | "-V" | "--version") => Cli::parse().command.main(),
        Some(word) if Cli::command().find_subcommand(word).is_some() => Cli::parse().command.main(),
        Some(_) => commands::run::main(&words),
    };
    done.unwrap_or_else(|error| {
        report::say(format_args!("error: {}", sabline_abi::printable(&format!("{error:#}"))));
        ExitCode::from(if error.is::<report::Misuse>() { 2 } else { 1 })
    })
}
