//! The `@attributes` with which the library tells the compiler about its functions.
//!
//! Each is written as its variant's name in snake case.

use serde::{Deserialize, Serialize};
use strum::EnumString;

/// An `@attribute` that says something of the whole function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum FunctionAttribute {
    /// A function that programs can call. A program's own function of that name hides it.
    Builtin,
    /// A builtin that cannot be hidden: a program may not define a function of its name.
    Reserved,
    /// Only moves a container's items, so they may be secrets without making the result one.
    Structural,
    /// Takes a secret only where its signature says so.
    NotDeferred,
    /// Arguments past the first are rendered and passed as a list.
    Variadic,
    /// Stands for whichever other function of its name fits the types at each use.
    Dispatch,
    /// Never returns.
    Exits,
    /// Always returns, and changes nothing: a call may be dropped, or share an earlier one's result. Of a list or a map
    /// that is its first argument, it may read only what [`FunctionAttribute::KeepsShape`] keeps.
    Pure,
    /// Ends no run with a fault, so the prover's search can pass a call without knowing its result.
    NeverFaults,
    /// Always inlined.
    Inline,
    /// Never inlined.
    NoInline,
    /// Rarely called, so never inlined and kept off the hot path.
    Cold,
    /// Owns its arguments even where it could borrow them.
    Consumes,
    /// As a statement in method form, its result replaces its first argument.
    Updates,
    /// Gives its first argument updated, and cannot fault, so the optimiser may call it later.
    Movable,
    /// Its result has the length of its first argument, and has the same keys in the same places.
    KeepsShape,
    /// Takes a container and a key, and overwrites what is there.
    Overwrites,
}

/// An `@attribute(parameter)`, which says what the function does with that argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum ParamAttribute {
    Reads,
    /// A path whose kind or entries it asks for.
    ReadsMetadata,
    /// A path that is not followed if it is a link.
    NoFollow,
    /// A database, which Python reads and writes.
    Opens,
    /// A pattern, which reads the folder before its first wildcard.
    Globs,
    ReadsSecret,
    Writes,
    Contacts,
    EnvVariable,
    /// The secret whose bytes it obtains.
    Reveals,
    /// The literal that says why.
    Reason,
    /// The secret that the host attaches to a request.
    Attaches,
    /// A program's name.
    Starts,
    /// A Python module.
    Imports,
    /// A position or a count, for which a negative literal would be a mistake.
    NotNegative,
    /// The replacement for a regular expression's matches.
    Replacement,
    /// A value that becomes JSON, so that a literal may mix types.
    Serialises,
    /// A tool's name.
    Calls,
}
