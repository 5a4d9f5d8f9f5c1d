//! Generates calls of the program's own functions, and calls that can fail.

use rand::seq::SliceRandom;

use super::expression::receiver;
use super::types::{Slot, Type};
use super::{Access, Generator};

impl Generator {
    pub(super) fn call(
        &mut self,
        ty: &Type,
        can_fail: bool,
        first: Option<&str>,
        depth: usize,
    ) -> Option<String> {
        let suits = |&index: &usize| {
            let function = &self.functions[index];
            function.result == *ty && function.can_fail == can_fail && (self.place.prints || !function.prints)
        };
        let index = self.one_of(&(0..self.functions.len()).filter(suits).collect::<Vec<_>>())?;
        let params = self.functions[index].params.clone();
        if self.is_whole() {
            return self.whole_call(&format!("g{index}"), &params, first, depth);
        }
        let mut args: Vec<_> = params.iter().map(|param| self.expression(&param.ty, depth)).collect();
        args[0] = first.map_or(args[0].clone(), str::to_owned);
        Some(format!("g{index}({})", args.join(", ")))
    }

    fn whole_call(
        &mut self,
        name: &str,
        params: &[Slot],
        first: Option<&str>,
        depth: usize,
    ) -> Option<String> {
        let updated = match params.iter().find(|param| param.is_inout) {
            Some(param) => self.variable(Access::Update, |ty| *ty == param.ty)?.name,
            None => String::new(),
        };
        let first = first.map_or_else(|| self.expression(&params[0].ty, depth), str::to_owned);
        let rest = self.arguments(&params[1..], |generator, param| match param.is_inout {
            true if generator.one_in(2) => format!("inout {updated}"),
            true => updated.clone(),
            false => generator.expected(&param.ty, depth),
        });
        Some(match self.one_in(3) {
            true => format!("{}.{name}({})", receiver(first), rest.join(", ")),
            false => format!("{name}({})", [vec![first], rest].concat().join(", ")),
        })
    }

    /// Some in order, and then the others by name in any order, if they are not left out.
    pub(super) fn arguments(
        &mut self,
        slots: &[Slot],
        value: impl Fn(&mut Generator, &Slot) -> String,
    ) -> Vec<String> {
        let (in_order, by_name) = slots.split_at(self.between(0, slots.len()));
        let mut args: Vec<_> = in_order.iter().map(|slot| value(self, slot)).collect();
        let mut by_name = by_name.to_vec();
        by_name.shuffle(&mut self.rng);
        for slot in by_name {
            if !slot.can_be_left_out || self.one_in(3) {
                args.push(format!("{}: {}", slot.name, value(self, &slot)));
            }
        }
        args
    }

    /// A call that can fail, on `subject` if there is one.
    pub(super) fn fallible(&mut self, ty: &Type, subject: Option<&str>, depth: usize) -> Option<String> {
        if let Some(call) = self.one_in(2).then(|| self.call(ty, true, subject, depth)).flatten() {
            return Some(call);
        }
        let templates: &[&str] = match ty {
            _ if self.is_whole() && ty.is_data() && !self.one_in(4) => {
                return Some(self.whole_fallible(ty, depth));
            }
            Type::Int => &[
                "add_or_fail(#, @)",
                "mul_or_fail(#, @)",
                "div_or_fail(#, @)",
                "mod_or_fail(#, @)",
                "to_int(@T)",
                "get({1: #}, @ % 2)",
            ],
            Type::Text => &["json_get(json_of([@*, @*]), \"-1\")", "base64_decode(#)", "get({\"a\": #}, @)"],
            Type::List(_) => &["pop(#)", "set_at(#, @I % 3, @E)", "slice(#, @I % 2, @I % 4)"],
            _ => return None,
        };
        let template = self.one_of(templates)?.replace('#', subject.unwrap_or("@"));
        Some(self.filled(&template, ty, depth))
    }

    pub(super) fn whole_fallible(&mut self, ty: &Type, depth: usize) -> String {
        let made = match self.between(0, 6) {
            0 if !self.types_in(ty).iter().any(|part| matches!(part, Type::Heap(_))) => {
                Some(self.read_back(ty, depth))
            }
            1 | 2 => self.fallible_library_call(ty, depth),
            3 => self.library_call(ty, depth, true),
            4 => self
                .variable(
                    Access::Update,
                    |held| matches!(held, Type::List(item) | Type::Heap(item) if **item == *ty),
                )
                .map(|holder| format!("{}.pop()", holder.name)),
            5 => self
                .variable(Access::Update, |held| held == ty)
                .map(|held| self.filled(&format!("risky_exchange({}, @, @I)", held.name), ty, depth)),
            _ => None,
        };
        made.unwrap_or_else(|| self.filled("risky(@I, @)", ty, depth))
    }

    /// `from_json`, mostly of what `json_of` made of the same type.
    fn read_back(&mut self, ty: &Type, depth: usize) -> String {
        let (source, template) = match self.between(0, 5) {
            0 => (Type::Json, "@J"),
            1 => (Type::Text, "json_of(@*)"),
            _ => (Type::Text, "json_of(@)"),
        };
        let reader =
            self.helper(format!("(json: {source}) -> {ty} or fail {{ return try from_json(json) }}"));
        self.filled(&format!("{reader}({template})"), ty, depth)
    }
}
