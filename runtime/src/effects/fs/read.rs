//! Reading files.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use sha2::{Digest, Sha256};

use super::failure;
use super::judge::{Intent, permit};
use super::place::{Place, regular};
use crate::effects::{admit, secrets};
use crate::host::Host;
use crate::stop::Answer;

pub fn text(host: &mut Host, path: &str) -> Answer<String> {
    let [place] = permit(host, [(path, Intent::Read)])?;
    decoded(bytes(host, &place, path)?).map_err(failure("read", path))
}

pub fn exact(host: &mut Host, path: &str) -> Answer<String> {
    let [place] = permit(host, [(path, Intent::Read)])?;
    utf8(bytes(host, &place, path)?).map_err(failure("read", path))
}

pub fn secret(host: &mut Host, path: &str) -> Answer<u32> {
    let [place] = permit(host, [(path, Intent::ReadSecret)])?;
    // The usual reason would say where in the secret the trouble is.
    let text = decoded(bytes(host, &place, path)?)
        .map_err(|_| io::Error::other("it is not UTF-8"))
        .map_err(failure("read", path))?;
    secrets::hold_file(host, place.resolved, text)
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

fn bytes(host: &Host, place: &Place, path: &str) -> Answer<Vec<u8>> {
    let (file, metadata) = place.open_to_read().map_err(failure("read", path))?;
    admit(host, path, metadata.len())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    // It may be growing.
    file.take(host.max_read.min(host.allowance.room()) as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(failure("read", path))?;
    admit(host, path, bytes.len() as u64)?;
    Ok(bytes)
}

/// By its byte-order mark, with CRLF and a lone CR as LF.
pub fn decoded(mut bytes: Vec<u8>) -> io::Result<String> {
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    bytes.drain(..mark);
    let text = if encoding == UTF_8 {
        utf8(bytes)?
    } else {
        let decoded = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        decoded
            .ok_or_else(|| io::Error::other(format!("it starts as {} does, but is not", encoding.name())))?
            .into_owned()
    };
    Ok(if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text
    })
}

fn utf8(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        io::Error::other(format!(
            "it is not UTF-8 (byte 0x{:02X} on line {line}); it is binary, or needs saving as UTF-8",
            rest[0]
        ))
    })
}
