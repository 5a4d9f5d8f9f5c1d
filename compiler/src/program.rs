//! A whole program: its declarations, and its bodies, which are checked when they are first asked for.

use std::rc::Rc;

use sabline_abi::Effects;

use crate::arena::Arena;
use crate::attribute::{Mark, Role};
use crate::check::{self, Scopes};
use crate::diagnostic::Diagnostics;
use crate::hir::{Body, FunctionId};
use crate::source::{Origin, Sources, Span, Symbol, Symbols};
use crate::syntax::{ast, parse_body};
use crate::types::{Bound, Ty, Types};

pub struct Program {
    pub sources: Sources,
    pub symbols: Symbols,
    pub types: Types,
    pub signatures: Arena<FunctionId, Rc<Signature>>,
    pub scopes: Scopes,
    pub diagnostics: Diagnostics,
    pub definitions: Arena<FunctionId, Definition>,
}

/// Library bodies are checked when first needed, since a script uses few of them.
pub enum Definition {
    Unchecked(Box<ast::Code>),
    /// Being checked, or never written.
    Absent,
    Checked(Rc<Body>),
}

#[derive(Clone)]
pub struct Signature {
    pub name: Symbol,
    pub span: Span,
    /// The whole signature as written.
    pub head: Span,
    pub origin: Origin,
    pub variables: Vec<Symbol>,
    pub bounds: Vec<Bound>,
    pub params: Vec<(Symbol, Ty)>,
    /// For a constant, [`Ty::UNIT`] until its value has been checked, unless it is annotated.
    pub result: Ty,
    pub effects: Effects,
    pub can_fail: bool,
    pub is_constant: bool,
    pub marks: Vec<Mark>,
    /// What the parameter at each of these positions means to the checker and the audit.
    pub roles: Vec<(Role, usize)>,
}

impl Signature {
    pub fn is(&self, mark: Mark) -> bool {
        self.marks.contains(&mark)
    }

    pub fn is_builtin(&self) -> bool {
        self.is(Mark::Core) || self.is(Mark::Classic) || self.is(Mark::Builtin)
    }

    pub fn parameter_for(&self, role: Role) -> Option<usize> {
        self.roles.iter().find(|&&(found, _)| found == role).map(|&(_, index)| index)
    }
}

impl Program {
    /// `None` for an intrinsic, and for a constant whose own value is being checked.
    pub fn body(&mut self, id: FunctionId) -> Option<Rc<Body>> {
        let body = match std::mem::replace(&mut self.definitions[id], Definition::Absent) {
            Definition::Unchecked(mut code) => {
                if let ast::Body::Unread(span) = code.body {
                    code.body =
                        parse_body(span, &self.sources[span.file], &mut self.symbols, &mut self.diagnostics);
                }
                Rc::new(check::body(self, id, &code)?)
            }
            Definition::Absent => return None,
            Definition::Checked(body) => body,
        };
        self.definitions[id] = Definition::Checked(body.clone());
        Some(body)
    }

    /// The functions of the prelude that have this name.
    pub fn prelude(&self, name: &str) -> &[FunctionId] {
        let found = self.symbols.find(name).and_then(|symbol| self.scopes.prelude(symbol));
        found.unwrap_or_else(|| panic!("the prelude defines `{name}`"))
    }

    pub fn name_of(&self, id: FunctionId) -> &str {
        &self.symbols[self.signatures[id].name]
    }

    /// With the name under which its file is imported, if that is the only way to call it.
    pub fn qualified_name_of(&self, id: FunctionId) -> String {
        match self.scopes.alias_of(self.signatures[id].span.file) {
            Some(alias) => format!("{}.{}", &self.symbols[alias], self.name_of(id)),
            None => self.name_of(id).to_owned(),
        }
    }

    pub fn type_name(&self, ty: Ty) -> String {
        self.types.name(ty, &self.symbols)
    }

    pub fn own_functions(&self) -> impl Iterator<Item = FunctionId> + use<'_> {
        self.signatures.iter().filter(|(_, signature)| signature.origin == Origin::User).map(|(id, _)| id)
    }

    /// Each parameter's name and type, as a caller sees them.
    pub fn shown_params(&self, id: FunctionId) -> Vec<(String, String)> {
        let signature = &self.signatures[id];
        let shown = |(index, &(name, ty)): (usize, &(Symbol, Ty))| {
            let ty = if signature.is(Mark::Variadic) && index > 0 {
                "any…".to_owned()
            } else {
                self.type_name(ty)
            };
            (self.symbols[name].to_owned(), ty)
        };
        signature.params.iter().enumerate().map(shown).collect()
    }

    pub fn synopsis(&self, id: FunctionId) -> String {
        let params: Vec<_> = self.shown_params(id).iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        let result = Some(self.signatures[id].result)
            .filter(|&ty| ty != Ty::UNIT)
            .map(|ty| format!(" -> {}", self.type_name(ty)));
        format!("{}({}){}", self.name_of(id), params.join(", "), result.unwrap_or_default())
    }
}
