//! Chooses among the library functions that share a name.
//!
//! The checker chooses for an ordinary call. For a `@dispatch` function the choice depends on the
//! caller's type arguments, so lowering makes it.

use crate::attribute::Mark;
use crate::hir::FunctionId;
use crate::infer::Inference;
use crate::program::{Signature, Signatures};
use crate::types::{Bound, Ty, Types};

/// A type for each of a function's type variables, or `None` where the arguments do not determine it.
pub type TypeArguments = Vec<Option<Ty>>;

/// The first candidate whose leading parameters take these types within its bounds. `enclosing` gives
/// the bounds of the caller's own type variables.
pub fn select(
    signatures: &Signatures,
    types: &mut Types,
    candidates: &[FunctionId],
    args: &[Ty],
    enclosing: &[Bound],
) -> Option<(FunctionId, TypeArguments)> {
    for &id in candidates {
        let signature = &signatures[id];
        if signature.is(Mark::Dispatch) {
            continue;
        }
        let Some(type_args) = type_arguments(signature, types, args) else { continue };
        let mut bounded = type_args.iter().zip(&signature.bounds);
        if bounded.all(|(ty, &bound)| ty.is_none_or(|ty| types.satisfies(ty, bound, enclosing))) {
            return Some((id, type_args));
        }
    }
    None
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
    Some(variables.into_iter().map(|variable| inference.known(types, variable)).collect())
}
