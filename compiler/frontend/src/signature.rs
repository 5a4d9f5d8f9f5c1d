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
    /// For a function with `inout` parameters, the tuple that its checked body returns: their new values, then any
    /// result, then the reason if it can fail. So a failure loses no update.
    pub outcome: Option<Ty>,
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
    pub is_inout: bool,
    /// The function that gives its default.
    pub default: Option<FunctionId>,
    /// Of its name and its type.
    pub span: Span,
}

impl Signature {
    pub fn is(&self, mark: FunctionAttribute) -> bool {
        self.marks.contains(&mark)
    }

    /// The type that its checked body returns.
    pub fn returned(&self) -> Ty {
        self.outcome.unwrap_or(self.result)
    }

    /// Whether its checked body can end in a failure.
    pub fn raises(&self) -> bool {
        self.can_fail && self.outcome.is_none()
    }

    /// Whether a call may give this many arguments.
    pub fn takes(&self, count: usize) -> bool {
        (self.params.iter().filter(|param| param.default.is_none()).count()..=self.params.len())
            .contains(&count)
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
