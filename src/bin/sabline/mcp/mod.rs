//! `sabline mcp`. The server only speaks the protocol, and each call has a process of its own.

mod arguments;
mod output;
mod root;
mod server;
mod tools;
mod transport;
mod worker;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use sabline_runtime::Budget;

use crate::output::UsageError;
use crate::shared_flags::SharedFlags;
use crate::units::{mebibytes, seconds};

/// Serve checking, auditing and running to a coding agent, over MCP on standard input and output
#[derive(clap::Args)]
pub struct Args {
    /// The most that a call may be granted, as for `--allow`
    #[arg(long, value_name = "GRANTS", default_value = "io")]
    max_allow: String,
    /// The longest that a call may take
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    max_timeout: Duration,
    /// The most memory that a script may use
    #[arg(long = "max-memory-mb", value_name = "MB", default_value = "512", value_parser = mebibytes)]
    max_memory: usize,
    /// The project: where scripts run, relative grants start, and imports must lie [default: CLAUDE_PROJECT_DIR, or
    /// the top of the project that the server is started in]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    #[command(flatten)]
    shared: SharedFlags,
    /// Answer the one call that is on standard input.
    #[arg(long, hide = true)]
    worker: bool,
}

/// No file lies beneath it.
const NO_PROJECT: &str = "/dev/null";

/// What the operator allows.
#[derive(Clone)]
struct Ceiling {
    budget: Budget,
    timeout: Duration,
    memory: usize,
    /// Resolved, or else [`NO_PROJECT`].
    root: PathBuf,
}

pub fn main(args: Args) -> Result<ExitCode> {
    let root = root::find(args.root.as_deref())?.unwrap_or_else(|| NO_PROJECT.into());
    let budget =
        Budget::parse_relative_to(&root, &args.max_allow).map_err(|error| UsageError(error.to_string()))?;
    let is_relative =
        || Budget::parse(&args.max_allow).is_ok_and(|here| here.canonical() != budget.canonical());
    if root == Path::new(NO_PROJECT) && is_relative() {
        let advice = "start it in a project, or say which folder `--max-allow` means with `--root FOLDER`";
        return Err(UsageError(format!(
            "the server was started in the home folder or above it, which is no project; {advice}"
        ))
        .into());
    }
    let ceiling = Ceiling { budget, timeout: args.max_timeout, memory: args.max_memory, root };
    if args.worker { worker::main(&ceiling, &args.shared) } else { server::main(ceiling) }?;
    Ok(ExitCode::SUCCESS)
}

impl std::fmt::Display for Ceiling {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (seconds, mebibytes) = (self.timeout.as_secs_f64(), self.memory >> 20);
        write!(f, "this server grants at most `{}`, for {seconds} s and {mebibytes} MB", self.budget)
    }
}
