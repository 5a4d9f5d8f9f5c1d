//! `sabline env`.

mod edit;
mod prompt;
mod run;
mod show;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Arg, ArgAction, ArgMatches, FromArgMatches, Subcommand};
use sabline_secrets::{Addition, Editor, Project, Provider, Secrets};

use crate::output::UsageError;

/// Keep a project's secrets out of its files, its logs and any command's output
#[derive(clap::Args)]
#[command(mut_subcommands = Files::augment_args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(subcommand)]
    command: Command,
}

/// `--file`, before the subcommand and after it. Of a global option, clap would keep only the later ones.
struct Files(Vec<PathBuf>);

impl clap::Args for Files {
    fn augment_args(command: clap::Command) -> clap::Command {
        let help = "An env file to use in place of the usual ones; of several, the later wins \
            [default: each .env and .env.local from the project's root down to here]";
        let file =
            Arg::new("file").long("file").value_name("PATH").value_parser(clap::value_parser!(PathBuf));
        command.arg(file.action(ArgAction::Append).help(help))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Files::augment_args(command)
    }
}

impl FromArgMatches for Files {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Files, clap::Error> {
        let levels = [matches].into_iter().chain(matches.subcommand().map(|(_, inner)| inner));
        Ok(Files(levels.filter_map(|level| level.get_many("file")).flatten().cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Files::from_arg_matches(matches).map(|files| *self = files)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Move a plaintext .env into the project's store, and leave a silhouette
    Import {
        path: Option<PathBuf>,
        /// Replace stored values that differ
        #[arg(long)]
        force: bool,
    },
    /// Move one key into the store, or back out of it
    Mv {
        name: String,
        /// Write it back into the env file, and drop it from the store
        #[arg(long)]
        restore: bool,
        /// Proceed even if the file and the store give it different values
        #[arg(long)]
        force: bool,
    },
    /// Store a value, from a hidden prompt
    Add {
        name: String,
        /// Read the value from standard input instead, unless that is a terminal
        #[arg(long)]
        stdin: bool,
        /// Store this command instead, which prints the value whenever a run needs it
        #[arg(long, value_name = "COMMAND", conflicts_with = "stdin")]
        from: Option<String>,
        /// Caught here, because clap's own complaint would print it.
        #[arg(hide = true)]
        value: Vec<String>,
    },
    /// Remove a key from the store and the silhouette
    Rm {
        name: String,
    },
    /// Say whether a value is a secret, which is masked, or a setting, which is not
    Mark {
        name: String,
        kind: Kind,
    },
    /// Print the names and which of them are settings, and never a value
    List,
    /// Print a setting, or a secret's mask
    Get {
        name: String,
        /// Print the value itself
        #[arg(long)]
        reveal: bool,
    },
    /// Write the names to .env.list, and report any stored value that is found in the working tree
    Scan,
    Run(run::Args),
    /// Attach a checkout that has moved to its store
    Relink {
        /// Where it was, if it was copied there or moved across file systems
        old_path: Option<PathBuf>,
    },
    /// Print the access log
    Log {
        #[arg(long)]
        json: bool,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    Secret,
    Setting,
}

pub fn main(Args { files: Files(files), command }: Args) -> Result<ExitCode> {
    let project = Project::current()?;
    let editor =
        |name: &str| Ok::<_, anyhow::Error>(Editor::open(project.clone(), only(&files)?, Some(name))?);
    let secrets = || Secrets::open(project.clone(), &files);
    match command {
        Command::Import { path, force } => {
            let files: Vec<_> = files.iter().chain(&path).map(|file| Some(file.as_path())).collect();
            files.iter().chain(files.is_empty().then_some(&None)).try_for_each(|&file| {
                edit::imported(Editor::open(project.clone(), file, None)?.import(None, force)?)
            })
        }
        Command::Mv { name, restore: false, force } => {
            edit::imported(editor(&name)?.import(Some(&name), force)?)
        }
        Command::Mv { name, restore: true, force } => edit::restored(editor(&name)?.restore(&name, force)?),
        Command::Add { name, stdin, from, value } => {
            if !value.is_empty() {
                bail!(UsageError("a value is never an argument, where history and other users can see it; type it at the prompt, or use `--stdin`. The command of `--from` goes in quotes".to_owned()));
            }
            // Opened once to find mistakes before the prompt, and again after it so as not to hold the lock.
            editor(&name)?.check_addable(&name)?;
            let addition = match from {
                Some(line) => Addition::From(Provider::parse(&line, &project)?),
                None => Addition::Value(prompt::read_value(&name, stdin)?),
            };
            edit::changed("stored", editor(&name)?.add(&name, addition)?)
        }
        Command::Mark { name, kind } => {
            let verb = if kind == Kind::Secret { "now masks" } else { "no longer masks" };
            edit::changed(verb, editor(&name)?.mark(&name, kind == Kind::Secret)?)
        }
        Command::Rm { name } => edit::changed("removed", editor(&name)?.remove(&name)?),
        Command::Relink { old_path } => {
            edit::relinked(&sabline_secrets::relink(&project, old_path.as_deref())?)
        }
        Command::List => show::list(&secrets()?),
        Command::Get { name, reveal } => show::get(&secrets()?, name, reveal),
        Command::Log { json } => show::log(&project, json),
        Command::Scan => return show::scan(&secrets()?),
        Command::Run(args) => return run::main(&secrets()?, args),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn only(files: &[PathBuf]) -> Result<Option<&Path>> {
    match files {
        [_, _, ..] => bail!(UsageError("this command changes one file, so give `--file` once".to_owned())),
        _ => Ok(files.first().map(PathBuf::as_path)),
    }
}
