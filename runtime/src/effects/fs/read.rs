//! Reading files.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use encoding_rs::Encoding;
use sha2::{Digest, Sha256};

use super::failure;
use super::judge::{Intent, permit};
use super::place::{Place, regular};
use super::text::{Style, decoded_with_style, unmarked, utf8};
use crate::canonical::Returned;
use crate::effects::{admit, secrets};
use crate::host::Host;
use crate::stop::Answer;

pub fn text(host: &mut Host, path: &str) -> Answer<Returned> {
    const LARGE: usize = 1 << 20;
    let [place] = permit(host, [(path, Intent::Read)])?;
    let (file, size) = open(host, &place, path)?;
    // Reading a large file twice costs less than holding it twice.
    if size > LARGE && needs_no_decoding(&file, size) {
        remember(host, &place, Style::PLAIN);
        return Ok(Returned::File(file, size));
    }
    let (text, style) =
        decoded_with_style(bytes(host, (file, size), path)?).map_err(failure("read", path))?;
    remember(host, &place, style);
    Ok(text.into())
}

/// The last read of a file decides how it is written back.
pub(super) fn remember(host: &mut Host, place: &Place, style: Style) {
    let files = &mut host.files;
    if style == Style::PLAIN {
        files.styles.remove(&place.resolved.path);
    } else if files.can_write() {
        files.styles.insert(place.resolved.path.clone(), style);
    }
}

/// The text of a file that is about to be replaced, with its line ends as they are.
pub(super) fn as_saved(host: &Host, place: &Place) -> Option<String> {
    Some(unmarked(bytes(host, open(host, place, "").ok()?, "").ok()?).ok()?.0)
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

pub fn exact(host: &mut Host, path: &str) -> Answer<String> {
    let [place] = permit(host, [(path, Intent::Read)])?;
    remember(host, &place, Style::PLAIN);
    utf8(bytes(host, open(host, &place, path)?, path)?).map_err(failure("read", path))
}

pub fn secret(host: &mut Host, path: &str) -> Answer<u32> {
    let [place] = permit(host, [(path, Intent::ReadSecret)])?;
    // The usual reason would say where in the secret the trouble is.
    let (text, style) = decoded_with_style(bytes(host, open(host, &place, path)?, path)?)
        .map_err(|_| io::Error::other("it is not UTF-8"))
        .map_err(failure("read", path))?;
    remember(host, &place, style);
    secrets::hold_file(host, place.resolved.path, text)
}

pub fn sha256(host: &mut Host, path: &str) -> Answer<String> {
    let [place] = permit(host, [(path, Intent::Read)])?;
    let (mut file, _) = place.open_to_read().map_err(failure("read", path))?;
    let (mut digest, mut buffer) = (Sha256::new(), vec![0; 64 << 10]);
    loop {
        host.progress.continue_in_time()?;
        match file.read(&mut buffer).map_err(failure("read", path))? {
            0 => return Ok(hex::encode(digest.finalize())),
            length => digest.update(&buffer[..length]),
        }
    }
}

pub fn size(host: &mut Host, path: &str) -> Answer<i64> {
    let [place] = permit(host, [(path, Intent::Read)])?;
    Ok(place.metadata().and_then(regular).map_err(failure("measure", path))?.len().cast_signed())
}

fn open(host: &Host, place: &Place, path: &str) -> Answer<(File, usize)> {
    let (file, metadata) = place.open_to_read().map_err(failure("read", path))?;
    admit(host, path, metadata.len())?;
    Ok((file.into_std(), metadata.len() as usize))
}

fn bytes(host: &Host, (file, size): (File, usize), path: &str) -> Answer<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size + 1);
    // It may be growing.
    file.take(host.max_read.min(host.allowance.room()) as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(failure("read", path))?;
    admit(host, path, bytes.len() as u64)?;
    Ok(bytes)
}
