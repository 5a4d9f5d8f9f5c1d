//! The budget and the limits of a run, as flags.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use sabline_runtime::{Budget, Run};

use super::named_budget::NamedBudget;
use super::remedy_formatter::RemedyFormatter;
use crate::output::{UsageError, print_error};
use crate::shared_flags::SharedFlags;
use crate::units::{mebibytes, seconds, since_epoch};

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
    shared: SharedFlags,
    /// Make `random` give the same numbers on every run
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// Make `now` give this time
    #[arg(long, value_name = "ISO8601", value_parser = since_epoch)]
    freeze_time: Option<Duration>,
}

impl RunFlags {
    /// `program` is for the access log.
    pub fn run(&self, program: &str) -> Result<(Run, RemedyFormatter)> {
        let named = self.budget.as_deref().map(NamedBudget::find).transpose()?;
        let (folder, allow) = match &named {
            Some(named) => (named.file.parent().unwrap_or(Path::new("")), named.allow.as_str()),
            None => (Path::new(""), self.allow.as_deref().unwrap_or("io")),
        };
        let budget = Budget::parse_relative_to(folder, allow)
            .and_then(|budget| budget.deny(&self.deny.join(",")))
            .map_err(|error| UsageError(error.to_string()))?;
        let named_in = self.budget.clone().zip(named.as_ref().map(|named| named.file.clone()));
        let formatter = RemedyFormatter { budget: budget.clone(), named_in };
        if allow.trim_matches([' ', ',']) == "all" {
            print_error(format_args!("warning: `--allow all` lets this script use {}", budget.effects()));
        }
        let max_memory = self.max_memory_mb.or(named.as_ref().and_then(|named| named.max_memory));
        let timeout = self.timeout.or(named.as_ref().and_then(|named| named.timeout));
        let defaults = self.shared.to_run(budget, program, timeout)?.with_memory_limit(max_memory);
        let run = Run {
            require_grants: self.require_grants,
            max_read: self.max_read.unwrap_or(defaults.max_read),
            seed: self.seed.map(i64::cast_unsigned),
            frozen_time: self.freeze_time,
            ..defaults
        };
        Ok((run, formatter))
    }
}
