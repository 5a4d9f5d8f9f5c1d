//! Finds the values that no arm of a `match` covers, and the arms that no value reaches.
//!
//! Both are one question, as in Maranget's "Warnings for pattern matching": is there a value that matches this row of
//! patterns and none of the rows above it?

use sabline_abi::Code;

use super::body::Checker;
use crate::source::Span;
use crate::syntax::ast;
use crate::types::{RecordKind, Ty, Type};

/// The question is NP-hard, so the rows that are looked at are counted.
const MAX_STEPS: usize = 20_000_000;

/// A pattern, with only what decides which values it matches.
#[derive(Default)]
pub(super) enum Shape {
    #[default]
    Any,
    Node(Tag, Vec<Shape>),
    Or(Vec<Shape>),
}

impl Shape {
    /// Whether some value could match two alternatives of one `|`.
    pub fn has_overlap(&self) -> bool {
        match self {
            Shape::Any => false,
            Shape::Node(_, parts) => parts.iter().any(Shape::has_overlap),
            Shape::Or(all) => all
                .iter()
                .enumerate()
                .any(|(at, one)| one.has_overlap() || all[..at].iter().any(|other| one.overlaps(other))),
        }
    }

    fn overlaps(&self, other: &Shape) -> bool {
        match (self, other) {
            (Shape::Any, _) | (_, Shape::Any) => true,
            (Shape::Or(all), one) | (one, Shape::Or(all)) => all.iter().any(|shape| shape.overlaps(one)),
            (Shape::Node(a, firsts), Shape::Node(b, seconds)) => {
                a == b && firsts.iter().zip(seconds).all(|(a, b)| a.overlaps(b))
            }
        }
    }

    pub fn list(items: Vec<Shape>, has_rest: bool) -> Shape {
        let end = if has_rest { Shape::Any } else { Shape::Node(Tag::Variant(0), Vec::new()) };
        items.into_iter().rfold(end, |rest, item| Shape::Node(Tag::Variant(1), vec![item, rest]))
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum Tag {
    /// A record and a tuple have one variant, and a Bool has two. A list is empty, or an item and the rest.
    Variant(usize),
    /// One of endlessly many values, by its spelling.
    Literal(String),
}

/// Its first column is its last item.
type Row<'a> = Vec<&'a Shape>;

impl Checker<'_> {
    pub(super) fn report_gaps(&mut self, arms: &[(Shape, &ast::Arm)], ty: Ty, subject: Span) {
        let (mut rows, mut steps) = (Vec::new(), 0);
        for (shape, arm) in arms {
            if self.witness(rows.clone(), vec![shape], vec![ty], &mut steps).is_none() && steps < MAX_STEPS {
                let fix = "remove it, or move it up; a name in lower case matches anything, so compare with `n if n == limit`";
                // A last `_` is only caution.
                let is_caution = self.program.sources.text(arm.pattern.span) == "_"
                    && rows.iter().all(|row: &Row| !matches!(row[0], Shape::Any));
                let report = if is_caution { Self::warning } else { Self::error };
                report(self, Code::BadMatch, arm.pattern.span, "no value reaches this arm").fix(fix);
            }
            rows.extend(arm.guard.is_none().then(|| vec![shape]));
        }
        if let Some(missing) = self.witness(rows, vec![&Shape::Any], vec![ty], &mut steps) {
            let missing = missing.concat();
            self.error(Code::BadMatch, subject, format!("this `match` has no arm for `{missing}`"))
                .fix(format!("add `{missing} => …`"));
        } else if steps >= MAX_STEPS {
            self.error(Code::TooLarge, subject, "this `match` has too many cases to check")
                .fix("split it into several");
        }
    }

    /// A pattern for each column, with which `wanted` matches and no row does.
    fn witness<'a>(
        &mut self,
        rows: Vec<Row<'a>>,
        mut wanted: Row<'a>,
        mut types: Vec<Ty>,
        steps: &mut usize,
    ) -> Option<Vec<String>> {
        *steps += (rows.len() + 1) * (wanted.len() + 1);
        if *steps >= MAX_STEPS {
            return None;
        }
        let (Some(first), Some(ty)) = (wanted.pop(), types.pop()) else {
            return rows.is_empty().then(Vec::new);
        };
        let rows = without_alternatives(rows);
        let tags = match first {
            Shape::Or(alternatives) => {
                let with =
                    |alternative| ([&wanted[..], &[alternative]].concat(), [&types[..], &[ty]].concat());
                return alternatives
                    .iter()
                    .map(with)
                    .find_map(|(wanted, types)| self.witness(rows.clone(), wanted, types, steps));
            }
            Shape::Node(tag, _) => vec![tag.clone()],
            Shape::Any => {
                let variants = (0..self.variant_count(ty)).map(Tag::Variant);
                let is_named = |tag: &Tag| {
                    rows.iter().any(|row| matches!(row.last(), Some(Shape::Node(named, _)) if named == tag))
                };
                let (named, unnamed): (Vec<_>, Vec<_>) = variants.partition(is_named);
                if named.is_empty() || !unnamed.is_empty() {
                    let mut found = self.witness(specialised(&rows, None, 0), wanted, types, steps)?;
                    let missing = unnamed.iter().filter(|_| !named.is_empty()).map(|tag| {
                        let blanks = vec!["_".to_owned(); self.parts(ty, tag).len()];
                        self.spell(ty, tag, blanks)
                    });
                    found.push(
                        missing
                            .reduce(|so_far, next| format!("{so_far} | {next}"))
                            .unwrap_or_else(|| "_".to_owned()),
                    );
                    return Some(found);
                }
                named
            }
        };
        tags.iter().find_map(|tag| {
            let parts = self.parts(ty, tag);
            let wanted = specialised(&[[&wanted[..], &[first]].concat()], Some(tag), parts.len()).pop()?;
            let types = types.iter().chain(parts.iter().rev()).copied().collect();
            let mut found = self.witness(specialised(&rows, Some(tag), parts.len()), wanted, types, steps)?;
            let fields = found.drain(found.len() - parts.len()..).rev().collect();
            found.push(self.spell(ty, tag, fields));
            Some(found)
        })
    }

