//! `sabline capabilities`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use sabline::capabilities::{self, Baseline, SCHEMA, Widening, examine};
use sabline::report::sarif::{Rule, Sarif};
use sabline_abi::printable;
use serde_json::json;

use super::status;
use crate::output::{UsageError, print, print_error};

const FILE: &str = "sabline.capabilities";
const ACCEPT: &str = "if that is meant, run `sabline capabilities init --force` and commit the baseline";

/// Record what a tree's scripts can touch, and fail when that widens
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write sabline.capabilities
    Init {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Replace the baseline that is there
        #[arg(long)]
        force: bool,
    },
    /// Exit 1 if any script needs more than the baseline records, and 2 if they cannot be compared
    Check {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Print the widenings and the notes as JSON
        #[arg(long)]
        json: bool,
        /// Print the widenings as SARIF 2.1.0
        #[arg(long, conflicts_with = "json")]
        sarif: bool,
    },
}

pub fn main(Args { command }: Args) -> Result<ExitCode> {
    match command {
        Command::Init { folder, force } => init(&folder, force),
        Command::Check { folder, json, sarif } => check(&folder, json, sarif),
    }
}

fn init(folder: &Path, force: bool) -> Result<ExitCode> {
    let path = folder.join(FILE);
    if path.is_symlink() || path.exists() && !force {
        bail!(
            "`{}` exists; `--force` replaces a regular file, and accepts whatever has widened",
            path.display()
        );
    }
    let tree = examine(folder).map_err(UsageError)?;
    let baseline = Baseline::of(&tree);
    capabilities::notes(&baseline, &tree)
        .iter()
        .for_each(|note| print_error(format_args!("note: {}", printable(note))));
    sabline_secrets::replace_file(&path, format!("{:#}\n", json!(baseline)).as_bytes())
        .with_context(|| format!("cannot write `{}`", path.display()))?;
    let grants = baseline.grants().join(",");
    print(printable(&format!("{FILE}: {} script(s), which need [{grants}]", tree.len())))?;
    Ok(ExitCode::SUCCESS)
}

fn check(folder: &Path, json: bool, sarif: bool) -> Result<ExitCode> {
    let path = folder.join(FILE);
    let unusable = |cause: String| UsageError(format!("cannot compare with `{}`: {cause}", path.display()));
    let text = fs::read(&path).and_then(sabline_runtime::decoded);
    let text = text.map_err(|error| {
        unusable(format!(
            "{error}; name the folder that has the baseline, or write one with `sabline capabilities init`"
        ))
    })?;
    let baseline: Baseline = serde_json::from_str(&text).map_err(|error| unusable(error.to_string()))?;
    if baseline.schema != SCHEMA {
        bail!(unusable(format!("it is `{}`, and this Sabline reads `{SCHEMA}`", baseline.schema)));
    }
    let tree = examine(folder).map_err(UsageError)?;
    let widenings = capabilities::widenings(&baseline, &tree).map_err(|error| unusable(error.to_string()))?;
    let notes = capabilities::notes(&baseline, &tree);
    if json {
        print(format_args!(
            "{:#}",
            json!({ "ok": widenings.is_empty(), "findings": widenings, "notes": notes })
        ))?;
    } else if sarif {
        let mut sarif = Sarif::default();
        for Widening { program, message, location, .. } in &widenings {
            let rule = Rule {
                id: "capability-widened",
                title: "Capability widened",
                explanation: ACCEPT,
                level: "error",
            };
            sarif.add(rule, &format!("{program} {message}"), Some(location), program);
        }
        print(format_args!("{:#}", sarif.json()))?;
    } else {
        notes.iter().for_each(|note| print_error(format_args!("note: {}", printable(note))));
        for Widening { program, message, location, rules, .. } in &widenings {
            let rules = rules.join(", ");
            print(printable(&format!("{}:{}: {program} {message} ({rules})", location.file, location.line)))?;
        }
        print(match widenings.len() {
            0 => format!("ok - {} script(s) within {FILE}", tree.len()),
            count => format!("{count} widening(s); {ACCEPT}"),
        })?;
    }
    Ok(status(widenings.is_empty()))
}
