//! The operator's flags that the command line and the MCP server share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use sabline_abi::Effect;
use sabline_runtime::{Budget, Confine, Pin, Run};
use sabline_secrets::{Access, Error, Project, Secrets};

use crate::output::{print_error, print_notes};

#[derive(Args, Clone)]
pub struct SharedFlags {
    /// An env file to use in place of the usual ones, as `env --file` does; of several, the later wins
    #[arg(long, value_name = "PATH")]
    pub secrets_file: Vec<PathBuf>,
    /// Use this address for a host and port, as curl does
    #[arg(long, value_name = "HOST:PORT:ADDRESS")]
    resolve: Vec<Pin>,
    /// Do not ask the kernel to hold the run; programs and Python can then do whatever you can
    #[arg(long)]
    no_confine: bool,
}

impl SharedFlags {
    /// A run that will confine its caller.
    pub fn to_run(&self, budget: Budget, program: &str, timeout: Option<Duration>) -> Result<Run> {
        if self.no_confine
            && [Effect::Proc, Effect::Ffi].into_iter().any(|effect| budget.effects().contains(effect))
        {
            print_error("warning: with `--no-confine`, programs and Python are not held to the budget");
        }
        let mut run = Run {
            stored_secrets: self.stored_secrets(&budget, program, timeout)?,
            timeout,
            pins: self.resolve.clone(),
            confine: if self.no_confine { Confine::Nobody } else { Confine::Caller },
            ..Run::new(budget)
        };
        if run.needs_cleanup() {
            crate::signals::stop_on_signal(&mut run);
        }
        Ok(run)
    }

    /// The store is opened only for a budget that names variables, and gives only those.
    fn stored_secrets(
        &self,
        budget: &Budget,
        program: &str,
        timeout: Option<Duration>,
    ) -> Result<HashMap<String, String>> {
        if budget.named_variables().next().is_none() {
            return Ok(HashMap::new());
        }
        let secrets = match Secrets::open(Project::current()?, &self.secrets_file) {
            Err(Error::NoHome) => return Ok(HashMap::new()),
            opened => opened?,
        };
        let names = budget.named_variables().map(str::to_owned).collect();
        let access = Access { program: Some(program.to_owned()), ..Access::now("script", names) };
        let values = secrets.for_script(access, |name| budget.may_reveal(name), timeout)?;
        // A run that takes nothing from the store does not depend on the env files.
        if !values.is_empty() {
            print_notes(secrets.notes().unwrap_or_default());
        }
        Ok(values.into_iter().collect())
    }
}
