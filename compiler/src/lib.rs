//! Sabline source text to diagnostics, an audit and WebAssembly.
//!
//! The compiler touches no file, network or clock: imports arrive through a [`Loader`], and the
//! same text always gives the same bytes.
//!
//! ```
//! use sabline_compiler::{Analysis, NoFiles, Options, Source};
//!
//! let text = r#"fn main() uses io { print("hello") }"#;
//! let source = Source { identity: "hello".into(), text: text.into() };
//! let mut analysis = Analysis::of_file("hello.vel", source, &mut NoFiles);
//! let wasm = analysis.build(Options::default()).expect("it has no errors");
//! assert!(wasm.starts_with(b"\0asm"));
//! ```

#![warn(missing_docs)]

mod arena;
mod attribute;
mod audit;
mod catalog;
mod check;
mod diagnostic;
mod embedded;
mod emit;
mod hir;
mod ir;
pub mod limits;
mod load;
mod lower;
mod optimise;
mod ownership;
mod program;
mod prove;
mod source;
mod syntax;
mod types;

use sabline_abi::audit::{Audit, Needs};
use sabline_abi::{Code, Effect, Location, Problem};

pub use catalog::{Documented, Section, catalog};
pub use load::{Loader, NoFiles, Source};
pub use prove::{Claim, ClaimKind, ProofOptions, Proofs, Solver, Verdict};

use crate::diagnostic::Diagnostics;
use crate::hir::FunctionId;
use crate::load::ENTRY;
use crate::program::Program;
use crate::source::{Origin, SourceFile, Sources, Span, Symbols};
use crate::syntax::Grammar;

/// How to compile. Anything but the default is for testing the compiler against itself.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to inline, fold and drop the checks that cannot fail.
    pub optimise: bool,
    /// Whether an unshared text, list or map is changed instead of being copied.
    pub update_in_place: bool,
    /// Whether freed memory is poisoned, and a run that ends with any still allocated faults.
    pub audit_heap: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { optimise: true, update_in_place: true, audit_heap: false }
    }
}

/// A program that has been loaded and checked, with whatever errors it has.
pub struct Analysis {
    program: Program,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
}

impl Analysis {
    /// `path` names the entry in messages, and its folder is where imports are sought.
    pub fn of_file(path: &str, source: Source, loader: &mut dyn Loader) -> Analysis {
        Analysis::new(path, source, Grammar::Declarations, loader)
    }

    /// For the statements of a `main` that may fail and has whichever effects they need.
    pub fn of_statements(path: &str, source: Source, loader: &mut dyn Loader) -> Analysis {
        Analysis::new(path, source, Grammar::Statements, loader)
    }

    fn new(path: &str, source: Source, grammar: Grammar, loader: &mut dyn Loader) -> Analysis {
        on_large_stack(|| {
            let mut diagnostics = Diagnostics::default();
            let loaded = load::load(path, source, grammar, loader, &mut diagnostics);
            let mut analysis = Analysis {
                program: check::check(loaded, diagnostics),
                errors: Vec::new(),
                warnings: Vec::new(),
            };
            analysis.collect_diagnostics();
            analysis
        })
    }

    fn collect_diagnostics(&mut self) {
        let mut diagnostics = std::mem::take(&mut self.program.diagnostics.0);
        diagnostics.sort_by_key(|found| (!found.code.is_about_reading(), found.span.file, found.span.start));
        for diagnostic in diagnostics {
            let list = if diagnostic.is_warning { &mut self.warnings } else { &mut self.errors };
            if list.len() < Diagnostics::MOST {
                list.push(diagnostic.locate(&self.program.sources));
            }
        }
    }

    /// Syntax and import errors first, then the rest by file and line.
    pub fn errors(&self) -> &[Problem] {
        &self.errors
    }

    /// What is probably a mistake, but does not stop a build.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The line of source at a location, for showing under a message.
    pub fn line(&self, location: &Location) -> Option<&str> {
        self.program.sources.values().find(|source| source.name == location.file)?.line(location.line)
    }

    /// Those of the program's own files.
    pub fn function_count(&self) -> usize {
        self.program.own_functions().filter(|&id| !self.program.signatures[id].is_constant).count()
    }

    /// For a program with errors, it covers what could be understood.
    pub fn audit(&mut self) -> Audit {
        let main = self.function("main");
        on_large_stack(|| audit::audit(&mut self.program, main))
    }

    /// Without a solver, it only lists what there is to prove. A program with errors has nothing.
    pub fn prove(&mut self, solver: Option<&mut dyn Solver>, options: ProofOptions) -> Proofs {
        if !self.errors.is_empty() {
            return Proofs::default();
        }
        let main = self.function("main");
        on_large_stack(|| prove::prove(&mut self.program, main, solver, options))
    }

