//! Finds even a piece of a secret, in a text that will be kept: a comment, or a line of the log.

use std::collections::HashMap;

use super::{mask, parts};

const PIECE: usize = 8;

/// Each piece, with its secret's name.
pub struct Pieces<'a>(HashMap<[u8; PIECE], &'a str>);

impl<'a> Pieces<'a> {
    pub fn of(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Pieces<'a> {
        let mut pieces = HashMap::new();
        for (name, value) in secrets {
            for core in parts::cores_of(value) {
                pieces.extend(core.as_bytes().array_windows().map(|&piece| (piece, name)));
            }
        }
        Pieces(pieces)
    }

    /// The name of a secret that the text has a piece of.
    pub fn find(&self, text: &str) -> Option<&'a str> {
        text.as_bytes().array_windows().find_map(|piece| self.0.get(piece).copied())
    }

    pub fn mask(&self, text: &str) -> String {
        let (mut masked, mut done) = (String::new(), 0);
        for (at, piece) in text.as_bytes().array_windows().enumerate() {
            let Some(name) = self.0.get(piece) else { continue };
            if at >= done {
                masked.extend([&text[done..text.floor_char_boundary(at)], &mask(name)]);
            }
            done = text.ceil_char_boundary(at + PIECE);
        }
        masked + &text[done..]
    }
}
