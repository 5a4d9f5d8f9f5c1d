//! Generates statements and blocks.

use super::expression::receiver;
use super::types::{Slot, Type};
use super::{Access, Generator, Variable};

impl Generator {
    pub(super) fn statements(&mut self, most: usize) {
        for _ in 0..self.between(1, most) {
            let may_nest = self.place.blocks < 3;
            match self.between(0, if self.is_whole() { 27 } else { 15 }) {
                0..=2 => {
                    let ty = self.any_type();
                    self.declare(ty);
                }
                3 | 4 if may_nest => self.if_(),
                5..=7 if may_nest && self.place.loops < 2 => self.loop_(),
                8 | 9 if may_nest => self.check(),
                10 if self.place.prints => {
                    let ty = self.data_type();
                    let value = self.expression(&ty, 3);
                    self.line(format!("print({value})"));
                }
                16 | 17 if may_nest => self.match_statement(),
                18..=20 => self.whole_let(),
                16.. => self.update(),
                _ => self.assign(),
            }
        }
    }

    pub(super) fn declare(&mut self, ty: Type) {
        let value = self.expected(&ty, 2);
        let value = self.meant_as_copy(value);
        let name = self.bind(ty.clone(), Access::Update);
        self.line(format!("let {name}: {ty} = {value}"));
    }

    /// A variable that may be set to another, or to a part of one, can be updated only if it says `copy`.
    fn meant_as_copy(&self, value: String) -> String {
        // Literals are left as they are, since some take their type from where they stand.
        let may_be_part = value.starts_with(|c: char| c.is_lowercase() || c == '(') && value.contains('v');
        if self.is_whole() && may_be_part { format!("copy({value})") } else { value }
    }

    /// A `let` that writes no type.
    fn whole_let(&mut self) {
        let ty = if self.one_in(2) { self.library_type() } else { self.data_type() };
        if self.one_in(5) {
            return self.let_empty(&ty);
        } else if self.one_in(6) {
            return self.let_items(&ty);
        }
        let value = match self.one_in(3) {
            true => format!("{} else {}", self.attempt(&ty, 1), self.fallback(&ty, 1)),
            false => self.library_call(&ty, 1, false).unwrap_or_else(|| self.expression(&ty, 2)),
        };
        let names = self.binding(&ty);
        self.line(format!("let {names} = {value}"));
    }

    /// The fallback is taken apart if the list is too short.
    fn let_items(&mut self, item: &Type) {
        let list = receiver(self.expression(&item.list(), 2));
        let fallback = self.exit().unwrap_or_else(|| self.filled("[@, @]", item, 0));
        let (second, rest) = (self.binding(item), self.bind(item.list(), Access::Read));
        self.line(format!("let [_, {second}, ..{rest}] = {list} else {fallback}"));
    }

    /// The type comes from the next statement.
    fn let_empty(&mut self, item: &Type) {
        let key = self.ordered_type();
        let (at, value) = (self.key(&key), self.expression(item, 1));
        let (ty, empty, update) = match self.between(0, 2) {
            0 => (item.list(), "[]", format!(".push({value})")),
            1 => (key.map_to(&item.list()), "{}", format!("[{at}].push({value})")),
            _ => (item.optional(), "none", format!(" = {}", self.meant_as_copy(value))),
        };
        let name = self.bind(ty, Access::Update);
        self.line(format!("let {name} = {empty}\n{name}{update}"));
    }

    pub(super) fn print_variables(&mut self, from: usize) {
        for Variable { name, ty, .. } in self.variables.clone().split_off(from) {
            if self.place.prints {
                self.line(if matches!(ty, Type::Function(_)) {
                    format!("print({name}(1))")
                } else {
                    format!("print({name})")
                });
            }
        }
    }

    fn assign(&mut self) {
        let Some(target) = self.variable(Access::Assign, |_| true) else { return };
        let is_new = self.one_in(4);
        let value = (!is_new).then(|| self.updated(&target)).flatten().unwrap_or_else(|| {
            let value = self.expression(&target.ty, if is_new { 3 } else { 2 });
            self.meant_as_copy(value)
        });
        let name = &target.name;
        self.line(format!("{name} = {value}"));
        if self.place.loops > 0 {
            self.keep_small(name, &target.ty);
        }
    }

