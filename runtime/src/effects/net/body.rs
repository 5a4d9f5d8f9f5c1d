//! Decompresses and decodes a response body. Bytes that are not valid text are a failure.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

/// The codings that a `Content-Encoding` lists. Some servers put a charset there, or a word for no coding.
pub fn codings(header: &str) -> Vec<String> {
    let listed = header.split(',').map(|coding| coding.trim().to_ascii_lowercase());
    let is_none = |coding: &str| {
        ["", "identity", "none", "binary"].contains(&coding)
            || Encoding::for_label(coding.as_bytes()).is_some()
    };
    listed.filter(|coding| !is_none(coding)).collect()
}

/// Gives at most `most` bytes, and so the caller can tell a body that is too large.
pub fn unpack(coding: &str, packed: &[u8], most: u64) -> io::Result<Vec<u8>> {
    let has_zlib_header = matches!(*packed, [first, second, ..] if first & 15 == 8 && u16::from_be_bytes([first, second]) % 31 == 0);
    let decoder: Box<dyn Read> = match coding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(packed)),
        "deflate" if has_zlib_header => Box::new(ZlibDecoder::new(packed)),
        // RFC 9110 notes that some servers leave the header out.
        "deflate" => Box::new(DeflateDecoder::new(packed)),
        _ => return Err(io::Error::other("only gzip and deflate are unpacked")),
    };
    let mut bytes = Vec::new();
    decoder.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// By its byte-order mark or its charset, and otherwise as UTF-8.
pub fn text(bytes: Vec<u8>, content_type: &str) -> Result<String, NotText> {
    const TEXTUAL: [&str; 8] = ["text/", "json", "xml", "script", "csv", "yaml", "urlencoded", "sql"];
    let content_type = content_type.to_ascii_lowercase();
    let mut parts = content_type.split([';', ',']).map(str::trim);
    let kind = parts.next().unwrap_or_default();
    let label = parts.find_map(|part| Some(part.strip_prefix("charset=")?.trim_matches(['"', '\''])));
    // Some servers add a charset to every type, and any bytes at all would pass for Latin-1.
    let is_textual =
        kind.is_empty() || TEXTUAL.iter().any(|sign| kind.contains(sign)) && !kind.contains("openxml");
    let declared = label
        .filter(|label| !label.contains("ascii"))
        .and_then(|label| Encoding::for_label(label.as_bytes()));
    // JSON is UTF-8 by its own standard, whatever a server's default label says.
    let declared = declared.filter(|declared| {
        !(kind.contains("json") && declared.is_single_byte() && str::from_utf8(&bytes).is_ok())
    });
    let (encoding, mark) = Encoding::for_bom(&bytes)
        .or(declared.map(|declared| (declared, 0)))
        .filter(|_| is_textual)
        .unwrap_or((UTF_8, 0));
    let declaration = if content_type.is_empty() {
        "no `Content-Type`".to_owned()
    } else {
        format!("`Content-Type: {content_type}`")
    };
    let not_text = |encoding: &'static Encoding, bytes| {
        let what = format!(
            "a body that is not {} text, with {declaration}; it is binary, or in a charset that it does not name",
            encoding.name()
        );
        NotText { what, bytes }
    };
    if encoding == UTF_8 {
        return String::from_utf8(bytes).map_err(|error| not_text(UTF_8, error.into_bytes()));
    }
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
    text.filter(|text| !text.contains('\0')).map(Cow::into_owned).ok_or_else(|| not_text(encoding, bytes))
}

pub struct NotText {
    pub what: String,
    bytes: Vec<u8>,
}

impl NotText {
    /// With each byte that is not UTF-8 spelled out, as `\xe9`.
    pub fn escaped(&self) -> String {
        self.bytes
            .utf8_chunks()
            .map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()))
            .collect()
    }
}

/// A header is UTF-8 today and was Latin-1 once, in which every byte is a character.
pub fn header_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| error.as_bytes().iter().map(|&byte| char::from(byte)).collect())
}
