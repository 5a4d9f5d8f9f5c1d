//! Decides how each type is represented: as a few scalars, or as one reference.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Lowering;
use crate::ir::Repr;
use crate::types::{Ty, Type};

/// A record of more scalars than this lives in a block of its own.
const MAX_UNBOXED: usize = 8;

#[derive(Default)]
pub struct Layouts {
    known: HashMap<Ty, Rc<[Repr]>>,
    in_progress: HashSet<Ty>,
    boxed: HashSet<Ty>,
}

impl Lowering<'_> {
    /// The scalars in which a value of the type travels.
    pub(super) fn reprs(&mut self, ty: Ty) -> Rc<[Repr]> {
        if let Some(known) = self.layouts.known.get(&ty) {
            return known.clone();
        }
        let reprs: Rc<[Repr]> = match self.types[ty] {
            Type::Unit
            | Type::Currency(_)
            | Type::Overloads
            | Type::Error
            | Type::Param(..)
            | Type::Infer(_) => [].into(),
            Type::Int | Type::Handle | Type::Rounding | Type::Money(_) => [Repr::Int].into(),
            Type::Float => [Repr::Float].into(),
            Type::Bool | Type::Word => [Repr::Word].into(),
            Type::Vector => [Repr::Vector].into(),
            Type::Text | Type::List(_) | Type::Map(..) | Type::Secret(_) | Type::Function(..) => {
                [Repr::Ref(ty)].into()
            }
            Type::Record(_) => {
                // A record that holds itself directly can never be built, but it can be mentioned.
                let is_cyclic = !self.layouts.in_progress.insert(ty);
                let contents = if is_cyclic { Vec::new() } else { self.contents(ty) };
                if is_cyclic || contents.len() > MAX_UNBOXED {
                    self.layouts.boxed.insert(ty);
                }
                if self.layouts.boxed.contains(&ty) { [Repr::Ref(ty)].into() } else { contents.into() }
            }
        };
        self.layouts.known.insert(ty, reprs.clone());
        reprs
    }

    pub(super) fn is_boxed(&mut self, ty: Ty) -> bool {
        matches!(self.types[ty], Type::Record(_))
            && *self.reprs(ty) == [Repr::Ref(ty)]
            && self.layouts.boxed.contains(&ty)
    }

    pub(super) fn field_types(&self, record: Ty) -> Vec<Ty> {
        let Type::Record(id) = self.types[record] else { return Vec::new() };
        self.types.records[id].fields.iter().map(|field| field.ty).collect()
    }

    /// The scalars of all of a record's fields, in order.
    pub(super) fn contents(&mut self, record: Ty) -> Vec<Repr> {
        self.field_types(record).into_iter().flat_map(|field| self.reprs(field).to_vec()).collect()
    }

    pub(super) fn holds_references(&mut self, ty: Ty) -> bool {
        self.reprs(ty).iter().any(|repr| repr.is_ref())
    }

    pub(super) fn size_of(&mut self, ty: Ty) -> u32 {
        self.reprs(ty).iter().map(|repr| repr.bytes()).sum()
    }
}

/// Each scalar with its offset, when they are packed from `start`.
pub fn packed(reprs: &[Repr], start: u32) -> impl Iterator<Item = (Repr, u32)> {
    reprs.iter().scan(start, |next, &repr| Some((repr, std::mem::replace(next, *next + repr.bytes()))))
}
