//! A checked program: its files, types, signatures and bodies, with those of the library.

use serde::{Deserialize, Serialize};

use crate::arena::{Arena, Id};
use crate::attribute::FunctionAttribute;
use crate::hir::{Body, Expr, ExprKind, FunctionId, StatementKind};
use crate::known::KnownItem;
use crate::lazy::Lazy;
use crate::scope::Scopes;
use crate::signature::{Param, Signatures};
use crate::source::{FileId, Sources, Span, Symbols};
use crate::types::{Field, Record, RecordKind, Ty, Type, Types};

/// The checker builds it, and later passes only read it. The library's files and functions come
/// first, and the program's own follow.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Program {
    pub sources: Sources,
    pub symbols: Symbols,
    pub types: Types,
    pub scopes: Scopes,
    pub signatures: Signatures,
    pub(crate) bodies: Arena<FunctionId, Option<Lazy<Body>>>,
    /// The functions of each [`KnownItem`], by its discriminant.
    pub(crate) known_items: Vec<Vec<FunctionId>>,
    /// The first file after the library's.
    pub entry: FileId,
    pub(crate) first_user_function: usize,
}

impl Program {
    /// `None` for an intrinsic and for a `@dispatch` function.
    pub fn body(&self, id: FunctionId) -> Option<&Body> {
        self.bodies[id].as_deref()
    }

    /// The expression that defines a top-level constant.
    pub fn constant_value(&self, id: FunctionId) -> Option<&Expr> {
        if !self.signatures[id].is_constant {
            return None;
        }
        match &self.body(id)?.callable.block.first()?.kind {
            StatementKind::Return(value) => value.as_ref(),
            _ => None,
        }
    }

    /// The prelude's constants that are defined by an Int literal.
    pub fn prelude_numbers(&self) -> impl Iterator<Item = (&str, i64)> {
        self.scopes.prelude.constants.values().filter_map(|&id| match self.constant_value(id)?.kind {
            ExprKind::Int(value) => Some((self.name_of(id), value)),
            _ => None,
        })
    }

    /// The overloads of a known item. A prepared library has at least one.
    pub fn known(&self, item: KnownItem) -> &[FunctionId] {
        self.known_items.get(item as usize).map_or(&[], Vec::as_slice)
    }

    /// The known item that an expression calls, and the arguments.
    pub fn known_call<'e>(&self, expr: &'e Expr) -> Option<(KnownItem, &'e [Expr])> {
        let (id, args) = expr.as_call()?;
        Some((self.signatures[id].known?, args))
    }

    /// The lists that a `for` goes through: its operand, or those of `enumerate` or `zip`, whose result is never built.
    pub fn lists_walked<'e>(&self, operand: &'e Expr) -> &'e [Expr] {
        match self.known_call(operand) {
            Some((KnownItem::Enumerate, args)) => &args[..1],
            Some((KnownItem::Zip, lists)) => lists,
            _ => std::slice::from_ref(operand),
        }
    }

    /// A prelude function and the others of its name.
    pub fn overloads_of(&self, id: FunctionId) -> &[FunctionId] {
        &self.scopes.prelude.functions[&self.signatures[id].name]
    }

    /// The functions and constants of the program's own files.
    pub fn user_functions(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (self.first_user_function..self.signatures.len()).map(FunctionId::new)
    }

    /// The function of this name in the entry file, or in a file that is imported without a name.
    pub fn user_function(&self, name: &str) -> Option<FunctionId> {
        Some(self.scopes.program.functions.get(&self.symbols.find(name)?)?[0])
    }

    pub fn name_of(&self, id: FunctionId) -> &str {
        &self.symbols[self.signatures[id].name]
    }

    /// With the name under which its file is imported, if that is the only way to call it.
    pub fn qualified_name_of(&self, id: FunctionId) -> String {
        match self.scopes.qualifier(self.signatures[id].span.file) {
            Some(alias) => format!("{}.{}", &self.symbols[alias], self.name_of(id)),
            None => self.name_of(id).to_owned(),
        }
    }

    /// The tuple of these types. Its record is declared at the first use of its length.
    pub(crate) fn tuple(&mut self, items: &[Ty]) -> Ty {
        if let Some(ty) = self.types.built_in(RecordKind::Tuple, items) {
            return ty;
        }
        let (span, param) = (Span { file: FileId::new(0), start: 0, end: 0 }, self.symbols.intern("T"));
        let mut field = |index: usize| {
            let name = self.symbols.intern(&index.to_string());
            Field {
                name,
                json_key: name,
                ty: self.types.intern(Type::Param(index, param)),
                default: None,
                span,
            }
        };
        let fields = (0..items.len()).map(&mut field).collect();
        let id = self.types.add_record(Record {
            name: self.symbols.intern(""),
            kind: RecordKind::Tuple,
            module: None,
            span,
            type_params: vec![param; items.len()],
            fields,
            variants: Vec::new(),
            carries_secret: false,
            broken_text: None,
        });
        self.types.intern(Type::Record(id, items.into()))
    }

    pub fn type_name(&self, ty: Ty) -> String {
        self.types.name(ty, &self.symbols)
    }

    /// Each parameter's name and type, as a caller sees them.
    pub fn shown_params(&self, id: FunctionId) -> Vec<(String, String)> {
        let signature = &self.signatures[id];
        let shown = |(index, param): (usize, &Param)| {
            let is_variadic = signature.is(FunctionAttribute::Variadic) && index > 0;
            let ty = if is_variadic { "any…".to_owned() } else { self.type_name(param.ty) };
            let default = param.default.and_then(|default| self.constant_value(default));
            let default =
                default.map(|value| format!(" = {}", self.sources.quote(value.span))).unwrap_or_default();
            (
                format!("{}{}", if param.is_inout { "inout " } else { "" }, &self.symbols[param.name]),
                ty + &default,
            )
        };
        signature.params.iter().enumerate().map(shown).collect()
    }

    /// The function's name, parameters and result, for a message.
    pub fn synopsis(&self, id: FunctionId) -> String {
        let params: Vec<_> = self.shown_params(id).iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        let result = match self.signatures[id].result {
            Ty::UNIT => String::new(),
            result => format!(" -> {}", self.type_name(result)),
        };
        format!("{}({}){result}", self.name_of(id), params.join(", "))
    }
}
