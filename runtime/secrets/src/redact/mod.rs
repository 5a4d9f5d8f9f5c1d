//! Masks secrets in a stream of bytes, in one pass and in bounded memory.
//!
//! At each position a small table says whether any pattern starts with the next few bytes, and only
//! then are the sorted patterns searched. The same search tells whether the end of a chunk could be
//! the start of a secret, so nothing else is ever held back. An automaton would answer both too,
//! but building one for thousands of patterns takes longer than most commands run.

mod colours;
mod forms;
mod parts;
mod pieces;
mod stream;

pub(crate) use self::pieces::Pieces;
pub(crate) use self::stream::LONGEST_ECHO;
pub use self::stream::Redacting;
use crate::classify::is_secret;
use crate::classify::words::entropy;

/// Bits in the table of how patterns start.
const TABLE_BITS: u32 = 20;
/// A longer one would crowd the table.
const LONGEST_STRIDE: usize = 4;

/// Built at its first use, so that a command which prints nothing does not wait for it.
pub type LazyRedactor = std::sync::LazyLock<Redactor, Box<dyn FnOnce() -> Redactor + Send>>;

/// What stands in for a secret.
pub fn mask(name: &str) -> String {
    format!("[redacted:{name}]")
}

/// The patterns of some secrets.
pub struct Redactor {
    /// Sorted, each with its secret's place among the names.
    patterns: Vec<(Vec<u8>, usize)>,
    names: Vec<String>,
    starts: Box<[u64; 1 << (TABLE_BITS - 6)]>,
    /// Keeps as many bytes of a word as the shortest pattern has.
    start_mask: u64,
    /// The table knows this many words from the start of each pattern, so one look clears as many offsets.
    stride: usize,
}

impl Redactor {
    /// For a command's output: each value, the secrets inside it, and pieces of their encodings.
    pub fn of_variables<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Redactor {
        Redactor::new(secrets, |value| {
            parts::secrets_in(value).iter().flat_map(|part| forms::with_pieces(part)).collect()
        })
    }

