//! Regular expressions, each compiled once and matched in linear time.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::util::iter::Searcher;
use regex_automata::util::syntax;
use regex_automata::{Input, Match};

use sabline_abi::host::{HostResult, MemoryAccount};
use sabline_abi::quoted;

const MOST_HELD_BYTES: usize = 128 << 20;
const LONGEST_PATTERN: usize = 64 << 10;

/// The patterns that the script has used, compiled.
pub struct Patterns {
    memory: MemoryAccount,
    /// For any text, and for ASCII text, on which a pattern's classes are far smaller and faster.
    compiled: [IndexMap<Box<str>, Compiled, RandomState>; 2],
    held_bytes: usize,
}

struct Compiled {
    regex: Regex,
    cache: Cache,
    captures: Captures,
    /// What the run has been charged for it. Its cache grows as it is used.
    held_bytes: usize,
    uses: u64,
    /// The last that it was used with, and its pieces.
    replacement: (String, Vec<Piece>),
}

/// Literal text in a replacement, and the group that follows it.
type Piece = (Range<usize>, Option<usize>);

impl Patterns {
    pub fn new(memory: MemoryAccount) -> Patterns {
        Patterns { memory, compiled: Default::default(), held_bytes: 0 }
    }

    /// Runs `work` on a compiled pattern, and then accounts for the memory that the pattern holds.
    fn with<T>(
        &mut self,
        is_ascii: bool,
        pattern: &str,
        work: impl FnOnce(&mut Compiled, &MemoryAccount) -> HostResult<T>,
    ) -> HostResult<T> {
        let index = match self.compiled[usize::from(is_ascii)].get_index_of(pattern) {
            Some(index) => index,
            None => {
                self.make_room();
                // A Unicode class is kilobytes of ranges before the compiler's own limit can see it.
                self.memory.fits(pattern.matches(['\\', '[']).count() * (8 << 10))?;
                self.compiled[usize::from(is_ascii)]
                    .insert_full(pattern.into(), compile(pattern, is_ascii)?)
                    .0
            }
        };
        let compiled = &mut self.compiled[usize::from(is_ascii)][index];
        let result = work(compiled, &self.memory);
        // Measuring takes longer than a short search, and a cache grows no faster than it is used.
        compiled.uses += 1;
        if compiled.uses.is_power_of_two() || compiled.uses.is_multiple_of(64) {
            let grown = (pattern.len() + compiled.regex.memory_usage() + compiled.cache.memory_usage())
                .saturating_sub(compiled.held_bytes);
            self.memory.charge(grown)?;
            compiled.held_bytes += grown;
            self.held_bytes += grown;
        }
        result
    }

    /// Drops patterns by their hash, which is as good as at random. Dropping the oldest would miss every time on a loop
    /// through a few too many.
    fn make_room(&mut self) {
        while self.held_bytes > self.memory.available().min(MOST_HELD_BYTES) {
            let kept = self.compiled.iter_mut().max_by_key(|kept| kept.len()).expect("there are two");
            let index = kept.hasher().hash_one(self.held_bytes) as usize % kept.len().max(1);
            let Some((_, dropped)) = kept.swap_remove_index(index) else { return };
            self.memory.release(dropped.held_bytes);
            self.held_bytes -= dropped.held_bytes;
        }
    }

    pub fn is_match(&mut self, text: &[u8], is_ascii: bool, pattern: &str) -> HostResult<bool> {
        self.with(is_ascii, pattern, |Compiled { regex, cache, .. }, _| {
            Ok(regex.search_half_with(cache, &Input::new(text).earliest(true)).is_some())
        })
    }

    pub fn find(&mut self, text: &[u8], is_ascii: bool, pattern: &str) -> HostResult<Vec<u32>> {
        self.with(is_ascii, pattern, |Compiled { regex, cache, .. }, memory| {
            let (mut searcher, mut offsets) = (Searcher::new(Input::new(text)), Vec::with_capacity(32));
            while let Some(found) = searcher.advance(|input| Ok(regex.search_with(cache, input))) {
                offsets.extend([found.start() as u32, found.end() as u32]);
                memory.fits(size_of_val(&offsets[..]))?;
            }
            Ok(offsets)
        })
    }

    pub fn captures(&mut self, text: &[u8], is_ascii: bool, pattern: &str) -> HostResult<Option<Vec<u32>>> {
        self.with(is_ascii, pattern, |Compiled { regex, cache, captures, .. }, _| {
            regex.search_captures_with(cache, &Input::new(text), captures);
            Ok(captures.is_match().then(|| offsets_of(captures).collect()))
        })
    }

    pub fn all_captures(&mut self, text: &[u8], is_ascii: bool, pattern: &str) -> HostResult<Vec<u32>> {
        self.with(is_ascii, pattern, |compiled, memory| {
            let (mut searcher, mut offsets) =
                (Searcher::new(Input::new(text)), vec![compiled.captures.slots().len() as u32]);
            while searcher.advance(|input| Ok(compiled.search_groups(input))).is_some() {
                offsets.extend(offsets_of(&compiled.captures));
                memory.fits(size_of_val(&offsets[..]))?;
            }
            Ok(offsets)
        })
    }

