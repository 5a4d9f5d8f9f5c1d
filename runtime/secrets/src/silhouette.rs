//! An env file in which some values may have been replaced by markers. A marker is a comment, so
//! that no dotenv loader blanks a value that has been injected.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use indexmap::IndexSet;

use crate::classify::is_likely_secret;
use crate::dotenv::{self, Assignment, Line};
use crate::durable::{replace_file, replace_private_file};
use crate::error::{Error, Result, failed, read_if_there};

const HEADER_PREFIX: &str = "#sabline| ";
const HEADER: &str = r#"The values are kept outside the repository, and only their names are here.
Use a value by its name; never ask for it, print it or write it down.
  sabline env run -- COMMAND    sets them for the command, and masks them in its output
  sabline env run -- sh -c 'curl -H "Authorization: Bearer $NAME" URL'
      $NAME needs sh -c and single quotes: your own shell would expand it too early.
  sabline SCRIPT.vel --allow io,secret:NAME:to=HOST    lets a script send it to one host
  sabline env list    shows the names; a person adds one with: sabline env add NAME"#;
/// Starts the header's last line. A clone learns from it which names it can run without.
const SETTINGS: &str = "Settings, which are not secret:";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    /// For an assignment.
    Sequestered,
    /// For a comment that held a secret.
    Commented,
}

impl Marker {
    fn prefix(self) -> &'static str {
        match self {
            Marker::Sequestered => "#sabline:sequestered ",
            Marker::Commented => "#sabline:commented ",
        }
    }

    pub fn line(self, name: &str) -> Line {
        Line::Other(format!("{}{name}", self.prefix()))
    }

    pub fn of(line: &Line) -> Option<(Marker, &str)> {
        let named =
            |marker: Marker| Some((marker, line.written().trim().strip_prefix(marker.prefix())?.trim()));
        named(Marker::Sequestered)
            .or_else(|| named(Marker::Commented))
            .filter(|(_, name)| dotenv::is_name(name))
    }
}

pub struct EnvFile {
    pub path: PathBuf,
    /// Without the header.
    pub lines: Vec<Line>,
    /// `None` if the header does not list them.
    pub settings: Option<IndexSet<String>>,
    /// `None` if there is no such file yet.
    original: Option<Vec<u8>>,
    line_end: &'static str,
}

impl EnvFile {
    pub fn read(path: &Path) -> Result<EnvFile> {
        // A folder called `.env` is a Python environment.
        let original = if path.is_dir() { None } else { read_if_there(path)? };
        let bytes = original.as_deref().unwrap_or_default();
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let text = encoding
            .decode_without_bom_handling_and_without_replacement(&bytes[mark..])
            .filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| {
            failed("read", path)(io::Error::other(
                "it is not UTF-8, and has no byte-order mark; save it as UTF-8",
            ))
        })?;
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let parsed = dotenv::parse(&text.replace("\r\n", "\n").replace('\r', "\n"));
        let mut lines =
            parsed.map_err(|(line, cause)| Error::Syntax { path: path.to_owned(), line, cause })?;
        let listed =
            lines.iter().find_map(|line| line.written().strip_prefix(HEADER_PREFIX)?.strip_prefix(SETTINGS));
        let settings = listed.map(|names| names.split_whitespace().map(str::to_owned).collect());
        lines.retain(|line| !line.written().starts_with(HEADER_PREFIX));
        Ok(EnvFile { path: path.to_owned(), lines, settings, original, line_end })
    }

    pub fn absent(path: &Path) -> EnvFile {
        EnvFile { path: path.to_owned(), lines: Vec::new(), settings: None, original: None, line_end: "\n" }
    }

    pub fn exists(&self) -> bool {
        self.original.is_some()
    }

    pub fn sequestered(&self) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .filter_map(Marker::of)
            .filter(|&(marker, _)| marker == Marker::Sequestered)
            .map(|(_, name)| name)
    }

    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.lines
            .iter()
            .filter_map(|line| if let Line::Assignment(assignment) = line { Some(assignment) } else { None })
    }

    pub fn marked(&self) -> HashSet<&str> {
        self.sequestered().collect()
    }

    /// As far as the file alone can tell.
    pub fn is_secret(&self, name: &str) -> bool {
        self.settings.as_ref().map_or_else(|| is_likely_secret(name), |settings| !settings.contains(name))
    }

    /// As UTF-8. A file that has gained a value becomes the user's alone.
    pub fn save(&self, has_gained_value: bool) -> Result<()> {
        let settings =
            self.settings.iter().flatten().fold(SETTINGS.to_owned(), |line, name| line + " " + name);
        let has_markers = self.lines.iter().any(|line| Marker::of(line).is_some());
        let header = HEADER
            .lines()
            .chain([settings.as_str()])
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
