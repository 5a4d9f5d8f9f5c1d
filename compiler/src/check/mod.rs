//! Syntax trees to a checked program. Reports every error that it can, and never stops at one:
//! what is wrong gets the error type, which fits everywhere and so is reported once.

mod annotation;
mod arguments;
mod body;
mod call;
mod declare;
mod expression;
mod flow;
mod habits;
mod lambda;
mod loops;
mod operator;
mod recursion;
mod scope;
mod secret;
mod statement;

pub use body::body;
pub use scope::Scopes;

use crate::diagnostic::Diagnostics;
use crate::load::Loaded;
use crate::program::Program;

pub fn check(loaded: Loaded, diagnostics: Diagnostics) -> Program {
    let is_complete = loaded.is_complete;
    let mut program = declare::declare(loaded, diagnostics);
    if is_complete {
        for id in program.own_functions().collect::<Vec<_>>() {
            program.body(id);
        }
        recursion::refuse_growing_types(&mut program);
    }
    program
}