    /// For text that a script can both influence and read: whole keys only. If a piece were masked,
    /// a script that had its guesses echoed could learn a key a few bytes at a time.
    pub fn of_keys<'a>(keys: impl IntoIterator<Item = (&'a str, &'a str)>) -> Redactor {
        Redactor::new(keys, forms::whole)
    }

    /// For messages about a script that has seen the values: each of them, and the secrets inside it.
    pub fn of_revealed<'a>(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Redactor {
        let secrets = values.into_iter().filter(|(name, value)| is_secret(name, value));
        Redactor::new(secrets, |value| {
            parts::secrets_in(value).iter().flat_map(|part| forms::whole(part)).collect()
        })
    }

    /// For what a script prints: the values, and secrets inside them, that are too hard to guess, and any value
    /// that holds a secret among other text. A mask on any other would let the script find it by printing guesses.
    pub fn of_unguessable<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Redactor {
        /// An answer has room for a few thousand guesses, so this takes about a million calls.
        const FEWEST_BITS: f32 = 32.0;
        Redactor::new(secrets, |value| {
            let mut parts = parts::cores_of(value);
            let holds_secret = parts.iter().any(|part| part != value.trim());
            parts.retain(|part| entropy(part) >= FEWEST_BITS);
            parts.extend((holds_secret || !parts.is_empty()).then(|| value.to_owned()));
            parts.iter().flat_map(|part| forms::whole(part)).collect()
        })
    }

    fn new<'a>(
        secrets: impl IntoIterator<Item = (&'a str, &'a str)>,
        forms: fn(&str) -> Vec<Vec<u8>>,
    ) -> Redactor {
        let (mut patterns, mut names) = (Vec::new(), Vec::new());
        for (name, value) in secrets {
            patterns.extend(forms(value).into_iter().map(|form| (form, names.len())));
            names.push(name.to_owned());
        }
        patterns.retain(|(pattern, _)| !pattern.is_empty());
        patterns.sort_unstable();
        patterns.dedup_by(|later, earlier| later.0 == earlier.0);

        let shortest = patterns.iter().map(|(pattern, _)| pattern.len()).fold(7 + LONGEST_STRIDE, usize::min);
        let width = shortest.min(8);
        let mut redactor = Redactor {
            patterns: Vec::new(),
            names,
            starts: Box::new([0; _]),
            start_mask: u64::MAX >> (64 - 8 * width),
            stride: shortest - width + 1,
        };
        for window in patterns.iter().flat_map(|(pattern, _)| pattern[..shortest].windows(width)) {
            let mut start = [0; 8];
            start[..width].copy_from_slice(window);
            let (word, bits) = redactor.bits_for(start);
            bits.into_iter().for_each(|bit| redactor.starts[word] |= 1 << bit);
        }
        Redactor { patterns, ..redactor }
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut masked = Vec::with_capacity(bytes.len());
        self.stream().scan(bytes, true, &mut masked);
        masked
    }

    /// For a text in which `…` marks where something long was cut, perhaps inside a secret.
    pub fn message(&self, text: &str) -> String {
        let part = |part: &str| {
            let Some(part) = part.strip_suffix('…') else { return self.text(part) };
            let (mut stream, mut masked) = (self.stream(), Vec::new());
            stream.feed(part.as_bytes(), &mut masked);
            stream.finish(&mut masked);
            format!("{}…", String::from_utf8_lossy(&masked))
        };
        self.text(text).split_inclusive('…').map(part).collect()
    }

    pub fn stream(&self) -> Redacting<'_> {
        Redacting::new(self)
    }

    /// The offset of each secret in some bytes, and its name.
    pub fn find<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = (usize, &'a str)> {
        let candidates = std::iter::successors(Some(self.next_candidate(bytes, 0)), move |&at| {
            Some(self.next_candidate(bytes, at + 1))
        });
        candidates
            .take_while(move |&at| at < bytes.len())
            .filter_map(move |at| Some((at, self.names[self.longest_at(&bytes[at..])?.1].as_str())))
    }

    /// A word of the table, and three of its bits.
    fn bits_for(&self, start: [u8; 8]) -> (usize, [u64; 3]) {
        let hash = (u64::from_le_bytes(start) & self.start_mask).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((hash >> (70 - TABLE_BITS)) as usize, [44, 38, 32].map(|shift| (hash >> shift) % 64))
    }

    /// The next offset at which a pattern may start. One too near the end to tell always may.
    fn next_candidate(&self, bytes: &[u8], from: usize) -> usize {
        let mut at = from;
        while let Some(&start) = bytes.get(at + self.stride - 1..).and_then(<[u8]>::first_chunk) {
            let (word, [first, second, third]) = self.bits_for(start);
            let word = self.starts[word];
            if (word >> first) & (word >> second) & (word >> third) & 1 != 0 {
                break;
            }
            at += self.stride;
        }
        at
    }

    /// The longest pattern that the bytes start with.
    fn longest_at(&self, mut bytes: &[u8]) -> Option<&(Vec<u8>, usize)> {
        loop {
            // Any pattern that the bytes start with is also a start of the last one not after them.
            let nearest =
                self.patterns[..self.patterns.partition_point(|(pattern, _)| **pattern <= *bytes)].last()?;
            let shared = nearest.0.iter().zip(bytes).take_while(|(own, other)| own == other).count();
            if shared == nearest.0.len() {
                return Some(nearest);
            }
            bytes = &bytes[..shared];
        }
    }

    /// The pattern that more input could make of the bytes.
    fn unfinished(&self, bytes: &[u8]) -> Option<&(Vec<u8>, usize)> {
        let next = self.patterns.get(self.patterns.partition_point(|(pattern, _)| **pattern <= *bytes));
        next.filter(|(pattern, _)| pattern.starts_with(bytes))
    }
}