    /// 0 if it has too many values to list.
    fn variant_count(&self, ty: Ty) -> usize {
        match self.program.types.record(ty) {
            Some((record, _)) if !record.kind.is_opaque() || !self.is_user() => record.variants.len().max(1),
            _ if matches!(self.program.types[ty], Type::Bool | Type::List(_)) => 2,
            _ => 0,
        }
    }

    fn parts(&mut self, ty: Ty, tag: &Tag) -> Vec<Ty> {
        let &Tag::Variant(variant) = tag else { return Vec::new() };
        let types = &mut self.program.types;
        if let Type::List(item) = types[ty] {
            return [item, ty].repeat(variant);
        }
        match types.variants(ty).get(variant) {
            Some(variant) => variant.fields.clone().map(|index| types.field_type(ty, index)).collect(),
            None => types.field_types(ty),
        }
    }

    fn spell(&self, ty: Ty, tag: &Tag, fields: Vec<String>) -> String {
        let variant = match tag {
            Tag::Literal(spelling) => return spelling.clone(),
            &Tag::Variant(variant) => variant,
        };
        if let Type::List(_) = self.program.types[ty] {
            let [first, rest] = &fields[..] else { return "[]".to_owned() };
            return match rest.strip_prefix('[') {
                Some("]") => format!("[{first}]"),
                others => format!("[{first}, {}", others.unwrap_or("..]")),
            };
        }
        let Some((record, _)) = self.program.types.record(ty) else { return (variant == 1).to_string() };
        let name =
            &self.program.symbols[record.variants.get(variant).map_or(record.name, |variant| variant.name)];
        match (record.kind, &fields[..]) {
            (RecordKind::Optional, []) => "none".to_owned(),
            (RecordKind::Optional, _) => fields.concat(),
            (_, []) => name.to_owned(),
            _ => format!("{name}({})", fields.join(", ")),
        }
    }
}

/// With a row for each alternative in the first column.
fn without_alternatives(mut unvisited: Vec<Row>) -> Vec<Row> {
    let mut rows = Vec::new();
    while let Some(row) = unvisited.pop() {
        match row.split_last() {
            Some((Shape::Or(alternatives), rest)) => {
                unvisited.extend(alternatives.iter().map(|shape| [rest, &[shape]].concat()))
            }
            _ => rows.push(row),
        }
    }
    rows
}

/// The rows that match a value with this tag, with its fields in place of their first column.
fn specialised<'a>(rows: &[Row<'a>], tag: Option<&Tag>, field_count: usize) -> Vec<Row<'a>> {
    let row = |row: &Row<'a>| {
        let (&first, rest) = row.split_last()?;
        let fields = match first {
            Shape::Node(own, fields) => (Some(own) == tag).then(|| fields.iter().rev().collect())?,
            _ => vec![&Shape::Any; field_count],
        };
        Some([rest, &fields].concat())
    };
    rows.iter().filter_map(row).collect()
}
