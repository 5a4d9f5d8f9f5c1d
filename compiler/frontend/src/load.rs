//! Follows imports from the entry file, and parses every file that it finds.

use std::collections::VecDeque;

use foldhash::HashMap;
use sabline_abi::{Code, Problem};

use crate::diagnostic::Diagnostics;
use crate::library::LibraryFile;
use crate::limits;
use crate::program::Program;
use crate::scope::{FileScope, STD, StandardModule};
use crate::source::{FileId, Origin, SourceFile, Span, Symbol};
use crate::syntax::{self, Grammar, ast};

/// Modules of the reference implementation that this one does not have.
const UNSUPPORTED_MODULES: &[&str] = &["aws", "azure", "k8s"];

/// The text of a file.
#[derive(Clone, Debug)]
pub struct Source {
    /// Equal for two paths that lead to one file, so that it is loaded once.
    pub identity: String,
    /// It may have a byte-order mark, and any line ends.
    pub text: String,
}

/// How the compiler reads imported files.
pub trait Loader {
    /// Reads an import. `path` is the importer's folder joined with what the import wrote.
    /// `None` means that no such file exists, and the standard library is tried next.
    fn load(&mut self, path: &str) -> Result<Option<Source>, Problem>;
}

/// For a program that may import the standard library and nothing else.
pub struct NoFiles;

impl Loader for NoFiles {
    fn load(&mut self, _path: &str) -> Result<Option<Source>, Problem> {
        Ok(None)
    }
}

/// Adds the entry and all that it imports to the program's sources, and gives their syntax trees.
pub fn load(
    program: &mut Program,
    path: &str,
    entry: Source,
    grammar: Grammar,
    loader: &mut dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Vec<ast::File> {
    let mut importer = Importer {
        program,
        loader,
        diagnostics,
        files: Vec::new(),
        by_identity: HashMap::default(),
        loaded_modules: Vec::new(),
        queue: VecDeque::new(),
        bytes: 0,
    };
    let entry = importer.add_file(path.to_owned(), entry, grammar);
    importer.program.scopes.files[entry].is_global = true;
    importer.load_module_named(STD);
    while let Some(next) = importer.queue.pop_front() {
        match next {
            Pending::File(index) => importer.follow_imports(index),
            Pending::Module(name) => importer.load_dependencies(name),
        }
    }
    let Importer { program, files, loaded_modules, .. } = importer;
    program.scopes.expose_modules(&loaded_modules, &program.symbols);
    files
}

/// Adds the library's files to an empty program, and gives their syntax trees.
pub fn load_library(
    program: &mut Program,
    prelude: Vec<LibraryFile>,
    mut modules: Vec<LibraryFile>,
    diagnostics: &mut Diagnostics,
) -> Vec<ast::File> {
    let mut files = Vec::new();
    for LibraryFile { name, text } in prelude {
        let source = SourceFile::new(format!("prelude/{name}.vel"), text, Origin::Prelude);
        files.push(add_source(program, source, Grammar::Declarations, diagnostics));
    }
    modules.sort_by_key(|module| module.name != STD);
    for LibraryFile { name, text } in modules {
        let source = SourceFile::new(format!("{name}.vel"), text, Origin::Library);
        let file = files.push_mut(add_source(program, source, Grammar::Declarations, diagnostics));
        let dependencies = file.named_modules.iter().copied().collect();
        let module = StandardModule { file: file.id, dependencies, is_loaded: true };
        program.scopes.standard_modules.insert(program.symbols.intern(&name), module);
        if name == STD {
            program.scopes.std = file.id;
        }
    }
    files
}

fn add_source(
    program: &mut Program,
    source: SourceFile,
    grammar: Grammar,
    diagnostics: &mut Diagnostics,
) -> ast::File {
    program.scopes.files.push(FileScope::new(source.origin));
    let id = program.sources.push(source);
    syntax::parse(id, &program.sources[id], grammar, &mut program.symbols, diagnostics)
}

struct Importer<'a> {
    program: &'a mut Program,
    loader: &'a mut dyn Loader,
    diagnostics: &'a mut Diagnostics,
    files: Vec<ast::File>,
    by_identity: HashMap<String, FileId>,
    /// In the order of loading.
    loaded_modules: Vec<Symbol>,
    queue: VecDeque<Pending>,
    bytes: usize,
}

