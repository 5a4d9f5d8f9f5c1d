//! Generates literals and function values.

use super::expression::receiver;
use super::types::{Shape, Slot, Type};
use super::{Access, Generator, Place};

const EDGE_INTS: &str = "0 1 -1 2 7 255 -256 65536 2147483647 -2147483648 4294967296 3037000500 9223372036854775807 -9223372036854775808";
const FLOATS: &str = "0.0 1.0 -1.5 0.1 2.5 0.00001 123456789.125 10000000000000000.0 0.30000000000000004";
const TEXTS: &str = r#"a b a,b,,c é ß😀 ΟΔΟΣ 12 -7 \t3\n \"q\\ 日本語のテキストです a-text-of-more-than-sixteen-bytes,and-then-some-more"#;

impl Generator {
    pub(super) fn literal(&mut self, ty: &Type, depth: usize) -> String {
        match ty {
            Type::Int if self.one_in(40) => self.word(EDGE_INTS).to_owned(),
            Type::Int => (self.between(0, 12) as i64 - 3).to_string(),
            Type::Float => self.word(FLOATS).to_owned(),
            Type::Bool => self.word("true false").to_owned(),
            Type::Text if self.one_in(8) => "\"\"".to_owned(),
            Type::Text => format!("\"{}\"", self.word(TEXTS)),
            Type::Money => format!("money({}, \"EUR\")", self.literal(&Type::Int, 0)),
            Type::Bytes => format!("to_bytes({})", self.expression(&Type::Text, depth)),
            Type::List(item) => format!("[{}]", self.items(item, depth).join(", ")),
            Type::Map(key, value) => format!("{{{}: {}}}", self.key(key), self.expression(value, depth)),
            Type::Set(item) => format!("{{{},}}", self.items(item, depth).join(", ")),
            Type::Heap(item) => format!("heap([{}])", self.items(item, depth).join(", ")),
            Type::Tuple(parts) => {
                format!(
                    "({})",
                    parts.iter().map(|part| self.expression(part, depth)).collect::<Vec<_>>().join(", ")
                )
            }
            Type::Record(index) if !self.is_whole() => self.common_record(*index, depth),
            Type::Record(_) | Type::Enum(_) | Type::Pair(..) => self.constructed(ty, depth),
            // These do not say what type they have.
            Type::Json | Type::Optional(_) | Type::Either(..) | Type::Tree(_) => {
                let value = self.untyped_literal(ty, depth).unwrap();
                format!("{}({value})", self.helper(format!("(value: {ty}) -> {ty} {{ return value }}")))
            }
            Type::Function(result) => self.lambda(Type::Int, result, depth),
        }
    }

    fn items(&mut self, item: &Type, depth: usize) -> Vec<String> {
        (0..self.between(1, 3)).map(|_| self.expression(item, depth)).collect()
    }

    /// From a small set, so that keys repeat.
    pub(super) fn key(&mut self, ty: &Type) -> String {
        match ty {
            _ if self.one_in(3) => self.leaf(ty),
            Type::Int => self.between(0, 5).to_string(),
            Type::Text => format!("\"k{}\"", self.between(0, 5)),
            Type::Tuple(parts) => {
                format!("({})", parts.iter().map(|part| self.key(part)).collect::<Vec<_>>().join(", "))
            }
            _ => self.leaf(ty),
        }
    }

    /// An expression for a spot where its type is written.
    pub(super) fn expected(&mut self, ty: &Type, depth: usize) -> String {
        let untyped =
            (self.is_whole() && self.one_in(4)).then(|| self.untyped_literal(ty, depth.saturating_sub(1)));
        untyped.flatten().unwrap_or_else(|| self.expression(ty, depth))
    }

    /// One that takes its type from where it stands.
    fn untyped_literal(&mut self, ty: &Type, depth: usize) -> Option<String> {
        Some(match ty {
            Type::Float => self.between(0, 9).to_string(),
            Type::List(_) => "[]".to_owned(),
            Type::Map(..) | Type::Set(_) => "{}".to_owned(),
            Type::Heap(_) => "heap()".to_owned(),
            Type::Optional(_) if self.one_in(3) => "none".to_owned(),
            Type::Optional(inner) => self.expression(inner, depth),
            Type::Json => self.mixed(2),
            Type::Either(..) | Type::Tree(_) => self.constructed(ty, depth),
            _ => return None,
        })
    }

