//! Rejects generic functions that call themselves at ever larger types, which could never be compiled.

use foldhash::{HashMap, HashSet};
use sabline_abi::Code;

use crate::diagnostic::Diagnostics;
use crate::hir::{Callee, ExprKind, FunctionId};
use crate::program::Program;
use crate::types::Type;

/// One type variable of one function.
type Variable = (FunctionId, usize);

pub fn report_growing_types(program: &Program, diagnostics: &mut Diagnostics) {
    let mut flows: HashMap<Variable, Vec<Variable>> = HashMap::default();
    let mut growing = Vec::new();
    let generic: Vec<_> =
        program.user_functions().filter(|&id| !program.signatures[id].variables.is_empty()).collect();
    for caller in generic {
        let Some(body) = program.body(caller) else { continue };
        body.callable.for_each_expr(&mut |expr| {
            let ExprKind::Call(call) = &expr.kind else { return };
            let Callee::Function(callee, type_args) = &call.callee else { return };
            for (target, &ty) in type_args.iter().enumerate() {
                for source in (0..program.signatures[caller].variables.len())
                    .filter(|&index| program.types.mentions_variable(ty, index))
                {
                    flows.entry((caller, source)).or_default().push((*callee, target));
                    if !matches!(program.types[ty], Type::Param(..)) {
                        growing.push(((caller, source), (*callee, target), ty, expr.span));
                    }
                }
            }
        });
    }
    if let Some((_, (callee, _), ty, span)) =
        growing.into_iter().find(|&(from, to, ..)| reaches(&flows, to, from))
    {
        let message = format!(
            "this leads back to itself through `{}` at {}, a larger type each time",
            program.name_of(callee),
            program.type_name(ty)
        );
        let error = diagnostics.error(Code::PolymorphicRecursion, span, message);
        error.fix("recurse at the same type, or describe the nesting with a recursive record");
    }
}

fn reaches(flows: &HashMap<Variable, Vec<Variable>>, from: Variable, to: Variable) -> bool {
    let mut seen = HashSet::from_iter([from]);
    let mut unvisited = vec![from];
    while let Some(variable) = unvisited.pop() {
        unvisited.extend(flows.get(&variable).into_iter().flatten().filter(|&&next| seen.insert(next)));
    }
    seen.contains(&to)
}
