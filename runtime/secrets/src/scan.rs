//! Finding stored values in a tree of files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{Result, failed};
use crate::redact::Redactor;
use crate::silhouette::fixed_text_length;

const CHUNK_BYTES: u64 = 4 << 20;
/// Read twice, so that a secret across the end of a chunk is seen.
const OVERLAP_BYTES: usize = 64 << 10;
const LONGEST_HEADER_LINE: usize = 200;

pub struct Finding {
    /// From the top of the tree.
    pub file: PathBuf,
    pub line: usize,
    pub name: String,
}

/// Each finding, and each file that could not be read. Ignored and hidden files count; `.git` does not.
pub fn scan<'a>(tree: &'a Path, redactor: &'a Redactor) -> impl Iterator<Item = Result<Finding>> + 'a {
    let entries =
        WalkDir::new(tree).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != ".git");
    entries.flat_map(move |entry| {
        let path =
            entry.as_ref().map_or_else(|error| error.path().unwrap_or(tree), |entry| entry.path()).to_owned();
        let found = entry.map_err(io::Error::from).and_then(|entry| {
            if entry.file_type().is_file() { in_file(&path, redactor) } else { Ok(BTreeSet::new()) }
        });
        let file = path.strip_prefix(tree).unwrap_or(&path);
        match found {
            Ok(found) => found
                .into_iter()
                .map(|(line, name)| Ok(Finding { file: file.to_owned(), line, name }))
                .collect(),
            Err(error) => vec![Err(failed("read", file)(error))],
        }
    })
}

fn in_file(path: &Path, redactor: &Redactor) -> io::Result<BTreeSet<(usize, String)>> {
    let lines_in = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
    let (file, mut found) = (File::open(path)?, BTreeSet::new());
    let (mut window, mut first_line) = (Vec::new(), 1);
    while (&file).take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
        let (mut line, mut counted) = (first_line, 0);
        for (at, name) in redactor.find(&window) {
            line += lines_in(&window[std::mem::replace(&mut counted, at)..at]);
            // A password such as `secret` is also a word of the silhouette's header.
            let near = at.saturating_sub(LONGEST_HEADER_LINE);
            let start = memchr::memrchr(b'\n', &window[near..at]).map_or(near, |end| near + end + 1);
            if !window[start..].starts_with(b"#sabline") || at - start >= fixed_text_length(&window[start..])
            {
                found.insert((line, name.to_owned()));
            }
        }
        first_line += lines_in(window.drain(..window.len().saturating_sub(OVERLAP_BYTES)).as_slice());
    }
    Ok(found)
}
