//! Telling what an enclosing `env run` injected from what a person put in the environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::{env, fmt};

use crate::store::Stores;

/// Holds `NAME:DIGEST:DEPTH` for each injected value. The depth is its file's if `--file` chose that, and else 0.
pub const INJECTED: &str = "SABLINE_INJECTED";

type Digester = Box<dyn Fn(&str, &[u8]) -> String>;

pub struct Injected {
    values: BTreeMap<String, (String, usize)>,
    digest: Digester,
}

impl Injected {
    pub fn inherited(stores: &Stores) -> Injected {
        let parse = |item: &str| {
            let mut fields = item.split(':');
            Some((fields.next()?.to_owned(), (fields.next()?.to_owned(), fields.next()?.parse().ok()?)))
        };
        let values = env::var(INJECTED).unwrap_or_default().split(' ').filter_map(parse).collect();
        Injected { values, digest: Box::new(stores.digester()) }
    }

    /// Whether the environment's value gives way to `file`'s. One that `--file` chose does so only to a nearer
    /// file, or to another choice.
    pub fn yields(&self, name: &str, live: &OsStr, file: &str, is_chosen: bool) -> bool {
        self.values.get(name).is_some_and(|(digest, outer)| {
            *digest == (self.digest)(name, live.as_encoded_bytes()) && (is_chosen || depth(file) > *outer)
        })
    }

    pub fn record(&mut self, name: &str, value: &str, chosen_file: Option<&String>) {
        let depth = chosen_file.map_or(0, |file| depth(file));
        self.values.insert(name.to_owned(), ((self.digest)(name, value.as_bytes()), depth));
    }
}

fn depth(file: &str) -> usize {
    file.split('/').count()
}

impl fmt::Display for Injected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        /// Linux starts no program with a variable much longer.
        const LONGEST: usize = 100 << 10;
        let mut length = 0;
        let items = self.values.iter().map(|(name, (digest, depth))| format!("{name}:{digest}:{depth} "));
        let mut fitting = items.take_while(|item| {
            length += item.len();
            length <= LONGEST
        });
        fitting.try_for_each(|item| f.write_str(&item))
    }
}
