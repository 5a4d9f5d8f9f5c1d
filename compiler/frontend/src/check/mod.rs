//! The type checker: syntax trees to a checked program.
//!
//! It does not stop at an error. A wrong expression gets the error type, which fits everywhere, so
//! each mistake is reported once.

mod annotation;
mod arguments;
mod body;
mod branch;
mod call;
mod coerce;
mod construct;
mod declare;
mod declare_types;
mod effect;
mod exhaustive;
mod expression;
mod failure;
mod flow;
mod format;
mod hoist;
mod index;
mod inout;
mod lambda;
mod literal;
mod loop_operand;
mod loops;
mod lost_update;
mod method;
mod operator;
mod original;
mod pattern;
mod place;
mod recursion;
mod report;
mod secret;
mod signature;
mod statement;
mod suggest;
mod suggest_conversion;
mod update;

use foldhash::HashMap;

use crate::diagnostic::Diagnostics;
use crate::hir::FunctionId;
use crate::overload::Selector;
use crate::position::Occurrences;
use crate::program::Program;
use crate::source::{Span, Symbol};
use crate::syntax::ast;
use crate::types::RecordId;

/// Adds the files' records, signatures and bodies to the program.
pub fn check(
    program: &mut Program,
    files: Vec<ast::File>,
    diagnostics: Diagnostics,
) -> (Diagnostics, Occurrences) {
    let mut state = State { diagnostics, ..State::default() };
    declare::declare(program, &mut state, files);
    for id in program.user_functions() {
        body::check_body(program, &mut state, id);
    }
    recursion::report_growing_types(program, &mut state.diagnostics);
    (state.diagnostics, state.occurrences)
}

/// What the checker keeps beside the program that it is building.
#[derive(Default)]
struct State {
    diagnostics: Diagnostics,
    occurrences: Occurrences,
    unparsed: ast::UnparsedNames,
    overloads: Selector,
    /// The program's own variants by name, each with its enum and its number.
    variants: HashMap<Symbol, Vec<(RecordId, usize)>>,
    /// See [`ast::File::short_comments`].
    short_comments: HashMap<Span, Span>,
    /// The functions whose bodies are still to be checked. A constant is checked at its first use,
    /// since its value gives its type.
    unchecked: HashMap<FunctionId, Box<ast::Function>>,
}
