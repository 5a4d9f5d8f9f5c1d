//! Function signatures.

use sabline_abi::Effects;
use serde::{Deserialize, Serialize};

use crate::arena::Arena;
use crate::attribute::{FunctionAttribute, ParamAttribute};
use crate::hir::FunctionId;
use crate::known::{Intrinsic, KnownItem};
use crate::lazy::Lazy;
use crate::source::{Origin, Span, Symbol};
use crate::types::{Bound, Ty};

pub type Signatures = Arena<FunctionId, Lazy<Signature>>;

/// What a caller knows of a function. A top-level constant is a function with no parameters.
#[derive(Clone, Serialize, Deserialize)]
pub struct Signature {
    pub name: Symbol,
    /// Of its name.
    pub span: Span,
    /// The whole signature as written.
    pub head: Span,
    pub origin: Origin,
    pub variables: Vec<Symbol>,
    pub bounds: Vec<Bound>,
    pub params: Vec<Param>,
    pub result: Ty,
    #[serde(with = "effects_as_list")]
    pub effects: Effects,
    pub can_fail: bool,
    pub is_constant: bool,
    /// Whether it has a syntax error, so that calls cannot be checked against it.
    pub has_syntax_error: bool,
    pub marks: Vec<FunctionAttribute>,
    /// What the parameter at each of these positions means to the checker and the audit.
    pub roles: Vec<(ParamAttribute, usize)>,
    pub known: Option<KnownItem>,
    pub intrinsic: Option<Intrinsic>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Param {
    pub name: Symbol,
    pub ty: Ty,
    /// Of its name and its type.
    pub span: Span,
}

impl Signature {
    pub fn is(&self, mark: FunctionAttribute) -> bool {
        self.marks.contains(&mark)
    }

    pub fn is_builtin(&self) -> bool {
        self.is(FunctionAttribute::Builtin) || self.is(FunctionAttribute::Reserved)
    }

    pub fn parameter_for(&self, role: ParamAttribute) -> Option<usize> {
        self.roles.iter().find(|&&(found, _)| found == role).map(|&(_, index)| index)
    }
}

mod effects_as_list {
    use sabline_abi::{Effect, Effects};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(effects: &Effects, serializer: S) -> Result<S::Ok, S::Error> {
        effects.iter().collect::<Vec<_>>().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Effects, D::Error> {
        Ok(Vec::<Effect>::deserialize(deserializer)?.into_iter().collect())
    }
}
