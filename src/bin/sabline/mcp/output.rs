//! Masks stored secrets in a script's output, and then truncates it for the model.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sabline_secrets::{Redacting, Redactor};

/// Of each stream. More would only crowd a model's context.
pub const MOST_OUTPUT_BYTES: usize = 32 << 10;

/// Keeps the start of a stream, and counts the rest.
#[derive(Clone)]
pub struct CappedOutput(Arc<Mutex<Buffer>>);

struct Buffer {
    masking: Option<Redacting<'static>>,
    bytes: Vec<u8>,
    /// What came after `bytes` was full.
    dropped: usize,
}

impl CappedOutput {
    pub fn new(masks: &'static Redactor) -> CappedOutput {
        CappedOutput(Arc::new(Mutex::new(Buffer {
            masking: Some(masks.stream()),
            bytes: Vec::new(),
            dropped: 0,
        })))
    }

    fn lock(&self) -> MutexGuard<'_, Buffer> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The text, and whether it was cut.
    pub fn take(self) -> (String, bool) {
        let Buffer { masking, bytes, dropped } = &mut *self.lock();
        masking.take().map(|masking| masking.finish_whole(bytes));
        let (kept, total) = (bytes.len().min(MOST_OUTPUT_BYTES), bytes.len() + *dropped);
        let text = String::from_utf8_lossy(&bytes[..kept]);
        if total == kept {
            return (text.into_owned(), false);
        }
        let whole_characters = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
        (format!("{whole_characters}\n[truncated: the first {kept} of {total} bytes]"), true)
    }
}

impl Write for CappedOutput {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let Buffer { masking, bytes, dropped } = &mut *self.lock();
        for chunk in more.chunks(MOST_OUTPUT_BYTES) {
            match masking.as_mut().filter(|_| bytes.len() < MOST_OUTPUT_BYTES) {
                Some(masking) => masking.feed(chunk, bytes),
                None => *dropped += chunk.len(),
            }
        }
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A message of ours, masked and kept short. Where it quotes something that was cut, the last word goes too: it
/// could be the start of a secret, and masking it only if it were would tell the script so.
pub fn message(masks: &Redactor, text: &str) -> String {
    const LONGEST: usize = 2_000;
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_-+=.".contains(c);
    let whole_words = |part: &str| {
        part.strip_suffix("…`")
            .map_or(part.to_owned(), |cut| format!("{}…`", cut.trim_end_matches(is_in_word)))
    };
    let text: String = masks.text(text).split_inclusive("…`").map(whole_words).collect();
    if text.len() > LONGEST {
        format!("{} [truncated]", &text[..text.floor_char_boundary(LONGEST)])
    } else {
        text
    }
}
