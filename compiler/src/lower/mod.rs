//! The checked program to IR: one function for each generic one at each set of types that is
//! reached from the entry, with every operation on text, lists and maps a call of the prelude.

mod call;
mod closure;
mod expression;
mod function;
mod intrinsic;
mod layout;
mod statement;

use foldhash::HashMap;
use sabline_abi::{Code, Problem};

use self::function::FunctionLowering;
use self::layout::Layouts;
use crate::arena::Arena;
use crate::attribute::Mark;
use crate::hir::FunctionId;
use crate::ir::{Destructor, Func, Function, Module, Operand, Repr, Statics};
use crate::program::Program;
use crate::types::Ty;
use crate::{Options, limits};

/// What the program as a whole is known to do.
#[derive(Clone, Copy)]
pub struct Entry {
    pub function: FunctionId,
    /// Whether a `false` result is a failure.
    pub is_test: bool,
    /// Whether any secret can ever be forced.
    pub declassifies: bool,
}

pub fn lower(program: &mut Program, entry: Entry, options: Options) -> Result<Module, Problem> {
    let mut lowering = Lowering {
        program,
        options,
        entry,
        layouts: Layouts::default(),
        functions: Arena::default(),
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
    let allocate = lowering.prelude_instance("allocate", &[]);
    let main = lowering.instance(entry.function, &[]);
    lowering.lower_all()?;
    let start = FunctionLowering::start(&mut lowering, main);
    let entry = lowering.add(start);
    lowering.lower_all()?;
    let Lowering { functions, statics, destructors, realloc, .. } = lowering;
    Ok(Module { functions, statics, destructors, entry, allocate, realloc })
}

struct Lowering<'p> {
    program: &'p mut Program,
    options: Options,
    entry: Entry,
    layouts: Layouts,
    functions: Arena<Func, Function>,
    statics: Statics,
    instances: HashMap<(FunctionId, Vec<Ty>), Func>,
    unlowered: Vec<(Func, FunctionId, Vec<Ty>)>,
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
        while let Some((func, id, type_args)) = self.unlowered.pop() {
            let largest = type_args.iter().map(|&ty| self.program.types.size(ty)).max().unwrap_or(0);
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
            let function = FunctionLowering::named(self, id, type_args);
            self.define(func, function);
        }
        Ok(())
    }

    fn add(&mut self, function: Function) -> Func {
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
                    ["destroy", "release"].map(|name| self.prelude_instance(name, &[ty]));
                self.destructors.insert(ty, Destructor { destroy, release });
            }
        }
        self.functions[func] = function;
    }

    fn instance(&mut self, id: FunctionId, type_args: &[Ty]) -> Func {
        *self.instances.entry((id, type_args.to_vec())).or_insert_with(|| {
            let func = self.functions.push(Function::default());
            self.unlowered.push((func, id, type_args.to_vec()));
            func
        })
    }

    fn prelude_instance(&mut self, name: &str, type_args: &[Ty]) -> Func {
        self.instance(self.program.prelude(name)[0], type_args)
    }

    /// The first of a prelude name's functions that takes these types, and its type arguments.
    fn select(&self, name: &str, arg_types: &[Ty]) -> (FunctionId, Vec<Ty>) {
        let types = &self.program.types;
        let fitting = self.program.prelude(name).iter().find_map(|&id| {
            let signature = &self.program.signatures[id];
            let mut bindings = vec![None; signature.variables.len()];
            let mut pairs = signature.params.iter().zip(arg_types);
            if signature.is(Mark::Dispatch)
                || !pairs.all(|(&(_, param), &arg)| types.unify(param, arg, &mut bindings))
            {
                return None;
            }
            let within_bound =
                |(ty, &bound): (Option<Ty>, _)| ty.filter(|&ty| types.satisfies(ty, bound, &[]));
            Some((id, bindings.into_iter().zip(&signature.bounds).map(within_bound).collect::<Option<_>>()?))
        });
        fitting.unwrap_or_else(|| {
            let names: Vec<_> = arg_types.iter().map(|&ty| self.program.type_name(ty)).collect();
            panic!("the prelude has a `{name}` for {names:?}")
        })
    }

    fn substitute(&mut self, ty: Ty, type_args: &[Ty]) -> Ty {
        if type_args.is_empty() {
            ty
        } else {
            self.program.types.substitute(ty, &|index| Some(type_args[index])).unwrap_or(ty)
        }
    }
}