    /// What may stand for a `Json`.
    pub(super) fn mixed(&mut self, depth: usize) -> String {
        match self.between(0, 2 + 2 * depth) {
            0 => self.word("none [] {} true 1.5").to_owned(),
            1 | 2 => {
                let ty = self.one_of(&[Type::Int, Type::Text]).unwrap();
                self.leaf(&ty)
            }
            3 => format!("[{}, {}]", self.mixed(depth - 1), self.mixed(depth - 1)),
            _ => format!("{{\"k1\": {}, \"k0\": {}}}", self.mixed(depth - 1), self.mixed(depth - 1)),
        }
    }

    fn common_record(&mut self, index: usize, depth: usize) -> String {
        let Shape { name, fields } = self.records[index].clone();
        let field = |field: &Slot| {
            let value = if field.ty.leads_to(&Type::Record(index)) && depth == 0 {
                format!("no_{name}()")
            } else {
                self.expression(&field.ty, depth.saturating_sub(1))
            };
            format!("{}: {value}", field.name)
        };
        format!("{name}({})", fields.iter().map(field).collect::<Vec<_>>().join(", "))
    }

    fn constructed(&mut self, ty: &Type, depth: usize) -> String {
        let mut shapes = self.shapes(ty);
        // A tree of one node has leaves, which need no depth.
        let is_tree = matches!(ty, Type::Tree(_));
        shapes.retain(|shape| depth > 0 || is_tree || shape.fields.iter().all(|field| field.ty != *ty));
        let Shape { mut name, fields } = self.one_of(&shapes).unwrap();
        if matches!(ty, Type::Enum(_)) && self.one_in(5) {
            name = format!("{ty}.{name}");
        }
        if fields.is_empty() {
            return name;
        }
        let args = self.arguments(&fields, |generator, field| match &field.ty {
            Type::Tree(_) if depth == 0 && field.ty == *ty => "Leaf".to_owned(),
            Type::List(_) if depth == 0 && field.ty.leads_to(ty) => "[]".to_owned(),
            Type::Optional(_) if depth == 0 && field.ty.leads_to(ty) => "none".to_owned(),
            // The declaration of a generic field does not say what its type is.
            own if matches!(ty, Type::Record(_) | Type::Enum(_)) => {
                generator.expected(own, depth.saturating_sub(1))
            }
            own => generator.expression(own, depth.saturating_sub(1)),
        });
        format!("{name}({})", args.join(", "))
    }

    pub(super) fn lambda(&mut self, param: Type, result: &Type, depth: usize) -> String {
        let is_nested = self.place.is_lambda;
        self.in_lambda(Place::default(), |generator| {
            // The reference does not capture for a function value inside another, or a name that is only called.
            if !generator.is_whole() {
                generator.variables.retain(|found| !is_nested && found.ty.is_data());
            }
            let name = generator.bind(param.clone(), Access::Read);
            let body =
                generator.updated_capture(result).unwrap_or_else(|| generator.expression(result, depth));
            format!("fn({name}: {param}) -> {result} {{ return {body} }}")
        })
    }

    /// A function value in a call of the library, which may have effects and may fail.
    pub(super) fn short_lambda(
        &mut self,
        param: &Type,
        result: &Type,
        depth: usize,
        must_fail: bool,
    ) -> String {
        let can_fail = must_fail || self.place.can_fail;
        let place =
            Place { result: Some(result.clone()), can_fail, prints: self.place.prints, ..Place::default() };
        self.in_lambda(place, |generator| {
            let names = generator.binding(param);
            let body = if must_fail {
                generator.filled("try risky(@I, @)", result, depth)
            } else if generator.one_in(4) {
                generator.value_block(result, depth)
            } else {
                receiver(generator.expression(result, depth))
            };
            format!("{names} => {body}")
        })
    }

    fn in_lambda(&mut self, place: Place, write: impl FnOnce(&mut Generator) -> String) -> String {
        let inner = Place { is_lambda: true, blocks: self.place.blocks, ..place };
        let outer = (std::mem::replace(&mut self.place, inner), self.variables.clone());
        for captured in &mut self.variables {
            captured.access = Access::Read;
        }
        let lambda = write(self);
        (self.place, self.variables) = outer;
        lambda
    }

    fn updated_capture(&mut self, ty: &Type) -> Option<String> {
        let captured =
            self.variables.iter().find(|found| found.ty == *ty).cloned().filter(|_| self.one_in(2))?;
        self.updated(&captured)
    }
}
