//! Tracks which local each name stands for at the point being checked.
//!
//! Names are function-scoped and `let` may change their type, so this depends on the path taken.
//! A pattern, a counter or a function value's parameter starts a new generation of its name, which ends with its scope.
//! Branches are undone from a log instead of being copied, which keeps long functions linear.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::hir::LocalId;
use crate::source::{Span, Symbol};

/// A name, and which generation of it.
pub type Key = (Symbol, u32);

/// A declaration that hides another, where a language with block scope would see the other again afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Shadow {
    block: u32,
    pub span: Span,
    pub is_counter: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub local: LocalId,
    /// Another local that the name stands for on some path.
    pub conflicting: Option<LocalId>,
    pub may_be_unset: bool,
    shadow: Option<Shadow>,
    /// The value of [`Flow::clock`] at the oldest assignment that reaches here.
    since: usize,
}

/// How one path differs from a [`Fork`], or `None` if it never arrives.
pub type BranchState = Option<Vec<(Key, Binding)>>;

/// A point at which paths part, to which the state can be rewound.
#[derive(Clone, Copy)]
pub struct Fork {
    log_len: usize,
    was_reachable: bool,
}

/// A read, inside a loop or a function value, of a binding made before it.
pub struct OuterRead {
    pub name: Symbol,
    pub binding: Binding,
    pub span: Span,
}

/// Collects the [`OuterRead`]s of one loop or function value.
struct ReadTracker {
    since: usize,
    reads: IndexMap<LocalId, OuterRead, RandomState>,
}

#[derive(Default)]
pub struct Flow {
    current: HashMap<Key, Binding>,
    /// The last `let` of each name in the text, on whichever path.
    latest: HashMap<Key, LocalId>,
    log: Vec<(Key, Option<Binding>)>,
    generations: HashMap<Symbol, u32>,
    /// The open blocks, outermost first, each with its number and the names that it declares.
    blocks: Vec<(u32, Vec<Key>)>,
    /// The declarations of each name in the open blocks.
    declarations: HashMap<Key, Vec<Shadow>>,
    /// For numbering blocks and generations.
    last_number: u32,
    trackers: Vec<ReadTracker>,
    /// How many loops and function values have been entered so far.
    clock: usize,
    pub is_unreachable: bool,
}

impl Flow {
    pub fn key(&self, name: Symbol) -> Key {
        (name, self.generations.get(&name).copied().unwrap_or(0))
    }

