//! Finds whether the body of a `for` changes the list that it goes through, or the end of its range.
//!
//! Languages disagree on whether the loop then sees the change, so that is refused. Replacing an item is allowed.

use sabline_abi::Code;

use super::body::Checker;
use crate::hir::{Expr, ExprKind, LocalId};
use crate::known::KnownItem;
use crate::source::Span;
use crate::types::{Ty, Type};

/// One step from a variable to a part of it, with the spelling of its key.
#[derive(Clone, PartialEq)]
pub(super) enum Segment {
    Field(usize),
    ListItem(Box<str>),
    /// Assigning it may add a key.
    MapItem(Box<str>),
}

/// An assignment inside a loop.
pub(super) struct Write {
    local: LocalId,
    path: Vec<Segment>,
    span: Span,
    /// The depth of the loop that is certain to end before its next iteration.
    ends_loop: Option<usize>,
}

/// What an expression reads.
struct Dependency {
    local: LocalId,
    path: Vec<Segment>,
    is_length: bool,
}

/// Whether two paths from one variable could lead to the same value, or one into the other.
pub(super) fn may_overlap(a: &[Segment], b: &[Segment]) -> bool {
    !a.iter().zip(b).any(|pair| matches!(pair, (Segment::Field(a), Segment::Field(b)) if a != b))
}

impl Write {
    /// Takes keys that are spelled differently to differ.
    fn changes(&self, read: &Dependency) -> bool {
        self.may_change(read) && self.path.iter().zip(&read.path).all(|(a, b)| a == b)
    }

    fn may_change(&self, read: &Dependency) -> bool {
        let inside = self.path.get(read.path.len()..).unwrap_or_default();
        self.local == read.local
            && may_overlap(&self.path, &read.path)
            && (!read.is_length || matches!(inside, [] | [Segment::MapItem(_)]))
    }
}

