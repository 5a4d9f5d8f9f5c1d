//! Refuses the updates that another language would show to someone else, and that here would change only a copy.
//!
//! Whether a variable is read later goes by position in the source. Inside a loop, later starts at the loop's top.

use foldhash::HashMap;
use sabline_abi::Code;

use super::body::{Checker, Context};
use super::original::Original;
use crate::hir::{Expr, LocalId};
use crate::source::{Origin, Span};
use crate::syntax::ast;
use crate::types::Ty;

#[derive(Default)]
pub(super) struct Updates {
    /// Each read, with its position. Those that only serve an update of the same variable are left out.
    reads: Vec<(LocalId, u32)>,
    /// The last position at which each copy is stored or returned.
    stored: HashMap<LocalId, u32>,
    pub originals: HashMap<LocalId, Original>,
    /// The position of each variable's latest declaration.
    declared: HashMap<LocalId, u32>,
    inout: Vec<LocalId>,
    /// The variable of each update in place.
    pub written: Vec<LocalId>,
    suspects: Vec<Suspect>,
}

/// An update that is wrong or not, depending on what is read after it.
struct Suspect {
    kind: Kind,
    local: LocalId,
    /// Where "after it" starts.
    later: u32,
    span: Span,
}

enum Kind {
    /// An assignment to a parameter, from its own value.
    Parameter,
    /// A method that updates, used as a value. It holds the call in function form.
    MethodValue(String),
    /// With where "after it" starts for the original.
    Copy(LocalId, u32),
}

impl Updates {
    pub fn note_read(&mut self, local: LocalId, span: Span) {
        self.reads.push((local, span.start));
    }

    pub fn read_count(&self) -> usize {
        self.reads.len()
    }

    pub fn forget_reads(&mut self, local: LocalId, since: usize) {
        let later = self.reads.split_off(since);
        self.reads.extend(later.into_iter().filter(|&(read, _)| read != local));
    }
}

