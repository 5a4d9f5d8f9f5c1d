//! Name lookup: which function, constant or record a name means in a given file.
//!
//! A file sees a chain of tables, and the first table that has the name wins. See `Scopes::chain`.

mod compatibility;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::arena::Arena;
use crate::attribute::FunctionAttribute;
use crate::hir::FunctionId;
use crate::signature::Signature;
use crate::source::{FileId, Origin, Symbol, Symbols};
use crate::types::RecordId;

/// The standard module that every program has in scope.
pub(crate) const STD: &str = "std";

/// It keeps the order of insertion, so that the prepared library always has the same bytes.
pub type Table<T> = IndexMap<Symbol, T, RandomState>;

/// Functions, constants and records each have a namespace of their own.
#[derive(Default, Serialize, Deserialize)]
pub struct Names {
    /// Only the library has several functions under one name.
    pub functions: Table<Vec<FunctionId>>,
    pub constants: Table<FunctionId>,
    pub records: Table<RecordId>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Scopes {
    pub files: Arena<FileId, FileScope>,
    /// Everything in the prelude, which only the library sees whole.
    pub(crate) prelude: Names,
    pub(crate) builtins: Names,
    reserved_builtins: Names,
    builtins_preferred_in_named_imports: Names,
    pub(crate) standard_modules: Table<StandardModule>,
    pub std: FileId,

    /// What the entry file and the files imported without a name declare, and every file's records.
    pub(crate) program: Names,
    /// The functions of the standard modules imported without a name, and the records of all that are loaded.
    imported_from_library: Names,
    /// The files that are imported under each name.
    pub(crate) aliases: Table<Vec<FileId>>,
    /// The program's records that share a name, and are told apart by the names of their files.
    pub(crate) ambiguous_records: Table<Vec<RecordId>>,
}

#[derive(Serialize, Deserialize)]
pub struct FileScope {
    origin: Origin,
    /// What the file itself declares.
    pub names: Names,
    /// The first name that it is imported under.
    pub(crate) alias: Option<Symbol>,
    /// Whether every file sees its names: it is the entry, or it is imported without a name.
    pub(crate) is_global: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StandardModule {
    pub file: FileId,
    /// The standard modules that it names, which are loaded with it.
    pub dependencies: Vec<Symbol>,
    /// Whether the program imports it or names it.
    pub is_loaded: bool,
}

impl FileScope {
    pub(crate) fn new(origin: Origin) -> FileScope {
        FileScope { origin, names: Names::default(), alias: None, is_global: false }
    }
}

impl Scopes {
    /// The tables that a file sees, in the order in which they are searched.
    fn chain(&self, from: FileId) -> impl Iterator<Item = &Names> {
        let file = &self.files[from];
        let is_user = file.origin == Origin::User;
        [
            Some(&self.reserved_builtins),
            Some(&file.names),
            (is_user && !file.is_global).then_some(&self.builtins_preferred_in_named_imports),
            is_user.then_some(&self.program),
            is_user.then_some(&self.imported_from_library),
            Some(if is_user { &self.builtins } else { &self.prelude }),
            Some(&self.files[self.std].names),
        ]
        .into_iter()
        .flatten()
    }

    pub(crate) fn function(&self, from: FileId, name: Symbol) -> Option<&[FunctionId]> {
        self.chain(from).find_map(|names| names.functions.get(&name)).map(Vec::as_slice)
    }

    /// The builtin or the function of `std` that has the name, even if the program hides it.
    pub(crate) fn standard_function(&self, name: Symbol) -> Option<&[FunctionId]> {
        [&self.builtins, &self.files[self.std].names]
            .iter()
            .find_map(|names| names.functions.get(&name))
            .map(Vec::as_slice)
    }

    pub(crate) fn constant(&self, from: FileId, name: Symbol) -> Option<FunctionId> {
        self.chain(from).find_map(|names| names.constants.get(&name)).copied()
    }

    pub(crate) fn record(&self, from: FileId, name: Symbol) -> Option<RecordId> {
        self.chain(from).find_map(|names| names.records.get(&name)).copied()
    }

    /// Every name that a file can call without a module.
    pub(crate) fn function_names(&self, from: FileId) -> impl Iterator<Item = Symbol> {
        self.chain(from).flat_map(|names| names.functions.keys().copied())
    }

    /// The tables that `module.…` searches: the files imported under that name, or else the standard module.
    pub(crate) fn module(&self, from: FileId, module: Symbol) -> impl Iterator<Item = &Names> {
        let files = match (self.aliases.get(&module), self.standard_modules.get(&module)) {
            (Some(files), _) if self.files[from].origin == Origin::User => files.as_slice(),
            (_, Some(standard)) if standard.is_loaded => std::slice::from_ref(&standard.file),
            _ => &[],
        };
        files.iter().map(|&file| &self.files[file].names)
    }

    pub(crate) fn module_function(
        &self,
        from: FileId,
        module: Symbol,
        name: Symbol,
    ) -> Option<&[FunctionId]> {
        self.module(from, module).find_map(|names| names.functions.get(&name)).map(Vec::as_slice)
    }

    pub(crate) fn module_constant(&self, from: FileId, module: Symbol, name: Symbol) -> Option<FunctionId> {
        self.module(from, module).find_map(|names| names.constants.get(&name)).copied()
    }

    /// The name that must be written before a file's functions, if one must.
    pub fn qualifier(&self, file: FileId) -> Option<Symbol> {
        self.files[file].alias.filter(|_| !self.files[file].is_global)
    }

    pub(crate) fn is_reserved(&self, name: Symbol) -> bool {
        self.reserved_builtins.functions.contains_key(&name)
    }

    /// Enters a prelude function into the tables that its marks put it in.
    pub(crate) fn add_prelude_function(&mut self, id: FunctionId, signature: &Signature, symbols: &Symbols) {
        let add_to = |names: &mut Names| names.functions.entry(signature.name).or_default().push(id);
        add_to(&mut self.prelude);
        if signature.is_builtin() {
            add_to(&mut self.builtins);
        }
        if signature.is(FunctionAttribute::Reserved) {
            add_to(&mut self.reserved_builtins);
        }
        if compatibility::BUILTINS_PREFERRED_IN_NAMED_IMPORTS.contains(&&symbols[signature.name]) {
            add_to(&mut self.builtins_preferred_in_named_imports);
        }
    }

    /// Shows the program the records of the standard modules that it loads, and the functions of those
    /// that it imports without a name. `loaded` is in the order of loading.
    pub(crate) fn expose_modules(&mut self, loaded: &[Symbol], symbols: &Symbols) {
        let mut giving_way = Vec::new();
        for module in loaded {
            let file = self.standard_modules[module].file;
            let FileScope { names, is_global, .. } = &self.files[file];
            for (&name, &record) in &names.records {
                self.imported_from_library.records.entry(name).or_insert(record);
            }
            // `std` is last in every chain, whether or not it is imported.
            if !is_global || file == self.std {
                continue;
            }
            for (&name, overloads) in &names.functions {
                if compatibility::LOW_PRIORITY_FUNCTIONS.contains(&(&symbols[*module], &symbols[name])) {
                    giving_way.push((name, overloads));
                } else {
                    self.imported_from_library.functions.entry(name).or_insert_with(|| overloads.clone());
                }
            }
        }
        for (name, overloads) in giving_way {
            self.imported_from_library.functions.entry(name).or_insert_with(|| overloads.clone());
        }
    }

    /// The library is checked with every module loaded, and a program starts with none.
    pub(crate) fn unload_modules(&mut self) {
        self.standard_modules.values_mut().for_each(|module| module.is_loaded = false);
    }
}