impl Checker<'_> {
    pub(super) fn item_segment(&self, container: Ty, key: Span) -> Segment {
        let key = self.program.sources.text(key).into();
        if matches!(self.program.types[container], Type::List(_)) {
            Segment::ListItem(key)
        } else {
            Segment::MapItem(key)
        }
    }

    /// The variable and the steps, if an expression only reads a part of a variable. `keys` gets the keys on the way.
    fn access_path<'e>(&self, expr: &'e Expr, keys: &mut Vec<&'e Expr>) -> Option<(LocalId, Vec<Segment>)> {
        let (whole, segment) = match (&expr.kind, self.program.known_call(expr)) {
            (&ExprKind::Local { local, .. }, _) => return Some((local, Vec::new())),
            (ExprKind::Field(record, index), _) => (&**record, Segment::Field(*index)),
            (_, Some((KnownItem::Get, [container, key]))) => {
                keys.push(key);
                (container, self.item_segment(container.ty, key.span))
            }
            _ => return None,
        };
        let (local, mut path) = self.access_path(whole, keys)?;
        path.push(segment);
        Some((local, path))
    }

    pub(super) fn note_path_written(&mut self, local: LocalId, path: Vec<Segment>, span: Span) {
        if !self.frame.loop_starts.is_empty() {
            self.frame.writes.push(Write { local, path, span, ends_loop: None });
        }
    }

    /// An assignment of a whole value writes only the parts that differ, where that is plain to see.
    pub(super) fn note_write(&mut self, local: LocalId, path: Vec<Segment>, value: &Expr, span: Span) {
        let is_unchanged = |expr: &Expr| {
            self.access_path(expr, &mut Vec::new()).is_some_and(|found| found.0 == local && found.1 == path)
        };
        let parts: Vec<_> = match (&value.kind, self.program.known_call(value)) {
            _ if self.frame.loop_starts.is_empty() || is_unchanged(value) => Vec::new(),
            (_, Some((KnownItem::SetAt | KnownItem::Put, [container, key, item])))
                if is_unchanged(container) =>
            {
                vec![(self.item_segment(container.ty, key.span), item)]
            }
            (ExprKind::Record(values, fields), _) => {
                fields.iter().map(|&field| Segment::Field(field)).zip(values).collect()
            }
            _ => return self.note_path_written(local, path, span),
        };
        for (segment, part) in parts {
            self.note_write(local, [&path[..], &[segment]].concat(), part, span);
        }
    }

    /// The writes after the first `count` are followed by a `break`, a `return` or a `fail`.
    pub(super) fn note_writes_leave_loop(&mut self, count: usize) {
        let depth = self.frame.loop_starts.len();
        self.frame.writes[count..].iter_mut().for_each(|write| write.ends_loop = Some(depth));
    }

    /// The writes since `count` in the loop that has just been checked, which a later iteration can see.
    fn lasting_writes(&self, count: usize) -> impl Iterator<Item = &Write> {
        let depth = self.frame.loop_starts.len() + 1;
        self.frame.writes[count..].iter().filter(move |write| write.ends_loop != Some(depth))
    }

    fn first_change(&self, count: usize, reads: &[Dependency]) -> Option<Span> {
        let changes = |write: &&Write| reads.iter().any(|read| write.changes(read));
        self.lasting_writes(count).find(changes).map(|write| write.span)
    }

    fn dependencies(&self, expr: &Expr) -> Vec<Dependency> {
        let (mut found, mut unvisited) = (Vec::new(), vec![expr]);
        while let Some(expr) = unvisited.pop() {
            let (read, is_length) = match self.program.known_call(expr) {
                Some((KnownItem::Length | KnownItem::Count, [measured])) => (measured, true),
                _ => (expr, false),
            };
            let mut keys = Vec::new();
            match self.access_path(read, &mut keys) {
                Some((local, path)) => {
                    found.push(Dependency { local, path, is_length });
                    unvisited.extend(keys);
                }
                None => unvisited.extend(expr.operands()),
            }
        }
        found
    }

    pub(super) fn is_fixed(&self, operand: &Expr, writes: usize) -> bool {
        let reads = self.dependencies(operand);
        !self.lasting_writes(writes).any(|write| reads.iter().any(|read| write.may_change(read)))
    }

    pub(super) fn report_moving_end(&mut self, end: &Expr, writes: usize) {
        if let Some(change) = self.first_change(writes, &self.dependencies(end)) {
            let end_text = self.short_quote(end.span);
            self.error(Code::Ambiguous, end.span, "the loop's body can change the end of its range")
                .label(change, "changed here")
                .fix(format!("to follow the change, write `while i < {end_text} {{ … i += 1 }}`"))
                .fix(format!("to keep the first value, write `let end = {end_text}` before the loop"));
        }
    }

    /// Reports a list whose length the body can change. Gives whether the body replaces items of it, which later
    /// iterations then see.
    pub(super) fn check_list_operand(&mut self, list: &Expr, writes: usize) -> bool {
        let Some((local, path)) = self.access_path(list, &mut Vec::new()) else { return false };
        let (length, rereads) =
            (Dependency { local, path, is_length: true }, self.replaces_items(list, writes));
        // A list that is read again must keep its length whatever the keys turn out to be.
        let resizes =
            |write: &&Write| if rereads { write.may_change(&length) } else { write.changes(&length) };
        let change = self.lasting_writes(writes).find(resizes).map(|write| write.span);
        if let Some(change) = change {
            let text = self.short_quote(list.span);
            self.error(Code::Ambiguous, list.span, "the loop's body can change the length of its list")
                .label(change, "changed here")
                .fix(format!("to walk new items too, write `while i < length({text}) {{ … i += 1 }}`"))
                .fix(format!("to walk the list as it was, write `for … in copy({text})`"));
        }
        rereads
    }

    /// Whether the body may change items of a container that the same expression would give again.
    pub(super) fn replaces_items(&self, container: &Expr, writes: usize) -> bool {
        let mut keys = Vec::new();
        let Some((local, path)) = self.access_path(container, &mut keys) else { return false };
        let are_keys_fixed = keys.iter().all(|key| {
            let has_call = key.any(&|part| matches!(part.kind, ExprKind::Call(_) | ExprKind::Block(..)));
            !has_call && self.first_change(writes, &self.dependencies(key)).is_none()
        });
        let read = Dependency { local, path, is_length: false };
        let is_inside = |write: &Write| write.path.len() > read.path.len() && write.may_change(&read);
        are_keys_fixed && self.lasting_writes(writes).any(is_inside)
    }
}
