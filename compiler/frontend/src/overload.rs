//! Chooses among the library functions that share a name.
//!
//! The checker chooses for an ordinary call. For a `@dispatch` function the choice depends on the
//! caller's type arguments, so lowering makes it.

use foldhash::HashMap;

use crate::attribute::FunctionAttribute;
use crate::hir::FunctionId;
use crate::infer::Inference;
use crate::signature::{Signature, Signatures};
use crate::types::{Bound, Ty, Types};

/// A type for each of a function's type variables, or `None` where the arguments do not determine it.
pub type TypeArguments = Vec<Option<Ty>>;

/// Chooses overloads, and remembers its choices.
#[derive(Default)]
pub struct Selector {
    chosen: HashMap<Query, Option<(FunctionId, TypeArguments)>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Query {
    candidates: Vec<FunctionId>,
    args: Vec<Ty>,
    enclosing: Vec<Bound>,
}

impl Selector {
    /// The first candidate whose leading parameters take these types within its bounds. `enclosing`
    /// gives the bounds of the caller's own type variables.
    pub fn select(
        &mut self,
        signatures: &Signatures,
        types: &mut Types,
        candidates: &[FunctionId],
        args: &[Ty],
        enclosing: &[Bound],
    ) -> Option<&(FunctionId, TypeArguments)> {
        let query =
            Query { candidates: candidates.to_vec(), args: args.to_vec(), enclosing: enclosing.to_vec() };
        let mut fit = |&id: &FunctionId| {
            let signature = &signatures[id];
            if signature.is(FunctionAttribute::Dispatch) {
                return None;
            }
            let type_args = type_arguments(signature, types, args)?;
            let mut bounded = type_args.iter().zip(&signature.bounds);
            let is_within_bounds =
                bounded.all(|(ty, &bound)| ty.is_none_or(|ty| types.satisfies(ty, bound, enclosing)));
            is_within_bounds.then_some((id, type_args))
        };
        self.chosen.entry(query).or_insert_with(|| candidates.iter().find_map(&mut fit)).as_ref()
    }
}

/// The type arguments with which the function's leading parameters have these types, if there are any.
pub fn type_arguments(signature: &Signature, types: &mut Types, args: &[Ty]) -> Option<TypeArguments> {
    let mut inference = Inference::default();
    let variables: Vec<_> = signature.variables.iter().map(|_| inference.fresh(types)).collect();
    for (param, &arg) in signature.params.iter().zip(args) {
        let param = types.substitute(param.ty, &variables);
        if !inference.unify(types, param, arg) {
            return None;
        }
    }
    Some(variables.into_iter().map(|variable| inference.fully_resolved(types, variable)).collect())
}
