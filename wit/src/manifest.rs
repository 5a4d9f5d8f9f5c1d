//! The custom section of an artifact: a little-endian `u32` format version, then JSON.
//!
//! Nothing in it grants anything. The host reads it only to name a line, and `audit` shows it as
//! a claim.

use serde::{Deserialize, Serialize};

use crate::audit::Audit;
use crate::{Code, Location, Problem};

pub const SECTION_NAME: &str = "sabline";
/// Formats differ only in their imports, so every earlier manifest reads as this one.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub audit: Audit,
    /// Relative to the entry file's folder, the entry first.
    pub files: Vec<String>,
    /// The builtins and operators that sites name.
    pub operations: Vec<String>,
    /// In order of offset. Each holds until the next.
    pub sites: Vec<Site>,
}

/// Where a stretch of code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "SiteRow", into = "SiteRow")]
pub struct Site {
    /// From the start of the module.
    pub offset: u32,
    /// An index into [`Manifest::files`].
    pub file: u32,
    /// 0 in library code, which is reported at the line that called it.
    pub line: u32,
    pub column: u32,
    /// An index into [`Manifest::operations`].
    pub operation: Option<u32>,
}

type SiteRow = (u32, u32, u32, u32, Option<u32>);

impl From<SiteRow> for Site {
    fn from((offset, file, line, column, operation): SiteRow) -> Site {
        Site { offset, file, line, column, operation }
    }
}

impl From<Site> for SiteRow {
    fn from(site: Site) -> SiteRow {
        (site.offset, site.file, site.line, site.column, site.operation)
    }
}

impl Manifest {
    pub fn encode(&self) -> Vec<u8> {
        let mut section = FORMAT_VERSION.to_le_bytes().to_vec();
        serde_json::to_writer(&mut section, self).expect("a manifest has only string keys");
        section
    }

    /// Refuses a format that this version cannot run, without reading the rest.
    pub fn check_version(section: &[u8]) -> Result<&[u8], Problem> {
        let (version, json) = section.split_first_chunk().ok_or_else(|| damaged("it is cut short"))?;
        match u32::from_le_bytes(*version) {
            1..=FORMAT_VERSION => Ok(json),
            other => Err(Problem::new(
                Code::BadArtifact,
                format!(
                    "this artifact has format {other}, and this Sabline runs formats 1 to {FORMAT_VERSION}"
                ),
            )
            .fix("upgrade Sabline, or build the artifact again from its source")),
        }
    }

    pub fn decode(section: &[u8]) -> Result<Manifest, Problem> {
        serde_json::from_slice(Manifest::check_version(section)?).map_err(damaged)
    }

    /// The source location of the code at an offset, unless that is library code.
    pub fn location_at(&self, offset: usize) -> Option<Location> {
        let site = self.site_at(offset).filter(|site| site.line != 0)?;
        let file = self.files.get(site.file as usize)?.clone();
        Some(Location::point(file, site.line, site.column))
    }

    /// The builtin or operator that the code at an offset performs.
    pub fn operation_at(&self, offset: usize) -> Option<&str> {
        Some(self.operations.get(self.site_at(offset)?.operation? as usize)?)
    }

    fn site_at(&self, offset: usize) -> Option<&Site> {
        self.sites[..self.sites.partition_point(|site| site.offset as usize <= offset)].last()
    }
}

fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::BadArtifact, format!("the artifact's manifest is damaged: {cause}"))
        .fix("build it again with `sabline build`")
}
