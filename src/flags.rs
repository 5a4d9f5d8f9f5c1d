//! The budget and the limits of a run, as flags.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use sabline_abi::Effect;
use sabline_runtime::{Budget, Confine, Pin, Run};
use sabline_secrets::{Access, Error, Project, Secrets};

use crate::named_budget::NamedBudget;
use crate::report::{self, Misuse};
use crate::units::{mebibytes, seconds, since_epoch};
use crate::wording::Wording;

const GRANTS: &str = "\
What the script may do, as a list with commas. The default is `io`.

  io  clock  rand                the console, the time, randomness
  fs[:read|write[:PATH]][@N]     files, at most N operations
  fs:secret:PATH                 only `read_file_secret`, beneath PATH
  net[:HOST[:PORT]][@N]          requests; HOST may be *.DOMAIN
  env[:NAME]                     variables, as secrets
  declassify[:NAME|:PATH]        seeing a secret variable or file
  secret:NAME:to=HOST[:PORT][:header=H|:query=Q]
                                 sending a key there without seeing it
  proc:NAME                      starting that program, held to the `fs` grants
  ffi[:MODULE]                   Python, held the same way
  tool[:NAME[:ARG=PATTERN]][@N]  the tools of `--tools`
  all                            every effect";

#[derive(Args, Clone)]
pub struct RunFlags {
    #[arg(long, value_name = "GRANTS", help = "What the script may do [default: io]", long_help = GRANTS)]
    allow: Option<String>,
    /// Use the grants and limits that sabline.toml gives this name
    #[arg(long, value_name = "NAME", conflicts_with = "allow")]
    budget: Option<String>,
    /// Effects to take away again, whatever grants them
    #[arg(long, value_name = "EFFECTS")]
    deny: Vec<String>,
    /// Refuse before the first statement if the program can use an effect that is not granted
    #[arg(long)]
    require_grants: bool,
    /// Stop the run after this long, compilation and waiting included
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop the run if it needs more memory than this
    #[arg(long, value_name = "MB", value_parser = mebibytes)]
    max_memory_mb: Option<usize>,
    /// The largest file or response to read [default: 64]
    #[arg(long, value_name = "MB", value_parser = mebibytes)]
    max_read: Option<usize>,
    #[command(flatten)]
    machine: MachineFlags,
    /// Make `random` give the same numbers on every run
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// Make `now` give this time
    #[arg(long, value_name = "ISO8601", value_parser = since_epoch)]
    freeze_time: Option<Duration>,
}

/// What only an operator can say, whoever chooses the budget.
#[derive(Args, Clone)]
pub struct MachineFlags {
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

impl RunFlags {
    /// `program` is for the access log.
    pub fn run(&self, program: &str) -> Result<(Run, Wording)> {
        let named = self.budget.as_deref().map(NamedBudget::find).transpose()?;
        let (folder, allow) = match &named {
            Some(named) => (named.file.parent().unwrap_or(Path::new("")), named.allow.as_str()),
            None => (Path::new(""), self.allow.as_deref().unwrap_or("io")),
        };
        let budget = Budget::parse_in(folder, allow)
            .and_then(|budget| budget.deny(&self.deny.join(",")))
            .map_err(|error| Misuse(error.to_string()))?;
        let named_in = self.budget.clone().zip(named.as_ref().map(|named| named.file.clone()));
        let wording = Wording { budget: budget.clone(), named_in };
        if allow.trim_matches([' ', ',']) == "all" {
            report::say(format_args!("warning: `--allow all` lets this script use {}", budget.effects()));
        }
        let max_memory = self.max_memory_mb.or(named.as_ref().and_then(|named| named.max_memory));
        let timeout = self.timeout.or(named.as_ref().and_then(|named| named.timeout));
        let defaults = self.machine.run(budget, program, timeout)?.with_memory_limit(max_memory);
        let run = Run {
            require_grants: self.require_grants,
            max_read: self.max_read.unwrap_or(defaults.max_read),
            seed: self.seed.map(i64::cast_unsigned),
            frozen_time: self.freeze_time,
            ..defaults
        };
        Ok((run, wording))
    }
}

impl MachineFlags {
    /// A run that will confine its caller.
    pub fn run(&self, budget: Budget, program: &str, timeout: Option<Duration>) -> Result<Run> {
        if self.no_confine
            && [Effect::Proc, Effect::Ffi].into_iter().any(|effect| budget.effects().contains(effect))
        {
            report::say("warning: with `--no-confine`, programs and Python are not held to the budget");
        }
        let mut run = Run {
            stored_secrets: self.stored_secrets(&budget, program, timeout)?,
            timeout,
            pins: self.resolve.clone(),
            confine: if self.no_confine { Confine::Nobody } else { Confine::Caller },
            ..Run::new(budget)
        };
        if run.must_tidy_up() {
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
        Ok(secrets.for_script(access, |name| budget.may_reveal(name), timeout)?.into_iter().collect())
    }
}
