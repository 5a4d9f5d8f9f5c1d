//! A checked program, and the passes that can be run on it.

use sabline_abi::audit::{Audit, Needs};
use sabline_abi::{Code, Location, Problem};
use sabline_frontend::{Checked, Grammar, Loader, Occurrences, Source, on_large_stack};

use crate::hir::FunctionId;
use crate::ir::Module;
use crate::program::Program;
use crate::source::Span;
use crate::{
    Options, ProofOptions, Proofs, Solver, audit, emit, library, lower, optimise, ownership, print, prove,
};

/// A program that has been loaded and checked, with whatever errors it has. It never changes, and
/// threads can share it.
pub struct Analysis {
    program: Program,
    errors: Vec<Problem>,
    warnings: Vec<Problem>,
    occurrences: Occurrences,
}

/// A name or an expression in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    /// Its whole range.
    pub location: Location,
    /// Its type as a program writes it, unless an error leaves that unknown.
    pub type_name: Option<String>,
    /// For a name, where it is declared. That may be in the library, whose lines [`Analysis::line`] also has.
    pub definition: Option<Location>,
}

/// A point in the compiler at which [`Analysis::dump`] can show a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The checked tree, with every `for` as a `while`.
    Desugared,
    /// The IR of what `main` reaches.
    Lowered,
    /// The IR after optimisation.
    Optimised,
    /// The optimised IR with its retains and releases.
    RefCounted,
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
        let Checked { program, errors, warnings, occurrences } =
            sabline_frontend::check(library(), path, source, grammar, loader);
        Analysis { program, errors, warnings, occurrences }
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
        let sources = &self.program.sources;
        sources[sources.named(&location.file)?].line(location.line)
    }

    /// The innermost name or expression at a character of one of the program's files, which may have
    /// errors. Lines and columns count from 1.
    pub fn at(&self, file: &str, line: u32, column: u32) -> Option<Element> {
        let sources = &self.program.sources;
        let file = sources.named(file)?;
        let found = self.occurrences.at(file, sources[file].offset(line, column)?)?;
        Some(Element {
            location: sources.location(found.span),
            type_name: on_large_stack(|| found.type_name(&self.program)),
            definition: found.definition.map(|span| sources.location(span)),
        })
    }

    /// How many functions the program's own files have.
    pub fn function_count(&self) -> usize {
        self.program.user_functions().filter(|&id| !self.program.signatures[id].is_constant).count()
    }

    /// For a program with errors, it covers what could be understood.
    pub fn audit(&self) -> Audit {
        on_large_stack(|| audit::audit(&self.program, self.main()))
    }

    /// Without a solver, it only lists what there is to prove. A program with errors has nothing.
    pub fn prove(&self, solver: Option<&mut dyn Solver>, options: ProofOptions) -> Proofs {
        if !self.errors.is_empty() {
            return Proofs::default();
        }
        on_large_stack(|| prove::prove(&self.program, self.main(), solver, options))
    }

    /// What a capability baseline records of it.
    pub fn needs(&self) -> Needs {
        on_large_stack(|| audit::needs(&self.program, self.main()))
    }

    /// The names of the functions that `sabline test` runs: those that start with `test_` and take nothing.
    pub fn tests(&self) -> Vec<String> {
        let program = &self.program;
        let is_test = |&id: &FunctionId| {
            let signature = &program.signatures[id];
            signature.span.file == program.entry
                && !signature.is_constant
                && signature.params.is_empty()
                && program.name_of(id).starts_with("test_")
        };
        program.user_functions().filter(is_test).map(|id| program.name_of(id).to_owned()).collect()
    }

    /// The artifact that runs `main`.
    pub fn build(&self, options: Options) -> Result<Vec<u8>, Vec<Problem>> {
        self.compile("main", false, options, |module, audit| self.finish(module, audit, options))
    }

    /// An artifact that runs one of [`Analysis::tests`], and fails if that returns `false`.
    pub fn build_test(&self, name: &str, options: Options) -> Result<Vec<u8>, Vec<Problem>> {
        self.compile(name, true, options, |module, audit| self.finish(module, audit, options))
    }

    /// The program's own functions after a pass, as text for people who work on the compiler.
    pub fn dump(&self, stage: Stage) -> Result<String, Vec<Problem>> {
        if stage == Stage::Desugared && self.errors.is_empty() {
            return Ok(on_large_stack(|| print::desugared(&self.program)));
        }
        self.compile("main", false, Options::default(), |mut module, _| {
            if stage >= Stage::Optimised {
                optimise::optimise(&mut module);
            }
            if stage >= Stage::RefCounted {
                ownership::count_references(&mut module);
            }
            Ok(print::module(&module, &self.program))
        })
    }

    /// Lowers what the function of this name reaches, and hands that and its audit to `back_end`.
    fn compile<T>(
        &self,
        name: &str,
        is_test: bool,
        options: Options,
        back_end: impl FnOnce(Module, Audit) -> Result<T, Problem>,
    ) -> Result<T, Vec<Problem>> {
        if !self.errors.is_empty() {
            return Err(self.errors.clone());
        }
        let compiled = match self.program.user_function(name) {
            Some(function) => on_large_stack(|| {
                let audit = audit::audit(&self.program, Some(function));
                let entry =
                    lower::Entry { function, is_test, effects: audit.reached.iter().copied().collect() };
                back_end(lower::lower(&self.program, entry, options)?, audit)
            }),
            None => Err(Problem::new(Code::NoMain, format!("the program has no `{name}`"))
                .fix(format!("add `fn {name}() uses io {{ … }}`"))),
        };
        compiled.map_err(|problem| {
            let start = Span { file: self.program.entry, start: 0, end: 0 };
            vec![Problem { location: Some(self.program.sources.location(start)), ..problem }]
        })
    }

    /// The passes from lowered IR to wasm.
    fn finish(&self, mut module: Module, audit: Audit, options: Options) -> Result<Vec<u8>, Problem> {
        if options.optimise {
            optimise::optimise(&mut module);
        } else {
            optimise::remove_dead_code(&mut module);
        }
        ownership::count_references(&mut module);
        emit::emit(&module, &self.program, audit)
    }

    fn main(&self) -> Option<FunctionId> {
        self.program.user_function("main")
    }
}
