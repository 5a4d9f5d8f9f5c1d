//! Gives a value the type that its place needs: by conversion, or by finding out later what an empty literal holds.

use foldhash::{HashMap, HashSet};
use sabline_abi::Code;

use super::body::{Checker, fits};
use crate::hir::{Expr, ExprKind};
use crate::known::KnownItem;
use crate::source::Span;
use crate::types::{Bound, PRESENT, RecordKind, TAG, Ty, Type};

/// A body is checked at most this often. Each time fills every hole that does not wait for another.
const MAX_PASSES: usize = 8;

/// The types in one function that only a later use can tell. They last from one check of its body to the next.
#[derive(Default)]
pub(super) struct Holes {
    /// By the expression that needs it, and which of that expression's holes it is.
    by_place: HashMap<(Span, usize), Ty>,
    /// Those that are a whole `{}`, and so a map or a set.
    pub braces: HashSet<Ty>,
    /// Whether a statement could not be parsed, which might have filled some.
    pub may_lack_uses: bool,
    /// Whether this pass has met one that was not filled.
    is_waiting: bool,
    passes: usize,
    has_given_up: bool,
}

impl Holes {
    /// After a pass, whether another is needed. One that follows no progress reports what is still unknown.
    pub fn start_again(&mut self, has_progressed: bool) -> bool {
        self.passes += 1;
        self.has_given_up = !has_progressed || self.passes >= MAX_PASSES;
        std::mem::take(&mut self.is_waiting)
    }
}

impl Checker<'_> {
    /// The type that later uses give an expression, as far as it is known. `None` if they give it none.
    pub(super) fn later_type(&mut self, span: Span, index: usize) -> Option<Ty> {
        let types = &mut self.program.types;
        let hole = *self.holes.by_place.entry((span, index)).or_insert_with(|| self.inference.hole(types));
        let ty = self.inference.resolve(types, hole);
        if types.has_hole(ty) {
            if self.holes.has_given_up {
                return self.holes.may_lack_uses.then_some(Ty::ERROR);
            }
            self.holes.is_waiting = true;
        }
        Some(ty)
    }

    /// The type with the holes that have been filled replaced.
    pub(super) fn settled(&mut self, ty: Ty) -> Ty {
        if self.program.types.has_hole(ty) { self.inference.resolve(&mut self.program.types, ty) } else { ty }
    }

    pub(super) fn is_hole(&self, ty: Ty) -> bool {
        matches!(self.program.types[ty], Type::Hole(_))
    }

    /// Fills a hole with a type of this shape, whose unknown parts become holes.
    pub(super) fn shape_hole(&mut self, hole: Ty, shape: Ty) -> Ty {
        let inference = &mut *self.inference;
        let shaped = self.program.types.map_parts(shape, |types, _| inference.hole(types));
        self.unifies(hole, shaped);
        shaped
    }

    /// Whether the types are the same, once any holes in them are filled to make them so.
    pub(super) fn unifies(&mut self, a: Ty, b: Ty) -> bool {
        let types = &self.program.types;
        fits(a, b) || (types.has_hole(a) || types.has_hole(b)) && self.inference.unify(types, a, b)
    }

    /// Converts a value where a `T?`, a Float or `Json` is expected and no reader could be surprised.
    pub(super) fn coerce(&mut self, value: Expr, expected: Ty) -> Expr {
        let (expected, span) = (self.settled(expected), value.span);
        let types = &self.program.types;
        match (types.present(expected), &value.kind) {
            _ if fits(expected, value.ty) || self.is_hole(value.ty) => value,
            (None, &ExprKind::Int(number))
                if expected == Ty::FLOAT && value.ty == Ty::INT && number.unsigned_abs() <= 1 << 53 =>
            {
                Expr { kind: ExprKind::Float(number as f64), ty: Ty::FLOAT, span }
            }
            (None, _)
                if types.is(expected, RecordKind::Json) && types.satisfies(value.ty, Bound::Json, &[]) =>
            {
                self.call_known(KnownItem::ToJson, vec![value], span)
            }
            (None, _) => value,
            (Some(_), _) if types.present(value.ty).is_some() && self.unifies(expected, value.ty) => value,
            (Some(inner), _)
                if value.ty == inner && self.program.types.is(inner, RecordKind::Json) && self.is_user() =>
            {
                self.call_known(KnownItem::UnlessNull, vec![value], span)
            }
            (Some(inner), _) => {
                let value = self.coerce(value, inner);
                if !self.unifies(inner, value.ty) {
                    return value;
                }
                Expr {
                    kind: ExprKind::Record(vec![Expr::int(PRESENT as i64, span), value], vec![TAG, PRESENT]),
                    ty: expected,
                    span,
                }
            }
        }
    }

    /// The one among the types of some alternatives that the others may be converted to.
    pub(super) fn widest(&self, candidates: impl IntoIterator<Item = Ty>) -> Option<Ty> {
        let types = &self.program.types;
        let is_wider = |wide: Ty, narrow: Ty| {
            let inner = types.present(wide).filter(|_| types.present(narrow).is_none());
            inner.is_some() || (wide, narrow) == (Ty::FLOAT, Ty::INT)
        };
        candidates.into_iter().reduce(|widest, next| if is_wider(next, widest) { next } else { widest })
    }

    /// Converts a value, and reports it if it still has another type.
    pub(super) fn convert(&mut self, value: Expr, ty: Ty, what: &str) -> Expr {
        let value = self.coerce(value, ty);
        self.require(ty, &value, Code::TypeMismatch, &|| what.to_owned());
        value
    }
}

pub(super) fn none(ty: Ty, span: Span) -> Expr {
    Expr { kind: ExprKind::Record(vec![Expr::int(0, span)], vec![TAG]), ty, span }
}
