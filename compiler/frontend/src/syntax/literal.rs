//! Reads the values of number and text literals.

use std::ops::Range;

/// The magnitude is read first, so that the most negative Int can be written.
pub fn int(digits: &str, is_negative: bool) -> Option<i64> {
    let magnitude: u64 = digits.replace('_', "").parse().ok()?;
    if is_negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

/// Any 64 bits, for the prelude's masks and multipliers.
pub fn hex(spelling: &str) -> Option<i64> {
    u64::from_str_radix(&spelling[2..].replace('_', ""), 16).ok().map(u64::cast_signed)
}

pub fn float(spelling: &str) -> Option<f64> {
    spelling.replace('_', "").parse().ok().filter(|value: &f64| value.is_finite())
}

/// Reads what stands between double quotes. The error is where each unknown escape is.
pub fn text(quoted: &str) -> Result<String, Vec<Range<usize>>> {
    let mut text = String::with_capacity(quoted.len());
    let mut unknown = Vec::new();
    let mut rest = quoted;
    while let Some((plain, escape)) = rest.split_once('\\') {
        text.push_str(plain);
        if let Some((character, width)) = escaped(escape) {
            text.push(character);
            rest = &escape[width..];
        } else {
            let start = quoted.len() - escape.len() - 1;
            unknown.push(start..start + 1 + escape.chars().next().map_or(0, char::len_utf8));
            rest = escape;
        }
    }
    if unknown.is_empty() { Ok(text + rest) } else { Err(unknown) }
}

fn escaped(escape: &str) -> Option<(char, usize)> {
    let character = match escape.chars().next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        '0' => '\0',
        '"' => '"',
        '\\' => '\\',
        'u' => {
            let inside = escape.strip_prefix("u{")?;
            let (digits, after) = inside.split_at(inside.find(|c: char| !c.is_ascii_hexdigit())?);
            let code = u32::from_str_radix(digits, 16).ok().filter(|_| after.starts_with('}'))?;
            return Some((char::from_u32(code)?, digits.len() + 3));
        }
        _ => return None,
    };
    Some((character, 1))
}
