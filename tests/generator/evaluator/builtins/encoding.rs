//! Builtins for bytes, hashes, encodings and times.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD, STANDARD};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::Offset;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use super::super::interpreter::Evaluated;
use super::super::operators::{BUILTIN_FAILED, NO_ANSWER};
use super::super::value::Value::{self, *};

const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

pub fn call(name: &str, args: &[Value]) -> Evaluated<Option<Value>> {
    Ok(Some(match (name, args) {
        ("sha256", [Text(text)]) => Text(hex::encode(Sha256::digest(text))),
        ("hex_encode", [Text(text)]) => Text(hex::encode(text)),
        ("hex_decode", [Text(text)]) => utf8(hex::decode(text).ok())?,
        ("base64_encode", [Text(text)]) => Text(STANDARD.encode(text)),
        ("base64_decode", [Text(text)]) => utf8(LENIENT_BASE64.decode(text).ok())?,
        ("url_encode", [Text(text)]) => Text(utf8_percent_encode(text, ESCAPED_IN_URLS).to_string()),
        ("parse_time", [Text(text)]) => Int(parse_time(text).ok_or(BUILTIN_FAILED)?.as_second()),
        ("format_time", [Int(seconds)]) => Text(Timestamp::from_second(*seconds).unwrap().to_string()),
        ("to_bytes", [Text(text)]) => Bytes(text.clone().into_bytes()),
        ("to_bytes", [List(values)]) => Bytes(
            values.iter().map(|value| value.int().try_into().or(Err(NO_ANSWER))).collect::<Evaluated<_>>()?,
        ),
        ("decode", [Bytes(bytes)]) => utf8(Some(bytes.clone()))?,
        ("to_list", [bytes @ Bytes(_)]) => List(bytes.items()),
        ("length", [Bytes(bytes)]) => Value::count(bytes.len()),
        _ => return Ok(None),
    }))
}

fn utf8(bytes: Option<Vec<u8>>) -> Evaluated {
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(Text).ok_or(BUILTIN_FAILED)
}

fn parse_time(text: &str) -> Option<Timestamp> {
    let with_offset = |pattern| Timestamp::strptime(pattern, text).ok();
    text.parse()
        .ok()
        .or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
        .or_else(|| Some(rfc2822::parse(text).ok()?.timestamp()))
        .or_else(|| with_offset("%Y-%m-%d %H:%M:%S %z"))
        .or_else(|| with_offset("%d/%b/%Y:%H:%M:%S %z"))
}
