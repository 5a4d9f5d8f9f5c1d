//! The front end of Sabline's compiler: source text to a checked [`Program`] and its diagnostics.
//!
//! It is a crate of its own so that `sabline-compiler` can run it in a build script, to check the
//! prelude and the standard library ahead of time (see [`Library`]). To compile Sabline, depend on
//! `sabline-compiler`: the items here change whenever that crate needs them to.

pub mod arena;
pub mod attribute;
mod check;
mod diagnostic;
pub mod hir;
mod infer;
pub mod known;
pub mod lazy;
mod library;
pub mod limits;
mod load;
pub mod overload;
mod position;
pub mod program;
pub mod scope;
pub mod signature;
pub mod source;
mod syntax;
pub mod types;

use sabline_abi::Problem;

pub use self::library::{Library, LibraryFile};
pub use self::load::{Loader, NoFiles, Source, folder_of};
pub use self::position::{Occurrence, Occurrences};
pub use self::program::Program;
pub use self::syntax::Grammar;

use self::diagnostic::Diagnostics;
use self::source::{Origin, SourceFile, Sources, Symbols};

/// Everything that the front end finds out about a program.
pub struct Checked {
    /// If there are errors, it holds what could be understood.
    pub program: Program,
    /// Syntax and import errors first, then the rest by file and line.
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    pub occurrences: Occurrences,
}

/// Loads and checks the program whose entry file is `source`, named `path`.
pub fn check(
    library: Library,
    path: &str,
    source: Source,
    grammar: Grammar,
    loader: &mut dyn Loader,
) -> Checked {
    on_large_stack(|| {
        let mut program = library.into_program();
        let mut diagnostics = Diagnostics::default();
        let files = load::load(&mut program, path, source, grammar, loader, &mut diagnostics);
        let (diagnostics, occurrences) = check::check(&mut program, files, diagnostics);
        let (errors, warnings) = diagnostics.into_problems(&program.sources);
        Checked { program, errors, warnings, occurrences }
    })
}

/// The canonical layout of a source text, or its syntax errors.
pub fn format(path: &str, text: &str) -> Result<String, Vec<Problem>> {
    let mut sources = Sources::default();
    let file = sources.push(SourceFile::new(path.to_owned(), text.to_owned(), Origin::User));
    let mut diagnostics = Diagnostics::default();
    on_large_stack(|| {
        syntax::parse(file, &sources[file], Grammar::Declarations, &mut Symbols::default(), &mut diagnostics);
    });
    let (errors, _) = diagnostics.into_problems(&sources);
    if errors.is_empty() { Ok(syntax::format(file, &sources[file])) } else { Err(errors) }
}

/// Runs `work` with enough stack for any tree that [`limits`] allows. The stack is reserved, not touched.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(limits::STACK_BYTES / 2, limits::STACK_BYTES, work)
}
