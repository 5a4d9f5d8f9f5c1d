//! Generates expressions of a given type.

use super::{Generator, Place, Type};

const EDGE_INTS: &str = "0 1 -1 2 7 255 -256 65536 2147483647 -2147483648 4294967296 3037000500 9223372036854775807 -9223372036854775808";
const FLOATS: &str = "0.0 1.0 -1.5 0.1 2.5 0.00001 123456789.125 10000000000000000.0 0.30000000000000004";
const TEXTS: &str = r#"a b a,b,,c é ß😀 ΟΔΟΣ 12 -7 \t3\n \"q\\ 日本語のテキストです a-text-of-more-than-sixteen-bytes,and-then-some-more"#;

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let made = match self.between(0, 11) {
            0 => Some(self.leaf(ty)),
            1 => Some(self.literal(ty, depth)),
            2 | 3 => self.part_of_something(ty, depth),
            4 => self.call(ty, false, None, depth),
            5 if self.place.can_fail => self.fallible(ty, None, depth).map(|call| format!("try {call}")),
            5 if self.is_whole() => {
                self.fallible(ty, None, depth).map(|call| format!("({call} else {})", self.leaf(ty)))
            }
            6 => Some(self.filled("either(@B, @, @)", ty, depth)),
            _ => None,
        };
        made.unwrap_or_else(|| self.operation(ty, depth))
    }

    /// Fills `@` with the type itself, `@I` with an Int, and so on; `@*` is any data.
    fn filled(&mut self, template: &str, ty: &Type, depth: usize) -> String {
        let mut pieces = template.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        let any = self.data_type();
        for piece in pieces {
            let (ty, rest) = match (piece.chars().next(), ty) {
                (Some('I'), _) => (Type::Int, &piece[1..]),
                (Some('F'), _) => (Type::Float, &piece[1..]),
                (Some('B'), _) => (Type::Bool, &piece[1..]),
                (Some('T'), _) => (Type::Text, &piece[1..]),
                (Some('M'), _) => (Type::Money, &piece[1..]),
                (Some('*'), _) => (any.clone(), &piece[1..]),
                (Some('L'), _) => (Type::List(Box::new(any.clone())), &piece[1..]),
                (Some('E'), Type::List(item)) => ((**item).clone(), &piece[1..]),
                _ => (ty.clone(), piece),
            };
            text += &(self.expression(&ty, depth) + rest);
        }
        text
    }

    fn operation(&mut self, ty: &Type, depth: usize) -> String {
        let (common, whole): (&[&str], &[&str]) = match ty {
            Type::Int => (
                &[
                    "(@ + @)",
                    "(@ - @)",
                    "(@ % 1000 * @)",
                    "(@ / 3)",
                    "(@ / -4)",
                    "(@ % 8)",
                    "(@ % -5)",
                    "(@ / (@ % 7 + 1))",
                    "(@ % (@ % 7 - 7))",
                    "-(@)",
                    "length(@T)",
                    "length(@L)",
                    "code_at(@T + \"é!\", 1)",
                    "round(@F)",
                    "units_of(@M)",
                    "index_of(@L, @*)",
                ],
                &[
                    "min(@, @)",
                    "max(@, @)",
                    "abs(@)",
                    "find(@T, @T)",
                    "fold([@, @], 0, (a, b) => a % 9 + b % 9)",
                ],
            ),
            Type::Float => (
                &["(@ + @)", "(@ - @)", "(@ * 0.5)", "(@ / 3.0)", "-(@)", "to_float(@I)"],
                &["(@ % 2.5)", "abs(@)", "min(@, @)"],
            ),
            Type::Bool => (
                &[
                    "(@I < @I)",
                    "(@I >= @I)",
                    "(@I <= 2)",
                    "(@T < @T)",
                    "(@F > @F)",
                    "(@* == @*)",
                    "(@* != @*)",
                    "(@ and @)",
                    "(@ or @)",
                    "(not @)",
                    "contains(@T, @T)",
                    "contains_item(@L, @*)",
                ],
                &["starts_with(@T, @T)", "ends_with(@T, @T)"],
            ),
            Type::Text => (
                &[
                    "(@ + @)",
                    "(@ + @*)",
                    "(@I + @)",
                    "to_text(@*)",
                    "json_of(@*)",
                    "format(\"<{}|{}>\", @*, @)",
                    "upper(@)",
                    "lower(@)",
                    "join(split(@, \",\"), @)",
                    "join(reverse(chars(@)), \"\")",
                    "url_encode(@)",
                    "base64_encode(@)",
                ],
                &[
                    "trim(@)",
                    "substring(@, 0 + @I, 0 + @I)",
                    "replace(@, \"a\", @)",
                    "pad_left(@, 5)",
                    "join(sort(words(@)), \" \")",
                    "repeat(@, 2)",
                ],
            ),
            Type::Money => (
                &[
                    "(@ + @)",
                    "(@ - @)",
                    "(@ * 3)",
                    "percent_of(@, 7, -3, \"half_even\")",
                    "percent_of(@, 1, 2, \"half_up\")",
                ],
                &[],
            ),
            Type::List(item) if **item == Type::Int && self.one_in(4) => {
                (&["sort(@)", "insert_sorted(@, @I)"], &[])
            }
            Type::List(item) if self.one_in(3) => {
                let from = self.data_type();
                let source = self.expression(&Type::List(Box::new(from.clone())), depth);
                return match self.one_in(2) {
                    true => format!("map_to({source}, {})", self.lambda(from, item, depth)),
                    false => format!(
                        "keep_if({}, {})",
                        self.expression(ty, depth),
                        self.lambda((**item).clone(), &Type::Bool, depth)
                    ),
                };
            }
            Type::List(_) => (
                &["push(@, @E)", "reverse(@)"],
                &[
                    "concat(@, @)",
                    "take(@, 0 + @I)",
                    "skip(@, 1)",
                    "unique(@)",
                    "sort_by(@, x => to_text(x))",
                ],
            ),
            Type::Map(key, value) => {
                return format!(
                    "put({}, {}, {})",
                    self.expression(ty, depth),
                    self.key(key),
                    self.expression(value, depth)
                );
            }
            Type::Record(_) | Type::Function(_) => return self.literal(ty, depth),
        };
        let template = self.one_of(&[common, if self.is_whole() { whole } else { &[] }].concat()).unwrap();
        self.filled(template, ty, depth)
    }

    fn leaf(&mut self, ty: &Type) -> String {
        let names: Vec<_> =
            self.variables.iter().filter(|found| found.ty == *ty).map(|found| found.name.clone()).collect();
        self.one_of(&names).filter(|_| !self.one_in(6)).unwrap_or_else(|| self.literal(ty, 0))
    }

    /// From a small set, so that keys repeat.
    pub(super) fn key(&mut self, ty: &Type) -> String {
        match ty {
            _ if self.one_in(3) => self.leaf(ty),
            Type::Int => self.between(0, 5).to_string(),
            _ => format!("\"k{}\"", self.between(0, 5)),
        }
    }

    pub(super) fn literal(&mut self, ty: &Type, depth: usize) -> String {
        match ty {
            Type::Int if self.one_in(40) => self.word(EDGE_INTS).to_owned(),
            Type::Int => (self.between(0, 12) as i64 - 3).to_string(),
            Type::Float => self.word(FLOATS).to_owned(),
            Type::Bool => self.word("true false").to_owned(),
            Type::Text if self.one_in(8) => "\"\"".to_owned(),
            Type::Text => format!("\"{}\"", self.word(TEXTS)),
            Type::Money => format!("money({}, \"EUR\")", self.literal(&Type::Int, 0)),
            Type::List(item) => format!(
                "[{}]",
                (0..self.between(1, 3)).map(|_| self.expression(item, depth)).collect::<Vec<_>>().join(", ")
            ),
            Type::Map(key, value) => format!("{{{}: {}}}", self.key(key), self.expression(value, depth)),
            Type::Record(index) => {
                let own_list = Type::List(Box::new(ty.clone()));
                let fields = self.records[*index].clone().into_iter().enumerate();
                let field = |(at, field): (usize, Type)| {
                    let value = if field == own_list && depth == 0 {
                        format!("no_{ty}()")
                    } else {
                        self.expression(&field, depth.saturating_sub(1))
                    };
                    format!("f{at}: {value}")
                };
                format!("{ty}({})", fields.map(field).collect::<Vec<_>>().join(", "))
            }
            Type::Function(result) => self.lambda(Type::Int, result, depth),
        }
    }

    fn lambda(&mut self, param: Type, result: &Type, depth: usize) -> String {
        let outer = std::mem::replace(&mut self.place, Place { is_lambda: true, ..Place::default() });
        let outer_variables = self.variables.clone();
        // The reference does not capture for a function value inside another, or a name that is only called.
        if !self.is_whole() {
            self.variables.retain(|found| !outer.is_lambda && !matches!(found.ty, Type::Function(_)));
        }
        let name = self.bind(param.clone(), false);
        let body = self.updated_capture(result).unwrap_or_else(|| self.expression(result, depth));
        (self.place, self.variables) = (outer, outer_variables);
        format!("fn({name}: {param}) -> {result} {{ return {body} }}")
    }

    fn updated_capture(&mut self, ty: &Type) -> Option<String> {
        let captured =
            self.variables.iter().find(|found| found.ty == *ty).cloned().filter(|_| self.one_in(2))?;
        self.updated(&captured)
    }

    /// A field, an item, a value or a result of some variable.
    fn part_of_something(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let holder = self.one_of(&self.variables.clone())?;
        let name = holder.name;
        match holder.ty {
            Type::Record(index) => {
                Some(format!("{name}.f{}", self.records[index].iter().position(|field| field == ty)?))
            }
            Type::List(item) if *item == *ty && self.one_in(8) => Some(format!("get({name}, 0)")),
            Type::List(item) if *item == *ty => Some(self.filled(&format!("pick({name}, @I, @)"), ty, depth)),
            Type::Map(key, value) if *value == *ty => {
                Some(format!("get_or({name}, {}, {})", self.key(&key), self.expression(ty, depth)))
            }
            Type::Map(key, _) if *ty == Type::Bool => Some(format!("has({name}, {})", self.key(&key))),
            Type::Map(key, _) if *ty == Type::List(key.clone()) => Some(format!("keys({name})")),
            Type::Map(..) if *ty == Type::Int => Some(format!("length({name})")),
            Type::Function(result) if *result == *ty => {
                Some(format!("{name}({})", self.expression(&Type::Int, depth)))
            }
            _ => None,
        }
    }

    fn call(&mut self, ty: &Type, can_fail: bool, first: Option<&str>, depth: usize) -> Option<String> {
        let suits = |&index: &usize| {
            let function = &self.functions[index];
            function.result == *ty && function.can_fail == can_fail && (self.place.prints || !function.prints)
        };
        let index = self.one_of(&(0..self.functions.len()).filter(suits).collect::<Vec<_>>())?;
        let mut args: Vec<_> =
            self.functions[index].params.clone().iter().map(|param| self.expression(param, depth)).collect();
        args[0] = first.map_or(args[0].clone(), str::to_owned);
        Some(format!("g{index}({})", args.join(", ")))
    }

    /// A call that can fail, on `subject` if there is one.
    pub(super) fn fallible(&mut self, ty: &Type, subject: Option<&str>, depth: usize) -> Option<String> {
        if let Some(call) = self.one_in(2).then(|| self.call(ty, true, subject, depth)).flatten() {
            return Some(call);
        }
        let templates: &[&str] = match ty {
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
}
