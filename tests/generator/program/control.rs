//! Generates the expressions that branch, run statements, update a variable or leave early.

use super::expression::receiver;
use super::types::Type;
use super::{Access, Generator};

impl Generator {
    /// One that only [`super::Language::Whole`] has.
    pub(super) fn whole_expression(&mut self, ty: &Type, depth: usize) -> Option<String> {
        Some(match self.between(0, 13) {
            0 => self.if_value(ty, depth),
            1 | 2 => self.match_(depth, |generator| generator.branch(ty, depth)),
            3 => format!("({} else {})", self.attempt(ty, depth), self.fallback(ty, depth)),
            4 if self.place.prints => {
                format!("traced({}, {})", self.fresh_number(), self.expression(ty, depth))
            }
            5 => {
                let updated = self.variable(Access::Update, |held| held == ty)?;
                self.filled(&format!("exchange({}, @)", updated.name), ty, depth)
            }
            6 | 7 if *ty == Type::Text => self.f_string(depth),
            6..=9 if let Type::Optional(inner) = ty => self.optional_chain(inner, depth)?,
            8 if *ty == Type::Bool => {
                let optional = self.data_type().optional();
                let (subject, operator) = (self.expression(&optional, depth), self.word("== !="));
                let other = if self.one_in(2) { "none".to_owned() } else { self.leaf(optional.unwrapped()) };
                format!("({subject} {operator} {other})")
            }
            _ => self.library_call(ty, depth, false)?,
        })
    }

    fn if_value(&mut self, ty: &Type, depth: usize) -> String {
        let first = self.variables.len();
        let (condition, then) = (self.condition(depth), self.value_block(ty, depth));
        self.variables.truncate(first);
        let otherwise = match self.exit() {
            Some(exit) if self.one_in(4) => format!("{{ {exit} }}"),
            _ => self.value_block(ty, depth),
        };
        format!("(if {condition} {then} else {otherwise})")
    }

    /// It may declare variables, which the caller drops after the block.
    pub(super) fn condition(&mut self, depth: usize) -> String {
        if !self.is_whole() || !self.one_in(3) {
            return self.expression(&Type::Bool, depth);
        }
        let ty = self.data_type().unwrapped().clone();
        let attempt = self.attempt(&ty, depth);
        format!("let {} = {attempt}", self.binding(&ty))
    }

    /// Something that gives the type, or else fails or is `none`.
    pub(super) fn attempt(&mut self, ty: &Type, depth: usize) -> String {
        match self.between(0, 4) {
            0 => receiver(self.expression(&ty.optional(), depth)),
            1 => self.whole_fallible(&ty.optional(), depth),
            _ => self.whole_fallible(ty, depth),
        }
    }

    pub(super) fn fallback(&mut self, ty: &Type, depth: usize) -> String {
        match self.exit() {
            // After an exit, the whole would not be optional.
            Some(exit) if ty == ty.unwrapped() && self.one_in(2) => exit,
            _ => self.branch(ty, depth),
        }
    }

    /// What follows `=>` or `else`.
    fn branch(&mut self, ty: &Type, depth: usize) -> String {
        if self.one_in(3) { self.value_block(ty, depth) } else { self.expression(ty, depth) }
    }

    pub(super) fn value_block(&mut self, ty: &Type, depth: usize) -> String {
        let first = self.variables.len();
        self.place.blocks += 1;
        let has_statements = self.place.blocks < 3 && self.one_in(3);
        let statements =
            if has_statements { self.written(|generator| generator.statements(2)) } else { String::new() };
        let value = self.expression(ty, depth);
        self.place.blocks -= 1;
        self.variables.truncate(first);
        format!("{{{statements} {value} }}")
    }

    /// A way to leave the code that is being written, if it has one.
    pub(super) fn exit(&mut self) -> Option<String> {
        match self.between(0, 2) {
            0 => self.place.result.clone().map(|result| format!("return {}", self.leaf(&result))),
            1 if self.place.can_fail => Some("fail \"early\"".to_owned()),
            _ => (self.place.loops > 0).then(|| self.word("break continue").to_owned()),
        }
    }

    fn optional_chain(&mut self, inner: &Type, depth: usize) -> Option<String> {
        let mut chains = Vec::new();
        for holder in &self.types {
            for field in self.fields(holder) {
                if field.ty.unwrapped() == inner {
                    chains.push((holder.clone(), field.name));
                } else if *inner == Type::Int && matches!(field.ty, Type::List(_) | Type::Text) {
                    chains.push((holder.clone(), format!("{}.length()", field.name)));
                }
            }
        }
        let (holder, rest) = self.one_of(&chains)?;
        Some(format!("{}?.{rest}", receiver(self.expression(&holder.optional(), depth))))
    }
}
