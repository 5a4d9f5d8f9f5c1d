//! Generates loops, all of which end after a few turns.

use super::types::Type;
use super::{Access, Generator, Variable};

struct Head {
    text: String,
    /// A variable that the body must not change.
    locks: Option<String>,
}

impl Generator {
    pub(super) fn loop_(&mut self) {
        let first = self.variables.len();
        let head = (self.is_whole() && self.one_in(2)).then(|| self.whole_head()).flatten();
        match &head {
            Some(head) => self.line(head.text.clone()),
            None => self.common_head(),
        }
        let walked = head.and_then(|head| head.locks);
        self.place.loops += 1;
        self.leaving_alone(walked.as_deref(), |generator| generator.block(first, false));
        self.place.loops -= 1;
        self.line("}".to_owned());
    }

    fn common_head(&mut self) {
        match (self.between(0, 2), self.variable(Access::Assign, |ty| matches!(ty, Type::List(_)))) {
            (0, Some(Variable { name, ty: Type::List(item), .. })) => {
                // Walking a copy lets the body update the original.
                let (copy, short) = (self.fresh_name(), self.literal(&item.list(), 1));
                self.line(format!("let {copy} = either(length({name}) < 6, {name}, {short})"));
                let item = self.bind(*item, Access::Assign);
                self.line(format!("for {item} in {copy} {{"));
            }
            (1, _) => {
                let (turns, counter) = (self.between(0, 4), self.bind(Type::Int, Access::Read));
                self.line(format!(
                    "let {counter} = {turns}\nwhile {counter} > 0 {{\n{counter} = {counter} - 1"
                ));
            }
            _ => {
                let (from, to, counter) =
                    (self.between(0, 3) as i64 - 2, self.between(0, 3), self.bind(Type::Int, Access::Read));
                self.line(format!("for {counter} in {from} to {to} {{"));
            }
        }
    }

    /// Walks a variable.
    fn whole_head(&mut self) -> Option<Head> {
        let is_walkable = |ty: &Type| {
            matches!(ty, Type::List(_) | Type::Map(..) | Type::Set(_) | Type::Heap(_) | Type::Bytes)
        };
        let Variable { name, ty, access } = self.variable(Access::Read, is_walkable)?;
        let can_update = access == Access::Update;
        let (text, is_locked) = match (&ty, self.between(0, 2)) {
            (Type::List(item) | Type::Heap(item), 0) | (Type::Heap(item), _) => {
                // A `none` among the items would also end the loop, which is refused.
                if !can_update || **item != *item.unwrapped() {
                    return None;
                }
                (format!("while let {} = {name}.pop() {{", self.binding(item)), true)
            }
            (Type::List(item), 1) if can_update => {
                let replacement = self.leaf(item);
                let walk = match self.one_in(2) {
                    true => format!("{} in {name}", self.binding(item)),
                    false => {
                        format!("{}, {} in enumerate({name})", self.binding(&Type::Int), self.binding(item))
                    }
                };
                (format!("for {walk} {{ {name}[-1] = {replacement}"), true)
            }
            (Type::List(item), _) => {
                let (at, item) = (self.bind(Type::Int, Access::Read), self.binding(item));
                (format!("for {at}, {item} in enumerate({name}[:4]) {{"), false)
            }
            (Type::Map(key, value), _) => {
                // Two names could also mean the parts of a key, which is refused.
                let operand =
                    if matches!(**key, Type::Tuple(_)) { format!("{name}.entries()") } else { name.clone() };
                (format!("for {}, {} in {operand} {{", self.binding(key), self.binding(value)), false)
            }
            (Type::Set(item), _) => (format!("for {} in {name} {{", self.binding(item)), true),
            _ => (format!("for {} in {name}[:3] {{", self.binding(&Type::Int)), false),
        };
        Some(Head { text, locks: is_locked.then_some(name) })
    }
}
