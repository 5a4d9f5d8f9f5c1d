//! Finds the part of a variable that an update is for, and writes the code that replaces it.
//!
//! ```text
//! m[k].push(x)      item = m[k]; rest = vacate(m, k); m = replace_item(rest, k, push(item, x))
//! ```
//!
//! Each container lets go of the part before that is changed, so the change is in place at any depth.

use sabline_abi::Code;

use super::body::{Checker, error_expr};
use super::loop_operand::Segment;
use crate::hir::{Block, Expr, ExprKind, LocalId, OnFailure, Statement};
use crate::known::KnownItem;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{Bound, RecordKind, Ty, Type};

/// A variable, and the fields and items that lead to a part of it.
pub(super) struct Place {
    pub local: LocalId,
    root: Expr,
    steps: Vec<Step>,
    /// The same steps, for comparing places.
    pub path: Vec<Segment>,
    pub ty: Ty,
    pub span: Span,
    /// Whether making the new value can fail, so that the containers must stay whole meanwhile.
    pub update_can_fail: bool,
}

enum Step {
    Field(usize),
    /// The key has been evaluated.
    Item {
        key: Expr,
        is_from_end: bool,
        ty: Ty,
        span: Span,
    },
}

/// Whether an update puts another value in a place, or changes the value that is there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Replace,
    Modify,
}

/// What an update does with the old value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Old {
    Ignored,
    Required,
    /// A missing key starts from zero or empty.
    OrEmpty,
}