impl Checker<'_> {
    pub(super) fn note_inout(&mut self, local: LocalId) {
        self.frame.params.retain(|&param| param != local);
        self.updates.inout.push(local);
        self.locals[local].last_read = u32::MAX;
    }

    pub(super) fn note_declaration(&mut self, local: LocalId, name: ast::Name) {
        let in_loop = self.frame.loop_starts.last().copied().unwrap_or(0);
        self.updates.declared.insert(local, name.span.start.max(in_loop));
    }

    /// A `let` cannot take the name of a counter or of an `inout` parameter, since it would assign it.
    pub(super) fn report_redeclaration(&mut self, local: LocalId, name: ast::Name) {
        let is_inout = self.frame.context == Context::Function && self.updates.inout.contains(&local);
        if is_inout || self.frame.counters.contains(&local) {
            let what = if is_inout { "an `inout` parameter" } else { "this loop's counter" };
            self.error(Code::BadAssignment, name.span, format!("`{}` is {what}", self.spelling(name)))
                .fix("choose another name");
        }
    }

    /// Reports an assignment to a counter or to a captured variable, and gives whether it did.
    pub(super) fn report_fixed_variable(&mut self, name: ast::Name) -> bool {
        let Some(binding) = self.flow.lookup(name.symbol) else { return false };
        let (word, key) = (self.spelling(name), self.flow.key(name.symbol));
        let (message, fix) = if self.frame.counters.contains(&binding.local) {
            (
                format!("`{word}` is the counter of a `for`"),
                format!("to choose the steps, write `let {word} = …` and `while {word} < end {{ … }}`"),
            )
        } else if self.frame.context != Context::Function
            && !self.frame.shadowed.iter().any(|&(own, _)| own == key)
        {
            (
                format!("this function value has only a copy of `{word}`"),
                "use a `for` loop, or `fold`".to_owned(),
            )
        } else {
            return false;
        };
        self.error(Code::BadAssignment, name.span, message).fix(fix);
        true
    }

    pub(super) fn report_updated_parameter(&mut self, local: LocalId, name: ast::Name) {
        let word = self.spelling(name);
        if self.is_user() && self.frame.params.contains(&local) {
            let message =
                format!("`{word}` is a copy of what the caller passed, so the caller would not see this");
            let fixes = [
                format!("to update the caller's, declare it `inout {word}`"),
                format!("to change a copy, first write `let {word} = copy({word})`"),
            ];
            self.error(Code::BadAssignment, name.span, message).fixes(fixes);
        }
    }

    /// An update in place of the value that lies `depth` fields or items inside a variable.
    pub(super) fn note_update(&mut self, local: LocalId, depth: usize, span: Span) {
        if let Some(&Original { variable, new_levels }) = self.updates.originals.get(&local)
            && depth >= new_levels
            && !matches!(self.locals[local].ty, Ty::INT | Ty::FLOAT | Ty::BOOL | Ty::TEXT)
            && self.is_user()
        {
            self.suspect(Kind::Copy(variable, self.later(variable, span)), local, span);
        }
    }

    /// `local = value`, where there were `reads` reads before the value.
    pub(super) fn note_assignment(&mut self, local: LocalId, value: &Expr, span: Span, reads: usize) {
        let is_param = self.updates.declared.get(&local).is_some_and(|&at| at < self.declaration.head.end);
        if !is_param || !self.is_user() || self.updates.inout.contains(&local) || !value.reads_any(&[local]) {
            return;
        }
        let does_more = |part: &Expr| {
            let callee = part.as_call().map(|(id, _)| &self.program.signatures[id]);
            callee.is_some_and(|callee| {
                !callee.effects.is_empty()
                    || callee.origin == Origin::User && !self.frame.loop_starts.is_empty()
            })
        };
        if !value.any(&does_more) {
            self.updates.forget_reads(local, reads);
            self.suspect(Kind::Parameter, local, span);
        }
    }

    /// `receiver.name(…)` as a value, where as a statement it would update the receiver.
    pub(super) fn note_method_value(&mut self, receiver: &ast::Expr, name: ast::Name, span: Span) {
        let text = |span| self.program.sources.text(span);
        let mut root = receiver;
        while let Some(whole) = container_of(root) {
            root = whole;
        }
        if let ast::ExprKind::Name(variable) = root.kind
            && let Some(binding) = self.flow.lookup(variable.symbol)
            && self.assignment_target.is_none_or(|target| text(target) != text(receiver.span))
            && self.is_user()
        {
            // Other languages give the item that is removed.
            if self.spelling(name) == "remove_at" && self.assignment_target.is_some() {
                self.updates.note_read(binding.local, span.at_end());
            }
            let rest = if text(span).ends_with("()") { "" } else { ", …" };
            self.suspect(
                Kind::MethodValue(format!(
                    "{}({}{rest})",
                    self.spelling(name),
                    self.short_quote(receiver.span)
                )),
                binding.local,
                span,
            );
        }
    }

    /// A value that is returned or assigned keeps the copies in it.
    pub(super) fn note_stored(&mut self, value: &Expr) {
        let mut unvisited = vec![value];
        while let Some(part) = unvisited.pop().filter(|_| !self.updates.originals.is_empty()) {
            unvisited.extend(part.operands());
            if let Some(local) = part.as_local().filter(|local| self.updates.originals.contains_key(local))
                && (part.ty == value.ty
                    || self.program.types.can_contain(value.ty, |_, inner| inner == part.ty))
            {
                self.updates.stored.insert(local, part.span.start);
            }
        }
    }

    fn later(&self, local: LocalId, update: Span) -> u32 {
        let declared = self.updates.declared.get(&local).copied().unwrap_or(0);
        self.frame.loop_starts.iter().copied().find(|&start| start > declared).unwrap_or(update.end)
    }

    fn suspect(&mut self, kind: Kind, local: LocalId, span: Span) {
        self.updates.suspects.push(Suspect { kind, local, later: self.later(local, span), span });
    }

    pub(super) fn report_lost_updates(&mut self) {
        let Updates { reads, stored, inout, suspects, .. } = std::mem::take(&mut self.updates);
        if suspects.is_empty() || self.frame.has_syntax_error {
            return;
        }
        let mut last_reads: HashMap<LocalId, u32> = HashMap::default();
        for (local, at) in reads.into_iter().chain(inout.into_iter().map(|local| (local, u32::MAX))) {
            last_reads.entry(local).and_modify(|last| *last = at.max(*last)).or_insert(at);
        }
        let is_read = |local, later| last_reads.get(&local).is_some_and(|&at| at >= later);
        for Suspect { kind, local, later, span } in suspects {
            let name =
                |local: LocalId| self.locals[local].name.map_or("", |name| &self.program.symbols[name]);
            let word = name(local);
            let (code, message, fixes) = match kind {
                Kind::Parameter if !is_read(local, later) => (
                    Code::LostUpdate,
                    format!("nothing reads this new value of `{word}`, and the caller's does not change"),
                    vec![format!("to update the caller's, declare it `inout {word}`; or return it")],
                ),
                Kind::MethodValue(plain) if is_read(local, later) => (
                    Code::Ambiguous,
                    format!("as a value, this might or might not change `{word}`, which is read later"),
                    vec![
                        format!("for a changed copy, write `{plain}`"),
                        format!("to update `{word}`, make it a statement of its own"),
                    ],
                ),
                Kind::Copy(original, after)
                    if stored.get(&local).is_none_or(|&at| at < later)
                        && (is_read(original, after) || !is_read(local, later)) =>
                {
                    (
                        Code::LostUpdate,
                        format!("`{word}` is a copy, so this does not change `{}`", name(original)),
                        vec![
                            match self.program.types.present(self.locals[original].ty) {
                                Some(_) => format!("store it back: `{} = {word}`", name(original)),
                                None => format!(
                                    "update `{0}` itself, as in `{0}[i].field = …`, or store `{word}` back",
                                    name(original)
                                ),
                            },
                            format!("if a copy is meant, first write `let {word} = copy({word})`"),
                        ],
                    )
                }
                _ => continue,
            };
            self.error(code, span, message).fixes(fixes);
        }
    }
}

fn container_of(place: &ast::Expr) -> Option<&ast::Expr> {
    match &place.kind {
        ast::ExprKind::Field(whole, _) => Some(whole),
        ast::ExprKind::Index(parts) => Some(&parts[0]),
        _ => None,
    }
}
