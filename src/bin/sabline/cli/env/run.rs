//! `sabline env run`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};

use anyhow::Result;
use sabline_abi::printable;
use sabline_secrets::{Access, Altered, Ended, Injection, Secrets, die_by, run_masked};

use crate::output::{print_error, print_notes};

/// Run a command with the secrets in its environment, and masked in its output
#[derive(clap::Args)]
#[command(
    after_help = "Your own shell expands $NAME too early, so write: sabline env run -- sh -c 'curl -H \"Authorization: Bearer $NAME\" URL'"
)]
pub struct Args {
    /// Give it only these, from the environment or else from the store
    #[arg(long = "var", value_name = "NAME")]
    names: Vec<String>,
    /// Mask nothing, as for a dump that must hold a secret. The access log says so
    #[arg(long)]
    reveal: bool,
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

pub fn main(
    secrets: &Secrets,
    Args { names, reveal, model, provider, purpose, command }: Args,
) -> Result<ExitCode> {
    let program = command[0].to_string_lossy().into_owned();
    let mut child = Command::new(&command[0]);
    // An enclosing `env run` may have set the ones that `--var` leaves out.
    for name in secrets.all_names().iter().filter(|name| !names.is_empty() && !names.contains(name)) {
        child.env_remove(name);
    }
    let access = Access {
        program: Some(program.clone()),
        model,
        provider,
        purpose,
        reveal,
        ..Access::now("run", names)
    };
    let Injection { values, notes, redactor } = secrets.for_command(access)?;
    print_notes(notes);

    child.args(&command[1..]).envs(values);
    match if reveal { Err(child.exec()) } else { run_masked(child, &redactor) } {
        Ok(Ended { status, altered }) => {
            match altered {
                Altered::Nothing => {}
                Altered::Text => print_error(
                    "note: a secret in the output was masked, so that is not what the command wrote; `--reveal` passes it through",
                ),
                Altered::Binary => print_error(
                    "error: a secret in binary output was masked, so that output is corrupt; `--reveal` passes it through",
                ),
            }
            let code = status.signal().map_or(status.code().unwrap_or(1), die_by);
            Ok(ExitCode::from(if code == 0 && altered == Altered::Binary { 1 } else { code as u8 }))
        }
        Err(error) => {
            print_error(format_args!("error: cannot run `{}`: {error}", printable(&redactor.text(&program))));
            // As a shell has them.
            Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
        }
    }
}
