//! Finds the files beneath a folder: all of them, or those that match a pattern.

use std::io;
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, DirEntry, ReadDir};
use globset::{GlobBuilder, GlobSet};
use sabline_abi::grant_text;

use super::list::{Listing, NOT_TEXT};
use super::{Files, failure};
use crate::judge::Intent;
use crate::ledger::Call;
use crate::paths::credentials::holds_credential;
use crate::paths::{LONGEST_PATH, cause, names_folder, protected};
use sabline_abi::host::HostResult;
use sabline_abi::quoted;

impl Files {
    pub fn walk(&mut self, call: &Call, path: &str) -> HostResult<Vec<String>> {
        let [place] = self.permit(call, [(path, Intent::List)])?;
        let (folder, entries) = place.folder().and_then(listed).map_err(failure("list", path))?;
        let mut walk = Walk { files: self, listing: Listing::new(&self.limits.memory), pattern: None };
        walk.folder(&folder, entries, &place.resolved.path, Path::new(path), usize::MAX)?;
        walk.listing.finish(self, "walk")
    }

    pub fn glob(&mut self, call: &Call, pattern: &str) -> HostResult<Vec<String>> {
        let root = grant_text::glob_root(pattern);
        let searched = if root.is_empty() && !pattern.is_empty() { "." } else { root };
        let [place] = self.permit(call, [(searched, Intent::List)])?;
        let is_secret = |sample: &str| self.judge.is_secret(&place.resolved.path.join(sample));
        let pattern = Pattern::new(root, pattern[root.len()..].trim_start_matches('/'), is_secret)
            .map_err(|why| format!("{} is not a glob pattern: {why}", quoted(pattern)))?;
        let (folder, entries) = match place.folder().and_then(listed) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            folder => folder.map_err(failure("list", searched))?,
        };
        let mut walk =
            Walk { files: self, listing: Listing::new(&self.limits.memory), pattern: Some(&pattern) };
        walk.folder(&folder, entries, &place.resolved.path, Path::new(root), pattern.depth())?;
        walk.listing.finish(self, "glob")
    }
}

fn listed(folder: Dir) -> io::Result<(Dir, ReadDir)> {
    folder.entries().map(|entries| (folder, entries))
}

/// What follows the folder that a glob searches.
struct Pattern<'a> {
    root: &'a str,
    text: &'a str,
    all: GlobSet,
    /// Those of its alternatives that spell a credential's name, as `*.key` does and `*` does not.
    credentials: GlobSet,
}

impl<'a> Pattern<'a> {
    fn new(root: &'a str, text: &'a str, is_secret: impl Fn(&str) -> bool) -> Result<Pattern<'a>, String> {
        if text.len() > LONGEST_PATH {
            return Err(format!("it has more than {LONGEST_PATH} bytes"));
        }
        if text.split('/').any(|part| names_folder(Path::new(part))) {
            return Err(
                "it finds files, so it does not end in `/`, and `.` and `..` come before any wildcard".into(),
            );
        }
        let set = |texts: &[String]| {
            let globs = texts.iter().map(|text| GlobBuilder::new(text).literal_separator(true).build());
            globs
                .collect::<Result<Vec<_>, _>>()
                .and_then(GlobSet::new)
                .map_err(|error| error.kind().to_string())
        };
        let mut spelled = alternatives(text);
        spelled.retain(|text| ["", "x"].iter().any(|filling| is_secret(&text.replace(['*', '?'], filling))));
        Ok(Pattern { root, text, all: set(&[text.to_owned()])?, credentials: set(&spelled)? })
    }

    /// How many folders down a match can be.
    fn depth(&self) -> usize {
        if self.text.contains("**") { usize::MAX } else { self.text.matches('/').count() }
    }

    fn matches(&self, set: &GlobSet, shown: &Path) -> bool {
        shown.strip_prefix(self.root).is_ok_and(|path| set.is_match(path))
    }

    /// Whether it has the name with no wildcard in it.
    fn spells(&self, name: &str) -> bool {
        self.text.split(['/', '{', ',', '}']).any(|part| part == name)
    }
}

