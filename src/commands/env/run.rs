//! `sabline env run`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use sabline_abi::printable;
use sabline_secrets::{Access, Secrets, Taken, die_by, run_masked};

use crate::report::say;

/// Run a command with the secrets in its environment, and masked in its output
#[derive(clap::Args)]
#[command(
    after_help = "Your own shell expands $NAME too early, so write: sabline env run -- sh -c 'curl -H \"Authorization: Bearer $NAME\" URL'"
)]
pub struct Args {
    /// Give it only these, from the store or else from the environment
    #[arg(long = "var", value_name = "NAME")]
    names: Vec<String>,
    /// For the access log: the model that asked
    #[arg(long)]
    model: Option<String>,
    /// For the access log: whose model it is
    #[arg(long)]
    provider: Option<String>,
    /// For the access log: what it is for
    #[arg(long, value_name = "TEXT")]
    purpose: Option<String>,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn main(secrets: &Secrets, Args { names, model, provider, purpose, command }: Args) -> Result<ExitCode> {
    let names = if names.is_empty() { secrets.expected_names()?.into_iter().collect() } else { names };
    if names.is_empty() {
        say(format_args!(
            "warning: nothing is stored for `{}`; `sabline env import` stores what its .env holds",
            printable(&secrets.project().root.to_string_lossy())
        ));
    }
    let program = command[0].to_string_lossy().into_owned();
    let access =
        Access { program: Some(program.clone()), model, provider, purpose, ..Access::now("run", names) };
    let Taken { values, redactor } = secrets.stored_or_live(access)?;

    let mut child = Command::new(&command[0]);
    // An enclosing `env run` may have set the ones that `--var` leaves out.
    secrets.names().iter().for_each(|name| _ = child.env_remove(name));
    child.args(&command[1..]).envs(values);
    match run_masked(child, &redactor) {
        Ok(status) => Ok(ExitCode::from(status.signal().map_or(status.code().unwrap_or(1), die_by) as u8)),
        Err(error) => {
            say(format_args!("error: cannot run `{}`: {error}", printable(&redactor.text(&program))));
            // As a shell has them.
            Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
        }
    }
}
