//! Finds the variable with which a value would share its parts, in a language where nothing is copied unasked.

use super::body::Checker;
use crate::hir::{Callee, Expr, ExprKind, LocalId};
use crate::known::KnownItem;
use crate::source::Origin;
use crate::types::{RecordKind, Ty, Type, Types};

#[derive(Clone, Copy)]
pub(super) struct Original {
    pub variable: LocalId,
    /// How many containers around the shared parts are new. `sort(rows)` has one: the list, but not its rows.
    pub new_levels: usize,
}

impl Original {
    /// For what lies `levels` deep in the value.
    pub fn inside(self, levels: usize) -> Original {
        Original { new_levels: self.new_levels.saturating_sub(levels), ..self }
    }

    fn wrapped(self, levels: usize) -> Original {
        Original { new_levels: self.new_levels + levels, ..self }
    }
}

impl Checker<'_> {
    pub(super) fn set_original(&mut self, local: LocalId, original: Option<Original>) {
        match original.filter(|original| original.variable != local) {
            Some(original) => self.updates.originals.insert(local, original),
            None => self.updates.originals.remove(&local),
        };
    }

    pub(super) fn original_of(&self, value: &Expr) -> Option<Original> {
        let is_optional = |ty| self.program.types.present(ty).is_some();
        match &value.kind {
            &ExprKind::Local { local, .. } if self.locals[local].name.is_some() => {
                Some(Original { variable: local, new_levels: 0 })
            }
            ExprKind::Local { local, .. } => self.updates.originals.get(local).copied(),
            ExprKind::Field(whole, _) => {
                Some(self.original_of(whole)?.inside(usize::from(!is_optional(whole.ty))))
            }
            ExprKind::Fallback(parts) => self.original_of(&parts[0]),
            ExprKind::Conditional(parts) => self.original_of(&parts[1]),
            ExprKind::Bind(_, parts) => self.original_of(parts.last()?),
            ExprKind::Block(_, result) => self.original_of(result),
            ExprKind::Record(values, _) if is_optional(value.ty) => self.original_of(values.last()?),
            ExprKind::List(items) => Some(self.original_of(items.first()?)?.wrapped(1)),
            ExprKind::Call(_) => self.original_of_result(value),
            _ => None,
        }
    }

    /// A library function's signature shows which parts of its first argument it passes on, and how deep they lie.
    fn original_of_result(&self, value: &Expr) -> Option<Original> {
        use KnownItem::*;
        let ExprKind::Call(call) = &value.kind else { return None };
        let Callee::Function(id, _) = call.callee else { return None };
        let (callee, types) = (&self.program.signatures[id], &self.program.types);
        if callee.origin == Origin::User || callee.known == Some(Copy) {
            return None;
        }
        let (original, declared) = (self.original_of(call.args.first()?)?, callee.params[0].ty);
        if types.is(declared, RecordKind::Json) {
            let is_part = matches!(callee.known?, Get | Entries | Values | Iterated | UnlessNull);
            let depth = depth_of(types, callee.result, &|ty| ty == declared).filter(|_| is_part)?;
            return Some(original.wrapped(depth));
        }
        (0..callee.variables.len()).rev().find_map(|variable| {
            let is_variable = |ty| matches!(types[ty], Type::Param(index, _) if index == variable);
            let [before, after] = [declared, callee.result].map(|ty| depth_of(types, ty, &is_variable));
            Some(original.inside(before?).wrapped(after?))
        })
    }
}

/// How many containers lie around a part of a type.
fn depth_of(types: &Types, ty: Ty, is_sought: &dyn Fn(Ty) -> bool) -> Option<usize> {
    if is_sought(ty) {
        return Some(0);
    }
    let inner = types[ty].parts().find_map(|part| depth_of(types, part, is_sought))?;
    Some(inner + usize::from(types.present(ty).is_none()))
}
