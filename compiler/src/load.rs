//! Follows imports from the entry file, and parses everything that it finds.

use std::collections::VecDeque;

use foldhash::{HashMap, HashMapExt};
use sabline_abi::{Code, Problem};

use crate::arena::Arena;
use crate::diagnostic::Diagnostics;
use crate::source::{FileId, Origin, SourceFile, Sources, Symbol, Symbols};
use crate::syntax::{self, Grammar, ast};
use crate::{embedded, limits};

/// The text of a file.
#[derive(Clone, Debug)]
pub struct Source {
    /// Equal for two paths that lead to one file, so that it is loaded once.
    pub identity: String,
    /// It may have a byte-order mark, and any line ends.
    pub text: String,
}

/// The compiler's only way to files.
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

/// Every file of a program, parsed. The entry is the first.
#[derive(Default)]
pub struct Loaded {
    pub sources: Sources,
    pub symbols: Symbols,
    pub files: Arena<FileId, ast::File>,
    /// Each import, with its alias, in the order in which they were met.
    pub imports: Vec<(FileId, Option<Symbol>)>,
    /// The standard modules that are loaded, by name.
    pub library: HashMap<Symbol, FileId>,
    /// Whether every declaration is there, so that a missing name really is missing.
    pub is_complete: bool,
}

pub const ENTRY: FileId = FileId(0);

pub fn load(
    path: &str,
    entry: Source,
    grammar: Grammar,
    loader: &mut dyn Loader,
    diagnostics: &mut Diagnostics,
) -> Loaded {
    let mut walk = Walk {
        loaded: Loaded { is_complete: true, ..Loaded::default() },
        by_identity: HashMap::new(),
        unvisited: VecDeque::new(),
        bytes: 0,
        loader,
        diagnostics,
    };
    walk.add_user_file(path.to_owned(), entry, grammar);
    for &(name, text) in embedded::PRELUDE {
        walk.add(
            SourceFile::new(format!("prelude/{name}.vel"), text.into(), Origin::Prelude),
            Grammar::Declarations,
        );
    }
    walk.library_module("std");
    while let Some(file) = walk.unvisited.pop_front() {
        walk.follow_imports(file);
    }
    walk.loaded
}

struct Walk<'a> {
    loaded: Loaded,
    by_identity: HashMap<String, FileId>,
    unvisited: VecDeque<FileId>,
    bytes: usize,
    loader: &'a mut dyn Loader,
    diagnostics: &'a mut Diagnostics,
}

impl Walk<'_> {
    fn add(&mut self, source: SourceFile, grammar: Grammar) -> FileId {
        let Loaded { sources, symbols, files, is_complete, .. } = &mut self.loaded;
        let id = sources.push(source);
        let file = syntax::parse(id, &sources[id], grammar, symbols, self.diagnostics);
        *is_complete &= !file.lost_declarations;
        self.unvisited.push_back(id);
        files.push(file)
    }

    fn add_user_file(&mut self, path: String, Source { identity, text }: Source, grammar: Grammar) -> FileId {
        if let Some(&id) = self.by_identity.get(&identity) {
            return id;
        }
        self.bytes += text.len();
        let fits = self.bytes <= limits::SOURCE_BYTES;
        let id = self
            .add(SourceFile::new(path, if fits { text.into() } else { "".into() }, Origin::User), grammar);
        if !fits {
            let span = crate::source::Span { file: id, start: 0, end: 0 };
            let message = format!("the program has more than {} MiB of source", limits::SOURCE_BYTES >> 20);
            self.diagnostics
                .error(Code::TooLarge, span, message)
                .fix("keep data in files, and read it at run time");
            self.loaded.is_complete = false;
        }
        self.by_identity.insert(identity, id);
        id
    }

    fn library_module(&mut self, name: &str) -> Option<FileId> {
        let &(_, text) = embedded::LIBRARY.iter().find(|(module, _)| *module == name)?;
        let symbol = self.loaded.symbols.intern(name);
        if !self.loaded.library.contains_key(&symbol) {
            let id = self.add(
                SourceFile::new(format!("{name}.vel"), text.into(), Origin::Library),
                Grammar::Declarations,
            );
            self.loaded.library.insert(symbol, id);
        }
        Some(self.loaded.library[&symbol])
    }

    fn follow_imports(&mut self, importer: FileId) {
        for import in std::mem::take(&mut self.loaded.files[importer].imports) {
            match self.resolve(importer, &import.path) {
                Ok(file) => self.loaded.imports.push((file, import.alias.map(|alias| alias.symbol))),
                Err(problem) => {
                    self.diagnostics
                        .error(problem.code, import.span, problem.message)
                        .fixes(problem.fixes.iter().map(ToString::to_string));
                    self.loaded.is_complete = false;
                }
            }
        }
        let mut modules: Vec<_> =
            self.loaded.files[importer].modules.iter().map(|name| name.symbol).collect();
        modules.sort_unstable();
        modules.dedup();
        for module in modules {
            let name = self.loaded.symbols[module].to_owned();
            self.library_module(&name);
        }
    }

    fn resolve(&mut self, importer: FileId, written: &str) -> Result<FileId, Problem> {
        let path = match written.starts_with('/') {
            true => written.to_owned(),
            false => format!(
                "{}{}",
                folder_of(&self.loaded.sources[importer].name),
                written.trim_start_matches("./")
            ),
        };
        if let Some(source) = self.loader.load(&path)? {
            return Ok(self.add_user_file(path, source, Grammar::Declarations));
        }
        let module = written[folder_of(written).len()..].strip_suffix(".vel").unwrap_or_default();
        self.library_module(module).ok_or_else(|| {
            if embedded::LEFT_OUT.contains(&module) {
                let message = format!("`{module}.vel` is left out of this implementation's standard library");
                return Problem::new(Code::ImportMissing, message)
                    .fix("call a service's HTTP API through `rest`");
            }
            let modules: Vec<_> = embedded::LIBRARY.iter().map(|(name, _)| format!("{name}.vel")).collect();
            Problem::new(Code::ImportMissing, format!("cannot find `{written}`"))
                .fix("give its path from the importing file's folder")
                .fix(format!("the standard modules are {}", modules.join(", ")))
        })
    }
}

/// A path up to and including its last separator.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind(std::path::is_separator).map_or(0, |at| at + 1)]
}
