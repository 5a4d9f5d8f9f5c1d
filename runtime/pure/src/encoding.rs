//! Digests and encodings, over a text's UTF-8.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sabline_abi::grant_text;
use sha2::{Digest, Sha256};

use sabline_abi::host::{HostResult, abi_violation};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn sha256(text: &str) -> HostResult<String> {
    Ok(hex::encode(Sha256::digest(text)))
}

pub fn hmac_sha256(key: &str, message: &str) -> HostResult<String> {
    let signer = hex::decode(key).ok().and_then(|key| Hmac::<Sha256>::new_from_slice(&key).ok());
    let signer = signer.ok_or_else(|| abi_violation("passed a key that is not hexadecimal"))?;
    Ok(hex::encode(signer.chain_update(message).finalize().into_bytes()))
}

pub fn hex_encode(text: &str) -> HostResult<String> {
    Ok(hex::encode(text))
}

pub fn hex_decode(text: &str) -> HostResult<String> {
    as_text(hex::decode(text).map_err(|error| format!("the text is not hexadecimal: {error}"))?)
}

pub fn base64_encode(text: &str) -> HostResult<String> {
    Ok(BASE64.encode(text))
}

pub fn base64_decode(text: &str) -> HostResult<String> {
    as_text(BASE64.decode(text).map_err(|error| format!("the text is not padded base64: {error}"))?)
}

fn as_text(bytes: Vec<u8>) -> HostResult<String> {
    String::from_utf8(bytes).map_err(|_| "the decoded bytes are not UTF-8".to_owned().into())
}

pub fn url_encode(text: &str) -> HostResult<String> {
    Ok(utf8_percent_encode(text, RESERVED).to_string())
}

pub fn url_join(base: &str, reference: &str) -> HostResult<String> {
    Ok(grant_text::parse_url(base)
        .and_then(|base| base.join(reference))
        .map_err(|error| error.to_string())?
        .into())
}

pub fn utf8(bytes: &[u8]) -> HostResult<String> {
    let not_text =
        |error: std::str::Utf8Error| format!("the bytes are not UTF-8 from position {}", error.valid_up_to());
    Ok(str::from_utf8(bytes).map_err(not_text)?.to_owned())
}

pub fn bytes_to_base64(bytes: &[u8]) -> HostResult<String> {
    Ok(BASE64.encode(bytes))
}

pub fn base64_to_bytes(text: &str) -> HostResult<Vec<u8>> {
    Ok(BASE64.decode(text).map_err(|error| format!("the text is not padded base64: {error}"))?)
}
