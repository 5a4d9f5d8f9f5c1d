//! Which comments leave an env file for the store, and under what name.

use crate::classify::comments::may_hold_secret;
use crate::classify::is_secret;
use crate::dotenv;
use crate::redact::{Pieces, Redactor};
use crate::store::Contents;

/// Stands for every moved comment that is not an assignment.
const UNNAMED: &str = "COMMENT";

pub struct Sifter<'c> {
    whole: Redactor,
    pieces: Pieces<'c>,
    /// If one name is being moved, only the comments about it go too.
    only: Option<&'c str>,
}

impl<'c> Sifter<'c> {
    pub fn new(contents: &'c Contents, only: Option<&'c str>) -> Sifter<'c> {
        let secrets = || contents.secrets().filter(|&(name, _)| only.is_none_or(|only| only == name));
        Sifter { whole: Redactor::of_variables(secrets()), pieces: Pieces::of(secrets()), only }
    }

    /// For the comment after a value. `PASSWORD=one #two` may have been meant as one value.
    pub fn moves_with_value(&self, comment: &str, is_value_secret: bool) -> bool {
        is_value_secret && !comment.contains(' ')
            || self.holds_stored(comment)
            || disabled_secret(comment).is_some()
            || may_hold_secret(comment)
    }

    /// For a line that sets nothing: the name to store it under, unless it stays.
    pub fn label(&self, text: &str, follows_moved: bool) -> Option<String> {
        let is_fit = |name: &String| {
            dotenv::is_conventional(name) && !dotenv::looks_like_key(name) && self.pieces.find(name).is_none()
        };
        let disabled = disabled_secret(text);
        let is_suspect = || {
            let (code, comment) = text.split_once('#').unwrap_or((text, ""));
            let is_odd_name =
                code.split_whitespace().last().is_some_and(|name| !dotenv::is_conventional(name));
            // A key that was commented out may be wrapped.
            let is_rest = follows_moved
                && comment.split_whitespace().count() == 1
                && text.contains(char::is_alphanumeric);
            disabled.is_some() || is_odd_name || is_rest || may_hold_secret(comment)
        };
        let moves = self.holds_stored(text)
            || self.only.map_or_else(is_suspect, |only| disabled.as_deref() == Some(only));
        moves.then(|| disabled.filter(is_fit).unwrap_or_else(|| UNNAMED.to_owned()))
    }

    fn holds_stored(&self, text: &str) -> bool {
        self.whole.find(text.as_bytes()).next().is_some() || self.pieces.find(text).is_some()
    }
}

/// The name in a comment such as `# OLD_TOKEN=…`.
fn disabled_secret(comment: &str) -> Option<String> {
    let found = dotenv::assignment(comment.trim_start_matches(['#', ' ', '\t'])).ok()?;
    found.value(|_| Ok(None)).map_or(true, |value| is_secret(&found.name, &value)).then_some(found.name)
}