/// Something that is loaded, and whose own imports are not yet.
enum Pending {
    /// By its position in [`Importer::files`].
    File(usize),
    Module(Symbol),
}

impl Importer<'_> {
    fn add_file(&mut self, path: String, Source { identity, text }: Source, grammar: Grammar) -> FileId {
        if let Some(&id) = self.by_identity.get(&identity) {
            return id;
        }
        self.bytes += text.len();
        let fits = self.bytes <= limits::SOURCE_BYTES;
        let source = SourceFile::new(path, if fits { text } else { String::new() }, Origin::User);
        let mut file = add_source(self.program, source, grammar, self.diagnostics);
        let id = file.id;
        if !fits {
            let message = format!("the program has more than {} MiB of source", limits::SOURCE_BYTES >> 20);
            self.diagnostics
                .error(Code::TooLarge, Span { file: id, start: 0, end: 0 }, message)
                .fix("keep data in files, and read it at run time");
            file.unparsed.any_name = true;
        }
        self.queue.push_back(Pending::File(self.files.len()));
        self.files.push(file);
        self.by_identity.insert(identity, id);
        id
    }

    fn load_module_named(&mut self, name: &str) -> Option<FileId> {
        self.load_module(self.program.symbols.find(name)?)
    }

    /// `None` if no standard module has this name.
    fn load_module(&mut self, name: Symbol) -> Option<FileId> {
        let module = self.program.scopes.standard_modules.get_mut(&name)?;
        if !module.is_loaded {
            module.is_loaded = true;
            self.loaded_modules.push(name);
            self.queue.push_back(Pending::Module(name));
        }
        Some(module.file)
    }

    fn load_dependencies(&mut self, module: Symbol) {
        for dependency in self.program.scopes.standard_modules[&module].dependencies.clone() {
            self.load_module(dependency);
        }
    }

    fn follow_imports(&mut self, index: usize) {
        for import in std::mem::take(&mut self.files[index].imports) {
            let alias = import.alias.map(|alias| alias.symbol);
            match self.resolve(self.files[index].id, &import.path) {
                Ok(file) => self.make_visible(file, alias),
                Err(problem) => {
                    self.diagnostics
                        .error(problem.code, import.span, problem.message)
                        .fixes(problem.fixes.iter().map(ToString::to_string));
                    self.files[index].unparsed.add_failed_import(alias);
                }
            }
        }
        for module in std::mem::take(&mut self.files[index].named_modules) {
            self.load_module(module);
        }
    }

    fn make_visible(&mut self, file: FileId, alias: Option<Symbol>) {
        let scopes = &mut self.program.scopes;
        let Some(alias) = alias else {
            scopes.files[file].is_global = true;
            return;
        };
        scopes.files[file].alias.get_or_insert(alias);
        let files = scopes.aliases.entry(alias).or_default();
        if !files.contains(&file) {
            files.push(file);
        }
    }

    fn resolve(&mut self, importer: FileId, written: &str) -> Result<FileId, Problem> {
        let path = if written.starts_with('/') {
            written.to_owned()
        } else {
            format!("{}{}", folder_of(&self.program.sources[importer].name), written.trim_start_matches("./"))
        };
        if let Some(source) = self.loader.load(&path)? {
            return Ok(self.add_file(path, source, Grammar::Declarations));
        }
        let module = written[folder_of(written).len()..].strip_suffix(".vel").unwrap_or_default();
        if let Some(file) = self.load_module_named(module) {
            return Ok(file);
        }
        if UNSUPPORTED_MODULES.contains(&module) {
            let message = format!("`{module}.vel` is left out of this implementation's standard library");
            return Err(
                Problem::new(Code::ImportMissing, message).fix("call a service's HTTP API through `rest`")
            );
        }
        let Program { scopes, symbols, .. } = &*self.program;
        let modules: Vec<_> =
            scopes.standard_modules.keys().map(|&name| format!("{}.vel", &symbols[name])).collect();
        Err(Problem::new(Code::ImportMissing, format!("cannot find `{written}`"))
            .fix("give its path from the importing file's folder")
            .fix(format!("the standard modules are {}", modules.join(", "))))
    }
}

/// A path up to and including its last separator.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind(std::path::is_separator).map_or(0, |at| at + 1)]
}
