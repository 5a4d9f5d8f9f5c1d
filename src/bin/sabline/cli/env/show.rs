//! The commands that report on the store.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::{Context, Result};
use sabline_abi::printable;
use sabline_secrets::{Access, Finding, Note, Project, Secrets, Source, Variable, replace_file};

use crate::cli::status;
use crate::output::{print, print_error, print_notes};

/// A program that reads the list gets bare names.
pub fn list(secrets: &Secrets) -> Result<()> {
    let (missing, present): (Vec<_>, Vec<_>) =
        secrets.variables()?.into_iter().partition(|(_, found)| matches!(found.source, Source::Missing));
    let note = |what: &str, names: Vec<&str>| {
        if !names.is_empty() {
            print_error(format_args!("note: {what}: {}", printable(&names.join(", "))));
        }
    };
    let width = present.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    for (name, Variable { file, source, is_secret, .. }) in &present {
        let origin = match source {
            Source::Command(provider) => format!(", from {}", provider.program.display()),
            Source::Plain(_) | Source::Unreadable(..) => ", in plain text".to_owned(),
            Source::Stored(_) | Source::Missing => String::new(),
        };
        let described =
            format!("{name:<width$}  {:<7}  {file}{origin}", if *is_secret { "secret" } else { "setting" });
        print(printable(if io::stdout().is_terminal() { &described } else { name }))?;
    }
    let settings = present.iter().filter(|(_, found)| !found.is_secret && !io::stdout().is_terminal());
    note("these are settings, and are not masked", settings.map(|(name, _)| name.as_str()).collect());
    note(
        "the silhouette also names these, which the store lacks",
        missing.iter().map(|(name, _)| name.as_str()).collect(),
    );
    note("these files are stored too, for `--file` or their own folders", secrets.other_files());
    note(
        "comments are stored under these names, for `mv NAME --restore`",
        Vec::from_iter(secrets.comment_names()),
    );
    print_notes(secrets.notes()?);
    Ok(())
}

pub fn get(secrets: &Secrets, name: String, reveal: bool) -> Result<()> {
    let (shown, notes) = secrets.get(&name, Access { reveal, ..Access::now("get", vec![name.clone()]) })?;
    print_notes(notes);
    print(shown)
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
    let redactor = secrets.redactor(Access::now("scan", secrets.all_names().into_iter().collect()))?;
    let live = env::vars_os().map(|(name, _)| printable(&name.to_string_lossy()).into_owned());
    let names: BTreeSet<_> = live.chain(secrets.all_names()).collect();
    let list = tree.join(".env.list");
    anyhow::ensure!(!list.is_symlink(), "`.env.list` is a link, and is not written through");
    replace_file(&list, names.iter().flat_map(|name| [name, "\n"]).collect::<String>().as_bytes())
        .context("cannot write `.env.list`")?;
    print(format_args!(".env.list: {} names", names.len()))?;

    let mut findings = 0;
    for found in sabline_secrets::scan(tree, &redactor) {
        match found {
            Ok(Finding { file, line, name }) => {
                findings += 1;
                print(format_args!("{}:{line}: {name}", printable(&redactor.text(&file.to_string_lossy()))))?;
            }
            Err(error) => {
                print_error(format_args!("warning: {}", printable(&redactor.text(&error.to_string()))))
            }
        }
    }
    if findings == 0 {
        print("no stored secret is in the working tree")?;
    }
    let unseen = Vec::from_iter(secrets.names_from_commands());
    print_notes((!unseen.is_empty()).then_some(Note::NotScanned(unseen)));
    Ok(status(findings == 0))
}
