//! What can go wrong. No message holds a value.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {verb} `{}`: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("there is no home folder in which to keep secrets; set XDG_CONFIG_HOME")]
    NoHome,
    #[error("the identity `{}` is missing, so the stores beside it cannot be opened; restore it from a backup. Nothing was changed", .0.display())]
    NoIdentity(PathBuf),
    #[error("`{}` is damaged, or belongs to another identity; restore it from a backup. Nothing was changed", .0.display())]
    Damaged(PathBuf),
    #[error("`{path}` has format {1}, which is newer than this Sabline; upgrade it", path = .0.display())]
    NewerFormat(PathBuf, u64),
    #[error("`{}`, line {line}: {cause}. The file was not changed", path.display())]
    Syntax { path: PathBuf, line: usize, cause: &'static str },
    #[error("`{}` is outside the project at `{}`", .0.display(), .1.display())]
    OutsideProject(PathBuf, PathBuf),
    #[error(
        "a name is letters, digits, `_`, `.` and `-`, and does not look like a key; the value is never an argument"
    )]
    BadName,
    #[error(
        "{0} has one value in the store and another in `{1}`; `--force` keeps the one that is being moved"
    )]
    Collision(String, String),
    #[error("the main checkout shares this store, and would lose {0}; restore it there, or pass `--force`")]
    InWorktree(String),
    #[error("{0} is not in the store; `sabline env list` shows what is")]
    NotStored(String),
    #[error("`{1}` does not set {0}")]
    NotInFile(String, String),
    #[error("`{1}` has {0} in plain text; move it with `sabline env mv {0}`")]
    InPlainText(String, String),
    #[error("{0} is stored only for `{1}`; say so with `--file`")]
    InOtherFile(String, String),
    #[error("{0} comes from a command, and has no value of its own")]
    FromCommand(String),
    #[error("that command cannot be used: {0}")]
    Provider(String),
    #[error("cannot get {name} from `{}`: {cause}. Nothing was started", program.display())]
    NotProvided { name: String, program: PathBuf, cause: String },
    #[error("there is nothing to give the command: {}", nothing_to_inject(missing, others))]
    NothingToInject { missing: Vec<String>, others: Vec<String> },
    #[error("`{0}` does not exist, and nothing is stored for it")]
    UnknownFile(String),
    #[error(
        "missing from the store and from the environment: {0}. Add each with `sabline env add NAME`; if this checkout has moved, run `sabline env relink`"
    )]
    Missing(String),
    #[error("this checkout has moved from `{}`; run `sabline env relink` to attach it to its store", .0.display())]
    Moved(PathBuf),
    #[error("{0}")]
    Relink(String),
}

fn nothing_to_inject(missing: &[String], others: &[String]) -> String {
    match (missing, others) {
        ([], []) => {
            "nothing is stored for this project; `sabline env import` stores what its .env holds".to_owned()
        }
        ([], _) => format!("values are stored only for {}; choose with `--file`", others.join(", ")),
        _ => Error::Missing(missing.join(", ")).to_string(),
    }
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { verb, path: path.to_owned(), cause }
}

/// The file's bytes, or `None` if there is no such file.
pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(failed("read", path)),
    }
}
