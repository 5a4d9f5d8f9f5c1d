//! Translates the IR to WebAssembly.
//!
//! Functions, imports and data are numbered when they are first mentioned, so the module holds only what
//! its entry can reach.

mod data;
mod function;
mod locals;
mod operation;
mod sites;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use sabline_abi::audit::Audit;
use sabline_abi::{Code, CoreType, ENTRY_EXPORT, Import, MEMORY_EXPORT, Problem, REALLOC_EXPORT, manifest};
use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, CustomSection, ElementSection, Elements, Encode, EntityType,
    ExportKind, ExportSection, FunctionSection, GlobalSection, GlobalType, ImportSection, MemorySection,
    MemoryType, RefType, TableSection, TableType, TypeSection, ValType,
};

use self::data::Data;
use self::function::Emitted;
use crate::ir::{Func, Function, Module, Op, Repr};
use crate::program::Program;

type Ordered<T> = IndexSet<T, RandomState>;

pub fn emit(module: &Module, program: &Program, audit: Audit) -> Result<Vec<u8>, Problem> {
    let mut index = Index::new(module);
    let bodies: Vec<_> =
        index.functions.clone().into_iter().map(|func| function::emit(module, func, &mut index)).collect();
    if let Some(limit) = bodies.iter().find_map(Emitted::broken_limit) {
        return Err(Problem::new(Code::TooLarge, format!("a function compiles to more than {limit}"))
            .fix("split it into smaller functions"));
    }
    let mut wasm = assemble(module, &mut index, &bodies);
    let code_end = wasm.len();
    wasm.section(&index.data.section());
    let manifest = sites::manifest(program, audit, &bodies, code_end);
    wasm.section(&CustomSection { name: manifest::SECTION_NAME.into(), data: manifest.encode().into() });
    Ok(wasm.finish())
}

/// The module's index spaces.
struct Index {
    imports: Ordered<&'static Import>,
    functions: Ordered<Func>,
    signatures: Ordered<(Vec<ValType>, Vec<ValType>)>,
    table: Ordered<Func>,
    data: Data,
}

impl Index {
    fn new(module: &Module) -> Index {
        let mut index = Index {
            imports: Ordered::default(),
            functions: Ordered::from_iter([module.entry]),
            signatures: Ordered::default(),
            table: Ordered::default(),
            data: Data::default(),
        };
        let mut visited = 0;
        while let Some(&func) = index.functions.get_index(visited) {
            index.visit(module, &module.functions[func]);
            visited += 1;
        }
        index
    }

    fn visit(&mut self, module: &Module, function: &Function) {
        function.body.for_each_instr(|instr| match instr.op {
            Op::Call(callee) | Op::Release(callee) => _ = self.functions.insert(callee),
            Op::Construct => _ = self.functions.insert(module.allocate),
            Op::Host(import) => {
                self.imports.insert(import);
                self.functions.extend(module.realloc.filter(|_| import.returns_in_memory));
            }
            _ => {}
        });
        function.body.for_each_operand(|operand| _ = self.constant(module, operand));
    }

    fn function(&self, func: Func) -> u32 {
        (self.imports.len() + self.functions.get_index_of(&func).expect("every callee was visited")) as u32
    }

    fn import(&self, import: &'static Import) -> u32 {
        self.imports.get_index_of(import).expect("every import was visited") as u32
    }

    fn signature(
        &mut self,
        params: impl Iterator<Item = ValType>,
        results: impl Iterator<Item = ValType>,
    ) -> u32 {
        self.signatures.insert_full((params.collect(), results.collect())).0 as u32
    }
}

fn value_type(repr: Repr) -> ValType {
    match repr {
        Repr::Int => ValType::I64,
        Repr::Float => ValType::F64,
        Repr::Word | Repr::Ref(_) => ValType::I32,
        Repr::Vector => ValType::V128,
    }
}

/// A function that can fail returns one more word: 0, or its reason's address plus one.
fn result_types(function: &Function) -> impl Iterator<Item = ValType> {
    function.results.iter().copied().map(value_type).chain(function.can_fail.then_some(ValType::I32))
}

/// Every section up to and including the code.
fn assemble(module: &Module, index: &mut Index, bodies: &[Emitted]) -> wasm_encoder::Module {
    let core_type = |ty| match ty {
        CoreType::I32 => ValType::I32,
        CoreType::I64 => ValType::I64,
        CoreType::F64 => ValType::F64,
    };
    let mut imports = ImportSection::new();
    for import in index.imports.clone() {
        let signature = index.signature(
            import.params.iter().copied().map(core_type),
            import.result.map(core_type).into_iter(),
        );
        imports.import(import.module, import.name, EntityType::Function(signature));
    }
    let (mut functions, mut code, mut hints) =
        (FunctionSection::new(), CodeSection::new(), BranchHints::new());
    for (func, body) in index.functions.clone().into_iter().zip(bodies) {
        let function = &module.functions[func];
        functions.function(index.signature(
            function.params.iter().map(|&param| value_type(function.vars[param])),
            result_types(function),
        ));
        code.raw(&body.bytes);
        if !body.hints.is_empty() {
            hints.function_hints(index.function(func), body.hints.iter().copied());
        }
    }
    let mut types = TypeSection::new();
    for (params, results) in &index.signatures {
        types.ty().function(params.iter().copied(), results.iter().copied());
    }

    let size = index.table.len() as u64;
    let mut tables = TableSection::new();
    tables.table(TableType {
        element_type: RefType::FUNCREF,
        table64: false,
        minimum: size,
        maximum: Some(size),
        shared: false,
    });
    let mut elements = ElementSection::new();
    let entries: Vec<_> = index.table.iter().map(|&func| index.function(func)).collect();
    elements.active(None, &ConstExpr::i32_const(0), Elements::Functions(entries.into()));
    let mut memories = MemorySection::new();
    memories.memory(MemoryType {
        minimum: index.data.pages(),
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    let mut globals = GlobalSection::new();
    globals.global(
        GlobalType { val_type: ValType::I64, mutable: true, shared: false },
        &ConstExpr::i64_const(0),
    );
    let mut exports = ExportSection::new();
    exports.export(MEMORY_EXPORT, ExportKind::Memory, 0).export(
        ENTRY_EXPORT,
        ExportKind::Func,
        index.function(module.entry),
    );
    if let Some(realloc) = module.realloc.filter(|realloc| index.functions.contains(realloc)) {
        exports.export(REALLOC_EXPORT, ExportKind::Func, index.function(realloc));
    }

    let mut wasm = wasm_encoder::Module::new();
    wasm.section(&types)
        .section(&imports)
        .section(&functions)
        .section(&tables)
        .section(&memories)
        .section(&globals)
        .section(&exports);
    wasm.section(&elements).section(&hints).section(&code);
    wasm
}

/// How many bytes a length takes in front of what it measures.
fn prefix_len(length: usize) -> usize {
    let mut encoded = Vec::new();
    length.encode(&mut encoded);
    encoded.len()
}
