//! Text operations that need Unicode's tables or a guarantee of linear time.

use std::fmt::Write;

use sabline_abi::host::HostResult;

pub fn upper(text: &str) -> HostResult<String> {
    Ok(text.to_uppercase())
}

pub fn lower(text: &str) -> HostResult<String> {
    Ok(text.to_lowercase())
}

pub fn search(text: &[u8], part: &[u8], start: u32) -> HostResult<i64> {
    let found = text.get(start as usize..).and_then(|rest| memchr::memmem::find(rest, part));
    Ok(found.map_or(-1, |offset| offset as i64 + i64::from(start)))
}

pub fn one_line(text: &str) -> HostResult<String> {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        let _ = match c {
            '\n' => line.write_str("\\n"),
            '\r' => line.write_str("\\r"),
            '\u{2028}' | '\u{2029}' => write!(line, "\\u{:04x}", c as u32),
            _ if c.is_control() && c != '\t' => write!(line, "\\x{:02x}", c as u32),
            _ => line.write_char(c),
        };
    }
    Ok(line)
}