/// The patterns that its braces stand for, or the first of them if they are many.
fn alternatives(pattern: &str) -> Vec<String> {
    const MOST: usize = 64;
    let mut found = vec![String::new()];
    for (index, part) in pattern.split(['{', '}']).enumerate() {
        let endings: Vec<_> = if index % 2 == 0 { vec![part] } else { part.split(',').collect() };
        let longer =
            found.iter().flat_map(|start| endings.iter().map(move |ending| format!("{start}{ending}")));
        found = longer.take(MOST).collect();
    }
    found
}

struct Walk<'a> {
    files: &'a Files,
    listing: Listing,
    pattern: Option<&'a Pattern<'a>>,
}

impl Walk<'_> {
    fn folder(
        &mut self,
        folder: &Dir,
        entries: ReadDir,
        resolved: &Path,
        shown: &Path,
        depth: usize,
    ) -> HostResult<()> {
        self.files.limits.deadline.check()?;
        let failed = |error| failure("list", &shown.to_string_lossy())(error);
        for entry in entries {
            self.entry(folder, &entry.map_err(failed)?, resolved, shown, depth)?;
        }
        Ok(())
    }

    /// Unless the pattern asks for it by name, it leaves out what a read would be refused for.
    fn entry(
        &mut self,
        folder: &Dir,
        entry: &DirEntry,
        resolved: &Path,
        shown: &Path,
        depth: usize,
    ) -> HostResult<()> {
        let (judge, pattern, name) = (&self.files.judge, self.pattern, entry.file_name());
        let (resolved, shown) = (resolved.join(&name), shown.join(&name));
        let (name, kind) = match (name.to_str(), entry.file_type()) {
            (Some(name), Ok(kind)) => (name, kind),
            (None, _) => return self.pass_over(&shown, NOT_TEXT),
            (_, Err(error)) => return self.pass_over(&shown, &cause(&error)),
        };
        let is_spelled = || pattern.is_some_and(|pattern| pattern.spells(name));
        let is_match = || pattern.is_none_or(|pattern| pattern.matches(&pattern.all, &shown));
        // A link to a folder hides whatever would have matched inside it.
        let is_wanted = if kind.is_dir() {
            depth > 0
        } else {
            is_match() || kind.is_symlink() && depth > 0 && resolved.is_dir()
        };
        if !is_wanted || name == ".git" && !is_spelled() {
            return Ok(());
        }
        if judge.is_forbidden(&resolved) {
            return self.pass_over(&shown, "outside every grant");
        }
        if kind.is_dir() {
            let seeks_credentials = pattern.is_some_and(|pattern| !pattern.credentials.is_empty());
            if !seeks_credentials && protected::is_among_credentials(&resolved) {
                return self.pass_over(&shown, "credentials");
            }
            return match folder.open_dir_nofollow(name).and_then(listed) {
                _ if shown.as_os_str().len() > LONGEST_PATH => self.pass_over(&shown, "nested too deeply"),
                Ok((inner, entries)) => self.folder(&inner, entries, &resolved, &shown, depth - 1),
                Err(error) => self.pass_over(&shown, &cause(&error)),
            };
        }
        let asks_for_credential =
            || pattern.is_some_and(|pattern| pattern.matches(&pattern.credentials, &shown));
        let obstacle = match kind.is_file() {
            true if judge.is_secret(&resolved) || holds_credential(&resolved) => "a credential",
            true => return self.listing.add(shown.to_string_lossy().into_owned()),
            false if kind.is_symlink() => "a link",
            false => "not a regular file",
        };
        if asks_for_credential() || is_spelled() && is_match() {
            return self.listing.add(shown.to_string_lossy().into_owned());
        }
        self.pass_over(&shown, obstacle)
    }

    fn pass_over(&mut self, shown: &Path, why: &str) -> HostResult<()> {
        self.listing.pass_over(shown.to_owned(), why)
    }
}
