//! Which function, constant or record a name means in a given file.

use std::rc::Rc;

use foldhash::HashMap;

use crate::arena::Arena;
use crate::attribute::Mark;
use crate::hir::FunctionId;
use crate::program::Signature;
use crate::source::{FileId, Origin, Symbol};
use crate::types::RecordId;

/// Functions and constants are named apart. Only the library has several functions under one name.
#[derive(Default)]
pub struct Names {
    pub functions: HashMap<Symbol, Vec<FunctionId>>,
    pub constants: HashMap<Symbol, Vec<FunctionId>>,
    pub records: HashMap<Symbol, RecordId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Function,
    Constant,
}

impl Names {
    pub fn of(&self, kind: Kind) -> &HashMap<Symbol, Vec<FunctionId>> {
        match kind {
            Kind::Function => &self.functions,
            Kind::Constant => &self.constants,
        }
    }

    pub fn of_mut(&mut self, kind: Kind) -> &mut HashMap<Symbol, Vec<FunctionId>> {
        match kind {
            Kind::Function => &mut self.functions,
            Kind::Constant => &mut self.constants,
        }
    }

    fn get(&self, kind: Kind, name: Symbol) -> Option<&[FunctionId]> {
        self.of(kind).get(&name).map(Vec::as_slice)
    }
}

#[derive(Default)]
pub struct Scopes {
    pub files: Arena<FileId, FileScope>,
    pub prelude: Names,
    /// The entry file, what is imported without a name, and all of the program's records.
    pub program: Names,
    /// Standard modules imported without a name, and the records of all that are loaded.
    pub library: Names,
    pub aliases: HashMap<Symbol, Vec<FileId>>,
    /// The program's records that share a name, and that are told apart by the names of their files.
    pub namesakes: HashMap<Symbol, Vec<RecordId>>,
    pub modules: HashMap<Symbol, FileId>,
    pub std: Option<FileId>,
}

pub struct FileScope {
    pub origin: Origin,
    pub names: Names,
    pub alias: Option<Symbol>,
    pub is_open: bool,
}

type Signatures = Arena<FunctionId, Rc<Signature>>;

impl Scopes {
    pub fn prelude(&self, name: Symbol) -> Option<&[FunctionId]> {
        self.prelude.get(Kind::Function, name)
    }

    pub fn alias_of(&self, file: FileId) -> Option<Symbol> {
        self.files[file].alias.filter(|_| !self.files[file].is_open)
    }

    pub fn function(&self, from: FileId, name: Symbol, signatures: &Signatures) -> Option<&[FunctionId]> {
        let file = &self.files[from];
        let prelude = self.prelude(name);
        let marked = |mark| prelude.filter(|found| signatures[found[0]].is(mark));
        let own = || marked(Mark::Core).or_else(|| file.names.get(Kind::Function, name));
        let std = || self.files[self.std?].names.get(Kind::Function, name);
        match file.origin {
            Origin::Prelude => prelude,
            Origin::Library => own().or(prelude).or_else(std),
            Origin::User => own()
                .or_else(|| marked(Mark::Classic).filter(|_| !file.is_open))
                .or_else(|| self.program.get(Kind::Function, name))
                .or_else(|| self.library.get(Kind::Function, name))
                .or_else(|| prelude.filter(|found| signatures[found[0]].is_builtin()))
                .or_else(std),
        }
    }

    pub fn constant(&self, from: FileId, name: Symbol) -> Option<FunctionId> {
        let file = &self.files[from];
        let shared = if file.origin == Origin::User { &self.program } else { &self.prelude };
        Some(file.names.get(Kind::Constant, name).or_else(|| shared.get(Kind::Constant, name))?[0])
    }

    pub fn record(&self, from: FileId, name: Symbol) -> Option<RecordId> {
        let file = &self.files[from];
        let shared = if file.origin == Origin::User { &self.program } else { &self.prelude };
        [&file.names, shared, &self.library].iter().find_map(|names| names.records.get(&name)).copied()
    }

    /// The files that `module.…` looks in: those imported under that name, or else the standard module.
    pub fn module(&self, from: FileId, module: Symbol) -> impl Iterator<Item = &Names> {
        let aliased = self.aliases.get(&module).filter(|_| self.files[from].origin == Origin::User);
        let files =
            aliased.map(Vec::as_slice).or_else(|| self.modules.get(&module).map(std::slice::from_ref));
        files.into_iter().flatten().map(|&file| &self.files[file].names)
    }

    pub fn member(&self, from: FileId, module: Symbol, kind: Kind, name: Symbol) -> Option<&[FunctionId]> {
        self.module(from, module).find_map(|names| names.get(kind, name))
    }

    /// Every function name that a program can call without a module.
    pub fn function_names<'a>(&'a self, signatures: &'a Signatures) -> impl Iterator<Item = Symbol> + 'a {
        let builtins = self.prelude.functions.iter().filter(|(_, found)| signatures[found[0]].is_builtin());
        let std = self.std.iter().flat_map(|&std| &self.files[std].names.functions);
        builtins
            .chain(std)
            .chain(&self.program.functions)
            .chain(&self.library.functions)
            .map(|(&name, _)| name)
    }
}