    /// A value that holds itself would double on every turn of a loop.
    pub(super) fn keep_small(&mut self, name: &str, ty: &Type) {
        if !matches!(ty, Type::Int | Type::Float | Type::Bool | Type::Money | Type::Function(_)) {
            let other = self.literal(ty, 0);
            self.line(format!("{name} = small({name}, {other})"));
        }
    }

    /// The updates that are meant to happen in place.
    pub(super) fn updated(&mut self, Variable { name, ty, .. }: &Variable) -> Option<String> {
        self.update_of(name, ty, 2)
    }

    fn update_of(&mut self, old: &str, ty: &Type, depth: usize) -> Option<String> {
        Some(match ty {
            Type::Text => format!("{old} + {}", self.expression(&Type::Text, 1)),
            Type::Int => format!("{old} + {}", self.expression(&Type::Int, 1)),
            Type::List(item) if self.place.can_fail && self.one_in(3) => {
                let at = self.between(0, 1);
                let present = format!("pick({old}, {at}, {})", self.expression(item, 0));
                format!("try set_at({old}, {at}, {})", self.changed(&present, item, depth))
            }
            Type::List(item) => format!("push({old}, {})", self.expression(item, 1)),
            Type::Map(key, _) if self.is_whole() && self.one_in(4) => {
                format!("remove({old}, {})", self.key(key))
            }
            Type::Map(key, value) => {
                let key = self.key(key);
                let present = format!("get_or({old}, {key}, {})", self.expression(value, 0));
                format!("put({old}, {key}, {})", self.changed(&present, value, depth))
            }
            Type::Record(index) => {
                let fields = self.records[*index].fields.clone().into_iter();
                let field = |Slot { name, ty, .. }| {
                    let present = format!("{old}.{name}");
                    format!(
                        "{name}: {}",
                        if self.one_in(2) { present } else { self.changed(&present, &ty, depth) }
                    )
                };
                format!("{ty}({})", fields.map(field).collect::<Vec<_>>().join(", "))
            }
            _ => return None,
        })
    }

    fn changed(&mut self, old: &str, ty: &Type, depth: usize) -> String {
        depth
            .checked_sub(1)
            .and_then(|depth| self.update_of(old, ty, depth))
            .unwrap_or_else(|| self.expression(ty, 1))
    }

    /// The variables from `first` on belong to it.
    pub(super) fn block(&mut self, first: usize, may_leave: bool) {
        self.place.blocks += 1;
        self.statements(if self.is_whole() { 3 } else { 4 });
        if self.one_in(2) {
            self.print_variables(first);
        }
        match (self.between(0, 9), self.place.result.clone()) {
            _ if !may_leave => {}
            (0, Some(result)) => {
                let value = self.expression(&result, 1);
                self.line(format!("return {value}"));
            }
            (1, _) if self.place.can_fail => self.line("fail \"on purpose\"".to_owned()),
            (2..=4, _) if self.is_whole() && self.place.loops > 0 => {
                let exit = self.word("break continue");
                self.line(exit.to_owned());
            }
            _ => {}
        }
        self.variables.truncate(first);
        self.place.blocks -= 1;
    }

    fn if_(&mut self) {
        let mut keyword = "if";
        for _ in 0..self.between(1, 2) {
            let (first, condition) = (self.variables.len(), self.condition(2));
            self.line(format!("{keyword} {condition} {{"));
            self.block(first, true);
            keyword = "} else if";
        }
        if self.one_in(2) {
            self.line("} else {".to_owned());
            self.block(self.variables.len(), true);
        }
        self.line("}".to_owned());
    }

    fn match_statement(&mut self) {
        let first = self.variables.len();
        let statement = self.match_(1, |generator| {
            format!("{{{}}}", generator.written(|generator| generator.block(first, true)))
        });
        self.line(statement);
    }

    fn check(&mut self) {
        let Some(target) = self.variable(Access::Assign, |_| true) else { return };
        let Some(call) = self.fallible(&target.ty, Some(&target.name), 1) else { return };
        let first = self.variables.len();
        let value = self.bind(target.ty, Access::Assign);
        self.line(format!("check {call} {{ ok {value} {{"));
        if !self.one_in(4) {
            self.line(format!("{} = {}", target.name, self.meant_as_copy(value)));
        }
        self.block(first, true);
        self.line("} fail why {".to_owned());
        self.block(first, true);
        self.line("} }".to_owned());
    }
}
