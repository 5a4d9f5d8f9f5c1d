//! Regular expressions, each compiled once and matched in linear time.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use regex_automata::Input;
use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::util::iter::Searcher;
use regex_automata::util::syntax;

use sabline_abi::host::{HostResult, MemoryAccount};
use sabline_abi::quoted;

const MOST_KEPT: usize = 1024;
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
}

impl Patterns {
    pub fn new(memory: MemoryAccount) -> Patterns {
        Patterns { memory, compiled: Default::default(), held_bytes: 0 }
    }

    /// Runs `work` on a compiled pattern, and then accounts for the memory that the pattern holds.
    fn with<T>(
        &mut self,
        text: &str,
        pattern: &str,
        work: impl FnOnce(&mut Compiled, &MemoryAccount) -> HostResult<T>,
    ) -> HostResult<T> {
        let is_ascii = text.is_ascii();
        let index = match self.compiled[usize::from(is_ascii)].get_index_of(pattern) {
            Some(index) => index,
            None => {
                if self.compiled[usize::from(is_ascii)].len() >= MOST_KEPT
                    || self.held_bytes > self.memory.available().min(256 << 20)
                {
                    self.compiled = Default::default();
                    self.memory.release(std::mem::take(&mut self.held_bytes));
                }
                // A Unicode class is kilobytes of ranges before the compiler's own limit can see it.
                self.memory.fits(pattern.matches(['\\', '[']).count() * (8 << 10))?;
                self.compiled[usize::from(is_ascii)]
                    .insert_full(pattern.into(), compile(pattern, is_ascii)?)
                    .0
            }
        };
        let compiled = &mut self.compiled[usize::from(is_ascii)][index];
        let result = work(compiled, &self.memory);
        let grown = (pattern.len() + compiled.regex.memory_usage() + compiled.cache.memory_usage())
            .saturating_sub(compiled.held_bytes);
        if grown > 0 {
            self.memory.charge(grown)?;
        }
        compiled.held_bytes += grown;
        self.held_bytes += grown;
        result
    }

    pub fn matches(&mut self, text: &str, pattern: &str) -> HostResult<bool> {
        self.with(text, pattern, |Compiled { regex, cache, .. }, _| {
            Ok(regex.search_half_with(cache, &Input::new(text).earliest(true)).is_some())
        })
    }

    pub fn find_all(&mut self, text: &str, pattern: &str) -> HostResult<Vec<u32>> {
        self.with(text, pattern, |Compiled { regex, cache, .. }, memory| {
            let (mut searcher, mut offsets) = (Searcher::new(Input::new(text)), Vec::new());
            while let Some(found) = searcher.advance(|input| Ok(regex.search_with(cache, input))) {
                offsets.extend([found.start() as u32, found.end() as u32]);
                memory.fits(size_of_val(&offsets[..]))?;
            }
            Ok(offsets)
        })
    }

    pub fn groups(&mut self, text: &str, pattern: &str) -> HostResult<Vec<u32>> {
        self.with(text, pattern, |Compiled { regex, cache, captures, .. }, _| {
            regex.search_captures_with(cache, &Input::new(text), captures);
            // The slots are each group's start and end. A group that took no part is empty.
            let slots = if captures.is_match() { captures.slots() } else { &[] };
            Ok(slots.iter().map(|slot| slot.map_or(0, |offset| offset.get() as u32)).collect())
        })
    }

    pub fn all_groups(&mut self, text: &str, pattern: &str) -> HostResult<Vec<u32>> {
        self.with(text, pattern, |Compiled { regex, cache, captures, .. }, memory| {
            let (mut searcher, mut offsets) =
                (Searcher::new(Input::new(text)), vec![captures.slots().len() as u32]);
            loop {
                let found = searcher.advance(|input| {
                    regex.search_captures_with(cache, input, captures);
                    Ok(captures.get_match())
                });
                if found.is_none() {
                    return Ok(offsets);
                }
                offsets
                    .extend(captures.slots().iter().map(|slot| slot.map_or(0, |offset| offset.get() as u32)));
                memory.fits(size_of_val(&offsets[..]))?;
            }
        })
    }

    pub fn replace(&mut self, text: &str, pattern: &str, replacement: &str) -> HostResult<String> {
        self.with(text, pattern, |Compiled { regex, cache, captures, .. }, memory| {
            memory.fits(replacement.matches('$').count() * 2 * size_of::<(&str, Option<usize>)>())?;
            let pieces = pieces(replacement, regex)?;
            let needs_groups = pieces.iter().any(|(_, group)| group.is_some());
            let (mut searcher, mut replaced, mut copied) =
                (Searcher::new(Input::new(text)), String::new(), 0);
            loop {
                let found = searcher.advance(|input| {
                    if !needs_groups {
                        return Ok(regex.search_with(cache, input));
                    }
                    regex.search_captures_with(cache, input, captures);
                    Ok(captures.get_match())
                });
                let Some(found) = found else { return Ok(replaced + &text[copied..]) };
                replaced.push_str(&text[copied..found.start()]);
                for &(literal, group) in &pieces {
                    replaced.extend([
                        literal,
                        group
                            .and_then(|group| captures.get_group(group))
                            .map_or("", |span| &text[span.range()]),
                    ]);
                    memory.fits(replaced.len())?;
                }
                copied = found.end();
            }
        })
    }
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
    Ok(Compiled { cache: regex.create_cache(), captures: regex.create_captures(), regex, held_bytes: 0 })
}

/// Literal text, each followed by a group. The library's own expansion would read `$1_old` as one
/// name, and silently drop a group that does not exist.
fn pieces<'r>(mut replacement: &'r str, regex: &Regex) -> Result<Vec<(&'r str, Option<usize>)>, String> {
    let mut pieces = Vec::new();
    while let Some(at) = replacement.find('$') {
        let after = &replacement[at + 1..];
        let braced = after.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (name, rest) =
            braced.unwrap_or_else(|| after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()));
        if name.is_empty() && braced.is_none() {
            pieces.push((&replacement[..=at], None));
            replacement = after.strip_prefix('$').unwrap_or(after);
            continue;
        }
        let numbered = name.parse().ok().filter(|&group| group < regex.captures_len());
        let group = numbered.or_else(|| regex.group_info().to_index(regex_automata::PatternID::ZERO, name));
        pieces.push((
            &replacement[..at],
            Some(group.ok_or_else(|| {
                format!("the pattern has no group {}; write `$$` for a dollar sign", quoted(name))
            })?),
        ));
        replacement = rest;
    }
    pieces.push((replacement, None));
    Ok(pieces)
}
