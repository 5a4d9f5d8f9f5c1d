//! Lowers the checked program to IR, starting from the entry.
//!
//! A generic function is lowered once for each set of type arguments that it is called with. Every
//! operation on a text, a list or a map becomes a call of the prelude.

mod call;
mod closure;
mod expression;
mod fields;
mod function;
mod intrinsic;
mod layout;
mod statement;

use foldhash::HashMap;
use sabline_abi::{Code, Effects, Problem};

use self::function::FunctionLowering;
use self::layout::Layouts;
use crate::arena::Arena;
use crate::desugar::Desugared;
use crate::hir::FunctionId;
use crate::ir::{Destructor, Func, Function, Module, Operand, Repr, Statics};
use crate::known::KnownItem;
use crate::overload::Selector;
use crate::program::Program;
use crate::types::{Ty, Types};
use crate::{Options, limits};

/// What the program as a whole is known to do.
#[derive(Clone, Copy)]
pub struct Entry {
    pub function: FunctionId,
    /// Whether a `false` result is a failure.
    pub is_test: bool,
    /// Those that some call from it has.
    pub effects: Effects,
}

pub fn lower(program: &Program, entry: Entry, options: Options) -> Result<Module, Problem> {
    let desugared = &Desugared::for_lowering(program);
    let mut lowering = Lowering {
        program,
        desugared,
        types: program.types.clone(),
        selector: Selector::default(),
        options,
        entry,
        layouts: Layouts::default(),
        functions: Arena::default(),
        sources: Arena::default(),
        statics: Statics::default(),
        instances: HashMap::default(),
        unlowered: Vec::new(),
        destructors: HashMap::default(),
        function_values: HashMap::default(),
        type_slots: HashMap::default(),
        constants: Vec::new(),
        realloc: None,
        values: 0,
    };
    let allocate = lowering.known_instance(KnownItem::Allocate, &[]);
    let main = lowering.instance(entry.function, &[]);
    lowering.lower_all()?;
    let start = FunctionLowering::start(&mut lowering, main);
    let entry = lowering.add(start, None);
    lowering.lower_all()?;
    let Lowering { functions, sources, statics, destructors, realloc, .. } = lowering;
    Ok(Module { functions, sources, statics, destructors, entry, allocate, realloc })
}

/// A function, its type arguments, and [`function::Instance::passes_failure`].
type InstanceKey = (FunctionId, Vec<Ty>, bool);

struct Lowering<'p> {
    program: &'p Program,
    desugared: &'p Desugared<'p>,
    /// The program's types, and those that substituting type arguments adds.
    types: Types,
    selector: Selector,
    options: Options,
    entry: Entry,
    layouts: Layouts,
    functions: Arena<Func, Function>,
    sources: Arena<Func, Option<FunctionId>>,
    statics: Statics,
    instances: HashMap<InstanceKey, Func>,
    unlowered: Vec<(Func, InstanceKey)>,
    destructors: HashMap<Ty, Destructor>,
    function_values: HashMap<FunctionId, Operand>,
    type_slots: HashMap<Ty, Operand>,
    /// The constants that are computed once, and where each is kept.
    constants: Vec<(FunctionId, Operand)>,
    realloc: Option<Func>,
    values: usize,
}

impl Lowering<'_> {
    fn lower_all(&mut self) -> Result<(), Problem> {
        while let Some((func, key)) = self.unlowered.pop() {
            let (id, ref type_args, _) = key;
            let largest = type_args.iter().map(|&ty| self.types.size(ty)).max().unwrap_or(0);
            if self.functions.len() > limits::INSTANCES
                || self.values > limits::VALUES
                || largest > limits::TYPE_SIZE
            {
                let message = format!(
                    "the program expands to too much code, by the time that `{}` is compiled",
                    self.program.name_of(id)
                );
                return Err(Problem::new(Code::TooLarge, message)
                    .fix("call generic functions at fewer and smaller types"));
            }
            let function = FunctionLowering::named(self, key);
            self.define(func, function);
        }
        Ok(())
    }

    fn add(&mut self, function: Function, source: Option<FunctionId>) -> Func {
        self.sources.push(source);
        let func = self.functions.push(Function::default());
        self.define(func, function);
        func
    }

    fn define(&mut self, func: Func, function: Function) {
        self.values += function.vars.len();
        for &repr in function.vars.values() {
            if let Repr::Ref(ty) = repr
                && !self.destructors.contains_key(&ty)
            {
                let [destroy, release] =
                    [KnownItem::Destroy, KnownItem::Release].map(|item| self.known_instance(item, &[ty]));
                self.destructors.insert(ty, Destructor { destroy, release });
            }
        }
        self.functions[func] = function;
    }

    fn instance(&mut self, id: FunctionId, type_args: &[Ty]) -> Func {
        self.instance_of((id, type_args.to_vec(), false))
    }

    fn instance_of(&mut self, key: InstanceKey) -> Func {
        *self.instances.entry(key).or_insert_with_key(|key| {
            let func = self.functions.push(Function::default());
            self.sources.push(Some(key.0));
            self.unlowered.push((func, key.clone()));
            func
        })
    }

    fn known_instance(&mut self, item: KnownItem, type_args: &[Ty]) -> Func {
        self.instance(self.program.known(item)[0], type_args)
    }

    /// The one of some prelude functions that takes these types, and its type arguments.
    fn select(&mut self, overloads: &[FunctionId], arg_types: &[Ty]) -> (FunctionId, Vec<Ty>) {
        let Lowering { program, types, selector, .. } = self;
        if let Some((id, type_args)) = selector.select(&program.signatures, types, overloads, arg_types, &[])
            && let Some(type_args) = type_args.iter().copied().collect()
        {
            return (*id, type_args);
        }
        let names: Vec<_> = arg_types.iter().map(|&ty| types.name(ty, &program.symbols)).collect();
        panic!("the prelude has no `{}` for {names:?}", program.name_of(overloads[0]))
    }
}