    pub fn substitute(
        &mut self,
        text: &[u8],
        is_ascii: bool,
        pattern: &str,
        replacement: &str,
    ) -> HostResult<Option<Vec<u8>>> {
        self.with(is_ascii, pattern, |compiled, memory| {
            if compiled.replacement.0 != replacement {
                memory.fits(replacement.len() * 2 * size_of::<Piece>())?;
                compiled.replacement = (replacement.to_owned(), pieces(replacement, &compiled.regex)?);
            }
            let needs_groups = compiled.replacement.1.iter().any(|(_, group)| group.is_some());
            let (mut searcher, mut replaced, mut copied) = (Searcher::new(Input::new(text)), None, 0);
            while let Some(found) = searcher.advance(|input| match needs_groups {
                true => Ok(compiled.search_groups(input)),
                false => Ok(compiled.regex.search_with(&mut compiled.cache, input)),
            }) {
                let replaced =
                    replaced.get_or_insert_with(|| Vec::with_capacity(text.len() + 2 * replacement.len()));
                replaced.extend_from_slice(&text[copied..found.start()]);
                for (literal, group) in &compiled.replacement.1 {
                    replaced.extend_from_slice(replacement[literal.clone()].as_bytes());
                    let span = group.and_then(|group| compiled.captures.get_group(group));
                    replaced.extend_from_slice(span.map_or(&[], |span| &text[span.range()]));
                    memory.fits(replaced.len())?;
                }
                copied = found.end();
            }
            replaced.iter_mut().for_each(|replaced| replaced.extend_from_slice(&text[copied..]));
            Ok(replaced)
        })
    }
}

impl Compiled {
    fn search_groups(&mut self, input: &Input) -> Option<Match> {
        self.regex.search_captures_with(&mut self.cache, input, &mut self.captures);
        self.captures.get_match()
    }
}

/// Each group's start and end. One that took no part is empty.
fn offsets_of(captures: &Captures) -> impl Iterator<Item = u32> {
    captures.slots().iter().map(|slot| slot.map_or(0, |offset| offset.get() as u32))
}

fn compile(pattern: &str, is_for_ascii: bool) -> Result<Compiled, String> {
    const MOST_GROUPS: usize = 100;
    let invalid =
        |cause: &dyn std::fmt::Display| format!("{} is not a usable pattern: {cause}", quoted(pattern));
    if pattern.len() > LONGEST_PATTERN {
        return Err(invalid(&"it is longer than 64 KiB"));
    }
    // A pattern that names other characters could fold one of them to a letter of ASCII.
    let is_ascii_only = is_for_ascii
        && pattern.is_ascii()
        && ![r"\x", r"\u", r"\U"].iter().any(|escape| pattern.contains(escape));
    let for_ascii = is_ascii_only.then(|| {
        Regex::builder().syntax(syntax::Config::new().unicode(false).utf8(false)).build(pattern).ok()
    });
    let regex = for_ascii.flatten().ok_or(()).or_else(|()| Regex::new(pattern).map_err(Box::new)).map_err(
        |error| match error.syntax_error() {
            Some(syntax) => invalid(&syntax.to_string().rsplit("error: ").next().unwrap_or_default()),
            None => invalid(&"it compiles to more than 10 MiB"),
        },
    )?;
    // Matching takes memory for every group in every state.
    if regex.captures_len() > MOST_GROUPS + 1 {
        return Err(invalid(&format!("it has more than {MOST_GROUPS} groups")));
    }
    let (cache, captures) = (regex.create_cache(), regex.create_captures());
    Ok(Compiled { regex, cache, captures, held_bytes: 0, uses: 0, replacement: Default::default() })
}

/// The library's own expansion would read `$1_old` as one name, and silently drop a group that does not exist.
fn pieces(replacement: &str, regex: &Regex) -> Result<Vec<Piece>, String> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(at) = replacement[start..].find('$').map(|at| start + at) {
        let after = &replacement[at + 1..];
        let braced = after.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (name, rest) =
            braced.unwrap_or_else(|| after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()));
        if name.is_empty() && braced.is_none() {
            pieces.push((start..at + 1, None));
            start = at + 1 + usize::from(after.starts_with('$'));
            continue;
        }
        let numbered = name.parse().ok().filter(|&group| group < regex.captures_len());
        let group = numbered.or_else(|| regex.group_info().to_index(regex_automata::PatternID::ZERO, name));
        pieces.push((
            start..at,
            Some(group.ok_or_else(|| {
                format!("the pattern has no group {}; write `$$` for a dollar sign", quoted(name))
            })?),
        ));
        start = replacement.len() - rest.len();
    }
    pieces.push((start..replacement.len(), None));
    Ok(pieces)
}
