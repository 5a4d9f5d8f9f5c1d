//! Generates `match`, and the patterns that bind names.

use super::expression::receiver;
use super::types::{Shape, Type};
use super::{Access, Generator};

/// What the patterns of one `match` share.
#[derive(Default)]
struct Patterns {
    /// Whether a name for an optional binds the value inside. If not, no arm may have `none`.
    unwraps: bool,
    /// The arms with `none` that make those names do so.
    none_arms: Vec<String>,
    may_bind: bool,
    /// Whether some value does not fit what has been written since this was cleared.
    can_miss: bool,
}

impl Generator {
    /// A name, or a tuple of them, for `let`, `for` and lambdas.
    pub(super) fn binding(&mut self, ty: &Type) -> String {
        match ty {
            Type::Tuple(parts) if !self.one_in(3) => {
                format!("({})", parts.iter().map(|part| self.binding(part)).collect::<Vec<_>>().join(", "))
            }
            _ => self.bind(ty.clone(), Access::Read),
        }
    }

    /// An arm that no value reaches is refused, so only the last few have no guard.
    pub(super) fn match_(&mut self, depth: usize, body: impl Fn(&mut Generator) -> String) -> String {
        let ty = self.subject_type();
        let subject = receiver(self.expression(&ty, depth));
        let mut patterns = Patterns { unwraps: !self.one_in(4), may_bind: true, ..Patterns::default() };
        let first = self.variables.len();
        let arm = |generator: &mut Generator, head: String| {
            let arm = format!("{head} => {}", body(generator));
            generator.variables.truncate(first);
            arm
        };
        let mut arms = Vec::new();
        for _ in 0..self.between(0, 2) {
            let pattern = self.pattern(&ty, 2, "#", &mut patterns);
            let head = self.guarded(&pattern);
            arms.push(arm(self, head));
        }
        let last_arms = self.last_arms(&ty, &mut patterns, &arm);
        for pattern in patterns.none_arms {
            let (head, at) = (self.guarded(&pattern), self.between(0, arms.len()));
            arms.insert(at, arm(self, head));
        }
        format!(
            "match {subject} {{ {} }}",
            [arms, last_arms].concat().join(if self.one_in(2) { ", " } else { "\n" })
        )
    }

    /// Together they cover every value. `arm` gives a pattern its body.
    fn last_arms(
        &mut self,
        ty: &Type,
        patterns: &mut Patterns,
        arm: &impl Fn(&mut Generator, String) -> String,
    ) -> Vec<String> {
        let (shapes, mut arms) = (self.shapes(ty), Vec::new());
        patterns.can_miss = false;
        if shapes.len() > 1 && self.one_in(2) {
            for shape in &shapes {
                let pattern = self.shape_pattern(shape, 0, "#", patterns);
                arms.push(arm(self, pattern));
            }
        } else if ty != ty.unwrapped() && patterns.unwraps && self.one_in(2) {
            let name = self.bind(ty.unwrapped().clone(), Access::Read);
            arms.extend([arm(self, name), arm(self, "none".to_owned())]);
        } else if let Some(pattern) = self.one_in(2).then(|| self.alternatives_that_bind(ty)).flatten() {
            arms.push(arm(self, pattern));
            patterns.can_miss = shapes.len() > 2;
        } else {
            let pattern = self.pattern(ty, 2, "#", patterns);
            arms.push(arm(self, pattern));
        }
        if patterns.can_miss {
            arms.push(arm(self, "_".to_owned()));
        }
        arms
    }

    fn subject_type(&mut self) -> Type {
        let has_patterns =
            |ty: &&Type| matches!(ty, Type::Optional(_) | Type::List(_)) || !self.shapes(ty).is_empty();
        let types: Vec<_> = self.types.iter().filter(has_patterns).cloned().collect();
        match (self.between(0, 5), self.one_of(&types)) {
            (0, _) => self.data_type().and(&self.data_type()),
            (1, _) | (_, None) => self.data_type(),
            (_, Some(ty)) => ty,
        }
    }

    fn guarded(&mut self, pattern: &str) -> String {
        format!("{pattern} if {}", self.expression(&Type::Bool, 1))
    }

