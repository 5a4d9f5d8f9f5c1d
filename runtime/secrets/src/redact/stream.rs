//! Masking a stream, of which only what may be the start of a secret is held back.

use std::collections::VecDeque;
use std::ops::Range;

use super::colours::{self, Code};
use super::{Redactor, mask};

/// One stream that is being masked. The result does not depend on how the input is cut up.
pub struct Redacting<'r> {
    redactor: &'r Redactor,
    /// Input that may be the start of a secret.
    held: Vec<u8>,
    /// How much of `held` the last marker already stands for.
    covered: usize,
    /// How much of `held` has been shown all the same.
    shown: usize,
    has_masked: bool,
    skips_colours: bool,
    /// The colour codes inside `held`, and the start of one after it.
    codes: VecDeque<Code>,
    unfinished_code: Vec<u8>,
}

impl<'r> Redacting<'r> {
    pub(super) fn new(redactor: &'r Redactor) -> Redacting<'r> {
        let (held, covered, shown, has_masked, skips_colours, codes, unfinished_code) = Default::default();
        Redacting { redactor, held, covered, shown, has_masked, skips_colours, codes, unfinished_code }
    }

    /// Finds a secret with colour codes inside it too. Not for text that a script can influence, which could
    /// make a secret's first letter the end of a code.
    pub(crate) fn skipping_colours(self) -> Self {
        Redacting { skips_colours: true, ..self }
    }

    /// Adds to `masked` all that can be shown so far.
    pub fn feed(&mut self, chunk: &[u8], masked: &mut Vec<u8>) {
        const MOST_CODES_HELD: usize = 1 << 16;
        let has_codes = self.skips_colours && (!self.unfinished_code.is_empty() || colours::has_code(chunk));
        if self.held.is_empty() && !has_codes {
            return self.scan(chunk, false, masked);
        }
        let mut joined = std::mem::take(&mut self.held);
        if has_codes {
            let input = [&self.unfinished_code, chunk].concat();
            self.unfinished_code = colours::separate(&input, &mut joined, &mut self.codes).to_vec();
        } else {
            joined.extend_from_slice(chunk);
        }
        self.scan(&joined, false, masked);
        if self.codes.len() > MOST_CODES_HELD {
            masked.extend(self.codes.drain(..).flat_map(|(_, code)| code));
        }
    }

    /// For the echo of a key, which is shown at once unless something before it is being held back.
    pub(crate) fn feed_echo(&mut self, chunk: &[u8], masked: &mut Vec<u8>) {
        if self.shown == self.held.len()
            && self.covered == 0
            && self.unfinished_code.is_empty()
            && !colours::has_code(chunk)
        {
            masked.extend_from_slice(chunk);
            self.shown += chunk.len();
        }
        self.feed(chunk, masked);
    }

    /// For a terminal that has gone quiet, where a prompt or a typed letter must appear. It shows what is held
    /// if that is only a few more bytes, and gives little away. The rest of a secret would still be masked.
    pub(crate) fn show_start(&mut self, may_be_echo: bool, masked: &mut Vec<u8>) {
        const MOST_AT_ONCE: usize = 4;
        const MOST: usize = 7;
        let Some((pattern, _)) = self.redactor.unfinished(&self.held).filter(|_| self.covered == 0) else {
            return;
        };
        let scheme = memchr::memmem::find(pattern, b"://").filter(|&at| at < 16).map_or(0, |at| at + 3);
        let (length, hidden) = (self.held.len(), self.held.len() - self.shown);
        let is_little = hidden <= MOST_AT_ONCE && length <= scheme + MOST.min((pattern.len() - scheme) / 2);
        let has_secret = self.redactor.find(&self.held).next().is_some();
        if may_be_echo && hidden <= LONGEST_ECHO || (is_little || length <= scheme) && !has_secret {
            copy(&self.held, self.shown..length, &mut self.codes, masked);
            self.shown = length;
        }
    }

    /// Holds nothing back any longer, though the stream may go on. One that stops well inside a secret was cut
    /// short, so that part is masked too. It tells whether anything in the stream was masked.
    pub(crate) fn flush(&mut self, masked: &mut Vec<u8>) -> bool {
        const SHORTEST_CUT: usize = 8;
        let held = self.held.clone();
        match self
            .redactor
            .unfinished(&held)
            .filter(|_| held.len() >= SHORTEST_CUT && held.len() > self.shown)
        {
            Some(&(_, secret)) => {
                if self.covered == 0 {
                    self.mark(secret, masked);
                }
                self.covered = held.len();
                masked.extend(self.codes.drain(..).flat_map(|(_, code)| code));
            }
            None => {
                self.scan(&held, true, masked);
                (self.shown, self.held) = (held.len(), held);
            }
        }
        masked.append(&mut self.unfinished_code);
        self.has_masked
    }

    /// It tells whether anything in the stream was masked.
    pub fn finish(mut self, masked: &mut Vec<u8>) -> bool {
        self.flush(masked)
    }

    /// As [`Redacting::finish`], for a script, which could learn a secret from how its starts are masked.
    pub fn finish_whole(mut self, masked: &mut Vec<u8>) -> bool {
        let held = std::mem::take(&mut self.held);
        self.scan(&held, true, masked);
        self.has_masked
    }

    fn mark(&mut self, secret: usize, masked: &mut Vec<u8>) {
        masked.extend_from_slice(mask(&self.redactor.names[secret]).as_bytes());
        self.has_masked = true;
    }

    pub(super) fn scan(&mut self, bytes: &[u8], is_last: bool, masked: &mut Vec<u8>) {
        let redactor = self.redactor;
        // Everything before `done` has been masked, or shown. Secrets that overlap share a marker.
        let (mut done, shown) = (self.covered, self.shown);
        let mut at = redactor.next_candidate(bytes, 0);
        while at < bytes.len() && (is_last || redactor.unfinished(&bytes[at..]).is_none()) {
            if let Some((pattern, secret)) =
                redactor.longest_at(&bytes[at..]).filter(|(found, _)| at + found.len() > shown)
            {
                if at >= done {
                    copy(bytes, done.max(shown).min(at)..at, &mut self.codes, masked);
                    self.mark(*secret, masked);
                }
                done = done.max(at + pattern.len());
            }
            at = redactor.next_candidate(bytes, at + 1);
        }
        let at = at.min(bytes.len());
        copy(bytes, done.max(shown).min(at)..at, &mut self.codes, masked);
        while let Some((_, code)) = self.codes.pop_front_if(|(offset, _)| *offset <= shown) {
            masked.extend(code);
        }
        self.codes.iter_mut().for_each(|(offset, _)| *offset -= at);
        self.held = bytes[at..].to_vec();
        (self.covered, self.shown) = (done.saturating_sub(at), shown.saturating_sub(at));
    }
}

/// How many bytes a quick typist gets in between two of our reads.
pub const LONGEST_ECHO: usize = 2;

/// With each code back in its place. Those from inside a secret come first, after its marker.
fn copy(
    text: &[u8],
    Range { mut start, end }: Range<usize>,
    codes: &mut VecDeque<Code>,
    masked: &mut Vec<u8>,
) {
    while let Some((offset, code)) = codes.pop_front_if(|(offset, _)| *offset <= end) {
        masked.extend_from_slice(&text[start..offset.max(start)]);
        masked.extend(code);
        start = offset.max(start);
    }
    masked.extend_from_slice(&text[start..end]);
}
