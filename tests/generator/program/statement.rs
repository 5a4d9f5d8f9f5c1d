//! Generates statements and blocks.

use super::{Generator, Type, Variable};

impl Generator {
    pub(super) fn statements(&mut self, most: usize) {
        for _ in 0..self.between(1, most) {
            let may_nest = self.place.blocks < 3;
            match self.between(0, 15) {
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
                _ => self.assign(),
            }
        }
    }

    pub(super) fn declare(&mut self, ty: Type) {
        let value = self.expression(&ty, 2);
        let name = self.bind(ty.clone(), true);
        self.line(format!("let {name}: {ty} = {value}"));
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

    fn assignable(&mut self, is_wanted: impl Fn(&Type) -> bool) -> Option<Variable> {
        let found: Vec<_> = self
            .variables
            .iter()
            .filter(|found| found.is_assignable && is_wanted(&found.ty))
            .cloned()
            .collect();
        self.one_of(&found)
    }

    fn assign(&mut self) {
        let Some(target) = self.assignable(|_| true) else { return };
        let value = self.one_in(4).then(|| self.expression(&target.ty, 3)).or_else(|| self.updated(&target));
        let value = value.unwrap_or_else(|| self.expression(&target.ty, 2));
        let name = &target.name;
        self.line(format!("{name} = {value}"));
        // A value that holds itself would double on every turn.
        if self.place.loops > 0
            && !matches!(target.ty, Type::Int | Type::Float | Type::Bool | Type::Money | Type::Function(_))
        {
            let other = self.literal(&target.ty, 0);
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
                let fields = self.records[*index].clone().into_iter().enumerate();
                let field = |(at, ty): (usize, Type)| {
                    let present = format!("{old}.f{at}");
                    format!(
                        "f{at}: {}",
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
    fn block(&mut self, first: usize, may_leave: bool) {
        self.place.blocks += 1;
        self.statements(4);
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
            let condition = self.expression(&Type::Bool, 2);
            self.line(format!("{keyword} {condition} {{"));
            self.block(self.variables.len(), true);
            keyword = "} else if";
        }
        if self.one_in(2) {
            self.line("} else {".to_owned());
            self.block(self.variables.len(), true);
        }
        self.line("}".to_owned());
    }

    fn loop_(&mut self) {
        let first = self.variables.len();
        match (self.between(0, 2), self.assignable(|ty| matches!(ty, Type::List(_)))) {
            (0, Some(Variable { name, ty: Type::List(item), .. })) => {
                // Walking a copy lets the body update the original.
                let (copy, short) = (self.fresh_name(), self.literal(&Type::List(item.clone()), 1));
                self.line(format!("let {copy} = either(length({name}) < 6, {name}, {short})"));
                let item = self.bind(*item, true);
                self.line(format!("for {item} in {copy} {{"));
            }
            (1, _) => {
                let (turns, counter) = (self.between(0, 4), self.bind(Type::Int, false));
                self.line(format!(
                    "let {counter} = {turns}\nwhile {counter} > 0 {{\n{counter} = {counter} - 1"
                ));
            }
            _ => {
                let (from, to, counter) =
                    (self.between(0, 3) as i64 - 2, self.between(0, 3), self.bind(Type::Int, false));
                self.line(format!("for {counter} in {from} to {to} {{"));
            }
        }
        self.place.loops += 1;
        self.block(first, false);
        self.place.loops -= 1;
        self.line("}".to_owned());
    }

    fn check(&mut self) {
        let Some(target) = self.assignable(|_| true) else { return };
        let Some(call) = self.fallible(&target.ty, Some(&target.name), 1) else { return };
        let first = self.variables.len();
        let value = self.bind(target.ty, true);
        self.line(format!("check {call} {{ ok {value} {{"));
        if !self.one_in(4) {
            self.line(format!("{} = {value}", target.name));
        }
        self.block(first, true);
        self.line("} fail why {".to_owned());
        self.block(first, true);
        self.line("} }".to_owned());
    }
}
