//! `sabline env`.

mod edit;
mod run;
mod show;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use sabline_secrets::{Editor, Project, Secrets};

/// Keep a project's secrets out of its files, its logs and any command's output
#[derive(clap::Args)]
pub struct Args {
    /// The env file that is meant, where a project has several [default: the nearest .env]
    #[arg(long, global = true, value_name = "PATH")]
    file: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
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
        /// Read the value from standard input instead
        #[arg(long)]
        stdin: bool,
        /// Caught here, because clap's own complaint would print it.
        #[arg(hide = true)]
        value: Vec<String>,
    },
    /// Remove a key from the store and the silhouette
    Rm {
        name: String,
    },
    /// Print the stored names, and never a value
    List,
    /// Print a value, redacted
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

pub fn main(Args { file, command }: Args) -> Result<ExitCode> {
    let project = Project::current()?;
    let editor = |name: &str| Editor::open(project.clone(), file.as_deref(), Some(name));
    let secrets = || Secrets::open(project.clone(), file.as_deref());
    match command {
        Command::Import { path, force } => {
            edit::imported(Editor::open(project, path.or(file).as_deref(), None)?.sequester(None, force)?)
        }
        Command::Mv { name, restore: false, force } => {
            edit::imported(editor(&name)?.sequester(Some(&name), force)?)
        }
        Command::Mv { name, restore: true, force } => edit::restored(editor(&name)?.restore(&name, force)?),
        Command::Add { name, stdin, value } => {
            // Opened once to find mistakes before the prompt, and again after it so as not to hold the lock.
            editor(&name)?;
            let value = edit::read_value(&name, stdin, &value)?;
            edit::changed("stored", editor(&name)?.add(&name, &value)?)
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
