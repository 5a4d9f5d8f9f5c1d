//! Which comments leave an env file for the store, and under what name.

use std::collections::HashSet;

use crate::classify::comments::{has_unexpected_word, may_hold_secret, mentions_password};
use crate::classify::is_secret;
use crate::classify::words::runs;
use crate::dotenv::{self, Line};
use crate::redact::{Pieces, Redactor};
use crate::silhouette::Marker;
use crate::store::Contents;

/// Stands for every moved comment that is not an assignment.
const UNNAMED: &str = "COMMENT";

pub struct Sifter<'c> {
    whole: Redactor,
    pieces: Pieces<'c>,
    /// If one name is being moved, only the comments about it go too.
    only: Option<&'c str>,
    /// The words of the file's names, which the silhouette shows anyway.
    public_words: HashSet<String>,
    /// For each line, whether a password is the topic there.
    is_about_password: Vec<bool>,
}

impl<'c> Sifter<'c> {
    pub fn new(contents: &'c Contents, lines: &[Line], only: Option<&'c str>) -> Sifter<'c> {
        let secrets = || contents.secrets().filter(|&(name, _)| only.is_none_or(|only| only == name));
        Sifter {
            whole: Redactor::of_variables(secrets()),
            pieces: Pieces::of(secrets()),
            only,
            public_words: lines.iter().filter_map(name_on).flat_map(runs).map(str::to_lowercase).collect(),
            is_about_password: password_topics(lines),
        }
    }

    /// For the comment after a value. `PASSWORD=one #two` may have been meant as one value.
    pub fn moves_with_value(&self, at: usize, comment: &str, is_value_secret: bool) -> bool {
        is_value_secret && !comment.contains(' ')
            || self.holds_stored(comment)
            || disabled_secret(comment).is_some()
            || self.is_suspect(at, comment)
    }

    /// For a line that sets nothing: the name to store it under, unless it stays.
    pub fn label(&self, at: usize, text: &str, follows_moved: bool) -> Option<String> {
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
            disabled.is_some() || is_odd_name || is_rest || self.is_suspect(at, comment)
        };
        let moves = self.holds_stored(text)
            || self.only.map_or_else(is_suspect, |only| disabled.as_deref() == Some(only));
        moves.then(|| disabled.filter(is_fit).unwrap_or_else(|| UNNAMED.to_owned()))
    }

    fn is_suspect(&self, at: usize, comment: &str) -> bool {
        let is_public = |word: &str| self.public_words.contains(&word.to_lowercase());
        may_hold_secret(comment)
            || (self.is_about_password[at] || mentions_password(comment))
                && has_unexpected_word(comment, is_public)
    }

    fn holds_stored(&self, text: &str) -> bool {
        self.whole.find(text.as_bytes()).next().is_some() || self.pieces.find(text).is_some()
    }
}

fn name_on(line: &Line) -> Option<&str> {
    Marker::of(line).map(|(_, name)| name).or(line.name())
}

/// A run of comments shares its topic with the variable below it. With none there, its first line may be about the one above.
fn password_topics(lines: &[Line]) -> Vec<bool> {
    let is_comment = |line: &Line| name_on(line).is_none() && line.written().trim_start().starts_with('#');
    let mentions = |line: &Line| mentions_password(name_on(line).unwrap_or(line.written()));
    let mut topics = Vec::with_capacity(lines.len());
    for run in lines.chunk_by(|a, b| is_comment(a) && is_comment(b)) {
        let variable = |line| Option::and_then(line, name_on).filter(|_| is_comment(&run[0]));
        let (above, below) =
            (variable(lines[..topics.len()].last()), variable(lines.get(topics.len() + run.len())));
        let is_topic = run.iter().any(mentions) || below.is_some_and(mentions_password);
        topics.push(is_topic || below.or(above).is_some_and(mentions_password));
        topics.extend(run[1..].iter().map(|_| is_topic));
    }
    topics
}

/// The name in a comment such as `# OLD_TOKEN=…`.
fn disabled_secret(comment: &str) -> Option<String> {
    let found = dotenv::assignment(comment.trim_start_matches(['#', ' ', '\t'])).ok()?;
    found.value(|_| Ok(None)).map_or(true, |value| is_secret(&found.name, &value)).then_some(found.name)
}
