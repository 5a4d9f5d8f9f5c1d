//! The commands that report on the store.

use std::collections::BTreeSet;
use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use sabline_abi::printable;
use sabline_secrets::{Access, Project, Secrets, Sighting, mask, replace_file};

use crate::commands::{print, status};
use crate::report::say;

pub fn list(secrets: &Secrets) -> Result<()> {
    let (stored, expected) = (secrets.names(), secrets.expected_names()?);
    let missing: Vec<_> = expected.difference(&stored).map(String::as_str).collect();
    if !missing.is_empty() {
        say(format_args!("note: the silhouette also names {}, which the store lacks", missing.join(", ")));
    }
    stored.iter().try_for_each(print)
}

pub fn get(secrets: &Secrets, name: String, reveal: bool) -> Result<()> {
    let taken = secrets.stored(Access { reveal, ..Access::now("get", vec![name]) })?;
    taken.values.into_iter().try_for_each(|(name, value)| print(if reveal { value } else { mask(&name) }))
}

pub fn log(project: &Project, json: bool) -> Result<()> {
    let accesses = Access::all(project)?;
    if json {
        return print(serde_json::to_string_pretty(&accesses)?);
    }
    accesses.into_iter().try_for_each(
        |Access { time, action, names, program, model, provider, purpose, reveal }| {
            let details =
                [("program", program), ("model", model), ("provider", provider), ("purpose", purpose)];
            let details: String = details
                .into_iter()
                .filter_map(|(label, text)| Some(format!("  {label}={:?}", text?)))
                .collect();
            print(printable(&format!("{time}  {action:<7}  {}  reveal={reveal}{details}", names.join(","))))
        },
    )
}

pub fn scan(secrets: &Secrets) -> Result<ExitCode> {
    let tree = &secrets.project().checkout;
    let redactor = secrets.redactor_only(Access::now("scan", secrets.names().into_iter().collect()))?;
    let live = env::vars_os().map(|(name, _)| printable(&name.to_string_lossy()).into_owned());
    let names: BTreeSet<_> = live.chain(secrets.names()).collect();
    let list = tree.join(".env.list");
    anyhow::ensure!(!list.is_symlink(), "`.env.list` is a link, and is not written through");
    replace_file(&list, names.iter().flat_map(|name| [name, "\n"]).collect::<String>().as_bytes())
        .context("cannot write `.env.list`")?;
    print(format_args!(".env.list: {} names", names.len()))?;

    let mut sightings = 0;
    for found in sabline_secrets::scan(tree, &redactor) {
        match found {
            Ok(Sighting { file, line, name }) => {
                sightings += 1;
                print(format_args!("{}:{line}: {name}", printable(&redactor.text(&file.to_string_lossy()))))?;
            }
            Err(error) => say(format_args!("warning: {}", printable(&redactor.text(&error.to_string())))),
        }
    }
    if sightings == 0 {
        print("no stored value is in the working tree")?;
    }
    Ok(status(sightings == 0))
}