    /// Two variants that give one name its value.
    fn alternatives_that_bind(&mut self, ty: &Type) -> Option<String> {
        let mut shapes = self.shapes(ty);
        let first = shapes.pop()?;
        let second = self.one_of(&shapes)?;
        let bound = self.one_of(&first.fields).filter(|field| field.ty == *field.ty.unwrapped())?;
        let other = second.fields.iter().find(|field| field.ty == bound.ty)?;
        let name = self.bind(bound.ty, Access::Read);
        Some(format!("{}({}: {name}) | {}({}: {name})", first.name, bound.name, second.name, other.name))
    }

    /// At depth 0 it fits every value, but for `none`. `context` is the arm's pattern, with `#` for this
    /// part and `_` for the others.
    fn pattern(&mut self, ty: &Type, depth: usize, context: &str, patterns: &mut Patterns) -> String {
        let Some(inner_depth) = depth.checked_sub(1) else { return self.catch_all(ty, context, patterns) };
        let (inner, mut shapes) = (ty.unwrapped(), self.shapes(ty.unwrapped()));
        if ty != inner && patterns.unwraps && self.one_in(3) {
            patterns.can_miss = true;
            return "none".to_owned();
        }
        let literals = match inner {
            Type::Int => "-1 0 1 TWO 0|3|-2 1|TWO",
            Type::Text => r#""" "a" KEY "a"|"é"|"12" ""|"b""#,
            Type::Bool => "true false",
            Type::List(item) => return self.list_pattern(item, inner_depth, context, patterns),
            _ if shapes.is_empty() => return self.catch_all(ty, context, patterns),
            _ => {
                patterns.can_miss |= ty != inner || shapes.len() > 1;
                let shape = shapes.remove(self.between(1, shapes.len()) - 1);
                // With a third variant, the two cannot cover every value.
                if shapes.len() < 2 || self.one_in(2) {
                    return self.shape_pattern(&shape, inner_depth, context, patterns);
                }
                let may_bind = std::mem::replace(&mut patterns.may_bind, false);
                let both = [&shape, &shapes[0]]
                    .map(|shape| self.shape_pattern(shape, inner_depth, context, patterns));
                patterns.may_bind = may_bind;
                return both.join(" | ");
            }
        };
        patterns.can_miss = true;
        self.word(literals).to_owned()
    }

    fn shape_pattern(
        &mut self,
        shape: &Shape,
        depth: usize,
        context: &str,
        patterns: &mut Patterns,
    ) -> String {
        if shape.fields.is_empty() {
            return shape.name.clone();
        }
        let tested = self.between(1, shape.fields.len()) - 1;
        let mut parts = Vec::new();
        for (at, field) in shape.fields.iter().enumerate() {
            let mut holes = vec!["_"; shape.fields.len()];
            holes[at] = "#";
            let context = context.replace('#', &format!("{}({})", shape.name, holes.join(", ")));
            let depth = if at == tested || self.one_in(6) { depth } else { 0 };
            parts.push(self.pattern(&field.ty, depth, &context, patterns));
        }
        format!("{}({})", shape.name, parts.join(", "))
    }

    fn list_pattern(&mut self, item: &Type, depth: usize, context: &str, patterns: &mut Patterns) -> String {
        patterns.can_miss = true;
        let mut parts = Vec::new();
        for at in 0..self.between(0, 2) {
            let context = context.replace('#', &format!("[{}#, ..]", "_, ".repeat(at)));
            parts.push(self.pattern(item, depth, &context, patterns));
        }
        if !parts.is_empty() && !self.one_in(3) {
            let rest = (patterns.may_bind && self.one_in(2)).then(|| self.bind(item.list(), Access::Read));
            parts.push(format!("..{}", rest.unwrap_or_default()));
        }
        format!("[{}]", parts.join(", "))
    }

    fn catch_all(&mut self, ty: &Type, context: &str, patterns: &mut Patterns) -> String {
        if !patterns.may_bind || self.one_in(4) {
            return "_".to_owned();
        }
        if !patterns.unwraps || ty == ty.unwrapped() {
            return self.bind(ty.clone(), Access::Read);
        }
        patterns.none_arms.push(context.replace('#', "none"));
        patterns.can_miss = true;
        self.bind(ty.unwrapped().clone(), Access::Read)
    }
}
