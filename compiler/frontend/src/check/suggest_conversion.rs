//! Suggests how to fix a value of the wrong type.

use super::body::Checker;
use super::suggest::{ORDER_VARIABLE, UNWRAP};
use crate::diagnostic::Suggestion;
use crate::hir::{Expr, ExprKind, Operator};
use crate::types::{RecordKind, Ty, Type};

const CHANGE_ONE: &str = "change the value, or the type that is declared";

impl Checker<'_> {
    /// How to make a value of the expected type out of this one.
    pub(super) fn suggest_conversion(&mut self, expected: Ty, value: &Expr) -> Suggestion {
        let (program, span) = (&*self.program, self.written_span(value));
        let is_not_a_number = matches!(&value.kind, ExprKind::Text(text) if text.parse::<f64>().is_err());
        let (before, after) = match (&program.types[expected], &program.types[value.ty]) {
            (Type::Bool, _) if program.types.present(value.ty).is_some() => ("", " != none"),
            _ if program.types.present(value.ty).is_some() => return UNWRAP.into(),
            (Type::Float, Type::Int) if matches!(value.kind, ExprKind::Binary(Operator::Divide, _)) => {
                return "`/` on Ints floors: write `ratio(a, b)`".into();
            }
            (Type::Float, Type::Int) => ("to_float(", ")"),
            (Type::Int | Type::Float, Type::Text) if is_not_a_number => return CHANGE_ONE.into(),
            (Type::Float, Type::Text) => ("try parse_float(", ")"),
            (Type::Int, Type::Float) => ("round(", ")"),
            (Type::Int, Type::Text) => ("try to_int(", ")"),
            // `else` binds less tightly than a comparison.
            (Type::Bool, Type::Int) if matches!(value.kind, ExprKind::Fallback(_)) => ("(", ") != 0"),
            (Type::Bool, Type::Int) => ("", " != 0"),
            (Type::Bool, Type::Text | Type::List(_) | Type::Map(..)) => ("length(", ") > 0"),
            (Type::Text, Type::Int | Type::Float | Type::Bool | Type::Money(_)) => ("to_text(", ")"),
            (Type::Text, Type::Map(..)) => ("json_of(", ")"),
            _ if program.types.is(value.ty, RecordKind::Json) => ("try from_json(", ")"),
            (&Type::List(item), _) if item == value.ty => ("[", "]"),
            (_, &Type::Secret(inner)) if inner == expected => {
                return format!("declare it `{}`, or `declassify` the value", program.type_name(value.ty))
                    .into();
            }
            (Type::Secret(_), _) => {
                return "secrets come from `env` and `read_file_secret`, and nothing else makes one".into();
            }
            _ => return CHANGE_ONE.into(),
        };
        let mut fix = Suggestion::new(format!("write `{before}{}{after}`", self.short_quote(span)));
        if before.starts_with("try") {
            if !self.can_be_made_to_fail() {
                return fix;
            }
            fix = self.allowing_failure(fix);
        }
        if !before.is_empty() {
            fix = fix.insert_before(span, before);
        }
        fix.insert_after(span, after)
    }

    /// How to give an operator operands that it works on.
    pub(super) fn suggest_operands(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Suggestion {
        match (&self.program.types[left.ty], &self.program.types[right.ty]) {
            _ if [left, right].iter().any(|side| self.program.types.present(side.ty).is_some()) => {
                UNWRAP.into()
            }
            _ if [left, right].iter().any(|side| self.program.types.is(side.ty, RecordKind::Json)) => {
                "give JSON a type first, as in `let n: Int = try from_json(value)`".into()
            }
            _ if self.program.types.is(left.ty, RecordKind::Set) => {
                "two sets take `|`, `&` and `-`; `a` is a subset if `a - b == {}`".into()
            }
            (Type::Int, Type::Text | Type::List(_)) if operator == Operator::Multiply => {
                "put the count last".into()
            }
            (Type::Int, Type::Float) | (Type::Text, Type::Int | Type::Float) => {
                let mut fix = self.suggest_conversion(right.ty, left);
                // In `n += 0.5` or `n = n + 0.5`, the converted value would no longer fit the variable.
                let text = |span| self.program.sources.text(span);
                if self.assignment_target.is_some_and(|target| text(target) == text(left.span)) {
                    fix.drop_edits();
                }
                fix
            }
            (Type::Float, Type::Int) | (Type::Int | Type::Float, Type::Text) => {
                self.suggest_conversion(left.ty, right)
            }
            (&Type::List(item), _) if operator == Operator::Add && item == right.ty => {
                "write `list + [item]`, or the statement `list.push(item)`".into()
            }
            (Type::Bool, _) if operator.is_ordering() => {
                "comparisons do not chain: write `a < b and b < c`".into()
            }
            (Type::Param(..), _) if operator.is_ordering() => ORDER_VARIABLE.into(),
            (Type::Param(..), _) => {
                "a type variable supports `==` and rendering; take a function for anything else".into()
            }
            _ => "give both sides one type that the operator works on".into(),
        }
    }
}
