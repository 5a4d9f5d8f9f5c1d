//! Reads files.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use encoding_rs::Encoding;
use sha2::{Digest, Sha256};

use super::{Files, failure};
use crate::judge::{AllowedPath, Intent, regular};
use crate::ledger::Call;
use crate::text::{Style, decoded_with_style, unmarked, utf8};
use sabline_abi::host::HostResult;
use sabline_abi::types::Secret;

/// A file's text, on its way to the script.
pub enum FileText {
    Decoded(String),
    /// Exactly the first so many bytes of a file, to be read straight into the module's memory.
    OnDisk(File, usize),
}

impl Files {
    pub fn read(&mut self, call: &Call, path: &str) -> HostResult<FileText> {
        const LARGE: usize = 1 << 20;
        let [place] = self.permit(call, [(path, Intent::Read)])?;
        let (file, size) = self.open(&place, path)?;
        // Reading a large file twice costs less than holding it twice.
        if size > LARGE && needs_no_decoding(&file, size) {
            self.remember(&place, Style::PLAIN);
            return Ok(FileText::OnDisk(file, size));
        }
        let (text, style) =
            decoded_with_style(self.bytes((file, size), path)?).map_err(failure("read", path))?;
        self.remember(&place, style);
        Ok(FileText::Decoded(text))
    }

    /// The last read of a file decides how it is written back.
    pub(super) fn remember(&mut self, place: &AllowedPath, style: Style) {
        if style == Style::PLAIN {
            self.styles.remove(&place.resolved.path);
        } else if self.judge.can_write() {
            self.styles.insert(place.resolved.path.clone(), style);
        }
    }

    /// The text of a file that is about to be replaced, with its line ends as they are.
    pub(super) fn as_saved(&self, place: &AllowedPath) -> Option<String> {
        Some(unmarked(self.bytes(self.open(place, "").ok()?, "").ok()?).ok()?.0)
    }

    pub fn read_exact(&mut self, call: &Call, path: &str) -> HostResult<String> {
        let [place] = self.permit(call, [(path, Intent::Read)])?;
        self.remember(&place, Style::PLAIN);
        utf8(self.bytes(self.open(&place, path)?, path)?).map_err(failure("read", path))
    }

    pub fn read_secret(&mut self, call: &Call, path: &str) -> HostResult<Secret> {
        let [place] = self.permit(call, [(path, Intent::ReadSecret)])?;
        // The usual reason would say where in the secret the invalid bytes are.
        let (text, style) = decoded_with_style(self.bytes(self.open(&place, path)?, path)?)
            .map_err(|_| io::Error::other("it is not UTF-8"))
            .map_err(failure("read", path))?;
        self.remember(&place, style);
        Ok(self.vault.hold_file(place.resolved.path, text)?)
    }

    pub fn sha256(&mut self, call: &Call, path: &str) -> HostResult<String> {
        let [place] = self.permit(call, [(path, Intent::Read)])?;
        let (mut file, _) = place.open_to_read().map_err(failure("read", path))?;
        let (mut digest, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
        loop {
            self.limits.deadline.check()?;
            match file.read(&mut buffer).map_err(failure("read", path))? {
                0 => return Ok(hex::encode(digest.finalize())),
                length => digest.update(&buffer[..length]),
            }
        }
    }

    pub fn size(&mut self, call: &Call, path: &str) -> HostResult<i64> {
        let [place] = self.permit(call, [(path, Intent::Read)])?;
        Ok(place.metadata().and_then(regular).map_err(failure("measure", path))?.len().cast_signed())
    }

    fn open(&self, place: &AllowedPath, path: &str) -> HostResult<(File, usize)> {
        let (file, metadata) = place.open_to_read().map_err(failure("read", path))?;
        self.limits.check_read_size(path, metadata.len())?;
        Ok((file.into_std(), metadata.len() as usize))
    }

    fn bytes(&self, (file, size): (File, usize), path: &str) -> HostResult<Vec<u8>> {
        let mut bytes = Vec::with_capacity(size + 1);
        // It may be growing.
        file.take(self.limits.read_cutoff()).read_to_end(&mut bytes).map_err(failure("read", path))?;
        self.limits.check_read_size(path, bytes.len() as u64)?;
        Ok(bytes)
    }
}

/// Whether it is UTF-8 with no byte-order mark and no CR.
fn needs_no_decoding(file: &File, size: usize) -> bool {
    let (mut buffer, mut checked) = (vec![0; 64 << 10], 0);
    while checked < size {
        let chunk = &mut buffer[..(size - checked).min(64 << 10)];
        if file.read_exact_at(chunk, checked as u64).is_err()
            || memchr::memchr(b'\r', chunk).is_some()
            || checked == 0 && Encoding::for_bom(chunk).is_some()
        {
            return false;
        }
        // The next chunk starts at a character that this one cut, or that is not valid.
        match simdutf8::compat::from_utf8(chunk).map_or_else(|error| error.valid_up_to(), str::len) {
            0 => return false,
            valid => checked += valid,
        }
    }
    true
}
