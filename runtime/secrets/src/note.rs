//! What a person should know although the command went on. No note holds a value.

use std::fmt;

pub enum Note {
    Unmasked(Vec<String>),
    /// The file, the lines, and how they were read.
    LoadersDiffer(String, Vec<usize>, &'static str),
    /// The file, the lines, and the names that they are stored under.
    CommentsMoved(String, Vec<usize>, Vec<String>),
    CommentsKept(String, usize),
    StillPlain(String),
    Skipped(String, Vec<usize>),
    /// The files that do not count, the names that they set too, and the options that would choose the first.
    Shadowed(Vec<String>, Vec<String>, String),
    /// The name, the file that lacks it, and the file that gives it.
    FromBeneath(String, String, String),
    SeveralWorktrees(String),
    Overridden(Vec<String>),
    Missing(Vec<String>),
    Refreshed(Vec<String>),
    /// A stored name, and the name that it was expanded from.
    Stale(String, String),
    Rewritten(String),
    FromCommand(String),
    NotScanned(Vec<String>),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Note::Unmasked(names) => write!(
                f,
                "not masked, as settings: {}; `sabline env mark NAME secret` changes that",
                names.join(", ")
            ),
            Note::LoadersDiffer(file, at, how) => {
                write!(f, "`{file}`, {}: {how}; some loaders differ", lines(at))
            }
            Note::CommentsMoved(file, at, names) => write!(
                f,
                "`{file}`, {}: moved to the store, since a comment there may hold a secret; \
                `sabline env mv NAME --restore` puts it back, where NAME is {}",
                lines(at),
                names.join(" or ")
            ),
            Note::CommentsKept(file, count) => write!(
                f,
                "`{file}` keeps {count} comment{}; check for secrets there before you commit it",
                if *count == 1 { "" } else { "s" }
            ),
            Note::StillPlain(file) => write!(f, "`{file}` still holds plain text; import it by its path"),
            Note::Skipped(file, at) => write!(f, "`{file}`, {}: cannot be read, and skipped", lines(at)),
            Note::Shadowed(files, names, options) => write!(
                f,
                "{} is also set in `{}`, which a plain `env run` does not use, and an app's loader keeps the value \
                that it is given; choose with `{options}`",
                names.join(", "),
                files.join("`, `")
            ),
            Note::FromBeneath(name, lacking, giving) => {
                write!(f, "the store has no {name} for `{lacking}`, so it comes from `{giving}`")
            }
            Note::SeveralWorktrees(name) => write!(
                f,
                "worktrees have stored different values for {name}, and the last is used; `sabline env add {name}` settles it"
            ),
            Note::Overridden(names) => {
                write!(f, "the environment's {} wins over the stored value", names.join(", "))
            }
            Note::Missing(names) => {
                write!(
                    f,
                    "running without {}, which the silhouette names and the store lacks",
                    names.join(", ")
                )
            }
            Note::Refreshed(names) => write!(f, "expanded again with the new value: {}", names.join(", ")),
            Note::Stale(name, source) => {
                write!(f, "{name} was expanded at import, and still holds the value that {source} had then")
            }
            Note::Rewritten(name) => {
                write!(
                    f,
                    "the line as it was written no longer gives the value of {name}, so that is spelled out"
                )
            }
            Note::FromCommand(name) => {
                write!(f, "{name} comes from a command, which was not run; `--reveal` runs it")
            }
            Note::NotScanned(names) => {
                write!(
                    f,
                    "not looked for, since a command gives each and it is not stored: {}",
                    names.join(", ")
                )
            }
        }
    }
}

fn lines(numbers: &[usize]) -> String {
    const MOST: usize = 12;
    let shown: Vec<_> = numbers.iter().take(MOST).map(usize::to_string).collect();
    let more = if numbers.len() > MOST { " and more" } else { "" };
    format!("line{} {}{more}", if numbers.len() == 1 { "" } else { "s" }, shown.join(", "))
}
