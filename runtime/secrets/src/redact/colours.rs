//! Taking colour codes out of a stream, so that a secret which `grep --color` has split is still found.

const ESCAPE: u8 = 0x1b;
const LONGEST_CODE: usize = 48;

/// A code, and how many bytes of text come before it.
pub type Code = (usize, Vec<u8>);

/// Adds the input's text and codes to those, and gives back its end if that may be the start of a code.
pub fn separate<'a>(mut input: &'a [u8], text: &mut Vec<u8>, codes: &mut impl Extend<Code>) -> &'a [u8] {
    while let Some(at) = memchr::memchr(ESCAPE, input) {
        text.extend_from_slice(&input[..at]);
        let rest = &input[at..];
        let is_inside = |(at, byte): &(usize, &u8)| match at {
            0 => true,
            1 => **byte == b'[',
            _ => *at < LONGEST_CODE && matches!(byte, b'0'..=b'9' | b';' | b':'),
        };
        let end = rest.iter().enumerate().take_while(is_inside).count();
        input = match rest.get(end) {
            None => return rest,
            Some(b'm' | b'K') if end > 1 => {
                codes.extend([(text.len(), rest[..=end].to_vec())]);
                &rest[end + 1..]
            }
            Some(_) => {
                text.push(ESCAPE);
                &rest[1..]
            }
        };
    }
    text.extend_from_slice(input);
    &[]
}

pub fn has_code(bytes: &[u8]) -> bool {
    memchr::memchr(ESCAPE, bytes).is_some()
}

pub fn without_codes(text: &str) -> Vec<u8> {
    let mut plain = Vec::new();
    separate(text.as_bytes(), &mut plain, &mut Vec::new());
    plain
}
