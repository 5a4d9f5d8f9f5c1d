//! An env file in which some values may have been replaced by markers. A marker is a comment, so
//! that no dotenv loader blanks a value that has been injected.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use indexmap::IndexSet;

use crate::classify::is_likely_secret;
use crate::dotenv::{self, Assignment, Line};
use crate::durable::{replace_file, replace_private_file};
use crate::error::{Result, failed, read_if_there};

const HEADER_PREFIX: &str = "#sabline| ";
const HEADER: &str = r#"The values are kept outside the repository, and only their names are here.
Use a value by its name; never ask for it, print it or write it down.
  sabline env run -- COMMAND    sets them for the command, and masks them in its output
  sabline env run -- sh -c 'curl -H "Authorization: Bearer $NAME" URL'
      $NAME needs sh -c and single quotes: your own shell would expand it too early.
  sabline SCRIPT.vel --allow io,secret:NAME:to=HOST    lets a script send it to one host
  sabline env list    shows the names; a person adds one with: sabline env add NAME"#;
/// These start the header's last lines. A clone learns from them which names it can run without.
const SETTINGS: &str = "Settings, which are not secret:";
const EMPTY: &str = "Left empty:";

/// What the header says of the values. It lists only names whose values were seen.
#[derive(Default)]
pub struct Optional {
    pub settings: IndexSet<String>,
    pub empty: IndexSet<String>,
}

/// How many bytes at the start of a line are text that every silhouette has.
pub fn fixed_text_length(line: &[u8]) -> usize {
    let header = HEADER.lines().chain([SETTINGS, EMPTY]).map(|text| format!("{HEADER_PREFIX}{text}"));
    let mut texts = header.chain([Marker::Value, Marker::Comment].map(|marker| marker.prefix().to_owned()));
    texts.find(|text| line.starts_with(text.as_bytes())).map_or(0, |text| text.len())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    Value,
    /// For a comment that may hold a secret.
    Comment,
}

impl Marker {
    fn prefix(self) -> &'static str {
        match self {
            Marker::Value => "#sabline:sequestered ",
            Marker::Comment => "#sabline:commented ",
        }
    }

    pub fn line(self, name: &str) -> Line {
        Line::Other(format!("{}{name}", self.prefix()))
    }

    pub fn of(line: &Line) -> Option<(Marker, &str)> {
        let named =
            |marker: Marker| Some((marker, line.written().trim().strip_prefix(marker.prefix())?.trim()));
        named(Marker::Value).or_else(|| named(Marker::Comment)).filter(|(_, name)| dotenv::is_name(name))
    }
}

pub struct EnvFile {
    pub path: PathBuf,
    /// Without the header.
    pub lines: Vec<Line>,
    /// How many lines the header had.
    pub header_height: usize,
    /// `None` if the header does not list them.
    pub optional: Option<Optional>,
    /// `None` if there is no such file yet.
    original: Option<Vec<u8>>,
    line_end: &'static str,
}

impl EnvFile {
    /// For changing it.
    pub fn read(path: &Path) -> Result<EnvFile> {
        // A folder called `.env` is a Python environment.
        let (file, is_text) = EnvFile::decode(path, if path.is_dir() { None } else { read_if_there(path)? });
        let not_text = || io::Error::other("it is not UTF-8, and has no byte-order mark; save it as UTF-8");
        if is_text { Ok(file) } else { Err(failed("read", path)(not_text())) }
    }

    /// For looking at it. Reading a pipe, as some password managers put there, could wait for ever.
    pub fn view(path: &Path) -> Result<EnvFile> {
        Ok(EnvFile::decode(path, if path.is_file() { read_if_there(path)? } else { None }).0)
    }

    /// With whether all of it was text.
    fn decode(path: &Path, original: Option<Vec<u8>>) -> (EnvFile, bool) {
        let (text, _, is_damaged) = UTF_8.decode(original.as_deref().unwrap_or_default());
        let is_text = !is_damaged && !text.contains('\0');
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut lines = dotenv::parse_leniently(&text.replace("\r\n", "\n").replace('\r', "\n"));
        for line in
            lines.iter_mut().filter(|line| is_damaged && line.written().contains(char::REPLACEMENT_CHARACTER))
        {
            if let Line::Assignment(Assignment { written, line: number, .. }) = line {
                *line =
                    Line::Unreadable { written: written.clone(), line: *number, cause: "it is not UTF-8" };
            }
        }
        let listed = |label: &str| {
            let names =
                lines.iter().find_map(|line| line.written().strip_prefix(HEADER_PREFIX)?.strip_prefix(label));
            names.map(|names| names.split_whitespace().map(str::to_owned).collect())
        };
        let optional =
            listed(SETTINGS).map(|settings| Optional { settings, empty: listed(EMPTY).unwrap_or_default() });
        let header_height = lines.extract_if(.., |line| line.written().starts_with(HEADER_PREFIX)).count();
        (EnvFile { path: path.to_owned(), lines, header_height, optional, original, line_end }, is_text)
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    /// The names whose values were moved to the store, in order.
    pub fn markers(&self) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .filter_map(Marker::of)
            .filter(|&(marker, _)| marker == Marker::Value)
            .map(|(_, name)| name)
    }

    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.lines
            .iter()
            .filter_map(|line| if let Line::Assignment(assignment) = line { Some(assignment) } else { None })
    }

    pub fn marked(&self) -> HashSet<&str> {
        self.markers().collect()
    }

    /// As far as the file alone can tell.
    pub fn is_secret(&self, name: &str) -> bool {
        match &self.optional {
            Some(Optional { settings, empty }) => !settings.contains(name) && !empty.contains(name),
            None => is_likely_secret(name),
        }
    }

    /// As UTF-8. A file that has gained a value becomes the user's alone.
    pub fn save(&self, has_gained_value: bool) -> Result<()> {
        let list = |label: &str, names: &IndexSet<String>| {
            names.iter().fold(label.to_owned(), |line, name| line + " " + name)
        };
        let lists = self.optional.iter().flat_map(|Optional { settings, empty }| {
            [Some(list(SETTINGS, settings)), (!empty.is_empty()).then(|| list(EMPTY, empty))]
        });
        let has_markers = self.lines.iter().any(|line| Marker::of(line).is_some());
        let header = HEADER
            .lines()
            .map(str::to_owned)
            .chain(lists.flatten())
            .filter(|_| has_markers)
            .map(|line| format!("{HEADER_PREFIX}{line}\n"));
        let text: String =
            header.chain(self.lines.iter().map(|line| format!("{}\n", line.written()))).collect();
        let bytes = text.replace('\n', self.line_end).into_bytes();
        if self.original.as_deref().unwrap_or_default() == bytes {
            return Ok(());
        }
        // An editor may have saved it since it was read.
        if read_if_there(&self.path)? != self.original {
            return Err(failed("write", &self.path)(io::Error::other(
                "it changed meanwhile; run the command again",
            )));
        }
        if has_gained_value {
            replace_private_file(&self.path, &bytes)
        } else {
            replace_file(&self.path, &bytes)
        }
        .map_err(failed("write", &self.path))
    }
}
