//! Decides how each type is represented: as a few scalars, or as one reference.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Lowering;
use crate::ir::Repr;
use crate::types::{RecordKind, Ty, Type};

/// A record of more scalars than this lives in a block of its own.
const MAX_UNBOXED: usize = 8;

#[derive(Default)]
pub struct Layouts {
    known: HashMap<Ty, Rc<[Repr]>>,
    in_progress: HashSet<Ty>,
    boxed: HashSet<Ty>,
    fields: HashMap<Ty, Rc<FieldLayout>>,
}

/// Where a record's fields lie. The variants of an enum share scalars of the same kind, and the rest are zero.
#[derive(Default)]
pub(super) struct FieldLayout {
    pub scalars: Vec<Repr>,
    /// Each field's type, and the positions of its scalars.
    pub fields: Vec<(Ty, Vec<usize>)>,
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
            | Type::Hole(_)
            | Type::Infer(_) => [].into(),
            Type::Int | Type::Handle | Type::Rounding | Type::Money(_) => [Repr::Int].into(),
            Type::Float => [Repr::Float].into(),
            Type::Bool | Type::Word => [Repr::Word].into(),
            Type::Vector => [Repr::Vector].into(),
            Type::Text | Type::List(_) | Type::Map(..) | Type::Secret(_) | Type::Function(..) => {
                [Repr::Ref(ty)].into()
            }
            Type::Record(id, _) => {
                // Every cycle has a declared record in it, and that is the one to box.
                let kind = self.types.records[id].kind;
                let is_cyclic = kind == RecordKind::Declared && !self.layouts.in_progress.insert(ty);
                let contents = if is_cyclic { Vec::new() } else { self.contents(ty) };
                if is_cyclic || contents.len() > MAX_UNBOXED && kind != RecordKind::Optional {
                    self.layouts.boxed.insert(ty);
                }
                if self.layouts.boxed.contains(&ty) { [Repr::Ref(ty)].into() } else { contents.into() }
            }
        };
        self.layouts.known.insert(ty, reprs.clone());
        reprs
    }

    pub(super) fn is_boxed(&mut self, ty: Ty) -> bool {
        matches!(self.types[ty], Type::Record(..))
            && *self.reprs(ty) == [Repr::Ref(ty)]
            && self.layouts.boxed.contains(&ty)
    }

    pub(super) fn field_layout(&mut self, record: Ty) -> Rc<FieldLayout> {
        if let Some(known) = self.layouts.fields.get(&record) {
            return known.clone();
        }
        let starts: Vec<_> = self.types.variants(record).iter().map(|variant| variant.fields.start).collect();
        let (mut layout, mut free) = (FieldLayout::default(), Vec::new());
        for (index, ty) in self.types.field_types(record).into_iter().enumerate() {
            if starts.binary_search(&index).is_ok() {
                // All but the tag.
                free = (1..layout.scalars.len()).collect();
            }
            let mut positions = Vec::new();
            for &repr in self.reprs(ty).iter() {
                positions.push(match free.iter().position(|&at| layout.scalars[at] == repr) {
                    Some(found) => free.remove(found),
                    None => {
                        layout.scalars.push(repr);
                        layout.scalars.len() - 1
                    }
                });
            }
            layout.fields.push((ty, positions));
        }
        self.layouts.fields.entry(record).or_insert(Rc::new(layout)).clone()
    }

    /// The scalars of all of a record's fields.
    pub(super) fn contents(&mut self, record: Ty) -> Vec<Repr> {
        self.field_layout(record).scalars.clone()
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
