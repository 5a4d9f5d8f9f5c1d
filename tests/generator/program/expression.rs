//! Generates expressions of a given type.

use super::Generator;
use super::types::Type;

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        // Where two of these meet, as around `else`, they give a `Json`.
        if *ty == Type::Json.optional() {
            return self.leaf(ty);
        }
        if self.is_whole()
            && ty.is_data()
            && self.one_in(2)
            && let Some(made) = self.whole_expression(ty, depth)
        {
            return made;
        }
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
    pub(super) fn filled(&mut self, template: &str, ty: &Type, depth: usize) -> String {
        let mut pieces = template.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        let any = self.data_type();
        for piece in pieces {
            let (ty, rest) = match (piece.chars().next(), ty) {
                (Some(letter), _) if let Some(plain) = plain_type(letter) => (plain, &piece[1..]),
                (Some('*'), _) => (any.clone(), &piece[1..]),
                (Some('L'), _) => (any.list(), &piece[1..]),
                (Some('E'), Type::List(item) | Type::Heap(item)) => ((**item).clone(), &piece[1..]),
                _ => (ty.clone(), piece),
            };
            append(&mut text, self.expression(&ty, depth), rest);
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
                let source = self.expression(&from.list(), depth);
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
            Type::Heap(_) => (&[], &["push(@, @E)"]),
            _ => return self.literal(ty, depth),
        };
        let template = self.one_of(&[common, if self.is_whole() { whole } else { &[] }].concat()).unwrap();
        self.filled(template, ty, depth)
    }

    pub(super) fn leaf(&mut self, ty: &Type) -> String {
        let names: Vec<_> =
            self.variables.iter().filter(|found| found.ty == *ty).map(|found| found.name.clone()).collect();
        self.one_of(&names).filter(|_| !self.one_in(6)).unwrap_or_else(|| self.literal(ty, 0))
    }

    /// A field, an item, a value or a result of some variable.
    fn part_of_something(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let holder = self.one_of(&self.variables.clone())?;
        let name = holder.name;
        match holder.ty {
            Type::Record(_) | Type::Tuple(_) | Type::Pair(..) => {
                Some(format!("{name}.{}", self.fields(&holder.ty).iter().find(|field| field.ty == *ty)?.name))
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
}

/// The type that a letter stands for in a template, whatever is being generated.
pub fn plain_type(letter: char) -> Option<Type> {
    Some(match letter {
        'I' => Type::Int,
        'F' => Type::Float,
        'B' => Type::Bool,
        'T' => Type::Text,
        'M' => Type::Money,
        'O' => Type::Bytes,
        'J' => Type::Json,
        _ => return None,
    })
}

/// Adds a value, and the piece of a template that follows it.
pub fn append(text: &mut String, value: String, rest: &str) {
    *text += &if rest.starts_with(['.', '[']) { receiver(value) } else { value };
    *text += rest;
}

/// The expression in a form that a `.` or a `[` can follow.
pub fn receiver(expression: String) -> String {
    let is_name = expression.starts_with('v') && expression.chars().all(char::is_alphanumeric);
    if is_name { expression } else { format!("({expression})") }
}