    /// What a capability baseline records of it.
    pub fn needs(&mut self) -> Needs {
        let main = self.function("main");
        on_large_stack(|| audit::needs(&mut self.program, main))
    }

    /// The names of the functions that `sabline test` runs: those that start with `test_` and take nothing.
    pub fn tests(&self) -> Vec<String> {
        let program = &self.program;
        let is_test = |&id: &FunctionId| {
            let signature = &program.signatures[id];
            signature.span.file == ENTRY
                && !signature.is_constant
                && signature.params.is_empty()
                && program.name_of(id).starts_with("test_")
        };
        program.own_functions().filter(is_test).map(|id| program.name_of(id).to_owned()).collect()
    }

    /// The artifact that runs `main`.
    pub fn build(&mut self, options: Options) -> Result<Vec<u8>, Vec<Problem>> {
        self.build_from("main", false, options)
    }

    /// An artifact that runs one of [`Analysis::tests`], and fails if that returns `false`.
    pub fn build_test(&mut self, name: &str, options: Options) -> Result<Vec<u8>, Vec<Problem>> {
        self.build_from(name, true, options)
    }

    fn build_from(&mut self, name: &str, is_test: bool, options: Options) -> Result<Vec<u8>, Vec<Problem>> {
        if !self.errors.is_empty() {
            return Err(self.errors.clone());
        }
        let location = Some(self.program.sources.location(Span { file: ENTRY, start: 0, end: 0 }));
        let no_entry = || {
            Problem::new(Code::NoMain, format!("the program has no `{name}`"))
                .fix(format!("add `fn {name}() uses io {{ … }}`"))
        };
        let built = self.function(name).ok_or_else(no_entry).and_then(|function| {
            on_large_stack(|| {
                let audit = audit::audit(&mut self.program, Some(function));
                let entry = lower::Entry {
                    function,
                    is_test,
                    declassifies: audit.reached.contains(&Effect::Declassify),
                };
                let mut module = lower::lower(&mut self.program, entry, options)?;
                debug_assert!(
                    !self.program.diagnostics.has_errors(),
                    "the library has errors: {:?}",
                    self.program.diagnostics.0
                );
                if options.optimise {
                    optimise::optimise(&mut module)
                } else {
                    optimise::tidy(&mut module)
                }
                ownership::count_references(&mut module);
                emit::emit(&module, &self.program, audit)
            })
        });
        built.map_err(|problem| vec![Problem { location, ..problem }])
    }

    fn function(&self, name: &str) -> Option<FunctionId> {
        Some(self.program.scopes.program.functions.get(&self.program.symbols.find(name)?)?[0])
    }
}

/// The canonical layout of a source text, or its syntax errors.
pub fn format(path: &str, text: &str) -> Result<String, Vec<Problem>> {
    let mut sources = Sources::default();
    let file = sources.push(SourceFile::new(path.to_owned(), text.to_owned().into(), Origin::User));
    let mut diagnostics = Diagnostics::default();
    on_large_stack(|| {
        drop(syntax::parse(
            file,
            &sources[file],
            Grammar::Declarations,
            &mut Symbols::default(),
            &mut diagnostics,
        ))
    });
    if diagnostics.has_errors() {
        return Err(diagnostics.0.into_iter().map(|diagnostic| diagnostic.locate(&sources)).collect());
    }
    Ok(syntax::format(file, &sources[file]))
}

/// The passes recurse over trees whose height [`limits`] bounds. The stack is only reserved.
fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(limits::STACK_BYTES / 2, limits::STACK_BYTES, work)
}

fn whole_library() -> Analysis {
    Analysis::of_file(
        "library",
        Source { identity: String::new(), text: catalog::importing_everything() },
        &mut NoFiles,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users' builds check only the library functions that they reach.
    #[test]
    fn every_library_function_checks_without_a_complaint() {
        let mut analysis = whole_library();
        for id in analysis.program.signatures.ids() {
            analysis.program.body(id);
        }
        analysis.collect_diagnostics();
        let complaints: Vec<_> = analysis
            .errors
            .iter()
            .chain(&analysis.warnings)
            .map(|found| format!("{:?}: {}", found.location, found.message))
            .collect();
        assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    }

    #[test]
    fn the_library_is_formatted() {
        let analysis = whole_library();
        for (file, source) in analysis.program.sources.iter() {
            let formatted = syntax::format(file, source);
            let difference =
                formatted.lines().zip(source.text.lines()).find(|(formatted, written)| formatted != written);
            assert_eq!(difference, None, "in {}", source.name);
        }
    }
}
