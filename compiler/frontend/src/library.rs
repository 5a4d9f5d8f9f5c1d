//! The prelude and the standard library, checked once when the compiler is built.
//!
//! The result is a [`Program`] with no entry file, which every user's program starts from. It is
//! stored as bytes. Decoding reads the names, types and scopes; each signature, body and source text
//! is decoded only when a program uses it.

use sabline_abi::{Code, Problem};
use strum::VariantArray;

use crate::arena::Id;
use crate::diagnostic::Diagnostics;
use crate::known::{Intrinsic, KnownItem};
use crate::program::Program;
use crate::source::FileId;
use crate::{check, load, on_large_stack, syntax};

/// One `.vel` file of the prelude or the standard library.
pub struct LibraryFile {
    /// Without its folder or its extension.
    pub name: String,
    pub text: String,
}

/// The checked prelude and standard library.
pub struct Library(Program);

impl Library {
    /// Checks every function. A warning counts as an error, and so does a [`KnownItem`] or an
    /// [`Intrinsic`] that no file declares.
    pub fn prepare(prelude: Vec<LibraryFile>, modules: Vec<LibraryFile>) -> Result<Library, Vec<Problem>> {
        on_large_stack(|| {
            let mut program = Program::default();
            let mut diagnostics = Diagnostics::default();
            let files = load::load_library(&mut program, prelude, modules, &mut diagnostics);
            let (diagnostics, _) = check::check(&mut program, files, diagnostics);
            let (mut problems, warnings) = diagnostics.into_problems(&program.sources);
            problems.extend(warnings);
            problems.extend(undeclared_items(&program));
            if !problems.is_empty() {
                return Err(problems);
            }
            program.entry = FileId::new(program.sources.len());
            program.first_user_function = program.signatures.len();
            program.scopes.unload_modules();
            Ok(Library(program))
        })
    }

    /// The same files always give the same bytes.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(&self.0).expect("every part of a program can be serialised")
    }

    /// `bytes` must come from [`Library::encode`] in this version of the crate.
    pub fn decode(bytes: &'static [u8]) -> Library {
        Library(postcard::from_bytes(bytes).expect("these bytes were serialised from a library"))
    }

    pub fn program(&self) -> &Program {
        &self.0
    }

    pub(crate) fn into_program(self) -> Program {
        self.0
    }

    /// The names of the files that are not in the canonical layout.
    pub fn unformatted_files(&self) -> Vec<&str> {
        let sources = self.0.sources.iter();
        sources
            .filter(|&(file, source)| syntax::format(file, source) != *source.text)
            .map(|(_, source)| source.name.as_str())
            .collect()
    }
}

/// A problem for each function that the compiler relies on and the library lacks.
fn undeclared_items(program: &Program) -> Vec<Problem> {
    let mut missing: Vec<&str> = Vec::new();
    for &item in KnownItem::VARIANTS {
        if program.known(item).is_empty() {
            missing.push(item.into());
        }
    }
    for &intrinsic in Intrinsic::VARIANTS {
        if !program.signatures.values().any(|signature| signature.intrinsic == Some(intrinsic)) {
            missing.push(intrinsic.into());
        }
    }
    let problem = |name| Problem::new(Code::UnknownFunction, format!("the library must declare `{name}`"));
    missing.into_iter().map(problem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaints(prelude: &str) -> Vec<String> {
        let file = |name: &str, text: &str| vec![LibraryFile { name: name.into(), text: text.into() }];
        let problems = Library::prepare(file("prelude", prelude), file("std", "")).err().unwrap();
        problems.into_iter().map(|problem| problem.message).collect()
    }

    #[test]
    fn a_missing_known_item_or_intrinsic_is_an_error() {
        let complaints = complaints("fn free() { }");
        assert!(complaints.contains(&"the library must declare `allocate`".to_owned()));
        assert!(complaints.contains(&"the library must declare `load8`".to_owned()));
        assert!(!complaints.contains(&"the library must declare `free`".to_owned()));
    }

    #[test]
    fn an_unknown_attribute_is_an_error() {
        assert_eq!(complaints("@shiny fn f() { }")[0], "`@shiny` is not an attribute");
    }

    #[test]
    fn a_function_without_a_body_must_be_an_intrinsic() {
        assert_eq!(complaints("fn f()")[0], "`f` has no body, and is not an intrinsic");
    }

    #[test]
    fn a_warning_is_an_error() {
        assert_eq!(complaints("fn f() -> Int { }")[0], "this end can be reached without returning an Int");
    }
}
