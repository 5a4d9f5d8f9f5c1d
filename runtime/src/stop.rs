//! The two ways in which an import can fail to do its job.

use sabline_abi::{Code, Effect, Problem};

/// Ends the run. It travels through the module as a trap, which no script can catch.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Problem(Problem),
    /// The stub of an import was called. The message needs the builtin's name, from the manifest.
    #[error("`{0}` is not granted")]
    Ungranted(Effect, &'static str),
    #[error("exit with status {0}")]
    Exit(u8),
    #[error("`main` failed")]
    Failed(String),
}

#[derive(Debug)]
pub enum Trouble {
    /// The script gets the reason, and may carry on.
    Failure(String),
    Stop(Box<Stop>),
}

pub type Answer<T> = Result<T, Trouble>;

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Trouble {
        Trouble::Stop(Box::new(stop))
    }
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Trouble {
        Stop::Problem(problem).into()
    }
}

impl From<String> for Trouble {
    fn from(reason: String) -> Trouble {
        Trouble::Failure(reason)
    }
}

pub fn misbehaved(what: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Misbehaved, format!("the module {what}"))
        .fix("build it again from its source with `sabline build`")
}

/// A script's text, short enough to stand in a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 200;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &text[..end]),
        None => format!("`{text}`"),
    }
}
