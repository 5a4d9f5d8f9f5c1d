//! Filters terminal escape sequences in a script's output. Colours and cursor movement pass. Any other, such as one
//! that sets the clipboard, is shown as text.

use std::io::{self, IsTerminal, Write};

const ESCAPE: u8 = 0x1B;
/// The first byte of the controls from U+0080 to U+009F.
const C1_LEAD: u8 = 0xC2;
const LONGEST_SEQUENCE: usize = 128;

/// A file or a pipe gets every byte as it is.
pub fn guarded(stream: impl Write + IsTerminal + Send + 'static) -> Box<dyn Write + Send> {
    if stream.is_terminal() {
        Box::new(EscapeFilter { stream, unfinished: Vec::new() })
    } else {
        Box::new(stream)
    }
}

struct EscapeFilter<W: Write> {
    stream: W,
    /// The start of a sequence or of a character, which the next write will complete.
    unfinished: Vec<u8>,
}

impl<W: Write> Write for EscapeFilter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unfinished.extend_from_slice(bytes);
        let mut shown = Vec::with_capacity(self.unfinished.len());
        let mut rest = &self.unfinished[..];
        while let Some(length) = show_first(rest, &mut shown) {
            rest = &rest[length..];
        }
        self.unfinished = rest.to_vec();
        self.stream.write_all(&shown).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// Shows what the bytes start with and gives its length, unless that depends on bytes that are yet to come.
fn show_first(bytes: &[u8], shown: &mut Vec<u8>) -> Option<usize> {
    let (length, is_harmless) = match *bytes {
        [] | [ESCAPE | C1_LEAD] | [ESCAPE, b'('] => return None,
        [ESCAPE, b'[', ref rest @ ..] => {
            match rest.iter().position(|byte| !b"0123456789;:?".contains(byte)) {
                None if rest.len() < LONGEST_SEQUENCE => return None,
                Some(end) if is_colour_or_movement(&rest[..end], rest[end]) => (end + 3, true),
                _ => (1, false),
            }
        }
        // The usual character set, which `tput sgr0` selects.
        [ESCAPE, b'(', b'B', ..] => (3, true),
        // Saving and restoring the cursor, and moving it by a line.
        [ESCAPE, b'7' | b'8' | b'D' | b'E' | b'M', ..] => (2, true),
        [C1_LEAD, 0x80..=0x9F, ..] => (2, false),
        [byte, ..] => (1, !byte.is_ascii_control() || b"\n\r\t\x08".contains(&byte)),
    };
    match is_harmless {
        true => shown.extend_from_slice(&bytes[..length]),
        false => shown.extend(char::from(bytes[length - 1]).escape_default().map(|c| c as u8)),
    }
    Some(length)
}

fn is_colour_or_movement(parameters: &[u8], command: u8) -> bool {
    match command {
        // Showing and hiding the cursor.
        b'h' | b'l' => parameters == b"?25",
        _ => !parameters.contains(&b'?') && b"mABCDEFGHJKSTdfsu".contains(&command),
    }
}
