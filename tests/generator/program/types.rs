//! The types that programs use, and what they are made of.

use std::fmt::{self, Display};

use super::Generator;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int,
    Float,
    Bool,
    Text,
    Money,
    Bytes,
    Json,
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Set(Box<Type>),
    Heap(Box<Type>),
    Optional(Box<Type>),
    Tuple(Vec<Type>),
    Record(usize),
    Enum(usize),
    /// This and the next two are the generic declarations of `whole.vel`.
    Pair(Box<Type>, Box<Type>),
    Either(Box<Type>, Box<Type>),
    Tree(Box<Type>),
    /// From an Int.
    Function(Box<Type>),
}

/// A record, or one variant of an enum.
#[derive(Clone)]
pub struct Shape {
    pub name: String,
    pub fields: Vec<Slot>,
}

/// A field or a parameter.
#[derive(Clone)]
pub struct Slot {
    pub name: String,
    pub ty: Type,
    pub can_be_left_out: bool,
    pub is_inout: bool,
}

impl Slot {
    pub fn new(name: impl ToString, ty: &Type) -> Slot {
        Slot { name: name.to_string(), ty: ty.clone(), can_be_left_out: false, is_inout: false }
    }
}

impl Type {
    pub fn list(&self) -> Type {
        Type::List(Box::new(self.clone()))
    }

    pub fn map_to(&self, value: &Type) -> Type {
        Type::Map(Box::new(self.clone()), Box::new(value.clone()))
    }

    pub fn and(&self, second: &Type) -> Type {
        Type::Tuple(vec![self.clone(), second.clone()])
    }

    /// Optionals do not nest.
    pub fn optional(&self) -> Type {
        Type::Optional(Box::new(self.unwrapped().clone()))
    }

    pub fn unwrapped(&self) -> &Type {
        if let Type::Optional(inner) = self { inner } else { self }
    }

    /// Function values have no rendering that two implementations share, so nothing holds one.
    pub fn is_data(&self) -> bool {
        !matches!(self, Type::Function(_))
    }

    /// Whether a field of this type makes its owner recursive.
    pub fn leads_to(&self, owner: &Type) -> bool {
        self.unwrapped() == owner || *self == owner.list()
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Money => write!(f, "Money of EUR"),
            Type::List(item) => write!(f, "List of {item}"),
            Type::Map(key, value) => write!(f, "Map of {key} to {value}"),
            Type::Set(item) => write!(f, "Set of {item}"),
            Type::Heap(item) => write!(f, "Heap of {item}"),
            Type::Optional(inner) if inner.to_string().contains(" of ") => write!(f, "({inner})?"),
            Type::Optional(inner) => write!(f, "{inner}?"),
            Type::Tuple(parts) => {
                write!(f, "({})", parts.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
            }
            Type::Record(index) => write!(f, "R{index}"),
            Type::Enum(index) => write!(f, "E{index}"),
            Type::Pair(first, second) => write!(f, "Pair of ({first}, {second})"),
            Type::Either(left, right) => write!(f, "Either of ({left}, {right})"),
            Type::Tree(item) => write!(f, "Tree of {item}"),
            Type::Function(result) => write!(f, "fn(Int) -> {result}"),
            plain => write!(f, "{plain:?}"),
        }
    }
}

impl Generator {
    pub(super) fn any_type(&mut self) -> Type {
        self.one_of(&self.types.clone()).unwrap()
    }

    pub(super) fn data_type(&mut self) -> Type {
        std::iter::repeat_with(|| self.any_type()).find(Type::is_data).unwrap()
    }

    pub(super) fn ordered_type(&mut self) -> Type {
        let ordered: Vec<_> = self.types.iter().filter(|ty| self.is_ordered(ty)).cloned().collect();
        self.one_of(&ordered).unwrap()
    }

    pub(super) fn is_ordered(&self, ty: &Type) -> bool {
        let has_no_order = |ty: &Type| {
            matches!(ty, Type::Map(..) | Type::Set(_) | Type::Heap(_) | Type::Json | Type::Function(_))
        };
        !self.types_in(ty).iter().any(has_no_order)
    }

    /// The type itself, and all that it is made of.
    pub(super) fn types_in(&self, ty: &Type) -> Vec<Type> {
        let parts = match ty {
            Type::List(item) | Type::Set(item) | Type::Heap(item) | Type::Optional(item) => {
                vec![(**item).clone()]
            }
            Type::Map(key, value) => vec![(**key).clone(), (**value).clone()],
            _ => self.shapes(ty).into_iter().flat_map(|shape| shape.fields).map(|field| field.ty).collect(),
        };
        let inner = parts.iter().filter(|part| !part.leads_to(ty)).flat_map(|part| self.types_in(part));
        inner.chain([ty.clone()]).collect()
    }

    /// The ways to build a record, an enum or a tuple, whose name is empty. The first never holds its own type.
    pub(super) fn shapes(&self, ty: &Type) -> Vec<Shape> {
        let shape = |name: &str, fields: &[(&str, &Type)]| Shape {
            name: name.to_owned(),
            fields: fields.iter().map(|(name, ty)| Slot::new(name, ty)).collect(),
        };
        match ty {
            Type::Tuple(parts) => {
                let fields = parts.iter().enumerate().map(|(at, part)| Slot::new(at, part)).collect();
                vec![Shape { name: String::new(), fields }]
            }
            Type::Record(index) => vec![self.records[*index].clone()],
            Type::Enum(index) => self.enums[*index].clone(),
            Type::Pair(first, second) => vec![shape("Pair", &[("first", first), ("second", second)])],
            Type::Either(left, right) => {
                vec![shape("Left", &[("left", left)]), shape("Right", &[("right", right)])]
            }
            Type::Tree(item) => {
                vec![shape("Leaf", &[]), shape("Node", &[("low", ty), ("item", item), ("high", ty)])]
            }
            _ => Vec::new(),
        }
    }

    /// What a `.` can read.
    pub(super) fn fields(&self, ty: &Type) -> Vec<Slot> {
        match ty {
            Type::Tuple(_) | Type::Record(_) | Type::Pair(..) => self.shapes(ty).remove(0).fields,
            _ => Vec::new(),
        }
    }
}
