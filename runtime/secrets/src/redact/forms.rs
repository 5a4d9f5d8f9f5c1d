//! The spellings in which a secret turns up in output.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::colours;

/// A shorter encoding would match by chance.
const SHORTEST_ENCODED: usize = 6;
/// Encoders wrap their lines, so a long encoding is matched by overlapping pieces of this length.
const PIECE: usize = 16;
const PIECE_STEP: usize = 4;
/// In bytes of the secret.
const SPACED_PIECE: usize = 8;

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What JavaScript's `encodeURIComponent` escapes, and what Python's `quote` does.
const COMPONENT: &AsciiSet = &UNRESERVED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')');
const PATH: &AsciiSet = &UNRESERVED.remove(b'/');

pub fn whole(secret: &str) -> Vec<Vec<u8>> {
    spellings(secret).chain(encodings(secret)).chain(spaced_hex(secret.as_bytes())).collect()
}

pub fn with_pieces(secret: &str) -> Vec<Vec<u8>> {
    let mut forms: Vec<_> = spellings(secret).collect();
    for encoding in encodings(secret) {
        let (first, last) =
            (&encoding[..encoding.len().min(PIECE)], &encoding[encoding.len().saturating_sub(PIECE)..]);
        forms.extend(encoding.windows(PIECE).step_by(PIECE_STEP).chain([last]).map(<[u8]>::to_vec));
        // No whole piece fits between a line break and an end that is near it. A break in the first
        // few characters is left out, since every line that ended so would be held back.
        for end in [first, last] {
            forms.extend((PIECE_STEP..end.len()).map(|at| [&end[..at], b"\n", &end[at..]].concat()));
        }
        forms.extend(
            last.get(PIECE_STEP - 1..).filter(|rest| rest.len() >= SHORTEST_ENCODED).map(<[u8]>::to_vec),
        );
    }
    // Node cuts a long Buffer short, and `od` wraps its lines.
    let (bytes, width) = (secret.as_bytes(), secret.len().clamp(1, SPACED_PIECE));
    let pieces = bytes.windows(width).step_by(2).chain(bytes.windows(width).last());
    forms.extend(pieces.filter_map(spaced_hex));
    forms
}

/// As Node prints a Buffer.
fn spaced_hex(bytes: &[u8]) -> Option<Vec<u8>> {
    let pairs: Vec<_> = bytes.iter().map(|&byte| hex::encode([byte])).collect();
    (bytes.len() >= 4).then(|| pairs.join(" ").into_bytes())
}

fn spellings(secret: &str) -> impl Iterator<Item = Vec<u8>> {
    let mut spellings = vec![secret.to_owned()];
    if !secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)) {
        spellings
            .extend([secret.replace('\n', "\r\n"), secret.split_whitespace().collect::<Vec<_>>().join(" ")]);
        spellings.extend(escaped(secret));
    }
    let uncoloured = colours::has_code(secret.as_bytes()).then(|| colours::without_codes(secret));
    spellings.into_iter().map(String::into_bytes).chain(uncoloured)
}

fn encodings(secret: &str) -> impl Iterator<Item = Vec<u8>> {
    let mut encodings = vec![hex::encode(secret), hex::encode_upper(secret)];
    for before in 0..3 {
        // The characters at either edge depend on the bytes around the secret too.
        let bytes = [&[0; 2][..before], secret.as_bytes()].concat();
        let own = (before * 4).div_ceil(3)..bytes.len() * 4 / 3;
        encodings.extend(
            [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD]
                .map(|engine| engine.encode(&bytes).get(own.clone()).unwrap_or_default().to_owned()),
        );
    }
    encodings.dedup();
    encodings.into_iter().filter(|encoding| encoding.len() >= SHORTEST_ENCODED).map(String::into_bytes)
}

/// In URLs, JSON, HTML and the quotes of shells and of Python.
fn escaped(secret: &str) -> Vec<String> {
    let mut urls: Vec<_> =
        [UNRESERVED, COMPONENT, PATH].map(|set| utf8_percent_encode(secret, set).to_string()).into();
    urls.extend([
        urls[0].replace("%20", "+"),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
    ]);
    let lower_escapes = |url: &String| {
        url.split('%')
            .enumerate()
            .map(|(nth, part)| {
                if nth == 0 {
                    part.to_owned()
                } else {
                    format!("%{}{}", part[..2].to_lowercase(), &part[2..])
                }
            })
            .collect()
    };
    urls.push(lower_escapes(&urls[0]));

    let quoted = serde_json::Value::from(secret).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let escaping = |is_escaped: fn(char) -> bool| {
        let spell = |c: char| {
            if is_escaped(c) {
                c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
            } else {
                c.to_string()
            }
        };
        json.chars().map(spell).collect::<String>()
    };
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let backslashed = |signs: &str| -> String {
        secret.chars().flat_map(|c| signs.contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let others = [
        json.to_owned(),
        json.replace('/', "\\/"),
        escaping(|c| !c.is_ascii()),
        escaping(|c| "<>&".contains(c)),
        html,
        secret.replace('\'', r"'\''"),
        secret.replace('\'', r#"'"'"'"#),
        backslashed("\\\"$`"),
        backslashed("\\'").replace('\n', r"\n"),
        backslashed("\\").replace('\n', r"\n"),
        backslashed(" !\"$&'()*,;<>?[\\]^`{|}"),
    ];
    urls.into_iter().chain(others).collect()
}