impl Checker<'_> {
    pub(super) fn variable_type(&mut self, name: ast::Name) -> Option<Ty> {
        match self.flow.lookup(name.symbol) {
            Some(binding) => Some(self.settled(self.locals[binding.local].ty)),
            None => self.variable(name).map(|constant| constant.ty),
        }
    }

    /// The type of an expression that is written as a place, without checking its keys.
    pub(super) fn place_type(&mut self, expr: &ast::Expr) -> Option<Ty> {
        let ty = match &expr.kind {
            &ast::ExprKind::Name(name) => {
                self.flow.lookup(name.symbol).map(|binding| self.locals[binding.local].ty)?
            }
            ast::ExprKind::Field(record, name) => {
                let record = self.place_type(record)?;
                let index = self.field_index(record, *name)?;
                self.program.types.field_type(record, index)
            }
            ast::ExprKind::Index(parts) => {
                let container = self.place_type(&parts[0])?;
                self.key_and_item(container)?.1
            }
            _ => return None,
        };
        Some(self.settled(ty))
    }

    /// For a container whose items can be assigned. JSON takes two types of key.
    fn key_and_item(&mut self, mut container: Ty) -> Option<(Option<Ty>, Ty)> {
        if self.is_hole(container) {
            let map = self.program.types.intern(Type::Map(Ty::INT, Ty::INT));
            container = self.shape_hole(container, map);
        }
        match self.program.types[container] {
            Type::List(item) => Some((Some(Ty::INT), item)),
            Type::Map(key, value) => Some((Some(key), value)),
            _ => self.program.types.is(container, RecordKind::Json).then_some((None, container)),
        }
    }

    /// Checks what is to be updated. Its keys are evaluated by statements that are added to `out`.
    pub(super) fn place(&mut self, expr: &ast::Expr, change: Change, out: &mut Block) -> Option<Place> {
        let place = self.path_to(expr, out)?;
        let depth = place.steps.len().saturating_sub(usize::from(change == Change::Replace));
        self.note_update(place.local, depth, place.root.span);
        Some(place)
    }

    fn path_to(&mut self, expr: &ast::Expr, out: &mut Block) -> Option<Place> {
        let mut place = match &expr.kind {
            &ast::ExprKind::Name(name) => return self.root_place(name),
            ast::ExprKind::Field(whole, _) => self.path_to(whole, out)?,
            ast::ExprKind::Index(parts) => self.path_to(&parts[0], out)?,
            _ => {
                if self.expr(expr, None).ty != Ty::ERROR {
                    self.error(
                        Code::BadAssignment,
                        expr.span,
                        "only a variable, or a field or an item of one, can be updated",
                    )
                    .fix(match expr.kind {
                        ast::ExprKind::Slice(..) => "join the parts, as in `xs = xs[:a] + new + xs[b:]`",
                        ast::ExprKind::OptionalChain(_) => {
                            "write `if let value = x { value.field = …  x = value }`"
                        }
                        _ => "put the value in a variable first; compare with `==`",
                    });
                }
                return None;
            }
        };
        let whole = Expr::zero(self.settled(place.ty), place.span);
        if let ast::ExprKind::Field(_, name) = expr.kind {
            let field = self.field(whole, name, expr.span);
            let ExprKind::Field(_, index) = field.kind else { return None };
            place.steps.push(Step::Field(index));
            place.path.push(Segment::Field(index));
            place.ty = field.ty;
        } else if let ast::ExprKind::Index(parts) = &expr.kind {
            let (key, item) = self.key_of(&whole, &parts[1])?;
            let is_from_end = self.counts_from_end(whole.ty, &parts[1]);
            place.path.push(self.item_segment(whole.ty, key.span));
            place.steps.push(Step::Item { key: self.hold(key, out), is_from_end, ty: item, span: expr.span });
            place.ty = item;
        }
        Some(Place { ty: self.settled(place.ty), span: expr.span, ..place })
    }

    fn root_place(&mut self, name: ast::Name) -> Option<Place> {
        let reads = self.updates.read_count();
        let Some(root) = self.read(name) else {
            self.report_undeclared_variable(name);
            return None;
        };
        let local = root.as_local().filter(|_| root.ty != Ty::ERROR)?;
        self.updates.forget_reads(local, reads);
        if !self.report_fixed_variable(name) {
            self.report_updated_parameter(local, name);
        }
        Some(Place {
            local,
            ty: self.settled(root.ty),
            root,
            steps: Vec::new(),
            path: Vec::new(),
            span: name.span,
            update_can_fail: false,
        })
    }

    /// The checked key, and the type of the item.
    fn key_of(&mut self, container: &Expr, key: &ast::Expr) -> Option<(Expr, Ty)> {
        let Some((expected, item)) = self.key_and_item(container.ty) else {
            let message = format!("the items of {} cannot be assigned", self.describe_type(container.ty));
            self.error(Code::BadAssignment, container.span, message)
                .fix("build a new one from its slices, or make it a list");
            return None;
        };
        let key = self.value_of(key, expected, &|| "the key".to_owned());
        if expected.is_none() && !self.program.types.satisfies(key.ty, Bound::Key, &[]) {
            self.error(Code::TypeMismatch, key.span, "JSON is indexed by an Int or a Text")
                .fix("convert it with `from_json`");
            return None;
        }
        expected.is_none_or(|expected| self.unifies(expected, key.ty)).then_some((key, item))
    }

    /// Adds the statements that give a place a new value, which `change` makes from the old one.
    pub(super) fn rewrite(
        &mut self,
        place: &Place,
        old: Old,
        out: &mut Block,
        change: impl FnOnce(&mut Self, Expr, &mut Block) -> Expr,
    ) {
        let (mut current, mut containers) = (place.root.clone(), Vec::new());
        for (index, step) in place.steps.iter().enumerate() {
            current.ty = self.settled(current.ty);
            let next = place.steps.get(index + 1);
            let part = match *step {
                Step::Field(field) => {
                    containers.push((current.clone(), None));
                    self.field_of(current, field, place.span)
                }
                Step::Item { ref key, is_from_end, ty, span } => {
                    let mut key = key.clone();
                    if is_from_end {
                        let position = self.position_from_end(KnownItem::FromEnd, current.clone(), key);
                        key = self.hold(position, out);
                    }
                    let ty = self.settled(ty);
                    if next.is_none() && old == Old::Ignored {
                        containers.push((current, Some((KnownItem::ReplaceItem, key, span))));
                        current = Expr::zero(ty, span);
                        break;
                    }
                    if matches!(self.program.types[current.ty], Type::List(_)) && !place.update_can_fail {
                        let opened = self.call_known(KnownItem::Opened, vec![current], span);
                        let list = self.hold(opened, out);
                        let item =
                            self.call_known(KnownItem::TakenItem, vec![list.clone(), key.clone()], span);
                        containers.push((list, Some((KnownItem::Restored, key, span))));
                        current = self.hold(item, out);
                        continue;
                    }
                    let is_map_on_the_way =
                        next.is_some() && !matches!(self.program.types[ty], Type::List(_));
                    let may_be_missing = is_map_on_the_way || next.is_none() && old == Old::OrEmpty;
                    let item = self.item_to_update(current.clone(), key.clone(), ty, may_be_missing, span);
                    let is_there =
                        matches!(self.program.known_call(&item), Some((KnownItem::ExistingItem, _)))
                            && matches!(self.program.types[current.ty], Type::Map(..));
                    let store = if is_there { KnownItem::Restored } else { KnownItem::ReplaceItem };
                    let item = self.hold(item, out);
                    if !matches!(ty, Ty::INT | Ty::FLOAT | Ty::BOOL) {
                        let vacated = self.call_known(KnownItem::Vacate, vec![current, key.clone()], span);
                        current = self.hold(vacated, out);
                    }
                    containers.push((current, Some((store, key, span))));
                    current = item;
                    continue;
                }
            };
            current = self.hold(part, out);
        }
        current.ty = self.settled(current.ty);
        let changed = change(self, current, out);
        let mut value = self.convert(changed, place.ty, "the new value");
        if !self.unifies(place.ty, value.ty) {
            value = error_expr(place.span);
        }
        for (step, (container, key)) in place.steps.iter().zip(containers).rev() {
            value = match (step, key) {
                (&Step::Field(index), _) => self.with_field(container, index, value),
                (_, key) => {
                    let Some((store, key, span)) = key else { continue };
                    self.call_known(store, vec![container, key, value], span)
                }
            };
        }
        self.note_secret(place.local, |checker| checker.secret_origin(&value));
        self.updates.written.push(place.local);
        self.note_path_written(place.local, place.path.clone(), place.span);
        out.push(Statement { span: place.span, ..Statement::set(place.local, value) });
    }

    fn item_to_update(
        &mut self,
        container: Expr,
        key: Expr,
        ty: Ty,
        may_be_missing: bool,
        span: Span,
    ) -> Expr {
        let types = &self.program.types;
        let empty = match types[ty] {
            _ if !may_be_missing => None,
            _ if types.is(container.ty, RecordKind::Json) => {
                return self.call_known(KnownItem::ItemOrNull, vec![container, key], span);
            }
            _ if !matches!(types[container.ty], Type::Map(..)) => None,
            Type::Int => Some(ExprKind::Int(0)),
            Type::List(_) => Some(ExprKind::List(Vec::new())),
            Type::Map(..) => Some(ExprKind::Map(Vec::new())),
            Type::Float | Type::Text | Type::Money(_) | Type::Hole(_) => Some(ExprKind::Zero),
            // Their zeros are the empty set, heap and bytes, and null.
            _ => types.record(ty).filter(|(record, _)| record.kind.is_opaque()).map(|_| ExprKind::Zero),
        };
        match empty {
            Some(kind) => {
                self.call_known(KnownItem::GetOr, vec![container, key, Expr { kind, ty, span }], span)
            }
            None => self.call_known(KnownItem::ExistingItem, vec![container, key], span),
        }
    }

    fn with_field(&mut self, record: Expr, changed: usize, value: Expr) -> Expr {
        let (count, span) = (self.program.types.field_types(record.ty).len(), record.span);
        let others = (0..count).filter(|&index| index != changed);
        let mut values: Vec<_> =
            others.clone().map(|index| self.field_of(record.clone(), index, span)).collect();
        values.push(value);
        Expr { kind: ExprKind::Record(values, others.chain([changed]).collect()), ty: record.ty, span }
    }

    /// What a place holds now. A missing key on the way is a failure.
    pub(super) fn read_place(&mut self, place: &Place, on_failure: OnFailure) -> Expr {
        place.steps.iter().fold(place.root.clone(), |mut whole, step| {
            whole.ty = self.settled(whole.ty);
            match *step {
                Step::Field(index) => self.field_of(whole, index, place.span),
                Step::Item { ref key, is_from_end, span, .. } => {
                    let key = if is_from_end {
                        self.position_from_end(KnownItem::FromEnd, whole.clone(), key.clone())
                    } else {
                        key.clone()
                    };
                    let is_list = matches!(self.program.types[whole.ty], Type::List(_));
                    let item = self.call_known(KnownItem::Get, vec![whole, key], span);
                    if is_list { item } else { item.failing(on_failure) }
                }
            }
        })
    }
}
