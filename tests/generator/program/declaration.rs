//! Chooses a program's types, and declares its records, enums and functions.

use super::types::{Shape, Slot, Type};
use super::{Access, Function, Generator, Place};

impl Generator {
    pub(super) fn add_type(&mut self) {
        let ty = if self.is_whole() && !self.one_in(3) { self.whole_type() } else { self.common_type() };
        self.types.push(ty);
    }

    fn common_type(&mut self) -> Type {
        match self.between(0, 11) {
            0 => self.one_of(&[Type::Float, Type::Bool, Type::Money]).unwrap(),
            1 => Type::Float,
            2..=5 => self.data_type().list(),
            6 | 7 => if self.one_in(2) { Type::Int } else { Type::Text }.map_to(&self.data_type()),
            8 => Type::Function(Box::new(self.data_type())),
            _ => self.add_record(),
        }
    }

    fn whole_type(&mut self) -> Type {
        let (a, b, key) = (self.data_type(), self.data_type(), self.ordered_type());
        match self.between(0, 16) {
            0 => Type::Bytes,
            1 => Type::Json,
            2 | 3 => a.optional(),
            4 => a.and(&b),
            5 => Type::Tuple(vec![a, key, b]),
            6 => key.map_to(&a),
            7 => key.map_to(&a.list()),
            8 => Type::Set(Box::new(key)),
            // Nothing says whether `0.0` or `-0.0` leaves a heap first.
            9 if !self.types_in(&key).contains(&Type::Float) => Type::Heap(Box::new(key)),
            10 => Type::Pair(Box::new(a), Box::new(b)),
            11 => Type::Either(Box::new(a), Box::new(b)),
            12 => Type::Tree(Box::new(a)),
            13 => self.add_record(),
            _ => self.add_enum(),
        }
    }

    /// Some are large enough to be boxed, and some hold themselves.
    fn add_record(&mut self) -> Type {
        let record = Type::Record(self.records.len());
        let mut types = self.field_types(1);
        if self.one_in(3) {
            types.push(if self.is_whole() && self.one_in(2) { record.optional() } else { record.list() });
        }
        let (fields, declared) = self.declare_fields(&record, &types);
        self.line(format!("record {record} {{ {} }}", declared.join("  ")));
        self.line(format!(
            "fn no_{record}() -> List of {record} {{ let none: List of {record} = [] return none }}"
        ));
        self.records.push(Shape { name: record.to_string(), fields });
        record
    }

    fn add_enum(&mut self) -> Type {
        let ty = Type::Enum(self.enums.len());
        let (mut shapes, mut variants) = (Vec::new(), Vec::new());
        for rank in 0..self.between(2, 4) {
            let mut types = if self.one_in(3) { Vec::new() } else { self.field_types(0) };
            if rank > 0 && self.one_in(4) {
                types.extend(self.one_of(&[ty.clone(), ty.list(), ty.optional()]));
            }
            // The names fall, so that an order by name would show.
            let name = format!("{ty}V{}", 9 - rank);
            let (fields, declared) = self.declare_fields(&ty, &types);
            variants.push(if fields.is_empty() {
                name.clone()
            } else {
                format!("{name}({})", declared.join(", "))
            });
            shapes.push(Shape { name, fields });
        }
        self.line(format!("enum {ty} {{ {} }}", variants.join(", ")));
        self.enums.push(shapes);
        ty
    }

    fn field_types(&mut self, least: usize) -> Vec<Type> {
        let mut types: Vec<_> = (0..self.between(least, least + 2)).map(|_| self.data_type()).collect();
        if self.one_in(if least == 0 { 8 } else { 3 }) {
            types.extend(vec![Type::Int; 8]);
        }
        types
    }

    /// The fields, and how each is declared.
    fn declare_fields(&mut self, owner: &Type, types: &[Type]) -> (Vec<Slot>, Vec<String>) {
        let field = |(index, ty): (usize, &Type)| {
            let mut slot = Slot::new(format!("f{index}"), ty);
            let mut declared = format!("f{index}: {ty}");
            if self.is_whole() && self.one_in(8) {
                declared += &format!(" as \"key {index}\"");
            }
            slot.can_be_left_out = matches!(ty, Type::Optional(_));
            if self.is_whole() && !ty.leads_to(owner) && self.one_in(3) {
                declared += &format!(" = {}", self.expected(ty, 0));
                slot.can_be_left_out = true;
            }
            (slot, declared)
        };
        types.iter().enumerate().map(field).unzip()
    }

    pub(super) fn add_function(&mut self) {
        let result = self.any_type();
        let types: Vec<_> =
            [result.clone()].into_iter().chain((0..self.between(0, 2)).map(|_| self.any_type())).collect();
        let (can_fail, prints) = (self.one_in(2), self.one_in(2));
        let (params, declared) = self.declare_params(&types);
        let clauses =
            format!("{}{}", if prints { " uses io" } else { "" }, if can_fail { " or fail" } else { "" });
        self.place = Place { result: Some(result.clone()), can_fail, prints, ..Place::default() };
        self.line(format!("fn g{}({}) -> {result}{clauses} {{", self.functions.len(), declared.join(", ")));
        // The caller may be in a loop.
        for param in params.iter().filter(|param| param.is_inout) {
            self.keep_small(&param.name, &param.ty);
        }
        self.statements(5);
        if self.one_in(2) {
            self.print_variables(0);
        }
        // An update to a parameter that nothing reads is refused.
        for (index, param) in params.iter().enumerate() {
            self.variables[index].access = Access::Read;
            let copy = self.fresh_name();
            self.line(format!("let {copy} = {}", param.name));
        }
        let returned =
            self.updated(&self.variables[0].clone()).unwrap_or_else(|| self.expression(&result, 2));
        self.line(format!("return {returned}\n}}"));
        self.variables.clear();
        self.place = Place::default();
        self.functions.push(Function { params, result, can_fail, prints });
    }

    /// The second may be `inout`, and the last may have a default.
    fn declare_params(&mut self, types: &[Type]) -> (Vec<Slot>, Vec<String>) {
        let last =
            types.last().filter(|ty| self.is_whole() && types.len() > 1 && ty.is_data() && self.one_in(2));
        let default = last.map(|ty| self.expected(ty, 0));
        let param = |(index, ty): (usize, &Type)| {
            let default = default.as_ref().filter(|_| index == types.len() - 1);
            let is_inout = self.is_whole() && index == 1 && default.is_none() && ty.is_data();
            let name = self.bind(ty.clone(), if is_inout { Access::Update } else { Access::Assign });
            let declared = match default {
                Some(default) => format!("{name}: {ty} = {default}"),
                None if is_inout => format!("inout {name}: {ty}"),
                None => format!("{name}: {ty}"),
            };
            (Slot { name, ty: ty.clone(), can_be_left_out: default.is_some(), is_inout }, declared)
        };
        types.iter().enumerate().map(param).unzip()
    }

    /// The name of a function with this signature and body, which is declared at the program's end.
    pub(super) fn helper(&mut self, definition: String) -> String {
        if !self.helpers.contains(&definition) {
            self.helpers.push(definition.clone());
        }
        format!("h{}", self.helpers.iter().position(|known| *known == definition).unwrap())
    }
}