    pub fn lookup(&self, name: Symbol) -> Option<Binding> {
        let key = self.key(name);
        let unset = || {
            Some(Binding {
                local: *self.latest.get(&key)?,
                conflicting: None,
                may_be_unset: true,
                shadow: None,
                since: 0,
            })
        };
        self.current.get(&key).copied().or_else(unset)
    }

    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        self.latest.keys().filter(|&&key| self.key(key.0) == key).map(|key| key.0)
    }

    /// Makes the name a new one, until [`Flow::end_generation`] gets the key that this gives.
    pub fn start_generation(&mut self, name: Symbol) -> Key {
        self.last_number += 1;
        (name, self.generations.insert(name, self.last_number).unwrap_or(0))
    }

    pub fn end_generation(&mut self, (name, outer): Key) {
        self.generations.insert(name, outer);
    }

    pub fn open_block(&mut self) {
        self.last_number += 1;
        self.blocks.push((self.last_number, Vec::new()));
    }

    pub fn close_block(&mut self) {
        for key in self.blocks.pop().into_iter().flat_map(|(_, keys)| keys) {
            self.declarations.get_mut(&key).and_then(Vec::pop);
        }
    }

    /// Notes a `let` or the like in the innermost block.
    pub fn declare(&mut self, name: Symbol, span: Span) {
        let key = self.key(name);
        let Some((block, keys)) = self.blocks.last_mut() else { return };
        let declarations = self.declarations.entry(key).or_default();
        if declarations.last().is_none_or(|last| last.block != *block) {
            declarations.push(Shadow { block: *block, span, is_counter: false });
            keys.push(key);
        }
    }

    /// After a loop, makes it an error to read the name of its counter, until that name is set again.
    pub fn retire_counter(&mut self, name: Symbol, counter: LocalId, span: Span) {
        let key = self.key(name);
        let local = *self.latest.entry(key).or_insert(counter);
        let binding = self.lookup(name).unwrap_or(Binding {
            local,
            conflicting: None,
            may_be_unset: true,
            shadow: None,
            since: 0,
        });
        self.set(key, Binding { shadow: Some(Shadow { block: 0, span, is_counter: true }), ..binding });
    }

    /// The declaration that gave a binding its value, if its block has ended and it hid another.
    pub fn ended_shadow(&self, binding: Binding) -> Option<Shadow> {
        binding
            .shadow
            .filter(|shadow| self.blocks.binary_search_by_key(&shadow.block, |&(number, _)| number).is_err())
    }

    pub fn note_read(&mut self, read: OuterRead) {
        if let Some(tracker) = self.trackers.last_mut().filter(|tracker| read.binding.since < tracker.since) {
            let noted = tracker.reads.entry(read.binding.local).or_insert(OuterRead { ..read });
            noted.binding.since = noted.binding.since.min(read.binding.since);
        }
    }

    pub fn assign(&mut self, name: Symbol, local: LocalId) {
        let key = self.key(name);
        let shadow =
            self.declarations.get(&key).filter(|open| open.len() > 1).and_then(|open| open.last().copied());
        self.latest.insert(key, local);
        self.set(key, Binding { local, conflicting: None, may_be_unset: false, shadow, since: self.clock });
    }

    fn set(&mut self, name: Key, binding: Binding) {
        self.log.push((name, self.current.insert(name, binding)));
    }

    pub fn fork(&self) -> Fork {
        Fork { log_len: self.log.len(), was_reachable: !self.is_unreachable }
    }

    pub fn path_since(&self, fork: Fork) -> BranchState {
        if self.is_unreachable {
            return None;
        }
        let mut names: Vec<_> = self.log[fork.log_len..].iter().map(|&(name, _)| name).collect();
        names.sort_unstable();
        names.dedup();
        Some(names.into_iter().map(|name| (name, self.current[&name])).collect())
    }

    /// Goes back to a fork, and gives the path that was being followed.
    pub fn rewind(&mut self, fork: Fork) -> BranchState {
        let path = self.path_since(fork);
        for (name, before) in self.log.drain(fork.log_len..).rev() {
            match before {
                Some(binding) => self.current.insert(name, binding),
                None => self.current.remove(&name),
            };
        }
        self.is_unreachable = !fork.was_reachable;
        path
    }

    /// Goes back to a fork as if the text since had never been seen.
    pub fn forget(&mut self, fork: Fork, latest_before: Vec<(Key, Option<LocalId>)>) {
        self.rewind(fork);
        for (name, local) in latest_before.into_iter().rev() {
            match local {
                Some(local) => self.latest.insert(name, local),
                None => self.latest.remove(&name),
            };
        }
    }

    pub fn latest(&self, name: Symbol) -> Option<LocalId> {
        self.latest.get(&self.key(name)).copied()
    }

    /// Continues from the current point along any one of these paths.
    pub fn join(&mut self, paths: Vec<BranchState>) {
        let arriving = paths.iter().flatten().count();
        self.is_unreachable |= arriving == 0;
        let mut merged: IndexMap<Key, (Binding, usize), RandomState> = IndexMap::default();
        for (name, binding) in paths.into_iter().flatten().flatten() {
            merged
                .entry(name)
                .and_modify(|(so_far, count)| (*so_far, *count) = (self.merge(*so_far, binding), *count + 1))
                .or_insert((binding, 1));
        }
        for (name, (binding, count)) in merged {
            let binding = match self.current.get(&name) {
                _ if count == arriving => binding,
                Some(&before) => self.merge(before, binding),
                None => Binding { may_be_unset: true, since: 0, ..binding },
            };
            self.set(name, binding);
        }
    }

    /// Starts to collect the reads of what is bound now.
    pub fn track_reads(&mut self) {
        self.clock += 1;
        self.trackers.push(ReadTracker { since: self.clock, reads: IndexMap::default() });
    }

    pub fn take_reads(&mut self) -> Vec<OuterRead> {
        let reads: Vec<_> =
            self.trackers.pop().into_iter().flat_map(|tracker| tracker.reads.into_values()).collect();
        for read in &reads {
            self.note_read(OuterRead { ..*read });
        }
        reads
    }

    fn merge(&self, first: Binding, second: Binding) -> Binding {
        Binding {
            local: second.local,
            conflicting: Some(first.local)
                .filter(|&local| local != second.local)
                .or(first.conflicting)
                .or(second.conflicting),
            may_be_unset: first.may_be_unset || second.may_be_unset,
            shadow: self.ended_shadow(first).or(second.shadow).or(first.shadow),
            since: first.since.min(second.since),
        }
    }
}
